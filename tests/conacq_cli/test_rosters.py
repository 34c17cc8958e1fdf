"""Rosters through the command, in the layouts that planners save."""

import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from conacq import Model

SAMPLES = Path(__file__).parents[1] / "samples"
MODEL = "model-rosters-v2.json"


ONE_SHIFT = {"Nobody works two shifts in one day"}


def cover(*shifts, people="1 person"):
    return {f"Exactly {people} on {shift} every day" for shift in shifts}


def both_rules(early="E", late="L", night="N"):
    return cover(early, late, night) | {f"Nobody works {early} the day after {night}"}


def rules_in(path):
    return set(map(str, Model.load(path).rules))


def replace_rules(formula):
    data = json.loads(Path("model.json").read_text())
    Path("model.json").write_text(json.dumps(data | {"rules": [{"formula": formula}]}))


@pytest.fixture(autouse=True)
def samples(folder):
    shutil.copytree(SAMPLES / "rosters", folder, dirs_exist_ok=True)
    shutil.copy(SAMPLES / MODEL, folder)


def table(text):
    return list(csv.reader(text.splitlines()))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def assert_true_rules_hold(rows):
    columns = [
        sorted(code for code in column if code in ("E", "L", "N")) for column in zip(*rows, strict=True)
    ]
    assert columns[1:] == [["E", "L", "N"]] * 7
    assert not any(",N,E" in ",".join(row) for row in rows)


@pytest.mark.parametrize(
    ("arguments", "rules"),
    [
        ("months.csv", both_rules()),
        ("joiner.csv", both_rules()),
        ("long.csv", both_rules() | ONE_SHIFT),
        ("one-long-sheet.csv", both_rules()),
        ("days-down.csv", both_rules("Early", "Late", "Night") | ONE_SHIFT),
        ("start-end-list.csv", cover("06:00-14:00", "14:00-22:00", "22:00-06:00") | ONE_SHIFT),
        ("six-codes.csv --leave AL --leave SL", both_rules()),
        ("leave.csv --leave AL,SL", both_rules()),
        ("grade-col.csv", both_rules()),
        ("two-header-rows.csv", cover("am", "pm", "nt") | ONE_SHIFT),
        ("two-names.csv", cover("Day", "Night", people="2 people")),
        ("personal-ban.csv", {"Ben never works N", "Cleo is off on Mondays"}),
    ],
)
def test_the_true_rules_are_learned_and_a_new_roster_keeps_them(conacq, arguments, rules):
    assert conacq(f"learn {arguments} -o model.json").status == 0
    assert rules_in("model.json") == rules
    assert conacq("solve model.json -o next.csv").status == 0
    assert conacq("check model.json next.csv").out == "valid   next.csv\n"
    assert not {"AL", "SL"} & {cell for row in table(Path("next.csv").read_text()) for cell in row}


@pytest.mark.parametrize(
    ("name", "shape", "columns"),
    [("hours-col", (5, 7), ["Grade"]), ("day-numbers", (4, 7), []), ("zero-off", (3, 3), [])],
)
def test_only_people_and_days_are_read_as_such(conacq, name, shape, columns):
    conacq(f"learn {name}.csv -o model.json")
    team = Model.load("model.json").problem.team
    assert (len(team.staff), len(team.days)) == shape
    assert all(list(own) == columns for own in team.staff.values())


def test_a_personal_ban_is_checked(conacq):
    conacq("learn personal-ban.csv -o model.json")
    assert 'breaks "Ben never works N"' in conacq("check model.json draft-all-nights.csv").out


def test_rosters_of_other_staff_are_judged(conacq):
    done = conacq(f"check {MODEL} draft-newhire.csv draft-leaver.csv draft-night-early.csv")
    assert done.status == 1
    assert done.out.splitlines() == [
        "valid   draft-newhire.csv",
        "valid   draft-leaver.csv",
        'invalid draft-night-early.csv: breaks "Nobody works E the day after N" (Ada, Mon to Tue)',
    ]


def test_a_day_below_the_least_staffing_of_the_past_is_mentioned(conacq):
    data = json.loads(Path(MODEL).read_text())
    data["undecided"].append(data["rules"].pop(0))
    del data["undecided"][-1]["rule"]["at_most"]
    Path(MODEL).write_text(json.dumps(data))
    edit("draft-leaver.csv", "Ada,E,E", "Ada,,E")
    done = conacq(f"check {MODEL} draft-leaver.csv")
    assert done.status == 0 and "is below the least staffing of the past" in done.out


def test_every_fault_is_listed_and_marked(conacq):
    _, *lines = conacq(f"check {MODEL} draft-many.csv --all -o marked.xlsx").out.splitlines()
    assert len(lines) == 14
    assert '  Mon: breaks "Exactly 1 person on N every day", with 5' in lines
    sheet = openpyxl.load_workbook("marked.xlsx").active
    marked = {cell.coordinate for row in sheet for cell in row if cell.comment}
    assert marked == {"B1", "C1", "F1", *(f"{column}{row}" for column in "BC" for row in range(2, 7))}


def test_a_draft_keeps_its_cells(conacq):
    draft, rows = (
        table(Path("draft-fixed.csv").read_text()),
        table(conacq(f"solve {MODEL} draft-fixed.csv").out),
    )
    assert all(cell in ("", rows[i][j]) for i, row in enumerate(draft) for j, cell in enumerate(row))
    assert_true_rules_hold(rows)


def test_the_next_period_has_the_users_layout_and_follows_the_history(conacq):
    conacq("learn dated.csv -o model.json")
    before = {row[0]: row[-1] for row in table(Path("dated.csv").read_text()) if row}
    for seed in range(3):
        header, *rows = table(conacq(f"solve model.json --after dated.csv --seed {seed}").out)
        assert header[:3] == ["Name", "2025-03-31", "2025-04-01"]
        assert_true_rules_hold(rows)
        assert ("N", "E") not in {(before[row[0]], row[1]) for row in rows}


def test_a_repair_names_its_changes(conacq):
    edit("draft-newhire.csv", "Ada,E", "Ada,SL")
    done = conacq(f"solve {MODEL} draft-newhire.csv --repair")
    assert "Changed 1 cell:" in done.err
    assert "New since the rules were learned: Fay." in done.err
    assert table(done.out)[1][1] == "SL"
    assert_true_rules_hold(table(done.out))


def test_a_draft_with_no_roster_names_a_clash(conacq):
    done = conacq(f"solve {MODEL} draft-night-early.csv -o next.csv")
    assert done.status == 1
    assert done.err.splitlines()[1:4] == [
        "  Nobody works E the day after N",
        "  Ada has N on Mon",
        "  Ada has E on Tue",
    ]
    assert not Path("next.csv").exists()


def test_a_clash_names_a_shift_that_is_left_to_too_few(conacq):
    conacq("learn two-names.csv -o model.json")
    Path("draft.csv").write_text("Shift,Mon,Tue,Wed,Thu,Fri,Sat,Sun\nDay,Ada,,,,,,\nNight,,,,,,,\n")
    assert "Ben, Cleo, Dev and Eli are not down for Day on Mon" in conacq("solve model.json draft.csv").err


def test_the_sample_model_opens_in_python_and_is_exported(conacq):
    assert rules_in(MODEL) == both_rules()
    model = Model.load(MODEL)
    assert model.accepts(json.loads(conacq(f"solve {MODEL}").out))
    assert_true_rules_hold([["", *row] for row in model.solve()["grid"]])
    assert "solve satisfy" in conacq(f"export {MODEL} --to minizinc").out
    conacq(f"report {MODEL} -o report.html")
    assert "Nobody works E the day after N" in Path("report.html").read_text()


def test_a_missing_grade_and_a_mistyped_name_are_pointed_out(conacq):
    conacq("learn grade-col.csv -o model.json")
    replace_rules(
        "grid[p, d] != 'N' for p in people if Grade[p] == 'HCA' or staff[p] == 'Adda' for d in days"
    )
    remarks = conacq("check model.json draft-newhire.csv").err
    assert "names Adda, which is no person or group" in remarks
    assert "no Grade is given for Fay" in remarks


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda data: data["rules"][0]["rule"].update(codes=["X"]),
            "rule 1: 'X' is none of the team's shifts",
        ),
        (lambda data: data["rules"][0]["rule"].update(kind="hours"), "rule 1: it counts hours"),
        (lambda data: data["rules"][0]["rule"].update(most=1), "rule 1: unknown key `most`"),
        (lambda data: data["team"].update(staff={}), "a team needs `shifts`, `staff`"),
        (lambda data: data["team"].update(days=[0]), "`days` must be"),
    ],
)
def test_a_spoiled_model_file_is_refused(conacq, change, message):
    change(data := json.loads(Path(MODEL).read_text()))
    Path(MODEL).write_text(json.dumps(data))
    done = conacq(f"solve {MODEL}")
    assert done.status == 2
    assert f"{MODEL}: " in done.err and message in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("draft-fixed.csv -o next.pdf", "next.pdf: a roster is written as .xlsx"),
        ("weeks.csv", "weeks.csv: it holds 12 periods"),
        ("zero-off.csv", "the cell has E12, which is not E, L, N"),
        ("draft-fixed.csv --after day-numbers.csv", "nobody in it is in draft-fixed.csv"),
    ],
)
def test_bad_input_to_solve_is_refused(conacq, arguments, message):
    done = conacq(f"solve {MODEL} {arguments}")
    assert done.status == 2
    assert message in done.err


def with_next_week(name):
    """Add a draft with one shift in it to the end of a history."""
    days = ",".join(["2025-03-31", *(f"2025-04-0{day}" for day in range(1, 7))])
    rows = "".join(f"{row},,,,,,\n" for row in ("Ada,L", "Ben,", "Cleo,", "Dev,", "Eli,"))
    Path(name).write_text(f"{Path('dated.csv').read_text()}\nName,{days}\n{rows}")


def test_a_draft_may_follow_its_history_in_one_file(conacq):
    conacq("learn dated.csv -o model.json")
    with_next_week("all.csv")
    assert "all.csv, cells A86:H91: it has few shifts" in conacq("learn all.csv").err
    done = conacq("solve model.json all.csv -o next.csv")
    assert "Filling in all.csv, cells A86:H91." in done.err and "--after" not in done.err
    assert Path("next.csv").read_text().startswith(Path("dated.csv").read_text())
    assert conacq("check model.json next.csv").status == 0


def test_a_table_of_data_names_the_staff_where_the_roster_does_not(conacq):
    conacq("learn two-names.csv -o model.json")
    Path("staff.csv").write_text("Name,Grade,FTE\nada,RN,1\nBen,RN\nCleo,RN\nDev,RN\nFay,HCA\n")
    done = conacq("solve model.json --data staff.csv --after two-names.csv")
    assert "learned: Fay.\nNo longer on the roster: Eli." in done.err
    assert "Fay" in done.out and "Ada" in done.out and "Eli" not in done.out
    Path("hours.csv").write_text("Shift,Hours\nDay,12\n")
    assert "learned with other hours" in conacq("solve model.json --data hours.csv").err


def test_a_later_file_may_spell_a_day_off_in_its_own_way(conacq):
    Path("next.csv").write_text(Path("draft-newhire.csv").read_text().replace(",,", ",X,"))
    assert "learn again with --leave X" in conacq(f"solve {MODEL} next.csv").err
    assert conacq(f"check {MODEL} next.csv --empty X").status == 0


def test_a_code_for_a_day_off_is_stated_and_unused_leave_is_pointed_out(conacq):
    Path("week.csv").write_text("Name,Mon,Tue,Wed\nAda,X,E,X\nBen,E,X,A/L\n")
    remarks = conacq("learn week.csv --leave AL").err
    assert "nowhere in the rosters: AL." in remarks and "Days off: X (a usual abbreviation)." in remarks


def test_a_table_of_several_weeks_is_mended_unless_a_rule_needs_it_cut(conacq):
    conacq("learn one-long-sheet.csv --period week -o model.json")
    assert "Changed 0 cells." in conacq("solve model.json one-long-sheet.csv --repair").err
    replace_rules("Count(grid[p, :], 'N') <= 3 for p in people")
    assert "longer than a week; give one at a time" in conacq("solve model.json one-long-sheet.csv").err


def test_staff_numbers_make_no_groups_and_a_copied_period_is_pointed_out(conacq):
    Path("week.csv").write_text("Name,Id,Grade,6.1.25,7.1.25\nAda,a1,RN,E,\nBen,b2,RN,,E\nCy,c3,HCA,,E\n")
    shutil.copy("week.csv", "copy.csv")
    remarks = conacq("learn week.csv copy.csv").err
    assert "Groups: Grade: RN, Grade: HCA\n" in remarks
    assert "copy.csv: it repeats the dates of week.csv" in remarks


CHECKER = """
import json, sys
for question in map(json.loads, sys.stdin):
    grid, data = question["grid"], question["data"]
    assert (len(grid), len(grid[0])) == (len(data["staff"]), len(data["weekday"]))
    covered = all(day.count(shift) == 1 for day in zip(*grid) for shift in "ELN")
    rested = not any(("N", "E") in zip(row, row[1:]) for row in grid)
    print("yes" if covered and rested else "no", flush=True)
"""


def test_a_checker_gets_a_grid_by_person_and_day_and_refutes_a_habit(conacq):
    Path("checker.py").write_text(CHECKER)
    assert (
        "Status: confident"
        in conacq("learn weeks.csv --cells codes --oracle 'python -S checker.py' -o m.json").out
    )
    assert rules_in("m.json") == both_rules()


def test_with_a_checker_and_no_option_for_rosters_a_table_is_a_plain_grid(conacq):
    run = conacq("learn examples/rosters.xlsx --oracle true --time-limit 1e-9")
    assert "Read 52 solutions" in run.err and "grid: 7×3 cells (Mon to Sun, Early to Night)" in run.err


@pytest.mark.parametrize("option", ["--ask", "--partial", "--language Sum", "--journal j"])
def test_an_option_for_one_grid_is_refused_for_rosters(conacq, option):
    run = conacq(f"learn weeks.csv --cells codes {option}")
    assert run.status == 2 and f"{option.split()[0]} is not for past rosters" in run.err


def test_a_tolerance_sets_a_faulty_period_aside(conacq):
    run = conacq("learn weeks.csv draft-night-early.csv --tolerance 1 -o m.json")
    assert both_rules() <= rules_in("m.json") and "Set aside as faulty:\n  draft-night-early.csv" in run.out


def test_json_is_by_person_and_day_even_where_the_cells_hold_names(conacq):
    conacq("learn two-names.csv -o model.json")
    conacq("solve model.json -o next.json")
    (name, grid), *others = json.loads(Path("next.json").read_text()).items()
    assert (name, len(grid), len(grid[0]), others) == ("grid", 5, 7, [])
    assert conacq("check model.json next.json").status == 0
    grid[0][0] = "off" if grid[0][0] != "off" else "Day"
    Path("next.json").write_text(json.dumps({"grid": grid}))
    assert "Changed 1 cell:" in conacq("solve model.json next.json --repair").err

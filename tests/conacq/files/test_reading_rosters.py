from datetime import date, timedelta

import pytest

from conacq import InputError, limits
from conacq.files.rosters import read_history, read_periods

MONDAY = date(2025, 1, 6)
BODY = "Ada,E,,N\nBen,,L,E\n"
WEEK = "Name,2025-01-06,2025-01-07,2025-01-08\n" + BODY
DUTIES = {"Ada": ["E", "off", "N"], "Ben": ["off", "L", "E"]}


def held(period, cells=None):
    cells = period.sure if cells is None else cells
    return {
        name: ["+".join(code for code, on in zip(period.codes, day, strict=True) if on) for day in own]
        for name, own in zip(period.people, cells, strict=True)
    }


@pytest.fixture
def read(write):
    return lambda text, **options: read_history([write("a.csv", text)], **options)


@pytest.mark.parametrize(
    ("name", "cells", "count", "shape", "whole"),
    [
        ("months", "codes", 3, (5, 31, 4), True),
        ("joiner", "codes", 4, (6, 7, 4), True),
        ("long", "list", 1, (5, 84, 4), False),
        ("one-long-sheet", "codes", 1, (5, 84, 4), False),
        ("days-down", "names", 1, (5, 84, 4), False),
        ("start-end-list", "list", 1, (5, 182, 4), False),
        ("hours-col", "codes", 3, (5, 7, 4), True),
        ("two-header-rows", "flags", 20, (5, 7, 4), True),
        ("day-numbers", "codes", 1, (4, 7, 4), True),
        ("zero-off", "codes", 1, (3, 3, 3), True),
        ("two-names", "names", 4, (5, 7, 3), True),
    ],
)
def test_each_layout_is_found(samples, name, cells, count, shape, whole):
    team, periods = read_history([samples / "rosters" / f"{name}.csv"])
    assert (team.layout.cells, len(periods)) == (cells, count)
    assert (periods[-1].sure.shape, periods[-1].whole) == (shape, whole)


@pytest.mark.parametrize(
    "text",
    [
        "Name,6/1/2025,7/1/2025,8/1/2025\n" + BODY,
        "Name,1/6/25,1/7/25,1/8/25\n" + BODY,
        "Name,6.1.2025,7.1.2025,8.1.2025\n" + BODY,
        "Name,6 Jan 2025,7 Jan 2025,8 Jan 2025\n" + BODY,
        'Name,"Monday, January 6th, 2025","Tuesday, January 7th, 2025","Wednesday, January 8th, 2025"\n'
        + BODY,
        "Rota 2025\nName,Mon 6 Jan,Tue 7 Jan,Wed 8 Jan\n" + BODY,
        "January 2025\n,6,7,8\nName,Mon,Tue,Wed\n" + BODY,
        "Name,Mon,Tue,Wed\n,2025-01-06,2025-01-07,2025-01-08\n" + BODY,
        "Name,2025-01-08,2025-01-07,2025-01-06\nAda,N,,E\nBen,E,L,\n",
        WEEK.replace(",,", ",REST,", 1).replace(",,", ",-,").replace("L,E", "L, e "),
        WEEK + "E,1,0,1\nTotal,1,1,2\n\nKey\nE,Early\n",
        WEEK.replace("\nBen", "\n\nBen") + "\nE = early; L = late\n",
        "Ward 3\n\n" + "".join(f",{line},,\n" for line in WEEK.splitlines()),
        "Date,Ada,Ben\n2025-01-06,E,\n2025-01-07,,L\n2025-01-08,N,E\nTotal,2,2\n",
        "Week,Day,Date,Ada,Ben,Notes\n2,Mon,6.1.25,E,,\n2,Tue,7.1.25,,L,swap\n2,Wed,8.1.25,N,E,\n",
        "Date,E,L,N\n2025-01-06,Ada,,\n2025-01-07,,Ben,\n2025-01-08,ben,-,Ada\n",
        "Role,2025-01-06,2025-01-07,2025-01-08\nE,Ada,,Ben\nL,,Ben,\nN,,,Ada\n",
        "Duty;Employee;Day;Date\nN;Ada;Wed;8/1/25\nE;Ada;Mon;6/1/25\nL;Ben;Tue;7/1/25\nE;Ben;Wed;8/1/25\n",
        ",6.1.25,,,7.1.25,,,8.1.25,,\n,E,L,N,E,L,N,E,L,N\nAda,1,0,0,0,0,0,0,0,1\nBen,0,0,0,0,1,0,1,0,0\n",
    ],
)
def test_one_roster_in_many_forms(read, text):
    _, [period] = read(text)
    assert held(period) == DUTIES
    assert period.dated and period.days == tuple(MONDAY.toordinal() + k for k in range(3))


def test_day_numbers_take_their_month_from_the_sheet(workbook):
    rows = [["Name", *range(1, 29)], ["Ada", *"EN" * 14]]
    _, periods = read_history(workbook({"Mar 2025": rows, "Feb 2025": rows}))
    assert [date.fromordinal(period.days[0]).month for period in periods] == [2, 3]


@pytest.mark.parametrize("days", ["Mon,Tue,Wed,Thu,Fri", "M,T,W,T,F"])
def test_weeks_of_weekdays_follow_each_other(read, days):
    _, [period] = read(f"Name,{days},{days}\nAda{',E' * 10}\n")
    assert [day - period.days[0] for day in period.days] == [0, 1, 2, 3, 4, 7, 8, 9, 10, 11]
    assert not period.dated and date.fromordinal(period.days[0]).weekday() == 0


@pytest.mark.parametrize(
    "text",
    [
        ",Mon,Tue\nAda,1,2\nBen,2,1\n",
        "Mon,Tue\nAda,Ben\nBen,Ada\n",
        "start,end,worker\n1,3,Ann\n",
        "start,due\n2025-01-06,2025-01-07\n2025-01-07,2025-01-08\n",
        "date,machine,load\n2025-01-06,A,3\n2025-01-07,B,4\n",
        "date,person,shift,valid\n2025-01-06,Ada,E,yes\n2025-01-07,Ada,N,no\n",
        "day,room,teacher\nMon,A,Ann\nMon,B,Bob\nTue,A,Bob\nTue,B,Ann\n",
        "Non-solutions\n" + WEEK,
        "",
    ],
)
def test_other_tables_are_no_rosters(read, text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEEK + "ada,E,E,E\n", "a.csv, cell A4: ada is listed twice"),
        (WEEK + ",E,E,E\n", "cell A4: the name is missing"),
        (WEEK.replace("L", "#N/A"), "cell C3: #N/A is a spreadsheet's error"),
        ("Name,6.1.25,7.1.25,8.1.25,8.1.25\nAda,E,E,E,E\n", "cell E1: 8.1.25 does not follow 8.1.25"),
        ("Name,6.1.25,7.1.25,8.1.25,Jan 9x,10.1.25\nAda,E,E,E,E,E\n", "cell E1: 'Jan 9x' is not a day"),
        ("Name,Mon 7.1.2025,Tue 8.1.2025\nAda,E,E\n", "not in the calendar"),
        ("date,person,shift\n2/1/2025,Ada,E\n", "may have the day or the month first"),
        (
            "date,person,shift\n2025-01-06,Ada,E\n2025-01-07,Ada,E\nsoon,Ada,E\n",
            "cell A4: 'soon' is not a day",
        ),
        ("date,person,shift\n2025-01-06,Ada,E\n2205-01-07,Ada,E\n", "is a year mistyped"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_sheet_with_no_days_is_passed_over_unless_it_has_duties(workbook):
    body = [["Ada", "E", "N", "N"], ["Ben", "N", "E", "E"]]
    sheets = {"A": [["Name", "Mon", "Tue", "Wed"], *body], "Staff": [["Name", "Phone"], ["Ada", 1]]}
    assert len(read_history(workbook(sheets))[1]) == 1
    with pytest.raises(InputError, match="sheet B: it has duties but no days"):
        read_history(workbook({**sheets, "B": [["Name", "a", "b", "c"], *body]}))


def test_the_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "ROSTER_SIZE", 20)
    with pytest.raises(InputError, match="is 24, past the limit"):
        read(WEEK)


def test_an_option_settles_what_the_cells_are(read):
    assert read(WEEK, cells="names")[0].shifts == ("Ada", "Ben")
    assert read(",Mon,Tue\nAda,1,2\nBen,2,1\n", cells="codes")[0].shifts == ("1", "2")


@pytest.mark.parametrize(
    "text",
    [
        "Day,Early,Late\nMon,Ada / Ben,Cy\nTue,Cy & Ada,Ben\n",
        'Day,Early,Late\nMon,"Ada, Ben",Cy\nTue,"Cy, Ada",Ben\n',
        "Day,Early 1,Early 2,Late\nMon,Ada,Ben,Cy\nTue,Cy,Ada,Ben\n",
        "Day,Early,,Late\nMon,Ada,Ben,Cy\nTue,Cy,Ada,Ben\n",
    ],
)
def test_a_shift_may_have_two_people(read, text):
    assert held(read(text)[1][0]) == {"Ada": ["Early"] * 2, "Ben": ["Early", "Late"], "Cy": ["Late", "Early"]}


def test_a_slash_joins_codes_only_if_they_occur_alone(read):
    team, [period] = read(WEEK + "Cy,E/L,A/L,\n", leave=["a/l", "SL"])
    assert held(period)["Cy"] == ["E+L", "A/L", "off"]
    assert (team.shifts, team.layout.leave) == (("E", "L", "N"), ("A/L", "SL"))


def test_steady_columns_are_attributes_and_totals_are_not(read):
    table = "Name,Grade,FTE,Mon,Tue,Hours\nAda,RN,0.8,E,E,{}\nBen,HCA,1.0,E,,8\n"
    team, _ = read(f"{table.format(16)}\n{table.format(15)}")
    assert team.staff == {"Ada": {"Grade": "RN", "FTE": "0.8"}, "Ben": {"Grade": "HCA", "FTE": "1"}}


def test_tables_of_data_describe_people_and_shifts(read, write):
    people = write("p.csv", "Who,Contract\nben,part\nAda,full\nZoe,full\n")
    shifts = write("s.csv", "Shift,Start,End,Hours\nN,22:00,06:00,\nE,,,7.5\n")
    team, [period] = read(WEEK, data=[people, shifts])
    assert period.attributes == {"Contract": ("full", "part")}
    assert (team.times, team.hours) == ({"N": (1320, 1800)}, {"N": 8, "E": 7.5})
    with pytest.raises(InputError, match=r"x\.csv: its first column names no person"):
        read(WEEK, data=write("x.csv", "a,b\n1,2\n"))


def test_times_name_a_shift_and_a_name_gives_times(read, samples):
    team, _ = read_history(samples / "rosters/start-end-list.csv")
    assert team.times["22:00-06:00"] == (1320, 1800)
    assert read("Name,Mon,Tue\nAda,9-5,7am-3pm\n")[0].times == {"9-5": (540, 1020), "7am-3pm": (420, 900)}


@pytest.mark.parametrize(
    ("period", "lengths", "whole"),
    [
        ("month", [26, 28, 30], [False, True, False]),
        ("week", [7] * 12, [True] * 12),
        (50, [50, 34], [True, False]),
    ],
)
def test_a_long_table_is_cut(samples, period, lengths, whole):
    _, periods = read_history(samples / "rosters/long.csv", period=period)
    assert ([len(each.days) for each in periods], [each.whole for each in periods]) == (lengths, whole)


def test_a_list_tells_who_has_left_or_joined(read):
    spans = {"Ada": range(84), "Ben": range(0, 30, 2), "Cy": range(60, 80, 2)}
    rows = (f"{MONDAY + timedelta(day)},{name},E\n" for name, days in spans.items() for day in days)
    text = "date,person,shift\n" + "".join(rows)
    team, [period] = read(text)
    assert list(team.staff) == ["Ada", "Cy"]
    assert period.maybe.any(axis=2).sum(axis=1).tolist() == [84, 29, 24]
    assert [each.people for each in read(text, period=28)[1]] == [("Ada", "Ben")] * 2 + [("Ada", "Cy")]


def test_a_later_file_is_read_in_the_teams_words(read, write):
    team, _ = read("Name,Grade,Mon,Tue\nAda,RN,E,X\nBen,HCA,AL,N\n", empty="X", leave=["AL"])
    [period] = read_periods(write("b.csv", "Name,Sat,Sun\nADA,x,e\nFay,al,Q\n"), team)
    assert held(period) == {"Ada": ["off", "E"], "Fay": ["AL", "Q"]}
    assert (period.codes, period.attributes) == (("off", "E", "N", "AL", "Q"), {"Grade": ("RN", "")})


def test_minizincs_output_is_a_roster(read, write):
    solution = WEEK.replace("Name", "grid").replace(",,", ",off,").replace(",", "\t") + "----------\n"
    periods = read_periods(write("out.txt", 2 * solution + "==========\n"), read(WEEK)[0])
    assert list(map(held, periods)) == [DUTIES, DUTIES]


@pytest.mark.parametrize(
    ("text", "maybe"),
    [
        ("Name,Mon,Tue\nAda,off,AL\nBen,N,\n", {"Ada": ["off", "AL"], "Ben": ["N", "off+E+N"]}),
        ("Day,E,N,AL\nMon,Ada,,\nTue,,-,Ben\n", {"Ada": ["E+N", "off+E"], "Ben": ["off+N", "AL"]}),
        (
            "Date,Shift,Name 1,Name 2\n2025-01-06,E,Ada,Ben\n2025-01-07,,,\n",
            {"Ada": ["E", "off+E+N"], "Ben": ["E", "off+E+N"]},
        ),
        (
            "date,person,shift\n2025-01-06,Ada,E\n2025-01-06,Ben,off\n2025-01-07,,\n",
            {"Ada": ["E", "off+E+N"], "Ben": ["off", "off+E+N"]},
        ),
    ],
)
def test_the_empty_cells_of_a_draft_are_open(read, write, text, maybe):
    team, _ = read("Name,Mon,Tue\nAda,E,\nBen,AL,N\n", leave=["AL"])
    [draft] = read_periods(write("d.csv", text), team, draft=True)
    assert held(draft, draft.maybe) == maybe
    assert not (draft.sure[:, :, 0] & draft.maybe[:, :, 1:].any(axis=2)).any()


@pytest.mark.parametrize("count", [0, '=COUNTIF(B2:B3,"E")'])
def test_a_row_that_counts_a_drafts_duties_is_nobody(read, workbook, count):
    rows = [["Name", "Mon", "Tue"], ["Ada", 0, 0], ["Fay", None, None], ["On early", count, count]]
    [draft] = read_periods(workbook({"May": rows}), read(WEEK)[0], draft=True)
    assert draft.people == ("Ada", "Fay")


def test_one_name_may_have_its_surname_first(read, write):
    team, _ = read('Day,Early,Late\nMon,"Ada / Roe, Jo",Cy\nTue,"Cy, Ada","Roe, Jo"\n')
    assert list(team.staff) == ["Ada", "Cy", "Roe, Jo"]
    [period] = read_periods(write("b.csv", 'Day,Early,Late\nMon,"Roe, Jo",\nTue,,Ada\n'), team)
    assert held(period)["Roe, Jo"] == ["Early", "off"]


@pytest.mark.parametrize(
    "text",
    [
        "Name:,Ward 3\nName,Ada,Ben\nRole,Nurse,Carer\nMon,E,\nTue,,N\nWed,N,E\n",
        "First name,Role,Mon,Tue,Wed\nAda,Nurse,E,,N\nBen,Carer,,N,E\n",
        "Name,Role,Mon,Tue,Wed\nNurses\nAda,Nurse,E,,N\nCarers\nBen,Carer,,N,E\n",
    ],
)
def test_a_role_describes_a_person_wherever_it_stands(read, text):
    assert read(text)[0].staff == {"Ada": {"Role": "Nurse"}, "Ben": {"Role": "Carer"}}

import json
import re
import shutil
from itertools import permutations, product
from pathlib import Path

import pytest

from conacq import Model

REVIEW = "learn weeks.csv --review -o model.json"
LEARNED = [*"yyyyny"]  # three covers, a succession, a coincidence, and the run of nights
NIGHTS = "Nobody works N more than 2 days in a row"


@pytest.fixture(autouse=True)
def rosters(folder):
    shutil.copytree(Path(__file__).parents[1] / "samples" / "rosters", folder, dirs_exist_ok=True)


def saved(part="rules"):
    return {str(rule): rule.standing for rule in getattr(Model.load("model.json"), part)}


def asked(run):
    return re.findall(r"Question \d+ ─+\n +(.*)", run.err)


def test_a_planner_goes_through_a_review_by_keyboard(open_terminal):
    terminal = open_terminal(REVIEW)
    screen = terminal.read()
    assert all(each in screen for each in ("Exactly 1 person on E", "So far: held in all", "It would forbid"))
    assert "Question 2" in terminal.press("n")
    assert "Question 1" in terminal.press("u")
    for key in LEARNED[:-1]:
        screen = terminal.press(key)
    assert NIGHTS in screen and "in place of 2" in terminal.press("c")
    assert "three is not a whole number" in terminal.press("three\n")
    terminal.press("c")
    screen = terminal.press("3\n")
    while "Would it be allowed?" not in screen:
        screen = terminal.press("n")
    assert re.search(r"Ada( +[ELN·]){7}", screen)
    assert "Saved the model" in terminal.press("y")
    assert terminal.process.wait() == 0 and terminal.echoes
    assert set(saved().values()) == {"confirmed"} and NIGHTS.replace("2", "3") in saved()
    assert len(saved()) == 5


def test_verdicts_survive_kill_9(open_terminal, with_input):
    terminal = open_terminal(REVIEW)
    terminal.read()
    terminal.press("y")
    terminal.press("y")
    terminal.process.kill()
    terminal.process.wait()
    assert asked(with_input(REVIEW, ["q"])) == ["Exactly 1 person on N every day"]
    assert list(saved().values()).count("confirmed") == 2


def test_only_what_is_new_is_asked_after_more_history_with_a_new_name(with_input):
    weeks = Path("weeks.csv").read_text().split("\n\n")
    Path("weeks.csv").write_text("\n\n".join(weeks[:-2]))
    first = asked(with_input(REVIEW, ["y"] * 3))[:-1]
    Path("weeks.csv").write_text("\n\n".join([*weeks[:-1], weeks[-1].replace("Eli", "Fay")]))
    second = asked(with_input(REVIEW, ["?"] * 12))
    assert len(first) == 3 and second and not set(first) & set(second)
    assert [rule for rule, standing in saved().items() if standing == "confirmed"] == first


def test_a_habit_is_mentioned_by_check_and_followed_by_solve(with_input, conacq):
    with_input(REVIEW, ["y", "y", "y", "h", "q"])
    (habit,) = saved("habits")
    assert habit == "Nobody works E the day after N" and habit not in saved()
    run = conacq("check model.json draft-night-early.csv")
    assert run.status == 0 and habit in run.out
    rows = conacq("solve model.json --csv").out
    assert ",N," in rows and "N,E" not in rows


@pytest.mark.parametrize(("key", "names"), [("s", "ada and Ben"), ("e", "Cleo, Dev, Eli")])
def test_a_rule_may_hold_for_some_only(with_input, conacq, key, names):
    with_input(REVIEW, ["y", "y", "y", key, names, "q"])
    days = "Name,Mon,Tue,Wed,Thu,Fri,Sat,Sun"
    Path("next.csv").write_text(f"{days}\nAda,N,E,,,,,\nDev,,,N,E,,,\n")
    faults = re.findall("^  (.*): breaks .*after N", conacq("check model.json next.csv --all").out, re.M)
    assert faults == ["Ada, Mon to Tue"]


def test_a_weekday_may_be_spelled_out(with_input):
    with_input(REVIEW, ["e", "Saturday and sundays", "q"])
    assert saved()["Exactly 1 person on E from Monday to Friday"] == "confirmed"


@pytest.mark.parametrize("who_is_right", ["r", "x"])
def test_a_rule_that_examples_break_names_them_and_asks_which_is_right(with_input, who_is_right):
    run = with_input(REVIEW, [*LEARNED[:-1], "c", "1", who_is_right, "q"])
    assert (
        re.search(r"is broken in:\s+- weeks.csv.*Cleo, Mon to Tue", run.err) and "Which is right?" in run.err
    )
    assert ("Nobody works N 2 days in a row" in saved()) == (who_is_right == "r")


def test_a_typed_rule_is_offered_in_the_learners_words(with_input):
    run = with_input(REVIEW, [*LEARNED, *"nnnnnnnnnn", "t", "Dev does max 4 nights a week", "y", "q"])
    assert asked(run)[-1] == "Dev works at most 4 N shifts a week" and saved()[asked(run)[-1]] == "confirmed"


def test_marked_cells_are_explained_by_a_rule_that_the_next_roster_keeps(with_input):
    shown = with_input(REVIEW, [*LEARNED, *"nnnnnnnnnn", "q"]).err
    name, *row = next(
        each.split() for each in re.findall(r"^  \w+(?: +[ELN·]){7}$", shown, re.M) if "L" in each
    )
    run = with_input(REVIEW, ["m", f"{name} {row.index('L') + 1}", "y", "r", "q"])
    assert asked(run)[0] == f"{name} never works L"
    assert "L" not in re.findall(rf"^  {name}((?: +[ELN·]){{7}})$", run.err, re.M)[-1]


def test_a_solution_stays_until_the_rules_change(with_input):
    Path("x.json").write_text(json.dumps([{"x": [k, k, k]} for k in range(1, 18, 2)]))
    answers = [*"n" * 20, "m", "x", "n", "n", "n", "n", "q"]
    shown = with_input("learn x.json --review", answers).err.split("A solution that keeps the rules")[1:]
    assert len(shown) == 2 and len({each.split("Would it be allowed?")[0] for each in shown}) == 1
    assert re.search(r"x\[0\] [=!]= \d .*x\[2\] [=!]= \d", shown[0])


def test_less_likely_rules_are_asked_about_on_request(with_input):
    first = asked(with_input(REVIEW, [*LEARNED, *"nnnnnnnnnn", "q"]))
    more = asked(with_input(REVIEW, ["a", "q"]))
    assert len(more) == 1 and more[0] not in first


def test_the_report_shows_what_was_confirmed(with_input, conacq):
    with_input(REVIEW, ["y", "h", "q"])
    conacq("report model.json -o page.html")
    assert "confirmed" in Path("page.html").read_text() and "Habits" in Path("page.html").read_text()


def test_a_grid_is_reviewed_with_an_exception_and_typed_formulas(with_input):
    rows = [[[a, b, 6 - a - b] for a, b in pair] for pair in product(permutations((1, 2, 3), 2), repeat=2)]
    Path("grids.json").write_text(json.dumps([{"g": each} for each in rows]))
    typed = ["t", "g[0,0] != 0 +", "t", "sum(g[1,:]) >= 6", "t", "g[0,0] != 2", "y", "r", "y"]
    run = with_input("learn grids.json --review -o model.json", ["e", "0", *"nnnnnnnnnn", *typed])
    assert "That does not fit" in run.err and "say this already" in run.err and "confirmed" in run.out
    model = Model.load("model.json")
    for cells in product((1, 2, 3), repeat=6):
        assert model.accepts({"g": [cells[:3], cells[3:]]}) == (cells[0] != 2 and len(set(cells[3:])) == 3)


def test_ask_offers_a_rule_in_place_of_its_other_cases(open_terminal):
    terminal = open_terminal("learn examples/sudoku.json --language comparisons --ask -o model.json")
    screens = [terminal.read()]
    while "Must this always hold?" not in screens[-1]:
        assert len(screens) < 12
        screens.append(terminal.press("y"))
    terminal.press("y")
    assert re.search(r"all different.*confirmed", terminal.press("q"))

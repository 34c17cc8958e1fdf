import os
import re
import signal
from itertools import product
from pathlib import Path

import pytest

from conacq import Model

PROBLEM = """
language = ["x != y"]
[variables.rota]
domain = ["Ann", "Bob", "Cy"]
shape = [2, 2]
headings = [["Mon", "Tue"], ["Early", "Night"]]
"""
ASK = "learn --problem rota.toml --ask -o model.json"


@pytest.fixture(autouse=True)
def rota(folder):
    Path("rota.toml").write_text(PROBLEM)


@pytest.fixture
def terminal(open_terminal):
    return open_terminal(ASK)


@pytest.fixture
def typed(with_input):
    return lambda lines, line=ASK: with_input(line, lines)


def key_for(screen):
    """The key of a person whose one rule is that nobody works twice a day."""
    days = [re.findall("Ann|Bob|Cy", row) for row in re.findall(r"^ +(?:Mon|Tue) .*", screen, re.MULTILINE)]
    assert len(days) == 2
    return "y" if any(len(set(day)) < len(day) for day in days) else "n"


def queries():
    return Model.load("model.json").account.queries


def test_a_person_who_slips_and_undoes_it_gets_the_right_rules(terminal):
    screen = terminal.read()
    assert re.search(r"rota +Early +Night", screen) and re.search(r"\[(Ann|Bob|Cy)\]", screen)
    assert "BREAK a rule" in screen and "Still open" in screen
    assert "press one of" in terminal.press("\x1b[D")
    assert "Question 2" in terminal.press("n" if key_for(screen) == "y" else "y")
    screen = terminal.press("u")
    assert "taken back" in screen and "Question 1" in screen
    while screen.endswith("> "):
        screen = terminal.press(key_for(screen))
    assert terminal.process.wait() == 0 and terminal.echoes
    model = Model.load("model.json")
    for a, b, c, d in product(["Ann", "Bob", "Cy"], repeat=4):
        assert model.accepts({"rota": [[a, b], [c, d]]}) == (a != b and c != d)


def test_ctrl_c_keeps_the_answers_and_restores_the_terminal(terminal):
    terminal.press(key_for(terminal.read()))
    terminal.process.send_signal(signal.SIGINT)
    screen = terminal.read()
    assert "Status: incomplete" in screen and "To resume" in screen
    assert (terminal.process.wait(), terminal.echoes, queries()) == (130, True, 1)


def test_a_closed_terminal_still_saves_the_model(terminal):
    terminal.press(key_for(terminal.read()))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), terminal.master)
    assert terminal.process.wait() == 2 and queries() == 1


def test_stopping_names_the_journal_and_the_same_command_resumes(typed):
    run = typed(["y", "q"])
    (journal,) = Path().glob("rota-*.journal")
    assert run.status == 0 and f"To resume from {journal}" in run.err
    again = typed([])
    assert "Question 2" in again.err and "Question 1" not in again.err


def test_each_problem_has_its_own_default_journal(typed):
    Path("examples/rota.toml").write_text(PROBLEM)
    typed(["y"])
    typed(["y"], ASK.replace("rota.toml", "examples/rota.toml"))
    Path("rota.toml").write_text(PROBLEM.replace("Cy", "Dee"))
    assert "are not used" in typed(["y"]).err
    assert len(list(Path().glob("*.journal"))) == 3


def test_another_language_keeps_the_default_journal(typed):
    typed(["y"])
    assert "holds 1 already" in typed([], f"{ASK} --language Count").err


def test_dont_know_moves_on_to_another_question(typed):
    _, first, second = re.split(r"Question \d+", typed(["?"]).err)
    assert re.findall("^ +(?:Mon|Tue) .*", first, re.M) != re.findall("^ +(?:Mon|Tue) .*", second, re.M)


def test_a_repeated_question_is_announced(typed):
    screens = re.split(r"Question \d+", typed(["n"] * 8, f"{ASK} --careful").err)[1:]
    grids = [re.findall("^ +(?:Mon|Tue) .*", re.sub(r"[][]", " ", screen), re.M) for screen in screens]
    repeats = [grid in grids[:k] for k, grid in enumerate(grids)]
    assert any(repeats) and repeats == ["asked again" in screen for screen in screens]


def test_undo_with_no_answer_says_so(typed):
    assert "Nothing to take back" in typed(["undo"]).err


@pytest.mark.parametrize(("option", "most"), [("", 8), ("--max-cells 3", 3)])
def test_questions_are_small(typed, option, most):
    screen = typed([], f"learn examples/sudoku.json --language comparisons --ask {option}").err
    rows = re.findall(r"^  \d (.*)", screen, re.MULTILINE)
    assert len(rows) == 9 and 2 <= len(re.findall(r"\d", "".join(rows))) <= most


def test_the_time_limit_holds_while_nobody_answers(conacq, monkeypatch):
    reader, writer = os.pipe()
    with open(reader) as silent, open(writer, "w"):
        monkeypatch.setattr("sys.stdin", silent)
        run = conacq(f"{ASK} --time-limit 0.5")
    assert run.status == 0 and "Status: incomplete" in run.out and "To resume" in run.err

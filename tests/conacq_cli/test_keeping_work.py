"""No run on default settings loses what a user has, or takes another's answers for its own."""

import json
import shutil
import sys
from itertools import product
from pathlib import Path

import pytest

from conacq import Model
from tests.conacq_cli.test_untidy_rosters import drawn, save

CHECKER = """import json, sys
for line in sys.stdin:
    print(line, end="", file=open("asked", "a"))
    a, b, c = json.loads(line)["v"]
    print("yes" if {} else "no", flush=True)
"""
LEARN = "learn --problem p.toml --language comparisons -o m.json"
ORACLE = f"--oracle '{sys.executable} -S checker.py'"
WEEKS = "learn examples/rosters.xlsx -o m.json"


@pytest.fixture(autouse=True)
def problem(folder):
    Path("p.toml").write_text('[variables.v]\ndomain = "1..3"\nshape = 3\n')
    Path("checker.py").write_text(CHECKER.format("a < b"))


def solutions(path="m.json"):
    model = Model.load(path)
    return {v for v in product(range(1, 4), repeat=3) if model.accepts({"v": v})}


def where(test):
    return {v for v in product(range(1, 4), repeat=3) if test(*v)}


def edited(change):
    data = json.loads(Path("m.json").read_text())
    change(data)
    Path("m.json").write_text(json.dumps(data))


def standings():
    model = Model.load("m.json")
    return {str(rule): rule.standing for rule in (*model.rules, *model.habits)}


@pytest.mark.parametrize(
    "ending", ["--ask", f"{ORACLE} --max-queries 2", "--oracle 'read q; echo yes'", "--time-limit 0.000001"]
)
def test_a_stopped_run_goes_beside_a_finished_model(conacq, with_input, ending):
    conacq(f"{LEARN} {ORACLE}")
    finished = Path("m.json").read_bytes()
    run = with_input(f"{LEARN} {ending}", [])
    assert Path("m.json").read_bytes() == finished
    assert Model.load("m.partial.json").account.status == "incomplete" and "stays as it is" in run.err


def test_a_stopped_run_replaces_one_that_got_less_far(conacq):
    for _ in range(2):
        conacq(f"{LEARN} {ORACLE} --max-queries 1 --journal j")
    assert Model.load("m.json").account.queries == 2 and not Path("m.partial.json").exists()


def test_an_output_is_kept_beside_what_replaces_it(conacq):
    conacq(WEEKS)
    history = Path(shutil.copy("examples/rosters.xlsx", "archive.xlsx")).read_bytes()
    assert "kept as archive.old-1.xlsx" in conacq("solve m.json -o archive.xlsx").err
    assert Path("archive.old-1.xlsx").read_bytes() == history != Path("archive.xlsx").read_bytes()
    for command in "learn examples/rosters.xlsx", "report m.json":
        run = conacq(f"{command} -o archive.old-1.xlsx")
        assert run.status == 2 and "is no table" in run.err
    assert Path("archive.old-1.xlsx").read_bytes() == history


def test_the_same_output_again_leaves_no_copy(conacq):
    for command in [WEEKS, "report m.json -o page.html", "solve m.json -o next.csv"] * 2:
        assert conacq(command).status == 0
    assert not list(Path().glob("*.old-*"))


def test_verdicts_outlive_relearning_without_their_journal(conacq, with_input):
    conacq(WEEKS)
    with_input(f"{WEEKS} --review --journal j", ["y", "h", "n", "q"])
    reviewed = standings()
    assert Model.load("m.json").account.refused and "confirmed" in reviewed.values()
    habits = Model.load("m.json").habits
    for _ in range(2):
        assert "Carried over from the earlier model: 2 rules of yours" in conacq(WEEKS).out
        assert standings() == reviewed and Model.load("m.json").habits == habits and len(habits) == 1


def test_a_written_rule_carries_over_and_its_exceptions_are_named(conacq):
    Path("a.csv").write_text("a,b\n1,2\n2,3\n1,3\n")
    conacq("learn a.csv -o m.json")
    edited(lambda data: data["rules"].append("a + b <= 5"))
    Path("a.csv").write_text("a,b\n1,2\n2,3\n1,3\n3,4\n")
    for _ in range(2):
        assert 'Your rule "a + b <= 5" is broken in a.csv, row 5' in conacq("learn a.csv -o m.json").out
        assert standings()["a + b <= 5"] == "given"


def test_a_loosened_rule_is_not_tightened_again(conacq):
    limit, rest = "Everyone works at most {} Night shifts a week", "Nobody works Early the day after Night"
    conacq(WEEKS)

    def change(data):
        rules = {rule["comment"]: rule for rule in data["rules"]}
        nights = rules[limit.format(2)]
        nights["formula"] = nights["formula"].replace("<= 2", "<= 3")
        data["rules"].remove(rules[rest])
        data["habits"] = [rules[rest]]

    edited(change)
    for _ in range(2):
        conacq(WEEKS)
        assert standings()[limit.format(3)] == "given" and limit.format(2) not in standings()
        model = Model.load("m.json")
        assert rest in {*map(str, model.habits)} - {*map(str, model.rules)}


def test_a_written_rule_is_known_to_an_oracle_run_and_a_dropped_known_one_goes(conacq):
    stated = Path("p.toml").read_text()
    Path("p.toml").write_text(f'known = ["v[2] != 2"]\n{stated}')
    conacq(f"{LEARN} {ORACLE}")
    edited(lambda data: data["rules"].append("v[2] != 1"))
    Path("p.toml").write_text(stated)
    conacq(f"{LEARN} {ORACLE}")
    assert solutions() == where(lambda a, b, c: a < b and c != 1) and standings()["v[2] != 1"] == "given"


def test_new_data_does_not_make_the_learned_rules_a_persons(conacq):
    Path("p.toml").write_text(Path("p.toml").read_text() + "[data]\nbudget = 7\n")
    Path("checker.py").write_text(CHECKER.format("a < b != c"))
    conacq(f"{LEARN} {ORACLE}")
    edited(lambda data: data["problem"]["data"].update(budget=8))
    Path("checker.py").write_text(CHECKER.format("a < b"))
    conacq(f"{LEARN} {ORACLE}")
    assert solutions() == where(lambda a, b, c: a < b)


def test_a_stopped_run_goes_beside_a_model_from_examples(conacq):
    Path("v.jsonl").write_text('{"v": [1, 2, 3], "valid": true}\n{"v": [1, 3, 2], "valid": false}\n')
    conacq(f"{LEARN} v.jsonl")
    learned = Path("m.json").read_bytes()
    conacq(f"{LEARN} {ORACLE} --max-queries 3")
    assert Path("m.json").read_bytes() == learned and Model.load("m.json").rules


def test_verdicts_on_another_shape_are_not_used(with_input):
    for name, row in ("one", [1, 2, 3]), ("two", [9, 5, 7, 1]):
        Path(f"{name}.jsonl").write_text(
            "".join(json.dumps({"x": [k + n for k in row]}) + "\n" for n in range(6))
        )
    assert "confirmed" in with_input("learn one.jsonl --review --journal j", ["y", "q"]).out
    assert "confirmed" not in with_input("learn two.jsonl --review --journal j", ["q"]).out


def test_a_damaged_model_is_not_replaced(conacq):
    conacq(WEEKS)
    edited(lambda data: data["rules"].append("grid[0"))
    damaged = Path("m.json").read_bytes()
    run = conacq(WEEKS)
    assert run.status == 2 and "m.json: rule" in run.err and Path("m.json").read_bytes() == damaged


def test_another_team_gets_neither_the_journal_nor_the_model_of_a_review(conacq, with_input):
    with_input(f"{WEEKS} --review", ["y", "y", "q"])
    run = with_input(f"learn {save('other.csv', drawn(0, length=14))} -o m.json --review", ["q"])
    assert "The verdicts in m-review.journal are not used" in run.err
    assert "confirmed" not in run.out
    assert "holds 2 already" in with_input(f"{WEEKS} --review", ["q"]).err


@pytest.mark.parametrize("name", ["checker.py", "other.py"])
def test_the_answers_of_another_checker_are_not_used(conacq, name):
    conacq(f"{LEARN} {ORACLE} --journal j")
    Path(name).write_text(CHECKER.format("b != c"))
    run = conacq(f"{LEARN} {ORACLE.replace('checker.py', name)} --journal j")
    assert "The answers in j are not used" in run.err and solutions() == where(lambda a, b, c: b != c)
    Path("checker.py").write_text(CHECKER.format("a < b"))
    Path("asked").unlink()
    conacq(f"{LEARN} {ORACLE} --journal j")
    assert solutions() == where(lambda a, b, c: a < b) and not Path("asked").exists()


def test_a_mended_checker_may_keep_its_answers(conacq):
    conacq(f"{LEARN} {ORACLE} --journal j")
    Path("checker.py").write_text(CHECKER.format("b > a"))
    Path("asked").unlink()
    for option in "--same-oracle", "":
        conacq(f"{LEARN} {ORACLE} --journal j {option}")
        assert solutions() == where(lambda a, b, c: a < b) and not Path("asked").exists()


def test_a_settled_run_leaves_no_temporary_journal(conacq):
    assert "until the run is over" in conacq(f"{LEARN} {ORACLE}").err
    assert not list(Path().glob("*.journal"))

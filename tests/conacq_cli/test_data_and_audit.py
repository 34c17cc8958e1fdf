import re
from pathlib import Path
from unittest.mock import Mock

import pytest

from conacq import Model
from conacq.descriptions import audit_sentence
from conacq.kinds import KINDS
from conacq.rules.account import Account, Audit
from conacq_cli import learning

LEARN = "learn --problem p.toml -o m.json"
ORACLE = "--oracle 'python -S checker.py'"
CHECKER = """
import json, sys
for line in sys.stdin:
    v = json.loads(line)["v"]
    print("yes" if v[0] < v[1] else "no", flush=True)
"""


@pytest.fixture(autouse=True)
def files(folder):
    Path("p.toml").write_text('[variables.v]\ndomain = "1..6"\nshape = 3\n[data]\ncap = 9\n')
    Path("cost.csv").write_text("1,2,3\n4,5,6\n")
    Path("d.json").write_text('{"<b>": [{"a": 1}], "next": [[1], [1, 2]]}')
    Path("checker.py").write_text(CHECKER)


def report(conacq):
    conacq("report m.json -o r.html")
    return Path("r.html").read_text()


def test_the_data_is_listed_and_outlasts_another_language(conacq):
    run = conacq(f"{LEARN} --data cost.csv --data d.json --language comparisons")
    assert "Data:\n  cap: 9\n  cost: 2×3 numbers\n  <b>: 1 record\n  next: 2 lists\n" in run.err
    assert Model.load("m.json").problem.data["cost"] == [[1, 2, 3], [4, 5, 6]]
    assert "<li>cost: 2×3 numbers</li><li>&lt;b&gt;: 1 record</li>" in report(conacq)


def test_a_data_file_is_not_overwritten(conacq):
    assert "also an input" in conacq("learn --problem p.toml --data d.json -o d.json").err


def test_the_words_of_a_language_may_be_in_any_case(conacq):
    conacq(f"{LEARN} --language DEFAULT " + " ".join(f"--language {name.lower()}" for name in KINDS))
    assert Model.load("m.json").problem.language == ("default", *KINDS)


def test_an_unknown_word_lists_the_known_ones(conacq):
    run = conacq(f"{LEARN} --language Summ")
    assert run.status == 2 and ", ".join(["default", "comparisons", *KINDS]) in run.err


def test_a_passed_audit_is_given_with_its_figures(conacq):
    out = conacq(f"{LEARN} {ORACLE} --audit 30").out
    audit = Model.load("m.json").account.audit
    assert 30 <= audit.solutions + audit.near_misses < 100
    for text in out, report(conacq):
        assert "passed its audit" in text and not re.search("Undecided[:<]", text)
        assert f"{audit.solutions} of its own solutions and {audit.near_misses} near misses." in text


def test_a_claim_without_an_audit_says_what_it_assumes(conacq):
    out = conacq(f"{LEARN} {ORACLE} --language comparisons").out
    assert "--audit 100 tests it" in out and "--audit 100 tests it" in report(conacq)


@pytest.mark.parametrize("status", ["incomplete", "inconsistent", "edited"])
def test_only_a_finished_model_is_said_to_be_audited(status):
    assert audit_sentence(Account(status, 1, 0, 9, (), audit=Audit(4, 5))) is None


@pytest.mark.parametrize(("option", "audit"), [("", 20), ("--audit 0", 0)])
def test_a_person_gets_a_short_audit(conacq, monkeypatch, option, audit):
    run = Mock(**{"return_value.start.return_value": 0})
    monkeypatch.setattr(learning, "Learning", run)
    conacq(f"{LEARN} --ask {option}")
    assert run.call_args.args[1]["audit"] == audit


def test_lists_that_may_be_out_of_order_are_pointed_out(conacq):
    Path("s.csv").write_text("start[cut],start[weld],room[0],room[1]\n0,3,1,2\n")
    Path("d.json").write_text('{"task": ["weld", "cut"], "duration": [2, 3]}')
    run = conacq("learn s.csv --data d.json")
    assert "The data's lists go by place, but task is not in the variables' order" in run.err
    assert "UserWarning" not in run.err


def test_new_values_that_no_rule_uses_are_pointed_out(conacq):
    conacq(LEARN)
    Path("cap.json").write_text('{"cap": 10}')
    assert "No rule uses cap" in conacq("solve m.json --data cap.json").err

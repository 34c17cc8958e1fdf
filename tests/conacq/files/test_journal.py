import os
import resource
from pathlib import Path

import numpy as np
import pytest

from conacq import InputError, Model, Problem, Variable
from conacq.files.journal import Journal
from conacq.files.origins import Names, Source
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer, Verdict

WHO = Variable("who", ["Ann", "Bob", "José"], 2, [["early", "late"]])
EXTRA = Variable("extra", range(4))
PROBLEM = Problem([WHO, EXTRA])
FIRST = {"who": ["Ann", "José"], "extra": 0}
SECOND = {"who": ["Bob", "Bob"], "extra": None}
THIRD = {"who": [None, "José"], "extra": 3}
IN_FORCE = [(FIRST, True), (SECOND, False), (THIRD, None), (FIRST, True)]
VERDICTS = [
    Verdict("who[0] != who[1]", Answer.RULE, despite=("past.csv, row 2",), comment="who[0] != who[1]"),
    Verdict("extra <= 1", Answer.NO, instead="extra <= 2"),
]


@pytest.fixture
def sample(samples):
    return (samples / "journal-v1.jsonl").read_bytes()


def answers(path, problem=PROBLEM):
    journal = Journal(path, problem)
    journal.close()
    return [(problem.decode(values), answer) for values, answer in journal.entries]


def test_version_1_is_read(write, sample):
    assert answers(write("j", sample)) == IN_FORCE


def test_answers_are_written_as_in_version_1(write, sample):
    journal = Journal("j", PROBLEM)
    journal.undo()
    journal.append(PROBLEM.encode(FIRST), np.True_)
    journal.append(PROBLEM.encode(SECOND), True)
    journal.undo()
    for assignment, answer in IN_FORCE[1:]:
        journal.append(PROBLEM.encode(assignment), answer)
    assert Path("j").read_bytes() == sample.replace(b'"version":1', b'"version":3')
    assert [(PROBLEM.decode(values), answer) for values, answer in journal.entries] == IN_FORCE
    journal.close()


def verdicts(path, problem):
    journal = Journal(path, problem, names=Names.of(problem))
    journal.close()
    return journal.verdicts


def test_version_2_is_read(write, samples):
    path = write("j", (samples / "journal-v2.jsonl").read_bytes())
    assert answers(path) == IN_FORCE
    # The last verdict is about rosters, so for any other problem it has no formula.
    assert verdicts(path, Problem([EXTRA])) == [*VERDICTS, Verdict("", Answer.HABIT)]


def test_version_3_keeps_the_lines_of_each_origin_apart(write, samples):
    path = write("j", (samples / "journal-v3.jsonl").read_bytes())
    for oracle, expected in ("./checker", [(FIRST, True)]), ("a person", [(SECOND, False)]), ("./other", []):
        journal = Journal(path, PROBLEM, Source(oracle))
        journal.close()
        assert [(PROBLEM.decode(values), answer) for values, answer in journal.entries] == expected
    assert verdicts(path, PROBLEM) == VERDICTS[1:] and not verdicts(path, Problem([EXTRA]))


def test_the_record_of_a_roster_rule_becomes_a_formula(write, samples):
    period = Model.load(samples / "model-rosters-v2.json").problem
    verdict = verdicts(write("j", (samples / "journal-v2.jsonl").read_bytes()), period)[-1]
    assert str(Rule.read(verdict.rule, period)) == "Nobody works more than 5 days in a row"


def test_verdicts_are_appended_to_version_1_as_to_version_2(write, sample, samples):
    journal = Journal(write("j", sample), PROBLEM)
    journal.append_verdict(VERDICTS[1])
    journal.undo_verdict()
    for verdict in VERDICTS:
        journal.append_verdict(verdict)
    journal.close()
    added = (samples / "journal-v2.jsonl").read_bytes().splitlines(keepends=True)[7:-1]
    names = '{"names":["Ann","Bob","José"]}\n'.encode()
    assert Path("j").read_bytes() == sample + names + b"".join(added)
    assert answers("j") == IN_FORCE and verdicts("j", PROBLEM) == VERDICTS


def test_an_answer_is_synced_before_append_returns(write, monkeypatch):
    journal, synced = Journal("j", PROBLEM), []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(Path("j").read_bytes()))
    journal.append(PROBLEM.encode(FIRST), True)
    journal.close()
    assert synced == [Path("j").read_bytes()]


def test_a_journal_cut_at_any_byte_resumes_with_its_whole_lines(write, sample, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    slip = [(FIRST, True), (SECOND, True)]
    after_lines = [[], [], slip[:1], slip, slip[:1], IN_FORCE[:2], IN_FORCE[:3], IN_FORCE]
    for size in range(len(sample) + 1):
        journal = Journal(write("j", sample[:size]), PROBLEM)
        journal.append(PROBLEM.encode(THIRD), False)
        journal.close()
        assert answers("j") == [*after_lines[sample[:size].count(b"\n")], (THIRD, False)], size


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_write_that_fails_half_way_loses_no_earlier_answer(write, sample, goes_on):
    journal = Journal(write("j", sample), PROBLEM)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match="j: cannot be written"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(sample) + 10, usual[1]))
        try:
            journal.append(PROBLEM.encode(FIRST), False)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert os.path.getsize("j") == len(sample) + 10 and len(journal.entries) == len(IN_FORCE)
    if goes_on:
        journal.append(PROBLEM.encode(THIRD), False)
    journal.close()
    assert answers("j") == IN_FORCE + [(THIRD, False)] * goes_on


def test_a_journal_is_held_until_it_is_closed(write, sample):
    journal = Journal(write("j", sample), PROBLEM)
    with pytest.raises(InputError, match="j: another run holds this journal"):
        Journal("j", PROBLEM)
    journal.close()
    assert answers("j") == IN_FORCE


@pytest.mark.parametrize(
    "problem",
    [
        Problem([WHO, EXTRA], ["x != y"], known=["extra <= 2"]),
        Problem([Variable("who", ["Abe", *WHO.domain], 2), Variable("extra", range(-1, 9))]),
        Problem([EXTRA, Variable("who", ["José", "Bob", "Ann"], 2)]),
        Problem([Variable("who", WHO.domain, 2, [["am", "pm"]]), EXTRA]),
    ],
)
def test_answers_hold_for_any_problem_over_the_same_variables(write, sample, problem):
    assert answers(write("j", sample), problem) == IN_FORCE


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ([WHO], "it has the variable 'extra'"),
        ([WHO, EXTRA, Variable("cost", [1])], "it has no variable 'cost'"),
        ([WHO, Variable("extra", range(4), 2)], r"extra has the shape \[\] there and \[2\] here"),
        ([WHO, Variable("extra", range(3))], "extra has the domain 0..3 there and 0..2 here"),
        ([Variable("who", WHO.domain, 2, [["late", "early"]]), EXTRA], "who has its headings in another"),
    ],
)
def test_the_journal_of_another_problem_is_refused_with_the_cause(write, sample, variables, cause):
    with pytest.raises(InputError, match=f"j: it is the journal of another problem: {cause}"):
        Journal(write("j", sample), Problem(variables))
    assert Path("j").read_bytes() == sample and answers("j") == IN_FORCE


@pytest.mark.parametrize(
    "content", [b"a,b\n1,2\n", b"one line", b"\n", b'{"format":"conacq model"}', b"[1]\n", b"PK\3\4\xff\n"]
)
def test_another_kind_of_file_is_refused_and_left_alone(write, content):
    with pytest.raises(InputError, match=r"draft\.csv: it is not a journal"):
        Journal(write("draft.csv", content), PROBLEM)
    assert Path("draft.csv").read_bytes() == content


@pytest.mark.parametrize("path", ["missing/j", ".", "pipe"])
def test_a_path_that_cannot_hold_a_journal_is_refused(write, path):
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=f"^{path}: (cannot be written|a journal must be a regular file)"):
        Journal(path, PROBLEM)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":1', b'"version":4,"more":0', "line 1: it has format version 4.*upgrade"),
        (b'"variables":', b'"variables"', "line 1, column .*not JSON"),
        (b'"extra":0}}', b'"extra":0}', "line 2, column .*not JSON"),
        (b'"extra":3', b'"extra":4', "line 6: extra is 4"),
        (b'"answer":false', b'"answer":"no"', "line 5: expected `bool"),
        (b'{"undo":true}', b'{"undo":true}\n' * 3, "line 6: there is no answer to take back"),
    ],
)
def test_damage_is_named_by_its_line_and_left_alone(write, sample, old, new, message):
    with pytest.raises(InputError, match=f"^j: {message}"):
        Journal(write("j", sample.replace(old, new)), PROBLEM)
    assert Path("j").read_bytes() == sample.replace(old, new)

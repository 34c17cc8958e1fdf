import random
from itertools import product

import pytest

import hybrid
from benchmarks.review import WORKBOOK, WORKBOOK_RULES, puzzle, roster
from conacq import COMPARISONS, OracleError, Problem, Variable

SPACE = [{"x": list(values)} for values in product(range(5), repeat=4)]
PROBLEM = Problem([Variable("x", range(5), 4)])


def is_valid(assignment):
    x = assignment["x"]
    return len(set(x)) == 4 and x[0] < x[1]


VALID = list(filter(is_valid, SPACE))


class Reviewer(list):
    """It says yes just when every valid assignment keeps the rule, and lists what it was asked."""

    def __call__(self, rule):
        self.append(rule)
        return all(map(rule.accepts, VALID))


def test_two_solutions_and_a_few_verdicts_give_sudoku():
    questions, _, is_equivalent, _ = puzzle("sudoku")
    assert is_equivalent and questions <= 12


def test_a_few_verdicts_give_a_workbooks_rules():
    questions, _, is_right, _ = roster(WORKBOOK, WORKBOOK_RULES)
    assert is_right and questions <= 10


@pytest.mark.parametrize("seed", range(4))
def test_no_refused_rule_stays_and_nothing_entailed_is_asked(seed):
    asked = Reviewer()
    result = hybrid.acquire(PROBLEM, solutions=random.Random(seed).sample(VALID, 6), review=asked)
    assert all(map(result.model.accepts, VALID)) and result.queries == len(asked) > 0
    remaining = SPACE
    for rule in asked:
        assert not all(map(rule.accepts, remaining)), rule
        remaining = list(filter(rule.accepts, remaining)) if all(map(rule.accepts, VALID)) else remaining
    assert list(filter(result.model.accepts, SPACE)) == remaining


def test_a_no_is_followed_by_the_next_weaker_rule():
    problem, asked = Problem([Variable("a", range(9)), Variable("b", range(9))], COMPARISONS), []

    def review(rule):
        asked.append(rule.formula)
        return rule.accepts({"a": 4, "b": 4}) and rule.accepts({"a": 0, "b": 8})

    solutions = [{"a": a, "b": b} for a in range(9) for b in range(a + 1, 9)]
    model = hybrid.acquire(problem, solutions=solutions, review=review).model
    assert asked[:2] == ["a < b", "a <= b"]
    assert all(model.accepts({"a": a, "b": b}) == (a <= b) for a, b in product(range(9), repeat=2))


def test_an_oracle_completes_what_was_confirmed():
    result = hybrid.acquire(PROBLEM, is_valid, solutions=VALID[::7], review=Reviewer())
    assert list(filter(result.model.accepts, SPACE)) == VALID
    assert "confirmed" in {each.standing for each in result.model.account.support}


def test_dont_know_leaves_the_learned_rules_unconfirmed():
    plain = hybrid.acquire(PROBLEM, solutions=VALID).model
    model = hybrid.acquire(PROBLEM, solutions=VALID, review=lambda rule: None).model
    assert list(filter(model.accepts, SPACE)) == list(filter(plain.accepts, SPACE))
    assert "confirmed" not in {each.standing for each in model.account.support}


def test_verdicts_outlast_a_wider_domain(tmp_path):
    first, second, journal = Reviewer(), Reviewer(), tmp_path / "journal"
    hybrid.acquire(PROBLEM, solutions=VALID, review=first, journal=journal)
    wider = Problem([Variable("x", range(6), 4)])
    solutions = list(filter(is_valid, ({"x": list(each)} for each in product(range(6), repeat=4))))
    model = hybrid.acquire(wider, solutions=solutions, review=second, journal=journal).model
    assert first and not {rule.formula for rule in first} & {rule.formula for rule in second}
    assert all(map(model.accepts, solutions)) and not model.accepts({"x": [0, 5, 5, 1]})


def test_an_answer_that_is_no_verdict_is_refused():
    with pytest.raises(OracleError, match="True, False or None, not a str"):
        hybrid.acquire(PROBLEM, solutions=VALID, review=lambda rule: "no")

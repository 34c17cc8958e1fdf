import datetime
import random
import re
from itertools import product

import pytest

import hybrid
from benchmarks.review import WORKBOOK, WORKBOOK_RULES, puzzle, roster
from conacq import COMPARISONS, OracleError, Problem, Variable, read_instances
from conacq.errors import InputError
from conacq.rosters.forms import Ban, Cover, Run, Total, WeeklyTotal
from conacq.rules.verdict import Answer
from hybrid.acquisition import observed_in
from hybrid.options import Options
from hybrid.review.review import Review
from tests.conacq.rosters.tiny import entails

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
    assert "confirmed" in {each.standing for each in result.model.rules}


def test_a_refused_rule_does_not_come_back_when_the_oracle_is_cut_short():
    first = []
    result = hybrid.acquire(
        PROBLEM, is_valid, solutions=VALID, review=lambda rule: bool(first.append(rule)), max_queries=1
    )
    assert not set(first[0].constraints) <= set(result.model.constraints)


def test_dont_know_leaves_the_learned_rules_unconfirmed():
    plain = hybrid.acquire(PROBLEM, solutions=VALID).model
    model = hybrid.acquire(PROBLEM, solutions=VALID, review=lambda rule: None).model
    assert list(filter(model.accepts, SPACE)) == list(filter(plain.accepts, SPACE))
    assert "confirmed" not in {each.standing for each in model.rules}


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


SENIOR, NIGHTS = "Grade: senior", ("N",)


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    """Two months in which Ada, who is senior, and Ben take turns at nights, and the others work days."""
    start, path = datetime.date(2026, 3, 1), tmp_path_factory.mktemp("ward") / "ward.csv"
    rows = [["Name", "Grade", *(str(start + datetime.timedelta(day)) for day in range(61))]]
    for k, name in enumerate(["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay"]):
        shifts = [("N" if k < 2 else "D") * ((day // 2 + k) % 2) for day in range(61)]
        rows.append([name, "senior" if name in ("Ada", "Cleo") else "junior", *shifts])
    path.write_text("\n".join(map(",".join, rows)))
    review = Review(observed_in(read_instances(path, period="month")), Options())
    review.likely = [review.subject.problem.rule(Ban(codes=("D",), who=("Ada", "Ben")))]
    review.doubtful = review.unlikely = []
    return review


def final_rules(review, *verdicts):
    period = review.subject.problem
    for form, answer in verdicts:
        review.tell(period.rule(form), answer)
    rules = [period.form(each.term) for each in review.result().model.rules]
    review.said.clear()
    return rules


def test_entailment_holds_wherever_a_month_starts_or_ends(ward):
    team = ward.subject.problem.team
    weekly, monthly = WeeklyTotal(codes=NIGHTS, at_most=5), Total(codes=NIGHTS, at_most=2)
    assert entails(team, [weekly], monthly.changed(at_most=25))
    assert not entails(team, [weekly], monthly.changed(at_most=24))
    assert not entails(team, [monthly], weekly.changed(at_most=3))
    assert not entails(team, [monthly], Run(codes=NIGHTS, at_most=3))
    assert not entails(team, [], Run(codes=NIGHTS, at_most=40))


def test_a_ban_that_excepts_a_group_says_nothing_of_its_members(ward):
    others, cleo = Ban(codes=NIGHTS, but=(SENIOR,)), Ban(codes=NIGHTS, who=("Cleo",))
    assert {others, cleo} <= set(final_rules(ward, (others, Answer.RULE), (cleo, Answer.RULE)))


def test_a_ban_that_was_confirmed_by_name_leaves_a_new_hire_free(ward):
    period, closed = ward.subject.problem, Ban(codes=NIGHTS, but=("Ada", "Ben"))
    (named,) = (period.form(each.term) for each in ward.subject.parts(period.rule(closed)))
    rules = final_rules(ward, (closed, Answer.NO), (named, Answer.RULE))
    assert named in rules and closed not in rules


def test_a_rule_is_narrowed_only_to_some_of_its_people_who_settle_the_others(ward):
    rule = ward.likely[0]
    assert ward.subject.choices(rule) == ["Ada", "Ben"]
    ward.tell(rule, Answer.NO, ward.subject.narrowed(rule, ["Ada"], excepted=False))
    assert ward.ask() is None
    assert ward.undo() and ward.ask() == rule


def test_a_rule_that_a_refused_one_implied_is_asked_about():
    asked = []
    hybrid.acquire_across(
        read_instances(WORKBOOK),
        review=lambda rule: asked.append(str(rule)) or not re.search("a week|in any", str(rule)),
    )
    assert "Nobody works Night more than 2 days in a row" in asked


def test_verdicts_on_roster_rules_are_kept_in_a_journal(tmp_path):
    past, journal = read_instances(WORKBOOK), tmp_path / "journal"
    first = hybrid.acquire_across(past, review=lambda rule: "Exactly" in str(rule), journal=journal)
    again = hybrid.acquire_across(past, review=lambda rule: pytest.fail(str(rule)), journal=journal)
    assert first.model.rules == again.model.rules and first.queries == again.queries > 3
    assert {rule.standing for rule in again.model.rules} == {"confirmed"}


def test_a_marked_day_is_explained_by_the_staffing_of_the_past(ward):
    period = ward.subject.problem
    roster = period.decode(ward.instances[-1].accepted[0])
    for row in roster["grid"]:
        row[3] = "N"
    rules = list(ward.explaining(roster, period.arrays[0].grid[:, 3].tolist()))[:2]
    assert set(rules) == set(
        map(period.rule, [Cover(codes=NIGHTS, at_most=1), Cover(codes=("D",), at_least=2)])
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("no one does more than three nights in a row", "Nobody works N more than 3 days in a row"),
        ("everyone but Ada max 4 shifts a week", "Everyone except Ada works at most 4 shifts a week"),
        ("at most 5 people on D at the weekend", "At most 5 people on D at weekends"),
        ("Ben is off on Mondays and Sundays", "Ben is off on Mondays and Sundays"),
        ("nobody works two shifts in a day", "Nobody works two shifts in one day"),
    ],
)
def test_a_typed_sentence_is_understood(ward, typed, meant):
    assert str(ward.subject.typed(typed)) == meant


def test_a_rule_about_rest_needs_the_times_of_the_shifts(ward):
    with pytest.raises(InputError, match="times of the shifts"):
        ward.subject.typed("Everyone rests at least 16 hours between shifts")

import datetime
import random
from itertools import product

import pytest

import hybrid
from benchmarks.review import WORKBOOK, WORKBOOK_RULES, puzzle, roster
from conacq import COMPARISONS, OracleError, Problem, Variable
from conacq.files.rosters import read_history
from conacq.rosters.entailment import entails
from conacq.rosters.kinds import Ban, Cover, Run, Total
from conacq.rules.verdict import Answer
from hybrid.review.review import Review
from hybrid.review.roster_guesses import explaining, resembling
from hybrid.review.rosters import RosterSubject
from hybrid.rosters.learner import RosterLearner, history_of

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
    learner = RosterLearner(history_of(*read_history([path], period="month")))
    subject = RosterSubject(learner, learner.run())
    subject.likely, subject.doubtful, subject.unlikely = [Ban(codes=("D",), who=("Ada", "Ben"))], [], []
    return subject


def final_rules(subject, *verdicts):
    review = Review(subject)
    for verdict in verdicts:
        review.tell(*verdict)
    return [each.rule for each in subject.reviewed(review).rules]


def test_entailment_holds_wherever_a_month_starts_or_ends(ward):
    weekly, monthly = Total(codes=NIGHTS, at_most=5), Total(codes=NIGHTS, per="period", at_most=2)
    for premise, true, false in [
        (weekly, monthly.changed(at_most=25), monthly.changed(at_most=24)),
        (monthly, weekly.changed(at_most=4), weekly.changed(at_most=3)),
        (monthly, Run(codes=NIGHTS, at_most=4), Run(codes=NIGHTS, at_most=3)),
    ]:
        assert entails(ward.team, [premise], true) and not entails(ward.team, [premise], false)
    assert not entails(ward.team, [], Run(codes=NIGHTS, at_most=40))


def test_a_ban_that_excepts_a_group_says_nothing_of_its_members(ward):
    others, cleo = Ban(codes=NIGHTS, but=(SENIOR,)), Ban(codes=NIGHTS, who=("Cleo",))
    assert {others, cleo} <= set(final_rules(ward, (others, Answer.RULE), (cleo, Answer.RULE)))


def test_a_ban_that_was_confirmed_by_name_leaves_a_new_hire_free(ward):
    closed = Ban(codes=NIGHTS, but=("Ada", "Ben"))
    (named,) = ward.parts(closed)
    rules = final_rules(ward, (closed, Answer.NO), (named, Answer.RULE))
    assert named in rules and closed not in rules


def test_a_rule_is_narrowed_only_to_some_of_its_people_who_settle_the_others(ward):
    rule, review = ward.likely[0], Review(ward)
    assert ward.choices(rule) == ["Ada", "Ben"]
    review.tell(rule, Answer.NO, ward.narrowed(rule, ["Ada"], excepted=False))
    assert review.ask() is None


def test_a_rule_that_a_refused_one_implied_is_asked_about():
    learner = RosterLearner(history_of(*read_history([WORKBOOK])))
    review, asked = Review(RosterSubject(learner, learner.run())), []
    while (rule := review.ask()) is not None:
        asked.append(rule)
        review.tell(rule, Answer.NO if isinstance(rule, Total) else Answer.RULE)
    assert Run(codes=("Night",), at_most=2) in asked


def test_a_marked_day_is_explained_by_the_staffing_of_the_past(ward):
    history = ward.history
    sure = history.sure.copy()
    sure[:, 3] = history.code_flags(NIGHTS)
    rules = explaining(history.with_cells(sure, sure), [(None, 3)], [], history)
    assert set(rules[:2]) == {Cover(codes=NIGHTS, at_most=1), Cover(codes=("D",), at_least=2)}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("no one does more than three nights in a row", "Nobody works N more than 3 days in a row"),
        ("everyone but Ada max 4 shifts a week", "Everyone except Ada works at most 4 shifts a week"),
        ("at most 5 people on D at the weekend", "At most 5 people on D at weekends"),
        ("Ben is off from Sunday to Monday", "Ben is off on Mondays and Sundays"),
        ("nobody works two shifts in a day", "Nobody works two shifts in one day"),
        ("hello", None),
    ],
)
def test_a_typed_sentence_is_understood(ward, typed, meant):
    assert next(map(ward.sentence, resembling(typed, ward.history)), None) == meant

"""What K ∪ R ∪ L fixes is not asked about, is reported as proved, and has an explanation."""

import numpy as np
import pytest

import hybrid
from conacq import COMPARISONS, Problem, Variable, VersionSpace
from conacq.version_space.bias.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.default import Hybrid
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import Settings
from hybrid.queries.context import Context
from hybrid.selection.selector import Selector

LANGUAGES = {"default": None, "with a kind": [*COMPARISONS, "Sum"], "relations": COMPARISONS}
every_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
ORDER = ["a < b", "b < c", "c != d", "d <= e"]
SOLUTION = {"a": 0, "b": 2, "c": 4, "d": 1, "e": 3}
SCALARS = dict.fromkeys("abcde", range(6))


def standings(result):
    return {str(each): support.standing for rule in result.model.rules for each, support in rule.supported}


@every_language
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("known", [[], ORDER[:2]], ids=["nothing known", "a chain known"])
def test_no_question_is_one_that_the_evidence_before_it_rejects(small, language, partial, known, caplog):
    """The audit's questions far from the solutions are exempt, since they look for what is not listed."""
    caplog.set_level("INFO")
    case = small(SCALARS, ORDER, language, known=known)
    space = VersionSpace(case.problem)
    space.add(SOLUTION, True)

    def oracle(assignment):
        assert space.classify(assignment) is not False or "far from" in caplog.messages[-1]
        space.add(assignment, valid := case.oracle(assignment))
        return valid

    assert case.equivalent(hybrid.acquire(case.problem, oracle, solutions=[SOLUTION], partial=partial).model)


@pytest.mark.parametrize("language", [None, COMPARISONS], ids=["default", "relations"])
def test_no_partial_question_breaks_what_follows_from_the_known_constraints(small, language):
    case = small(SCALARS, ORDER, language, known=ORDER[:2])
    hybrid.acquire(case.problem, case.oracle, solutions=[SOLUTION], partial=True, max_cells=2)
    assert all(None in (each["a"], each["c"]) or each["a"] < each["c"] for each in case.asked)


def a_fixed_rule(small, language, *others):
    """The examples leave ``a != 4`` as the only reason for a rejection, and say little of other rules."""
    language = language and [*language, "x != 4"]
    case = small(dict.fromkeys("abcd", range(9)), ["a != 4", *others], language)
    rng = np.random.default_rng(0)
    solutions = rng.choice(case.solutions(), 60).tolist()
    return case, {"solutions": solutions, "non_solutions": {"a four": {**dict.fromkeys("bcd"), "a": 4}}}


@every_language
@pytest.mark.parametrize(
    "run", [{}, {"max_queries": 0}, {"oracle": None}], ids=["whole", "stopped", "examples alone"]
)
def test_a_fixed_rule_is_not_asked_about_but_proved_and_explained(small, language, run):
    case, examples = a_fixed_rule(small, language, "c < d")
    result = hybrid.acquire(case.problem, **{"oracle": case.oracle} | run, **examples)
    assert standings(result)["a != 4"] == "proved" and all(each["a"] != 4 for each in case.asked)
    assert "a four" in [example.source for example in result.space.explain("a != 4").examples]


def test_only_what_is_fixed_is_proved_under_the_default_language(small):
    case, examples = a_fixed_rule(small, None, "a < b")
    result = hybrid.acquire(case.problem, case.oracle, **examples)
    assert standings(result) == {"a != 4": "proved", "a < b": "trusted"}
    assert result.status == "confident" and result.space.explain("a < b") is None


def test_a_fixed_rule_stays_proved_beside_a_likely_one_on_its_cells():
    problem = Problem([Variable(name, range(9)) for name in "ab"], ["x != y", "x != 4", "x != 5"])
    solutions = [{"a": a, "b": b} for a in range(9) for b in range(9) if a not in (4, b) and b != 5]
    rejected = [{"a": 2, "b": 2}, {"a": 4, "b": 5}]
    found = standings(hybrid.acquire(problem, solutions=solutions, non_solutions=rejected))
    assert found.pop("a != b") == "proved" and set(found.values()) == {"likely"}


@pytest.mark.parametrize(("language", "standing"), [(["Sum"], "proved"), (None, "trusted")])
def test_a_known_bound_neither_hides_nor_proves_a_tighter_one(small, language, standing):
    case = small([Variable("v", range(12), 4)], ["Sum(v) <= 20"], language, known=["Sum(v) <= 30"])
    result = hybrid.acquire(case.problem, case.oracle, solutions=[{"v": [1, 7, 2, 5]}])
    assert case.equivalent(result.model) and list(standings(result).values()) == ["given", standing]


@pytest.mark.parametrize("language", [None, ["x <= y", "Sum"]], ids=["default", "with a kind"])
@pytest.mark.parametrize(("inference", "is_fixed"), [("none", False), ("rules", True), ("backbone", True)])
def test_the_level_of_inference_decides_what_is_fixed(language, inference, is_fixed):
    """With ``a <= b`` and ``b <= c`` known, only the rules show that ``a <= c`` needs no question."""
    problem = Problem([Variable(name, range(30)) for name in "abc"], language, known=["a <= b", "b <= c"])
    selector = Selector(ClauseBase(Bias(problem)), Hybrid(inference=inference), np.random.default_rng(0))
    context = Context(selector, Mutations(problem, np.random.default_rng(0)), Settings(partial=True), set())
    assert context.is_open(problem.encode({"a": 9, "b": None, "c": 3})) != is_fixed


@pytest.mark.parametrize(("inference", "is_fixed"), [("rules", False), ("backbone", True)])
def test_the_backbone_fixes_what_each_suspect_of_a_rejection_implies(inference, is_fixed):
    """The rejection leaves ``a <= b`` or ``a <= c``, and either gives ``a <= d``."""
    variables = [Variable(name, range(4)) for name in "abcd"]
    problem = Problem(variables, ["x <= y", "Sum"], known=["b <= d", "c <= d"])
    base, rng = ClauseBase(Bias(problem)), np.random.default_rng(0)
    for value in (0, 3):
        base.add(problem.encode(dict.fromkeys("abcd", value)), True)
    base.add(problem.encode({"a": 2, "b": 0, "c": 0, "d": None}), False)
    selector = Selector(base, Hybrid(inference=inference), rng)
    context = Context(selector, Mutations(problem, rng), Settings(partial=True), set())
    assert context.is_open(problem.encode({"a": 3, "b": None, "c": None, "d": 1})) != is_fixed


def test_a_fitted_rule_is_challenged_and_not_proved(small):
    """It is often the only suspect of a rejection, but other weights might be fitted next."""
    case = small(
        [Variable("take", [0, 1], 9)], ["WeightedSum(take, [3, 5, 2, 7, 4, 6, 1, 8, 9]) <= 19"], None
    )
    result = hybrid.acquire(case.problem, case.oracle, solutions=case.solutions()[::40])
    assert case.equivalent(result.model) and set(standings(result).values()) == {"trusted"}

import json

import numpy as np
import pytest

import hybrid
from conacq import COMPARISONS, Model, Problem, Variable, catalog, read_examples
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.selection.chance import surprises
from hybrid.selection.proposals import Proposals


def texts(result):
    return list(map(str, result.model.rules))


@pytest.fixture(scope="module")
def corrupted():
    """100 Sudoku grids, of which those at five places have a wrong cell."""
    rng = np.random.default_rng(0)
    seeds = [np.array(solution["grid"]) for solution in catalog.sudoku().solutions(20)]

    def shuffled():
        return np.concatenate([3 * band + rng.permutation(3) for band in rng.permutation(3)])

    grids = [rng.permutation(9)[grid - 1][shuffled()][:, shuffled()] + 1 for grid in seeds * 5]
    for place in (3, 20, 41, 77, 99):
        row, column = rng.integers(9, size=2)
        grids[place][row, column] = grids[place][row, column] % 9 + 1
    return [{"grid": grid} for grid in grids]


@pytest.mark.parametrize(
    ("make", "count"), [(catalog.sudoku, 5), (lambda language: catalog.queens(10, language=language), 60)]
)
def test_the_default_language_finds_the_rules_and_no_more(make, count):
    benchmark = make(language=None)
    result = hybrid.acquire(benchmark.problem, solutions=benchmark.solutions(count))
    assert benchmark.equivalent(result.model) and result.status == "incomplete" and result.undecided
    support = [each for rule in result.model.rules for each in rule.support]
    assert {(each.standing, each.solutions) for each in support} == {("likely", count)}


@pytest.mark.parametrize(("tolerance", "language"), [(5, ["x != y", "Sum"]), (0.1, COMPARISONS)])
def test_a_tolerance_names_the_corrupted_solutions(corrupted, tolerance, language):
    sudoku = catalog.sudoku(language=language)
    result = hybrid.acquire(sudoku.problem, solutions=corrupted, tolerance=tolerance)
    assert sudoku.equivalent(result.model) and len(result.model.constraints) == 27
    assert [example.source for example in result.outliers] == [f"solution {k}" for k in (4, 21, 42, 78, 100)]


def test_under_a_tolerance_of_zero_rules_that_nearly_hold_are_hinted_at(corrupted):
    result = hybrid.acquire(catalog.sudoku().problem, solutions=corrupted, time_limit=5, tolerance=0)
    assert any("each row of grid is all different. All but 5 of 100" in note for note in result.notes)
    assert all(map(result.model.accepts, corrupted))


def test_random_assignments_suggest_no_rule():
    grids = np.random.default_rng(0).integers(6, size=(30, 5, 5))
    result = hybrid.acquire(Problem([Variable("g", range(6), (5, 5))]), solutions=[{"g": g} for g in grids])
    assert result.model.constraints == () and not any("Nearly" in note for note in result.notes)


def test_an_equality_that_is_broken_on_both_sides_at_once_is_surprising():
    bias = Bias(Problem([Variable("x", range(4), (2, 2))], ["Sum"]))
    base = ClauseBase(bias)
    for values in ([0, 3, 1, 2], [2, 1, 3, 0]):
        base.add(np.array(values), True)
    proposals = Proposals(bias, base.update().specific)
    bounds, sets = proposals.bounds(base.specific), np.arange(bias.size, proposals.size)
    # In each sample one row has too little and the other too much.
    nats = surprises(proposals, bounds, np.arange(bias.size), np.array([[0, 0, 3, 3]] * 5), 50)
    assert nats[sets[proposals.is_equality(sets, bounds)]].max() == 50


def test_all_the_solutions_of_a_strict_order_give_a_strict_order(small):
    case = small(dict.fromkeys("ab", range(20)), ["a < b"], None)
    assert texts(hybrid.acquire(case.problem, solutions=case.solutions())) == ["a < b"]


def test_a_rule_that_a_non_solution_needs_is_kept(chain):
    solutions, rejected = chain.solutions()[::20], {"a": 1, "b": 2, "c": 2, "d": 1}
    model = hybrid.acquire(chain.problem, solutions=solutions, non_solutions=[rejected]).model
    assert all(map(model.accepts, solutions)) and not model.accepts(rejected)


def test_a_non_solution_that_nothing_explains_is_reported(small):
    case = small(dict.fromkeys("ab", range(9)), ["a < b"])
    result = hybrid.acquire(case.problem, solutions=case.solutions()[1:], non_solutions=case.solutions()[:1])
    assert result.status == "inconsistent" and any("non-solution 1" in note for note in result.notes)
    assert case.equivalent(result.model)


def test_examples_that_leave_nothing_open_converge(small):
    case = small(dict.fromkeys("ab", range(3)), ["a < b"])
    rejected = [{"a": 1, "b": 1}, {"a": 2, "b": 0}]
    result = hybrid.acquire(case.problem, solutions=case.solutions(), non_solutions=rejected)
    assert result.status == "converged" and case.equivalent(result.model)


@pytest.mark.parametrize(
    ("file", "count", "lines"),
    [
        ("type21/instance2", 10, 2),
        ("type08/instance7", 100, 2),
        ("type10/instance2", 100, 5),
        ("type20/instance4", 50, 4),
    ],
)
def test_public_files_give_short_models_that_judge_unseen_examples(shared_data, file, count, lines):
    examples = read_examples([shared_data / f"pthg21/{file}.json"])
    solutions = list(examples.solutions.values())
    result = hybrid.acquire(examples.problem, solutions=solutions[:count])
    assert len(texts(result)) == lines and all(map(result.model.accepts, solutions))
    assert not any(map(result.model.accepts, examples.non_solutions.values()))


def test_the_differences_of_a_colouring_are_its_edges(shared_data):
    path = shared_data / "pthg21/type01/instance7.json"
    examples = read_examples([path])
    model = hybrid.acquire(
        examples.problem, solutions=examples.solutions, non_solutions=examples.non_solutions
    ).model
    edges = json.loads(path.read_text())["inputData"]["list"]
    expected = {"list[{}] != list[{}]".format(*sorted(edge.values())) for edge in edges}
    assert {text for text in map(str, model.constraints) if "objective" not in text} == expected


def test_successions_that_the_counts_imply_are_not_printed():
    shift = Variable("shift", ["early", "night", "off"], (4, 6))
    stated = [f"Count(shift[:, {day}], '{name}') == 1" for day in range(6) for name in ("early", "night")]
    stated += [
        f"shift[{k}, {d}] != 'night' or shift[{k}, {d + 1}] != 'early'" for k in range(4) for d in range(5)
    ]
    stated += ["Count(shift[0, :], 'night') == 0"]
    problem = Problem([shift])
    target = catalog.Benchmark("rota", problem, Model(problem, Problem([shift], [], known=stated).known))
    result = hybrid.acquire(problem, solutions=target.solutions(100))
    assert target.equivalent(result.model)
    assert all("'early'" in text for text in texts(result) if " or " in text)

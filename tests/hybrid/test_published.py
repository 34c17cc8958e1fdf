import subprocess
import sys
import time

import pytest

import hybrid
from conacq import COMPARISONS, InputError, Model, Problem, Variable, catalog
from hybrid.published import Balafas, MQuAcq2, QuAcq
from hybrid.published.prior import features, priors

EXACT = ["mquacq2", "quacq"]
PUBLISHED = ["balafas", "passive-active", *EXACT]
FIGURE_1 = [
    {"grid": [[4, 3, 1, 2], [2, 1, 3, 4], [3, 4, 2, 1], [1, 2, 4, 3]]},
    {"grid": [[3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1], [1, 2, 3, 4]]},
]


def stated(*rules, size=3, values=4, language=COMPARISONS):
    variables = [Variable("v", range(1, values + 1), shape=size)]
    problem = Problem(variables, language)
    return catalog.Benchmark("case", problem, Model(problem, Problem(variables, known=rules).known))


def learn(benchmark, method, solutions=(), **options):
    options = {"partial": True} | options
    return hybrid.acquire(benchmark.problem, benchmark.oracle, solutions=solutions, method=method, **options)


def transcript(benchmark, method, answer, solutions=(), **options):
    interview = hybrid.Interview(
        benchmark.problem, solutions=solutions, partial=True, method=method, **options
    )
    asked = []
    while (question := interview.ask()) is not None:
        asked.append(question)
        if (verdict := answer(question)) is None:
            interview.skip()
        else:
            interview.tell(verdict)
    return asked, interview.result()


TARGETS = {
    "sudoku": catalog.greater_than_sudoku(2, 4),
    "overlapping relations": catalog.exams(3, 3, 4, 3),
    "positions": catalog.queens(5),
    "four cells": catalog.golomb(4, 8),
    "network": catalog.random_network(8, 8, 14),
    "unstated consequence": stated("v[0] < v[1]", "v[1] < v[2]"),
    "no solution": stated("v[0] < v[1]", "v[1] < v[2]", "v[2] < v[0]"),
    "hidden relation": stated("v[0] == v[1] + 1", language=[*COMPARISONS, "x == y + 1"]),
    "nested scopes": stated("v[0] != 2", "v[0] < v[1]", language=[*COMPARISONS, "x != 2"]),
    "nothing": stated(),
}


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize("target", TARGETS)
def test_the_active_methods_converge_on_the_target(method, target):
    result = learn(TARGETS[target], method)
    assert result.status == "converged" and TARGETS[target].equivalent(result.model)


def test_mquacq2_asks_less_than_quacq():
    exams = catalog.exams(3, 3, 4, 3)
    assert learn(exams, "mquacq2").queries < learn(exams, "quacq").queries


def test_refinement_refutes_a_false_group_and_the_baseline_keeps_it():
    rows = stated(*(f"AllDifferent(v[{k}, :])" for k in range(3)), size=(3, 3))
    solutions = [{"v": [[1, 2, 3], [2, 1, 3], [3, 2, 1]]}]
    refined, trusting = (learn(rows, method, solutions) for method in ("balafas", "passive-active"))
    assert [each.constraint for each in refined.refuted] == ["AllDifferent(v[0,0], v[1,0], v[2,0])"]
    assert rows.equivalent(refined.model) and not rows.equivalent(trusting.model)


def test_the_two_diagonals_of_figure_1_shield_each_other_from_the_refinement():
    """In 4×4 Sudoku either diagonal implies the other, so no assignment breaks just one."""
    sudoku = catalog.sudoku(2)
    main, anti = (
        Problem(sudoku.problem.variables, known=[f"AllDifferent({cells})"]).known
        for cells in (
            "grid[0,0], grid[1,1], grid[2,2], grid[3,3]",
            "grid[0,3], grid[1,2], grid[2,1], grid[3,0]",
        )
    )
    diagonal = catalog.Benchmark("", sudoku.problem, Model(sudoku.problem, sudoku.target.constraints + main))
    assert diagonal.equivalent(Model(sudoku.problem, sudoku.target.constraints + anti))
    assert diagonal.equivalent(learn(sudoku, "balafas", FIGURE_1).model)


def test_the_active_phase_adds_what_the_groups_lack():
    exams = catalog.exams(3, 3, 4, 3)
    assert exams.equivalent(learn(exams, "balafas", exams.solutions(2)).model)


def test_the_threshold_and_the_likelihoods_set_the_number_of_violation_queries():
    line = stated("AllDifferent(v)", size=5, values=6)
    [prior] = priors([line.problem.cells])
    for theta, true, false in [(0.9, 0.95, 0.05), (0.99999, 0.95, 0.05), (0.99999, 0.7, 0.3)]:
        method = Balafas(theta_max=theta, no_if_true=true, no_if_false=false, active=False)
        chance, expected = prior, 0
        while not expected or chance < theta:
            chance, expected = true * chance / (true * chance + false * (1 - chance)), expected + 1
        assert learn(line, method, line.solutions(2), partial=False).queries == expected


def test_the_most_distant_pair_is_made_equal_first():
    line = stated("AllDifferent(v)", size=5, values=6)
    first = transcript(line, "balafas", line.oracle, line.solutions(2))[0][0]["v"]
    assert first[0] == first[4]


@pytest.mark.parametrize("method", hybrid.METHODS)
def test_budgets_hold(method):
    sudoku = catalog.sudoku(2)
    for budget in (0, 1, 5):
        result = learn(sudoku, method, FIGURE_1, max_queries=budget)
        assert (result.status, result.queries) == ("incomplete", budget)
    result = learn(sudoku, method, FIGURE_1, time_limit=1e-9)
    assert (result.status, result.queries) == ("incomplete", 0)


@pytest.mark.parametrize("method", PUBLISHED)
def test_the_time_limit_ends_a_run_that_is_under_way(method, monkeypatch):
    sudoku, clock = catalog.sudoku(2), [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def slow(question):
        clock[0] += 100
        return sudoku.oracle(question)

    asked, result = transcript(sudoku, method, slow, FIGURE_1, time_limit=250)
    assert (result.status, len(asked)) == ("incomplete", 3)


@pytest.mark.parametrize("method", PUBLISHED)
def test_a_seed_gives_the_same_questions(method):
    sudoku = catalog.sudoku(2)
    first, again, other = (
        transcript(sudoku, method, sudoku.oracle, FIGURE_1, seed=seed, max_queries=30)[0]
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("method", PUBLISHED)
def test_an_oracle_that_never_knows_leaves_the_run_incomplete(method):
    chain = stated("v[0] < v[1]")
    assert transcript(chain, method, lambda _: None, chain.solutions(1))[1].status == "incomplete"


@pytest.mark.parametrize("method", EXACT)
def test_a_solver_limit_is_not_taken_for_a_proof(method):
    network = catalog.random_network(5, 5, 7)
    assert network.equivalent(learn(network, hybrid.METHODS[method](effort=1e-12)).model)


@pytest.mark.parametrize("method", EXACT)
def test_a_target_outside_the_language_is_inconsistent(method):
    step = stated("v[0] + 1 == v[1]", size=2, language=["x != y"])
    assert learn(step, method, step.solutions(1), non_solutions=[{"v": [1, 3]}]).status == "inconsistent"


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("quacq", {"partial": False}, "partial"),
        ("balafas", {}, "one solution"),
        ("passive-active", {"solutions": FIGURE_1, "exhaustive": True}, "trust"),
    ],
)
def test_settings_that_a_method_cannot_honour_are_refused(method, options, message):
    with pytest.raises(InputError, match=message):
        learn(catalog.sudoku(2), method, **options)


def test_sums_and_counts_are_refused():
    with pytest.raises(InputError, match="Sum or Count"):
        learn(catalog.magic_square(3), "mquacq2")


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (QuAcq, "effort", 0),
        (MQuAcq2, "gamma", 1.5),
        (Balafas, "gamma", "high"),
        (Balafas, "alpha", -1),
        (Balafas, "theta_max", 1),
        (Balafas, "no_if_true", 0.05),
        (Balafas, "timeout", float("nan")),
        (Balafas, "trees", 2.5),
        (Balafas, "active", "no"),
    ],
)
def test_a_bad_parameter_is_named(method, name, value):
    with pytest.raises(InputError, match=f"^{name} must"):
        method(**{name: value})


def test_the_features_and_the_prior_of_a_row_a_diagonal_and_a_block():
    cells = catalog.sudoku().problem.cells
    row, diagonal, block = cells[9:18], cells[::10], [cells[k] for k in (0, 1, 9, 10)]
    assert [features(group) for group in (row, diagonal, block)] == [
        [9, 1, 0, 0, 0, 1, 4],
        [9, 0, 0, 0, 1, 4, 4],
        [4, 0, 0, 1, 0, 0.5, 0.5],
    ]
    likely, unlikely = priors([row, diagonal])
    assert 0 < unlikely < 0.5 < likely < 1


def test_importing_the_methods_does_not_import_scikit_learn():
    code = "import sys, hybrid.published; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

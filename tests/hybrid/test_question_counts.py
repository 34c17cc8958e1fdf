"""Seeded runs of a few quick benchmark rows: the right model, in no more questions than the docs promise."""

import pytest

import hybrid
from conacq import catalog

ROWS = {
    "Sudoku from two": (catalog.sudoku, 2, {}, 100),
    "small Sudoku, exhaustive": (lambda: catalog.sudoku(2), 0, {"exhaustive": True}, 85),
    "network": (catalog.random_network, 0, {}, 165),
    "queens": (catalog.queens, 0, {}, 90),
    "small exams, complete": (lambda: catalog.exams(4, 3, 5, 3), 2, {"partial": False}, 70),
}


@pytest.mark.parametrize("name", ROWS)
def test_a_benchmark_is_learned_within_its_questions(name):
    make, solutions, options, most = ROWS[name]
    benchmark = make()
    result = hybrid.acquire(
        benchmark.problem,
        benchmark.oracle,
        solutions=benchmark.solutions(solutions),
        **{"partial": True} | options,
    )
    assert benchmark.equivalent(result.model) and result.queries <= most
    assert result.status == ("confident" if result.trusted else "converged")
    assert not (result.trusted and "exhaustive" in options)


@pytest.mark.parametrize(("seed", "audit"), [(118, None), (260, None), (294, None), (260, 100)])
def test_a_dense_graph_is_not_taken_for_an_all_different(seed, audit):
    """In these graphs, a false AllDifferent passes a sample of questions."""
    graph = catalog.random_graph(seed=seed)
    result = hybrid.acquire(graph.problem, graph.oracle, partial=True, seed=seed, audit=audit)
    assert graph.equivalent(result.model)


def test_small_questions_give_the_same_model():
    sudoku, sizes = catalog.sudoku(2), []

    def oracle(assignment):
        sizes.append(16 - str(assignment).count("None"))
        return sudoku.oracle(assignment)

    assert sudoku.equivalent(hybrid.acquire(sudoku.problem, oracle, partial=True, max_cells=4).model)
    assert max(sizes[:-3]) <= 4

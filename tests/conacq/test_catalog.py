import itertools
from itertools import product

import numpy as np
import pytest

from conacq import COMPARISONS, InputError, Model, Problem, catalog
from conacq.formulas.term import EMPTY
from conacq.problems.constraint import parts
from conacq.version_space.bias import Bias

NAMES = sorted(set(catalog.__all__) - {"Benchmark", "read_target"})


def without(benchmark, *dropped):
    kept = [each for k, each in enumerate(benchmark.target.constraints) if k not in dropped]
    return Model(benchmark.problem, tuple(kept))


def model_of(benchmark, *texts):
    return Model(benchmark.problem, Problem(benchmark.problem.variables, known=texts).known)


def read(tmp_path, text, shape=3, domain=range(1, 4)):
    (tmp_path / "net.target").write_text(text)
    return catalog.read_target(tmp_path / "net.target", shape, domain)


@pytest.mark.parametrize("name", NAMES)
def test_the_target_is_in_the_language_and_the_oracle_agrees_with_it(name):
    benchmark, rng = getattr(catalog, name)(), np.random.default_rng(0)
    problem, bias = benchmark.problem, Bias(benchmark.problem)
    assert Bias(problem.knowing(benchmark.target.rules)).size == bias.size
    assert benchmark.equivalent(benchmark.target) and not benchmark.equivalent(Model(problem, ()))
    [solution] = benchmark.solutions(1)
    assert benchmark.oracle(solution)
    for share in np.linspace(0, 1, 20):
        values = np.array(
            [rng.choice(cell.codes) if rng.random() < share else EMPTY for cell in problem.cells]
        )
        assert benchmark.oracle(problem.decode(values)) == benchmark.target.accepts(problem.decode(values))


@pytest.mark.parametrize("name", NAMES)
def test_another_language_can_be_given(name):
    make = getattr(catalog, name)
    assert make().problem.language[:6] == COMPARISONS
    assert make(language=None).problem.language is None
    assert make(language=["x != y"]).problem.language == ("x != y",)


@pytest.mark.parametrize(
    ("benchmark", "count"),
    [(catalog.zebra(), 1), (catalog.queens(6), 4), (catalog.magic_square(3), 8), (catalog.golomb(4, 6), 2)],
)
def test_the_puzzles_have_their_known_numbers_of_solutions(benchmark, count):
    assert len(set(map(str, benchmark.solutions(count)))) == count
    with pytest.raises(InputError, match=f"has {count} solutions"):
        benchmark.solutions(count + 1)


def test_solutions_are_seeded_and_varied():
    sudoku = catalog.sudoku(2)
    solutions = sudoku.solutions(30, seed=1)
    assert solutions[:3] == sudoku.solutions(3, seed=1) != sudoku.solutions(3, seed=2)
    rows = np.array([sudoku.problem.encode(each) for each in solutions])
    assert sum((rows[:, a] != rows[:, b]).all() for a, b in itertools.combinations(range(16), 2)) == 56


def test_equivalence_sees_an_implied_a_missing_and_an_extra_constraint():
    sudoku = catalog.sudoku()
    diagonal = model_of(sudoku, "grid[0, 0] != grid[8, 8]").constraints
    assert sudoku.equivalent(without(sudoku, 26))
    assert not sudoku.equivalent(without(sudoku, 0, 1))
    assert not sudoku.equivalent(Model(sudoku.problem, sudoku.target.constraints + diagonal))


def test_a_large_sudoku_stated_pair_by_pair_needs_no_solver(monkeypatch):
    monkeypatch.setattr(catalog.benchmark, "_counterexample", None)
    sudoku = catalog.sudoku(4)
    assert sudoku.equivalent(Model(sudoku.problem, tuple(parts(sudoku.target.constraints))))


def test_a_sum_may_follow_from_the_others():
    square = catalog.magic_square()
    assert square.equivalent(without(square, 1))
    assert not square.equivalent(without(square, 9, 10))


def test_a_solver_limit_is_no_verdict(monkeypatch):
    monkeypatch.setattr(catalog.benchmark, "EFFORT", 0.0)
    sudoku = catalog.sudoku()
    with pytest.raises(RuntimeError, match="limit"):
        sudoku.equivalent(without(sudoku, 26))


def test_a_target_without_a_solution_is_judged_by_what_it_states(tmp_path):
    cycle = read(tmp_path, "LessXY 0 1\nLessXY 1 2\n\nLessXY 2 0\nDifferentXY 0 2\n")
    assert cycle.equivalent(model_of(cycle, "v[1] > v[0]", "v[1] < v[2]", "v[2] < v[0]"))
    assert not cycle.equivalent(model_of(cycle, "v[0] < v[1]", "v[1] < v[0]"))


def test_a_partial_assignment_is_judged_by_the_stated_constraints(tmp_path):
    chain = read(tmp_path, "LessXY 0 1\nLessXY 1 2\n")
    assert chain.oracle({"v": [3, None, 1]}) and not chain.oracle({"v": [3, 1, None]})


@pytest.mark.parametrize("along", ["<", "<=", "==", ">=", ">"])
def test_a_random_network_holds_its_path_and_has_a_solution(along):
    network = catalog.random_network(path=12, along=along, seed=3)
    assert len({each.cells for each in network.target.constraints}) == 30
    assert str(network.target.constraints[10]) == f"v[10] {along} v[11]"
    assert network.target.solve() is not None


def test_the_lirmm_targets(shared_data):
    jigsaw = catalog.read_target(shared_data / "lirmm/jsudoku_81.target", (9, 9), range(1, 10))
    assert len({frozenset(each.cells) for each in jigsaw.target.constraints}) == 818
    queens = catalog.read_target(shared_data / "lirmm/queens_30.target", 30, range(1, 31))
    assert queens.equivalent(Model(queens.problem, tuple(queens.target.constraints[::-1])))
    assert queens.oracle({"v": catalog.queens().solutions(1)[0]["queen"]})
    network = catalog.read_target(shared_data / "lirmm/random_50.target", 50, range(1, 11))
    assert network.target.solve() is None and network.equivalent(network.target)
    assert not network.equivalent(without(network, *range(60, 122)))


@pytest.mark.parametrize("line", ["LessXY 0 3", "LessXY 1 1", "Less 0 1", "LessXY 0", "LessXY -1 0"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match="line 2"):
        read(tmp_path, f"LessXY 0 1\n{line}\n")


@pytest.mark.parametrize(
    "make",
    [
        lambda: catalog.sudoku(1),
        lambda: catalog.queens("8"),
        lambda: catalog.greater_than_sudoku(2, signs=25),
        lambda: catalog.random_network(constraints=67),
        lambda: catalog.random_network(path=12, values=5, along="<"),
        lambda: catalog.random_graph(density=2),
        lambda: catalog.sudoku().equivalent(catalog.sudoku(2).target),
        lambda: catalog.read_target("missing.target", 3, range(3)),
    ],
)
def test_bad_arguments_are_refused(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("DistDiffXYZ 0 1 2", lambda v: v[0] + v[2] != 2 * v[1]),
        ("DistDiffXYZT 0 1 2 3", lambda v: v[0] - v[1] != v[2] - v[3]),
        ("DistDiffXYZT 1 0 2 1", lambda v: v[1] - v[0] != v[2] - v[1]),
        ("PLessEqualXY 2 0 -1", lambda v: v[2] - v[0] <= -1),
    ],
)
def test_a_target_may_have_comments_and_distances(tmp_path, line, holds):
    (tmp_path / "a.target").write_text(f"# one\n%two\nc three\n{line}\n")
    benchmark = catalog.read_target(tmp_path / "a.target", 4, range(3))
    assert all(benchmark.oracle({"v": list(v)}) == holds(v) for v in product(range(3), repeat=4))

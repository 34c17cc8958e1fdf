import os
import pickle
import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pytest

import hybrid
from conacq import COMPARISONS, Model, Problem, Variable, catalog

both_oracles = pytest.mark.parametrize("partial", [False, True])


def over(names, low, high):
    return dict.fromkeys(names, range(low, high + 1))


CASES = {
    "chain": (over("abcd", 1, 4), ["a < b", "b != c", "c != d"], COMPARISONS, 54),
    "negative values": (over("xyz", -3, -1), ["x != y", "y < z"], COMPARISONS, 6),
    "holes": ({"x": [1, 2], "y": range(1, 6), "z": [4, 7, 9]}, ["x < y", "y != z"], COMPARISONS, 19),
    "asymmetric": ([Variable("v", range(1, 4), 2)], ["v[1] < v[0]"], ["x < y"], 3),
    "name order": (over(["start", "end"], 1, 3), ["start < end"], COMPARISONS, 3),
    "two on a scope": (over("ab", 1, 4), ["a <= b", "abs(a - b) <= 2"], [*COMPARISONS, "abs(x-y) <= 2"], 9),
    "hidden stronger": (over("ab", 1, 3), ["a == b + 1"], [*COMPARISONS, "x == y + 1"], 2),
    "nested scopes": (over("ab", 1, 3), ["a != 2", "a < b"], [*COMPARISONS, "x != 2"], 2),
    "ternary": (over("abc", 0, 3), ["a < b", "b < c", "b - a != c - b"], [*COMPARISONS, "y-x != z-y"], 2),
    "implied": (over("xyz", 1, 4), ["x < y", "y < z"], COMPARISONS, 4),
    "zero and one": (over("ab", 0, 1), ["a + b >= 1"], [*COMPARISONS, "x + y >= 1"], 3),
    "no candidates": (over("a", 1, 3), [], COMPARISONS, 3),
    "no constraints": (over("abc", 1, 2), [], COMPARISONS, 8),
    "no solution": (over("xyz", 1, 3), ["x < y", "y < z", "z < x"], COMPARISONS, 0),
}


@both_oracles
@pytest.mark.parametrize("name", CASES)
def test_small_targets_converge_to_their_solutions(small, name, partial):
    *arguments, count = CASES[name]
    case = small(*arguments)
    result = hybrid.acquire(case.problem, case.oracle, partial=partial)
    assert case.equivalent(result.model) and len(case.solutions(result.model)) == count
    assert (result.status, result.queries) == ("converged", len(case.asked))
    assert partial or "None" not in str(case.asked)


@both_oracles
def test_the_order_of_indices_is_not_that_of_their_texts(partial):
    problem = Problem([Variable("v", range(1, 4), 11)], COMPARISONS)
    target = Model(problem, Problem(problem.variables, known=["v[2] < v[10]"]).known)
    assert hybrid.acquire(problem, target.accepts, partial=partial).model == target


@both_oracles
@pytest.mark.parametrize("eager", [False, True])
def test_a_named_value_is_counted_however_the_oracle_judges_half_a_count(small, eager, partial):
    case = small([Variable("g", ["Ann", "Bob", "Cy"], (2, 2))], ["Count(g, 'Ann') <= 1"], ["x != y", "Count"])
    result = hybrid.acquire(
        case.problem, lambda a: case.oracle(a) or (not eager and "None" in str(a)), partial=partial
    )
    assert case.equivalent(result.model) and len(case.solutions(result.model)) == 48


POOL_LANGUAGE = [*COMPARISONS, "Sum", "Count", "x + y == 3", "x != 2", "x == y + 1", "abs(x - y) == 1"]


# A run in the default language takes seconds, so most seeds name the pool's own language.
@pytest.mark.parametrize("seed", range(20))
def test_converged_means_equivalent_on_random_targets(small, seed):
    rng = np.random.default_rng(seed)
    pool = [f"v[{i}] {op} v[{j}]" for i, j in combinations(range(4), 2) for op in ("<", ">=", "!=", "==")]
    pool += ["Sum(v) <= 6", "Sum(v) >= 5", "Count(v, 1) == 1", "Sum(v[0:2]) == 3", "v[0] != 2"] * 3
    pool += ["v[1] == v[3] + 1", "abs(v[0] - v[2]) == 1", "AllDifferent(v)"] * 2
    stated = rng.choice(pool, rng.integers(1, 4)).tolist()
    case = small([Variable("v", range(4), 4)], stated, None if seed in (0, 1, 5, 8) else POOL_LANGUAGE)
    given = case.solutions()[: seed % 3]
    partial = seed % 2 == 0 or not case.solutions()
    result = hybrid.acquire(case.problem, case.oracle, solutions=given, partial=partial, seed=seed)
    assert case.equivalent(result.model), stated
    assert result.status in ("converged", "confident")


def test_a_cycle_is_learned_as_stated_and_reported_as_having_no_solution(small):
    case = small(*CASES["no solution"][:3])
    result = hybrid.acquire(case.problem, case.oracle, partial=True)
    assert all(result.space.explain(constraint) for constraint in case.target.constraints)
    assert result.model.solve() is None and "The model has no solution." in result.notes


def test_a_large_network_without_a_solution_is_learned_as_stated(shared_data):
    network = catalog.read_target(shared_data / "lirmm/random_50.target", 50, range(1, 11))
    result = hybrid.acquire(network.problem, network.oracle, partial=True)
    assert network.equivalent(result.model) and result.queries <= 1_000


@both_oracles
@pytest.mark.parametrize("exhaustive", [False, True])
def test_almost_all_different_is_never_a_wrong_converged(small, exhaustive, partial):
    pairs = [f"v[{i}] != v[{j}]" for i, j in combinations(range(6), 2) if (i, j) != (1, 4)]
    case = small([Variable("v", range(1, 7), 6)], pairs)
    given = [{"v": [1, 2, 3, 4, 5, 6]}, {"v": [4, 6, 1, 5, 3, 2]}]
    result = hybrid.acquire(
        case.problem, case.oracle, solutions=given, partial=partial, exhaustive=exhaustive
    )
    assert case.equivalent(result.model) or (not exhaustive and result.status == "confident")


@both_oracles
def test_two_false_groups_that_share_their_only_free_pair_both_fall(small, partial):
    pairs = ["a != c", "b != c", "a != d", "b != d"]
    case = small(over("abcd", 1, 4), pairs, groups=[["a", "b", "c"], ["a", "b", "d"]])
    given = [dict(zip("abcd", values, strict=True)) for values in ((1, 2, 3, 3), (4, 3, 1, 2))]
    result = hybrid.acquire(case.problem, case.oracle, solutions=given, partial=partial)
    assert case.equivalent(result.model)
    assert {r.constraint for r in result.refuted} == {"AllDifferent(a, b, c)", "AllDifferent(a, b, d)"}


@both_oracles
def test_a_diagonal_that_the_examples_suggest_is_proposed_and_refuted(partial):
    sudoku = catalog.sudoku(2)
    grids = [
        [[4, 3, 1, 2], [2, 1, 3, 4], [3, 4, 2, 1], [1, 2, 4, 3]],
        [[3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1], [1, 2, 3, 4]],
    ]
    result = hybrid.acquire(
        sudoku.problem, sudoku.oracle, solutions=[{"grid": g} for g in grids], partial=partial
    )
    assert "AllDifferent(grid[0,0], grid[1,1], grid[2,2], grid[3,3])" in [
        r.constraint for r in result.refuted
    ]
    assert sudoku.equivalent(result.model)


@both_oracles
def test_a_bound_that_the_examples_make_too_tight_is_loosened_to_the_true_one(small, partial):
    case = small([Variable("v", range(6), 4)], ["Sum(v) <= 13"], ["Sum"])
    given = [solution for solution in case.solutions() if sum(solution["v"]) == 9][::9]
    result = hybrid.acquire(case.problem, case.oracle, solutions=given, partial=partial)
    assert list(map(str, result.model.constraints)) == ["Sum(v[0], v[1], v[2], v[3]) <= 13"]


def test_the_model_reads_as_a_person_would_write_it(small):
    case = small(over("abcd", 1, 5), ["a <= b", "a != b", "b < c", "a < c", "c != d", "a < d"])
    model = hybrid.acquire(case.problem, case.oracle, partial=True).model
    assert sorted(map(str, model.constraints)) == ["a < b", "a < d", "b < c", "c != d"]


def test_known_constraints_are_kept_and_never_broken_by_a_question(small):
    case = small(over("abc", 1, 4), ["a < b", "b != c"], known=["a < b"])
    result = hybrid.acquire(case.problem, case.oracle)
    assert case.equivalent(result.model) and all(asked["a"] < asked["b"] for asked in case.asked)
    assert [rule.standing for rule in result.model.rules] == ["given", "proved"]


def test_without_any_solution_a_complete_oracle_is_given_up_on():
    problem = Problem([Variable("v", range(12), 12)], COMPARISONS)
    hidden = [3, 7, 7, 1, 9, 0, 4, 4, 11, 2, 8, 5]
    result = hybrid.acquire(problem, lambda assignment: assignment["v"] == hidden)
    assert result.status == "incomplete" and result.queries <= 210
    assert "One example solution would help" in result.notes[0]


def test_a_problem_can_be_used_twice(chain):
    first, second = (hybrid.acquire(chain.problem, chain.oracle, partial=True) for _ in range(2))
    assert chain.asked[: first.queries] == chain.asked[first.queries :] and first.model == second.model


def test_the_questions_do_not_depend_on_the_hash_seed():
    script = (
        "import hybrid; from conacq import catalog\n"
        "b = catalog.sudoku(2, language=None)\n"
        "for partial in (True, False):\n"
        "    hybrid.acquire(b.problem, lambda a: print(a) or b.oracle(a), solutions=b.solutions(1),"
        " partial=partial, max_queries=20)"
    )
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True
        ).stdout
        for seed in ("1", "2")
    ]
    assert outputs[0] == outputs[1] and outputs[0].count(b"\n") == 40


def test_trust_that_the_last_check_withdraws_is_earned_again():
    exams = catalog.exams(semesters=4, courses=4, days=8, slots=3)
    result = hybrid.acquire(exams.problem, exams.oracle, solutions=exams.solutions(2))
    assert result.status == "confident" and not result.undecided and exams.equivalent(result.model)


def test_a_named_kind_that_is_too_large_leaves_the_result_incomplete():
    result = hybrid.acquire(Problem([Variable("v", range(300), 4)], ["Count"]), lambda _: True)
    assert result.status == "incomplete" and "Left out, for size: Count" in result.notes[0]


def test_a_bound_on_a_wide_domain_is_found_by_halving():
    problem = Problem([Variable("v", range(500_000), 4)], ["Sum"])
    result = hybrid.acquire(problem, lambda a: sum(a["v"]) <= 1_234_567, solutions=[{"v": [5, 0, 9, 70]}])
    assert [rule.formula for rule in result.model.rules] == ["Sum(v) <= 1234567"] and result.queries < 400


@both_oracles
def test_the_default_language_learns_that_one_name_never_follows_another(small, partial):
    stated = [f"v[{k}] != 'night' or v[{k + 1}] != 'early'" for k in range(4)]
    case = small([Variable("v", ["early", "night", "off"], 5)], stated, None)
    result = hybrid.acquire(case.problem, case.oracle, solutions=case.solutions()[::50], partial=partial)
    assert case.equivalent(result.model)


def test_a_result_is_a_snapshot_that_can_be_pickled(chain):
    interview = hybrid.Interview(chain.problem, solutions=chain.solutions()[:1])
    early = interview.result()
    size = early.space.size
    while (question := interview.ask()) is not None:
        interview.tell(chain.oracle(question))
    twin = pickle.loads(pickle.dumps(early))
    assert twin == early and twin.space.size == early.space.size == size > interview.result().space.size


def test_a_saved_model_loads_equal(chain, tmp_path):
    model = hybrid.acquire(chain.problem, chain.oracle, partial=True).model
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == model and "<a < b>" in repr(model.constraints)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("domain", "size", "total", "more"), [([-1, 0, 2], 5, 3, ["v[1] == v[4]"]), ([1, 2, 4, 7], 4, 8, [])]
)
def test_an_oracle_may_see_that_a_half_filled_sum_falls_in_a_gap(small, domain, size, total, more, seed):
    case = small([Variable("v", domain, size)], [f"Sum(v) == {total}", *more], [*COMPARISONS, "Sum"])

    def oracle(assignment):
        completions = product(*(domain if value is None else [value] for value in assignment["v"]))
        return case.oracle(assignment) and total in map(sum, completions)

    result = hybrid.acquire(case.problem, oracle, partial=True, seed=seed)
    assert result.status == "converged" and case.equivalent(result.model)


def test_trust_that_leaves_no_solution_is_withdrawn():
    problem = Problem([Variable("v", range(8), 9)], ["x != y"])
    stated = [f"v[{a}] != v[{b}]" for a, b in combinations(range(9), 2)][:-1]
    case = catalog.Benchmark("nine", problem, Model(problem, Problem(problem.variables, known=stated).known))
    assert case.equivalent(hybrid.acquire(problem, case.oracle, partial=True).model)

"""Problems that nobody picked: random mixtures of kinds, and problems with their axes and values changed."""

import math
from itertools import count, islice, product

import numpy as np
import pytest

import hybrid
from benchmarks.engineers.mixtures import mixture
from benchmarks.engineers.variants import Variant
from conacq import Problem, Variable

ENUMERABLE = 7_000


def assert_learned(truth, partial):
    oracle = truth.check_partial if partial else truth.check
    result = hybrid.acquire(truth.problem, oracle, solutions=truth.solutions[:5], partial=partial)
    assignments = map(truth.decode, map(list, product(*truth.domains)))
    assert [each for each in assignments if result.model.accepts(each) != truth.check(each)] == []
    assert result.status == "confident" and result.audit.solutions + result.audit.near_misses >= 100


def test_the_first_mixtures_that_can_be_enumerated_are_learned():
    drawn = (mixture(seed, cells=12) for seed in count())
    small = (truth for truth in drawn if math.prod(map(len, truth.domains)) <= ENUMERABLE)
    for number, truth in enumerate(islice(small, 2)):
        assert_learned(truth, partial=number % 2 == 1)


@pytest.mark.parametrize("name", ["Knapsack", "FeatureModel", "ProductConfig"])
def test_shifted_renamed_and_reordered_problems_are_learned(name):
    assert_learned(Variant(name), partial=name == "FeatureModel")


@pytest.mark.parametrize(("values", "transposed"), [((-4, -3, -2), False), (("off", "late", "early"), True)])
def test_neither_the_axes_nor_the_values_matter(values, transposed):
    rest, late, early = values

    def valid(assignment):
        rows = np.transpose(assignment["x"]).tolist() if transposed else assignment["x"]
        covered = all(day != (rest, rest) for day in zip(*rows, strict=True))
        return covered and not any(row[k : k + 2] == [late, early] for row in rows for k in range(2))

    shape = (3, 2) if transposed else (2, 3)
    everything = [{"x": np.reshape(cells, shape).tolist()} for cells in product(values, repeat=6)]
    solutions = np.random.default_rng(0).choice(list(filter(valid, everything)), 5).tolist()
    model = hybrid.acquire(Problem([Variable("x", values, shape)]), valid, solutions=solutions).model
    assert [each for each in everything if model.accepts(each) != valid(each)] == []


def test_when_no_kind_fits_the_rules_that_hold_are_kept_and_nothing_is_claimed():
    def valid(assignment):
        d = assignment["d"]
        return len(set(d)) == 4 and sum(place * digit for place, digit in enumerate(d, 1)) % 3 > 0

    problem = Problem([Variable("d", range(7), 4)])
    everything = [{"d": list(digits)} for digits in product(range(7), repeat=4)]
    solutions = np.random.default_rng(0).choice(list(filter(valid, everything)), 5).tolist()
    result = hybrid.acquire(
        problem, valid, solutions=solutions, method=hybrid.METHODS["hybrid"](patience=300, misfits=20)
    )
    assert all(result.model.accepts(each) == (len(set(each["d"])) == 4) for each in everything)
    assert result.status == "incomplete" and not result.conflict
    assert "proved" not in {each.standing for rule in result.model.rules for each in rule.support}
    assert "of the model's solutions" in result.notes[0] and result.notes[1].startswith("Valid: d = ")


def test_an_audit_can_be_asked_for_under_a_language_of_relations():
    problem = Problem([Variable("v", range(9), 5)], ["x < y", "x != y"])
    result = hybrid.acquire(
        problem, lambda a: a["v"][0] < a["v"][3], solutions=[{"v": [1, 2, 3, 4, 5]}], audit=30
    )
    assert [str(each) for each in result.model.constraints] == ["v[0] < v[3]"]
    assert result.audit.solutions + result.audit.near_misses >= 30


def test_valid_assignments_far_past_a_bound_are_found():
    problem = Problem([Variable(name, range(40)) for name in "xy"])

    def valid(a):
        return a["x"] + 5 <= a["y"] or a["y"] + 28 <= a["x"]

    model = hybrid.acquire(problem, valid, solutions=[{"x": 10, "y": 30}]).model
    assert all(model.accepts(a) == valid(a) for a in ({"x": x, "y": y} for x, y in np.ndindex(40, 40)))


def test_a_time_limit_may_end_during_the_setup():
    problem = Problem([Variable("v", range(5), 4)])
    result = hybrid.acquire(problem, lambda _: True, solutions=[{"v": [0, 1, 2, 3]}], time_limit=1e-6)
    assert result.status == "incomplete" and result.notes[0].startswith("The time limit was reached")


def test_a_resumed_run_fits_its_weights_again(tmp_path):
    def valid(a):
        return int(np.dot(a["t"], [3, 5, 2, 7, 4, 6, 1, 8, 9])) <= 19

    problem = Problem([Variable("t", range(2), 9)])
    options = {"solutions": [{"t": [1, 1, 0, 0, 0, 0, 1, 0, 1]}], "journal": tmp_path / "answers.jsonl"}
    assert hybrid.acquire(problem, valid, **options).status == "confident"
    model = hybrid.acquire(problem, valid, max_queries=1, **options).model
    assert all(model.accepts({"t": t}) == valid({"t": t}) for t in map(list, product((0, 1), repeat=9)))

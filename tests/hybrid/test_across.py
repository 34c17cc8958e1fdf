"""Learning from several instances. The carried model must be equivalent to the target on a larger one."""

from itertools import pairwise, permutations

import numpy as np
import pytest

import hybrid
from benchmarks.sizes import types
from benchmarks.sizes.score import score
from conacq import InputError, Problem, Variable


def line(n, name="x"):
    return Problem([Variable(name, range(n), shape=n)])


def orders(n):
    return [{"x": list(x)} for x in permutations(range(n))]


@pytest.mark.parametrize(
    "make, sizes",
    [(types.queens, (6, 7, 8, 10)), (types.assignment, (4, 5, 6, 8)), (types.project, (5, 6, 8, 10))],
)
def test_a_model_from_small_instances_is_right_on_a_larger_one(make, sizes):
    figures = score(make, sizes, count=20)
    assert figures["solved"], figures["rules"]


def duties(days, shifts, places):
    """Nobody works twice in a day, or on the last shift of one day and on the first of the next."""
    rng, nurses, weeks = np.random.default_rng(0), shifts * places + 2, []
    while len(weeks) < 15:
        week = [rng.permutation(nurses)[:-2].reshape(shifts, places) for _ in range(days)]
        if not any(set(day[-1]) & set(following[0]) for day, following in pairwise(week)):
            weeks.append({"x": np.array(week)})
    return Problem([Variable("x", range(nurses), (days, shifts, places))], ["x != y"]), weeks


def test_a_rule_between_any_two_places_of_neighbouring_days_is_learned():
    model = hybrid.acquire_across([duties(3, 3, 2), duties(4, 4, 2), duties(2, 5, 3)], tolerance=0).model
    assert [rule.formula for rule in model.rules] == [
        "AllDifferent(x[i, :, :]) for i in range(len(x))",
        "x[i, -1, j] != x[i + 1, 0, k] for i in range(len(x) - 1) "
        "for j in range(len(x[0, 0])) for k in range(len(x[0, 0]))",
    ]


def test_an_instance_with_one_solution_refutes_a_rule():
    instances = [(line(n), orders(n)) for n in (4, 5)]
    repeated = {"x": [0, 0, 1, 2, 3, 4]}
    assert not hybrid.acquire_across(instances).model.at(line(6)).accepts(repeated)
    assert hybrid.acquire_across([*instances, (line(6), [repeated])]).model.accepts(repeated)


def test_a_variable_that_is_a_function_of_the_others_is_recognised():
    def instance(n):
        rows = [[(7 * k + 5 * i * i + k * k * i) % 11 for i in range(n)] for k in range(11)]
        problem = Problem([Variable("x", range(11), shape=n), Variable("total", range(100))])
        return problem, [{"x": row, "total": sum(row)} for row in rows]

    model = hybrid.acquire_across([instance(3), instance(5)]).model.at(instance(8)[0])
    row = instance(8)[1][3]
    assert model.accepts(row) and not model.accepts(row | {"total": row["total"] + 1})


def test_a_non_solution_that_no_rule_explains_is_named():
    result = hybrid.acquire_across(
        [(line(4), orders(4)[1:], {"odd one": orders(4)[0]}), (line(5), orders(5))]
    )
    assert any("odd one" in note for note in result.notes)


@pytest.mark.parametrize(
    "instances, cause",
    [
        ([(line(3), [])], "no instance has a complete solution"),
        ([line(3)], "an instance is Examples"),
        ([(line(3), orders(3)), (line(4, "y"), [])], "the model is about x"),
    ],
)
def test_bad_instances_are_refused(instances, cause):
    with pytest.raises(InputError, match=cause):
        hybrid.acquire_across(instances)

"""Learning from several instances. The carried model must be equivalent to the target on a larger one."""

from itertools import permutations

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

"""Rules read as a modeller would write them, and their formulas read back."""

import numpy as np
import pytest

import hybrid
from conacq import Model, Problem, Variable
from conacq.formulas.globals import LOWER, UPPER
from conacq.rules.rule import Rule
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.phrasing import phrase

SHOP = {"duration": [[2, 1, 3], [1, 2, 2]], "machine": [[0, 1, 2], [1, 2, 0]]}
ON_MACHINE = "[{}[i, j] for i in range(2) for j in range(3) if machine[i, j] == g]"
SHIP = Variable("ship", range(9), (3, 2))


def formulas(model):
    for rule in model.rules:
        assert Rule.read(rule.formula, model.problem).constraints == rule.constraints
    return [rule.formula for rule in model.rules]


def phrased(variable, kind, data, limits, whole=False):
    """The model in which a kind has some bounds. `limits` has, by side, one for each member of a family."""
    bias = Bias(Problem([variable], [kind], data=data))
    bounds, proposals = bias.stated.copy(), []
    for side, own in limits.items():
        pattern = next(each for each in bias.patterns if each.side == side and len(each.literals) == len(own))
        bounds[pattern.literals] = np.minimum(side * np.array(own), bounds[pattern.literals])
        if whole:
            proposals.append(Proposal(pattern.literals, int(bounds[pattern.literals].max()), pattern))
    return Model(bias.problem, phrase(bias, bounds, proposals=proposals))


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        (
            f"NoOverlap({ON_MACHINE.format('start')}, {ON_MACHINE.format('duration')}) "
            "for g in distinct(machine)",
            "Tasks on the same machine do not overlap",
        ),
        (
            "NoOverlap(start[i, :], duration[i, :]) for i in range(2)",
            "Tasks in each row of start do not overlap",
        ),
        (
            "NoOverlap(start[i, :], duration[1 - i, :]) for i in range(2)",
            "Tasks in start[i,:], which last duration[1-i,:], do not overlap, for all i",
        ),
        (
            "PeakLoad(start, duration, [1 for x in flat(duration)]) <= 2",
            "Tasks in start run at most 2 at a time",
        ),
        (
            "WeightedSum(start[0, :], [2, 1, 1]) <= 9",
            "row 0 of start, weighted by [2, 1, 1], sums to at most 9",
        ),
        ("Count(start, [2, 1]) <= 3", "start holds 2 or 1 at most 3 times"),
        ("start[0, 0] - start[0, 0] == start[0, 1] - start[0, 2]", "start[0,1] == start[0,2]"),
    ],
)
def test_sentences_name_the_data_and_keep_the_order_of_weights(formula, sentence):
    problem = Problem([Variable("start", range(9), (2, 3))], known=[formula], data=SHOP)
    assert str(Model(problem, problem.stated)) == sentence


def test_two_bounds_on_a_cell_are_a_range():
    problem = Problem([Variable("x", range(30), 3)], known=["14 <= x[2] <= 23"])
    assert formulas(Model(problem, problem.known)) == ["14 <= x[2] <= 23"]
    problem = Problem(problem.variables, known=["2 <= x[i] <= 9 for i in range(3)"])
    assert formulas(Model(problem, problem.known)) == ["2 <= x[i] <= 9 for i in range(3)"]


def test_a_least_distance_of_one_is_a_difference():
    assert formulas(phrased(Variable("f", range(9), 2), "Distance", {}, {LOWER: [1]})) == ["f[0] != f[1]"]


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("data", "bound", "written"),
    [
        ({"capacity": 10, "other": 3}, 10, "capacity"),
        ({"the limit": 10}, 10, "'the limit'"),
        ({"capacity": 10, "other": 10}, 10, "10"),
        ({"capacity": 1}, 1, "1"),
        ({"rows": 3}, 10, "10"),
    ],
)
def test_a_bound_takes_the_name_of_the_one_scalar_that_equals_it(data, bound, written, whole):
    model = phrased(SHIP, "Sum", data, {UPPER: [bound] * 3}, whole)
    assert formulas(model) == [f"Sum(ship[i, :]) <= {written} for i in range(3)"]


def learned(variable, kind, data, formula):
    problem = Problem([variable], [kind], data=data)
    target = Model(problem, [Rule.read(formula, problem)])
    return hybrid.acquire(problem, target.accepts, solutions=[target.solve(seed) for seed in range(5)]).model


@pytest.mark.parametrize("supply", [[7, 9, 5], [7, 99, 5]])
def test_the_bounds_of_a_family_take_the_name_of_their_list(supply):
    formula = "Sum(ship[i, :]) <= supply[i] for i in range(3)"
    assert formulas(learned(SHIP, "Sum", {"supply": supply, "other": [5, 7, 9]}, formula)) == [formula]


def test_one_list_on_both_sides_is_an_equation():
    formula = "Sum(ship[:, i]) == sites[i].need for i in range(2)"
    assert formulas(learned(SHIP, "Sum", {"sites": [{"need": 7}, {"need": 4}]}, formula)) == [formula]


def test_a_list_that_differs_in_one_place_is_not_named():
    assert "supply" not in str(phrased(SHIP, "Sum", {"supply": [7, 9, 6]}, {UPPER: [7, 9, 5]}))


def test_a_list_of_bounds_may_run_along_named_values():
    data = {"cpu": [4, 2, 2, 1, 3, 1], "room": [5, 8, 4]}
    formula = "Load(host, cpu, v) <= room[i] for i, v in enumerate(['a', 'b', 'c'])"
    model = learned(Variable("host", ["a", "b", "c"], 6), "Load", data, formula)
    assert formulas(model) == [formula]
    assert str(model).endswith("at most room[i], for v in 'a', 'b', 'c' and its index i")

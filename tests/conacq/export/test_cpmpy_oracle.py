import subprocess
import sys
from itertools import product

import cpmpy as cp
import pytest

import hybrid
from conacq import COMPARISONS, InputError, Model, Problem, Variable, cpmpy_oracle


def over_three(rules):
    v = cp.intvar(1, 4, shape=3, name="v")
    oracle = cpmpy_oracle(cp.Model(rules(v)), {"v": v})
    return lambda *values: oracle({"v": list(values)})


def test_two_equal_cells_break_an_all_different_at_once():
    judge = over_three(cp.AllDifferent)
    assert [judge(1, None, 1), judge(1, None, 2), judge(None, None, None)] == [False, True, True]


@pytest.mark.parametrize(
    ("rule", "broken", "fine"),
    [
        (cp.Increasing, (3, None, 1), (3, None, 3)),
        (cp.DecreasingStrict, (2, None, 2), (2, None, 1)),
        (cp.AllEqual, (1, None, 2), (2, None, 2)),
        (lambda v: cp.AllDifferentExceptN(v, 1), (2, None, 2), (1, None, 1)),
        (lambda v: cp.Table(v, [[1, 2, 3], [2, 2, 4]]), (1, None, 4), (2, None, 4)),
        (lambda v: cp.Circuit(v - 1), (2, 1, None), (2, 3, None)),
        (
            lambda v: cp.Cumulative(v, [2, 2, 1], [v[0] + 2, v[1] + 2, v[2] + 1], 1, 1),
            (1, 2, None),
            (1, 4, None),
        ),
    ],
)
def test_filled_cells_that_break_a_global_are_rejected_at_once(rule, broken, fine):
    judge = over_three(rule)
    assert [judge(*broken), judge(*fine), judge(None, None, None)] == [False, True, True]


@pytest.mark.parametrize(
    ("rule", "language"),
    [
        *product([cp.Increasing, cp.IncreasingStrict, cp.Decreasing, cp.AllEqual], [COMPARISONS]),
        (cp.Increasing, None),
    ],
)
def test_a_global_is_learned_exactly_from_partial_questions(rule, language):
    v = cp.intvar(1, 5, shape=4, name="v")
    oracle = cpmpy_oracle(cp.Model(rule(v)), {"v": v})
    model = hybrid.acquire(Problem([Variable("v", range(1, 6), 4)], language), oracle, partial=True).model
    everything = [{"v": values} for values in product(range(1, 6), repeat=4)]
    assert list(map(model.accepts, everything)) == list(map(oracle, everything))


def test_a_constraint_that_is_only_implied_does_not_reject():
    judge = over_three(lambda v: (v[0] < v[1]) & (v[1] < v[2]))
    assert [judge(3, None, 1), judge(3, 2, None), judge(1, 2, 3)] == [True, False, True]


def test_auxiliary_variables_take_whatever_values_fit():
    gaps = cp.intvar(0, 3, shape=2, name="gap")
    judge = over_three(lambda v: [gaps == abs(v[1:] - v[:-1]), cp.AllDifferent(gaps)])
    assert [judge(1, 2, 4), judge(1, 2, 3), judge(1, None, 3)] == [True, False, True]


def test_a_value_outside_the_cpmpy_domain_is_invalid():
    assert not over_three(cp.AllDifferent)(5, None, None)


def test_a_direct_constraint_is_judged_by_its_solver():
    judge = over_three(lambda v: cp.DirectConstraint("add_allowed_assignments", (v, [(1, 2, 3)]), novar=[1]))
    assert [judge(1, 2, 3), judge(1, 2, 4), judge(1, None, 3), judge(2, None, None)] == 2 * [True, False]


def test_a_direct_constraint_of_another_solver_is_refused():
    with pytest.raises(InputError, match="OR-Tools does not take the DirectConstraint addGenConstrMax"):
        over_three(lambda v: cp.DirectConstraint("addGenConstrMax", (v[0], v[1:])))


def test_a_division_by_zero_is_invalid():
    judge = over_three(lambda v: v[0] // (v[1] - 1) == 1)
    assert [judge(1, 1, None), judge(1, 2, None)] == [False, True]


def test_scalars_and_booleans_are_judged_and_keep_their_values():
    flag, n = cp.boolvar(name="flag"), cp.intvar(0, 3, name="n")
    oracle = cpmpy_oracle(cp.Model(~flag | (n > 1)), {"flag": flag, "n": n})
    assert [oracle({"flag": f, "n": 0}) for f in (0, 1, None)] == [True, False, True]
    assert n.value() is None


def test_a_converted_model_judges_names_as_the_model_does():
    problem = Problem([Variable("day", ["Ann", "Bob"], 2)], known=["AllDifferent(day)", "day[0] != 'Bob'"])
    model = Model(problem, problem.known)
    oracle = cpmpy_oracle(*model.to_cpmpy(), codes=problem.codes)
    questions = [{"day": [a, b]} for a in ("Ann", "Bob", None) for b in ("Ann", "Bob", None)]
    assert list(map(oracle, questions)) == list(map(model.accepts, questions))


@pytest.mark.parametrize(
    ("assignment", "message"),
    [({"w": 1}, "knows v"), ({"v": [1, 2]}, "shape"), ({"v": ["Ann", 1, 2]}, "codes")],
)
def test_an_assignment_that_does_not_fit_the_variables_is_an_error(assignment, message):
    v = cp.intvar(1, 4, shape=3, name="v")
    with pytest.raises(InputError, match=message):
        cpmpy_oracle(cp.Model(), {"v": v})(assignment)


def test_only_variables_can_stand_for_cells():
    with pytest.raises(InputError, match="v must be a CPMpy variable"):
        cpmpy_oracle(cp.Model(), {"v": cp.intvar(1, 4, name="v") + 1})


def test_importing_conacq_does_not_import_cpmpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, conacq; assert 'cpmpy' not in sys.modules"], check=True
    )

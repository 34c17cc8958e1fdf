import itertools
import random

import pytest
from ortools.sat.python import cp_model

from conacq import InputError, Model, Problem, Variable
from conacq.formulas.printing import printed
from conacq.problems.constraint import Constraint
from conacq.rules.problem import parse_relation
from conacq.solving.search import Search


def model_of(text, domain):
    relation = parse_relation(text, {})
    names = [name for name in "xy" if name in text.replace("max", "")]
    problem = Problem([Variable(name, domain) for name in names], language=[])
    return Model(problem, (Constraint(relation, problem.cells),))


def evaluated(model):
    names = [variable.name for variable in model.problem.variables]
    rows = itertools.product(*(variable.domain for variable in model.problem.variables))
    return {row for row in rows if model.accepts(dict(zip(names, row, strict=True)))}


def solved(model, negated=False):
    search = Search(model.problem.cells, () if negated else model.constraints)
    if negated:
        search.model.add_bool_or([~search.truth(model.constraints[0])])
    found = set()

    class Collect(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.add(tuple(map(self.value, search.numbers.values())))

    solver = cp_model.CpSolver()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    assert solver.solve(search.model, Collect()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return found


@pytest.mark.parametrize(
    ("text", "domain", "count"),
    [
        ("x//2 == y//2", range(-4, 5), 17),
        ("x%3 == y%3", range(-4, 5), 27),
        ("x//y == 1", range(4), 4),
        ("abs(x-1) == y", range(-6, 5), 8),
        ("not (not (x == 7))", range(1, 10), 1),
        ("y == 0 or x//y == 1", range(4), 8),
        ("not x//y == 1", range(4), 8),
    ],
)
def test_python_meaning_holds_in_evaluation_and_in_the_solver(text, domain, count):
    model = model_of(text, domain)
    assert len(evaluated(model)) == count
    assert solved(model) == evaluated(model)


def random_term(rng, depth):
    if depth == 0:
        return rng.choice(["x", "y", "x", "y", str(rng.randint(-3, 3))])
    a, b = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    forms = [f"({a} {op} {b})" for op in ("+", "-", "*", "//", "%", "<", "==")]
    return rng.choice([*forms, f"abs({a})", f"(-{a})", f"min({a}, {b})", f"max({a}, {b})"])


def random_condition(rng):
    a, b = (f"{random_term(rng, 2)} {rng.choice(['<', '<=', '==', '!='])} {name}" for name in "xy")
    return rng.choice([f"{a} and {b}", f"{a} or {b}", f"not ({a} or {b})", f"({a}) == ({b})"])


@pytest.mark.parametrize("seed", range(6))
def test_evaluation_solver_and_display_agree_with_python_on_random_expressions(seed):
    rng = random.Random(seed)
    for _ in range(25):
        text, domain = random_condition(rng), rng.choice([range(-3, 4), range(4), [-5, 1, 2]])
        everything = set(itertools.product(domain, repeat=2))
        expected = set()
        for x, y in everything:
            try:
                expected |= {(x, y)} if eval(text) else set()
            except ZeroDivisionError:
                continue
        model = model_of(text, domain)
        assert evaluated(model) == solved(model) == expected, text
        assert solved(model, negated=True) == everything - expected, text
        assert evaluated(model_of(printed(model.constraints[0].relation), domain)) == expected, text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd() == x", "not allowed"),
        ("x.real == 1", "not allowed"),
        ("x / y == 1", "divide with //"),
        ("x + y", "not a condition"),
        ("x < z", "without skipping"),
        ("x < q", "q is unknown"),
        ("x = y", "not an expression"),
        ("x == 'Ann'", "no variable's domain"),
        ("x" + " + 1" * 100 + " > 0", "nested deeper"),
        ("x < " + "1" * 3000, "longer than"),
        ("x//(" * 12 + "y" + ")" * 12 + " > 0", "operations"),
    ],
)
def test_a_bad_relation_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Problem([Variable("a", range(3), shape=2)], language=[text])

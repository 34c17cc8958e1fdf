import numpy as np
import pytest

from conacq import Problem, Variable
from conacq.formulas.evaluation import evaluate
from conacq.formulas.term import over
from conacq.grammar import search
from conacq.grammar.scopes import scopes
from conacq.grammar.terms import NUMBER
from conacq.rules.rule import Rule

DATA = {"w": [3, 1, 4, 2], "link": [[0, 1], [1, 3], [2, 3]], "odd": [1, 3], "team": ["a", "b", "a", "b"]}
PROBLEM = Problem(
    [Variable("x", range(4), 4), Variable("g", range(-1, 2), (4, 2)), Variable("kind", ["p", "q"])], data=DATA
)


def at_random(problem, count, seed=0):
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.choice(cell.codes, count) for cell in problem.cells])


def test_each_term_has_the_values_of_its_formula():
    rows, rng, checked = at_random(PROBLEM, 12), np.random.default_rng(0), 0
    for scope, pool, _ in search._pools(scopes(PROBLEM), rows, 1):
        search.add_equalities(pool, 2, scope.bits, of_cells=False)
        pool.subtract(50, scope.bits)
        for number in rng.choice(np.flatnonzero(pool.traits["role"] != NUMBER), 40).tolist():
            term = pool.formula(number)
            if "team" not in repr(term):
                values = evaluate(PROBLEM.grounder().term(term, scope.grounded[0]), rows)
                assert (np.transpose(np.atleast_2d(values)) == pool.values[number]).all(), over(
                    term, scope.clauses
                )
                checked += 1
    assert checked > 300


@pytest.mark.parametrize(
    "target",
    [
        "sum(x[i] in odd for i in range(4)) == 2",
        "x[x[i]] != i for i in range(4)",
        "x[link[i, 0]] + x[link[i, 1]] <= 4 for i in range(3)",
        "x[i] * g[i, 0] <= w[i] - 1 for i in range(4)",
        "x[i] != x[j] for i in range(4) for j in range(i + 1, 4) if team[i] == team[j]",
        "kind == 'p' or sum(x) <= 4",
        "sum(x[i] * g[i, j] for i in range(4)) >= 0 for j in range(2)",
    ],
)
def test_a_family_separates_what_the_target_does(target):
    rows = at_random(PROBLEM, 1500)
    broken = Rule.read(target, PROBLEM).broken_by(rows)
    accepted, rejected = rows[~broken], rows[broken]
    found = search.search(PROBLEM, accepted, rejected[:40], np.full(40, 2.0), 3, np.random.default_rng(0))
    assert any(search.explained(each, accepted, rejected).broken.all() for each in found[:3])


def test_numbers_near_the_limit_overflow_nothing():
    problem = Problem([Variable("v", [-(10**9), 7, 10**9], 3)])
    rows = at_random(problem, 60)
    for scope, pool, _ in search._pools(scopes(problem), rows[:8], 0.3):
        for number in np.flatnonzero(pool.traits["role"] != NUMBER)[::7].tolist():
            values = evaluate(problem.grounder().term(pool.formula(number), scope.grounded[0]), rows[:8])
            assert (np.transpose(np.atleast_2d(values)) == pool.values[number]).all()

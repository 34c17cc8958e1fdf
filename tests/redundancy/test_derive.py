import numpy as np
import pytest

from redundancy import local_rules, path_rules

X, Y = np.ix_(range(5), range(5))
LE, GE, NE = range(3)


def test_the_rules_of_the_comparisons():
    tables = np.array([X <= Y, X >= Y, X != Y])
    assert local_rules(tables) == []
    assert set(path_rules(tables)) == {
        *(((order,), (order,), order) for order in (LE, GE)),
        *(((order, NE), (order,), NE) for order in (LE, GE)),
        *(((order,), (order, NE), NE) for order in (LE, GE)),
        ((LE, GE), (NE,), NE),
        ((NE,), (LE, GE), NE),
    }


@pytest.mark.parametrize("seed", range(20))
def test_rules_from_random_tables_are_sound(seed):
    tables = np.random.default_rng(seed).random((5, 3, 3)) < 0.6
    for body, head in local_rules(tables):
        assert tables[head][tables[list(body)].all(axis=0)].all()
    for left, right, head in path_rules(tables):
        assert tables[head][tables[list(left)].all(axis=0) @ tables[list(right)].all(axis=0)].all()

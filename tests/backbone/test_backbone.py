import itertools
import os
import random
import signal
import threading

import pytest

from backbone import Backbone, minimal_core

VARIABLES = range(1, 8)


def models(clauses):
    subsets = (set(chosen) for size in range(8) for chosen in itertools.combinations(VARIABLES, size))
    return [true for true in subsets if not broken(clauses, true)]


def broken(clauses, true):
    return [clause for clause in clauses if not any((k > 0) == (abs(k) in true) for k in clause)]


def random_clause(rng):
    return [rng.choice((1, 1, -1)) * k for k in rng.sample(VARIABLES, rng.randint(1, 3))]


@pytest.mark.parametrize("seed", range(30))
def test_backbone_and_cores_against_brute_force(seed):
    rng = random.Random(seed)
    hidden, clauses = [random_clause(rng) for _ in range(4)], []
    backbone = Backbone(lambda true: broken(hidden, true))
    for _ in range(8):
        clauses.append(random_clause(rng))
        backbone.add(clauses[-1])
        expected = set(VARIABLES).intersection(*models(clauses + hidden))
        assert backbone.among(VARIABLES) == expected
    for goal in VARIABLES:
        core = minimal_core(clauses, goal, lambda true: broken(hidden, true))
        assert (core is not None) == (goal in expected)
        if core:
            used = [clauses[k] for k in core[0]] + core[1]
            assert not models([*used, [-goal]])
            assert all(models([*used[:k], *used[k + 1 :], [-goal]]) for k in range(len(used)))


def test_ctrl_c_interrupts_a_hard_proof_and_leaves_the_solver_usable():
    # Variable 1 holds unless 16 pigeons fit into 15 holes, which no resolution proof settles in years.
    pigeons = [range(start, start + 15) for start in range(2, 242, 15)]
    backbone = Backbone()
    for holes in pigeons:
        backbone.add([1, *holes])
    for hole in zip(*pigeons, strict=True):
        for first, second in itertools.combinations(hole, 2):
            backbone.add([-first, -second])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            backbone.among([1])
    finally:
        signal.signal(signal.SIGINT, previous)
    backbone.add([1])
    assert backbone.among([1, 2]) == {1}

"""A time limit holds in every phase. `benchmarks/scale.py` measures how soon a run ends."""

import itertools
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import hybrid
from conacq import Problem, Variable, read_instances


def latin_squares(side, count):
    rng = np.random.default_rng(0)
    return [{"x": (rng.permutation(side)[:, None] + rng.permutation(side)) % side} for _ in range(count)]


def is_latin(assignment):
    grid = np.array(assignment["x"])
    return all(len(set(line)) == len(line) for line in [*grid.tolist(), *grid.T.tolist()])


def large_inputs():
    rng, names = np.random.default_rng(0), [f"column_{k}" for k in range(600)]
    yield Problem([Variable("x", range(70), (70, 70))]), latin_squares(70, 5)
    yield Problem([Variable("x", range(2), 5_000)]), [{"x": row} for row in rng.integers(2, size=(5, 5_000))]
    rows = rng.integers(10, size=(5, 600)).tolist()
    yield (
        Problem([Variable(name, range(10)) for name in names]),
        [dict(zip(names, row, strict=True)) for row in rows],
    )


@pytest.fixture
def ticking_clock(monkeypatch):
    """Each look at the clock takes a second, so that a limit ends a run at the same step on any machine."""
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)


@pytest.mark.parametrize(("problem", "solutions"), list(large_inputs()))
def test_a_limit_stops_the_building_of_many_candidates(problem, solutions, ticking_clock):
    tracemalloc.start()
    result = hybrid.acquire(problem, solutions=solutions, time_limit=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.status == "incomplete" and result.notes[0].startswith("The time limit was reached")
    assert peak < 200 * 2**20


@pytest.mark.parametrize("oracle", [None, is_latin])
def test_a_run_that_ends_at_any_step_returns_a_model_of_its_examples(oracle, ticking_clock):
    problem, solutions = Problem([Variable("x", range(4), (4, 4))]), latin_squares(4, 8)
    for limit in np.unique(np.geomspace(1, 1_500, 16).astype(int)).tolist():
        result = hybrid.acquire(problem, oracle, solutions=solutions, time_limit=limit)
        assert result.status == "incomplete" and all(map(result.model.accepts, solutions))


@pytest.mark.filterwarnings("ignore:Leave")
def test_rosters_give_a_model_when_the_time_runs_out():
    past = read_instances([Path(__file__).parents[2] / "examples" / "ward.xlsx"])
    result = hybrid.acquire_across(past, time_limit=0)
    assert result.stopped and result.notes[0].startswith("The time limit was reached")

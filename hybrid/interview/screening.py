"""Look at the given solutions for faulty ones, before any is taken as evidence."""

from typing import NamedTuple

import numpy as np

from conacq.version_space.bias import Bias
from hybrid.interview.evidence import Given
from hybrid.parameters import Parameters
from hybrid.selection.outliers import hints, outliers


class Screening(NamedTuple):
    kept: list[Given]
    outliers: list[Given]
    hints: list[str]


def screen(bias: Bias, given: list[Given], tolerance: float, parameters: Parameters, seed: int) -> Screening:
    """Set aside the solutions that the tolerance allows or, without one, point out rules that nearly hold."""
    rng, numbers = np.random.default_rng(seed), [k for k, example in enumerate(given) if example.valid]
    solutions = np.array([given[k].values for k in numbers], dtype=np.int64).reshape(
        len(numbers), len(bias.problem.cells)
    )
    if not tolerance:
        return Screening(
            given, [], list(hints(bias, solutions, [given[k].source for k in numbers], parameters, rng))
        )
    most = int(tolerance if tolerance >= 1 else tolerance * len(numbers) + 1e-9)
    faulty = [numbers[row] for row in outliers(bias, solutions, most, parameters, rng)]
    skipped = set(faulty)
    return Screening(
        [each for k, each in enumerate(given) if k not in skipped], [given[k] for k in faulty], []
    )

"""Prove bounds on sums and counts by linear programming, where a search would have to count its way there."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from ortools.linear_solver import pywraplp

from conacq.constraints import PLAIN, AllDifferent, Atom, Constraint, Tally
from conacq.problems.expression import Expr, differ, holds
from conacq.problems.variables import Cell
from conacq.solving.cpsat import check_deadline

_MOST_SHARES = 100  # a cell with more values is one number between its extremes
_SLACK = 1e-3  # far above the solver's error, far below the 1 between two whole totals


class Relaxation:
    """Each cell is shared out over its values. AllDifferents, tallies and unary rules limit the shares.

    Other constraints are ignored, so a bound found here holds, but may not be the tightest.
    """

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        self._solver = pywraplp.Solver.CreateSolver("GLOP")
        self._solver.SetSolverSpecificParametersAsString("use_preprocessing: false")  # keeps the last basis
        self._shares: dict[int, dict[int, Any]] = {}
        for constraint in constraints:
            match constraint:
                case Tally(cells, counted, low, high) if self._can_total(cells, counted):
                    row = self._solver.Constraint(*_ends(low, high))
                    self._set_total(row, cells, counted)
                case AllDifferent(term=term) if term == PLAIN:
                    self._all_different(constraint.cells)
                case Atom(relation, cells) if relation == differ(PLAIN):
                    self._all_different(cells)
                case Atom(relation, (cell,)) if len(cell.codes) <= _MOST_SHARES:
                    for code in cell.codes[~holds(relation, [cell.codes], [cell.position])].tolist():
                        self._of(cell)[code].SetUb(0)

    def tighten(self, tally: Tally) -> int | None:
        """The tightest bound that follows on the side that a one-sided tally bounds, if one is found."""
        check_deadline()
        upper = tally.high is not None
        if not self._can_total(tally.cells, tally.counted):
            return None
        objective = self._solver.Objective()
        objective.Clear()
        self._set_total(objective, tally.cells, tally.counted)
        objective.SetOptimizationDirection(upper)
        if self._solver.Solve() != pywraplp.Solver.OPTIMAL:
            return None
        extreme: float = objective.Value()
        slack = _SLACK + abs(extreme) * 1e-7
        return math.floor(extreme + slack) if upper else math.ceil(extreme - slack)

    def implies(self, tally: Tally) -> bool:
        if tally.high is not None:
            high = self.tighten(Tally(tally.cells, tally.counted, None, tally.high))
            if high is None or high > tally.high:
                return False
        if tally.low is not None:
            low = self.tighten(Tally(tally.cells, tally.counted, tally.low, None))
            return low is not None and low >= tally.low
        return True

    @staticmethod
    def _can_total(cells: Sequence[Cell], counted: Expr | None) -> bool:
        return counted is None or all(len(cell.codes) <= _MOST_SHARES for cell in cells)

    def _of(self, cell: Cell) -> dict[int, Any]:
        if cell.index not in self._shares:
            codes = cell.codes if len(cell.codes) <= _MOST_SHARES else cell.codes[[0, -1]]
            self._shares[cell.index] = shares = {
                code: self._solver.NumVar(0, 1, "") for code in codes.tolist()
            }
            row = self._solver.Constraint(1, 1)
            for share in shares.values():
                row.SetCoefficient(share, 1)
        return self._shares[cell.index]

    def _set_total(self, row: Any, cells: Sequence[Cell], counted: Expr | None) -> None:
        for shares in map(self._of, cells):
            if counted is None:
                for code, share in shares.items():
                    row.SetCoefficient(share, code)
            elif counted.value in shares:
                row.SetCoefficient(shares[counted.value], 1)

    def _all_different(self, cells: Sequence[Cell]) -> None:
        rows: dict[int, Any] = defaultdict(lambda: self._solver.Constraint(0, 1))
        for cell in cells:
            if len(cell.codes) <= _MOST_SHARES:
                for code, share in self._of(cell).items():
                    rows[code].SetCoefficient(share, 1)


def _ends(low: int | None, high: int | None) -> tuple[float, float]:
    return -np.inf if low is None else low, np.inf if high is None else high

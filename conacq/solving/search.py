"""Search for an assignment that keeps or breaks some constraints."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from conacq.formulas.term import EMPTY, Ints, node, slot
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell
from conacq.solving.cpsat import UNPREPARED, Failure, check_deadline, run
from conacq.solving.encoding import Encoder

_QUICK_EFFORT = 0.2


class Search(Encoder):
    """If `filled` is given, a solution holds only those cells, and the others may take any values that fit.

    `spent` counts its deterministic seconds, and `optimal` says if the last solution was proved the best.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        constraints: Iterable[Constraint] = (),
        filled: Iterable[int] | None = None,
        domains: Mapping[int, Ints] = {},
    ) -> None:
        super().__init__(cells, domains)
        self.spent = 0.0
        self.optimal = False
        self.filled = list(range(len(cells)) if filled is None else dict.fromkeys(map(int, filled)))
        for index in self.filled:
            if not cells[index].named:
                self.cell(index)
        for constraint in constraints:
            self.require(constraint)

    def require(self, constraint: Constraint) -> None:
        """Keep a constraint."""
        check_deadline()
        self.add_total(constraint.total)

    def violate(self, constraints: Iterable[Constraint]) -> None:
        """Break at least one of some constraints."""
        self.model.add_bool_or([self.literal(node("not", each.total)) for each in constraints])

    def truth(self, constraint: Constraint) -> Any:
        """A Boolean variable that is true exactly where a constraint holds."""
        found = self.literal(constraint.total)
        return self.model.new_constant(int(found)) if isinstance(found, bool) else found

    def exclude(self, values: Ints) -> None:
        """Rule out one assignment."""
        self.model.add_bool_or([self.literal(node("!=", slot(k), int(values[k]))) for k in self.filled])

    def balanced(self, grids: Iterable[Ints]) -> "Search":
        """A copy for one `run`, in which the parallel slices of some arrays of numbers have equal sums.

        Rules that treat all slices alike often imply that, by a count that the solver does not find.
        """
        other = copy(self)
        other.model, other.numbers = self.model.clone(), dict(self.numbers)
        for grid in grids:
            cells, (low, high) = np.frompyfunc(other.cell, 1, 1)(grid), self._cells[grid.item(0)].ends
            for axis, length in enumerate(grid.shape):
                share = other.model.new_int_var(low * grid.size // length, high * grid.size // length, "")
                other.model.add(cells.sum() == length * share)
                for own in np.moveaxis(cells, axis, 0):
                    other.model.add(own.sum() == share)
        return other

    def solve(
        self,
        seed: int = 0,
        effort: float = math.inf,
        near: Ints | None = None,
        quick: float = _QUICK_EFFORT,
        workers: int = 1,
    ) -> Ints | Failure:
        """Find an assignment close to `near`, or else a random one.

        `effort` bounds the work in deterministic seconds, so that a result never depends on the machine's
        load. With an objective, the best assignment found within the effort is returned. The first `quick`
        seconds go to a search without presolve.
        """
        rng = np.random.default_rng(seed)
        guess = np.full(len(self._cells), EMPTY) if near is None else near.copy()
        for index in self.filled:
            if guess[index] == EMPTY:
                guess[index] = (codes := self.codes(index))[rng.integers(len(codes))]
        salt = int(rng.integers(2**31))
        # Most searches are easy. What is left is often a counting argument, which linear programming settles.
        found = self.run(salt, min(effort, quick), guess, **UNPREPARED)
        if found is Failure.UNKNOWN and effort > quick:
            found = self.run(salt, effort, guess, num_workers=workers, linearization_level=2)
        return found

    def run(self, seed: int, effort: float, hint: Ints | None = None, **parameters: Any) -> Ints | Failure:
        """One run of CP-SAT with some of its `parameters`, which starts from a `hint`."""
        self.model.clear_hints()  # type: ignore[no-untyped-call]
        for index in self.filled:
            if index not in self.flags:
                self.cell(index)
            if hint is not None:
                self._hint(index, int(hint[index]))
        solver, outcome = run(self.model, random_seed=seed, max_deterministic_time=effort, **parameters)
        self.spent += solver.deterministic_time
        if isinstance(outcome, Failure):
            return outcome
        self.optimal = outcome
        values = np.full(len(self._cells), EMPTY)
        for index in self.filled:
            if index in self.numbers:
                values[index] = solver.value(self.numbers[index])
            else:
                values[index] = next(code for code, flag in self.flags[index].items() if solver.value(flag))
        return values

    def _hint(self, index: int, code: int) -> None:
        if index in self.numbers:
            self.model.add_hint(self.numbers[index], code)
        for own, flag in self.flags.get(index, {}).items():
            self.model.add_hint(flag, own == code)

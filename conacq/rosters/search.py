"""State tallies in CP-SAT, over the cells of a timeline that are still open."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from ortools.sat.python.cp_model import CpModel, LinearExpr

from conacq.problems.expression import Bools
from conacq.rosters.period import OFF
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Codes
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure, check_deadline, run

_VARIED: dict[str, Any] = {
    "permute_variable_randomly": True,
    "symmetry_level": 0,
    "cp_model_probing_level": 0,
    "max_presolve_iterations": 1,
}


class RosterSearch:
    """There is a Boolean for each code that a cell may hold and is not sure to.

    Unless `doubles` are allowed, a cell holds one code.
    """

    def __init__(self, timeline: Timeline, doubles: bool = False) -> None:
        self.model, self.timeline, self._doubles = CpModel(), timeline, doubles
        self.optimal = False
        self._open = timeline.maybe & ~timeline.sure
        self._open_cells = timeline.open
        self._flags: dict[int, dict[str, Any]] = {}
        self._held: dict[tuple[int, Codes], Any] = {}
        self.penalties: list[Any] = []
        rows = [each.reshape(-1, len(timeline.codes)) for each in (self._open, timeline.sure)]
        for cell in np.flatnonzero(self._open_cells).tolist():
            flags = {timeline.codes[k]: self.model.new_bool_var("") for k in np.flatnonzero(rows[0][cell])}
            self._flags[cell] = flags
            self._one_code(flags, filled=rows[1][cell].any())

    def _one_code(self, flags: dict[str, Any], filled: bool) -> None:
        if not self._doubles:
            self.model.add_exactly_one([*flags.values(), filled])
            return
        self.model.add_bool_or([*flags.values(), filled])
        for other in (flag for code, flag in flags.items() if code != OFF and OFF in flags):
            self.model.add_implication(flags[OFF], ~other)

    def _holds(self, cell: int, codes: Codes) -> Any:
        """A Boolean for a cell that may hold one of the codes, and is not sure to."""
        if (cell, codes) not in self._held:
            inside = [flag for code, flag in self._flags[cell].items() if code in codes]
            outside = [flag for code, flag in self._flags[cell].items() if code not in codes]
            is_opposite = len(inside) > 1 and len(outside) == 1 and not self._doubles
            self._held[cell, codes] = ~outside[0] if is_opposite else self.any_of(inside)
        return self._held[cell, codes]

    def any_of(self, flags: list[Any]) -> Any:
        if len(flags) == 1:
            return flags[0]
        either = self.model.new_bool_var("")
        self.model.add_max_equality(either, flags)
        return either

    def _sums(self, tallies: Tallies) -> Iterator[tuple[list[Any], list[int], int, int]]:
        """The open terms of each tally that could be broken, their weights, and the bounds on their sum."""
        check_deadline()
        sure, maybe = tallies.terms(self.timeline)
        least, most, weights = sure @ tallies.weights, maybe @ tallies.weights, tallies.weights.tolist()
        may_hold = {codes: self.timeline.holding(codes)[1].ravel() for codes in set(tallies.codes)}
        for row in np.flatnonzero((least < tallies.low) | (most > tallies.high)):
            places, cells = np.flatnonzero(maybe[row] & ~sure[row]).tolist(), tallies.cells[row].tolist()
            terms = [
                self.any_of([self._holds(c, codes) for c in cells[k] if c >= 0 and may_hold[codes][c]])
                for k in places
                for codes in [tallies.codes[k]]
            ]
            low, high = (int(end[row] - least[row]) for end in (tallies.low, tallies.high))
            yield terms, [weights[k] for k in places], low, high

    def require(self, tallies: Tallies) -> None:
        for terms, weights, low, high in self._sums(tallies):
            if low <= 0 and high == len(terms) - 1 == sum(weights) - 1:
                self.model.add_bool_or([~term for term in terms])
            else:
                self.model.add_linear_constraint(LinearExpr.weighted_sum(terms, weights), low, high)

    def prefer(self, tallies: Tallies, weight: int) -> None:
        """Add a penalty for each unit by which a tally misses its bounds."""
        for terms, weights, low, high in self._sums(tallies.only(tallies.touching(self._open_cells))):
            total, most = LinearExpr.weighted_sum(terms, weights), sum(weights)
            excess = self.model.new_int_var(0, max(low, most - high, 0), "")
            if low > 0:
                self.model.add(total + excess >= low)
            if high < most:
                self.model.add(total - excess <= high)
            self.penalties.append(weight * excess)

    def require_broken(self, grounding: Iterable[Tallies]) -> None:
        """Require that one of some tallies misses its bounds."""
        ways = []
        for terms, weights, low, high in (each for tallies in grounding for each in self._sums(tallies)):
            total = LinearExpr.weighted_sum(terms, weights)
            for least, most in ((0, low - 1), (high + 1, sum(weights))):
                if least <= most:
                    ways.append(self.model.new_bool_var(""))
                    self.model.add_linear_constraint(total, least, most).only_enforce_if(ways[-1])
        self.model.add_bool_or(ways)

    def changes(self, held: Bools, among: Bools) -> Any:
        """The number of open cells `among` some that do not hold just what they do in `held`."""
        changed = []
        for cell in np.flatnonzero(among & self._open_cells).tolist():
            flags = self._flags[cell]
            was = dict(zip(self.timeline.codes, held.reshape(-1, held.shape[-1])[cell], strict=True))
            differences = [
                ~flag if was[code] else flag for code, flag in flags.items() if was[code] or self._doubles
            ]
            changed += [self.any_of(differences)] if differences else []
        return LinearExpr.sum(changed)

    def minimise(self, seed: int, effort: float, near: Bools, **parameters: Any) -> Bools | Failure:
        """The roster with the least penalties that is found, starting from `near`."""
        self.model.minimize(LinearExpr.sum(self.penalties))
        return self.solve(seed, effort, near, **parameters)

    def satisfy(
        self, seed: int, effort: float, to_the_end: bool = False, workers: int = 1
    ) -> Bools | Failure:
        """Any roster. Clause learning alone finds most, and linear programming proves that staff are short.

        Each has `effort` and, `to_the_end`, twice as much in turn until one of them has an answer.
        """
        while True:
            for level in (0, 2):
                found = self.solve(seed, effort, linearization_level=level, num_workers=workers, **_VARIED)
                if found is not Failure.UNKNOWN:
                    return found
            if not to_the_end:
                return Failure.UNKNOWN
            seed, effort = (seed + 1) % 2**31, 2 * effort

    def solve(
        self, seed: int = 0, effort: float = math.inf, near: Bools | None = None, **parameters: Any
    ) -> Bools | Failure:
        """What each cell holds. `effort` is in deterministic seconds, and `parameters` are CP-SAT's."""
        flags = [flag for own in self._flags.values() for flag in own.values()]
        self.model.clear_hints()  # type: ignore[no-untyped-call]
        for flag, value in zip(flags, near[self._open].tolist(), strict=True) if near is not None else ():
            self.model.add_hint(flag, value)
        solver, outcome = run(self.model, random_seed=seed, max_deterministic_time=effort, **parameters)
        if isinstance(outcome, Failure):
            return outcome
        held, self.optimal = self.timeline.sure.copy(), outcome
        held[self._open] = list(map(solver.boolean_value, flags))
        return held

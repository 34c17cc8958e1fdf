"""The Sum and Count candidates. Each bound is a literal, and the bounds on one total form a chain."""

from collections.abc import Sequence

import numpy as np

from conacq import limits
from conacq.constraints import EMPTY, Tally
from conacq.errors import InputError
from conacq.problems.expression import Bools, Expr, Floats, Ints
from conacq.problems.layouts import Group, Layout
from conacq.rules.problem import TALLIES, Problem

# Layouts are taken, the most usual first, while they stay within these sizes.
MOST_TOTALS = 1_500
MOST_BOUNDS = 200_000
MOST_VALUES_TO_COUNT = 256
# Whole arrays, their slices and the user's own groups may go this many times further.
_ALLOWANCE = 10
_ESSENTIAL = ("given", "whole", "slice")

Measure = Expr | None  # the value that is counted, or None for the sum


class Chains:
    """Chain ``c`` bounds the total of ``measures[side[c] // 2]`` over ``groups[group[c]]``.

    An even `side` bounds it from above, an odd one from below. A total's *excess* is its distance from the
    extreme that best suits the bound, and literal ``first[c] + t`` says that the excess is at most ``t``.
    Every cell adds to the excess and none takes from it, so filled cells can break a bound on their own.

    `layouts` lists each layout once for each measure, with the chains of the upper bounds on its groups.
    """

    def __init__(self, problem: Problem, start: int) -> None:
        self._problem = problem
        self.curtailed = False  # whether a family that the user named is left out on the most usual groups
        self.start = start
        self.notes: list[str] = []
        self.measures: list[Measure] = []
        self._extremes: list[Ints] = []
        self._spans: dict[tuple[Group, int], int] = {}
        chosen = self._choose_layouts()
        for tally in problem.known:
            if isinstance(tally, Tally):
                self._spans |= self._totals(
                    [[cell.index for cell in tally.cells]], self._measure(tally.counted)
                )
        if 2 * sum(self._spans.values()) > limits.BIAS_SIZE:
            raise InputError(
                f"the sums have more bounds than the limit of {limits.BIAS_SIZE:,}; use larger units"
            )
        self._number = {key: 2 * k for k, key in enumerate(self._spans)}
        self.layouts = [
            (layout, np.array([self._number[key] for key in keys])) for layout, keys in chosen if keys
        ]
        numbers = {group: k for k, group in enumerate(dict.fromkeys(group for group, _ in self._spans))}
        self.groups = list(numbers)
        self.group = np.repeat([numbers[group] for group, _ in self._spans], 2).astype(np.int64)
        self.side = np.array([2 * measure + k for _, measure in self._spans for k in (0, 1)], dtype=np.int64)
        self.length = np.repeat(list(self._spans.values()), 2).astype(np.int64)
        self.first = start + np.cumsum(self.length) - self.length
        self.chain_of = np.repeat(np.arange(len(self.length)), self.length)
        self.members = np.zeros((len(self.groups), len(problem.cells)))
        for row, group in zip(self.members, self.groups, strict=True):
            row[list(group)] = 1
        extremes = np.array(self._extremes, dtype=np.int64).reshape(-1, len(problem.cells), 2)
        self._best = extremes.transpose(0, 2, 1).reshape(-1, len(problem.cells))
        self._sums = np.repeat([measure is None for measure in self.measures], 2).astype(bool)
        self._counted = np.repeat(
            [EMPTY if measure is None else measure.value for measure in self.measures], 2
        )

    def __len__(self) -> int:
        return len(self.length)

    def _measure(self, counted: Measure) -> int:
        if counted not in self.measures:
            self.measures.append(counted)
            self._extremes.append(Tally(self._problem.cells, counted, None, None).extremes())
        return self.measures.index(counted)

    def _totals(self, groups: Sequence[Sequence[int]], measure: int) -> dict[tuple[Group, int], int]:
        room = np.diff(self._extremes[measure]).ravel()
        spans = {(tuple(sorted(group)), measure): int(room[list(group)].sum()) for group in groups}
        return {key: span for key, span in spans.items() if span}

    def _choose_layouts(self) -> list[tuple[Layout, list[tuple[Group, int]]]]:
        chosen = []
        problem = self._problem
        wanted = [name for name in TALLIES if problem.language is None or name in problem.language]
        scopes = (
            None if problem.scopes is None else [{cell.index for cell in scope} for scope in problem.scopes]
        )
        left_out: dict[str, list[str]] = {name: [] for name in wanted}
        for layout in problem.layouts if wanted else ():
            groups = [
                g for g in layout.groups if scopes is None or any(scope.issuperset(g) for scope in scopes)
            ]
            cells = [problem.cells[index] for index in layout.groups[0]]
            if len({cell.named for cell in cells}) > 1 or not groups:
                continue
            values = np.unique(np.concatenate(list({id(cell.codes): cell.codes for cell in cells}.values())))
            summed = "Sum" in wanted and not cells[0].named
            for name in wanted:
                # Of two values, the sum or the count of one says everything.
                counted = values if len(values) > 2 else values[:0] if summed else values[-1:]
                totals = int(summed) if name == "Sum" else len(counted)
                reach = _ALLOWANCE if layout.kind in _ESSENTIAL else 1
                span = sum(map(len, groups)) * (int(values[-1] - values[0]) if name == "Sum" else totals)
                fitting = len(self._spans) + totals * len(groups) <= reach * MOST_TOTALS
                fitting &= totals <= MOST_VALUES_TO_COUNT
                if totals and not (fitting and 2 * (sum(self._spans.values()) + span) <= reach * MOST_BOUNDS):
                    self.curtailed |= problem.language is not None and layout.kind in _ESSENTIAL
                    left_out[name].append(layout.phrase)
                    continue
                for code in counted[:totals].tolist() if name == "Count" else [None] * totals:
                    measure = self._measure(
                        None if code is None else problem.constant(problem.value(cells[0], code))
                    )
                    spans = self._totals(groups, measure)
                    self._spans |= spans
                    chosen.append((layout, list(spans)))
        for name, phrases in left_out.items():
            if phrases:
                more = f" and {len(phrases) - 1} less usual sets of cells" * (len(phrases) > 1)
                self.notes.append(f"Left out, for size: {name} bounds over {phrases[0]}{more}.")
        return chosen

    def find(self, group: Sequence[int], measure: int) -> int | None:
        """The chain of upper bounds on a total. That of its lower bounds is the next."""
        return self._number.get((tuple(sorted(group)), measure))

    def added(self, values: Ints, cells: Ints | slice = slice(None)) -> Floats:
        """What each value adds to the excess. The last two axes run over the sides and over `cells`."""
        own = values[..., None, :]
        amount = np.where(self._sums[:, None], own, own == self._counted[:, None])
        return np.where(own == EMPTY, 0.0, np.abs(amount - self._best[:, cells]))

    def excess(self, values: Ints, chains: Ints | slice = slice(None)) -> Ints:
        """The excess of some chains."""
        cells = np.flatnonzero((values != EMPTY).reshape(-1, values.shape[-1]).any(axis=0))
        groups, places = np.unique(self.group[chains], return_inverse=True)
        totals = self.added(values[..., cells], cells) @ self.members[np.ix_(groups, cells)].T
        return np.asarray(totals[..., self.side[chains], places], dtype=np.int64)

    def filled(self, values: Ints, chains: Ints) -> Bools:
        """Whether all the cells of some chains are filled."""
        return np.asarray(((values == EMPTY) @ self.members.T == 0)[..., self.group[chains]])

    def room(self, inside: Bools) -> Floats:
        """The most excess that the cells `inside` can give each chain."""
        widths = np.repeat(self._best[1::2] - self._best[::2], 2, axis=0)
        return np.asarray(((widths * inside) @ self.members.T)[self.side, self.group])

    def broken(self, values: Ints, literals: Ints, filled_only: bool) -> Bools:
        chains = self.chain_of[literals - self.start]
        new = np.diff(chains, prepend=-1) > 0
        excess = self.excess(values, chains[new])
        if filled_only:
            excess *= self.filled(values, chains[new])
        return np.asarray(excess[..., np.cumsum(new) - 1] > literals - self.first[chains])

    def tightest(self, flags: Bools) -> Ints:
        """For each chain, the least ``t`` whose literal is flagged, or the chain's length."""
        if not len(self):
            return self.length
        steps = np.arange(self.start, len(flags)) - self.first[self.chain_of]
        marked = np.where(flags[self.start :], steps, self.length[self.chain_of])
        return np.minimum.reduceat(marked, self.first - self.start)

    def bound(self, chains: Ints, steps: Ints) -> Ints:
        """The number that each chain's total is compared with, at a given ``t``."""
        best = (self._best @ self.members.T)[self.side[chains], self.group[chains]].astype(np.int64)
        return np.asarray(best + np.where(self.side[chains] % 2, -steps, steps))

    def tally(self, literal: int) -> Tally:
        chain = self.chain_of[literal - self.start]
        group, side, step = self.groups[self.group[chain]], self.side[chain], int(literal - self.first[chain])
        cells = tuple(self._problem.cells[index] for index in group)
        best, measure = int(self._best[side, list(group)].sum()), self.measures[side // 2]
        return (
            Tally(cells, measure, best - step, None) if side % 2 else Tally(cells, measure, None, best + step)
        )

    def literals(self, tally: Tally) -> list[int] | None:
        """The literals that make up a Sum or Count constraint, if they are all here."""
        least, most = tally.extremes().sum(axis=0).tolist()
        steps = [
            most - least if tally.high is None else tally.high - least,
            most - least if tally.low is None else most - tally.low,
        ]
        needed = [(side, step) for side, step in enumerate(steps) if step < most - least]
        if not needed:
            return []
        if min(steps) < 0 or tally.counted not in self.measures:
            return None
        chain = self.find([cell.index for cell in tally.cells], self.measures.index(tally.counted))
        return None if chain is None else [int(self.first[chain + side]) + step for side, step in needed]

"""K: what the examples say about the literals of a bias, before any inference."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conacq.completion.clashes import minimal
from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Bias, Evaluator

NONE = -1
_STRIDE = 50
_STILL_LIVE = 0.85  # the share of an evaluator's literals that must be worth judging
_MOST_PARTS = 200  # of K, that wait to be joined and to lose their refuted literals


class Suspects(NamedTuple):
    """Clauses of K in flat arrays: a rejected example, a literal that it breaks, and the level there."""

    examples: Ints
    literals: Ints
    levels: Ints

    def where(self, chosen: Bools | Ints | slice) -> "Suspects":
        """Some of the entries."""
        return Suspects(*(column[chosen] for column in self))

    def beyond(self, bounds: Ints) -> "Suspects":
        """The entries that break some bounds, of which there is one for each literal of the bias."""
        breaks = self.levels > bounds[self.literals]
        return self if breaks.all() else self.where(breaks)


class ClauseBase:
    """Examples are numbered as they come, and read in batches by `update`.

    A literal here means that the target *states* the constraint. An accepted example refutes the bounds that
    it breaks, and a rejected one gives the clause of those that it breaks and that are still possible. All
    clauses are positive, so the evidence is consistent as long as none is empty.

    Attributes
    ----------
    specific, general
        The version space of each literal: the target's bound on its level lies from the one to the other. A
        bound at the top is no constraint.
    possible, refuted_by
        The literals with a bound that no example refutes, and the example that last loosened each.
    confirmed, confirmed_by
        The literals whose specific bound is given or alone in a clause, and the example behind each general
        one.
    unexplained
        The rejected examples whose clause is empty.
    open_suspects, clauses
        The clauses that no general bound satisfies, and the literals of each of those by example.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.examples: list[Ints] = []
        self.labels: list[bool] = []
        self.specific = _tightest(bias)
        self.possible = self.specific < bias.top
        self.refuted_by = np.full(bias.size, NONE, dtype=np.int32)
        self._parts = [Suspects(*np.zeros((3, 0), dtype=np.int32))]
        self._evaluator: Evaluator | None = None
        self._read = 0
        self._derive_anew()

    def add(self, values: Ints, valid: bool) -> None:
        """Take an example, to be read by the next `update`."""
        self.examples.append(values)
        self.labels.append(valid)

    def copy(self) -> "ClauseBase":
        """The same evidence, which later examples leave as it is."""
        twin = copy(self)
        twin.examples, twin.labels = self.examples.copy(), self.labels.copy()
        twin.specific, twin.refuted_by = self.specific.copy(), self.refuted_by.copy()
        return twin

    def stack(self, numbers: Ints) -> Ints:
        """Some examples, one a row."""
        rows = [self.examples[number] for number in numbers.tolist()]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(self.bias.problem.cells))

    def update(self) -> "ClauseBase":
        """Read the examples added since the last call."""
        if self._read < len(self.examples):
            twin = copy(self)
            twin._read_new()
            self.__dict__ = vars(twin)  # It changes in one step, so that a stop cannot leave it half changed.
        return self

    def _read_new(self) -> None:
        numbers = np.arange(self._read, len(self.examples))
        labels = np.array(self.labels[self._read :], dtype=bool)
        self._loosen(numbers[labels])
        new = self._clauses_of(numbers[~labels])
        vars(self).pop("suspects", None)
        self._parts, self._read = [*self._parts, *new], len(self.examples)
        if len(self._parts) > _MOST_PARTS:
            self._parts = [self.suspects]
        # A clause that a general bound satisfies stays satisfied, unless that bound is refuted.
        if labels.any() and (self.specific > self.general).any():
            self._derive_anew()
        else:
            opened = self.open_suspects.beyond(self.specific) if labels.any() else self.open_suspects
            self._derive(_joined([opened, *new]), [*self.clauses, *numbers[~labels].tolist()])

    def refit(self, bias: Bias) -> None:
        """Go on with a bias that differs in its fitted literals alone."""
        first, kept = self.update().bias.listed, self.suspects
        twin = copy(self)
        twin.bias, twin._evaluator = bias, None
        twin.specific = np.append(self.specific[:first], _tightest(bias)[first:])
        twin.possible = twin.specific < bias.top
        twin.refuted_by = np.append(self.refuted_by[:first], np.full(bias.size - first, NONE, dtype=np.int32))
        twin._loosen(np.flatnonzero(self.labels), first)
        new = twin._clauses_of(np.flatnonzero(np.logical_not(self.labels)), first)
        both = _joined([kept.where(kept.literals < first), *new])
        twin._parts, twin._evaluator = [both.where(np.argsort(both.examples, kind="stable"))], None
        del twin.suspects
        twin._derive_anew()
        self.__dict__ = vars(twin)

    @cached_property
    def suspects(self) -> Suspects:
        """All the clauses."""
        self._parts = [_joined(self._parts).beyond(self.specific)]
        return self._parts[0]

    def _live(self, first: int = 0) -> Evaluator:
        """For the possible and the known literals from `first` on. It is renewed once many are neither."""
        live = (self.possible | self.bias.given)[first:]
        if not self._evaluator or np.count_nonzero(live) < _STILL_LIVE * len(self._evaluator.literals):
            self._evaluator = Evaluator(self.bias, first + np.flatnonzero(live))
        return self._evaluator

    def _loosen(self, accepted: Ints, first: int = 0) -> None:
        """Raise the specific bounds to the levels of some accepted examples."""
        while len(accepted):
            live = self._live(first)
            own, accepted = accepted[: live.batch], accepted[live.batch :]
            levels = live.levels(self.stack(own), filled_only=True)
            highest = levels.max(axis=0)
            moved = np.flatnonzero(highest > self.specific[live.literals])
            self.refuted_by[live.literals[moved]] = own[levels[:, moved].argmax(axis=0)]
            self.specific[live.literals[moved]] = highest[moved]
            self.possible = self.specific < self.bias.top

    def _clauses_of(self, rejected: Ints, first: int = 0) -> list[Suspects]:
        if not len(rejected):
            return []
        live, clauses = self._live(first), []
        for batch in live.batches(len(rejected)):
            levels = live.levels(self.stack(rejected[batch]))
            rows, columns = np.nonzero(levels > self.specific[live.literals])
            entries = rejected[batch][rows], live.literals[columns], levels[rows, columns]
            clauses.append(Suspects(*(each.astype(self.specific.dtype) for each in entries)))
        return clauses

    def _derive_anew(self) -> None:
        self.general, self.unexplained = self.bias.stated, list[int]()
        self.confirmed_by = np.full(self.bias.size, NONE, dtype=np.int32)
        self._derive(self.suspects, [number for number in range(self._read) if not self.labels[number]])

    def _derive(self, suspects: Suspects, rejected: list[int]) -> None:
        """Tighten the general bounds by the clauses of some sorted rejections, and keep the open ones."""
        examples, literals, levels = suspects
        numbers = np.array(rejected, dtype=np.int64)
        starts, stops = examples.searchsorted(numbers), examples.searchsorted(numbers, side="right")
        self.unexplained = sorted([*self.unexplained, *numbers[starts == stops].tolist()])
        units = starts[stops == starts + 1]
        if len(units := units[levels[units] <= self.general[literals[units]]]):
            # Of several assignments to one place the last counts, so the tightest and earliest go last.
            units = units[np.lexsort((-examples[units], -levels[units]))]
            self.general, self.confirmed_by = self.general.copy(), self.confirmed_by.copy()
            self.general[literals[units]] = levels[units] - 1
            self.confirmed_by[literals[units]] = examples[units]
        self.confirmed = (self.general <= self.specific) & (self.general < self.bias.top)
        is_open = (starts < stops) & ~np.isin(numbers, suspects.beyond(self.general).examples)
        self.open_suspects = suspects if is_open.all() else suspects.where(is_open.repeat(stops - starts))
        spans = zip(*(each[is_open].tolist() for each in (numbers, starts, stops)), strict=True)
        self.clauses: dict[int, Ints] = {number: literals[start:stop] for number, start, stop in spans}

    @property
    def consistent(self) -> bool:
        """Whether some model fits the examples that have been read."""
        return not self.unexplained and not len(self._broken_known())

    def _broken_known(self) -> Ints:
        return np.flatnonzero(self.bias.given & (self.specific > self.bias.stated))

    def levels(self, values: Ints) -> Ints:
        """An assignment's level on each literal that is possible or known. No other is past its bound."""
        live, levels = self._live(), self.specific.copy()
        levels[live.literals] = live.levels(values)
        return levels

    def breaks(self, values: Ints) -> Bools:
        """The literals whose specific bound an assignment breaks."""
        return self.levels(values) > self.specific

    def rejects(self, values: Ints, general: Ints | None = None, telling: Bools | None = None) -> bool:
        """Whether every model that fits the evidence rejects an assignment, given `general` bounds.

        The `telling` literals are looked at first, which saves time if it keeps one in most clauses.
        """
        general = self.general if general is None else general
        bounded = np.flatnonzero(general < self.bias.top)
        if (self.bias.levels(values, bounded) > general[bounded]).any():
            return True
        # A few literals of each clause show that most clauses are not broken in full.
        left = self.open_suspects
        first = slice(0) if telling is None else telling[left.literals]
        for part in (first, slice(None, None, _STRIDE), slice(None)):
            examples, literals, needed = left.where(part)
            literals, places = np.unique(literals, return_inverse=True)
            kept = examples[self.bias.levels(values, literals)[places] < needed]
            left = left.where(np.isin(left.examples, kept, invert=True, kind="table"))
        return bool(len(left.examples))

    def witnesses(self, rejected: int) -> list[int]:
        """A minimal set of accepted examples that refutes all the refuted suspects of a rejected one."""
        loosened = np.flatnonzero(self.refuted_by != NONE)
        levels = self.bias.levels(self.examples[rejected], loosened)
        refuted = (levels > self.bias.bottom[loosened]) & (levels <= self.specific[loosened])
        numbers = np.unique(self.refuted_by[loosened[refuted]]).astype(np.int64)
        covers = self.bias.levels(self.stack(numbers), loosened[refuted], filled_only=True) >= levels[refuted]
        rows = np.argsort(-covers.sum(axis=1), kind="stable").tolist()
        return sorted(numbers[minimal(rows, lambda some: bool(covers[some].any(axis=0).all()))].tolist())

    def conflict(self) -> list[int]:
        """A minimal set of examples that no model fits together with the given constraints, or nothing."""
        if len(broken := self._broken_known()):
            return [int(self.refuted_by[broken[0]])]
        return sorted([self.unexplained[0], *self.witnesses(self.unexplained[0])]) if self.unexplained else []


def _joined(parts: Sequence[Suspects]) -> Suspects:
    return parts[0] if len(parts) == 1 else Suspects(*map(np.concatenate, zip(*parts, strict=True)))


def _tightest(bias: Bias) -> Ints:
    return np.where(bias.learned, bias.bottom, bias.stated)

"""K: what the examples say about the literals of a bias, before any inference."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from conacq.completion.clashes import minimal
from conacq.formulas.term import Bools, Ints
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Bias

NONE = -1
_STACKED = 1_000_000  # cells of examples that are held at once
_STRIDE = 50
_READ = 150_000  # cells that a block reads at once


class Suspects(NamedTuple):
    """Clauses of K in flat arrays: a rejected example, a literal that it breaks, and the level there."""

    examples: Ints
    literals: Ints
    levels: Ints

    def where(self, chosen: Bools | Ints | slice) -> "Suspects":
        """Some of the entries."""
        return Suspects(*(column[chosen] for column in self))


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
    suspects, open_suspects, clauses
        All the clauses, those that no general bound satisfies, and the literals of each of those by example.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.examples: list[Ints] = []
        self.labels: list[bool] = []
        self.specific = _tightest(bias)
        self.refuted_by = np.full(bias.size, NONE, dtype=np.int32)
        self.suspects = Suspects(*np.zeros((3, 0), dtype=np.int64))
        self._read = 0
        self._derive()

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
            self._learn(np.arange(self._read, len(self.examples)), 0)
        return self

    def refit(self, bias: Bias) -> None:
        """Go on with a bias that differs in its fitted literals alone."""
        first, twin = self.update().bias.listed, copy(self)
        twin.bias = bias
        twin.specific = np.append(self.specific[:first], _tightest(bias)[first:])
        twin.refuted_by = np.append(self.refuted_by[:first], np.full(bias.size - first, NONE, dtype=np.int32))
        twin.suspects = self.suspects.where(self.suspects.literals < first)
        twin._learn(np.arange(len(self.examples)), first)
        self.__dict__ = vars(twin)  # It changes in one step, so that a stop cannot leave it half changed.

    def _learn(self, numbers: Ints, first: int) -> None:
        """Take in what some examples say about the literals from `first` on."""
        valid = np.array([self.labels[number] for number in numbers.tolist()], dtype=bool)
        accepted, rejected = numbers[valid], numbers[~valid]
        for own, literals, levels in self._judged(accepted, first, filled_only=True):
            highest = levels.max(axis=0)
            if len(loosened := np.flatnonzero(highest > self.specific[literals])):
                self.refuted_by[literals[loosened]] = own[levels[:, loosened].argmax(axis=0)]
                self.specific[literals[loosened]] = highest[loosened]
        parts = [self.suspects]
        if len(accepted):
            parts = [self.suspects.where(self.suspects.levels > self.specific[self.suspects.literals])]
        for own, literals, levels in self._judged(rejected, first, filled_only=False):
            rows, columns = np.nonzero(levels > self.specific[literals])
            parts.append(Suspects(own[rows], literals[columns], levels[rows, columns]))
        self.suspects = Suspects(*map(np.concatenate, zip(*parts, strict=True)))
        if (np.diff(self.suspects.examples) < 0).any():
            self.suspects = self.suspects.where(np.argsort(self.suspects.examples, kind="stable"))
        self._read = len(self.examples)
        self._derive()

    def _judged(self, numbers: Ints, first: int, filled_only: bool) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Piece by piece: some of the examples, some possible literals from `first` on, and the levels.

        One block judges many examples at once, which is several times quicker than all blocks judging one.
        """
        bias, cells = self.bias, len(self.bias.problem.cells)
        for start in range(0, len(numbers), _STACKED // cells):
            own = numbers[start : start + _STACKED // cells]
            values, live = self.stack(own), first + np.flatnonzero(self.specific[first:] < bias.top[first:])
            for block, rows in bias.split(live, bias.blocks):
                batch = slice(0, 0)
                while batch.stop < len(own) and len(rows):
                    check_deadline()
                    count = _READ // (len(rows) * block.scopes.shape[1] + cells) + 1
                    batch, literals = slice(batch.stop, batch.stop + count), block.start + rows
                    yield own[batch], literals, block.levels(values[batch], rows, filled_only)
                    if batch.stop < len(own):
                        rows = rows[self.specific[literals] < bias.top[literals]]

    def _derive(self) -> None:
        examples, literals, levels = self.suspects
        lengths = np.bincount(examples, minlength=self._read)
        rejected = np.logical_not(self.labels[: self._read])
        self.unexplained: list[int] = np.flatnonzero(rejected & (lengths == 0)).tolist()
        self.general = self.bias.stated.copy()
        self.confirmed_by = np.full(self.bias.size, NONE, dtype=np.int32)
        units = np.flatnonzero(lengths[examples] == 1)
        units = units[levels[units] <= self.general[literals[units]]]
        # Of several assignments to one place the last counts, so the tightest and earliest go last.
        units = units[np.lexsort((-examples[units], -levels[units]))]
        self.general[literals[units]] = levels[units] - 1
        self.confirmed_by[literals[units]] = examples[units]
        self.possible = self.specific < self.bias.top
        self.confirmed = (self.general <= self.specific) & (self.general < self.bias.top)
        explained = np.zeros(self._read, dtype=bool)
        explained[examples[levels > self.general[literals]]] = True
        self.open_suspects = self.suspects.where(~explained[examples]) if explained.any() else self.suspects
        ends = lengths.cumsum()
        numbers = np.flatnonzero((lengths > 0) & ~explained).tolist()
        self.clauses: dict[int, Ints] = {k: literals[ends[k] - lengths[k] : ends[k]] for k in numbers}

    @property
    def consistent(self) -> bool:
        """Whether some model fits the examples that have been read."""
        return not self.unexplained and not len(self._broken_known())

    def _broken_known(self) -> Ints:
        return np.flatnonzero(self.bias.given & (self.specific > self.bias.stated))

    def levels(self, values: Ints) -> Ints:
        """An assignment's level on each literal that is possible or known, and else the specific bound."""
        live, levels = np.flatnonzero(self.possible | self.bias.given), self.specific.copy()
        levels[live] = self.bias.levels(values, live)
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


def _tightest(bias: Bias) -> Ints:
    return np.where(bias.learned, bias.bottom, bias.stated)

"""K: what the examples say about the literals of a bias, before any inference."""

from copy import copy

import numpy as np

from conacq.problems.expression import Bools, Ints
from conacq.version_space.bias import Bias

NONE = -1


class ClauseBase:
    """Examples are numbered as they come, and read in batches by `update`.

    A literal here means that the target *states* the constraint. An accepted example refutes the literals
    that it breaks, and a rejected one gives the clause of those that it breaks and that are still possible.
    All clauses are positive, so the evidence is consistent as long as none is empty.

    Attributes
    ----------
    possible, refuted_by
        The literals that no example refutes, and for the others the first example that does.
    confirmed, confirmed_by
        The literals that are given or alone in a clause, and the example behind that clause.
    clauses
        By example, the clauses that hold no confirmed literal.
    unexplained
        The rejected examples whose clause is empty.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.examples: list[Ints] = []
        self.labels: list[bool] = []
        self.possible = np.ones(bias.size, dtype=bool)
        self.refuted_by = np.full(bias.size, NONE, dtype=np.int32)
        self.confirmed = bias.given.copy()
        self.confirmed_by = np.full(bias.size, NONE, dtype=np.int32)
        self.clauses: dict[int, Ints] = {}
        self.unexplained: list[int] = []
        self._read = 0

    def add(self, values: Ints, valid: bool) -> None:
        self.examples.append(values)
        self.labels.append(valid)

    def copy(self) -> "ClauseBase":
        """The same evidence, which later examples leave as it is."""
        twin = copy(self)
        vars(twin).update({name: copy(part) for name, part in vars(self).items() if part is not self.bias})
        return twin

    def stack(self, numbers: Ints) -> Ints:
        """Some examples, one a row."""
        rows = [self.examples[number] for number in numbers.tolist()]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(self.bias.problem.cells))

    def update(self) -> "ClauseBase":
        """Read the examples added since the last call."""
        if self._read < len(self.examples):
            numbers = np.arange(self._read, len(self.examples))
            valid = np.array(self.labels[self._read :])
            changed = self._refute(numbers[valid])
            changed |= self._add_clauses(numbers[~valid])
            if changed:
                self._shorten()
            self._read = len(self.examples)
        return self

    def _refute(self, numbers: Ints) -> bool:
        changed = False
        while len(numbers):
            live = np.flatnonzero(self.possible)
            batch = next(self.bias.batches(len(numbers), len(live)))
            broken = self.bias.broken(self.stack(numbers[batch]), live, filled_only=True)
            hit = broken.any(axis=0)
            self.refuted_by[live[hit]] = numbers[broken[:, hit].argmax(axis=0)]
            self.possible[live[hit]] = False
            changed |= bool(hit.any())
            numbers = numbers[batch.stop :]
        return changed

    def _add_clauses(self, numbers: Ints) -> bool:
        changed = False
        live = np.flatnonzero(self.possible)
        for batch in self.bias.batches(len(numbers), len(live)):
            broken = self.bias.broken(self.stack(numbers[batch]), live)
            fresh = ~broken[:, self.confirmed[live]].any(axis=1)
            for number, row in zip(numbers[batch][fresh].tolist(), broken[fresh], strict=True):
                self.clauses[number] = clause = live[row]
                changed |= len(clause) < 2
        return changed

    def _shorten(self) -> None:
        shortened = {number: clause[self.possible[clause]] for number, clause in self.clauses.items()}
        for number, clause in shortened.items():
            if not len(clause):
                self.unexplained.append(number)
            elif len(clause) == 1 and not self.confirmed[clause[0]]:
                self.confirmed[clause], self.confirmed_by[clause] = True, number
        self.clauses = {
            number: clause
            for number, clause in shortened.items()
            if len(clause) and not self.confirmed[clause].any()
        }

    @property
    def consistent(self) -> bool:
        return not self.unexplained and not (self.confirmed & ~self.possible).any()

    def breaks(self, values: Ints) -> Bools:
        """The possible literals that an assignment breaks."""
        live = np.flatnonzero(self.possible)
        flags = np.zeros(self.bias.size, dtype=bool)
        flags[live[self.bias.broken(values, live)]] = True
        return flags

    def rejects(self, broken: Bools) -> bool:
        """Whether every model that fits the evidence states one of the `broken` literals."""
        return bool((broken & self.confirmed).any()) or any(
            broken[clause].all() for clause in self.clauses.values()
        )

    def witnesses(self, rejected: int) -> list[int]:
        """A minimal set of accepted examples that refutes all the refuted suspects of a rejected one."""
        refuted = np.flatnonzero(~self.possible)
        suspects = refuted[self.bias.broken(self.examples[rejected], refuted)]
        numbers = np.unique(self.refuted_by[suspects]).astype(np.int64)
        covers = self.bias.broken(self.stack(numbers), suspects, filled_only=True)
        depth = covers.sum(axis=0)
        needed = []
        for row in np.argsort(covers.sum(axis=1), kind="stable"):
            if (depth[covers[row]] > 1).all():
                depth -= covers[row]
            else:
                needed.append(int(numbers[row]))
        return sorted(needed)

    def conflict(self) -> list[int]:
        """A minimal set of examples that no model fits together with the given constraints, or nothing."""
        lost = np.flatnonzero(self.confirmed & ~self.possible)
        if (given := lost[self.bias.given[lost]]).size:
            return [int(self.refuted_by[given[0]])]
        rejected = [*self.unexplained, *self.confirmed_by[lost].tolist()]
        return sorted([min(rejected), *self.witnesses(min(rejected))]) if rejected else []

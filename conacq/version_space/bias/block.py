"""The candidates of one kind, as arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

from conacq.formulas.term import Bools, Ints
from conacq.problems.constraint import Constraint


class Block(ABC):
    """Literal ``start + row`` says that an integer, the *level* of ``scopes[row]``, is at most some bound.

    The level runs from `bottom` to `top`. The bounds on it are a chain in which each implies the next, so the
    chain is never written out. A relation has level 1 where it is broken, and so has the one bound 0.
    A row that is not `learned` is there only for a known constraint to bound.
    """

    start: int
    scopes: Ints
    bottom: Ints
    top: Ints
    learned: Bools

    @cached_property
    def stop(self) -> int:
        return self.start + len(self.scopes)

    @abstractmethod
    def levels(self, values: Ints, rows: Ints, filled_only: bool) -> Ints:
        """For each assignment, the levels that some rows are sure to reach.

        With `filled_only`, a row with an empty cell is at its bottom.
        """

    @abstractmethod
    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        """The constraints that the levels of some rows are at most their bounds."""

    @abstractmethod
    def title(self) -> str:
        """What its literals have in common, in words."""

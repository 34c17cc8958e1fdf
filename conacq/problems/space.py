"""An instance, with the groups of cells that its rules are likely to be about."""

from functools import cached_property

from conacq.formulas.term import Term
from conacq.problems.groups import regular_groups
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection
from conacq.problems.variables import Cell


class Space(Instance):
    """Where the kinds look for rules.

    Attributes
    ----------
    groups
        The user's own sets of cells.
    words, broad
        The kinds that the language names, and whether it holds the default language.
    reserved
        The codes that are facts, such as leave: a solver neither hands them out nor takes them away.
    """

    groups: tuple[tuple[Cell, ...], ...] = ()
    words: tuple[str, ...] = ()
    broad = False
    reserved: frozenset[int] = frozenset()

    @cached_property
    def selections(self) -> list[Selection]:
        """The sets of cells that a rule is likely to be about, the most usual first."""
        return regular_groups(self, self.groups)

    def meaning(self, formula: Term) -> Term:
        """What a formula says here, which is the formula itself unless a subclass reads more into it."""
        return formula

    def sentence(self, formula: Term) -> str | None:
        """A rule in the words of a subclass, if it has its own for it."""
        return None

"""Which families are worth probing, and when one has passed enough probes to be taken on trust."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from conacq.formulas.term import EMPTY, Bools
from conacq.problems.constraint import Constraint
from conacq.version_space.bias import Proposal
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.proposals import has_room


class Trust:
    """A family stands until one of its literals is refuted.

    It is *due* for probes if the solutions suggest it, if it is made of AllDifferents, or once answers have
    confirmed two of its literals. The literals of all such families are `regular`.
    """

    def __init__(
        self,
        beliefs: Beliefs,
        settings: Settings,
        parameters: Parameters,
        suggested: list[Proposal],
        others: list[Proposal],
    ) -> None:
        self._beliefs, self._base, self._parameters = beliefs, beliefs.base, parameters
        self._first_answer, self._partial = settings.examples, settings.partial
        self._proposed = {*suggested, *(family for family in others if has_room(family))}
        self.suggested, self._standing = suggested, [*suggested, *others]
        space = math.prod(len(cell.codes) for cell in beliefs.bias.problem.cells)
        self.exhaustive = settings.exhaustive or space <= parameters.small_space
        self._singles: set[Proposal] = set()
        self._probes: dict[Proposal, set[int]] = defaultdict(set)  # their numbers in the clause base
        self.trusted: list[Proposal] = []
        self.due: list[Proposal] = []
        self._live: list[Proposal] = []
        self.regular = self._answered = beliefs.flags([])
        self.refuted: list[tuple[Constraint, int]] = []
        self._find_earlier_probes()

    def flags(self, families: Iterable[Proposal]) -> Bools:
        flags = np.zeros(self._beliefs.bias.size, dtype=bool)
        for family in families:
            flags[family.literals] = True
        return flags

    def stands(self, family: Proposal) -> bool:
        return bool(self._base.possible[family.literals].all())

    def refutations(self) -> list[tuple[Constraint, int]]:
        """The proposed groups that fell first in each family, each with the number of that answer."""
        refuted = self.refuted.copy()
        for family in self._standing:
            if family in self._proposed and family not in self._singles and not self.stands(family):
                numbers = self._base.refuted_by[family.literals]
                first = int(numbers[numbers >= 0].min())
                groups = family.broken_by(self._base.examples[first])
                refuted += [(group, first) for group in groups]
        return refuted

    def review(self) -> None:
        """Drop the families that answers have refuted, and the trust that is no longer earned."""
        self._answered = self._base.update().confirmed_by >= self._first_answer
        self.refuted = self.refutations()
        self._standing = list(filter(self.stands, self._standing))
        self._live = [family for family in self._standing if self._is_promising(family, self._answered)]
        self.regular = self.flags(self._live)
        for family in list(self.trusted):
            if not self.stands(family) or not self._has_earned(family):
                self.trusted.remove(family)

    def promote(self) -> bool:
        """Trust the first due family that has earned it. False if there is none."""
        beliefs, confirmed = self._beliefs, self._answered & ~self._beliefs.assumed
        self.due = [
            f for f in self._live if beliefs.open[f.literals].any() and self._is_promising(f, confirmed)
        ]
        for family in () if self.exhaustive else self.due:
            if self._has_earned(family) and not self._is_nearly_proved(family):
                self.trusted.append(family)
                return True
        return False

    def expect(self, family: Proposal) -> None:
        """Count the next answer as a probe of this family."""
        self._probes[family].add(len(self._base.examples))

    def withdraw(self) -> None:
        """Take nothing on trust from now on."""
        self.exhaustive, self.trusted = True, []

    def propose_single(self, literal: int) -> None:
        """Let a literal that no answer singles out earn trust as a family of its own."""
        family = Proposal(np.array([literal]))
        self._singles.add(family)
        self._proposed.add(family)
        self._standing.append(family)

    def _is_promising(self, family: Proposal, confirmed: Bools) -> bool:
        return family in self._proposed or int(confirmed[family.literals].sum()) > 1

    def _is_nearly_proved(self, family: Proposal) -> bool:
        """Whether a few more partial probes would confirm the rest. A literal in a clause may resist."""
        opened = family.literals[self._beliefs.open[family.literals]]
        if not self._partial or len(opened) > self._parameters.few_open:
            return False
        return not any(np.isin(opened, clause).any() for clause in self._base.clauses.values())

    def _has_earned(self, family: Proposal) -> bool:
        """Count the "no" answers that fall on the family, and that nothing else in the model explains."""
        earlier = self.trusted[: self.trusted.index(family)] if family in self.trusted else self.trusted
        members = self.flags([family])
        own = members & ~self.flags(earlier)
        others = (self.flags(self.trusted) | self._beliefs.proved) & ~members
        passed = int(np.count_nonzero(self._answered & own))
        for number in self._probes[family] & self._base.clauses.keys():
            clause = self._base.clauses[number]
            if own[clause].any() and not others[clause].any():
                passed += 1
        if family in self._singles:
            return passed >= self._parameters.single_probes
        return passed >= self._parameters.probes and self._luck(family) ** passed <= self._parameters.risk

    def _luck(self, family: Proposal) -> float:
        """The chance that a probe passes anyway: how often the relation holds outside the families."""
        own = self._base.bias.block_of(int(family.literals[0]))
        block = slice(own.start, own.stop)
        true = np.count_nonzero(self._base.confirmed[block] & ~self.regular[block])
        return float(true / (true + np.count_nonzero(~self._base.possible[block]) + 2))

    def _find_earlier_probes(self) -> None:
        """Find the probes in a journal: they broke a family on its own cells, or after a first solution."""
        base, first = self._base, self._first_answer
        if not self._partial:
            first = max(first, base.labels.index(True) if True in base.labels else len(base.labels))
        standing = list(filter(self.stands, self._standing))
        for number, clause in (entry for entry in base.clauses.items() if entry[0] >= first):
            if self._partial:
                filled = np.count_nonzero(base.examples[number] != EMPTY)
                clause = clause[[len(base.bias.cells(literal)) == filled for literal in clause.tolist()]]
            flags = self._beliefs.flags(clause)
            if family := next((family for family in standing if flags[family.literals].any()), None):
                self._probes[family].add(number)

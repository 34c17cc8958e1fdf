"""Which families are worth probing, and when one has passed enough probes to be taken on trust."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from conacq.constraints import EMPTY, Constraint
from conacq.problems.expression import Bools, Floats
from hybrid.method import Settings
from hybrid.relations.beliefs import Beliefs
from hybrid.selection.families import Family

PROBES = 20
PROBES_ALONE = 5  # for a literal that is probed as a family of its own
RISK = 1e-4  # that the probes all pass, if a family's literals are true no more often than their like
TINY_SPACE = 5_000  # assignments; among so few, much holds on a sample by chance, and proofs are cheap
FEW = 5  # so many open literals are proved rather than trusted


class Trust:
    """A family stands until one of its literals is refuted.

    It is *due* for probes if the solutions suggest it, if it is made of AllDifferents, or once two of its
    literals are confirmed. All this follows from the evidence, so a resumed run trusts the same families.

    `hoped` literals are assumed as well, but only to steer questions away from them for a while.
    """

    def __init__(
        self, beliefs: Beliefs, settings: Settings, families: Iterable[Family], suggested: list[Family]
    ) -> None:
        self._beliefs, self._base, self._settings = beliefs, beliefs.base, settings
        alive = [family for family in families if family not in suggested and self._survived_examples(family)]
        alive.sort(key=lambda family: -len(family.literals))
        self._proposed = {*suggested, *(family for family in alive if family.has_room(beliefs.bias))}
        self._suggested, self._standing = suggested, [*suggested, *alive]
        space = math.prod(len(cell.codes) for cell in beliefs.bias.problem.cells)
        self.exhaustive = settings.exhaustive or space <= TINY_SPACE
        self._adopted: set[Family] = set()
        self._probes: dict[Family, list[int]] = defaultdict(list)  # their numbers in the clause base
        self.trusted: list[Family] = []
        self.due: list[Family] = []
        self.refuted: list[tuple[Constraint, int]] = []
        self.regular, self.hoped = np.zeros((2, beliefs.bias.size), dtype=bool)
        self._credit_earlier_answers()

    def _survived_examples(self, family: Family) -> bool:
        by = self._base.refuted_by[family.literals]
        return not ((by >= 0) & (by < self._settings.examples)).any()

    @property
    def assumed(self) -> Bools:
        return self.flags(self.trusted)

    @property
    def likely(self) -> Bools:
        """The literals for which the solutions speak, whether or not probes do."""
        return self.flags(family for family in self._suggested if family in self._standing)

    def update(self) -> None:
        """Take in the answers so far, and set what the beliefs assume."""
        base, beliefs = self._base.update(), self._beliefs
        for family in [f for f in self._standing if not base.possible[f.literals].all()]:
            self._fall(family)
        asked = base.confirmed & (base.confirmed_by >= self._settings.examples)
        live = [f for f in self._standing if f in self._proposed or np.count_nonzero(asked[f.literals]) > 1]
        self.regular = self.flags(live)
        for family in list(self.trusted):
            if family not in self._standing or not self._has_earned(family, asked):
                self.trusted.remove(family)
        self.hoped = self.hoped & base.possible & ~base.confirmed
        beliefs.assume(self.assumed | self.hoped)
        self.due = []
        for family in live:
            own = family.literals
            if beliefs.open[own].any() and (
                family in self._proposed or np.count_nonzero(asked[own] & ~beliefs.assumed[own]) > 1
            ):
                if self._has_earned(family, asked) and self._may_trust(family):
                    self.trusted.append(family)
                    beliefs.assume(self.assumed | self.hoped)
                else:
                    self.due.append(family)

    def expect(self, family: Family) -> None:
        """Count the next answer as a probe of this family."""
        self._probes[family].append(len(self._base.examples))

    def hope(self, literals: Bools) -> None:
        self.hoped = literals
        self.update()

    def withdraw(self) -> None:
        """Take nothing on trust from now on."""
        self.exhaustive, self.trusted = True, []
        self.update()

    def adopt(self, literal: int) -> None:
        """Let a literal that no answer singles out earn trust as a family of its own."""
        family = Family([np.array([literal])])
        self._adopted.add(family)
        self._proposed.add(family)
        self._standing.append(family)
        self.update()

    def floor(self) -> Floats:
        """For each literal, the least chance that its families give it."""
        floor = np.zeros(self._beliefs.bias.size)
        for family in self.due:
            passed = int(self._base.confirmed[family.literals].sum())
            least = 0.9 if family in self._suggested else passed / (passed + 3)
            floor[family.literals] = np.maximum(floor[family.literals], least)
        return floor

    def flags(self, families: Iterable[Family]) -> Bools:
        flags = np.zeros(self._beliefs.bias.size, dtype=bool)
        for family in families:
            flags[family.literals] = True
        return flags

    def _fall(self, family: Family) -> None:
        self._standing.remove(family)
        if family in self._proposed and family not in self._adopted:
            by = self._base.refuted_by[family.literals]
            first = int(by[by >= 0].min())
            fallen = family.constraints(self._beliefs.bias, self._base.refuted_by == first)
            self.refuted += [(constraint, first) for constraint in fallen]

    def _may_trust(self, family: Family) -> bool:
        """Not if a few more probes would prove it."""
        if self.exhaustive:
            return False
        opened = family.literals[self._beliefs.open[family.literals]]
        if len(opened) > FEW or not self._settings.partial:
            return True
        flags = self._beliefs.flags(opened)
        return any(flags[clause].any() for clause in self._base.clauses.values())

    def _has_earned(self, family: Family, asked: Bools) -> bool:
        """Count the "no" answers that fall on the family, and that nothing else in the model explains."""
        place = self.trusted.index(family) if family in self.trusted else len(self.trusted)
        members = self.flags([family])
        own = members & ~self.flags(self.trusted[:place])
        others = (self.assumed | self._beliefs.proved) & ~members
        passed = int(np.count_nonzero(asked & own)) + sum(
            bool(own[clause].any() and not others[clause].any())
            for clause in map(self._base.clauses.get, set(self._probes[family]))
            if clause is not None
        )
        if family in self._adopted:
            return passed >= PROBES_ALONE
        return passed >= PROBES and passed >= self._needed(family)

    def _credit_earlier_answers(self) -> None:
        """Find the probes in a journal: they broke a family on its own cells, or after a first solution."""
        base = self._base
        solved = base.labels.index(True) if True in base.labels else len(base.labels)
        first = max(self._settings.examples, 0 if self._settings.partial else solved)
        standing = [family for family in self._standing if base.possible[family.literals].all()]
        for number, clause in (entry for entry in base.clauses.items() if entry[0] >= first):
            cells = np.count_nonzero(base.examples[number] != EMPTY)
            if self._settings.partial:
                clause = clause[[len(base.bias.cells(literal)) == cells for literal in clause.tolist()]]
            flags = self._beliefs.flags(clause)
            for family in islice((family for family in standing if flags[family.literals].any()), 1):
                self._probes[family].append(number)

    def _needed(self, family: Family) -> float:
        """Probes say little about a family whose relation often holds outside the families too."""
        if family.grouping is None:
            return 0
        block = slice(family.grouping.block.start, family.grouping.block.stop)
        true = np.count_nonzero(self._base.confirmed[block] & ~self.regular[block])
        false = np.count_nonzero(~self._base.possible[block])
        return math.log(RISK) / math.log((true + 0.1) / (true + false + 2))

"""What was learned of a team's rosters."""

from collections.abc import Iterator

import msgspec

from conacq.rosters.kinds import AnyRule, OneShift
from conacq.rosters.team import Team
from conacq.rosters.workload import Workload
from conacq.rules.account import Standing


class Finding(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A rule with its evidence in words, its `strength` in nats, and the first places that break it."""

    rule: AnyRule
    comment: str = ""
    standing: Standing = Standing.GIVEN
    evidence: str = ""
    strength: float = 0
    exceptions: tuple[str, ...] = ()


class RosterModel(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A roster is valid if it keeps the `rules`. One that is filled in also follows the others where it can.

    Attributes
    ----------
    periods
        How many it was learned from.
    habits
        What a person said is usual, and no rule.
    undecided
        What the history keeps, or nearly keeps, with too little evidence for a rule.
    """

    team: Team
    workload: Workload
    periods: int
    rules: tuple[Finding, ...]
    habits: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    questions: int = 0

    @property
    def doubles(self) -> bool:
        """Whether someone may be given two shifts on one day."""
        return self.workload.doubles and OneShift() not in (each.rule for each in self.rules)

    def findings(self) -> Iterator[Finding]:
        yield from (*self.rules, *self.habits, *self.undecided)

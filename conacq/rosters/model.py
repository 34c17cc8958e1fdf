"""What was learned of a team's rosters."""

from collections.abc import Iterator

import msgspec

from conacq.kinds.constraint import Constraint
from conacq.rosters.grid import Grid
from conacq.rosters.kinds import AnyRule, OneShift
from conacq.rosters.team import Team
from conacq.rosters.workload import Workload
from conacq.rules.account import Account, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule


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
    set_aside
        The periods that were taken to be faulty.
    """

    team: Team
    workload: Workload
    periods: int
    rules: tuple[Finding, ...]
    habits: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()
    questions: int = 0
    status: str = "incomplete"

    @property
    def doubles(self) -> bool:
        """Whether someone may be given two shifts on one day."""
        return self.workload.doubles and OneShift() not in (each.rule for each in self.rules)

    def findings(self) -> Iterator[Finding]:
        yield from (*self.rules, *self.habits, *self.undecided)

    def grounded(self) -> tuple[Problem, list[Rule], Account]:
        """The rules as formulas about the last period, with their account."""
        grid, rules = Grid(self.team), []
        support: dict[Constraint, Support] = {}
        for finding in self.rules:
            for formula in finding.rule.formulas(grid):
                rules.append(rule := Rule.read(formula, grid.problem.notation, finding.comment))
                support |= dict.fromkeys(rule.constraints, Support(finding.standing, self.periods))
        undecided = tuple(each.comment for each in self.undecided)
        account = Account(
            self.status,
            self.periods,
            0,
            self.questions,
            tuple(support.values()),
            undecided=undecided,
            habits=tuple(text for each in self.habits for text in each.rule.formulas(grid)),
            notes=self.notes,
        )
        return grid.problem, [rule for rule in rules if rule.constraints], account

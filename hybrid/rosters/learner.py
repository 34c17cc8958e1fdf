"""Choose among the proposals: for everyone first, then for each group, and then for each person."""

import math
from collections.abc import Iterable, Sequence

import msgspec

from conacq.rosters.entailment import entails
from conacq.rosters.faults import faults
from conacq.rosters.kinds import AnyRule
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.period import Period
from conacq.rosters.stating import restated
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline
from conacq.rosters.workload import Workload
from conacq.rules.account import Standing
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from hybrid.rosters.amounts import Amounts
from hybrid.rosters.bans import bans, one_shift
from hybrid.rosters.cover import covers, group_covers
from hybrid.rosters.proposal import PARAMETERS, Proposal
from hybrid.rosters.successions import successions

_EXCEPTIONS_NAMED = 5
_OUT_OF_TIME = "The time limit was reached before all the proposed rules were tried."
_APART = "A rule that every period keeps is broken where two periods meet, so they were learned from apart."
_UNCUT = (
    "The table is not cut into periods, so no total for a period is learned; --period says how long one is."
)


def history_of(team: Team, periods: Sequence[Period]) -> Timeline:
    """The periods as one timeline. They join up, unless each was planned without a look at the last."""
    lengths = [len(each.days) for each in periods if each.whole]
    gaps = any(
        not each.sure[..., each.codes.index(shift)].any(axis=0).all()
        for each in periods
        for shift in team.shifts
    )
    team = msgspec.structs.replace(team, lengths=(min(lengths), max(lengths)) if lengths else (), gaps=gaps)
    joined, apart = (Timeline(msgspec.structs.replace(team, joined=each), periods) for each in (True, False))
    return joined if periods[0].dated and not _planned_apart(joined, apart) else apart


def _planned_apart(joined: Timeline, apart: Timeline) -> bool:
    """Whether the rules that break where periods meet outweigh the evidence that the others gain there.

    One such rule may be a coincidence, which must not hide the ends of the periods from all the others.
    """
    within = _significant(apart)
    lost = sum(each.gain for each in within if not each.exceptions and faults([each.rule], joined))
    across = {(each.rule, each.exceptions): each.nats for each in _significant(joined)} if lost else {}
    won = sum(max(across.get((each.rule, each.exceptions), 0) - each.nats, 0) for each in within)
    return lost > won + PARAMETERS.margin + PARAMETERS.variant_cost


def _significant(history: Timeline) -> list[Proposal]:
    proposals = [*Amounts(history)((), 0), *successions(history, (), 0, (), 2)]
    return [each for each in proposals if each.is_significant]


def exceptions(rule: AnyRule, history: Timeline) -> list[str]:
    """The places in a history that break a rule."""
    return [
        f"{history.periods[each.period(history)].source}: {each.place(history)}"
        for each in faults([rule], history)
    ]


class RosterLearner:
    """`kept` has the rules so far, and `undecided` what was proposed with less evidence or with exceptions.

    `implied` has the rules that were left out only because the kept ones entail them.
    Up to `tolerance` periods may be faulty. Their numbers are `set_aside`.
    """

    def __init__(self, history: Timeline, tolerance: int = 0) -> None:
        self.history, self._tolerance, self._workload = history, tolerance, Workload.of(history)
        self.kept: list[Proposal] = []
        self.undecided: list[Proposal] = []
        self.implied: list[AnyRule] = []
        self.set_aside: set[int] = set()
        self._seen: set[AnyRule] = set()

    def run(self, until: float = math.inf) -> RosterModel:
        """The model, or as much of it as is found by the moment `until`."""
        try:
            with deadline(until):
                self._choose()
        except OutOfTime:
            return self._model([_OUT_OF_TIME])
        return self._model([])

    def _choose(self) -> None:
        history, amounts = self.history, Amounts(self.history)
        group_cost, person_cost = (1 + math.log(len(each) or 1) for each in (history.groups, history.people))
        self._consider([*one_shift(history), *bans(history)])
        self._consider(covers(history, (), 0))
        self._consider(group_covers(history, group_cost))
        for who, cost in [((), 0.0), *(((label,), group_cost) for label in history.groups)]:
            self._consider(amounts(who, cost))
            for days in (2, 3):
                self._consider(successions(history, who, cost, self.rules, days))
        for name in history.people:
            self._consider(amounts((name,), person_cost))
        for proposal in sorted(self.kept, key=lambda each: -each.cost):
            if self._follows(proposal.rule, [rule for rule in self.rules if rule != proposal.rule]):
                self.kept.remove(proposal)
                self.implied.append(proposal.rule)

    @property
    def rules(self) -> list[AnyRule]:
        return [each.rule for each in self.kept]

    def _follows(self, rule: AnyRule, premises: Sequence[AnyRule]) -> bool:
        return entails(self.history.team, premises, rule, self._workload.doubles)

    def _consider(self, proposals: Iterable[Proposal]) -> None:
        for proposal in sorted(proposals, key=lambda each: (each.cost, -each.nats)):
            check_deadline()
            if (proposal := self._widest(proposal)).rule in self.rules:
                continue
            if proposal.is_significant and self._is_tolerated(proposal):
                self.undecided = [each for each in self.undecided if each.rule != proposal.rule]
                if self._follows(proposal.rule, self.rules):
                    self.implied.append(proposal.rule)
                else:
                    self.kept.append(proposal)
            elif proposal.rule not in self._seen and self._is_notable(proposal):
                self.undecided.append(proposal)
            self._seen.add(proposal.rule)

    def _widest(self, proposal: Proposal) -> Proposal:
        """A group's evidence counts for the same rule about everyone, or a person's about their group."""
        rule, staff = proposal.rule, self.history.team.staff
        own = [f"{column}: {value}" for name in rule.who for column, value in staff.get(name, {}).items()]
        wider = [
            rule.changed(who=who)
            for who in [(), *((label,) for label in own)]
            if rule.personal and rule.who and not proposal.exceptions
        ]
        exact = {each.rule for each in self.undecided if each.exceptions}
        return next(
            (proposal._replace(rule=each) for each in wider if each in self._seen and each not in exact),
            proposal,
        )

    def _is_notable(self, proposal: Proposal) -> bool:
        """Whether a new roster should follow it. A rule for everyone may be true with no evidence at all."""
        if proposal.exceptions:
            return proposal.is_significant
        if proposal.is_least_cover:
            return True
        return proposal.nats >= PARAMETERS.notable_share * proposal.cost or (
            not proposal.rule.who and proposal.rule.personal
        )

    def _is_tolerated(self, proposal: Proposal) -> bool:
        if not proposal.exceptions:
            return True
        faulty = self.set_aside | {
            each.period(self.history) for each in faults([proposal.rule], self.history)
        }
        if len(faulty) <= self._tolerance:
            self.set_aside = faulty
        return self.set_aside == faulty

    def finding(self, rule: AnyRule, standing: Standing = Standing.LIKELY, nats: float = 0) -> Finding:
        history = self.history
        return Finding(
            rule,
            rule.sentence(history.team),
            standing,
            rule.evidence(history),
            round(nats, 1),
            tuple(exceptions(rule, history)[:_EXCEPTIONS_NAMED]),
        )

    def _model(self, notes: list[str]) -> RosterModel:
        team = self.history.team
        if not team.lengths:
            notes.append(_UNCUT)
        if not team.joined and self.history.periods[0].dated:
            notes.append(_APART)
        undecided = sorted(self.undecided, key=lambda each: -each.gain)
        return RosterModel(
            team,
            self._workload,
            len(self.history.periods),
            tuple(map(self.finding, restated(self.rules, team))),
            undecided=tuple(self.finding(each.rule, nats=each.nats) for each in undecided),
            notes=tuple(notes),
            set_aside=tuple(self.history.periods[number].source for number in sorted(self.set_aside)),
        )

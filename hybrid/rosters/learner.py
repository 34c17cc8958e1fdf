"""The candidates of a roster's history: for everyone first, then for each group and each person."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from conacq.completion.entailment import follows
from conacq.errors import InputError
from conacq.formulas.term import EMPTY
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import DaysOffTogether
from conacq.rosters.forms.windows import Window
from conacq.rosters.history import History
from conacq.rosters.period import Period, periods_of
from conacq.rosters.stating import by_the_able, merged, restated
from conacq.rosters.team import group_label
from conacq.rosters.workload import workload_of
from conacq.rules.account import Standing, Support
from conacq.rules.rule import UNDECIDED_WEIGHT, Rule
from conacq.solving.cpsat import check_deadline, deadline
from hybrid.observed import Observed, Suggested, exceptions
from hybrid.rosters.amounts import Amounts
from hybrid.rosters.bans import bans, one_shift
from hybrid.rosters.cover import covers, filled_posts, group_covers
from hybrid.rosters.finding import PARAMETERS, Finding
from hybrid.rosters.habits import habits
from hybrid.rosters.kinds import general_kinds
from hybrid.rosters.overlap import Overlap
from hybrid.rosters.pairs import pairs
from hybrid.rosters.slips import Slips
from hybrid.rosters.successions import successions
from hybrid.rosters.windows import windows
from hybrid.selection.generaliser import Generaliser

_EXCEPTIONS_NAMED = 5
_APART = "A rule that every period keeps is broken where two periods meet, so they were learned from apart."
_UNCUT = (
    "The table is not cut into periods, so no total for a period is learned; --period says how long one is."
)


def with_own_past(instances: Sequence[Observed]) -> list[Observed]:
    """The periods as they were planned: joined up, unless each was planned without a look at the last."""
    for each in instances:
        if len(each.accepted) != 1 or EMPTY in each.accepted:
            raise InputError("a period of a roster needs one solution, with every cell filled")
    joined = history_of(instances)
    periods = periods_of(joined.team.changed(joined=False), [each.roster for each in joined.periods])
    apart = []
    for period, each in zip(periods, instances, strict=True):
        given = [own._replace(values=period.encode(each.problem.decode(own.values))) for own in each.given]
        apart.append(Observed(period, given))
    is_apart = not periods[0].roster.dated or _planned_apart(joined, history_of(apart))
    return apart if is_apart else list(instances)


def history_of(instances: Sequence[Observed]) -> History:
    """Some periods with their solutions."""
    periods = [each.problem for each in instances if isinstance(each.problem, Period)]
    return History(periods, [each.accepted[0] for each in instances])


def _planned_apart(joined: History, apart: History) -> bool:
    """Whether the rules that break where periods meet outweigh the evidence that the others gain there.

    One such rule may be a coincidence, which must not hide the ends of the periods from all the others.
    """
    within = _significant(apart)
    lost = sum(each.gain for each in within if not each.exceptions and not joined.kept(each.rule).all())
    across = {(each.rule, each.exceptions): each.nats for each in _significant(joined)} if lost else {}
    won = sum(max(across.get((each.rule, each.exceptions), 0) - each.nats, 0) for each in within)
    return lost > won + PARAMETERS.margin + PARAMETERS.variant_cost


def _significant(history: History) -> list[Finding]:
    findings = [*Amounts(history)((), 0), *successions(history, (), 0, (), 2)]
    return [each for each in findings if each.is_significant]


def across_periods(instances: Sequence[Observed], tolerance: int | None) -> Suggested:
    """The rules of a team, on its last period. Up to `tolerance` periods may be faulty, or else slips."""
    selection = Periods(instances, tolerance).run()
    with deadline(math.inf):  # What was found in time is written up even after it.
        return selection.suggested()


class Periods(Generaliser[Form]):
    """A rule is surprising beside what planners do by chance, which differs from form to form.

    `undecided` has what was proposed with less evidence or with exceptions.
    """

    def __init__(self, instances: Sequence[Observed], tolerance: int | None) -> None:
        super().__init__()
        self._instances, self._history, self._tolerance = instances, history_of(instances), tolerance
        self._problem = Period.last(self._history.team.changed(workload=workload_of(self._history)))
        self._undecided: dict[Form, Finding] = {}
        self._set_aside: set[str] = set()
        self._seen: dict[Form, Finding] = {}
        self._chosen: dict[Form, Finding] = {}
        self._amounts = Amounts(self._history)

    def _rounds(self) -> Iterator[Iterator[Finding]]:
        history, amounts = self._history, self._amounts
        group_cost, person_cost = (1 + math.log(len(each) or 1) for each in (history.groups, history.people))
        yield chain(one_shift(history), bans(history))
        yield covers(history, (), 0)
        yield filled_posts(history)
        yield group_covers(history, group_cost)
        for who, cost in [((), 0.0), *(((label,), group_cost) for label in history.groups)]:
            yield amounts(who, cost)
            for days in (2, 3):
                yield successions(history, who, cost, list(self.kept), days)
            yield windows(history, who, cost)
        yield pairs(history)
        for name in history.people:
            yield amounts((name,), person_cost)
        yield general_kinds(history)

    def _slips(self) -> Slips:
        history = self._history
        plain = chain(self._amounts((), 0), successions(history, (), 0, (), 2), windows(history, (), 0))
        return Slips(history, plain)

    def surprising(self) -> Iterator[tuple[Form, float]]:
        slips = self._slips() if self._tolerance is None else None
        for proposed in self._rounds():
            findings = map(slips.judged, proposed) if slips else proposed
            for finding in map(self._widest, sorted(findings, key=lambda each: (each.cost, -each.nats))):
                check_deadline()
                if (rule := finding.rule) in self.kept:
                    continue
                if finding.is_significant and self._is_tolerated(finding):
                    self._undecided.pop(rule, None)
                    self._chosen[rule] = finding
                    if self.is_needed(rule):
                        yield rule, finding.cost
                    else:
                        self.dropped.append(rule)
                elif rule not in self._seen and self._is_notable(finding):
                    self._undecided[rule] = finding
                self._seen.setdefault(rule, finding)

    def is_needed(self, candidate: Form) -> bool:
        return not self._follows([each for each in self.kept if each != candidate], candidate)

    def finish(self) -> None:
        """A pattern over several days is undecided if the other rules account for most of its evidence."""
        overlap = Overlap(self._history)
        for rule in sorted(self.kept, key=lambda each: self._chosen[each].gain):
            is_long = isinstance(rule, Succession) and len(rule.steps) > 2
            if is_long or isinstance(rule, Window | DaysOffTogether) or (isinstance(rule, Run) and rule.who):
                finding, others = self._chosen[rule], [k for k in self.kept if k != rule and k.personal]
                share = overlap.own_share(rule, others)
                own = finding._replace(
                    nats=share * finding.nats, exceptions=round(share * finding.exceptions)
                )
                if not own.is_significant:
                    del self.kept[rule]
                    self._undecided[rule] = finding

    def _follows(self, premises: Sequence[Form], rule: Form) -> bool:
        return follows(list(map(self._problem.rule, premises)), self._problem.rule(rule))

    def _widest(self, finding: Finding) -> Finding:
        """A group's evidence counts for the same rule about everyone, or a person's about their group."""
        rule, staff = finding.rule, self._history.team.staff
        if not rule.personal or not rule.who or finding.exceptions:
            return finding
        groups = [(group_label(*pair),) for name in rule.who for pair in staff.get(name, {}).items()]
        for wider in (rule.changed(who=who) for who in [(), *groups]):
            if (seen := self._seen.get(wider)) and not seen.exceptions:
                return finding._replace(rule=wider)
        return finding

    def _is_tolerated(self, finding: Finding) -> bool:
        if not finding.exceptions or not self._tolerance:
            return not finding.exceptions or finding.slipped
        broken = exceptions(self._instances, self._problem.rule(finding.rule))
        faulty = self._set_aside | {given.source for given in broken.values()}
        if len(faulty) <= self._tolerance:
            self._set_aside = faulty
        return self._set_aside == faulty

    def suggested(self) -> Suggested:
        """The rules so far, and what else is worth following or asking about."""
        team, kept = self._history.team, list(self.kept)
        rules = [self._supported(each, Standing.LIKELY) for each in restated(kept, team)]
        for finding in sorted(self._undecided.values(), key=lambda each: -each.gain):
            rule = self._supported(finding.rule, Standing.UNDECIDED)
            # One that the history breaks is the first to go where a new roster cannot follow them all.
            weight = UNDECIDED_WEIGHT // 2 if finding.exceptions else UNDECIDED_WEIGHT
            support = replace(rule.support[0], strength=round(finding.nats, 1))
            rules.append(rule.with_support(support, weight=weight))
        for habit, weight in habits(self._history).items():
            if habit not in self._undecided and not self._follows(kept, habit):
                support = Support(Standing.LIKELY, len(self._instances), (), self._history.summary(habit))
                rules.append(self._problem.rule(habit).with_support(support, weight=weight))
        notes = [*self.notes, *([] if team.lengths else [_UNCUT])]
        notes += [_APART] if not team.joined and team.layout.date_format else []
        return Suggested(self._problem, rules, self._runners_up, notes, self._set_aside)

    def _supported(self, form: Form, standing: Standing) -> Rule:
        rule, history = self._problem.rule(form), self._history
        broken = () if history.kept(form).all() else tuple(exceptions(self._instances, rule))
        broken = broken[:_EXCEPTIONS_NAMED] if standing is Standing.UNDECIDED else broken
        return rule.with_support(Support(standing, len(history.periods), (), history.summary(form), broken))

    def _runners_up(self) -> tuple[list[Rule], list[Rule]]:
        """An implied rule may be true although the rule that implies it is refused.

        One that is stronger than a learned rule would explain that rule's evidence too.
        """
        doubtful, unlikely = [*self.dropped], list[Form]()
        for each in sorted(self._undecided.values(), key=lambda each: (not each.exceptions, -each.promise)):
            alike = (rule for rule in self.kept if type(rule) is type(each.rule))
            if each.exceptions or each.promise > 0 or any(self._follows([each.rule], k) for k in alike):
                doubtful.append(each.rule)
            else:
                unlikely.append(each.rule)
        team, rule = self._history.team, self._problem.rule
        first, second = (by_the_able(merged(each, bounds=False), team) for each in (doubtful, unlikely))
        return list(map(rule, [*first, *self.kept])), list(map(rule, second))

    def _is_notable(self, finding: Finding) -> bool:
        """Whether a new roster should follow it. A plain rule for everyone may be true with no evidence."""
        rule = finding.rule
        if finding.exceptions and not finding.slipped:
            share = PARAMETERS.exception_share
            return finding.is_significant and finding.exceptions <= share * len(self._history.kept(rule)) + 1
        is_plain = rule.personal and not (rule.who or rule.weekdays or isinstance(rule, Window))
        evidence = finding.gain + finding.cost
        return finding.is_least_cover or is_plain or evidence >= PARAMETERS.notable_share * finding.cost

"""Read rosters and drafts against a model's team, whatever their staff and dates."""

import os
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import msgspec

from conacq.completion.drafts import Draft
from conacq.completion.faults import faults
from conacq.errors import InputError
from conacq.files.rosters import read_periods, with_data
from conacq.files.spelling import UNFILLED
from conacq.files.storage import FilePath
from conacq.files.targets import Target
from conacq.problems.places import listed
from conacq.rosters import cautions
from conacq.rosters.drafts import next_roster
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.totals import ALIKE
from conacq.rosters.period import Period, periods_of
from conacq.rosters.roster import Roster
from conacq.rules.rule import Rule


class PeriodReader:
    """Reads the periods that a roster model is to be used on, and warns of what a planner may overlook.

    Parameters
    ----------
    problem, rules
        Those of the model.
    data, empty
        Tables of the present staff, and how a day off is spelled, or ``"null"`` for cells that are unfilled.
    after
        The rosters just before, from which runs and weeks carry on.
    """

    def __init__(
        self,
        problem: Period,
        rules: Iterable[Rule],
        data: Iterable[FilePath] = (),
        empty: str | None = None,
        after: FilePath | None = None,
    ) -> None:
        self._problem = problem
        self._is_draft = empty == UNFILLED
        self._forms = {rule: form for rule in rules if (form := problem.form(rule.term))}
        self._team = team = with_data(problem.team, data)
        if empty not in (None, UNFILLED):
            self._team = team.changed(layout=msgspec.structs.replace(team.layout, off=empty))
        self._history = self._rosters(after) if after else []

    def read(self, paths: Iterable[FilePath]) -> list[Target]:
        """A target for each period, or none unless all the files are rosters. Those of one file join up."""
        found = []
        for path in paths:
            if not (rosters := os.path.isfile(path) and read_periods(path, self._team, draft=self._is_draft)):
                return []
            found.append((path, rosters))
        return [each for path, rosters in found for each in self._targets(path, rosters, self._history)]

    def draft(self, path: FilePath | None, full: bool = False, following: bool = False) -> Target:
        """The one period to fill in, or to mend if it is `full`.

        Without a file it is the model's own or, if that is wanted or a history is given, the `following` one.
        """
        team, history = self._team, self._history
        if path is not None:
            roster, history = self._chosen(path, full)
        elif history or following:
            is_same_staff = team.staff == self._problem.team.staff
            roster = next_roster(team, history[-1] if history else None, is_same_staff)
        else:
            roster = Period.last(team).roster
        # `check` would cut a long table into periods, and hold each to bounds that are only scaled here.
        is_bounded = team.layout.period and any(form.per_period for form in self._forms.values())
        if is_bounded and team.lengths and len(roster.days) > ALIKE * max(team.lengths):
            raise InputError(f"{roster.source}: it is longer than a {team.period_name}; give one at a time")
        (target,) = self._targets(path or "", [roster], history)
        period = target.problem
        assert isinstance(period, Period)
        bans = (rule for rule in period.unknown if type(period.form(rule.term)) is Ban)
        if unknown := faults(bans, Draft.of(period, period.given).values):
            code = period.values[unknown[0].values[unknown[0].cells[0]]]
            codes = listed([*team.shifts, *team.rest], "or")
            raise InputError(
                f"{roster.source}: {unknown[0].place}: the cell has {code}, which is not {codes}; "
                f"correct it, or if it is leave, learn again with --leave {code}"
            )
        _warn(cautions.about_staff(self._problem.team, roster))
        if not history:
            _warn(cautions.about_start(team, roster))
        return target

    def _rosters(self, path: FilePath, draft: bool = False, uncut: bool = False) -> list[Roster]:
        if rosters := read_periods(path, self._team, draft=draft, uncut=uncut):
            return rosters
        raise InputError(f"{path}: it is not a roster: it has no row or column of dates or weekdays")

    def _chosen(self, path: FilePath, full: bool) -> tuple[Roster, list[Roster]]:
        """The period to work on and its history, which a draft may bring along in its other tables."""
        rosters = self._rosters(path, draft=not full, uncut=True)
        if len(rosters) == 1:
            return rosters[0], self._history
        roster = next(filter(self._team.workload.is_unfilled, rosters), None)
        if roster is None or full:
            verb = "mend" if full else "fill in"
            raise InputError(f"{path}: it holds {len(rosters):,} periods; give one to {verb}")
        _warn([f"Filling in {roster.source}."])
        if self._history or not self._team.joined:
            return roster, self._history
        own = self._rosters(path)
        return roster, own if any(self._team.follows(each, roster) for each in own) else []

    def _targets(self, path: FilePath, rosters: Sequence[Roster], history: Sequence[Roster]) -> list[Target]:
        periods = periods_of(self._team, rosters, self._before(history, rosters[0]) if history else ())
        for period in periods:
            _warn(cautions.about_rules(self._forms, period))
            _warn(cautions.about_groups(self._team, self._forms.values(), period.roster))
        return [Target(os.fspath(path), each, {each.roster.source: each.given}) for each in periods]

    def _before(self, history: Sequence[Roster], roster: Roster) -> Sequence[Roster]:
        """A history up to the day before a roster."""
        if not any(name in roster.people for each in history for name in each.people):
            raise InputError(
                f"{history[-1].source}: nobody in it is in {roster.source}; --after takes the same team"
            )
        if not (roster.dated and history[-1].dated):
            return history
        start = roster.days[0]
        earlier = [
            each.part(slice(bisect_left(each.days, start))) for each in history if each.days[0] < start
        ]
        if earlier and self._team.follows(earlier[-1], roster):
            return earlier
        raise InputError(
            f"{history[-1].source}: the history does not end on the day before {roster.day_name(0)}, where "
            f"{roster.source} starts; add the days between, or leave out --after"
        )


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)

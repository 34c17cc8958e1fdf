"""The small rosters on which it is tried whether some forms of rule entail another.

Cover is tried on each kind of day with all the staff, and any other form on a few weeks of one person.
"""

import datetime
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from conacq.rosters.drafts import empty_roster, planned_days
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.form import Form
from conacq.rosters.roster import DAY_TYPES, HOLIDAY, Roster, weekday
from conacq.rosters.team import Team

_MONDAY = datetime.date(2024, 1, 1).toordinal()
_SPAN = 21  # days, in which any run or week of a usual rule fits with room on both sides
_ANYONE = "Someone"


class Trial(NamedTuple):
    """`label` names the one person or their group, or is empty for all the staff."""

    label: str
    days: tuple[int, ...]
    with_doubles: bool = False
    is_holiday: bool = False

    def setting(self, team: Team) -> tuple[Team, Roster]:
        """The team and the empty roster of the trial."""
        column, _, value = self.label.partition(": ")
        staff = team.staff
        if value and self.label not in team.staff:
            staff = {_ANYONE: {column: value}}
        elif self.label:
            staff = {self.label: team.staff.get(self.label, {})}
        if self.with_doubles and not team.doubles:
            team = team.changed(doubles=(team.shifts[:2],))
        if HOLIDAY in team.day_types:
            team = team.changed(holidays="", thin_days=self.days if self.is_holiday else (_MONDAY - 1,))
        return team, empty_roster(team, staff, self.days)


def trials_of(form: Form, team: Team) -> Iterator[Trial]:
    """A rule follows if it does in each. Where a period starts matters only to a rule that ends with it."""
    if not form.personal:
        for day in team.day_types:
            if not form.weekdays or DAY_TYPES[day] in form.weekdays:
                yield Trial("", (_MONDAY + day,), is_holiday=day == HOLIDAY)
        return
    starts, lengths = [0], [max(_SPAN, 2 + form.reach)]
    if _ends_with_the_period(form, team):
        is_in_weeks = all(length % len(team.weekdays) == 0 for length in team.lengths)
        starts = [weekday(team.days[0])] if is_in_weeks else team.weekdays
        lengths = sorted(set(team.lengths), reverse=True)
    for label, length, start in product(form.who or [_ANYONE], lengths, starts):
        yield Trial(label, tuple(planned_days(team, _MONDAY + start, length)), isinstance(form, OneShift))


def _ends_with_the_period(form: Form, team: Team) -> bool:
    return bool(team.lengths) and (form.per_period or (form.personal and not team.joined))


def bears_on(premise: Form, rule: Form, team: Team) -> bool:
    """One person stands for everyone in a trial, so a premise must except nobody whom the rule is about."""
    is_by_name = bool(rule.who) and set(rule.who) <= set(team.staff)
    if rule.personal and not is_by_name and not set(premise.but) <= set(rule.but):
        return False
    if premise.per_period and not _ends_with_the_period(rule, team):
        return False
    return premise.personal == rule.personal or isinstance(premise, Ban)

"""The roster rules that a person may mean, by the cells that they mark."""

from collections.abc import Iterator, Sequence
from itertools import product

from conacq.formulas.term import Ints
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import Total, WeeklyTotal
from conacq.rosters.history import History
from conacq.rosters.period import Period
from conacq.rosters.roster import WEEKDAYS
from conacq.rosters.team import Codes, Team


def against(period: Period, values: Ints, cells: Sequence[int], history: History) -> Iterator[Form]:
    """The plainest rules against some cells of a roster. All the cells of a day stand for its staffing."""
    team, roster = period.team, History([period], [values])
    people, days = (own.tolist() for own in period.locate(sorted(cells)))
    if len(cells) > 1 and days.count(days[0]) == len(roster.people):
        yield from _covers(roster, days[0], history)
        return
    held = (period.parts[str(period.values[values[cell]])][0] for cell in sorted(cells))
    steps = tuple((code,) if code in team.shifts else team.rest for code in held)
    names = tuple(dict.fromkeys(roster.people[person] for person in people))
    if len(cells) > 1 and len(names) == 1:
        yield from _sequences(team, steps) if days[-1] - days[0] < len(days) else ()
        yield from _totals(team, {(period.roster.days[day] - 1) // 7 for day in days}, steps)
    if len(set(steps)) == 1 and steps[0] != team.rest:
        yield Ban(codes=steps[0], who=names)
    if len(cells) == 1 and steps[0] != team.rest and not team.weekly:
        yield Ban(codes=team.shifts, who=names, weekdays=(WEEKDAYS[roster.weekday[days[0]]],))


def _covers(roster: History, day: int, history: History) -> Iterator[Form]:
    """The staffing of the past that a day falls outside: that of every day first, and of its weekday last."""
    team, weekday = roster.team, WEEKDAYS[roster.weekday[day]]
    alike = WEEKDAYS[:5] if weekday in WEEKDAYS[:5] else WEEKDAYS[5:]
    for weekdays, shift in product([()] if team.weekly else [(), alike, (weekday,)], team.shifts):
        count = int(roster.holding((shift,))[:, day].sum())
        same = Cover(codes=(shift,), weekdays=weekdays, at_least=count)
        past = history.observed(same).tolist() or [count]
        if count < min(past):
            yield same.changed(at_least=min(past))
        if count > max(past):
            yield same.changed(at_least=None, at_most=max(past))


def _sequences(team: Team, steps: tuple[Codes, ...]) -> Iterator[Form]:
    if len(set(steps)) == 1 or (team.rest not in steps and len(steps) > 3):
        yield Run(codes=steps[0] if len(set(steps)) == 1 else team.shifts, at_most=len(steps) - 1)
    else:
        yield Succession(steps=steps)


def _totals(team: Team, weeks: set[int], steps: Sequence[Codes]) -> Iterator[Form]:
    """One person's marked days are too many shifts or, if they fill a week, too few."""
    worked = [step for step in steps if step != team.rest]
    is_one_week = not team.weekly and len(weeks) == 1
    if len(worked) > 1:
        codes = worked[0] if len(set(worked)) == 1 else team.shifts
        yield (WeeklyTotal if is_one_week else Total)(codes=codes, at_most=len(worked) - 1)
    if is_one_week and len(worked) < len(steps) == len(team.weekdays):
        yield WeeklyTotal(codes=team.shifts, at_least=len(worked) + 1)

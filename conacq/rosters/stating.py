"""State some roster rules in as few sentences as a planner would, and in a steady order."""

from collections.abc import Callable, Sequence

from conacq.rosters.forms import FORMS
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.roster import DAY_TYPES
from conacq.rosters.team import Team


def restated(rules: Sequence[Form], team: Team, exactly: bool = False) -> list[Form]:
    """Rules with the same meaning for the present staff and, with `exactly`, for a new hire too."""
    found = merged([_on_remaining_days(rule, rules, team) for rule in rules])
    found = found if exactly else by_the_able(found, team)
    codes = [*team.shifts, *team.rest]

    def place(rule: Form) -> tuple[object, ...]:
        named = [codes.index(code) for code in rule.named_codes]
        days = [DAY_TYPES.index(day) for day in rule.weekdays]
        return (
            [*FORMS, type(rule)].index(type(rule)),
            rule.who,
            len(named) != len(team.shifts),
            len(named),
            named,
            days,
        )

    return sorted(found, key=place)


def merged(rules: Sequence[Form], bounds: bool = True) -> list[Form]:
    """Join the rules that differ only in their weekdays, their people or, with `bounds`, their side."""
    found = _joined(list(rules), _with_both_bounds) if bounds else list(rules)
    return _joined(_joined(found, _on_both_days), _for_both)


def _joined(rules: list[Form], join: Callable[[Form, Form], Form | None]) -> list[Form]:
    found: list[Form] = []
    for rule in rules:
        place, both = next(
            (
                (k, both)
                for k, each in enumerate(found)
                if type(each) is type(rule) and (both := join(each, rule))
            ),
            (len(found), rule),
        )
        found[place : place + 1] = [both]
    return found


def _on_remaining_days(rule: Form, rules: Sequence[Form], team: Team) -> Form:
    """Cover for every day is stated for the weekdays that have no tighter bound."""
    if not isinstance(rule, Cover) or rule.weekdays:
        return rule
    side = "at_most" if rule.at_least is None else "at_least"
    alike = (
        each
        for each in rules
        if isinstance(each, Cover) and each.changed(weekdays=(), **{side: getattr(rule, side)}) == rule
    )
    tighter = {
        day
        for each in alike
        if getattr(each, side) is not None
        and (getattr(each, side) > getattr(rule, side)) == (side == "at_least")
        for day in each.weekdays
    }
    others = tuple(DAY_TYPES[day] for day in team.day_types if DAY_TYPES[day] not in tighter)
    return rule.changed(weekdays=others) if tighter and others else rule


def _with_both_bounds(first: Form, second: Form) -> Form | None:
    """A run's two bounds stay apart, since they apply to different runs."""
    if (None, None) in (first.bounds, second.bounds) or isinstance(first, Run | Rest):
        return None
    low, high = (first, second) if first.at_most is None else (second, first)
    is_pair = (
        low.at_most is None
        and high.at_least is None
        and low.changed(at_least=None, at_most=high.at_most) == high
    )
    return low.changed(at_most=high.at_most) if is_pair else None


def _on_both_days(first: Form, second: Form) -> Form | None:
    if (
        not isinstance(first, Ban | Cover)
        or not isinstance(second, Ban | Cover)
        or first.changed(weekdays=second.weekdays) != second
    ):
        return None
    days = (
        first.weekdays
        and second.weekdays
        and tuple(day for day in DAY_TYPES if day in first.weekdays + second.weekdays)
    )
    return first.changed(weekdays=days)


def _for_both(first: Form, second: Form) -> Form | None:
    is_alike = first.personal and first.who and second.who and first.changed(who=second.who) == second
    return first.changed(who=tuple(dict.fromkeys(first.who + second.who))) if is_alike else None


def by_the_able(rules: Sequence[Form], team: Team) -> list[Form]:
    """A shift that most people never work is stated by the few who do, and so is closed to a new hire."""
    return [_by_the_able(rule, team) for rule in rules]


def _by_the_able(rule: Form, team: Team) -> Form:
    able = tuple(name for name in team.staff if name not in rule.who)
    is_few = type(rule) is Ban and not rule.weekdays and not rule.but and 0 < 2 * len(able) < len(team.staff)
    return rule.changed(who=(), but=able) if is_few else rule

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

    def place(rule: Form) -> tuple[object, ...]:
        kind = [*FORMS, type(rule)].index(type(rule))
        codes, days = list(map(team.codes.index, rule.named_codes)), list(map(DAY_TYPES.index, rule.weekdays))
        return kind, rule.who, len(codes) != len(team.shifts), len(codes), codes, days

    return sorted(found, key=place)


def merged(rules: Sequence[Form], bounds: bool = True) -> list[Form]:
    """Join the rules that differ only in their weekdays, their people or, with `bounds`, their side."""
    found = _joined(list(rules), _with_both_bounds) if bounds else list(rules)
    return _joined(_joined(found, _on_both_days), _for_both)


def _joined(rules: list[Form], join: Callable[[Form, Form], Form | None]) -> list[Form]:
    found: list[Form] = []
    for rule in rules:
        for place, earlier in enumerate(found):
            if type(earlier) is type(rule) and (both := join(earlier, rule)):
                found[place] = both
                break
        else:
            found.append(rule)
    return found


def _on_remaining_days(rule: Form, rules: Sequence[Form], team: Team) -> Form:
    """Cover for every day is stated for the weekdays that have no tighter bound."""
    if not isinstance(rule, Cover) or rule.weekdays:
        return rule
    side = "at_most" if rule.at_least is None else "at_least"
    bound, tighter = getattr(rule, side), set[str]()
    for other in rules:
        own = getattr(other, side)
        is_alike = own is not None and other.changed(weekdays=(), **{side: bound}) == rule
        if is_alike and (own > bound) == (side == "at_least"):
            tighter.update(other.weekdays)
    others = tuple(DAY_TYPES[day] for day in team.day_types if DAY_TYPES[day] not in tighter)
    return rule.changed(weekdays=others) if tighter and others else rule


def _with_both_bounds(first: Form, second: Form) -> Form | None:
    """A run's two bounds stay apart, since they apply to different runs."""
    low, high = (first, second) if first.at_most is None else (second, first)
    if isinstance(first, Run | Rest) or low.at_least is None or high.at_most is None:
        return None
    is_pair = low.at_most is None and low.changed(at_least=None, at_most=high.at_most) == high
    return low.changed(at_most=high.at_most) if is_pair else None


def _on_both_days(first: Form, second: Form) -> Form | None:
    if not isinstance(first, Ban | Cover) or first.changed(weekdays=second.weekdays) != second:
        return None
    days = tuple(day for day in DAY_TYPES if day in first.weekdays + second.weekdays)
    return first.changed(weekdays=days if first.weekdays and second.weekdays else ())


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

"""Where a roster breaks its rules."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.kinds import Cover, Total, Weekends
from conacq.rosters.rule import RosterRule
from conacq.rosters.team import Codes
from conacq.rosters.timeline import Timeline


class Fault(NamedTuple):
    """What is wrong on some days of a timeline. `person` is None for a fault of cover.

    `amount` is the number that a rule of cover or a total finds, where the cells settle it.
    """

    text: str
    person: str | None
    days: tuple[int, ...]
    codes: Codes
    amount: float | None = None

    @property
    def explanation(self) -> str:
        return self.text if self.amount is None else f"{self.text}, with {words.number(self.amount)}"

    def period(self, timeline: Timeline) -> int:
        return int(timeline.period[self.days[-1]])

    def place(self, timeline: Timeline) -> str:
        """Such as "Ada, Mon to Tue"."""
        days = " to ".join(timeline.day_name(day) for day in dict.fromkeys([self.days[0], self.days[-1]]))
        return f"{self.person}, {days}" if self.person else days


def faults(rules: Iterable[RosterRule], timeline: Timeline, verb: str = "breaks") -> list[Fault]:
    """Those that no filling of the empty cells can mend, in the order of their first days."""
    found = [fault for rule in rules for fault in _faults_of(rule, timeline, verb)]
    return sorted(found, key=lambda fault: (fault.days[0], fault.person or ""))


def _faults_of(rule: RosterRule, timeline: Timeline, verb: str) -> Iterator[Fault]:
    text = f'{verb} "{rule.sentence(timeline.team)}"'
    found: list[Fault] = []
    for tallies in rule.tallies(timeline):
        broken = tallies.only(tallies.excess(timeline) > 0)
        sure, maybe = broken.terms(timeline)
        for cells, terms, possible, high in zip(broken.cells, sure, maybe, broken.high, strict=True):
            total = int(terms @ tallies.weights)
            cells = cells[terms] if total > high else cells
            people, days = np.divmod(cells[cells >= 0], len(timeline.period))
            person = timeline.people[people[0]] if rule.personal else None
            # A run that is too long breaks its rule from several days on, and is one fault.
            if found and found[-1].person == person and person and days.min() < found[-1].days[-1]:
                days = np.append(days, found.pop().days)
            amount = _amount(rule, total) if (terms == possible).all() else None
            found.append(Fault(text, person, _ascending(days), rule.named_codes, amount))
    return iter(found)


def _amount(rule: RosterRule, total: int) -> float | None:
    if isinstance(rule, Total):
        return round(total / rule.scale, 2)
    return total if isinstance(rule, Cover | Weekends) else None


def _ascending(days: Ints) -> tuple[int, ...]:
    return tuple(np.unique(days).tolist())


def unknown_codes(timeline: Timeline) -> Iterator[Fault]:
    known = [*timeline.team.shifts, *timeline.team.rest]
    for code in (code for code in timeline.codes if code not in known):
        for person, day in np.argwhere(timeline.holding((code,))[0] & timeline.own).tolist():
            text = f"has {code}, which is not {words.joined(known, 'or')}"
            yield Fault(text, timeline.people[person], (day,), (code,))

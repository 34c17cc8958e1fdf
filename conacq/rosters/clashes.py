"""Say what clashes in a draft that cannot be filled in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from conacq.problems.expression import Bools
from conacq.rosters import words
from conacq.rosters.filling import grounding
from conacq.rosters.model import RosterModel
from conacq.rosters.period import OFF
from conacq.rosters.rule import RosterRule
from conacq.rosters.search import RosterSearch
from conacq.rosters.tallies import at
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure

Item = TypeVar("Item")
_EFFORT = 2  # deterministic seconds, after which a rule or a cell is taken to be needed


class Clash(NamedTuple):
    """Some rules, and the flat indices of some filled cells, which may be of the days before the draft."""

    rules: list[RosterRule]
    cells: list[int]

    def lines(self, draft: Timeline) -> Iterator[str]:
        yield from (rule.sentence(draft.team) for rule in self.rules)
        barred: dict[tuple[int, str], list[str]] = defaultdict(list)
        for person, day in sorted(divmod(cell, len(draft.own)) for cell in self.cells):
            name, when = draft.people[person], draft.day_name(day)
            if held := words.joined(draft.held(person, day)):
                text = f"{name} {'is' if held == OFF else 'has'} {held} on {when}"
                yield text if draft.own[day] else f"{text}, in the roster before"
            else:
                closed = [code for code in draft.team.shifts if not draft.holding((code,))[1][person, day]]
                barred[day, words.joined(closed, "or")].append(name)
        for (day, shifts), names in barred.items():
            verb = "is" if len(names) == 1 else "are"
            yield f"{words.joined(names)} {verb} not down for {shifts} on {draft.day_name(day)}"


def clash(model: RosterModel, draft: Timeline) -> Clash:
    """Some rules and filled cells of a draft that no roster keeps, none of which can be left out."""
    # Where cells hold names, a filled one also keeps all the other people from its shift.
    narrowed = ~draft.maybe[..., draft.code_flags(draft.team.shifts)].all(axis=-1)
    filled = np.asarray(draft.sure.any(axis=-1) | narrowed & draft.present)

    def is_impossible(rules: Sequence[RosterRule], cells: Sequence[int]) -> bool:
        freed = filled.copy()
        freed.flat[list(cells)] = False
        search = RosterSearch(trial := draft.opened(freed), model.doubles)
        for tallies in grounding(rules, trial):
            search.require(tallies)
        return search.satisfy(0, _EFFORT) is Failure.INFEASIBLE

    rules: list[RosterRule] = [each.rule for each in model.rules]
    direct = min(_direct(rules, draft, filled), key=lambda each: len(each.cells), default=None)
    # Of the many days before the draft, only those that a rule reaches can matter.
    rules, cells = direct or (rules, _reached(rules, draft, filled))
    rules = _minimal(rules, lambda some: is_impossible(some, cells))
    reached = set(_reached(rules, draft, filled))
    cells = [cell for cell in cells if cell in reached or draft.own[cell % len(draft.own)]]
    return Clash(rules, _minimal(cells, lambda some: is_impossible(rules, some)))


def _direct(rules: Sequence[RosterRule], draft: Timeline, filled: Bools) -> Iterator[Clash]:
    """Each place where the filled cells alone break a rule, with the cells that do it."""
    for rule in rules:
        for tallies in grounding([rule], draft):
            broken = tallies.only(tallies.excess(draft) > 0)
            for cells, sure, high in zip(broken.cells, broken.terms(draft)[0], broken.high, strict=True):
                cells = cells[sure if sure @ tallies.weights > high else ~sure]
                yield Clash([rule], np.unique(cells[at(filled, cells)]).tolist())


def _reached(rules: Sequence[RosterRule], draft: Timeline, filled: Bools) -> list[int]:
    """The filled cells of the draft, and those before it that the rules count. They are in order of days."""
    reached = filled & draft.own
    for tallies in grounding(rules, draft):
        reached.flat[tallies.cells[at(filled, tallies.cells)]] = True
    days, people = np.nonzero(reached.T)
    return list(draft.cells(people, days).tolist())


def _minimal(items: list[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """A minimal subset that suffices, by deleting ever smaller parts."""
    size = len(items)
    while size:
        for start in reversed(range(0, len(items), size)):
            if suffice(rest := items[:start] + items[start + size :]):
                items = rest
        size = min(size, len(items)) // 2 or int(size > 1)
    return items

"""Mend a roster with the fewest changes, and say what clashes in a draft that cannot be filled in."""

import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from conacq.problems.expression import Bools
from conacq.rosters import words
from conacq.rosters.filling import grounding, preferences
from conacq.rosters.model import RosterModel
from conacq.rosters.period import OFF
from conacq.rosters.rule import RosterRule
from conacq.rosters.search import RosterSearch
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure

Item = TypeVar("Item")
_REPAIR_EFFORT, _HABIT_EFFORT, _CLASH_EFFORT = 30, 2, 2


def opened(timeline: Timeline, cells: Bools) -> Timeline:
    """A timeline in which some cells of the judged days are empty."""
    free = (cells & timeline.present & timeline.own)[..., None]
    assignable = timeline.code_flags((timeline.team.rest[0], *timeline.team.shifts))
    return timeline.with_cells(timeline.sure & ~free, np.where(free, assignable, timeline.maybe))


def without_work(roster: Timeline) -> Timeline:
    """A draft that keeps only the leave of a roster."""
    return opened(roster, ~roster.holding(roster.team.layout.leave)[0])


def repair(model: RosterModel, roster: Timeline, seed: int = 0, workers: int = 1) -> Timeline | None:
    """The nearest roster that keeps the rules and the leave, or None if there is none."""
    draft = without_work(roster)
    search = RosterSearch(draft, model.doubles)
    for tallies in grounding([each.rule for each in model.rules], draft):
        search.require(tallies)
    changes = search.changes(roster.sure)
    search.penalties = [changes]
    held = search.minimise(
        seed, _REPAIR_EFFORT, roster.sure, optimize_with_core=True, linearization_level=0, num_workers=workers
    )
    if held is not Failure.INFEASIBLE and not search.optimal:
        warnings.warn(
            "The search for a repair was cut short, so one with fewer changes may exist.", stacklevel=2
        )
    if held is Failure.UNKNOWN:
        search.model.clear_objective()  # type: ignore[no-untyped-call]
        held = search.satisfy(seed, _REPAIR_EFFORT, to_the_end=True, workers=workers)
    if isinstance(held, Failure):
        return None
    # Of the repairs with so few changes, the best is the one that follows the most habits.
    search.model.add(changes <= int(((held != roster.sure).any(axis=-1)).sum()))
    search.penalties = []
    for tallies, weight in (goal for tier in preferences(model, draft) for goal in tier):
        search.prefer(tallies, weight)
    better = search.minimise(seed, _HABIT_EFFORT, held, linearization_level=0)
    held = held if isinstance(better, Failure) else better
    return draft.with_cells(held, held)


def clash(model: RosterModel, draft: Timeline) -> list[str]:
    """Some rules and filled cells of a draft that no roster keeps, none of which can be left out."""
    rules: list[RosterRule] = [each.rule for each in model.rules]
    filled = draft.sure.any(axis=-1) & draft.own
    cells = [(person, day) for day, person in np.argwhere(filled.T).tolist()]

    def is_impossible(rules: Sequence[RosterRule], cells: Sequence[tuple[int, int]]) -> bool:
        freed = filled.copy()
        freed[tuple(np.array(cells, dtype=int).reshape(-1, 2).T)] = False
        search = RosterSearch(trial := opened(draft, freed), model.doubles)
        for tallies in grounding(rules, trial):
            search.require(tallies)
        return search.satisfy(0, _CLASH_EFFORT) is Failure.INFEASIBLE

    rules = _minimal(rules, lambda some: is_impossible(some, cells))
    cells = _minimal(cells, lambda some: is_impossible(rules, some))
    lines = [rule.sentence(draft.team) for rule in rules]
    for person, day in sorted(cells):
        held = words.joined(draft.held(person, day))
        lines.append(
            f"{draft.people[person]} {'is' if held == OFF else 'has'} {held} on {draft.day_name(day)}"
        )
    return lines


def _minimal(items: list[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """A minimal subset that suffices, by deleting ever smaller parts."""
    size = len(items)
    while size:
        for start in reversed(range(0, len(items), size)):
            if suffice(rest := items[:start] + items[start + size :]):
                items = rest
        size = min(size, len(items)) // 2 or int(size > 1)
    return items

"""Mend a roster with the fewest changes."""

import warnings

import numpy as np

from conacq.rosters.faults import faults
from conacq.rosters.filling import grounding, preferences
from conacq.rosters.model import RosterModel
from conacq.rosters.search import RosterSearch
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure

_REPAIR_EFFORT, _HABIT_EFFORT = 30, 2
_EARLY_WEIGHT = 1000  # A change to a day that may be over counts for more than the habits that it could keep.


def without_work(roster: Timeline) -> Timeline:
    """A draft that keeps only the leave of a roster."""
    return roster.opened(roster.own & ~roster.holding(roster.team.layout.leave)[0])


def repair(model: RosterModel, roster: Timeline, seed: int = 0, workers: int = 1) -> Timeline | None:
    """The nearest roster that keeps the rules and the leave, or None if there is none."""
    draft = without_work(roster)
    search = RosterSearch(draft, model.doubles)
    for tallies in grounding([each.rule for each in model.rules], draft):
        search.require(tallies)
    changes = search.changes(roster.sure, draft.present)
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
    # Of the repairs with so few changes, the best leaves the days before the first fault, and follows habits.
    search.model.add(changes <= int(((held != roster.sure).any(axis=-1)).sum()))
    first = min((each.days[-1] for each in faults((each.rule for each in model.rules), roster)), default=0)
    early = draft.present & (np.arange(len(draft.own)) < first)
    search.penalties = [_EARLY_WEIGHT * search.changes(roster.sure, early)]
    for tallies, weight in (goal for tier in preferences(model, draft) for goal in tier):
        search.prefer(tallies, weight)
    better = search.minimise(seed, _HABIT_EFFORT, held, linearization_level=0)
    held = held if isinstance(better, Failure) else better
    return draft.with_cells(held, held)

"""Fill in a draft: find a roster that keeps the rules, and then improve it a few cells at a time."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.problems.expression import Bools, Ints
from conacq.rosters.kinds import Total
from conacq.rosters.model import RosterModel
from conacq.rosters.rule import RosterRule
from conacq.rosters.search import RosterSearch
from conacq.rosters.tallies import Tallies
from conacq.rosters.timeline import Timeline
from conacq.rosters.workload import Goal, goals
from conacq.solving.cpsat import UNPREPARED, Failure, OutOfTime

# Either of these counts for more than the evenness that breaking it could buy.
_HABIT_WEIGHT, _UNDECIDED_WEIGHT = 40, 20
_WEAK = 1  # nats, below which an undecided rule is the first to be given up
_FIRST_EFFORT = 2  # deterministic seconds for each thousand cells, and at least that
_STEP_EFFORT, _STEP_CELLS = 0.015, 80
_PATIENCE = 12  # steps in a row that gain nothing
_MOST_STEPS = 300


def grounding(rules: Sequence[RosterRule], timeline: Timeline) -> list[Tallies]:
    """The tallies of some rules, each as loose as it takes for the past alone to keep it."""
    past = timeline.present & ~timeline.own
    alone = timeline.with_cells(timeline.sure & past[..., None], timeline.maybe | timeline.own[:, None])
    found = []
    for tallies in (each for rule in rules for each in rule.tallies(timeline)):
        least, most = tallies.reach(alone)
        low = np.where(tallies.touching(past), np.minimum(tallies.low, most), tallies.low)
        found.append(tallies._replace(low=low, high=np.maximum(tallies.high, least)))
    return found


def preferences(model: RosterModel, timeline: Timeline) -> list[list[Goal]]:
    """What a roster keeps where it can, in tiers from the one that is given up last."""
    totals = [each.rule for each in model.rules if isinstance(each.rule, Total)]
    tiers = [[Goal(rule.ahead(timeline), _HABIT_WEIGHT) for rule in totals], [], []]
    for finding in model.habits:
        tiers[0] += [Goal(each, _HABIT_WEIGHT) for each in grounding([finding.rule], timeline)]
    for finding in model.undecided:
        weak = finding.strength < _WEAK or bool(finding.exceptions)
        weight = _UNDECIDED_WEIGHT // 2 if weak else _UNDECIDED_WEIGHT
        tiers[2 if weak else 1] += [Goal(each, weight) for each in grounding([finding.rule], timeline)]
    return tiers


def fill(model: RosterModel, draft: Timeline, seed: int = 0, workers: int = 1) -> Timeline | None:
    """A roster that keeps the filled cells and the rules, or None if there is none.

    Past a deadline, it is the best one so far. If there is none yet, `OutOfTime` is raised.
    """
    rng, rules = np.random.default_rng(seed), [each.rule for each in model.rules]
    required, tiers = grounding(rules, draft), preferences(model, draft)
    held = _first_roster(draft, required, tiers, model.doubles, rng, workers)
    if held is None:
        return None
    wanted = [
        *(goal for tier in tiers for goal in tier),
        *goals(model.workload, draft, [each.rule for each in model.findings()]),
    ]
    try:
        for better in _improvements(draft, held, required, wanted, model.doubles, rng):
            held = better
    except OutOfTime:
        warnings.warn("The time limit was reached, so the work may be shared unevenly.", stacklevel=2)
    return draft.with_cells(held, held)


def _first_roster(
    draft: Timeline,
    required: list[Tallies],
    tiers: list[list[Goal]],
    doubles: bool,
    rng: np.random.Generator,
    workers: int,
) -> Bools | None:
    """One that also keeps as many tiers as a short search manages, less what the filled cells break."""
    effort = _FIRST_EFFORT * max(1, draft.present[:, draft.own].sum() / 1000)
    for count in reversed(range(len(tiers) + 1)):
        if count and not tiers[count - 1]:
            continue
        search = RosterSearch(draft, doubles)
        kept = [tallies.only(tallies.excess(draft) == 0) for tier in tiers[:count] for tallies, _ in tier]
        for tallies in [*required, *kept]:
            search.require(tallies)
        held = search.satisfy(int(rng.integers(2**31)), effort, to_the_end=not count, workers=workers)
        if not isinstance(held, Failure):
            return held
    return None


def _improvements(
    draft: Timeline,
    held: Bools,
    required: list[Tallies],
    wanted: list[Goal],
    doubles: bool,
    rng: np.random.Generator,
) -> Iterator[Bools]:
    """Large neighbourhood search: free the cells around a goal that is missed, and solve for them."""
    open_cells, idle = draft.open, 0
    wanted = [Goal(tallies.only(tallies.touching(open_cells)), weight) for tallies, weight in wanted]
    excesses = [tallies.excess(draft.with_cells(held, held)) for tallies, _ in wanted]
    for _ in range(_MOST_STEPS):
        costs = _costs(wanted, excesses)
        if not costs.any() or idle > _PATIENCE:
            return
        chosen = rng.choice(len(costs), p=np.sqrt(costs) / np.sqrt(costs).sum())
        cells = wanted[chosen].tallies.cells[rng.choice(np.flatnonzero(excesses[chosen]))]
        free = (_around(draft, cells[cells >= 0], rng) & open_cells)[..., None]
        step = draft.with_cells(np.where(free, draft.sure, held), np.where(free, draft.maybe, held))
        search = RosterSearch(step, doubles)
        for tallies in required:
            search.require(tallies.only(tallies.touching(free)))
        for (tallies, weight), excess in zip(wanted, excesses, strict=True):
            # A habit that is kept stays so, which makes the search smaller.
            is_firm = (excess == 0) & (weight >= _UNDECIDED_WEIGHT // 2)
            search.require(tallies.only(is_firm & tallies.touching(free)))
            search.prefer(tallies.only(~is_firm), weight)
        found = search.minimise(
            int(rng.integers(2**31)), _STEP_EFFORT, held, optimize_with_core=True, **UNPREPARED
        )
        roster = None if isinstance(found, Failure) else draft.with_cells(found, found)
        after = [tallies.excess(roster) for tallies, _ in wanted] if roster else excesses
        gain = costs.sum() - _costs(wanted, after).sum()
        idle = 0 if gain > 0 else idle + 1
        if roster and gain >= 0:
            held, excesses = roster.sure, after
            yield held


def _costs(wanted: list[Goal], excesses: list[Ints]) -> Ints:
    return np.array([excess.sum() * goal.weight for goal, excess in zip(wanted, excesses, strict=True)])


def _around(draft: Timeline, cells: Ints, rng: np.random.Generator) -> Bools:
    """A block with one of some cells in it, of any shape from a few long rows to many short ones."""
    people, days = np.divmod(cells, len(draft.own))
    own = np.flatnonzero(draft.own)
    width = min(len(own), rng.choice([5, 7, 14, 31]))
    start = np.clip(rng.choice(days) - rng.integers(width), own[0], own[-1] + 1 - width)
    order = rng.permutation(len(draft.people))
    free = np.zeros_like(draft.present)
    free[[rng.choice(people), *order[: _STEP_CELLS // width]], start : start + width] = True
    return free

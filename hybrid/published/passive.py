"""The passive phase of the hybrid methods: AllDifferents that no solution breaks."""

from conacq.cliques import SMALLEST
from conacq.constraints import PLAIN, AllDifferent
from conacq.problems.expression import Ints
from conacq.version_space.bias.groupings import all_different
from conacq.version_space.clause_base import ClauseBase


def all_differents(base: ClauseBase) -> dict[AllDifferent, Ints]:
    """The surviving groups of the problem's layouts, with their literals.

    A group inside another is left out, since no assignment could break it alone.
    """
    bias, possible = base.bias, base.update().possible
    surviving = [
        (frozenset(items.ravel().tolist()), all_different(bias.problem, grouping.block, items), literals)
        for grouping in bias.groupings
        if grouping.block.term == PLAIN
        for items, literals in zip(grouping.items, grouping.literals, strict=True)
        if len(items) >= SMALLEST and literals.min() >= 0 and possible[literals].all()
    ]
    largest: list[frozenset[int]] = []
    found = {}
    for cells, group, literals in sorted(surviving, key=lambda entry: -len(entry[0])):
        if not any(cells <= other for other in largest):
            largest.append(cells)
            found[group] = literals
    return found

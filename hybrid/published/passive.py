"""The passive phase of the hybrid methods: AllDifferents that no solution breaks."""

import math

from conacq.kinds.all_different import PLAIN, AllDifferent
from conacq.problems.expression import Ints
from conacq.version_space.bias import RelationBlock
from conacq.version_space.clause_base import ClauseBase


def all_differents(base: ClauseBase) -> dict[AllDifferent, Ints]:
    """The surviving groups of the problem's selections, with their literals.

    A group inside another is left out, since no assignment could break it alone.
    """
    bias, possible = base.bias, base.update().possible
    surviving = []
    for pattern in bias.relation_patterns:
        if (
            pattern.all_different
            and isinstance(pattern.source, RelationBlock)
            and pattern.source.term == PLAIN
        ):
            for row, literals in pattern.groups.items():
                group = pattern.selection.groups[row]
                if len(literals) == math.comb(len(group), 2) > 1 and possible[literals].all():
                    scopes = tuple((bias.problem.cells[index],) for index in group)
                    surviving.append((frozenset(group), AllDifferent(scopes), literals))
    largest: list[frozenset[int]] = []
    found = {}
    for cells, group, literals in sorted(surviving, key=lambda entry: -len(entry[0])):
        if not any(cells <= other for other in largest):
            largest.append(cells)
            found[group] = literals
    return found

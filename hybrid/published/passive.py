"""The passive phase of the hybrid methods: AllDifferents that no solution breaks."""

import math

from conacq.formulas.term import Ints
from conacq.problems.constraint import Constraint
from conacq.rules.writing import PLAIN
from conacq.version_space.bias import RelationBlock
from conacq.version_space.clause_base import ClauseBase


def all_differents(base: ClauseBase) -> dict[Constraint, Ints]:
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
                members = pattern.selection.groups[row]
                if len(literals) == math.comb(len(members), 2) > 1 and possible[literals].all():
                    surviving.append((frozenset(members), pattern.clique(row), literals))
    largest: list[frozenset[int]] = []
    found = {}
    for cells, group, literals in sorted(surviving, key=lambda entry: -len(entry[0])):
        if not any(cells <= other for other in largest):
            largest.append(cells)
            found[group] = literals
    return found

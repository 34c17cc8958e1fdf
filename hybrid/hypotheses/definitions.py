"""The cells that a hypothesis makes a function of others, such as a total, an end or a difference."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from conacq.formulas import arrays
from conacq.formulas.evaluation import evaluate
from conacq.formulas.term import Ints, Term
from conacq.version_space.bias.bounds import BoundBlock
from hybrid.hypotheses.hypothesis import Hypothesis


class _Equality(NamedTuple):
    """A row of a block has a fixed `value`, and is some `sources` plus or minus the defined cell."""

    block: BoundBlock
    row: int
    value: int
    sign: int
    sources: set[int]


class Definitions:
    """`sources` has the cells that each defined cell is worked out from."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        defined: dict[int, _Equality] = {}
        used = set()
        for cell, equality in sorted(_equalities(hypothesis), key=lambda pair: _rank(hypothesis, pair[0])):
            if (
                cell not in defined
                and equality[:2] not in used
                and not _reaches(equality.sources, cell, defined)
            ):
                defined[cell] = equality
                used.add(equality[:2])
        self.sources: dict[int, list[int]] = {}
        depths: dict[int, int] = defaultdict(int)
        steps: dict[tuple[int, int], list[int]] = defaultdict(list)
        order = TopologicalSorter({cell: each.sources for cell, each in defined.items()}).static_order()
        for cell in filter(defined.__contains__, order):
            own = defined[cell].sources
            self.sources[cell] = sorted({k for each in own for k in self.sources.get(each, [each])})
            depths[cell] = 1 + max((depths[each] for each in own), default=0)
            steps[depths[cell], defined[cell].block.start].append(cell)
        self._steps: list[tuple[list[int], Term, Ints, Ints]] = []
        for _, cells in sorted(steps.items()):
            rows, values, signs = np.array([defined[cell][1:4] for cell in cells]).T
            self._steps.append((cells, arrays.take(defined[cells[0]].block.tree, rows), values, signs))

    def recompute(self, drafts: Ints, before: Ints | None = None) -> None:
        """Work out the defined cells in place, except those that were changed on purpose since `before`."""
        for cells, tree, values, signs in self._steps:
            own = drafts[:, cells]
            wanted = own - signs * (evaluate(tree, drafts) - values)
            drafts[:, cells] = wanted if before is None else np.where(own == before[:, cells], wanted, own)


def _equalities(hypothesis: Hypothesis) -> Iterator[tuple[int, _Equality]]:
    """Each cell that could be solved for, if no other cell of its array stands beside it in a long sum."""
    bias, owners = hypothesis.bias, hypothesis.bias.problem.owners
    for block, _ in bias.split(hypothesis.literals, bias.bounds):
        upper, lower = hypothesis.bounds[block.start : block.stop].reshape(2, -1)
        for row in np.flatnonzero(upper == -lower).tolist():
            for cells, sign in summands(block.tree):
                cell, others = int(cells[row]), block.groups[row].tolist()
                others.remove(cell)
                if cell not in others and (len(others) < 2 or owners[cell] not in owners[others]):
                    yield cell, _Equality(block, row, int(upper[row]), sign, set(others))


def summands(tree: Term, sign: int = 1) -> Iterator[tuple[Ints, int]]:
    """The plain cells that a measure adds or takes away, on each row."""
    if tree.op == "cell":
        yield np.atleast_1d(tree.value), sign
    elif tree.op in ("+", "-"):
        for place, part in enumerate(tree.args):
            yield from summands(part, -sign if place and tree.op == "-" else sign)


def _rank(hypothesis: Hypothesis, cell: int) -> tuple[int, int]:
    """A defined cell tends to have more values than its sources, and to come after them."""
    return -len(hypothesis.bias.problem.cells[cell].codes), -cell


def _reaches(cells: set[int], target: int, defined: dict[int, _Equality]) -> bool:
    """Whether some cells are worked out from a target, or include it."""
    seen = set(cells)
    while cells and target not in seen:
        cells = {k for cell in cells if cell in defined for k in defined[cell].sources} - seen
        seen |= cells
    return target in seen

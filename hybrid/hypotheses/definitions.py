"""The cells that a hypothesis makes a function of others, such as a total, an end or a difference."""

from collections import defaultdict
from collections.abc import Iterator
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
        for cell, equality in sorted(_equalities(hypothesis), key=lambda pair: _rank(hypothesis, pair[0])):
            is_used = any(equality[:2] == each[:2] for each in defined.values())
            if cell not in defined and not is_used and cell not in _free(equality.sources, defined):
                defined[cell] = equality
        self.sources = {cell: sorted(_free({cell}, defined)) for cell in defined}
        steps: dict[tuple[int, int], list[int]] = defaultdict(list)
        for cell, equality in defined.items():
            steps[_depth(cell, defined), equality.block.start].append(cell)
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


def _free(cells: set[int], defined: dict[int, _Equality]) -> set[int]:
    return {
        k for cell in cells for k in (_free(defined[cell].sources, defined) if cell in defined else [cell])
    }


def _depth(cell: int, defined: dict[int, _Equality]) -> int:
    return 1 + max((_depth(k, defined) for k in defined[cell].sources), default=0) if cell in defined else 0

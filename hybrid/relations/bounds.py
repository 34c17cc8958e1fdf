"""The bounds on sums and counts that follow from a model, by linear programming."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from conacq.constraints import PLAIN, AllDifferent, Atom, Constraint, Tally
from conacq.phrasing import for_solver
from conacq.problems.expression import Bools, Ints, differ
from conacq.problems.layouts import Group
from conacq.solving.relaxation import Relaxation
from conacq.version_space.bias import Bias


class Bounds:
    """Looks at the whole model or, if `local`, only at what it says about each total's own cells.

    Most sets of cells are alike from within, such as all the windows of one length. They share their work.
    """

    def __init__(self, bias: Bias, local: bool) -> None:
        self._bias, self._local = bias, local
        self._model: Bools | None = None
        self._constraints: list[Constraint] = []
        self._extremes: dict[int, Ints] = {}
        self._by_cell: dict[int, list[int]] = {}
        self._likeness: dict[int, int] = {}  # by group, for the current model
        self._alike: dict[Hashable, int] = {}
        self._relaxations: dict[int, Relaxation] = {}
        self._steps: dict[tuple[int, int], int] = {}

    def entailed(self, model: Bools, chains: Ints) -> Ints:
        """The tightest literal that is found to follow on each of some chains, if there is one."""
        if len(chains) and (self._model is None or not np.array_equal(self._model, model)):
            self._restate(model)
        every = self._bias.chains
        steps = np.array([self._step(chain) for chain in chains.tolist()], dtype=np.int64)
        return np.asarray((every.first[chains] + steps)[steps < every.length[chains]])

    def _restate(self, model: Bools) -> None:
        before, self._model, self._constraints = self._constraints, model, for_solver(self._bias, model)
        changed = [cell.index for constraint in {*before} ^ {*self._constraints} for cell in constraint.cells]
        for group in np.flatnonzero(self._bias.chains.members[:, changed].any(axis=1)).tolist():
            self._likeness.pop(group, None)
        self._extremes = {k: c.extremes() for k, c in enumerate(self._constraints) if isinstance(c, Tally)}
        self._by_cell = defaultdict(list)
        for number, constraint in enumerate(self._constraints):
            for cell in constraint.cells:
                self._by_cell[cell.index].append(number)
        self._relaxations.clear()
        if not self._local:
            self._steps.clear()

    def _step(self, chain: int) -> int:
        chains = self._bias.chains
        group = int(chains.group[chain])
        if group not in self._likeness:
            key = self._seen_from_within(chains.groups[group]) if self._local else group
            self._likeness[group] = self._alike.setdefault(key, len(self._alike))
        case = self._likeness[group], int(chains.side[chain])
        if case not in self._steps:
            own = group if self._local else -1
            if own not in self._relaxations:
                inside = self._restricted(chains.groups[group]) if self._local else self._constraints
                self._relaxations[own] = Relaxation(inside)
            tightest = chains.tally(int(chains.first[chain]))
            bound = self._relaxations[own].tighten(tightest)
            best = tightest.low if tightest.high is None else tightest.high
            self._steps[case] = int(chains.length[chain]) if bound is None else abs(bound - (best or 0))
        return self._steps[case]

    def _restricted(self, group: Group) -> Iterator[Constraint]:
        """What the constraints that a relaxation can use say about some cells."""
        members = set(group)
        for number in sorted({number for index in group for number in self._by_cell[index]}):
            constraint = self._constraints[number]
            cells = tuple(cell for cell in constraint.cells if cell.index in members)
            match constraint:
                case Tally(_, counted, low, high):
                    outside = [cell.index not in members for cell in constraint.cells]
                    least, most = self._extremes[number][outside].sum(axis=0).tolist()
                    yield Tally(
                        cells,
                        counted,
                        *(end if end is None else end - rest for end, rest in ((low, most), (high, least))),
                    )
                case AllDifferent(term=term) if term == PLAIN and len(cells) > 1:
                    yield AllDifferent(tuple((cell,) for cell in cells))
                case Atom(relation, own) if own == cells and (len(own) == 1 or relation == differ(PLAIN)):
                    yield constraint

    def _seen_from_within(self, group: Group) -> Hashable:
        place = {index: k for k, index in enumerate(group)}
        said = frozenset(
            (_form(constraint), *(place[cell.index] for cell in constraint.cells))
            for constraint in self._restricted(group)
        )
        return said, tuple(id(self._bias.problem.cells[index].codes) for index in group)


def _form(constraint: Constraint) -> Hashable:
    match constraint:
        case Tally(_, counted, low, high):
            return counted, low, high
        case Atom(relation, cells):
            return relation, cells[0].position * (len(cells) == 1)
    return None

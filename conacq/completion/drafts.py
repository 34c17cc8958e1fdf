"""A draft: what each cell may still hold. A search over it has variables only for its open cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas import arrays
from conacq.formulas.evaluation import between, reach
from conacq.formulas.globals import Reach
from conacq.formulas.term import EMPTY, Bools, Ints, Term
from conacq.problems.instance import flattened
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search

_QUICK_EFFORT, _LEAST_EFFORT, _CELLS_A_SECOND = 0.2, 2, 500  # Efforts are in deterministic seconds.
_VARIED: dict[str, Any] = {
    "permute_variable_randomly": True,
    "symmetry_level": 0,
    "cp_model_probing_level": 0,
    "max_presolve_iterations": 1,
}


@dataclass(frozen=True)
class Draft:
    """`values` has `EMPTY` for each open cell, and `narrowed` the codes that some of those may hold."""

    problem: Problem
    values: Ints
    narrowed: Mapping[int, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, given: Mapping[str, Any] | None) -> "Draft":
        """The draft of an assignment that may lack variables, and may have a set of values for a cell."""
        if given is not None and not isinstance(given, Mapping):
            raise InputError(
                f"an assignment maps variable names to values, but this is a {type(given).__name__}"
            )
        assignment = dict.fromkeys(each.name for each in problem.variables) | dict(given or {})
        narrowed = {}
        for array in problem.arrays:
            flat = flattened(assignment[array.name], array.variable)
            for place, index in enumerate(array.grid.ravel().tolist()):
                if isinstance(flat[place], set | frozenset):
                    if not flat[place]:
                        raise InputError(f"{problem.cells[index]} has an empty set of values")
                    narrowed[index] = np.unique([problem.code(problem.cells[index], k) for k in flat[place]])
                    flat[place] = None
            assignment[array.name] = np.fromiter(flat, dtype=object).reshape(array.shape).tolist()
        return cls(problem, problem.encode(assignment), narrowed)

    def opened(self, cells: Bools) -> "Draft":
        """The same draft with some cells free to hold anything."""
        narrowed = {cell: codes for cell, codes in self.narrowed.items() if not cells[cell]}
        return Draft(self.problem, np.where(cells, EMPTY, self.values), narrowed)

    @cached_property
    def open(self) -> Bools:
        """Which cells are to be filled. One more place at the end stands for no cell."""
        return np.append(self.values == EMPTY, False)

    @cached_property
    def ends(self) -> Reach:
        """The least and the greatest code of each cell."""
        by_array = np.array([array.codes[[0, -1]] for array in self.problem.arrays])
        return between(self.values, by_array[self.problem.owners].T)

    def search(self) -> Search:
        """A search over the open cells, with no constraint yet."""
        problem, cells = self.problem, np.flatnonzero(self.open).tolist()
        free = [
            np.setdiff1d(array.codes, list(problem.reserved)) if array.named else array.codes
            for array in problem.arrays
        ]
        domains = {cell: self.narrowed.get(cell, free[problem.owners[cell]]) for cell in cells}
        return Search(problem.cells, (), cells, domains)

    def touching(self, rule: Rule) -> Ints:
        """The turns of a rule that have an open cell."""
        return np.flatnonzero(self.open[rule.cells].any(axis=1))

    def conditions(self, rule: Rule, turns: Ints | None = None) -> list[Term]:
        """The ground terms of those turns of a rule that could be broken, with the filled cells worked in."""
        check_deadline()
        turns = np.arange(rule.grounding.turns.count) if turns is None else turns
        if not len(turns):
            return []
        tree = arrays.take(rule.expansion, turns)
        found = arrays.unrolled(tree, len(turns), self.problem.values, self.ends)
        return [each for each in found if each.args or not each.value]

    def broken(self, rule: Rule) -> Bools:
        """The turns of a rule that no filling of the open cells can keep, going by each cell's range."""
        return np.broadcast_to(np.logical_not(reach(rule.total, *self.ends)[1]), rule.grounding.turns.count)

    def required(self, rule: Rule) -> Ints:
        """The turns of a rule that a solution must keep: all but those that the past alone has broken."""
        if not self.problem.past:
            return np.arange(rule.grounding.turns.count)
        is_own = np.arange(self.problem.size) < self.problem.size - len(self.problem.facts)
        has_past = ~np.append(is_own, True)[rule.cells].all(axis=1)
        return np.flatnonzero(~(has_past & self.opened(is_own).broken(rule)))

    def keeping(self, turns: Iterable[tuple[Rule, Ints]]) -> Search:
        """The search for a solution that keeps some turns of some rules."""
        search = self.search()
        for rule, own in turns:
            for condition in self.conditions(rule, own):
                search.add_total(condition)
        return search

    def completed(self, found: Ints) -> Ints:
        """The draft with the cells that a search has filled."""
        return np.where(self.values == EMPTY, found, self.values)

    def satisfy(
        self, search: Search, seed: int, to_the_end: bool = False, workers: int = 1
    ) -> Ints | Failure:
        """Any solution of a search. Clause learning finds most, and linear programming proves a shortage.

        Each gets a first effort and, `to_the_end`, twice as much in turn until one of them has an answer.
        A search to the end first tries balancing the open tables of numbers, where failure proves nothing.
        """
        rng = np.random.default_rng(seed)
        effort = max(_LEAST_EFFORT, self.open.sum() / _CELLS_A_SECOND)
        found = Failure.UNKNOWN if self.problem.past else search.solve(seed, _QUICK_EFFORT)
        tables = [each.grid for each in self.problem.arrays if each.shape[1:] and not each.named]
        grids = [grid for grid in tables if self.open[grid].all()]
        if found is Failure.UNKNOWN and to_the_end and grids:
            trial = search.balanced(grids).run(seed % 2**31, _QUICK_EFFORT, linearization_level=0, **_VARIED)
            found = found if isinstance(trial, Failure) else trial
        for turn in count():
            if found is not Failure.UNKNOWN or (turn == 2 and not to_the_end):
                break
            options = _VARIED | {"linearization_level": 2 * (turn % 2), "num_workers": workers}
            found = search.run(int(rng.integers(2**31)), effort * 2 ** (turn // 2), None, **options)
        return found if isinstance(found, Failure) else self.completed(found)

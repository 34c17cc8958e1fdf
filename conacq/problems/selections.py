"""A selection: the cells that a rule is about on each turn of its loops."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from conacq.formulas.grounding import Turns
from conacq.formulas.term import Bools, Ints, Term, constant, loop, names, node, var
from conacq.formulas.values import Lists, by_length, full
from conacq.problems.instance import Instance
from conacq.problems.variables import Array

Group = tuple[int, ...]
LETTERS = "ijklmn"  # for the loops along the axes of an array
# The length of the description of each shape of selection, in nats. The usual ones are short.
COSTS = {"given": 1, "whole": 1, "slice": 1.5, "data": 2, "diagonal": 3, "block": 3}
COSTS |= {"diagonals": 4, "window": 4, "strip": 5}
ESSENTIAL = ("given", "whole", "slice")  # the shapes that most rules have


@dataclass(eq=False)
class Selection:
    """Groups of cells that are alike, such as all the rows of an array.

    Attributes
    ----------
    arguments, clauses
        The formula of a group, or of each of its parts, and the loops and guards over the groups.
    shape, cost, phrase
        A word for the pattern, such as "slice", the length of its description, and its name in a sentence.
    numbers
        What goes with each group besides its cells, such as the length of an edge in the data.
    listed
        The turns of a selection that has no formula, and is a plain list of groups.
    """

    instance: Instance
    arguments: tuple[Term, ...]
    clauses: tuple[Term, ...] = ()
    shape: str = "list"
    cost: float = 0
    phrase: str = ""
    numbers: tuple[Term, ...] = ()
    listed: Turns | None = field(default=None, repr=False)

    @cached_property
    def turns(self) -> Turns:
        """The values of the loop variables on each group."""
        return self.instance.grounder().turns(self.clauses, self.listed)[0]

    @property
    def count(self) -> int:
        """The number of groups."""
        return self.turns.count

    @cached_property
    def _cells(self) -> Lists:
        grounder = self.instance.grounder()
        return grounder.flat(grounder.value(constant(self.arguments), self.turns), self.count)

    @property
    def is_of_cells(self) -> bool:
        """Whether its arguments are plain cells, as they are unless they come from a user's formula."""
        return bool(self.count) and getattr(self._cells.items, "op", "") == "cell"

    @cached_property
    def sizes(self) -> Ints:
        """The number of cells in each group."""
        return np.asarray(full(self._cells.lengths if self.count else 0, self.count))

    @cached_property
    def by_size(self) -> list[tuple[Ints, Ints]]:
        """For each size of group, the numbers of those groups and an array with one a row."""
        found = by_length([self._cells], self.count) if self.count else ()
        return [(rows, self._cells.items.value[index.T]) for rows, (index,) in found]

    @cached_property
    def groups(self) -> list[Group]:
        """The cells of each group."""
        items = iter(self._cells.spread(self.count)[2].value.tolist() if self.count else ())
        return [tuple(islice(items, size)) for size in self.sizes.tolist()]

    @cached_property
    def first(self) -> Ints:
        """The cells of the first group."""
        return np.asarray(self.by_size[0][1][0])

    @cached_property
    def arrays(self) -> list[Array]:
        """The arrays that the first group has cells of."""
        return [self.instance.arrays[k] for k in dict.fromkeys(self.instance.owners[self.first].tolist())]

    @property
    def named(self) -> bool | None:
        """Whether the cells hold names, or None if only some do."""
        sorts = {array.named for array in self.arrays}
        return sorts.pop() if len(sorts) == 1 else None

    @cached_property
    def values(self) -> list[Any]:
        """What the cells of the first group can hold, in the order of the codes."""
        codes = np.unique(np.concatenate([array.codes for array in self.arrays])).tolist()
        return [self.instance.values[code] for code in codes] if self.named else codes

    @property
    def width(self) -> int:
        """How many values that is."""
        return len(self.arrays[0].codes) if len(self.arrays) == 1 else len(self.values)

    @cached_property
    def loops(self) -> dict[str, Any]:
        """The loop variables that run over numbers or texts, with their values on each group."""
        own = {} if self.listed else self.turns.variables
        return {name: values for name, values in own.items() if isinstance(values, np.ndarray)}

    @cached_property
    def indices(self) -> Ints:
        """A column for each of the `loops`, in which equal values have equal numbers from 0 up."""
        columns = [
            np.unique(own.astype(str), return_inverse=True)[1] if own.dtype == object else own - own.min()
            for own in self.loops.values()
        ]
        return np.array(columns, dtype=np.int64).reshape(len(columns), self.count).T

    def fixed(self, row: int) -> dict[str, Any]:
        """The values of the `loops` on one group."""
        return {name: values.item(row) for name, values in self.loops.items()}

    def having(self, fixed: Mapping[str, Any]) -> Bools:
        """Which groups have some values of the `loops`."""
        flags = np.ones(self.count, dtype=bool)
        for name, value in fixed.items():
            flags &= self.loops[name] == value
        return flags

    def can_fix(self, fixed: Sequence[str]) -> bool:
        """Whether some loops can be fixed: not if they depend on one that stays, or share their clause."""
        free = self.turns.variables.keys() - set(fixed)
        own = [each for each in self.clauses if each.op == "loop" and names(each.args[0]) & set(fixed)]
        return not any(names(each) & free for each in own)

    @property
    def is_indexed(self) -> bool:
        """Whether fixing its `loops` leaves one group."""
        return not self.listed and len(self.loops) == len(self.turns.variables)

    def times(self, *clauses: Term) -> "Selection":
        """Each group once for each turn of further loops."""
        return replace(self, clauses=(*self.clauses, *clauses))

    def reordered(self, order: Sequence[int]) -> "Selection":
        """The same groups with their parts in another order."""
        other = replace(self, arguments=tuple(self.arguments[k] for k in order))
        other.turns = self.turns
        return other

    def only(self, wanted: Bools) -> "Selection":
        """Some of the groups. Unless they are all, they are a plain list."""
        rows = np.flatnonzero(wanted)
        return self if wanted.all() else replace(self, clauses=(), listed=self.turns.at(rows))


def along(array: Array, axes: Iterable[int]) -> list[Term]:
    """The loops over some axes of an array."""
    return [loop(LETTERS[axis], node("range", array.shape[axis])) for axis in axes]


def listed_tuples(instance: Instance, groups: Ints, **columns: Any) -> Selection:
    """Tuples of single cells that follow no pattern. Each of the `columns` is one more loop variable."""
    cells = {f"x{place}": Term("cell", (), np.ascontiguousarray(own)) for place, own in enumerate(groups.T)}
    return Selection(instance, tuple(map(var, cells)), listed=Turns(len(groups), cells | columns))

"""Examples as a reader finds them, and how they line up whatever the case and order of their headings."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from conacq.errors import InputError
from conacq.files.schema import ProblemRecord, VariableRecord, check_cells, read_problem_file, variable_record
from conacq.files.spelling import fold, weekday, whole
from conacq.files.storage import FilePath, at
from conacq.problems.places import some
from conacq.problems.variables import Variable
from conacq.rules.problem import Problem

Objects = NDArray[np.object_]
Shape = tuple[int, ...]

_CHOICES = {"layout": ("rows", "grid"), "headings": ("rows", "columns", "both", "none")}
_MANY = 3


@dataclass(frozen=True)
class ReadingOptions:
    """The options of `read_examples`, and what is `stated`. With a `problem`, no other variable may occur."""

    stated: ProblemRecord
    problem: Problem | None = None
    problem_file: FilePath | None = None
    layout: str | None = None
    shape: Shape | None = None
    headings: str | None = None
    empty: str | int | None = None
    label_column: str | None = None

    @classmethod
    def of(
        cls, problem: Problem | None, problem_file: FilePath | None = None, shape: Any = None, **others: Any
    ) -> Self:
        """The options, with what the problem or its file states."""
        if problem is None:
            stated = ProblemRecord() if problem_file is None else read_problem_file(problem_file)
        elif problem_file is None:
            stated = ProblemRecord({each.name: variable_record(each) for each in problem.variables})
        else:
            raise InputError("give a problem or a problem file, not both")
        axes = None if shape is None else Variable("--shape", [0], shape).shape
        return cls(stated, problem, problem_file, shape=axes, **others)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise InputError(f"--{name} must be one of {', '.join(choices)}, not {given!r}")

    def find(self, name: str) -> str | None:
        """The stated variable that a name means, whatever its letter case."""
        return name if name in self.stated.variables else self._folded.get(fold(name))

    def variable(self, name: str) -> VariableRecord:
        """What is stated of the variable that a name means, which may be nothing."""
        return self.stated.variables.get(self.find(name) or name, VariableRecord())

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(name): name for name in self.stated.variables}

    @cached_property
    def names(self) -> set[str]:
        """The names in the stated domains, folded."""
        domains = [self.stated.domain, *(each.domain for each in self.stated.variables.values())]
        return {
            fold(k) for domain in domains if isinstance(domain, list) for k in domain if isinstance(k, str)
        }

    @cached_property
    def words(self) -> set[str]:
        """The stated variables, headings and names, folded."""
        axes = [axis for each in self.stated.variables.values() for axis in each.headings or () if axis]
        return {*self._folded, *self.names, *(fold(str(text)) for axis in axes for text in axis)}

    @property
    def array_shape(self) -> Shape | None:
        """The shape of an example that is a single array, if it is known."""
        if self.shape is None and len(self.stated.variables) == 1:
            return next(iter(self.stated.variables.values())).axes
        return self.shape

    def array_name(self, axes: int) -> str:
        """The name of such an array, where a table gives it none."""
        if len(self.stated.variables) == 1:
            return next(iter(self.stated.variables))
        return "x" if axes == 1 else "grid"

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """The variables that a row without a header holds, in order, or nothing if they are not known."""
        if (shape := self.array_shape) is not None:
            return {self.array_name(len(shape)): shape}
        variables = self.stated.variables
        return {name: each.axes or () for name, each in variables.items()} if len(variables) > 1 else {}

    @property
    def size(self) -> int:
        """The number of cells in those variables."""
        return sum(map(math.prod, self.shapes.values()))


class Stack(NamedTuple):
    """The values of one variable. The first axis of `cells` runs over the examples.

    `headings` has those of the other axes that have any. They are empty if they vary, as dates do.
    """

    cells: Objects
    headings: Mapping[int, Sequence[str]] = {}

    @property
    def shape(self) -> Shape:
        """That of the variable."""
        return self.cells.shape[1:]


@dataclass(frozen=True)
class Batch:
    """Examples of one size, each with its source and the label that its file gives it, if any.

    Attributes
    ----------
    typed
        Whether they are from tables, whose spelling may vary, rather than from JSON.
    headed_rows
        Whether they are the rows under a header, in which a field may be left empty.
    facts
        Each column beside a grid's row headings, such as Grade, by those headings folded.
    stated
        What a PTHG21 file says of its problem. Its examples without a label are tests.
    """

    place: str
    sources: Sequence[str] = ()
    labels: Sequence[bool | None] = ()
    stacks: Mapping[str, Stack] = field(default_factory=dict)
    typed: bool = True
    facts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    stated: ProblemRecord | None = None
    path: str = ""
    headed_rows: bool = False


def objects(values: Iterable[Any], *shape: int) -> Objects:
    """An array of any values, which numpy leaves as they are."""
    return np.fromiter(values, dtype=object).reshape(shape)


def numbered(texts: Iterable[str], form: str = "{} ({})", key: Callable[[str], str] = str) -> list[str]:
    """The texts, with a number after each one whose `key` comes again."""
    seen: dict[str, int] = {}
    unique = []
    for text in texts:
        seen[key(text)] = count = seen.get(key(text), 0) + 1
        unique.append(text if count == 1 else form.format(text, count))
    return unique


def show_shape(shape: Sequence[int]) -> str:
    """Such as "9×9"."""
    return "×".join(map(str, shape)) or "a single value"


def has_slips(batches: Sequence[Batch]) -> bool:
    """Whether many examples have one size, and each of a few others is alone in differing on one axis."""
    counts: Counter[Shape] = Counter()
    for batch in batches:
        lengths = tuple(n for name in sorted(batch.stacks) for n in batch.stacks[name].shape)
        counts[lengths] += len(batch.sources)
    (usual, most), *others = counts.most_common()
    near = all(count == 1 and sum(map(operator.ne, usual, size)) <= 1 for size, count in others)
    return most >= _MANY and 0 < len(others) < most and near


def joined(batches: Sequence[Batch], options: ReadingOptions) -> Batch:
    """Some batches as one, with variables and headings in the stated order or else in the first found."""
    batches = [batch for batch in batches if batch.sources] or list(batches[:1]) or [Batch("")]
    first = batches[0]
    if not first.sources:
        return first
    with at(first.place):
        check_cells(sum(math.prod(stack.shape) for stack in first.stacks.values()))
    names = list(options.stated.variables)
    if options.problem is None:
        names += [name for name in first.stacks if not options.find(name)]
    folded = {fold(name): name for name in names}
    parts: dict[str, list[tuple[str, Stack]]] = {name: [] for name in names}
    for batch in batches:
        found = {name if name in parts else folded.get(fold(name)): name for name in batch.stacks}
        with at(batch.place):
            for name in names:
                if name not in found:
                    raise InputError(f"it has no values for {name!r}; it has {_listed(batch.stacks)}")
                parts[name].append((batch.place, batch.stacks[found[name]]))
            if len(batch.stacks) > len(names):
                extra = next(name for name in batch.stacks if name not in map(found.get, names))
                raise InputError(f"{extra[:40]!r} is not a variable; the variables are {_listed(names)}")
    return replace(
        first,
        sources=numbered(source for batch in batches for source in batch.sources),
        labels=[label for batch in batches for label in batch.labels],
        stacks={name: _stacked(name, parts[name], options.variable(name)) for name in names},
        facts=shared([batch.facts for batch in batches]),
    )


def shared(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The entries on which some mappings agree."""
    first, *others = mappings or [{}]
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}


def _listed(texts: Iterable[str]) -> str:
    return some([repr(text[:40]) for text in texts], 8)


def _stacked(name: str, parts: Sequence[tuple[str, Stack]], stated: VariableRecord) -> Stack:
    first_place, first = parts[0]
    shape = first.shape if stated.axes is None else stated.axes
    given = {k: tuple(map(str, axis)) for k, axis in enumerate(stated.headings or ()) if axis}
    wanted = {k: axis for _, stack in reversed(parts) for k, axis in stack.headings.items()} | given
    headings = dict(wanted)
    arrays = []
    for place, (cells, own) in parts:
        with at(place):
            if cells.shape[1:] != shape:
                where = f"in {first_place}" if stated.axes is None else "in the problem"
                hint = "; hide a sheet that holds no example" if ", sheet " in place else ""
                sizes = f"{show_shape(cells.shape[1:])}, but {show_shape(shape)}"
                raise InputError(f"{name} is {sizes} {where}{hint}")
            if any(shape[k : k + 1] != (len(axis),) for k, axis in given.items()):
                raise InputError(f"{name} is {show_shape(shape)}, which its headings in the problem are not")
            for k, axis in own.items():
                if axis == wanted[k]:
                    continue
                if order := permutation(axis, wanted[k]):
                    cells = cells.take(order, k + 1)
                else:
                    _check_dated(axis, wanted[k], wanted.values())
                    headings[k] = given.get(k, ())
        arrays.append(cells)
    return Stack(np.concatenate(arrays), headings)


@lru_cache(maxsize=2**10)
def heading_places(headings: tuple[str, ...]) -> dict[str, int]:
    """Where each heading is, folded. Weekdays count as written out, with the number of a second Monday."""
    words = [fold(text).partition(" ") for text in headings]
    days = [f"{day}{space}{rest}" for first, space, rest in words if (day := weekday(first))]
    return {key: k for k, key in enumerate(days if len(set(days)) == len(headings) else map(fold, headings))}


def permutation(own: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each wanted heading stands among `own`, if they are the same headings."""
    places, keys = heading_places(tuple(own)), heading_places(tuple(wanted))
    is_same = len(own) == len(wanted) == len(places) and places.keys() == keys.keys()
    return [places[key] for key in keys] if is_same else None


def _check_dated(own: Sequence[str], wanted: Sequence[str], axes: Iterable[Sequence[str]]) -> None:
    """Refuse other headings than those wanted, unless they are another week's dates or the like."""
    places, keys = heading_places(tuple(own)), heading_places(tuple(wanted))
    if places.keys().isdisjoint(keys):
        if any(permutation(own, axis) for axis in axes):
            raise InputError("its rows and columns are the other way round; transpose it")
        if any(all(any(map(str.isdigit, text)) for text in texts) for texts in (own, wanted)):
            return
    if places.keys() != keys.keys() and None in map(whole, [*places, *keys]):
        new = [own[k] for key, k in places.items() if key not in keys and weekday(key) not in keys]
        raise InputError(
            f"its heading {_listed(new or own)} is not among {_listed(keys)}; use the same headings"
        )

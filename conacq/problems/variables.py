"""Variables, and the arrays of cells that they are in a problem."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.term import Ints, Operand, Term, node, ref
from conacq.problems.moments import as_moment, moment_number

Value = int | str


@dataclass(frozen=True, init=False)
class Variable:
    """A scalar, or an array of cells that share a domain.

    Parameters
    ----------
    name
        The key of the variable in an assignment.
    domain
        Whole numbers, or names. If it holds a name, only equality and counting apply to its values.
    shape
        The array's length on each axis. Leave it out for a scalar.
    headings
        For each axis, a text for each index or None. They stand for the indices in rules and questions.
    format
        How the numbers are written in assignments, if they are dates, times or durations: ``"%Y-%m-%d"`` for
        days from 1970, ``"%Y-%m-%d %H:%M"`` for minutes from then, ``"h:mm"`` for minutes, and the like.
    empty
        For numbers that may be left out: one more number, which stands for that in formulas and solvers.
        Assignments hold it as ``""``. Among names, list ``""`` in the domain instead.
    """

    name: str
    domain: Sequence[Value]
    shape: tuple[int, ...]
    headings: tuple[tuple[str, ...] | None, ...]
    format: str = field(default="", repr=False)
    empty: int | None = field(default=None, repr=False)

    def __init__(
        self,
        name: str,
        domain: Iterable[Value],
        shape: int | Sequence[int] = (),
        headings: Sequence[Sequence[str] | None] | None = None,
        format: str = "",
        empty: int | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a variable's name must be text that is not empty, not {name!r}")
        try:
            axes = _shape(shape)
            fields = {"domain": _domain(domain), "shape": axes, "headings": _headings(headings, axes)}
            self.__dict__.update(name=name, format=format, empty=empty, **fields)
            if empty is not None:
                if self.named or not is_integer(empty):
                    raise InputError('`empty` takes a whole number; among names, list "" in the domain')
                self.__dict__.update(domain=_domain([*self.domain, empty]))
            if format != "" and (self.named or not _can_write(self.domain, format)):
                advice = "use one such as %Y-%m-%d or h:mm"
                raise InputError(f"the format {format!r} cannot write its domain; {advice}")
        except InputError as error:
            raise InputError(f"variable {name}: {error}") from None

    @property
    def size(self) -> int:
        """The number of its cells."""
        return math.prod(self.shape)

    @property
    def named(self) -> bool:
        """Whether the values are names rather than numbers."""
        return not isinstance(self.domain, range) and any(isinstance(value, str) for value in self.domain)

    @property
    def optional(self) -> bool:
        """Whether empty, written ``""``, is one of its values."""
        return self.empty is not None or (self.named and "" in self.domain)

    def written(self, value: Value) -> Value:
        """A value as an assignment holds it: empty, a date or a time as text, and any other as it is."""
        if value == self.empty:
            return ""
        return as_moment(value, self.format) if self.format and isinstance(value, int) else value

    def heading(self, axis: int, index: int) -> str:
        """The text for an index along an axis."""
        texts = self.headings[axis]
        return str(index) if texts is None or index < 0 else texts[index]

    def label(self, indices: Sequence[int]) -> str:
        """How the cell at `indices` is written."""
        inside = ",".join(self.heading(axis, index) for axis, index in enumerate(indices))
        return f"{self.name}[{inside}]" if self.shape else self.name


@dataclass(frozen=True, eq=False)
class Array:
    """A variable in a problem. A scalar is an array without axes.

    Attributes
    ----------
    grid
        The place of each of its cells in a flat assignment.
    codes
        Its domain, as the sorted numbers that stand for the values. Equal domains share this object.
    named
        Whether the values are names.
    """

    variable: Variable
    grid: Ints
    codes: Ints
    named: bool

    @property
    def name(self) -> str:
        """The variable's name."""
        return self.variable.name

    @property
    def shape(self) -> tuple[int, ...]:
        """The variable's shape."""
        return self.variable.shape

    @property
    def axes(self) -> range:
        """The numbers of its axes."""
        return range(len(self.shape))

    def at(self, *keys: Operand) -> Term:
        """The formula of a cell or a slice or, without keys, of the whole variable."""
        return node("index", ref(self.name), *keys) if keys else ref(self.name)


@dataclass(frozen=True)
class Cell:
    """One scalar of a problem. `index` is its place in a flat assignment, and `codes` its sorted domain."""

    index: int
    label: str
    variable: Variable = field(compare=False, repr=False)
    indices: tuple[int, ...] = field(compare=False, repr=False)
    codes: Ints = field(compare=False, repr=False)
    named: bool = field(compare=False, repr=False)

    @property
    def position(self) -> int:
        """The ``i`` or ``j`` of a relation."""
        return self.indices[-1] if self.indices else 0

    @property
    def ends(self) -> tuple[int, int]:
        """Its least and its greatest code."""
        return int(self.codes[0]), int(self.codes[-1])

    def __str__(self) -> str:
        return self.label


def is_integer(value: object) -> bool:
    """Whether a value is a whole number, and no truth value."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def at_least(least: int, **numbers: object) -> None:
    """Refuse an argument that is no whole number from `least` up."""
    for name, number in numbers.items():
        if not is_integer(number) or number < least:  # type: ignore[operator]
            raise InputError(f"{name} must be a whole number of at least {least}, not {number!r}")


def _shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    axes = tuple(shape) if isinstance(shape, Iterable) else (shape,)
    if not all(is_integer(length) and length > 0 for length in axes):
        raise InputError(f"the shape must be positive whole numbers, not {shape!r}")
    if len(axes) > limits.AXES:
        raise InputError(f"{len(axes)} axes are past the limit of {limits.AXES}; merge some")
    return tuple(map(int, axes))


def _domain(domain: Iterable[Value]) -> Sequence[Value]:
    if isinstance(domain, str) or not isinstance(domain, Iterable):
        raise InputError(f"the domain must be a range or a list of values, not {domain!r}")
    if isinstance(domain, range) and domain.step == 1 and domain and not domain[limits.DOMAIN_SIZE :]:
        _domain([domain[0], domain[-1]])
        return domain
    values = list(islice(domain, limits.DOMAIN_SIZE + 1))
    if not values:
        raise InputError("the domain is empty")
    if len(values) > limits.DOMAIN_SIZE:
        raise InputError(f"the domain is past the limit of {limits.DOMAIN_SIZE:,} values; use larger units")
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    for value in plain:
        if not isinstance(value, int | str):
            raise InputError(f"the domain holds {value!r}, which is neither a whole number nor a name")
        if isinstance(value, int) and abs(value) > limits.INTEGER:
            raise InputError(f"the domain passes the limit of ±{limits.INTEGER:,}; shift or scale the values")
    if any(isinstance(value, str) for value in plain):
        return tuple(dict.fromkeys(plain))
    numbers = sorted(set(map(int, plain)))
    return range(numbers[0], numbers[-1] + 1) if numbers[-1] - numbers[0] < len(numbers) else tuple(numbers)


def _can_write(domain: Sequence[Value], form: str) -> bool:
    """Whether the ends of a domain read back from a format."""
    try:
        return all(moment_number(as_moment(int(end), form), form) == end for end in (domain[0], domain[-1]))
    except (OverflowError, TypeError, ValueError):
        return False


def _headings(
    headings: Sequence[Sequence[str] | None] | None, shape: tuple[int, ...]
) -> tuple[tuple[str, ...] | None, ...]:
    if headings is None:
        return (None,) * len(shape)
    if not isinstance(headings, Sequence) or len(headings) != len(shape):
        raise InputError(f"give headings, or None, for each of its {len(shape)} axes")
    for texts, length in zip(headings, shape, strict=True):
        fits = isinstance(texts, list | tuple) and len(set(map(str, texts))) == len(texts) == length
        if texts is not None and not fits:
            raise InputError(f"an axis of length {length} needs {length} different headings")
    return tuple(None if texts is None else tuple(map(str, texts)) for texts in headings)

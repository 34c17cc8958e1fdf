"""Examples as a reader finds them, before they are matched with a problem."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conacq import limits
from conacq.errors import InputError

Objects = NDArray[np.object_]
Headings = tuple[tuple[str, ...] | None, ...]
Size = tuple[tuple[str, tuple[int, ...]], ...]  # the name and the shape of each variable

_MANY = 3


@dataclass(frozen=True)
class Array:
    """The values of one variable. The first axis runs over the examples, and the rest have `headings`."""

    values: Objects
    headings: Headings = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[1:]

    def along(self, axis: int) -> tuple[str, ...] | None:
        return self.headings[axis] if self.headings else None


@dataclass(frozen=True)
class Batch:
    """Examples that are written alike, such as the rows of one table.

    A label is None where the file gives none. Then the example is what the user passed the file as, unless
    the batch is `unlabelled`. `typed` tells tables, whose spelling may vary, from JSON. `facts` has each
    column beside a grid's row headings, such as Grade, by those headings folded.
    """

    place: str
    sources: Sequence[str]
    labels: Sequence[bool | None]
    arrays: dict[str, Array]
    typed: bool = True
    unlabelled: bool = False
    facts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def objects(values: Iterable[Any], *shape: int) -> Objects:
    return np.fromiter(values, dtype=object).reshape(shape)


def unique(sources: Iterable[str]) -> list[str]:
    """Number the sources that come again, as they do when a file is given twice or a line holds several."""
    seen: Counter[str] = Counter()
    numbered = []
    for source in sources:
        seen[source] += 1
        numbered.append(source if seen[source] == 1 else f"{source} ({seen[source]})")
    return numbered


def has_slips(counts: Counter[Size]) -> bool:
    """Whether many examples have one size, and each of a few others is alone in differing on one axis."""
    (usual, most), *others = counts.most_common()
    lengths = [[length for _, shape in size for length in shape] for size in (usual, *dict(others))]
    near = all(sum(map(operator.ne, lengths[0], own)) <= 1 for own in lengths[1:])
    return most >= _MANY and 0 < len(others) < most and others[0][1] == 1 and near


def show_shape(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape)) or "a single value"


def check_cells(count: int) -> None:
    if count > limits.CELLS:
        raise InputError(
            f"{count:,} cells in one example are past the limit of {limits.CELLS:,}; "
            "learn from a smaller instance"
        )

"""What the user has said about how to read examples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from conacq.errors import InputError
from conacq.files.schema import Domain, VariableRecord
from conacq.files.spelling import fold

LAYOUTS = ("rows", "grid")
HEADINGS = ("rows", "columns", "both", "none")


@dataclass(frozen=True)
class Options:
    """The options of `read_examples`, with the `stated` variables and their common `domain`."""

    stated: Mapping[str, VariableRecord]
    domain: Domain | None
    layout: str | None
    shape: tuple[int, ...] | None
    headings: str | None
    label_column: str | None

    def __post_init__(self) -> None:
        for name, given, choices in ("layout", self.layout, LAYOUTS), ("headings", self.headings, HEADINGS):
            if given is not None and given not in choices:
                raise InputError(f"--{name} must be one of {', '.join(choices)}, not {given!r}")

    def find(self, name: str) -> str | None:
        """The stated variable that a name means, whatever its letter case."""
        return name if name in self.stated else self._folded.get(fold(name))

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(name): name for name in self.stated}

    @cached_property
    def names(self) -> set[str]:
        """The names in the stated domains, folded."""
        domains = [self.domain, *(each.domain for each in self.stated.values())]
        lists = [domain for domain in domains if isinstance(domain, list)]
        return {fold(value) for domain in lists for value in domain if isinstance(value, str)}

    @cached_property
    def words(self) -> set[str]:
        """The stated variables, headings and names, folded. None of them is a note."""
        headings = (
            text for each in self.stated.values() for axis in each.headings or () for text in axis or ()
        )
        return {*self._folded, *self.names, *map(fold, map(str, headings))}

    @property
    def array_shape(self) -> tuple[int, ...] | None:
        """The shape of an example that is a single array, if it is known."""
        if self.shape is None and len(self.stated) == 1:
            return next(iter(self.stated.values())).axes
        return self.shape

    def array_name(self, axes: int) -> str:
        """The name of such an array, where a table gives it none."""
        return next(iter(self.stated)) if len(self.stated) == 1 else "x" if axes == 1 else "grid"

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The variables that a row without a header holds, in order, or nothing if they are not known."""
        if (shape := self.array_shape) is not None:
            return {self.array_name(len(shape)): shape}
        return {name: each.axes or () for name, each in self.stated.items()} if len(self.stated) > 1 else {}

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

"""The identifiers and the arrays that the variables, the names and the data get in another language."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import WHOLE, Term, constant, names, node
from conacq.problems.space import Space
from conacq.problems.variables import Value

TITLE = "A constraint model, exported by conacq."
WITH_PAST = "with past"  # the `column` of a variable that has its known values in front


def need(condition: object) -> None:
    """Give up on a formula that the target would not read as Python does."""
    if not condition:
        raise InputError("the target can state it only one constraint at a time")


@dataclass(frozen=True)
class Source:
    """An array: a variable, a datum or a `column` of its records, a `literal` list, or a function's argument.

    `sizes` has the parameters for its lengths, if those are left open. Its index 0 is `first` in the target.
    """

    name: str
    items: Any = field(compare=False)
    is_cells: bool = False
    column: str = ""
    sizes: tuple[Term, ...] | None = None
    literal: Term | None = None
    is_argument: bool = False
    first: int = 0

    @property
    def lengths(self) -> tuple[Term, ...]:
        """The length of each axis, as far as there is a term for it."""
        return tuple(map(constant, self.items.shape)) if self.sizes is None else self.sizes

    @property
    def whole(self) -> Term:
        """The path to all of it."""
        return Term("path", (WHOLE,) * self.items.ndim, self)


class Spelling:
    """Different ASCII identifiers, none of them reserved in a target's `forms`. The user's names come first.

    With the general `formulas` of a model, it `is_open`: the sizes, the domains and the data are parameters.
    Their names then depend on those formulas alone, so the data of one instance fits the model of another.
    """

    def __init__(self, problem: Space, forms: Mapping[str, str], formulas: Sequence[Term] | None) -> None:
        self.problem, self.forms, self.is_open = problem, forms, formulas is not None
        self.codes = dict(problem.codes)  # Texts that no cell can hold join these as they are met.
        self.constants, self.headings = dict[str, int](), dict[str, int]()
        self.cells: dict[Term, Term] = {}  # in plain form, since the constraints of a rule share them
        self._taken, self._given = set(forms["reserved"].split()), dict[Hashable, str]()
        used = node("list", *formulas or ())
        self.variables = {k: self.identifier(k, "array") for k in sorted(own.name for own in problem.arrays)}
        for text in sorted(names(used, "text")):
            self.identifier(text, "text")
        if not self.is_open:
            for value in problem.codes:
                self.constant(value)
        data = sorted(names(used, "ref") & {*problem.data}) if self.is_open else problem.data
        self.data = {name: self.identifier(name, "array") for name in data}

    def identifier(self, text: str, owner: Hashable = None) -> str:
        """An identifier like `text`, which nothing with another text or owner has."""
        if (text, owner) not in self._given:
            letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
            stem = "_".join(re.findall("[A-Za-z0-9]+", letters))[:60]
            if not stem[:1].isalpha() or stem.startswith(tuple(self.forms["prefixes"].split())):
                stem = f"v_{stem}".rstrip("_")
            candidates = (f"{stem}_{k}" if k > 1 else stem for k in count(1))
            self._given[text, owner] = next(each for each in candidates if each not in self._taken)
            self._taken.add(self._given[text, owner])
        return self._given[text, owner]

    def code(self, value: Value) -> int:
        """The number for a value. A text that no cell can hold gets one too, after those of the names."""
        if isinstance(value, str) and value not in self.codes:
            self.codes[value] = max([0, *self.codes.values()]) + 1
        return int(self.codes.get(value, value))

    def constant(self, value: Value) -> str:
        """A number as it is, or the identifier of a text, which then joins the `constants`."""
        if not isinstance(value, str) or "for" not in self.forms:
            return str(self.code(value))
        self.constants[name := self.identifier(value, "text")] = self.code(value)
        return name

    def source(self, name: str, column: str = "") -> Source:
        """A variable or a datum. Records become an array for each field, since MiniZinc has none."""
        need((is_cells := name in self.variables) or name in self.data)
        whole = self.problem.array(name).grid if is_cells else np.array(self.problem.data[name], object)
        items = np.array(_column(whole.tolist(), column), object) if column else whole
        if not self.is_open:
            return Source(name, items, is_cells, column)
        axes = whole.ndim if is_cells else min(whole.ndim, 1)
        words = {1: ["length"], 2: ["rows", "columns"]}.get(axes, [f"axis{k}" for k in range(axes)])
        sizes = tuple(Term("name", text=self.identifier(f"{name} {word}", "size")) for word in words)
        return Source(name, items, is_cells, column, sizes)

    def past(self, name: str) -> Source:
        """The known values before a variable's own cells."""
        codes = self.problem.ends[0, self.problem.past[name]]
        return Source(name, np.vectorize(self.problem.values.get, "O")(codes), column="past")

    def sizes(self, names: Iterable[str]) -> dict[str, int]:
        """The parameters for the lengths of some arrays, with their values here."""
        pairs = (zip(own.lengths, own.items.shape, strict=False) for own in map(self.source, names))
        return {length.text: size for own in pairs for length, size in own if self.is_open}

    def array(self, source: Source) -> str:
        """The identifier of an array."""
        if source.column:
            return self.identifier(f"{source.name} {source.column}", (source.name, source.column))
        return self.identifier(source.name, source.is_argument or source.literal or "array")

    def domain(self, name: str) -> str:
        """The parameter for the domain of a variable."""
        return self.identifier(f"{name} domain", "size")


def _column(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_column(item, name) for item in value]
    return value.get(name) if isinstance(value, dict) else None

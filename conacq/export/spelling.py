"""The identifiers that the variables, the names and the data of a problem get in another language."""

import re
import unicodedata
from collections.abc import Hashable
from functools import cached_property
from itertools import count

from conacq.export.parameters import Parameters
from conacq.problems.variables import Cell, Value
from conacq.rules.problem import Problem

TITLE = "A constraint model, exported by conacq."
# CPMpy takes a variable with the name of an operator for that operator, and keeps two prefixes for itself.
CPMPY_WORDS = """
    abs alldifferent and circuit cumulative div element inverse max min mod mul negative_table no_overlap not
    or pow regular reservoir sub sum table wsum xor
"""


class Spelling:
    """Different ASCII identifiers, none of them `reserved`. One with a bad start gets ``v_`` in front.

    The user's names come first. With `parameters`, those are named in one order for every instance.
    """

    def __init__(
        self,
        problem: Problem,
        reserved: str,
        prefixes: tuple[str, ...] = ("IV", "BV"),
        parameters: Parameters | None = None,
    ) -> None:
        self.problem, self._taken, self._prefixes = problem, set(reserved.split()), prefixes
        self.parameters = parameters
        self.codes = dict(problem.codes)  # Texts that no cell can hold join these as they are met.
        self._given: dict[Hashable, str] = {}
        variables = [each.name for each in problem.variables]
        for name in sorted(variables) if parameters else ():
            self.identifier(name, "variable")
        self.variables = {name: self.identifier(name, "variable") for name in variables}
        for value in sorted(parameters.texts) if parameters else problem.codes:
            self.constant(value)
        for name in parameters.fields if parameters else problem.data:
            self.identifier(name, "data")

    @cached_property
    def names(self) -> dict[int, str]:
        """The constants of the values that cells can hold, by their codes."""
        return {code: self.constant(value) for value, code in self.problem.codes.items()}

    def code(self, value: Value) -> int:
        """A text that no cell can hold gets a code too, after those of the names."""
        if isinstance(value, str) and value not in self.codes:
            self.codes[value] = max([0, *self.codes.values()]) + 1
        return int(self.codes.get(value, value))

    def constant(self, value: Value) -> str:
        self.code(value)
        return self.identifier(str(value), "text" if isinstance(value, str) else "number")

    def length(self, name: str, axis: int) -> str:
        """The parameter for the length of a variable's axis, or of a list in the data."""
        axes = next((len(each.shape) for each in self.problem.variables if each.name == name), 1)
        word = {1: ["length"], 2: ["rows", "columns"]}.get(axes, [f"axis{k}" for k in range(axes)])[axis]
        return self.identifier(f"{name} {word}", "length")

    def domain(self, name: str) -> str:
        return self.identifier(f"{name} domain", "domain")

    def heading(self, name: str, axis: int, text: str) -> str:
        """The parameter for the index that has a heading."""
        return self.identifier(f"{name} {text}", (name, axis))

    def column(self, name: str, field: str) -> str:
        """The array of a field of some records, or with no field that of the data itself."""
        return self.identifier(f"{name} {field}", (name, field)) if field else self.identifier(name, "data")

    def identifier(self, text: str, owner: Hashable = None) -> str:
        """An identifier like `text`, which nothing with another text or owner has."""
        if (text, owner) not in self._given:
            letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
            stem = "_".join(re.findall("[A-Za-z0-9]+", letters))[:60]
            if not stem[:1].isalpha() or stem.startswith(self._prefixes):
                stem = f"v_{stem}".rstrip("_")
            candidates = (f"{stem}_{k}" if k > 1 else stem for k in count(1))
            self._given[text, owner] = next(each for each in candidates if each not in self._taken)
            self._taken.add(self._given[text, owner])
        return self._given[text, owner]

    def values(self, cell: Cell) -> str:
        return ", ".join(self.names[code] if cell.named else str(code) for code in cell.codes.tolist())

"""The identifiers that the variables, the names and the data of a problem get in another language."""

import re
import unicodedata
from collections.abc import Hashable
from itertools import count

from conacq.problems.variables import Cell
from conacq.rules.problem import Problem

TITLE = "A constraint model, exported by conacq."
# CPMpy takes a variable with the name of an operator for that operator, and keeps two prefixes for itself.
CPMPY_WORDS = """
    abs alldifferent and circuit cumulative div element inverse max min mod mul negative_table no_overlap not
    or pow regular reservoir sub sum table wsum xor
"""


class Spelling:
    """Different ASCII identifiers, none of them `reserved`. One with a bad start gets ``v_`` in front."""

    def __init__(self, problem: Problem, reserved: str, prefixes: tuple[str, ...] = ("IV", "BV")) -> None:
        self.problem, self._taken, self._prefixes = problem, set(reserved.split()), prefixes
        self._given: dict[Hashable, str] = {}
        self.variables = {each.name: self.identifier(each.name, "variable") for each in problem.variables}
        self.names = {code: self.identifier(str(value), code) for value, code in problem.codes.items()}
        for name in problem.data:  # The data keeps its names, rather than a loop variable that comes first.
            self.identifier(name, "data")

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

"""How the cells and the names of a problem are written in another language."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from conacq.describe.places import box
from conacq.problems.expression import Expr, render
from conacq.problems.variables import Cell, Variable
from conacq.rules.problem import Problem

TITLE = "A constraint model, exported by conacq."
# CPMpy takes a variable with the name of an operator for that operator, and keeps two prefixes for itself.
CPMPY_WORDS = """
    abs alldifferent and circuit cumulative div element inverse max min mod mul negative_table no_overlap not
    or pow regular reservoir sub sum table wsum xor
"""
CPMPY_PREFIXES = ("IV", "BV")
_LONGEST = 60


class Spelling:
    """A different ASCII identifier for each variable and each name, none of them a `reserved` word.

    One that starts with a `reserved_prefix`, or not with a letter, gets a ``v_`` in front.
    """

    def __init__(
        self, problem: Problem, reserved: Iterable[str], reserved_prefixes: tuple[str, ...] = ()
    ) -> None:
        self.problem = problem
        self._taken = set(reserved)
        self._prefixes = reserved_prefixes
        self.variables = {variable.name: self.fresh(variable.name) for variable in problem.variables}
        self.names = {code: self.fresh(str(value)) for value, code in problem.codes.items()}
        self.arrays = [cell for cell in problem.cells if not any(cell.indices)]  # the first cell of each

    def fresh(self, text: str) -> str:
        """An identifier like `text` that nothing else has."""
        letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[A-Za-z0-9]+", letters))[:_LONGEST]
        if not stem[:1].isalpha() or stem.startswith(self._prefixes):
            stem = f"v_{stem}".rstrip("_")
        candidates = (f"{stem}_{k}" if k > 1 else stem for k in count(1))
        identifier = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(identifier)
        return identifier

    def indexed(self, variable: Variable, indices: Sequence[object], between: str = ", ") -> str:
        inside = between.join(map(str, indices))
        return self.variables[variable.name] + (f"[{inside}]" if variable.shape else "")

    def cell(self, cell: Cell) -> str:
        return self.indexed(cell.variable, cell.indices)

    def listed(self, cells: Iterable[Cell]) -> str:
        return f"[{', '.join(map(self.cell, cells))}]"

    def constant(self, cell: Cell, code: int) -> str:
        """A value code, as the cell would hold it."""
        return self.names[code] if cell.named and code in self.names else str(code)

    def infix(self, expr: Expr, special: Callable[[Expr, list[str]], str | None]) -> str:
        """An expression in Python's syntax, except where `special` gives other text for an operation.

        That text is made from the operands' text, and must bind as tightly as a call.
        """

        def replaced(part: Expr) -> Expr:
            if part.op == "cell":
                return Expr("name", text=self.cell(self.problem.cells[part.value]))
            if part.op == "name":
                return Expr("name", text=self.names[part.value])
            args = tuple(map(replaced, part.args))
            text = special(part, [render(arg, ()) for arg in args]) if args else None
            return part._replace(args=args) if text is None else Expr("name", text=text)

        return render(replaced(expr), ())


def subscripts(cells: Sequence[Cell], whole: str, part: Callable[[range], str]) -> list[str] | None:
    """If several cells are a box of one array, its text on each axis: an index, `whole`, or a `part`."""
    spans = box(cells) if len(cells) > 1 else None
    if spans is None:
        return None
    return [
        str(span[0]) if len(span) == 1 else whole if len(span) == length else part(span)
        for span, length in zip(spans, cells[0].variable.shape, strict=True)
    ]


def operand(expr: Expr, text: str) -> str:
    """The text of an expression, in parentheses unless it is a single cell or constant."""
    return f"({text})" if expr.args else text

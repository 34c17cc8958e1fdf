"""What the two Python exports share."""

import keyword
from collections.abc import Callable, Iterable, Sequence

from conacq.export.spelling import CPMPY_PREFIXES, CPMPY_WORDS, Spelling, subscripts
from conacq.export.statements import Section, Statement
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem


def python_spelling(problem: Problem, reserved: Iterable[str]) -> Spelling:
    words = [*keyword.kwlist, *CPMPY_WORDS.split(), "model", "variables", "names", *reserved]
    return Spelling(problem, words, CPMPY_PREFIXES)


def program(
    spelling: Spelling,
    head: str,
    declaration: Callable[[Cell], Iterable[str]],
    stated: Iterable[Section],
    statement: Callable[[Statement], Iterable[str]],
) -> str:
    """A script that defines `model`, its `variables` by name and, if values are names, their `names`."""
    lines = [head, ""]
    if spelling.names:
        lines += [f"{identifier} = {code}" for code, identifier in spelling.names.items()]
        pairs = (f"{spelling.names[code]}: {value!r}" for value, code in spelling.problem.codes.items())
        lines += [f"names = {{{', '.join(pairs)}}}", ""]
    lines += [line for first in spelling.arrays for line in declaration(first)]
    pairs = (f"{name!r}: {identifier}" for name, identifier in spelling.variables.items())
    lines.append(f"variables = {{{', '.join(pairs)}}}")
    for text, statements in stated:
        lines += ["", f"# {text}", *(line for each in statements for line in statement(each))]
    return "\n".join(lines) + "\n"


def array(spelling: Spelling, cells: Sequence[Cell]) -> str:
    """Some cells as a flat sequence, by a slice where they are a box."""
    at = subscripts(cells, ":", lambda span: f"{span.start}:{span.stop}")
    if at is None:
        return spelling.listed(cells)
    variable = cells[0].variable
    text = spelling.variables[variable.name] if set(at) == {":"} else spelling.indexed(variable, at)
    return text if sum(":" in part for part in at) == 1 else f"{text}.ravel()"


def has_holes(cell: Cell) -> bool:
    return bool(cell.codes[-1] - cell.codes[0] >= len(cell.codes))


def values(spelling: Spelling, cell: Cell) -> str:
    return f"[{', '.join(spelling.constant(cell, code) for code in cell.codes.tolist())}]"

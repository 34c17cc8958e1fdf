"""The tree of a formula.

The meaning is Python's: ``//`` and ``%`` floor, ``and`` and ``or`` stop early, and a condition counts as 0
or 1. A condition is false where Python would divide by zero.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]

EMPTY = -(2**62)  # the code of an unfilled cell
SLOTS = "xyzw"
POSITIONS = "ij"
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FOLDS: dict[str, Any] = {"+": np.add, "min": np.minimum, "max": np.maximum}
FOLDS |= {"and": np.logical_and, "or": np.logical_or}
# Without a `dtype`, numpy would take the sum of two conditions for their disjunction.
OPERATORS: dict[str, Callable[..., Any]] = {
    **COMPARE,
    **{op: lambda *parts, fold=fold: reduce(fold, parts) for op, fold in FOLDS.items()},
    "+": lambda *parts: reduce(partial(np.add, dtype=np.int64), parts),
    "-": partial(np.subtract, dtype=np.int64),
    "*": partial(np.multiply, dtype=np.int64),
    "//": lambda top, bottom: np.floor_divide(top, np.where(bottom, bottom, 1)),
    "%": lambda top, bottom: np.mod(top, np.where(bottom, bottom, 1)),
    "neg": partial(np.negative, dtype=np.int64),
    "abs": np.abs,
    "not": np.logical_not,
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "not in": "in"}
DIVISIONS = ("//", "%")
CONSTANTS = ("int", "bool", "text")
CONDITIONS = {*NEGATED, "and", "or", "not", "all", "any", "bool"}  # Each global condition adds its name.


class Term(NamedTuple):
    """A node of a formula.

    ==================  ======================================================================================
    `op`                Meaning
    ==================  ======================================================================================
    int, bool, text     The constant `value`, or the constant `text`, whose code is `value` once grounded.
    ref, var            The variable or datum, or the loop variable, that is called `text`.
    cell, position      Slot `value` of a relation and its place in its array, or that cell once grounded.
    index, field        The first argument at the keys after it, or its field `text`. A key may be a ``slice``
                        of two ends and a step, each of which may be ``none``.
    list                Its arguments.
    for                 The first argument on each turn of the clauses after it. A clause is a ``loop`` of a
                        target and a source, or a ``guard``.
    if                  A test, the value if it holds, and the value otherwise.
    element             A list, at an index that depends on cells. Only grounding makes it.
    any other           An operator, a function such as ``sum`` or ``range``, or a global such as ``Count``.
    ==================  ======================================================================================
    """

    op: str
    args: tuple["Term", ...] = ()
    value: Any = 0
    text: str = ""


NONE = Term("none")
WHOLE = Term("slice", (NONE, NONE, NONE))
Operand = Term | int | str | Sequence["Operand"]


def constant(value: Operand) -> Term:
    """A number, a text or a list of them as a term. A term stays as it is."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return Term("text", text=value)
    if isinstance(value, bool | np.bool_):
        return Term("bool", value=bool(value))
    if isinstance(value, int | np.integer):
        return Term("int", value=int(value))
    return Term("list", tuple(map(constant, value)))


def node(op: str, *args: Operand) -> Term:
    """An operator or a function, applied to some operands."""
    return Term(op, tuple(map(constant, args)))


def slot(index: int) -> Term:
    """A slot of a relation, or a cell of a problem."""
    return Term("cell", (), index)


def ref(name: str) -> Term:
    """A variable or a datum."""
    return Term("ref", text=name)


def var(name: str) -> Term:
    """A loop variable."""
    return Term("var", text=name)


def loop(name: str, source: Operand) -> Term:
    """The clause ``for name in source``."""
    return node("loop", var(name), source)


def over(statement: Term, clauses: Sequence[Term]) -> Term:
    """A statement on each turn of some clauses."""
    return Term("for", (statement, *clauses)) if clauses else statement


def split(formula: Term) -> tuple[Term, tuple[Term, ...]]:
    """The statement of a formula, and its clauses."""
    return (formula.args[0], formula.args[1:]) if formula.op == "for" else (formula, ())


def joined(op: str, parts: Sequence[Term]) -> Term:
    """An operator such as ``and`` or ``+`` between one or more parts."""
    return parts[0] if len(parts) == 1 else Term(op, tuple(parts))


def is_condition(term: Term) -> bool:
    """Whether its value is true or false."""
    return term.op in CONDITIONS


def walk(term: Term) -> Iterator[Term]:
    """The term and all its parts, each before its own."""
    stack = [term]
    while stack:
        yield (part := stack.pop())
        stack += part.args[::-1]


def names(term: Term, op: str = "var") -> set[str]:
    """The loop variables in a term or, with ``"ref"``, the variables and the data."""
    return {part.text for part in walk(term) if part.op == op}


def rewrite(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply a change to each part, from the leaves up."""
    if term.args:
        term = Term(term.op, tuple([rewrite(arg, change) for arg in term.args]), term.value, term.text)
    return change(term)


def replace(term: Term, parts: Mapping[Term, Term]) -> Term:
    """The term with some of its leaves replaced."""
    return rewrite(term, lambda part: part if part.args else parts.get(part, part))


@lru_cache(maxsize=4096)
def arity(relation: Term) -> int:
    """The number of its slots."""
    return 1 + max((part.value for part in walk(relation) if part.op in ("cell", "position")), default=-1)


@lru_cache(maxsize=4096)
def is_positional(relation: Term) -> bool:
    """Whether it uses the place of a cell in its array."""
    return any(part.op == "position" for part in walk(relation))


def rename(term: Term, slots: Sequence[int] | Mapping[int, int]) -> Term:
    """Replace slot ``k`` by ``slots[k]``."""
    if term.op in ("cell", "position"):
        return Term(term.op, (), slots[term.value])
    return Term(term.op, tuple([rename(arg, slots) for arg in term.args])) if term.args else term


def abstract(term: Term) -> tuple[Term, list[int]]:
    """A ground term as one over slots, and the cell in each slot, in order of appearance."""
    cells = list(dict.fromkeys(part.value for part in walk(term) if part.op in ("cell", "position")))
    return rename(term, {cell: place for place, cell in enumerate(cells)}), cells

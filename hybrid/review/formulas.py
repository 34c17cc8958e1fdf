"""Weaker and narrower forms of a formula."""

from collections.abc import Iterator, Sequence

from conacq.formulas.printing import links
from conacq.formulas.term import Operand, Term, constant, node, over, split, walk

_WEAKER = {"==": ("<=", ">="), "<": ("<=", "!="), ">": (">=", "!=")}
_LOOSER = {"<": 1, "<=": 1, ">": -1, ">=": -1, "==": 0, "!=": 0}


def parts(rule: Term) -> Iterator[Term]:
    """Each link of a chained comparison, or the two halves of an equality or a strict order."""
    statement, clauses = split(rule)
    halves = [statement._replace(op=op) for op in _WEAKER.get(statement.op, ())]
    return (over(part, clauses) for part in halves or links(statement))


def bound(rule: Term) -> tuple[int, int] | None:
    """The number in a single comparison, and the step that loosens it."""
    statement = split(rule)[0]
    match statement.args if statement.op in _LOOSER else ():
        case _, Term("int", _, number):
            return number, _LOOSER[statement.op]
        case Term("int", _, number) | Term("+", (_, Term("int", _, number))), _:
            return number, -_LOOSER[statement.op]
    return None


def with_bound(rule: Term, number: int) -> Term:
    """A rule that has a `bound`, with another one."""
    statement, clauses = split(rule)
    left, right = statement.args
    if right.op == "int":
        right = constant(number)
    else:
        left = constant(number) if left.op == "int" else node("+", left.args[0], number)
    return over(node(statement.op, left, right), clauses)


def axis(rule: Term) -> tuple[str, int] | None:
    """The array and the axis that the first loop's variable is an index of."""
    statement, clauses = split(rule)
    for part in walk(statement):
        if part.op == "index" and clauses and clauses[0].args[0] in part.args[1:]:
            return part.args[0].text, part.args[1:].index(clauses[0].args[0])
    return None


def narrowed(rule: Term, turns: Sequence[Operand], excepted: bool) -> Term:
    """The formula for only some turns of its first loop, or for the others."""
    statement, (first, *others) = split(rule)
    return over(
        statement, [first, node("guard", node("not in" if excepted else "in", first.args[0], turns)), *others]
    )

"""Transformations of a term that keep its meaning."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import (
    COMPARE,
    CONSTANTS,
    DIVISIONS,
    MIRRORED,
    NEGATED,
    OPERATORS,
    Operand,
    Term,
    arity,
    constant,
    is_condition,
    joined,
    node,
    rename,
    walk,
)

TRUE = constant(True)


def folded(term: Term) -> Term:
    """A term whose arguments are folded already, with an operation on constants worked out."""
    op, args, _, _ = term
    if op in ("and", "or"):
        return _folded_logic(op, args)
    if op == "+" or (op == "-" and args[1].op == "int"):
        return _folded_sum(args if op == "+" else (args[0], constant(-args[1].value)))
    fixed = [_plain(arg) for arg in args if arg.op in CONSTANTS]
    if not fixed:
        return term
    if op in OPERATORS and len(fixed) == len(args) and (op not in DIVISIONS or fixed[1]):
        return constant(OPERATORS[op](*fixed))
    if op in ("in", "not in") and args[1].op == "list" and all(arg.op in CONSTANTS for arg in args[1].args):
        return constant((fixed[0] in map(_plain, args[1].args)) == (op == "in"))
    if op == "*" and fixed == [1]:
        return args[1] if args[0].op in CONSTANTS else args[0]
    if op == "if" and args[0].op in CONSTANTS:
        return args[1] if fixed[0] else args[2]
    return args[0].args[fixed[0]] if op == "element" and where_defined(term) is None else term


def _plain(leaf: Term) -> Any:
    return leaf.text if leaf.op == "text" else leaf.value


def _folded_logic(op: str, parts: Sequence[Term]) -> Term:
    kept: list[Term] = []
    for part in parts:
        if part.op not in CONSTANTS:
            kept.append(part)
        elif bool(part.value) == (op == "or"):
            return joined(op, [*kept, part]) if any(map(where_defined, kept)) else constant(op == "or")
    return joined(op, kept) if kept else constant(op == "and")


def _folded_sum(parts: Sequence[Term]) -> Term:
    total = sum([part.value for part in parts if part.op in CONSTANTS])
    kept = [part for part in parts if part.op not in CONSTANTS]
    if len(kept) == 1 and kept[0].op in ("+", "-") and (last := kept[0].args[-1]).op == "int":
        total += last.value if kept[0].op == "+" else -last.value
        kept = list(kept[0].args[:-1])
    if not kept or not total:
        return joined("+", kept) if kept else constant(int(total))
    return Term("+", (*kept, constant(total))) if total > 0 else node("-", joined("+", kept), -total)


def plus(term: Term, amount: Operand) -> Term:
    """The sum of two terms, written plainly."""
    return folded(node("+", term, amount))


def negated(condition: Term) -> Term:
    """The opposite of a condition that is always defined."""
    if condition.op in NEGATED:
        return Term(NEGATED[condition.op], condition.args)
    return condition.args[0] if condition.op == "not" else folded(node("not", condition))


def normal(term: Term) -> Term:
    """One form for ground terms that differ only in the order of operands, or in how a sum is arranged."""
    op, args = term.op, term.args
    if not args:
        return Term("int", (), int(term.value)) if op in CONSTANTS else term
    if op in COMPARE:
        sides = args[::-1] if op[0] == ">" else args
        form = _linear(node("-", *sides), offset=int(op in ("<", ">")))
        return Term("<=", (form,)) if op not in ("==", "!=") else Term(op, (_unsigned(form),))
    if op in ("+", "-", "neg") or (op == "*" and "int" in (args[0].op, args[1].op)):
        return _linear(term)
    if op == "abs":
        return Term(op, (_unsigned(_linear(args[0])),))
    parts = [normal(arg) for arg in args]
    if op in GLOBALS and not GLOBALS[op].ordered:
        parts[0] = Term("list", tuple(sorted(parts[0].args)))
    elif op in ("*", "min", "max") or (op in ("and", "or") and where_defined(term) is None):
        parts.sort()
    return Term(op, tuple(parts))


def _linear(term: Term, offset: int = 0) -> Term:
    """A sum as its sorted parts, each with its weight as `value`, and with the constant as its own."""
    weights: dict[Term, int] = defaultdict(int)
    stack = [(term, 1)]
    while stack:
        part, weight = stack.pop()
        if part.op in CONSTANTS:
            offset += weight * part.value
        elif part.op == "+":
            stack += [(arg, weight) for arg in part.args]
        elif part.op in ("-", "neg"):
            stack += [(part.args[-1], -weight), *((arg, weight) for arg in part.args[:-1])]
        elif part.op == "*" and "int" in (part.args[0].op, part.args[1].op):
            factor, other = part.args if part.args[0].op == "int" else part.args[::-1]
            stack.append((other, weight * factor.value))
        else:
            weights[normal(part)] += weight
    return Term("+", tuple(sorted(Term("*", (part,), k) for part, k in weights.items() if k)), offset)


def _unsigned(form: Term) -> Term:
    if (form.args[0].value if form.args else form.value) >= 0:
        return form
    return Term("+", tuple(Term("*", part.args, -part.value) for part in form.args), -form.value)


class Bounds(NamedTuple):
    """``low <= measure <= high``. A missing bound is None."""

    measure: Term
    low: Term | None = None
    high: Term | None = None

    @property
    def statement(self) -> Term:
        """The bounds as a modeller writes them, such as ``x + 3 <= y`` for ``y - x >= 3``."""
        measure, low, high = self
        if is_condition(measure):
            if low == constant(1):
                return measure
            return negated(measure) if high == constant(0) else TRUE
        if measure.op in ("+", "-") and (last := measure.args[-1]).op == "int":
            shift = last.value if measure.op == "-" else -last.value
            rest = joined("+", measure.args[:-1])
            return Bounds(rest, low and plus(low, shift), high and plus(high, shift)).statement
        match measure, low, high:
            case Term("if", (premise, value, Term("int"))), _, _:
                return node("or", negated(premise), Bounds(value, low, high).statement)
            case Term("abs", (Term("-", pair),)), Term("int", _, 1), None:
                return Term("!=", pair)
            case Term("abs", (Term("-", pair),)), None | Term("int", _, 0), Term("int", _, 0):
                return Term("==", pair)
            case Term("%", (_, Term("int", _, step))), None, Term("int", _, 0) if step > 0:
                return node("==", measure, 0)
            case Term("-", (first, second)), _, _ if low is None or high is None or low == high:
                return _difference(first, second, low, high)
        if low is None:
            return node("<=", measure, high) if high else TRUE
        if high is None or low == high:
            return node("==" if high else ">=", measure, low)
        return node("and", node("<=", low, measure), node("<=", measure, high))


def _difference(first: Term, second: Term, low: Term | None, high: Term | None) -> Term:
    gap = low or high or constant(0)
    if low == high:
        return node("==", first, plus(second, gap))
    if first.op not in ("cell", "index", "ref", "var") or (low is None and gap.op != "int"):
        return node("<=" if low is None else ">=", first, plus(second, gap))
    less, more, gap = (first, second, constant(-gap.value)) if low is None else (second, first, gap)
    if gap == constant(1) and less.op != "+":
        return node("<", less, more)
    if gap.op == "int" and gap.value < 0:
        return node("<=", less, plus(more, -gap.value))
    return node("<=", plus(less, gap), more)


def bounds_on(statement: Term, is_measure: Callable[[Term], bool]) -> Bounds | None:
    """The statement as bounds on one measure, if it is one or two comparisons of that with other terms."""
    ends: dict[str, Term] = {}
    measures = set()
    for link in statement.args if statement.op == "and" else [statement]:
        if link.op not in COMPARE or link.op == "!=" or is_measure(link.args[0]) == is_measure(link.args[1]):
            return None
        op, (measure, end) = link.op, link.args
        if is_measure(end):
            op, measure, end = MIRRORED[op], end, measure
        sides = {"==": ("low", "high"), "<": ("high",), "<=": ("high",)}.get(op, ("low",))
        if not ends.keys().isdisjoint(sides):
            return None
        ends |= dict.fromkeys(sides, plus(end, {"<": -1, ">": 1}.get(op, 0)))
        measures.add(measure)
    return Bounds(measures.pop(), **ends) if len(measures) == 1 else None


def where_defined(term: Term) -> Term | None:
    """The condition under which Python evaluates a term without dividing by zero, or None for always."""
    if not term.args:
        return None
    if term.op in ("and", "or"):
        later: Term | None = None
        for arg in reversed(term.args):
            if later is not None:
                later = node("or", arg if term.op == "or" else node("not", arg), later)
            later = _conjoined([where_defined(arg), later])
        return later
    parts = [where_defined(arg) for arg in term.args]
    if term.op == "pick" and any(parts):
        guards = (row._replace(args=(part or TRUE,)) for row, part in zip(term.args, parts, strict=True))
        return term._replace(args=tuple(guards))
    if term.op == "if":
        parts[1] = parts[1] and node("or", node("not", term.args[0]), parts[1])
        parts[2] = parts[2] and node("or", term.args[0], parts[2])
    if term.op in DIVISIONS and not (term.args[1].op == "int" and np.all(term.args[1].value)):
        parts.append(node("!=", term.args[1], 0))
    return _conjoined(parts)


def _conjoined(parts: Sequence[Term | None]) -> Term | None:
    present = [part for part in parts if part is not None]
    return joined("and", present) if present else None


def guarded(condition: Term) -> Term:
    """The condition, made false where it is undefined, whatever a division by zero gives."""
    guard = where_defined(condition)
    return condition if guard is None else node("and", guard, condition)


def only_compares(relation: Term) -> bool:
    """Whether its truth depends on nothing but the order of the values."""
    return all(part.op == "cell" or is_condition(part) for part in walk(relation))


@lru_cache(maxsize=4096)
def differing_term(relation: Term) -> Term | None:
    """The ``f`` of a relation ``f(x) != f(y)`` or ``f(x, y) != f(z, w)``, whose cliques are AllDifferents."""
    if relation.op != "!=" or arity(relation) not in (2, 4):
        return None
    term = relation.args[0]
    slots = range(arity(term), 2 * arity(term))
    return term if slots.stop == arity(relation) and rename(term, slots) == relation.args[1] else None

"""Write out what a solver has no form of: a global by its definition, and Python's division."""

from functools import lru_cache
from typing import Any

import numpy as np

from conacq.formulas.algebra import bounds_on, folded, negated
from conacq.formulas.arrays import unrolled
from conacq.formulas.evaluation import interval
from conacq.formulas.globals import GLOBALS, UPPER, Sort
from conacq.formulas.grounding import Grounder, Turns
from conacq.formulas.parsing import formula
from conacq.formulas.term import (
    COMPARE,
    DIVISIONS,
    Ints,
    Term,
    is_condition,
    loop,
    node,
    over,
    rewrite,
    split,
    var,
)
from conacq.formulas.values import Lists, loaded, take


def is_global(term: Term) -> bool:
    """Whether a term is the call of a global."""
    return term.op in GLOBALS


def bounded_call(condition: Term) -> tuple[Term, Term | None, Term | None] | None:
    """If a condition bounds a global measure: the call, its bound on its first side, and the other."""
    bounds = bounds_on(condition, is_global)
    if bounds is None or is_condition(bounds.measure):
        return None
    call, low, high = bounds
    return (call, high, low) if GLOBALS[call.op].sides[0] == UPPER else (call, low, high)


def expanded(term: Term) -> Term | None:
    """The definition of a call, or of a comparison of a global whose value has none. Otherwise None."""
    if is_global(term):
        return _definition(term, None) if GLOBALS[term.op].definition else None
    if term.op not in COMPARE or not any(is_global(arg) and GLOBALS[arg.op].within for arg in term.args):
        return None
    found = bounded_call(negated(term) if term.op == "!=" else term)
    assert found
    call, own, other = found
    parts = [_definition(call, own.value)] if own else []
    if other:
        parts.append(negated(_definition(call, other.value - GLOBALS[call.op].sides[0])))
    both = folded(node("and", *parts))
    return negated(both) if term.op == "!=" else both


def _definition(call: Term, bound: int | None) -> Term:
    count = len(GLOBALS[call.op].parts)
    items = [item for part in call.args[:count] for item in part.args]
    template = _over_slots(call.op, len(items) // count, call.args[count:], bound)
    return rewrite(template, lambda part: items[part.value] if part.op == "cell" else folded(part))


@lru_cache(maxsize=512)
def _over_slots(name: str, length: int, parameters: tuple[Term, ...], bound: int | None) -> Term:
    called = GLOBALS[name]
    values: dict[str, Any] = {"bound": bound}
    texts: dict[int, int | str] = {}
    for place, part in enumerate(called.parts):
        values[part] = Lists(0, length, Term("cell", (), place * length + np.arange(length)), length)
    for (parameter, sort), given in zip(called.parameters.items(), parameters, strict=True):
        items = [item.text if item.op == "text" else int(item.value) for item in given.args]
        values[parameter] = take(loaded([items[0] if sort is Sort.NUMBER else items], {}), 0)
        texts.update(zip((item.value for item in given.args), items, strict=True))
    grounder = Grounder({text: code for code, text in texts.items()}, values.get)
    tree = grounder.term(formula(called.definition if bound is None else called.within), Turns(1, values))
    return unrolled(tree, 1, texts)[0]


def inlined(statement: Term) -> Term:
    """A formula with the definition in place of each global measure that has one."""

    def written(part: Term) -> Term:
        if not is_global(part) or is_condition(part) or not GLOBALS[part.op].definition:
            return part
        return node("index", over(formula(GLOBALS[part.op].definition), [_naming(part)]), 0)

    return rewrite(statement, written)


def by_windows(rule: Term) -> Term:
    """A bound on a run or a load as a rule with a turn for each window of cells. Any other rule stays."""
    statement, clauses = split(rule)
    call, own, other = bounded_call(statement) or (statement, None, None)
    if not own or other or not GLOBALS[call.op].within:
        return rule
    within = formula(GLOBALS[call.op].within)
    window, loops = split((within.args[-1] if within.op == "and" else within).args[0])
    return over(window, [*clauses, _naming(call), loop("bound", [own]), *loops])


def arguments(call: Term) -> dict[str, Term]:
    """What each name in the definition of a global stands for in a call: a flat list, or one number."""
    called = GLOBALS[call.op]
    lists = {name: node("flat", given) for name, given in called.named(call.args).items()}
    numbers = (name for name, sort in called.parameters.items() if sort is Sort.NUMBER)
    return lists | {name: node("index", lists[name], 0) for name in numbers}


def _naming(call: Term) -> Term:
    """A loop of one turn, which gives the `arguments` of a call their names."""
    named = arguments(call)
    return node("loop", [*map(var, named)], [[*named.values()]])


def rewrite_divisions(term: Term, ends: Ints) -> Term:
    """A guarded ground term, made to divide no negative numbers, where solvers differ from Python."""
    return rewrite(term, lambda part: _division(part, ends) if part.op in DIVISIONS else part)


def _division(term: Term, ends: Ints) -> Term:
    top, bottom = term.args
    sign = None
    # Dividing by zero is ruled out by the guard, so any positive divisor will do there.
    if (least := interval(bottom, ends)[0]) == 0:
        bottom = node("max", bottom, 1)
    elif least < 0:
        sign = node("-", 1, node("*", 2, node("<", bottom, 0)))
        top = node("*", top, sign)
        bottom = node("max", node("abs", bottom), 1)
    shift = max(0, -(interval(top, ends)[0] // interval(bottom, ends)[0]))
    if shift:
        top = node("+", top, folded(node("*", shift, bottom)))
        if interval(top, ends)[0] < 0:
            top = node("max", top, 0)  # This never binds, but it tells a solver the sign.
    result = node(term.op, top, bottom)
    if term.op == "//":
        return node("-", result, shift) if shift else result
    return result if sign is None else node("*", result, sign)

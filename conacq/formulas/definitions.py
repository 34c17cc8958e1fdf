"""Write a global out by its definition, for a solver that has no form of it."""

from functools import lru_cache
from typing import Any

import numpy as np

from conacq.formulas.algebra import bounds_on, folded, negated
from conacq.formulas.arrays import unrolled
from conacq.formulas.globals import GLOBALS, UPPER, Sort
from conacq.formulas.grounding import Grounder, Turns
from conacq.formulas.parsing import formula, parse
from conacq.formulas.term import (
    COMPARE,
    Term,
    constant,
    is_condition,
    loop,
    node,
    over,
    rewrite,
    split,
    var,
    walk,
)
from conacq.formulas.values import Lists, loaded, take


def is_global(term: Term) -> bool:
    """Whether a term is the call of a global."""
    return term.op in GLOBALS


def expanded(term: Term) -> Term | None:
    """The definition of a call, or of a comparison of a global whose value has none. Otherwise None."""
    if is_global(term):
        return _definition(term, None) if GLOBALS[term.op].definition else None
    if term.op not in COMPARE or not any(is_global(arg) and GLOBALS[arg.op].within for arg in term.args):
        return None
    bounds = bounds_on(negated(term) if term.op == "!=" else term, is_global)
    assert bounds
    call, side = bounds.measure, GLOBALS[bounds.measure.op].sides[0]
    own, other = (bounds.high, bounds.low) if side == UPPER else (bounds.low, bounds.high)
    parts = [_definition(call, own.value)] if own else []
    parts += [negated(_definition(call, other.value - side))] if other else []
    return negated(folded(node("and", *parts))) if term.op == "!=" else folded(node("and", *parts))


def _definition(call: Term, bound: int | None) -> Term:
    count = len(GLOBALS[call.op].parts)
    items = [item for part in call.args[:count] for item in part.args]
    template = _over_slots(call.op, len(items) // count, call.args[count:], bound)
    return rewrite(template, lambda part: items[part.value] if part.op == "cell" else folded(part))


@lru_cache(maxsize=512)
def _over_slots(name: str, length: int, parameters: tuple[Term, ...], bound: int | None) -> Term:
    called = GLOBALS[name]
    values: dict[str, Any] = {"bound": bound}
    for place, part in enumerate(called.parts):
        values[part] = Lists(0, length, Term("cell", (), place * length + np.arange(length)), length)
    for (parameter, sort), given in zip(called.parameters.items(), parameters, strict=True):
        items = [item.text if item.op == "text" else item.value for item in given.args]
        values[parameter] = take(loaded([items[0] if sort is Sort.NUMBER else items], {}), 0)
    texts = {item.value: item.text for given in parameters for item in given.args if item.op == "text"}
    grounder = Grounder({text: code for code, text in texts.items()}, values.get)
    tree = grounder.term(parse(called.definition if bound is None else called.within), Turns())
    return unrolled(tree, 1, texts)[0]


def inlined(statement: Term) -> Term:
    """A statement that is not grounded yet, with the definition in place of each global measure that has one."""

    def written(part: Term) -> Term:
        if not is_global(part) or is_condition(part) or not GLOBALS[part.op].definition:
            return part
        return node("index", over(formula(GLOBALS[part.op].definition), [_arguments(part)]), 0)

    return rewrite(statement, written)


def by_windows(rule: Term) -> Term:
    """A bound on a run or a load as a rule with a turn for each window of cells. Any other rule stays as it is."""
    statement, clauses = split(rule)
    bounds = bounds_on(statement, is_global)
    if bounds is None or not (called := GLOBALS[bounds.measure.op]).within:
        return rule
    own, other = (bounds.high, bounds.low) if called.sides[0] == UPPER else (bounds.low, bounds.high)
    if own is None or other is not None:
        return rule
    window, loops = split(next(part for part in walk(formula(called.within)) if part.op == "all").args[0])
    return over(window, [*clauses, _arguments(bounds.measure), loop("bound", [own]), *loops])


def _arguments(call: Term) -> Term:
    """A loop of one turn, which gives the arguments of a call the names that its definition uses."""
    called = GLOBALS[call.op]
    given = len(call.args) - len(called.parameters)
    cells = [constant(call.args[:given])] if len(called.parts) < given else call.args[:given]
    sorts = [*(Sort.NUMBERS for _ in cells), *called.parameters.values()]
    values = [
        arg if sort is Sort.NUMBER else node("flat", arg)
        for arg, sort in zip([*cells, *call.args[given:]], sorts, strict=True)
    ]
    return node("loop", [*map(var, [*called.parts, *called.parameters])], [values])

"""Write the formula of a statement over a selection, as plainly as a person would."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from conacq.formulas.algebra import folded
from conacq.formulas.parsing import clauses
from conacq.formulas.term import (
    COMPARE,
    WHOLE,
    Operand,
    Term,
    arity,
    constant,
    is_positional,
    loop,
    names,
    node,
    over,
    ref,
    replace,
    rewrite,
    slot,
    split,
    var,
)
from conacq.problems.instance import Instance
from conacq.problems.places import key_term
from conacq.problems.selections import LETTERS, Selection
from conacq.rules.rule import Rule

PLAIN = slot(0)
ALL_PAIRS = 0  # in place of a lag


def write(
    statement: Term, selection: Selection, fixed: Mapping[str, Any] = {}, without: Sequence[int] = ()
) -> Term:
    """The formula that a statement holds on each group of a selection.

    Parameters
    ----------
    statement
        Its slots stand for the selection's arguments. Its own loops are over ``p`` and ``q``, which get the
        next free letters.
    fixed
        The values of some loop variables, whose loops are then left out.
    without
        The numbers of some groups that are exempt.
    """
    parts = {slot(place): cells for place, cells in enumerate(selection.arguments)}
    parts |= {Term("position", (), k): own.args[-1] for k, own in enumerate(selection.arguments) if own.args}
    kept = [each for each in selection.clauses if not names(each.args[0]) <= fixed.keys()]
    if len(without):
        target = _one_or_list([*map(var, selection.loops)])
        rows = [_one_or_list([*selection.fixed(row).values()]) for row in without]
        kept.append(node("guard", node("not in" if rows[1:] else "!=", target, _one_or_list(rows))))
    values = {var(name): constant(value) for name, value in fixed.items()}
    return tidy(selection.instance, replace(over(replace(statement, parts), kept), values))


def _one_or_list(items: Sequence[Operand]) -> Term:
    return constant(items if len(items) > 1 else items[0])


def over_group(term: Term, size: int, lag: int | Term = ALL_PAIRS) -> Term:
    """The statement that a term differs within slot 0, which has `size` cells.

    A term over two cells is taken on the pairs at one lag, or on all pairs.
    """
    if term == PLAIN:
        return node("AllDifferent", PLAIN)
    if arity(term) == 1 and not is_positional(term):
        return node("AllDifferent", over(replace(term, {PLAIN: var("x")}), [loop("x", node("flat", PLAIN))]))
    places = [var("p"), node("+", var("p"), lag)]
    loops = clauses("for p in range(n - lag)", n=size, lag=lag)
    if arity(term) == 2 and lag == ALL_PAIRS:
        places[1] = var("q")
        loops += clauses("for q in range(p + 1, n)", n=size)
    parts = {slot(k): node("index", node("flat", PLAIN), place) for k, place in enumerate(places)}
    parts |= {Term("position", (), k): place for k, place in enumerate(places)}
    return node("AllDifferent", over(replace(term, parts), loops))


def tidy(instance: Instance, term: Term) -> Term:
    """Work out constants, put headings for indices, drop needless steps, and name the loop variables."""
    variables = {variable.name: variable for variable in instance.variables}

    def open_axes(cells: Term) -> int | None:
        if cells.op == "ref":
            return len(variables[cells.text].shape) if cells.text in variables else None
        if cells.op == "index" and cells.args[0].op == "ref" and cells.args[0].text in variables:
            return sum(key.op == "slice" for key in cells.args[1:])
        return 1 if cells.op == "for" and open_axes(cells.args[0]) == 0 else None

    def plainer(part: Term) -> Term:
        match part:
            case Term("text"):
                return constant(part.text)
            case Term("flat", (cells,)) if open_axes(cells) == 1:
                return cells
            case Term("index", (Term("list", items), Term("int", _, place))):
                return items[place]  # type: ignore[no-any-return]
            case Term("index", (Term("index", (array, *keys)) as line, key)) if open_axes(line) == 1:
                if WHOLE in keys:
                    return plainer(node("index", array, *(key if each == WHOLE else each for each in keys)))
            case Term("index", (Term("ref", _, _, name) as array, *keys)) if name in variables:
                heading = partial(key_term, variables[name])
                own = (heading(axis, key.value) if key.op == "int" else key for axis, key in enumerate(keys))
                return node("index", array, *own)
        return folded(part)

    used, taken = sorted(names(term)), {*instance.data, *variables}
    spare = (letter for letter in f"{LETTERS}pq" if letter not in used or letter in "pq")
    renamed = {var(name): var(_fresh(next(spare) if name in "pq" else name, taken)) for name in used}
    return replace(rewrite(term, plainer), renamed)


def _fresh(name: str, taken: set[str]) -> str:
    return _fresh(f"{name}_", taken) if name in taken else name


def scalar_names(instance: Instance) -> dict[Term, Term]:
    """The name of each number that just one scalar in the data has. 0 and 1 are too common to count."""
    scalars = {name: value for name, value in instance.data.items() if isinstance(value, int)}
    counts = Counter(scalars.values())
    # Scalars that count up from 0 stand for things, such as cities, and are no amounts.
    first = max(next(k for k in range(len(counts) + 1) if k not in counts), 2)
    unique = {name: k for name, k in scalars.items() if counts[k] == 1 and not 0 <= k < first}
    return {constant(value): ref(name) for name, value in unique.items() if name not in instance.codes}


def with_scalar_names(rule: Rule) -> Rule:
    """The rule with each bound or lag that is a scalar in the data written by its name."""
    scalars = scalar_names(rule.space)
    statement, loops = split(rule.term)

    def named(part: Term) -> Term:
        if part.op == "+":
            return Term("+", (*part.args[:-1], named(part.args[-1])))
        if part.op == "and" or (part.op in COMPARE and part.op != "!="):
            return Term(part.op, tuple(map(named, part.args)))
        return scalars.get(part, part)

    return Rule(over(named(statement), loops), rule.space) if scalars else rule

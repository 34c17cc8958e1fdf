"""Write the formula of a statement over a selection, as plainly as a person would."""

from collections.abc import Mapping, Sequence
from typing import Any

from conacq.formulas.algebra import folded
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import (
    WHOLE,
    Term,
    arity,
    constant,
    is_positional,
    names,
    node,
    over,
    replace,
    rewrite,
    slot,
    var,
)
from conacq.problems.instance import Instance
from conacq.problems.places import key_term
from conacq.problems.selections import LETTERS, Selection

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
    parts |= {
        Term("position", (), k): cell.args[-1] for k, cell in enumerate(selection.arguments) if cell.args
    }
    kept = [each for each in selection.clauses if not names(each.args[0]) <= fixed.keys()]
    if len(without):
        exempt = [[*selection.fixed(row).values()] for row in without]
        target, rows = [*map(var, selection.loops)], [row if row[1:] else row[0] for row in exempt]
        test = ("!=", rows[0]) if len(rows) == 1 else ("not in", rows)
        kept.append(node("guard", node(test[0], target if target[1:] else target[0], test[1])))
    values = {var(name): constant(value) for name, value in fixed.items()}
    return tidy(selection.instance, replace(over(replace(statement, parts), kept), values))


def over_group(term: Term, size: int, lag: int | Term = ALL_PAIRS) -> Term:
    """The statement that a term differs within slot 0, which has `size` cells.

    A term over two cells is taken on the pairs at one lag, or on all pairs.
    """
    if term == PLAIN:
        return node("AllDifferent", PLAIN)
    if arity(term) == 1 and not is_positional(term):
        return formula(
            "AllDifferent(item for x in flat(cells))", item=replace(term, {PLAIN: var("x")}), cells=PLAIN
        )
    places, loops = [var("p"), node("+", var("p"), lag)], clauses("for p in range(n - lag)", n=size, lag=lag)
    if arity(term) == 2 and lag == ALL_PAIRS:
        places[1], loops = var("q"), (*loops, *clauses("for q in range(p + 1, n)", n=size))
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
            case Term("index", (Term("index", (array, *keys)) as line, key)) if (
                open_axes(line) == keys.count(WHOLE) == 1
            ):
                return plainer(node("index", array, *(key if each == WHOLE else each for each in keys)))
            case Term("index", (Term("ref", _, _, name) as array, *keys)) if name in variables:
                own = (
                    key_term(variables[name], k, key.value) if key.op == "int" else key
                    for k, key in enumerate(keys)
                )
                return node("index", array, *own)
        return folded(part)

    used, taken = sorted(names(term)), {*instance.data, *variables}
    spare = (letter for letter in f"{LETTERS}pq" if letter not in used or letter in "pq")
    renamed = {var(name): var(_fresh(next(spare) if name in "pq" else name, taken)) for name in used}
    return replace(rewrite(term, plainer), renamed)


def _fresh(name: str, taken: set[str]) -> str:
    return _fresh(f"{name}_", taken) if name in taken else name

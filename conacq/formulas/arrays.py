"""Terms whose leaves hold arrays, so that one tree stands for all the turns of some loops.

The last axis of each leaf runs over those turns, or *rows*. A constant may hold one number for all rows.
Two more nodes occur only here:

- ``each`` is a list of `value` items. Its one argument has an extra first axis, which runs along the list.
- ``pick`` takes each row from one of several trees. Its arguments are ``rows`` nodes, which hold a tree and
  its number of rows, and its `value` gives the place of each row when those are laid end to end.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conacq.formulas.algebra import folded
from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import Ints, Term, is_condition

NO_CELL = -1
_SPLICED = ("+", "and", "or", "min", "max")


def take(term: Term, rows: Ints) -> Term:
    """Some rows of a tree. If `rows` has two axes, the result is fit for an ``each``."""
    if isinstance(term.value, np.ndarray):
        return Term(term.op, term.args, term.value.take(rows, axis=-1))
    return Term(term.op, tuple([take(arg, rows) for arg in term.args]), term.value) if term.args else term


def skeleton(term: Term) -> Hashable:
    """What two trees have in common if `concatenated` can join them."""
    if term.op == "pick":
        return id(term.args)
    return term.op, term.value if term.op == "each" else 0, *map(skeleton, term.args)


def concatenated(terms: Sequence[Term], counts: Sequence[int], shape: tuple[int, ...] = ()) -> Term:
    """The rows of some trees with one skeleton, which have so many rows each."""
    first = terms[0]
    if first.args and first.op != "pick":
        inner = (first.value, *shape) if first.op == "each" else shape
        columns = zip(*(term.args for term in terms), strict=True)
        return Term(first.op, tuple(concatenated(own, counts, inner) for own in columns), first.value)
    if not any(isinstance(term.value, np.ndarray) or term.value != first.value for term in terms):
        return first
    parts = [
        term.value if isinstance(term.value, np.ndarray) else np.full((*shape, count), term.value)
        for term, count in zip(terms, counts, strict=True)
    ]
    return Term(first.op, first.args, np.concatenate(parts, axis=-1))


def is_truth(term: Term) -> bool:
    """Whether every row is a condition."""
    return all(is_truth(rows.args[0]) for rows in term.args) if term.op == "pick" else is_condition(term)


def leaves(term: Term) -> Iterator[Any]:
    """The arrays of a tree, each with a line for every item of the lists around it."""
    if isinstance(term.value, np.ndarray):
        yield term.value.reshape(-1, term.value.shape[-1])
    else:
        for arg in term.args:
            yield from leaves(arg)


def cells_of(term: Term, count: int, in_globals: bool = True) -> Ints:
    """For each row, its cells, or only those that stand outside any global. A short row repeats a cell."""
    lines = {line.tobytes(): line for line in _cell_lines(term, in_globals)}
    if not lines:
        return np.full((count, 1), NO_CELL)
    found = np.concatenate(list(lines.values()))
    return np.asarray(
        (found if found.min(initial=0) >= 0 else np.where(found < 0, found.max(axis=0), found)).T
    )


def _cell_lines(term: Term, in_globals: bool) -> Iterator[Ints]:
    if term.op == "cell":
        yield term.value.reshape(-1, term.value.shape[-1])
    elif term.op == "pick":
        parts = [cells_of(rows.args[0], rows.value, in_globals) for rows in term.args]
        width = max(part.shape[1] for part in parts)
        table = np.concatenate([part[:, np.arange(width) % part.shape[1]] for part in parts])
        yield table.T.take(term.value, axis=-1).reshape(-1, term.value.shape[-1])
    elif in_globals or term.op not in GLOBALS:
        for arg in term.args:
            yield from _cell_lines(arg, in_globals)


def _picked(pick: Term) -> Iterator[tuple[Ints, Term]]:
    """For each tree of a ``pick``, the flat places of the rows that come from it, and those rows."""
    index, start = pick.value.ravel(), 0
    for rows in pick.args:
        if len(places := np.flatnonzero((start <= index) & (index < start + rows.value))):
            yield places, take(rows.args[0], index[places] - start)
        start += rows.value


def pieces(term: Term, count: int) -> list[tuple[Ints, Term]]:
    """The rows in sets that each have a tree of one form, with no ``pick`` outside a list."""
    if term.op == "pick":
        return [(own[rows], tree) for own, part in _picked(term) for rows, tree in pieces(part, len(own))]
    for place, arg in enumerate(term.args if term.op != "each" else ()):
        if len(parts := pieces(arg, count)) > 1 or parts[0][1] is not arg:
            found = []
            for own, part in parts:
                args = take(term, own).args
                whole = Term(term.op, (*args[:place], part, *args[place + 1 :]))
                found += [(own[rows], tree) for rows, tree in pieces(whole, len(own))]
            return found
    return [(np.arange(count), term)]


def unrolled(term: Term, count: int, texts: Mapping[int, Any], filled: Mapping[int, Term] = {}) -> list[Term]:
    """The ground term of each row. `texts` gives the text of each code, and `filled` the value of some cells."""
    op = term.op
    if op == "pick":
        found = [term] * count
        for places, part in _picked(term):
            for place, own in zip(places.tolist(), unrolled(part, len(places), texts, filled), strict=True):
                found[place] = own
        return found
    if op == "each":
        items = unrolled(term.args[0], count * term.value, texts, filled)
        return [Term("list", tuple(items[row::count])) for row in range(count)]
    if not term.args:
        values = term.value.ravel().tolist() if isinstance(term.value, np.ndarray) else [term.value] * count
        made = {k: Term(op, (), k, texts[k] if op == "text" else "") for k in set(values)}
        if filled and op == "cell":
            made = {k: filled.get(k, cell) for k, cell in made.items()}
        return list(map(made.__getitem__, values))
    if op == "list" and not any(True for _ in leaves(term)):
        return [Term(op, tuple(unrolled(arg, 1, texts)[0] for arg in term.args))] * count
    arguments = zip(*(unrolled(arg, count, texts, filled) for arg in term.args), strict=True)
    if op in _SPLICED and term.args[0].op == "each":
        return [folded(Term(op, own.args)) if len(own.args) > 1 else own.args[0] for (own,) in arguments]
    return [folded(Term(op, args)) for args in arguments]

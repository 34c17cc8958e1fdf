"""Terms whose leaves hold arrays, so that one tree stands for all the turns of some loops.

The last axis of each leaf runs over those turns, or *rows*. A constant may hold one number for all rows.
Two more nodes occur only here:

- ``each`` is a list of `value` items. Its one argument has an extra first axis, which runs along the list.
- ``pick`` takes each row from one of several trees. Its arguments are ``rows`` nodes, which hold a tree and
  its number of rows, and its `value` gives the place of each row when those are laid end to end.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from conacq.formulas.algebra import folded
from conacq.formulas.evaluation import reach
from conacq.formulas.globals import GLOBALS, Reach
from conacq.formulas.term import FOLDS, Ints, Term, is_condition

NO_CELL = -1
_MOST_SHARED = 2**15  # Ground terms such as ``x[3] == 1`` recur in many rules, and are made once.


def take(term: Term, rows: Ints) -> Term:
    """Some rows of a tree. If `rows` has two axes, the result is fit for an ``each``."""
    op, args, value, text = term
    if isinstance(value, np.ndarray):
        return Term(op, args, value.take(rows, axis=-1))
    return Term(op, tuple([take(arg, rows) for arg in args]), value, text) if args else term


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
        return first._replace(args=tuple(concatenated(own, counts, inner) for own in columns))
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
    lines = {line.tobytes(): line for line in _cell_lines(term, in_globals)} if count else {}
    if not lines:
        return np.full((count, 1), NO_CELL)
    found = np.concatenate(list(lines.values()))
    return np.where(found == NO_CELL, found.max(axis=0), found).T


def _cell_lines(term: Term, in_globals: bool) -> Iterator[Ints]:
    if term.op == "cell":
        index = np.atleast_1d(term.value)
        yield index.reshape(-1, index.shape[-1])
    elif term.op == "pick":
        parts = [cells_of(rows.args[0], rows.value, in_globals) for rows in term.args]
        width = max(part.shape[1] for part in parts)
        table = np.concatenate([part[:, np.arange(width) % part.shape[1]] for part in parts])
        yield table.T.take(term.value, axis=-1).reshape(-1, term.value.shape[-1])
    elif in_globals or term.op not in GLOBALS:
        for arg in term.args:
            yield from _cell_lines(arg, in_globals)


def _sources(pick: Term, index: Ints) -> Iterator[tuple[Ints, Term, Ints]]:
    """For each ``rows`` node of a ``pick``: the places of `index` that point into it, and to which rows."""
    start = 0
    for rows in pick.args:
        if len(places := np.flatnonzero((start <= index) & (index < start + rows.value))):
            yield places, rows, index[places] - start
        start += rows.value


def pieces(term: Term, count: int) -> list[tuple[Ints, Term]]:
    """The rows in sets that each have a tree of one form, with no ``pick`` outside a list."""
    parts = []
    if term.op == "pick":
        parts = [(places, take(rows.args[0], own)) for places, rows, own in _sources(term, term.value)]
    elif term.op != "each":
        for place, arg in enumerate(term.args):
            if not parts and (inner := pieces(arg, count))[0][1] is not arg:
                for places, part in inner:
                    args = take(term, places).args
                    parts.append((places, term._replace(args=(*args[:place], part, *args[place + 1 :]))))
    found = [(places[rows], tree) for places, part in parts for rows, tree in pieces(part, len(places))]
    return found or [(np.arange(count), term)]


def unrolled(term: Term, count: int, texts: Mapping[int, Any], ends: Reach | None = None) -> list[Term]:
    """The ground term of each row. `texts` gives the name of each code.

    Given the least and the greatest code of each cell, a part that these `ends` settle is just its number.
    """
    known: dict[int, Reach] = {}
    if ends:
        reach(term, *ends, known)

    def terms(part: Term, rows: Ints, size: int) -> list[Term]:
        low, high = known.get(id(part), (0, 0))
        if not isinstance(low, np.ndarray) or not low.ndim or part.op in ("each", "list"):
            return built(part, rows, size)
        values = low.take(rows)
        # A bound that is sure to fail stays, since a soft rule pays for how far it is missed.
        is_open = ~values if part.op in ("<=", ">=", "and") else values != high.take(rows)
        if is_open.all():
            return built(part, rows, size)
        found = _leaves("int", values.astype(np.int64), texts)
        if len(places := is_open.nonzero()[0]):
            for place, own in zip(places.tolist(), built(part, rows[places], size), strict=True):
                found[place] = own
        return found

    def built(part: Term, rows: Ints, size: int) -> list[Term]:
        op, args, value, _ = part
        if op == "pick":
            found = [part] * len(rows)
            for places, source, own in _sources(part, value.take(rows)):
                made = terms(source.args[0], own, source.value)
                for place, each in zip(places.tolist(), made, strict=True):
                    found[place] = each
            return found
        if op == "each":
            items = terms(args[0], (rows[:, None] + size * np.arange(value)).ravel(), size * value)
            return [Term("list", tuple(items[k : k + value])) for k in range(0, len(items), value)]
        if isinstance(value, np.ndarray):
            return _leaves(op, value.take(rows), texts)
        if not args:
            return _leaves(op, np.array([value]), texts) * len(rows)
        if len(rows) > 1 and next(leaves(part), None) is None:
            return built(part, rows[:1], size) * len(rows)
        arguments = zip(*[terms(arg, rows, size) for arg in args], strict=True)
        if op in FOLDS and args[0].op == "each":
            return [folded(Term(op, own.args)) if len(own.args) > 1 else own.args[0] for (own,) in arguments]
        return [_node(op, own) for own in arguments]

    return terms(term, np.arange(count), count) if count else []


def _leaves(op: str, values: Any, texts: Mapping[int, Any]) -> list[Term]:
    listed = values.tolist()
    made = {value: _leaf(op, value, texts[value] if op == "text" else "") for value in set(listed)}
    return list(map(made.__getitem__, listed))


@lru_cache(maxsize=_MOST_SHARED)
def _leaf(op: str, value: int, text: str | int) -> Term:
    """A number among names is its own code."""
    return Term(op, (), value, text) if isinstance(text, str) else Term("int", (), value)


@lru_cache(maxsize=_MOST_SHARED)
def _node(op: str, args: tuple[Term, ...]) -> Term:
    return folded(Term(op, args))

"""Lists in the plain form of a formula, where each loop variable is a single value. It has further nodes:

- ``path`` is the `Source` in its `value`, with an index or a slice for each axis.
- ``var`` and ``cell`` loop over constants and over cells. `value` tells them from others of their `text`.
- ``join`` is some lists end to end, and ``sequence`` is one whose indices start as the target's own do.
- ``name`` is the parameter with the identifier `text`.
"""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from conacq.export.spelling import Source, need
from conacq.formulas.algebra import plus
from conacq.formulas.term import CONSTANTS, WHOLE, Term, constant, joined, node, over, replace, split, walk

_SERIALS = count(1)


def fresh(name: str = "i", op: str = "var") -> Term:
    """A loop variable that differs from every other."""
    return Term(op, (), next(_SERIALS), name)


def is_fixed(term: Term) -> bool:
    """Whether its value depends on no cell."""
    if term.op == "cell" or (term.op == "path" and term.value.is_cells):
        return False
    return term.op == "len" or all(map(is_fixed, term.args))


def axes(term: Term) -> int:
    """How many lists deep it is."""
    if term.op == "path":
        return sum(key.op == "slice" for key in term.args)
    if term.op in ("for", "list"):
        return 1 + max(map(axes, term.args[:1] if term.op == "for" else term.args), default=0)
    return int(term.op in ("range", "domain", "distinct", "flat", "join", "sequence"))


def axis_of(path: Term, skipped: int = 0) -> tuple[int, Term]:
    """The first axis with a slice but for so many, and that slice. Empty data may have any further axis."""
    slices = [(axis, key) for axis, key in enumerate(path.args) if key.op == "slice"]
    return slices[skipped] if slices else (len(path.args), WHOLE)


def length(items: Term, skipped: int = 0) -> Term:
    """The number of items in a list."""
    if items.op == "list":
        return constant(len(items.args))
    if items.op != "path":
        return node("len", items if axes(items) == 1 else mapped(items, lambda _: constant(1)))
    axis, key = axis_of(items, skipped)
    if key == WHOLE and axis < len(items.value.lengths):
        return constant(items.value.lengths[axis])
    if all(end.op == "int" for end in key.args):
        return constant(len(range(*(end.value for end in key.args))))
    keys = [key if place == axis else constant(0) for place in range(max(len(items.args), axis + 1))]
    return node("len", items._replace(args=tuple(keys)))


def at(items: Term, key: Term, skipped: int = 0) -> Term:
    """A list at an index that lies within it. An array also takes a slice, on any axis that is left."""
    match items:
        case Term("path", keys, source):
            axis, own = axis_of(items, skipped)
            start = constant(source.first) if own == WHOLE else own.args[0]
            ends = [plus(start, end) for end in (key.args if key.op == "slice" else [key])]
            return items._replace(args=(*keys[:axis], joined("slice", ends), *keys[axis + 1 :]))
        case Term("list", parts) if key.op == "int" and key.value < len(parts):
            return parts[int(key.value)]
        case Term("list") if all(part.op in ("list", *CONSTANTS) for part in walk(items)):
            table = Source(items.text or "numbers", np.array(_data(items), object), literal=items)
            return at(table.whole, key)
        case Term("for", (item, Term("loop", (index, Term("range", (start, _)))))) if is_fixed(key):
            return replace(item, {index: plus(start, key)})
        case Term("flat", (array,)) if key.op == "list":
            return array._replace(args=key.args)
    need(axes(items) == 1 and not axes(key))
    return node("element", sequence(items), key)


def _data(term: Term) -> object:
    if term.op == "list":
        return list(map(_data, term.args))
    return term.text if term.op == "text" else term.value


def sequence(items: Term) -> Term:
    """A flat list in its order, which rules out ``distinct``: the targets have that only as a set."""
    need(all(part.op != "distinct" for part in walk(items)))
    return items if items.op in ("list", "for", "join") or not axes(items) else node("sequence", items)


def opened(items: Term, name: str = "i") -> tuple[Term, Sequence[Term]]:
    """The item of a list, and the clauses that give it. A new loop variable is called `name`."""
    if items.op == "for":
        targets = [clause.args[0] for clause in items.args[1:] if clause.op == "loop"]
        renamed = {own: fresh(name if own == items.args[0] else own.text, own.op) for own in targets}
        return split(replace(items, renamed))
    # The items of empty data may be records or lists on another instance.
    if axes(items) > 1 or (items.op == "path" and isinstance(next(items.value.items.flat, []), list | dict)):
        return at(items, index := fresh(name)), [node("loop", index, node("range", 0, length(items)))]
    item = fresh(name, "var" if is_fixed(items) else "cell")
    return item, [node("loop", item, items)]


def mapped(items: Term, change: Callable[[Term], Term], name: str = "i") -> Term:
    """A list with each of its items changed."""
    if items.op == "list":
        return node("list", *map(change, items.args))
    item, clauses = opened(items, name)
    return items if (changed := change(item)) == item else over(changed, clauses)


def flat(items: Term) -> Term:
    """All the single values in a term, as one list."""
    if axes(items) < 2:
        return items if axes(items) else node("list", items)
    if items.op == "path":
        return node("flat", items)
    if items.op == "list":
        parts = list(map(flat, items.args))
        return node("join", *map(sequence, parts)) if parts[1:] else parts[0]
    line, outer = opened(items)
    item, inner = opened(flat(line))
    return over(item, [*outer, *inner])

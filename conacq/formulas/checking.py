"""Refuse a grounded formula that mixes names and numbers, or whose arithmetic or indices could go wrong."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.evaluation import reach
from conacq.formulas.globals import GLOBALS, Reach, Sort
from conacq.formulas.term import COMPARE, CONSTANTS, Bools, Ints, Term, walk

NAMES_ONLY = "names can only be tested for equality, with other names"


def check(term: Term, ends: Ints, named: Bools, listed: Collection[int] = ()) -> None:
    """`ends` and `named` describe the cells. `listed` has the numbers that stand among names in a domain."""
    sorts(term, named, listed)
    check_arithmetic(term, ends)


def sorts(term: Term, named: Bools, listed: Collection[int] = (), is_bounded: bool = False) -> set[bool]:
    """True if a term may hold names, and False if it may hold numbers. A number among names is neither."""
    op, args = term.op, term.args
    if op == "cell":
        return set(np.unique(named[term.value]).tolist()) if named.any() else {False}
    if op in CONSTANTS:
        return set() if op == "int" and listed and np.isin(term.value, list(listed)).all() else {op == "text"}
    if op in GLOBALS and GLOBALS[op].within and not is_bounded:
        raise InputError(f"compare {op} with numbers alone, by <, <=, ==, !=, >= or >")
    if op not in ("pick", "rows"):
        is_bounded = op in COMPARE and any(arg.op == "int" for arg in args)
    parts = [sorts(arg, named, listed, is_bounded) for arg in args]
    if op in ("each", "list", "pick", "rows", "if"):
        return set().union(*(parts[1:] if op == "if" else parts))
    if op in GLOBALS:
        _check_sorts(op, parts)
    elif op in ("==", "!=", "in", "not in"):
        if all(parts) and parts[0] != parts[1]:
            raise InputError(NAMES_ONLY)
    elif any(True in part for part in (parts[1:] if op == "element" else parts)):
        raise InputError(NAMES_ONLY)
    return parts[0] if op == "element" else {False}


def _check_sorts(name: str, parts: Sequence[set[bool]]) -> None:
    called = GLOBALS[name]
    cells = set[bool]().union(*parts[: len(called.parts)])
    if called.numeric and True in cells:
        raise InputError(f"{name} needs numbers: names cannot be summed or ordered")
    if name == "AllDifferent" and len(cells) > 1:
        raise InputError(NAMES_ONLY)
    for (parameter, sort), own in zip(called.parameters.items(), parts[len(called.parts) :], strict=True):
        if sort not in (Sort.VALUES, Sort.PLACES) and True in own:
            raise InputError(f"in {name}, `{parameter}` must be {sort.value}")
        if sort in (Sort.VALUES, Sort.PLACES) and cells and not own <= cells:
            raise InputError(f"in {name}, `{parameter}` is not in the domain of these cells")


def check_arithmetic(term: Term, ends: Ints) -> None:
    """Refuse a term in which a number could overflow, or an index leave its axis."""
    known: dict[int, Reach] = {}
    reach(term, ends[0], ends[1], known)
    sizes = {key: int(max(np.max(np.abs(end), initial=0) for end in own)) for key, own in known.items()}
    for part in walk(term):
        size = sizes.get(id(part), 0)
        # A product may have wrapped around, so its factors are the evidence.
        if part.op == "*" or (part.op in GLOBALS and GLOBALS[part.op].parameters):
            size = max(size, sizes[id(part.args[0])] * max(sizes[id(arg)] for arg in part.args[1:]))
        if size > limits.INTERMEDIATE:
            advice = "narrow the domains or use larger units"
            raise InputError(f"its arithmetic can pass the limit of {limits.INTERMEDIATE:.0e}; {advice}")
        if part.op == "element":
            (items, _), (low, high) = (known[id(arg)] for arg in part.args)
            last = items.shape[-1] - 1
            if np.min(low) < 0 or np.max(high) > last:
                raise InputError(
                    f"an index of {part.text} that depends on a cell must be a number from 0 to {last}"
                )
        if part.op in GLOBALS:
            _check_values(part, known)


def _check_values(call: Term, known: Mapping[int, Reach]) -> None:
    called = GLOBALS[call.op]
    low, high = known[id(call.args[0])]
    is_of_cells = all(item.op == "cell" for item in call.args[0].args)
    for sort, given in zip(called.parameters.values(), call.args[len(called.parts) :], strict=True):
        if sort in (Sort.VALUES, Sort.PLACES):
            values = np.sort(known[id(given)][0])
            if (np.diff(values) == 0).any():
                raise InputError(f"in {call.op}, no value may be listed twice")
            outside = values[(values < low.min()) | (values > high.max())]
            if len(outside) and is_of_cells and given.args[0].op == "int":
                raise InputError(f"{outside[0]} is not in the domain of these cells")

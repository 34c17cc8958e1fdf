"""Refuse a grounded formula that mixes names and numbers, or whose arithmetic or indices could go wrong."""

from collections.abc import Collection, Sequence

import numpy as np

from conacq.errors import InputError
from conacq.formulas.evaluation import CheckedEvaluator, cells_between
from conacq.formulas.globals import GLOBALS, Reach, Sort
from conacq.formulas.term import COMPARE, CONSTANTS, Bools, Ints, Term

_NAMES = "names can only be tested for equality, with other names"


def check(term: Term, ends: Ints, named: Bools, listed: Collection[int] = ()) -> None:
    """`ends` and `named` describe the cells. `listed` has the numbers that stand among names in a domain."""
    sorts(term, named, listed)
    _Checker(cells_between(*ends)).reach(term)


def sorts(term: Term, named: Bools, listed: Collection[int] = (), around: Term | None = None) -> set[bool]:
    """True if some rows of a term hold names, and False if some hold numbers. A number among names is neither."""
    op, args = term.op, term.args
    if op == "cell":
        return set(np.ravel(named[term.value]).tolist()) if named.any() else {False}
    if op in CONSTANTS:
        return set() if op == "int" and listed and np.isin(term.value, list(listed)).all() else {op == "text"}
    parts = [sorts(arg, named, listed, term) for arg in args]
    if op in ("each", "list", "pick", "rows", "if", "element"):
        return set().union(*parts[op == "if" : 1 if op == "element" else None])
    if op in GLOBALS:
        _check_global(term, parts, around)
    elif op in ("==", "!=", "in", "not in"):
        if all(parts) and parts[0] != parts[1]:
            raise InputError(_NAMES)
    elif any(True in part for part in parts):
        raise InputError(_NAMES)
    return {False}


def _check_global(call: Term, parts: Sequence[set[bool]], around: Term | None) -> None:
    called = GLOBALS[call.op]
    cells = set[bool]().union(*parts[: len(called.parts)])
    if called.numeric and True in cells:
        raise InputError(f"{call.op} needs numbers: names cannot be summed or ordered")
    if call.op == "AllDifferent" and len(cells) > 1:
        raise InputError(_NAMES)
    for (name, sort), own in zip(called.parameters.items(), parts[len(called.parts) :], strict=True):
        if sort not in (Sort.VALUES, Sort.PLACES) and True in own:
            raise InputError(f"in {call.op}, `{name}` must be {sort.value}")
        if sort in (Sort.VALUES, Sort.PLACES) and cells and not own <= cells:
            raise InputError(f"in {call.op}, `{name}` is not in the domain of these cells")
    is_bounded = around and around.op in COMPARE and any(arg.op == "int" for arg in around.args)
    if called.within and not is_bounded and not (around and around.op == "rows"):
        raise InputError(f"compare {call.op} with numbers alone")


class _Checker(CheckedEvaluator):
    def apply(self, op: str, parts: Sequence[Reach]) -> Reach:
        if op == "element" and (np.min(parts[1][0]) < 0 or np.max(parts[1][1]) >= parts[0][0].shape[-1]):
            last = parts[0][0].shape[-1] - 1
            raise InputError(f"an index that depends on a cell must be a number from 0 to {last}")
        if op in GLOBALS:
            for sort, (values, _) in zip(
                GLOBALS[op].parameters.values(), parts[len(GLOBALS[op].parts) :], strict=True
            ):
                if sort in (Sort.VALUES, Sort.PLACES) and (np.diff(np.sort(values)) == 0).any():
                    raise InputError(f"in {op}, no value may be listed twice")
        return super().apply(op, parts)

"""A CPMpy model as the oracle."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from conacq.errors import InputError, OracleError
from conacq.problems.variables import Value, is_integer


def cpmpy_oracle(
    model: Any, variables: Mapping[str, Any], codes: Mapping[Value, int] | None = None
) -> Callable[[Mapping[str, Any]], bool]:
    """An oracle that judges complete and partial assignments by the constraints of a CPMpy model.

    An assignment is invalid if its filled cells alone break a constraint: one whose cells are all filled, or
    an AllDifferent with two equal terms. The model's other variables are auxiliary, and may take any values
    that satisfy those constraints. An objective is ignored.

    Parameters
    ----------
    model
        A ``cpmpy.Model``.
    variables
        For the name of each variable of the problem, the CPMpy variable or array that stands for it.
    codes
        If values are names, the number that stands for each in the CPMpy model.
    """
    return _Oracle(model, variables, codes or {})


class _Oracle:
    def __init__(self, model: Any, variables: Mapping[str, Any], codes: Mapping[Value, int]) -> None:
        from cpmpy import AllDifferent
        from cpmpy.expressions.variables import NegBoolView, _NumVarImpl
        from cpmpy.transformations.normalize import toplevel_list

        self._codes = codes
        self._arrays = {name: np.array(array, dtype=object) for name, array in variables.items()}
        for name, array in self._arrays.items():
            if not all(isinstance(v, _NumVarImpl) and not isinstance(v, NegBoolView) for v in array.flat):
                raise InputError(f"{name} must be a CPMpy variable, or an array of them")
        self._cells = {cell.name for array in self._arrays.values() for cell in array.flat}
        # Each constraint in the parts that can be judged apart: an AllDifferent's terms, or else the whole.
        self._constraints: list[tuple[bool, list[tuple[Any, set[str]]]]] = []
        for constraint in toplevel_list(model.constraints):
            distinct = isinstance(constraint, AllDifferent)
            parts = constraint.args if distinct else [constraint]
            self._constraints.append((distinct, [(part, _names(part)) for part in parts]))

    def __call__(self, assignment: Mapping[str, Any]) -> bool:
        import cpmpy as cp

        filled = list(self._filled(assignment))
        if not all(cell.lb <= value <= cell.ub for cell, value in filled):
            return False
        empty = self._cells - {cell.name for cell, _ in filled}
        plain, with_auxiliaries = [], []
        for distinct, parts in self._constraints:
            kept = [(part, names) for part, names in parts if names.isdisjoint(empty)]
            if len(kept) > distinct:
                constraint = cp.AllDifferent([part for part, _ in kept]) if distinct else kept[0][0]
                if all(names <= self._cells for _, names in kept):
                    plain.append(constraint)
                else:
                    with_auxiliaries.append(constraint)
        return _hold(plain, filled) and (not with_auxiliaries or _satisfiable(with_auxiliaries, filled))

    def _filled(self, assignment: Mapping[str, Any]) -> Iterator[tuple[Any, int]]:
        if assignment.keys() != self._arrays.keys():
            known, asked = ", ".join(self._arrays), ", ".join(assignment)
            raise InputError(f"the CPMpy oracle knows {known}, but is asked about {asked}")
        for name, array in self._arrays.items():
            if assignment[name] is None:
                continue
            values = np.array(assignment[name], dtype=object)
            if values.shape != array.shape:
                raise InputError(f"{name} has shape {array.shape} in the CPMpy model, not {values.shape}")
            for cell, value in zip(array.flat, values.flat, strict=True):
                code = self._codes.get(value, value)
                if is_integer(code) or isinstance(code, bool):
                    yield cell, int(code)
                elif code is not None:
                    raise InputError(f"{name} holds {value!r}; give the CPMpy oracle its number in `codes`")


def _names(expression: Any) -> set[str]:
    from cpmpy.transformations.get_variables import get_variables

    return {variable.name for variable in get_variables([expression])}


def _hold(constraints: list[Any], filled: list[tuple[Any, int]]) -> bool:
    from cpmpy.expressions.utils import argval

    # CPMpy evaluates on the values stored in the variables, and has no public way to set them.
    before = [cell._value for cell, _ in filled]
    try:
        for cell, value in filled:
            cell._value = bool(value) if cell.is_bool() else value
        return all(map(argval, constraints))
    finally:
        for (cell, _), old in zip(filled, before, strict=True):
            cell._value = old


def _satisfiable(constraints: list[Any], filled: list[tuple[Any, int]]) -> bool:
    import cpmpy as cp

    model = cp.Model(constraints, [cell == value for cell, value in filled])
    if model.solve(solver="ortools", num_workers=1, catch_sigint_signal=False):
        return True
    if model.status().exitstatus.name != "UNSATISFIABLE":
        raise OracleError("CPMpy stopped without deciding whether the auxiliary variables have values")
    return False

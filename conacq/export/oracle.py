"""A CPMpy model as the oracle."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from conacq.errors import InputError, OracleError
from conacq.problems.variables import Value, is_integer

# The globals that hold of any subsequence of their terms, by their names in CPMpy.
_PAIRWISE = ("AllDifferent", "AllEqual", "Increasing", "Decreasing", "IncreasingStrict", "DecreasingStrict")


def cpmpy_oracle(
    model: Any, variables: Mapping[str, Any], codes: Mapping[Value, int] | None = None
) -> Callable[[Mapping[str, Any]], bool]:
    """An oracle that judges complete and partial assignments by the constraints of a CPMpy model.

    An assignment is invalid if its filled cells alone break one constraint. AllDifferent, AllEqual,
    Increasing, Decreasing and their strict forms are judged on the terms that are filled. Any other global
    constraint is broken once no values of its empty cells satisfy it, and the rest wait until their cells are
    all filled. The model's other variables are auxiliary, and may take any values that satisfy those
    constraints. A ``DirectConstraint`` counts as a global, and must be one of OR-Tools. An objective is
    ignored.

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
        import cpmpy as cp
        from cpmpy.expressions.globalconstraints import GlobalConstraint
        from cpmpy.expressions.variables import NegBoolView, _NumVarImpl
        from cpmpy.transformations.normalize import toplevel_list

        self._codes = codes
        self._arrays = {name: np.array(array, dtype=object) for name, array in variables.items()}
        for name, array in self._arrays.items():
            if not all(isinstance(v, _NumVarImpl) and not isinstance(v, NegBoolView) for v in array.flat):
                raise InputError(f"{name} must be a CPMpy variable, or an array of them")
        self._cells = {cell.name for array in self._arrays.values() for cell in array.flat}
        pairwise = tuple(getattr(cp, name) for name in _PAIRWISE)
        self._pairwise: list[tuple[Any, list[tuple[Any, set[str]]]]] = []
        self._whole: list[tuple[Any, set[str]]] = []
        for constraint in toplevel_list(model.constraints):
            if type(constraint) in pairwise:
                self._pairwise.append((type(constraint), [(term, _names(term)) for term in constraint.args]))
            else:
                self._whole.append((constraint, _names(constraint)))
        self._direct = cp.DirectConstraint
        self._globals = [pair for pair in self._whole if isinstance(pair[0], GlobalConstraint | self._direct)]
        for constraint, _ in self._globals:
            if isinstance(constraint, self._direct):
                _check_direct(constraint)

    def __call__(self, assignment: Mapping[str, Any]) -> bool:
        filled = list(self._filled(assignment))
        if not all(cell.lb <= value <= cell.ub for cell, value in filled):
            return False
        empty = self._cells - {cell.name for cell, _ in filled}
        plain, for_solver = [], []
        for constraint, names in self._complete(empty):
            if names <= self._cells and not isinstance(constraint, self._direct):
                plain.append(constraint)
            else:
                for_solver.append(constraint)
        if not _hold(plain, filled) or (for_solver and not _satisfiable(for_solver, filled)):
            return False
        # Each is solved apart, or the answer would reject what several constraints only imply together.
        return all(
            _satisfiable([constraint], filled)
            for constraint, names in self._globals
            if not names.isdisjoint(empty) and not names <= empty
        )

    def _complete(self, empty: set[str]) -> Iterator[tuple[Any, set[str]]]:
        """The constraints, and the parts of pairwise globals, with no empty cell, and their variables."""
        yield from ((constraint, names) for constraint, names in self._whole if names.isdisjoint(empty))
        for kind, terms in self._pairwise:
            kept = [(term, names) for term, names in terms if names.isdisjoint(empty)]
            if len(kept) > 1:
                yield kind([term for term, _ in kept]), {name for _, names in kept for name in names}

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


def _check_direct(constraint: Any) -> None:
    """Only its own solver can judge a DirectConstraint, and the oracle's solver is OR-Tools."""
    import cpmpy as cp

    try:
        cp.SolverLookup.get("ortools", cp.Model(constraint))
    except Exception as error:  # The call is the user's own, so it may raise anything.
        raise InputError(
            f"OR-Tools does not take the DirectConstraint {constraint.name}; "
            "state it with CPMpy's own constraints"
        ) from error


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
        raise OracleError("CPMpy stopped without deciding whether the unfilled variables have values")
    return False

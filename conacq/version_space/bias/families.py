"""The families of a bias: those of the kinds in the language, and one for each wide known constraint."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from conacq.errors import InputError
from conacq.formulas.algebra import Bounds, bounds_on
from conacq.formulas.arrays import cells_of
from conacq.formulas.definitions import is_global
from conacq.formulas.globals import GLOBALS, LOWER, UPPER
from conacq.formulas.grounding import Turns
from conacq.formulas.term import Term, constant, is_condition, names, node
from conacq.kinds.kind import Family, Kind
from conacq.problems.constraint import Constraint
from conacq.problems.data_selections import group_numbers
from conacq.problems.selections import ESSENTIAL, Selection
from conacq.problems.tables import MOST_TABLES
from conacq.problems.tuples import LONGEST_PAIRED_LINE, MOST_ARRAYS
from conacq.rules.problem import Problem
from conacq.solving.cpsat import check_deadline

# A kind's families are taken in turn while judging one assignment by them reads no more cells than this.
MOST_CELLS_READ = 30_000
_ALLOWANCE = 60  # times as many for the shapes that most rules have
_DATA_COST = 0.5  # nats, to name a list in the data as the bounds


def language_families(problem: Problem) -> tuple[list[Family], dict[str, bool]]:
    """The families of a language's kinds, and what is left out for size, with whether it is essential."""
    families = []
    left_out = dict.fromkeys(_unseen(problem) if problem.words else (), False)
    lacking: dict[str, list[str]] = defaultdict(list)
    # The kinds with one name and formula share a limit.
    for (name, _), kinds in groupby(problem.kinds, lambda kind: (kind.name, kind.term)):
        read = 0.0
        for family in (family for kind in kinds for family in _with_bounds_from_data(kind, problem)):
            check_deadline()
            if isinstance(family, str):
                lacking[family].append(name)
                continue
            if not (selection := family.selection).count:
                continue
            read += _cells_read(family)
            is_essential = selection.shape in ESSENTIAL
            if read > MOST_CELLS_READ * (_ALLOWANCE if is_essential else 1):
                where = " and ".join(filter(None, [selection.phrase, "less usual sets of cells"]))
                left_out[f"{name} bounds over {where}"] = is_essential
                break
            if (family := _within_scopes(problem, family)).selection.count:
                families.append(family)
    for where, lacked in lacking.items():
        left_out[f"{', '.join(dict.fromkeys(lacked))} bounds {where}"] = True
    return families, left_out


def _cells_read(family: Family) -> float:
    try:
        return int(family.selection.sizes.sum()) if family.tree else 0
    except InputError:  # It passes the limit on grounding a formula.
        return np.inf


def _with_bounds_from_data(kind: Kind, problem: Problem) -> Iterator[Family | str]:
    """Each family of a kind, and the same with a list in the data as the bound of each group."""
    for family in kind.candidates(problem):
        yield family
        if isinstance(family, str) or not problem.tables or is_condition(measure := family.measure):
            continue
        groups = family.selection
        if groups.listed or groups.count < 2 or groups.cost > kind.data_bounds_within:
            continue
        for selection, numbers in group_numbers(groups):
            if not names(numbers, "ref") <= names(measure, "ref") or numbers.op == "field":
                yield Family(kind, selection, _less(measure, numbers), family.cost + _DATA_COST, True)


def _less(measure: Term, numbers: Term) -> Term:
    if measure.op == "if":
        return node("if", measure.args[0], node("-", measure.args[1], numbers), measure.args[2])
    return node("-", measure, numbers)


def _unseen(problem: Problem) -> Iterator[str]:
    """What the selections leave out for every kind."""
    arrays = [array for array in problem.arrays if array.shape]
    if len(problem.tables) == MOST_TABLES:
        yield f"rules with any data past the first {MOST_TABLES} lists, tables and fields"
    if arrays and len(problem.arrays) > MOST_ARRAYS:
        yield f"regular rules across variables, past the first {MOST_ARRAYS}"
    if any(max(array.shape) > LONGEST_PAIRED_LINE for array in arrays):
        yield f"rules on any two cells of a line of more than {LONGEST_PAIRED_LINE}"


def _within_scopes(problem: Problem, family: Family) -> Family:
    """The members that lie within one of the problem's scopes. If some do not, the rest are a plain list."""
    if problem.scopes is None:
        return family
    groups = cells_of(family.tree, family.selection.count)
    inside = np.zeros(len(groups), dtype=bool)
    for scope in problem.scopes:
        inside |= np.isin(groups, [cell.index for cell in scope]).all(axis=1)
    return replace(family, selection=family.selection.only(inside))


def family_of(constraint: Constraint, problem: Problem) -> tuple[Family, dict[int, int]]:
    """The family whose one member is the measure of a constraint, and its bound on each side.

    Unless it bounds a global by numbers, the measure is the whole condition.
    """
    bounds = bounds_on(constraint.total, is_global)
    if not bounds or is_condition(bounds.measure) or any(end and end.op != "int" for end in bounds[1:]):
        bounds = Bounds(constraint.total, constant(1))
    measure = bounds.measure
    if is_global(measure) and not GLOBALS[measure.op].ordered:
        measure = measure._replace(args=(node("list", *sorted(measure.args[0].args)), *measure.args[1:]))
    kind = Kind(measure.op if is_global(measure) else "Known", 0, "", lambda _: ())
    selection = Selection(problem, (), listed=Turns())
    family = Family(kind, selection, Constraint.of(measure, problem.cells).statement)
    ends = {LOWER: bounds.low, UPPER: bounds.high}
    return family, {side: side * end.value for side, end in ends.items() if end}

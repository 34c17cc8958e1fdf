"""Sentences for AllDifferent, Sum and Count."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations

from conacq.constraints import PLAIN, AllDifferent, Tally
from conacq.describe.atoms import spelled
from conacq.describe.cover import Rule, cover, few
from conacq.describe.places import Place, listed
from conacq.problems.expression import Expr, rename
from conacq.problems.layouts import Group
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem

_ALL_PAIRS = 0
_Bounds = tuple[int | None, int | None]


def _group(cells: Sequence[Cell]) -> Group:
    return tuple(sorted(cell.index for cell in cells))


def all_different_rules(problem: Problem, constraints: Mapping[int, AllDifferent]) -> Iterator[Rule]:
    alike: dict[tuple[Expr, int | None], dict[Group, list[int]]] = {}
    for index, constraint in constraints.items():
        pattern = _pattern(problem, constraint)
        if pattern is None:
            yield Rule(str(constraint), (index,))
            continue
        term, lag, cells = pattern
        if term != PLAIN and _is_vector(cells):
            yield Rule(_over_vector(term, lag, cells[0].variable.name), (index,))
        else:
            alike.setdefault((term, lag), {}).setdefault(_group(cells), []).append(index)
    for (term, lag), stated in alike.items():
        for name, indices in cover(problem, stated, lambda _: False):
            yield Rule(_over_place(term, lag, name), tuple(indices))


def _is_vector(cells: Sequence[Cell]) -> bool:
    variable = cells[0].variable
    return variable.shape == (len(cells),) and all(cell.variable is variable for cell in cells)


def _pattern(problem: Problem, constraint: AllDifferent) -> tuple[Expr, int | None, Sequence[Cell]] | None:
    """The term, how far apart its two cells are if it has two, and the cells that it runs over."""
    term, scopes = constraint.term, set(constraint.scopes)
    cells = sorted(constraint.cells, key=lambda cell: cell.index)
    if len(constraint.scopes[0]) == 1:
        return term, None, cells
    if all(first.index > second.index for first, second in scopes):
        term, scopes = rename(term, (1, 0)), {scope[::-1] for scope in scopes}
    for line in ([cell for cell in problem.cells if cell.variable is cells[0].variable], cells):
        lag = len(line) - len(scopes)
        if lag > 0 and scopes == set(zip(line, line[lag:], strict=False)):
            return term, lag, line
    if 2 * len(scopes) == len(cells) * (len(cells) - 1) and scopes == set(combinations(cells, 2)):
        return term, _ALL_PAIRS, cells
    return None


def _over_vector(term: Expr, lag: int | None, name: str) -> str:
    second = "j" if lag == _ALL_PAIRS else f"i+{lag}"
    text = spelled(term, [f"{name}[i]", f"{name}[{second}]"], ["i", second])
    return f"{text} is all different" + " over all i < j" * (lag == _ALL_PAIRS)


def _over_place(term: Expr, lag: int | None, name: Place) -> str:
    if term == PLAIN:
        return f"{name} {'are' if name.plural else 'is'} all different"
    where = str(name).removesuffix(",")
    if lag is None:
        return f"{term} differs within {where}"
    after = "any later cell" if lag == _ALL_PAIRS else "the next cell" if lag == 1 else f"{lag} cells on"
    return f"{term} differs within {where}, where y is {after} from x"


def tally_rules(problem: Problem, constraints: Mapping[int, Tally]) -> Iterator[Rule]:
    alike: dict[tuple[Expr | None, _Bounds], dict[Group, list[int]]] = {}
    for index, tally in constraints.items():
        stated = alike.setdefault((tally.counted, (tally.low, tally.high)), {})
        stated.setdefault(_group(tally.cells), []).append(index)
    counts: dict[tuple[Place, _Bounds], set[int]] = {}
    for (counted, bounds), stated in alike.items():
        for name, indices in cover(problem, stated, partial(_always_within, problem, counted, bounds)):
            if counted is None:
                yield Rule(f"{name} sum{'s' * (not name.plural)} to {_amount(*bounds)}", tuple(indices))
            else:
                counts.setdefault((name, bounds), set()).update(indices)
    for (name, bounds), indices in counts.items():
        held = _held(problem, [constraints[index] for index in indices], *bounds)
        yield Rule(f"{name} hold{'s' * (not name.plural)} {held}", tuple(indices))


def _always_within(problem: Problem, counted: Expr | None, bounds: _Bounds, group: Group) -> bool:
    low, high = bounds
    tally = Tally(tuple(problem.cells[index] for index in group), counted, low, high)
    least, most = tally.extremes().sum(axis=0).tolist()
    return (low is None or low <= least) and (high is None or most <= high)


def _amount(low: int | None, high: int | None) -> str:
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return str(low) if low == high else f"between {low} and {high}"


def _held(problem: Problem, tallies: Sequence[Tally], low: int | None, high: int | None) -> str:
    """Such as "Ann at most 2 times" or "each value except off exactly once"."""
    cells = {cell.variable.name: cell for tally in tallies for cell in tally.cells}.values()
    values = {code: str(problem.value(cell, code)) for cell in cells for code in cell.codes.tolist()}
    counted = {tally.counted.value for tally in tallies if tally.counted is not None}
    others = [text for code, text in values.items() if code not in counted]
    if len(counted) > 1 and few(len(others), len(values)):
        what = "each value" + (f" except {listed(others)}" if others else "")
    else:
        what = "each of " * (len(counted) > 1) + listed(values[code] for code in sorted(counted))
    if high == 0 and not low:
        return f"no {what}" if len(counted) == 1 else f"{what} nowhere"
    amount = "exactly " * (low == high) + _amount(None if low == 0 and high else low, high)
    once = amount.endswith(" 1") and not amount.startswith("between")
    return f"{what} {amount[:-1]}once" if once else f"{what} {amount} times"

"""Search the grammar for the rules that best explain some rejections, within a given amount of work."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.formulas.arrays import NO_CELL, cells_of
from conacq.formulas.checking import check
from conacq.formulas.evaluation import evaluate
from conacq.formulas.globals import UPPER
from conacq.formulas.term import WHOLE, Bools, Floats, Ints, Term, node, over, walk
from conacq.grammar.atoms import atoms
from conacq.grammar.equalities import add_equalities, add_last_steps
from conacq.grammar.reading import INFLATION, Found, Reader
from conacq.grammar.scopes import EACH, Scope, scopes
from conacq.grammar.terms import ANY, CELLS, LARGEST, OPS, TRUTH, Formulas, Pool
from conacq.kinds.kind import Family, Kind
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import widths
from conacq.solving.cpsat import check_deadline

FORMULA = Kind("Formula", 0, "", lambda _: ())
_BASE_COST = 3.0  # nats, to say that a rule is none of the listed ones
_SCOPES, _WORK = 36, 24e6  # at an effort of 1; the work is counted in values of terms
_MOST_VALUES = 20e6  # in one scope
_USUAL_SIZE = 25  # nats, to name one assignment
_OVERHEAD = 250  # A term takes as long to choose as so many values take to work out.
_ACCEPTED, _REJECTED = 24, 16  # assignments on which the terms are grown
_VERIFIED, _MOST_FAMILIES = 150, 16
_KEPT_SHARE = 0.35  # of its price, for a rejection that one family explains, so that rivals are found too


class Explained(NamedTuple):
    """A family with the tightest bounds that the accepted assignments give it, and what that is worth."""

    family: Family
    broken: Bools
    cost: float


def search(
    space: Space, accepted: Ints, rejected: Ints, prices: Floats, effort: float, rng: np.random.Generator
) -> list[Family]:
    """The families that explain rejections for less than their `prices` in nats, the best first.

    All the assignments are full, and the first accepted ones are the most telling. An `effort` of 1 takes
    about a third of a second.
    """
    if not len(accepted) or prices.sum() <= _BASE_COST:
        return []
    # Dear rejections are the likeliest to be drawn, and each stands for a share of those that are not.
    drawn = np.argsort(rng.exponential(size=len(prices)) / (prices + 1e-9))[:_REJECTED]
    worth = prices[drawn] + (prices.sum() - prices[drawn].sum()) / len(drawn)
    found: list[tuple[Scope, Found]] = []
    for scope, pool, count in _pools(
        scopes(space), np.concatenate([accepted[:_ACCEPTED], rejected[drawn]]), effort
    ):
        add_equalities(pool, min(len(accepted), _ACCEPTED), scope.bits, of_cells=False)
        pool.subtract(count // 3, scope.bits)
        reader = Reader(pool, worth, scope.bits)
        rules = *reader.bounds(), *reader.clauses(int(6 * count**0.5)), *reader.guarded_bounds(count // 3)
        found += ((scope, each) for each in rules)
    verified = []
    for scope, each in sorted(found, key=lambda pair: pair[0].cost - pair[1].gain)[:_VERIFIED]:
        if family := _family(scope, each):
            verified.append(explained(family, accepted, rejected))
    return list(_varied(verified, prices))


def definitions(space: Space, solutions: Ints, others: Ints, effort: float) -> list[Family]:
    """The families of a cell less a term, or of a cell alone, that never change in some solutions.

    The `others` are assignments that keep no rule, by which equal terms are told from unequal ones.
    """
    found = []
    wanted = [each for each in scopes(space) if (each.outer or each).spans_an_array]
    for scope, pool, _ in _pools(wanted, np.concatenate([solutions, others]), effort):
        add_last_steps(pool, len(solutions))
        traits, values = pool.traits, pool.values[:, :, : len(solutions)]
        cells = np.flatnonzero(traits["plain"] & (traits["uses"] == scope.bits))
        constant = cells[~np.ptp(values[cells], axis=(1, 2)).astype(bool) & ~traits["named"][cells]]
        for number in (*constant, *add_equalities(pool, len(solutions), scope.bits, of_cells=True)):
            cost, low, high = pool.traits[["cost", "low", "high"]][number].tolist()
            # Few values or few turns are often equal by chance.
            surprise = (len(solutions) - 1) * math.log(min((high - low) * scope.size, LARGEST))
            found.append((scope, Found(surprise - cost, cost * INFLATION, pool.formula(number))))
    cheapest = sorted(found, key=lambda pair: pair[0].cost - pair[1].gain)[: _VERIFIED // 2]
    return list(filter(None, starmap(_family, cheapest)))


def _pools(wanted: Sequence[Scope], rows: Ints, effort: float) -> Iterator[tuple[Scope, Pool, int]]:
    """The terms of each scope, and about how many it may have. A cheap scope gets more of the work."""
    # A problem with few assignments has few rules that differ.
    effort *= np.clip(np.log(widths(wanted[0].space)).sum() / _USUAL_SIZE, 0.25, 1)
    usable = [each for each in wanted if 8 * each.size * len(rows) <= _MOST_VALUES * min(effort / 4, 1)]
    chosen = usable[: int(_SCOPES * effort**0.8)]
    shares = np.exp(-np.array([each.cost for each in chosen]) / 3)
    work = np.minimum(_WORK * effort * shares / shares.sum(), _MOST_VALUES)
    counts = {k: int(own / (k.size * len(rows) + _OVERHEAD)) for k, own in zip(chosen, work, strict=True)}
    inner = defaultdict(list)
    for scope in chosen:
        inner[scope.outer].append(scope)
    for scope in inner[None]:
        count = counts[scope]
        pool = atoms(scope, rows, max(count // 4, 6))
        pool.grow(count // 5)
        aggregates = [k for each in inner[scope] for k in _aggregates(each, rows, counts[each])]
        for values, traits, source in aggregates:
            if TRUTH not in traits["sort"]:
                pool.add_leaves(values, traits, source)
        count += sum(counts[each] for each in inner[scope]) // 2
        count = min(count, int(_MOST_VALUES / (scope.size * len(rows) + _OVERHEAD)))
        pool.grow(count // 4)
        pool.grow(count // 6, scope.bits)
        pool.weigh(count // 6, scope.bits)
        for values, traits, source in aggregates:
            if TRUTH in traits["sort"]:  # An AllDifferent is a rule or half of one, and no operand.
                pool.add_leaves(values, traits, source)
        yield scope, pool, count


def _aggregates(scope: Scope, rows: Ints, count: int) -> Iterator[tuple[Any, Any, Callable[[int], Term]]]:
    """The sums, the extremes and the AllDifferents of the terms in an inner scope."""
    assert scope.outer
    pool, parents = atoms(scope, rows, max(count // 4, 6)), scope.grounded[1]
    pool.grow(count // 2)
    pool.grow(count // 3, scope.bits)
    pool.weigh(count // 6, scope.bits)
    traits, starts = pool.traits, np.flatnonzero(np.diff(parents, prepend=-1))
    if len(starts) < scope.outer.grounded[0].count:
        return
    usable = (traits["uses"] & scope.bits == scope.bits) & (traits["role"] == CELLS)
    usable &= (traits["uses"] & scope.outer.bits > 0) | (not scope.outer.bits)
    # What does not depend on the aggregate's own loops would be added outside it.
    is_sum = np.isin(traits["op"], [OPS["+"], OPS["-"]])
    usable &= ~is_sum | (
        traits["uses"][np.where(is_sum, [traits["left"], traits["right"]], 0)] & scope.bits > 0
    ).all(axis=0)
    is_number, is_truth = usable & ~traits["named"], traits["sort"] == TRUTH
    is_small = np.maximum(-traits["low"], traits["high"]) * np.bincount(parents).max() < LARGEST
    is_wide = ~is_truth & (traits["high"] - traits["low"] > 1)
    choices = {
        "sum": (pool.cheapest(is_number & is_small, len(traits)), 0.6),
        "max": (pool.cheapest(is_number & is_wide, len(traits) // 6 + 3), 1.5),
        "min": (pool.cheapest(is_number & is_wide, len(traits) // 6 + 3), 1.5),
        "AllDifferent": (pool.cheapest(usable & is_wide, len(traits) // 8 + 3), 0.7),
    }
    for name, (numbers, cost) in choices.items():
        own = traits[numbers]
        own["cost"] += cost + scope.cost - scope.outer.cost
        own["uses"] &= scope.outer.bits
        own["sort"] = {"sum": ANY, "AllDifferent": TRUTH}.get(name, own["sort"])
        own["named"] = own["divisor"] = own["array"] = own["plain"] = 0
        values = _aggregated(name, pool.values[numbers], parents, starts)
        yield values, own, partial(_aggregate, name, pool.formula, numbers, scope)


def _aggregated(name: str, values: Any, parents: Ints, starts: Ints) -> Any:
    if name != "AllDifferent":
        fold = {"sum": np.add, "max": np.maximum, "min": np.minimum}[name]
        if np.ptp(np.bincount(parents)):
            return fold.reduceat(values, starts, axis=1)
        return fold.reduce(
            values.reshape(len(values), len(starts), len(parents) // len(starts), values.shape[2]), axis=2
        )
    ordered = np.sort(values.swapaxes(1, 2) + parents * 2 * LARGEST)
    return np.logical_and.reduceat(np.diff(ordered, prepend=-2 * LARGEST) > 0, starts, axis=2).swapaxes(1, 2)


def _aggregate(name: str, formula: Formulas, numbers: Ints, scope: Scope, place: int) -> Term:
    """An aggregate over plain cells is written with a slice."""
    item, loops = formula(numbers[place]), [each.args[0] for each in scope.clauses]
    keys = item.args[1:]
    is_slice = item.op == "index" and all(key.op in ("var", "int") for key in keys)
    if is_slice and all(shape is EACH for shape, _ in scope.loops) and all(keys.count(k) == 1 for k in loops):
        keys = tuple(WHOLE if key in loops else key for key in keys)
        return node(name, item.args[0] if set(keys) == {WHOLE} else node("index", item.args[0], *keys))
    return node(name, over(item, scope.clauses))


def _family(scope: Scope, found: Found) -> Family | None:
    """A rule that is grounded as any other, unless it is unsound or no modeller would write it."""
    check_deadline()
    space, guards = scope.space, [node("guard", found.guard)] if found.guard else []
    selection = Selection(space, (), (*scope.clauses, *guards), "formula", scope.cost)
    family = Family(FORMULA, selection, found.measure, _BASE_COST + found.cost, bounded=found.sides)
    is_denial = any(part.op == "not" and part.args[0].op == "AllDifferent" for part in walk(found.measure))
    with suppress(InputError):
        if not is_denial and selection.count >= min(2, scope.size):
            return restated(family, space, family.measure, selection.clauses)
    return None


def restated(family: Family, space: Space, measure: Term, clauses: tuple[Term, ...]) -> Family:
    """A family on another instance, from a formula for any size. Raises `InputError` if that does not fit."""
    other = replace(
        family, measure=measure, selection=replace(family.selection, instance=space, clauses=clauses)
    )
    if not other.selection.count or NO_CELL in cells_of(other.tree, other.selection.count):
        raise InputError("some of its turns are about no cell")
    check(other.tree, space.ends, space.named)
    return other


def explained(family: Family, accepted: Ints, rejected: Ints) -> Explained:
    """Which rejections a family explains, at the tightest bounds that the accepted assignments keep."""
    shape = (family.selection.count,)
    inside, outside = (
        np.broadcast_to(evaluate(family.tree, k), (len(k), *shape)) * 1 for k in (accepted, rejected)
    )
    low, high = inside.min(), inside.max()
    if len(accepted) > 2 and not np.ptp(inside, axis=0).any():
        low = high = inside[0]
    broken = np.any(
        [outside > high if side == UPPER else outside < low for side in family.sides], axis=(0, 2)
    )
    # The bias adds the cost of the bound again.
    own = max(family.cost - math.log1p(min(np.abs(low).min(), np.abs(high).min())), _BASE_COST)
    return Explained(replace(family, cost=own), broken, family.cost + family.selection.cost)


def _varied(candidates: list[Explained], prices: Floats) -> Iterator[Family]:
    if not candidates:
        return
    broken, costs = (
        np.array([each.broken for each in candidates]),
        np.array([each.cost for each in candidates]),
    )
    costs[broken @ prices <= costs] = np.inf
    for _ in range(min(_MOST_FAMILIES, np.isfinite(costs).sum())):
        best = int((broken @ prices / costs).argmax())
        yield candidates[best].family
        prices, costs[best] = np.where(broken[best], prices * _KEPT_SHARE, prices), np.inf

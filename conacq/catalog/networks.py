"""Networks of binary constraints: random ones, and those of the LIRMM acquisition platform."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from conacq.catalog.benchmark import Benchmark, Language, stated
from conacq.errors import InputError
from conacq.files.storage import FilePath, at, decode, read_bytes
from conacq.formulas.term import COMPARE, SLOTS, Ints
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell, Variable, at_least
from conacq.rules.problem import COMPARISONS, Problem, parse_relation
from conacq.version_space.bias.language import DIAGONALS

_PATHS = ("<", "<=", "==", ">=", ">")
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_LIRMM = {
    "EqualXY": "x == y",
    "DifferentXY": "x != y",
    "LessXY": "x < y",
    "LessEqualXY": "x <= y",
    "GreaterXY": "x > y",
    "GreaterEqualXY": "x >= y",
    "OutDiag1": DIAGONALS[0],
    "OutDiag2": DIAGONALS[1],
    "DistDiffXYZ": "x + z != 2 * y",
    "DistDiffXYZT": "x - y != z - w",
    "PLessEqualXY": "x - y <= {}",
}


def random_network(
    variables: int = 12,
    values: int = 12,
    constraints: int = 30,
    seed: int = 0,
    *,
    path: int = 0,
    along: str = "<=",
    language: Language = ...,
) -> Benchmark:
    """Comparisons on different random pairs, all true of one hidden assignment, so that there is a solution.

    The first `path` variables form a chain of the comparison `along`, whose links count as constraints.
    """
    at_least(1, variables=variables, values=values)
    at_least(0, constraints=constraints, seed=seed, path=path)
    if along not in _PATHS:
        raise InputError(f"along must be one of {', '.join(_PATHS)}, not {along!r}")
    if path > variables or (along in ("<", ">") and path > values):
        raise InputError(f"a path of {path} variables along {along} does not fit the network")
    links = list(pairwise(range(path)))
    others = [pair for pair in combinations(range(variables), 2) if pair not in links]
    if not len(links) <= constraints <= (most := math.comb(variables, 2)):
        raise InputError(f"constraints must be from {len(links)} to {most}, not {constraints}")
    rng = np.random.default_rng(seed)
    hidden = np.append(_chain(rng, values, path, along), rng.integers(values, size=variables - path))
    target = [f"v[{i}] {along} v[{j}]" for i, j in links]
    for i, j in (others[k] for k in np.sort(rng.permutation(len(others))[: constraints - len(links)])):
        true = [op for op, compare in COMPARE.items() if compare(hidden[i], hidden[j])]
        target.append(f"v[{i}] {rng.choice(true)} v[{j}]")
    array = Variable("v", range(1, values + 1), shape=variables)
    return stated(f"Random network {seed}", [array], target, language)


def _chain(rng: np.random.Generator, values: int, length: int, along: str) -> Ints:
    if along == "==":
        return np.full(length, rng.integers(values))
    rising = np.sort(rng.choice(values, length, replace="=" in along))
    return rising if "<" in along else rising[::-1]


def random_graph(
    variables: int = 12,
    values: int = 12,
    density: float | None = None,
    seed: int = 0,
    *,
    language: Language = ...,
) -> Benchmark:
    """``!=`` on each pair with probability `density`, which is drawn from 0.4 to 0.8 if left out."""
    at_least(1, variables=variables, values=values)
    at_least(0, seed=seed)
    rng = np.random.default_rng(seed)
    density = rng.uniform(0.4, 0.8) if density is None else density
    if not 0 <= density <= 1:
        raise InputError(f"density must be from 0 to 1, not {density!r}")
    target = [f"v[{i}] != v[{j}]" for i, j in combinations(range(variables), 2) if rng.random() < density]
    return stated(f"Random graph {seed}", [Variable("v", range(1, values + 1), variables)], target, language)


def read_target(
    path: FilePath, shape: int | Sequence[int], domain: Iterable[int], *, language: Language = ...
) -> Benchmark:
    """Read a LIRMM ``.target`` file, whose lines are such as ``LessXY 3 7``.

    The file gives neither the `shape` nor the `domain` of the array ``v``. Cells count row by row from 0.
    A line that starts with ``#``, ``%`` or the word ``c`` is a comment.
    """
    variable = Variable("v", domain, shape=shape)
    problem = Problem([variable])
    cells = {str(cell.index): cell for cell in problem.cells}
    with at(path):
        lines = decode(read_bytes(path)).splitlines()
    target, uses = [], set()
    for number, line in enumerate(lines, 1):
        name, *words = line.split() or ["#"]
        if name != "c" and not name.startswith(("#", "%")):
            with at(f"{path}, line {number}"):
                relation, scope = _lirmm_constraint(name, words, cells)
            target.append(Constraint(parse_relation(relation, problem.codes), scope))
            uses.add(relation)
    return stated(Path(path).stem, [variable], target, language, *sorted(uses - set(COMPARISONS)))


def _lirmm_constraint(name: str, words: list[str], cells: Mapping[str, Cell]) -> tuple[str, tuple[Cell, ...]]:
    """A relation and its different cells. A line may name a cell twice, as the distances of a ruler do."""
    if name not in _LIRMM:
        raise InputError(f"expected one of {', '.join(_LIRMM)}")
    arity, constants = len(set(_LIRMM[name]) & set(SLOTS)), _LIRMM[name].count("{}")
    scope, rest = list(dict.fromkeys(words[:arity])), words[arity:]
    is_sound = len(scope) > 1 and cells.keys() >= set(scope) and all(map(_NUMBER.fullmatch, rest))
    if len(words) != arity + constants or not is_sound:
        wanted = f"{arity} numbers from 0 to {len(cells) - 1} that are not all the same"
        raise InputError(f"expected {name}, then {wanted}{', and a whole number' if constants else ''}")
    slots = str.maketrans(SLOTS[:arity], "".join(SLOTS[scope.index(word)] for word in words[:arity]))
    return _LIRMM[name].format(*map(int, rest)).translate(slots), tuple(cells[word] for word in scope)

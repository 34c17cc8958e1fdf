"""A problem whose model is known, so that it can answer questions and judge a learner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import Ints
from conacq.model import Model
from conacq.problems.constraint import Constraint, parts
from conacq.problems.instance import Assignment
from conacq.problems.variables import Cell, Variable, at_least
from conacq.rules.problem import COMPARISONS, Problem
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias

Target = Iterable[str | Constraint]
Language = Iterable[str] | EllipsisType | None  # ``...`` is the benchmark's own language
EFFORT = 60.0  # deterministic seconds for each proof
_LOCAL_EFFORT = 0.05
_REFUTATION_EFFORT = 0.2  # A target that is not refuted within it is compared by its solutions.


@dataclass(frozen=True)
class Benchmark:
    """A `problem` to give to a learner, and the `target` that it should find."""

    name: str
    problem: Problem
    target: Model

    def oracle(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells break none of the target's constraints, as they are stated."""
        return self.target.accepts(assignment)

    def solutions(self, count: int, seed: int = 0) -> list[Assignment]:
        """Different solutions, each searched from a random start. A smaller count gives the first of them."""
        at_least(0, count=count, seed=seed)
        rng = np.random.default_rng(seed)
        search = Search(self.problem.cells, self.target.constraints)
        found: dict[bytes, Ints] = {}
        while len(found) < count:
            values = search.solve(int(rng.integers(2**31)))
            if isinstance(values, Failure):
                raise InputError(f"{self.name} has {len(found)} solutions, not {count}")
            if values.tobytes() in found:
                search.exclude(values)
            found[values.tobytes()] = values
        return [self.problem.decode(values) for values in found.values()]

    def equivalent(self, model: Model) -> bool:
        """Whether a model has the same solutions as the target.

        Any two models without a solution would pass that test. So if the target has none, each of its
        constraints must also be in the model, or follow from it by the redundancy rules.

        Raises
        ------
        RuntimeError
            If the solver reaches its limit with neither a proof nor a counterexample.
        """
        if model.problem.variables != self.problem.variables:
            raise InputError(f"the model is not over the variables of {self.name}")
        cells, target, learned = self.problem.cells, self.target.constraints, model.constraints
        if Search(cells, target).solve(effort=_REFUTATION_EFFORT) is Failure.INFEASIBLE:
            return _derives(self.problem, learned, target) and model.solve() is None
        return entails(cells, learned, target) and entails(cells, target, learned)


def stated(name: str, variables: list[Variable], target: Target, language: Language, *uses: str) -> Benchmark:
    """The benchmark of some formulas. Its own language is the comparisons and what else the target `uses`."""
    problem = Problem(variables, [*COMPARISONS, *uses] if language is ... else language)
    return Benchmark(name, problem, Model(problem, Problem(variables, known=target).stated))


def entails(cells: Sequence[Cell], premises: Sequence[Constraint], claims: Sequence[Constraint]) -> bool:
    """Whether each solution of the premises satisfies the claims. Raises RuntimeError if that stays open."""
    said = {*premises, *parts(premises)}
    undecided = None
    for claim in (part for own in claims if own not in said for part in own.parts() if part not in said):
        inner = [premise for premise in premises if set(claim.cells).issuperset(premise.cells)]
        local = Search(cells, inner, [cell.index for cell in claim.cells])
        if _counterexample(local, claim, _LOCAL_EFFORT) is Failure.INFEASIBLE:
            continue
        if not isinstance(found := _counterexample(Search(cells, premises), claim, EFFORT), Failure):
            return False
        if found is Failure.UNKNOWN:
            undecided = claim
    if undecided is not None:
        raise RuntimeError(f"CP-SAT reached its limit before it could tell whether {undecided} follows")
    return True


def _counterexample(search: Search, claim: Constraint, effort: float) -> Ints | Failure:
    search.violate([claim])
    return search.solve(effort=effort)


def _derives(problem: Problem, premises: Sequence[Constraint], claims: Sequence[Constraint]) -> bool:
    """Whether each claim is among the premises, or follows from them by the redundancy rules."""
    bias = Bias(Problem(problem.variables, problem.language, known=[*premises, *claims]))
    stated, true = set(parts(premises)), np.zeros(bias.size, dtype=bool)
    true[[literal for premise in stated for literal in bias.literals_of(premise) or ()]] = True
    derived = bias.rules.closure(true)
    needed = (bias.literals_of(claim) for claim in parts(claims) if claim not in stated)
    return all(literals is not None and derived[literals].all() for literals in needed)

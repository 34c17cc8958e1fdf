"""A problem whose model is known, so that it can answer questions and judge a learner."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np

from conacq.catalog.entailment import derives, entails
from conacq.errors import InputError
from conacq.formulas.term import Ints, Term, arity
from conacq.model import Model
from conacq.problems.constraint import Constraint, parts, violations
from conacq.problems.instance import Assignment
from conacq.problems.variables import Variable, at_least
from conacq.rules.problem import COMPARISONS, Problem
from conacq.rules.relations import parse_relation, parse_term
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search

Language = Iterable[str] | EllipsisType | None  # ``...`` is the benchmark's own language

_REFUTATION_EFFORT = 0.2  # a target that is not refuted within it is compared by its solutions


@dataclass(frozen=True)
class Benchmark:
    """A `problem` to give to a learner, and the `target` that it should find."""

    name: str
    problem: Problem
    target: Model

    def oracle(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells break none of the target's constraints, as they are stated."""
        values = self.problem.encode(assignment)
        return not any(
            violations(relation, scopes, self._positions, values).any()
            for relation, scopes in self._scopes.items()
        ) and not any(each.broken_by(values) for each in self.target.constraints if _is_global(each))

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
            return derives(self.problem, learned, target) and model.solve() is None
        return entails(cells, learned, target) and entails(cells, target, learned)

    @cached_property
    def _positions(self) -> Ints:
        return np.array([cell.position for cell in self.problem.cells])

    @cached_property
    def _scopes(self) -> dict[Term, Ints]:
        scopes = defaultdict(list)
        for part in parts(self.target.constraints):
            if part.is_relation:
                scopes[part.relation].append([cell.index for cell in part.cells])
        return {relation: np.array(rows) for relation, rows in scopes.items()}


def _is_global(constraint: Constraint) -> bool:
    return not constraint.is_relation and constraint.relation.op != "AllDifferent"


class Builder:
    """A benchmark in the making. `uses` is what its target needs besides the comparisons."""

    def __init__(self, variables: Sequence[Variable], language: Language, uses: Sequence[str] = ()) -> None:
        self._problem = Problem(variables, [*COMPARISONS, *uses] if language is ... else language)
        self._constraints: list[Constraint] = []

    def state(self, *texts: str) -> None:
        self._constraints += map(self._problem.constraint, texts)

    def relate(self, relation: str, scope: Iterable[int]) -> None:
        cells = tuple(self._problem.cells[index] for index in scope)
        self._constraints.append(Constraint(parse_relation(relation, self._problem.codes), cells))

    def all_different(self, groups: Iterable[Ints], term: str = "x") -> None:
        """For each array of cell indices, the term differs on its cells, or on its pairs if it takes two."""
        parsed = parse_term(term, self._problem.codes)
        for group in groups:
            items = group.reshape(-1, arity(parsed)).tolist()
            if len(items) > 1:
                scopes = tuple(tuple(self._problem.cells[index] for index in item) for item in items)
                self._constraints.append(Constraint.all_different(scopes, parsed))

    def finish(self, name: str) -> Benchmark:
        return Benchmark(name, self._problem, Model(self._problem, tuple(dict.fromkeys(self._constraints))))

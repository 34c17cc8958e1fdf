"""The examples of an instance, and what a list of instances says of a rule."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from conacq.completion.faults import faults
from conacq.errors import InputError
from conacq.files.storage import at
from conacq.formulas.term import EMPTY, Bools, Ints, Term
from conacq.problems.constraint import Constraint
from conacq.problems.sizes import Sizes, sizes_of
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import check_deadline

Assignments = Iterable[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]]


class Given(NamedTuple):
    """An example, as `Problem.encode` gives it. `source` says where it came from."""

    values: Ints
    valid: bool
    source: str


def encoded(problem: Problem, assignments: Assignments | Iterable[Given], valid: bool) -> Iterator[Given]:
    """Some solutions, or non-solutions, which are named by their keys or else by their places."""
    kind = "solution" if valid else "non-solution"
    if isinstance(assignments, Mapping) and all(isinstance(each, Mapping) for each in assignments.values()):
        named: Iterable[tuple[object, Any]] = assignments.items()
    elif isinstance(assignments, Iterable) and not isinstance(assignments, Mapping | str):
        named = ((f"{kind} {number}", each) for number, each in enumerate(assignments, 1))
    else:
        raise InputError(f"give the {kind}s as a list of assignments, not as a {type(assignments).__name__}")
    for source, each in named:
        with at(str(source)):
            yield each if isinstance(each, Given) else Given(problem.encode(each), valid, str(source))


@dataclass(frozen=True, eq=False)
class Observed:
    """An instance with its examples."""

    problem: Problem
    given: Sequence[Given]
    _rules: dict[Term, Rule] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, solutions: Assignments, non_solutions: Assignments = ()) -> "Observed":
        """From assignments as users give them."""
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        return cls(problem, [*encoded(problem, solutions, True), *encoded(problem, non_solutions, False)])

    def without(self, sources: Collection[str]) -> "Observed":
        """The same instance without some of its examples."""
        return replace(self, given=[each for each in self.given if each.source not in sources])

    def labelled(self, valid: bool) -> list[Given]:
        """Its solutions, or its non-solutions."""
        return [each for each in self.given if each.valid == valid]

    def _stacked(self, valid: bool) -> Ints:
        rows = [each.values for each in self.labelled(valid)]
        return np.array(rows, dtype=np.int64).reshape(len(rows), self.problem.size)

    @cached_property
    def accepted(self) -> Ints:
        """Its solutions, one a row."""
        return self._stacked(True)

    @cached_property
    def rejected(self) -> Ints:
        """Its non-solutions, one a row."""
        return self._stacked(False)

    @cached_property
    def solutions(self) -> Ints:
        """Each complete solution once."""
        return np.unique(self.accepted[(self.accepted != EMPTY).all(axis=1)], axis=0)

    @cached_property
    def sizes(self) -> Sizes:
        """Those of its problem."""
        return sizes_of(self.problem)

    def rule(self, rule: Rule | Term) -> Rule:
        """A formula for any size, or a rule of another instance, on this one."""
        term = rule if isinstance(rule, Term) else rule.term
        if isinstance(rule, Rule) and rule.space is self.problem:
            return rule
        if term not in self._rules:
            check_deadline()
            if isinstance(self.problem, Period) and isinstance(rule, Rule):
                self._rules[term] = self.problem.carried(rule)
            else:
                self._rules[term] = Rule.read(term, self.problem)
        return self._rules[term]


def breaking(rules: Sequence[Rule | Constraint], assignments: Ints) -> Bools:
    """Which of some assignments break one of some rules."""
    broken = np.zeros(len(assignments), dtype=bool)
    for rule in rules:
        broken |= rule.broken_by(assignments)
    return broken


def exceptions(instances: Sequence[Observed], rule: Rule | Term) -> dict[str, Given]:
    """The solutions that break a rule, by their names or, in a roster, by each place where they do."""
    found: dict[str, Given] = {}
    for each in instances:
        own, solutions = each.rule(rule), each.labelled(True)
        for given in (solutions[k] for k in np.flatnonzero(own.broken_by(each.accepted))):
            if isinstance(each.problem, Period):
                found |= {f"{given.source}: {fault.place}": given for fault in faults([own], given.values)}
            else:
                found[given.source] = given
    return found


class Suggested(NamedTuple):
    """What the examples of some instances suggest, as rules of one `problem`.

    Attributes
    ----------
    rules
        Those that are too regular to be chance, and with a weight those that a solution should follow.
    runners_up
        It gives what else is worth asking about: the rules with some evidence, and those with next to none.
    set_aside
        The names of the solutions that were taken to be faulty.
    """

    problem: Problem
    rules: Sequence[Rule]
    runners_up: Callable[[], tuple[Sequence[Rule], Sequence[Rule]]]
    notes: Sequence[str] = ()
    set_aside: Collection[str] = ()

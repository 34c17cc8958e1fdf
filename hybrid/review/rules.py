"""The rules of a model over any variables, as the subject of a review."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from conacq.catalog.entailment import parts
from conacq.errors import InputError
from conacq.kinds.constraint import Constraint
from conacq.problems.expression import EMPTY, Ints
from conacq.rules.lifting import with_domains
from conacq.rules.problem import grounding
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure, Search
from hybrid.across.observed import breaking
from hybrid.interview.confirmed import includes
from hybrid.interview.evidence import Given
from hybrid.interview.result import Result
from hybrid.review.formulas import Formula
from hybrid.review.subject import Record

_EFFORT = 0.02  # deterministic seconds for each entailment


class GeneralSubject:
    """`nearly` has rules that all but a few of the solutions keep."""

    def __init__(self, result: Result, solutions: Sequence[Given], nearly: Iterable[Rule] = ()) -> None:
        self.problem = problem = result.model.problem
        self._sources = np.array([each.source for each in solutions], dtype=object)
        self.solutions = np.array([each.values for each in solutions], dtype=np.int64).reshape(
            -1, len(problem.cells)
        )
        self._exceptions: dict[Rule, list[str]] = {}
        learned = (rule for rule in result.model.rules if not set(rule.constraints) <= set(problem.known))
        self.likely = [
            self.read(self.record(rule))
            for rule in sorted(learned, key=lambda rule: len(rule.constraints) == 1)
        ]
        self.doubtful = [self.read(self.record(rule)) for rule in filter(self.exceptions, nearly)]
        self.unlikely = [self.read(self.record(rule)) for rule in result.runners_up()]

    def entails(self, premises: Sequence[Rule], rule: Rule) -> bool:
        stated = [*self.problem.known, *grounding(premises)]
        said = set(parts(stated))
        claims = [each for each in parts(rule.constraints) if each not in said]
        if not claims or not stated:
            return not claims
        # A few claims are quicker to refute than all of them together.
        return all(self._follow(stated, some) for some in (claims[:1], claims[1:]) if some)

    def _follow(self, stated: Sequence[Constraint], claims: Sequence[Constraint]) -> bool:
        search = Search(self.problem.cells, stated)
        search.violate(claims)
        return search.solve(effort=2 * _EFFORT, quick=_EFFORT) is Failure.INFEASIBLE

    def includes(self, rule: Rule, other: Rule) -> bool:
        return includes(rule, other)

    def _rules(self, formulas: Iterable[str]) -> list[Rule]:
        """Those that mean something here. Names have no order, for instance."""
        rules = []
        for formula in formulas:
            with suppress(InputError):
                rules.append(self.read(formula))
        return rules

    def parts(self, rule: Rule) -> list[Rule]:
        return self._rules(Formula(rule.formula).parts())

    def looser(self, rule: Rule) -> list[Rule]:
        bound = (formula := Formula(rule.formula)).bound
        return self._rules([formula.with_bound(sum(bound))] if bound and bound[1] else [])

    def number(self, rule: Rule) -> int | None:
        bound = Formula(rule.formula).bound
        return bound[0] if bound else None

    def with_number(self, rule: Rule, number: int) -> Rule:
        return self.read(Formula(rule.formula).with_bound(number))

    def _turns(self, rule: Rule) -> dict[str, object]:
        """The values of the first loop, by the heading that each has if it is an index."""
        formula, notation = Formula(rule.formula), self.problem.notation
        notation.steps = 0
        turns = notation.value(formula.outer[1], {}) if formula.outer else []
        headings = notation.headings(*axis) if (axis := formula.axis()) else ()
        return {
            headings[turn] if headings and isinstance(turn, int) else str(turn): turn
            for turn in turns
            if isinstance(turn, int | str)
        }

    def choices(self, rule: Rule) -> list[str]:
        return list(self._turns(rule))

    def narrowed(self, rule: Rule, chosen: Sequence[str], excepted: bool) -> Rule:
        return self.read(
            Formula(rule.formula).narrowed([self._turns(rule)[each] for each in chosen], excepted)
        )

    def sentence(self, rule: Rule) -> str:
        return str(rule)

    def evidence(self, rule: Rule) -> str:
        count, broken = len(self.solutions), len(self.exceptions(rule))
        if broken:
            return f"held in {count - broken:,} of {count:,} solutions"
        few = ["no solution was given", "held in the one solution", "held in both solutions"]
        return few[count] if count < len(few) else f"held in all {count:,} solutions"

    def exceptions(self, rule: Rule) -> list[str]:
        if rule not in self._exceptions:
            self._exceptions[rule] = self._sources[breaking(rule.constraints, self.solutions)].tolist()
        return self._exceptions[rule]

    def record(self, rule: Rule) -> Record:
        return with_domains(rule.formula, self.problem)

    def read(self, record: Record) -> Rule:
        if not isinstance(record, str):
            raise InputError("it is a rule about rosters")
        if not (rule := Rule.read(record, self.problem.notation)).constraints:
            raise InputError("that rule would forbid nothing")
        return rule

    def forbidden(self, rule: Rule) -> Ints | None:
        """As few filled cells as break a rule, if a short search finds any."""
        constraint = next(parts(rule.constraints))
        search = Search(self.problem.cells, (), [cell.index for cell in constraint.cells])
        search.violate([constraint])
        if isinstance(values := search.solve(effort=_EFFORT, near=next(iter(self.solutions), None)), Failure):
            return None
        for cell in reversed(constraint.cells):
            fewer = np.where(np.arange(len(values)) == cell.index, EMPTY, values)
            values = fewer if constraint.broken_by(fewer) and (fewer != EMPTY).any() else values
        return values

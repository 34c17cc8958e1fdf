"""The rules that a review settles: their evidence, and the edits that a person may make to one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from conacq.completion.entailment import follows, includes
from conacq.completion.faults import faults
from conacq.errors import InputError
from conacq.formulas.printing import links, printed
from conacq.formulas.term import EMPTY, Ints, Term, constant, node, over, split, walk
from conacq.problems.constraint import parts
from conacq.problems.places import cell_term
from conacq.problems.selections import Selection
from conacq.rules.account import Standing, Support
from conacq.rules.lifting import with_domains
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from hybrid.observed import Observed, exceptions

_HALVES = {"==": ("<=", ">="), "<": ("<=", "!="), ">": (">=", "!=")}
_LOOSER = {"<": 1, "<=": 1, ">": -1, ">=": -1, "==": 0, "!=": 0}
_EFFORT = 0.02  # deterministic seconds for an example of what a rule forbids


class Subject:
    """Every rule here is one of `problem`. A person's text that does not fit raises `InputError`."""

    def __init__(self, problem: Problem, instances: Sequence[Observed]) -> None:
        self.problem, self.instances = problem, instances
        self.exceptions = cache(lambda rule: exceptions(instances, rule))

    def read(self, formula: str | Term) -> Rule:
        """The rule of a formula, in a form that outlasts a wider domain."""
        rule = Rule.read(with_domains(Rule.read(formula, self.problem).term, self.problem), self.problem)
        if not rule.constraints:
            raise InputError("that rule would forbid nothing")
        return rule

    def _rules(self, formulas: Iterable[str | Term]) -> Iterator[Rule]:
        """Those that mean something here. Names have no order, for instance."""
        for formula in formulas:
            with suppress(InputError):
                yield self.read(formula)

    def in_order(self, rules: Iterable[Rule]) -> list[Rule]:
        """Some learned rules as they are asked about, the general before the particular."""
        own = (rule for rule in rules if not set(rule.constraints) <= set(self.problem.known))
        ordered = sorted(own, key=lambda rule: len(rule.constraints) == 1)
        return [self.read(rule.term).with_support(*rule.support) for rule in ordered]

    def stated(self, rules: Sequence[Rule]) -> list[Rule]:
        """Some rules as a model states them."""
        return list(rules)

    def support(self, rule: Rule, standing: Standing) -> Support:
        """The evidence for a rule in the examples."""
        solutions = sum(len(each.accepted) for each in self.instances)
        return Support(standing, solutions - len({given.source for given in self.exceptions(rule).values()}))

    def evidence(self, rule: Rule) -> str:
        """The same in words."""
        count = sum(len(each.accepted) for each in self.instances)
        kept = self.support(rule, rule.standing).solutions
        if kept < count:
            return f"held in {kept:,} of {count:,} solutions"
        few = ["no solution was given", "held in the one solution", "held in both solutions"]
        return few[count] if count < len(few) else f"held in all {count:,} solutions"

    def entails(self, premises: Sequence[Rule], rule: Rule) -> bool:
        """Whether a rule follows from some others. A hard proof is missed, since a person is waiting."""
        return any(self.includes(each, rule) for each in premises) or follows(premises, rule)

    def includes(self, rule: Rule, other: Rule) -> bool:
        """Whether a rule plainly says all that another does."""
        return includes(rule, other)

    def parts(self, rule: Rule) -> list[Rule]:
        """The rules that one joins: the links of a chain, or the halves of an equality or a strict order."""
        statement, clauses = split(rule.term)
        halves = [statement._replace(op=op) for op in _HALVES.get(statement.op, ())]
        return list(self._rules(over(part, clauses) for part in halves or links(statement)))

    def bound(self, rule: Rule) -> tuple[int, int] | None:
        """Its bound, if it has just one, and the step that loosens it."""
        statement = split(rule.term)[0]
        match statement.args if statement.op in _LOOSER else ():
            case _, Term("int", _, number):
                return number, _LOOSER[statement.op]
            case Term("int", _, number) | Term("+", (_, Term("int", _, number))), _:
                return number, -_LOOSER[statement.op]
        return None

    def with_number(self, rule: Rule, number: int) -> Rule:
        """A rule that has a `bound`, with another one."""
        statement, clauses = split(rule.term)
        left, right = statement.args
        if right.op == "int":
            right = constant(number)
        else:
            left = constant(number) if left.op == "int" else node("+", left.args[0], number)
        return self.read(over(node(statement.op, left, right), clauses))

    def looser(self, rule: Rule) -> list[Rule]:
        """The next weaker rule of the same form, if there is one."""
        with suppress(InputError):
            if (bound := self.bound(rule)) and bound[1]:
                return [self.with_number(rule, sum(bound))]
        return []

    def choices(self, rule: Rule) -> list[str]:
        """What the rule may be narrowed to or away from, such as people or rows."""
        return list(self._turns(rule))

    def narrowed(self, rule: Rule, chosen: Sequence[str], excepted: bool) -> Rule:
        """The rule for only some of its `choices`, or for the others."""
        statement, (first, *others) = split(rule.term)
        turns = [self._turns(rule)[each] for each in chosen]
        guard = node("guard", node("not in" if excepted else "in", first.args[0], turns))
        return self.read(over(statement, [first, guard, *others]))

    def _turns(self, rule: Rule) -> dict[str, int | str]:
        """The values of the first loop, by the heading that each has if it is an index."""
        statement, clauses = split(rule.term)
        loops = Selection(self.problem, (), clauses[:1], "", 0).loops
        if len(loops) != 1:
            return {}
        [turns], headings = loops.values(), self._headings(statement, clauses[0].args[0])
        own = (turn for turn in turns.tolist() if isinstance(turn, int | str))
        return {headings[turn] if headings and isinstance(turn, int) else str(turn): turn for turn in own}

    def _headings(self, statement: Term, index: Term) -> Sequence[str] | None:
        """Those of the first axis that a loop's variable is an index of."""
        variables = {each.name: each for each in self.problem.variables}
        for part in walk(statement):
            if part.op == "index" and index in part.args[1:]:
                variable = variables.get(part.args[0].text)
                return variable.headings[part.args[1:].index(index)] if variable else None
        return None

    def forbidden(self, rule: Rule) -> Ints | str | None:
        """A small case that breaks a rule: as few filled cells as a short search finds, or else words."""
        constraint = next(parts(rule.constraints))
        search = Search(self.problem.cells, (), [cell.index for cell in constraint.cells])
        search.violate([constraint])
        near = (values for values in self.instances[-1].accepted if len(values) == self.problem.size)
        if isinstance(values := search.solve(effort=_EFFORT, near=next(near, None)), Failure):
            return None
        for cell in reversed(constraint.cells):
            fewer = np.where(np.arange(len(values)) == cell.index, EMPTY, values)
            values = fewer if constraint.broken_by(fewer) and (fewer != EMPTY).any() else values
        return values

    def explaining(self, values: Ints, cells: Sequence[int], candidates: Iterable[Rule]) -> list[Rule]:
        """The candidates that some marked cells of an assignment break, and the plainest rules against them.

        A candidate comes before the plainest rules if its fault is mostly the marked cells.
        """
        shares = {rule: self._overlap(rule, values, set(cells)) for rule in candidates}
        broken = sorted(filter(shares.__getitem__, shares), key=lambda rule: -shares[rule])
        close = [rule for rule in broken if shares[rule] > 0.5]
        return [*close, *self._against(values, cells), *broken[len(close) :]]

    def _overlap(self, rule: Rule, values: Ints, marked: set[int]) -> float:
        places = (set(fault.cells) for fault in faults([rule], values))
        return max((len(each & marked) / len(each | marked) for each in places), default=0)

    def _against(self, values: Ints, cells: Sequence[int]) -> Iterator[Rule]:
        own = [self.problem.cells[index] for index in cells]
        names = [printed(cell_term(cell)) for cell in own]
        texts = [f" {op} ".join(names) for op in ("!=", "<", ">", "<=", ">=", "==") if len(cells) == 2]
        texts.append(f"AllDifferent({', '.join(names)})")
        if len(past := self.instances[-1].accepted[:, list(cells)].sum(axis=1)):
            texts += [f"{' + '.join(names)} {bound}" for bound in (f"<= {past.max()}", f">= {past.min()}")]
        held = [self.problem.value(cell, int(values[cell.index])) for cell in own]
        texts.append(" or ".join(f"{name} != {value!r}" for name, value in zip(names, held, strict=True)))
        return (rule for rule in self._rules(texts) if rule.broken_by(values) and not self.exceptions(rule))

    def typed(self, text: str) -> Rule:
        """The rule that a person's text states."""
        return self.read(text)

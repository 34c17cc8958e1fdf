"""When no kind fits: find which rules hold all the same, and show how far the model is off.

The questions are typical ones. A neighbour of a known solution may always break a rule such as a checksum.
"""

import logging
import math
from collections import deque
from collections.abc import Callable, Generator, Hashable, Sequence

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.sampling import solve, walk
from hybrid.parameters import Parameters
from hybrid.queries.challenge import rule_key
from hybrid.queries.context import Context
from hybrid.selection.explanation import unexplained
from hybrid.selection.selector import Selector

logger = logging.getLogger(__name__)

_STEPS, _DRAWS, _MUTANTS = 60, 20, 4_000
_MOST_CELLS_SHOWN = 100
_RECENT = 60  # solutions of the hypothesis, from which the rate of surprises is taken


class Misfit:
    """It tells the rules that pay from those that only stand in for a rule of no known kind.

    `recent` has the last answers on solutions of the hypothesis.
    """

    def __init__(self, base: ClauseBase, selector: Selector, parameters: Parameters, passed: int) -> None:
        self._base, self._selector, self._parameters = base, selector, parameters
        self.recent, self.is_found = deque([True] * passed, maxlen=_RECENT), False

    @property
    def _evidence(self) -> float:
        """What a rejection says for a rule, in nats. It is little if the model's own solutions often get one."""
        return -math.log((self.recent.count(False) + 1) / (len(self.recent) + 2))

    def paying(self) -> list[Proposal]:
        """The rules of the hypothesis that save more than they cost."""
        base, explanation = self._base, self._selector.explanation
        # A rule of no known kind is over many cells, so it cannot be why a few cells are rejected.
        few = (base.stack(explanation.rejected) != EMPTY).sum(axis=1) <= min(3, base.bias.problem.size - 1)
        rules = explanation.general(
            np.where(few, max(self._evidence, self._parameters.rejection_cost), self._evidence)
        )
        # A stop may come just after a fit has changed the numbers of the literals.
        if self._selector.hypothesis.bias is not base.bias:
            rules = [rule for rule in rules if rule.literals[0] < base.bias.listed]
        return [rule for rule in rules if base.specific[rule.literals].max() <= rule.bound]

    def _rejections(self) -> Ints:
        return unexplained(self._base.update(), Hypothesis(self._base.bias, self.paying()).bounds)[1]

    def is_due(self, answers: int) -> bool:
        """Whether many rejections still have no explanation that pays, after more questions than most need."""
        parameters = self._parameters
        enough = min(parameters.patience, parameters.patience // 4 + 10 * self._base.bias.problem.size)
        if answers < enough or answers % 10:
            return False
        return len(self._rejections()) >= (parameters.misfits if answers < parameters.patience else 1)

    def questions(self, context: Callable[[], Context]) -> Generator[Ints, bool | None, list[str]]:
        """Find which rules hold although no model fits, and how often their solutions are rejected."""
        base, parameters, tested = self._base, self._parameters, dict[Hashable, int]()
        last = len(base.examples) + parameters.patience // 2
        while len(base.examples) < last and (rule := self._doubted(tested, context())):
            others = [each for each in self.paying() if each is not rule]
            count = min((self._selector.cost(rule) + parameters.striking) / self._evidence, parameters.audit)
            for values in _typical_violations(rule, others, context(), math.ceil(count)):
                logger.info("Asking to see whether a rule holds, although no model fits.")
                if (yield values):
                    break
            self._selector.explain()
        answers = []
        for values in _typical_solutions(
            Hypothesis(base.bias, self.paying()), context(), parameters.audit // 2
        ):
            logger.info("Asking to see how often the model is wrong.")
            answers.append((yield values))
        misfits = self._rejections()
        self.is_found = len(misfits) >= parameters.challenges
        return _notes(base, context().solutions, misfits, answers) if len(misfits) else []

    def _doubted(self, tested: dict[Hashable, int], context: Context) -> Proposal | None:
        """The next rule that seems to pay, or else one of the cheapest, which may pay once it is tested.

        A rule is tested again once more rules are known, since those may have caused its rejections.
        """
        explanation = self._selector.explanation
        cheapest = [
            explanation.rules[k] for k in np.argsort(explanation.costs)[: self._parameters.challenges]
        ]
        general = self.paying()
        for rule in (*general, *cheapest):
            key, others = rule_key(context, rule), len(general) - (rule in general)
            if tested.get(key, -1) < others:
                tested[key] = others
                return rule
        return None


def _typical_solutions(model: Hypothesis, context: Context, count: int) -> Ints:
    """Solutions of a model that are not chosen for anything."""
    mutations = context.mutations
    draws = mutations.at_random(_DRAWS * count)
    found = list(draws[model.accepts(draws)][:count])
    search = Search(model.bias.problem.cells, model.constraints)
    for near in draws[len(found) : count]:
        if not isinstance(values := solve(search, mutations.rng, near), Failure):
            found.append(values)
    starts = np.array(found) if found else mutations.rng.choice(context.solutions, count)
    return np.unique(walk(model, mutations, starts, _STEPS), axis=0)


def _typical_violations(rule: Proposal, others: Sequence[Proposal], context: Context, count: int) -> Ints:
    """Assignments that break a rule and keep some others, one move away from typical solutions."""
    bias = context.base.bias
    model = Hypothesis(bias, [rule, *others])
    cells = np.unique(np.concatenate([bias.cells(literal) for literal in rule.literals.tolist()]))
    drafts = context.mutations.mutants(_typical_solutions(model, context, count), _MUTANTS, cells)
    drafts = drafts[Hypothesis(bias, others).accepts(drafts) & ~model.accepts(drafts)]
    return context.rng.permutation(np.unique(drafts, axis=0))[:count]


def _notes(base: ClauseBase, solutions: Ints, misfits: Ints, answers: Sequence[bool | None]) -> list[str]:
    """What to tell the user, given the `answers` on typical solutions of the model."""
    rejected, asked = answers.count(False), len(answers) - answers.count(None)
    return [
        f"No rule of a known kind explains {len(misfits):,} of the rejections. The oracle rejects "
        f"{rejected / max(asked, 1):.0%} of the model's solutions ({rejected} of {asked} asked).",
        _closest_pair(base, solutions, misfits),
    ]


def _closest_pair(base: ClauseBase, solutions: Ints, misfits: Ints) -> str:
    """A valid assignment and an unexplained invalid one that differ little, in words."""
    problem, rejected = base.bias.problem, base.stack(misfits)
    distances = np.array([((solutions != row) & (row != EMPTY)).sum(axis=1) for row in rejected])
    distances[(rejected == EMPTY).any(axis=1)] += len(problem.cells)
    row, column = np.unravel_index(distances.argmin(), distances.shape)
    valid, invalid = solutions[column], rejected[row]
    changes = [
        f"{cell} = {None if invalid[cell.index] == EMPTY else problem.value(cell, int(invalid[cell.index]))}"
        for cell in problem.cells
        if valid[cell.index] != invalid[cell.index]
    ]
    shown = ", ".join(f"{name} = {values}" for name, values in problem.decode(valid).items())
    changed = ", ".join(changes[:_MOST_CELLS_SHOWN])
    return f"Valid: {shown}. Invalid, for no known reason: the same with {changed}."

"""The main loop of the default method."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.problems.constraint import Constraint
from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.definitions import Definitions
from hybrid.hypotheses.hypothesis import Hypothesis, stands
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import GAVE_UP, NO_GUESS, NO_SOLUTION, Asking, Conclusion, Query, Settings
from hybrid.parameters import Parameters
from hybrid.queries.audit import Auditor, passed_before
from hybrid.queries.challenge import Challenger
from hybrid.queries.context import Context
from hybrid.queries.misfit import Misfit
from hybrid.queries.proof import Prover
from hybrid.selection.chance import complete_solutions
from hybrid.selection.explanation import unexplained
from hybrid.selection.selector import Selector


class RuleLearner:
    """It holds one hypothesis, the cheapest set of rules that meets every clause of K, and tests that."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._settings, self._parameters = base.update(), settings, parameters
        self._problem = base.bias.problem
        self._mutations = Mutations(self._problem, settings.rng(base))
        self._selector = Selector(base, parameters, self._mutations.rng)
        self._challenger, self._prover = Challenger(), Prover(base.bias)
        passed = passed_before(base, self._selector.hypothesis, settings.examples)
        self._auditor = Auditor(self._challenger, passed)
        self._misfit = Misfit(self._selector, passed.solutions)
        self._asked = {values.tobytes() for values in base.examples}
        self._refuted: list[tuple[Constraint, int]] = []
        self._notes: list[str] = []
        self._finished = self._over = False
        self._defining: Hypothesis | None = None
        self._skips = 0  # in a row

    def questions(self) -> Asking[None]:
        """Learn with the listed candidates, then with fitted ones. If none fits, find what holds even so."""
        base, selector = self._base, self._selector
        if False in base.labels:  # A journal keeps the answers, but not what was fitted to them.
            self._fit_again()
            self._auditor.passed = passed_before(base, selector.hypothesis, self._settings.examples)
        yield from self._learn()
        if base.unexplained and not self._notes and self._fit_again():
            yield from self._learn()
        if self._problem.broad and not self._finished and not self._notes and self._has_solution():
            self._notes += yield from self._misfit.questions(self._context)
        # An oracle of partial questions tells a chain from all its pairs, and a proof is about the literals.
        if self._finished and not self._prover.is_closed and not self._settings.partial:
            selector.shorten()
        self._over = True

    def _learn(self) -> Asking[None]:
        """Ask until nothing is left to ask, and revise the hypothesis whenever an answer surprises it."""
        while not self._gives_up():
            self._simplify()
            if not (batch := list(islice(self._batch(self._context()), self._settings.jobs))):
                return self._finish()
            for k, query in enumerate(batch, 1):
                answer = yield query._replace(ahead=tuple(each.values for each in batch[k:]))
                is_predicted = self._record(query.values, answer)
                if not is_predicted:
                    answered = {each.tobytes() for each in self._base.examples}
                    self._asked -= {each.values.tobytes() for each in batch[k:]} - answered
                    self._revise()
                    break  # Any later answers have shaped the new hypothesis, so they do not audit it.

    def _batch(self, context: Context) -> Iterator[Query]:
        """Different questions that are each worth asking before any of them is answered."""
        while query := next(self._queries(context), None):
            self._asked.add(query.values.tobytes())
            yield query

    def _queries(self, context: Context) -> Iterator[Query]:
        """Challenge the hypothesis, prove it where that is cheap, and audit it. Only the first is asked."""
        parameters, settings, auditor = self._parameters, self._settings, self._auditor
        # Of the many hypotheses of a long run, a wrong one would pass a short audit sooner or later.
        learning = context.answers - auditor.passed.solutions - auditor.passed.near_misses
        audit = max(parameters.audit, learning // 3) if settings.audit is None else settings.audit
        if not len(context.solutions) and not settings.partial:
            yield from auditor.guesses(context)
        yield from self._challenger.queries(context, thorough=False)
        if settings.partial and settings.max_cells:
            yield from auditor.small_queries(context, settings.max_cells)
        # A missing rule mostly shows in the first few solutions, and would start the audit again.
        first = max(min(parameters.first_solutions, audit // 2), parameters.checks)
        yield from auditor.queries(context, solutions=first, near_misses=0)
        if self._problem.broad and auditor.passed.solutions < audit:
            yield from auditor.probes(context)
        yield from self._challenger.queries(context, thorough=True)
        yield from self._prover.queries(context, audit)
        if not self._is_audited(self._prover.is_closed):
            yield from auditor.queries(context, solutions=parameters.checks, near_misses=0)
            return
        near_misses = audit // 2
        if not settings.partial and settings.audit is None:
            # A complete near miss may break an unknown rule too, which hides a false one.
            for_rules = parameters.near_misses * len(context.hypothesis.rules)
            near_misses = min(max(near_misses, for_rules), 2 * audit)
        yield from auditor.queries(context, solutions=math.ceil(audit / 2), near_misses=near_misses)

    def _record(self, values: Ints, answer: bool | None) -> bool:
        """Take in an answer, which is in the clause base already, and tell whether the hypothesis stands."""
        self._skips = self._skips + 1 if answer is None else 0
        if answer is None:
            return True
        base, selector = self._base.update(), self._selector
        is_complete, is_accepted = EMPTY not in values, bool(selector.hypothesis.accepts(values))
        if answer:  # A copy forgets what was worked out from the earlier bounds.
            selector.candidates = replace(selector.candidates)
        if is_accepted and is_complete:
            self._misfit.recent.append(answer)
        if is_complete or not answer:
            self._auditor.passed = self._auditor.passed.after(answer)
        fallen = [rule for rule in selector.hypothesis.rules if not stands(rule, base)]
        for rule in fallen:
            number = max(k for k, example in enumerate(base.examples) if np.array_equal(example, values))
            self._refuted += [(each, number) for each in rule.broken_by(values)[:1]]
        is_first_solution = answer and is_complete and len(complete_solutions(base, 2)) == 1
        return not (fallen or (is_accepted and not answer) or is_first_solution)

    def _revise(self) -> None:
        earlier = self._selector.hypothesis
        self._selector.revise()
        self._follow(earlier)

    def _follow(self, earlier: Hypothesis) -> None:
        """A new hypothesis starts its audit and its proofs again."""
        self._auditor.passed = Audit(0, 0)
        self._prover = Prover(self._base.bias)
        if not self._selector.hypothesis.includes(earlier):
            self._challenger.loosen()
            self._auditor.loosen()

    def _simplify(self) -> None:
        """Once a hypothesis seems to stand, see before the audit whether the grammar has a shorter one."""
        selector, earlier = self._selector, self._selector.hypothesis
        if self._auditor.passed.solutions >= self._parameters.first_solutions // 2:
            selector.simplify()
        if selector.hypothesis is not earlier:
            passed = self._auditor.passed
            self._follow(earlier)
            if selector.hypothesis.includes(earlier) and len(selector.hypothesis.literals) == len(
                earlier.literals
            ):
                self._auditor.passed = passed

    def _fit_again(self) -> bool:
        """Whether every rejection then has an explanation."""
        self._selector.fit_again()
        self._auditor.passed, self._prover = Audit(0, 0), Prover(self._base.bias)
        return not self._base.unexplained

    def _context(self) -> Context:
        if self._defining is not self._selector.hypothesis:
            self._defining = self._selector.hypothesis
            self._mutations.define(Definitions(self._defining))
        return Context(self._selector, self._mutations, self._settings, self._asked)

    def _has_solution(self) -> bool:
        return len(complete_solutions(self._base, 1)) > 0

    def _is_audited(self, is_closed: bool) -> bool:
        return self._problem.broad or not is_closed or self._settings.audit is not None

    def _gives_up(self) -> bool:
        base, guesses = self._base, self._parameters.guesses
        answers = len(base.examples) - self._settings.examples
        if self._skips >= self._parameters.stall:
            self._notes.append(GAVE_UP)
        elif answers >= guesses and not self._settings.partial and not self._has_solution():
            self._notes.append(NO_GUESS.format(guesses))
        if self._notes or not (base.consistent or (self._problem.broad and base.unexplained)):
            return True
        return not self._settings.exhaustive and self._misfit.is_due(answers)

    def _finish(self) -> None:
        base, failure = self._base, self._auditor.failure
        has_skipped = len(self._asked) > len({values.tobytes() for values in base.examples})
        if failure is Failure.INFEASIBLE and not self._has_solution():
            self._notes.append(NO_SOLUTION)
            if not self._prover.is_exact:  # Near misses alone cannot show that a model is too strict.
                return
        if failure is Failure.UNKNOWN:
            self._notes.append("The solver found too few solutions of the model in its time to audit it.")
        elif self._prover.stuck.any() or (self._prover.is_exact and has_skipped):
            self._notes.append(GAVE_UP)
        else:
            self._finished = base.consistent

    def conclusion(self) -> Conclusion:
        """What K ∪ R ∪ L fixes is proved. The rest of a finished model is trusted."""
        base, prover, finished = self._base.update(), self._prover, self._finished
        model = self._selector.hypothesis if finished else self._misfit.paying()
        is_exact, is_closed = finished and prover.is_exact, finished and prover.is_closed
        may_be_fitted = self._problem.broad and bool(base.unexplained) and not self._over
        is_misfit = self._misfit.is_found or may_be_fitted
        # A proof holds only if the language has the true rules.
        fixed = model.proved(self._selector.general, base.specific) & (not is_misfit)
        # A stop may come between a fit and the new prover for it.
        implied = prover.implied if prover.bias is base.bias else np.False_
        return Conclusion(
            proved=model.flags if is_exact else fixed,
            assumed=model.flags & finished,
            likely=model.flags & (not finished),
            implied=~model.flags if is_exact else implied,
            rules=model.rules,
            finished=finished,
            refuted=tuple(self._refuted),
            notes=tuple(self._notes),
            takes_suggestions=True,
            audit=self._auditor.passed if self._is_audited(is_closed) else None,
            closed=is_closed,
            misfit=is_misfit,
            unexplained=()
            if finished or not self._problem.broad
            else unexplained(base, model.bounds).tolist(),
        )

"""The main loop of the default method."""

import logging

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.problems.constraint import Constraint
from conacq.rules.account import Audit
from conacq.solving.cpsat import check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import GAVE_UP, NO_SOLUTION, Conclusion, Questions, Settings
from hybrid.parameters import Parameters
from hybrid.queries.agenda import Agenda
from hybrid.queries.audit import passed_before
from hybrid.queries.context import Context
from hybrid.queries.misfit import Misfit
from hybrid.selection.open_candidates import OpenCandidates
from hybrid.selection.selector import Selector

logger = logging.getLogger(__name__)

_MOST_SOLUTIONS = 1_000  # of the examples, that questions are drafted from


class RuleLearner:
    """It holds one hypothesis, the cheapest set of rules that meets every clause of K, and tests that."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._settings, self._parameters = base.update(), settings, parameters
        self._problem = base.bias.problem
        rng = np.random.default_rng([settings.seed, len(base.examples) - settings.examples])
        self._mutations, self._selector = Mutations(self._problem, rng), Selector(base, parameters, rng)
        self._open = OpenCandidates(base, self._selector)
        self._agenda = Agenda(base.bias, passed_before(base, self._selector.hypothesis, settings.examples))
        self._misfit = Misfit(base, self._selector, parameters, self._agenda.passed.solutions)
        self._asked = {values.tobytes() for values in base.examples}
        complete = [k for k in np.flatnonzero(base.labels) if EMPTY not in base.examples[k]]
        self._solutions = base.stack(np.array(complete[-_MOST_SOLUTIONS:], dtype=np.int64))
        self._refuted: list[tuple[Constraint, int]] = []
        self._notes: list[str] = []
        self._finished = self._over = False
        self._skips = 0  # in a row

    def questions(self) -> Questions:
        """Learn with the listed candidates, then with fitted ones, and if none fits, find what holds even so."""
        if False in self._base.labels:  # A journal keeps the answers, but not what was fitted to them.
            self._fit_again()
            self._agenda.passed = passed_before(
                self._base, self._selector.hypothesis, self._settings.examples
            )
        yield from self._learn()
        if self._base.unexplained and not self._notes and self._fit_again():
            yield from self._learn()
        if self._problem.broad and not self._finished and not self._notes and len(self._solutions):
            self._notes += yield from self._misfit.questions(self._context)
        # An oracle of partial questions tells a chain from all its pairs, and a proof is about the literals.
        if self._finished and not self._agenda.closed and not self._settings.partial:
            self._selector.shorten()
        self._over = True

    def _learn(self) -> Questions:
        """Ask, and revise the hypothesis whenever it fails to predict the answer, until nothing is left to ask."""
        while not self._gives_up():
            question = self._agenda.next(self._context())
            if question is None:
                return self._finish()
            logger.info("Asking %s.", question.reason)
            answer = yield question.values
            is_predicted = self._record(question.values, answer)
            if not is_predicted:
                self._revise()

    def _record(self, values: Ints, answer: bool | None) -> bool:
        """Take in an answer, which is in the clause base already, and tell whether the hypothesis stands."""
        self._asked.add(values.tobytes())
        self._skips = self._skips + 1 if answer is None else 0
        if answer is None:
            return True
        base, hypothesis, is_complete = self._base.update(), self._selector.hypothesis, EMPTY not in values
        is_accepted = bool(hypothesis.accepts(values))
        if answer:
            self._open = OpenCandidates(base, self._selector)
        if answer and is_complete:
            self._solutions = np.vstack([self._solutions, values])
        if is_accepted and is_complete:
            self._misfit.recent.append(answer)
        if is_complete or not answer:
            self._agenda.passed = self._agenda.passed.after(answer)
        fallen = [rule for rule in hypothesis.rules if base.specific[rule.literals].max() > rule.bound]
        self._refuted += [
            (each, len(base.examples) - 1) for rule in fallen for each in rule.broken_by(values)[:1]
        ]
        is_first_solution = answer and is_complete and len(self._solutions) == 1
        return not (fallen or (is_accepted and not answer) or is_first_solution)

    def _revise(self) -> None:
        earlier, self._agenda.passed = self._selector.hypothesis, Audit(0, 0)
        self._selector.revise()
        self._agenda.start_over(self._base.bias, not self._selector.hypothesis.includes(earlier))
        self._open = OpenCandidates(self._base, self._selector)

    def _fit_again(self) -> bool:
        """Whether every rejection then has an explanation."""
        self._selector.fit_again()
        self._agenda.start_over(self._base.bias, loosened=False)
        self._open = OpenCandidates(self._base, self._selector)
        return not self._base.unexplained

    def _context(self) -> Context:
        check_deadline()
        state = self._base, self._selector, self._open, self._mutations
        return Context(*state, self._settings, self._parameters, self._asked, self._solutions)

    def _gives_up(self) -> bool:
        base, guesses = self._base, self._parameters.guesses
        answers = len(base.examples) - self._settings.examples
        if self._skips >= self._parameters.stall:
            self._notes.append(GAVE_UP)
        elif not len(self._solutions) and not self._settings.partial and answers >= guesses:
            self._notes.append(
                f"No solution was found in {guesses} questions. One example solution would help."
            )
        is_collapsed = not base.consistent and not (self._problem.broad and base.unexplained)
        return (
            bool(self._notes)
            or is_collapsed
            or (not self._settings.exhaustive and self._misfit.is_due(answers))
        )

    def _finish(self) -> None:
        agenda = self._agenda
        self._notes += filter(None, [NO_SOLUTION if agenda.is_empty else "", agenda.obstacle])
        self._finished = not agenda.obstacle and self._base.consistent

    def conclusion(self) -> Conclusion:
        """What K ∪ R ∪ L fixes is proved. The rest of a finished model is trusted."""
        base, agenda, finished = self._base.update(), self._agenda, self._finished
        rules = self._selector.hypothesis.rules if finished else self._misfit.paying()
        model, nothing = Hypothesis(base.bias, rules), np.zeros(base.bias.size, dtype=bool)
        is_exact, is_closed = finished and agenda.exact, finished and agenda.closed
        is_audited = self._problem.broad or not is_closed or self._settings.audit is not None
        # A stop may come between a fit and the new prover for it.
        implied = agenda.prover.implied if agenda.prover.bias is base.bias else nothing
        return Conclusion(
            proved=model.flags & (is_exact | (self._selector.general <= model.bounds)),
            assumed=model.flags & finished,
            implied=~model.flags if is_exact else implied,
            finished=finished,
            refuted=tuple(self._refuted),
            notes=tuple(self._notes),
            likely=model.flags & (not finished),
            takes_suggestions=True,
            rules=tuple(rules),
            audit=agenda.passed if is_audited else None,
            closed=is_closed,
            misfit=self._misfit.is_found
            or (self._problem.broad and bool(base.unexplained) and not self._over),
        )

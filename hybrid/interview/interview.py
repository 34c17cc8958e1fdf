"""Put a learner's questions one at a time, within budgets, and ask again what is in doubt."""

import logging
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np

from conacq.errors import InputError, OracleError
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer, Verdict
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from conacq.version_space.bias import Bias, Proposal
from hybrid.interview.concluding import conclude, model_of, stuck_on
from hybrid.interview.confirming import Confirmation, Confirmer
from hybrid.interview.evidence import Answered, Evidence
from hybrid.method import Conclusion, Query, Settings
from hybrid.observed import Assignments, Given, Observed, breaking
from hybrid.options import Options
from hybrid.passive import Passive, Silent, suggested_rules, with_suggestions
from hybrid.result import Result
from hybrid.selection.outliers import hints, outliers

logger = logging.getLogger(__name__)

_LAG = 3  # so many other questions come between an answer and its confirmation, lest a person just repeat it
_MOST_HINTS, _MOST_MARKED, _MOST_VOTERS = 3, 4, 1_000
_UNSTARTED = Conclusion(
    notes=["The time limit was reached before any rule was tried."], misfit=True, takes_suggestions=True
)


class Interview:
    """Learning as ask and tell. `acquire` is a loop over this.

    It takes the options of `acquire`, except `review`, `same_oracle` and `executor`. `verdicts` has a
    person's answers on whole rules, in place of those in the journal. The confirmed rules count as known.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        solutions: Assignments = (),
        non_solutions: Assignments = (),
        journal: FilePath | None = None,
        verdicts: Iterable[tuple[Rule, Answer]] = (),
        **options: Any,
    ) -> None:
        self._options, self._problem = Options(**options), problem
        self._method, observed = self._options.chosen, Observed.of(problem, solutions, non_solutions)
        self._question: Ints | None = None
        self._stop: str | None = None
        self._suggested: list[Proposal] | None = None
        self._journal = None if journal is None else Journal(journal, problem, self._options.source)
        try:
            if self._journal and self._journal.unused_answers:
                warnings.warn(self._journal.unused_answers, stacklevel=2)
            earlier = _journalled(self._journal, problem) if self._journal else []
            self._verdicts = [*verdicts] or earlier
            self._begin(observed)
        except BaseException:
            self.close()
            raise
        most = self._options.max_queries
        self._budget = self.queries + (math.inf if most is None else most)
        self._history: list[int] = (self.open_candidates + self._evidence.decided_later()).tolist()

    @classmethod
    def on(cls, instance: Observed, options: Options, journal: FilePath | None = None, **more: Any) -> Self:
        """The interview about an instance whose examples and options have been checked."""
        examples: Any = {"solutions": instance.labelled(True), "non_solutions": instance.labelled(False)}
        return cls(instance.problem, journal=journal, **examples, **vars(options), **more)

    def _begin(self, observed: Observed) -> None:
        """List the candidates and start the method or, if the time runs out, just hold the evidence."""
        answers = self._journal.entries if self._journal else ()
        self._examples = observed.given
        self._outliers: list[Given] = []
        self._hints: list[str] = []
        try:
            with deadline(self._options.deadline):
                self._bias = Bias(self._with_verdicts())
                self._screen(observed)
                self._restart(answers)
        except OutOfTime:
            self._bias = Bias(Problem(self._problem.variables, language=()))
            self._method = Silent(_UNSTARTED)
            self._restart(answers)

    def _screen(self, observed: Observed) -> None:
        """Set aside the solutions that a tolerance allows, or else point out rules that nearly hold."""
        options, solutions = self._options, observed.labelled(True)
        rng = np.random.default_rng(options.seed)
        # Where questions follow, a claim must hold of every example, so a slip is assumed only without them.
        is_assumed = (
            isinstance(options.method, Passive) and not breaking(self._problem.known, observed.accepted).any()
        )
        if (most := options.faulty(len(solutions))) and (options.tolerance or is_assumed):
            rows = outliers(self._bias, observed.accepted, most, options.parameters, rng)
            self._outliers = [solutions[row] for row in rows]
            self._examples = observed.without({each.source for each in self._outliers}).given
        if not options.tolerance and not self._outliers:
            sources = [each.source for each in solutions]
            found = hints(self._bias, observed.accepted, sources, options.parameters, rng)
            self._hints = list(islice(found, _MOST_HINTS))

    @property
    def queries(self) -> int:
        """The number of answers so far, with those in the journal."""
        return self._evidence.queries

    @property
    def open_candidates(self) -> int:
        """The number of candidates that are neither refuted nor settled."""
        return int(np.count_nonzero(self._open()))

    @property
    def stuck(self) -> str | None:
        """While many rejections have no rule, a valid and an invalid assignment that it cannot tell apart."""
        return next(stuck_on(self._base, self._learner.conclusion()), None)

    def ask(self) -> Assignment | None:
        """The next question, or None if the run is over. It stays the same until it is answered."""
        if self._question is None and self._stop is None:
            try:
                with deadline(self._options.deadline):
                    self._question = self._next()
            except OutOfTime:
                self._stop = "The time limit was reached."
            self._history[self.queries :] = [self.open_candidates]
            if self._question is not None and self.queries >= self._budget:
                self._question, self._stop = None, "The limit on questions was reached."
        return None if self._question is None else self._problem.decode(self._question)

    def ask_several(self) -> list[Assignment]:
        """The next question and, with `jobs`, others that need not wait for its answer. Empty at the end."""
        if (first := self.ask()) is None:
            return []
        awaited = self._awaited
        ahead = awaited.ahead if awaited and awaited.values is self._question else ()
        left = [values for values in ahead if not self._evidence.votes(values)]
        return [
            first,
            *map(self._problem.decode, left[: int(min(self._budget - self.queries - 1, len(left)))]),
        ]

    def tell(self, answer: bool, question: Assignment | None = None) -> None:
        """Answer the question, or one of those from `ask_several`: True if the assignment is valid."""
        if question is not None:
            self._question = self._problem.encode(question)
            self._history[self.queries :] = [self._history[-1]]
        self._record(checked(answer))

    def skip(self) -> None:
        """Answer "don't know". What only this question could decide stays undecided."""
        self._record(None)

    def undo(self) -> bool:
        """Take back the last answer, and ask its question again. False if there is none."""
        if not self._evidence.answers:
            return False
        *answers, (question, _) = self._evidence.answers
        if self._journal:
            self._journal.undo()
        self._restart(answers)
        self._question = question
        del self._history[self.queries + 1 :]
        return True

    def marked(self) -> list[tuple[str, tuple[int, ...]]]:
        """The cells of the question that matter most, each as a variable's name and indices."""
        if self._question is None:
            return []
        # Each open literal that the question breaks votes for its cells. Small scopes count most.
        votes = np.zeros(len(self._question))
        voters = np.flatnonzero(self._base.breaks(self._question) & self._open())
        for literal in voters[:_MOST_VOTERS].tolist():
            scope = self._base.bias.cells(literal)
            votes[scope] += 1 / len(scope) ** 2
        votes[self._question == EMPTY] = 0
        chosen = np.flatnonzero(votes > np.sort(np.append(votes, [0] * _MOST_MARKED))[-_MOST_MARKED - 1])
        if len(chosen) == np.count_nonzero(self._question != EMPTY):
            return []
        cells = [self._problem.cells[index] for index in chosen]
        return [(cell.variable.name, cell.indices) for cell in cells]

    def result(self) -> Result:
        """The model so far. It can be read at any moment, which changes no later question."""
        conclusion = self._learner.conclusion()
        notes = (*filter(None, [self._stop]), *conclusion.notes, *self._hints)
        conclusion = replace(conclusion, finished=conclusion.finished and self._over, notes=notes)
        if conclusion.takes_suggestions and not conclusion.finished:
            if self._suggested is None:
                examples, own = Evidence(self._bias, self._examples).base, self._options
                self._suggested = suggested_rules(examples, own.parameters, own.seed, own.deadline)
            conclusion = with_suggestions(conclusion, self._base, self._suggested)
        history = [*self._history[: self.queries], self.open_candidates]
        verdicts = dict(self._verdicts)
        result = conclude(self._problem, self._evidence, conclusion, history, self._outliers, verdicts)
        return result.with_account(stopped=not self._over or self._stop is not None)

    def has_verdict(self, rule: Rule) -> bool:
        """Whether a person has been asked about a whole rule."""
        return any(set(rule.constraints) == set(each.constraints) for each, _ in self._verdicts)

    def tell_rule(self, rule: Rule, answer: Answer) -> None:
        """Say whether a whole rule is true. If it is, nothing that it decides is asked again."""
        if self._journal:
            self._journal.append_verdict(Verdict(rule.formula, answer, comment=str(rule)))
        self._verdicts.append((rule, answer))
        if answer is Answer.RULE:
            self._start_over()

    def undo_rule(self) -> None:
        """Take back the last `tell_rule`."""
        if self._journal:
            self._journal.undo_verdict()
        if self._verdicts.pop()[1] is Answer.RULE:
            self._start_over()

    def _confirmed(self) -> list[Rule]:
        return [rule for rule, answer in dict(self._verdicts).items() if answer is Answer.RULE]

    def _with_verdicts(self) -> Problem:
        return self._problem.knowing(self._confirmed()) if self._confirmed() else self._problem

    def _start_over(self) -> None:
        self._bias, self._suggested = Bias(self._with_verdicts()), None
        self._restart(self._evidence.answers)

    def close(self) -> None:
        """Release the journal."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _restart(self, answers: Iterable[Answered]) -> None:
        confirmed, kept = self._confirmed(), []
        for values, valid in answers:
            # An entailed rule need not be stated, so an oracle may have accepted a few cells that break it.
            is_moot = valid and EMPTY in values and any(rule.broken_by(values[None]) for rule in confirmed)
            kept.append((values, None if is_moot else valid))
        self._start_learner(Evidence(self._bias, self._examples, kept))
        self._question = self._stop = None
        self._over = False

    def _start_learner(self, evidence: Evidence) -> None:
        """If the start is cut short, the earlier learner stays, together with its evidence."""
        own, examples = self._options, len(self._examples)
        settings = Settings(
            own.partial, own.exhaustive, own.max_cells, own.seed, examples, own.audit, own.jobs
        )
        learner = self._method.start(evidence.base.update(), settings)
        self._evidence, self._base, self._learner = evidence, evidence.base, learner
        self._questions = self._learner.questions()
        self._awaited: Query | None = None
        self._confirmations: Iterator[Confirmation] | None = None
        self._confirmation: Confirmation | None = None
        self._lag = _LAG
        self._interrupted = False

    def _record(self, answer: bool | None) -> None:
        if self._question is None:
            raise RuntimeError("no question is waiting for an answer; call ask() first")
        if self._journal:
            self._journal.append(self._question, answer)
        self._evidence.record(self._question, answer)
        self._question = None
        asked, self._confirmation = self._confirmation, None
        if asked and answer is (not asked.expected):
            self._dispute(asked)
        elif self._evidence.base.update() is not self._base:
            self._start_learner(self._evidence)

    def _dispute(self, failed: Confirmation) -> None:
        """One of two answers is wrong, or the model is. Ask them again before the learner goes on."""
        own = self._evidence.votes(failed.values)
        assert own
        # A clash shows by itself which of the answers are in doubt.
        for votes in [own, *failed.answers] if self._evidence.base.update().consistent else [own]:
            self._evidence.doubt(votes)
        self._start_learner(self._evidence)
        self._lag = 0

    def _confirming(self) -> Query | None:
        """With `careful`, the next question that confirms an answer on which a finished model rests."""
        if self._confirmations is None:
            conclusion, self._confirmations = self._learner.conclusion(), iter(())
            if self._options.careful and conclusion.finished:
                model = model_of(conclusion, self._base)
                confirmer = Confirmer(self._evidence, model, conclusion.closed, self._options)
                self._confirmations = confirmer.confirmations()
        self._confirmation = next(self._confirmations, None)
        return self._confirmation and Query(self._confirmation.values, "to confirm an answer that matters")

    def _next(self) -> Ints | None:
        check_deadline()
        if self._interrupted:
            self._restart(self._evidence.answers)
        self._interrupted = True
        if self._options.careful:
            # An answer that brings down a whole rule would lead the run far astray if it were wrong.
            for _, number in self._learner.conclusion().refuted:
                self._evidence.doubt(self._evidence.votes(self._base.examples[number]))
        doubted = partial(self._evidence.doubted, self._options.partial)
        query = doubted(self._lag) or self._from_learner() or doubted(0) or self._confirming()
        self._over, self._interrupted = query is None, False
        if query is None:
            return None
        logger.info("Asking %s.", query.reason)
        return query.values

    def _from_learner(self) -> Query | None:
        """The learner's next question that has no answer yet."""
        while True:
            votes = self._awaited and self._evidence.votes(self._awaited.values)
            if self._awaited and not votes:
                return self._awaited
            try:
                self._awaited = self._questions.send(votes.valid if votes else None)
            except StopIteration:
                self._awaited = None
                return None

    def _open(self) -> Bools:
        conclusion = self._learner.conclusion()
        return self._base.possible & ~(conclusion.proved | conclusion.assumed | conclusion.implied)


def checked(answer: object) -> bool:
    """An oracle's answer, which must be True or False."""
    if not isinstance(answer, bool | np.bool_):
        shown = " ".join(repr(answer).split())[:60]
        raise OracleError(f"the oracle must answer True or False, not {shown} ({type(answer).__name__})")
    return bool(answer)


def _journalled(journal: Journal, problem: Problem) -> list[tuple[Rule, Answer]]:
    """The formulas with a verdict that still fit a problem, and the last answer on each."""
    found: dict[Rule, Answer] = {}
    for verdict in journal.verdicts:
        for formula, answer in ((verdict.rule, verdict.answer), (verdict.instead or "", Answer.RULE)):
            with suppress(InputError):
                found[Rule.read(formula, problem)] = answer
    return list(found.items())

"""The review of a model over any variables: what is asked about, and what the verdicts make of the result."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from conacq.files.journal import Journal
from conacq.model import Model
from conacq.rules.account import Standing, Support
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq.version_space.space import Example
from hybrid.default import Hybrid
from hybrid.interview import options
from hybrid.interview.interview import Interview
from hybrid.interview.result import Result, Status
from hybrid.review.review import Review
from hybrid.review.rules import GeneralSubject

_FAULTY = 0.1  # the greatest share of the solutions that may break a rule which nearly holds


class GeneralReview(Review[Rule]):
    """It learns from the examples first. `arguments` are those of `Interview`, whose budgets it shares."""

    subject: GeneralSubject

    def __init__(self, problem: Problem, arguments: Mapping[str, Any], journal: Journal | None) -> None:
        limit, most = arguments.get("time_limit"), arguments.get("max_queries")
        options.check(most, limit, None, arguments.get("tolerance", 0), 0, None)
        self._problem, self._arguments = problem, dict(arguments)
        self._deadline = math.inf if limit is None else time.monotonic() + limit
        for name, valid in (("solutions", True), ("non_solutions", False)):
            given = options.examples(problem, arguments.get(name, ()), valid)
            self._arguments[name] = {each.source: problem.decode(each.values) for each in given}
        solutions = list(options.examples(problem, self._arguments["solutions"], True))
        self._learned = self._from_examples()
        nearly = self._from_examples(tolerance=_FAULTY).model.rules if _FAULTY * len(solutions) >= 1 else ()
        super().__init__(GeneralSubject(self._learned, solutions, nearly), journal)
        self._budget = self.questions + (math.inf if most is None else most)

    def _from_examples(self, **changes: Any) -> Result:
        method = options.method(self._arguments.get("method", "hybrid"))
        passive = options.passive(method if isinstance(method, Hybrid) else "hybrid")
        arguments: dict[str, Any] = self._arguments | self._time_left() | changes | {"method": passive}
        with Interview(self._problem, **arguments) as run:
            run.ask()
            return run.result()

    def _time_left(self) -> dict[str, float]:
        return {} if self._deadline == math.inf else {"time_limit": max(self._deadline - time.monotonic(), 0)}

    def ask(self) -> Rule | None:
        return super().ask() if self.questions < self._budget and time.monotonic() < self._deadline else None

    def _wrong(self) -> dict[str, Any]:
        """The solutions that break a confirmed rule."""
        sources = (source for rule in self.answered(Answer.RULE) for source in self.subject.exceptions(rule))
        return {source: self._arguments["solutions"][source] for source in sources}

    def remaining(self) -> dict[str, Any]:
        """The arguments for an interview that goes on from here."""
        wrong = self._wrong()
        solutions = {
            source: each for source, each in self._arguments["solutions"].items() if source not in wrong
        }
        budget = (
            {} if self._budget == math.inf else {"max_queries": max(int(self._budget) - self.questions, 0)}
        )
        verdicts = [(rule, said.answer) for rule, said in self.verdicts.items()]
        return self._arguments | self._time_left() | budget | {"solutions": solutions, "verdicts": verdicts}

    def model(self) -> Model:
        return Model(self._problem, [*self._problem.stated, *self.answered(Answer.RULE), *self.standing()])

    def result(self) -> Result:
        """The result from the examples, with the verdicts applied."""
        learned, confirmed = self._learned, self.answered(Answer.RULE)
        model = self.model()
        assert learned.model.account
        earlier = dict(zip(learned.model.constraints, learned.model.account.support, strict=True))
        new = Support(Standing.LIKELY, len(self._arguments["solutions"]) - len(self._wrong()))
        support = [earlier.get(each, new) for each in model.constraints]
        is_kept = not self.answered(Answer.NO, Answer.HABIT) and not self._wrong()
        status = learned.status if is_kept else Status.INCOMPLETE
        account = replace(learned.model.account, status=status.value, support=tuple(support), undecided=())
        account = account.confirming(model.constraints, set(grounding(confirmed)) - set(self._problem.known))
        return self.after(replace(learned, status=status, model=model.with_account(account), undecided=()))

    def after(self, result: Result) -> Result:
        """A result with the habits, the number of verdicts, and the solutions that they set aside."""
        assert result.model.account
        habits = tuple(rule.formula for rule in self.answered(Answer.HABIT))
        account = replace(result.model.account, verdicts=self.questions, habits=habits)
        known = {each.source for each in result.outliers}
        wrong = (Example(each, True, source) for source, each in self._wrong().items() if source not in known)
        return replace(
            result,
            model=result.model.with_account(account),
            queries=result.queries + self.questions,
            outliers=(*result.outliers, *wrong),
        )

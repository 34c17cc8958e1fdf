"""A run of ``conacq learn``. However it ends, the model so far is saved and shown."""

import gc
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import hybrid
from conacq import InputError, OracleError, Problem
from conacq.files import Examples
from conacq.problems.instance import Assignment
from conacq_cli.oracle import Oracle
from conacq_cli.outputs import rescue
from conacq_cli.person import ask_person
from conacq_cli.progress import progress
from conacq_cli.review.general import GeneralDisplay
from conacq_cli.review.runs import converse, deadline_of, verdicts_in
from conacq_cli.signals import Interrupted, OutOfTime, undisturbed, until
from conacq_cli.summary import summary
from conacq_cli.terminal import remark, say
from conacq_cli.wording import MOST_NAMES, amounts, counted, data_shapes, ranges, rare_names, some, variables
from hybrid.review.general import GeneralReview

PERSONS_CELLS, PERSONS_AUDIT = 8, 20
RARE_NAMED = 5
ACROSS_OPTIONS = ("seed", "time_limit")

# It puts the interview's questions to an oracle, and waits for no answer past the deadline.
Conversation = Callable[[hybrid.Interview, float | None], None]


def for_a_person(problem: Problem) -> dict[str, Any]:
    """The defaults of ``--ask``: small questions and, under the default language, a short audit."""
    options = {"partial": True, "max_cells": PERSONS_CELLS}
    return options | {"audit": PERSONS_AUDIT} if problem.broad else options


@dataclass(frozen=True)
class Run:
    """`options` are those of `hybrid.Interview`. The public methods return the exit status."""

    examples: Examples
    options: Mapping[str, Any]
    journal: Path | None
    output: Path | None
    review: GeneralReview | None = None
    _answers: list[tuple[Assignment, bool]] = field(default_factory=list, init=False)

    def start(self, review: bool, ask: bool, command: str | None, timeout: float) -> int:
        """First the review, if one is wanted, and then the questions to a person or to a program."""
        questions: Callable[[Run], int] | None = Run.with_person if ask else None
        if command is not None:
            questions = partial(Run.with_program, command=command, timeout=timeout)
        return self.with_review(questions) if review else (questions or Run.alone)(self)

    def alone(self) -> int:
        with progress():
            result = hybrid.acquire(self.examples.problem, **self._arguments())
        self._introduce()
        status = _deliver(result, self.output)
        if result.status is hybrid.Status.INCOMPLETE:
            remark("To test these rules and settle the undecided ones, add --review, --ask or --oracle.")
        return status

    def with_review(self, then: Callable[["Run"], int] | None) -> int:
        """Review the rules that the examples suggest, and `then` go on with an oracle if there is one."""
        assert self.journal
        problem, deadline = self.examples.problem, deadline_of(self.options)
        self._introduce()
        with verdicts_in(self.journal, problem) as journal:
            with progress():
                review = GeneralReview(problem, self._arguments() | {"journal": None}, journal)
            if not converse(
                review,
                GeneralDisplay(review),
                self.options,
                deadline,
                lambda: _deliver(review.result(), self.output),
            ):
                return 0
        if then is None:
            return _deliver(review.result(), self.output)
        return then(replace(self, options=review.remaining(), review=review))

    def with_person(self) -> int:
        problem = self.examples.problem
        return self._interview(lambda interview, deadline: ask_person(interview, problem, deadline))

    def with_program(self, command: str, timeout: float) -> int:
        def ask_program(interview: hybrid.Interview, deadline: float | None) -> None:
            with Oracle(command, timeout) as oracle, progress() as show:
                while (question := interview.ask()) is not None:
                    with until(deadline):
                        answer = oracle(question)
                    with undisturbed():
                        self._answers.append((question, answer))
                        interview.tell(answer)
                    show(interview)

        return self._interview(ask_program)

    def _interview(self, conversation: Conversation) -> int:
        gc.freeze()  # or a full collection walks every imported module between two questions
        deadline = deadline_of(self.options)
        with hybrid.Interview(self.examples.problem, **self._arguments()) as interview:
            if not self.review:
                self._introduce()
            if self.journal:
                resumed = f", which holds {interview.queries:,} already" if interview.queries else ""
                remark(f"Answers are kept in {self.journal}{resumed}.")
            try:
                conversation(interview, deadline)
            except OutOfTime:
                remark("The time limit passed during a question.")
            except (Interrupted, OracleError, InputError, OSError) as error:
                # An oracle that never worked has taught nothing worth replacing an older model with.
                if interview.queries or not isinstance(error, OracleError):
                    self._conclude(interview, cut_short=True)
                raise
            return self._conclude(interview)

    @undisturbed()
    def _conclude(self, interview: hybrid.Interview, cut_short: bool = False) -> int:
        finished = False
        try:
            result = _cut_short(interview.result()) if cut_short else interview.result()
            finished = result.status is not hybrid.Status.INCOMPLETE
            return _deliver(self.review.after(result) if self.review else result, self.output)
        finally:
            if not finished:
                self._offer_to_resume()

    def _arguments(self) -> dict[str, Any]:
        examples = {"solutions": self.examples.solutions, "non_solutions": self.examples.non_solutions}
        return {**examples, **self.options, "journal": self.journal}

    def _introduce(self) -> None:
        examples = self.examples
        remark(f"Read {_amount([examples])}. Variables:")
        for line in variables(examples.problem):
            remark(f"  {line}")
        if examples.problem.data:
            remark("Data:")
            for line in data_shapes(examples.problem):
                remark(f"  {line}")
        if rare := rare_names(examples):
            remark(f"In one example only, so perhaps mistyped: {some(rare, RARE_NAMED)}.")

    def _offer_to_resume(self) -> None:
        if self.journal:
            remark(f"To resume from {self.journal}, run the same command again.")
        elif self._answers:
            path = rescue(self.examples.problem, self._answers)
            remark(f"To resume after {counted(len(self._answers), 'answer')}, add --journal {path}")


def across(instances: Sequence[Examples], options: Mapping[str, Any], output: Path | None) -> int:
    """Learn one model from several instances, and return the exit status. `options` are the flags given."""
    if refused := [f"--{name.replace('_', '-')}" for name in options if name not in ACROSS_OPTIONS]:
        first, second = (next(iter(each.rows), ["a file with no example"])[0] for each in instances[:2])
        raise InputError(
            f"{some(refused, len(refused))} can be used on one instance only, but {first} and {second} "
            "differ in size or data. Learn from one small instance instead: a model that was learned with a "
            "checker on one size carries over by itself, in `conacq check` and `conacq solve`"
        )
    remark(f"Read {len(instances):,} instances, with {_amount(instances)}. Variables:")
    for line in ranges([each.problem for each in instances]):
        remark(f"  {line}")
    if names := list(dict.fromkeys(name for each in instances for name in each.problem.data)):
        remark(f"Data: {some(names, MOST_NAMES)}")
    with progress():
        result = hybrid.acquire_across(instances, **options)
    return _deliver(result, output)


def _amount(instances: Sequence[Examples]) -> str:
    labels = Counter(label for each in instances for _, _, label in each.rows)
    read = amounts({"solution": labels[True], "non-solution": labels[False]})
    return f"{read}; {counted(labels[None], 'unlabelled example')} left out" if labels[None] else read


def _deliver(result: hybrid.Result, output: Path | None) -> int:
    try:
        if output:
            result.model.save(output)
    finally:
        for line in summary(result):
            say(line)
    if output:
        remark(f"Saved the model in {output}")
    return int(result.status is hybrid.Status.INCONSISTENT)


def _cut_short(result: hybrid.Result) -> hybrid.Result:
    """A run that a signal or a failure ended is incomplete, even if that came after its last answer."""
    assert result.model.account
    account = replace(result.model.account, status=hybrid.Status.INCOMPLETE)
    return replace(result, status=hybrid.Status.INCOMPLETE, model=result.model.with_account(account))

"""A run of ``conacq learn``. However it ends, the model so far is saved and shown."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import hybrid
from conacq import InputError, OracleError, Problem
from conacq.files import Examples
from conacq.problem import show_domain
from conacq_cli.oracle import Oracle
from conacq_cli.person import ask_person
from conacq_cli.progress import progress
from conacq_cli.signals import Interrupted, OutOfTime, undisturbed, until
from conacq_cli.summary import summary
from conacq_cli.terminal import counted, remark, say

CELLS_FOR_A_PERSON = 8

# It puts the interview's questions to an oracle, and waits for no answer past the deadline.
Conversation = Callable[[hybrid.Interview, float | None], None]


@dataclass(frozen=True)
class Run:
    """`options` are those of `hybrid.Interview`. The public methods return the exit status."""

    examples: Examples
    options: Mapping[str, Any]
    journal: Path | None
    output: Path | None

    def alone(self) -> int:
        self._introduce()
        with progress():
            result = hybrid.acquire(self.examples.problem, **self._arguments())
        return self._deliver(result)

    def with_person(self) -> int:
        problem = self.examples.problem
        return self._interview(lambda interview, deadline: ask_person(interview, problem, deadline))

    def with_program(self, command: str, timeout: float) -> int:
        def converse(interview: hybrid.Interview, deadline: float | None) -> None:
            with Oracle(command, timeout) as oracle, progress() as show:
                while (question := interview.ask()) is not None:
                    with until(deadline):
                        answer = oracle(question)
                    with undisturbed():
                        interview.tell(answer)
                    show(interview)

        return self._interview(converse)

    def _interview(self, converse: Conversation) -> int:
        self._introduce()
        limit = self.options.get("time_limit")
        deadline = None if limit is None else time.monotonic() + limit
        with hybrid.Interview(self.examples.problem, **self._arguments()) as interview:
            if self.journal:
                remark(f"Answers are kept in {self.journal}")
            try:
                converse(interview, deadline)
                result = interview.result()
            except OutOfTime:
                remark("The time limit passed during a question.")
                result = interview.result()
            except (Interrupted, OracleError, InputError, OSError):
                self._deliver(_cut_short(interview.result()), resumable=True)
                raise
        return self._deliver(result, resumable=True)

    def _arguments(self) -> dict[str, Any]:
        examples = {"solutions": self.examples.solutions, "non_solutions": self.examples.non_solutions}
        return {**examples, **self.options, "journal": self.journal}

    def _introduce(self) -> None:
        examples = self.examples
        read = f"Read {counted(len(examples.solutions), 'solution')}"
        read += f" and {counted(len(examples.non_solutions), 'non-solution')}"
        if examples.unlabelled:
            read += f"; {counted(len(examples.unlabelled), 'unlabelled example')} left out"
        for line in [f"{read}. Variables:", *_variables(examples.problem)]:
            remark(line)

    def _deliver(self, result: hybrid.Result, resumable: bool = False) -> int:
        try:
            if self.output:
                result.model.save(self.output)
                remark(f"Saved the model in {self.output}")
        finally:
            for line in summary(result):
                say(line)
        if resumable and result.status is hybrid.Status.INCOMPLETE and self.journal:
            remark(f"To resume from {self.journal}, run the same command again.")
        return int(result.status is hybrid.Status.INCONSISTENT)


def _cut_short(result: hybrid.Result) -> hybrid.Result:
    """A run that a signal or a failure ended is incomplete, even if that came after its last answer."""
    assert result.model.account
    account = replace(result.model.account, status=hybrid.Status.INCOMPLETE)
    return replace(result, status=hybrid.Status.INCOMPLETE, model=replace(result.model, account=account))


def _variables(problem: Problem) -> list[str]:
    """A line for each set of variables with the same shape and domain."""
    alike: dict[str, list[str]] = {}
    for variable in problem.variables:
        shape = f"{'×'.join(map(str, variable.shape))} cells " * bool(variable.shape)
        axes = ", ".join(f"{axis[0]} to {axis[-1]}" for axis in variable.headings if axis)
        kind = f"{shape}{axes and f'({axes}) '}over {show_domain(variable.domain)}"
        alike.setdefault(kind, []).append(variable.name)
    return [f"  {', '.join(names)}: {kind}" for kind, names in alike.items()]

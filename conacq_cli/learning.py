"""A run of ``conacq learn``. However its questions end, the model so far is saved and shown."""

import gc
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from conacq import Examples, InputError, OracleError
from conacq.descriptions import introduction
from conacq.files.journal import Journal
from conacq.files.origins import Source
from conacq.problems.places import counted
from conacq.solving.cpsat import OutOfTime
from conacq_cli.dialogue import Dialogue, ask_person
from conacq_cli.oracle import Program, copies, with_data
from conacq_cli.outputs import save_result
from conacq_cli.signals import Interrupted, undisturbed
from conacq_cli.summary import summary
from conacq_cli.terminal import Prompt, Stop, progress, remark, say
from hybrid import Interview, Result, Status
from hybrid.acquisition import learn, observed_in
from hybrid.from_examples import is_single, journal_of
from hybrid.interview.workers import ask_all
from hybrid.options import Options
from hybrid.review.by_oracle import tested
from hybrid.review.review import Review
from hybrid.review.verdicts import personal


class Learning:
    """`options` are those of `hybrid.acquire`. It keeps the review and the interview for their results."""

    def __init__(
        self, examples: Sequence[Examples], options: Mapping[str, Any], journal: Path | None
    ) -> None:
        self._examples, self._journal, self._options = examples, journal, Options(**options)
        self._instances = observed_in(examples)
        self._review: Review | None = None
        self._interview: Interview | None = None
        self._result: Result | None = None
        self._is_temporary = self._has_stopped = self._is_settled = False

    def start(self, review: bool, ask: bool, command: str | None, timeout: float, output: Path | None) -> int:
        """Hold the review if one is wanted, put any questions, and return the exit status."""
        program = None if command is None else Program(command, timeout, self._options.deadline)
        with ExitStack() as stack:
            stack.callback(self._leave_journal)
            try:
                self._begin(review, program)
                self._learn(ask, program, stack)
            except Stop:
                self._has_stopped = True
            except OutOfTime:
                self._has_stopped = True
                remark("The time limit passed during a question.")
            except (Interrupted, OracleError, InputError, OSError) as error:
                self._has_stopped, interview = True, self._interview
                # An oracle that never worked has taught nothing.
                if self._review or (interview and (interview.queries or not isinstance(error, OracleError))):
                    self._conclude(output, cut_short=True)
                raise
            status = self._conclude(output)
        is_untested = self._result and self._result.status is Status.INCOMPLETE and not review
        if is_untested and is_single(self._instances):
            remark("To test these rules and settle the undecided ones, add --review, --ask or --oracle.")
        return status

    def _begin(self, review: bool, program: Program | None) -> None:
        instances, options, path = self._instances, self._options, self._journal
        with self._opened(options.source, review) as journal:
            remark(*introduction(self._examples))
            if journal:
                kept = journal.answers + len(journal.verdicts)
                remark(f"Answers are kept in {path}{f', which holds {kept:,} already' if kept else ''}.")
            if review or personal(options.earlier):
                with progress("Learning"):
                    self._review = Review(instances, options, journal)
            if review and self._review:
                Dialogue(self._review, Prompt(options.deadline)).run()
        if program and not path:
            with NamedTemporaryFile(prefix="conacq-", suffix=".journal", delete=False) as file:
                self._journal, self._is_temporary = Path(file.name), True
            remark(f"Answers are kept in {file.name} until the run is over.")

    def _opened(
        self, source: Source | None = None, review: bool = False
    ) -> AbstractContextManager[Journal | None]:
        if self._journal and is_single(self._instances) and not review:
            return closing(Journal(self._journal, self._instances[0].problem, source))
        return journal_of(self._instances, self._journal, source)

    def _learn(self, ask: bool, program: Program | None, stack: ExitStack) -> None:
        instances, options, review = self._instances, self._options, self._review
        if program and not is_single(instances):
            with copies(program, options.jobs) as (oracle, threads), progress("Learning"):
                self._result = tested(instances, with_data(oracle), options, review, self._journal, threads)
        elif program or ask:
            gc.freeze()  # Otherwise a full collection walks every imported module between two questions.
            journal = self._journal
            interview = review.interview(journal) if review else Interview.on(instances[0], options, journal)
            self._interview = stack.enter_context(interview)
            if program:
                self._ask_program(interview, program)
            else:
                ask_person(interview, instances[0].problem, Prompt(options.deadline))
        else:
            with progress("Learning"):
                self._result = review.result() if review else learn(instances, options, self._journal)

    def _ask_program(self, interview: Interview, program: Program) -> None:
        def state() -> str:
            return f"Question {interview.queries:,}: {counted(interview.open_candidates, 'candidate')} open"

        stuck = None
        with copies(program, self._options.jobs) as workers, progress("Learning") as show:
            while questions := interview.ask_several():
                ask_all(questions, *workers, undisturbed()(interview.tell))
                show(state)
                if not stuck and interview.queries % 20 < len(questions) and (stuck := interview.stuck):
                    remark(f"No rule so far explains many of the rejections, so this may take long. {stuck}")

    @undisturbed()
    def _conclude(self, output: Path | None, cut_short: bool = False) -> int:
        """A run that a signal or a failure ended is incomplete, even if that came after its last answer."""
        result, review = self._result, self._review
        if self._interview:
            result = review.after(self._interview.result()) if review else self._interview.result()
        elif review and not result:
            result = review.result()
        assert result
        if cut_short:
            result = result.with_account(status=Status.INCOMPLETE)
        result = result.with_account(stopped=result.stopped or self._has_stopped)
        self._has_stopped = result.stopped
        try:
            saved = output and save_result(result, output, self._options.earlier)
        finally:
            say(*summary(result))
        self._is_settled = result.status in (Status.CONVERGED, Status.CONFIDENT)
        if saved:
            remark(f"Saved the model in {saved}")
        return int(result.status is Status.INCONSISTENT)

    @undisturbed()
    def _leave_journal(self) -> None:
        """Say how to resume. A temporary journal stays unless the saved model has settled all."""
        path = self._journal
        if path and self._is_temporary:
            with self._opened() as journal:
                kept = journal.answers if journal else 0
            if kept and not self._is_settled:
                remark(f"To resume after {counted(kept, 'answer')}, add --journal {path}")
            else:
                path.unlink()
        elif path and self._has_stopped and (self._review or self._interview):
            remark(f"To resume from {path}, run the same command again.")

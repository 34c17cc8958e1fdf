"""A project of examples of any problem, whose questions a person answers."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from conacq.errors import InputError
from conacq.files import read_instances
from conacq.files.origins import Source
from conacq.files.spelling import fold
from conacq.formulas.term import EMPTY
from conacq.problems.instance import Assignment
from conacq.solving.cpsat import check_deadline
from hybrid.acquisition import learn, observed_in
from hybrid.from_examples import is_single
from hybrid.interview.interview import Interview
from hybrid.options import Options
from hybrid.projects.project import Project, Record
from hybrid.review.person import for_a_person


class ProblemProject(Project):
    """After `learn` it has a `model`, and a `question` while one is left. `shown` was tried last."""

    def __init__(self, folder: Path, record: Record) -> None:
        super().__init__(folder, record)
        self.question: Assignment | None = None
        self.shown: Assignment | None = None
        self.interview: Interview | None = None

    def learn(self) -> None:
        """Learn from the examples and the answers so far. Examples of several sizes get no questions."""
        self.close()
        with warnings.catch_warnings(action="ignore"):
            instances = observed_in(read_instances(self.source, rosters=False))
        if not is_single(instances):
            model = learn(instances, Options(), None).model
            check_deadline()
            return self._save(model)
        options = Options(**for_a_person(instances[0].problem), source=Source.of_command("a person", False))
        self.interview = Interview.on(instances[0], options, self.folder / "questions.journal")
        return self._ask(self._journal.enter_context(self.interview))

    def _ask(self, interview: Interview) -> None:
        """If this is cancelled, the interview is cut short, so there is no model until it is learned anew."""
        self._model, self.question = None, interview.ask()
        check_deadline()
        self._save(interview.result().model)

    def answer(self, is_valid: bool | None) -> None:
        """Say whether the filled cells of the question keep the rules, or with None that it is not known."""
        if not (self.is_learned and self.interview and self.question):
            raise InputError("There is no question to answer.")
        if is_valid is None:
            self.interview.skip()
        else:
            self.interview.tell(is_valid)
        self._ask(self.interview)

    def undo(self) -> None:
        """Take back the last answer."""
        if not (self.is_learned and self.interview and self.interview.undo()):
            raise InputError("There is nothing to undo.")
        self._ask(self.interview)

    def enter(self, texts: Mapping[int, str]) -> None:
        """Take the text of each cell, by its index, as the assignment that is `shown`."""
        problem = self.model.problem
        values = np.full(problem.size, EMPTY)
        for cell in (cell for cell in problem.cells if texts.get(cell.index, "").strip()):
            known = {fold(str(own)): own for own in map(cell.variable.written, cell.variable.domain)}
            if (text := fold(texts[cell.index])) not in known:
                raise InputError(f"{cell.label} cannot hold “{texts[cell.index][:40]}”.")
            values[cell.index] = problem.code(cell, known[text])
        self.shown = problem.decode(values)

    def check(self) -> list[str]:
        """Whether the cells that are shown keep the rules."""
        assert self.shown
        broken = list(dict.fromkeys(fault.broken for fault in self.model.faults(self.shown)))
        return ["These cells break:", *broken[:20]] if broken else ["The filled cells break no rule."]

    def solve(self) -> list[str]:
        """Fill in the cells that are empty."""
        if not (solution := self.model.solve(given=self.shown)):
            return ["There is no solution. These cannot all hold:", *self.model.clash(self.shown)]
        self.shown = solution
        return ["Solved."]

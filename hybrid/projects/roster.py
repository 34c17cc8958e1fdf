"""A project of past rosters: how they are read, their rules, and the next roster."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from conacq.completion.faults import faults
from conacq.errors import InputError
from conacq.files import read_instances
from conacq.files.model_file import is_model
from conacq.files.rosters import Duties, read_duties
from conacq.files.rosters.writing import fault_cells
from conacq.files.workbooks import Address
from conacq.jobs.planning import Cell, Plan
from conacq.jobs.worksheet import DRAFT
from conacq.model import Model
from conacq.rosters.calendars import public_holidays
from conacq.rosters.period import Period
from conacq.rules.account import Standing
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq.solving.cpsat import check_deadline
from hybrid.acquisition import observed_in
from hybrid.from_examples import journal_of
from hybrid.options import Options
from hybrid.projects.project import Project, Record
from hybrid.review.review import Review
from hybrid.review.rosters import RosterSubject

_LISTS = ("leave", "shift", "empty", "sheet", "leave_out", "keep", "people")
_OPTIONS = (*_LISTS, "cells", "dates", "year", "start")


class Listed(NamedTuple):
    """A rule, whether it is a "rule", a "habit", a "pattern" or "nothing", and whether a person said so."""

    rule: Rule
    kind: str
    is_said: bool


class RosterProject(Project):
    """`learn` comes before all but the reading. The verdicts are in ``review.journal``."""

    def __init__(self, folder: Path, record: Record) -> None:
        super().__init__(folder, record)
        self._review: Review | None = None
        self._duties: Duties | None = None
        self._fills, self._mended = 0, dict[str, set[Cell]]()

    def _reading(self, *more: str) -> dict[str, Any]:
        return {key: value for key, value in self.record.reading.items() if key in _OPTIONS + more and value}

    def duties(self) -> Duties:
        """How the file is read. `InputError` has the question, if there is one."""
        self._duties = self._duties or read_duties(self.source, **self._reading())
        return self._duties

    def correct(self, **options: Any) -> None:
        """Change options of `read_duties`, or `holidays` or `period`. It must then `learn` anew."""
        if calendar := options.get("holidays"):
            public_holidays(calendar, 2025)
        reading = {key: value for key, value in (self.record.reading | options).items() if value}
        if reading != self.record.reading:
            self.update(reading=reading)
            self.close()
            self._duties = None

    def toggle(self, option: str, text: str) -> None:
        """Add a row, a column or a sheet to an option such as `leave_out`, or take it out again."""
        if option in _LISTS:
            self.correct(**{option: sorted({*self.record.reading.get(option, ())} ^ {text})})

    def learn(self) -> None:
        """Learn the rules, with the verdicts so far, and save the model."""
        self.close()
        with warnings.catch_warnings(action="ignore"):
            past = observed_in(
                read_instances(self.source, rosters=True, **self._reading("holidays", "period"))
            )
            journal = self._journal.enter_context(journal_of(past, self.folder / "review.journal"))
            earlier = Model.load(path) if is_model(path := self.folder / "model.json") else None
            self._review = Review(past, Options(earlier=earlier), journal)
        check_deadline()
        self._save(self._review.result().model)
        if earlier and isinstance(earlier.problem, Period) and (self.folder / DRAFT).exists():
            old, team = earlier.problem.team, self.subject.problem.team
            if (old.staff, old.days) != (team.staff, team.days):
                self.plan().renew(old)

    @property
    def review(self) -> Review:
        """It has the verdicts, and the next rule to ask about."""
        if not (self.is_learned and self._review):
            raise InputError("The rules have yet to be learned.")
        return self._review

    @property
    def subject(self) -> RosterSubject:
        """It tells the evidence for a rule, and how the rule can be changed."""
        subject = self.review.subject
        assert isinstance(subject, RosterSubject)
        return subject

    def rules(self) -> list[Listed]:
        """All that was learned or said."""
        kinds = {"rule": self.model.rules, "habit": self.model.habits, "pattern": self.model.undecided}
        found = [
            Listed(rule, kind, rule.standing in (Standing.CONFIRMED, Standing.GIVEN))
            for kind, own in kinds.items()
            for rule in own
        ]
        for said in self.review.verdicts.values():
            if said.answer is Answer.NO and not said.instead:
                found.append(Listed(said.rule, "nothing", True))
        return found

    def tell(self, formula: str, answer: Answer) -> None:
        """Say that a rule is a rule, a habit or nothing."""
        self._tell(self.subject.read(formula), answer)

    def _tell(self, rule: Rule, answer: Answer, instead: Rule | None = None) -> None:
        """Two rules that were confirmed apart may be listed as one, and then are taken back as one."""
        review = self.review
        if answer in (Answer.NO, Answer.HABIT):
            for part in [part for part in self.subject.parts(rule) if part in review.answered(Answer.RULE)]:
                review.tell(part, Answer.NO)
        review.tell(rule, answer, instead)
        self._save(self.review.result().model)

    def change(
        self, formula: str, number: int | None = None, chosen: Sequence[str] = (), excepted: bool = False
    ) -> Rule:
        """Make a rule of one with another `number`, or only for some people or days, or for all but those."""
        rule = self.subject.read(formula)
        if number is not None:
            meant = self.subject.with_number(rule, number)
        elif chosen and set(chosen) <= set(self.subject.choices(rule)):
            meant = self.subject.narrowed(rule, chosen, excepted)
        else:
            raise InputError("Tick some people or days first.")
        if meant == rule:
            self._tell(rule, Answer.RULE)
        else:
            self._tell(rule, Answer.NO, meant)
        return meant

    def add(self, sentence: str) -> Rule:
        """Add the rule that a sentence states."""
        rule = self.subject.typed(sentence)
        self.tell(rule.formula, Answer.RULE)
        return rule

    def undo(self) -> None:
        """Take back the last verdict."""
        if not self.review.undo():
            raise InputError("There is nothing to undo.")
        self._save(self.review.result().model)

    def exceptions(self, formula: str) -> dict[tuple[str, Address], str]:
        """The cells in which the past breaks a rule, by sheet and address."""
        rule, instances = self.subject.read(formula), self.review.instances
        found = [fault for each in instances for fault in faults([each.rule(rule)], each.accepted[0])]
        return fault_cells(self.duties().charts, found)

    def plan(self) -> Plan:
        """The next roster."""
        past = [each.problem.roster for each in self.review.instances if isinstance(each.problem, Period)]
        return Plan(self.folder, self.model, past)

    def fill(self) -> list[str]:
        """Fill in the next roster. Each call gives another."""
        self._fills += 1
        with warnings.catch_warnings(action="ignore"):
            return self.plan().fill(self._fills - 1)

    def mend(self) -> list[str]:
        """Mend the next roster, and say how that went."""
        said, cells = self.plan().mend()
        self._mended = {self.revision: cells}
        return said

    @property
    def changed(self) -> set[Cell]:
        """The cells that `mend` has changed, if nothing has happened since."""
        return self._mended.get(self.revision, set())

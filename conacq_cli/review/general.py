"""What the review of a model over any variables shows."""

from collections.abc import Iterator
from contextlib import suppress

from rich.console import RenderableType

from conacq import InputError
from conacq.problems.expression import Ints
from conacq.problems.instance import Assignment
from conacq.problems.places import cell_formula
from conacq.problems.variables import Cell
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq_cli import grids
from conacq_cli.terminal import screen
from hybrid.review.general import GeneralReview

_PATIENCE = 5  # seconds for a solution


class GeneralDisplay:
    solution_name = "solution"

    def __init__(self, review: GeneralReview) -> None:
        self._review, self._subject, self._problem = review, review.subject, review.subject.problem
        self._solution: Assignment | None = None
        first, *_, last = [cell.label for cell in self._problem.cells] * 2
        self.marking = f"Type the cells that are wrong together, such as {first}, {last}."
        self.typing = f"Type a formula, such as {first} != {last}."

    def _drawn(self, assignment: Assignment) -> Iterator[RenderableType]:
        return grids.draw(self._problem, assignment, (), screen().width - 2)

    def forbidden(self, rule: Rule) -> Iterator[RenderableType]:
        if (values := self._subject.forbidden(rule)) is not None:
            yield f"It would forbid this, however the empty cells ({grids.EMPTY}) are filled:"
            yield ""
            yield from self._drawn(self._problem.decode(values))

    def solution(self) -> Iterator[RenderableType]:
        self._solution = None
        try:
            self._solution = self._review.model().solve(self._review.questions, time_limit=_PATIENCE)
        except TimeoutError:
            yield "None was found in a few seconds."
        else:
            yield from self._drawn(self._solution) if self._solution else ["There is none. Undo an answer."]

    def explaining(self, cells: str) -> list[Rule]:
        if self._solution is None:
            raise InputError("there is no solution to mark")
        marked, values = self._problem.notation.cells(cells), self._problem.encode(self._solution)
        candidates = [*self._review.answered(Answer.HABIT), *self._subject.doubtful, *self._subject.unlikely]
        found = [
            rule
            for rule in candidates
            if any(set(marked) <= set(each.cells) and each.broken_by(values) for each in rule.constraints)
        ]
        for formula in self._against(marked, values):
            with suppress(InputError):
                rule = self._subject.read(formula)
                found += [] if rule.accepts(self._solution) or self._subject.exceptions(rule) else [rule]
        return found

    def _against(self, cells: tuple[Cell, ...], values: Ints) -> Iterator[str]:
        """The plainest formulas on just some cells."""
        names = list(map(cell_formula, cells))
        yield from (f" {op} ".join(names) for op in ("!=", "<", ">", "<=", ">=", "==") if len(cells) == 2)
        yield f"AllDifferent({', '.join(names)})"
        past = self._subject.solutions[:, [cell.index for cell in cells]].sum(axis=1)
        if len(past):
            yield from (f"{' + '.join(names)} {bound}" for bound in (f"<= {past.max()}", f">= {past.min()}"))
        yield " or ".join(
            f"{name} != {self._problem.value(cell, int(values[cell.index]))!r}"
            for name, cell in zip(names, cells, strict=True)
        )

    def typed(self, text: str) -> list[Rule]:
        return [self._subject.read(text)]

"""The pages of a project of examples, and the steps that their forms take."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from starlette.responses import HTMLResponse, PlainTextResponse

from conacq import Problem
from conacq.problems.instance import Assignment
from conacq_web import report
from conacq_web.forms import Form, Outcome, Shown
from hybrid.projects import ProblemProject
from hybrid.projects.project import Notice

EXPORTS = {
    "minizinc": ("MiniZinc", "mzn"),
    "cpmpy": ("CPMpy", "py"),
    "ortools": ("OR-Tools", "py"),
    "xcsp3": ("XCSP3", "xml"),
}


class Plane(NamedTuple):
    """The last two axes of a variable: the headings, and each row's heading and cells."""

    title: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[Any, Any]]]]


def planes(problem: Problem, assignment: Assignment | None) -> Iterator[Plane]:
    """Each cell comes with its value as it is written, or with an empty text."""
    for array in problem.arrays:
        variable, shape = array.variable, (1, 1, *array.shape)[-max(len(array.shape), 2) :]
        values = np.array(
            assignment[array.name] if assignment else np.full(shape, None), dtype=object
        ).reshape(shape)
        axes = [
            [""],
            [""],
            *([variable.heading(axis, k) for k in range(n)] for axis, n in enumerate(array.shape)),
        ]
        for outer in np.ndindex(shape[:-2]):
            lines = zip(axes[-2], array.grid.reshape(shape)[outer], values[outer], strict=True)
            rows = [
                (
                    side,
                    [
                        (problem.cells[k], "" if v is None else variable.written(v))
                        for k, v in zip(cells, own, strict=True)
                    ],
                )
                for side, cells, own in lines
            ]
            yield Plane(variable.label(outer) if outer else variable.name, axes[-1], rows)


def must_learn(project: ProblemProject, page: str) -> bool:
    """Whether the rules have yet to be learned."""
    return project.model is None


def _grids(project: ProblemProject, assignment: Assignment | None) -> Shown:
    assert project.model
    return {
        "model": project.model,
        "planes": list(planes(project.model.problem, assignment)),
        "exports": EXPORTS,
    }


def _export(project: ProblemProject, query: Form) -> Shown:
    assert project.model
    text = project.model.export(query["to"])
    suffix = EXPORTS.get(query["to"], ("", "txt"))[1]
    return PlainTextResponse(text, headers={"Content-Disposition": f'attachment; filename="model.{suffix}"'})


def _report(project: ProblemProject, query: Form) -> Shown:
    assert project.model
    return HTMLResponse(report.page(project.model))


def _try(project: ProblemProject, form: Form) -> Outcome:
    if project.model:
        project.enter({cell.index: form[f"c{cell.index}"] for cell in project.model.problem.cells})
        if form["action"] == "solve":
            project.start("Solving", project.solve)
        else:
            project.notice = Notice(project.check())
    return None


PAGES: dict[str, Callable[[ProblemProject, Form], Shown]] = {
    "questions": lambda project, _: _grids(project, project.question),
    "model": lambda project, _: _grids(project, project.shown),
    "export": _export,
    "report": _report,
}
STEPS: dict[str, Callable[[ProblemProject, Form], Outcome]] = {
    "answer": lambda project, form: project.start(
        "Choosing the next question", lambda: project.answer({"yes": True, "no": False}.get(form["answer"]))
    ),
    "undo": lambda project, _: project.start("Taking back your answer", project.undo),
    "check": _try,
    "solve": _try,
}

"""The pages of a project of examples, and the steps that their forms take."""

from collections.abc import Callable

from starlette.responses import HTMLResponse, PlainTextResponse

from conacq.jobs.planes import filled_cells, planes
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


def _grids(project: ProblemProject, assignment: Assignment | None) -> Shown:
    problem = project.model.problem
    texts = filled_cells(problem, assignment) if assignment else {}
    return {"model": project.model, "planes": planes(problem), "texts": texts, "exports": EXPORTS}


def _export(project: ProblemProject, query: Form) -> Shown:
    text = project.model.export(query["to"])
    suffix = EXPORTS.get(query["to"], ("", "txt"))[1]
    return PlainTextResponse(text, headers={"Content-Disposition": f'attachment; filename="model.{suffix}"'})


def _answer(project: ProblemProject, form: Form) -> None:
    is_valid = {"yes": True, "no": False}.get(form["answer"])
    project.start("Choosing the next question", lambda: project.answer(is_valid))


def _try(project: ProblemProject, form: Form) -> None:
    project.enter({cell.index: form[f"c{cell.index}"] for cell in project.model.problem.cells})
    if form["action"] == "solve":
        project.start("Solving", project.solve)
    else:
        project.notice = Notice(project.check())


PAGES: dict[str, Callable[[ProblemProject, Form], Shown]] = {
    "questions": lambda project, _: _grids(project, project.question),
    "model": lambda project, _: _grids(project, project.shown),
    "export": _export,
    "report": lambda project, _: HTMLResponse(report.page(project.model)),
}
STEPS: dict[str, Callable[[ProblemProject, Form], Outcome]] = {
    "answer": _answer,
    "undo": lambda project, _: project.start("Taking back your answer", project.undo),
    "check": _try,
    "solve": _try,
}

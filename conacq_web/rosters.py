"""The pages of a project of rosters, and the steps that their forms take."""

from collections.abc import Callable
from datetime import date
from typing import Any

import msgspec
from starlette.responses import FileResponse, HTMLResponse, JSONResponse

from conacq import InputError
from conacq.files.sheets import open_sheets
from conacq.files.workbooks import cell_name
from conacq.rosters.calendars import calendar_names
from conacq.rosters.words import people
from conacq.rules.verdict import Answer
from conacq_web import report
from conacq_web.forms import Form, Outcome, Shown
from conacq_web.templating import templates
from hybrid.projects import RosterProject
from hybrid.projects.project import Notice
from hybrid.review.roster_sentences import PATTERNS

_ANSWERS = {"rule": Answer.RULE, "habit": Answer.HABIT, "nothing": Answer.NO, "unknown": Answer.UNKNOWN}
_FIELDS = ("dates", "start", "cells", "holidays", "period")  # of the form on how a sheet is read
_MOST_ROWS, _MOST_COLUMNS = 300, 200  # that are drawn


def _reading(project: RosterProject, query: Form) -> Shown:
    duties, question = None, ""
    try:
        duties = project.duties()
    except InputError as error:
        question = project.plain(error)
    sheets = duties.sheets if duties else open_sheets(str(project.source), notes=True)
    assert not isinstance(sheets, str)
    marks = project.exceptions(query["rule"]) if query["rule"] and project.is_learned else {}
    first_marked = next((name for name, _ in marks), "")
    wanted = query["sheet"] or first_marked or (duties and duties.charts[0].sheet.name)
    sheet = next((each for each in sheets if each.name == wanted), sheets[0])
    width = min(max((len(row.cells) for row in sheet.rows), default=0), _MOST_COLUMNS)
    return {
        **{"duties": duties, "question": question, "sheets": sheets, "sheet": sheet, "marks": marks},
        **{"options": project.record.reading, "calendars": calendar_names(), "formula": query["rule"]},
        "rows": sheet.rows[:_MOST_ROWS],
        "letters": [cell_name((0, k + 1))[:-1] for k in range(width)],
        "labels": duties.labels(sheet) if duties else {},
    }


def _rules(project: RosterProject, query: Form) -> Shown:
    subject, team = project.subject, project.subject.problem.team
    who = [people(label, team) for label in subject.labels]
    return {"rules": project.rules(), "subject": subject, "team": team, "who": who, "patterns": PATTERNS}


def _review(project: RosterProject, query: Form) -> Shown:
    return {"review": project.review, "rule": project.review.ask(), "subject": project.subject}


def _roster(project: RosterProject, query: Form) -> Shown:
    plan = project.plan()
    days = list(map(date.fromordinal, plan.sheet.days))
    return {"plan": plan, "found": plan.findings(), "days": days, "changed": project.changed}


def _download(project: RosterProject, query: Form) -> Shown:
    path = project.plan().export(".csv" if query["as"] == "csv" else ".xlsx")
    return FileResponse(path, filename=path.name)


def _correct(project: RosterProject, form: Form) -> Outcome:
    kinds = dict(zip(form.all("code"), form.all("kind"), strict=False))
    options: dict[str, Any] = {key: form[key].strip() for key in _FIELDS}
    if kinds and kinds != {code: each.kind for code, each in project.duties().codes.items()}:
        names = {"shift": "shift", "leave": "leave", "off": "empty"}
        options |= {option: [code for code in kinds if kinds[code] == kind] for kind, option in names.items()}
    project.correct(**options, year=form["year"] and form.number("year"))
    return form["then"] if form["then"] == "rules" else None


def _tell(project: RosterProject, form: Form) -> Outcome:
    project.tell(form["rule"], _ANSWERS.get(form["answer"], Answer.UNKNOWN))
    return form["back"] and f"rules#{form.number('back')}"


def _change(project: RosterProject, form: Form) -> None:
    number = None if form["scope"] else form.number("number")
    rule = project.change(form["rule"], number, form.all("chosen"), form["scope"] == "except")
    project.notice = Notice([f"Noted as a rule: {rule}"])


def _add(project: RosterProject, form: Form) -> None:
    project.notice = Notice([f"Added: {project.add(' '.join(form.all('words')))}"])


def _edit(project: RosterProject, form: Form) -> Outcome:
    """The page stays, and gets all that an edit changes."""
    plan, problem = project.plan(), ""
    try:
        plan.edit(msgspec.json.decode(form["cells"], type=list[tuple[int, int, str]]))
    except (InputError, msgspec.MsgspecError) as error:
        problem = str(error)
    found = plan.findings()
    parts = templates().get_template("app/roster_parts.html").make_module({"found": found})
    return JSONResponse(
        {
            "revision": project.revision,
            "problem": problem,
            "texts": plan.sheet.shown,
            "typed": plan.sheet.grid(plan.sheet.typed),
            "codes": plan.team.shifts,
            "cells": sorted(found.cells),
            "shares": list(found.shares.values()),
            "html": {name: str(getattr(parts, name)()) for name in ("cover", "faults")},
        }
    )


PAGES: dict[str, Callable[[RosterProject, Form], Shown]] = {
    "reading": _reading,
    "rules": _rules,
    "review": _review,
    "roster": _roster,
    "download": _download,
    "report": lambda project, _: HTMLResponse(report.page(project.model)),
}
STEPS: dict[str, Callable[[RosterProject, Form], Outcome]] = {
    "correct": _correct,
    "point": lambda project, form: project.toggle(form["option"], form["line"]),
    "tell": _tell,
    "change": _change,
    "add": _add,
    "undo_verdict": lambda project, _: project.undo(),
    "edit": _edit,
    "fill": lambda project, _: project.start("Filling in the roster", project.fill),
    "mend": lambda project, _: project.start("Mending the roster", project.mend),
    "undo": lambda project, _: project.plan().undo(),
    "dates": lambda project, form: project.plan().restart(form.date("first"), form.date("last")),
    "draft": lambda project, form: project.plan().use_draft(*form.file),
    "join": lambda project, form: project.plan().add_person(form["name"], form.all("attribute")),
    "leave": lambda project, form: project.plan().remove_person(form["name"]),
}

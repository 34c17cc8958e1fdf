"""The pages of a project of rosters, and the steps that their forms take."""

from collections.abc import Callable
from datetime import date
from typing import Any

import msgspec
from starlette.responses import FileResponse, HTMLResponse, JSONResponse

from conacq import InputError
from conacq.files.sheets import open_sheets
from conacq.files.workbooks import cell_name
from conacq.jobs.planning import Plan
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
_MOST_ROWS, _MOST_COLUMNS = 300, 200  # that are drawn


def must_learn(project: RosterProject, page: str) -> bool:
    """Whether a page needs the rules, and they have yet to be learned."""
    return page != "reading" and project.review is None


def _reading(project: RosterProject, query: Form) -> Shown:
    duties, question = None, ""
    try:
        duties = project.duties()
    except InputError as error:
        question = project.plain(error)
    sheets = duties.sheets if duties else open_sheets(str(project.source), notes=True)
    assert not isinstance(sheets, str)
    marks = project.exceptions(query["rule"]) if query["rule"] and project.review else {}
    wanted = (
        query["sheet"]
        or next((name for name, _ in marks), "")
        or (duties.charts[0].sheet.name if duties else "")
    )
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
    team = project.subject.problem.team
    who = [people(label, team) for label in project.subject.labels]
    return {
        "rules": project.rules(),
        "subject": project.subject,
        "team": team,
        "who": who,
        "patterns": PATTERNS,
    }


def _review(project: RosterProject, query: Form) -> Shown:
    assert project.review
    return {"review": project.review, "rule": project.review.ask(), "subject": project.subject}


def _grid(plan: Plan) -> dict[str, Any]:
    return {"plan": plan, "found": plan.findings(), "days": list(map(date.fromordinal, plan.days))}


def _download(project: RosterProject, query: Form) -> Shown:
    path = project.plan().export(".csv" if query["as"] == "csv" else ".xlsx")
    return FileResponse(path, filename=path.name)


def _correct(project: RosterProject, form: Form) -> Outcome:
    kinds = dict(zip(form.all("code"), form.all("kind"), strict=False))
    options: dict[str, Any] = {
        key: form[key].strip() for key in ("dates", "start", "cells", "holidays", "period")
    }
    if kinds and kinds != {code: each.kind for code, each in project.duties().codes.items()}:
        names = {"shift": "shift", "leave": "leave", "off": "empty"}
        options |= {option: [code for code in kinds if kinds[code] == kind] for kind, option in names.items()}
    project.correct(**options, year=form["year"] and form.number("year"))
    return form["then"] if form["then"] == "rules" else None


def _point(project: RosterProject, form: Form) -> Outcome:
    project.toggle(form["option"], form["line"])
    return None


def _tell(project: RosterProject, form: Form) -> Outcome:
    project.tell(form["rule"], _ANSWERS.get(form["answer"], Answer.UNKNOWN))
    return form["back"] and f"rules#{int(form.number('back'))}"


def _change(project: RosterProject, form: Form) -> Outcome:
    number = None if form["scope"] else form.number("number")
    rule = project.change(form["rule"], number, form.all("chosen"), form["scope"] == "except")
    project.notice = Notice([f"Noted as a rule: {rule}"])
    return None


def _add(project: RosterProject, form: Form) -> Outcome:
    project.notice = Notice([f"Added: {project.add(' '.join(form.all('words')))}"])
    return None


def _edit(project: RosterProject, form: Form) -> Outcome:
    """The page stays, and gets all that an edit changes."""
    problem, project.changed = "", set()
    try:
        project.plan().edit(msgspec.json.decode(form["cells"], type=list[tuple[int, int, str]]))
    except (InputError, msgspec.MsgspecError) as error:
        problem = str(error)
    values = _grid(plan := project.plan())
    parts = templates().get_template("app/roster_parts.html").make_module(values)
    return JSONResponse(
        {
            "revision": project.revision,
            "problem": problem,
            "texts": [
                [plan.text(p, d) for d in range(len(values["days"]))] for p in range(len(plan.typed) - 1)
            ],
            "typed": [line[plan.left :] for line in plan.typed[1:]],
            "codes": plan.team.shifts,
            "cells": sorted(values["found"].cells),
            "shares": list(values["found"].shares.values()),
            "html": {name: str(getattr(parts, name)()) for name in ("cover", "faults")},
        }
    )


def _on_plan(step: Callable[[Plan, Form], None]) -> Callable[[RosterProject, Form], Outcome]:
    def take(project: RosterProject, form: Form) -> Outcome:
        project.changed = set()
        step(project.plan(), form)
        return None

    return take


PAGES: dict[str, Callable[[RosterProject, Form], Shown]] = {
    "reading": _reading,
    "rules": _rules,
    "review": _review,
    "roster": lambda project, _: _grid(project.plan()),
    "download": _download,
    "report": lambda project, _: HTMLResponse(report.page(project.model)),
}
STEPS: dict[str, Callable[[RosterProject, Form], Outcome]] = {
    "correct": _correct,
    "point": _point,
    "tell": _tell,
    "change": _change,
    "add": _add,
    "undo_verdict": lambda project, _: project.undo(),
    "edit": _edit,
    "fill": lambda project, _: project.start("Filling in the roster", project.fill),
    "mend": lambda project, _: project.start("Mending the roster", project.mend),
    "undo": _on_plan(lambda plan, _: plan.undo()),
    "dates": _on_plan(lambda plan, form: plan.restart(form.date("first"), form.date("last"))),
    "draft": _on_plan(lambda plan, form: plan.use_draft(*form.file)),
    "join": _on_plan(lambda plan, form: plan.add_person(form["name"], form.all("attribute"))),
    "leave": _on_plan(lambda plan, form: plan.remove_person(form["name"])),
}

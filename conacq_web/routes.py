"""From a request to a page or a step of a project."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from conacq import InputError
from conacq_web import problems, rosters
from conacq_web.forms import Form, Outcome, Shown
from conacq_web.templating import FOLDER, templates
from hybrid.projects import Project, RosterProject, Workspace
from hybrid.projects.project import Notice

_STALE = (
    "This project was changed in another tab, so your last change was not made. This page is now up to date."
)
_SAMPLES = {"ward": ("ward.xlsx", "Sample ward.xlsx"), "sudoku": ("sudoku.json", "Sample Sudoku.json")}
_PATIENCE = 0.6  # seconds for which a step may keep the page waiting


class App:
    """The pages of a workspace, under the path `base`."""

    def __init__(self, workspace: Workspace, base: str) -> None:
        self._workspace, self._base = workspace, base
        self.routes = [
            Route("/", _endpoint(self._start), methods=["GET", "POST"]),
            Route("/p/{key}/{page}", _endpoint(self._project), methods=["GET", "POST"]),
        ]

    def _page(
        self, template: str, status: int = 200, project: Project | None = None, **values: Any
    ) -> Response:
        common = {"base": self._base, "project": project, "revision": project and project.revision}
        page = templates().get_template(f"app/{template}.html")
        return HTMLResponse(page.render({"notice": None, "page": template}, **common, **values), status)

    def _start_page(self, status: int = 200, error: str = "") -> Response:
        notice = Notice([error], True) if error else None
        return self._page("start", status, projects=self._workspace.projects(), notice=notice)

    def _to(self, project: Project, page: str) -> Response:
        return RedirectResponse(f"{self._base}/p/{project.folder.name}/{page}", 303)

    def _start(self, request: Request, form: Form) -> Response:
        if request.method != "POST":
            return self._start_page()
        try:
            form.check_size()
            if project := self._workspace.get(form["key"]):
                return self._manage(project, form)
            if sample := _SAMPLES.get(form["sample"]):
                project = self._workspace.create(sample[1], (FOLDER / "samples" / sample[0]).read_bytes())
            else:
                project = self._workspace.create(*form.file)
            return self._to(project, "reading" if project.record.is_roster else "questions")
        except InputError as error:
            return self._start_page(400, str(error))

    def _manage(self, project: Project, form: Form) -> Response:
        with project.lock:
            if project.busy:
                raise InputError("That project is still at work. Open it, and cancel that first.")
            if form["action"] == "remove":
                self._workspace.remove(project)
            else:
                self._workspace.rename(project, form["name"])
        return RedirectResponse(f"{self._base}/", 303)

    def _project(self, request: Request, form: Form) -> Response:
        project, name = self._workspace.get(request.path_params["key"]), request.path_params["page"]
        kind: Any = rosters if isinstance(project, RosterProject) else problems
        if project is None or name not in (*kind.PAGES, "state"):
            return self._start_page(404, "There is no such page. Its project may have been removed.")
        if name == "state":
            return JSONResponse({"seconds": (job := project.busy) and int(time.monotonic() - job.started)})
        with project.lock:
            if request.method == "POST":
                return self._step(project, name, form, kind.STEPS.get(form["action"]))
            return self._show(project, name, form, kind.PAGES[name])

    def _show(self, project: Project, name: str, query: Form, page: Callable[[Any, Form], Shown]) -> Response:
        needs_rules = name != "reading"
        # After a step that failed or was cancelled, learning starts again only on request.
        if needs_rules and not (project.is_learned or project.busy or project.notice):
            project.start("Learning the rules", project.learn)
        if job := project.busy:
            job.thread.join(_PATIENCE)
        if job := project.busy:
            return self._page("busy", project=project, job=job, page=name)
        notice, project.notice = project.notice, None
        try:
            shown = page(project, query) if project.is_learned or not needs_rules else {}
        except InputError as error:
            shown, notice = {}, Notice([project.plain(error)], True)
        if isinstance(shown, Response):
            return shown
        return self._page(name if shown else "stopped", project=project, notice=notice, page=name, **shown)

    def _step(
        self, project: Project, name: str, form: Form, step: Callable[[Any, Form], Outcome] | None
    ) -> Response:
        outcome: Outcome = None
        try:
            form.check_size()
            if form["action"] == "cancel":
                project.cancel()
            elif project.busy or form["revision"] != project.revision:
                project.notice = Notice([_STALE], True)
                if form["action"] == "edit":
                    return JSONResponse({"reload": True})
            elif step:
                outcome = step(project, form)
        except InputError as error:
            project.notice = Notice([project.plain(error)], True)
        return outcome if isinstance(outcome, Response) else self._to(project, outcome or name)


def _endpoint(handle: Callable[[Request, Form], Response]) -> Callable[[Request], Awaitable[Response]]:
    """The library's calls run in a thread, so that one slow step holds up no other page."""

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(handle, request, await Form.of(request))

    return endpoint

"""From a request to a page or a step of a project."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from conacq import InputError
from conacq_web import problems, rosters
from conacq_web.forms import Form, Outcome
from conacq_web.templating import FOLDER, templates
from hybrid.projects import Project, RosterProject, Workspace
from hybrid.projects.project import Notice

MOST_BYTES = 20 * 2**20
_TOO_LARGE = (
    f"That file is larger than {MOST_BYTES // 2**20} MB. Delete the sheets or pictures that are no roster."
)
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
            Route("/", self._endpoint(self._start), methods=["GET", "POST"]),
            Route("/p/{key}/{page}", self._endpoint(self._project), methods=["GET", "POST"]),
        ]

    def _endpoint(
        self, handle: Callable[[Request, Form], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        """The library's calls run in a thread, so that one slow step holds up no other page."""

        async def endpoint(request: Request) -> Response:
            form = Form(FormData([*request.query_params.multi_items()]))
            if (
                request.method == "POST"
                and not 0 <= int(request.headers.get("content-length", -1)) <= MOST_BYTES
            ):
                async for _ in request.stream():  # A browser shows no answer until it has sent all.
                    pass
                form.is_too_large = True
            elif request.method == "POST":
                async with request.form(max_fields=6000) as data:
                    file = data.get("file")
                    form = Form(
                        data,
                        (file.filename or "", await file.read()) if isinstance(file, UploadFile) else None,
                    )
            return await run_in_threadpool(handle, request, form)

        return endpoint

    def _page(self, name: str, status: int = 200, **values: Any) -> Response:
        values = {"project": None, "notice": None, "page": name} | values
        values["revision"] = values["project"] and values["project"].revision
        return HTMLResponse(
            templates().get_template(f"app/{name}.html").render(base=self._base, **values), status
        )

    def _start(self, request: Request, form: Form) -> Response:
        workspace, notice = self._workspace, None
        try:
            if form.is_too_large:
                raise InputError(_TOO_LARGE)
            if request.method == "POST" and (project := workspace.get(form["key"])):
                with project.lock:
                    if project.busy:
                        raise InputError("That project is still at work. Open it, and cancel that first.")
                    if form["action"] == "remove":
                        workspace.remove(project)
                    else:
                        workspace.rename(project, form["name"])
                return RedirectResponse(f"{self._base}/", 303)
            if request.method == "POST":
                sample = _SAMPLES.get(form["sample"])
                project = workspace.create(
                    *((sample[1], (FOLDER / "samples" / sample[0]).read_bytes()) if sample else form.file)
                )
                return self._to(project, "reading" if project.record.is_roster else "questions")
        except InputError as error:
            notice = Notice([str(error)], True)
        return self._page("start", 400 if notice else 200, projects=workspace.projects(), notice=notice)

    def _to(self, project: Project, page: str) -> Response:
        return RedirectResponse(f"{self._base}/p/{project.folder.name}/{page}", 303)

    def _project(self, request: Request, form: Form) -> Response:
        project, name = self._workspace.get(request.path_params["key"]), request.path_params["page"]
        pages: Any = rosters if isinstance(project, RosterProject) else problems
        if project is None or name not in (*pages.PAGES, "state"):
            missing = Notice(["There is no such page. Its project may have been removed."], True)
            return self._page("start", 404, projects=self._workspace.projects(), notice=missing)
        if name == "state":
            return JSONResponse({"seconds": (job := project.busy) and int(time.monotonic() - job.started)})
        with project.lock:
            if request.method == "POST":
                return self._step(project, name, form, pages.STEPS)
            # After a step that failed or was cancelled, learning starts again only on request.
            if not project.busy and not project.notice and pages.must_learn(project, name):
                project.start("Learning the rules", project.learn)
            if job := project.busy:
                job.thread.join(_PATIENCE)
            if job := project.busy:
                return self._page("busy", project=project, job=job, page=name)
            notice: Notice | None = project.notice
            project.notice = None
            try:
                shown = None if pages.must_learn(project, name) else pages.PAGES[name](project, form)
            except InputError as error:
                shown, notice = None, Notice([project.plain(error)], True)
            if isinstance(shown, Response):
                return shown
            return self._page(
                name if shown else "stopped", project=project, notice=notice, page=name, **(shown or {})
            )

    def _step(
        self, project: Project, name: str, form: Form, steps: dict[str, Callable[[Any, Form], Outcome]]
    ) -> Response:
        outcome: Outcome = None
        try:
            if form["action"] == "cancel":
                project.cancel()
            elif form.is_too_large:
                raise InputError(_TOO_LARGE)
            elif project.busy or form["revision"] != project.revision:
                project.notice = Notice([_STALE], True)
                if form["cells"] and name == "roster":
                    return JSONResponse({"reload": True})
            elif form["action"] in steps:
                outcome = steps[form["action"]](project, form)
        except InputError as error:
            project.notice = Notice([project.plain(error)], True)
        return outcome if isinstance(outcome, Response) else self._to(project, outcome or name)

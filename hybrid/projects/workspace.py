"""A folder of projects."""

import re
import secrets
import shutil
import threading
import warnings
from contextlib import suppress
from pathlib import Path

import msgspec

from conacq.errors import InputError
from conacq.files import read_instances
from conacq.files.rosters import read_history
from conacq.files.sheets import open_sheets
from conacq.files.spelling import tidy
from conacq.files.storage import replace_bytes, writing
from hybrid.projects.problem import ProblemProject
from hybrid.projects.project import RECORD, Project, Record
from hybrid.projects.roster import RosterProject

SUFFIXES = (".xlsx", ".xls", ".ods", ".csv", ".tsv", ".txt", ".json", ".jsonl")


class Workspace:
    """Each project is a folder in it, which is known by that folder's name."""

    def __init__(self, folder: Path) -> None:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._open, self._lock = folder.resolve(), dict[str, Project](), threading.Lock()

    def projects(self) -> list[Project]:
        """The latest first."""
        records = sorted(self.folder.glob(f"*/{RECORD}"), key=lambda path: -path.parent.stat().st_mtime)
        return [project for path in records if (project := self.get(path.parent.name))]

    def get(self, key: str) -> Project | None:
        """A project, unless there is none of that name, or a link in it leads out of the workspace."""
        folder = self.folder / key
        if not re.fullmatch(r"\w[\w-]*", key) or not (folder / RECORD).is_file():
            return None
        if folder.is_symlink() or any(path.is_symlink() for path in folder.rglob("*")):
            return None
        with self._lock, suppress(msgspec.MsgspecError):
            if key not in self._open:
                record = msgspec.json.decode((folder / RECORD).read_bytes(), type=Record)
                self._open[key] = (RosterProject if record.is_roster else ProblemProject)(folder, record)
        return self._open.get(key)

    def create(self, file_name: str, data: bytes) -> Project:
        """Start a project from past rosters or from examples. A file that is neither raises `InputError`."""
        name = Path(re.sub(r"[^\w .()-]", "_", file_name.replace("\\", "/").rpartition("/")[2])[-80:])
        if name.suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is not a workbook, a CSV file or a JSON file.")
        stem = re.sub(r"[^a-z0-9]+", "-", name.stem.lower()).strip("-")[:30] or "project"
        folder = self.folder / f"{stem}-{secrets.token_hex(3)}"
        (folder / "given").mkdir(parents=True)
        replace_bytes(source := folder / "given" / name, data)
        try:
            record = Record(name.stem, str(name), _is_roster(source))
        except InputError as error:
            shutil.rmtree(folder)
            raise InputError(str(error).replace(str(source), str(name))) from None
        Project(folder, record).update()
        project = self.get(folder.name)
        assert project
        return project

    def rename(self, project: Project, name: str) -> None:
        """Give a project another name. Its folder keeps its own."""
        if not tidy(name):
            raise InputError("Type a name.")
        project.update(name=tidy(name)[:80])

    def remove(self, project: Project) -> None:
        """Move a project to ``removed/``, from where it can be moved back."""
        project.close()
        (self.folder / "removed").mkdir(exist_ok=True)
        project.folder.rename(self.folder / "removed" / project.folder.name)
        self._open.pop(project.folder.name, None)


def _is_roster(source: Path) -> bool:
    """A sheet about which the reader of rosters has a question is one."""
    open_sheets(str(source))
    with warnings.catch_warnings(action="ignore"):
        try:
            if read_history(source):
                return True
        except InputError:
            return True
        read_instances(source, rosters=False)
    return False

"""What all projects share: a record, a revision, and one long step at a time that can be cancelled."""

import hashlib
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from conacq.errors import InputError
from conacq.files.storage import replace_bytes
from conacq.model import Model
from conacq.solving.cpsat import OutOfTime, cancellable

RECORD = "project.json"


class Record(msgspec.Struct, frozen=True):
    """A project's name, the name of its file in ``given/``, and the options with which a roster is read."""

    name: str
    source: str
    is_roster: bool
    reading: dict[str, Any] = {}


class Notice(NamedTuple):
    """What came of the last step."""

    lines: Sequence[str]
    is_error: bool = False


class Job(NamedTuple):
    """A step that runs in the background."""

    title: str
    thread: threading.Thread
    cancel: threading.Event
    started: float


class Project:
    """Each change is on disk at once. Hold the `lock` for a call, and make none while it is `busy`."""

    def __init__(self, folder: Path, record: Record) -> None:
        self.folder, self.record, self.lock = folder, record, threading.Lock()
        self.notice: Notice | None = None
        self._job: Job | None = None
        self._model: Model | None = None
        self._journal = ExitStack()

    @property
    def source(self) -> Path:
        """The file that the project was started from."""
        return self.folder / "given" / Path(self.record.source).name

    @property
    def revision(self) -> str:
        """It changes with any file, so that a page that is out of date can be told."""
        files = (k for k in self.folder.iterdir() if k.is_file() and not k.name.startswith((".", "next-")))
        state = sorted((path.name, path.stat().st_mtime_ns, path.stat().st_size) for path in files)
        return hashlib.sha256(repr(state).encode()).hexdigest()[:16]

    def update(self, **fields: Any) -> None:
        """Change the record."""
        self.record = msgspec.structs.replace(self.record, **fields)
        replace_bytes(self.folder / RECORD, msgspec.json.format(msgspec.json.encode(self.record)))

    def plain(self, text: object) -> str:
        """A message without the folders of the files that it names."""
        return str(text).replace(str(self.source), self.source.name).replace(str(self.folder), "the project")

    @property
    def busy(self) -> Job | None:
        """The step that is running, if one is."""
        return self._job if self._job and self._job.thread.is_alive() else None

    def start(self, title: str, work: Callable[[], Sequence[str] | None]) -> None:
        """Run a long step in the background. What it says, or its error, becomes the `notice`."""

        def run() -> None:
            self.notice = Notice(["That step failed. The cause is in the terminal."], True)
            try:
                with cancellable(cancel):
                    lines = work()
                self.notice = Notice(lines) if lines else None
            except (OutOfTime, TimeoutError):
                self.notice = Notice(["Cancelled."])
            except InputError as error:
                self.notice = Notice([self.plain(error)], True)

        cancel = threading.Event()
        self._job = Job(title, threading.Thread(target=run, daemon=True), cancel, time.monotonic())
        self._job.thread.start()

    def cancel(self) -> None:
        """Ask the running step to stop."""
        if job := self.busy:
            job.cancel.set()

    def learn(self) -> None:
        """Learn the rules from the project's file and the answers so far, and save the model."""
        raise NotImplementedError

    @property
    def is_learned(self) -> bool:
        """Whether it has a `model`."""
        return self._model is not None

    @property
    def model(self) -> Model:
        """The rules, with the answers so far."""
        if self._model is None:
            raise InputError("The rules have yet to be learned.")
        return self._model

    def _save(self, model: Model) -> None:
        model.save(self.folder / "model.json")
        self._model = model

    def close(self) -> None:
        """Let other runs use the project's journal. It must then `learn` anew."""
        self._journal.close()
        self._model = None

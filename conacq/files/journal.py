"""The journal: answers and verdicts as versioned JSON Lines, each on disk before the next question."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from conacq import limits
from conacq.errors import InputError
from conacq.files import migrations, schema
from conacq.files.origins import ByOrigin, Names, Source, digest
from conacq.files.storage import FilePath, at, json_object, json_values, writing
from conacq.formulas.term import Ints
from conacq.problems.instance import show_domain
from conacq.problems.variables import Variable
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.rules.verdict import Verdict

FORMAT = "conacq journal"
VERSION = 3

_UNDO = {"undo": True}
_UNDO_VERDICT = {"undo": "rule"}


class Entry(NamedTuple):
    """A question, as `Problem.encode` gives it, and its answer. None stands for "don't know"."""

    values: Ints
    answer: bool | None


class _HeaderRecord(schema.Record):
    format: str
    version: int
    variables: dict[str, schema.VariableRecord]


class _AnswerRecord(schema.Record):
    answer: bool | None
    assignment: dict[str, Any]
    instance: str = ""  # a digest of its data, if it is one of several


class Journal:
    """Opens or creates a journal, and keeps other runs out of it until it is closed.

    A line counts once its newline is written. What follows the last newline is a write that was cut short,
    and the next replaces it. The lines of another oracle than `source`, and the verdicts on another problem,
    stay in the file and are not used. With `names`, it is for a review or for several instances, and the
    variables are not compared.

    Attributes
    ----------
    entries, verdicts
        The answers in force about the one instance, with the repeats of a question, and the verdicts.
    unused_answers, unused_verdicts
        If there are none, and only since the file has those of another origin, a sentence that says so.
    """

    def __init__(
        self, path: FilePath, problem: Problem, source: Source | None = None, names: Names | None = None
    ) -> None:
        self._path, self._problem, self._one_instance = path, problem, names is None
        self._answers = ByOrigin[Source, Any]()  # entries or, about several instances, records
        self._verdicts = ByOrigin[Names, Verdict]()
        self._end = 0  # of the last whole line
        variables = () if isinstance(problem, Period) else problem.variables
        header = _HeaderRecord(
            FORMAT, VERSION, {each.name: schema.variable_record(each) for each in variables}
        )
        with writing(path), ExitStack() as held:
            self._file = held.enter_context(open(path, "a+b", buffering=0))
            with at(path):
                held.enter_context(_locked(path))
                self._read(_line(header))
            if not self._end:
                self._write(header)
                _sync_folder(path)
            source = source if names else (source or Source("")).given(problem)
            if source and (source.oracle or source.digests):
                self._answers.turn_to(source)
            self._verdicts.turn_to(names or Names.of(problem))
            if source and source.same:
                self._write_origin(self._answers)
            self._held = held.pop_all()
        self.entries: list[Entry] = self._answers.current if self._one_instance else []
        self.verdicts = self._verdicts.current
        records = [] if self._one_instance else self._answers.current
        self._recalled = {digest([each.instance, each.assignment]): each.answer for each in records}
        self.unused_answers = self.unused_verdicts = ""
        if cause := self._answers.unused():
            advice = "If this oracle would give the same answers, stop and say so with --same-oracle"
            self.unused_answers = f"The answers in {path} are not used, since {cause}. {advice}."
        if cause := self._verdicts.unused():
            self.unused_verdicts = f"The verdicts in {path} are not used, since {cause}."

    @property
    def answers(self) -> int:
        """How many answers it held when it was opened, or holds about the one instance."""
        return len(self._answers.current)

    def recalled(self, problem: Problem, values: Ints) -> bool | None:
        """The answer about an assignment of one of several instances, if there is one."""
        return self._recalled.get(digest([digest(dict(problem.data)), problem.decode(values)]))

    def append_about(self, problem: Problem, values: Ints, answer: bool) -> None:
        """Record an answer about one of several instances."""
        self._append(self._answers, _AnswerRecord(answer, problem.decode(values), digest(dict(problem.data))))

    def append(self, values: Ints, answer: bool | None) -> None:
        """Record an answer. It is on disk when this returns."""
        answer = None if answer is None else bool(answer)
        self._append(self._answers, _AnswerRecord(answer, self._problem.decode(values)))
        self.entries.append(Entry(values.copy(), answer))

    def undo(self) -> None:
        """Take back the last entry in force, if there is one."""
        if self.entries:
            self._append(self._answers, _UNDO)
            self.entries.pop()

    def append_verdict(self, verdict: Verdict) -> None:
        """Record a verdict. It is on disk when this returns."""
        self._append(self._verdicts, verdict)
        self.verdicts.append(verdict)

    def undo_verdict(self) -> None:
        """Take back the last verdict in force, if there is one."""
        if self.verdicts:
            self._append(self._verdicts, _UNDO_VERDICT)
            self.verdicts.pop()

    def close(self) -> None:
        """Let other runs use the file."""
        self._held.close()

    def _read(self, header: bytes) -> None:
        """Replay the lines, unless there is only the start of the `header` that a new journal gets."""
        # The size has no limit, since a run must be able to resume from all that it wrote.
        with open(self._path, "rb") as file:
            first = file.readline(limits.FILE_BYTES)
            if not first.endswith(b"\n") and header.startswith(migrations.journal_header(first, VERSION)):
                return
            recorded = _recorded_variables(first)
            if self._one_instance and (cause := _difference(recorded, self._problem.variables)):
                raise InputError(f"it is the journal of another problem: {cause}; name a new file")
            self._end = len(first)
            for number, line in enumerate(file, 2):
                if line.endswith(b"\n"):
                    for _, data in json_values(line.decode("utf-8-sig", "replace").rstrip(), number):
                        with at(f"line {number}"):
                            self._replay(data)
                    self._end += len(line)

    def _replay(self, data: Any) -> None:
        match data:
            case {"rule": _}:
                verdict = schema.convert(migrations.verdict(data, self._problem), Verdict)
                self._verdicts.current.append(verdict)
            case {"names": _}:
                self._verdicts.turn_to(schema.convert(data, Names), is_written=True)
            case {"oracle": _}:
                self._answers.turn_to(schema.convert(data, Source), is_written=True)
            case {"instance": _}:
                record = schema.convert(data, _AnswerRecord)
                if not self._one_instance:
                    self._answers.current.append(record)
            case _ if data == _UNDO_VERDICT or (data == _UNDO and self._one_instance):
                if not (taken := (self._answers if data == _UNDO else self._verdicts).current):
                    raise InputError("there is no answer to take back")
                taken.pop()
            case _ if self._one_instance:
                record = schema.convert(data, _AnswerRecord)
                self._answers.current.append(Entry(self._problem.encode(record.assignment), record.answer))

    def _append(self, lines: ByOrigin[Any, Any], record: object) -> None:
        """An origin is written only before the first line that it is about, so a look changes nothing."""
        self._write_origin(lines)
        self._write(record)

    def _write_origin(self, lines: ByOrigin[Any, Any]) -> None:
        if lines.unwritten:
            self._write(lines.unwritten)
            lines.unwritten = None

    def _write(self, record: object) -> None:
        line = _line(record)
        with writing(self._path):
            self._file.truncate(self._end)
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
            os.fsync(self._file.fileno())
        self._end += len(line)


@contextmanager
def _locked(path: FilePath) -> Iterator[None]:
    if not os.path.isfile(path):
        raise InputError("a journal must be a regular file")
    real = Path(os.path.realpath(path))
    lock = filelock.FileLock(real.with_name(f".{real.name[:200]}.lock"), timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError("another run holds this journal; stop that run or name a new file") from None
    try:
        yield
    finally:
        with suppress(OSError):  # On Windows the lock removes its own file.
            os.unlink(lock.lock_file)
        lock.release()


def _sync_folder(path: FilePath) -> None:
    """A new file's name is on disk only once its folder is."""
    if os.name == "posix":
        folder = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _line(record: object) -> bytes:
    text = json.dumps(schema.plain(record), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def _recorded_variables(line: bytes) -> dict[str, Variable]:
    is_likely = FORMAT.encode() in line and line.endswith(b"\n")
    data = json_object(line.decode("utf-8-sig", "replace").rstrip()) if is_likely else None
    if data is None or data.get("format") != FORMAT:
        raise InputError("it is not a journal (line 1 is not a journal's header); name a new file")
    with at("line 1"):
        schema.check_version(data.get("version"), VERSION)
        records = schema.convert(data, _HeaderRecord).variables
        return {name: schema.read_variable(name, record) for name, record in records.items()}


def _difference(recorded: dict[str, Variable], variables: Sequence[Variable]) -> str | None:
    """Why the answers about the recorded variables do not hold for the current ones."""
    current = {each.name: each for each in variables}
    for name in [*recorded, *current]:
        if name not in current:
            return f"it has the variable {name!r}, which this problem lacks"
        if name not in recorded:
            return f"it has no variable {name!r}"
        old, new = recorded[name], current[name]
        if old.shape != new.shape:
            return f"{name} has the shape {list(old.shape)} there and {list(new.shape)} here"
        if not set(old.domain) <= set(new.domain):
            return f"{name} has the domain {show_domain(old.domain)} there and {show_domain(new.domain)} here"
        for before, after in zip(old.headings, new.headings, strict=True):
            if before and after and before != after and set(before) == set(after):
                return f"{name} has its headings in another order"
    return None

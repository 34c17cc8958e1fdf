"""The journal: answers and verdicts as versioned JSON Lines, each on disk before the next question."""

import fcntl
import json
import os
import re
import stat
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from conacq import limits
from conacq.errors import InputError
from conacq.files import migrations, schema
from conacq.files.json_text import json_values
from conacq.files.storage import FilePath, at, writing
from conacq.formulas.term import Ints
from conacq.problems.instance import show_domain
from conacq.problems.variables import Variable
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.rules.verdict import Verdict

FORMAT = "conacq journal"
VERSION = 2
UNDO, UNDO_VERDICT = {"undo": True}, {"undo": "rule"}


class Entry(NamedTuple):
    """A question, as `Problem.encode` gives it, and its answer. None stands for "don't know"."""

    values: Ints
    answer: bool | None


class HeaderRecord(schema.Record):
    format: str
    version: int
    variables: dict[str, schema.VariableRecord]


class AnswerRecord(schema.Record):
    answer: bool | None
    assignment: dict[str, Any]


class Journal:
    """Opens or creates a journal, and keeps other runs out of it until it is closed.

    `entries` holds the answers in force, in order, with the repeats of a question. A line counts once its
    newline is written. What follows the last newline is a write that was cut short, and the next replaces it.

    `verdicts` holds those in force on whole rules. They outlast the variables, so with `rules_only`
    the answers are passed over and the variables are not compared.
    """

    def __init__(self, path: FilePath, problem: Problem, rules_only: bool = False) -> None:
        self.entries: list[Entry] = []
        self.verdicts: list[Verdict] = []
        self._path, self._written = path, _header(problem)
        self._subject, self._problem = problem, None if rules_only else problem
        self._header = self._written
        self._end = 0  # of the last whole line
        with writing(path):
            self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
        try:
            with writing(path), at(path):
                self._lock()
                self._read()
            if not self._end:
                self._start()
        except BaseException:
            self.close()
            raise

    def append(self, values: Ints, answer: bool | None) -> None:
        """Record an answer. It is on disk when this returns."""
        assert self._problem
        answer = None if answer is None else bool(answer)
        self._write(_line(AnswerRecord(answer, self._problem.decode(values))))
        self.entries.append(Entry(values.copy(), answer))

    def undo(self) -> None:
        """Take back the last entry in force, if there is one."""
        if self.entries:
            self._write(_line(UNDO))
            self.entries.pop()

    def append_verdict(self, verdict: Verdict) -> None:
        """A journal of version 1 becomes one of version 2, by a change of that one digit."""
        if (header := _upgraded(self._header)) != self._header:
            with writing(self._path), open(self._path, "r+b") as file:
                file.write(header)
            self._header = header
        self._write(_line(verdict))
        self.verdicts.append(verdict)

    def undo_verdict(self) -> None:
        if self.verdicts:
            self._write(_line(UNDO_VERDICT))
            self.verdicts.pop()

    def close(self) -> None:
        self._file.close()

    def _lock(self) -> None:
        if not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
            raise InputError("a journal must be a regular file")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("another run holds this journal; stop that run or name a new file") from None

    def _read(self) -> None:
        # The size has no limit, since a run must be able to resume from all that it wrote.
        with open(self._file.fileno(), "rb", closefd=False) as file:
            file.seek(0)
            first = file.readline(limits.FILE_BYTES)
            if not first.endswith(b"\n") and self._written.startswith(_upgraded(first)):
                return
            _check_header(first, self._problem)
            self._header, self._end = first, len(first)
            for number, line in enumerate(file, 2):
                if line.endswith(b"\n"):
                    self._replay(line, number)
                    self._end += len(line)

    def _replay(self, line: bytes, number: int) -> None:
        for data in _values(line, number):
            with at(f"line {number}"):
                if data == UNDO_VERDICT:
                    _take_back(self.verdicts)
                elif isinstance(data, dict) and "rule" in data:
                    self.verdicts.append(schema.convert(migrations.verdict(data, self._subject), Verdict))
                elif self._problem and data == UNDO:
                    _take_back(self.entries)
                elif self._problem:
                    record = schema.convert(data, AnswerRecord)
                    self.entries.append(Entry(self._problem.encode(record.assignment), record.answer))

    def _start(self) -> None:
        self._write(self._written)
        with writing(self._path):  # a new file's name is on disk only once its folder is
            folder = os.open(os.path.dirname(os.path.realpath(self._path)), os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _write(self, line: bytes) -> None:
        with writing(self._path):
            self._file.truncate(self._end)
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
            os.fsync(self._file.fileno())
        self._end += len(line)


def _take_back(answers: list[Any]) -> None:
    if not answers:
        raise InputError("there is no answer to take back")
    answers.pop()


def _line(record: object) -> bytes:
    text = json.dumps(msgspec.to_builtins(record), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def _values(line: bytes, number: int) -> list[Any]:
    return [value for _, value in json_values(line.decode("utf-8-sig", "replace").rstrip(), number)]


def _upgraded(header: bytes) -> bytes:
    return re.sub(rb'("version"\s*:\s*)1\b', rb"\g<1>2", header, count=1)


def _header(problem: Problem) -> bytes:
    variables = {each.name: schema.variable_record(each) for each in problem.variables}
    return _line(HeaderRecord(FORMAT, VERSION, {} if isinstance(problem, Period) else variables))


def _check_header(line: bytes, problem: Problem | None) -> None:
    values = _values(line, 1) if FORMAT.encode() in line and line.endswith(b"\n") else []
    if len(values) != 1 or not isinstance(values[0], dict) or values[0].get("format") != FORMAT:
        raise InputError("it is not a journal (line 1 is not a journal's header); name a new file")
    with at("line 1"):
        schema.check_version(values[0].get("version"), VERSION)
        records = schema.convert(values[0], HeaderRecord).variables
        recorded = {name: schema.read_variable(name, record) for name, record in records.items()}
    if problem and (cause := _difference(recorded, {each.name: each for each in problem.variables})):
        raise InputError(f"it is the journal of another problem: {cause}; name a new file")


def _difference(recorded: Mapping[str, Variable], current: Mapping[str, Variable]) -> str | None:
    """Why the answers about the recorded variables do not hold for the current ones."""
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

"""A program as the oracle."""

import json
import shlex
from contextlib import suppress
from tempfile import NamedTemporaryFile
from typing import Self

from conacq import OracleError
from conacq.problems.instance import Assignment
from conacq_cli.process import Flood, Process
from conacq_cli.signals import undisturbed

ANSWERS = {b"yes": True, b"no": False}
FAREWELL = 1.0  # seconds for the program to exit by itself after the last question
TAIL_LINES = 3


class Program:
    """Puts questions to a shell command. Leaving the ``with`` block ends every process that it started.

    Parameters
    ----------
    command
        It is started once and reads one JSON assignment a line or, if it contains ``{}``, it is run for each
        question with a JSON file's path there. It prints ``yes`` or ``no``.
    timeout
        The seconds that one answer may take.
    """

    def __init__(self, command: str, timeout: float) -> None:
        self._command = command
        self._timeout = timeout
        self._process: Process | None = None

    def __call__(self, question: Assignment) -> bool:
        line = json.dumps(question).encode() + b"\n"
        try:
            return self._ask_by_file(line) if "{}" in self._command else self._ask_by_pipe(line)
        except Flood as flood:
            raise self._failure(f"flooded its {flood} stream instead of answering yes or no") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and self._process:
                self._dismiss(self._process)
        finally:
            self._kill()

    def _ask_by_pipe(self, line: bytes) -> bool:
        process = self._process or self._start(self._command)
        process.send(line)
        if not process.wait(self._timeout, lambda output: b"\n" in output):
            raise self._late("; after each answer it must end the line and flush its output")
        answer = self._answer(process)
        if process.unread >= len(line):
            raise self._failure("answered without reading the question; to get a file's path instead, use {}")
        return answer

    def _ask_by_file(self, line: bytes) -> bool:
        with NamedTemporaryFile(prefix="conacq-", suffix=".json", buffering=0) as file:
            file.write(line)
            process = self._start(self._command.replace("{}", shlex.quote(file.name)))
            process.end_input()
            if not process.wait(self._timeout):
                raise self._late("; it must print its answer and exit")
        answer = self._answer(process)
        if process.status != 0 and (answer or process.status != 1):
            raise self._failure(f"{_ending(process)} after its answer")
        self._kill()
        return answer

    def _answer(self, process: Process) -> bool:
        printed, process.output = process.output, b""
        if (answer := ANSWERS.get(printed.strip().lower())) is not None:
            return answer
        if printed:
            text = printed.decode(errors="replace").strip()
            more = "..." if len(text) > 60 else ""
            raise self._failure(f"printed {text[:60]!r}{more}, not just yes or no")
        raise self._failure(f"{_ending(process)} without answering")

    def _dismiss(self, process: Process) -> None:
        """Let the program finish. An answer left over means that the others were out of step."""
        process.end_input()
        with suppress(Flood):
            process.wait(FAREWELL)
        if any(line.strip() in ANSWERS for line in process.output.lower().splitlines()):
            raise self._failure("gave more answers than there were questions, so none can be relied on")

    def _start(self, command: str) -> Process:
        with undisturbed():
            self._process = Process(command)
        return self._process

    def _kill(self) -> None:
        with undisturbed():
            if self._process:
                self._process.kill()
                self._process = None

    def _late(self, hint: str) -> OracleError:
        return self._failure(f"gave no answer within {self._timeout:g} s (--oracle-timeout){hint}")

    def _failure(self, what: str) -> OracleError:
        tail = self._process.tail.decode(errors="replace") if self._process else ""
        lines = [line.strip() for line in tail.splitlines() if line.strip(" ^~")]
        ending = " | ".join(lines[-TAIL_LINES:])[-300:]
        return OracleError(f"the oracle {what}" + (f". Its error stream ends: {ending}" if ending else ""))


def _ending(process: Process) -> str:
    status = process.status or 0
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

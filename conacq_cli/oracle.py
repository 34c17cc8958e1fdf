"""A program as the oracle, within bounds of time and memory."""

import copy
import json
import math
import os
import select
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from subprocess import PIPE
from tempfile import NamedTemporaryFile
from typing import Self

from conacq import OracleError, Problem
from conacq.problems.instance import Assignment
from conacq.solving.cpsat import OutOfTime, cancellable, check_deadline, deadline
from conacq_cli.signals import undisturbed

_ANSWERS = {b"yes": True, b"no": False}
_MOST_BYTES = {"output": 2**12, "error": 2**26}  # for one question
_TICK = 0.02  # seconds between looks at whether the program has exited
_FAREWELL = 1.0  # seconds for it to exit by itself after the last question


class Program:
    """Puts questions to a shell command. Leaving the ``with`` block ends every process that it started.

    The command is started once and reads one JSON assignment a line or, if it contains ``{}``, it is run for
    each question with a JSON file's path there. It has `timeout` seconds to print ``yes`` or ``no``.
    A wait past the `end` of the whole run raises `OutOfTime`.
    """

    def __init__(self, command: str, timeout: float, end: float = math.inf) -> None:
        self._command, self._timeout, self._end = command, timeout, end
        self._child: _Child | None = None

    def __call__(self, question: Assignment) -> bool:
        line = json.dumps(question).encode() + b"\n"
        try:
            with deadline(self._end):
                return self._ask_by_file(line) if "{}" in self._command else self._ask_by_pipe(line)
        except OutOfTime:
            self._kill()  # Its late answer would be taken for one too many.
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Let the program finish. An answer left over means that the others were out of step."""
        try:
            if kind is None and (child := self._child):
                child.input.close()
                with suppress(OracleError):
                    child.serve(b"", _FAREWELL)
                if any(line.strip() in _ANSWERS for line in child.output.lower().splitlines()):
                    raise child.failure(
                        "gave more answers than there were questions, so none can be relied on"
                    )
        finally:
            self._kill()

    def _ask_by_pipe(self, line: bytes) -> bool:
        child = self._child or self._start(self._command)
        hint = "after each answer it must end the line and flush its output"
        unsent = child.serve(line, self._timeout, hint, lambda output: b"\n" in output)
        import fcntl  # Windows has neither, and `learn` must load there without an oracle.
        import termios

        answer, waiting = child.answer(), fcntl.ioctl(child.input, termios.FIONREAD, bytes(4))
        if unsent + int.from_bytes(waiting, sys.byteorder) >= len(line):
            raise child.failure("answered without reading the question; to get a file's path instead, use {}")
        return answer

    def _ask_by_file(self, line: bytes) -> bool:
        with NamedTemporaryFile(prefix="conacq-", suffix=".json", buffering=0) as file:
            file.write(line)
            child = self._start(self._command.replace("{}", shlex.quote(file.name)))
            child.input.close()
            child.serve(b"", self._timeout, "it must print its answer and exit")
        answer = child.answer()
        if child.returncode != 0 and (answer or child.returncode != 1):
            raise child.failure(f"{child.ending()} after its answer")
        self._kill()
        return answer

    @undisturbed()
    def _start(self, command: str) -> "_Child":
        self._child = _Child(command)
        return self._child

    @undisturbed()
    def _kill(self) -> None:
        if self._child:
            # The block closes the pipes and reaps the child. macOS refuses to signal a group of zombies.
            with self._child, suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child = None


@contextmanager
def copies(program: Program, count: int) -> Iterator[tuple[Callable[[Assignment], bool], Executor | None]]:
    """So many runs of a program side by side, as one oracle and the threads, if several, to call it on."""
    idle, stop = SimpleQueue[Program](), threading.Event()

    def oracle(question: Assignment) -> bool:
        own = idle.get()
        try:
            with cancellable(stop):
                return own(question)
        finally:
            idle.put(own)

    with ExitStack() as stack:
        for _ in range(count):
            idle.put(stack.enter_context(copy.copy(program)))
        threads = stack.enter_context(ThreadPoolExecutor(count)) if count > 1 else None
        stack.callback(stop.set)
        yield oracle, threads


def with_data(oracle: Callable[[Assignment], bool]) -> Callable[[Problem, Assignment], bool]:
    """The oracle for several instances, whose data goes with each question."""
    return lambda problem, asked: oracle({"data": dict(problem.data), **asked} if problem.data else asked)


class _Child(subprocess.Popen[bytes]):
    """A command in a session of its own, so that one signal reaches its descendants too."""

    def __init__(self, command: str) -> None:
        super().__init__(command, 0, stdin=PIPE, stdout=PIPE, stderr=PIPE, shell=True, start_new_session=True)
        assert self.stdin and self.stdout and self.stderr
        os.set_blocking(self.stdin.fileno(), False)
        self.input, self._open = self.stdin, {self.stdout.fileno(): "output", self.stderr.fileno(): "error"}
        self.output = self._tail = b""

    def serve(
        self, unsent: bytes, seconds: float, hint: str = "", done: Callable[[bytes], bool] = lambda _: False
    ) -> int:
        """Write and read until the output is `done` or the process exits. Return how much was not sent."""
        end, room, listens = time.monotonic() + seconds, dict(_MOST_BYTES), True
        while not done(self.output):
            check_deadline()
            exited, writers = self.poll() is not None, [self.input.fileno()] if unsent and listens else []
            if time.monotonic() > end and not exited:
                raise self.failure(f"gave no answer within {seconds:g} s (--oracle-timeout); {hint}")
            wait = _TICK if (self._open or writers) and not exited else 0
            readable, writable, _ = select.select(self._open, writers, [], wait)
            if exited and not readable:
                break
            if not self._open and not writers:
                with suppress(subprocess.TimeoutExpired):
                    self.wait(_TICK)
            try:
                unsent = unsent[os.write(writable[0], unsent) :] if writable else unsent
            except BrokenPipeError:
                listens = False
            for descriptor in readable:
                stream, data = self._open[descriptor], os.read(descriptor, 2**16)
                if not data:
                    del self._open[descriptor]
                elif stream == "output":
                    self.output += data
                else:
                    self._tail = (self._tail + data)[-1024:]
                room[stream] -= len(data)
                if room[stream] < 0:
                    raise self.failure(f"flooded its {stream} stream instead of answering yes or no")
        return len(unsent)

    def answer(self) -> bool:
        """Take what it has printed, which must be yes or no."""
        printed, self.output = self.output, b""
        if (answer := _ANSWERS.get(printed.strip().lower())) is not None:
            return answer
        if not printed:
            raise self.failure(f"{self.ending()} without answering")
        text = printed.decode(errors="replace").strip()
        raise self.failure(f"printed {text[:60]!r}{'...' if len(text) > 60 else ''}, not just yes or no")

    def ending(self) -> str:
        status = self.poll() or 0
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def failure(self, what: str) -> OracleError:
        lines = [
            line.strip() for line in self._tail.decode(errors="replace").splitlines() if line.strip(" ^~")
        ]
        ending = " | ".join(lines[-3:])[-300:]
        return OracleError(f"the oracle {what}" + (f". Its error stream ends: {ending}" if ending else ""))

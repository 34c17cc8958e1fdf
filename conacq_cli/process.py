"""A shell command that is talked to through pipes, within bounds of time and memory."""

import fcntl
import os
import selectors
import signal
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress

OUTPUT_BYTES = 2**12
ERROR_BYTES = 2**26  # between one `send` and the next
TAIL_BYTES = 2**10
TICK = 0.02  # seconds between looks at whether the process has exited


class Flood(Exception):
    """The process wrote too much. The argument names the stream."""


class Process:
    """The command runs in a session of its own, so that `kill` reaches its descendants too.

    `output` holds what it has printed and nobody has taken yet, and `tail` the end of its error stream.
    """

    def __init__(self, command: str) -> None:
        self._child = subprocess.Popen(
            command,
            shell=True,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self._stdin, self._stdout, self._stderr = self._child.stdin, self._child.stdout, self._child.stderr
        os.set_blocking(self._stdin.fileno(), False)
        self._pipes = selectors.DefaultSelector()
        self._pipes.register(self._stdout, selectors.EVENT_READ)
        self._pipes.register(self._stderr, selectors.EVENT_READ)
        self.output = self.tail = self._unsent = b""
        self._error_bytes = 0

    @property
    def status(self) -> int | None:
        """The exit status, minus the signal's number if one killed it, or None while it runs."""
        return self._child.poll()

    @property
    def unread(self) -> int:
        """How many of the bytes given to `send` the process has not read."""
        waiting = fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4))
        return len(self._unsent) + int.from_bytes(waiting, sys.byteorder)

    def send(self, data: bytes) -> None:
        """Queue input, which `wait` writes as the process takes it."""
        if self._stdin not in self._pipes.get_map():
            self._pipes.register(self._stdin, selectors.EVENT_WRITE)
        self._unsent += data
        self._error_bytes = 0

    def end_input(self) -> None:
        if self._stdin in self._pipes.get_map():
            self._pipes.unregister(self._stdin)
        self._stdin.close()

    def wait(self, seconds: float, done: Callable[[bytes], bool] = lambda _: False) -> bool:
        """Serve the pipes until `done(output)` or the process exits. False if the time runs out first."""
        deadline = time.monotonic() + seconds
        while not done(self.output):
            exited = self.status is not None
            if not self._pipes.get_map():
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(TICK)
                ready = []
            else:
                ready = self._pipes.select(0 if exited else min(seconds, TICK))
            for key, _ in ready:
                self._write() if key.fileobj is self._stdin else self._read(key.fd)
            if exited and not ready:
                break
            if time.monotonic() > deadline:
                return exited or done(self.output)
        return True

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self._child.pid, signal.SIGKILL)
        self._pipes.close()
        with self._child:  # closes the pipes and reaps the child
            pass

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BrokenPipeError:
            self._pipes.unregister(self._stdin)
        else:
            if not self._unsent:
                self._pipes.unregister(self._stdin)

    def _read(self, descriptor: int) -> None:
        data = os.read(descriptor, 2**16)
        if not data:
            self._pipes.unregister(descriptor)
        elif descriptor == self._stdout.fileno():
            self.output += data
            if len(self.output) > OUTPUT_BYTES:
                raise Flood("output")
        else:
            self.tail = (self.tail + data)[-TAIL_BYTES:]
            self._error_bytes += len(data)
            if self._error_bytes > ERROR_BYTES:
                raise Flood("error")

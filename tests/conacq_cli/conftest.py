import io
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from conacq_cli import main


@pytest.fixture
def wait_for():
    """Wait until a condition holds. The bound only keeps a broken test from hanging."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def wait_until_gone(wait_for):
    """Wait until the process whose id is in a file has ended."""

    def gone(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] in ("", "Z")

    return lambda path: wait_for(lambda: gone(path.read_text().strip()))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working directory with a copy of examples/, where `python` and `conacq` are those under test."""
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path


@pytest.fixture
def conacq(folder, capsys):
    """Run a command line in this process."""

    def run(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def start(folder):
    """Start a command line in a process of its own."""
    started = []

    def run(line, **streams):
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "conacq_cli", *shlex.split(line)]
        started.append(subprocess.Popen(command, **piped | streams))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


class Terminal:
    """The other end of a pseudo-terminal on which the command runs."""

    def __init__(self, start, line):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.process = start(line, stdin=self.slave, stdout=self.slave, stderr=self.slave)

    def read(self):
        """The text up to the next prompt or the exit, without colour."""
        data = b""
        while not data.endswith(b"> "):
            exited = self.process.poll() is not None
            if select.select([self.master], [], [], 0.02)[0]:
                data += os.read(self.master, 4096)
            elif exited:
                break
        return re.sub(r"\x1b\[[\d;]*m|\r", "", data.decode())

    def press(self, key):
        os.write(self.master, key.encode())
        return self.read()

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)


@pytest.fixture
def open_terminal(start):
    opened = []
    yield lambda line: opened.append(Terminal(start, line)) or opened[-1]
    for each in opened:
        os.close(each.master)
        os.close(each.slave)


@pytest.fixture
def with_input(conacq, monkeypatch):
    """Run a command line with some lines of input."""

    def run(line, lines):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
        return conacq(line)

    return run

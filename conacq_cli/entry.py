"""Run a command line, and turn the way it ends into an exit status."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import typer
from typer.main import get_command

from conacq_cli.commands import app
from conacq_cli.signals import Interrupted, interruptible


def main(arguments: Sequence[str] | None = None) -> int:
    """Run ``conacq`` with these arguments, or the process's own, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with interruptible():
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
            sys.stdout.flush()
        return status
    except Interrupted as interruption:
        return _end(interruption.exit_status, "interrupted; the run is incomplete")
    except typer.TyperException as error:
        return _end(2, f"error: {' '.join(error.format_message().split())} (see --help)")
    except OSError as error:
        return _end(2, f"error: {error.filename or 'cannot write the output'}: {error.strerror or error}")
    except Exception as error:
        from conacq import InputError, OracleError

        if isinstance(error, InputError | OracleError):
            return _end(2, f"error: {error}")
        raise


def _run(arguments: list[str]) -> int:
    """Typer's own runner is not used: it exits with status 1, a verdict, when a pipe is closed."""
    command = get_command(app)
    try:
        with command.make_context("conacq", arguments or ["--help"]) as context:
            return int(command.invoke(context) or 0)
    except typer.Exit as request:
        return request.exit_code if arguments else 2


def _end(status: int, message: str) -> int:
    if not message.isprintable():  # the library takes a second to import, so only then
        from conacq.problems.places import one_line

        message = one_line(message)
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        print(f"conacq: {message}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # or the interpreter would try again, and complain, as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status

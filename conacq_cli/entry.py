"""Run a command line, and turn the way it ends into an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer
from typer.main import get_command

from conacq_cli.commands.learn import learn
from conacq_cli.commands.read import read
from conacq_cli.commands.serve import serve
from conacq_cli.commands.use import check, export, report, solve
from conacq_cli.signals import Interrupted, interruptible

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
)
for command in (serve, read, learn, check, solve, export, report):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"conacq {metadata.version('conacq')}")
        raise typer.Exit


@app.callback()
def conacq(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Learn a constraint model from examples and yes/no questions.

    Exit status: 0 done, 1 a negative verdict, 2 bad input or a failed oracle, 3 no solution found in time,
    130 interrupted.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run ``conacq`` with these arguments, or the process's own, and return its exit status."""
    gc.set_threshold(50_000)  # By default, the collector goes through the large libraries over and over.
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
    if not message.isprintable():  # The library takes a second to import, which a usage error is spared.
        from conacq.problems.places import one_line

        message = one_line(message)
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"conacq: {message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Otherwise the interpreter would try again, and complain, as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status

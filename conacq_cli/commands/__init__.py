"""The commands and their options. Each imports what it needs when it runs, so that --help is quick."""

from importlib import metadata
from typing import Annotated

from typer import Exit, Option, Typer

from conacq_cli.commands.learn import learn
from conacq_cli.commands.use import check, export, report, solve

app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"conacq {metadata.version('conacq')}")
        raise Exit


@app.callback()
def conacq(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Learn a constraint model from examples and yes/no questions.

    Exit status: 0 done, 1 a negative verdict, 2 bad input or a failed oracle, 3 no solution found in time,
    130 interrupted.
    """


for command in (learn, check, solve, export, report):
    app.command()(command)

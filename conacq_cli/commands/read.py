"""``conacq read``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from conacq_cli.commands import shared


def read(
    context: Context,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Rosters as CSV, TSV, xlsx, ods or xls.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save the columns date, person and duty.")
    ] = None,
    empty: Annotated[str | None, Option(metavar="CODE", help="A code for a day off.")] = None,
    leave: shared.Leave = None,
    shift: shared.Shift = None,
    cells: shared.Cells = None,
    sheet: shared.Sheet = None,
    cell_range: shared.CellRange = None,
    leave_out: shared.LeaveOut = None,
    keep: shared.Keep = None,
    people: shared.People = None,
    dates: shared.Dates = None,
    year: shared.Year = None,
    start: shared.Start = None,
) -> int:
    """Say how rosters are read, and what is left out of them."""
    from conacq import read_duties
    from conacq_cli import outputs

    outputs.check_outputs(files, output)
    found = read_duties(files, **shared.reading(context))
    if output:
        with outputs.replacing(output):
            found.save(output)
    print(found.summary)
    return 0

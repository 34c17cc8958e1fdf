"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

ROSTER_READING = (
    *("leave", "shift", "period", "cells", "sheet", "cell_range", "leave_out", "keep", "people"),
    *("dates", "year", "start", "holidays"),
)
_READING = ("layout", "shape", "headings", "empty", "label_column", "after", *ROSTER_READING)


def seconds(value: float | None) -> float | None:
    """Refuse a duration that is not positive."""
    if value is not None and not value > 0:
        raise BadParameter("it must be a positive number of seconds")
    return value


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not False and value not in (None, ())}


def reading(context: Context, **files: Any) -> dict[str, Any]:
    """Those options of a command that say how its files are read, and the `files` that go with them."""
    options = given(**{name: context.params.get(name) for name in _READING}, **files)
    if (shape := options.get("shape")) is not None:
        try:
            options["shape"] = [int(length) for length in re.split("[x×,]", shape.lower())]
        except ValueError:
            raise BadParameter(f"--shape takes lengths such as 81 or 9x9, not {shape!r}") from None
    return options


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `conacq learn -o` saved.")]
Layout = Annotated[str | None, Option(metavar="rows|grid", help="A table has one example a row, or a grid.")]
Shape = Annotated[str | None, Option(metavar="9x9", help="The shape of the one array that an example is.")]
Headings = Annotated[str | None, Option(metavar="WHICH", help="A table's: rows, columns, both or none.")]
Empty = Annotated[str | None, Option(metavar="VALUE", help="What an empty cell means; null for unfilled.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The column that marks solutions, or none.")]
Leave = Annotated[list[str] | None, Option(metavar="CODE", help="A roster's code for leave. Repeatable.")]
Shift = Annotated[list[str] | None, Option(metavar="CODE", help="A code that is a shift, not leave or off.")]
Cells = Annotated[str | None, Option(metavar="codes|names", help="What a roster's cells hold.")]
Sheet = Annotated[list[str] | None, Option(metavar="NAME", help="Read only this sheet. Repeatable.")]
CellRange = Annotated[str | None, Option("--range", metavar="B3:AG20", help="Read only these cells.")]
LeaveOut = Annotated[
    list[str] | None,
    Option(metavar="HEADING", help="A row or column with no duties; or its number or letter."),
]
Keep = Annotated[list[str] | None, Option(metavar="HEADING", help="A row or column that does hold duties.")]
People = Annotated[list[str] | None, Option(metavar="COLUMN", help="The column that names the people.")]
Dates = Annotated[str | None, Option(metavar="day-first|month-first", help="How 4/3/2025 is meant.")]
Year = Annotated[int | None, Option(metavar="N", help="The year, if the roster has none.")]
Start = Annotated[str | None, Option(metavar="DATE", help="The first date, if the roster has no month.")]
Seed = Annotated[int | None, Option(metavar="N", min=0, help="The seed of all random choices; 0 by default.")]
InstanceFile = Annotated[
    Path | None, Argument(metavar="[INSTANCE]", help="A draft to fill in, a PTHG21 file or a TOML problem.")
]
After = Annotated[Path | None, Option(metavar="HISTORY", help="The rosters just before, to carry on from.")]
Data = Annotated[list[Path] | None, Option(metavar="FILE", help="Data in place of the model's. Repeatable.")]
Minimize = Annotated[str | None, Option(metavar="TERM", help="A term to make least, such as 'Sum(x)'.")]
Maximize = Annotated[str | None, Option(metavar="TERM", help="A term to make greatest.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", callback=seconds, help="Stop after this long.")]

"""A run of ``conacq solve``."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from conacq import InputError, Model
from conacq.files.storage import at
from conacq.problems.expression import EMPTY
from conacq_cli.carrying import carried, one_target, warnings_as_remarks
from conacq_cli.tables import as_csv
from conacq_cli.terminal import remark, screen

NO_SOLUTION, NONE_FOUND_YET = 1, 3


def solve_instance(
    path: Path, instance: Path | None, reading: Mapping[str, Any], options: Mapping[str, Any], table: bool
) -> int:
    """Print a solution of the model in `path`, and return the exit status. `options` go to `Model.solve`."""
    model = Model.load(path)
    with warnings_as_remarks():
        target = one_target(model, instance, reading)
        if len(target.assignments) > 1:
            raise InputError(
                f"{instance}: it holds {len(target.assignments):,} assignments; give one to fill in"
            )
        given, model = None, carried(model, target)
        for source, draft in target.assignments.items():
            with at(source):
                given = draft if (model.problem.encode(draft) != EMPTY).any() else None
    try:
        with _searching(options.get("time_limit")):
            solution = model.solve(given=given, **options)
    except TimeoutError as error:
        more = "" if "workers" in options else ", or --all-cores"
        remark(f"{path}: {error}; try a longer --time-limit or another --seed{more}")
        return NONE_FOUND_YET
    if solution is None:
        where = f" that keeps the filled cells of {instance}" if given else f" for {target.path}"
        remark(f"{path} has no solution{where if target.path else ''}")
        return NO_SOLUTION
    if table:
        print(as_csv(model.problem, solution), end="")
    else:
        print(json.dumps(solution, ensure_ascii=False))
    return 0


def _searching(limit: float | None) -> Progress:
    """A spinner and a clock on a terminal, and nothing elsewhere."""
    console = screen()
    text = "Searching" if limit is None else f"Searching for at most {limit:g} s"
    columns = SpinnerColumn(), text, TimeElapsedColumn()
    display = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    display.add_task(text, total=None)
    return display

"""A run of ``conacq solve``."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from conacq import InputError, Model
from conacq.files.storage import at, replace_text
from conacq.problems.expression import EMPTY
from conacq_cli.carrying import carried, one_target, warnings_as_remarks
from conacq_cli.tables import as_csv, save_table
from conacq_cli.terminal import remark, screen

NO_SOLUTION, NONE_FOUND_YET = 1, 3


def solve_instance(
    model: Model,
    path: Path,
    instance: Path | None,
    reading: Mapping[str, Any],
    options: Mapping[str, Any],
    table: bool,
    output: Path | None,
) -> int:
    """Write a solution of the model in `path`, and return the exit status. `options` go to `Model.solve`."""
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
    with searching(options.get("time_limit")):
        solution = model.solve(given=given, **options)
    if solution is None:
        where = f" that keeps the filled cells of {instance}" if given else f" for {target.path}"
        remark(f"{path} has no solution{where if target.path else ''}")
        return NO_SOLUTION
    if output and output.suffix.lower() != ".json":
        save_table(model.problem, solution, output)
    elif output:
        replace_text(output, json.dumps(solution, ensure_ascii=False) + "\n")
    else:
        print(
            as_csv(model.problem, solution) if table else json.dumps(solution, ensure_ascii=False) + "\n",
            end="",
        )
    return 0


def searching(limit: float | None) -> AbstractContextManager[object]:
    """A spinner and a clock on a terminal, and nothing elsewhere."""
    console = screen()
    text = "Searching" if limit is None else f"Searching for at most {limit:g} s"
    columns = SpinnerColumn(), text, TimeElapsedColumn()
    display = Progress(*columns, console=console, transient=True)
    display.add_task(text, total=None)
    return display if console.is_terminal else nullcontext()

"""A run of ``conacq solve``."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from conacq import InputError, Model
from conacq.completion.drafts import Draft
from conacq.files.solutions import SUFFIXES, write_solution
from conacq.files.storage import FilePath, at
from conacq.formulas.term import EMPTY
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.rosters.history import spread
from conacq.rosters.period import Period
from conacq.solving.cpsat import OutOfTime, deadline
from conacq_cli.instances import carried, one_target
from conacq_cli.terminal import remark, screen, warnings_as_remarks

NO_SOLUTION, NONE_FOUND_YET = 1, 3
_HABITS_NAMED = 3
_CLASH_SECONDS = 60


def solve_instance(
    path: Path,
    instance: Path | None,
    reading: Mapping[str, Any],
    options: Mapping[str, Any],
    repairing: bool,
    table: bool,
    output: Path | None,
) -> int:
    """Write a solution of the model in `path`, and return the exit status. `options` go to `Model.solve`."""
    model = Model.load(path)
    is_roster = isinstance(model.problem, Period)
    if is_roster and output and output.suffix.lower() not in SUFFIXES:
        raise InputError(f"{output}: a roster is written as {listed(SUFFIXES, 'or')}")
    draft = instance if instance and instance.suffix.lower() not in (".json", ".jsonl", ".toml") else None
    table = (
        output.suffix.lower() != ".json"
        if output
        else table or (is_roster and bool(draft or "after" in reading))
    )
    with warnings_as_remarks():
        target = one_target(model, instance, reading, full=repairing, following=table)
        if len(target.assignments) > 1 or (repairing and not target.assignments):
            wanted = "mend" if repairing else "fill in"
            raise InputError(
                f"{instance}: it holds {len(target.assignments):,} assignments; give one to {wanted}"
            )
        model, (source, given) = carried(model, target), next(iter(target.assignments.items()), ("", {}))
    with warnings_as_remarks(), searching(options.get("time_limit")), at(source) if source else nullcontext():
        solution = model.repair(given, **options) if repairing else model.solve(given=given, **options)
    if solution is None:
        _explain(model, given, repairing, target.path or path)
        return NO_SOLUTION
    print(write_solution(target.problem, solution, output, table, draft), end="")
    for line in _description(model, given if repairing else None, solution):
        remark(line)
    if output and is_roster:
        remark(f"Wrote {output}")
    return 0


def _explain(model: Model, given: Assignment, repairing: bool, source: FilePath) -> None:
    noun, lines = "roster" if isinstance(model.problem, Period) else "solution", []
    with suppress(OutOfTime), deadline(time.monotonic() + _CLASH_SECONDS), searching(None):
        lines = model.clash(given, repairing)
    remark(f"There is no {noun} for {source}.{' These cannot all hold:' if lines else ''}")
    for line in lines:
        remark(f"  {line}")
    if not repairing and not Draft.of(model.problem, given).open.any():
        remark("It has no empty cell. To let filled ones change, add --repair.")


def _description(model: Model, repaired: Assignment | None, solution: Assignment) -> Iterator[str]:
    """What a repair has changed, how a roster shares out the work, and where habits are not kept."""
    problem, values = model.problem, model.problem.encode(solution)
    if repaired:
        before = problem.encode(repaired)
        changed = np.flatnonzero((before != values) & (before != EMPTY)).tolist()
        yield f"Changed {counted(len(changed), 'cell')}{':' if changed else '.'}"
        for index in changed:
            cell = problem.cells[index]
            old, new = (
                cell.variable.written(problem.value(cell, int(own[index]))) for own in (before, values)
            )
            yield f"  {problem.place([index])}: {old} becomes {new}"
    if isinstance(problem, Period):
        table = spread(problem, values, [*model.rules, *model.soft])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        yield "The least and the most that one person has:"
        yield from ("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    for fault in model.faults(solution, model.habits)[:_HABITS_NAMED]:
        yield f"{fault.place}: is against the habit {fault.explanation}"


def searching(limit: float | None) -> AbstractContextManager[object]:
    """A spinner and a clock on a terminal, and nothing elsewhere."""
    console = screen()
    text = "Searching" if limit is None else f"Searching for at most {limit:g} s"
    columns = SpinnerColumn(), text, TimeElapsedColumn()
    display = Progress(*columns, console=console, transient=True)
    display.add_task(text, total=None)
    return display if console.is_terminal else nullcontext()

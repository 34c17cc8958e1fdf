"""The commands that use a saved model."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from conacq_cli.commands import shared


def check(
    context: Context,
    model: shared.ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Assignments, in any format of examples.")],
    problem: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of their domains, data and known constraints.")
    ] = None,
    data: shared.Data = None,
    layout: shared.Layout = None,
    shape: shared.Shape = None,
    headings: shared.Headings = None,
    empty: shared.Empty = None,
    label_column: shared.LabelColumn = None,
    after: shared.After = None,
    every_fault: Annotated[bool, Option("--all", help="List every fault.")] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE.xlsx", help="Copy a roster with its faults marked."),
    ] = None,
) -> int:
    """Judge assignments of any size, staff or dates, and name the rules that they break."""
    from conacq import Model
    from conacq.jobs.checking import Check
    from conacq.problems.places import counted
    from conacq_cli.outputs import check_outputs, replacing
    from conacq_cli.terminal import remark, say, warnings_as_remarks

    check_outputs([model, *files, after, *(data or [])], output)
    reading = shared.reading(context, problem_file=problem, data=data)
    with warnings_as_remarks():
        job = Check(Model.load(model), files, reading, output)
    all_valid = True
    for judgement in job.judgements():
        say(str(judgement))
        if every_fault:
            say(*(f"  {line}" for line in judgement.every_fault()))
        all_valid &= judgement.valid
    if output:
        with replacing(output):
            marked = job.mark()
        remark(f"Marked {counted(marked, 'fault')} in {output}")
    return int(not all_valid)


def solve(
    context: Context,
    model: shared.ModelFile,
    instance: shared.InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it as .csv, .xlsx or .json.")
    ] = None,
    after: shared.After = None,
    repair: Annotated[bool, Option("--repair", help="Change as few cells as it takes.")] = False,
    minimize: shared.Minimize = None,
    maximize: shared.Maximize = None,
    data: shared.Data = None,
    seed: shared.Seed = None,
    time_limit: shared.TimeLimit = None,
    all_cores: Annotated[
        bool, Option("--all-cores", help="Search on every core. The solution may differ from run to run.")
    ] = False,
    table: Annotated[bool, Option("--csv", help="Print a table for a spreadsheet.")] = False,
    layout: shared.Layout = None,
    shape: shared.Shape = None,
    headings: shared.Headings = None,
    empty: shared.Empty = None,
) -> int:
    """Find a solution, fill in a draft, or repair an assignment. A draft's filled cells are kept."""
    from conacq import Model
    from conacq.jobs.solving import Request
    from conacq_cli.grids import aligned
    from conacq_cli.outputs import check_outputs, replacing
    from conacq_cli.terminal import progress, remark, warnings_as_remarks

    if repair and instance is None:
        raise BadParameter("--repair needs the roster or the assignment to mend")
    check_outputs([model, instance, after, *(data or [])], output)
    with warnings_as_remarks():
        job = Request(Model.load(model), instance, shared.reading(context, data=data), repair, table, output)
    workers = os.cpu_count() if all_cores else None
    options = shared.given(
        seed=seed, time_limit=time_limit, workers=workers, minimize=minimize, maximize=maximize
    )
    title = f"Searching for at most {time_limit:g} s" if time_limit else "Searching"
    try:
        with warnings_as_remarks(), progress(title):
            solution = job.solve(**options)
            refusal = list(job.refusal(time_limit)) if solution is None else []
    except TimeoutError as error:
        more = "" if all_cores else ", or --all-cores"
        remark(f"{model}: {error}; try a longer --time-limit or another --seed{more}")
        return 3
    if solution is None:
        remark(*refusal)
        if path := job.nearest_path:
            with replacing(path):
                remark(*job.write_nearest(path, seed or 0))
        return 1
    with replacing(output):
        print(job.write(solution), end="")
    remark(*job.outcome(solution))
    if spread := job.spread(solution):
        remark("The least and the most that one person has:", *(f"  {line}" for line in aligned(spread, 3)))
    remark(*job.against_habits(solution))
    if output:
        remark(f"Wrote {output}")
    return 0


def export(
    model: shared.ModelFile,
    to: Annotated[str, Option(metavar="FORMAT", help="minizinc, cpmpy, ortools, xcsp3, or dzn for data.")],
    instance: shared.InstanceFile = None,
    after: shared.After = None,
    data: shared.Data = None,
    parameters: Annotated[bool, Option("--parameters", help="Leave the sizes and the data open.")] = False,
    minimize: shared.Minimize = None,
    maximize: shared.Maximize = None,
) -> None:
    """Print the model in another solver's language."""
    from conacq import Model
    from conacq.jobs.instances import carried, one_target
    from conacq_cli.terminal import warnings_as_remarks

    loaded = Model.load(model)
    with warnings_as_remarks():
        target = one_target(loaded, instance, shared.given(after=after, data=data))
        text = carried(loaded, target).export(to, parameters, minimize=minimize, maximize=maximize)
    print(text, end="")


def report(
    model: shared.ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the page.")],
) -> None:
    """Write the rules and their evidence as one HTML page."""
    from conacq import Model
    from conacq.files import replace_text
    from conacq_cli.outputs import check_outputs, check_suffix, replacing
    from conacq_cli.terminal import remark
    from conacq_web.report import page

    check_outputs([model], output)
    check_suffix(output, "the report", ".html")
    with replacing(output):
        replace_text(output, page(Model.load(model)))
    remark(f"Wrote {output}")

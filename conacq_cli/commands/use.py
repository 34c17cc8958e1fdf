"""The commands that use a saved model."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from conacq_cli.commands.options import (
    After,
    Empty,
    Headings,
    InstanceFile,
    LabelColumn,
    Layout,
    ModelFile,
    OtherData,
    Seed,
    Shape,
    TimeLimit,
    axes,
    given,
)


def check(
    model: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Assignments, in any format of examples.")],
    problem: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of their domains, data and known constraints.")
    ] = None,
    data: OtherData = None,
    layout: Layout = None,
    shape: Shape = None,
    headings: Headings = None,
    empty: Empty = None,
    label_column: LabelColumn = None,
    after: After = None,
    every_fault: Annotated[bool, Option("--all", help="List every fault.")] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE.xlsx", help="Copy a roster, with its faults marked."),
    ] = None,
) -> int:
    """Judge assignments of any size, staff or dates, and name the rules that they break."""
    from conacq import Model
    from conacq_cli.checking import check_files
    from conacq_cli.outputs import check_outputs

    reading = given(
        layout=layout, shape=axes(shape), headings=headings, empty=empty, label_column=label_column
    )
    reading |= given(problem_file=problem, data=data, after=after)
    check_outputs([model, *files, *filter(None, [after])], output)
    return int(not check_files(Model.load(model), files, reading, every_fault, output))


def solve(
    model: ModelFile,
    instance: InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it as .csv, .xlsx or .json.")
    ] = None,
    after: After = None,
    repair: Annotated[
        bool, Option("--repair", help="Change as few cells of the INSTANCE as it takes.")
    ] = False,
    data: OtherData = None,
    seed: Seed = None,
    time_limit: TimeLimit = None,
    all_cores: Annotated[
        bool, Option("--all-cores", help="Search on every core. The solution may differ from run to run.")
    ] = False,
    table: Annotated[bool, Option("--csv", help="Print a table for a spreadsheet.")] = False,
    layout: Layout = None,
    shape: Shape = None,
    headings: Headings = None,
    empty: Empty = None,
) -> int:
    """Find a solution, or fill in a draft. The filled cells of an INSTANCE are kept."""
    from conacq_cli.outputs import check_outputs
    from conacq_cli.solving import NONE_FOUND_YET, solve_instance
    from conacq_cli.terminal import remark

    if repair and instance is None:
        raise BadParameter("--repair needs the roster or the assignment to mend")
    reading = given(data=data, after=after, layout=layout, shape=axes(shape), headings=headings, empty=empty)
    options = given(seed=seed, time_limit=time_limit, workers=os.cpu_count() if all_cores else None)
    check_outputs([model, *filter(None, [instance, after]), *(data or [])], output)
    try:
        return solve_instance(model, instance, reading, options, repair, table, output)
    except TimeoutError as error:
        more = "" if all_cores else ", or --all-cores"
        remark(f"{model}: {error}; try a longer --time-limit or another --seed{more}")
        return NONE_FOUND_YET


def export(
    model: ModelFile,
    to: Annotated[
        str, Option(metavar="FORMAT", help="minizinc, cpmpy, ortools, xcsp3, or dzn for the data.")
    ],
    instance: InstanceFile = None,
    data: OtherData = None,
    parameters: Annotated[
        bool, Option("--parameters", help="Leave the sizes and the data open, for any instance.")
    ] = False,
) -> None:
    """Print the model in another solver's language."""
    from conacq import Model
    from conacq_cli.instances import carried, one_target
    from conacq_cli.terminal import warnings_as_remarks

    loaded = Model.load(model)
    with warnings_as_remarks():
        target = one_target(loaded, instance, given(data=data))
        text = carried(loaded, target).export(to, parameters=parameters)
    print(text, end="")


def report(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the page.")],
) -> None:
    """Write the rules and their evidence as one HTML page."""
    from conacq import Model
    from conacq.files import replace_text
    from conacq_cli.outputs import check_outputs
    from conacq_cli.terminal import remark
    from conacq_web.report import page

    check_outputs([model], output)
    replace_text(output, page(Model.load(model)))
    remark(f"Wrote {output}")

"""The commands and their options. Each imports what it needs when it runs, so that --help is quick."""

import os
import re
from contextlib import nullcontext
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option, Typer

app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
)

ORACLE_TIMEOUT = 60.0


def _seconds(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise BadParameter("it must be a positive number of seconds")
    return value


def _print_version(asked: bool) -> None:
    if asked:
        print(f"conacq {metadata.version('conacq')}")
        raise Exit


def _given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _only_for_rosters(**options: Any) -> None:
    for name in _given(**options):
        raise BadParameter(
            f"--{name} needs a model that was learned from rosters alone, and a roster's table"
        )


def _axes(shape: str | None) -> list[int] | None:
    try:
        return None if shape is None else [int(length) for length in re.split("[x×,]", shape.lower())]
    except ValueError:
        raise BadParameter(f"--shape takes lengths such as 81 or 9x9, not {shape!r}") from None


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `conacq learn -o` saved.")]
Layout = Annotated[str | None, Option(metavar="rows|grid", help="A table has one example a row, or a grid.")]
Shape = Annotated[str | None, Option(metavar="9x9", help="The shape of the one array that an example is.")]
Headings = Annotated[str | None, Option(metavar="WHICH", help="A table's: rows, columns, both or none.")]
Empty = Annotated[str | None, Option(metavar="VALUE", help="What an empty cell means; null for unfilled.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The column that marks solutions, or none.")]
Seed = Annotated[int | None, Option(metavar="N", min=0, help="The seed of all random choices; 0 by default.")]
InstanceFile = Annotated[
    Path | None,
    Argument(metavar="[INSTANCE]", help="A draft to fill in, a PTHG21 file or a TOML problem."),
]
After = Annotated[
    Path | None,
    Option(metavar="HISTORY", help="The rosters just before, from which runs and weeks carry on."),
]
OtherData = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Data in place of the model's own. Repeatable.")
]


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


@app.command()
def learn(
    examples: Annotated[
        list[Path] | None, Argument(metavar="EXAMPLES...", help="JSON, CSV, TSV or xlsx files of examples.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Save the model.")] = None,
    problem: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of variables, language and known constraints.")
    ] = None,
    non_solutions: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Examples that break a rule. Repeatable.")
    ] = None,
    data: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Durations, weights, edges and the like: JSON or a table. Repeatable."),
    ] = None,
    language: Annotated[
        list[str] | None,
        Option(metavar="RELATION", help="Such as 'x + 1 != y', Sum, comparisons, or default. Repeatable."),
    ] = None,
    layout: Layout = None,
    shape: Shape = None,
    headings: Headings = None,
    empty: Empty = None,
    label_column: LabelColumn = None,
    leave: Annotated[
        list[str] | None,
        Option(metavar="CODE", help="A roster's code for leave, which is no shift. Repeatable."),
    ] = None,
    period: Annotated[
        str | None,
        Option(metavar="LENGTH", help="Cut a long roster by week, month, quarter or so many days."),
    ] = None,
    cells: Annotated[str | None, Option(metavar="codes|names", help="What a roster's cells hold.")] = None,
    oracle: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="Reads one JSON assignment a line, and prints yes for a valid one or no. "
            "With {} in it, it is run for each question with a JSON file's path there.",
        ),
    ] = None,
    oracle_timeout: Annotated[
        float, Option(metavar="SECONDS", callback=_seconds, help="How long one answer may take.")
    ] = ORACLE_TIMEOUT,
    ask: Annotated[bool, Option("--ask", help="Answer the questions yourself. Keeps a journal.")] = False,
    review: Annotated[
        bool, Option("--review", help="Say yourself which rules are true. Keeps a journal.")
    ] = False,
    partial: Annotated[bool, Option("--partial", help="The oracle can judge empty cells.")] = False,
    exhaustive: Annotated[bool, Option("--exhaustive", help="Take no group of rules on trust.")] = False,
    careful: Annotated[bool, Option("--careful", help="The oracle may slip, so confirm answers.")] = False,
    audit: Annotated[
        int | None,
        Option(metavar="N", min=0, help="End when the model predicts N answers in a row; 20 with --ask."),
    ] = None,
    max_cells: Annotated[
        int | None, Option(metavar="N", min=1, help="Prefer questions of N filled cells; 8 with --ask.")
    ] = None,
    max_queries: Annotated[int | None, Option(metavar="N", min=0, help="Stop after N questions.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", callback=_seconds, help="Stop after this long.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="N", help="How many solutions may be faulty, or a fraction below 1.")
    ] = None,
    journal: Annotated[
        Path | None, Option(metavar="FILE", help="Record each answer here, and resume if it exists.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="The learning method. An unknown name lists them all.")
    ] = "hybrid",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the method. Repeatable.")
    ] = None,
    seed: Seed = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say why each question is asked.")] = False,
) -> int:
    """Learn rules from examples, from questions, or from both. Examples may be of several sizes."""
    if ask and oracle is not None:
        raise BadParameter("give --oracle or --ask, not both")
    if not examples and not non_solutions and problem is None:
        raise BadParameter("give a file of examples, or --problem")
    from conacq.files import read_instances
    from conacq_cli import choices, learning, outputs, progress
    from conacq_cli.carrying import warnings_as_remarks
    from conacq_cli.rosters import learning as rosters

    inputs = [*(examples or []), *(non_solutions or []), *([problem] if problem else [])]
    options = _given(
        method=choices.build_method(method, settings or []),
        partial=partial,
        exhaustive=exhaustive,
        careful=careful,
        audit=audit,
        max_cells=max_cells,
        max_queries=max_queries,
        time_limit=time_limit,
        tolerance=int(tolerance) if tolerance and tolerance.is_integer() else tolerance,
        seed=seed,
    )
    reading = _given(
        layout=layout, shape=_axes(shape), headings=headings, empty=empty, label_column=label_column
    )
    about_rosters = _given(leave=leave or None, period=period, cells=cells)
    general = _given(
        problem=problem,
        non_solutions=non_solutions or None,
        language=language or None,
        oracle=oracle,
        ask=ask,
        journal=None if review else journal,
        set=settings or None,
    )
    general |= reading | options | {"method": method != "hybrid"}
    if review:
        general.pop("max_queries", None)
        journal = journal or Path(f"{(output or inputs[0]).stem[:40]}-review.journal")
    if found_rosters := rosters.history(examples or [], data or [], about_rosters, general):
        outputs.check_outputs([*inputs, *(data or [])], output, journal)
        return rosters.learn(*found_rosters, options, output, journal)
    with warnings_as_remarks():
        instances = read_instances(
            examples or [],
            non_solutions=non_solutions or [],
            problem_file=problem,
            data=data or [],
            **reading,
        )
    if language:
        instances = [choices.with_language(each, language) for each in instances]
    found, *others = instances
    if others:
        del options["method"]
        flags = _given(
            review=review,
            oracle=oracle,
            ask=ask,
            journal=None if review else journal,
            method=method != "hybrid",
            set=settings or None,
        )
        outputs.check_outputs([*inputs, *(data or [])], output)
        return learning.across(instances, flags | options, output)
    if ask:
        options = learning.for_a_person(found.problem) | options
        journal = journal or outputs.default_journal(found.problem, examples or inputs)
    outputs.check_outputs([*inputs, *(data or [])], output, journal)
    with progress.reasons() if verbose else nullcontext():
        return learning.Run(found, options, journal, output).start(review, ask, oracle, oracle_timeout)


@app.command()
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
    from conacq.files import model_file
    from conacq.rosters.model import RosterModel
    from conacq_cli.checking import check_files
    from conacq_cli.outputs import check_outputs
    from conacq_cli.rosters.checking import check_rosters, rosters_in
    from conacq_cli.rosters.reading import adapted, are_for_rosters

    reading = _given(
        layout=layout, shape=_axes(shape), headings=headings, empty=empty, label_column=label_column
    ) | _given(problem_file=problem, data=data)
    check_outputs([model, *files, *filter(None, [after])], output)
    loaded = model_file.load(model)
    if isinstance(loaded, RosterModel) and are_for_rosters(reading):
        current = adapted(loaded, reading)
        if rosters := rosters_in(files, current.team, empty):
            return int(not check_rosters(current, rosters, after, every_fault, output))
    _only_for_rosters(after=after, output=output)
    return int(not check_files(Model.of(loaded), files, reading, every_fault))


@app.command()
def solve(
    model: ModelFile,
    instance: InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it as .csv, .xlsx or .json.")
    ] = None,
    after: After = None,
    repair: Annotated[
        bool, Option("--repair", help="Change as few cells of a full roster as it takes.")
    ] = False,
    data: OtherData = None,
    seed: Seed = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", callback=_seconds, help="Give up after this long.")
    ] = None,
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
    from conacq import Model
    from conacq.files import model_file
    from conacq.rosters.model import RosterModel
    from conacq_cli.outputs import check_outputs
    from conacq_cli.rosters.reading import adapted, are_for_rosters
    from conacq_cli.rosters.solving import Solving
    from conacq_cli.solving import NONE_FOUND_YET, solve_instance
    from conacq_cli.terminal import remark

    if repair and instance is None:
        raise BadParameter("--repair needs the roster to mend")
    reading = _given(data=data, layout=layout, shape=_axes(shape), headings=headings, empty=empty)
    options = _given(seed=seed, time_limit=time_limit, workers=os.cpu_count() if all_cores else None)
    check_outputs([model, *filter(None, [instance, after]), *(data or [])], output)
    loaded = model_file.load(model)
    is_table = instance is None or instance.suffix.lower() not in (".json", ".jsonl", ".toml")
    try:
        if isinstance(loaded, RosterModel) and is_table and are_for_rosters(reading):
            current = adapted(loaded, reading)
            return Solving(current, loaded.team, instance, after, repair, output, table).run(options)
        _only_for_rosters(after=after, repair=repair)
        return solve_instance(Model.of(loaded), model, instance, reading, options, table, output)
    except TimeoutError as error:
        more = "" if all_cores else ", or --all-cores"
        remark(f"{model}: {error}; try a longer --time-limit or another --seed{more}")
        return NONE_FOUND_YET


@app.command()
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
    from conacq_cli.carrying import carried, one_target, warnings_as_remarks

    loaded = Model.load(model)
    with warnings_as_remarks():
        target = one_target(loaded, instance, _given(data=data))
        text = carried(loaded, target).export(to, parameters=parameters)
    print(text, end="")


@app.command()
def report(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the page.")],
) -> None:
    """Write the rules and their evidence as one HTML page."""
    from conacq import Model
    from conacq.files import model_file, replace_text
    from conacq.rosters.model import RosterModel
    from conacq_cli.outputs import check_outputs
    from conacq_cli.report import page
    from conacq_cli.report.rosters import roster_page
    from conacq_cli.terminal import remark

    check_outputs([model], output)
    loaded = model_file.load(model)
    replace_text(output, roster_page(loaded) if isinstance(loaded, RosterModel) else page(Model.of(loaded)))
    remark(f"Wrote {output}")

"""``conacq learn``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from conacq_cli.commands import shared


def learn(
    context: Context,
    examples: Annotated[
        list[Path] | None,
        Argument(metavar="EXAMPLES...", help="JSON, CSV, TSV or workbook files of examples."),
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
    layout: shared.Layout = None,
    shape: shared.Shape = None,
    headings: shared.Headings = None,
    empty: shared.Empty = None,
    label_column: shared.LabelColumn = None,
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
    holidays: Annotated[str | None, Option(metavar="GB-ENG", help="A roster's public holidays.")] = None,
    period: Annotated[
        str | None, Option(metavar="LENGTH", help="Cut a long roster by week, month, quarter or N days.")
    ] = None,
    oracle: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="Reads one JSON assignment a line, and prints yes for a valid one or no. "
            "With {} in it, it is run for each question with a JSON file's path there.",
        ),
    ] = None,
    oracle_timeout: Annotated[
        float, Option(metavar="SECONDS", callback=shared.seconds, help="How long one answer may take.")
    ] = 60.0,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=256, help="Run N copies of the oracle at once.")
    ] = None,
    ask: Annotated[bool, Option("--ask", help="Answer the questions yourself. Keeps a journal.")] = False,
    review: Annotated[bool, Option("--review", help="Say which rules hold. Keeps a journal.")] = False,
    partial: Annotated[bool, Option("--partial", help="The oracle can judge empty cells.")] = False,
    exhaustive: Annotated[bool, Option("--exhaustive", help="Take no group of rules on trust.")] = False,
    careful: Annotated[bool, Option("--careful", help="Confirm the answers that matter.")] = False,
    audit: Annotated[
        int | None,
        Option(metavar="N", min=0, help="End when the model predicts N answers in a row; 20 with --ask."),
    ] = None,
    max_cells: Annotated[
        int | None, Option(metavar="N", min=1, help="Prefer questions of N filled cells; 8 with --ask.")
    ] = None,
    max_queries: Annotated[int | None, Option(metavar="N", min=0, help="Stop after N questions.")] = None,
    time_limit: shared.TimeLimit = None,
    tolerance: Annotated[
        float | None, Option(metavar="N", help="How many solutions may be faulty, or a share; 0 for none.")
    ] = None,
    journal: Annotated[
        Path | None, Option(metavar="FILE", help="Record each answer here, and resume if it exists.")
    ] = None,
    same_oracle: Annotated[
        bool, Option("--same-oracle", help="Use the journal's answers although the oracle has changed.")
    ] = False,
    method: Annotated[
        str, Option(metavar="NAME", help="The learning method. An unknown name lists them all.")
    ] = "hybrid",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the method. Repeatable.")
    ] = None,
    seed: shared.Seed = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say why each question is asked.")] = False,
) -> int:
    """Learn rules from examples, from questions, or from both. Examples may be of several sizes."""
    if ask and oracle is not None:
        raise BadParameter("give --oracle or --ask, not both")
    if jobs and oracle is None:
        raise BadParameter("--jobs needs --oracle")
    if not examples and not non_solutions and problem is None:
        raise BadParameter("give a file of examples, or --problem")
    from conacq import read_instances
    from conacq.files.origins import Source
    from conacq_cli import choices, learning, outputs, terminal
    from hybrid.review.person import for_a_person

    options = shared.given(
        partial=partial, exhaustive=exhaustive, careful=careful, audit=audit, max_cells=max_cells
    )
    if method != "hybrid" or settings:
        options["method"] = choices.build_method(method, settings or [])
    reading = shared.reading(context, problem_file=problem, non_solutions=non_solutions, data=data)
    is_about_examples = options or language or ask or oracle is not None
    if is_about_examples and reading.keys().isdisjoint(shared.ROSTER_READING):
        # These options are for a plain grid, unless another one says that the table is a roster.
        reading["rosters"] = False
    with terminal.warnings_as_remarks():
        instances = read_instances(examples or [], **reading)
    of_one_instance = options | shared.given(ask=ask, journal=None if review or oracle else journal)
    choices.check_options(instances, list(of_one_instance), has_language=bool(language))
    if language:
        instances = [choices.with_language(each, language) for each in instances]
    inputs = [*(examples or []), *(non_solutions or []), *filter(None, [problem])]
    if review:
        journal = journal or Path(f"{(output or inputs[0]).stem[:40]}-review.journal")
    if ask:
        options = for_a_person(instances[0].problem) | options
        journal = journal or outputs.default_journal(instances[0].problem, examples or inputs)
    outputs.check_outputs([*inputs, *(data or [])], output, journal)
    outputs.check_suffix(output, "a model", ".json")
    options |= shared.given(earlier=outputs.earlier_model(output))
    if ask or oracle is not None:
        options["source"] = Source.of_command(oracle or "a person", same_oracle)
    options |= shared.given(max_queries=max_queries, time_limit=time_limit, tolerance=tolerance, seed=seed)
    options |= shared.given(jobs=jobs)
    terminal.REASONS.setLevel("INFO" if verbose else "NOTSET")
    with terminal.warnings_at_once():
        run = learning.Learning(instances, options, journal)
        return run.start(review, ask, oracle, oracle_timeout, output)

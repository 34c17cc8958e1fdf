"""Read files of examples, and infer whatever part of the problem is not stated."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from conacq.errors import InputError
from conacq.files.batches import Batch, ReadingOptions, joined
from conacq.files.blocks import RowBlock, blocks_of
from conacq.files.data_files import read_data
from conacq.files.json_examples import read_json, template_data, with_template
from conacq.files.layouts import read_printed
from conacq.files.schema import read_problem
from conacq.files.sheets import open_sheets
from conacq.files.spelling import flaw, fold, literal
from conacq.files.storage import FilePath, Paths, at, path_list
from conacq.files.tables import Survey
from conacq.files.values import Occurrences, infer_variables
from conacq.problems.instance import Assignment
from conacq.problems.variables import Variable
from conacq.rules.problem import Problem


@dataclass(frozen=True)
class Examples:
    """The examples in some files, and their problem.

    `rows` holds them all in file order, as a source such as ``"a.csv, row 3"``, an assignment and a label.
    The other three attributes map the sources of one label to their assignments.
    """

    problem: Problem
    rows: tuple[tuple[str, Assignment, bool | None], ...] = field(repr=False)

    @property
    def solutions(self) -> dict[str, Assignment]:
        """Those labelled valid, or not labelled in a file of solutions."""
        return self._labelled(True)

    @property
    def non_solutions(self) -> dict[str, Assignment]:
        """Those labelled invalid, or in a file of non-solutions."""
        return self._labelled(False)

    @property
    def unlabelled(self) -> dict[str, Assignment]:
        """Those that a file gives as tests."""
        return self._labelled(None)

    def _labelled(self, wanted: bool | None) -> dict[str, Assignment]:
        return {source: assignment for source, assignment, label in self.rows if label is wanted}


def read_examples(
    paths: Paths = (),
    *,
    non_solutions: Paths = (),
    problem: Problem | None = None,
    problem_file: FilePath | None = None,
    data: Paths = (),
    layout: str | None = None,
    shape: int | Sequence[int] | None = None,
    headings: str | None = None,
    empty: str | int | None = None,
    label_column: str | None = None,
) -> Examples:
    """Read examples from JSON, JSON Lines, PTHG21, CSV, TSV, xlsx and space-separated files.

    The last five options are needed only where a table allows two readings. The error then names the one to
    give by its flag: ``--label-column`` is `label_column`.

    Parameters
    ----------
    paths
        A file or several. Their examples are solutions, unless the file labels them otherwise.
    non_solutions
        Files of non-solutions.
    problem
        The problem to read against, such as a model's. A value outside its domain is kept in the assignment,
        so that the caller can report that one example. Without `problem`, such a value is an error.
    problem_file
        A TOML file that states the problem, or a part of it. The rest is inferred from the examples.
    data
        A JSON file or a table, or several, with data that rules may use by name. It joins the problem's own.
    layout
        ``"rows"`` for one example a row, or ``"grid"`` for one a file, a sheet or a block between empty rows.
    shape
        The shape of the one array that each example is, such as ``(9, 9)`` for rows of 81 values.
    headings
        What has headings in a table: ``"columns"``, ``"rows"``, ``"both"`` or ``"none"``.
    empty
        The value that an empty cell of a table stands for, such as ``"off"`` or ``0``, or ``"null"`` if the
        cell is unfilled. Without it, empty is a value of its own, ``""``, in rows under a header, and
        elsewhere an error.
    label_column
        The header of the column that marks solutions and non-solutions, or ``"none"``.
    """
    options = ReadingOptions.of(
        problem, problem_file, shape, layout=layout, headings=headings, empty=empty, label_column=label_column
    )
    return examples_in(read_batches(paths, non_solutions, options), options, data)


def read_batches(
    paths: Paths, non_solutions: Paths, options: ReadingOptions, apart: bool = False
) -> list[Batch]:
    """A batch for each file, or for each run of examples of one size in a JSON file, with its final labels.

    With no sizes stated, the tables of all files are evidence about each other's layout or, if read `apart`,
    those of one width.
    """
    files = [(path, True) for path in path_list(paths)] + [(path, False) for path in path_list(non_solutions)]
    found: dict[int, list[Batch]] = {}
    groups: dict[int, dict[int, list[list[RowBlock]]]] = {}
    for k, (path, _) in enumerate(files):
        content = open_sheets(path)
        if isinstance(content, str):
            found[k] = read_json(path, content, options) or [Batch(path)]
            continue
        sheets = blocks_of(path, content, options.words, options.headings not in ("rows", "none"))
        sheet = sheets[0][0].sheet
        if sheet.ruled and sheet.delimiter == "\t" and options.find(sheet.rows[0].cells[0]):
            found[k] = [joined(read_printed(sheet, options), options)]
            continue
        # A sheet of one column beside wider ones holds notes.
        sheets = [own for own in sheets if any(len(each.first) > 1 for each in own if each.rows)] or sheets
        width = len(sheets[0][0].first) if apart else 0
        groups.setdefault(k if options.size else width, {})[k] = sheets
    for group in groups.values():
        survey = Survey([blocks for sheets in group.values() for blocks in sheets], options)
        for k, sheets in group.items():
            found[k] = [joined([batch for blocks in sheets for batch in survey.read(blocks)], options)]
    return [_with_labels(batch, *file) for k, file in enumerate(files) for batch in found[k]]


def _with_labels(batch: Batch, path: str, valid: bool) -> Batch:
    if not valid and True in batch.labels:
        source = batch.sources[batch.labels.index(True)]
        raise InputError(f"{source}: it is marked as a solution, in a file of non-solutions")
    unmarked = None if valid and batch.stated else valid  # In a PTHG21 file, such examples are tests.
    labels = [unmarked if label is None else label for label in batch.labels]
    return replace(batch, labels=labels, path=path)


def examples_in(batches: Sequence[Batch], options: ReadingOptions, data_files: Paths = ()) -> Examples:
    """The examples in some batches of one instance, with the problem that is given or that they imply."""
    problem, files = options.problem, path_list(data_files)
    if problem is None:
        options = replace(options, stated=with_template(options.stated, batches))
    batch = joined(batches, options)
    found = {name: Occurrences(name, batch, options.empty) for name in batch.stacks}
    if problem is None:
        paths = list(dict.fromkeys(each.path for each in batches))
        origin = os.fspath(options.problem_file or ", ".join(paths[:3]))
        # A name in JSON is taken as it is spelled, while one in a table may be typed in several ways.
        in_json = [own.cells.flat for each in batches if not each.typed for own in each.stacks.values()]
        variables = infer_variables(origin, options, found, set().union(*in_json))
        data = read_data(files, variables, options.stated.data)
        data = _facts(batch, variables[0]) | template_data(batches, variables) | data
        with at(origin):
            problem = read_problem(structs.replace(options.stated, data=data), variables)
    elif files:
        problem = problem.changed(data=read_data(files, problem.variables, problem.data))
    columns = [found[each.name].nested(each, options.problem is None) for each in problem.variables if found]
    assignments = (dict(zip(found, row, strict=True)) for row in zip(*columns, strict=True))
    return Examples(problem, tuple(zip(batch.sources, assignments, batch.labels, strict=True)))


def _facts(batch: Batch, grid: Variable) -> dict[str, Any]:
    """The columns beside a grid's row headings that say the same in every grid, such as Grade."""
    data = {}
    for title, column in batch.facts.items():
        values = [literal(column.get(fold(heading), "")) for heading in grid.headings[0] or ()]
        if len(set(map(type, values))) == 1 and "" not in values and not any(map(flaw, values)):
            data[title] = values
    data.pop(grid.name, None)
    return data

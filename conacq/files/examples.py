"""Read files of examples, and infer whatever part of the problem is not stated."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.batches import Batch, ReadingOptions, joined, shared
from conacq.files.blocks import RowBlock, blocks_of
from conacq.files.data_files import read_data
from conacq.files.json_examples import read_json
from conacq.files.layouts import read_printed
from conacq.files.schema import ProblemRecord, VariableRecord
from conacq.files.sheets import open_sheets
from conacq.files.spelling import flaw, fold, literal
from conacq.files.storage import FilePath, Paths, at, path_list
from conacq.files.tables import Survey
from conacq.files.values import Occurrences, infer_domains, infer_formats, with_empty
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
    reader = Reader(problem, problem_file, data, layout, shape, headings, empty, label_column)
    return reader.examples(read_batches(paths, non_solutions, reader.options))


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
            batches = [batch for blocks in sheets for batch in survey.read(blocks)]
            found[k] = [joined(batches or [Batch(files[k][0])], options)]
    return [_with_labels(batch, *file) for k, file in enumerate(files) for batch in found[k]]


def _with_labels(batch: Batch, path: str, valid: bool) -> Batch:
    if not valid and True in batch.labels:
        source = batch.sources[batch.labels.index(True)]
        raise InputError(f"{source}: it is marked as a solution, in a file of non-solutions")
    unmarked = None if valid and batch.stated else valid  # In a PTHG21 file, such examples are tests.
    labels = [unmarked if label is None else label for label in batch.labels]
    return dataclasses.replace(batch, labels=labels, path=path)


class Reader:
    """Makes the examples of one instance from batches. The arguments are those of `read_examples`."""

    def __init__(
        self,
        problem: Problem | None = None,
        problem_file: FilePath | None = None,
        data: Paths = (),
        layout: str | None = None,
        shape: int | Sequence[int] | None = None,
        headings: str | None = None,
        empty: str | int | None = None,
        label_column: str | None = None,
    ) -> None:
        if problem is not None and problem_file is not None:
            raise InputError("give a problem or a problem file, not both")
        self._problem = problem
        self._problem_file = problem_file
        self._data_files = path_list(data)
        self._empty = None if empty is None else str(empty)
        stated = ProblemRecord() if problem_file is None else schema.read_problem_file(problem_file)
        if problem is not None:
            stated = ProblemRecord({each.name: schema.variable_record(each) for each in problem.variables})
            if self._data_files:
                more = read_data(self._data_files, problem.variables, problem.data)
                self._problem = schema.read_problem(replace(schema.problem_record(problem), data=more))
        axes = None if shape is None else Variable("--shape", [0], shape).shape
        self.options = ReadingOptions(stated, problem is not None, layout, axes, headings, label_column)

    def examples(self, batches: Sequence[Batch], data_files: Sequence[str] = ()) -> Examples:
        """The examples in some batches. `data_files` are this instance's, in place of the reader's."""
        options = self.options
        if self._problem is None:
            options = dataclasses.replace(options, stated=with_template(options.stated, batches))
        batch = joined(batches or [Batch("")], options)
        found = {k: Occurrences(k, stack, batch.sources, self._empty) for k, stack in batch.stacks.items()}
        problem = self._problem
        if problem is None:
            paths = list(dict.fromkeys(each.path for each in batches))
            origin = os.fspath(self._problem_file or ", ".join(paths[:3]))
            # A name in JSON is taken as it is spelled, while one in a table may be typed in several ways.
            in_json = [own.cells.flat for each in batches if not each.typed for own in each.stacks.values()]
            variables = _variables(origin, options, batch, found, set().union(*in_json))
            data = read_data(data_files or self._data_files, variables, options.stated.data)
            data = _facts(batch, variables[0]) | template_data(batches, variables) | data
            with at(origin):
                problem = schema.read_problem(replace(options.stated, data=data), variables)
        if not found:
            return Examples(problem, ())
        columns = [found[each.name].nested(each, not options.closed) for each in problem.variables]
        assignments = (dict(zip(found, row, strict=True)) for row in zip(*columns, strict=True))
        return Examples(problem, tuple(zip(batch.sources, assignments, batch.labels, strict=True)))


def _variables(
    origin: str, options: ReadingOptions, batch: Batch, found: dict[str, Occurrences], exact: set[Any]
) -> list[Variable]:
    """The stated variables and those found, with whatever is not stated of them inferred."""
    stated = options.stated
    if not found and not stated.variables:
        cause = "there is no example, and no variable is stated"
        raise InputError(f"{origin}: {cause}" if origin else cause)
    records = {name: options.variable(name) for name in found or stated.variables}
    free = [name for name in found if records[name].domain is None and stated.domain is None]
    formats = infer_formats({name: found[name] for name in free if not records[name].format})
    formats |= {name: each.format for name, each in records.items() if each.format}
    seen = {name: found[name].counts(formats.get(name, "")) for name in free}
    for name, stack in batch.stacks.items():
        headings = [stack.headings.get(k) for k in range(len(stack.shape))]
        form = formats.get(name, "")
        records[name] = VariableRecord(records[name].domain, stack.shape, headings, form, records[name].empty)
    with at(origin):
        unused = {name: [""] for name in free if found[name].has_empty and not seen[name]}
        domains = infer_domains({k: seen[k] for k in free if k not in unused}, exact, formats) | unused
        variables = [
            schema.read_variable(k, each, domains.get(k, stated.domain)) for k, each in records.items()
        ]
        gappy = {name for name in found if found[name].has_empty and batch.headed_rows}
        return [with_empty(each) if each.name in gappy and not each.optional else each for each in variables]


def _facts(batch: Batch, grid: Variable) -> dict[str, Any]:
    """The columns beside a grid's row headings that say the same in every grid, such as Grade."""
    data = {}
    for title, column in batch.facts.items():
        values = [literal(column.get(fold(heading), "")) for heading in grid.headings[0] or ()]
        if len(set(map(type, values))) == 1 and "" not in values and not any(map(flaw, values)):
            data[title] = values
    data.pop(grid.name, None)
    return data


def with_template(record: ProblemRecord, batches: Sequence[Batch]) -> ProblemRecord:
    """Add what the first PTHG21 file states to what the user did. The user's domains come first."""
    templates = (each.stated for each in batches if each.stated and each.stated.variables)
    template = next(templates, ProblemRecord())
    variables = dict(record.variables)
    for name, theirs in template.variables.items():
        own = variables.get(name, VariableRecord())
        domain = own.domain or record.domain or theirs.domain
        variables[name] = replace(own, domain=domain, shape=theirs.shape if own.shape is None else own.shape)
    return replace(record, variables=variables, known=record.known + template.known)


def template_data(batches: Sequence[Batch], variables: Sequence[Variable]) -> dict[str, Any]:
    """The data on which the PTHG21 files agree. A variable's name, such as `list`, becomes `list_data`."""
    data = shared([each.stated.data for each in batches if each.stated and each.stated.data])
    names = {variable.name for variable in variables}
    renamed = {}
    for key, value in data.items():
        name = key
        while name in names or (name != key and name in data):
            name += "_data"
        renamed[name] = value
    return renamed

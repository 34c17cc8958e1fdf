"""Read files of examples, and infer whatever part of the problem is not stated."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.alignment import align
from conacq.files.batches import Array, Batch, check_cells, unique
from conacq.files.blocks import Block
from conacq.files.data_files import with_data
from conacq.files.domains import infer_domains
from conacq.files.json_examples import read_json
from conacq.files.opening import open_file
from conacq.files.options import Options
from conacq.files.problem_file import read_problem_file
from conacq.files.storage import FilePath, at
from conacq.files.tables import Survey
from conacq.files.values import Values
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
    paths: FilePath | Iterable[FilePath] = (),
    *,
    non_solutions: FilePath | Iterable[FilePath] = (),
    problem: Problem | None = None,
    problem_file: FilePath | None = None,
    data: FilePath | Iterable[FilePath] = (),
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
        cell is unfilled. Without it, an empty cell is an error.
    label_column
        The header of the column that marks solutions and non-solutions, or ``"none"``.
    """
    if problem is not None and problem_file is not None:
        raise InputError("give a problem or a problem file, not both")
    data_files = _listed(data)
    if problem is not None and data_files:
        problem = schema.read_problem(
            with_data(schema.problem_record(problem), data_files, problem.variables)
        )
    record = schema.ProblemRecord() if problem_file is None else read_problem_file(problem_file)
    if problem is not None:
        record = schema.ProblemRecord({each.name: schema.variable_record(each) for each in problem.variables})
    axes = None if shape is None else Variable("--shape", [0], shape).shape
    options = Options(record.variables, record.domain, layout, axes, headings, label_column)
    files = [(path, True) for path in _listed(paths)] + [(path, False) for path in _listed(non_solutions)]
    found, templates = _read_files([path for path, _ in files], options)
    batches = [batch for each in found for batch in each]
    labels = [label for each, (_, valid) in zip(found, files, strict=True) for label in _labels(each, valid)]
    sources = unique([source for batch in batches for source in batch.sources])
    if problem is None:
        record = _with_templates(record, templates)
        options = Options(record.variables, record.domain, layout, axes, headings, label_column)
    origin = os.fspath(problem_file) if problem_file else ", ".join(path for path, _ in files[:3])
    if not batches:
        if problem is None and not record.variables:
            cause = "there is no example, and no variable is stated"
            raise InputError(f"{origin}: {cause}" if origin else cause)
        if problem is None:
            with at(origin):
                variables = schema.read_variables(record)
            problem = _problem(origin, record, variables, data_files)
        return Examples(problem, ())
    arrays = align(batches, options, closed=problem is not None)
    word = None if empty is None else str(empty)
    values = {name: Values(name, array, sources, word) for name, array in arrays.items()}
    strict = problem is None
    if problem is None:
        problem = _problem(origin, record, _infer(origin, record, arrays, values, batches), data_files)
    columns = [values[variable.name].nested(variable, strict) for variable in problem.variables]
    assignments = (dict(zip(values, row, strict=True)) for row in zip(*columns, strict=True))
    return Examples(problem, tuple(zip(sources, assignments, labels, strict=True)))


def _listed(paths: FilePath | Iterable[FilePath]) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _read_files(
    paths: Sequence[str], options: Options
) -> tuple[list[list[Batch]], list[schema.ProblemRecord]]:
    """The batches of each file, and what the files state about the problem."""
    found: list[list[Batch]] = [[] for _ in paths]
    templates = []
    tables: dict[int, list[list[Block]]] = {}
    for k, path in enumerate(paths):
        content = open_file(path, options)
        if isinstance(content, str):
            found[k], template = read_json(path, content, options)
            templates.append(template)
        else:
            # A sheet of one column beside wider ones holds notes.
            wide = [blocks for blocks in content if any(len(b.first) > 1 for b in blocks if b.rows)]
            tables[k] = wide or content
    # With no problem to go by, the files are evidence about each other's layout.
    for group in [[k] for k in tables] if options.size else [list(tables)]:
        survey = Survey([b for k in group for sheet in tables[k] for b in sheet if b.rows], options)
        for k in group:
            found[k] = [batch for sheet in tables[k] for batch in survey.read(sheet)]
    return found, templates


def _labels(batches: Sequence[Batch], valid: bool) -> Iterable[bool | None]:
    for batch in batches:
        for source, label in zip(batch.sources, batch.labels, strict=True):
            if label and not valid:
                raise InputError(f"{source}: it is marked as a solution, in a file of non-solutions")
            yield valid if label is None and not (valid and batch.unlabelled) else label


def _with_templates(
    record: schema.ProblemRecord, templates: Sequence[schema.ProblemRecord]
) -> schema.ProblemRecord:
    """Add what the first PTHG21 file states to what the user did. The user's domains come first."""
    template = next((each for each in templates if each.variables), schema.ProblemRecord())
    variables = dict(record.variables)
    for name, theirs in template.variables.items():
        own = variables.get(name, schema.VariableRecord())
        domain = next(each for each in (own.domain, record.domain, theirs.domain) if each is not None)
        variables[name] = replace(own, domain=domain, shape=theirs.shape if own.shape is None else own.shape)
    return replace(record, variables=variables, known=record.known + template.known)


def _infer(
    origin: str,
    record: schema.ProblemRecord,
    arrays: dict[str, Array],
    values: dict[str, Values],
    batches: Sequence[Batch],
) -> list[Variable]:
    stated = {name: record.variables.get(name, schema.VariableRecord()).domain for name in arrays}
    given = {name: record.domain if domain is None else domain for name, domain in stated.items()}
    typed = np.repeat([batch.typed for batch in batches], [len(batch.sources) for batch in batches])
    seen = {name: values[name].seen(typed) for name, domain in given.items() if domain is None}
    with at(origin):
        check_cells(sum(array.values[0, ...].size for array in arrays.values()))
        domains = infer_domains(seen)
        domains |= {name: schema.read_domain(domain) for name, domain in given.items() if domain is not None}
        return [Variable(name, domains[name], each.shape, each.headings) for name, each in arrays.items()]


def _problem(
    origin: str, record: schema.ProblemRecord, variables: Sequence[Variable], data_files: Sequence[str]
) -> Problem:
    record = with_data(record, data_files, variables)
    with at(origin):
        return schema.read_problem(record, variables)

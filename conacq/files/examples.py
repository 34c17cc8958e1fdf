"""Read files of examples, and infer whatever part of the problem is not stated."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.alignment import align
from conacq.files.batches import Array, Batch, check_cells, unique
from conacq.files.data_files import with_data
from conacq.files.domains import infer_domains
from conacq.files.moment_formats import moment_domain, moment_formats
from conacq.files.options import Options
from conacq.files.parts import Part, grid_data, read_parts, stated_data
from conacq.files.problem_file import read_problem_file
from conacq.files.storage import FilePath, at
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
    reader = Reader.of(problem, problem_file, data, layout, shape, headings, empty, label_column)
    return reader.examples(read_parts(listed_files(paths, non_solutions), reader.options))


@dataclass(frozen=True)
class Reader:
    """Makes the examples of one instance from parts of files. `record` is what the user has stated."""

    problem: Problem | None
    problem_file: FilePath | None
    record: schema.ProblemRecord
    data_files: Sequence[str]
    options: Options
    empty: str | None

    @classmethod
    def of(
        cls,
        problem: Problem | None = None,
        problem_file: FilePath | None = None,
        data: FilePath | Iterable[FilePath] = (),
        layout: str | None = None,
        shape: int | Sequence[int] | None = None,
        headings: str | None = None,
        empty: str | int | None = None,
        label_column: str | None = None,
    ) -> "Reader":
        """A reader with the options of `read_examples`."""
        if problem is not None and problem_file is not None:
            raise InputError("give a problem or a problem file, not both")
        data_files = path_list(data)
        if problem is not None and data_files:
            problem = schema.read_problem(
                with_data(schema.problem_record(problem), data_files, problem.variables)
            )
        record = schema.ProblemRecord() if problem_file is None else read_problem_file(problem_file)
        if problem is not None:
            record = schema.ProblemRecord({v.name: schema.variable_record(v) for v in problem.variables})
        axes = None if shape is None else Variable("--shape", [0], shape).shape
        options = Options(record.variables, record.domain, layout, axes, headings, label_column)
        return cls(problem, problem_file, record, data_files, options, None if empty is None else str(empty))

    def examples(self, parts: Sequence[Part]) -> Examples:
        problem, record, options = self.problem, self.record, self.options
        batches = [batch for part in parts for batch in part.batches]
        labels = [label for part in parts for label in _labels(part.batches, part.valid)]
        sources = unique([source for batch in batches for source in batch.sources])
        if problem is None:
            record = with_templates(record, [part.stated for part in parts])
            options = dataclasses.replace(options, stated=record.variables)
        paths = list(dict.fromkeys(part.path for part in parts))
        origin = os.fspath(self.problem_file) if self.problem_file else ", ".join(paths[:3])
        if not batches:
            if problem is None and not record.variables:
                cause = "there is no example, and no variable is stated"
                raise InputError(f"{origin}: {cause}" if origin else cause)
            if problem is None:
                with at(origin):
                    variables = schema.read_variables(record)
                problem = self._problem(origin, record, variables, parts)
            return Examples(problem, ())
        arrays = align(batches, options, closed=problem is not None)
        values = {name: Values(name, array, sources, self.empty) for name, array in arrays.items()}
        strict = problem is None
        if problem is None:
            problem = self._problem(origin, record, _infer(origin, record, arrays, values, batches), parts)
        columns = [values[variable.name].nested(variable, strict) for variable in problem.variables]
        assignments = (dict(zip(values, row, strict=True)) for row in zip(*columns, strict=True))
        return Examples(problem, tuple(zip(sources, assignments, labels, strict=True)))

    def _problem(
        self, origin: str, record: schema.ProblemRecord, variables: Sequence[Variable], parts: Sequence[Part]
    ) -> Problem:
        record = with_data(record, self.data_files, variables)
        record = replace(
            record, data=grid_data(parts, variables) | stated_data(parts, variables) | record.data
        )
        with at(origin):
            return schema.read_problem(record, variables)


def listed_files(
    paths: FilePath | Iterable[FilePath], non_solutions: FilePath | Iterable[FilePath] = ()
) -> list[tuple[str, bool]]:
    """Each path, and whether it is a file of solutions."""
    return [(path, True) for path in path_list(paths)] + [(path, False) for path in path_list(non_solutions)]


def path_list(paths: FilePath | Iterable[FilePath]) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _labels(batches: Sequence[Batch], valid: bool) -> Iterable[bool | None]:
    for batch in batches:
        for source, label in zip(batch.sources, batch.labels, strict=True):
            if label and not valid:
                raise InputError(f"{source}: it is marked as a solution, in a file of non-solutions")
            yield valid if label is None and not (valid and batch.unlabelled) else label


def with_templates(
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
    free = [name for name, domain in given.items() if domain is None]
    written = {name: each.format for name, each in record.variables.items() if each.format}
    formats = moment_formats({name: values[name].texts for name in free if name not in written})
    formats |= {name: written[name] for name in free if name in written}
    seen = {name: values[name].seen(typed, formats.get(name, "")) for name in free}
    with at(origin):
        check_cells(sum(array.values[0, ...].size for array in arrays.values()))
        domains = infer_domains(seen)
        for name, form in formats.items():
            numbers = [int(k) for own in formats if domains[own] is domains[name] for k in seen[own][1]]
            given[name] = list(moment_domain(numbers, form))
        domains |= {name: schema.read_domain(domain) for name, domain in given.items() if domain is not None}
        formats |= written
        return [
            Variable(name, domains[name], each.shape, each.headings, formats.get(name, ""))
            for name, each in arrays.items()
        ]

"""Read files against a model's problem, whatever their size and data."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.batches import Batch, ReadingOptions, Stack, joined, show_shape
from conacq.files.data_files import in_order, read_data
from conacq.files.examples import examples_in, read_batches
from conacq.files.json_examples import template_data, with_template
from conacq.files.schema import ProblemRecord, VariableRecord
from conacq.files.storage import FilePath, Paths, at, path_list
from conacq.formulas.term import Term, names
from conacq.problems.instance import Assignment, Instance
from conacq.problems.places import listed
from conacq.problems.sizes import Sizes, sizes_of
from conacq.problems.tables import tables
from conacq.problems.variables import Variable
from conacq.rosters.period import Period
from conacq.rules.carrying import carried_domain, defining_terms, lasting_data, warn_of_misfits, with_ranges
from conacq.rules.problem import Problem


class Target(NamedTuple):
    """A file's problem, and its assignments by their sources. `templated` tells a PTHG21 file."""

    path: str
    problem: Problem
    assignments: dict[str, Assignment]
    templated: bool = False


class TargetReader:
    """Reads the instances that a model is to be used on. One of the model's own size has its very `problem`.

    `seen` has the sizes that the model was learned on, if they are not just its own. `formulas` are its
    rules. The other arguments are those of `read_examples`.
    """

    def __init__(
        self,
        problem: Problem,
        seen: Sequence[Sizes] = (),
        formulas: Sequence[Term] = (),
        problem_file: FilePath | None = None,
        data: Paths = (),
        **reading: Any,
    ) -> None:
        self._source = problem
        self._formulas = formulas
        self._problem_file = problem_file
        self._reading = reading
        self._seen = seen or [sizes_of(problem)]
        self._record = ProblemRecord() if problem_file is None else schema.read_problem_file(problem_file)
        self._data_files = path_list(data)
        self._options = ReadingOptions.of(problem, **reading)

    def stated(self) -> Target:
        """The instance that the problem file and the data give by themselves."""
        path = str(self._problem_file or next(iter(self._data_files), ""))
        return Target(path, self._problem(Batch(path, path=path)), {})

    def read(self, paths: Paths) -> list[Target]:
        """A target for each file, or for each run of assignments of one size in it, in order."""
        options: dict[str, ReadingOptions] = {}
        targets = []
        for batch in (batch for path in path_list(paths) for batch in self._batches(path)):
            key = repr([batch.stated, [(name, k.shape, k.headings) for name, k in batch.stacks.items()]])
            if key not in options:
                options[key] = ReadingOptions.of(self._problem(batch), **self._reading)
            examples = examples_in([batch], options[key])
            assignments = {source: assignment for source, assignment, _ in examples.rows}
            templated = bool(batch.stated and batch.stated.variables)
            targets.append(Target(batch.path, examples.problem, assignments, templated))
        return targets

    def _batches(self, path: str) -> list[Batch]:
        """The model's shapes settle how a file is read, unless it plainly has others."""
        try:
            return [joined(read_batches(path, (), self._options), self._options)]
        except InputError as error:
            refusal = other = str(error)
        loose = {name: VariableRecord(each.domain) for name, each in self._options.stated.variables.items()}
        usual = "grid" if [len(each.shape) for each in self._source.variables] == [2] else "rows"
        for layout in dict.fromkeys([self._options.layout, self._options.layout or usual]):
            options = replace(self._options, stated=ProblemRecord(loose), layout=layout)
            try:
                batches = [joined([each], options) for each in read_batches(path, (), options)]
            except InputError as error:
                other = str(error)
                continue
            if self._are_resized(batches):
                return batches
            other = refusal
        raise InputError(refusal if other == refusal else f"{refusal}. Or, if it is of another size: {other}")

    def _are_resized(self, batches: Sequence[Batch]) -> bool:
        """Whether some are not of the model's size, and none is a table of that size with a mistake in it."""
        is_resized = False
        for batch, variable in product(batches, self._source.variables):
            own, stack = variable.shape, batch.stacks.get(variable.name)
            if stack is None or len(stack.shape) != len(own):
                return False
            # A bare grid loses its empty rows and columns when it is read.
            cropped = len(set(own)) == 1 < len(set(stack.shape)) and not stack.headings
            if batch.typed and (cropped or own != stack.shape == own[::-1]):
                return False
            is_resized |= stack.shape != own
        return is_resized

    def _problem(self, batch: Batch) -> Problem:
        """What the user states comes first, then what the file does, and then what the model implies."""
        source = self._source
        if isinstance(source, Period):
            return source
        record = with_template(self._record, [batch])
        stated = {self._options.find(name) or name: each for name, each in record.variables.items()}
        with at(self._problem_file or batch.path):
            if stray := [name for name in stated if not self._options.find(name)]:
                own = listed(variable.name for variable in source.variables)
                raise InputError(f"{stray[0][:40]!r} is not a variable of the model, which has {own}")
            shaped = [
                _shaped(each, stated.get(each.name, VariableRecord()), record, batch.stacks.get(each.name))
                for each in source.variables
            ]
        data = self._data(batch, shaped)
        with at(self._problem_file or batch.path):
            fixed = {name for name, each in stated.items() if each.domain}
            variables = shaped if record.domain else self._with_domains(shaped, data, fixed)
            target = schema.read_problem(ProblemRecord(known=record.known, data=data), variables)
        has_own_data = all(target.data.get(name) == value for name, value in source.data.items())
        if target.variables == source.variables and has_own_data and set(target.known) <= set(source.known):
            return source
        warn_of_misfits(source, self._seen, target)
        return target

    def _data(self, batch: Batch, shaped: Sequence[Variable]) -> dict[str, Any]:
        """What the user gives comes first, then what the file does, and then what the model has."""
        own = self._source.data
        given = read_data(self._data_files, shaped, self._record.data)
        if self._data_files and given.keys().isdisjoint(own):
            files, known = listed(self._data_files), ", ".join(own) or "none"
            _warn(f"The model's rules use none of the data in {files}; its own is: {known}.")
        used = {name for each in self._formulas for name in names(each, "ref")}
        changed = [name for name in given if name in own and name not in used and own[name] != given[name]]
        if unused := [name for name in changed if any(k.numeric for k in tables({name: [given[name]]}))]:
            _warn(f"No rule uses {listed(unused)}, so the new values change nothing.")
        given = {name: value for name, value in template_data([batch], shaped).items() if name in own} | given
        lasting = lasting_data(self._source, self._seen, shaped)
        kept = in_order({name: value for name, value in lasting.items() if name not in given}, shaped)
        if kept and [each.shape for each in shaped] != [each.shape for each in self._source.variables]:
            _warn(f"The model's own data is kept at this size: {listed(kept)}. --data gives other data.")
        return kept | given

    def _with_domains(
        self, shaped: Sequence[Variable], data: dict[str, Any], fixed: set[str]
    ) -> list[Variable]:
        """The variables with the model's domains carried to their size, unless they are `fixed`."""
        source, sizes = self._source, sizes_of(Instance(shaped, data))
        terms = {name: k for name, k in defining_terms(self._formulas, source).items() if name not in fixed}
        variables = list(shaped)
        for k, each in enumerate(shaped):
            if each.name not in fixed and each.name not in terms:
                variables[k] = replace(each, domain=carried_domain(each.name, source, self._seen, sizes))
        is_same = sizes == sizes_of(source) and data == source.data
        return variables if is_same else with_ranges(variables, data, terms)


def _shaped(
    variable: Variable, stated: VariableRecord, record: ProblemRecord, stack: Stack | None
) -> Variable:
    """A model's variable with a new shape or domain. An axis keeps its headings if it keeps its length."""
    shape = stated.axes
    if shape is None:
        shape = stack.shape if stack else variable.shape
    if len(shape) != len(variable.shape):
        raise InputError(
            f"{variable.name} is {show_shape(shape)}, but {show_shape(variable.shape)} in the model"
        )
    found = stack.headings if stack and stack.shape == shape else {}
    headings = [variable.headings[k] if n == variable.shape[k] else found.get(k) for k, n in enumerate(shape)]
    stated = VariableRecord(
        stated.domain, shape, stated.headings or headings, variable.format, variable.empty
    )
    return schema.read_variable(variable.name, stated, record.domain or variable.domain)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

"""Read files against a model's problem, whatever their size and data."""

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.alignment import align
from conacq.files.batches import Array, show_shape, unique
from conacq.files.data_files import in_order, with_data
from conacq.files.examples import Reader, listed_files, with_templates
from conacq.files.parts import Part, read_parts, stated_data
from conacq.files.problem_file import read_problem_file
from conacq.files.storage import FilePath, at
from conacq.formulas.term import Term, names
from conacq.problems.instance import Assignment, Instance
from conacq.problems.places import listed
from conacq.problems.sizes import Sizes, sizes_of
from conacq.problems.tables import tables
from conacq.problems.variables import Value, Variable
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.rules.resizing import carried_domain, defining_terms, lasting_data, warn_of_misfits, with_ranges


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
        data: Iterable[FilePath] = (),
        **reading: Any,
    ) -> None:
        self._source, self._seen = problem, seen or [sizes_of(problem)]
        self._functions, self._problem_file = defining_terms(formulas, problem), problem_file
        self._record = schema.ProblemRecord() if problem_file is None else read_problem_file(problem_file)
        self._data_files = [path for path, _ in listed_files(data)]
        self._formulas, self._reading = formulas, reading
        self._options = Reader.of(problem, **reading).options

    def stated(self) -> Target:
        """The instance that the problem file and the data give by themselves."""
        path = str(self._problem_file or next(iter(self._data_files), ""))
        return Target(path, self._problem(Part(path, True, ())), {})

    def read(self, paths: Iterable[FilePath]) -> list[Target]:
        """A target for each file, or for each run of assignments of one size in it, in order."""
        parts = [part for file in listed_files(paths) for part in self._parts(file)]
        keys = [_key(part) for part in parts]
        made = {key: self._problem(part) for key, part in dict(zip(keys, parts, strict=True)).items()}
        groups: dict[Problem, list[Part]] = {}
        for key, part in zip(keys, parts, strict=True):
            groups.setdefault(made[key], []).append(part)
        rows = {
            problem: iter(Reader.of(problem, **self._reading).examples(group).rows)
            for problem, group in groups.items()
        }
        sources = iter(unique(source for part in parts for batch in part.batches for source in batch.sources))
        targets = []
        for key, part in zip(keys, parts, strict=True):
            own = islice(rows[made[key]], sum(len(batch.sources) for batch in part.batches))
            assignments = {next(sources): assignment for _, assignment, _ in own}
            targets.append(Target(part.path, made[key], assignments, bool(part.stated.variables)))
        return targets

    def _parts(self, file: tuple[str, bool]) -> list[Part]:
        """The model's shapes settle how a file is read, unless it plainly has others."""
        try:
            parts = read_parts([file], self._options)
            # Lining the values up with the model's variables refuses any other shape.
            if parts[0].batches:
                align(parts[0].batches, self._options, closed=True)
        except InputError as error:
            return self._resized_parts(file, error)
        return parts

    def _resized_parts(self, file: tuple[str, bool], refusal: InputError) -> list[Part]:
        stated = {name: schema.VariableRecord(each.domain) for name, each in self._options.stated.items()}
        usual = "grid" if [len(each.shape) for each in self._source.variables] == [2] else "rows"
        other: InputError | None = None
        for layout in dict.fromkeys([self._options.layout, self._options.layout or usual]):
            try:
                options = dataclasses.replace(self._options, stated=stated, layout=layout)
                parts = read_parts([file], options, by_size=True)
            except InputError as error:
                other = error
                continue
            if all(map(self._is_instance, parts)) and any(map(self._is_resized, parts)):
                return parts
            other = None
        if other is None or str(other) == str(refusal):
            raise refusal
        raise InputError(f"{refusal}. Or, if it is of another size: {other}")

    def _is_instance(self, part: Part) -> bool:
        """Whether a part has the model's variables, and is not a table of its size with a mistake in it."""
        arrays = self._arrays(part)
        if any(name not in arrays for name in self._options.stated):
            return False
        for variable in self._source.variables:
            own, array = variable.shape, arrays[variable.name]
            if len(array.shape) != len(own):
                return False
            # A bare grid loses its empty rows and columns when it is read.
            cropped = len(set(own)) == 1 < len(set(array.shape)) and not any(array.headings)
            if part.batches[0].typed and (cropped or own != array.shape == own[::-1]):
                return False
        return True

    def _is_resized(self, part: Part) -> bool:
        arrays = self._arrays(part)
        return any(arrays[each.name].shape != each.shape for each in self._source.variables)

    def _arrays(self, part: Part) -> dict[str | None, Array]:
        return {self._options.find(name): a for batch in part.batches[:1] for name, a in batch.arrays.items()}

    def _problem(self, part: Part) -> Problem:
        """What the user states comes first, then what the file does, and then what the model implies."""
        if isinstance(self._source, Period):
            return self._source
        source, record = self._source, with_templates(self._record, [part.stated])
        stated = {self._options.find(name) or name: each for name, each in record.variables.items()}
        with at(self._problem_file or part.path):
            if stray := [name for name in stated if name not in self._options.stated]:
                own = listed(variable.name for variable in source.variables)
                raise InputError(f"{stray[0][:40]!r} is not a variable of the model, which has {own}")
            arrays = self._arrays(part)
            shaped = [
                _shaped(each, stated.get(each.name), record.domain, arrays.get(each.name))
                for each in source.variables
            ]
        given = with_data(record, self._data_files, shaped).data
        self._warn_of_unused(given)
        given = {name: v for name, v in stated_data([part], shaped).items() if name in source.data} | given
        kept = {k: v for k, v in lasting_data(source, self._seen, shaped).items() if k not in given}
        kept = in_order(kept, shaped)
        if kept and any(new.shape != old.shape for new, old in zip(shaped, source.variables, strict=True)):
            _warn(f"The model's own data is kept at this size: {listed(kept)}. --data gives other data.")
        with at(self._problem_file or part.path):
            data = kept | given
            sizes = sizes_of(Instance(shaped, data))
            variables, defined = [], {}
            for each in shaped:
                domain: Sequence[Value] = each.domain
                is_open = not (stated.get(each.name, schema.VariableRecord()).domain or record.domain)
                if is_open and each.name not in self._functions:
                    domain = carried_domain(each.name, source, self._seen, sizes)
                elif is_open and (sizes != sizes_of(source) or data != source.data):
                    defined[each.name] = self._functions[each.name]
                variables.append(Variable(each.name, domain, each.shape, each.headings, each.format))
            variables = with_ranges(variables, data, defined)
            target = schema.read_problem(schema.ProblemRecord(known=record.known, data=data), variables)
        is_own = (
            target.variables == source.variables
            and all(target.data[name] == value for name, value in source.data.items())
            and set(target.known) <= set(source.known)
        )
        if is_own:
            return source
        warn_of_misfits(source, self._seen, target)
        return target

    def _warn_of_unused(self, given: dict[str, Any]) -> None:
        own, used = self._source.data, {name for each in self._formulas for name in names(each, "ref")}
        if self._data_files and given.keys().isdisjoint(own):
            files, known = listed(self._data_files), ", ".join(own) or "none"
            _warn(f"The model's rules use none of the data in {files}; its own is: {known}.")
        changed = (name for name, value in given.items() if own.get(name, value) != value)
        numeric = (name for name in changed if any(each.numeric for each in tables({name: [given[name]]})))
        if unused := [name for name in numeric if name not in used]:
            _warn(f"No rule uses {listed(unused)}, so the new values change nothing.")


def _shaped(
    variable: Variable,
    stated: schema.VariableRecord | None,
    common: schema.Domain | None,
    array: Array | None,
) -> Variable:
    """A model's variable with a new shape or domain. An axis keeps its headings if it keeps its length."""
    stated = stated or schema.VariableRecord()
    domain = schema.read_domain(text) if (text := stated.domain or common) else variable.domain
    shape = stated.axes
    if shape is None:
        shape = variable.shape if array is None else array.shape
    if len(shape) != len(variable.shape):
        raise InputError(
            f"{variable.name} is {show_shape(shape)}, but {show_shape(variable.shape)} in the model"
        )
    if stated.headings:
        record = replace(stated, domain=None, shape=list(shape), format=variable.format)
        headed = schema.read_variable(variable.name, record, [0])
        return Variable(variable.name, domain, shape, headed.headings, variable.format)
    found = [array.along(k) if array and array.shape == shape else None for k in range(len(shape))]
    headings = [variable.headings[k] if n == variable.shape[k] else found[k] for k, n in enumerate(shape)]
    return Variable(variable.name, domain, shape, headings, variable.format)


def _key(part: Part) -> str:
    """Parts with the same key have the same problem."""
    forms = [(name, a.shape, a.headings) for batch in part.batches[:1] for name, a in batch.arrays.items()]
    return repr((forms, part.stated))


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

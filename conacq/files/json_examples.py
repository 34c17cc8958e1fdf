"""Examples in JSON: one assignment, a list of them, one a line, or a file of the PTHG21 challenge."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np
from msgspec import structs

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import (
    Batch,
    Objects,
    ReadingOptions,
    Shape,
    Stack,
    has_slips,
    joined,
    numbered,
    objects,
    shared,
    show_shape,
)
from conacq.files.schema import ProblemRecord, VariableRecord, check_cells
from conacq.files.spelling import LABEL_HEADERS, letters
from conacq.files.storage import at, json_values
from conacq.problems.data import checked_data
from conacq.problems.variables import Variable

_SECTIONS = {
    "solutions": ("solution", True),
    "nonSolutions": ("non-solution", False),
    "tests": ("test", None),
}


def read_json(path: str, text: str, options: ReadingOptions) -> list[Batch]:
    """A batch for each run of examples of one size."""
    with at(path):
        if not (values := list(json_values(text))):
            raise InputError("the file is empty")
    data = values[0][1]
    if isinstance(data, dict) and data.get("format") in ("conacq model", "conacq journal"):
        raise InputError(f"{path}: it is a {data['format']}, not a file of examples")
    if len(values) > 1:
        sources = numbered(f"{path}, line {line}" for line, _ in values)
        runs = _runs(sources, [value for _, value in values], options)
    elif isinstance(data, list):
        runs = _runs([f"{path}, example {k + 1}" for k in range(len(data))], data, options)
    elif isinstance(data, dict) and _is_challenge(data):
        return [_read_challenge(path, data, options)]
    else:
        runs = _runs([path], [data], options)
    # To join the runs of a file that has a mistake is to refuse it with the place.
    return [joined(runs, options)] if runs and has_slips(runs) else runs


def _is_challenge(data: dict[str, Any]) -> bool:
    sections = [data[key] for key in _SECTIONS if isinstance(data.get(key), list)]
    return "formatTemplate" in data or any(not own or isinstance(own[0], dict) for own in sections)


def _read_challenge(path: str, data: dict[str, Any], options: ReadingOptions) -> Batch:
    with at(f"{path}, formatTemplate"):
        record = _template(data.get("formatTemplate", {}))
    entries = {"size": data["size"]} if type(data.get("size")) is int else {}
    if isinstance(data.get("inputData"), dict):
        entries |= data["inputData"]
    for name, value in entries.items():
        with suppress(InputError):  # An entry is usable only if it is made of whole numbers and texts.
            record.data |= checked_data({name: value}, ())
    runs = []
    for key, (noun, label) in _SECTIONS.items():
        section = data.get(key) or []
        if not isinstance(section, list):
            raise InputError(f"{path}: {key} must be a list of assignments")
        sources = [f"{path}, {noun} {k + 1}" for k in range(len(section))]
        runs += [replace(run, labels=[label] * len(run.sources)) for run in _runs(sources, section, options)]
    return replace(joined(runs, options), place=path, typed=False, stated=record)


def _template(template: object) -> ProblemRecord:
    """Each array's domain is the union of its cells' ranges, and a narrower range is a known constraint."""
    if not isinstance(template, dict):
        raise InputError("it must map the names of variables to their bounds")
    variables, known = {}, []
    for name, nested in template.items():
        cells: Any = _stacked(name, [name], [nested], _shapes(name, [name], [nested], None)[0])[0, ...]
        for cell in cells.flat:
            ends: list[Any] = [cell.get("low"), cell.get("high")] if isinstance(cell, dict) else [None]
            if any(type(end) is not int for end in ends) or ends[0] > ends[1]:
                raise InputError(f"each cell of {name} needs whole numbers low and high, in that order")
        low, high = min(cell["low"] for cell in cells.flat), max(cell["high"] for cell in cells.flat)
        variables[name] = VariableRecord(f"{low}..{high}", list(cells.shape))
        for indices, cell in np.ndenumerate(cells):
            if cell["low"] > low:
                known.append(f"{name!r}{list(indices)} >= {cell['low']}")
            if cell["high"] < high:
                known.append(f"{name!r}{list(indices)} <= {cell['high']}")
    return ProblemRecord(variables, known=tuple(known))


def _runs(sources: Sequence[str], examples: Sequence[Any], options: ReadingOptions) -> list[Batch]:
    for source, each in zip(sources, examples, strict=True):
        if not isinstance(each, dict) or not each:
            raise InputError(f'{source}: an example maps names to values, as in {{"grid": [[1, 2], [2, 1]]}}')
        if each.keys() != examples[0].keys():
            name = min(each.keys() ^ examples[0].keys())
            has = "a value" if name in each else "no value"
            raise InputError(f"{source}: it has {has} for {name[:40]!r}, unlike {sources[0]}")
    if not examples:
        return []
    columns = {name: [each[name] for each in examples] for name in examples[0]}
    labels: list[bool | None] = [None] * len(examples)
    if key := next((name for name, value in examples[0].items() if _is_label(name, value, options)), None):
        for k, label in enumerate(columns.pop(key)):
            if label not in (True, False):
                raise InputError(f"{sources[k]}: {key} must be true or false")
            labels[k] = bool(label)
    shapes = [_shapes(name, sources, own, options.variable(name).axes) for name, own in columns.items()]
    runs, start = [], 0
    for size, alike in groupby(zip(*shapes, strict=True)):
        run = slice(start, start := start + len(list(alike)))
        stacks = {
            name: Stack(_stacked(name, sources[run], columns[name][run], shape, plain=True))
            for name, shape in zip(columns, size, strict=True)
        }
        runs.append(Batch(sources[run][0], sources[run], labels[run], stacks, typed=False))
    return runs


def _is_label(name: str, value: object, options: ReadingOptions) -> bool:
    if options.label_column is not None:
        return name == options.label_column
    return letters(name) in LABEL_HEADERS and isinstance(value, bool) and not options.find(name)


def _shapes(name: str, sources: Sequence[str], values: Sequence[Any], stated: Shape | None) -> list[Shape]:
    """The shape in each example. A null in place of a list hides its lengths, so they are its neighbour's."""
    if stated is not None:
        return [stated] * len(values)
    shapes = list(map(_shape, values))
    last = max(shapes, key=len)
    for k, shape in enumerate(shapes):
        if len(shape) > limits.AXES or 0 in shape:
            raise InputError(
                f"{sources[k]}: {name[:40]!r} must be lists that are not empty, at most {limits.AXES} deep"
            )
        shapes[k] = last = last if shape == last[: len(shape)] else shape
    return shapes


def _shape(value: object) -> Shape:
    shape = []
    while isinstance(value, list):
        shape.append(len(value))
        value = next((part for part in value if part is not None), None)
    return tuple(shape)


def _stacked(
    name: str, sources: Sequence[str], values: list[Any], shape: Shape, plain: bool = False
) -> Objects:
    """One array of the nested lists of some examples. A null in place of a list is that many nulls."""

    def refuse(index: int, cause: str) -> InputError:
        return InputError(f"{sources[index * len(sources) // len(values)]}: {name[:40]!r} {cause}")

    with at(sources[0]):
        check_cells(math.prod(shape))
    for length in shape:
        for k, part in enumerate(values):
            if part is None:
                values[k] = [None] * length
            elif not isinstance(part, list) or len(part) != length:
                raise refuse(k, f"must be {show_shape(shape)}")
        values = list(chain.from_iterable(values))
    if plain and not {list, dict}.isdisjoint(map(type, values)):
        index = next(k for k, value in enumerate(values) if isinstance(value, list | dict))
        raise refuse(index, f"must be {show_shape(shape)}, with a number or a name in each cell")
    return objects(values, len(sources), *shape)


def with_template(record: ProblemRecord, batches: Sequence[Batch]) -> ProblemRecord:
    """Add what the first PTHG21 file states to what the user did. The user's domains come first."""
    templates = (each.stated for each in batches if each.stated and each.stated.variables)
    template = next(templates, ProblemRecord())
    variables = dict(record.variables)
    for name, theirs in template.variables.items():
        own = variables.get(name, VariableRecord())
        domain = own.domain or record.domain or theirs.domain
        variables[name] = structs.replace(
            own, domain=domain, shape=theirs.shape if own.shape is None else own.shape
        )
    return structs.replace(record, variables=variables, known=record.known + template.known)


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

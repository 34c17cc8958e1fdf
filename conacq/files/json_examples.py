"""Examples in JSON: one assignment, a list of them, one a line, or a file of the PTHG21 challenge."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from conacq import limits
from conacq.errors import InputError
from conacq.files import schema
from conacq.files.batches import (
    Array,
    Batch,
    Objects,
    Size,
    check_cells,
    has_slips,
    objects,
    show_shape,
    unique,
)
from conacq.files.json_text import json_values
from conacq.files.options import Options
from conacq.files.spelling import LABEL_HEADERS, letters
from conacq.files.storage import at
from conacq.problems.data import checked_data

_SECTIONS = {
    "solutions": ("solution", True),
    "nonSolutions": ("non-solution", False),
    "tests": ("test", None),
}


def read_json(
    place: str, text: str, options: Options, by_size: bool
) -> tuple[list[list[Batch]], schema.ProblemRecord]:
    """The examples, as one run or `by_size` as runs of one size, and what the file states of the problem."""
    with at(place):
        values = list(json_values(text))
        if not values:
            raise InputError("the file is empty")
    data = values[0][1]
    if isinstance(data, dict) and data.get("format") in ("conacq model", "conacq journal"):
        raise InputError(f"{place}: it is a {data['format']}, not a file of examples")
    if len(values) > 1:
        sources = unique(f"{place}, line {line}" for line, _ in values)
        examples = {source: value for source, (_, value) in zip(sources, values, strict=True)}
    elif isinstance(data, list):
        examples = {f"{place}, example {k}": value for k, value in enumerate(data, 1)}
    elif isinstance(data, dict) and (
        "formatTemplate" in data or any(_lists_objects(data, s) for s in _SECTIONS)
    ):
        batches, record = _read_challenge(place, data, options)
        return [batches], record
    else:
        examples = {place: data}
    runs = _runs(examples) if by_size else [examples]
    return [_batches(place, run, options) for run in runs], schema.ProblemRecord()


def _runs(examples: dict[str, Any]) -> list[dict[str, Any]]:
    """Cut where the size changes. A file with a mistake stays whole, to be refused with its place."""
    names = {frozenset(each) if isinstance(each, dict) else None for each in examples.values()}
    if len(names) != 1 or None in names:
        return [examples]
    runs: list[dict[str, Any]] = []
    sizes: list[Size] = []
    for source, example in examples.items():
        with at(source):
            size = tuple((name, _shape(name, example[name])) for name in sorted(example))
        if not runs or not (fuller := _fuller(sizes[-1], size)):
            runs.append({})
            sizes.append(fuller := size)
        runs[-1][source], sizes[-1] = example, fuller
    counts: Counter[Size] = Counter()
    for size, run in zip(sizes, runs, strict=True):
        counts[size] += len(run)
    return [examples] if has_slips(counts) else runs


def _fuller(first: Size, second: Size) -> Size | None:
    """The size that two examples share, if they do. A null in place of a list hides the lengths within it."""
    pairs = [(name, a, b) for (name, a), (_, b) in zip(first, second, strict=True)]
    if any(a[: len(b)] != b[: len(a)] for _, a, b in pairs):
        return None
    return tuple((name, max(a, b, key=len)) for name, a, b in pairs)


def _lists_objects(data: dict[str, Any], key: str) -> bool:
    return isinstance(data.get(key), list) and all(isinstance(each, dict) for each in data[key][:1])


def _read_challenge(
    place: str, data: dict[str, Any], options: Options
) -> tuple[list[Batch], schema.ProblemRecord]:
    with at(f"{place}, formatTemplate"):
        record = _template(data.get("formatTemplate", {}))
    batches = []
    for key, (noun, label) in _SECTIONS.items():
        section = data.get(key) or []
        if not isinstance(section, list):
            raise InputError(f"{place}: {key} must be a list of assignments")
        examples = {f"{place}, {noun} {k}": value for k, value in enumerate(section, 1)}
        for batch in _batches(place, examples, options):
            labels = [label] * len(examples)
            batches.append(Batch(place, batch.sources, labels, batch.arrays, False, unlabelled=label is None))
    given = data["inputData"] if isinstance(data.get("inputData"), dict) else {}
    size = {"size": data["size"]} if type(data.get("size")) is int else {}
    return batches, replace(record, data=_usable(size | given))


def _usable(entries: dict[str, Any]) -> dict[str, Any]:
    """The entries that are made of whole numbers and texts."""
    usable: dict[str, Any] = {}
    for name, value in entries.items():
        with suppress(InputError):
            usable |= checked_data({name: value}, ())
    return usable


def _template(template: object) -> schema.ProblemRecord:
    """Each array's domain is the union of its cells' ranges, and a narrower range is a known constraint."""
    if not isinstance(template, dict):
        raise InputError("it must map the names of variables to their bounds")
    variables, known = {}, []
    for name, nested in template.items():
        cells: NDArray[Any] = _stacked(name, [name], [nested], _shape(name, nested))[0, ...]
        for cell in cells.flat:
            ends: list[Any] = [cell.get("low"), cell.get("high")] if isinstance(cell, dict) else [None]
            if any(type(end) is not int for end in ends) or ends[0] > ends[1]:
                raise InputError(f"each cell of {name} needs whole numbers low and high, in that order")
        low, high = min(cell["low"] for cell in cells.flat), max(cell["high"] for cell in cells.flat)
        variables[name] = schema.VariableRecord(f"{low}..{high}", list(cells.shape))
        for indices, cell in np.ndenumerate(cells):
            written = f"{name!r}{list(indices)}"
            if cell["low"] > low:
                known.append(f"{written} >= {cell['low']}")
            if cell["high"] < high:
                known.append(f"{written} <= {cell['high']}")
    return schema.ProblemRecord(variables, known=tuple(known))


def _batches(place: str, examples: dict[str, Any], options: Options) -> list[Batch]:
    if not examples:
        return []
    sources, assignments = list(examples), list(examples.values())
    first = assignments[0]
    for source, each in examples.items():
        if not isinstance(each, dict) or not each:
            raise InputError(f'{source}: an example maps names to values, as in {{"grid": [[1, 2], [2, 1]]}}')
        if each.keys() != first.keys():
            name = min(each.keys() ^ first.keys())
            has = "a value" if name in each else "no value"
            raise InputError(f"{source}: it has {has} for {name[:40]!r}, unlike {sources[0]}")
    key = next((name for name in first if _is_label(name, first[name], options)), None)
    with at(sources[0]):
        check_cells(len(first) if key is None else len(first) - 1)
    labels = [None if key is None else each[key] for each in assignments]
    for source, label in zip(sources, labels, strict=True):
        if key is not None and label not in (True, False):
            raise InputError(f"{source}: {key} must be true or false")
    arrays = {}
    for name in first:
        if name != key:
            values = [each[name] for each in assignments]
            stated = options.stated.get(options.find(name) or name, schema.VariableRecord()).axes
            with at(sources[0]):
                filled = next((value for value in values if value is not None), None)
                shape = _shape(name, filled) if stated is None else stated
            arrays[name] = Array(_stacked(name, sources, values, shape, plain=True))
    return [Batch(place, sources, [None if key is None else bool(each) for each in labels], arrays, False)]


def _is_label(name: str, value: object, options: Options) -> bool:
    if options.label_column is not None:
        return name == options.label_column
    return letters(name) in LABEL_HEADERS and isinstance(value, bool) and not options.find(name)


def _shape(name: str, value: object) -> tuple[int, ...]:
    shape = []
    while isinstance(value, list):
        shape.append(len(value))
        if not value or len(shape) > limits.AXES:
            raise InputError(f"{name[:40]!r} must be lists that are not empty, at most {limits.AXES} deep")
        value = next((part for part in value if part is not None), None)
    return tuple(shape)


def _stacked(
    name: str, sources: Sequence[str], values: list[Any], shape: tuple[int, ...], plain: bool = False
) -> Objects:
    """One array of the nested lists of all the examples. A null in place of a list is that many nulls."""

    def refuse(index: int, cause: str) -> InputError:
        return InputError(f"{sources[index * len(sources) // len(values)]}: {name[:40]!r} {cause}")

    with at(sources[0]):
        check_cells(int(np.prod(shape, dtype=object)))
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

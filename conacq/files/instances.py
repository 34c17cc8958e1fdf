"""Read examples of several sizes, or with different data, as one instance each."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import Batch, ReadingOptions, Shape, has_slips
from conacq.files.data_files import repeat_a_name
from conacq.files.examples import Examples, examples_in, read_batches
from conacq.files.rosters.duties import NO_ROSTER
from conacq.files.rosters.reading import read_history
from conacq.files.schema import plain
from conacq.files.spelling import fold
from conacq.files.storage import FilePath, Paths, path_list
from conacq.rosters.history import team_periods
from conacq.rules.problem import Problem

Size = tuple[tuple[str, Shape], ...]  # the name and the shape of each variable


def read_instances(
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
    period: str | int | None = None,
    rosters: bool | None = None,
    **reading: Any,
) -> list[Examples]:
    """Read examples as `read_examples` does, with one `Examples` for each size and data, in file order.

    Each instance infers its own domains. `problem_file` and `data` apply to all of them, and a `problem` is
    the only instance. A lone example that differs on one axis from many others is refused as a mistake.

    As many `data` files as `paths`, if they all give one name, pair with them in order instead.

    Each period of a roster is an instance, with one solution. Its `data` are tables of the staff's attributes
    or of the shifts' hours, and `empty` is a spelling of a day off.

    Parameters
    ----------
    period
        What to cut a long roster into: ``"week"``, ``"month"``, ``"quarter"`` or a number of days.
    rosters
        Whether the files are rosters. By default they are if they look so, unless another option is given.
    reading
        The options of `read_duties`, such as `leave` and `sheet`, and `holidays`, such as ``"GB-ENG"``.
    """
    paths, non_solutions, data = map(path_list, (paths, non_solutions, data))
    for_tables = [non_solutions, problem, problem_file, layout, shape, headings, label_column]
    is_plain = rosters is False or any(for_tables) or any(path.lower().endswith(".json") for path in data)
    rosters = bool(rosters or period is not None or any(reading.values()))
    if rosters and is_plain:
        raise InputError(
            "options such as --leave, --period and --cells are for past rosters, which take no other layout, "
            "problem or non-solutions, and only tables as data"
        )
    # A pipe can be read only once, so it is not tried as a roster.
    if rosters or (not is_plain and all(map(os.path.isfile, paths))):
        spelling = str(empty) if isinstance(empty, int) else empty
        history = read_history(paths, period=period, data=data, empty=spelling, is_roster=rosters, **reading)
        if history:
            return [Examples(k, ((k.roster.source, k.given, True),)) for k in team_periods(*history)]
    if rosters:
        raise InputError(f"{paths[0]}: {NO_ROSTER}" if paths else "no roster is given")
    options = ReadingOptions.of(
        problem, problem_file, shape, layout=layout, headings=headings, empty=empty, label_column=label_column
    )
    if problem is not None:
        return [examples_in(read_batches(paths, non_solutions, options), options, data)]
    is_paired = 1 < len(paths) == len(data) and repeat_a_name(data)
    groups = (_paired if is_paired else _by_size)(paths, non_solutions, options)
    if len(groups) > limits.INSTANCES:
        raise InputError(
            f"{groups[limits.INSTANCES][0].path}: {len(groups):,} instances of different sizes or data are "
            f"past the limit of {limits.INSTANCES:,}; learn from fewer"
        )
    return [examples_in(own, options, data[k] if is_paired else data) for k, own in enumerate(groups)]


def _paired(paths: list[str], non_solutions: list[str], options: ReadingOptions) -> list[list[Batch]]:
    """An instance for each file of solutions. Non-solutions join the one of their size, or go in order."""
    groups = [read_batches(path, (), options) for path in paths]
    for k, path in enumerate(non_solutions):
        batches = read_batches((), path, options)
        alike = [group for group in groups if _size(group[0]) == _size(batches[0])]
        if len(alike) != 1 and len(non_solutions) != len(paths):
            raise InputError(
                f"{path}: its size does not tell which data it belongs with; "
                "give a file of non-solutions for each file of solutions, in the same order"
            )
        (alike[0] if len(alike) == 1 else groups[k]).extend(batches)
    return groups


def _by_size(paths: list[str], non_solutions: list[str], options: ReadingOptions) -> list[list[Batch]]:
    """The batches of each instance."""
    try:
        return _grouped(read_batches(paths, non_solutions, options, apart=True))
    except InputError:
        # A table that is unclear by itself may be clear beside a wider one, which has a column of labels.
        if len(groups := _grouped(read_batches(paths, non_solutions, options))) > 1:
            raise
        return groups


def _grouped(batches: list[Batch]) -> list[list[Batch]]:
    """The batches of each size and data. Those that differ by a mistake stay together, to be refused."""
    sized = [(size, batch) for batch in batches if (size := _size(batch))]
    forms = {tuple((name, len(shape)) for name, shape in size) for size, _ in sized}
    are_single = all(len(batch.sources) == 1 and not batch.stated for _, batch in sized)
    if len(forms) != 1 or (are_single and has_slips([batch for _, batch in sized])):
        return [batches]
    keys = [json.dumps(plain(batch.stated or {}), sort_keys=True) for _, batch in sized]
    stating: dict[Size, dict[str, str]] = defaultdict(dict)  # the first file with each template and data
    for (size, batch), key in zip(sized, keys, strict=True):
        if key != "{}":
            stating[size].setdefault(key, batch.path)
    groups: dict[tuple[Size, str], list[Batch]] = defaultdict(list)
    for (size, batch), key in zip(sized, keys, strict=True):
        rivals = list(stating[size].values())
        if len(rivals) > 1 and key == "{}":
            raise InputError(
                f"{batch.path}: it has no data to tell whether it belongs with {rivals[0]} or with "
                f"{rivals[1]}; put its examples in one of them"
            )
        groups[size, key if len(rivals) > 1 else ""].append(batch)
    return list(groups.values())


def _size(batch: Batch) -> Size:
    """A table's lengths are sorted, since one that is the other way round is not another instance."""
    shapes = {
        name: tuple(sorted(own.shape)) if batch.typed else own.shape for name, own in batch.stacks.items()
    }
    if batch.stated and not shapes:
        shapes = {name: record.axes or () for name, record in batch.stated.variables.items()}
    return tuple(sorted((fold(name), shape) for name, shape in shapes.items()))

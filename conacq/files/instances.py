"""Read examples of several sizes, or with different data, as one instance each."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import Size, has_slips
from conacq.files.data_files import repeat_a_name
from conacq.files.examples import Examples, Reader, listed_files, path_list
from conacq.files.options import Options
from conacq.files.parts import Part, read_parts
from conacq.files.rosters.reading import read_history
from conacq.files.schema import ProblemRecord
from conacq.files.spelling import fold
from conacq.files.storage import FilePath
from conacq.rosters.history import team_periods
from conacq.rules.problem import Problem


def read_instances(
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
    leave: str | Iterable[str] = (),
    period: str | int | None = None,
    cells: str | None = None,
    rosters: bool | None = None,
) -> list[Examples]:
    """Read examples as `read_examples` does, with one `Examples` for each size and data, in file order.

    Each instance infers its own domains. `problem_file` and `data` apply to all of them, and a `problem` is
    the only instance. A lone example that differs on one axis from many others is refused as a mistake.

    As many `data` files as `paths`, if they all give one name, pair with them in order instead.

    Each period of a roster is an instance, with one solution. Its `data` are tables of the staff's attributes
    or of the shifts' hours, and `empty` is a spelling of a day off.

    Parameters
    ----------
    leave
        A roster's codes that are facts, such as annual leave.
    period
        What to cut a long roster into: ``"week"``, ``"month"``, ``"quarter"`` or a number of days.
    cells
        Whether a roster holds ``"codes"`` by person or ``"names"`` by shift, where that is misjudged.
    rosters
        Whether the files are rosters. By default they are if they look so, unless another option is given.
    """
    paths, data = path_list(paths), path_list(data)
    general = [non_solutions, problem, problem_file, layout, shape, headings, label_column]
    is_general = any(general) or any(path.lower().endswith(".json") for path in data)
    if rosters or leave or period is not None or cells is not None:
        if is_general or rosters is False:
            raise InputError(
                "--leave, --period and --cells are for past rosters, which take no other layout, "
                "problem or non-solutions, and only tables as data"
            )
        rosters = True
    if rosters or (rosters is None and not is_general and all(map(os.path.isfile, paths))):
        spelling = None if empty is None else str(empty)
        if history := read_history(paths, cells=cells, empty=spelling, leave=leave, period=period, data=data):
            return [
                Examples(each, ((each.roster.source, each.given, True),)) for each in team_periods(*history)
            ]
        if rosters:
            raise InputError(
                f"{', '.join(paths[:1]) or 'no file is given'}: this is no roster, since it has no shifts or names "
                "under a row or beside a column of dates or weekdays"
            )
    reader = Reader.of(problem, problem_file, data, layout, shape, headings, empty, label_column)
    files = listed_files(paths, non_solutions)
    own = [path for path, valid in files if valid]
    if problem is None and 1 < len(own) == len(reader.data_files) and repeat_a_name(reader.data_files):
        return _paired(reader, files)
    groups = [] if problem is not None else _instances(files, reader.options)
    if len(groups) > limits.INSTANCES:
        raise InputError(
            f"{groups[limits.INSTANCES][0].path}: {len(groups):,} instances of different sizes or data are "
            f"past the limit of {limits.INSTANCES:,}; learn from fewer"
        )
    return [reader.examples(group) for group in groups or [read_parts(files, reader.options)]]


def _paired(reader: Reader, files: Sequence[tuple[str, bool]]) -> list[Examples]:
    """An instance for each file of solutions. Non-solutions join the one of their size, or go in order."""
    count = len(reader.data_files)
    if count > limits.INSTANCES:
        raise InputError(f"{count:,} instances are past the limit of {limits.INSTANCES:,}; learn from fewer")
    parts = [part for file in files for part in read_parts([file], reader.options)]
    groups = [[part] for part in parts[:count]]
    for k, part in enumerate(parts[count:]):
        alike = [group for group in groups if _size(group[0]) == _size(part)]
        if len(alike) != 1 and len(parts) != 2 * count:
            raise InputError(
                f"{part.path}: its size does not tell which data it belongs with; "
                "give a file of non-solutions for each file of solutions, in the same order"
            )
        (alike[0] if len(alike) == 1 else groups[k]).append(part)
    readers = (replace(reader, data_files=[path]) for path in reader.data_files)
    return [own.examples(group) for own, group in zip(readers, groups, strict=True)]


def _instances(files: Sequence[tuple[str, bool]], options: Options) -> list[list[Part]]:
    """The parts of each instance, or nothing if the files are best read together as one."""
    try:
        parts = read_parts(files, options, by_size=True)
    except InputError:
        # A table that is unclear by itself may be clear beside a wider one, which has a column of labels.
        if len(_grouped(read_parts(files, options))) > 1:
            raise
        return []
    groups = _grouped(parts)
    tables = [part for part in parts if part.batches and part.batches[0].typed]
    # Tables of different widths were surveyed apart, which one instance's are not.
    return groups if len(groups) > 1 or (groups and not tables) else []


def _grouped(parts: Sequence[Part]) -> list[list[Part]]:
    """The parts of each size and data. Those that differ by a mistake stay together, to be refused."""
    sized = [(size, part) for part in parts if (size := _size(part))]
    forms = {tuple((name, len(shape)) for name, shape in size) for size, _ in sized}
    if len(forms) != 1 or _has_stray_files(sized):
        return [list(parts)]
    stating: dict[Size, list[Part]] = {}
    for size, part in sized:
        own = stating.setdefault(size, [])
        if part.stated != ProblemRecord() and all(part.stated != other.stated for other in own):
            own.append(part)
    groups: dict[tuple[Size, int], list[Part]] = {}
    for size, part in sized:
        place = next((k for k, other in enumerate(stating[size]) if other.stated == part.stated), None)
        if place is None and len(stating[size]) > 1:
            first, second = stating[size][:2]
            raise InputError(
                f"{part.path}: it has no data to tell whether it belongs with {first.path} or with "
                f"{second.path}; put its examples in one of them"
            )
        groups.setdefault((size, place or 0), []).append(part)
    return list(groups.values())


def _size(part: Part) -> Size:
    """A table's lengths are sorted, since one that is the other way round is not another instance."""
    shapes = {name: record.axes or () for name, record in part.stated.variables.items()}
    for batch in part.batches[:1]:
        shapes = {name: array.shape for name, array in batch.arrays.items()}
        if batch.typed:
            shapes = {name: tuple(sorted(shape)) for name, shape in shapes.items()}
    return tuple(sorted((fold(name), shape) for name, shape in shapes.items()))


def _has_stray_files(sized: Sequence[tuple[Size, Part]]) -> bool:
    """Whether files of one example each are of one size but for slips."""
    single = all(
        sum(len(batch.sources) for batch in part.batches) == 1 and not part.stated.variables
        for _, part in sized
    )
    return single and has_slips(Counter(size for size, _ in sized))

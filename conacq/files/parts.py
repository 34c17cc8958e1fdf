"""Open files of examples, and cut them into parts of one size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from conacq.files.batches import Batch
from conacq.files.blocks import Block
from conacq.files.domains import fault, literal
from conacq.files.json_examples import read_json
from conacq.files.opening import open_file
from conacq.files.options import Options
from conacq.files.printed import is_printed, read_printed
from conacq.files.schema import ProblemRecord
from conacq.files.spelling import fold
from conacq.files.tables import Survey
from conacq.problems.variables import Variable


@dataclass(frozen=True)
class Part:
    """A file, or some consecutive examples of it.

    `valid` tells a file of solutions from one of non-solutions, and `stated` is what a PTHG21 file says of
    its problem.
    """

    path: str
    valid: bool
    batches: Sequence[Batch]
    stated: ProblemRecord = field(default_factory=ProblemRecord)


def read_parts(files: Sequence[tuple[str, bool]], options: Options, by_size: bool = False) -> list[Part]:
    """A part for each file, or `by_size` for each run of examples of one size in a JSON file."""
    found: list[list[Part]] = [[] for _ in files]
    tables: dict[int, list[list[Block]]] = {}
    for k, (path, valid) in enumerate(files):
        content = open_file(path, options)
        if isinstance(content, str):
            runs, stated = read_json(path, content, options, by_size)
            found[k] = [Part(path, valid, batches, stated) for batches in runs]
        elif is_printed(content[0][0].sheet, options):
            found[k] = [Part(path, valid, read_printed(content[0][0].sheet, options))]
        else:
            # A sheet of one column beside wider ones holds notes.
            wide = [blocks for blocks in content if any(len(b.first) > 1 for b in blocks if b.rows)]
            tables[k] = wide or content
    blocks = {k: [b for sheet in sheets for b in sheet if b.rows] for k, sheets in tables.items()}
    for group in _surveyed_together(blocks, options, by_size):
        survey = Survey([block for k in group for block in blocks[k]], options)
        for k in group:
            found[k] = [Part(*files[k], [batch for sheet in tables[k] for batch in survey.read(sheet)])]
    return [part for parts in found for part in parts]


def stated_data(parts: Sequence[Part], variables: Sequence[Variable]) -> dict[str, Any]:
    """The data on which the PTHG21 files agree. A variable's name, such as `list`, becomes `list_data`."""
    first, *others = [part.stated.data for part in parts if part.stated.data] or [{}]
    names = {variable.name for variable in variables}
    data = {}
    for key, value in first.items():
        if all(other.get(key) == value for other in others):
            name = key
            while name in names or (name != key and name in first):
                name += "_data"
            data[name] = value
    return data


def grid_data(parts: Sequence[Part], variables: Sequence[Variable]) -> dict[str, Any]:
    """The columns beside a grid's row headings that say the same in every grid, such as Grade."""
    batches, grid = [batch for part in parts for batch in part.batches], variables[0]
    data = {}
    for title, column in batches[0].facts.items() if batches else ():
        values = [literal(column.get(fold(heading), "")) for heading in grid.headings[0] or ()]
        sound = len(set(map(type, values))) == 1 and "" not in values and not any(map(fault, values))
        if sound and title != grid.name and all(batch.facts.get(title) == column for batch in batches):
            data[title] = values
    return data


def _surveyed_together(
    blocks: Mapping[int, Sequence[Block]], options: Options, by_size: bool
) -> list[list[int]]:
    """With no problem to go by, the files of one size are evidence about each other's layout."""
    if options.size:
        return [[k] for k in blocks]
    groups: dict[tuple[int, ...], list[int]] = {}
    for k, own in blocks.items():
        groups.setdefault(tuple(len(block.first) for block in own[:1] if by_size), []).append(k)
    return list(groups.values())

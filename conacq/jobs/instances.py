"""Read the instances that a model is to be used on, and carry it to them.

`reading` holds the options of `read_examples` and, for rosters, `after`.
"""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from conacq.descriptions import variables
from conacq.errors import InputError
from conacq.files.periods import PeriodReader
from conacq.files.storage import at
from conacq.files.targets import Target, TargetReader
from conacq.formulas.term import names
from conacq.model import Model
from conacq.problems.places import some
from conacq.rosters.period import Period

_NAMED = 5


def is_table(path: Path) -> bool:
    """Whether a file is taken for a table, going by its name."""
    return path.suffix.lower() not in (".json", ".jsonl", ".toml")


def _reader(model: Model, reading: Mapping[str, Any]) -> TargetReader:
    if "after" in reading:
        raise InputError("--after needs a model that was learned from rosters, and a roster's table")
    return TargetReader(model.problem, model.sizes, [rule.term for rule in model.rules], **reading)


def _rosters(model: Model, reading: Mapping[str, Any]) -> PeriodReader | None:
    """The reader of the model's rosters, unless an option is about another kind of file."""
    has_tables = all(map(is_table, reading.get("data", ())))
    if isinstance(model.problem, Period) and has_tables and set(reading) <= {"empty", "data", "after"}:
        return PeriodReader(model.problem, model.rules, **reading)
    return None


def targets_in(model: Model, paths: Sequence[Path], reading: Mapping[str, Any]) -> list[Target]:
    """The instances in some files, each with its assignments."""
    rosters = _rosters(model, reading)
    return (rosters and rosters.read(paths)) or _reader(model, reading).read(paths)


def one_target(model: Model, path: Path | None, reading: Mapping[str, Any], **wanted: bool) -> Target:
    """The instance in a file, or else the model's own. `wanted` is as for `PeriodReader.draft`."""
    if (path is None or is_table(path)) and (rosters := _rosters(model, reading)):
        return rosters.draft(path, **wanted)
    if path is None or path.suffix.lower() == ".toml":
        return _reader(model, {**reading, "problem_file": path}).stated()
    # An empty cell is open, except in a full assignment of a model in which it can be a value.
    is_value = wanted.get("full") and any(each.optional for each in model.problem.variables)
    first, *others = _reader(model, {"empty": None if is_value else "null", **reading}).read([path])
    if others:
        raise InputError(f"{path}: it holds assignments of several sizes; give one instance")
    return first._replace(assignments={}) if first.templated else first


def carried(model: Model, target: Target) -> Model:
    """The model on an instance, with a warning if that rests on no proof."""
    problem = target.problem
    if isinstance(problem, Period) or problem == model.problem:
        return model.at(problem)
    used = {name for rule in model.rules for name in names(rule.term, "ref")}
    with at(target.path):
        if missing := [name for name in model.problem.data if name in used and name not in problem.data]:
            raise InputError(
                f"the rules use {some(missing, _NAMED)}, which the model has only for another size; "
                "give this instance's with --data"
            )
        result = model.at(problem)
    shown = "; ".join(variables(problem)[:_NAMED])
    warnings.warn(f"The rules are carried over, without proof, to another instance ({shown}).", stacklevel=2)
    return result

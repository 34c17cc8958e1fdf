"""Read the instances that a model is to be used on, and carry it to them."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from conacq import InputError, Model
from conacq.descriptions import variables
from conacq.files.periods import PeriodReader
from conacq.files.storage import at
from conacq.files.targets import Target, TargetReader
from conacq.problems.places import some
from conacq.rosters.period import Period

NAMED = 5


def _reader(model: Model, reading: Mapping[str, Any]) -> TargetReader:
    if "after" in reading:
        raise InputError("--after needs a model that was learned from rosters, and a roster's table")
    return TargetReader(model.problem, model.sizes, [rule.term for rule in model.rules], **reading)


def _rosters(model: Model, reading: Mapping[str, Any]) -> PeriodReader | None:
    """The reader of the model's rosters, unless an option is about another kind of file."""
    has_tables = all(path.suffix.lower() != ".json" for path in reading.get("data", ()))
    if isinstance(model.problem, Period) and has_tables and set(reading) <= {"empty", "data", "after"}:
        return PeriodReader(model.problem, model.rules, **reading)
    return None


def targets_in(model: Model, paths: Sequence[Path], reading: Mapping[str, Any]) -> list[Target]:
    """The instances in some files, each with its assignments."""
    rosters = _rosters(model, reading)
    return (rosters and rosters.read(paths)) or _reader(model, reading).read(paths)


def one_target(model: Model, path: Path | None, reading: Mapping[str, Any], **wanted: bool) -> Target:
    """The instance in a file, or else the model's own with the data given. `wanted` is as for a `PeriodReader`."""
    is_table = path is None or path.suffix.lower() not in (".json", ".jsonl", ".toml")
    if is_table and (rosters := _rosters(model, reading)):
        return rosters.draft(path, **wanted)
    if path is None or path.suffix.lower() == ".toml":
        return _reader(model, {**reading, "problem_file": path}).stated()
    first, *others = _reader(model, {"empty": "null", **reading}).read([path])
    if others:
        raise InputError(f"{path}: it holds assignments of several sizes; give one instance")
    return first._replace(assignments={}) if first.templated else first


def carried(model: Model, target: Target) -> Model:
    """The model on an instance, with a warning if that rests on no proof."""
    if isinstance(target.problem, Period) or target.problem == model.problem:
        return model.at(target.problem)
    problem = target.problem
    with at(target.path):
        try:
            result = model.at(problem)
        except InputError:
            used = " ".join(rule.formula for rule in model.rules)
            if missing := [name for name in model.problem.data if name not in problem.data and name in used]:
                raise InputError(
                    f"the rules use {some(missing, NAMED)}, which the model has only for another size; "
                    "give this instance's with --data"
                ) from None
            raise
    shown = "; ".join(islice(variables(problem), NAMED))
    warnings.warn(f"The rules are carried over, without proof, to another instance ({shown}).", stacklevel=1)
    return result

"""Carry a model to the instance in a file, and pass on what that takes on trust."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from conacq import InputError, Model
from conacq.files.storage import at
from conacq.files.targets import Target, TargetReader
from conacq_cli.terminal import remark
from conacq_cli.wording import some, variables

NAMED = 5


@contextmanager
def warnings_as_remarks() -> Iterator[None]:
    """Write each of the library's warnings once, when the block has ended well."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(each.message) for each in caught):
        remark(message)


def reader_for(model: Model, reading: Mapping[str, Any]) -> TargetReader:
    seen = model.account.sizes if model.account else ()
    return TargetReader(model.problem, seen, [rule.formula for rule in model.rules], **reading)


def one_target(model: Model, path: Path | None, reading: Mapping[str, Any]) -> Target:
    """The instance in a file, or else the model's own with the data given."""
    if path is None or path.suffix.lower() == ".toml":
        return reader_for(model, {**reading, "problem_file": path}).stated()
    first, *others = reader_for(model, {"empty": "null", **reading}).read([path])
    if others:
        raise InputError(f"{path}: it holds assignments of several sizes; give one instance")
    return first._replace(assignments={}) if first.templated else first


def carried(model: Model, target: Target) -> Model:
    if target.problem == model.problem:
        return model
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

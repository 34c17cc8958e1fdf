"""Choose and check the files that a command writes."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from conacq import InputError, Problem
from conacq.files import ensure_writable, schema
from conacq.files.model_file import is_model
from conacq.files.storage import keeping_old
from conacq.model import Model
from conacq.problems.places import some
from conacq_cli.terminal import remark
from hybrid.result import Result


def check_outputs(inputs: Sequence[Path | None], *outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that is also an input or another output."""
    roles = {_identity(path): "an input" for path in inputs if path}
    for output in filter(None, outputs):
        if role := roles.get(_identity(output)):
            raise InputError(f"{output} is also {role}, and would be overwritten; choose another name")
        ensure_writable(output)
        roles[_identity(output)] = "the other output"


@contextmanager
def replacing(output: Path | None) -> Iterator[None]:
    """The one rule for all that a command writes: a file that changes is first kept beside it."""
    if output is None:
        yield
        return
    with keeping_old(output) as copy:
        yield
    if copy and copy.exists():
        remark(f"The earlier {output} is kept as {copy}")


def check_suffix(output: Path | None, what: str, suffix: str) -> None:
    """Refuse a name by which a spreadsheet would try to open something else."""
    if output and output.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"):
        raise InputError(f"{output}: {what} is no table; choose a name such as {output.with_suffix(suffix)}")


def earlier_model(output: Path | None) -> Model | None:
    """The model that an output holds, if it holds one. A damaged one is an error, lest its rules be lost."""
    try:
        return Model.load(output) if output and is_model(output) else None
    except InputError as error:
        raise InputError(
            f"{error}. Your rules there would carry over, so mend it or choose another -o"
        ) from None


def save_result(result: Result, output: Path, earlier: Model | None) -> Path:
    """Save the model there or, if the `earlier` one is better, beside it. Tell where it is."""
    if earlier and not result.may_replace(earlier):
        remark(f"This run did not get as far as the one in {output}, which stays as it is.")
        output = output.with_name(f"{output.stem}.partial{output.suffix}")
    with replacing(output):
        result.model.save(output)
    return output


def default_journal(problem: Problem, inputs: Sequence[Path]) -> Path:
    """A name in the working directory, the same whenever these variables are read from these files.

    The files' names count, since two sets of rules may be over the same variables. Their examples, the
    language and the known constraints do not, so that a change to those keeps the answers.
    """
    names = sorted(ascii(os.path.relpath(path)) for path in inputs)
    identity = msgspec.json.encode([schema.problem_record(problem).variables, names])
    stem = min(path.stem for path in inputs)[:40]
    journal = Path(f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}.journal")
    others = sorted(glob.glob(f"{glob.escape(stem)}-????????.journal"))
    if others and not journal.exists():
        remark(
            f"The answers in {some(others, 3)} are not used: they were for other files, cells or values. "
            "If only the files differ, stop and name that journal with --journal."
        )
    return journal


def _identity(path: Path) -> object:
    """What all the names of one file share, hard links too."""
    return (path.stat().st_dev, path.stat().st_ino) if os.path.exists(path) else os.path.realpath(path)

"""Choose and check the files that a command writes."""

import glob
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from conacq import InputError, Problem
from conacq.files import ensure_writable, schema
from conacq.problems.places import some
from conacq_cli.terminal import remark


def check_outputs(inputs: Sequence[Path | None], *outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that is also an input or another output."""
    roles = {_identity(path): "an input" for path in inputs if path}
    for output in filter(None, outputs):
        if role := roles.get(_identity(output)):
            raise InputError(f"{output} is also {role}, and would be overwritten; choose another name")
        ensure_writable(output)
        roles[_identity(output)] = "the other output"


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

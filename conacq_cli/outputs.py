"""Choose and check the files that a command writes."""

import glob
import hashlib
import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from conacq import InputError, Problem
from conacq.files import ensure_writable
from conacq.files.journal import Journal
from conacq.files.schema import problem_record
from conacq.problems.instance import Assignment
from conacq.problems.places import some
from conacq_cli.terminal import remark


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that is also an input or another output."""
    taken = list(inputs)
    for output in filter(None, outputs):
        if any(_same(output, other) for other in taken):
            role = "an input" if any(_same(output, path) for path in inputs) else "the other output"
            raise InputError(f"{output} is also {role}, and would be overwritten; choose another name")
        ensure_writable(output)
        taken.append(output)


def default_journal(problem: Problem, inputs: Sequence[Path]) -> Path:
    """A name in the working directory, the same whenever these variables are read from these files.

    The files' names count, since two sets of rules may be over the same variables. Their examples, the
    language and the known constraints do not, so that a change to those keeps the answers.
    """
    identity = msgspec.json.encode(
        [problem_record(problem).variables, sorted(map(ascii, map(os.path.relpath, inputs)))]
    )
    stem = min(path.stem for path in inputs)[:40]
    journal = Path(f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}.journal")
    others = sorted(glob.glob(f"{glob.escape(stem)}-????????.journal"))
    if others and not journal.exists():
        remark(
            f"The answers in {some(others, 3)} are not used: they were for other files, cells or values. "
            "If only the files differ, stop and name that journal with --journal."
        )
    return journal


def rescue(problem: Problem, answers: Sequence[tuple[Assignment, bool]]) -> str:
    """Put the answers of an unfinished run that kept no journal into a new one, and return its path."""
    descriptor, path = tempfile.mkstemp(prefix="conacq-", suffix=".journal")
    os.close(descriptor)
    with closing(Journal(path, problem)) as journal:
        for question, answer in answers:
            journal.append(problem.encode(question), answer)
    return path


def _same(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)

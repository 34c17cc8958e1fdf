"""Read a file within the limits, and replace one so that a failure leaves the old contents."""

import errno
import filecmp
import json
import os
import re
import secrets
import shutil
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from conacq import limits
from conacq.errors import InputError

FilePath = str | os.PathLike[str]
Paths = FilePath | Iterable[FilePath]

_VISIBLE = re.compile(r"\S")


def path_list(paths: Paths) -> list[str]:
    """A file or several, as a list."""
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


@contextmanager
def at(place: FilePath) -> Iterator[None]:
    """Prefix an input error with the file, or the place in it, that caused it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_bytes(path: FilePath) -> bytes:
    """The contents of a file, a pipe or a device."""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"the file is past the limit of {limits.FILE_BYTES // 2**20} MiB; split it")
    return data


def decode(data: bytes) -> str:
    """The text of a file in UTF-8 or in one of the two other encodings that Excel saves."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    # A sample of one byte turns off the guess from the look of the text, which misreads short lists of names.
    match = from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 or as xlsx")
    return str(match)


def json_values(text: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """The JSON values that follow one another in a text, each with the number of its first line."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, end = first_line, 0, 0
    while found := _VISIBLE.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"line {line}, column {error.colno}: not JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"line {line}: the JSON is nested too deeply; flatten it") from None
        except ValueError as error:
            cause = error if isinstance(error, InputError) else "a number has too many digits"
            raise InputError(f"from line {line}: {cause}") from None
        yield line, value


def json_object(text: str) -> dict[str, Any] | None:
    """The one object that a JSON text holds, or None if it holds anything else."""
    values = [value for _, value in json_values(text)]
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"an object has the key {key!r} twice")
    return members


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Turn a failure of the file system into an input error that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def ensure_writable(path: FilePath) -> None:
    """Raise the error now that `replace_text` would raise after the work is done. Nothing is changed."""
    replace_bytes(path, b"\n", trial=True)


@contextmanager
def keeping_old(path: FilePath) -> Iterator[Path | None]:
    """Copy a file that is about to be replaced to a free name beside it, as in ``july.old-1.xlsx``.

    The copy goes again if the file ends up as it was. There is none of an empty file, or of a stream.
    """
    path = Path(path)
    if not os.path.isfile(path) or not os.path.getsize(path):
        yield None
        return
    names = (path.with_name(f"{path.stem}.old-{number}{path.suffix}") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    try:
        with writing(copy):
            shutil.copy2(path, copy)
    except InputError:
        copy.unlink(missing_ok=True)
        raise
    try:
        yield copy
    finally:
        if filecmp.cmp(path, copy, shallow=False):
            copy.unlink()


def replace_text(path: FilePath, text: str) -> None:
    """Write a file in UTF-8, as `replace_bytes` does."""
    replace_bytes(path, text.encode(errors="backslashreplace"))


def replace_bytes(path: FilePath, data: bytes, trial: bool = False) -> None:
    """Write a file in one step, or in a `trial` do all but that step.

    A symbolic link is followed, and an existing file keeps its permissions.
    """
    with writing(path):
        try:
            # From Python 3.14 on, pathlib's checks take any error for a missing file, even too long a name.
            mode = os.stat(path).st_mode
        except FileNotFoundError:
            mode = 0
        if stat.S_ISCHR(mode) or stat.S_ISFIFO(mode):  # A stream such as /dev/stdout is never replaced.
            if not trial:
                Path(path).write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if mode and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        draft = target.with_name(f".conacq-{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                if mode:
                    draft.chmod(stat.S_IMODE(mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not trial:
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

"""Read a file within the limits, and replace one so that a failure leaves the old contents."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from conacq import limits
from conacq.errors import InputError

FilePath = str | os.PathLike[str]


@contextmanager
def at(place: FilePath) -> Iterator[None]:
    """Prefix an input error with the file, or the place in it, that caused it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_bytes(path: FilePath) -> bytes:
    try:
        with open(path, "rb") as file:
            # A pipe or a device reports no size, so the read is bounded too.
            if os.fstat(file.fileno()).st_size <= limits.FILE_BYTES:
                data = file.read(limits.FILE_BYTES + 1)
                if len(data) <= limits.FILE_BYTES:
                    return data
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    raise InputError(f"the file is past the limit of {limits.FILE_BYTES // 2**20} MiB; split it")


def decode(data: bytes) -> str:
    """The text of a file in UTF-8 or in one of the two other encodings that Excel saves."""
    # A sample of one byte turns off the guess from the look of the text, which misreads short lists of names.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 or as xlsx")
    return str(match)


def ensure_writable(path: FilePath) -> None:
    """Raise the error now that `replace_text` would raise after the work is done. Nothing is changed."""
    with writing(path):
        if not _is_stream(path):
            with _draft(path) as (draft, _):
                draft.write_bytes(b"\n")


def replace_text(path: FilePath, text: str) -> None:
    replace_bytes(path, text.encode(errors="backslashreplace"))


def replace_bytes(path: FilePath, data: bytes) -> None:
    """Write a file in one step. A symbolic link is followed, and an existing file keeps its permissions."""
    with writing(path):
        if _is_stream(path):
            Path(path).write_bytes(data)
            return
        with _draft(path) as (draft, target):
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


def _is_stream(path: FilePath) -> bool:
    """Whether the path is something like /dev/stdout, which is written to and never replaced."""
    return stat.S_IFMT(_mode(path)) in (stat.S_IFCHR, stat.S_IFIFO)


def _mode(path: FilePath) -> int:
    """A file's type and permissions, or 0 if there is no file yet.

    From Python 3.14 on, pathlib's checks take any error for a missing file, even a name that is too long.
    """
    try:
        return os.stat(path).st_mode
    except FileNotFoundError:
        return 0


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Turn a failure of the file system into an input error that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def _draft(path: FilePath) -> Iterator[tuple[Path, Path]]:
    """A new empty file, and the file beside it that it is to replace."""
    target = Path(os.path.realpath(path))
    mode = _mode(target)
    if stat.S_ISDIR(mode) or os.fspath(path).endswith(os.sep):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if mode and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".conacq-{secrets.token_hex(8)}.tmp")
    draft.touch(exist_ok=False)
    try:
        if mode:
            draft.chmod(stat.S_IMODE(mode))
        yield draft, target
    finally:
        draft.unlink(missing_ok=True)

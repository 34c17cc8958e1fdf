import os
import random
import stat
from pathlib import Path

import pytest

from conacq import InputError, limits
from conacq.files import ensure_writable, replace_text
from conacq.files.storage import decode, read_bytes


def test_a_failed_write_leaves_the_old_file_and_nothing_else(write, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"m\.json: cannot be written: No space"):
        replace_text(write("m.json", "old"), "new")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("m.json", "old")]


def test_a_replaced_file_keeps_its_permissions(write):
    os.chmod(write("m.json", "old"), 0o640)
    replace_text("m.json", "new")
    assert stat.S_IMODE(os.stat("m.json").st_mode) == 0o640


def test_a_new_file_has_the_usual_permissions(write):
    replace_text("m.json", "new")
    assert os.stat("m.json").st_mode == os.stat(write("plain", "")).st_mode


def test_a_link_is_followed(write):
    os.symlink(write("real.json", "old"), "link.json")
    replace_text("link.json", "new")
    assert Path("link.json").is_symlink() and Path("real.json").read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(write):
    os.mkfifo("pipe")
    end = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    replace_text("pipe", "new")
    assert os.read(end, 10) == b"new"
    os.close(end)


@pytest.mark.parametrize("path", ["missing/m.json", ".", "new/", "file/m.json", "m" * 300])
def test_an_unwritable_output_is_found_early(write, path):
    write("file", "")
    with pytest.raises(InputError, match="cannot be written"):
        ensure_writable(path)


def test_checking_an_output_changes_nothing(write):
    ensure_writable(write("old.json", "old"))
    ensure_writable("new.json")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.json", "old")]


def test_a_file_past_the_limit_is_refused(write):
    os.truncate(write("big.csv", ""), limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="past the limit of 256 MiB"):
        read_bytes("big.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_short_western_names_survive_each_encoding_that_excel_saves(encoding):
    names = [
        "José",
        "Zoë",
        "Müller",
        "Søren",
        "Åsa",
        "Iñaki",
        "Straße",
        "Þór",
        "É",
        "O’Neil",
        "€",
        "Ann",
        "1",
    ]
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choice(names) + rng.choice([";", ",", "\r\n"]) for _ in range(rng.randint(1, 12)))
        assert decode(text.encode(encoding)) == text

"""The walk-throughs in docs/ work as written: their ```sh blocks are run in order."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ["engineer.md", "planner.md", "researcher.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_succeed_and_print_what_the_page_shows(folder, page):
    """In a ```text block, each line must be part of the output, and "..." stands for anything."""
    script = "".join(blocks(page, "sh"))
    if re.search("^minizinc ", script, re.MULTILINE) and not shutil.which("minizinc"):
        pytest.skip("minizinc is not installed")
    run = subprocess.run(["sh", "-ec", script], input="", capture_output=True, text=True)
    assert script and run.returncode == 0, run.stderr
    printed = run.stdout + run.stderr
    for line in "".join(blocks(page, "text")).splitlines():
        assert re.search(".*".join(map(re.escape, line.strip().split("..."))), printed), f"{line}\n{printed}"

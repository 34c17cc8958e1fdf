"""The examples in the docs work as written. A page's blocks are run in order."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import conacq as library
import hybrid
from conacq import Problem, Variable, catalog
from conacq.formulas.globals import GLOBALS
from conacq.kinds import KINDS

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return "".join(re.findall(pattern, (ROOT / page).read_text(), re.MULTILINE | re.DOTALL))


def assert_shown(page, printed):
    """In a ```text block, each line must be part of the output, and "..." stands for anything."""
    assert blocks(page, "text")
    for line in blocks(page, "text").splitlines():
        assert re.search(".*".join(map(re.escape, line.strip().split("..."))), printed), f"{line}\n{printed}"


def run(script):
    if re.search("^minizinc ", script, re.MULTILINE) and not shutil.which("minizinc"):
        pytest.skip("minizinc is not installed")
    done = subprocess.run(["sh", "-ec", script], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("reader", ["engineer", "modeller", "planner", "researcher"])
def test_the_commands_print_what_the_page_shows(folder, reader):
    page = f"docs/{reader}.md"
    assert_shown(page, run(blocks(page, "sh")))


def test_the_python_prints_what_the_page_shows(folder, capsys):
    exec(blocks("docs/api.md", "python"), {})
    assert_shown("docs/api.md", capsys.readouterr().out)


def test_the_readme_shows_the_commands_and_the_output_of_the_walk_throughs(capsys):
    """Those pages are run above, which spares running the same commands again."""
    exec(blocks("README.md", "python"), {})
    pages = "".join(
        blocks(f"docs/{each}.md", part) for each in ("planner", "engineer") for part in ("sh", "text")
    )
    commands = re.findall("^conacq (?:learn|solve) .*", blocks("README.md", "sh"), re.MULTILINE)
    assert len(commands) == 3 and all(each in pages for each in commands)
    assert_shown("README.md", pages + capsys.readouterr().out)


def test_each_kind_has_an_example_that_reads_back():
    rows = re.findall(r"^\| `([A-Z]\w+)` \| [^|]+ \| `([^`]+)` \|$", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(kind for kind, _ in rows) == sorted(KINDS)
    variables = [
        Variable("start", range(21), 4),
        Variable("end", range(30)),
        Variable("bin", range(4), 4),
        Variable("grid", range(4), (3, 3)),
        Variable("roster", ["E", "N", "off"], (3, 7)),
    ]
    data = {"duration": [1, 2, 3, 4], "size": [2, 1, 4, 3], "capacity": 6}
    data["clues"] = [{"row": 0, "column": 1, "value": 2}]
    for kind, formula in rows:
        assert Problem(variables, [kind], known=[formula], data=data).known


@pytest.mark.parametrize("name", GLOBALS)
def test_each_global_is_defined(name):
    assert f"`{name}(" in (ROOT / "docs/formulas.md").read_text().partition("## Globals")[2]


def test_every_option_and_public_name_is_named(conacq):
    manual = "".join(page.read_text() for page in PAGES)
    commands = ("serve", "read", "learn", "check", "solve", "export", "report")
    options = re.findall("--[a-z-]+", "".join(conacq(f"{command} --help").out for command in commands))
    assert options
    names = [*options, *library.__all__, *hybrid.__all__, *catalog.__all__]
    assert [name for name in names if not re.search(rf"{name}\b", manual)] == []


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"

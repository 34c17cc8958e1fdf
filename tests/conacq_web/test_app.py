"""The app, as a person uses it in Debian's chromium."""

import csv
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from conacq import Model
from tests.conacq_cli.test_untidy_rosters import drawn, no_early_after_night, save

CHROMIUM = shutil.which("chromium")
ROOT = Path(__file__).parents[2]
# This runs the command as on Windows, which lacks these modules and this signal.
WITHOUT_POSIX = """
import asyncio, signal, subprocess, sys
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pty", "resource", "pwd", "grp"]))
del signal.SIGHUP
from conacq_cli import main
for line in sys.argv[1:]:
    assert main(line.split()) == 0, line
"""

in_a_browser = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
expect.set_options(timeout=60_000)


@contextmanager
def served(folder):
    command = [sys.executable, "-m", "conacq_cli", "serve", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM).new_context()
        context.set_default_timeout(60_000)
        yield context.new_page()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def upload(page, address, path):
    page.goto(address)
    page.set_input_files("[type=file]", path)
    press(page, "Open this file")


def is_accessible(page):
    found = Axe().run(page).response["violations"]
    assert not [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]


@in_a_browser
def test_a_planner_goes_from_a_sheet_to_the_next_roster(page):
    path = Path(save("past.csv", drawn(0, no_early_after_night, 84)))
    path.write_text(path.read_text().replace("Hana", "<b>Hana</b>"))
    with served("projects") as address:
        page.goto(address)
        is_accessible(page)
        upload(page, address, path)
        expect(page.get_by_text("420 duties of 8 people")).to_be_visible()
        press(page, "Yes, find the rules")
        expect(page.get_by_text("Nobody works E the day after N", exact=True)).to_be_visible()
        form = page.locator(".patterns form", has_text="never works").first
        form.get_by_label("Who").select_option("Ben")
        form.get_by_label("Shift").select_option("N")
        form.get_by_role("button").click()
        expect(page.get_by_role("status")).to_contain_text("Ben never works N")
        is_accessible(page)
        press(page, "Show the exceptions", "link")
        expect(page.locator("td.fault").first).to_have_text("N")
        is_accessible(page)
        press(page, "3. Next roster", "link")
        expect(page.get_by_role("rowheader", name="<b>Hana</b>")).to_be_visible()
        other = page.context.new_page()
        other.goto(page.url)
        page.locator("#roster input").first.focus()
        page.wait_for_load_state()
        for key in "n", "Tab", "e", "ArrowDown":
            page.keyboard.press(key)
        expect(page.locator("#faults")).to_contain_text("Nobody works E the day after N")
        other.locator("#roster input").first.fill("L")
        other.keyboard.press("Enter")
        expect(other.get_by_role("alert").first).to_contain_text("another tab")
        page.locator("#roster input").nth(1).fill("off?")
        press(page, "Fill in the rest")
        expect(page.get_by_role("status")).to_contain_text("Granted 1 of 1 wish")
        is_accessible(page)
    # The server was killed, and all is still there.
    with served("projects") as address:
        page.goto(address)
        press(page, "past", "link")
        cell = page.locator("#roster input").first
        expect(cell).to_have_value("N")
        cell.fill("off")
        press(page, "Mend")
        expect(page.get_by_role("status")).to_contain_text("Mended by changing")
        expect(page.locator("#faults")).to_contain_text("No rule is broken")
        with page.expect_download() as download:
            press(page, "CSV", "link")
        rows = list(csv.reader(Path(download.value.path()).read_text().splitlines()))
    assert (
        len(rows) == 9
        and "N" not in rows[2]
        and all(day.count("N") == 1 for day in list(zip(*rows, strict=True))[1:])
    )
    assert "Ben never works N" in map(str, Model.load(next(Path("projects").glob("*/model.json"))).rules)


@in_a_browser
def test_a_question_about_a_sheet_is_answered_and_other_problems_are_asked_about(page):
    Path("week.csv").write_text("Name,3 Mar,4 Mar\nAda,E,L\nBen,L,E\nAgency,E,E\n")
    Path("bad.xlsx").write_text("no workbook")
    Path("large.csv").write_bytes(b"a" * 21 * 2**20)
    Path("pairs.csv").write_text("a,b\n1,2\n2,3\n1,3\n")
    with served("projects") as address:
        for name, message in (
            ("bad.xlsx", "bad.xlsx: it is not a workbook"),
            ("large.csv", "larger than 20 MB"),
        ):
            upload(page, address, name)
            expect(page.get_by_role("alert")).to_contain_text(message)
        upload(page, address, "week.csv")
        expect(page.get_by_role("alert")).to_contain_text("no year")
        page.get_by_label("Year").fill("2025")
        press(page, "Read it again")
        press(page, "Row 4")
        expect(page.get_by_text("4 duties of 2 people")).to_be_visible()
        upload(page, address, "pairs.csv")
        press(page, "No, they break a rule")
        expect(page.get_by_text("Question 2")).to_be_visible()
        is_accessible(page)
        press(page, "Undo my last answer")
        expect(page.get_by_text("Question 1")).to_be_visible()
        press(page, "Model", "link")
        page.get_by_role("textbox").first.fill("1")
        press(page, "Solve")
        expect(page.get_by_role("status")).to_contain_text("Solved")
        page.goto(address)
        page.get_by_text("Rename or remove").first.click()
        press(page, "Remove")
        expect(page.locator(".project")).to_have_count(1)


def test_only_this_computer_with_the_token_is_served(tmp_path):
    def status(address, data=None, **headers):
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(urllib.request.Request(address, data, headers)).status
        except urllib.error.HTTPError as error:
            return error.code

    with served(tmp_path) as address:
        assert address.startswith("http://127.0.0.1:") and status(address) == 200
        assert status(address.rsplit("/", 2)[0] + "/") == 403
        assert status(address, Host="example.org") == 400
        assert status(address, b"sample=ward", Origin="http://example.org") == 403
        assert status(f"{address}p/../reading") == status(f"{address}static/../routes.py") == 404
    assert not list(tmp_path.iterdir())


def test_a_planners_commands_need_no_posix_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("past.csv", drawn(0, length=28))
    lines = [
        "read past.csv",
        "learn past.csv -o m.json",
        "check m.json past.csv",
        "solve m.json -o next.xlsx",
    ]
    script = WITHOUT_POSIX + "import conacq_web.server"
    done = subprocess.run([sys.executable, "-c", script, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["ward.xlsx", "sudoku.json"])
def test_the_samples_are_the_examples(name):
    import conacq_web

    assert (Path(conacq_web.__file__).with_name("samples") / name).read_bytes() == (
        ROOT / "examples" / name
    ).read_bytes()

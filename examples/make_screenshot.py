"""Make the README's picture of the app: ``python examples/make_screenshot.py``. It needs chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "conacq_cli", "serve", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1366, "height": 900})
                page.set_default_timeout(90_000)
                page.goto(server.stdout.readline().split()[-1])
                for text in "Open the sample ward", "Yes, find the rules", "Plan the next roster":
                    page.get_by_text(text).click()
                page.set_input_files("[type=file]", HERE / "ward-july.xlsx")
                for text in "Use this draft", "Fill in the rest":
                    page.get_by_text(text).click()
                page.get_by_text("Every rule is kept").wait_for()
                page.screenshot(path=HERE.parent / "docs" / "images" / "app.png")
            finally:
                server.kill()

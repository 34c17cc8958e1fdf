import subprocess
import time

import pytest


@pytest.fixture
def wait_for():
    """Wait until a condition holds. The bound only keeps a broken test from hanging."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def wait_until_gone(wait_for):
    """Wait until the process whose id is in a file has ended."""

    def gone(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] in ("", "Z")

    return lambda path: wait_for(lambda: gone(path.read_text().strip()))

"""``conacq serve``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="Where the projects are kept.")] = Path(
        "conacq-projects"
    ),
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="By default, any free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> int:
    """Open the app in a browser. It serves this computer alone."""
    from conacq_web import server

    server.serve(folder, port, not no_browser)
    return 0

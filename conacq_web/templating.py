"""The templates that the app and the report share."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from conacq import descriptions
from conacq.model import NO_RULES, Model, standing
from conacq.problems.places import counted, one_line, some
from conacq.rosters.roster import WEEKDAYS
from conacq.rules.account import Standing
from conacq_web import figures

FOLDER = Path(__file__).parent


@cache
def templates() -> Environment:
    """All that they are given is escaped."""
    found = Environment(
        loader=FileSystemLoader([FOLDER / "templates", FOLDER / "static"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters.update(plain=lambda text: one_line(str(text)), counted=counted, some=some)
    # The app has fields where a message names the options of the command.
    found.filters["without_options"] = lambda text: re.sub(r"(?:[,;] (?:or|else))? [Gg]ive --.*", "", text)
    found.globals.update(words=descriptions, figures=figures, standing=standing, Model=Model)
    found.globals.update(NO_RULES=NO_RULES, STANDINGS=list(Standing), WEEKDAYS=WEEKDAYS)
    return found

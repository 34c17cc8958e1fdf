"""A model and its evidence as one HTML page."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from conacq import descriptions
from conacq.formulas.printing import printed
from conacq.model import NO_RULES, Model, standing
from conacq.problems.places import counted, one_line, some
from conacq.rosters.period import Period
from conacq.rosters.roster import WEEKDAYS
from conacq.rules.account import Standing
from conacq.rules.generalise import pattern_of
from conacq.rules.rule import Rule
from conacq_web import figures


def page(model: Model) -> str:
    """The report on a model, which needs no script and no network."""
    templates = Environment(
        loader=FileSystemLoader([Path(__file__).with_name(folder) for folder in ("templates", "static")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(plain=lambda text: one_line(str(text)), counted=counted, some=some)
    templates.globals.update(words=descriptions, figures=figures, standing=standing, Model=Model)
    templates.globals.update(NO_RULES=NO_RULES, STANDINGS=list(Standing), WEEKDAYS=WEEKDAYS)
    team = model.problem.team if isinstance(model.problem, Period) else None
    cards = [] if team else _cards(model.rules)
    return templates.get_template("report.html").render(
        model=model, account=model.account, team=team, cards=cards
    )


def _cards(rules: Iterable[Rule]) -> list[list[Rule]]:
    """The rules that share a drawing: single constraints of one form.

    Relations may differ in their numbers, so that the lags of a schedule make one graph.
    """
    cards: dict[str | Rule, list[Rule]] = {}
    for rule in (each for each in rules if each.constraints):
        key: str | Rule = rule
        if len(rule.constraints) == 1 and (pattern := pattern_of(rule.constraints[0])):
            form = printed(pattern[0])
            key = re.sub(r"\d+", "", form) if rule.constraints[0].is_relation else form
        cards.setdefault(key, []).append(rule)
    return list(cards.values())

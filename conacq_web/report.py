"""A model and its evidence as one HTML page."""

import re
from collections.abc import Iterable

from conacq.formulas.printing import printed
from conacq.model import Model
from conacq.rosters.period import Period
from conacq.rules.generalise import pattern_of
from conacq.rules.rule import Rule
from conacq_web.templating import templates


def page(model: Model) -> str:
    """The report on a model, which needs no script and no network."""
    team = model.problem.team if isinstance(model.problem, Period) else None
    cards = [] if team else _cards(model.rules)
    template = templates().get_template("report.html")
    return template.render(model=model, account=model.account, team=team, cards=cards)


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

"""A model and its evidence as one HTML page."""

import re
from collections.abc import Iterable

from conacq.formulas.printing import printed
from conacq.model import NO_RULES, Model, standing
from conacq.problems.constraint import Constraint
from conacq.rules.account import Account, Standing, Support
from conacq.rules.generalise import pattern_of
from conacq.rules.rule import Rule
from conacq_cli.report.chart import shrinking
from conacq_cli.report.figures import Figures
from conacq_cli.report.html import document, folded_list, plain
from conacq_cli.wording import (
    STANDINGS,
    amounts,
    audit_sentence,
    cases,
    counted,
    data_shapes,
    meaning,
    rests_on_audit,
    some,
    variables,
)

_MOST_REJECTIONS = 3


def page(model: Model) -> str:
    """The report on a model. One without an account gets its rules and drawings alone."""
    account, figures = model.account, Figures(model.problem)
    title = f"Rules for {some([variable.name for variable in model.problem.variables], 4)}"
    cards = "".join(_card(model, card, figures) for card in _cards(model))
    parts = [
        _summary(account) if account else "<p>This model carries no record of how it was learned.</p>",
        f'<h2>Rules</h2><div class="cards">{cards}</div>' if cards else f"<h2>Rules</h2><p>{NO_RULES}</p>",
        f"<h2>Habits</h2>{folded_list(map(str, model.habits))}" if model.habits else "",
        *(_history(account) if account else ()),
        "<h2>Variables</h2>",
        folded_list(variables(model.problem)),
        f"<h2>Data</h2>{folded_list(data_shapes(model.problem))}" if model.problem.data else "",
        figures.definitions(),
    ]
    return document(title, parts)


def _summary(account: Account) -> str:
    counts = {"solution": account.solutions, "non-solution": account.non_solutions}
    evidence = amounts(counts | {"question": account.queries + account.verdicts})
    instances = f" of {len(account.sizes):,} instances" if len(account.sizes) > 1 else ""
    audit = audit_sentence(account)
    return (
        f"<p><strong>{plain(account.status)}</strong>: {meaning(account)}</p>"
        + (f"<p>{audit}</p>" if audit else "")
        + f'<p class="quiet">Learned from {evidence}{instances}.</p>'
        + (folded_list(account.notes) if account.notes else "")
    )


def _cards(model: Model) -> list[list[Rule]]:
    """The rules that share a drawing: single constraints of one form. Relations may differ in their
    numbers, so that the lags of a schedule make one graph.
    """
    cards: dict[object, list[Rule]] = {}
    for rule in (rule for rule in model.rules if rule.constraints):
        pattern = pattern_of(rule.constraints[0]) if len(rule.constraints) == 1 else None
        form = printed(pattern[0]) if pattern else None
        if form and rule.constraints[0].is_relation:
            form = re.sub(r"\d+", "", form)
        cards.setdefault(form or rule, []).append(rule)
    return list(cards.values())


def _card(model: Model, card: list[Rule], figures: Figures) -> str:
    constraints = [constraint for rule in card for constraint in rule.constraints]
    supports = [support for rule in card for support in model.support(rule)]
    return (
        f'<article><div class="rule">{folded_list(map(str, card))}</div>'
        + figures.draw(constraints)
        + (_evidence(model, model.account, constraints, supports) if model.account else "")
        + "</article>\n"
    )


def _evidence(model: Model, account: Account, constraints: list[Constraint], own: list[Support]) -> str:
    weakest = max((each.standing for each in own), key=list(Standing).index)
    least, most = min(each.solutions for each in own), max(each.solutions for each in own)
    rejections = {source for each in own for source in each.rejections}
    explains = f", explains {counted(len(rejections), 'rejection')}" if rejections else ""
    rows = "".join(
        f"<tr><td>{plain(str(Model(model.problem, [constraint])))}<td>{each.standing}"
        f"<td>{each.solutions:,}<td>{plain(some(each.rejections, _MOST_REJECTIONS))}"
        for constraint, each in zip(constraints, own, strict=True)
    )
    holds = f"Holds in {f'{least:,} to ' if least < most else ''}{cases(account, most)}{explains}."
    return (
        f'<p><span class="badge {weakest}">{standing(own)}</span> '
        f"{'Not tested on this instance.' if weakest is Standing.CARRIED else holds}</p>"
        f"<details><summary>Evidence for {counted(len(own), 'constraint')}</summary><div class=scroll>"
        f"<table><tr><th>Constraint<th>Standing<th>Holds in<th>Explains{rows}</table></div></details>"
    )


def _history(account: Account) -> Iterable[str]:
    used = {each.standing for each in account.support}
    for kind, reason in STANDINGS.items():
        if kind in used:
            yield f'<p class="quiet"><span class="badge {kind}">{kind}</span> {reason}</p>'
    yield '<div class="history"><section>'
    yield "<h2>The version space, question by question</h2>"
    if len(account.open_candidates) > 1:
        first, last = account.open_candidates[0], account.open_candidates[-1]
        yield (
            f"<p>The undecided candidates went from {first:,} to {last:,}. "
            "With <i>n</i> of them, at most 2<sup><i>n</i></sup> models fit the evidence.</p>"
        )
        yield shrinking(account.open_candidates)
    else:
        yield '<p class="quiet">No question was answered.</p>'
    yield "</section><section>"
    lists = {
        "Proposed and refuted": [f"{each.constraint}: refuted by {each.by}" for each in account.refuted],
        "Undecided": list(account.undecided),
    }
    if rests_on_audit(account):
        del lists["Undecided"]
    for heading, texts in lists.items():
        yield f"<h2>{heading}</h2>" + (folded_list(texts) if texts else '<p class="quiet">Nothing.</p>')
    yield "</section></div>"

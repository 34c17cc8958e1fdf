"""Verdicts in an interview: confirmed rules count as known, and refused ones are no longer suggested."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from conacq.catalog.entailment import parts
from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.model import Model
from conacq.rules.account import Standing
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.interview.result import Result


def journalled(journal: Journal | None, problem: Problem) -> list[tuple[Rule, Answer]]:
    """The formulas with a verdict that still fit a problem, and the last answer on each."""
    found: dict[Rule, Answer] = {}
    for verdict in journal.verdicts if journal else ():
        for formula, answer in ((verdict.rule, verdict.answer), (verdict.instead, Answer.RULE)):
            with suppress(InputError):
                if isinstance(formula, str):
                    found[Rule.read(formula, problem.notation)] = answer
    return list(found.items())


def with_known(problem: Problem, rules: Sequence[Rule]) -> Problem:
    known = [*problem.stated, *rules]
    return Problem(
        problem.variables,
        problem.language,
        known=known,
        groups=problem.groups,
        scopes=problem.scopes,
        data=problem.data,
    )


def includes(rule: Rule, other: Rule) -> bool:
    """Whether a rule plainly says all that another does."""
    return set(parts(other.constraints)) <= set(parts(rule.constraints))


def with_verdicts(result: Result, problem: Problem, refused: Sequence[Rule]) -> Result:
    """A result on the user's own problem, in which the other known constraints are confirmed.

    A refused rule stays only if an oracle has borne it out.
    """
    model = result.model
    assert model.account
    rules = [
        rule
        for rule in model.rules
        if all(each.standing is not Standing.LIKELY for each in model.support(rule))
        or not any(includes(rule, other) for other in refused)
    ]
    kept = set(grounding(rules))
    account = model.account.confirming(model.constraints, set(model.problem.known) - set(problem.known))
    support = {
        each: own for each, own in zip(model.constraints, account.support, strict=True) if each in kept
    }
    account = replace(account, support=tuple(support.values()))
    return replace(result, model=Model(problem, [*support, *rules], account))

"""Confirmed rules count as known constraints in an interview, and keep their own standing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.model import Model
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.interview.result import Result


def journalled(journal: Journal | None, problem: Problem) -> list[tuple[Rule, bool]]:
    """The formulas with a verdict that still fit a problem, and whether each is confirmed."""
    found: dict[Rule, bool] = {}
    for verdict in journal.verdicts if journal else ():
        for formula, is_true in ((verdict.rule, verdict.answer is Answer.RULE), (verdict.instead, True)):
            with suppress(InputError):
                if isinstance(formula, str):
                    found[Rule.read(formula, problem.notation)] = is_true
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


def with_confirmed(result: Result, problem: Problem) -> Result:
    """A result on the user's own problem, in which the other known constraints are confirmed."""
    model = result.model
    assert model.account
    account = model.account.confirming(model.constraints, set(model.problem.known) - set(problem.known))
    return replace(result, model=Model(problem, [*model.constraints, *model.rules], account))

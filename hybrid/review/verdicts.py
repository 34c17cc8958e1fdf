"""What a person has said of some rules: in a review, or in an earlier model that is learned again."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from conacq.errors import InputError
from conacq.files.origins import Names
from conacq.model import Model
from conacq.rosters.period import Period
from conacq.rules.account import CHANGED, Standing
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.review.subject import Subject

_PERSONAL = (Standing.GIVEN, Standing.CONFIRMED)


class Said(NamedTuple):
    """A `Verdict` with its rules read, and the standing that it gives to a rule which it confirms."""

    rule: Rule
    answer: Answer
    instead: Rule | None = None
    despite: tuple[str, ...] = ()
    standing: Standing = Standing.CONFIRMED

    @property
    def confirmed(self) -> Rule | None:
        """The rule that it vouches for, if any."""
        return self.rule if self.answer is Answer.RULE else self.instead


def personal(model: Model | None) -> list[Said]:
    """The verdicts that a model holds. A known constraint is none, since the problem states it anew."""
    if model is None:
        return []
    found, known = [], set(model.problem.known)
    for formula in model.account.refused if model.account else ():
        with suppress(InputError):
            found.append(Said(Rule.read(formula, model.problem), Answer.NO))
    for rule in (*model.rules, *model.habits):
        if rule.standing in _PERSONAL and not (known and known.issuperset(rule.constraints)):
            found.append(Said(rule, Answer.HABIT if rule.weight else Answer.RULE, standing=rule.standing))
    return found


def carried_over(model: Model, subject: Subject, others: Sequence[Rule]) -> tuple[list[Said], list[str]]:
    """The verdicts of an earlier model as rules of a subject, and notes on those that do not fit it.

    To change a rule by hand is to refuse each of the `others` that it was loosened from.
    """
    is_one_size = len(subject.instances) == 1 and len(model.sizes) == 1
    if cause := Names.of(subject.problem, is_one_size).difference(Names.of(model.problem, is_one_size)):
        return [], [f"Your rules in the earlier model are not carried over, since {cause}."]
    found: list[Said] = []
    notes: list[str] = []
    for said in personal(model):
        try:
            subject.exceptions(rule := _read(said.rule, model, subject))
        except InputError as error:
            if said.answer is not Answer.NO:
                notes.append(f'Your rule "{said.rule}" is not carried over: {error}.')
            continue
        if any(each.summary == CHANGED for each in said.rule.support):
            found += (Said(k, Answer.NO, standing=said.standing) for k in _stricter(rule, others, subject))
        found.append(said._replace(rule=rule))
    return found, notes


def _read(rule: Rule, model: Model, subject: Subject) -> Rule:
    old, new = model.problem, subject.problem
    is_resized = [each.shape for each in old.variables] != [each.shape for each in new.variables]
    if is_resized or isinstance(old, Period):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rule = Model(old, [rule.with_support(weight=0)], model.account).at(new).rules[-1]
    return subject.read(rule.term)


def _stricter(rule: Rule, others: Sequence[Rule], subject: Subject) -> Iterator[Rule]:
    """Those that plainly say more than a rule, or that differ from it only in their number."""
    bound = subject.bound(rule)
    for other in (each for each in others if each != rule):
        with suppress(InputError):
            is_alike = bound and subject.bound(other) and subject.with_number(other, bound[0]) == rule
            if subject.includes(other, rule) or (is_alike and subject.entails([other], rule)):
                yield other

"""The review of a team's roster rules."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec

from conacq.errors import InputError
from conacq.files import schema
from conacq.rosters.entailment import entails
from conacq.rosters.kinds import AnyRule, Ban, Cover, Succession
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.period import WEEKDAYS
from conacq.rosters.rule import Bounded
from conacq.rosters.stating import by_the_able, joined, restated
from conacq.rules.account import Standing
from conacq.rules.verdict import Answer
from hybrid.review.review import Review
from hybrid.review.subject import Record
from hybrid.rosters.learner import RosterLearner, exceptions

# These stand for a team's codes in the journal, since the codes may grow.
_WORK, _REST = "any shift", "any day off"


class RosterSubject:
    def __init__(self, learner: RosterLearner, model: RosterModel) -> None:
        self._learner, self.model, self.history, self.team = learner, model, learner.history, model.team
        self.likely = sorted(
            by_the_able(joined(learner.rules), self.team),
            key=lambda rule: (
                bool(rule.who or rule.but),
                bool(set(rule.who or rule.but) - set(self.history.groups)),
            ),
        )
        undecided = sorted(learner.undecided, key=lambda each: (not each.exceptions, -each.promise))
        # An implied rule may be true although the rule that implies it is refused.
        doubtful = learner.implied + [
            each.rule
            for each in undecided
            if each.exceptions or each.promise > 0 or self._strengthens_a_learned_rule(each.rule)
        ]
        unlikely = [each.rule for each in undecided if each.rule not in doubtful]
        self.doubtful, self.unlikely = (
            by_the_able(joined(each, bounds=False), self.team) for each in (doubtful, unlikely)
        )
        self.exceptions, self._staff = cache(self._exceptions), cache(self._members)

    def _strengthens_a_learned_rule(self, rule: AnyRule) -> bool:
        """Such a rule would explain the other's evidence too."""
        alike = (each for each in self._learner.rules if type(each) is type(rule))
        return any(self.entails([rule], each) for each in alike)

    def entails(self, premises: Sequence[AnyRule], rule: AnyRule) -> bool:
        return any(self.includes(each, rule) for each in premises) or entails(
            self.team, premises, rule, self.model.workload.doubles
        )

    def includes(self, rule: AnyRule, other: AnyRule) -> bool:
        parts = self.parts(rule)
        if rule == other or any(self.includes(part, other) for part in parts):
            return True
        if not isinstance(rule, Bounded) or type(other) is not type(rule) or parts:
            return False
        tighter = (rule.at_least or 0) >= (other.at_least or 0) and (
            other.at_most is None or (rule.at_most is not None and rule.at_most <= other.at_most)
        )
        return tighter and rule.changed(at_least=other.at_least, at_most=other.at_most) == other

    def parts(self, rule: AnyRule) -> list[AnyRule]:
        if isinstance(rule, Bounded) and None not in rule.bounds:
            return [rule.changed(at_most=None), rule.changed(at_least=None)]
        if isinstance(rule, Ban) and rule.but and not rule.who:
            return [rule.changed(who=names, but=())] if (names := self._staff((), rule.but)) else []
        if len(rule.who) > 1 and rule.personal:
            return [rule.changed(who=(label,)) for label in rule.who]
        if isinstance(rule, Cover | Ban) and len(rule.weekdays) > 1:
            return [rule.changed(weekdays=(day,)) for day in rule.weekdays]
        return self._split(rule) if isinstance(rule, Succession) else []

    def _members(self, who: tuple[str, ...], but: tuple[str, ...]) -> tuple[str, ...]:
        """The present staff who have a label in `who`, if it has any, and none in `but`."""
        history = self.history
        inside = history.members(who, but)[:, history.period == history.period[-1]]
        return tuple(name for name, days in zip(history.people, inside, strict=True) if days.any())

    def _split(self, rule: Succession) -> list[AnyRule]:
        """One succession for each state of its first day that has several."""
        for day, step in enumerate(rule.steps):
            if len(states := self._states(step)) > 1:
                before, after = rule.steps[:day], rule.steps[day + 1 :]
                return [rule.changed(steps=(*before, state, *after)) for state in states]
        return []

    def _states(self, step: tuple[str, ...]) -> list[tuple[str, ...]]:
        rest = tuple(code for code in step if code in self.team.rest)
        return [*((code,) for code in step if code not in rest), *([rest] if rest else [])]

    def looser(self, rule: AnyRule) -> list[AnyRule]:
        if not isinstance(rule, Bounded) or None not in rule.bounds:
            return []
        try:
            return [
                self.with_number(rule, (rule.at_least or 0) - 1 if rule.at_most is None else rule.at_most + 1)
            ]
        except InputError:
            return []

    def number(self, rule: AnyRule) -> int | None:
        ends = {end for end in rule.bounds if end is not None} if isinstance(rule, Bounded) else set()
        return ends.pop() if len(ends) == 1 else None

    def with_number(self, rule: AnyRule, number: int) -> AnyRule:
        assert isinstance(rule, Bounded)
        ends = {name: number for name in ("at_least", "at_most") if getattr(rule, name) is not None}
        changed = self.read(msgspec.to_builtins(rule) | ends)
        if entails(self.team, [], changed, self.model.workload.doubles):
            raise InputError(f"with {number}, the rule would forbid nothing")
        return changed

    def choices(self, rule: AnyRule) -> list[str]:
        if isinstance(rule, Cover):
            days = rule.weekdays or [WEEKDAYS[day] for day in self.team.weekdays]
            return [*days] if len(days) > 1 else []
        inside = set(self._staff(rule.who, rule.but))
        labels = [*self.history.groups, *self.team.staff]
        return [label for label in labels if set() < set(self._staff((label,), ())) < inside]

    def narrowed(self, rule: AnyRule, chosen: Sequence[str], excepted: bool) -> AnyRule:
        if isinstance(rule, Cover):
            days = tuple(day for day in self.choices(rule) if (day in chosen) != excepted)
            if not days:
                raise InputError("that leaves no day")
            return rule.changed(weekdays=days)
        if not excepted:
            return rule.changed(who=tuple(chosen), but=())
        who = tuple(label for label in rule.who if label not in chosen)
        if rule.who and not who:
            raise InputError("that leaves nobody")
        return rule.changed(who=who, but=(*rule.but, *(label for label in chosen if label not in rule.who)))

    def sentence(self, rule: AnyRule) -> str:
        return rule.sentence(self.team)

    def evidence(self, rule: AnyRule) -> str:
        return rule.evidence(self.history)

    def _exceptions(self, rule: AnyRule) -> list[str]:
        return exceptions(rule, self.history)

    def record(self, rule: AnyRule) -> Record:
        return self._renamed(
            msgspec.json.decode(msgspec.json.encode(rule)), {self.team.shifts: _WORK, self.team.rest: _REST}
        )

    def read(self, record: Record) -> AnyRule:
        if not isinstance(record, dict):
            raise InputError("it is a formula")
        named = self._renamed(record, {_WORK: self.team.shifts, _REST: self.team.rest})
        rule = schema.convert({"rule": named}, Finding).rule
        if not set(rule.named_codes) <= {*self.team.shifts, *self.team.rest}:
            raise InputError("it names a code that these rosters lack")
        return rule

    def _renamed(self, record: dict[str, Any], names: dict[Any, Any]) -> dict[str, Any]:
        """The record with some of its sets of codes replaced. A team's only shift stays as it is."""

        def name(codes: Any) -> Any:
            key = tuple(map(str, codes)) if isinstance(codes, list | tuple) else str(codes)
            return codes if key == self.team.shifts and len(key) == 1 else names.get(key, codes)

        renamed = {"codes": name(record["codes"])} if "codes" in record else {}
        return (
            record
            | renamed
            | ({"steps": list(map(name, record["steps"]))} if isinstance(record.get("steps"), list) else {})
        )

    def reviewed(self, review: Review[AnyRule]) -> RosterModel:
        """The model with the verdicts applied."""
        finding, confirmed = self._learner.finding, review.answered(Answer.RULE)
        needed = list(confirmed)
        for rule in confirmed:
            if any(self.includes(other, rule) for other in needed if other != rule):
                needed.remove(rule)
        rules = [finding(rule, Standing.CONFIRMED) for rule in restated(needed, self.team, exactly=True)]
        rules += map(finding, restated(review.standing(), self.team, exactly=True))
        refused = review.answered(Answer.NO, Answer.HABIT)
        undecided = [
            each
            for each in self.model.undecided
            if not any(self.includes(rule, each.rule) for rule in confirmed)
            and not any(self.includes(each.rule, rule) for rule in refused)
        ]
        habits = tuple(map(finding, review.answered(Answer.HABIT)))
        return msgspec.structs.replace(
            self.model,
            rules=tuple(rules),
            habits=habits,
            undecided=tuple(undecided),
            questions=review.questions,
        )

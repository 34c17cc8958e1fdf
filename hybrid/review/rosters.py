"""The same review in a planner's terms, for each rule that has one of the forms of roster rule."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from conacq.completion.entailment import follows
from conacq.errors import InputError
from conacq.formulas.term import Ints, Term
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.pairs import Apart
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import DaysOffTogether, Total
from conacq.rosters.forms.weekends import Weekends, WholeWeekend
from conacq.rosters.forms.windows import WeekendWindow, Window
from conacq.rosters.period import Period
from conacq.rosters.roster import DAY_TYPES
from conacq.rosters.stating import restated
from conacq.rules.account import Standing, Support
from conacq.rules.rule import Rule
from hybrid.observed import Observed
from hybrid.review.roster_guesses import against
from hybrid.review.roster_sentences import stated
from hybrid.review.subject import Subject
from hybrid.rosters.learner import history_of

_TOPICS: dict[tuple[type[Form], ...], str] = {
    (Cover,): "How many are on duty",
    (Ban, Apart): "Who works what, and with whom",
    (Weekends, WholeWeekend, WeekendWindow): "Weekends",
    (DaysOffTogether, Run, Succession, Rest): "Days in a row, and rest",
    (Total, Window): "How much each person works",
}


class RosterSubject(Subject):
    """An edit changes a field of the form. Any other formula is edited as `Subject` does."""

    problem: Period

    def __init__(self, problem: Period, instances: Sequence[Observed]) -> None:
        super().__init__(problem, instances)
        self._history, self._team = history_of(instances), problem.team

    def _form(self, rule: Rule) -> Form | None:
        return self.problem.form(rule.term)

    def read(self, formula: str | Term) -> Rule:
        return self.problem.rule(Rule.read(formula, self.problem).term)

    def in_order(self, rules: Iterable[Rule]) -> list[Rule]:
        def narrowness(rule: Rule) -> tuple[bool, bool]:
            labels = set(form.who or form.but) if (form := self._form(rule)) else set()
            return bool(labels), bool(labels - set(self._history.groups))

        return sorted(rules, key=narrowness)

    def stated(self, rules: Sequence[Rule]) -> list[Rule]:
        needed = list(rules)
        for rule in rules:
            if any(self.includes(other, rule) for other in needed if other != rule):
                needed.remove(rule)
        forms = restated(list(filter(None, map(self._form, needed))), self._team, exactly=True)
        return [*map(self.problem.rule, forms), *(rule for rule in needed if not self._form(rule))]

    def support(self, rule: Rule, standing: Standing) -> Support:
        summary = self._history.summary(form) if (form := self._form(rule)) else ""
        first_few = tuple(self.exceptions(rule))[:5]
        return replace(super().support(rule, standing), summary=summary, exceptions=first_few)

    def evidence(self, rule: Rule) -> str:
        return self.support(rule, rule.standing).summary or super().evidence(rule)

    @property
    def labels(self) -> list[str]:
        """Those of the groups, and the names of the staff."""
        return [*self._history.groups, *self._team.staff]

    def topic(self, rule: Rule) -> str:
        """The heading under which a rule is listed."""
        form = self._form(rule)
        return next((topic for forms, topic in _TOPICS.items() if isinstance(form, forms)), "Other rules")

    def bars(self, rule: Rule) -> list[tuple[str, int, bool]]:
        """Each value of a rule's measure in the history, how often, and whether it keeps the rule."""
        if not (form := self._form(rule)):
            return []
        values, kept = self._history.observed(form), self._history.kept(form)
        is_flag = form.bounds == (None, None)
        counts = sorted(Counter(zip(values.tolist(), kept.tolist(), strict=True)).items())
        return [
            (("kept" if keeps else "broken") if is_flag else str(value), count, keeps)
            for (value, keeps), count in counts
        ]

    def includes(self, rule: Rule, other: Rule) -> bool:
        form, own = self._form(rule), self._form(other)
        return self._includes(form, own) if form and own else rule == other

    def _includes(self, form: Form, other: Form) -> bool:
        if parts := self._parts(form):
            return form == other or any(self._includes(part, other) for part in parts)
        is_lower = (form.at_least or 0) >= (other.at_least or 0)
        is_upper = other.at_most is None or (form.at_most is not None and form.at_most <= other.at_most)
        return is_lower and is_upper and form.changed(at_least=other.at_least, at_most=other.at_most) == other

    def parts(self, rule: Rule) -> list[Rule]:
        form = self._form(rule)
        return list(map(self.problem.rule, self._parts(form))) if form else super().parts(rule)

    def _parts(self, form: Form) -> list[Form]:
        if None not in form.bounds:
            return [form.changed(at_most=None), form.changed(at_least=None)]
        if isinstance(form, Ban) and form.but and not form.who:
            return [form.changed(who=names, but=())] if (names := self.staff((), form.but)) else []
        if len(form.who) > 1 and form.personal:
            return [form.changed(who=(label,)) for label in form.who]
        if len(form.weekdays) > 1 and not form.counts_weekdays:
            return [form.changed(weekdays=(day,)) for day in form.weekdays]
        return form.split(self._team) if isinstance(form, Succession) else []

    def staff(self, who: tuple[str, ...], but: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The present staff who have a label in `who`, if it has any, and none in `but`."""
        history = self._history
        inside = history.members(who, but)[:, history.period == history.period[-1]]
        return tuple(name for name, days in zip(history.people, inside, strict=True) if days.any())

    def bound(self, rule: Rule) -> tuple[int, int] | None:
        if not (form := self._form(rule)):
            return super().bound(rule)
        ends = {end for end in form.bounds if end is not None}
        return (ends.pop(), (form.at_least is None) - (form.at_most is None)) if len(ends) == 1 else None

    def with_number(self, rule: Rule, number: int) -> Rule:
        if not (form := self._form(rule)):
            return super().with_number(rule, number)
        form.with_number(number).check(self._team)
        if follows([], changed := self.problem.rule(form.with_number(number))):
            raise InputError(f"with {number}, the rule would forbid nothing")
        return changed

    def choices(self, rule: Rule) -> list[str]:
        if not (form := self._form(rule)) or isinstance(form, Apart):
            return []
        if isinstance(form, Cover):
            days = form.weekdays or [DAY_TYPES[day] for day in self._team.day_types]
            return [*days] if len(days) > 1 else []
        inside, labels = set(self.staff(form.who, form.but)), self.labels
        return [label for label in labels if set() < set(self.staff((label,))) < inside]

    def narrowed(self, rule: Rule, chosen: Sequence[str], excepted: bool) -> Rule:
        form = self._form(rule)
        assert form
        if isinstance(form, Cover):
            if not (days := tuple(day for day in self.choices(rule) if (day in chosen) != excepted)):
                raise InputError("that leaves no day")
            return self.problem.rule(form.changed(weekdays=days))
        if not excepted:
            return self.problem.rule(form.changed(who=tuple(chosen), but=()))
        who = tuple(label for label in form.who if label not in chosen)
        if form.who and not who:
            raise InputError("that leaves nobody")
        but = (*form.but, *(label for label in chosen if label not in form.who))
        return self.problem.rule(form.changed(who=who, but=but))

    def forbidden(self, rule: Rule) -> Ints | str | None:
        if not (form := self._form(rule)):
            return None
        return form.counterexample(self._team, next(iter(self.staff(form.who, form.but)), "someone"))

    def _against(self, values: Ints, cells: Sequence[int]) -> Iterator[Rule]:
        return map(self.problem.rule, against(self.problem, values, cells, self._history))

    def typed(self, text: str) -> Rule:
        return self.problem.rule(stated(text, self._history))

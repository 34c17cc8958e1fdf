"""Choose the next rule to ask about from the verdicts so far, and apply them to the model."""

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, some
from conacq.rosters.period import Period
from conacq.rules.account import Standing, Support
from conacq.rules.rule import HABIT_WEIGHT, Rule
from conacq.rules.verdict import Answer, Verdict
from hybrid.from_examples import examples_named, from_examples, is_single
from hybrid.interview.interview import Interview
from hybrid.observed import Observed
from hybrid.options import Options
from hybrid.result import Result, Status
from hybrid.review.rosters import RosterSubject
from hybrid.review.subject import Subject
from hybrid.review.verdicts import Said, carried_over, personal

_FAULTY = 0.1  # the greatest share of the solutions that may break a rule which nearly holds
_LOOSENINGS = 2  # how often a likely rule is offered again with a looser bound
# The questions end after some refusals in a row: the most among doubtful rules, and the least among unlikely
# ones. Each such rule that is confirmed shows that the examples are few, and earns the least once more.
_LEAST_PATIENCE, _MOST_PATIENCE = 3, 10
_MOST_NAMED = 5


class Review:
    """It learns from the examples, and then asks about whole rules.

    The next question follows from the verdicts alone, so undoing and resuming need nothing more. A verdict in
    the journal whose rule no longer fits the problem is passed over. Those of an earlier model count too.

    Attributes
    ----------
    likely, doubtful, unlikely
        The learned rules; those that nearly hold or have too little evidence; and the others that hold.
    thorough
        Whether it asks about every rule, however many are refused.
    """

    def __init__(
        self, instances: Sequence[Observed], options: Options, journal: Journal | None = None
    ) -> None:
        self.instances, self._options, self._journal, self.thorough = instances, options, journal, False
        self._learned = learned = from_examples(instances, options)
        problem = learned.model.problem
        self.subject = (
            RosterSubject(problem, instances) if isinstance(problem, Period) else Subject(problem, instances)
        )
        self.likely = self.subject.in_order(learned.model.rules)
        doubtful, unlikely = learned.runners_up()
        if is_single(instances) and _FAULTY * len(instances[0].accepted) >= 1:
            nearly = from_examples(instances, replace(options, tolerance=_FAULTY)).model.rules
            doubtful = list(filter(self.subject.exceptions, nearly))
        self.doubtful = [self.subject.read(rule.term) for rule in doubtful]
        self.unlikely = [self.subject.read(rule.term) for rule in unlikely]
        self.said = [self._read(verdict) for verdict in (journal.verdicts if journal else ())]
        self._journalled, self._earlier, self._notes = len(self.said), list[Said](), list[str]()
        if options.earlier and personal(options.earlier):
            others = [*self.likely, *learned.model.undecided, *self.doubtful, *self.verdicts]
            self._earlier, self._notes = carried_over(options.earlier, self.subject, others)
        if journal and journal.unused_verdicts:
            warnings.warn(journal.unused_verdicts, stacklevel=2)
        self._budget = self.questions + (math.inf if options.max_queries is None else options.max_queries)
        # Working this out now keeps the waits between questions short.
        implied = filter(partial(self.subject.entails, self.likely), [*self.doubtful, *self.unlikely])
        self._premises = dict.fromkeys(implied, frozenset(self.likely))

    def _read(self, verdict: Verdict) -> Said | None:
        with suppress(InputError):
            instead = None if verdict.instead is None else self.subject.read(verdict.instead)
            return Said(self.subject.read(verdict.rule), verdict.answer, instead, verdict.despite)
        return None

    @property
    def questions(self) -> int:
        """How many answers a person has given, with those in the journal."""
        return sum(said is None or said.standing is Standing.CONFIRMED for said in self.said)

    @property
    def limit(self) -> str:
        """The limit that has been reached, in words, if one has."""
        if self.questions >= self._budget:
            return "The limit on questions was reached."
        return "The time limit was reached." if time.monotonic() >= self._options.deadline else ""

    @property
    def verdicts(self) -> dict[Rule, Said]:
        """The last verdict on each rule. A corrected rule has been confirmed.

        An earlier model is older than the journal, but for what was written into it by hand.
        """
        found: dict[Rule, Said] = {}
        journalled, new = self.said[: self._journalled], self.said[self._journalled :]
        by_hand = (said for said in self._earlier if said.standing is Standing.GIVEN)
        for said in filter(None, [*self._earlier, *journalled, *by_hand, *new]):
            found[said.rule] = said
            if said.instead is not None:
                found[said.instead] = Said(said.instead, Answer.RULE, None, said.despite)
        return found

    def answered(self, *answers: Answer) -> list[Rule]:
        """The rules whose last verdict is one of some answers."""
        return [rule for rule, said in self.verdicts.items() if said.answer in answers]

    def ask(self) -> Rule | None:
        """The next rule, or None at the end. A confirmed rule comes again if new examples break it."""
        if self.limit:
            return None
        for rule, said in self.verdicts.items():
            is_added = said.answer is Answer.RULE and rule not in self.likely
            if is_added and self.subject.exceptions(rule).keys() - said.despite:
                return rule
        return next(self.unanswered(self.thorough), None)

    def unanswered(self, thorough: bool) -> Iterator[Rule]:
        """The rules that are still open, in the order in which they are asked about."""
        subject, verdicts, seen = self.subject, self.verdicts, set()
        refusals, earned = 0, _LEAST_PATIENCE
        stack = [
            (rule, rules, _LOOSENINGS if rules is self.likely else 0)
            for rules in (self.unlikely, self.doubtful, self.likely)
            for rule in reversed(rules)
        ]
        while stack:
            rule, source, loosenings = stack.pop()
            if not thorough and refusals >= (earned if source is self.unlikely else _MOST_PATIENCE):
                return
            if rule in seen:
                continue
            seen.add(rule)
            said = verdicts.get(rule)
            if said is None and not self._is_ruled_out(rule):
                if not self.is_entailed(rule):
                    yield rule
                continue
            if said and source is not self.likely:
                refusals = 0 if said.confirmed else refusals + 1
                earned = min(earned + _LEAST_PATIENCE, _MOST_PATIENCE) if said.confirmed else earned
            if said is None or said.answer is Answer.NO or said.answer is Answer.HABIT:
                parts, instead = subject.parts(rule), said.instead if said else None
                # A correction that keeps some of the parts has thereby refused the others.
                if instead and any(subject.includes(instead, part) for part in parts):
                    continue
                weaker = [(part, source, loosenings) for part in parts]
                if loosenings and not instead:
                    weaker[:0] = [(each, source, loosenings - 1) for each in subject.looser(rule)]
                stack += reversed(weaker)

    def explaining(self, solution: Assignment, cells: Sequence[int]) -> Iterator[Rule]:
        """The new rules that a person may mean by some wrong cells of a solution, the likeliest first."""
        others = [*self.answered(Answer.HABIT, Answer.UNKNOWN), *self.doubtful, *self.unlikely, *self.likely]
        rules = self.subject.explaining(self.subject.problem.encode(solution), cells, others)
        refused = self.answered(Answer.NO)
        return (rule for rule in dict.fromkeys(rules) if rule not in refused and not self.is_entailed(rule))

    def is_entailed(self, rule: Rule) -> bool:
        """Whether the confirmed rules say it already."""
        confirmed = self.answered(Answer.RULE)
        if rule in self._premises and self._premises[rule] <= set(confirmed):
            return True
        if entailed := self.subject.entails(confirmed, rule):
            self._premises[rule] = frozenset(confirmed)
        return entailed

    def _is_ruled_out(self, rule: Rule) -> bool:
        return any(self.subject.includes(rule, other) for other in self.answered(Answer.NO, Answer.HABIT))

    def tell(self, rule: Rule, answer: Answer, instead: Rule | None = None) -> None:
        """To confirm a rule that some examples break is to say that those are wrong."""
        confirmed = Said(rule, answer, instead).confirmed
        despite = tuple(self.subject.exceptions(confirmed)) if confirmed else ()
        if self._journal:
            other = instead.formula if instead else None
            self._journal.append_verdict(Verdict(rule.formula, answer, other, despite, str(rule)))
        self.said.append(Said(rule, answer, instead, despite))

    def undo(self) -> bool:
        """Take back the last verdict, if there is one."""
        if not self.said:
            return False
        if self._journal:
            self._journal.undo_verdict()
        if (said := self.said.pop()) and len(self.said) < self._journalled:
            self._earlier = [each for each in self._earlier if each.rule not in (said.rule, said.instead)]
        self._journalled = min(self._journalled, len(self.said))
        return True

    @property
    def wrong(self) -> set[str]:
        """The names of the solutions that break a confirmed rule."""
        exceptions = map(self.subject.exceptions, self.answered(Answer.RULE))
        return {given.source for own in exceptions for given in own.values()}

    def result(self) -> Result:
        """The result from the examples, with the verdicts applied."""
        subject, learned, confirmed = self.subject, self._learned, self.answered(Answer.RULE)
        settled = self.answered(Answer.RULE, Answer.NO, Answer.HABIT)
        rules: list[Rule] = []
        for standing in (Standing.GIVEN, Standing.CONFIRMED, Standing.TRUSTED):
            own = subject.stated([rule for rule in confirmed if self.verdicts[rule].standing is standing])
            rules += (rule.with_support(subject.support(rule, standing)) for rule in own)
        unsettled = (rule for rule in self.likely if rule not in settled and not self._is_ruled_out(rule))
        rules += (rule for rule in unsettled if not self.is_entailed(rule))
        unsettled = (rule for rule in learned.model.soft if not self._is_ruled_out(rule))
        rules += (rule for rule in unsettled if not any(subject.includes(each, rule) for each in confirmed))
        status = learned.status if settled == confirmed and not self.wrong else Status.INCOMPLETE
        problem, account = subject.problem, replace(learned.account, status=status, undecided=())
        known = dict.fromkeys(problem.known, Support(Standing.GIVEN, len(self.instances[-1].accepted)))
        return self.after(replace(learned, model=Model(problem, [*problem.stated, *rules], account, known)))

    def interview(self, journal: FilePath | None) -> Interview:
        """The questions about one instance that go on from here, within what is left of the limits."""
        left = None if self._budget == math.inf else max(int(self._budget) - self.questions, 0)
        verdicts = [
            (k.with_support(Support(said.standing)), said.answer) for k, said in self.verdicts.items()
        ]
        options = replace(self._options, max_queries=left)
        return Interview.on(self.instances[0].without(self.wrong), options, journal, verdicts=verdicts)

    def after(self, result: Result) -> Result:
        """A result with the habits, the refusals, and the solutions that the verdicts set aside."""
        verdicts = self.verdicts
        habits = (
            rule.with_support(self.subject.support(rule, verdicts[rule].standing), weight=HABIT_WEIGHT)
            for rule in self.answered(Answer.HABIT)
        )
        wrong = examples_named(self.instances, self.wrong - set(result.account.set_aside))
        set_aside = (*result.account.set_aside, *(each.source for each in wrong))
        refused = [
            k.formula for k in self.answered(Answer.NO) if verdicts[k].standing is not Standing.TRUSTED
        ]
        notes = (*self._about_earlier(), *result.notes)
        account = replace(
            result.account, verdicts=self.questions, set_aside=set_aside, refused=tuple(refused), notes=notes
        )
        model = result.model.with_account(account, habits)
        return replace(result, model=model, outliers=(*result.outliers, *wrong))

    def _about_earlier(self) -> Iterator[str]:
        earlier = {said.rule for said in self._earlier if said.answer is not Answer.NO}
        if kept := [rule for rule in self.answered(Answer.RULE, Answer.HABIT) if rule in earlier]:
            yield f"Carried over from the earlier model: {counted(len(kept), 'rule')} of yours."
        for rule in (rule for rule in self.answered(Answer.RULE) if rule in earlier):
            if places := list(self.subject.exceptions(rule)):
                yield f'Your rule "{rule}" is broken in {some(places, _MOST_NAMED, separator="; ")}.'
        yield from self._notes

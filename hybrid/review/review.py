"""Choose the next rule to ask about, from the verdicts so far."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Generic, NamedTuple

from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.rules.verdict import Answer, Verdict
from hybrid.review.subject import R, Subject

_LOOSENINGS = 2  # how often a likely rule is offered again with a looser bound
# The questions end after some refusals in a row: the most among doubtful rules, and the least among unlikely
# ones. Each such rule that is confirmed shows that the examples are few, and earns the least once more.
_LEAST_PATIENCE, _MOST_PATIENCE = 3, 10


class Said(NamedTuple, Generic[R]):
    """A `Verdict`, with its rules read."""

    rule: R
    answer: Answer
    instead: R | None = None
    despite: tuple[str, ...] = ()

    @property
    def confirmed(self) -> R | None:
        return self.rule if self.answer is Answer.RULE else self.instead


class Review(Generic[R]):
    """The next question follows from the verdicts alone, so undoing and resuming need nothing more.

    A verdict in the journal whose rule no longer fits the problem is passed over.
    A review that is `thorough` asks about every rule, however many are refused.
    """

    def __init__(self, subject: Subject[R], journal: Journal | None = None) -> None:
        self.subject, self._journal, self.thorough = subject, journal, False
        self._said = [self._read(verdict) for verdict in (journal.verdicts if journal else ())]
        # Working this out now keeps the waits between questions short.
        self._premises = {
            rule: set(subject.likely)
            for rule in [*subject.doubtful, *subject.unlikely]
            if subject.entails(subject.likely, rule)
        }

    def _read(self, verdict: Verdict) -> Said[R] | None:
        with suppress(InputError):
            instead = None if verdict.instead is None else self.subject.read(verdict.instead)
            return Said(self.subject.read(verdict.rule), verdict.answer, instead, verdict.despite)
        return None

    @property
    def questions(self) -> int:
        return len(self._said)

    @property
    def verdicts(self) -> dict[R, Said[R]]:
        """The last verdict on each rule. A corrected rule has been confirmed."""
        found: dict[R, Said[R]] = {}
        for said in filter(None, self._said):
            found[said.rule] = said
            if said.instead is not None:
                found[said.instead] = Said(said.instead, Answer.RULE, None, said.despite)
        return found

    def answered(self, *answers: Answer) -> list[R]:
        return [rule for rule, said in self.verdicts.items() if said.answer in answers]

    def ask(self) -> R | None:
        """The next rule, or None at the end. A confirmed rule comes again if new examples break it."""
        disputed = (
            rule
            for rule, said in self.verdicts.items()
            if said.answer is Answer.RULE
            and rule not in self.subject.likely
            and not set(self.subject.exceptions(rule)) <= set(said.despite)
        )
        return next(disputed, None) or next(self.unanswered(self.thorough), None)

    def unanswered(self, thorough: bool) -> Iterator[R]:
        """The rules that are still open, in the order in which they are asked about."""
        subject, verdicts, seen = self.subject, self.verdicts, set()
        refusals, earned = 0, _LEAST_PATIENCE
        stack = [
            (rule, rules, _LOOSENINGS if rules is subject.likely else 0)
            for rules in (subject.unlikely, subject.doubtful, subject.likely)
            for rule in reversed(rules)
        ]
        while stack:
            rule, source, loosenings = stack.pop()
            if not thorough and refusals >= (earned if source is subject.unlikely else _MOST_PATIENCE):
                return
            if rule in seen:
                continue
            seen.add(rule)
            said = verdicts.get(rule)
            if said is None and not self.is_ruled_out(rule):
                if not self.is_entailed(rule):
                    yield rule
                continue
            if said and source is not subject.likely:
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

    def new(self, rules: Iterable[R]) -> Iterator[R]:
        """Those that have not been refused, and would add to the confirmed rules."""
        refused = self.answered(Answer.NO)
        return (rule for rule in dict.fromkeys(rules) if rule not in refused and not self.is_entailed(rule))

    def is_entailed(self, rule: R) -> bool:
        """Whether the confirmed rules say it already."""
        confirmed = self.answered(Answer.RULE)
        if rule in self._premises and self._premises[rule] <= set(confirmed):
            return True
        if entailed := self.subject.entails(confirmed, rule):
            self._premises[rule] = set(confirmed)
        return entailed

    def is_ruled_out(self, rule: R) -> bool:
        """Whether it says all that some refused rule does."""
        return any(self.subject.includes(rule, other) for other in self.answered(Answer.NO, Answer.HABIT))

    def standing(self) -> list[R]:
        """The likely rules that no verdict has settled."""
        settled = self.answered(Answer.RULE, Answer.NO, Answer.HABIT)
        return [
            rule
            for rule in self.subject.likely
            if rule not in settled and not self.is_ruled_out(rule) and not self.is_entailed(rule)
        ]

    def tell(self, rule: R, answer: Answer, instead: R | None = None) -> None:
        """To confirm a rule that some examples break is to say that those are wrong."""
        subject, said = self.subject, Said(rule, answer, instead)
        said = said._replace(despite=tuple(self.subject.exceptions(said.confirmed)) if said.confirmed else ())
        if self._journal:
            other = None if instead is None else subject.record(instead)
            self._journal.append_verdict(
                Verdict(subject.record(rule), answer, other, said.despite, subject.sentence(rule))
            )
        self._said.append(said)

    def undo(self) -> bool:
        """Take back the last verdict, if there is one."""
        if not self._said:
            return False
        if self._journal:
            self._journal.undo_verdict()
        self._said.pop()
        return True

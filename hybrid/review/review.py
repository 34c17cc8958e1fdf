"""Choose the next rule to ask about, from the verdicts so far."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Generic, NamedTuple

from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.rules.verdict import Answer, Verdict
from hybrid.review.subject import R, Subject

_LOOSENINGS = 2  # how often a likely rule is offered again with a looser bound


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
    """

    def __init__(self, subject: Subject[R], journal: Journal | None = None) -> None:
        self.subject, self._journal = subject, journal
        self._said = [self._read(verdict) for verdict in (journal.verdicts if journal else ())]
        # Working this out now keeps the waits between questions short.
        self._premises = {
            rule: set(subject.likely) for rule in subject.doubtful if subject.entails(subject.likely, rule)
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
        return next(disputed, None) or next(self._unanswered(), None)

    def _unanswered(self) -> Iterator[R]:
        subject, verdicts, refusals, seen = self.subject, self.verdicts, 0, set()
        stack = [(rule, False, 0) for rule in reversed(subject.doubtful)]
        stack += [(rule, True, _LOOSENINGS) for rule in reversed(subject.likely)]
        while stack and (stack[-1][1] or refusals < subject.patience):
            rule, likely, loosenings = stack.pop()
            if rule in seen:
                continue
            seen.add(rule)
            said = verdicts.get(rule)
            if said is None and not self.is_ruled_out(rule):
                if not self.is_entailed(rule):
                    yield rule
                continue
            if said and not likely:
                refusals = 0 if said.confirmed else refusals + 1
            if said is None or said.answer is Answer.NO or said.answer is Answer.HABIT:
                weaker = [(part, likely, loosenings) for part in subject.parts(rule)]
                if loosenings and not (said and said.instead):
                    weaker[:0] = [(each, likely, loosenings - 1) for each in subject.looser(rule)]
                stack += reversed(weaker)

    def new(self, rules: Iterable[R]) -> Iterator[R]:
        """Those that would add to the confirmed rules."""
        return (rule for rule in dict.fromkeys(rules) if not self.is_entailed(rule))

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

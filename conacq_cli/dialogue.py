"""The questions of a review, and the solution that ends it."""

import calendar
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import islice

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from conacq import InputError
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import one_line, some
from conacq.rosters.period import Period
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq_cli.displays import Display, RosterDisplay
from conacq_cli.keys import STOP, read_key, read_line, single_keys
from conacq_cli.signals import undisturbed, until
from conacq_cli.terminal import screen
from hybrid.review.review import Review

_ANSWERS = {"y": Answer.RULE, "h": Answer.HABIT, "n": Answer.NO, "?": Answer.UNKNOWN}
_VERDICTS = {"y": "yes, it is a rule", "h": "only a habit", "n": "no, just chance"}
_ALWAYS = {"?": "don't know", "u": "undo", STOP: "stop for now"}
_WEEKDAYS = {f"{day.lower()}{end}": day[:3].lower() for day in calendar.day_name for end in ("", "s")}
_NAMED, _CHOICES_NAMED = 3, 40
_WAITS = (1, 5, 30)  # seconds for a solution, in turn
GUESSES = 4  # rules that are offered for some marked cells or typed words


class Stop(Exception):
    """The person wants to stop."""


class Dialogue:
    """It puts a review's questions to a person at the terminal."""

    def __init__(self, review: Review, deadline: float) -> None:
        self._review, self._subject, self._deadline, self._console = (
            review,
            review.subject,
            deadline,
            screen(),
        )
        problem = review.subject.problem
        self._display = RosterDisplay(problem) if isinstance(problem, Period) else Display(problem)

    def run(self) -> bool:
        """Tell whether the person came to the end."""
        try:
            while True:
                self._check_limits()
                if (rule := self._review.ask()) is not None:
                    self._ask(rule)
                elif self._show_solution():
                    return True
        except Stop:
            return False

    def _check_limits(self) -> None:
        if limit := self._review.limit:
            self._say(limit)
            raise Stop

    def _say(self, text: str) -> None:
        self._console.print(one_line(text), end="\n\n")

    def _key(
        self, title: str, shown: Iterable[RenderableType], question: str, meanings: Mapping[str, str]
    ) -> str:
        console = self._console
        with single_keys():
            console.rule(title, align="left", style="dim") if title else None
            for part in shown:
                text = one_line(part) if isinstance(part, str) else part
                console.print(text and Padding(text, (0, 0, 0, 2), expand=False))
            console.print(f"\n{question}" if title else question, style="bold")
            with until(self._deadline):
                key = read_key(console, meanings)
        console.print(meanings[key], end="\n\n")
        if key == STOP:
            raise Stop
        return key

    def _line(self, prompt: str) -> str:
        with until(self._deadline):
            return read_line(self._console, one_line(prompt))

    def _ask(self, rule: Rule) -> str:
        """Put one question, and return the key that answered it."""
        subject, keys = self._subject, dict(_VERDICTS)
        if subject.bound(rule):
            keys["c"] = "change the number"
        if subject.choices(rule):
            keys |= {"s": "only for some", "e": "except for some"}
        shown: list[RenderableType] = [
            Text(one_line(str(rule)), "bold"),
            "",
            f"So far: {subject.evidence(rule)}.",
        ]
        if exceptions := subject.exceptions(rule):
            shown += ["It is broken in:", *_some(exceptions)]
            if rule in self._review.answered(Answer.RULE):
                shown.append("You said earlier that it is a rule.")
        elif rule in self._review.doubtful or rule in self._review.unlikely:
            shown.append("That may well be chance.")
        shown += self._display.forbidden(subject.forbidden(rule))
        while True:
            key = self._key(
                f"Question {self._review.questions + 1}", shown, "Must this always hold?", keys | _ALWAYS
            )
            try:
                if self._apply(rule, key):
                    return key
            except InputError as error:
                self._say(f"That does not fit: {error}.")

    def _apply(self, rule: Rule, key: str) -> bool:
        """Act on a key, and tell whether it has settled the question."""
        if key == "u":
            self._undo()
            return True
        meant = rule if key in _ANSWERS else self._corrected(rule, key)
        if meant is None:
            return False
        answer = _ANSWERS.get(key, Answer.RULE)
        if answer is Answer.RULE and not self._stands(meant):
            if meant != rule:
                return False
            answer = Answer.HABIT
            self._say("Noted as a habit.")
        with undisturbed():
            if meant != rule:
                self._review.tell(rule, Answer.NO, meant)
                self._say(f"Noted as a rule: {meant}")
            else:
                self._review.tell(rule, answer)
        return True

    def _undo(self) -> None:
        with undisturbed():
            done = self._review.undo()
        self._say("Your last answer is taken back." if done else "Nothing to take back.")

    def _corrected(self, rule: Rule, key: str) -> Rule | None:
        subject = self._subject
        if key == "c" and (bound := subject.bound(rule)):
            if not (text := self._line(f"Type the number that should stand in place of {bound[0]}.")):
                return None
            if not re.fullmatch(r"-?\d{1,9}", text):
                raise InputError(f"{text} is not a whole number")
            return subject.with_number(rule, int(text))
        choices = subject.choices(rule)
        what = "it does not hold for" if key == "e" else "it holds for"
        self._console.print(one_line(f"Choose from: {some(choices, _CHOICES_NAMED)}"))
        text = self._line(f"Type those that {what}, with commas between.")
        return subject.narrowed(rule, _chosen(text, choices), excepted=key == "e") if text else None

    def _stands(self, rule: Rule) -> bool:
        """Whether a rule is right, even if some examples break it."""
        if not (exceptions := self._subject.exceptions(rule)):
            return True
        keys = {"r": "the rule, from now on", "x": "the examples", STOP: _ALWAYS[STOP]}
        shown = [f'"{rule}" is broken in:', *_some(exceptions)]
        return self._key("", shown, "Which is right?", keys) == "r"

    def _show_solution(self) -> bool:
        """Tell whether the person is content with it."""
        display, is_open = self._display, next(self._review.unanswered(thorough=True), None) is not None
        keys = {
            "y": "yes",
            "m": "no, let me mark the wrong cells",
            "t": "let me type a rule",
            **({"a": "ask about less likely rules"} if is_open else {}),
            "u": _ALWAYS["u"],
            STOP: _ALWAYS[STOP],
        }
        (solution, drawn), shown_after = self._solution(), None
        while True:
            # The solution is drawn again only if questions have come between.
            title, shown = f"A {display.solution_name} that keeps the rules", drawn
            if shown_after == self._review.questions:
                title, shown = "", []
            shown_after = self._review.questions
            key = self._key(title, shown, "Would it be allowed?", keys)
            if key == "y":
                return True
            if key == "a":
                self._review.thorough = True
                return False
            if key == "u":
                self._undo()
                return False
            try:
                if self._amend(key, solution):
                    return False
            except InputError as error:
                self._say(f"That does not fit: {error}.")

    def _solution(self) -> tuple[Assignment | None, list[RenderableType]]:
        """It does not follow the undecided rules, so that a true one among them shows."""
        model = self._review.result().model
        model = Model(model.problem, [*model.rules, *model.habits])
        for seconds in _WAITS:
            # This solution need not share work evenly, so the warning that it may not is dropped.
            with suppress(TimeoutError), warnings.catch_warnings(action="ignore", category=UserWarning):
                solution = model.solve(self._review.questions, time_limit=seconds)
                return solution, list(self._display.drawn(solution)) if solution else [
                    "There is none. Undo an answer."
                ]
        return None, ["None was found in half a minute."]

    def _amend(self, key: str, solution: Assignment | None) -> bool:
        """Read marked cells or a typed rule, and tell whether that has changed the rules."""
        review, display = self._review, self._display
        if not (text := self._line(display.marking if key == "m" else display.typing)):
            return False
        if key == "m":
            if solution is None:
                raise InputError(f"there is no {display.solution_name} to mark")
            return self._offer(review.explaining(solution, display.cells(text)))
        guesses = self._subject.typed(text)
        if guesses and review.is_entailed(guesses[0]):
            self._say(f"Your rules say this already: {guesses[0]}")
            return False
        # A person may type a rule that they refused before.
        return self._offer(rule for rule in guesses if not review.is_entailed(rule))

    def _offer(self, guesses: Iterable[Rule]) -> bool:
        """Ask about the likeliest few, until an answer changes the rules. Tell whether one did."""
        for rule in islice(guesses, GUESSES):
            self._check_limits()
            if self._ask(rule) not in ("n", "?"):
                return True
        self._say("I know no other rule that fits. Try other cells or other words.")
        return False


def _some(places: Collection[str]) -> list[str]:
    more = len(places) - _NAMED
    return [f"- {each}" for each in [*islice(places, _NAMED), *([f"and {more:,} more"] if more > 0 else [])]]


def _chosen(text: str, choices: list[str]) -> list[str]:
    """The choices in a list. A name may itself hold a comma."""
    is_one = text.casefold() in map(str.casefold, choices)
    typed = [text] if is_one else [part.strip() for part in re.split(r",| and ", text) if part.strip()]
    if not typed:
        raise InputError("it names nothing")
    return list(dict.fromkeys(_choice(part, choices) for part in typed))


def _choice(text: str, choices: list[str]) -> str:
    """A choice by its name or else, if no other fits, by a word of it, such as "seniors" or "Monday"."""
    typed = text.casefold()
    stems = {typed, re.sub(r"(?<=[a-z]{3})(s|[ -]?timers?| staff)$", "", typed), _WEEKDAYS.get(typed, typed)}
    found = [each for each in choices if each.casefold() == typed] or [
        each
        for each in choices
        if stems & {*re.split(r": | ", each.casefold()), each.casefold().split(": ")[-1]}
    ]
    if len(found) != 1:
        raise InputError(f"{text} is {'more than one' if found else 'none'} of the choices")
    return found[0]

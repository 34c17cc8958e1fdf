"""The questions to a person: about assignments, or in a review about whole rules and a solution of them."""

import calendar
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from rich.text import Text

from conacq import InputError, Problem
from conacq.jobs.planes import filled_cells
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, one_line, some
from conacq.rosters.period import Period
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq_cli import grids
from conacq_cli.signals import undisturbed
from conacq_cli.terminal import Prompt, Stop
from hybrid import Interview
from hybrid.review.person import GUESSES, Conversation, sample
from hybrid.review.review import Review

_ANSWERS = {"y": Answer.RULE, "h": Answer.HABIT, "n": Answer.NO, "?": Answer.UNKNOWN}
_VERDICTS = {"y": "yes, it is a rule", "h": "only a habit", "n": "no, just chance"}
_WEEKDAYS = {f"{day.lower()}{end}": day[:3].lower() for day in calendar.day_name for end in ("", "s")}
_UNDONE = {True: "Your last answer is taken back.", False: "Nothing to take back."}
_UNSURE = {"?": "don't know", "u": "undo"}
_KEYS = {"y": "yes, they break a rule", "n": "no, they are fine"} | _UNSURE
_RULE_KEYS = {"y": "yes, it is a rule", "n": "no, not always"} | _UNSURE
_OFFER = "Your answers fit this rule. If it is one, I need not ask about its other cases."
_NAMED, _RULES_SHOWN, _CHOICES_NAMED = 3, 5, 40


def ask_person(interview: Interview, problem: Problem, prompt: Prompt) -> None:
    """Put questions until none is left. If the person stops before, it raises `Stop`."""
    conversation = Conversation(interview)
    while (question := interview.ask()) is not None:
        rules, title = interview.result().model.rules, f"Question {interview.queries + 1}"
        shown = list(_state(rules, interview.open_candidates))
        # Answers from a pipe were written for the plain questions, so those stay as they are.
        if rule := conversation.repeated_rule(question, rules) if sys.stdin.isatty() else None:
            shown += [_OFFER, Text(one_line(str(rule)), "bold")]
            key = prompt.key(title, shown, "Must this always hold?", _RULE_KEYS)
            affirming = "y"
        else:
            if any(question == each for each, _ in conversation.answers):
                title += " (asked again, to be sure)"
            places, filled = interview.marked(), filled_cells(problem, question)
            marked = [
                k for k in filled if (problem.cells[k].variable.name, problem.cells[k].indices) in places
            ]
            hint = f"{grids.BLANK} is empty{'; look at the [marked] ones first' if marked else ''}"
            # A few cells in a large grid are easier to find in brackets.
            in_brackets = marked or (filled if len(filled) <= 4 else ())
            shown += grids.draw(problem, question, prompt.width, in_brackets)
            key = prompt.key(title, shown, f"Do the filled cells BREAK a rule? ({hint})", _KEYS)
            affirming = "n"  # The cells break no rule, so they are valid.
        with undisturbed():
            if key == "u":
                prompt.say(_UNDONE[conversation.undo()])
            else:
                conversation.tell(rule or question, None if key == "?" else key == affirming)


def _state(rules: tuple[Rule, ...], open_candidates: int) -> Iterator[str | Text]:
    yield "Rules so far:" if rules else "No rules so far."
    for rule in rules[:_RULES_SHOWN]:
        yield Text(one_line(f"  {rule}"), no_wrap=True, overflow="ellipsis")
    if len(rules) > _RULES_SHOWN:
        yield f"  and {len(rules) - _RULES_SHOWN:,} more"
    yield from (f"Still open: {counted(open_candidates, 'possible rule')}.", "")


class Dialogue:
    """It puts a review's questions to a person at the terminal."""

    def __init__(self, review: Review, prompt: Prompt) -> None:
        self._review, self._subject, self._prompt = review, review.subject, prompt
        self._problem = review.subject.problem
        self._noun = "roster" if isinstance(self._problem, Period) else "solution"

    def run(self) -> None:
        """Go on until the person is content with a solution. If they stop before, it raises `Stop`."""
        while True:
            self._check_limits()
            if (rule := self._review.ask()) is not None:
                self._ask(rule)
            elif self._show_solution():
                return

    def _check_limits(self) -> None:
        if limit := self._review.limit:
            self._prompt.say(limit)
            raise Stop

    def _ask(self, rule: Rule) -> str:
        """Put one question, and return the key that answered it."""
        keys, shown = dict(_VERDICTS), list(self._about(rule))
        if self._subject.bound(rule):
            keys["c"] = "change the number"
        if self._subject.choices(rule):
            keys |= {"s": "only for some", "e": "except for some"}
        while True:
            title = f"Question {self._review.questions + 1}"
            key = self._prompt.key(title, shown, "Must this always hold?", keys | _UNSURE)
            with self._prompt.forgiving():
                if self._apply(rule, key):
                    return key

    def _about(self, rule: Rule) -> Iterator[str | Text]:
        """A rule, its evidence, and a small case that breaks it."""
        review, subject = self._review, self._subject
        yield from (Text(one_line(str(rule)), "bold"), "", f"So far: {subject.evidence(rule)}.")
        if exceptions := subject.exceptions(rule):
            yield from ("It is broken in:", *_first_few(exceptions))
            if rule in review.answered(Answer.RULE):
                yield "You said earlier that it is a rule."
        elif rule not in review.likely and rule in (*review.doubtful, *review.unlikely):
            yield "That may well be chance."
        if isinstance(case := subject.forbidden(rule), str):
            yield f"It would forbid, for example: {case}."
        elif case is not None:
            yield from (f"It would forbid this, however the empty cells ({grids.BLANK}) are filled:", "")
            yield from grids.draw(self._problem, self._problem.decode(case), self._prompt.width)

    def _apply(self, rule: Rule, key: str) -> bool:
        """Act on a key, and tell whether it has settled the question."""
        if key == "u":
            self._undo()
            return True
        answer = _ANSWERS.get(key, Answer.RULE)
        if (meant := rule if key in _ANSWERS else self._corrected(rule, key)) is None:
            return False
        if answer is Answer.RULE and not self._stands(meant):
            if meant != rule:
                return False
            answer = Answer.HABIT
            self._prompt.say("Noted as a habit.")
        with undisturbed():
            if meant == rule:
                self._review.tell(rule, answer)
            else:
                self._review.tell(rule, Answer.NO, meant)
                self._prompt.say(f"Noted as a rule: {meant}")
        return True

    @undisturbed()
    def _undo(self) -> None:
        self._prompt.say(_UNDONE[self._review.undo()])

    def _corrected(self, rule: Rule, key: str) -> Rule | None:
        subject = self._subject
        if key == "c" and (bound := subject.bound(rule)):
            text = self._prompt.line(f"Type the number that should stand in place of {bound[0]}.")
            if text and not re.fullmatch(r"-?\d{1,9}", text):
                raise InputError(f"{text} is not a whole number")
            return subject.with_number(rule, int(text)) if text else None
        choices, does = subject.choices(rule), "does not hold" if key == "e" else "holds"
        self._prompt.say(f"Choose from: {some(choices, _CHOICES_NAMED)}")
        text = self._prompt.line(f"Type those that it {does} for, with commas between.")
        return subject.narrowed(rule, _chosen(text, choices), excepted=key == "e") if text else None

    def _stands(self, rule: Rule) -> bool:
        """Whether a rule is right, even if some examples break it."""
        if not (exceptions := self._subject.exceptions(rule)):
            return True
        shown = [f'"{rule}" is broken in:', *_first_few(exceptions)]
        keys = {"r": "the rule, from now on", "x": "the examples"}
        return self._prompt.key("", shown, "Which is right?", keys) == "r"

    def _show_solution(self) -> bool:
        """Tell whether the person is content with it."""
        review, drawn = self._review, list[str | Text](["There is none. Undo an answer."])
        keys = {"y": "yes", "m": "no, let me mark the wrong cells", "t": "let me type a rule"}
        if next(review.unanswered(thorough=True), None):
            keys["a"] = "ask about less likely rules"
        try:
            if solution := sample(review):
                drawn[:] = grids.draw(self._problem, solution, self._prompt.width)
        except TimeoutError:
            solution, drawn = None, ["None was found in half a minute."]
        shown_after = None
        while True:
            # The solution is drawn again only if questions have come between.
            is_new, shown_after = shown_after != review.questions, review.questions
            title, shown = (f"A {self._noun} that keeps the rules", drawn) if is_new else ("", [])
            key = self._prompt.key(title, shown, "Would it be allowed?", keys | {"u": "undo"})
            review.thorough |= key == "a"
            if key == "u":
                self._undo()
            if key not in ("m", "t"):
                return key == "y"
            with self._prompt.forgiving():
                if self._amend(key, solution):
                    return False

    def _amend(self, key: str, solution: Assignment | None) -> bool:
        """Read marked cells or a typed rule, and tell whether that has changed the rules."""
        review = self._review
        if key == "m" and solution is None:
            raise InputError(f"there is no {self._noun} to mark")
        if not (text := self._prompt.line(_requests(self._problem)[key])):
            return False
        if key == "m" and solution:
            return self._offer(review.explaining(solution, grids.named_cells(self._problem, text)))
        if review.is_entailed(rule := self._subject.typed(text)):
            self._prompt.say(f"Your rules say this already: {rule}")
            return False
        return self._offer([rule])

    def _offer(self, guesses: Iterable[Rule]) -> bool:
        """Ask about the likeliest few, until an answer changes the rules. Tell whether one did."""
        for rule in islice(guesses, GUESSES):
            self._check_limits()
            if self._ask(rule) not in ("n", "?"):
                return True
        self._prompt.say("I know no other rule that fits. Try other cells or other words.")
        return False


def _requests(problem: Problem) -> dict[str, str]:
    """How a person is to mark cells, and to type a rule."""
    if isinstance(problem, Period):
        example = " ".join([problem.roster.people[0], *map(str, grids.day_numbers(problem)[:2])])
        return {
            "m": f'Type a name and the numbers of its wrong days, such as "{example}". '
            "If a day is wrongly staffed, type its number alone.",
            "t": 'Type the rule in words, such as "Nobody works more than 4 days in a row".',
        }
    first, last = problem.cells[0].label, problem.cells[-1].label
    return {
        "m": f"Type the cells that are wrong together, such as {first}, {last}.",
        "t": f"Type a formula, such as {first} != {last}.",
    }


def _first_few(places: Collection[str]) -> Iterator[str]:
    yield from (f"- {each}" for each in islice(places, _NAMED))
    if len(places) > _NAMED:
        yield f"- and {len(places) - _NAMED:,} more"


def _chosen(text: str, choices: list[str]) -> list[str]:
    """The choices in a list. A name may itself hold a comma."""
    is_one = text.casefold() in map(str.casefold, choices)
    typed = [text] if is_one else [part.strip() for part in re.split(r",| and ", text) if part.strip()]
    if not typed:
        raise InputError("it names nothing")
    return list(dict.fromkeys(_choice(part, choices) for part in typed))


def _choice(text: str, choices: list[str]) -> str:
    """A choice by its name or else, if no other fits, by a word of it, such as "seniors" or "Monday"."""
    typed, names = text.casefold(), {each: each.casefold() for each in choices}
    stems = {typed, re.sub(r"(?<=[a-z]{3})(s|[ -]?timers?| staff)$", "", typed), _WEEKDAYS.get(typed, typed)}
    found = [each for each, name in names.items() if name == typed]
    words = {each: {*re.split(": | ", name), name.split(": ")[-1]} for each, name in names.items()}
    found = found or [each for each in choices if stems & words[each]]
    if len(found) != 1:
        raise InputError(f"{text} is {'more than one' if found else 'none'} of the choices")
    return found[0]

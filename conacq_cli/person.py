"""A person at the terminal as the oracle."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding

import hybrid
from conacq import Problem
from conacq.formulas.term import EMPTY
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, one_line
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq_cli import grids
from conacq_cli.keys import STOP, read_key, single_keys
from conacq_cli.signals import undisturbed, until
from conacq_cli.terminal import screen

RULES_SHOWN = 5
MOST_MARKED = 4

KEYS = {
    "y": "yes, they break a rule",
    "n": "no, they are fine",
    "?": "don't know",
    "u": "undo",
    STOP: "stop for now",
}
RULE_KEYS = KEYS | {"y": "yes, it is a rule", "n": "no, not always"}
REPEATS = 2  # questions that one rule explains, after which the rule itself is offered


def ask_person(interview: hybrid.Interview, problem: Problem, deadline: float) -> None:
    """Put questions until none is left or the person stops."""
    console = screen()
    answered: list[tuple[Assignment | None, str]] = []  # None stands for a question about a rule.
    while (question := interview.ask()) is not None:
        rules = interview.result().model.rules
        rejected = [each for each, key in answered if each and key == "y"]
        rule = _repeated_rule(interview, rules, question, rejected) if sys.stdin.isatty() else None
        with single_keys():
            _show_state(console, interview, rules, again=any(question == each for each, _ in answered))
            _show_rule(console, rule) if rule else _show_question(console, interview, problem, question)
            with until(deadline):
                key = read_key(console, RULE_KEYS if rule else KEYS)
        echo = (RULE_KEYS if rule else KEYS)[key]
        with undisturbed():
            if key == "u":
                echo = _undo(interview, answered)
            elif key != STOP:
                _tell(interview, rule, key)
                answered.append((None if rule else question, key))
        console.print(echo, end="\n\n")
        if key == STOP:
            return


def _repeated_rule(
    interview: hybrid.Interview, rules: Sequence[Rule], question: Assignment, rejected: Sequence[Assignment]
) -> Rule | None:
    """A rule so far that the question breaks, as several earlier ones did."""
    families = (rule for rule in rules if len(rule.constraints) > REPEATS and not rule.accepts(question))
    repeated = (rule for rule in families if sum(not rule.accepts(each) for each in rejected) >= REPEATS)
    return next((rule for rule in repeated if not interview.has_verdict(rule)), None)


def _tell(interview: hybrid.Interview, rule: Rule | None, key: str) -> None:
    if rule:
        interview.tell_rule(rule, {"y": Answer.RULE, "n": Answer.NO}.get(key, Answer.UNKNOWN))
    elif key == "?":
        interview.skip()
    else:
        interview.tell(key == "n")


def _undo(interview: hybrid.Interview, answered: list[tuple[Assignment | None, str]]) -> str:
    if answered and answered.pop()[0] is None:
        interview.undo_rule()
    elif not interview.undo():
        return "Nothing to take back."
    return "Your last answer is taken back."


def _show_rule(console: Console, rule: Rule) -> None:
    console.print("Your answers fit this rule. If it is one, I need not ask about its other cases.")
    console.print(f"  {one_line(str(rule))}", style="bold", end="\n\n")
    console.print("Must this always hold?", style="bold")


def _show_state(console: Console, interview: hybrid.Interview, rules: Sequence[Rule], again: bool) -> None:
    title = f"Question {interview.queries + 1}{' (asked again, to be sure)' if again else ''}"
    console.rule(title, align="left", style="dim")
    console.print("Rules so far:" if rules else "No rules so far.")
    for rule in rules[:RULES_SHOWN]:
        console.print(f"  {rule}", no_wrap=True, overflow="ellipsis")
    if len(rules) > RULES_SHOWN:
        console.print(f"  and {len(rules) - RULES_SHOWN:,} more")
    console.print(f"Still open: {counted(interview.open_candidates, 'possible rule')}.", end="\n\n")


def _show_question(
    console: Console, interview: hybrid.Interview, problem: Problem, question: Assignment
) -> None:
    marked = {(name, tuple(indices)) for name, indices in interview.marked()}
    filled = [
        (cell.variable.name, cell.indices)
        for cell, code in zip(problem.cells, problem.encode(question), strict=True)
        if code != EMPTY
    ]
    # A few cells in a large grid are easier to find in brackets.
    brackets = marked or (filled if len(filled) <= MOST_MARKED else [])
    for table in grids.draw(problem, question, brackets, console.width - 2):
        console.print(Padding(table, (0, 0, 1, 2), expand=False))
    console.print("Do the filled cells BREAK a rule?", style="bold", end=" ")
    console.print(f"({grids.EMPTY} is empty{'; look at the [marked] ones first' if marked else ''})")

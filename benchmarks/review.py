"""Questions and waits of a review: python -m benchmarks.review [PROBLEM or TEAM ...]

The simulated reviewer says yes exactly when the target entails the rule.
"""

import argparse
import json
import tempfile
import time
from functools import cache
from pathlib import Path

import hybrid
from benchmarks.rosters.__main__ import CASES, prepare
from benchmarks.rosters.comparison import as_rule
from conacq import catalog
from conacq.catalog import entailment
from conacq.files.rosters import read_history, read_periods
from conacq.rosters.entailment import entails
from conacq.rosters.faults import faults
from conacq.rosters.kinds import Cover, OneShift, Succession, Total
from conacq.rosters.timeline import Timeline
from conacq.rules.verdict import Answer
from conacq_cli.review.dialogue import GUESSES
from conacq_cli.review.rosters import RosterDisplay
from hybrid.review.review import Review
from hybrid.review.rosters import RosterSubject
from hybrid.rosters.learner import RosterLearner, history_of

PUZZLES = {"sudoku": catalog.sudoku, "nurses": catalog.nurses}
CORRECTION = 8  # the furthest that the reviewer moves a number
WORKBOOK = Path(__file__).parents[1] / "examples" / "rosters.xlsx"
WORKBOOK_RULES = [
    *(Cover(codes=(shift,), at_least=1, at_most=1) for shift in ("Early", "Late", "Night")),
    OneShift(),
    Succession(steps=(("Night",), ("Early",))),
    Total(codes=("Night",), at_most=2),
]


class Waits(list):
    """The time from each answer to the next question."""

    answered = None

    def question(self):
        if self.answered:
            self.append(time.perf_counter() - self.answered)

    def answer(self):
        self.answered = time.perf_counter()


def puzzle(name, seed=0, **options):
    benchmark, waits = PUZZLES[name](**options), Waits()

    def reviewer(rule):
        waits.question()
        answer = entailment.entails(benchmark.problem.cells, benchmark.target.constraints, rule.constraints)
        waits.answer()
        return answer

    result = hybrid.acquire(benchmark.problem, solutions=benchmark.solutions(2, seed), review=reviewer)
    waits.question()
    return result.queries, max(waits), benchmark.equivalent(result.model), ""


class Planner:
    """Knows the true rules of a team. If she `corrects`, she gives the true number of a bound."""

    def __init__(self, subject, rules, corrects):
        self.subject, self.rules, self.corrects = subject, rules, corrects
        self.is_true = cache(lambda rule: self.follows(rule, rules))

    def follows(self, rule, premises):
        """A rule about a group or everyone is taken to be about the people in it."""
        team, history = self.subject.team, self.subject.history
        inside = rule.members(history).any(axis=1)
        staff = [name for name, member in zip(history.people, inside, strict=True) if member]
        own = rule.changed(who=tuple(name for name in staff if name in team.staff), but=())
        forms = [rule, own] if rule.personal and own.who else [rule]
        return any(entails(team, premises, each, self.subject.model.workload.doubles) for each in forms)

    def verdict(self, rule):
        if self.is_true(rule):
            return Answer.RULE, None
        return Answer.NO, self._corrected(rule) if self.corrects else None

    def _corrected(self, rule):
        """The tightest true rule of the same form, if one is near."""
        for _ in range(CORRECTION):
            rule = next(iter(self.subject.looser(rule)), None)
            if rule is None or self.is_true(rule):
                return rule
        return None


def settle(subject, planner, verbose):
    """Go through the questions, and mark the first fault of each roster shown, until one has none."""
    review, waits, shown = Review(subject), Waits(), 0
    display = RosterDisplay(review, subject)

    def put(rule):
        waits.question()
        answer, instead = planner.verdict(rule)
        if verbose:
            print(f"    {answer:4} {subject.sentence(rule)} {subject.sentence(instead) if instead else ''}")
        waits.answer()
        review.tell(rule, answer, instead)
        return answer is Answer.RULE or instead

    while True:
        while (rule := review.ask()) is not None:
            put(rule)
        display.solution()
        waits.question()
        shown += 1
        wrong = faults(planner.rules, display.roster)
        if verbose:
            print(f"    a roster: {wrong[0].text if wrong else 'allowed'}")
        waits.answer()
        if not wrong:
            break
        person = display.roster.people.index(wrong[0].person) if wrong[0].person else None
        guesses = review.new(display.explained([(person, day) for day in wrong[0].days]))
        if not any(put(rule) for _, rule in zip(range(GUESSES), guesses, strict=False)):
            break
    return subject.reviewed(review), review.questions + shown, max(waits)


def roster(history, rules, leave=(), fresh=(), periods=None, verbose=False):
    team, read = read_history([history], leave=leave)
    learner = RosterLearner(history_of(team, read[-periods:] if periods else read))
    subject = RosterSubject(learner, learner.run())
    planner = Planner(subject, rules, corrects=bool(periods))
    model, questions, wait = settle(subject, planner, verbose)
    learned = [each.rule for each in model.rules]
    missed = [rule for rule in rules if not planner.follows(rule, learned)]
    false = [rule for rule in learned if not planner.is_true(rule)]
    accepted = sum(
        not faults(learned, Timeline(model.team, read_periods(each, model.team))) for each in fresh
    )
    remarks = [f"{accepted}/{len(fresh)} accepted"] if fresh else []
    remarks += [f"missed: {subject.sentence(each)}" for each in missed]
    remarks += [f"false: {subject.sentence(each)}" for each in false]
    return questions, wait, not missed and not false, "; ".join(remarks)


def runs(name, kept, verbose):
    if name in PUZZLES:
        yield name, puzzle(name)
        yield f"{name}, default language", puzzle(name, language=None)
    elif name == "workbook":
        yield WORKBOOK.name, roster(WORKBOOK, WORKBOOK_RULES, verbose=verbose)
    else:
        prepare(folder := kept / (f"t{int(name):02}" if name.isdecimal() else name), name)
        spec = json.loads((folder / "rules.json").read_text(encoding="utf-8"))
        rules, fresh = list(map(as_rule, spec["rules"])), sorted(folder.glob("fresh/*.csv"))
        for title, periods in ((name, None), (f"{name}, two periods", 2)):
            yield title, roster(folder / "history.xlsx", rules, spec["leave"], fresh, periods, verbose)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*PUZZLES, "workbook", *CASES])
    parser.add_argument("--folder", type=Path, help="keep the generated teams here, and use them again")
    parser.add_argument("-v", "--verbose", action="store_true", help="print the questions about rosters")
    options = parser.parse_args()
    print("| Problem | Questions | Longest wait, s | Right model | Remarks |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            for title, (questions, wait, right, remarks) in runs(
                name, options.folder or Path(scratch), options.verbose
            ):
                print(
                    f"| {title} | {questions} | {wait:.2f} | {'yes' if right else 'no'} | {remarks} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

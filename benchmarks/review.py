"""Questions and waits of a review: python -m benchmarks.review [PROBLEM or TEAM ...]

The simulated reviewer says yes exactly when the target entails the rule.
"""

import argparse
import json
import tempfile
import time
from functools import cache
from itertools import islice
from pathlib import Path

import hybrid
from benchmarks.rosters.__main__ import CASES, prepare
from benchmarks.rosters.comparison import as_rule
from conacq import Model, catalog, read_instances
from conacq.catalog.benchmark import entails
from conacq.completion.entailment import follows
from conacq.files.periods import PeriodReader
from conacq.rosters.forms import Cover, OneShift, Succession, WeeklyTotal
from conacq.rules.verdict import Answer
from hybrid.acquisition import observed_in
from hybrid.options import Options
from hybrid.review.person import sample
from hybrid.review.review import Review

GUESSES = 4  # rules that are offered for some marked cells, as the command does
PUZZLES = {"sudoku": catalog.sudoku, "nurses": catalog.nurses}
CORRECTION = 8  # the furthest that the reviewer moves a number
WORKBOOK = Path(__file__).parents[1] / "examples" / "rosters.xlsx"
WORKBOOK_RULES = [
    *(Cover(codes=(shift,), at_least=1, at_most=1) for shift in ("Early", "Late", "Night")),
    OneShift(),
    Succession(steps=(("Night",), ("Early",))),
    WeeklyTotal(codes=("Night",), at_most=2),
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
        answer = entails(benchmark.problem.cells, benchmark.target.constraints, rule.constraints)
        waits.answer()
        return answer

    result = hybrid.acquire(benchmark.problem, solutions=benchmark.solutions(2, seed), review=reviewer)
    waits.question()
    return result.queries, max(waits), benchmark.equivalent(result.model), ""


class Planner:
    """Knows the true rules of a team. If she `corrects`, she gives the true number of a bound."""

    def __init__(self, subject, rules, corrects):
        self.subject, self.period, self.corrects = subject, subject.problem, corrects
        self.rules = list(map(self.period.rule, rules))
        self.is_true = cache(lambda rule: self.follows(rule, self.rules))

    def follows(self, rule, premises):
        """A rule about a group or everyone is taken to be about the people in it."""
        form = self.period.form(rule.term)
        if form and form.personal and (staff := self.subject.staff(form.who, form.but)):
            by_name = self.period.rule(form.changed(who=staff, but=()))
            return follows(premises, rule) or follows(premises, by_name)
        return follows(premises, rule)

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


def settle(review, planner, verbose):
    """Go through the questions, and mark the first fault of each roster shown, until one has none."""
    waits, shown = Waits(), 0

    def put(rule):
        waits.question()
        answer, instead = planner.verdict(rule)
        if verbose:
            print(f"    {answer:4} {rule} {instead or ''}")
        waits.answer()
        review.tell(rule, answer, instead)
        return answer is Answer.RULE or instead

    while True:
        while (rule := review.ask()) is not None:
            put(rule)
        solution = sample(review)
        waits.question()
        shown += 1
        wrong = Model(planner.period, planner.rules).faults(solution)
        if verbose:
            print(f"    a roster: {wrong[0] if wrong else 'allowed'}")
        waits.answer()
        if not wrong:
            break
        cells, (_, days) = wrong[0].cells, planner.period.locate(wrong[0].cells)
        if not planner.period.form(wrong[0].rule.term).personal:
            cells = planner.period.arrays[0].grid[:, days[0]].tolist()
        if not any(map(put, islice(review.explaining(solution, cells), GUESSES))):
            break
    return review.result().model, review.questions + shown, max(waits)


def roster(history, rules, leave=(), fresh=(), periods=None, verbose=False):
    past = read_instances(history, leave=leave)
    review = Review(observed_in(past[-periods:] if periods else past), Options())
    planner = Planner(review.subject, rules, corrects=bool(periods))
    model, questions, wait = settle(review, planner, verbose)
    missed = [rule for rule in planner.rules if not planner.follows(rule, model.rules)]
    false = [rule for rule in model.rules if not planner.is_true(rule)]
    periods = [target.problem for target in PeriodReader(model.problem, ()).read(fresh)]
    accepted = sum(model.at(each).accepts(each.given) for each in periods)
    remarks = [f"{accepted}/{len(fresh)} accepted"] if fresh else []
    remarks += [f"missed: {each}" for each in missed] + [f"false: {each}" for each in false]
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

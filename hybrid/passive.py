"""What stands in for a method when there is no oracle, and for the questions that a stopped run left out."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from conacq.formulas.term import EMPTY
from conacq.kinds.repeats import repeats
from conacq.problems.selections import ESSENTIAL
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.writing import PLAIN, over_group, write
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from conacq.version_space.space import space_over
from hybrid.hypotheses.hypothesis import Hypothesis, flagged, stands
from hybrid.hypotheses.mutations import count_assignments
from hybrid.method import Asking, Conclusion, Learner, Settings
from hybrid.parameters import Parameters
from hybrid.selection.chance import complete_solutions
from hybrid.selection.one_instance import OneInstance

_MOST_FOR_BACKBONE = 500  # open literals; with more, the examples are taken not to have converged
_SECONDS_AFTER_A_STOP = 3
_MOST_SOLUTIONS, _STRIKING = 100, 10  # nats


@dataclass(frozen=True)
class Silent:
    """A method, and its own learner, that has its `outcome` from the start."""

    outcome: Conclusion

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """Begin a run, which is over at once."""
        return self

    def questions(self) -> Asking[None]:
        """There are none."""
        yield from ()

    def conclusion(self) -> Conclusion:
        """The outcome."""
        return self.outcome


@dataclass(frozen=True)
class Passive:
    """It asks nothing, and concludes the model that generalises from the examples."""

    parameters: Parameters

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """Do all the learning."""
        problem = base.bias.problem
        opened = base.possible & ~base.bias.rules.closure(base.confirmed)
        if not problem.broad and opened.sum() <= _MOST_FOR_BACKBONE and space_over(base, []).converged:
            return Silent(Conclusion(proved=base.possible, finished=True))
        generaliser = OneInstance(base, self.parameters, np.random.default_rng(settings.seed)).run()
        model = Hypothesis(base.bias, generaliser.rules)
        outcome = Conclusion(rules=model.rules, notes=generaliser.notes)
        complete = {each.tobytes() for each in base.examples if EMPTY not in each}
        if not generaliser.notes and len(complete) == count_assignments(problem):
            return Silent(replace(outcome, proved=model.flags, implied=~model.flags, finished=True))
        proved = model.proved(Inference(base.bias, self.parameters.inference).general(base), base.specific)
        return Silent(replace(outcome, proved=proved, likely=model.flags, runners_up=generaliser.runners_up))


def suggested_rules(examples: ClauseBase, parameters: Parameters, seed: int, until: float) -> list[Proposal]:
    """The rules that generalise from some examples, as far as a short time allows."""
    with suppress(OutOfTime), deadline(min(until, time.monotonic() + _SECONDS_AFTER_A_STOP)):
        check_deadline()
        listed = examples.bias.listed
        rules = OneInstance(examples, parameters, np.random.default_rng(seed)).run().rules
        # The numbers of fitted literals mean nothing to another clause base.
        return [rule for rule in rules if rule.literals[0] < listed]
    return []


def all_differents(problem: Problem, base: ClauseBase) -> Iterator[Rule]:
    """The AllDifferents on whole arrays and slices that no chance gives, which take no time to find."""
    solutions, accepted = complete_solutions(base, _MOST_SOLUTIONS), base.stack(np.flatnonzero(base.labels))
    covered: list[set[int]] = []
    for selection in problem.selections:
        if selection.shape not in ESSENTIAL or selection.named is None:
            continue
        size, width = int(selection.sizes.min()), selection.width
        if size > width or any(own.issuperset(selection.first.tolist()) for own in covered):
            continue
        nats = -np.log1p(-np.arange(size) / width).sum() * selection.count * len(solutions)
        repeated = (repeats(accepted[:, groups]).any() for _, groups in selection.by_size)
        if nats > _STRIKING and not any(repeated):
            covered += map(set, selection.groups)
            yield Rule(write(over_group(PLAIN, size), selection), problem)


def with_suggestions(conclusion: Conclusion, base: ClauseBase, suggested: list[Proposal]) -> Conclusion:
    """Add as likely each rule that no answer has refuted, unless the model has its literals already."""
    likely, rules = conclusion.likely | flagged(base.bias), list(conclusion.rules)
    for rule in suggested:
        if stands(rule, base) and not (conclusion.proved | conclusion.assumed | likely)[rule.literals].all():
            likely[rule.literals] = True
            rules.append(rule)
    return replace(conclusion, likely=likely, rules=rules)

"""What stands in for a method when there is no oracle, and for the questions that a stopped run left out."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from conacq.formulas.term import EMPTY
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from conacq.version_space.space import space_over
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.method import Conclusion, Learner, Questions, Settings
from hybrid.parameters import Parameters
from hybrid.queries.proof import space
from hybrid.selection.one_instance import OneInstance

_MOST_FOR_BACKBONE = 500  # open literals; with more, the examples are taken not to have converged
_SECONDS_AFTER_A_STOP = 3


@dataclass(frozen=True)
class _Silent:
    outcome: Conclusion

    def questions(self) -> Questions:
        yield from ()

    def conclusion(self) -> Conclusion:
        return self.outcome


@dataclass(frozen=True)
class Passive:
    """It asks nothing, and concludes the model that generalises from the examples."""

    parameters: Parameters

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        problem, nothing = base.bias.problem, np.zeros(base.bias.size, dtype=bool)
        opened = base.possible & ~base.bias.rules.closure(base.confirmed)
        if not problem.broad and opened.sum() <= _MOST_FOR_BACKBONE and space_over(base, []).converged:
            return _Silent(Conclusion(base.possible, nothing, nothing, True))
        generaliser = OneInstance(base, self.parameters, np.random.default_rng(settings.seed))
        generaliser.run()
        rules, notes = tuple(generaliser.rules), tuple(generaliser.notes)
        model = Hypothesis(base.bias, rules)
        flags = model.flags
        nothing = np.zeros_like(flags)  # the generaliser may have fitted more literals
        if not notes and _labels_everything(base):
            return _Silent(Conclusion(flags, nothing, ~flags, True, rules=rules))
        general = Inference(base.bias, self.parameters.inference).general(base)
        proved = (general <= base.specific) & (general < base.bias.stated) | flags & (general <= model.bounds)
        conclusion = Conclusion(proved, nothing, nothing, False, notes=notes, likely=flags, rules=rules)
        return _Silent(replace(conclusion, runners_up=generaliser.runners_up))


class Unstarted:
    """It stands in for a method that the time limit did not let start."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        nothing = np.zeros(base.bias.size, dtype=bool)
        notes = ("The time limit was reached before any rule was tried.",)
        return _Silent(Conclusion(nothing, nothing, nothing, False, notes=notes, misfit=True))


def _labels_everything(base: ClauseBase) -> bool:
    size = space(base.bias.problem)
    return size <= len(base.examples) and size == len(
        {each.tobytes() for each in base.examples if EMPTY not in each}
    )


def suggested_rules(examples: ClauseBase, parameters: Parameters, seed: int, until: float) -> list[Proposal]:
    """The rules that generalise from some examples, as far as a short time allows."""
    generaliser = None
    with suppress(OutOfTime), deadline(min(until, time.monotonic() + _SECONDS_AFTER_A_STOP)):
        check_deadline()
        generaliser = OneInstance(examples, parameters, np.random.default_rng(seed))
        generaliser.run()
    # The numbers of fitted literals mean nothing to another clause base.
    return (
        [rule for rule in generaliser.rules if rule.literals[0] < examples.bias.listed] if generaliser else []
    )


def with_suggestions(conclusion: Conclusion, base: ClauseBase, suggested: list[Proposal]) -> Conclusion:
    """Add as likely each rule that no answer has refuted, unless the model has its literals already."""
    likely, rules = conclusion.likely | np.zeros_like(conclusion.proved), list(conclusion.rules)
    for rule in suggested:
        said = (conclusion.proved | conclusion.assumed | likely)[rule.literals].all()
        if not said and base.specific[rule.literals].max() <= rule.bound:
            likely[rule.literals] = True
            rules.append(rule)
    return replace(conclusion, likely=likely, rules=tuple(rules))

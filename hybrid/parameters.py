"""The tuning numbers of the default method. Limits on mere work stand beside the code that they bound."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated

from conacq.errors import InputError
from conacq.version_space.inference import check_inference

# Each sort of number has its range in words, and the test of it.
Several = Annotated[int, "a whole number above 0", lambda n: isinstance(n, int) and n > 0]
Whole = Annotated[int, "a whole number from 0", lambda n: isinstance(n, int) and n >= 0]
Positive = Annotated[float, "above 0", lambda number: number > 0]
Probability = Annotated[float, "between 0 and 1", lambda chance: 0 < chance < 1]
Minority = Annotated[float, "between 0 and 0.5", lambda chance: 0 < chance < 0.5]


@dataclass(frozen=True)
class CheckedParameters:
    """Parameters that refuse a value outside the range that its field is annotated with."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if rule := getattr(field.type, "__metadata__", None):
                self._check(field.name, *rule)

    def _check(self, name: str, wanted: str, fits: Callable[[float], bool]) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not (is_number and math.isfinite(value) and fits(value)):
            raise InputError(f"{name} must be {wanted}, not {value!r}")


@dataclass(frozen=True)
class Parameters(CheckedParameters):
    """Each field is a keyword of the default method, and a name for ``--set``.

    Parameters
    ----------
    inference
        What is settled without a question: what follows on one scope (``"none"``), also what the redundancy
        rules derive (``"rules"``), or all that K ∪ R ∪ L entails (``"backbone"``).
    probes, single_probes
        How many rejected probes earn trust for a family, and for a single constraint.
    risk
        A family needs more probes until the chance that they all pass by luck is below this.
    small_space, few_open
        Where proofs are cheap, nothing is trusted: in a problem of at most `small_space` assignments, and in
        a family or rule that `few_open` more partial questions would test in full.
    stall, guesses, patience
        After so many answers in a row that decide nothing, the learner starts to trust single constraints,
        stops looking for a first solution, and stops in any case.
    checks, few_solutions
        The oracle sees `checks` solutions of the final model, or all if there are at most `few_solutions`.
    density
        How many constraints outside the families are expected at first, for each cell.
    neighbour_factor
        How many times likelier a candidate is at first if learned constraints already link its cells.
    smoothing, shape_smoothing
        For how many true constraints the first guess at a feature's effect counts. Shapes have little data.
    family_smoothing
        With n of its constraints confirmed, the rest of a family has a chance of at least n / (n + this).
    likely
        After a stall, a single constraint is probed for trust if its probability is above this.
    left_out
        The share of the families that a guess at a first solution ignores, since some may be false.
    balanced, lopsided
        The search for a question ends once its less likely answer has a chance of `balanced`. Below a chance
        of `lopsided`, the question is put off.
    effort
        CP-SAT's deterministic seconds for one proof.
    audit, first_solutions
        How many answers in a row a model must predict by default, and how many of its solutions are asked
        about before its rules are challenged in full.
    near_misses
        With complete questions, the default audit has so many for each rule, up to twice `audit` of them.
    discriminations, doubt
        A rule gets so many questions to tell it from its rivals, while these have a chance above `doubt`.
    challenges, members
        How many rejections must rest on a rule alone, and how many of its members are broken by one step.
    rejection_cost
        The nats by which a candidate is likelier for each rejection that it explains.
    equality_share
        A single measure that is the same in `pile` solutions or more costs about this share of its length.
    least_prior
        An open candidate with a prior above this gets a solution of the model that is aimed at it.
    plausible
        With `careful`, an answer is confirmed if it alone refutes a rule that costs at most so many nats.
    search
        The effort of a first search in the grammar, where 1 is about a third of a second.
    narrow
        A named language with at most so many open candidates has each of them decided.
    misfits
        With so many rejections that no rule pays for, the run concludes that no kind fits.
    margin, pile
        From examples alone, a rule's surprise must pass its length by `margin` nats. A bound is loosened
        unless `pile` solutions reach it.
    faulty_share, striking, cliff
        A rule nearly holds if at most `faulty_share` of the solutions break it, its surprise passes its
        length by `striking` nats, and `cliff` times as many solutions lie at its bound as beyond.
    """

    inference: str = "backbone"
    probes: Several = 20
    single_probes: Several = 5
    risk: Probability = 1e-4
    small_space: Whole = 5_000
    few_open: Whole = 50
    stall: Several = 40
    guesses: Several = 200
    patience: Several = 1_000
    checks: Several = 3
    few_solutions: Whole = 24
    density: Positive = 0.15
    neighbour_factor: Positive = 8.0
    smoothing: Positive = 0.5
    shape_smoothing: Positive = 3.0
    family_smoothing: Positive = 3.0
    likely: Probability = 0.65
    left_out: Probability = 0.3
    balanced: Minority = 0.3
    lopsided: Minority = 0.05
    effort: Positive = 3.0
    margin: Positive = 2.0
    pile: Several = 3
    faulty_share: Probability = 0.1
    striking: Positive = 10.0
    cliff: Positive = 20.0
    rejection_cost: Positive = 3.0
    doubt: Minority = 0.15
    challenges: Several = 3
    discriminations: Whole = 3
    members: Several = 16
    narrow: Whole = 60
    audit: Whole = 100
    misfits: Several = 100
    least_prior: Probability = 0.002
    first_solutions: Whole = 12
    equality_share: Probability = 0.5
    near_misses: Whole = 16
    plausible: Positive = 7.0
    search: Positive = 1.0

    def __post_init__(self) -> None:
        check_inference(self.inference)
        super().__post_init__()


@dataclass(frozen=True)
class RosterParameters:
    """The tuning of learning from past rosters. Evidence and costs are in nats.

    Attributes
    ----------
    margin
        By how much the evidence for a rule must pass the cost of describing it.
    variant_cost
        What a less usual form of a rule adds to that cost, such as a greatest cover in place of a least one.
    own_evidence
        What a weekday, a person or a succession must show by itself to be named in a rule at all.
    notable_share
        The share of its cost that the evidence must reach for a new roster to follow an undecided rule.
    exception_cost, exception_share
        What each case that breaks a rule takes from its evidence, and the greatest share of such cases.
    slip_share, slip_spread
        The greatest share of its cases that slips may break, and by how many standard deviations their number
        may pass what is expected.
    switch_rate
        Planners like to keep people on one shift. So a change of shift from one day to the next is expected
        only at this share of what chance would give, unless other changes show the share.
    """

    margin: float = 3
    variant_cost: float = 2
    own_evidence: float = 1.5
    notable_share: float = 0.4
    exception_cost: float = 4
    exception_share: float = 0.02
    slip_share: float = 0.12
    slip_spread: float = 2.5
    switch_rate: float = 0.5

"""The tuning numbers of the default method. Limits on mere work stand beside the code that they bound."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from conacq.errors import InputError
from conacq.version_space.inference import check_inference

_RANGES: list[tuple[str, Callable[[float], bool], str]] = [
    (
        "a whole number above 0",
        lambda n: isinstance(n, int) and n > 0,
        "probes single_probes stall guesses patience checks challenges members misfits pile",
    ),
    (
        "a whole number from 0",
        lambda n: isinstance(n, int) and n >= 0,
        "small_space few_open few_solutions audit near_misses first_solutions discriminations narrow",
    ),
    (
        "above 0",
        lambda number: number > 0,
        "density neighbour_factor smoothing shape_smoothing family_smoothing effort margin striking cliff "
        "rejection_cost",
    ),
    (
        "between 0 and 1",
        lambda chance: 0 < chance < 1,
        "risk likely left_out faulty_share equality_share least_prior",
    ),
    ("between 0 and 0.5", lambda chance: 0 < chance < 0.5, "balanced lopsided doubt"),
]


@dataclass(frozen=True)
class Parameters:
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
    probes: int = 20
    single_probes: int = 5
    risk: float = 1e-4
    small_space: int = 5_000
    few_open: int = 50
    stall: int = 40
    guesses: int = 200
    patience: int = 1_000
    checks: int = 3
    few_solutions: int = 24
    density: float = 0.15
    neighbour_factor: float = 8.0
    smoothing: float = 0.5
    shape_smoothing: float = 3.0
    family_smoothing: float = 3.0
    likely: float = 0.65
    left_out: float = 0.3
    balanced: float = 0.3
    lopsided: float = 0.05
    effort: float = 3.0
    margin: float = 2.0
    pile: int = 3
    faulty_share: float = 0.1
    striking: float = 10.0
    cliff: float = 20.0
    rejection_cost: float = 3.0
    doubt: float = 0.15
    challenges: int = 3
    discriminations: int = 3
    members: int = 16
    narrow: int = 60
    audit: int = 100
    misfits: int = 100
    least_prior: float = 0.002
    first_solutions: int = 12
    equality_share: float = 0.5
    near_misses: int = 16

    def __post_init__(self) -> None:
        check_inference(self.inference)
        for wanted, fits, names in _RANGES:
            for name in names.split():
                check(name, getattr(self, name), wanted, fits)


def check(name: str, value: float, wanted: str, fits: Callable[[float], bool]) -> None:
    """Refuse a parameter that is no finite number, or does not fit."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and fits(value)):
        raise InputError(f"{name} must be {wanted}, not {value!r}")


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
    switch_rate: float = 0.5

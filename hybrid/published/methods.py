"""The parameters of each published method, and the phases that it runs."""

from copy import copy
from dataclasses import dataclass, replace

from conacq.errors import InputError
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Conclusion, Learner, Questions, Settings
from hybrid.parameters import check
from hybrid.published.active import ActiveLearner, MultipleLearner
from hybrid.published.passive import all_differents
from hybrid.published.refinement import Refinement, RefinementParameters


@dataclass(frozen=True)
class QuAcq:
    """QuAcq (Bessiere et al., IJCAI 2013): each rejected example is narrowed down to one constraint.

    Parameters
    ----------
    effort
        CP-SAT's deterministic seconds for each example. Past them, a candidate is tested on its scope alone.
    """

    effort: float = 0.2

    def __post_init__(self) -> None:
        check("effort", self.effort, "above 0", lambda effort: effort > 0)

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        _require_support(base, settings)
        return ActiveLearner(base, settings.seed, self.effort)


@dataclass(frozen=True)
class MQuAcq2(QuAcq):
    """MQuAcq-2 (Tsouros, Stergiou and Bessiere, CP 2019): several constraints from each rejected example.

    Parameters
    ----------
    gamma
        Cells form a quasi-clique if this share of their pairs is learned. Its other pairs are tried first.
    """

    gamma: float = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        check("gamma", self.gamma, "above 0 and at most 1", lambda gamma: 0 < gamma <= 1)

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        _require_support(base, settings)
        return MultipleLearner(base, settings.seed, self.effort, self.gamma)


@dataclass(frozen=True)
class PassiveActive(MQuAcq2):
    """Trust every AllDifferent that the solutions suggest, and learn the rest with MQuAcq-2."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        _require_support(base, settings)
        _require_trust(base, settings)
        learner = MultipleLearner(base, settings.seed, self.effort, self.gamma)
        learner.assume(all_differents(base).values())
        return learner


@dataclass(frozen=True)
class Balafas(RefinementParameters, MQuAcq2):
    """Balafas, Tsouros, Ploskas and Stergiou: challenge each suggested AllDifferent, then run MQuAcq-2.

    Parameters
    ----------
    active
        False stops after the refinement, which asks about complete assignments only.
    """

    active: bool = True

    def __post_init__(self) -> None:
        MQuAcq2.__post_init__(self)
        for name in ("alpha", "beta"):
            check(name, getattr(self, name), "0 or more", lambda weight: weight >= 0)
        for name in ("theta_max", "no_if_false"):
            check(name, getattr(self, name), "between 0 and 1", lambda chance: 0 < chance < 1)
        check(
            "no_if_true",
            self.no_if_true,
            "above no_if_false and at most 1",
            lambda p: self.no_if_false < p <= 1,
        )
        check("timeout", self.timeout, "above 0", lambda timeout: timeout > 0)
        check("trees", self.trees, "a whole number above 0", lambda trees: trees == int(trees) > 0)
        if not isinstance(self.active, bool):
            raise InputError(f"active must be True or False, not {self.active!r}")

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        _require_support(base, settings, self.active)
        _require_trust(base, settings)
        learner = MultipleLearner(base, settings.seed, self.effort, self.gamma)
        return _Phases(Refinement(base, settings.seed, self), learner, self.active)


@dataclass(frozen=True)
class _Phases:
    refinement: Refinement
    learner: ActiveLearner
    active: bool

    def questions(self) -> Questions:
        yield from self.refinement.questions()
        if self.active:
            self.learner.assume(self.refinement.standing().values())
            yield from self.learner.questions()

    def conclusion(self) -> Conclusion:
        learner = copy(self.learner)
        learner.assume(self.refinement.standing().values())
        return replace(learner.conclusion(), refuted=self.refinement.refuted())


def _require_support(base: ClauseBase, settings: Settings, active: bool = True) -> None:
    if active and not settings.partial:
        raise InputError("this method asks about partial assignments; allow them, or use the default method")
    if settings.max_cells is not None and settings.max_cells < len(base.bias.problem.cells):
        raise InputError("this method cannot limit the size of its questions; use the default method")
    if base.bias.bounds:
        raise InputError(
            "this method handles no kind such as Sum or Count; name a language such as the comparisons"
        )


def _require_trust(base: ClauseBase, settings: Settings) -> None:
    if settings.exhaustive:
        raise InputError("this method takes groups on trust, so it cannot be exhaustive; use mquacq2")
    if not any(base.labels):
        raise InputError("this method needs at least one solution; give one, or use mquacq2")

"""Which families are worth probing, and when one has passed enough probes to be taken on trust."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from conacq.formulas.evaluation import holds
from conacq.formulas.term import EMPTY, Bools, Floats
from conacq.problems.constraint import Constraint
from conacq.version_space.bias import Proposal, RelationBlock
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import flagged, stands
from hybrid.hypotheses.mutations import count_assignments
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import Beliefs
from hybrid.selection.chance import Sampler, given_solutions, sample_size, surprises
from hybrid.selection.proposals import Proposals

_MOST_VALUES = 1_000  # past this, a group is taken to have room for different values
_MOST_CONSIDERED = 30  # literals for one probe


def suggested_families(
    base: ClauseBase, examples: int, margin: float, rng: np.random.Generator
) -> tuple[list[Proposal], Floats]:
    """The families that the given solutions keep too well for chance, and the surprise of each literal."""
    bias = base.bias
    solutions, count = given_solutions(base, examples)
    if not count:
        return [], np.zeros(bias.size)
    standing = base.possible | (base.refuted_by >= examples)
    literals, specific = np.flatnonzero(standing), np.where(standing, 0, 1)
    proposals = Proposals(bias, specific)
    bounds = proposals.bounds(specific)
    draws = Sampler(bias, solutions, rng).draw(sample_size(literals))
    nats = surprises(proposals, bounds, literals, draws, count)
    sets = np.arange(bias.size, proposals.size)
    sets = sets[nats[sets] > proposals.costs(sets, bounds) + margin]
    families, covered = [], flagged(bias)
    for family in sorted(proposals.all(sets[np.argsort(-nats[sets])], bounds), key=_precedence):
        if not (family.fixed and covered[family.literals].all()):
            families.append(family)
            covered[family.literals] = True
    return families, nats[: bias.size]


def _precedence(family: Proposal) -> tuple[bool, float, float]:
    """Whole patterns come before their parts, and usual selections and short relations before others."""
    assert family.pattern
    selection = family.pattern.selection
    return bool(family.fixed), selection.cost // 2, family.pattern.cost - selection.cost


def other_families(base: ClauseBase, examples: int, suggested: list[Proposal]) -> list[Proposal]:
    """The other whole patterns that the given examples leave standing, the largest first."""
    standing = base.possible | (base.refuted_by >= examples)
    taken = {family.pattern for family in suggested if not family.fixed}
    families = [
        Proposal(np.unique(pattern.literals), 0, pattern)
        for pattern in base.bias.relation_patterns
        if pattern not in taken and pattern.selection.shape != "stencil" and standing[pattern.literals].all()
    ]
    return sorted(families, key=lambda family: -len(family.literals))


def has_room(family: Proposal) -> bool:
    """Whether a family is of AllDifferents with no more cells than there are values to give them."""
    pattern = family.pattern
    if not (pattern and pattern.all_different and isinstance(block := pattern.source, RelationBlock)):
        return False
    group = max(pattern.selection.groups, key=len)
    values = np.unique(np.concatenate([each.codes for each in pattern.selection.arrays]))
    if not block.is_graph or len(values) > _MOST_VALUES:
        return True
    same = ~holds(block.relation, [values[:, None], values])
    return len(group) <= len(np.unique(same.argmax(axis=1)))


class Trust:
    """It makes the assumptions of some beliefs: the `trusted` families, and the `tentative` literals.

    A family stands until one of its literals is refuted. It is `due` for probes if the solutions suggest it,
    if it is made of AllDifferents, or once answers have confirmed two of its literals. The literals of all
    such families are `regular`. Tentative literals only steer the queries for a while.
    """

    def __init__(self, beliefs: Beliefs, suggested: list[Proposal], settings: Settings, tuning: Parameters):
        self._beliefs, self._base = beliefs, beliefs.base
        self._settings, self._parameters = settings, tuning
        others = other_families(self._base, settings.examples, suggested)
        self.suggested, self._standing = suggested, [*suggested, *others]
        self._members = beliefs.flags(*(family.literals for family in self._standing))
        self._proposed = {*suggested, *filter(has_room, others)}
        self._void: dict[Proposal, set[int]] = defaultdict(set)  # the rejections that are no probes of it
        self._covered: Counter[object] = Counter()
        is_small = count_assignments(self._base.bias.problem) <= tuning.small_space
        self.exhaustive = settings.exhaustive or is_small
        self.trusted: list[Proposal] = []
        self.refuted: list[tuple[Constraint, int]] = []
        self.tentative = beliefs.flags()
        self.update()

    def flags(self, families: Iterable[Proposal]) -> Bools:
        """The literals of those of some families that stand."""
        return self._beliefs.flags(*(family.literals for family in families if stands(family, self._base)))

    def update(self) -> None:
        """Take in the answers so far. Families are trusted one at a time, since one may imply the next."""
        base, beliefs = self._base.update(), self._beliefs
        self._answered = base.confirmed_by >= self._settings.examples
        if not base.possible[self._members].all():
            self.refuted = self.refutations()
            self._standing = [family for family in self._standing if stands(family, base)]
            self._members = self.flags(self._standing)
        live = [family for family in self._standing if self._is_promising(family, self._answered)]
        self.regular = beliefs.flags(*(family.literals for family in live))
        self.tentative &= base.possible & ~base.confirmed
        for family in list(self.trusted):
            if not stands(family, base) or not self._has_earned(family):
                self.trusted.remove(family)
        while True:
            beliefs.assume(self.flags(self.trusted) | self.tentative)
            confirmed = self._answered & ~beliefs.assumed
            opened = (family for family in live if beliefs.open[family.literals].any())
            self.due: list[Proposal] = [family for family in opened if self._is_promising(family, confirmed)]
            ready = (each for each in self.due if self._has_earned(each) and not self._is_nearly_proved(each))
            if self.exhaustive or (promoted := next(ready, None)) is None:
                return
            self.trusted.append(promoted)

    def refutations(self) -> list[tuple[Constraint, int]]:
        """The proposed groups that fell first in each family, each with the number of that answer."""
        refuted = self.refuted.copy()
        for family in self._standing:
            if family in self._proposed and not stands(family, self._base):
                numbers = self._base.refuted_by[family.literals]
                first = int(numbers[numbers >= 0].min())
                refuted += [(group, first) for group in family.broken_by(self._base.examples[first])]
        return refuted

    def assume_for_now(self, families: Iterable[Proposal]) -> None:
        """Make the literals of some families the tentative ones."""
        self.tentative = self.flags(families)
        self.update()

    def withdraw(self) -> None:
        """Take nothing on trust from here on."""
        self.exhaustive, self.trusted = True, []
        self.update()

    def propose_single(self, literal: int) -> None:
        """Let a literal that no answer singles out earn trust as a family of its own."""
        family = Proposal(np.array([literal]))
        self._void[family].update(self._base.clauses)
        self._proposed.add(family)
        self._standing.append(family)
        self._members[literal] = True
        self.update()

    def member(self, family: Proposal, rng: np.random.Generator) -> int:
        """The wanted literal of a family whose group, offset and cells have been probed least.

        A family that is only partly true fails on something new.
        """
        traits = {}
        places = rng.permutation(np.flatnonzero(self._beliefs.wanted[family.literals]))
        for place in places[:_MOST_CONSIDERED]:
            literal = int(family.literals[place])
            cells = self._base.bias.cells(literal).tolist()
            own = [("group", family.rows[place]), ("offset", *(cell - cells[0] for cell in cells)), *cells]
            traits[literal] = [(family, trait) for trait in own]
        chosen = min(traits, key=lambda literal: sum(self._covered[trait] for trait in traits[literal]))
        self._covered.update(traits[chosen])
        return chosen

    def _is_promising(self, family: Proposal, confirmed: Bools) -> bool:
        return family in self._proposed or int(confirmed[family.literals].sum()) > 1

    def _is_nearly_proved(self, family: Proposal) -> bool:
        """Whether a few more partial probes would confirm the rest. A literal in a clause may resist."""
        opened = family.literals[self._beliefs.open[family.literals]]
        if not self._settings.partial or len(opened) > self._parameters.few_open:
            return False
        return not np.isin(opened, self._base.open_suspects.literals).any()

    def _has_earned(self, family: Proposal) -> bool:
        """Count the "no" answers that fall on the family, and that nothing else in the model explains."""
        earlier = self.trusted[: self.trusted.index(family)] if family in self.trusted else self.trusted
        members = self._beliefs.flags(family.literals)
        own = members & ~self.flags(earlier)
        others = (self.flags(self.trusted) | self._beliefs.proved) & ~members
        examples, literals, _ = self._base.open_suspects
        # A proof falls with the trust that it undermines, so a probe that it has explained stays void.
        self._void[family].update(examples[others[literals]].tolist())
        rejections = set(examples[own[literals]].tolist()) - self._void[family]
        passed = int(np.count_nonzero(self._answered & own))
        passed += sum(self._is_probe(number, family) for number in rejections)
        if family.pattern is None:
            return passed >= self._parameters.single_probes
        return passed >= self._parameters.probes and self._luck(family) ** passed <= self._parameters.risk

    def _is_probe(self, number: int, family: Proposal) -> bool:
        """A partial probe fills only one literal's cells, and a complete one comes after a first solution."""
        base = self._base
        if number < self._settings.examples:
            return False
        if not self._settings.partial:
            return True in base.labels[:number]
        return bool((base.examples[number] != EMPTY).sum() <= len(base.bias.cells(int(family.literals[0]))))

    def _luck(self, family: Proposal) -> float:
        """The chance that a probe passes anyway: how often the relation holds outside the families."""
        own = self._base.bias.block_of(int(family.literals[0]))
        block = slice(own.start, own.stop)
        true = np.count_nonzero(self._base.confirmed[block] & ~self.regular[block])
        return float(true / (true + np.count_nonzero(~self._base.possible[block]) + 2))

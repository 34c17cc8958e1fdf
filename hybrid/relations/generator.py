"""Choose a query among drafts by the chance of a "yes", or else ask the solver for one."""

import math
from typing import NamedTuple

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Floats, Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Evaluator
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.mutations import Mutations
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import Beliefs, network
from hybrid.relations.greedy import Greedy
from hybrid.relations.probabilities import Probabilities
from hybrid.relations.trust import Trust, suggested_families

SHORT = 0.1  # deterministic seconds for a search that may fail without harm
_DECAY, _LEAST_EFFORT = 0.1, 0.02  # a hard search takes this share of its cost off the effort of later ones
_MOST_SOFT, _COST_LEVELS = 300, 100  # the size and the precision of an objective
_TINY = 1e-200  # the least chance of a "yes" to an informative query; 0 marks the others
_PER_CELL = 1e-6  # of merit, which is just enough to break ties


class ScoredQuery(NamedTuple):
    """An informative query, and the chance of a "yes"."""

    values: Ints
    yes: float

    @property
    def doubt(self) -> float:
        """The chance of the less likely answer."""
        return min(self.yes, 1 - self.yes)


class QueryGenerator:
    """What the strategies for partial and for complete questions share. Drafts come one a row."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self.base, self.bias = base, base.bias
        self.settings, self.parameters = settings, parameters
        self.rng = settings.rng(base)
        suggested, surprise = suggested_families(base, settings.examples, parameters.margin, self.rng)
        self.beliefs = Beliefs(base, parameters.inference)
        self.probabilities = Probabilities(self.beliefs, surprise, parameters)
        self.trust = Trust(self.beliefs, suggested, settings, parameters)
        self.mutations = Mutations(base.bias.problem, self.rng)
        self.greedy = Greedy(self.beliefs, self.probabilities)
        self._effort = parameters.effort

    def estimate(self, focus: int | None = None) -> None:
        """Bring the probabilities up to date. Their focus is this example's clause, or else the shortest."""
        clauses, floor = self.beliefs.clauses, np.zeros(self.bias.size)
        for family in self.trust.due:
            passed = int(self.base.confirmed[family.literals].sum())
            least = passed / (passed + self.parameters.family_smoothing)
            floor[family.literals] = np.maximum(floor[family.literals], least)
        ordered = [clauses[number] for number in sorted(clauses, key=lambda number: number != focus)]
        self.probabilities.update(self.trust.regular, floor, ordered)

    def chances(self, drafts: Ints, wanted: Bools) -> Floats:
        """The chance of a "yes" to each draft, or 0 if it breaks a known literal or no wanted one.

        It is exp(-w) for the broken weight w, times the chance that an unbroken literal explains the focus.
        """
        if not len(drafts):
            return np.zeros(0)
        weight, focus = self.probabilities.weight, self.probabilities.focus
        rows = np.array([self.beliefs.known, wanted, weight, np.zeros_like(weight)])
        if focus is not None:
            rows[-1, focus] = weight[focus]
        cells = np.flatnonzero((drafts != EMPTY).any(axis=0))
        literals = self.bias.within(cells, np.flatnonzero(rows.any(axis=0)))
        evaluator = Evaluator(self.bias, literals)
        totals = [rows[:, literals] @ evaluator.levels(drafts[k]).T for k in evaluator.batches(len(drafts))]
        known, tested, broken, in_focus = np.hstack(totals)
        yes = np.exp(-broken)
        if focus is not None:
            whole = weight[focus].sum()
            yes *= np.expm1(np.minimum(in_focus - whole, 0)) / np.expm1(-whole)
        return np.where((known == 0) & (tested > 0), yes.clip(min=_TINY), 0.0)

    def likeliest(self, drafts: Ints, wanted: Bools, discount: Floats | float = 1.0) -> ScoredQuery | None:
        """The informative draft that is the likeliest to be accepted, once each chance is discounted."""
        yes = self.chances(drafts, wanted)
        return self._best(drafts, yes, yes * discount)

    def most_balanced(self, drafts: Ints, wanted: Bools) -> ScoredQuery | None:
        """The informative draft whose answer is the least certain, and of equal ones the smallest."""
        yes = self.chances(drafts, wanted)
        merit = np.log(yes * (1 - yes) + _TINY) - _PER_CELL * np.count_nonzero(drafts != EMPTY, axis=1)
        return self._best(drafts, yes, merit)

    def _best(self, drafts: Ints, yes: Floats, merit: Floats) -> ScoredQuery | None:
        order = np.argsort(-merit, kind="stable")
        for row in order[yes[order] > 0]:
            if not self.beliefs.rejects(drafts[row]):
                return ScoredQuery(drafts[row], float(yes[row]))
        return None

    def search(self, targets: Ints, kept: Bools, cells: Ints | None = None) -> QuerySearch:
        """The search for an assignment that breaks one of some literals, and keeps others."""
        search = QuerySearch(network(self.base, kept), self.rng, cells)
        search.model.add_bool_or([~search.keeps(target) for target in targets.tolist()])
        return search

    def challenge(self, targets: Ints, cells: Ints | None = None, near: Ints | None = None) -> Ints | None:
        """An informative query that breaks one of some literals. Else they are entailed, or given up."""
        beliefs, weight = self.beliefs, self.probabilities.posterior
        # Only a complete assignment that keeps the model is sure to keep what follows from it.
        search = self.search(targets, beliefs.model if cells is None else beliefs.known, cells)
        found = search.informative(self.base, self._effort, near)
        if search.spent > SHORT:
            self._effort = max(self._effort - search.spent * _DECAY, _LEAST_EFFORT)
        if found is Failure.INFEASIBLE:
            beliefs.entail(targets, search.needs_clauses)
        elif found is Failure.UNKNOWN:
            beliefs.given_up[targets] = True
        if isinstance(found, Failure):
            return None
        if weight[self.base.breaks(found)].sum() - weight[targets].max() <= math.log(2):
            return found
        # What it breaks besides the target would more likely than not cause a "no", so break less.
        opened = self.bias.within(np.flatnonzero(found != EMPTY), np.flatnonzero(beliefs.open & (weight > 0)))
        soft = opened[np.argsort(-weight[opened], kind="stable")[:_MOST_SOFT]].tolist()
        costs = [math.ceil(_COST_LEVELS * weight[literal] / weight[soft[0]]) for literal in soft]
        search.model.maximize(sum(cost * search.keeps(k) for cost, k in zip(costs, soft, strict=True)))
        better = search.informative(self.base, SHORT, found)
        return found if isinstance(better, Failure) else better

"""The strategy for an oracle that can judge empty cells."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Query, Settings
from hybrid.parameters import Parameters
from hybrid.relations.generator import QueryGenerator, ScoredQuery

_MOST_CLAUSES, _MOST_SCOPES, _MOST_PARTS, _MOST_SUSPECTS = 2, 3, 24, 96  # limits on the work of FindScope
_DRAFTS, _DRAFTS_FOR_A_SUSPECT, _MOST_SCORED = 400, 60, 150  # on the cells of one literal
_STALE = 0.01  # the share of a probe's chance of a "yes" that is worth giving for a value used once less


class PartialQueries(QueryGenerator):
    """Probe the families, find the cause of each "no", ask about the rest in batches, and then one by one."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        super().__init__(base, settings, parameters)
        self._probed: Proposal | None = None
        self._used: Counter[int] = Counter()  # the values of the probes
        self._unsplit: set[tuple[int, int]] = set()  # clauses, by number and length

    def queries(self) -> Iterator[Query]:
        """The queries that are due, of which only the first is asked."""
        yield from self._probes()
        yield from self.find_scope()
        # The backbone waits for FindScope. It would explain a "no" without telling which constraint the
        # target states, and finding that one would then cost another "no".
        self.beliefs.settle_backbone()
        self.estimate()
        values = self.greedy.query(self.settings.max_cells, self.rng)
        if (values != EMPTY).any() and not self.beliefs.rejects(values):
            yield Query(values, 'to test many open candidates at once, at about an even chance of a "yes"')
        literals = np.flatnonzero(self.beliefs.wanted)
        for literal in literals[np.argsort(-self.probabilities.posterior[literals], kind="stable")].tolist():
            if self.beliefs.wanted[literal] and (found := self._on_scope(literal)) is not None:
                yield Query(found, f"to decide {self.bias.constraint(literal)}")

    def _probes(self) -> Iterator[Query]:
        for family in (each for each in self.trust.due if self.beliefs.wanted[each.literals].any()):
            self.beliefs.settle_backbone()
            if family is not self._probed:
                self.estimate()
                self._probed = family
            while self.beliefs.wanted[family.literals].any():
                literal = self.trust.member(family, self.rng)
                if (values := self._on_scope(literal)) is not None:
                    self._used.update(values[values != EMPTY].tolist())
                    yield Query(values, f"to probe a family at {self.bias.constraint(literal)}")
        self._probed = None

    def _on_scope(self, literal: int) -> Ints | None:
        """A query on a literal's own cells that breaks it and little else. Without one, it is settled."""
        cells, target = self.bias.cells(literal), np.array([literal])
        drafts = self.mutations.on_scope(cells, _DRAFTS)
        drafts = drafts[self.bias.broken(drafts, target)[:, 0]][:_MOST_SCORED]
        uses = np.array([sum(self._used[code] for code in row) for row in drafts[:, cells].tolist()])
        best = self.likeliest(drafts, self.beliefs.flags(target), np.exp(-_STALE * uses))
        if best and best.yes > self.parameters.lopsided * np.exp(-self.probabilities.posterior[literal]):
            return best.values
        return self.challenge(target, cells)

    def find_scope(self) -> Iterator[Query]:
        """Find the cause of a "no", as QuAcq's FindScope and FindC do, but by halving the probability."""
        fresh = ((k, each) for k, each in self.beliefs.clauses.items() if (k, len(each)) not in self._unsplit)
        for number, clause in islice(fresh, _MOST_CLAUSES):
            self.estimate(number)
            suspects = clause[np.argsort(-self.probabilities.weight[clause], kind="stable")]
            best = self._split(self.base.examples[number], suspects)
            if best and best.doubt > self.parameters.lopsided:
                yield Query(
                    best.values, f'to find which of {len(clause):,} candidates caused an earlier "no"'
                )
            self._unsplit.add((number, len(clause)))

    def _split(self, rejected: Ints, suspects: Ints) -> ScoredQuery | None:
        """The most balanced part of the rejected query, or else new values for a likely suspect's cells."""
        wanted = self.beliefs.flags(suspects) & self.beliefs.wanted
        scopes = [self.bias.cells(literal) for literal in suspects[:_MOST_SUSPECTS].tolist()]
        cells = np.concatenate(scopes)
        if len(suspects) > _MOST_SUSPECTS:
            cells = np.append(cells, self.rng.permutation(np.flatnonzero(rejected != EMPTY)))
        most = max(self.settings.max_cells or len(cells), len(scopes[0]))
        parts = _parts(rejected, list(dict.fromkeys(cells.tolist())), most)
        best = self.most_balanced(parts, wanted)
        if best and best.doubt > self.parameters.balanced:
            return best
        anew = [self.mutations.on_scope(scope, _DRAFTS_FOR_A_SUSPECT) for scope in scopes[:_MOST_SCOPES]]
        return self.most_balanced(np.concatenate([parts, *anew]), wanted)


def _parts(values: Ints, cells: list[int], most: int) -> Ints:
    """Parts of an assignment, of at `most` so many cells: more and more of some `cells`, or all but one."""
    rank = np.full(len(values), len(values))
    rank[cells] = np.arange(len(cells))
    kept = rank < np.unique(np.linspace(1, min(len(cells), most), _MOST_PARTS).round())[:, None]
    if len(cells) <= min(_MOST_PARTS, most + 1):
        kept = np.vstack([kept, (rank < len(cells)) & (rank != np.arange(len(cells))[:, None])])
    return np.where(kept, values, EMPTY)

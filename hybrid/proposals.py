"""The rules that the solutions suggest: those that random assignments would not have left standing."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from conacq.clause_base import ClauseBase
from conacq.cliques import cover
from conacq.constraints import EMPTY
from conacq.expression import Bools, Ints
from hybrid.chance import Chance, broken_matrix, evenly
from hybrid.families import Family, bound_families, count_families, relation_families, shift_families

MARGIN = 3.0  # of surprise, over what the best of all the candidates would show by chance
PILE = 10  # how many totals must be missing beyond a bound, going by the totals just inside it
MOST_LOST = 0.01  # the share of unseen solutions that a relation's stray literals may be expected to reject
_USUAL = {"given": 0, "whole": 0, "slice": 0, "window": 2, "strip": 2}


class Proposals:
    """What the first `examples` entries of a clause base suggest, among the literals that they leave standing."""

    def __init__(
        self, base: ClauseBase, examples: int, rng: np.random.Generator, standing: Bools | None = None
    ) -> None:
        self._bias = bias = base.bias
        self.standing = base.possible | (base.refuted_by >= examples) if standing is None else standing
        accepted = np.flatnonzero(base.labels[:examples])
        distinct = {base.examples[k].tobytes(): k for k in accepted if (base.examples[k] != EMPTY).all()}
        solutions = base.stack(evenly(np.array(list(distinct.values()), dtype=np.int64)))
        self.chance = Chance(bias, solutions, len(distinct), np.flatnonzero(self.standing), rng)
        self.relations = relation_families(bias)
        self._steps = bias.chains.tightest(self.standing)
        self._excess = np.concatenate(
            [np.zeros((0, len(bias.chains)), dtype=np.int64)]
            + [bias.chains.excess(solutions[batch]) for batch in bias.batches(len(solutions), 0)]
        )

    def families(self) -> list[Family]:
        """The surprising families, those that a modeller would think of first coming first."""
        if not self.chance.count:
            return []
        bias = self._bias
        usual = [*self.relations, *bound_families(bias, self._steps)]
        shifts, tried = shift_families(bias, self.standing)
        unusual = [*shifts, *count_families(bias, self._steps)]
        found = [*self._surprising(usual, len(usual)), *self._surprising(unusual, tried + len(usual))]
        return [*self._restricted_cells(), *sorted(found, key=_precedence)]

    def _surprising(self, families: list[Family], tried: int) -> list[Family]:
        surprises = {
            family: self.chance.jointly(family.literals)
            for family in families
            if self.standing[family.literals].all()
            and (family.literals[0] < self._bias.narrow or self._piles_up(family.literals))
        }
        needed = math.log(tried + 1) + MARGIN
        return sorted((f for f in surprises if surprises[f] > needed), key=lambda f: -surprises[f])

    def _restricted_cells(self) -> Iterator[Family]:
        """The literals on single cells that keep to a few values."""
        bias, cells = self._bias, self._bias.problem.cells
        own: dict[int, list[int]] = defaultdict(list)
        for block, rows in bias.split(np.flatnonzero(self.standing)):
            for row in rows.tolist() if block.arity == 1 else ():
                own[int(block.scopes[row, 0])].append(block.start + row)
        groups = []
        for cell, literals in own.items():
            _, counts = np.unique(self.chance.solutions[:, cell], return_counts=True)
            ways = len(cells) * math.comb(len(cells[cell].codes), len(counts))
            if counts.min() > 2 and self.chance.jointly(np.array(literals)) > math.log(ways) + 2 * MARGIN:
                groups.append(np.array(literals))
        if groups:
            yield Family(groups)

    def remnants(self, known: Bools) -> Iterator[Family]:
        """Surprising sets outside the families: groups whose family fell, cliques, and stray literals.

        `known` is read as they are yielded, so that what the caller has kept by then is left out.
        """
        bias, singly = self._bias, self.chance.singly()
        fallen = [family for family in self.relations if not self.standing[family.literals].all()]
        needed = math.log(sum(len(family.groups) for family in fallen) + 1) + MARGIN
        for family in sorted(fallen, key=_precedence):
            if singly[family.literals].sum() > needed:
                for part in family.parts():
                    if self.standing[part.literals].all() and self._new(part.literals, known) > needed:
                        yield part
        rare = self.standing & (singly > math.log(2))
        for clique in cover(bias, rare & ~known, rare | known)[0]:
            literals = bias.literals(clique)
            ways = math.comb(len(bias.problem.cells), len(clique.scopes))
            if literals is not None and self._new(np.sort(literals), known) > math.log(ways) + MARGIN:
                yield Family([literals])
        for block in bias.blocks:
            own = np.arange(block.start, block.stop)
            strays = own[(singly[own] > math.log(len(own)) + MARGIN) & ~known[own]]
            if len(strays) and self._lost(own) <= MOST_LOST:
                yield Family([strays])
        chains = bias.chains
        for _, uppers in chains.layouts:
            own = np.concatenate([uppers, uppers + 1])
            own = np.sort((chains.first + self._steps)[own[self._steps[own] < chains.length[own]]])
            own = own[(singly[own] > math.log(len(chains)) + MARGIN) & ~known[own]]
            if strays := [own[k : k + 1] for k in range(len(own)) if self._piles_up(own[k : k + 1])]:
                yield Family(strays)

    def _new(self, literals: Ints, known: Bools) -> float:
        return self.chance.jointly(literals[~known[literals] & self.standing[literals]])

    def _piles_up(self, bounds: Ints) -> bool:
        """Whether totals stop short at some bounds, rather than thin out towards them."""
        chains = self._bias.chains
        own = chains.chain_of[bounds - chains.start]
        slack = bounds - chains.first[own] - self._excess[:, own]
        at, inside = int((slack == 0).sum()), int((slack == 1).sum())
        return at * min(1, at / (inside + 1)) >= PILE or (at == slack.size and len(slack) > 2)

    def _lost(self, literals: Ints) -> float:
        """The share of solutions that would be rejected by the stray literals of all the other solutions."""
        fallen = literals[~self.standing[literals]]
        solutions = self.chance.solutions
        broken = broken_matrix(self._bias, solutions, fallen)
        once = broken.sum(axis=0) == 1
        rates = broken_matrix(self._bias, self.chance.draws, fallen[once]).sum(axis=0)
        singly = -self.chance.count * np.log1p(-rates / (len(self.chance.draws) + 1))
        return float(broken[:, once][:, singly > math.log(len(literals)) + MARGIN].any(axis=1).mean())


def _precedence(family: Family) -> tuple[bool, int, bool, bool, bool]:
    """Exact rules come before bounds, and usual sets of cells before unusual ones."""
    usual = 3 if family.layout is None else _USUAL.get(family.layout.kind, 1)
    return family.is_bound, usual, family.grouping is None, family.arity > 2, not family.differs

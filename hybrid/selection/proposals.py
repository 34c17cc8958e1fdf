"""The rules that the solutions suggest: those that random assignments would not have left standing."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from conacq.cliques import cover
from conacq.constraints import EMPTY
from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.selection.chance import Chance, broken_matrix, evenly
from hybrid.selection.families import (
    Family,
    bound_families,
    count_families,
    relation_families,
    shift_families,
)

MARGIN = 3.0  # of surprise, over what the best of all the candidates would show by chance
PILE = 10  # how many totals must be missing beyond a bound, going by the totals just inside it
MOST_LOST = 0.01  # the share of unseen solutions that a relation's stray literals may be expected to reject
_SKEWED = 0.6  # of surprise for each solution
_USUAL = {"given": 0, "whole": 0, "slice": 0, "window": 2, "strip": 2}


class Proposals:
    """What the first `examples` entries of a clause base suggest, among the literals left standing."""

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
        fixed, restricted = self._restricted_cells()
        return [*fixed, *sorted([*found, *restricted], key=_precedence)]

    def _surprising(self, families: list[Family], tried: int) -> list[Family]:
        surprises = {
            family: self.chance.jointly(family.literals)
            for family in families
            if self.standing[family.literals].all()
            and (family.literals[0] < self._bias.narrow or self._piles_up(family.literals))
        }
        needed = math.log(tried + 1) + MARGIN
        return sorted((f for f in surprises if surprises[f] > needed), key=lambda f: -surprises[f])

    def _restricted_cells(self) -> list[list[Family]]:
        """The literals on single cells that keep to one value, and on those that keep to a few."""
        bias, cells = self._bias, self._bias.problem.cells
        own: dict[int, list[int]] = defaultdict(list)
        for block, rows in bias.split(np.flatnonzero(self.standing)):
            for row in rows.tolist() if block.arity == 1 else ():
                own[int(block.scopes[row, 0])].append(block.start + row)
        unary = [np.arange(block.start, block.stop) for block in bias.blocks if block.arity == 1]
        margin = self._margin(np.concatenate(unary)) if own else 0
        groups: tuple[list[Ints], list[Ints]] = [], []
        for cell, literals in own.items():
            _, counts = np.unique(self.chance.solutions[:, cell], return_counts=True)
            ways = len(cells) * math.comb(len(cells[cell].codes), len(counts))
            if (
                counts.min() > 2
                and self.chance.jointly(np.array(literals)) > math.log(ways) + MARGIN + margin
            ):
                groups[len(counts) > 1].append(np.array(literals))
        return [[Family(own)] if own else [] for own in groups]

    def batches(self, families: list[Family], known: Bools) -> Iterator[Iterable[Family]]:
        """The `families` and other surprises, in batches whose members hardly bear on each other.

        `known` is read as they are yielded, so that what the caller has kept by then is left out.
        """
        regular = [
            family for family in families if family.layout or len(self._bias.cells(family.literals[0])) == 1
        ]
        for _, alike in groupby(
            regular, key=lambda family: family if family.grouping else family.layout or family
        ):
            yield alike
        singly = self.chance.singly()
        fallen = [f for f in self.relations if _precedence(f)[1] < 2 and not self.standing[f.literals].all()]
        needed = math.log(sum(len(family.groups) for family in fallen) + 1) + MARGIN
        for family in sorted(fallen, key=_precedence):
            if singly[family.literals].sum() > needed:
                parts = (part for part in family.parts() if self.standing[part.literals].all())
                yield (part for part in parts if self._new(part.literals, known) > needed)
        yield self._cliques(known, singly)
        yield from ([family] for family in families if family not in regular)
        yield from ([family] for family in self._strays(known, singly))

    def _cliques(self, known: Bools, singly: Floats) -> Iterator[Family]:
        bias, rare = self._bias, self.standing & (singly > math.log(2))
        for clique in cover(bias, rare & ~known, rare | known)[0]:
            literals = bias.literals(clique)
            ways = math.comb(len(bias.problem.cells), len(clique.scopes))
            if literals is not None and self._new(np.sort(literals), known) > math.log(ways) + MARGIN:
                yield Family([literals])

    def _strays(self, known: Bools, singly: Floats) -> Iterator[Family]:
        bias = self._bias
        for block in bias.blocks:
            if bias.problem.language is None and block.relation.op == "or":
                continue  # a succession of two names that is missing in just one place is chance
            own = np.arange(block.start, block.stop)
            if (singly[own] > math.log(len(own)) + MARGIN)[~known[own]].any():
                strays = own[(singly[own] > math.log(len(own)) + self._margin(own)) & ~known[own]]
                yield from [Family([strays])] * bool(len(strays))
        chains = bias.chains
        for layout, uppers in chains.layouts:
            own = np.concatenate([uppers, uppers + 1])
            own = np.sort((chains.first + self._steps)[own[self._steps[own] < chains.length[own]]])
            own = own[(singly[own] > math.log(len(chains)) + MARGIN) & ~known[own]]
            if _USUAL.get(layout.kind, 1) < 2 and (piled := [k for k in own[:, None] if self._piles_up(k)]):
                yield Family(piled)

    def _new(self, literals: Ints, known: Bools) -> float:
        return self.chance.jointly(literals[~known[literals] & self.standing[literals]])

    def _piles_up(self, bounds: Ints) -> bool:
        """Whether totals stop short at some bounds, rather than thin out towards them."""
        chains = self._bias.chains
        own = chains.chain_of[bounds - chains.start]
        slack = bounds - chains.first[own] - self._excess[:, own]
        at, inside = int((slack == 0).sum()), int((slack == 1).sum())
        return at * min(1, at / (inside + 1)) >= PILE or (at == slack.size and len(slack) > 2)

    def _margin(self, literals: Ints) -> float:
        """The margin for the strays among some literals.

        Where solutions are skewed, many literals survive by a hair. That shows in the solutions that the
        strays of all the others would reject. Then only a literal that chance often breaks will do.
        """
        fallen = literals[~self.standing[literals]]
        solutions = self.chance.solutions
        broken = broken_matrix(self._bias, solutions, fallen)
        once = broken.sum(axis=0) == 1
        rates = broken_matrix(self._bias, self.chance.draws, fallen[once]).sum(axis=0)
        singly = -self.chance.count * np.log1p(-rates / (len(self.chance.draws) + 1))
        lost = broken[:, once][:, singly > math.log(len(literals)) + MARGIN].any(axis=1).mean()
        return MARGIN if lost <= MOST_LOST else MARGIN + self.chance.count * _SKEWED


def _precedence(family: Family) -> tuple[bool, float, bool, bool, bool]:
    """Exact rules come before bounds, and usual sets of cells before unusual ones."""
    usual = 1.5 if family.layout is None else _USUAL.get(family.layout.kind, 1)
    return family.is_bound, usual, family.grouping is None, family.arity > 2, not family.differs

"""Find the few given solutions that break a rule which all the others keep."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conacq.describe import rules
from conacq.model import Model
from conacq.phrasing import phrase
from conacq.problems.expression import Bools, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.interview.ledger import Given, Ledger
from hybrid.selection.chance import broken_matrix, evenly
from hybrid.selection.families import Family
from hybrid.selection.passive import Generaliser
from hybrid.selection.proposals import Proposals

_STRIKING = 10.0  # of surprise, over what the best of all the candidates would show by chance
_HINTED_SHARE = 0.1
_CLIFF = 20  # so many totals must lie at a bound for each that passes it
_MOST_STRAYS = 50
_MOST_HINTS, _MOST_NAMED = 3, 5


class Screening(NamedTuple):
    kept: list[Given]
    outliers: list[Given]
    hints: list[str]


def screen(bias: Bias, given: list[Given], tolerance: float, seed: int) -> Screening:
    """Set aside the solutions that the tolerance allows or, without one, point out rules that nearly hold."""
    rng = np.random.default_rng(seed)
    numbers = np.flatnonzero([example.valid for example in given])
    if not tolerance:
        return Screening(given, [], list(_hints(bias, [given[k] for k in evenly(numbers)], rng)))
    most = int(tolerance if tolerance >= 1 else tolerance * len(numbers) + 1e-9)
    if 0 < len(lawless := _break_known(bias, given)) <= most:
        rest = screen(bias, [e for k, e in enumerate(given) if k not in lawless], most - len(lawless), seed)
        return rest._replace(outliers=[*(given[k] for k in sorted(lawless)), *rest.outliers])
    suspects: set[int] = set()
    for _, breakers in _near_rules(bias, [given[k] for k in numbers], most, rng):
        if len(more := suspects.union(numbers[breakers].tolist())) <= most:
            suspects = more
    if suspects:
        generaliser = Generaliser(
            Ledger(bias, [e for k, e in enumerate(given) if k not in suspects]).base, rng
        )
        generaliser.run()
        model = np.flatnonzero(generaliser.kept)
        suspects = {k for k in suspects if bias.broken(given[k].values, model, filled_only=True).any()}
    kept = [example for k, example in enumerate(given) if k not in suspects]
    return Screening(kept, [given[k] for k in sorted(suspects)], [])


def _break_known(bias: Bias, given: list[Given]) -> set[int]:
    """The places of the solutions that break a known constraint."""
    values = np.array([example.values for example in given]).reshape(len(given), len(bias.problem.cells))
    breakers = (k for rule in bias.problem.known for k in np.flatnonzero(rule.broken_by(values)).tolist())
    return {k for k in breakers if given[k].valid}


def _hints(bias: Bias, solutions: list[Given], rng: np.random.Generator) -> Iterator[str]:
    said, count = np.zeros(bias.size, dtype=bool), 0
    named: set[int] = set()
    for flags, breakers in _near_rules(bias, solutions, int(len(solutions) * _HINTED_SHARE), rng):
        wide_again = flags[bias.narrow :].any() and named.issuperset(breakers.tolist())
        if count < _MOST_HINTS and (flags & ~said).any() and not wide_again:
            said, count = bias.rules.closure(said | flags), count + 1
            named.update(breakers.tolist())
            constraints = phrase(bias, flags)[len(bias.problem.known) :]
            sources = [solutions[k].source for k in breakers[:_MOST_NAMED]] + ["…"] * (
                len(breakers) > _MOST_NAMED
            )
            for rule in rules(Model(bias.problem, constraints))[:1]:
                yield (
                    f"Nearly holds: {rule.text}. All but {len(breakers)} of {len(solutions)} solutions "
                    f"keep it ({'; '.join(sources)}). If those are faulty, set a tolerance."
                )


def _near_rules(
    bias: Bias, solutions: list[Given], most: int, rng: np.random.Generator
) -> Iterator[tuple[Bools, Ints]]:
    """Each striking rule that one to `most` solutions break, with the places of those solutions."""
    if not most:
        return
    base = Ledger(bias, solutions).base
    values = base.stack(np.arange(len(solutions)))
    counts = _break_counts(base, values, most)
    proposals = Proposals(base, len(solutions), rng, counts <= most)
    chance, singly = proposals.chance, proposals.chance.singly()
    arities = np.repeat([block.arity for block in bias.blocks], [len(block.scopes) for block in bias.blocks])
    strays = np.flatnonzero(((counts > 0) & (singly > _STRIKING))[: bias.narrow] & (arities <= 2))
    shuffled = broken_matrix(bias, rng.permuted(values, axis=0), strays).sum(axis=0)
    strays = strays[shuffled > 3 * counts[strays]]  # the others hold because of what each cell holds alone
    families = [
        family.literals for family in proposals.families() if _is_telling(bias, family, values, counts)
    ]
    for literals in [*families, *strays[np.argsort(-singly[strays])][:_MOST_STRAYS, None]]:
        breakers = np.flatnonzero(broken_matrix(bias, values, literals[counts[literals] > 0]).any(axis=1))
        if 0 < len(breakers) <= most:
            ways = math.comb(len(values), len(breakers)) * (bias.size if len(literals) == 1 else 1)
            if chance.jointly(literals) * (1 - len(breakers) / len(values)) > math.log(ways) + _STRIKING:
                flags = np.zeros(bias.size, dtype=bool)
                flags[literals] = True
                yield flags, breakers


def _is_telling(bias: Bias, family: Family, values: Ints, counts: Ints) -> bool:
    """False for bounds that a few solutions pass only because totals thin out, or sets of cells overlap."""
    if family.literals[0] < bias.narrow:
        return True
    if family.layout is not None and family.layout.kind in ("window", "strip"):
        return False
    chains = bias.chains.chain_of[family.literals - bias.narrow]
    reached = bias.chains.excess(evenly(values), chains) == family.literals - bias.chains.first[chains]
    return bool(reached.mean() * len(values) > _CLIFF * counts[family.literals].mean())


def _break_counts(base: ClauseBase, values: Ints, most: int) -> Ints:
    """For each literal, how many assignments break it. Counting stops past `most`."""
    counts = np.zeros(base.bias.size, dtype=np.int64)
    while len(values):
        live = np.flatnonzero(counts <= most)
        batch = next(base.bias.batches(len(values), len(live)))
        counts[live] += base.bias.broken(values[batch], live, filled_only=True).sum(axis=0)
        values = values[batch.stop :]
    return counts

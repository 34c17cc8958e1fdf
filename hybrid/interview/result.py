"""What a run found, and how far it can be relied on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from html import escape
from itertools import islice

import numpy as np

from conacq.constraints import EMPTY, Constraint
from conacq.model import Model
from conacq.phrasing import phrase, spell_out
from conacq.problems.expression import Bools
from conacq.rules.account import Account, Refutation, Standing, Support
from conacq.version_space.bias import Bias
from conacq.version_space.space import Example, VersionSpace, space_over
from hybrid.interview.ledger import Given, Ledger
from hybrid.method import Conclusion
from hybrid.relations.bounds import Bounds

_MOST_LISTED = 100
_MOST_REJECTIONS = 2_000


class Status(StrEnum):
    """What is known about a model."""

    CONVERGED = "converged"  # every model in the language that fits the evidence has the same solutions
    CONFIDENT = "confident"  # nothing is left to ask, except about the trusted constraints
    INCOMPLETE = "incomplete"  # no oracle, or a budget or a solver limit was reached
    INCONSISTENT = "inconsistent"  # no model in the language fits the evidence


@dataclass(frozen=True)
class Result:
    """The outcome of `acquire` or of an `Interview`.

    Attributes
    ----------
    queries
        The number of answers that the oracle gave, with those in the journal.
    trusted
        The model's constraints that were accepted on a sample of probes.
    undecided
        The candidates that are still open or, if they are many, a line for each relation.
    refuted
        The groups that were proposed, and fell.
    conflict
        If the result is inconsistent, a minimal set of examples and answers that no model fits.
    outliers
        The given examples that the tolerance or the oracle set aside as faulty.
    space
        The version space of all the evidence. It takes nothing on trust.
    """

    status: Status
    model: Model
    queries: int
    trusted: tuple[Constraint, ...]
    undecided: tuple[str, ...]
    refuted: tuple[Refutation, ...]
    conflict: tuple[Example, ...]
    outliers: tuple[Example, ...]
    notes: tuple[str, ...]
    space: VersionSpace = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<p><b>{self.status}</b>, questions: {self.queries}</p>{self.model._repr_html_()}{notes}"


def build_result(
    ledger: Ledger, conclusion: Conclusion, history: Sequence[int], outliers: Sequence[Given]
) -> Result:
    base = ledger.base.update()
    bias, problem = base.bias, base.bias.problem
    proved, assumed, likely = (
        base.possible & flags
        for flags in (
            conclusion.proved,
            conclusion.assumed,
            conclusion.likely if conclusion.likely is not None else False,
        )
    )
    sure = bias.rules.closure(proved | bias.given)
    on_trust = (assumed & ~sure).any()
    held = bias.rules.closure(sure | assumed) | (conclusion.implied & ~likely.any())
    implied = conclusion.implied | _implied_bounds(bias, proved | assumed | likely, likely)
    constraints = phrase(bias, proved | assumed | (likely & ~implied), implied & base.possible)
    levels = {Standing.PROVED: sure if on_trust else held, Standing.TRUSTED: held}
    # Evidence that no model fits proves nothing.
    standings = [_standing(bias, constraint, levels if base.consistent else {}) for constraint in constraints]
    undecided = tuple(_undecided(bias, base.possible & ~bias.rules.closure(held | likely | implied)))
    if not base.consistent:
        status = Status.INCONSISTENT
    elif undecided or bias.chains.curtailed or not conclusion.finished:
        status = Status.INCOMPLETE
    else:
        status = Status.CONFIDENT if Standing.TRUSTED in standings else Status.CONVERGED
    refuted = tuple(Refutation(str(constraint), ledger.sources[by]) for constraint, by in conclusion.refuted)
    notes = (*_clash_notes(ledger), *conclusion.notes, *bias.notes)
    solutions = sum(example.valid for example in ledger.examples)
    account = Account(
        status.value,
        solutions,
        len(ledger.examples) - solutions,
        ledger.queries,
        tuple(_support(ledger, constraints, standings)),
        refuted,
        tuple(history),
        undecided,
        notes,
    )
    space = space_over(base.copy(), ledger.sources.copy())
    return Result(
        status,
        Model(problem, constraints, account),
        ledger.queries,
        tuple(c for c, standing in zip(constraints, standings, strict=True) if standing is Standing.TRUSTED),
        undecided,
        refuted,
        space.conflict,
        tuple(
            Example(problem.decode(values), valid, source)
            for values, valid, source in [*outliers, *ledger.overruled()]
        ),
        notes,
        space,
    )


def _implied_bounds(bias: Bias, model: Bools, among: Bools) -> Bools:
    """The bounds that a model's relations imply, on the chains of the flagged literals."""
    chains = np.unique(bias.chains.chain_of[among[bias.narrow :]])
    implied = np.zeros(bias.size, dtype=bool)
    implied[Bounds(bias, local=True).entailed(model & (np.arange(bias.size) < bias.narrow), chains)] = True
    return bias.subsumption.closure(implied)


def _clash_notes(ledger: Ledger) -> Iterator[str]:
    base, known = ledger.base, ledger.base.bias.problem.known
    if base.consistent:
        return
    accepted = np.flatnonzero(base.labels)
    values = base.stack(accepted)
    broken = {rule: numbers for rule in known if len(numbers := accepted[rule.broken_by(values)])}
    for rule, numbers in islice(broken.items(), _MOST_LISTED):
        yield (
            f"The known constraint {rule} is broken by {_sources(ledger, numbers.tolist())}. "
            f"Correct one or the other, or set a tolerance of at least {len(numbers):,}."
        )
    if not broken:
        yield (
            "Either one of the clashing examples or answers is wrong, or the language may be too small. "
            "Give the relations that the rules need as the language (--language)."
        )
    if base.unexplained:
        yield f"No rule that the solutions keep explains: {_sources(ledger, sorted(base.unexplained))}."


def _sources(ledger: Ledger, numbers: Sequence[int]) -> str:
    more = f"; and {len(numbers) - _MOST_LISTED:,} more" * (len(numbers) > _MOST_LISTED)
    return "; ".join(ledger.sources[k] for k in numbers[:_MOST_LISTED]) + more


def _standing(bias: Bias, constraint: Constraint, levels: dict[Standing, Bools]) -> Standing:
    if constraint in bias.problem.known:
        return Standing.GIVEN
    literals = bias.literals(constraint)
    return next((level for level, flags in levels.items() if flags[literals].all()), Standing.LIKELY)


def _support(
    ledger: Ledger, constraints: Sequence[Constraint], standings: list[Standing]
) -> Iterator[Support]:
    base = ledger.base
    labels = np.array(base.labels, dtype=bool)
    accepted = base.stack(np.flatnonzero(labels))
    filled = accepted != EMPTY
    gapped = filled[~filled.all(axis=1)]
    numbers = np.flatnonzero(~labels)[-_MOST_REJECTIONS:]
    rejected = base.stack(numbers)
    broken = [constraint.broken_by(rejected) for constraint in constraints]
    company = np.sum(broken, axis=0)
    for constraint, standing, own in zip(constraints, standings, broken, strict=True):
        cells = [cell.index for cell in constraint.cells]
        missing = (~gapped[:, cells]).any(axis=1).sum()
        if standing is Standing.GIVEN and not base.consistent:
            missing += (constraint.broken_by(accepted) & filled[:, cells].all(axis=1)).sum()
        clearest = numbers[own & (company == company[own].min(initial=len(constraints)))]
        yield Support(standing, len(filled) - int(missing), tuple(ledger.sources[k] for k in clearest))


def _undecided(bias: Bias, opened: Bools) -> Iterator[str]:
    literals = np.flatnonzero(opened)
    if len(literals) <= _MOST_LISTED:
        yield from map(str, spell_out(bias, opened))
        return
    kinds = [(str(block.relation), block.start + rows) for block, rows in bias.split(literals)]
    for name, own in [*kinds, ("bounds on sums and counts", literals[literals >= bias.narrow])]:
        if len(own):
            sample = own[
                np.argmin([len(bias.cells(k)) for k in own[:: len(own) // 100 + 1]]) * (len(own) // 100 + 1)
            ]
            example = str(bias.constraint(int(sample)))
            yield f"{name}: {len(own):,} candidates, such as {example}" if len(own) > 1 else example

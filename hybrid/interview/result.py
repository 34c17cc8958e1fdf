"""What a run found, and how far it can be relied on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from html import escape
from itertools import islice

import numpy as np

from conacq.kinds.constraint import Constraint
from conacq.model import Model
from conacq.problems.expression import EMPTY, Bools
from conacq.rules.account import Account, Audit, Refutation, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import phrase, spell_out
from conacq.version_space.space import Example, VersionSpace, space_over
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.interview.evidence import Evidence, Given
from hybrid.method import Conclusion

_MOST_LISTED = 100
_MOST_REJECTIONS = 2_000


class Status(StrEnum):
    """What is known about a model."""

    CONVERGED = "converged"  # every model in the language that fits the evidence has the same solutions
    CONFIDENT = "confident"  # the model passed its audit, or nothing is left to ask but what is trusted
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
    _space: Callable[[], VersionSpace] = field(repr=False, compare=False)
    runners_up: Callable[[], list[Rule]] = field(default=list, repr=False, compare=False)

    @cached_property
    def space(self) -> VersionSpace:
        """The version space of all the evidence. It takes nothing on trust."""
        return self._space()

    @property
    def audit(self) -> Audit | None:
        """How many answers in a row the model predicted, on its own `solutions` and on `near_misses`."""
        return self.model.account.audit if self.model.account else None

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<p><b>{self.status}</b>, questions: {self.queries}</p>{self.model._repr_html_()}{notes}"


def build_result(
    evidence: Evidence, conclusion: Conclusion, history: Sequence[int], outliers: Sequence[Given]
) -> Result:
    base = evidence.base.update()
    bias, problem = base.bias, base.bias.problem
    likely = conclusion.likely if conclusion.likely is not None else False
    proved, assumed, likely = (
        base.possible & flags for flags in (conclusion.proved, conclusion.assumed, likely)
    )
    sure = bias.rules.closure(proved | bias.given)
    held = bias.rules.closure(sure | assumed)
    whole = Hypothesis(bias, conclusion.rules).bounds
    loose = (proved | assumed | (likely & ~conclusion.implied)) & (whole == bias.stated)
    model = Model(
        problem,
        phrase(
            bias,
            np.where(loose, np.minimum(base.specific, whole), whole),
            conclusion.implied & base.possible,
            conclusion.rules,
        ),
    )
    # Evidence that no model fits proves nothing.
    doubts = {
        Standing.LIKELY: likely & ~held if base.consistent else base.possible,
        Standing.TRUSTED: held & ~sure,
    }
    standings = _standings(bias, model.constraints, doubts)
    settled = bias.rules.closure(held | likely | conclusion.implied)
    undecided = (
        ()
        if conclusion.finished and not conclusion.closed
        else tuple(_undecided(base, base.possible & ~settled))
    )
    if not base.consistent and not conclusion.misfit:
        status = Status.INCONSISTENT
    elif undecided or bias.curtailed or not conclusion.finished:
        status = Status.INCOMPLETE
    else:
        status = (
            Status.CONFIDENT if Standing.TRUSTED in standings or not conclusion.closed else Status.CONVERGED
        )
    refuted = tuple(
        Refutation(str(constraint), evidence.sources[by]) for constraint, by in conclusion.refuted
    )
    notes = (*(() if conclusion.misfit else _clash_notes(evidence)), *conclusion.notes, *_left_out(bias))
    solutions = sum(example.valid for example in evidence.examples)
    account = Account(
        status.value,
        solutions,
        len(evidence.examples) - solutions,
        evidence.queries,
        tuple(_support(evidence, model.constraints, standings)),
        refuted,
        tuple(history),
        undecided,
        notes,
        conclusion.audit,
    )
    space = partial(space_over, base.copy(), evidence.sources.copy())
    return Result(
        status,
        model.with_account(account),
        evidence.queries,
        tuple(
            c
            for c, standing in zip(model.constraints, standings, strict=True)
            if standing is Standing.TRUSTED
        ),
        undecided,
        refuted,
        () if conclusion.misfit else space().conflict,
        tuple(
            Example(problem.decode(values), valid, source)
            for values, valid, source in [*outliers, *evidence.overruled()]
        ),
        notes,
        space,
        partial(_rules_of, bias, conclusion.runners_up),
    )


def unstarted_result(problem: Problem, evidence: Evidence) -> Result:
    """The known constraints alone, for a run whose time ended before its candidates were ready."""
    base, notes = evidence.base, ("The time limit was reached before any rule was tried.",)
    model, solutions = Model(problem, problem.stated), sum(example.valid for example in evidence.examples)
    counts = solutions, len(evidence.examples) - solutions, evidence.queries
    support = (Support(Standing.GIVEN, 0),) * len(model.constraints)
    model = model.with_account(Account(Status.INCOMPLETE.value, *counts, support, notes=notes))
    space = partial(space_of, problem, list(map(Given, base.examples, base.labels, evidence.sources)))
    return Result(Status.INCOMPLETE, model, evidence.queries, (), (), (), (), (), notes, space)


def space_of(problem: Problem, examples: Sequence[Given]) -> VersionSpace:
    evidence = Evidence(Bias(problem), examples)
    return space_over(evidence.base, evidence.sources)


def _rules_of(bias: Bias, proposals: Sequence[Sequence[Proposal]]) -> list[Rule]:
    """The rule of each proposal or, for an equality, of each two."""
    rules = []
    for sides in proposals:
        first, bounds = (
            sides[0],
            {each.pattern.side: each.pattern.side * each.bound for each in sides if each.pattern},
        )
        if first.pattern:
            rules.append(first.pattern.rule(first.fixed, bounds))
        else:
            singles = [bias.constraint(int(each.literals[0]), each.bound) for each in sides]
            rules += Model(bias.problem, singles).rules
    return rules


def _left_out(bias: Bias) -> list[str]:
    return [f"Left out, for size: {'; '.join(bias.left_out)}."] if bias.left_out else []


def _clash_notes(evidence: Evidence) -> Iterator[str]:
    base, known = evidence.base, evidence.base.bias.problem.known
    if base.consistent:
        return
    accepted = np.flatnonzero(base.labels)
    values = base.stack(accepted)
    broken = {rule: numbers for rule in known if len(numbers := accepted[rule.broken_by(values)])}
    for rule, numbers in islice(broken.items(), _MOST_LISTED):
        yield (
            f"The known constraint {rule} is broken by {_sources(evidence, numbers.tolist())}. "
            f"Correct one or the other, or set a tolerance of at least {len(numbers):,}."
        )
    if not broken:
        yield (
            "Either one of the clashing examples or answers is wrong, or the language may be too small. "
            "Give the relations that the rules need as the language (--language)."
        )
    if base.unexplained:
        yield f"No rule that the solutions keep explains: {_sources(evidence, sorted(base.unexplained))}."


def _sources(evidence: Evidence, numbers: Sequence[int]) -> str:
    more = f"; and {len(numbers) - _MOST_LISTED:,} more" if len(numbers) > _MOST_LISTED else ""
    return "; ".join(evidence.sources[k] for k in numbers[:_MOST_LISTED]) + more


def _standings(
    bias: Bias, constraints: Sequence[Constraint], doubts: dict[Standing, Bools]
) -> list[Standing]:
    """A constraint is no surer than the least sure literal that the model has within its cells."""
    known, found = set(bias.problem.known), []
    groups = [np.array([cell.index for cell in constraint.cells]) for constraint in constraints]
    doubted = {standing: bias.any_within(groups, np.flatnonzero(flags)) for standing, flags in doubts.items()}
    for place, constraint in enumerate(constraints):
        weak = (standing for standing, own in doubted.items() if own[place])
        found.append(Standing.GIVEN if constraint in known else next(weak, Standing.PROVED))
    return found


def _support(
    evidence: Evidence, constraints: Sequence[Constraint], standings: list[Standing]
) -> Iterator[Support]:
    base = evidence.base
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
        yield Support(standing, len(filled) - int(missing), tuple(evidence.sources[k] for k in clearest))


def _undecided(base: ClauseBase, opened: Bools) -> Iterator[str]:
    bias, literals = base.bias, np.flatnonzero(opened)
    if len(literals) <= _MOST_LISTED:
        yield from map(str, spell_out(bias, opened, base.specific))
        return
    kinds: dict[str, list[int]] = {}
    for block, rows in sorted(bias.split(literals, bias.blocks), key=lambda pair: pair[0].scopes.shape[1]):
        kinds.setdefault(block.title(), [0, int(block.start + rows[0])])[0] += len(rows)
    for title, (count, literal) in kinds.items():
        example = str(bias.constraint(literal, int(base.specific[literal])))
        yield f"{title}: {count:,} candidates, such as {example}" if count > 1 else example

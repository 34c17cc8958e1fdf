"""Turn what a learner holds about the literals into a model, with the evidence for each constraint."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from conacq.completion.entailment import includes
from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.model import Model
from conacq.problems.constraint import Constraint
from conacq.problems.places import some
from conacq.rules.account import Account, Refutation, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule, grounded
from conacq.rules.verdict import Answer
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.bias.patterns import rule_of
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import phrase, spell_out
from conacq.version_space.space import Example, space_over
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.interview.evidence import Evidence
from hybrid.method import Conclusion
from hybrid.observed import Given
from hybrid.passive import all_differents
from hybrid.result import Result, Status
from hybrid.selection.chance import complete_solutions

_MOST_LISTED = 100
_MOST_REJECTIONS, _MOST_COMPARED = 2_000, 300
STUCK = 40  # rejections that no rule pays for


def model_of(conclusion: Conclusion, base: ClauseBase) -> Hypothesis:
    """The whole rules of a conclusion, and each of its other literals at its specific bound."""
    whole = Hypothesis(base.bias, conclusion.rules).bounds
    held = conclusion.proved | conclusion.assumed | (conclusion.likely & ~conclusion.implied)
    single = np.flatnonzero(base.possible & held & (whole == base.bias.stated))
    singles = (Proposal(literal, int(base.specific[literal[0]])) for literal in single[:, None])
    return Hypothesis(base.bias, [*conclusion.rules, *singles])


def conclude(
    problem: Problem,
    evidence: Evidence,
    conclusion: Conclusion,
    history: Sequence[int],
    outliers: Sequence[Given],
    verdicts: Mapping[Rule, Answer],
) -> Result:
    """The result on the user's `problem`, with a person's `verdicts` on whole rules.

    A rule that says all that a refused one does stays only if the oracle has borne it out.
    """
    base = evidence.base.update()
    bias = base.bias
    proved, assumed, likely, implied = (
        base.possible & flags
        for flags in (conclusion.proved, conclusion.assumed, conclusion.likely, conclusion.implied)
    )
    bounds = model_of(conclusion, base).bounds
    sure = bias.rules.closure(proved | (bias.given & (bounds == bias.stated)))
    held = bias.rules.closure(sure | assumed)
    confirmed = [rule.with_support() for rule, answer in verdicts.items() if answer is Answer.RULE]
    parts = [*problem.stated, *confirmed, *phrase(bias, bounds, implied, conclusion.rules)]
    if base.consistent:
        standings = dict(_standings(bias, grounded(parts), bounds, [sure, held & ~sure, likely & ~held]))
    else:  # Evidence that no model fits proves nothing.
        standings = dict.fromkeys(grounded(parts), Standing.LIKELY)
    if conclusion.takes_suggestions and not conclusion.finished and problem.broad:
        plain = [k for k in all_differents(problem, base) if not standings.keys() >= set(k.constraints)]
        parts, standings = parts + plain, dict.fromkeys(grounded(plain), Standing.LIKELY) | standings
    standings |= dict.fromkeys(grounded(confirmed), Standing.CONFIRMED)
    written = (rule for rule in verdicts if rule.support == (Support(Standing.GIVEN),) and rule in confirmed)
    standings |= dict.fromkeys([*problem.known, *grounded(written)], Standing.GIVEN)
    support = dict(_support(evidence, standings))
    if refused := [rule for rule, answer in verdicts.items() if answer in (Answer.NO, Answer.HABIT)]:
        parts = [
            rule
            for rule in Model(problem, parts, support=support).rules
            if rule.standing is not Standing.LIKELY or not any(includes(rule, each) for each in refused)
        ]
    is_open = conclusion.closed or not conclusion.finished
    settled = bias.rules.closure(held | likely | implied)
    undecided = tuple(_undecided(base, base.possible & ~settled & is_open))
    if not base.consistent and not conclusion.misfit:
        status = Status.INCONSISTENT
    elif undecided or bias.curtailed or not conclusion.finished:
        status = Status.INCOMPLETE
    elif not conclusion.closed or Standing.TRUSTED in standings.values():
        status = Status.CONFIDENT
    else:
        status = Status.CONVERGED
    solutions = sum(example.valid for example in evidence.examples)
    faulty = [*outliers, *evidence.overruled()]
    account = Account(
        status.value,
        solutions,
        len(evidence.examples) - solutions,
        evidence.queries,
        refuted=tuple(Refutation(str(each), evidence.sources[by]) for each, by in conclusion.refuted),
        open_candidates=tuple(history),
        undecided=undecided,
        notes=(
            *_clash_notes(evidence, conclusion),
            *conclusion.notes,
            *stuck_on(base, conclusion),
            *_left_out(base, conclusion),
        ),
        audit=conclusion.audit,
        set_aside=tuple(each.source for each in faulty),
    )
    space = partial(space_over, base.copy(), evidence.sources.copy())
    return Result(
        Model(problem, parts, account, support),
        space,
        () if conclusion.misfit else space().conflict,
        tuple(Example(problem.decode(values), valid, source) for values, valid, source in faulty),
        partial(_runners_up, bias, conclusion.runners_up),
    )


def _runners_up(bias: Bias, proposals: Sequence[Sequence[Proposal]]) -> tuple[list[Rule], list[Rule]]:
    """The rule of each proposal or, for an equality, of each two."""
    rules = []
    for sides in proposals:
        if sides[0].pattern:
            rules.append(rule_of(sides))
        else:
            singles = [bias.constraint(int(each.literals[0]), each.bound) for each in sides]
            rules += Model(bias.problem, singles).rules
    return [], rules


def stuck_on(base: ClauseBase, conclusion: Conclusion) -> Iterator[str]:
    """If many rejections have no rule, a valid assignment and an invalid one that differ little, in words."""
    problem, solutions = base.bias.problem, complete_solutions(base, _MOST_COMPARED)
    if len(conclusion.unexplained) < (1 if conclusion.misfit else STUCK) or not len(solutions):
        return
    rejected = base.stack(np.array(conclusion.unexplained[-_MOST_COMPARED:]))
    distances = np.array([(solutions != row).sum(axis=1) for row in rejected])
    row, column = np.unravel_index(distances.argmin(), distances.shape)
    valid, invalid = solutions[column], rejected[row]
    changes = [
        f"{cell} = {None if invalid[cell.index] == EMPTY else problem.value(cell, int(invalid[cell.index]))}"
        for cell in problem.cells
        if valid[cell.index] != invalid[cell.index]
    ]
    shown = ", ".join(f"{name} = {values}" for name, values in problem.decode(valid).items())
    yield f"Valid: {shown}. Invalid, for no known reason: the same with {', '.join(changes[:_MOST_LISTED])}."


def _left_out(base: ClauseBase, conclusion: Conclusion) -> Iterator[str]:
    """What was not tried matters if a rejection has no explanation, or if it is usual and no audit passed."""
    is_missed = conclusion.misfit or bool(base.unexplained)
    is_audited = conclusion.finished and conclusion.audit is not None and not base.bias.curtailed
    left_out = base.bias.left_out.items()
    parts = [part for part, is_usual in left_out if is_missed or (is_usual and not is_audited)]
    if parts:
        yield f"Left out, for size: {'; '.join(parts)}."


def _clash_notes(evidence: Evidence, conclusion: Conclusion) -> Iterator[str]:
    base, known = evidence.base, evidence.base.bias.problem.known
    if base.consistent or conclusion.misfit:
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
    return some([evidence.sources[k] for k in numbers], _MOST_LISTED, separator="; ")


def _standings(
    bias: Bias, constraints: Sequence[Constraint], bounds: Ints, grades: Sequence[Bools]
) -> Iterator[tuple[Constraint, Standing]]:
    """The `grades` flag the proved, the trusted and the likely literals of the model.

    A constraint is no surer than the least sure literal within its cells, unless all its own are proved.
    """
    proved, trusted, likely = map(np.flatnonzero, grades)
    doubted = np.union1d(trusted, likely)
    measures = proved[proved >= sum(len(block.scopes) for block in bias.relations)]
    said = set(bias.constraints(measures, bounds[measures]))

    def is_proved(part: Constraint) -> bool:
        own = bias.literals_of(part)
        return part in said if own is None else bool(grades[0][own].all())

    for constraint in constraints:
        within = partial(bias.within, np.array([cell.index for cell in constraint.cells]))
        may_be_proved = not len(doubted) or len(within(proved))
        if may_be_proved and (not len(within(doubted)) or all(map(is_proved, constraint.parts()))):
            yield constraint, Standing.PROVED
        elif len(trusted) and not len(within(likely)):
            yield constraint, Standing.TRUSTED
        else:
            yield constraint, Standing.LIKELY


def _support(
    evidence: Evidence, standings: dict[Constraint, Standing]
) -> Iterator[tuple[Constraint, Support]]:
    base = evidence.base
    labels = np.array(base.labels, dtype=bool)
    accepted = base.stack(np.flatnonzero(labels))
    filled = accepted != EMPTY
    gapped = filled[~filled.all(axis=1)]
    numbers = np.flatnonzero(~labels)[-_MOST_REJECTIONS:]
    rejected = base.stack(numbers)
    broken = [constraint.broken_by(rejected) for constraint in standings]
    company = np.sum(broken, axis=0)
    for (constraint, standing), own in zip(standings.items(), broken, strict=True):
        cells = [cell.index for cell in constraint.cells]
        missing = (~gapped[:, cells]).any(axis=1).sum()
        if standing is Standing.GIVEN and not base.consistent:
            missing += (constraint.broken_by(accepted) & filled[:, cells].all(axis=1)).sum()
        clearest = numbers[own & (company == company[own].min(initial=len(standings)))]
        sources = tuple(evidence.sources[k] for k in clearest)
        yield constraint, Support(standing, len(filled) - int(missing), sources)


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

"""Learn from the examples of a list of instances: of one, of several sizes, or of a roster's periods."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from conacq.errors import InputError
from conacq.files.journal import Journal
from conacq.files.origins import Names, Source
from conacq.files.storage import FilePath
from conacq.model import Model
from conacq.problems.places import some
from conacq.rosters.period import Period
from conacq.rules.account import Account, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import OutOfTime, deadline
from conacq.version_space.bias import Bias
from conacq.version_space.space import Example, VersionSpace
from hybrid.across.learner import across_sizes
from hybrid.interview.interview import Interview
from hybrid.observed import Observed, Suggested, breaking, exceptions
from hybrid.options import Options
from hybrid.passive import Passive
from hybrid.result import Result, Status
from hybrid.rosters.learner import across_periods
from hybrid.selection.outliers import outliers

_MOST_NAMED = 5
_MOST_SCREENED = 2_000  # cells in all the solutions of an instance, if slips are looked for by default
_MOST_LEFT_OUT = 6  # instances, each of which is judged by the rules of the others


def is_single(instances: Sequence[Observed]) -> bool:
    """Whether there is just one instance, whose rules need not hold for another size or period."""
    return len(instances) == 1 and not isinstance(instances[0].problem, Period)


def journal_of(
    instances: Sequence[Observed], path: FilePath | None, source: Source | None = None
) -> AbstractContextManager[Journal | None]:
    """The journal of a review, or of the questions about several instances, if there is to be one."""
    if not path:
        return nullcontext()
    problem = instances[-1].problem
    return closing(Journal(path, problem, source, Names.of(problem, is_single(instances))))


def from_examples(instances: Sequence[Observed], options: Options) -> Result:
    """The model that generalises from the examples."""
    if is_single(instances):
        passive = replace(options, method=Passive(options.parameters))
        with Interview.on(instances[0], passive) as interview:
            interview.ask()
            return interview.result().with_account(stopped=time.monotonic() >= options.deadline)
    most = options.faulty(sum(len(each.accepted) for each in instances))
    with deadline(options.deadline):
        if isinstance(instances[0].problem, Period):
            found = across_periods(instances, None if options.tolerance is None else most)
        else:
            found = _without_faulty(instances, most, options)
    return _result(instances, found).with_account(stopped=time.monotonic() >= options.deadline)


def _without_faulty(instances: Sequence[Observed], most: int, options: Options) -> Suggested:
    """Up to `most` suspects are left out. One stays out if it breaks a rule that the other solutions give."""
    suspects: set[str] = set()
    with suppress(OutOfTime):
        for names in _suspects(instances, most, options):
            if len(suspects | names) <= most:
                suspects |= names
    found = across_sizes([each.without(suspects) for each in instances], options.parameters, options.seed)
    return found._replace(set_aside=_breaking(instances, found.rules)) if suspects else found


def _suspects(instances: Sequence[Observed], most: int, options: Options) -> Iterator[set[str]]:
    """The solutions that break a rule of the others in their instance, or of the other instances."""
    if not most:
        return
    rng = np.random.default_rng(options.seed)
    for each in instances[:_MOST_LEFT_OUT]:
        if not options.tolerance and each.accepted.size > _MOST_SCREENED:
            continue
        if own := most if options.tolerance else options.faulty(len(each.accepted)):
            rows = outliers(Bias(each.problem), each.accepted, own, options.parameters, rng)
            yield {each.labelled(True)[row].source for row in rows}
    if not options.tolerance:
        return
    for each in instances[:: math.ceil(len(instances) / _MOST_LEFT_OUT)]:
        others = [other for other in instances if other is not each and len(other.solutions)]
        with suppress(InputError):
            yield _breaking([each], across_sizes(others, options.parameters, options.seed).rules)


def _breaking(instances: Sequence[Observed], rules: Sequence[Rule]) -> set[str]:
    return {given.source for rule in rules for given in exceptions(instances, rule).values()}


def _result(everything: Sequence[Observed], found: Suggested) -> Result:
    instances, problem = [each.without(found.set_aside) for each in everything], found.problem
    is_roster = isinstance(problem, Period)
    solutions = sum(len(each.accepted) for each in instances)
    rules, unexplained = _with_support(instances, found.rules)
    missing = f"A rule is missing, as none explains: {some(unexplained, _MOST_NAMED, separator='; ')}."
    account = Account(
        Status.INCOMPLETE,
        solutions,
        sum(len(each.rejected) for each in instances),
        0,
        undecided=() if is_roster else tuple(rule.formula for rule in found.runners_up()[1]),
        notes=(*found.notes, *([missing] if unexplained else [])),
        sizes=() if is_roster else tuple(each.sizes for each in instances),
        set_aside=tuple(sorted(found.set_aside)),
    )
    known = dict.fromkeys(problem.known, Support(Standing.GIVEN, len(instances[-1].accepted)))
    return Result(
        Model(problem, [*problem.stated, *rules], account, known),
        partial(_space, instances[0]),
        outliers=examples_named(everything, found.set_aside),
        runners_up=found.runners_up,
    )


def examples_named(instances: Sequence[Observed], sources: Collection[str]) -> tuple[Example, ...]:
    """The examples with some names, as users see them."""
    named = ((each.problem, given) for each in instances for given in each.given if given.source in sources)
    return tuple(Example(problem.decode(values), valid, source) for problem, (values, valid, source) in named)


def _with_support(instances: Sequence[Observed], rules: Sequence[Rule]) -> tuple[list[Rule], list[str]]:
    """The rules with the non-solutions that each explains most clearly, and those that none explains."""
    failed = [each for each in instances if len(each.rejected)]
    names = [given.source for each in failed for given in each.labelled(False)]
    if len(set(names)) < len(names):
        sized = ((given, each.problem.size) for each in failed for given in each.labelled(False))
        names = [f"{given.source} of the instance with {size:,} cells" for given, size in sized]
    sources = np.array(names, dtype=object)
    by_known = np.array([k for each in failed for k in breaking(each.problem.known, each.rejected)], bool)
    rejects = np.zeros((len(rules), len(sources)), dtype=bool)
    for row, rule in zip(rejects, rules, strict=True):
        if not rule.weight:
            row[:] = [k for each in failed for k in each.rule(rule).broken_by(each.rejected)]
    company = rejects.sum(axis=0)
    likely = Support(Standing.LIKELY, sum(len(each.accepted) for each in instances))
    supported = []
    for rule, own in zip(rules, rejects, strict=True):
        clearest = tuple(sources[own & (company == company[own].min(initial=len(rules)))])
        supported.append(rule.with_support(replace(next(iter(rule.support), likely), rejections=clearest)))
    return supported, sources[(company == 0) & ~by_known].tolist()


def _space(instance: Observed) -> VersionSpace:
    problem = instance.problem
    space = VersionSpace(Problem(problem.variables) if isinstance(problem, Period) else problem)
    for values, valid, source in instance.given:
        space.add(problem.decode(values), valid, source)
    return space

"""The phrases that the terminal and the report share."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.files.batches import show_shape
from conacq.files.examples import Examples
from conacq.model import Model
from conacq.problems.instance import show_domain
from conacq.problems.places import counted, listed, some
from conacq.problems.variables import Variable
from conacq.rosters.cautions import about_history
from conacq.rosters.history import History
from conacq.rosters.period import Period
from conacq.rules.account import Account, Support
from conacq.rules.problem import Problem

MEANINGS = {
    "converged": "Every model in the language that fits the evidence has the same solutions.",
    "confident": "Nothing is left to ask, except about the trusted rules.",
    "incomplete": "The evidence so far leaves some candidate rules open.",
    "inconsistent": "No model in the language fits the evidence.",
    "carried": "The rules were learned on other sizes or data. Nothing proves that they hold here.",
    "edited": "The rules were changed by hand after they were learned.",
}
AUDITED = "The model passed its audit, which is a test and not a proof. Undecided candidates are not listed."
ACROSS = "The rules hold in every instance seen. Examples cannot show that none is missing."
ROSTERS = "Past rosters cannot tell a rule from a habit; --review settles that."
REVIEWED = "You said yes to the rules marked confirmed. A rule that was not asked about may be missing."
UNAUDITED = (
    "This assumes that the named language can state the rules, which was checked on only a few solutions "
    "at most; --audit 100 tests it."
)
MOST_NAMES = 12
MANY_EXAMPLES = 10


def amounts(counts: dict[str, int]) -> str:
    """Such as "2 solutions and 86 questions", without what there is none of."""
    return listed(counted(count, noun) for noun, count in counts.items() if count) or "no examples"


def meaning(model: Model, account: Account) -> str:
    """What its status says about a model."""
    if account.status == "confident" and account.audit:
        return AUDITED
    if account.status == "incomplete" and not account.queries:
        if account.verdicts:
            return REVIEWED
        if account.sizes or isinstance(model.problem, Period):
            return ACROSS if account.sizes else ROSTERS
    return MEANINGS.get(account.status, "")


def audit_sentence(account: Account) -> str | None:
    """How a finished model was tested. An unfinished one is not the model that the questions tested."""
    if account.status not in ("converged", "confident"):
        return None
    if account.audit is None:
        return UNAUDITED
    solutions, misses = account.audit.solutions, account.audit.near_misses
    if not (total := solutions + misses):
        return "Audit: no answer has tested the final model."
    answers = "answer was" if total == 1 else f"{total:,} answers were all"
    near = counted(misses, "near miss", "near misses")
    return f"Audit: the last {answers} as the model predicts: {solutions:,} of its own solutions and {near}."


def evidence(account: Account, supports: Sequence[Support]) -> str:
    """What the weakest of some constraints holds in, and how many rejections they explain."""
    parts = [each.summary for each in supports[:1] if each.summary]
    if not parts and (least := min((each.solutions for each in supports), default=0)):
        # After questions, these are accepted answers as well as solutions.
        parts.append(f"holds in {counted(least, 'accepted case' if account.queries else 'solution')}")
    if rejections := {source for each in supports for source in each.rejections}:
        parts.append(f"explains {counted(len(rejections), 'rejection')}")
    return ", ".join(parts)


def doubts(model: Model, most_exceptions: int) -> tuple[list[str], list[str]]:
    """The undecided rules with their evidence: those with exceptions, and those without."""
    nearly, kept = [], []
    for rule in model.undecided:
        own = rule.support[0]
        if own.exceptions:
            nearly.append(f"{rule}  ({own.summary}; not in {'; '.join(own.exceptions[:most_exceptions])})")
        else:
            kept.append(f"{rule}  ({own.summary})".removesuffix("  ()"))
    return nearly, kept


def data_shapes(problem: Problem) -> list[str]:
    """A line for each name in the data, with its shape or its single value."""
    return [f"{name}: {_shape(value)}" for name, value in problem.data.items()]


def _shape(value: object) -> str:
    if isinstance(value, dict):
        return f"a record of {some(list(value), MOST_NAMES) or 'nothing'}"
    if not isinstance(value, list):
        return repr(value)
    items = np.array(value, dtype=object)
    nouns = {{int: "number", str: "text", dict: "record", list: "list"}[type(item)] for item in items.flat}
    noun = nouns.pop() if len(nouns) == 1 else "item"
    return counted(len(value), noun) if items.ndim == 1 else f"{show_shape(items.shape)} {noun}s"


def variables(*problems: Problem) -> list[str]:
    """A line for each set of variables that are alike, from their least instance to their greatest."""
    alike: dict[str, list[str]] = {}
    named: dict[str, list[Variable]] = defaultdict(list)
    for variable in (each for problem in problems for each in problem.variables):
        named[variable.name].append(variable)
    for name, own in named.items():
        own.sort(key=lambda each: (each.size, len(each.domain)))
        least, greatest = _form(own[0]), _form(own[-1])
        form = least if least == greatest else f"{least}, up to {greatest.removeprefix('over ')}"
        alike.setdefault(form, []).append(name)
    return [f"{some(names, MOST_NAMES)}: {form}" for form, names in alike.items()]


def _form(variable: Variable) -> str:
    shape = f"{show_shape(variable.shape)} cells " if variable.shape else ""
    axes = ", ".join(f"{axis[0]} to {axis[-1]}" for axis in variable.headings if axis)
    domain = show_domain(variable.domain, variable.format, variable.empty)
    counted_as = "" if variable.empty is None else f", which counts as {variable.empty}"
    return f"{shape}{axes and f'({axes}) '}over {domain}{counted_as}"


def _rare_names(examples: Examples) -> list[str]:
    """The names that just one example holds, each with its source, if some other is in many."""
    sources: dict[str, list[str]] = defaultdict(list)
    named = {cell.variable.name for cell in examples.problem.cells if cell.named}
    for source, assignment, _ in examples.rows:
        for value in {value for name in named for value in np.array(assignment[name], dtype=object).flat}:
            if isinstance(value, str):
                sources[value].append(source)
    if not sources or max(map(len, sources.values())) < MANY_EXAMPLES:
        return []
    return [f"{name} ({places[0]})" for name, places in sorted(sources.items()) if len(places) == 1]


def introduction(instances: Sequence[Examples]) -> Iterator[str]:
    """What was read, and what in it may be a mistake."""
    problems = [each.problem for each in instances]
    if periods := [each for each in problems if isinstance(each, Period)]:
        yield from about_history(History(periods, [each.encode(each.given) for each in periods]))
        return
    labels = Counter(label for each in instances for *_, label in each.rows)
    read = amounts({"solution": labels[True], "non-solution": labels[False]})
    if labels[None]:
        read += f"; {counted(labels[None], 'unlabelled example')} left out"
    if len(instances) > 1:
        yield from section(f"Read {len(instances):,} instances, with {read}. Variables", variables(*problems))
        if names := list(dict.fromkeys(name for each in problems for name in each.data)):
            yield f"Data: {some(names, MOST_NAMES)}"
        return
    yield from section(f"Read {read}. Variables", variables(problems[0]))
    yield from section("Data", data_shapes(problems[0]))
    if rare := _rare_names(instances[0]):
        yield f"In one example only, so perhaps mistyped: {some(rare, 5)}."


def section(title: str, lines: Sequence[str], most: int | None = None) -> Iterator[str]:
    """A title and the first lines under it, if there are any."""
    if lines:
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:most])
    if most is not None and len(lines) > most:
        yield f"  and {len(lines) - most:,} more"

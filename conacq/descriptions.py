"""The phrases that the terminal and the report share."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.files.batches import show_shape
from conacq.files.examples import Examples
from conacq.model import Model
from conacq.problems.instance import show_domain
from conacq.problems.places import counted, some
from conacq.problems.variables import Variable
from conacq.rosters.cautions import about_history
from conacq.rosters.history import History
from conacq.rosters.period import Period
from conacq.rules.account import Account, Standing
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

MEANINGS = {
    "converged": "Every model in the language that fits the evidence has the same solutions.",
    "confident": "Nothing is left to ask, except about the trusted rules.",
    "incomplete": "The evidence so far leaves some candidate rules open.",
    "inconsistent": "No model in the language fits the evidence.",
    "carried": "The rules were learned on other sizes or data. Nothing proves that they hold here.",
    "edited": "The rules were changed by hand after they were learned.",
}
STANDINGS = {
    Standing.GIVEN: "stated by the user",
    Standing.PROVED: "every model that fits the evidence entails it",
    Standing.TRUSTED: "accepted on a sample of questions",
    Standing.LIKELY: "too regular in the examples to be chance, or needed to reject a non-solution",
    Standing.CONFIRMED: "a person said that it is a rule",
    Standing.UNDECIDED: "kept by the examples, or nearly, perhaps by chance",
    Standing.CARRIED: "learned on other sizes or data, and not tested on this instance",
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
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])) or "no examples"


def cases(account: Account, count: int) -> str:
    """What a rule holds in. After questions, these are accepted answers as well as solutions."""
    return counted(count, "accepted case" if account.queries else "solution")


def rests_on_audit(account: Account) -> bool:
    """Whether the run ended because its audit passed, which may leave candidates undecided."""
    return account.status == "confident" and account.audit is not None


def meaning(model: Model) -> str:
    """What its status says about a model that has an account."""
    account = model.account
    assert account
    if account.status == "incomplete" and account.verdicts and not account.queries:
        return REVIEWED
    if (
        account.status == "incomplete"
        and not account.queries
        and (account.sizes or isinstance(model.problem, Period))
    ):
        return ACROSS if account.sizes else ROSTERS
    return AUDITED if rests_on_audit(account) else MEANINGS.get(account.status, "")


def audit_sentence(account: Account) -> str | None:
    """How a finished model was tested. An unfinished one is not the model that the questions tested."""
    if account.status not in ("converged", "confident"):
        return None
    if account.audit is None:
        return UNAUDITED
    solutions, misses = account.audit.solutions, account.audit.near_misses
    total = solutions + misses
    if not total:
        return "Audit: no answer has tested the final model."
    answers = "answer was" if total == 1 else f"{total:,} answers were all"
    near = "1 near miss" if misses == 1 else f"{misses:,} near misses"
    return f"Audit: the last {answers} as the model predicts: {solutions:,} of its own solutions and {near}."


def data_shapes(problem: Problem) -> Iterator[str]:
    """A line for each name in the data, with its shape or its single value."""
    return (f"{name}: {_shape(value)}" for name, value in problem.data.items())


def _shape(value: object) -> str:
    if isinstance(value, dict):
        return f"a record of {some(list(value), MOST_NAMES) or 'nothing'}"
    if not isinstance(value, list):
        return repr(value)
    lengths, items = [len(value)], value
    while items and all(isinstance(item, list) and len(item) == len(items[0]) for item in items):
        lengths.append(len(items[0]))
        items = [inner for item in items for inner in item]
    nouns = {{int: "number", str: "text", dict: "record", list: "list"}[type(item)] for item in items}
    noun = nouns.pop() if len(nouns) == 1 else "item"
    return counted(len(value), noun) if len(lengths) == 1 else f"{show_shape(lengths)} {noun}s"


def variables(problem: Problem) -> Iterator[str]:
    """A line for each set of variables with the same shape and domain."""
    alike: dict[str, list[str]] = {}
    for variable in problem.variables:
        alike.setdefault(_form(variable), []).append(variable.name)
    return (f"{some(names, MOST_NAMES)}: {kind}" for kind, names in alike.items())


def _ranges(problems: Sequence[Problem]) -> Iterator[str]:
    """A line for each variable, from its least instance to its greatest."""
    for name in (variable.name for variable in problems[0].variables):
        own = [each for problem in problems for each in problem.variables if each.name == name]
        own.sort(key=lambda each: (each.size, len(each.domain)))
        ends = dict.fromkeys(_form(each).removeprefix("over ") for each in (own[0], own[-1]))
        yield f"{name}: {', up to '.join(ends)}"


def _form(variable: Variable) -> str:
    shape = f"{show_shape(variable.shape)} cells " if variable.shape else ""
    axes = ", ".join(f"{axis[0]} to {axis[-1]}" for axis in variable.headings if axis)
    return f"{shape}{axes and f'({axes}) '}over {show_domain(variable.domain, variable.format)}"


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


def evidence(account: Account, rule: Rule) -> str:
    """The standings of a rule's constraints, and the support that the weakest of them has."""
    standings = {support.standing for support in rule.support}
    parts = [" or ".join(standing for standing in Standing if standing in standings) or Standing.GIVEN]
    if summary := next((support.summary for support in rule.support), ""):
        parts.append(summary)
    elif solutions := min((support.solutions for support in rule.support), default=0):
        parts.append(f"holds in {cases(account, solutions)}")
    if rejections := {source for support in rule.support for source in support.rejections}:
        parts.append(f"explains {counted(len(rejections), 'rejection')}")
    return ", ".join(parts)


def introduction(instances: Sequence[Examples]) -> Iterator[str]:
    """What was read, and what in it may be a mistake."""
    problems, labels = (
        [each.problem for each in instances],
        Counter(k for each in instances for *_, k in each.rows),
    )
    if periods := [each for each in problems if isinstance(each, Period)]:
        history = History(periods, [each.encode(each.given) for each in periods])
        first, last = periods[0].roster.day_name(0), periods[-1].roster.day_name(-1)
        people = counted(len(history.people), "person", "people")
        yield f"Read {counted(len(periods), 'period')} of {people}, from {first} to {last}."
        parts = {"People": history.people, "Shifts": history.team.shifts, "Leave": history.team.layout.leave}
        for title, names in (parts | {"Groups": history.groups}).items():
            yield from [f"  {title}: {some(names, MOST_NAMES)}"] if names else []
        yield from about_history(history)
        return
    read = amounts({"solution": labels[True], "non-solution": labels[False]})
    read += f"; {counted(labels[None], 'unlabelled example')} left out" if labels[None] else ""
    if len(instances) > 1:
        yield f"Read {len(instances):,} instances, with {read}. Variables:"
        yield from (f"  {line}" for line in _ranges(problems))
        if names := list(dict.fromkeys(name for each in problems for name in each.data)):
            yield f"Data: {some(names, MOST_NAMES)}"
        return
    yield f"Read {read}. Variables:"
    yield from (f"  {line}" for line in variables(problems[0]))
    if problems[0].data:
        yield from ("Data:", *(f"  {line}" for line in data_shapes(problems[0])))
    if rare := _rare_names(instances[0]):
        yield f"In one example only, so perhaps mistyped: {some(rare, 5)}."

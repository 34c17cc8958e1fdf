"""The phrases that the terminal and the report share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from conacq import Problem, Variable
from conacq.files import Examples
from conacq.files.batches import show_shape
from conacq.problems.instance import show_domain
from conacq.rules.account import Account, Standing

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
    Standing.CARRIED: "learned on other sizes or data, and not tested on this instance",
}
AUDITED = "The model passed its audit, which is a test and not a proof. Undecided candidates are not listed."
ACROSS = "The rules hold in every instance seen. Examples cannot show that none is missing."
REVIEWED = "You said yes to the rules marked confirmed. A rule that was not asked about may be missing."
UNAUDITED = (
    "This assumes that the named language can state the rules, which was checked on only a few solutions "
    "at most; --audit 100 tests it."
)
MOST_NAMES = 12
MANY_EXAMPLES = 10


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def some(texts: Sequence[str], most: int, total: int = 0) -> str:
    """The first few texts, and how many more there are in `texts` or in a larger `total`."""
    rest = max(total, len(texts)) - most
    first = ", ".join(texts[:most])
    return f"{first} and {rest:,} more" if rest > 0 else first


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


def meaning(account: Account) -> str:
    """What the status says about the model."""
    if account.status == "incomplete" and account.verdicts and not account.queries:
        return REVIEWED
    if account.status == "incomplete" and account.sizes:
        return ACROSS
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


def ranges(problems: Sequence[Problem]) -> Iterator[str]:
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


def rare_names(examples: Examples) -> list[str]:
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

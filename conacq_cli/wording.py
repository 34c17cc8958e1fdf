"""The phrases that the terminal and the report share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from conacq import Problem
from conacq.files import Examples
from conacq.problems.instance import show_domain
from conacq.rules.account import Account

MEANINGS = {
    "converged": "Every model in the language that fits the evidence has the same solutions.",
    "confident": "Nothing is left to ask, except about the trusted rules.",
    "incomplete": "The evidence so far leaves some candidate rules open.",
    "inconsistent": "No model in the language fits the evidence.",
    "edited": "The rules were changed by hand after they were learned.",
}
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


def variables(problem: Problem) -> Iterator[str]:
    """A line for each set of variables with the same shape and domain."""
    alike: dict[str, list[str]] = {}
    for variable in problem.variables:
        shape = f"{'×'.join(map(str, variable.shape))} cells " if variable.shape else ""
        axes = ", ".join(f"{axis[0]} to {axis[-1]}" for axis in variable.headings if axis)
        kind = f"{shape}{axes and f'({axes}) '}over {show_domain(variable.domain)}"
        alike.setdefault(kind, []).append(variable.name)
    return (f"{some(names, MOST_NAMES)}: {kind}" for kind, names in alike.items())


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

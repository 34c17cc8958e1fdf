"""Write the bounds of learned rules by the names that they have in the data."""

from collections import Counter

from conacq.formulas.term import COMPARE, Term, constant, over, ref, split
from conacq.problems.instance import Instance
from conacq.rules.rule import Rule


def scalar_names(instance: Instance) -> dict[Term, Term]:
    """The name of each number that just one scalar in the data has. 0 and 1 are too common to count."""
    scalars = {name: value for name, value in instance.data.items() if isinstance(value, int)}
    counts = Counter(scalars.values())
    named = {name: value for name, value in scalars.items() if name not in instance.codes}
    return {
        constant(value): ref(name)
        for name, value in named.items()
        if counts[value] == 1 and value not in (0, 1)
    }


def with_scalar_names(rule: Rule) -> Rule:
    """The rule with each bound or lag that is a scalar in the data written by its name."""
    names, (statement, clauses) = scalar_names(rule.space), split(rule.term)

    def named(part: Term) -> Term:
        if part.op == "+":
            return Term("+", (*part.args[:-1], named(part.args[-1])))
        if part.op == "and" or (part.op in COMPARE and part.op != "!="):
            return Term(part.op, tuple(map(named, part.args)))
        return names.get(part, part)

    return Rule(over(named(statement), clauses), rule.space) if names else rule

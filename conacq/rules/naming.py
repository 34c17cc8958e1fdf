"""Write the bounds of learned rules by the names that they have in the data."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.parsing import syntax
from conacq.problems.places import name_formula
from conacq.problems.selections import Selection
from conacq.rules.notation import split
from conacq.rules.rule import Rule
from conacq.rules.writing import unparsed


class Column(NamedTuple):
    """A number of the data for each group of a selection.

    The loops of `selection` are those that `formula` needs.
    """

    formula: str
    numbers: Ints
    selection: Selection


def columns(instance: Instance, selection: Selection) -> Iterator[Column]:
    """The lists and tables in the data that run along some of a selection's loops."""
    yield from (Column(formula, numbers, selection) for formula, numbers in selection.numbers.items())
    turns = [np.unique(along, return_inverse=True) for along in selection.indices.T]
    for table in (table for table in instance.tables if table.numeric):
        for chosen in permutations(range(len(selection.loops)), table.values.ndim):
            if tuple(len(turns[k][0]) for k in chosen) != table.values.shape:
                continue
            numbers = table.values[tuple(turns[k][1] for k in chosen)]
            subscripts = {k: f"${selection.loops[k].name}" for k in chosen}
            # A loop over names, or over numbers that do not start at 0, needs a counter to index by.
            uncounted = [
                k
                for k in chosen
                if selection.loops[k].texts or turns[k][0].tolist() != [*range(len(turns[k][0]))]
            ]
            *outer, last = selection.loops
            if not uncounted:
                yield Column(table.at(list(subscripts.values())), numbers, selection)
            elif uncounted == [len(outer)]:
                subscripts[len(outer)] = "$q"
                inner = f"for $q, ${last.name} in enumerate({last.source}) {selection.inner}"
                counted = replace(selection, loops=tuple(outer), inner=inner)
                yield Column(table.at(list(subscripts.values())), numbers, counted)


def scalar_names(instance: Instance) -> dict[int, str]:
    """The formula of each number that just one scalar in the data has. 0 and 1 are too common to count."""
    scalars = {name: value for name, value in instance.data.items() if isinstance(value, int)}
    counts = Counter(scalars.values())
    return {
        value: name_formula(name)
        for name, value in scalars.items()
        if counts[value] == 1 and value not in (0, 1)
    }


def with_scalar_names(rule: Rule) -> Rule:
    """The rule with each bound or lag that is a scalar in the data written by its name."""
    names = {str(value): name for value, name in scalar_names(rule.notation.instance).items()}

    def named(side: ast.expr) -> ast.expr:
        if isinstance(side, ast.BinOp) and isinstance(side.op, ast.Add):
            return ast.BinOp(side.left, side.op, named(side.right))
        return syntax(names[text]) if (text := ast.unparse(side)) in names else side

    tree = syntax(rule.formula)
    statement, before = split(tree)[0], unparsed(tree)
    if isinstance(statement, ast.Compare) and not any(isinstance(op, ast.NotEq) for op in statement.ops):
        statement.left, *statement.comparators = map(named, [statement.left, *statement.comparators])
    # A name in quotes may read back as a value.
    with suppress(InputError):
        if (formula := unparsed(tree)) != before and rule.notation.constraints(formula) == rule.constraints:
            return replace(rule, formula=formula)
    return rule

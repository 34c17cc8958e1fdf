"""The domains and the data that a model implies for an instance that does not state them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.evaluation import reach
from conacq.formulas.grounding import Turns
from conacq.formulas.printing import printed
from conacq.formulas.term import Term
from conacq.problems.instance import Instance, show_domain
from conacq.problems.sizes import Expressions, Sizes, data_sizes, is_width, length_of, sizes_of, width_of
from conacq.problems.variables import Value, Variable
from conacq.rules.lifting import DOUBT


def carried_domain(name: str, source: Instance, seen: Sequence[Sizes], target: Sizes) -> Sequence[Value]:
    """A variable's domain at the `target` sizes, with a warning if those `seen` leave it in doubt.

    A range keeps its start, or stays symmetric about 0. A scalar follows an array that has its domain.
    """
    variable = next(each for each in source.variables if each.name == name)
    domain, own = variable.domain, sizes_of(source)
    arrays = (each for each in (variable, *source.variables) if each.shape and each.domain == domain)
    symbol = next((width_of(each.name) for each in arrays), None)
    shared = [key for key in target if not is_width(key) and all(key in sizes for sizes in seen)]
    lengths = [sizes.get(symbol, len(domain)) if symbol else len(domain) for sizes in seen]
    if not isinstance(domain, range) or max(lengths) <= 2 or all(own.get(k) == target[k] for k in shared):
        return domain
    if not symbol:
        return _in_doubt(name, domain)
    terms = Expressions([{key: sizes[key] for key in shared} for sizes in seen])
    symmetric = domain[0] == -domain[-1]
    highs = [length // 2 if symmetric else domain[0] + length - 1 for length in lengths]
    # The short expression is for the greatest value in 0..n, and for the number of values in 0..n - 1.
    # It may lie above what was seen, since a few solutions need not reach the end of their domain.
    fits = [(fit, 0) for fit in terms.fits(highs, side=1, within=DOUBT)]
    if not symmetric:
        fits += [(fit, domain[0] - 1) for fit in terms.fits(lengths, side=1, within=DOUBT)]
    fits.sort()
    exact = [fits[0][0].value(sizes) for sizes in terms.seen] in (highs, lengths)
    ends = (
        value + shift
        for fit, shift in fits
        if fit.cost <= fits[0][0].cost + DOUBT and (value := fit.value(target)) is not None
    )
    ranges = [range(-high if symmetric else domain[0], high + 1) for high in dict.fromkeys(ends)]
    chosen, *rivals = [each for each in ranges if each] or [domain]
    return _in_doubt(name, chosen) if rivals or not exact or chosen not in ranges else chosen


def _in_doubt(name: str, domain: range) -> range:
    warnings.warn(
        f"The sizes seen do not settle the domain of {name}. It is taken as {show_domain(domain)}; "
        "a problem file can state another.",
        stacklevel=3,
    )
    return domain


def defining_terms(formulas: Iterable[Term], instance: Instance) -> dict[str, Term]:
    """The term that a formula equates a scalar with, as in ``cost == Sum(x)``, by the scalar's name."""
    scalars = {each.name for each in instance.variables if not each.shape and isinstance(each.domain, range)}
    terms = {}
    for formula in formulas:
        match formula:
            case Term("==", (Term("ref", _, _, name), term)) if name in scalars:
                terms[name] = term
    return terms


def with_ranges(
    variables: Sequence[Variable], data: dict[str, Any], terms: Mapping[str, Term]
) -> list[Variable]:
    """The variables, with each scalar in `terms` widened to all the values that its term can take."""
    widened = {each.name: each for each in variables}
    for name, term in terms.items():
        instance = Instance(variables, data)
        with suppress(InputError):  # The rule does not fit, which carrying it will report.
            ends = np.append(
                reach(instance.grounder().term(term, Turns()), *instance.ends), instance.array(name).codes
            )
            widened[name] = Variable(name, range(ends.min(), ends.max() + 1))
    return list(widened.values())


def lasting_data(source: Instance, seen: Sequence[Sizes], variables: Sequence[Variable]) -> dict[str, Any]:
    """The model's data that may still hold for `variables` of other shapes.

    An entry does not if it differed between the instances seen, or if its value or one of its lengths is
    that of an axis that has changed.
    """
    shapes = {each.name: each.shape for each in variables}
    changed = {
        old
        for each in source.variables
        for old, new in zip(each.shape, shapes[each.name], strict=True)
        if old != new
    }
    lasting = {}
    for name, value in source.data.items():
        own = data_sizes({name: value})
        varied = any(sizes.get(key) != size for key, size in own.items() for sizes in seen)
        if not changed or not (varied or changed.intersection(own.values())):
            lasting[name] = value
    return lasting


def warn_of_misfits(source: Instance, seen: Sequence[Sizes], target: Instance) -> None:
    """Warn of a list in the data that was as long as an axis in every instance seen, and is so no longer."""
    sizes = sizes_of(target)
    axes = [length_of(v.name, axis) for v in source.variables for axis in range(len(v.shape))]
    for key in (key for key in data_sizes(source.data) if key.op == "len" and key in sizes):
        alike = [axis for axis in axes if all(each.get(axis) == each.get(key) for each in seen)]
        if alike and all(sizes[axis] != sizes[key] for axis in alike):
            warnings.warn(
                f"The data may not fit: {printed(key)} is {sizes[key]} and {printed(alike[0])} is {sizes[alike[0]]}, "
                "but they were equal where the model was learned.",
                stacklevel=2,
            )

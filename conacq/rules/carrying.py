"""Carry rules, domains and data to another instance, and say what that takes on trust."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.evaluation import reach
from conacq.formulas.printing import printed
from conacq.formulas.term import Term
from conacq.problems.instance import Instance, show_domain
from conacq.problems.places import listed
from conacq.problems.sizes import Expressions, Fit, Sizes, data_sizes, is_width, length_of, sizes_of, width_of
from conacq.problems.variables import Value, Variable
from conacq.rules.account import Standing, Support
from conacq.rules.lifting import DOUBT, Lifted, lift
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_MOST_NAMED = 3
_FURTHEST = 50  # past the greatest size seen, in the search for one that settles an expression


def general_form(rule: Rule, sizes: Expressions) -> Lifted:
    """A rule that holds in all the instances of `sizes`, with its numbers as expressions in their sizes."""
    lifted = lift([rule], sizes)
    assert lifted, "a constant always fits"
    return lifted


def check_variables(source: Problem, target: Problem) -> None:
    """Two instances of one problem have the same variables, with as many axes."""
    forms = [[(each.name, len(each.shape)) for each in problem.variables] for problem in (source, target)]
    if sorted(forms[0]) != sorted(forms[1]):
        own, other = (listed(f"{name} with {axes} axes" for name, axes in form) for form in forms)
        raise InputError(f"the model is about {own}, but this instance has {other}")


def carry(
    rules: Sequence[Rule], source: Problem, seen: Sequence[Sizes], target: Problem
) -> tuple[list[Rule], list[str]]:
    """The rules on `target`, and a note on each guess. `seen` has the sizes that they were learned on.

    A soft rule that does not fit is left out.
    """
    check_variables(source, target)
    expressions, sizes, known = Expressions(seen), sizes_of(target), set(source.known)
    carried, notes, refused = [], [], []
    for rule in rules:
        lifted = general_form(rule, expressions)
        if lifted.particular and target.known and known.issuperset(rule.constraints):
            notes.append(f'"{rule}" was stated for particular cells of another instance, and is left out.')
        elif isinstance(own := _read(rule, lifted, seen[0], target), str):
            refused += [] if rule.weight else [own]
        else:
            carried.append(own.with_support(Support(Standing.CARRIED), weight=rule.weight))
            if lifted.particular and target.data != source.data:
                notes.append(
                    f'"{rule}" is about particular cells, and is kept although the data is not the same.'
                )
            notes += doubts(rule, lifted, seen, sizes)
    if refused:
        more = f"; and so on for {len(refused) - _MOST_NAMED} more" if len(refused) > _MOST_NAMED else ""
        raise InputError(
            f"a rule cannot be carried to this instance: {'; '.join(refused[:_MOST_NAMED])}{more}. Check "
            "that the data is this instance's. A rule about particular cells can be learned again with "
            "the data that it comes from, or deleted from the model file"
        )
    return carried, notes


def _read(rule: Rule, lifted: Lifted, seen: Sizes, target: Problem) -> Rule | str:
    """The rule on the target, or why it does not fit."""
    if any(sizes_of(target).get(axis) != seen.get(axis) for axis in set(lifted.particular)):
        return f'"{rule}" is about particular cells'
    try:
        return Rule.read(lifted.term, target)
    except InputError as error:
        return f'"{rule}" does not fit ({error})'


def doubts(rule: Rule, lifted: Lifted, seen: Sequence[Sizes], target: Sizes | None = None) -> Iterator[str]:
    """The expressions of a rule that the sizes seen do not settle, and that matter on a `target`."""
    said = set()
    for chosen, *rivals in lifted.choices:
        # Two sizes that have changed in step are taken to do so always, until an instance shows otherwise.
        if target is None and len({chosen.value(sizes) for sizes in seen}) > 1:
            rivals = [fit for fit in rivals if fit.symbols(seen[0]) == chosen.symbols(seen[0])]
        larger = list(_larger(seen, [chosen, *rivals]))
        trials = [target] if target else [sizes for sizes, _ in larger]
        others = next(filter(None, (_differing(chosen, rivals, sizes) for sizes in trials)), None)
        if others and (number := chosen.value(seen[-1])) not in said:
            said.add(number)
            telling = (words for own, words in larger if len(_differing(chosen, rivals, own)) >= len(others))
            settling = next(filter(None, telling), "sizes on which these differ")
            yield (
                f'In "{rule}", the sizes seen do not settle {number}. It is taken as '
                f"{printed(chosen.term)}, and could be {' or '.join(others[:_MOST_NAMED])}. "
                f"Solutions with {settling} would settle it."
            )


def _differing(chosen: Fit, rivals: Sequence[Fit], sizes: Sizes) -> list[str]:
    """The rivals with another value than the chosen expression, one for each value."""
    values = {fit.value(sizes): printed(fit.term) for fit in reversed(rivals)}
    return [text for value, text in reversed(values.items()) if value not in (None, chosen.value(sizes))]


def _larger(seen: Sequence[Sizes], fits: Sequence[Fit]) -> Iterator[tuple[Sizes, str]]:
    """Sizes just past those seen on which all of some expressions come out even, each with its words.

    Sizes that have always been equal grow together.
    """
    symbols = list(dict.fromkeys(symbol for fit in fits for symbol in fit.symbols(seen[0])))
    for symbol in symbols:
        alike = [other for other in seen[0] if all(each.get(other) == each.get(symbol) for each in seen)]
        greatest = max(each.get(symbol, 0) for each in seen)
        for size in range(greatest + 1, greatest + _FURTHEST):
            sizes = {**seen[-1], **dict.fromkeys(alike, size)}
            if all(fit.value(sizes) is not None for fit in fits) and _differing(fits[0], fits[1:], sizes):
                yield sizes, f"{printed(symbol)} = {size}" if set(symbols) <= set(alike) else ""
                break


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
    best, ranges = fits[0][0], []
    for fit, shift in fits:
        if fit.cost <= best.cost + DOUBT and (value := fit.value(target)) is not None:
            ranges.append(range(-(value + shift) if symmetric else domain[0], value + shift + 1))
    chosen = next(filter(None, ranges), domain)
    is_exact = [best.value(sizes) for sizes in terms.seen] in (highs, lengths)
    return chosen if is_exact and set(filter(None, ranges)) == {chosen} else _in_doubt(name, chosen)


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
    equations = (each.args for each in formulas if each.op == "==")
    return {left.text: right for left, right in equations if left.op == "ref" and left.text in scalars}


def with_ranges(
    variables: Sequence[Variable], data: dict[str, Any], terms: Mapping[str, Term]
) -> list[Variable]:
    """The variables, with each scalar in `terms` widened to all the values that its term can take."""
    widened = {each.name: each for each in variables}
    for name, term in terms.items():
        instance = Instance(variables, data)
        with suppress(InputError):  # The rule does not fit, which carrying it will report.
            reached = reach(instance.grounder().term(term), *instance.ends)
            ends = np.append(reached, instance.array(name).codes)
            widened[name] = Variable(name, range(ends.min(), ends.max() + 1), empty=widened[name].empty)
    return list(widened.values())


def lasting_data(source: Instance, seen: Sequence[Sizes], variables: Sequence[Variable]) -> dict[str, Any]:
    """The model's data that may still hold for `variables` of other shapes.

    An entry does not if it differed between the instances seen, or if its value or one of its lengths is
    that of an axis that has changed.
    """
    shapes = {each.name: each.shape for each in variables}
    axes = (pair for each in source.variables for pair in zip(each.shape, shapes[each.name], strict=True))
    changed = {old for old, new in axes if old != new}
    lasting = {}
    for name, value in source.data.items():
        own = data_sizes({name: value})
        varied = any(sizes.get(key) != size for key, size in own.items() for sizes in seen)
        if not changed or not (varied or changed.intersection(own.values())):
            lasting[name] = value
    return lasting


def warn_of_misfits(source: Instance, seen: Sequence[Sizes], target: Instance) -> None:
    """Warn of a list in the data that was as long as an axis in every instance seen, and here is not."""
    sizes = sizes_of(target)
    axes = [length_of(v.name, axis) for v in source.variables for axis in range(len(v.shape))]
    for key in (key for key in data_sizes(source.data) if key.op == "len" and key in sizes):
        alike = [axis for axis in axes if all(each.get(axis) == each.get(key) for each in seen)]
        if alike and all(sizes[axis] != sizes[key] for axis in alike):
            warnings.warn(
                f"The data may not fit: {printed(key)} is {sizes[key]} and {printed(alike[0])} is "
                f"{sizes[alike[0]]}, but they were equal where the model was learned.",
                stacklevel=2,
            )

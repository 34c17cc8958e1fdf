"""Write the numbers of a formula as expressions in the sizes, so that it applies to any instance."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from itertools import cycle
from typing import Any, NamedTuple

from conacq.formulas.algebra import plus
from conacq.formulas.term import NEGATED, NONE, Term, constant, names, node, ref, replace, walk
from conacq.problems.instance import Instance
from conacq.problems.sizes import Expressions, Fit, Sizes, length_of, size_value
from conacq.rules.rule import Rule

DOUBT = 2.5  # nats: an expression that is no longer than the best one by this much may be the true one
_UNUSUAL = 3  # nats more, for a loop that does not end with the axis that it runs along
_LONGEST_LAG = 7
Axes = tuple[Term, ...]  # the formulas of their lengths


class Role(Enum):
    """What a number does in a formula."""

    EXTENT = auto()  # It ends a loop, or an index counts back from it.
    BLOCK = auto()  # the step of a loop, and the width of the slices that start at those steps
    LAG = auto()  # any other number that is added to an index
    INDEX = auto()  # a fixed place along an axis
    AMOUNT = auto()  # a bound, a value or a weight


class Number(NamedTuple):
    """A number or a term in the sizes, and the `axes` that it refers to."""

    term: Term
    role: Role
    axes: Axes = ()


class Lifted(NamedTuple):
    """A formula for any size. `choices` has the likeliest expressions for each number, the chosen one first.

    It picks particular places along the `particular` axes, each of which had one length in all the instances.
    """

    term: Term
    choices: list[list[Fit]]
    particular: list[Term]


def lift(rules: Sequence[Rule], sizes: Expressions) -> Lifted | None:
    """One formula from the rule of each instance of `sizes`, or from one rule that holds in them all.

    The first rule sets the form, and one of another form says nothing. None if their numbers fit nothing.
    """
    forms = [_numbers_of(with_domains(rule.term, rule.space), sizes.seen[0]) for rule in rules]
    form, numbers = forms[0]
    reach = max([2, *(abs(size_value(k.term, sizes.seen[0]) or 0) for k in numbers if k.role is Role.LAG)])
    listed = (each.args[0] for each in walk(form) if each.op == "loop" and each.args[1].op == "list")
    choices, particular = [], [axis for target in listed for axis in _axes_along(form, target)]
    for place, number in enumerate(numbers):
        terms = cycle(own[place].term if other == form else NONE for other, own in forms)
        values = list(map(size_value, terms, sizes.seen))
        if not (fits := _fits(number, values, sizes, reach)):
            return None
        choices.append(fits)
        if number.role is Role.INDEX and fits[0].is_constant and fits[0].offset not in (0, -1):
            particular += number.axes
    unvaried = [axis for axis in particular if len({seen.get(axis) for seen in sizes.seen}) == 1]
    return Lifted(_filled(form, (fits[0].term for fits in choices)), choices, unvaried)


def _fits(number: Number, values: Sequence[int | None], sizes: Expressions, reach: int) -> list[Fit]:
    """`reach` is how far from the end of an axis the lags of the formula may make a loop stop."""
    is_plain, known = size_value(number.term, {}) is not None, {k for k in values if k is not None}
    if is_plain and (known == {0} or (known == {1} and number.role is not Role.EXTENT)):
        return [Fit(0, constant(0), *known)]
    found = sizes.fits(values, within=3 * _UNUSUAL)
    fits = sorted(fit._replace(cost=_cost(number, fit, reach)) for fit in found)
    if not is_plain:
        fits = [Fit(fits[0].cost if fits else 0, number.term, 0), *(k for k in fits if k.term != number.term)]
    rivals = (fit for fit in fits[1:] if fit.is_constant or abs(fit.offset) <= reach)
    return [*fits[:1], *(fit for fit in rivals if fit.cost <= fits[0].cost + DOUBT)]


def _cost(number: Number, fit: Fit, reach: int) -> float:
    """The length of an expression's description, given what the number does."""
    along = (fit.sized.args[0] if fit.sized.op == "neg" else fit.sized) in number.axes
    match number.role:
        case Role.EXTENT:
            return 1 if along and abs(fit.offset) <= reach else fit.cost + _UNUSUAL
        case Role.BLOCK if fit.sized.op == "isqrt" and not fit.offset:
            return 1 if fit.sized.args[0] in number.axes else 1.5
        case Role.INDEX if not fit.is_constant:
            return 0 if along and fit.offset == -1 else fit.cost + 3 * _UNUSUAL
        case Role.LAG if any(part.op == "len" for part in walk(fit.sized)):
            return fit.cost + _UNUSUAL  # A lag that happens to be a length or its root is seldom meant so.
    return fit.cost


def _axes_along(formula: Term, term: Term) -> Axes:
    """The axes that the loop variables in a term index, those of the statement's first array first."""
    indexed = (part for part in walk(formula) if part.op == "index" and part.args[0].op == "ref")
    keys = ((part.args[0].text, axis, key) for part in indexed for axis, key in enumerate(part.args[1:]))
    return tuple(dict.fromkeys(length_of(name, axis) for name, axis, key in keys if names(key) & names(term)))


def with_domains(formula: Term, instance: Instance) -> Term:
    """The formula with ``domain(x)`` for each list of all of a variable's values that are not indices."""
    variables = [each for each in instance.variables if each.name in names(formula, "ref")]

    def named(part: Term, arranged: Callable[[Iterable[Any]], object]) -> Term:
        values: Sequence[object] = ()
        if part.op == "range" and all(arg.op == "int" for arg in part.args):
            values = range(*(arg.value for arg in part.args))
        elif part.op == "list" and all(arg.op in ("int", "text") for arg in part.args):
            values = [arg.text if arg.op == "text" else arg.value for arg in part.args]
        for variable in (each for each in variables if len(each.domain) == len(values) > 1):
            if arranged(variable.domain) == arranged(values):
                return node("domain", ref(variable.name))
        return part

    def changed(part: Term) -> Term:
        match part:
            case Term("enumerate", (items,)):
                return node("enumerate", named(items, list))
            case Term("loop", (target, source)) if source.op != "enumerate":
                is_index = bool(_axes_along(formula, target))
                return part if is_index else node("loop", target, named(changed(source), set))
        return named(part, list) if part.op == "range" else part._replace(args=tuple(map(changed, part.args)))

    return changed(formula)


def _numbers_of(formula: Term, sizes: Sizes) -> tuple[Term, list[Number]]:
    """The form that is left when the numbers of a formula are taken out, and those numbers."""
    ranges = (part for part in walk(formula) if part.op == "loop" and part.args[1].op == "range")
    stepped = {name for each in ranges if each.args[1].args[2:] for name in names(each.args[0])}
    numbers: list[Number] = []

    def emptied(part: Term, role: Role, axes: Axes) -> Term:
        if size_value(part, sizes) is not None:
            numbers.append(Number(part, role, axes))
            return Term("number", value=len(numbers) - 1)
        if part.op == "loop" and part.args[1].op == "list":
            return part
        if part.op == "combinations":
            return node(part.op, emptied(part.args[0], role, axes), *part.args[1:])
        args = (emptied(arg, *inner(part, place, role, axes)) for place, arg in enumerate(part.args))
        return part._replace(args=tuple(args))

    def inner(part: Term, place: int, role: Role, axes: Axes) -> tuple[Role, Axes]:
        """The role and the axes of one argument of a part."""
        match part:
            case Term("loop", (target, _)):
                return Role.AMOUNT, _axes_along(formula, target)
            case Term("guard", (test,)):
                along = _axes_along(formula, test)
                exempts = test.op in NEGATED and test.args[0].op in ("var", "list")
                return Role.INDEX if exempts and along else Role.AMOUNT, along
            case Term("range", (start, _, *_)) if place == 0 and (size_value(start, sizes) or 0) >= 0:
                return Role.LAG, axes
            case Term("range"):
                return Role.BLOCK if place == 2 else Role.EXTENT, axes
            case Term("slice", (Term("int"), Term("none"), Term("none"))):
                return Role.LAG, axes
            case Term("index", (Term("ref", _, _, name), *_)) if place:
                return Role.INDEX, (length_of(name, place - 1),)
            case Term("-", (left, _)) if role is not Role.AMOUNT and size_value(left, sizes) is not None:
                return Role.LAG if place else Role.EXTENT, axes
            case Term("+" | "-" | "*" | "//" | "%") if role is not Role.AMOUNT:
                return Role.BLOCK if names(part) & stepped else Role.LAG, axes
        return role, axes

    return emptied(formula, Role.AMOUNT, ()), numbers


def _filled(form: Term, terms: Iterable[Term]) -> Term:
    return replace(form, {Term("number", value=place): term for place, term in enumerate(terms)})


def with_lengths(formula: Term, sizes: Sizes) -> Term:
    """A formula in which only the loops that run to about the end of an axis are written by its length."""

    def lifted(term: Term, role: Role, axes: Axes) -> Term:
        if role is Role.EXTENT and term.op == "int":
            for axis in (axis for axis in axes if 0 <= sizes.get(axis, -1) - term.value < _LONGEST_LAG):
                return plus(axis, term.value - sizes[axis])
        return term

    form, numbers = _numbers_of(formula, sizes)
    return _filled(form, (lifted(*number) for number in numbers))

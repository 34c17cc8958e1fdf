"""Write the numbers of a formula as expressions in the sizes, so that it applies to any instance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from conacq.formulas.algebra import plus
from conacq.formulas.term import COMPARE, NEGATED, Term, constant, names, node, ref, walk
from conacq.problems.instance import Instance
from conacq.problems.sizes import Expressions, Fit, Sizes, length_of, size_value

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


@dataclass(frozen=True)
class Lifted:
    """A formula for any size.

    Attributes
    ----------
    choices
        For each number, the expressions that fit it about equally well, the chosen one first.
    particular
        The axes along which it picks particular places.
    """

    term: Term
    choices: tuple[tuple[Fit, ...], ...]
    particular: Axes


def lift(formulas: Sequence[Term | None], instances: Sequence[Instance], sizes: Expressions) -> Lifted | None:
    """One formula for the instances of `sizes`, from the formula of each. None if their numbers fit nothing.

    The first formula sets the form. One of another form, or None, says nothing. `instances` has the instance
    of each formula or, for a formula that already holds in them all, any one.
    """
    terms = [term and with_domains(term, own) for term, own in zip(formulas, instances, strict=True)]
    (first, form), forms = (
        (shapes := [numbers_of(term or constant(0), sizes.seen[0]) for term in terms])[0],
        shapes,
    )
    assert terms[0]
    reach = max(
        [2, *(abs(size_value(each.term, sizes.seen[0]) or 0) for each in first if each.role is Role.LAG)]
    )
    loops = (each for each in walk(terms[0]) if each.op == "loop" and each.args[1].op == "list")
    choices, particular = [], [axis for each in loops for axis in _axes_along(terms[0], each)]
    for place, number in enumerate(first):
        values = [
            size_value(own[place].term, seen) if other == form else None
            for (own, other), seen in zip(forms, sizes.seen, strict=True)
        ]
        if not (fits := _fits(number, values, sizes, reach)):
            return None
        choices.append(fits)
        if number.role is Role.INDEX and fits[0].is_constant and fits[0].offset not in (0, -1):
            particular += number.axes
    chosen = (fits[0].term for fits in choices)
    term = with_numbers(terms[0], sizes.seen[0], lambda _: next(chosen))
    return Lifted(term, tuple(choices), tuple(dict.fromkeys(particular)))


def _fits(number: Number, values: Sequence[int | None], sizes: Expressions, reach: int) -> tuple[Fit, ...]:
    """`reach` is how far from the end of an axis the lags of the formula may make a loop stop."""
    known, (term, role, axes) = {value for value in values if value is not None}, number
    is_plain = size_value(term, {}) is not None
    if is_plain and known in ({0}, {1}) and not (role is Role.EXTENT and known == {1}):
        return (Fit(0, constant(0), *known),)

    def priced(fit: Fit) -> Fit:
        along = (fit.sized.args[0] if fit.sized.op == "neg" else fit.sized) in axes
        if role is Role.EXTENT:
            return fit._replace(cost=1 if along and abs(fit.offset) <= reach else fit.cost + _UNUSUAL)
        if role is Role.BLOCK and fit.sized.op == "isqrt" and not fit.offset:
            return fit._replace(cost=1 if fit.sized.args[0] in axes else 1.5)
        if role is Role.INDEX:
            return fit._replace(
                cost=0 if along and fit.offset == -1 else fit.cost + 3 * _UNUSUAL * (not fit.is_constant)
            )
        # A lag or a width that happens to be a length or its root is seldom meant so.
        is_length = role is Role.LAG and any(part.op == "len" for part in walk(fit.sized))
        return fit._replace(cost=fit.cost + _UNUSUAL * is_length)

    fits = sorted(map(priced, sizes.fits(values, within=3 * _UNUSUAL)))
    if not is_plain:
        fits = [Fit(fits[0].cost if fits else 0, term, 0), *(fit for fit in fits if fit.term != term)]
    rivals = (fit for fit in fits[1:] if fit.is_constant or abs(fit.offset) <= reach)
    return (*fits[:1], *(fit for fit in rivals if fit.cost <= fits[0].cost + DOUBT))


def _axes_along(formula: Term, clause: Term) -> Axes:
    """The axes that a loop's variables index, those of the statement's first array first."""
    indexed = (part for part in walk(formula) if part.op == "index" and part.args[0].op == "ref")
    keys = ((part.args[0].text, axis, key) for part in indexed for axis, key in enumerate(part.args[1:]))
    return tuple(
        dict.fromkeys(length_of(name, axis) for name, axis, key in keys if names(key) & names(clause.args[0]))
    )


def with_domains(formula: Term, instance: Instance) -> Term:
    """The formula with ``domain(x)`` for each list of all the values of a variable that is not used as indices."""
    variables = [each for each in instance.variables if each.name in names(formula, "ref")]

    def changed(part: Term, is_source: bool) -> Term:
        values: Sequence[object] = ()
        if part.op == "range" and all(arg.op == "int" and arg.value >= -(2**31) for arg in part.args):
            values = range(*(arg.value for arg in part.args))
        elif part.op == "list" and is_source:  # A list outside a loop is as likely to be weights.
            values = [
                arg.text if arg.op == "text" else arg.value if arg.op == "int" else None for arg in part.args
            ]
        for variable in (each for each in variables if len(each.domain) == len(values) > 1):
            if set(variable.domain) == set(values) if is_source else list(variable.domain) == list(values):
                return node("domain", ref(variable.name))
        if part.op == "loop":
            return (
                part
                if _axes_along(formula, part)
                else node("loop", part.args[0], changed(part.args[1], True))
            )
        return part._replace(
            args=tuple(changed(arg, False) if part.op != "enumerate" else in_order(arg) for arg in part.args)
        )

    def in_order(part: Term) -> Term:
        own = (
            each for each in variables if len(each.domain) == len(part.args) and constant(each.domain) == part
        )
        return next((node("domain", ref(each.name)) for each in own), changed(part, False))

    return changed(formula, False)


def numbers_of(formula: Term, sizes: Sizes) -> tuple[list[Number], Term]:
    """The numbers of a formula, and the form that is left without them."""
    found: list[Number] = []

    def noted(number: Number) -> Term:
        found.append(number)
        return constant(0)

    return found, with_numbers(formula, sizes, noted)


def with_numbers(formula: Term, sizes: Sizes, change: Callable[[Number], Term]) -> Term:
    """A formula with each of its numbers replaced, in their order."""
    loops = [part for part in walk(formula) if part.op == "loop"]
    stepped = {
        name
        for each in loops
        if each.args[1].op == "range" and each.args[1].args[2:]
        for name in names(each.args[0])
    }

    def within(part: Term, role: Role, axes: Axes) -> Term:
        if size_value(part, sizes) is not None:
            return change(Number(part, role, axes))
        if part.op == "loop" and part.args[1].op == "list":
            return part
        if part.op == "combinations":
            return node(part.op, within(part.args[0], role, axes), *part.args[1:])
        return part._replace(
            args=tuple(within(arg, *own) for arg, own in zip(part.args, roles(part, role, axes), strict=True))
        )

    def roles(part: Term, role: Role, axes: Axes) -> Iterator[tuple[Role, Axes]]:
        """The role and the axes for each argument of a part."""
        for place, arg in enumerate(part.args):
            match part:
                case Term("loop"):
                    yield Role.AMOUNT, _axes_along(formula, part)
                case Term("guard", (test,)):
                    along = tuple(
                        axis
                        for each in loops
                        if names(each.args[0]) & names(test)
                        for axis in _axes_along(formula, each)
                    )
                    exempts = test.op in (*COMPARE, *NEGATED) and test.args[0].op in ("var", "list")
                    yield Role.INDEX if exempts and along else Role.AMOUNT, along
                case Term("range", ends):
                    is_start = place == 0 and len(ends) > 1 and (size_value(arg, sizes) or 0) >= 0
                    yield Role.LAG if is_start else Role.BLOCK if place == 2 else Role.EXTENT, axes
                case Term("slice", (Term("int"), Term("none"), Term("none"))):
                    yield Role.LAG, axes
                case Term("index", (Term("ref", _, _, name), *_)) if place:
                    yield Role.INDEX, (length_of(name, place - 1),)
                case Term("-", (left, _)) if role is not Role.AMOUNT and size_value(left, sizes) is not None:
                    yield Role.LAG if place else Role.EXTENT, axes
                case Term("+" | "-" | "*" | "//" | "%") if role is not Role.AMOUNT:
                    yield Role.BLOCK if names(part) & stepped else Role.LAG, axes
                case _:
                    yield role, axes

    return within(formula, Role.AMOUNT, ())


def with_lengths(formula: Term, sizes: Sizes) -> Term:
    """A formula in which only the loops that run to about the end of an axis are written by its length."""

    def lifted(number: Number) -> Term:
        if number.role is Role.EXTENT and number.term.op == "int":
            for axis in (
                axis for axis in number.axes if 0 <= sizes.get(axis, -1) - number.term.value < _LONGEST_LAG
            ):
                return plus(axis, number.term.value - sizes[axis])
        return number.term

    return with_numbers(formula, sizes, lifted)

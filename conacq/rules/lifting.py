"""Write the numbers of a formula as expressions in the sizes, so that it applies to any instance."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from conacq.errors import InputError
from conacq.problems.instance import Instance
from conacq.problems.interpreter import Interpreter
from conacq.problems.parsing import syntax
from conacq.problems.sizes import Fit, Terms, domain_formula, length_formula, size_value
from conacq.rules.writing import unparsed

DOUBT = 2.5  # nats: an expression that is no longer than the best one by this much may be the true one
_UNUSUAL = 3  # nats more, for a loop that does not end with the axis that it runs along


class Role(Enum):
    """What a number does in a formula."""

    EXTENT = auto()  # it ends a loop, or an index counts back from it
    BLOCK = auto()  # the step of a loop, and the width of the slices that start at those steps
    LAG = auto()  # any other number that is added to an index
    INDEX = auto()  # a fixed place along an axis
    AMOUNT = auto()  # a bound, a value or a weight


class Slot(NamedTuple):
    """A number or a term in the sizes. `axes` has the length formulas of the axes that it refers to."""

    tree: ast.expr
    role: Role
    axes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lifted:
    """A formula for any size.

    Attributes
    ----------
    choices
        For each number, the expressions that fit it about equally well, the chosen one first.
    particular
        The length formulas of the axes along which it picks particular places.
    """

    formula: str
    choices: tuple[tuple[Fit, ...], ...]
    particular: tuple[str, ...]


def lift(formulas: Sequence[str | None], instances: Sequence[Instance], terms: Terms) -> Lifted | None:
    """One formula for the instances of `terms`, from the formula of each. None if their numbers fit nothing.

    The first formula sets the form. One of another form, or None, says nothing. `instances` has the instance
    of each formula or, for a formula that already holds in them all, any one.
    """
    trees = [
        None if formula is None else _WithDomains(instance, formula).tree
        for formula, instance in zip(formulas, instances, strict=True)
    ]
    slots = [[] if tree is None else _Slots(tree, terms).found for tree in trees]
    forms = [tree and _replaced(tree, own, ["0"] * len(own)) for tree, own in zip(trees, slots, strict=True)]
    assert trees[0]
    reach = max([2, *(abs(size_value(s.tree, terms.seen[0]) or 0) for s in slots[0] if s.role is Role.LAG)])
    choices, particular = [], list(_Slots(trees[0], terms).listed)
    for place, slot in enumerate(slots[0]):
        numbers = [
            size_value(own[place].tree, sizes) if form == forms[0] else None
            for own, form, sizes in zip(slots, forms, terms.seen, strict=True)
        ]
        if not (fits := _fits(slot, numbers, terms, reach)):
            return None
        choices.append(fits)
        if slot.role is Role.INDEX and not fits[0].term and fits[0].offset not in (0, -1):
            particular += slot.axes
    formula = _replaced(trees[0], slots[0], [fits[0].formula for fits in choices])
    return Lifted(formula, tuple(choices), tuple(dict.fromkeys(particular)))


def with_domains(formula: str, instance: Instance) -> str:
    """The formula with ``domain(x)`` for each list of all the values of a variable."""
    text = unparsed(_WithDomains(instance, formula).tree)
    return text if "domain(" in text else formula


def _fits(slot: Slot, numbers: Sequence[int | None], terms: Terms, reach: int) -> tuple[Fit, ...]:
    """`reach` is how far from the end of an axis the lags of the formula may make a loop stop."""
    known = {number for number in numbers if number is not None}
    is_number = size_value(slot.tree, {}) is not None
    if is_number and known in ({0}, {1}) and not (slot.role is Role.EXTENT and known == {1}):
        return (Fit(0, "", *known),)

    def priced(fit: Fit) -> Fit:
        along = fit.term.removeprefix("-") in slot.axes
        if slot.role is Role.EXTENT:
            return fit._replace(cost=1 if along and abs(fit.offset) <= reach else fit.cost + _UNUSUAL)
        if slot.role is Role.BLOCK and fit.term.startswith("isqrt") and not fit.offset:
            return fit._replace(cost=1 if any(axis in fit.term for axis in slot.axes) else 1.5)
        if slot.role is Role.INDEX:
            return fit._replace(
                cost=0 if along and fit.offset == -1 else fit.cost + 3 * _UNUSUAL * bool(fit.term)
            )
        # A lag or a width that happens to be a length or its root is seldom meant so.
        return fit._replace(cost=fit.cost + _UNUSUAL) if slot.role is Role.LAG and "len(" in fit.term else fit

    fits = sorted(map(priced, terms.fits(numbers, within=3 * _UNUSUAL)))
    if not is_number:
        stated = Fit(fits[0].cost if fits else 0, ast.unparse(slot.tree), 0)
        fits = [stated, *(fit for fit in fits if fit.formula != stated.formula)]
    rivals = (fit for fit in fits[1:] if not fit.term or abs(fit.offset) <= reach)
    return (*fits[:1], *(fit for fit in rivals if fit.cost <= fits[0].cost + DOUBT))


def _replaced(tree: ast.expr, slots: Sequence[Slot], texts: Sequence[str]) -> str:
    return unparsed(deepcopy(tree, {id(s.tree): syntax(text) for s, text in zip(slots, texts, strict=True)}))


def _names(tree: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(tree) if isinstance(part, ast.Name)}


def _keys(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each index or slice of a named array, with the length formula of its axis."""
    for part in ast.walk(tree):
        match part:
            case ast.Subscript(ast.Name(name) | ast.Constant(str(name)), index):
                keys = index.elts if isinstance(index, ast.Tuple) else [index]
                yield from ((length_formula(name, axis), key) for axis, key in enumerate(keys))


def _axes_along(tree: ast.AST, loop: ast.comprehension) -> tuple[str, ...]:
    """The axes that a loop's variables index, those of the statement's first array first."""
    return tuple(dict.fromkeys(axis for axis, key in _keys(tree) if _names(key) & _names(loop.target)))


class _WithDomains(ast.NodeTransformer):
    """Writes ``domain(x)`` for each list of all the values of a variable that is not used as indices."""

    def __init__(self, instance: Instance, formula: str) -> None:
        self.tree = syntax(formula)
        names = {
            ast.unparse(part).strip("'")
            for part in ast.walk(self.tree)
            if isinstance(part, ast.Name | ast.Constant)
        }
        self._variables = [each for each in instance.variables if each.name in names]
        loops = [part for part in ast.walk(self.tree) if isinstance(part, ast.comprehension)]
        indices = [loop.iter for loop in loops if _axes_along(self.tree, loop)]
        looped = [part for loop in loops for part in ast.walk(loop.iter)]
        self._sources = [part for part in looped if part not in indices]
        # A list outside a loop is as likely to be weights.
        self._sources += [
            part for part in ast.walk(self.tree) if isinstance(part, ast.Call) and part not in looped
        ]
        self.tree = self.visit(self.tree)

    def visit(self, part: ast.AST) -> ast.expr:
        if isinstance(part, ast.List | ast.Call) and part in self._sources and _names(part) <= {"range"}:
            with suppress(InputError):
                values = Interpreter({}, {}).value(part, {})
                for variable in (each for each in self._variables if len(each.domain) == len(values) > 1):
                    if list(variable.domain) == values:
                        return syntax(domain_formula(variable.name))
        return self.generic_visit(part)  # type: ignore[return-value]


class _Slots:
    """`found` has the slots of a formula, and `listed` the axes along which a loop picks from a list."""

    def __init__(self, tree: ast.expr, terms: Terms) -> None:
        self._tree, self._sizes = tree, terms.seen[0]
        loops = [part for part in ast.walk(tree) if isinstance(part, ast.comprehension)]
        stepped = [loop for loop in loops if isinstance(loop.iter, ast.Call) and len(loop.iter.args) == 3]
        self._stepped = {name for loop in stepped for name in _names(loop.target)}
        self.listed = [
            axis for loop in loops if isinstance(loop.iter, ast.List) for axis in _axes_along(tree, loop)
        ]
        self.found = list(self._within(tree, Role.AMOUNT, ()))

    def _value(self, tree: ast.expr) -> int | None:
        return size_value(tree, self._sizes)

    def _within(self, tree: ast.AST, role: Role, axes: tuple[str, ...]) -> Iterator[Slot]:
        if isinstance(tree, ast.expr) and self._value(tree) is not None:
            yield Slot(tree, role, axes)
            return
        match tree:
            case ast.comprehension(_, source, tests):
                along = _axes_along(self._tree, tree)
                if not isinstance(source, ast.List):
                    yield from self._within(source, Role.AMOUNT, along)
                for test in tests:
                    exempts = isinstance(test, ast.Compare) and isinstance(test.left, ast.Name | ast.Tuple)
                    yield from self._within(test, Role.INDEX if exempts and along else Role.AMOUNT, along)
            case ast.Call(ast.Name("range"), arguments):
                for place, argument in enumerate(arguments):
                    is_start = place == 0 and len(arguments) > 1 and (self._value(argument) or 0) >= 0
                    own = Role.LAG if is_start else Role.BLOCK if place == 2 else Role.EXTENT
                    yield from self._within(argument, own, axes)
            case ast.Call(ast.Name("combinations"), [operand, _]) | ast.BinOp(operand, ast.Pow(), _):
                yield from self._within(operand, role, axes)
            case ast.Slice(ast.Constant(int()) as start, None, None):
                yield Slot(start, Role.LAG, axes)
            case ast.Subscript(ast.Name() | ast.Constant(), index):
                keys = index.elts if isinstance(index, ast.Tuple) else [index]
                for axis, key in list(_keys(tree))[: len(keys)]:
                    yield from self._within(key, Role.INDEX, (axis,))
            case ast.BinOp(left, ast.Sub(), right) if (
                role is not Role.AMOUNT and self._value(left) is not None
            ):
                yield from self._within(left, Role.EXTENT, axes)
                yield from self._within(right, Role.LAG, axes)
            case ast.BinOp(left, _, right) if role is not Role.AMOUNT:
                own = Role.BLOCK if _names(tree) & self._stepped else Role.LAG
                yield from (slot for side in (left, right) for slot in self._within(side, own, axes))
            case _:
                for part in ast.iter_child_nodes(tree):
                    yield from self._within(part, role, axes)

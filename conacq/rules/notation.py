"""Read the cells and the formulas that users write, such as ``Sum(grid[i, :]) <= 9 for i in range(4)``."""

import ast
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.kinds import GLOBALS
from conacq.kinds.all_different import AllDifferent
from conacq.kinds.bound import Bound, Global, Predicate
from conacq.kinds.constraint import Constraint
from conacq.kinds.relation import MIRRORED, Atom
from conacq.problems.expression import Expr, abstract, holds, node, slot, walk
from conacq.problems.instance import Instance
from conacq.problems.interpreter import OPERATORS, Interpreter, Scope
from conacq.problems.parsing import about, syntax
from conacq.problems.portable import interval
from conacq.problems.variables import Cell


def split(tree: ast.expr) -> tuple[ast.expr, list[ast.comprehension]]:
    """The statement of a formula, and its loops. A predicate is stated as a measure that is at least 1."""
    statement, loops = (tree.elt, tree.generators) if isinstance(tree, ast.GeneratorExp) else (tree, [])
    if isinstance(statement, ast.Call) and isinstance(GLOBALS.get(ast.unparse(statement.func)), Predicate):
        statement = ast.Compare(statement, [ast.GtE()], [ast.Constant(1)])
    return statement, loops


def global_call(tree: ast.expr) -> ast.Call | None:
    """The call, if a statement compares just one global measure, and with every other term."""
    if not isinstance(tree, ast.Compare) or not all(OPERATORS.get(type(op), "!=") != "!=" for op in tree.ops):
        return None
    sides = [tree.left, *tree.comparators]
    calls = [side for side in sides if isinstance(side, ast.Call) and ast.unparse(side.func) in GLOBALS]
    return calls[0] if len(calls) == 1 and all(calls[0] in pair for pair in pairwise(sides)) else None


def limits_of(tree: ast.Compare, call: ast.Call) -> list[tuple[str, ast.expr]]:
    """Each comparison of a statement, as the operator and the term that come after the call."""
    links = zip(
        (OPERATORS[type(op)] for op in tree.ops), pairwise([tree.left, *tree.comparators]), strict=True
    )
    return [(op, right) if left is call else (MIRRORED[op], left) for op, (left, right) in links]


class Notation(Interpreter):
    """Resolves names, indices, slices and headings. A name that is no identifier is written in quotes."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self._arrays = {first.variable.name: first for first in instance.arrays}
        self._headings: dict[int, list[Sequence[str]]] = {}
        for axis in dict.fromkeys(axis for each in instance.variables for axis in each.headings if axis):
            self._headings.setdefault(len(axis), []).append(axis)
        slots = np.fromiter(map(slot, range(len(instance.cells))), dtype=object)
        nested = {
            name: slots[first.grid].tolist() if first.indices else slots[first.index]
            for name, first in self._arrays.items()
        }
        super().__init__(instance.codes, {**instance.data, **nested})

    def headings(self, name: str, axis: int) -> Sequence[str]:
        """An axis of the data has the headings of the variables' axes of its length, if they agree."""
        if name in self._arrays:
            axes = self._arrays[name].variable.headings
            return (axes[axis] or ()) if axis < len(axes) else ()
        value = self.instance.data.get(name)
        for _ in range(axis):
            value = value[0] if isinstance(value, list) and value else None
        alike = self._headings.get(len(value), []) if isinstance(value, list) else []
        return alike[0] if len(alike) == 1 else ()

    def check_index(self, index: Expr, length: int, name: str) -> None:
        low, high = interval(index, lambda cell: self.instance.cells[cell].ends)
        if low < 0 or high >= length or any(self.instance.cells[cell].named for cell in abstract(index)[1]):
            raise InputError(
                f"an index of {name} that depends on a cell must be a number from 0 to {length - 1}"
            )

    def call(self, name: str, arguments: list[Any]) -> Any:
        """A global inside a larger condition stands for its definition."""
        if name == "AllDifferent":
            self._spend(len(self._with_variables(arguments)) ** 2)  # It is written out pair by pair.
            return self._all_different(arguments).expr
        if name == "domain" and (cells := self._cells(arguments)):
            self._spend(len(cells[0].codes))
            return list(cells[0].variable.domain)
        if name not in GLOBALS:
            raise InputError(
                f"{name[:40]}() is not allowed; the kinds are AllDifferent, {', '.join(GLOBALS)}"
            )
        if not GLOBALS[name].definition:
            raise InputError(f"compare {name} with numbers alone, by <, <=, ==, >= or >")
        value = self._bound(GLOBALS[name], arguments, None, None).defined(GLOBALS[name].definition)
        self._spend(sum(1 for _ in walk(self.term(value))))
        return value

    def cells(self, texts: str | Sequence[str | Cell]) -> tuple[Cell, ...]:
        """The cells of ``"grid[0, :]"``, ``"a, b"`` or a list of such texts, each once."""
        if not isinstance(texts, str | list | tuple):
            raise InputError(f"cells are written as text or a list of texts, not {texts!r}")
        by_label = {cell.label: cell for cell in self.instance.cells}
        found: list[Cell] = []
        for text in [texts] if isinstance(texts, str) else texts:
            with about("cells", text):
                self.steps = 0
                if isinstance(text, Cell):
                    found.append(text)
                elif isinstance(text, str) and text in by_label:
                    found.append(by_label[text])
                else:
                    named = isinstance(text, str) and text in self._arrays
                    found += self._cells(text if named else self.value(syntax(text), {}))
        if not found:
            raise InputError(f"{texts!r} holds no cell")
        return tuple(dict.fromkeys(found))

    def constraints(self, formula: str) -> tuple[Constraint, ...]:
        """The grounding of a formula. A turn of its loops that holds whatever the cells are gives none."""
        with about("constraint", formula):
            self.steps = 0
            statement, loops = split(syntax(formula))
            # Turns cost far less than constraints, so too many are found before any is grounded.
            turns = list(islice(self.turns(loops, {}), limits.FORMULA_CONSTRAINTS + 1))
            if len(turns) > limits.FORMULA_CONSTRAINTS:
                raise InputError(
                    f"it passes the limit of {limits.FORMULA_CONSTRAINTS:,} constraints; "
                    "use AllDifferent or another global"
                )
            found = (self._constraint(statement, scope) for scope in turns)
            return tuple(dict.fromkeys(filter(None, found)))

    def constraint(self, formula: str) -> Constraint:
        found = self.constraints(formula)
        if len(found) != 1:
            raise InputError(f"{formula[:80]!r} is {len(found)} constraints, where one is needed")
        return found[0]

    def _constraint(self, tree: ast.expr, scope: Scope) -> Constraint | None:
        match tree:
            case ast.Call(ast.Name("AllDifferent"), arguments, []):
                values = [self.value(argument, scope) for argument in arguments]
                return None if scope and len(self.items(values)) < 2 else self._all_different(values)
            case ast.Compare() if call := global_call(tree):
                bounds = [(op, self.value(term, scope)) for op, term in limits_of(tree, call)]
                if all(isinstance(bound, int) for _, bound in bounds) and not call.keywords:
                    lows = [bound + 1 if op == ">" else bound for op, bound in bounds if op[0] != "<"]
                    highs = [bound - 1 if op == "<" else bound for op, bound in bounds if op[0] != ">"]
                    values = [self.value(argument, scope) for argument in call.args]
                    measure = GLOBALS[ast.unparse(call.func)]
                    return self._bound(measure, values, max(lows, default=None), min(highs, default=None))
        truth = self.condition(tree, scope)
        if isinstance(truth, Expr) and abstract(truth)[1]:
            return Atom.of(truth, self.instance.cells).checked()
        if holds(truth, ()) if isinstance(truth, Expr) else truth:
            return None
        return never(self.instance)

    def _all_different(self, arguments: list[Any]) -> AllDifferent:
        terms = [self.term(item) for item in self._with_variables(arguments)]
        return AllDifferent.of(terms, self.instance.cells).checked()

    def _bound(self, measure: Global, arguments: list[Any], low: int | None, high: int | None) -> Bound:
        count = len(arguments) - len(measure.parameters)
        if count < measure.parts or (count > measure.parts > 1):
            raise InputError(
                f"{measure.name} takes {', '.join([*measure.part_names, *dict(measure.parameters)])}"
            )
        parts = (
            [self._cells(arguments[:count])]
            if measure.parts == 1
            else list(map(self._cells, arguments[:count]))
        )
        if len(set(map(len, parts))) > 1:
            raise InputError(f"the lists of cells in {measure.name} must be of one length")
        parameters = tuple(tuple(map(self.term, self.items(argument))) for argument in arguments[count:])
        if any(item.op not in ("int", "name") for items in parameters for item in items):
            raise InputError(f"after its cells, {measure.name} takes numbers, data, or names in quotes")
        return Bound(measure, tuple(cell for part in parts for cell in part), parameters, low, high).checked()

    def _with_variables(self, value: Any) -> list[Any]:
        """The items of a list in which a text names a variable, even if it is a value as well."""
        return self.items(
            [self.names.get(item, item) if isinstance(item, str) else item for item in self.items(value)]
        )

    def _cells(self, value: Any) -> list[Cell]:
        items = self._with_variables(value)
        for item in items:
            if not isinstance(item, Expr) or item.op != "cell":
                shown = "a term" if isinstance(item, Expr) else repr(item)[:40]
                raise InputError(f"{shown} is not a variable of the problem")
        return [self.instance.cells[item.value] for item in items]


def never(instance: Instance) -> Atom:
    """The constraint that no assignment keeps."""
    return Atom(node("!=", slot(0), slot(0)), instance.cells[:1])

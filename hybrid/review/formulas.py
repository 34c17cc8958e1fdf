"""Weaker and narrower forms of a formula."""

import ast
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

from conacq.problems.parsing import syntax
from conacq.rules.writing import unparsed

_WEAKER: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Eq: (ast.LtE, ast.GtE),
    ast.Lt: (ast.LtE, ast.NotEq),
    ast.Gt: (ast.GtE, ast.NotEq),
}


class Formula:
    def __init__(self, text: str) -> None:
        tree = syntax(text)
        self._statement, self._loops = (
            (tree.elt, tree.generators) if isinstance(tree, ast.GeneratorExp) else (tree, [])
        )

    def _with(self, statement: ast.expr) -> str:
        return unparsed(ast.GeneratorExp(statement, self._loops) if self._loops else statement)

    def parts(self) -> Iterator[str]:
        """Each link of a chained comparison, or the two halves of an equality or a strict order."""
        match self._statement:
            case ast.Compare(left, [op], [right]):
                yield from (
                    self._with(ast.Compare(left, [half()], [right])) for half in _WEAKER.get(type(op), ())
                )
            case ast.Compare(left, ops, rest):
                for op, (first, second) in zip(ops, pairwise([left, *rest]), strict=True):
                    yield self._with(ast.Compare(first, [op], [second]))

    @property
    def bound(self) -> tuple[int, int] | None:
        """The number in a single comparison, and the step that loosens it."""
        match self._statement:
            case ast.Compare(left, [op], [right]):
                step = {ast.Lt: 1, ast.LtE: 1, ast.Gt: -1, ast.GtE: -1}.get(type(op), 0)
                for side, sign in ((right, 1), (left, -1)):
                    if (text := ast.unparse(side)).removeprefix("-").isdecimal():
                        return int(text), sign * step
                if (
                    isinstance(left, ast.BinOp)
                    and isinstance(left.op, ast.Add)
                    and (text := ast.unparse(left.right)).isdecimal()
                ):
                    return int(text), -step
        return None

    def with_bound(self, number: int) -> str:
        statement, bound = deepcopy(self._statement), self.bound
        assert isinstance(statement, ast.Compare) and bound
        if ast.unparse(statement.comparators[0]) == str(bound[0]):
            statement.comparators[0] = ast.Constant(number)
        elif isinstance(statement.left, ast.BinOp):
            statement.left.right = ast.Constant(number)
        else:
            statement.left = ast.Constant(number)
        return self._with(statement)

    @property
    def outer(self) -> tuple[str, ast.expr] | None:
        """The variable of the first loop, and what it runs over."""
        first = self._loops[0] if self._loops else None
        return (first.target.id, first.iter) if first and isinstance(first.target, ast.Name) else None

    def axis(self) -> tuple[str, int] | None:
        """The array and the axis that the first loop's variable is an index of."""
        for part in ast.walk(self._statement) if self.outer else ():
            if isinstance(part, ast.Subscript):
                keys = list(
                    map(ast.unparse, part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice])
                )
                if self.outer and self.outer[0] in keys:
                    return ast.unparse(part.value).strip("'"), keys.index(self.outer[0])
        return None

    def narrowed(self, turns: Sequence[object], excepted: bool) -> str:
        """The formula for only some turns of its first loop, or for the others."""
        assert self.outer
        loops = deepcopy(self._loops)
        loops[0].ifs.append(syntax(f"{self.outer[0]} {'not in' if excepted else 'in'} {list(turns)}"))
        return unparsed(ast.GeneratorExp(self._statement, loops))

"""AllDifferent, of cells or of terms over them. Its candidates are the cliques of a relation ``f != f``."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from conacq.errors import InputError
from conacq.kinds.constraint import Constraint, Wording
from conacq.kinds.relation import Atom, grounded, template
from conacq.problems.expression import (
    EMPTY,
    Bools,
    Expr,
    Ints,
    abstract,
    arity,
    evaluate,
    is_positional,
    node,
    normal,
    rename,
    render,
    slot,
    where_defined,
)
from conacq.problems.places import cell_formula, cells_formula
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Search

PLAIN = slot(0)
ALL_PAIRS = 0  # in place of a lag


def over_group(term: Expr, size: int, lag: int | str = ALL_PAIRS) -> str:
    """The formula that a term differs within ``$_0``, which has `size` cells.

    A term over two cells is taken on the pairs at one lag, or on all pairs.
    """
    if term == PLAIN:
        return "AllDifferent($_0)"
    if arity(term) == 1 and not is_positional(term):
        return f"AllDifferent({template(term, ['$x'])} for $x in flat($_0))"
    second, loops = f"$p + {lag}", f"for $p in range({size} - {lag})"
    if arity(term) == 2 and lag == ALL_PAIRS:
        second, loops = "$q", f"{loops} for $q in range($p + 1, {size})"
    return (
        f"AllDifferent({template(term, ['flat($_0)[$p]', f'flat($_0)[{second}]'], ['$p', second])} {loops})"
    )


def has_repeat(terms: Ints) -> Bools:
    """Whether two filled places along the last axis are equal."""
    ordered = np.sort(terms)
    return np.asarray(((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] != EMPTY)).any(axis=-1))


@dataclass(frozen=True, eq=False, repr=False)
class AllDifferent(Constraint):
    """Each term takes a different value on its scope. One `term` may serve all the scopes."""

    scopes: tuple[tuple[Cell, ...], ...]
    term: Expr | tuple[Expr, ...] = PLAIN
    kind = "AllDifferent"

    @classmethod
    def of(cls, exprs: Sequence[Expr], cells: Sequence[Cell]) -> "AllDifferent":
        """The constraint of some terms over the indices of a problem's `cells`."""
        parts = list(map(abstract, exprs))
        terms = tuple(term for term, _ in parts)
        scopes = tuple(tuple(cells[index] for index in indices) for _, indices in parts)
        return cls(scopes, terms[0] if len(set(terms)) == 1 else terms)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(cell for scope in self.scopes for cell in scope))

    @property
    def _terms(self) -> list[tuple[Expr, tuple[Cell, ...]]]:
        terms = [self.term] * len(self.scopes) if isinstance(self.term, Expr) else self.term
        return list(zip(terms, self.scopes, strict=True))

    @cached_property
    def exprs(self) -> list[Expr]:
        """The terms, over the indices of the cells."""
        return [grounded(term, scope) for term, scope in self._terms]

    @property
    def is_total(self) -> bool:
        """Whether no term can divide by zero, as a solver's own AllDifferent requires."""
        return not any(map(where_defined, self.exprs))

    def atoms(self) -> list[Atom]:
        return [_differing(*pair) for pair in combinations(self._terms, 2)]

    @property
    def expr(self) -> Expr:
        pairs = [node("!=", *pair) for pair in combinations(self.exprs, 2)]
        return node("and", *pairs) if len(pairs) > 1 else pairs[0]

    @cached_property
    def key(self) -> Hashable:
        return self.kind, tuple(sorted(map(normal, self.exprs)))

    def post(self, search: Search) -> None:
        if self.is_total:
            search.model.add_all_different(list(map(search.variable, self.exprs)))
        else:
            search.add(self.expr)

    def broken_by(self, values: Ints) -> Bools:
        if self.term == PLAIN:
            terms = values[..., [scope[0].index for scope in self.scopes]]
        elif self.is_total:
            terms = np.full((*values.shape[:-1], len(self.scopes)), EMPTY)
            for place, (expr, scope) in enumerate(zip(self.exprs, self.scopes, strict=True)):
                filled = (values[..., [cell.index for cell in scope]] != EMPTY).all(axis=-1)
                terms[..., place] = np.where(filled, evaluate(expr, np.moveaxis(values, -1, 0)), EMPTY)
        else:
            return np.asarray(np.any([atom.broken_by(values) for atom in self.atoms()], axis=0))
        return has_repeat(terms)

    def checked(self) -> "AllDifferent":
        if len(self.scopes) < 2 or any(not 0 < len(scope) == arity(term) for term, scope in self._terms):
            raise InputError("an AllDifferent needs two or more terms, each over some cells")
        first, *others = self._terms
        for other in others:
            _differing(first, other).checked()
        return self

    @property
    def formula(self) -> str:
        if self.term == PLAIN and len(self.cells) == len(self.scopes):
            return f"AllDifferent({cells_formula(self.cells)})"
        return self._written({cell.index: cell_formula(cell) for cell in self.cells})

    @property
    def pattern(self) -> tuple[str, Sequence[Cell]] | None:
        if not isinstance(self.term, Expr):
            return None
        term, scopes = self.term, set(self.scopes)
        cells = sorted(self.cells, key=lambda cell: cell.index)
        if arity(term) == 1:
            return over_group(term, len(cells)), cells
        if all(scope[0].index > scope[-1].index for scope in scopes) and arity(term) == 2:
            term, scopes = rename(term, (1, 0)), {scope[::-1] for scope in scopes}
        lag = len(cells) - len(scopes)
        if lag > 0 and scopes == set(zip(cells, cells[lag:], strict=False)):
            return over_group(term, len(cells), lag), cells
        return (over_group(term, len(cells)), cells) if scopes == set(combinations(cells, 2)) else None

    def sentence(self, wording: Wording) -> str | None:
        if self.term == PLAIN:
            return f"{wording.subject.does('is', 'are')} all different"
        if isinstance(self.term, Expr) and arity(self.term) == 1 and not is_positional(self.term):
            return f"{self.term} differs within {wording.place}"
        return None

    def restated(self, statement: str) -> str:
        return f"the values {statement.removeprefix('AllDifferent(')[:-1]} are all different"

    def _written(self, labels: dict[int, str]) -> str:
        return f"AllDifferent({', '.join(render(expr, labels) for expr in self.exprs)})"

    def __str__(self) -> str:
        return self._written({cell.index: cell.label for cell in self.cells})


def _differing(first: tuple[Expr, tuple[Cell, ...]], second: tuple[Expr, tuple[Cell, ...]]) -> Atom:
    cells = first[1] + second[1]
    return Atom(node("!=", first[0], rename(second[0], range(len(first[1]), len(cells)))), cells)

"""A term to minimise or to maximise."""

from typing import NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.formulas.algebra import where_defined
from conacq.formulas.arrays import NO_CELL, cells_of
from conacq.formulas.checking import check, sorts
from conacq.formulas.definitions import inlined
from conacq.formulas.evaluation import evaluate, reach
from conacq.formulas.parsing import about, parse
from conacq.formulas.term import Ints, Term
from conacq.problems.space import Space


class Criterion(NamedTuple):
    """`sense` is "minimize" or "maximize". `tree` is the `term` grounded, with its measures written out."""

    sense: str
    term: Term
    tree: Term

    @classmethod
    def read(cls, space: Space, minimize: str | None, maximize: str | None) -> "Criterion | None":
        """That of the text which is given, if one is. Raises `InputError` unless it is always one number."""
        if minimize is not None and maximize is not None:
            raise InputError("give a term to minimize or one to maximize, not both")
        sense, text = ("minimize", minimize) if maximize is None else ("maximize", maximize)
        if text is None:
            return None
        with about(f"the term to {sense}", text):
            meaning = space.meaning(term := space.resolved(parse(text)))
            tree = space.grounder().term(meaning)
            listed = [code for code in space.codes if isinstance(code, int)]
            check(tree, space.ends, space.named, listed)
            if True in sorts(tree, space.named, listed):
                raise InputError("it is a name, not a number; count the cells that hold a name with Count")
            if (cells_of(tree, 1) == NO_CELL).all():
                raise InputError("it depends on no variable")
            if (guard := where_defined(tree)) and not np.all(reach(guard, *space.ends)[0]):
                raise InputError("it may divide by zero; divide by a term such as max(x, 1)")
            return cls(sense, term, space.grounder().term(inlined(meaning)))

    @property
    def sign(self) -> int:
        """The factor that makes the term one to minimise."""
        return 1 if self.sense == "minimize" else -1

    def value(self, values: Ints) -> int:
        """The term on a full flat assignment."""
        return int(np.asarray(evaluate(self.tree, values)).item())

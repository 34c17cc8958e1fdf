"""AllDifferent, of cells or of terms. Its candidates are the cliques of the relations ``f != f``."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from conacq.formulas.globals import Native, Predicate
from conacq.formulas.printing import plainly
from conacq.formulas.term import EMPTY, Bools, Ints, Term, split
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.wording import Wording
from conacq.problems.space import Space
from conacq.solving.encoding import Encoder


def repeats(codes: Ints, counted: Bools | None = None) -> Ints:
    """How many of the counted places along the last axis repeat an earlier one."""
    ordered = np.sort(codes if counted is None else np.where(counted, codes, EMPTY))
    return np.asarray(((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] != EMPTY)).sum(axis=-1))


class AllDifferent(GlobalKind, Predicate):
    """No two items are equal."""

    name, cost, numeric, ordered = "AllDifferent", 0, False, False
    definition = "all(cells[i] != cells[j] for i in range(len(cells)) for j in range(i + 1, len(cells)))"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="all_different({cells})", includes=("all_different.mzn",)),
        "cpmpy": Native(statement="model += cp.AllDifferent({cells})"),
        "ortools": Native(statement="model.add_all_different({cells})"),
        "xcsp3": Native(statement="<allDifferent> {cells} </allDifferent>"),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return repeats(low, None if low is high else low == high) > 0

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        search.model.add_all_different(list(map(search.variable, call.args[0].args)))
        return True

    def says(self, wording: Wording) -> str:
        item, loops = split(wording.call.args[0])
        if loops and item.op not in ("index", "var"):
            return f"the values {plainly(wording.call)[len(self.name) + 1 : -1]} are all different"
        return f"{wording.subject.does('is', 'are')} all different"

    def candidates(self, space: Space) -> Iterator[Family]:
        return iter(())

"""Read the relations of a language: conditions over the slots ``x, y, z, w`` and the positions ``i, j``."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.arrays import unrolled
from conacq.formulas.checking import sorts
from conacq.formulas.globals import GLOBALS
from conacq.formulas.grounding import Grounder, Turns
from conacq.formulas.parsing import about, parse
from conacq.formulas.term import POSITIONS, SLOTS, Term, arity, is_condition, names, walk
from conacq.formulas.values import Codes, symbolic

_LEAVES = {name: Term("cell", (), np.array([place])) for place, name in enumerate(SLOTS)}
_LEAVES |= {name: Term("position", (), np.array([place])) for place, name in enumerate(POSITIONS)}


def parse_term(text: str, codes: Codes) -> Term:
    """Read a term over the slots. `codes` gives the code of each name that is a value."""
    tree, grounder = parse(text, limits.EXPRESSION_LENGTH), Grounder(codes, _LEAVES.get)
    unknown = [
        *sorted(names(tree, "ref") - _LEAVES.keys()),
        *(each.op for each in walk(tree) if each.op in GLOBALS),
    ]
    if unknown and unknown[0].casefold() == "alldifferent":
        raise InputError("AllDifferent is learned from the relation x != y, so name that")
    if unknown:
        raise InputError(
            f"{unknown[0][:40]} is unknown; a relation is written over x, y, z, w and the positions i, j"
        )
    value = (grounder.condition if tree.op in ("and", "or") else grounder.value)(tree, Turns())
    return unrolled(symbolic(value, codes), 1, {code: name for name, code in codes.items()})[0]


def parse_relation(text: str, codes: Codes) -> Term:
    """Read a condition over the slots."""
    with about("relation", text):
        relation = parse_term(text, codes)
        used = {part.value for part in walk(relation) if part.op in ("cell", "position")}
        if used and not is_condition(relation):
            raise InputError("it is not a condition; compare it with something")
        if not used or len(used) != arity(relation):
            raise InputError("it must use x, then y, z and w, without skipping one")
        return relation


def fits(relation: Term, named: Sequence[bool]) -> bool:
    """Whether the slots that hold names are only tested for equality, with other names."""
    with suppress(InputError):
        return bool(sorts(relation, np.array(named)))
    return False

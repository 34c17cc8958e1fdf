"""A rule in words: its kind's sentence, or else its statement with its loops."""

from conacq.formulas.algebra import negated
from conacq.formulas.printing import plainly
from conacq.formulas.term import MIRRORED, Term, node, split
from conacq.kinds import ALL_DIFFERENT, KINDS
from conacq.kinds.wording import loops_in_words
from conacq.problems.places import one_line
from conacq.problems.selections import Selection
from conacq.problems.space import Space

_CHAINS = {
    "==": "all equal",
    "<": "strictly increasing",
    "<=": "non-decreasing",
    ">": "strictly decreasing",
    ">=": "non-increasing",
}


def sentence(rule: Term, space: Space) -> str:
    """It is made from the formula, so it is true of it."""
    statement, clauses = split(rule)
    kinds = (ALL_DIFFERENT, *(kind for own in KINDS.values() for kind in own))
    said = space.sentence(rule) or next(filter(None, (kind.sentence(rule, space) for kind in kinds)), None)
    said = said or _chain(rule, space)
    return one_line(said or f"{_stated(statement)} {loops_in_words(rule, clauses, space)}".strip())


def _stated(statement: Term) -> str:
    match statement:
        case Term("or", (Term("!=" | "not in") as premise, then)):
            return f"if {plainly(negated(premise))} then {plainly(then)}"
        case Term("or", parts) if all(part.op == "!=" for part in parts):
            return f"never {' and '.join(plainly(negated(part)) for part in parts)}"
        case Term("==" | "!=", sides):
            # A distance that is compared with that from a cell to itself says only whether two cells are equal.
            for own, idle in (map(_ends, sides), map(_ends, sides[::-1])):
                if own and idle and idle[0] == idle[1]:
                    return plainly(node(statement.op, *own))
    return plainly(statement)


def _ends(term: Term) -> tuple[Term, ...]:
    """The two sides of a difference or a distance."""
    inner = term.args[0] if term.op == "abs" else term
    return inner.args if inner.op == "-" else ()


def _chain(rule: Term, space: Space) -> str | None:
    """Such as "v is strictly increasing", if a rule links each cell of some lines to the next."""
    statement, clauses = split(rule)
    if statement.op not in _CHAINS or not clauses:
        return None
    pairs = Selection(space, statement.args, clauses, "", 0)
    if pairs.count < 2 or not all(side.op == "index" for side in statement.args) or not pairs.is_of_cells:
        return None
    for op, links in (
        (statement.op, set(pairs.groups)),
        (MIRRORED[statement.op], {own[::-1] for own in pairs.groups}),
    ):
        for selection in (each for each in space.selections if each.shape in ("whole", "slice")):
            if links == {group[k : k + 2] for group in selection.groups for k in range(len(group) - 1)}:
                return f"{selection.phrase} is {_CHAINS[op]}"
    return None

"""What is known before any example: the variables, and the language that the model is written in."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.arrays import unrolled
from conacq.formulas.globals import GLOBALS
from conacq.formulas.grounding import Grounder, Turns
from conacq.formulas.parsing import about, parse
from conacq.formulas.printing import printed
from conacq.formulas.term import POSITIONS, SLOTS, Term, arity, is_condition, names, node, walk
from conacq.formulas.values import Codes, symbolic
from conacq.kinds import KINDS
from conacq.kinds.kind import Kind
from conacq.problems import places
from conacq.problems.constraint import Constraint
from conacq.problems.instance import listed
from conacq.problems.space import Space
from conacq.problems.variables import Cell, Variable
from conacq.rules.rule import Rule, grounded

DEFAULT = "default"
COMPARISONS = ("x == y", "x != y", "x < y", "x <= y", "x > y", "x >= y")
_LEAVES = {name: Term("cell", (), np.array([place])) for place, name in enumerate(SLOTS)}
_LEAVES |= {name: Term("position", (), np.array([place])) for place, name in enumerate(POSITIONS)}


def parse_term(text: str, codes: Codes) -> Term:
    """Read a term over the slots. `codes` gives the code of each name that is a value."""
    tree, grounder = parse(text, limits.EXPRESSION_LENGTH), Grounder(codes, _LEAVES.get)
    unknown = sorted(names(tree, "ref") - _LEAVES.keys()) + [k.op for k in walk(tree) if k.op in GLOBALS]
    if unknown and unknown[0].casefold() == "alldifferent":
        raise InputError("AllDifferent is learned from the relation x != y, so name that")
    if unknown:
        advice = "a relation is written over x, y, z, w and the positions i, j"
        raise InputError(f"{unknown[0][:40]} is unknown; {advice}")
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


class Problem(Space):
    """The variables, and what the learner may say about them. It is never changed, so it can be reused.

    Parameters
    ----------
    variables
        The scalars and arrays.
    language
        Relations over ``x, y, z, w`` and the positions ``i, j``, and names of kinds, such as ``"Sum"``.
        Leave it out for the broad default language, or list ``"default"`` to add to that.
    known
        Formulas that hold for sure, such as ``"start < end"`` or ``"AllDifferent(grid[i, :]) for i in
        range(9)"``.
    groups
        Sets of cells to try besides the rows, columns and other regular ones, such as ``"grid[0:2, 1:4]"``
        or ``["a", "b", "c"]``.
    scopes
        If given, a constraint is considered only if its cells lie within one of these sets.
    data
        Numbers, lists and records that rules may use by name, such as durations, capacities and edges.
    """

    language: tuple[str, ...] | None = ()
    relations: tuple[Term, ...] = ()
    scopes: tuple[tuple[Cell, ...], ...] | None = None
    stated: tuple[Rule | Constraint, ...] = ()
    known: tuple[Constraint, ...] = ()

    def __init__(
        self,
        variables: Iterable[Variable],
        language: Iterable[str] | None = None,
        *,
        known: Iterable[str | Rule | Constraint] = (),
        groups: Iterable[str | Sequence[str | Cell]] = (),
        scopes: Iterable[str | Sequence[str | Cell]] | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(variables, data)
        self.language = None if language is None else listed("language", language)
        self.broad = self.language is None or DEFAULT in self.language
        named = [text for text in self.language or () if text != DEFAULT]
        words = {kind.name: word for word, kinds in KINDS.items() for kind in kinds}
        words |= {word: word for word in KINDS}
        chosen = {words[text] for text in named if isinstance(text, str) and text in words}
        self.words = tuple(word for word in KINDS if self.broad or word in chosen)
        relations = (text for text in named if not isinstance(text, str) or text not in words)
        self.relations = tuple(parse_relation(text, self.codes) for text in relations)
        self.groups = tuple(map(self.cells_in, listed("groups", groups)))
        self.scopes = None if scopes is None else tuple(map(self.cells_in, listed("scopes", scopes)))
        self.stated = tuple(part for each in listed("known", known) for part in self._stated(each))
        self.known = grounded(self.stated)

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of rule in the language."""
        return [kind for word in self.words for kind in KINDS[word]]

    def changed(self, **arguments: Any) -> "Problem":
        """The problem that is made with some other arguments."""
        own = {name: getattr(self, name) for name in ("variables", "language", "groups", "scopes", "data")}
        own["known"] = self.stated
        return Problem(**own | arguments)

    def knowing(self, rules: Iterable[Rule]) -> "Problem":
        """The same problem with more known constraints."""
        return self.changed(known=[*self.stated, *rules])

    def goals(self, rules: Sequence[Rule]) -> list[Rule]:
        """Soft rules that a good solution keeps besides a model's `rules`. Only a subclass has any."""
        return []

    def trials(self, rule: Rule, premises: Sequence[Rule]) -> Iterable[tuple[Rule, Sequence[Rule]]]:
        """What must be shown for some premises to entail a rule. A subclass may give smaller problems."""
        return [(rule, premises)]

    def place(self, cells: Sequence[int]) -> str:
        """Where some cells are, in words."""
        return str(places.place(self.cells[index] for index in cells))

    def holding(self, cells: Mapping[int, Sequence[int]]) -> list[str]:
        """That each of some cells holds one of some codes, in words."""
        found = []
        for index, codes in cells.items():
            cell = self.cells[index]
            values = (str(cell.variable.written(self.value(cell, code))) for code in codes)
            found.append(f"{cell} is {places.listed(values, 'or')}")
        return found

    def cells_in(self, texts: str | Sequence[str | Cell]) -> tuple[Cell, ...]:
        """The cells of ``"grid[0, :]"``, ``"a, b"`` or a list of such texts, each once."""
        if not isinstance(texts, str | list | tuple):
            raise InputError(f"cells are written as text or a list of texts, not {texts!r}")
        by_label, found = {cell.label: cell for cell in self.cells}, list[Cell]()
        for text in [texts] if isinstance(texts, str) else texts:
            with about("cells", text):
                label = text.label if isinstance(text, Cell) else text
                is_label = isinstance(label, str) and label in by_label
                found += [by_label[label]] if is_label else self._cells_in(label)
        if not found:
            raise InputError(f"{texts!r} holds no cell")
        return tuple(dict.fromkeys(found))

    def _cells_in(self, text: str) -> list[Cell]:
        is_name = any(text == variable.name for variable in self.variables)
        (term,) = self.resolved(node("domain", text if is_name else parse(text))).args
        grounder = self.grounder()
        rows, _, items = grounder.flat(grounder.value(term, Turns()), 1).spread(1)
        if len(rows) and not (isinstance(items, Term) and items.op == "cell"):
            raise InputError(f"{printed(term)[:40]} is not a variable of the problem")
        return [self.cells[index] for index in items.value.tolist()] if len(rows) else []

    def constraint(self, formula: str) -> Constraint:
        """The one constraint of a formula."""
        found = Rule.read(formula, self).constraints
        if len(found) != 1:
            raise InputError(f"{formula[:80]!r} is {len(found)} constraints, where one is needed")
        return found[0]

    def _stated(self, known: str | Rule | Constraint) -> Sequence[Rule | Constraint]:
        """A formula stays whole unless it is a plain single constraint, which may join others in a rule."""
        if isinstance(known, Constraint):
            return [known]
        rule = Rule.read(known.term if isinstance(known, Rule) else known, self)
        if any(part.op == "for" or (part.op == "ref" and part.text in self.data) for part in walk(rule.term)):
            return [rule]
        is_short = all(len(each.formula) <= 2 * len(rule.formula) for each in rule.constraints)
        return rule.constraints if is_short else [rule]

    def __eq__(self, other: object) -> bool:
        stated = attrgetter("variables", "language", "known", "groups", "scopes", "data")
        return self is other or (isinstance(other, Problem) and stated(self) == stated(other))

    def __hash__(self) -> int:
        return hash(self.variables)

    def __repr__(self) -> str:
        return f"Problem({', '.join(variable.name for variable in self.variables)})"

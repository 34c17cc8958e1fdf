"""What is known before any example: the variables, and the language that the model is written in."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from conacq.errors import InputError
from conacq.formulas.grounding import Turns
from conacq.formulas.parsing import about, parse
from conacq.formulas.printing import printed
from conacq.formulas.term import Term, names, node, walk
from conacq.kinds import KINDS
from conacq.kinds.kind import Kind
from conacq.problems import places
from conacq.problems.constraint import Constraint
from conacq.problems.instance import listed
from conacq.problems.space import Space
from conacq.problems.variables import Cell, Variable
from conacq.rules.relations import parse_relation
from conacq.rules.rule import Rule, grounded

DEFAULT = "default"
COMPARISONS = ("x == y", "x != y", "x < y", "x <= y", "x > y", "x >= y")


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
        words = {kind.name: word for word, kinds in KINDS.items() for kind in kinds} | {
            word: word for word in KINDS
        }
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

    def knowing(self, rules: Iterable[Rule]) -> "Problem":
        """The same problem with more known constraints."""
        known = [*self.stated, *rules]
        return Problem(
            self.variables, self.language, known=known, groups=self.groups, scopes=self.scopes, data=self.data
        )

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
        return [
            f"{cell} is {places.listed((str(cell.variable.written(self.value(cell, k))) for k in own), 'or')}"
            for cell, own in zip(map(self.cells.__getitem__, cells), cells.values(), strict=True)
        ]

    def cells_in(self, texts: str | Sequence[str | Cell]) -> tuple[Cell, ...]:
        """The cells of ``"grid[0, :]"``, ``"a, b"`` or a list of such texts, each once."""
        if not isinstance(texts, str | list | tuple):
            raise InputError(f"cells are written as text or a list of texts, not {texts!r}")
        by_label, found = {cell.label: cell for cell in self.cells}, list[Cell]()
        for text in [texts] if isinstance(texts, str) else texts:
            with about("cells", text):
                is_cell = isinstance(text, Cell) or (isinstance(text, str) and text in by_label)
                found += (
                    [by_label[str(text)]]
                    if is_cell
                    else self._cells_in(str(text) if isinstance(text, Cell) else text)
                )
        if not found:
            raise InputError(f"{texts!r} holds no cell")
        return tuple(dict.fromkeys(found))

    def _cells_in(self, text: str) -> list[Cell]:
        is_name = any(text == variable.name for variable in self.variables)
        term, grounder = (
            self.resolved(node("domain", text if is_name else parse(text))).args[0],
            self.grounder(),
        )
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
        is_plain = not any(part.op == "for" for part in walk(rule.term)) and names(
            rule.term, "ref"
        ).isdisjoint(self.data)
        is_short = is_plain and all(len(each.formula) <= 2 * len(rule.formula) for each in rule.constraints)
        return rule.constraints if is_short else [rule]

    def __eq__(self, other: object) -> bool:
        stated = attrgetter("variables", "language", "known", "groups", "scopes", "data")
        return self is other or (isinstance(other, Problem) and stated(self) == stated(other))

    def __hash__(self) -> int:
        return hash(self.variables)

    def __repr__(self) -> str:
        return f"Problem({', '.join(variable.name for variable in self.variables)})"

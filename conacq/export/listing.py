"""Rules as the sections of a listing. One that a target cannot state with its loops is written out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from conacq.errors import InputError
from conacq.export.calls import GlobalLowering
from conacq.export.spelling import Spelling, need
from conacq.export.translation import Translator
from conacq.formulas.algebra import folded
from conacq.formulas.arrays import cells_of, unrolled
from conacq.formulas.definitions import by_windows, expanded, rewrite_divisions
from conacq.formulas.printing import printed
from conacq.formulas.term import CONSTANTS, Term, constant, is_condition, joined, node, rewrite, split, walk
from conacq.problems.constraint import Constraint
from conacq.problems.places import one_line
from conacq.problems.sizes import Expressions, Sizes
from conacq.problems.space import Space
from conacq.rules.carrying import doubts, general_form
from conacq.rules.criterion import Criterion
from conacq.rules.lifting import Lifted
from conacq.rules.rule import Rule, never


class Listing(Translator):
    """With the sizes `seen`, the rules take their general form, and none can be written out.

    `sections` has the comments and the lines of each rule, and `mentioned` the cells that are surely in them.
    With a criterion, `objective` is the text of its term, and `sense` says what to do with that.
    """

    def __init__(
        self,
        problem: Space,
        rules: Sequence[Rule],
        forms: Mapping[str, str],
        seen: Sequence[Sizes] = (),
        criterion: Criterion | None = None,
    ) -> None:
        lifted = {rule: general_form(rule, Expressions(seen)) for rule in rules if seen}
        formulas = [problem.meaning(general.term) for general in lifted.values()]
        formulas += [problem.meaning(criterion.term)] if criterion else []
        super().__init__(Spelling(problem, forms, formulas if seen else None))
        self.sense, self.objective = (criterion.sense, self._objective(criterion)) if criterion else ("", "")
        self.mentioned: set[int] = set()
        sections = (self._general(k, lifted[k], seen) if seen else ([str(k)], self._rule(k)) for k in rules)
        self.sections = [(comments, lines) for comments, lines in sections if lines]

    def body(self) -> Iterator[str]:
        """The lines of all the rules, each under its comments."""
        for comments, lines in self.sections:
            yield from ["", *(self.forms["comment"].format(one_line(text)) for text in comments), *lines]

    def required(self, formula: Term, cells: Sequence[int] = ()) -> list[str]:
        """The lines of a formula over some `cells`. Raises `InputError` if the target cannot state it."""
        statement, clauses = split(formula)
        inner, loops = GlobalLowering(self.spelling).loops(clauses)
        lines = self.lines(inner.stated(statement), loops)
        # CPMpy drops the rest of a conjunction or a disjunction that a constant decides.
        if not any(word in line for word in ("cp.all(", "cp.any(", *self.functions) for line in lines):
            self.mentioned.update(cells)
        return lines

    def _objective(self, criterion: Criterion) -> str:
        """The term with its loops or, failing that, written out in nothing but operators."""
        problem, lowering = self.problem, GlobalLowering(self.spelling)
        with suppress(InputError):
            need("for" in self.forms)
            return self.text(lowering.plain(problem.meaning(criterion.term)))
        if self.spelling.is_open:
            raise InputError(
                f"the term to {criterion.sense} cannot be exported with parameters, since the target can "
                "state it only cell by cell. Export each instance without them"
            )
        ground = rewrite(rewrite(unrolled(criterion.tree, 1, problem.values)[0], self._known), _in_operators)
        return self.text(lowering.plain(self._portable(ground).statement))

    def _general(self, rule: Rule, general: Lifted, seen: Sequence[Sizes]) -> tuple[list[str], list[str]]:
        """A sentence has the numbers of one instance, so the formula is the comment."""
        try:
            if general.particular:
                raise InputError("it is about particular cells")
            lines = self.required(self.problem.meaning(general.term))
        except InputError as error:
            advice = "Export each instance without them"
            raise InputError(f'"{rule}" cannot be exported with parameters: {error}. {advice}') from None
        return [printed(general.term), *doubts(rule, general, seen)], lines

    def _rule(self, rule: Rule) -> list[str]:
        if not (count := rule.grounding.turns.count):
            return []
        with suppress(InputError):
            need("for" in self.forms)
            formula = self.problem.meaning(rule.term)
            # A loop cannot leave out the turns that lie wholly in the past, so those must hold.
            both = node("all", [formula, by_windows(formula)])
            need(not self.problem.past or not GlobalLowering(self.spelling).always("not both", both=both))
            # A constant condition may decide a statement, whose cells are then left out of it.
            is_sure = all(part.op != "bool" for part in walk(rule.expansion))
            return self.required(formula, cells_of(rule.expansion, count).ravel().tolist() if is_sure else [])
        conditions = unrolled(rule.total, count, self.problem.values)
        return list(dict.fromkeys(line for each in conditions for line in self._ground(each)))

    def _ground(self, condition: Term, is_last: bool = False) -> list[str]:
        """One constraint with its globals or, as the last resort, in nothing but operators."""
        condition = rewrite(condition, self._known)
        if condition.op in CONSTANTS:
            return [] if condition.value else self.required(never(self.problem).statement)
        if condition.op == "and":
            return [line for part in condition.args for line in self._ground(part, is_last)]
        constraint = self._portable(condition)
        try:
            is_sure = constraint.is_relation or "for" not in self.forms  # A definition may skip a cell.
            return self.required(constraint.statement, [cell.index for cell in constraint.cells if is_sure])
        except InputError:
            if is_last:
                raise
        return self._ground(rewrite(condition, _in_operators), is_last=True)

    def _portable(self, ground: Term) -> Constraint:
        """A ground term on its cells, with divisions that every target reads as Python does."""
        term = rewrite(rewrite_divisions(ground, self.problem.ends), self._known)
        return Constraint.of(term, self.problem.cells)

    def _known(self, part: Term) -> Term:
        """A cell of the past is a constant, and a solver may expect no constant among conditions."""
        if part.op == "cell" and part.value >= self.problem.own_size:
            return self.problem.constant(self.problem.values[self.problem.ends.item(0, part.value)])
        if part.op in ("and", "or") and constant(part.op == "or") in part.args:
            return constant(part.op == "or")
        return folded(part)


def _in_operators(part: Term) -> Term:
    match part:
        case Term("element", (Term("list", (first, second, *_)), key)) if is_condition(key):
            # CPMpy fails on a product with the test whether a condition equals 2.
            return node("if", key, second, first)
        case Term("element", (items, key)):
            return joined("+", [node("*", node("==", key, k), item) for k, item in enumerate(items.args)])
        case Term("in" | "not in" as op, (item, among)):
            tests = [node("==" if op == "in" else "!=", item, each) for each in among.args]
            return joined("or" if op == "in" else "and", tests)
    return rewrite(definition, _in_operators) if (definition := expanded(part)) else part

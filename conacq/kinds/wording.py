"""The parts of a rule in words, from which a kind makes its sentence."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.formulas.algebra import Bounds, bounds_on, plus
from conacq.formulas.globals import Global, Predicate, Sort
from conacq.formulas.printing import plainly
from conacq.formulas.term import Term, names, node, split, walk
from conacq.problems.places import Place, listed, place
from conacq.problems.selections import Group, Selection
from conacq.problems.space import Space

MOST_EXCEPTIONS = 4


class Wording(NamedTuple):
    """`subject` names the cells of all its constraints, and `loops` has those that it leaves unsaid.

    `call` is the global as it is written. A missing bound is None.
    """

    subject: Place
    parameters: Sequence[str]
    low: str | None
    high: str | None
    loops: str
    call: Term
    space: Space

    @property
    def place(self) -> str:
        """The subject, for the middle of a sentence."""
        return str(self.subject).removesuffix(",")

    @property
    def amount(self) -> str:
        """The bounds in words, such as "at most 3"."""
        return amount(self.low, self.high)


def amount(low: object, high: object) -> str:
    """Such as "at most 3" or "between 1 and 4". A missing bound is None."""
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"between {low} and {high}"


def few(exceptions: int, among: int) -> bool:
    """Whether "all but these" reads better than naming the rest."""
    return exceptions <= min(MOST_EXCEPTIONS, among // 3)


def wording_of(called: Global, rule: Term, space: Space) -> Wording | None:
    """The parts of a rule that asserts a global condition, or bounds a global measure."""
    statement, clauses = split(rule)
    if isinstance(called, Predicate):
        bounds = Bounds(statement) if statement.op == called.name else None
    else:
        bounds = bounds_on(statement, lambda term: term.op == called.name)
    if bounds is None:
        return None
    call, count = bounds.measure, len(bounds.measure.args) - len(called.parameters)
    cells, ends = call.args[:count], [end for end in bounds[1:] if end]
    groups = Selection(space, cells, clauses, "", 0)
    parameters, varying, rest = [], set[str]().union(*map(names, ends)), list(clauses)
    for argument, sort in zip(call.args[count:], called.parameters.values(), strict=True):
        own = [each for each in clauses if each.op == "loop" and each.args[0] == argument]
        others = [*ends, *cells, *(each for each in clauses if each not in own)]
        if own and not any(argument in walk(other) for other in others) and not names(own[0].args[1]):
            parameters.append(_each_value(Selection(space, (), tuple(own), "", 0), groups))
            rest.remove(own[0])
        elif sort is Sort.NUMBERS and (name := _for_each_cell(argument, cells, space)):
            parameters.append(name)
        else:
            parameters.append(_values(argument, "{}" if sort is Sort.VALUES else "[]"))
            varying |= names(argument)
    subject = None if varying or len(called.parts) > 1 else subject_of(groups, called.ordered)
    loops = "" if subject or not rest else f", {loops_in_words(rule, rest, space)}"
    subject = subject or Place(listed(map(plainly, cells)), plural=count > 1)
    low, high = (end and plainly(end) for end in bounds[1:])
    return Wording(subject, parameters, low, high, loops, call, space)


def subject_of(groups: Selection, ordered: bool) -> Place | None:
    """The name of all the groups of a selection, if they have one. It names cells in the problem's order."""
    space, stated = groups.instance, set[Group]()
    assert isinstance(space, Space)
    if not groups.is_of_cells:
        return None
    for group in groups.groups:
        if ordered and list(group) != sorted(group):
            return None
        stated.add(tuple(sorted(group)))
    if len(stated) < 2:
        return place(space.cells[index] for index in stated.pop())
    for selection in (each for each in space.selections if 0 <= each.count - len(stated) <= MOST_EXCEPTIONS):
        missing = [group for group in selection.groups if group not in stated]
        if selection.count - len(missing) == len(stated) and few(len(missing), selection.count):
            parts = [place(space.cells[index] for index in group).part for group in missing]
            exceptions = f", except {listed(parts)}," if missing else ""
            return Place(selection.phrase + exceptions, plural=selection.shape == "window")
    return None


def _for_each_cell(argument: Term, cells: Sequence[Term], space: Space) -> str | None:
    """A short name for numbers that go with some cells: their one value, or the data that is picked as they are."""
    item, clauses = split(argument)
    if item.op == "int":
        return plainly(item)
    fields = f".{item.text}" if item.op == "field" else ""
    item = item.args[0] if fields else item
    if fields and len(clauses) == 1 and clauses[0].args[0] == item and clauses[0].args[1].op == "ref":
        return clauses[0].args[1].text + fields
    cell, others = split(cells[0])
    is_alike = item.op == cell.op == "index" and (item.args[1:], clauses) == (cell.args[1:], others)
    return (
        item.args[0].text + fields
        if is_alike and len(cells) == 1 and item.args[0].text in space.data
        else None
    )


def _values(argument: Term, brackets: str) -> str:
    if argument.op == "list":
        return ", ".join(_values(item, brackets) for item in argument.args).join(brackets)
    return argument.text if argument.op == "text" else plainly(argument)


def _each_value(turns: Selection, groups: Selection) -> str:
    values = np.ravel(next(iter(turns.loops.values()), [])).tolist()
    others = [str(value) for value in groups.values if value not in values] if groups.is_of_cells else values
    if not few(len(others), len(values) + len(others)):
        return f"each of {listed(map(str, values))}"
    return f"each value except {listed(others)}" if others else "each value"


def loops_in_words(rule: Term, shown: Sequence[Term], space: Space) -> str:
    """Some of a rule's clauses. A loop that runs as far as the arrays allow is "for all"."""
    whole, parts = [], []
    for clause in (clause for clause in shown if clause.op == "loop"):
        target, source = clause.args
        name = ", ".join(map(plainly, target.args)).join("()") if target.args else target.text
        match source:
            case Term("range", (_,)) if _is_last(rule, clause, space):
                whole.append(name)
            case Term("range", (Term("+", (start, Term("int", _, 1))), _)) if _is_last(rule, clause, space):
                parts.append(f"for all {name} > {plainly(start)}")
            case Term("combinations", (Term("flat", (cells,)) | cells, _)):
                parts.append(f"for any {' before '.join(map(plainly, target.args))} in {plainly(cells)}")
            case Term("enumerate", (Term("list") as items,)) if len(target.args) == 2:
                index, item = map(plainly, target.args)
                parts.append(f"for {item} in {plainly(items)[1:-1]} and its index {index}")
            case Term("list", items) if all(item.op == "list" for item in items):
                parts.append(f"for {name} in {', '.join(f'({plainly(item)[1:-1]})' for item in items)}")
            case _:
                parts.append(
                    f"for {name} in {plainly(source)[1:-1] if source.op == 'list' else plainly(source)}"
                )
    text = " and ".join([f"for all {', '.join(whole)}"] * bool(whole) + parts).replace(" and for all ", ", ")
    tests = [plainly(clause.args[0]) for clause in shown if clause.op == "guard"]
    return f"{text} where {' and '.join(tests)}".strip() if tests else text


def _is_last(rule: Term, clause: Term, space: Space) -> bool:
    """Whether one more turn of a loop over a range would leave an array."""
    (statement, clauses), (target, source) = split(rule), clause.args
    keys = [key for part in walk(statement) if part.op == "index" for key in part.args[1:]]
    loops = [each for each in clauses if each.op == "loop"]
    outer = {each.args[0] for each in loops} - {target}
    if any(target in walk(key) and outer & set(walk(key)) and key.op != "index" for key in keys):
        return False
    longer = node("loop", target, node("range", *source.args[:-1], plus(source.args[-1], 1)))
    grounder = space.grounder()
    with suppress(InputError):
        grounder.value(statement, grounder.turns([longer if each == clause else each for each in loops])[0])
        return False
    return True

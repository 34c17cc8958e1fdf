"""A rule in words: the sentence of its global, or else its statement with its loops.

The template of a global may use the name of each of its parts and parameters, and these fields:

======================  ===================================================================================
cells, place, where     All the groups, such as "each row of grid": before a verb, elsewhere, and with "in".
s, is                   What a verb needs to agree with `cells`.
amount, number, times   The bounds, such as "exactly 1", "1" and "exactly once".
term, within            Only if the items are one term on each cell of some groups: that term and the groups.
======================  ===================================================================================
"""

from collections.abc import Sequence
from itertools import pairwise

from conacq.errors import InputError
from conacq.formulas.algebra import Bounds, bounds_on, negated
from conacq.formulas.definitions import is_global
from conacq.formulas.globals import GLOBALS, Sort
from conacq.formulas.grounding import Turns
from conacq.formulas.printing import plainly
from conacq.formulas.term import MIRRORED, Term, constant, is_condition, names, over, replace, split, walk
from conacq.kinds.measure import Measure, says_duration
from conacq.problems.places import NounPhrase, amount, few, listed, one_line, place
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import consecutive_slices, paired_slices

_CHAINS = {"==": "all equal", "<": "strictly increasing", "<=": "non-decreasing"}
_CHAINS |= {">": "strictly decreasing", ">=": "non-increasing"}
_TIMES = {f"{word} 1": f"{word} once" for word in ("at most", "at least", "exactly")}
_TIMES |= {"at most 0": "nowhere", "exactly 0": "nowhere"}


def sentence(rule: Term, space: Space) -> str:
    """A rule in words. They are made from its formula, and so are true of it."""
    statement, clauses = split(rule)
    said = space.sentence(rule) or _of_global(rule, space) or _of_chain(rule, space)
    return one_line(said or f"{_stated(statement)} {_loops(rule, clauses, space)}".strip())


def _stated(statement: Term) -> str:
    match statement:
        case Term("or", (*premises, then)) if all(each.op in ("!=", "not in") for each in premises):
            return f"if {' and '.join(plainly(negated(each)) for each in premises)} then {plainly(then)}"
        case Term("==" | "!=", sides):
            # A distance that is compared with that from a cell to itself says only whether two cells agree.
            ends = [side.args[0] if side.op == "abs" else side for side in sides]
            for own, idle in (ends, ends[::-1]):
                if own.op == idle.op == "-" and idle.args[0] == idle.args[1]:
                    return plainly(Term(statement.op, own.args))
    return plainly(statement)


def _of_chain(rule: Term, space: Space) -> str | None:
    """Such as "v is strictly increasing", if a rule links each cell of some lines to the next."""
    statement, clauses = split(rule)
    match statement:
        case Term("<=", (Term("+", (first, Term("index", (lengths, *keys)))), second)):
            is_own = says_duration(lengths.text) and lengths.text in space.data and first.args[1:] == (*keys,)
            if is_own and (lines := _linked((first, second), clauses, space)):
                return f"In {lines}, a task ends before the next one starts"
        case Term(op, sides) if op in _CHAINS:
            for cells, order in ((sides, op), (sides[::-1], MIRRORED[op])):
                if lines := _linked(cells, clauses, space):
                    return f"{lines} is {_CHAINS[order]}"
    return None


def _linked(cells: tuple[Term, ...], clauses: tuple[Term, ...], space: Space) -> str | None:
    """The name of the lines in which two cells are each cell and the next."""
    links = Selection(space, cells, clauses)
    if all(cell.op == "index" for cell in cells) and links.count > 1 and links.is_of_cells:
        for lines in (each for each in space.selections if each.shape in ("whole", "slice")):
            if set(links.groups) == {link for group in lines.groups for link in pairwise(group)}:
                return lines.phrase
    return None


def _of_global(rule: Term, space: Space) -> str | None:
    """The sentence of a rule that asserts a global condition, or bounds a global measure."""
    statement, clauses = split(rule)
    bounds = Bounds(statement) if is_global(statement) else bounds_on(statement, is_global)
    if bounds is None or is_condition(bounds.measure) != is_global(statement):
        return None
    call, called = bounds.measure, GLOBALS[bounds.measure.op]
    if not isinstance(called, Measure):
        return None
    named = called.named(call.args)
    cells = tuple(named[part] for part in called.parts)
    groups = Selection(space, cells, clauses)
    words = dict(zip(called.parts, map(plainly, cells), strict=True))
    unsaid = list(clauses)
    varying = names(constant([end for end in bounds[1:] if end]))
    for name, sort in called.parameters.items():
        argument = named[name]
        own = [each for each in clauses if each.op == "loop" and each.args[0] == argument]
        if own and not names(own[0].args[1]) and list(walk(rule)).count(argument) == 2:
            words[name] = _each_value(own[0], groups)
            unsaid.remove(own[0])
        elif sort is Sort.NUMBERS and (short := _for_each_cell(argument, cells, space)):
            words[name] = short
        else:
            words[name] = _values(argument) if sort is Sort.VALUES else plainly(argument)
            varying |= names(argument)
    subject = None if varying else _name(groups, called.ordered, space)
    words |= _subject(subject or _written(cells, groups), space) | _bounds(bounds)
    if not varying and not subject:
        words |= _term_within(cells[0], clauses, space)
    said = (template := called.template(words)).format_map(words)
    if said and unsaid and not subject and "{within}" not in template:
        return f"{said}, {_loops(rule, unsaid, space)}"
    return said


def _term_within(items: Term, clauses: tuple[Term, ...], space: Space) -> dict[str, str]:
    match items:
        case Term("for", (term, Term("loop", (cell, cells)))) if not names(term, "ref"):
            groups = _name(Selection(space, (cells,), clauses), False, space)
            if groups and names(term) == {cell.text}:
                return {"term": plainly(term), "within": str(groups).removesuffix(",")}
    return {}


def _bounds(bounds: Bounds) -> dict[str, str]:
    text = amount(*(end and plainly(end) for end in bounds[1:]))
    times = _TIMES.get(text, f"{text} times")
    return {"amount": text, "number": text.removeprefix("exactly "), "times": times}


def _subject(cells: NounPhrase, space: Space) -> dict[str, str]:
    text = str(cells).removesuffix(",")
    array, _, shared = text.removeprefix("each group of ").partition(" with the same ")
    # The variable needs no mention if no other could be meant.
    is_alone = sum(bool(each.shape) and not each.named and len(each.codes) > 2 for each in space.arrays) == 1
    owner = "" if is_alone else f"of {array} "
    where = f"{owner}on the same {shared}" if shared else f"in {text}"
    verbs = {"s": "", "is": "are"} if cells.plural else {"s": "s", "is": "is"}
    return {"cells": str(cells), "place": text, "where": where, **verbs}


def _written(cells: Sequence[Term], groups: Selection) -> NounPhrase:
    """The formula of some cells or terms, as a subject."""
    if len(cells) > 1 or groups.is_of_cells:
        return NounPhrase(listed(map(plainly, cells)), plural=len(cells) > 1)
    return NounPhrase(f"the values {_items(cells[0])}", plural=True)


def _name(groups: Selection, ordered: bool, space: Space) -> NounPhrase | None:
    """The name of all the groups of a selection, if they have one. It names cells in the problem's order."""
    if not groups.is_of_cells:
        return None
    stated = {group if ordered else tuple(sorted(group)) for group in groups.groups}
    is_single = len(groups.arguments) == 1
    if len(stated) == 1:
        (group,) = stated
        return place(space.cells[k] for k in group) if is_single and list(group) == sorted(group) else None
    for selection in space.selections if is_single else [*consecutive_slices(space), *paired_slices(space)]:
        if selection.count >= len(stated) and few(selection.count - len(stated), selection.count):
            missing = [group for group in selection.groups if group not in stated]
            if selection.count - len(missing) == len(stated):
                parts = listed(place(space.cells[k] for k in group).part for group in missing)
                exceptions = f", except {parts}," if missing else ""
                return NounPhrase(selection.phrase + exceptions, plural=selection.phrase.startswith("any "))
    return None


def _for_each_cell(numbers: Term, cells: Sequence[Term], space: Space) -> str | None:
    """A short name for the numbers of some cells: their one value, or data that is picked as they are."""
    item, clauses = split(numbers)
    if item.op == "int":
        return plainly(item)
    field = f".{item.text}" if item.op == "field" else ""
    item = item.args[0] if field else item
    if field and len(clauses) == 1 and clauses[0].args[0] == item and clauses[0].args[1].op == "ref":
        return clauses[0].args[1].text + field
    if item.op != "index" or len(cells) > 1 or (data := item.args[0].text) not in space.data:
        return None
    cell, others = split(cells[0])
    is_alike = cell.op == "index" and item.args[1:] == cell.args[1:] and clauses == others
    return data + field if is_alike else None


def _values(values: Term) -> str:
    if values.op == "list":
        return listed(map(_values, values.args), "or")
    return values.text if values.op == "text" else plainly(values)


def _each_value(clause: Term, groups: Selection) -> str:
    turns = Selection(groups.instance, (), (clause,)).loops
    values = [str(value) for own in turns.values() for value in own.tolist()]
    others = [str(k) for k in groups.values if str(k) not in values] if groups.is_of_cells else values
    if not few(len(others), len(values) + len(others)):
        return f"each of {listed(values)}"
    return f"each value except {listed(others)}" if others else "each value"


def _loops(rule: Term, shown: Sequence[Term], space: Space) -> str:
    """Some of a rule's clauses. A loop that runs as far as the arrays allow is "for all"."""
    whole, parts = [], []
    for target, source in (clause.args for clause in shown if clause.op == "loop"):
        name = f"({_items(target)})" if target.args else target.text
        is_whole = source.op == "range" and _leaves_array(rule, target, source.args[-1], space)
        match source:
            case Term("range", (_,)) if is_whole:
                whole.append(name)
            case Term("range", (Term("+", (start, Term("int", _, 1))), _)) if is_whole:
                parts.append(f"for all {name} > {plainly(start)}")
            case Term("combinations", (Term("flat", (cells,)) | cells, _)):
                parts.append(f"for any {' before '.join(map(plainly, target.args))} in {plainly(cells)}")
            case Term("enumerate", (Term("list") as items,)) if len(target.args) == 2:
                index, item = map(plainly, target.args)
                parts.append(f"for {item} in {_items(items)} and its index {index}")
            case _:
                parts.append(f"for {name} in {_items(source)}")
    if whole:
        parts.insert(0, f"for all {', '.join(whole)}")
    text = " and ".join(parts).replace(" and for all ", ", ")
    tests = [plainly(clause.args[0]) for clause in shown if clause.op == "guard"]
    return f"{text} where {' and '.join(tests)}".strip() if tests else text


def _items(term: Term) -> str:
    """A list without its brackets, and with round ones for the lists in it."""
    if term.op != "list":
        return plainly(term)
    return ", ".join(f"({_items(item)})" if item.op == "list" else plainly(item) for item in term.args)


def _leaves_array(rule: Term, index: Term, stop: Term, space: Space) -> bool:
    """Whether a loop variable would leave an array at its `stop`, without the help of another one."""
    statement, clauses = split(rule)
    loops = [each for each in clauses if each.op == "loop"]
    others = {each.args[0] for each in loops} - {index}
    keys = [key for part in walk(statement) if part.op == "index" for key in part.args[1:]]
    if any(key.op != "index" and index in walk(key) and others.intersection(walk(key)) for key in keys):
        return False
    try:
        space.grounder().value(over(replace(statement, {index: stop}), loops), Turns())
    except InputError:
        return True
    return False

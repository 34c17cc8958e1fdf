"""A rule in words. The sentence is made from the formula and its grounding, so it is true of both."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import permutations

from conacq.errors import InputError
from conacq.kinds.bound import Bound
from conacq.kinds.constraint import Constraint, Wording
from conacq.kinds.families import values_of
from conacq.kinds.measure import Sort
from conacq.problems.parsing import syntax
from conacq.problems.places import Place, listed, one_line, place
from conacq.rules.notation import Notation, global_call, limits_of, split
from conacq.rules.writing import unparsed

MOST_EXCEPTIONS = 4
_CHAINS = {
    "==": "all equal",
    "<": "strictly increasing",
    "<=": "non-decreasing",
    ">": "strictly decreasing",
    ">=": "non-increasing",
}


def few(exceptions: int, among: int) -> bool:
    """Whether "all but these" reads better than naming the rest."""
    return exceptions <= min(MOST_EXCEPTIONS, among // 3)


def sentence(formula: str, constraints: Sequence[Constraint], notation: Notation) -> str:
    statement, loops = split(syntax(formula))
    statement = _without_idle_distances(statement)
    text = (
        constraints[0].restated(_plain(statement, notation)) if constraints else _plain(statement, notation)
    )
    if constraints and (
        said := _by_kind(statement, loops, constraints, notation) or _chain(constraints, notation)
    ):
        return one_line(said)
    return one_line(f"{text} {_loops(statement, loops, loops, notation)}".strip())


def _without_idle_distances(statement: ast.expr) -> ast.expr:
    """A distance that is compared with that from a cell to itself says only whether two cells are equal."""
    match statement:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [right]):
            for ends, idle in permutations(map(_ends, (left, right))):
                if ends and idle and _is_cell(idle[0]) and ast.unparse(idle[0]) == ast.unparse(idle[1]):
                    return ast.Compare(ends[0], [op], [ends[1]])
    return statement


def _ends(term: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two sides of a difference or a distance."""
    match term:
        case ast.BinOp(a, ast.Sub(), b) | ast.Call(ast.Name("abs"), [ast.BinOp(a, ast.Sub(), b)]):
            return a, b
    return None


def _is_cell(term: ast.expr) -> bool:
    return isinstance(term, ast.Name | ast.Subscript)


def _by_kind(
    statement: ast.expr, loops: list[ast.comprehension], constraints: Sequence[Constraint], notation: Notation
) -> str | None:
    first, call = constraints[0], global_call(statement)
    if len({(each.kind, getattr(each, "term", None)) for each in constraints}) > 1:
        return None
    subject = _subject(constraints, notation)
    if not (call and isinstance(first, Bound) and isinstance(statement, ast.Compare)):
        return first.sentence(Wording(subject)) if subject else None
    count = len(call.args) - len(first.parameters)
    looped = {each.target.id: each for each in loops if isinstance(each.target, ast.Name) and not each.ifs}
    terms = [term for _, term in limits_of(statement, call)]
    others = [part for each in loops for part in (each.iter, *each.ifs)]
    parameters, said = [], []
    for argument, sort in zip(call.args[count:], first.measure.sorts, strict=True):
        loop = looped.get(ast.unparse(argument))
        if (
            loop
            and not _uses([*terms, *call.args[:count], *others], [loop])
            and not _uses([loop.iter], loops)
        ):
            parameters.append(_each_value(notation.value(loop.iter, {}), first, notation))
            said.append(loop)
        elif sort is Sort.NUMBERS and (name := _for_each_cell(argument, call.args[:count], notation)):
            parameters.append(name)
        else:
            parameters.append(_values(argument, notation, "{}" if sort is Sort.VALUES else "[]"))
            terms.append(argument)
    rest = [loop for loop in loops if loop not in said]
    if (
        subject is None
        or _uses(terms, loops)
        or first.measure.parts > 1
        or not all(map(_is_in_order, constraints))
    ):
        parts = [_plain(part, notation) for part in call.args[:count]]
        subject = Place(listed(parts), plural=len(parts) > 1)
    else:
        rest = []
    said_by_kind = first.sentence(Wording(subject, parameters, _bounds(statement, call, notation)))
    return (
        f"{said_by_kind}, {_loops(statement, loops, rest, notation)}"
        if rest and said_by_kind
        else said_by_kind
    )


def _is_in_order(bound: Constraint) -> bool:
    """Whether a subject, which names cells in the problem's order, gives the order that a measure takes."""
    indices = [cell.index for cell in (bound.in_order if isinstance(bound, Bound) else bound.cells)]
    return indices == sorted(indices)


def _subject(constraints: Sequence[Constraint], notation: Notation) -> Place | None:
    """The name of all the groups of some constraints, if they have one."""
    cells = notation.instance.cells
    groups = list(dict.fromkeys(tuple(sorted(cell.index for cell in each.cells)) for each in constraints))
    if len(groups) == 1:
        return place(constraints[0].cells)
    stated = set(groups)
    for selection in notation.instance.selections:
        missing = [group for group in selection.groups if tuple(group) not in stated]
        if len(selection.groups) - len(missing) == len(groups) and few(len(missing), len(selection.groups)):
            names = [place(cells[index] for index in group).part for group in missing]
            exceptions = f", except {listed(names)}," if missing else ""
            return Place(selection.phrase + exceptions, plural=selection.shape == "window")
    return None


def _bounds(statement: ast.Compare, call: ast.Call, notation: Notation) -> tuple[str | None, str | None]:
    lows, highs = [], []
    for op, term in limits_of(statement, call):
        step = {"<": -1, ">": 1}.get(op, 0)
        text = _plain(term, notation)
        if step:
            text = (
                str(int(text) + step)
                if re.fullmatch(r"-?\d+", text)
                else f"{text} {'+' if step > 0 else '-'} 1"
            )
        if op[0] != "<":
            lows.append(text)
        if op[0] != ">":
            highs.append(text)
    return " and ".join(lows) or None, " and ".join(highs) or None


def _for_each_cell(argument: ast.expr, parts: Sequence[ast.expr], notation: Notation) -> str | None:
    """A short name for numbers that go with some cells: their one value, or the data that is picked
    just as the cells are.
    """
    match argument:
        case ast.ListComp(ast.Constant(int(number))):
            return str(number)
        case ast.ListComp(
            ast.Attribute(ast.Name(record), field), [ast.comprehension(ast.Name(target), source, [])]
        ) if record == target and isinstance(source, ast.Name):
            return f"{source.id}.{field}"
    array, picking = _picked(argument)
    if picking and len(parts) == 1 and picking == _picked(parts[0])[1] and array in notation.instance.data:
        match argument:
            case ast.ListComp(ast.Attribute(_, field)):
                return f"{array}.{field}"
        return array
    return None


def _picked(tree: ast.expr) -> tuple[str, list[str]]:
    """The name of the array that a formula takes some items of, and the subscripts and loops that do so."""
    match tree:
        case ast.Subscript(ast.Name(name), index):
            return name, [ast.unparse(index)]
        case ast.ListComp(
            ast.Attribute(ast.Subscript(ast.Name(name), index)) | ast.Subscript(ast.Name(name), index), loops
        ):
            return name, [ast.unparse(part) for part in (index, *loops)]
    return "", []


def _values(argument: ast.expr, notation: Notation, brackets: str) -> str:
    match argument:
        case ast.Constant(value):
            return str(value)
        case ast.List(items) | ast.Tuple(items):
            return ", ".join(_values(item, notation, brackets) for item in items).join(brackets)
    return _plain(argument, notation)


def _each_value(values: list[object], bound: Bound, notation: Notation) -> str:
    cell, codes = values_of(notation.instance, tuple(each.index for each in bound.cells))
    others = [
        str(value) for code in codes.tolist() if (value := notation.instance.value(cell, code)) not in values
    ]
    if not few(len(others), len(codes)):
        return f"each of {listed(map(str, values))}"
    return f"each value except {listed(others)}" if others else "each value"


def _uses(trees: Sequence[ast.AST], loops: Sequence[ast.comprehension]) -> bool:
    targets = {part.id for loop in loops for part in ast.walk(loop.target) if isinstance(part, ast.Name)}
    return any(isinstance(part, ast.Name) and part.id in targets for tree in trees for part in ast.walk(tree))


def _chain(constraints: Sequence[Constraint], notation: Notation) -> str | None:
    """Such as "v is strictly increasing", if the constraints link each cell of some lines to the next."""
    patterns = [each.pattern for each in constraints]
    statements = {pattern and pattern[0] for pattern in patterns}
    links = {tuple(cell.index for cell in pattern[1]) for pattern in patterns if pattern}
    for op, words in _CHAINS.items() if len(links) > 1 else ():
        for selection in notation.instance.selections if statements == {f"$_0 {op} $_1"} else ():
            neighbours = {
                tuple(group[k : k + 2]) for group in selection.groups for k in range(len(group) - 1)
            }
            if selection.shape in ("whole", "slice") and neighbours == links:
                return f"{selection.phrase} is {words}"
    return None


def _plain(tree: ast.expr, notation: Notation) -> str:
    """A part of a formula, with indices written closely and headings without their quotes."""

    class Plain(ast.NodeTransformer):
        def visit_Subscript(self, part: ast.Subscript) -> ast.expr:
            self.generic_visit(part)
            keys = part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice]
            texts = [
                str(key.value)
                if isinstance(key, ast.Constant) and _is_clear(key.value)
                else re.sub(r" ([-+*]) ", r"\1", ast.unparse(key))
                for key in keys
            ]
            name = part.value.value if isinstance(part.value, ast.Constant) else ast.unparse(part.value)
            return ast.Name(f"{name!s}[{','.join(texts)}]" if keys else str(name))

    return unparsed(Plain().visit(deepcopy(tree)))


def _is_clear(heading: object) -> bool:
    """Whether a heading without its quotes could not be taken for an index or a loop variable."""
    return not re.fullmatch(r"-?\d+|[a-z]_*", str(heading))


def _loops(
    statement: ast.expr, loops: list[ast.comprehension], shown: list[ast.comprehension], notation: Notation
) -> str:
    """Some of the loops in words. One that runs as far as the arrays allow is "for all"."""
    whole = [loop for loop in shown if _runs_to_the_end(statement, loops, loop, notation)]
    parts = [f"for all {', '.join(ast.unparse(loop.target) for loop in whole)}"] if whole else []
    for loop in (loop for loop in shown if loop not in whole):
        target = ast.unparse(loop.target)
        match loop.iter:
            case ast.Call(ast.Name("combinations"), [ast.Call(ast.Name("flat"), [cells]) | cells, _]):
                parts.append(
                    f"for any {target.strip('()').replace(', ', ' before ')} in {_plain(cells, notation)}"
                )
            case ast.Call(ast.Name("range"), [ast.BinOp(start, ast.Add(), ast.Constant(1)), _]) if _is_last(
                statement, loops, loop, notation
            ):
                parts.append(f"for all {target} > {ast.unparse(start)}")
            case ast.Call(ast.Name("enumerate"), [ast.List([_, *_]) as items]) if isinstance(
                loop.target, ast.Tuple
            ):
                index, item = map(ast.unparse, loop.target.elts)
                parts.append(f"for {item} in {_plain(items, notation)[1:-1]} and its index {index}")
            case ast.List():
                parts.append(f"for {target} in {_plain(loop.iter, notation)[1:-1]}")
            case _:
                parts.append(f"for {target} in {_plain(loop.iter, notation)}")
    tests = [_plain(test, notation) for loop in shown for test in loop.ifs]
    return " and ".join(parts).replace(" and for all ", ", ") + (
        f" where {' and '.join(tests)}" if tests else ""
    )


def _runs_to_the_end(
    statement: ast.expr, loops: list[ast.comprehension], loop: ast.comprehension, notation: Notation
) -> bool:
    match loop.iter:
        case ast.Call(ast.Name("range"), [_]):
            return _is_last(statement, loops, loop, notation)
    return False


def _is_last(
    statement: ast.expr, loops: list[ast.comprehension], loop: ast.comprehension, notation: Notation
) -> bool:
    """Whether one more turn of a loop over a range would leave an array, or add no constraint."""
    others = [other for other in loops if other is not loop]
    subscripts = [part.slice for part in ast.walk(statement) if isinstance(part, ast.Subscript)]
    keys = [key for each in subscripts for key in (each.elts if isinstance(each, ast.Tuple) else [each])]
    if any(
        _uses([key], [loop]) and _uses([key], others) and not isinstance(key, ast.Subscript) for key in keys
    ):
        return False
    plain = [ast.comprehension(each.target, deepcopy(each.iter), [], 0) for each in loops]
    counts = []
    with suppress(InputError):
        counts.append(len(notation.constraints(unparsed(ast.GeneratorExp(statement, plain)))))
        arguments = plain[loops.index(loop)].iter.args  # type: ignore[attr-defined]
        arguments[-1] = ast.BinOp(arguments[-1], ast.Add(), ast.Constant(1))
        counts.append(len(notation.constraints(unparsed(ast.GeneratorExp(statement, plain)))))
    return len(set(counts)) == 1

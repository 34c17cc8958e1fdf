"""Write a CPMpy or an OR-Tools script, which defines `model`, its `variables` and the `names` of values.

With parameters, a function `build` returns the first two. The user's texts stand only in comments of one line
and in the literals that `repr` makes, so none can become code.
"""

import keyword
from collections.abc import Iterator
from textwrap import indent

from conacq.export.helpers import HELPERS
from conacq.export.listing import Listing
from conacq.export.spelling import TITLE, Spelling
from conacq.export.translation import COMMON
from conacq.formulas.term import COMPARE, NEGATED

_HELPERS = {text.removeprefix("def ").partition("(")[0]: text for text in HELPERS.split("\n\n")}
# CPMpy takes a variable with the name of an operator for that operator, and keeps two prefixes for itself.
CPMPY_WORDS = """abs alldifferent and circuit cumulative div element inverse max min mod mul negative_table
    no_overlap not or pow regular reservoir sub sum table wsum xor"""
_PYTHON = COMMON | {
    **{f"fixed {op}": op for op in (*NEGATED, "*", "//", "%", "and", "or")},
    **{f"fixed {op}": f"{op}({{all}})" for op in ("abs", "all", "any", "len", "max", "min", "sum")},
    **{"fixed least": "min({})", "fixed most": "max({})", "fixed if": "({1} if {0} else {2})"},
    **{"isqrt": "math.isqrt({})", "True": "True", "False": "False", "comment": "# {}"},
    **{"for": " for {} in {}", "guard": " if {}", "and guard": " if {}", "comprehension": "[{} {}]"},
    **{"range from 0": "range({1})", "range": "range({}, {})", "steps": "range({all})", "slice": "{}:{}"},
    **{"whole": ":", "distinct": "set({})", "join": "[*{all}]", "join comma": ", *", "flat": "{}.ravel()"},
    **dict.fromkeys(["cells", "numbers", "number"], "{}"),
    **dict.fromkeys(["function", "predicate"], "def {}({}):\n    return {}"),
    "guarded": 'assert {}, "this global needs {}"\n{}',
    "reserved": f"""{" ".join([*keyword.kwlist, *_HELPERS])} {CPMPY_WORDS} all any build cp cp_model dict len
        enumerate isinstance list map math model names np object print range set solver variables zip""",
}
CPMPY = _PYTHON | {
    **{op: op for op in (*COMPARE, "*", "//", "%")},
    **{op: f"cp.{op}({{}})" for op in ("abs", "all", "any", "sum")},
    **{"and": "cp.all([{all}])", "or": "cp.any([{all}])", "min": "cp.min({all})", "max": "cp.max({all})"},
    **{"least": "cp.min({})", "most": "cp.max({})", "if": "({0} * {1} + (1 - {0}) * {2})"},
    **{"not": "({} == 0)", "lookup": "cp.cpm_array({})[{}]", "post": "model += {}"},
    **{"target": "cpmpy", "import": "import cpmpy as cp", "model": "model = cp.Model()"},
    **{"unsolved": "if not model.solve():", "value": "np.array(cells.value())"},
}
ORTOOLS = _PYTHON | {
    **{op: f'holds({{}}, "{op}", {{}})' for op in COMPARE},
    **{f"post {op}": f"model.add({{}} {op} {{}})" for op in COMPARE},
    **dict.fromkeys(["post or", "post any"], "model.add_bool_or({all})"),
    **{"and": "all_of([{all}])", "or": "any_of([{all}])", "all": "all_of({})", "any": "any_of({})"},
    **{op: f"result_of(model.add_{op}_equality, [{{all}}])" for op in ("min", "max")},
    **{"least": "result_of(model.add_min_equality, {})", "most": "result_of(model.add_max_equality, {})"},
    **{"not": 'holds({}, "==", 0)', "lookup": "element({}, {})", "if": "element([{2}, {1}], {0})"},
    **{"sum": "sum({})", "post": "model.add_bool_and({})", "model": "model = cp_model.CpModel()"},
    **{"target": "ortools", "import": "from ortools.sat.python import cp_model"},
    "abs": "result_of(lambda result, cells: model.add_abs_equality(result, *cells), [{}])",
    "*": "result_of(model.add_multiplication_equality, [{all}], math.prod)",
    "//": "quotient(model.add_division_equality, {all})",
    "%": "quotient(model.add_modulo_equality, {all})",
    "unsolved": """solver = cp_model.CpSolver()
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):""",
    "value": "np.vectorize(solver.value)(cells)",
}
_BUILD = """
def build(*, {parameters}):
{body}

    return model, variables


if __name__ == "__main__":
    model, variables = build(
{arguments}    )
    {unsolved}
        raise SystemExit("no solution")
    for name, cells in variables.items():
        print(name, {value}.tolist())"""


def write(listing: Listing) -> str:
    """A script for the library whose forms the listing has."""
    spelling, forms, functions = listing.spelling, listing.forms, list(listing.functions.values())
    lines = [*_data(listing), *_variables(listing), *listing.body()]
    lines += ["", f"model.{listing.sense}({listing.objective})"] if listing.sense else []
    for name, text in _HELPERS.items():
        if any(f"{name}(" in code for code in (*lines, *functions)):
            functions.append(text)
    gap = "\n\n" if spelling.is_open else "\n\n\n"
    body = gap.join([forms["model"], *functions, "\n".join(lines)])
    if spelling.is_open:
        given = _arguments(spelling)
        parts = {"parameters": ", ".join(given), "body": indent(body, "    ")}
        body = _BUILD.format(**forms, **parts, arguments="".join(f"        {k}={given[k]},\n" for k in given))
    names = ", ".join(f"{spelling.constant(value)}: {value!r}" for value in listing.problem.codes)
    constants = "".join(f"{name} = {code}\n" for name, code in spelling.constants.items())
    constants += f"names = {{{names}}}\n\n" if names else ""
    imports = [line for use, line in [("math.", "import math"), ("np.", "import numpy as np")] if use in body]
    return "\n".join([f"# {TITLE}", *imports, forms["import"], "", constants + body, ""])


def _variables(listing: Listing) -> Iterator[str]:
    spelling, arrays = listing.spelling, listing.problem.arrays
    for array in arrays:
        name, lengths = spelling.variables[array.name], spelling.source(array.name).lengths
        shape = f"({', '.join(map(listing.text, lengths))}{',' * (len(lengths) == 1)})"
        domain, (low, high) = _literal(spelling, array.variable.domain), array.codes[[0, -1]]
        is_loose = high - low >= len(array.codes) or not listing.mentioned.issuperset(array.grid.flat)
        if spelling.is_open:
            domain = spelling.domain(array.name)
            low, high = f"min({domain})", f"max({domain})"
        if listing.forms is ORTOOLS:
            yield f"{name} = int_vars({domain}, {shape}, {name!r})"
        else:
            yield f"{name} = cp.intvar({low}, {high}, {f'shape={shape}, ' if lengths else ''}name={name!r})"
            if is_loose:
                yield f"restrict({name}, {domain})"
    yield f"variables = {{{', '.join(f'{k.name!r}: {spelling.variables[k.name]}' for k in arrays)}}}"
    for source in listing.arrays:
        if source.is_cells and source.column:
            parts = f"{spelling.array(spelling.past(source.name))}, {spelling.variables[source.name]}"
            yield f"{spelling.array(source)} = np.concatenate([{parts}], axis=-1)"


def _data(listing: Listing) -> Iterator[str]:
    """The arrays of the data, which with parameters are made from the arguments."""
    spelling = listing.spelling
    for name, identifier in spelling.data.items():
        yield from (f"{size} = len({identifier})" for size in spelling.sizes([name]))
    for source in (each for each in listing.arrays if not each.is_cells):
        if source.literal or not spelling.is_open:
            listed = _literal(spelling, source.items.tolist())
        else:
            listed = spelling.data[source.name]
            listed = f"field_of({listed}, {source.column!r})" if source.column else listed
        listed = f"np.array({listed}, dtype=object)" if listing.arrays[source] > 1 else listed
        if listed != spelling.array(source):
            yield f"{spelling.array(source)} = {listed}"


def _arguments(spelling: Spelling) -> dict[str, object]:
    """The parameters of the function, each with its value on the model's own instance."""
    problem, found = spelling.problem, dict[str, object]()
    for each in problem.variables:
        found |= {**spelling.sizes([each.name]), spelling.domain(each.name): _literal(spelling, each.domain)}
    data = {identifier: _literal(spelling, problem.data[name]) for name, identifier in spelling.data.items()}
    return found | spelling.headings | data


def _literal(spelling: Spelling, value: object) -> str:
    """Some data as Python, with a constant for each text."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_literal(spelling, item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(spelling, item) for item in value)}]"
    return spelling.constant(value) if isinstance(value, str) else repr(value)

"""Write a model in MiniZinc. Its solutions print as tab-separated tables, with headings and names."""

from collections.abc import Iterable, Sequence

from conacq.export.listing import Listing
from conacq.export.spelling import TITLE, Source, Spelling
from conacq.export.translation import COMMON
from conacq.formulas.term import COMPARE, node
from conacq.problems.places import one_line
from conacq.problems.variables import Array

_LETTERS = "ijklmn"
_AGGREGATES = {"sum": "sum", "least": "min", "most": "max", "all": "forall", "any": "exists"}
FORMS = COMMON | {
    **{op: op for op in (*COMPARE, "*", "in")},
    **{op: f"{word}({{}})" for op, word in _AGGREGATES.items()},
    **{f"{op} over": f"{word}({{1}})({{0}})" for op, word in _AGGREGATES.items()},
    **{"//": "div", "%": "mod", "and": "/\\", "or": "\\/", "not": "not {}", "not in": "not ({} in {})"},
    **{"abs": "abs({})", "min": "min([{all}])", "max": "max([{all}])", "len": "length({})"},
    **{"isqrt": "floor(sqrt({}))", "if": "if {} then {} else {} endif", "True": "true", "False": "false"},
    **{"for": ", {} in {}", "guard": " where {}", "and guard": " /\\ {}", "comprehension": "[{} | {}]"},
    **{"range": "{0}..{2}", "slice": "{0}..{2}", "whole": "..", "lookup": "{}[{}]", "first": "1"},
    **{"join": "({all})", "join comma": " ++ ", "sequence": "array1d({})", "distinct": "array2set({})"},
    **{"cells": "array[int] of var int: {}", "numbers": "array[int] of int: {}", "number": "int: {}"},
    **{"function": "function var int: {}({}) =\n  {};", "predicate": "predicate {}({}) =\n  {};"},
    **{"post": "constraint {};", "forall": "constraint forall({})({});", "comment": "% {}"},
    **{"guarded": 'assert({}, "this global needs {}", {})', "target": "minizinc", "prefixes": "mzn fzn"},
    # These are the keywords, what an export calls, and the constants and annotations of the standard library.
    "reserved": """
        ann annotation any array bool case constraint default diff div else elseif endif enum false float
        function if in include infinity int intersect let list maximize minimize mod not of op opt output par
        predicate record satisfy set solve string subset superset symdiff test then true tuple type union var
        variant_record where xor abs all_different array1d count exists fix forall join length max min show
        sum add_to_output annotated_expression anti_first_fail array_check_form bounds bounds_propagation
        cache_result complete ctx_mix ctx_neg ctx_pos ctx_root debug_mode dom_w_deg domain
        domain_change_constraint NEURON_TYPE domain_propagation empty_annotation first_fail impact indomain
        indomain_interval indomain_max indomain_median indomain_middle indomain_min indomain_random
        indomain_reverse_split indomain_split indomain_split_random input_order is_defined_var is_reverse_map
        largest max_regret maybe_partial most_constrained no_cse no_output occurrence outdomain_max
        outdomain_median outdomain_min outdomain_random output_only output_var promise_commutative
        promise_ctx_antitone promise_ctx_monotone promise_total restart_none smallest value_propagation
        var_is_introduced""",
}


def write(listing: Listing) -> str:
    """A model, which leaves its open parameters to a data file."""
    arrays = listing.problem.arrays
    lines = [f"% {TITLE}", *(f'include "{each}";' for each in sorted(listing.includes)), ""]
    for declared, name, value, is_open in _parameters(listing):
        lines.append(f"{declared}: {name};" if is_open else f"{declared}: {name} = {value};")
    lines += [_variable(listing, array) for array in arrays]
    lines += [_with_past(listing, own) for own in listing.arrays if own.is_cells and own.column]
    lines += [*(f"\n{text}" for text in listing.functions.values()), *listing.body()]
    lines.append(f"\nsolve {listing.sense} {listing.objective};\n" if listing.sense else "\nsolve satisfy;\n")
    if listing.problem.codes:
        shown, names, code = (listing.spelling.identifier(k, "own") for k in ("shown", "value_names", "code"))
        text = f"if {code} in index_set({names}) then {names}[{code}] else show({code}) endif"
        lines.append(f"function string: {shown}(int: {code}) =\n  {text};")
    return "\n".join([*lines, *(_output(listing, array) for array in arrays), ""])


def data_file(listing: Listing) -> str:
    """The values of the parameters that a model leaves open."""
    lines = [f"{name} = {value};" for _, name, value, is_open in _parameters(listing) if is_open]
    return "\n".join(["% The data of one instance, exported by conacq.", *lines, ""])


def _parameters(listing: Listing) -> list[tuple[str, str, object, bool]]:
    """The type, the identifier and the value of each, and whether it is left open."""
    problem, spelling, is_open = listing.problem, listing.spelling, listing.spelling.is_open
    found: list[tuple[str, str, object, bool]] = []
    if names := {code: value for value, code in problem.codes.items() if isinstance(value, str)}:
        listed = f"array1d({min(names)}..{max(names)}, {_strings(names.values())})"
        found.append(("array[int] of string", spelling.identifier("value_names", "own"), listed, is_open))
    for array in problem.arrays:
        if is_open and array.named:  # The order of the names matters to a rule that lists the domain.
            codes = list(map(spelling.code, array.variable.domain))
            found.append(("array[int] of int", spelling.domain(array.name), codes, True))
        elif is_open:
            found.append(("set of int", spelling.domain(array.name), _domain(spelling, array), True))
    for source, count in listing.arrays.items():
        if not source.is_cells:
            axes = ", ".join([*_axes(listing, source), *["int"] * count][:count])
            is_given, declared = is_open and not source.literal, f"array[{axes}] of int" if axes else "int"
            texts = map(spelling.code if is_given else spelling.constant, source.items.flat)
            found.append((declared, spelling.array(source), _array(source.items.shape, texts), is_given))
    # Names are numbers, as an enum cannot hold numbers too and MiniZinc 2.6 can crash on a count over one.
    numbers = spelling.sizes([*spelling.variables, *spelling.data]) | spelling.constants | spelling.headings
    return [*(("int", name, number, is_open) for name, number in numbers.items()), *found]


def _axes(listing: Listing, source: Source) -> list[str]:
    return [listing.text(node("range", 0, length)) for length in source.lengths]


def _array(shape: Sequence[int], items: Iterable[object]) -> str:
    """MiniZinc takes ``[]`` for any number of axes."""
    listed, axes = ", ".join(map(str, items)), "".join(f"0..{length - 1}, " for length in shape)
    return f"array{len(shape)}d({axes}[{listed}])" if axes and listed else listed or "[]"


def _domain(spelling: Spelling, array: Array) -> str:
    if isinstance(domain := array.variable.domain, range):
        return f"{domain[0]}..{domain[-1]}"
    return f"{{{', '.join(map(spelling.constant, domain))}}}"


def _variable(listing: Listing, array: Array) -> str:
    spelling, axes = listing.spelling, ", ".join(_axes(listing, listing.spelling.source(array.name)))
    domain = spelling.domain(array.name) if spelling.is_open else _domain(spelling, array)
    domain = f"array2set({domain})" if spelling.is_open and array.named else domain
    return f"{f'array[{axes}] of ' if axes else ''}var {domain}: {spelling.variables[array.name]};"


def _with_past(listing: Listing, source: Source) -> str:
    spelling, start = listing.spelling, source.first
    axes = [*_axes(listing, source)[:-1], f"0..{start + source.items.shape[-1] - 1}"]
    keys = [spelling.identifier(letter) for letter in _LETTERS[: len(axes)]]
    past, own = spelling.array(spelling.past(source.name)), spelling.variables[source.name]
    at, shape, loops = ", ".join(keys), ", ".join(axes), ", ".join(map("{} in {}".format, keys, axes))
    return (
        f"array[{shape}] of var int: {spelling.array(source)} = array{len(axes)}d({shape},\n"
        f"  [if {keys[-1]} < {start} then {past}[{at}] else {own}[{at} - {start}] endif | {loops}]);"
    )


def _strings(texts: Iterable[str]) -> str:
    escaped = (one_line(text).replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "[" + ", ".join(f'"{text}"' for text in escaped) + "]"


def _output(listing: Listing, array: Array) -> str:
    """A table whose last axis runs across the page, and the others down it."""
    spelling, title = listing.spelling, _strings([array.name])
    keys = [spelling.identifier(_LETTERS[axis]) for axis in array.axes]
    cell = spelling.variables[array.name] + (f"[{', '.join(keys)}]" if keys else "")
    if array.variable.empty is not None:
        cell = f'if fix({cell}) == {array.variable.empty} then "" else show({cell}) endif'
    else:
        cell = f"{spelling.identifier('shown', 'own')}(fix({cell}))" if array.named else f"show({cell})"
    if not keys:
        return f'output {title} ++ ["\\t", {cell}, "\\n"];'
    *down, across = map("{} in {}".format, keys, _axes(listing, spelling.source(array.name)))
    *sides, top = (
        f"{_strings(texts)}[{key} + 1]" if texts and not spelling.is_open else f"show({key})"
        for key, texts in zip(keys, array.variable.headings, strict=True)
    )
    side, rows = ' ++ " " ++ '.join(sides) or '""', f" | {', '.join(down)}" if down else ""
    return (
        f'output [join("\\t", {title} ++ [{top} | {across}]), "\\n"] ++ [\n'
        f'  join("\\t", [{side}] ++ [{cell} | {across}]) ++ "\\n"{rows}];'
    )

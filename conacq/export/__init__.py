"""Rules in the languages of other solvers, with the same solutions."""

from collections.abc import Sequence

from conacq.errors import InputError
from conacq.export import minizinc, python, xcsp3
from conacq.export.live import to_cpmpy as to_cpmpy
from conacq.export.live import to_cpsat as to_cpsat
from conacq.export.parameters import Parameters
from conacq.problems.sizes import Sizes
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_WRITERS = {"minizinc": minizinc.write, "cpmpy": python.cpmpy, "ortools": python.ortools}
FORMATS = (*_WRITERS, "xcsp3", "dzn")


def write(problem: Problem, rules: Sequence[Rule], to: str, parameters: bool, seen: Sequence[Sizes]) -> str:
    """`seen` has the sizes that the rules were learned on."""
    if to not in FORMATS:
        raise InputError(f"cannot export to {to!r}; choose one of {', '.join(FORMATS)}")
    if to == "xcsp3":
        if parameters:
            raise InputError(
                f"XCSP3 has no parameters; export each instance, or choose {', '.join(_WRITERS)}"
            )
        return xcsp3.write(problem, rules)
    if to == "dzn":
        return minizinc.data_file(Parameters(problem, rules, seen))
    if not parameters:
        return _WRITERS[to](problem, rules, None)
    left_open = Parameters(problem, rules, seen)
    return _WRITERS[to](left_open.sample, rules, left_open)

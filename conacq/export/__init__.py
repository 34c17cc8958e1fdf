"""Rules in the languages of other solvers, with the same solutions."""

from collections.abc import Sequence

from conacq.errors import InputError
from conacq.export import minizinc, python, xcsp3
from conacq.export.live import to_cpmpy as to_cpmpy
from conacq.export.live import to_cpsat as to_cpsat
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_WRITERS = {"minizinc": minizinc.write, "cpmpy": python.cpmpy, "ortools": python.ortools}
_WRITERS |= {"xcsp3": xcsp3.write}
FORMATS = tuple(_WRITERS)


def write(problem: Problem, rules: Sequence[Rule], to: str) -> str:
    if to not in FORMATS:
        raise InputError(f"cannot export to {to!r}; choose one of {', '.join(FORMATS)}")
    return _WRITERS[to](problem, rules)

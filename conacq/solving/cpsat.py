"""State constraints in CP-SAT, and solve reproducibly and interruptibly."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from numbers import Real
from typing import Any, Protocol

import numpy as np
from ortools.sat.python import cp_model

from conacq.errors import InputError
from conacq.problems.expression import COMPARE, EMPTY, Expr, Ints, is_condition, node, slot
from conacq.problems.portable import Interval, interval, portable, rewrite_divisions
from conacq.problems.variables import Cell

_NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_QUICK_EFFORT = 0.2
# The parameters for an easy search, in which preparing would take longer than solving.
UNPREPARED = {
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "linearization_level": 0,
    # Without presolve, OR-Tools 9.15 can misload a reified x == y by value, and then aborts the process.
    "max_domain_size_when_encoding_eq_neq_constraints": 0,
}
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The moment set by `deadline` has passed."""


class Failure(Enum):
    """Why a search gave no assignment. Only `INFEASIBLE` is a proof."""

    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


@contextmanager
def deadline(moment: float) -> Iterator[None]:
    """Make every search inside raise `OutOfTime` once `time.monotonic` passes `moment`."""
    token = _deadline.set(moment)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def time_limited(seconds: float | None) -> Iterator[None]:
    """A `deadline` that a user set, which raises `TimeoutError`."""
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise InputError(f"time_limit must be a number of seconds, not {seconds!r}")
    try:
        with deadline(math.inf if seconds is None else time.monotonic() + seconds):
            yield
    except OutOfTime:
        raise TimeoutError(f"no solution was found in {seconds:g} s, but there may be one") from None


def check_deadline() -> None:
    if time.monotonic() >= _deadline.get():
        raise OutOfTime


def run(model: cp_model.CpModel, **parameters: Any) -> tuple[cp_model.CpSolver, Failure | bool]:
    """The solver after a search on one worker, and whether its solution is optimal if it has one."""
    check_deadline()
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = max(_deadline.get() - time.monotonic(), 0)
    solver.parameters.catch_sigint_signal = False  # CP-SAT would turn Ctrl-C into UNKNOWN
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    # The search runs on another thread, so that this one is free to take a KeyboardInterrupt.
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.solve, model)
        try:
            status = running.result()
        finally:
            while not running.done():
                solver.stop_search()
                wait([running], timeout=0.05)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {model.validate()}")
    if status == cp_model.UNKNOWN:
        check_deadline()
        return solver, Failure.UNKNOWN
    return solver, Failure.INFEASIBLE if status == cp_model.INFEASIBLE else status == cp_model.OPTIMAL


class Solvable(Protocol):
    """What a search needs of a constraint."""

    def truth(self, search: "Search") -> Any: ...

    def post(self, search: "Search") -> None: ...


class Search:
    """A CP-SAT model over a problem's cells. If `filled` is given, a solution holds only those cells.

    The other cells of a constraint may take any values that fit.
    """

    def __init__(
        self, cells: Sequence[Cell], constraints: Iterable[Solvable] = (), filled: Iterable[int] | None = None
    ) -> None:
        self.model = cp_model.CpModel()
        self.spent = 0.0  # in deterministic seconds
        self._cells = cells
        self._made: dict[Expr, Any] = {}
        indices = range(len(cells)) if filled is None else map(int, filled)
        self.variables = {index: self._term(slot(index)) for index in indices}
        for constraint in constraints:
            self.require(constraint)

    def require(self, constraint: Solvable) -> None:
        check_deadline()
        constraint.post(self)

    def violate(self, constraints: Iterable[Solvable]) -> None:
        """Require that at least one of some constraints is broken."""
        self.model.add_bool_or([~self.truth(constraint) for constraint in constraints])

    def truth(self, constraint: Solvable) -> Any:
        """A Boolean variable that is true exactly where the constraint holds."""
        return constraint.truth(self)

    def holds(self, condition: Expr) -> Any:
        """The same for a condition over the cells."""
        return self._term(portable(condition, self._range))

    def add(self, condition: Expr) -> None:
        """Require a condition over the cells."""
        self._add(portable(condition, self._range))

    def variable(self, term: Expr) -> Any:
        """A term that is always defined, as the one variable that a global constraint takes."""
        return self._variable(rewrite_divisions(term, self._range))

    def _add(self, condition: Expr) -> None:
        if condition.op in COMPARE:
            self.model.add(self._compare(condition.op, condition))
        elif condition.op == "and":
            for part in condition.args:
                self._add(part)
        else:
            self.model.add_bool_or(map(self._term, condition.args if condition.op == "or" else [condition]))

    def fix(self, values: Ints) -> None:
        """Keep the filled cells of an assignment."""
        for index in np.flatnonzero(values != EMPTY).tolist():
            self.model.add(self.variables[index] == int(values[index]))

    def exclude(self, values: Ints) -> None:
        """Rule out one assignment."""
        differences = [node("!=", slot(k), Expr("int", value=int(values[k]))) for k in self.variables]
        self.model.add_bool_or([self._term(difference) for difference in differences])

    def solve(
        self,
        seed: int = 0,
        effort: float = math.inf,
        near: Ints | None = None,
        quick: float = _QUICK_EFFORT,
        workers: int = 1,
    ) -> Ints | Failure:
        """Find an assignment close to `near`, or else a random one.

        `effort` bounds the work in deterministic seconds, so that a result never depends on the machine's
        load. With an objective, the best assignment found within the effort is returned. The first `quick`
        seconds go to a search without presolve.
        """
        rng = np.random.default_rng(seed)
        self.model.clear_hints()  # type: ignore[no-untyped-call]
        for index, variable in self.variables.items():
            codes = self._cells[index].codes
            guess = codes[rng.integers(len(codes))] if near is None or near[index] == EMPTY else near[index]
            self.model.add_hint(variable, int(guess))
        salt = int(rng.integers(2**31))
        found = self._run(salt, min(effort, quick), quick=True)
        if found is Failure.UNKNOWN and effort > quick:
            found = self._run(salt, effort, quick=False, workers=workers)
        return found

    def _run(self, seed: int, effort: float, quick: bool, workers: int = 1) -> Ints | Failure:
        # Most searches are easy. What is left is often a counting argument, which linear programming settles.
        parameters = UNPREPARED if quick else {"linearization_level": 2}
        solver, outcome = run(
            self.model, random_seed=seed, max_deterministic_time=effort, num_workers=workers, **parameters
        )
        self.spent += solver.deterministic_time
        if isinstance(outcome, Failure):
            return outcome
        values = np.full(len(self._cells), EMPTY)
        values[list(self.variables)] = [solver.value(variable) for variable in self.variables.values()]
        return values

    def _range(self, index: int) -> Interval:
        return self._cells[index].ends

    def _compare(self, op: str, comparison: Expr) -> Any:
        return COMPARE[op](*map(self._term, comparison.args))

    def reified(self, positive: Any, negative: Any) -> Any:
        truth = self.model.new_bool_var("")
        self.model.add(positive).only_enforce_if(truth)
        self.model.add(negative).only_enforce_if(~truth)
        return truth

    def conjunction(self, parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        truth = self.model.new_bool_var("")
        self.model.add_bool_and(parts).only_enforce_if(truth)
        self.model.add_bool_or([truth, *(~part for part in parts)])
        return truth

    def _fresh(self, expr: Expr) -> Any:
        return self.model.new_int_var(*interval(expr, self._range), "")

    def _variable(self, expr: Expr) -> Any:
        """The term as one variable, which products, divisions and AllDifferent need."""
        term = self._term(expr)
        if isinstance(term, int | cp_model.IntVar):
            return term
        self._made[expr] = variable = self._fresh(expr)
        self.model.add(variable == term)
        return variable

    def _term(self, expr: Expr) -> Any:
        if expr.op == "cell":
            if expr not in self._made:
                cell = self._cells[expr.value]
                self._made[expr] = self.model.new_int_var_from_domain(_domain(cell.codes), cell.label)
            return self._made[expr]
        if not expr.args:
            return expr.value
        if is_condition(expr):
            key = node("condition", expr)
            if key not in self._made:
                self._made[key] = self._condition(expr)
            return self._made[key]
        if expr not in self._made:
            self._made[expr] = self._arithmetic(expr)
        return self._made[expr]

    def _condition(self, expr: Expr) -> Any:
        if (
            expr.op == "!="
        ):  # sharing one variable with the equality lets the solver see that they are opposite
            return ~self._term(node("==", *expr.args))
        if expr.op in COMPARE:
            return self.reified(self._compare(expr.op, expr), self._compare(_NEGATED[expr.op], expr))
        parts = [self._term(arg) for arg in expr.args]
        if expr.op == "not":
            return ~parts[0]
        return self.conjunction(parts) if expr.op == "and" else ~self.conjunction([~part for part in parts])

    def _arithmetic(self, expr: Expr) -> Any:
        terms = [self._term(arg) for arg in expr.args]
        match expr.op:
            case "+":
                return cp_model.LinearExpr.sum(terms)
            case "-" if all(arg.op == "cell" for arg in expr.args):
                if expr.args[0].value > expr.args[1].value:
                    return -self._term(node("-", *reversed(expr.args)))
            case "-":
                return terms[0] - terms[1]
            case "neg":
                return -terms[0]
            case "*" if any(isinstance(term, int) for term in terms):
                return terms[0] * terms[1]
        result = self._fresh(expr)
        match expr.op:
            case "-":  # one variable for a gap lets the solver learn about all the pairs of values with it
                self.model.add(result == terms[0] - terms[1])
            case "abs":
                self.model.add_abs_equality(result, terms[0])
            case "min":
                self.model.add_min_equality(result, terms)
            case "max":
                self.model.add_max_equality(result, terms)
            case "*":
                self.model.add_multiplication_equality(result, list(map(self._variable, expr.args)))
            case "//":
                self.model.add_division_equality(result, *map(self._variable, expr.args))
            case "%":
                self.model.add_modulo_equality(result, *map(self._variable, expr.args))
            case _:
                raise NotImplementedError(f"CP-SAT has no form of {expr.op}")
        return result


def _domain(codes: Ints) -> Any:
    if codes[-1] - codes[0] < len(codes):
        return cp_model.Domain(int(codes[0]), int(codes[-1]))
    return cp_model.Domain.from_values(codes.tolist())

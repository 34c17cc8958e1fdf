"""Find the variables that are true in every model of a growing formula.

Variables are positive integers, and a negative integer is a negated variable. Part of the formula may be too
large to list. It is given as a *theory*: a function from the true variables of a model to clauses that the
model breaks.
"""

from collections.abc import Callable, Iterable, Sequence

from pysat.solvers import Minisat22

Clause = Sequence[int]
Theory = Callable[[set[int]], Iterable[Clause]]

_CONFLICTS_PER_SLICE = 1000


class _Solver:
    """MiniSat over the variables seen so far, however large their numbers."""

    def __init__(self) -> None:
        self._sat = Minisat22()
        self._inner: dict[int, int] = {}
        self._outer = [0]

    def _literal(self, literal: int) -> int:
        variable = abs(int(literal))  # PySAT must never see a numpy integer
        if variable not in self._inner:
            self._inner[variable] = len(self._outer)
            self._outer.append(variable)
            # A model with few true variables rules out the most.
            self._sat.set_phases([-self._inner[variable]])
        return self._inner[variable] if literal > 0 else -self._inner[variable]

    def add(self, clause: Clause) -> None:
        self._sat.add_clause([self._literal(literal) for literal in clause])

    def model(self, assumptions: Clause) -> set[int] | None:
        """The true variables of a model, or None."""
        inner = [self._literal(literal) for literal in assumptions]
        # With expect_interrupt, PySAT leaves the signal handler alone, so Ctrl-C arrives between two slices.
        while True:
            self._sat.conf_budget(_CONFLICTS_PER_SLICE)
            if (found := self._sat.solve_limited(inner, expect_interrupt=True)) is not None:
                return {self._outer[k] for k in self._sat.get_model() if k > 0} if found else None

    def core(self) -> set[int]:
        """The assumed variables behind the last failure."""
        return {self._outer[abs(literal)] for literal in self._sat.get_core() or ()}


class Backbone:
    """One incremental solver. Each model it finds strikes out the candidates that it makes false."""

    def __init__(self, theory: Theory = lambda _: ()) -> None:
        self._theory = theory
        self._solver = _Solver()
        self._proved: set[int] = set()
        self._models: list[set[int]] = []

    def add(self, clause: Clause) -> None:
        """Add a clause. Nothing is solved until `among` is called."""
        self._solver.add(clause)
        self._models = [model for model in self._models if any((k > 0) == (abs(k) in model) for k in clause)]

    def among(self, candidates: Iterable[int]) -> set[int]:
        """The candidates that are true in every model: all of them, if there is no model."""
        wanted = set(candidates)
        undecided = (wanted - self._proved).intersection(*self._models)
        while undecided:
            candidate = undecided.pop()
            model = self._model_without(candidate)
            if model is None:
                self._proved.add(candidate)
                self._solver.add([candidate])
            else:
                self._models.append(model)
                undecided &= model
        return wanted & self._proved

    def _model_without(self, variable: int) -> set[int] | None:
        while (model := self._solver.model([-variable])) is not None:
            missing = list(self._theory(model))
            if not missing:
                break
            for clause in missing:
                self._solver.add(clause)
        return model


def minimal_core(
    clauses: Sequence[Clause], goal: int, theory: Theory
) -> tuple[list[int], list[Clause]] | None:
    """Why `goal` is in the backbone: the indices of some clauses, and some clauses of the theory.

    None can be left out. Returns None if `goal` is not in the backbone.
    """
    solver = _Solver()
    offset = 2**62  # the selector of the k-th clause is offset + k
    listed: list[Clause] = []

    def select(more: Iterable[Clause]) -> None:
        for clause in more:
            solver.add([*clause, -(offset + len(listed))])
            listed.append(clause)

    select(clauses)
    while (model := solver.model([-goal, *range(offset, offset + len(listed))])) is not None:
        missing = list(theory({variable for variable in model if variable < offset}))
        if not missing:
            return None
        select(missing)
    core = solver.core() - {goal}
    for selector in sorted(core, reverse=True):
        if solver.model([-goal, *sorted(core - {selector})]) is None:
            core.remove(selector)
    used = sorted(selector - offset for selector in core)
    return [k for k in used if k < len(clauses)], [listed[k] for k in used if k >= len(clauses)]

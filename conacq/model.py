"""A constraint model: it accepts, solves, saves and loads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ortools.sat.python.cp_model import CpModel

from conacq.constraints import Constraint
from conacq.describe import NO_RULES, as_html, rules
from conacq.export import live, write
from conacq.files import model_file
from conacq.files.storage import FilePath
from conacq.problems.variables import at_least
from conacq.rules.account import Account
from conacq.rules.problem import Assignment, Problem
from conacq.solving.cpsat import Failure, Search


@dataclass(frozen=True)
class Model:
    """Constraints over a problem's variables, with the account of how they were learned, if they were."""

    problem: Problem
    constraints: tuple[Constraint, ...]
    account: Account | None = field(default=None, compare=False, repr=False)

    def broken(self, assignment: Mapping[str, Any]) -> list[Constraint]:
        """The constraints that the filled cells of an assignment break."""
        values = self.problem.encode(assignment)
        return [constraint for constraint in self.constraints if constraint.broken_by(values)]

    def accepts(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells break no constraint."""
        return not self.broken(assignment)

    def solve(self, seed: int = 0) -> Assignment | None:
        """A solution, or None if there is none. Different seeds tend to give different solutions."""
        at_least(0, seed=seed)
        found = Search(self.problem.cells, self.constraints).solve(seed)
        if found is Failure.UNKNOWN:
            raise RuntimeError("CP-SAT stopped without a solution or a proof that there is none")
        return None if isinstance(found, Failure) else self.problem.decode(found)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. If that fails, a file that was there is left as it was."""
        model_file.save(path, self.problem, self.constraints, self.account)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Read a model that `save` wrote. The file is data: loading it runs no code."""
        return cls(*model_file.load(path))

    def export(self, to: str) -> str:
        """The model as the text of a "minizinc", "cpmpy", "ortools" or "xcsp3" file."""
        return write(self, to)

    def to_cpmpy(self) -> tuple[Any, dict[str, Any]]:
        """A new ``cpmpy.Model``, and its variables by name. `problem.codes` gives each name's number."""
        return live.to_cpmpy(self)

    def to_cpsat(self) -> tuple[CpModel, dict[str, Any]]:
        """A new CP-SAT model, and its variables by name. `problem.codes` gives each name's number."""
        return live.to_cpsat(self)

    def __str__(self) -> str:
        return "\n".join(rule.text for rule in rules(self)) or NO_RULES

    def _repr_html_(self) -> str:
        return as_html(self)

"""A constraint model: it accepts, solves, saves and loads."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from ortools.sat.python.cp_model import CpModel

from conacq import export
from conacq.errors import InputError
from conacq.files import model_file
from conacq.files.storage import FilePath
from conacq.kinds.constraint import Constraint
from conacq.problems.expression import Ints
from conacq.problems.instance import Assignment
from conacq.problems.sizes import Terms, sizes_of
from conacq.problems.variables import at_least
from conacq.rosters.model import RosterModel
from conacq.rules.account import Account, Standing, Support
from conacq.rules.carrying import carry, general_form
from conacq.rules.generalise import generalise
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure, OutOfTime, Search, time_limited

NO_RULES = "no rules: every assignment is a solution"
_HABIT_EFFORT = 3  # deterministic seconds
CARRIED = "carried"  # the status of a model on an instance that it was not learned on


@dataclass(frozen=True, init=False)
class Model:
    """Rules over a problem's variables, with the account of how they were learned, if they were.

    `constraints` may hold whole rules too. The single constraints are joined into rules where they can be.
    """

    problem: Problem
    constraints: tuple[Constraint, ...]
    account: Account | None = field(default=None, compare=False, repr=False)

    def __init__(
        self, problem: Problem, constraints: Iterable[Rule | Constraint], account: Account | None = None
    ) -> None:
        parts = tuple(constraints)
        vars(self).update(problem=problem, constraints=grounding(parts), account=account, _parts=parts)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rules, in the order of the constraints. Every constraint is in at least one."""
        whole = [part for part in vars(self)["_parts"] if isinstance(part, Rule)]
        said = set(grounding(whole))
        joined = generalise(self.problem.notation, [each for each in self.constraints if each not in said])
        return tuple(
            sorted(
                [*whole, *joined],
                key=lambda rule: min(map(self._places.__getitem__, rule.constraints), default=0),
            )
        )

    @cached_property
    def _places(self) -> dict[Constraint, int]:
        return {constraint: place for place, constraint in enumerate(self.constraints)}

    @cached_property
    def habits(self) -> tuple[Rule, ...]:
        """What a person said is usual, and no rule. One that no longer fits the problem is left out."""
        found = []
        for formula in self.account.habits if self.account else ():
            with suppress(InputError):
                found.append(Rule.read(formula, self.problem.notation))
        return tuple(found)

    def support(self, rule: Rule) -> list[Support]:
        """The evidence for each constraint of a rule, if the model has an account."""
        return [self.account.support[self._places[each]] for each in rule.constraints] if self.account else []

    def with_account(self, account: Account) -> "Model":
        return Model(self.problem, vars(self)["_parts"], account)

    def at(self, problem: Problem) -> "Model":
        """The same rules for other sizes and data, after the known constraints of `problem`.

        A rule that cannot be carried raises `InputError`. Where the sizes seen leave the meaning of a number
        open, a `UserWarning` says so.
        """
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        if problem == self.problem:
            return self
        account = self.account or Account(CARRIED, 0, 0, 0, ())
        seen = account.sizes or (sizes_of(self.problem),)
        rules, notes = carry(self.rules, self.problem, seen, problem)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        model = Model(problem, [*problem.stated, *rules])
        known = set(problem.known)
        support = tuple(
            Support(Standing.GIVEN if c in known else Standing.CARRIED, 0) for c in model.constraints
        )
        counts = account.solutions, account.non_solutions, account.queries
        habits = tuple(general_form(each, Terms(seen)).formula for each in self.habits)
        return model.with_account(
            Account(CARRIED, *counts, support, notes=tuple(notes), sizes=seen, habits=habits)
        )

    def broken(self, assignment: Mapping[str, Any]) -> list[Constraint]:
        """The constraints that the filled cells of an assignment break."""
        values = self.problem.encode(assignment)
        return [constraint for constraint in self.constraints if constraint.broken_by(values)]

    def accepts(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells break no constraint."""
        return not self.broken(assignment)

    def solve(
        self,
        seed: int = 0,
        given: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        workers: int = 1,
    ) -> Assignment | None:
        """A solution, or None if there is none. Different seeds tend to give different solutions.

        It keeps the filled cells of `given`, and the habits where a short search can. If
        neither a solution nor a proof is found in `time_limit`
        seconds, it raises `TimeoutError`. More `workers` search side by side, and may give another solution
        on each run.
        """
        at_least(0, seed=seed)
        at_least(1, workers=workers)
        with time_limited(time_limit):
            search = Search(self.problem.cells, self.constraints)
            if given is not None:
                search.fix(
                    self.problem.encode(dict.fromkeys(v.name for v in self.problem.variables) | dict(given))
                )
            found = search.solve(seed, workers=workers)
            if found is Failure.UNKNOWN and time_limit is not None:
                raise OutOfTime  # CP-SAT stops early if its next step might pass the limit.
            if not isinstance(found, Failure):
                found = self._following_habits(search, found, seed)
        if found is Failure.UNKNOWN:
            raise RuntimeError("CP-SAT stopped without a solution or a proof that there is none")
        return None if isinstance(found, Failure) else self.problem.decode(found)

    def _following_habits(self, search: Search, solution: Ints, seed: int) -> Ints:
        kept = [search.truth(each) for each in grounding(self.habits)]
        search.model.maximize(sum(kept))
        with suppress(OutOfTime):
            if kept and not isinstance(
                better := search.solve(seed, _HABIT_EFFORT, solution, quick=0), Failure
            ):
                return better
        return solution

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. If that fails, a file that was there is left as it was."""
        if rosters := vars(self).get("_rosters"):
            model_file.save_rosters(path, rosters)
        else:
            model_file.save(path, self.problem, self.rules, self.constraints, self.account)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Read a model that `save` wrote. The file is data: loading it runs no code."""
        return cls.of(model_file.load(path))

    @classmethod
    def of(cls, loaded: model_file.Loaded | RosterModel) -> "Model":
        """The model in a file. One of rosters is grounded on its team's last period."""
        if not isinstance(loaded, RosterModel):
            return cls(*loaded)
        model = cls(*loaded.grounded())
        vars(model)["_rosters"] = loaded
        return model

    def export(self, to: str, parameters: bool = False) -> str:
        """The model as the text of a "minizinc", "cpmpy", "ortools" or "xcsp3" file.

        With `parameters`, the first three leave the sizes, the domains and the data open. "dzn" gives the
        data file of this instance for such a MiniZinc model. A rule that has no form for every size then
        raises `InputError`.
        """
        seen = self.account.sizes if self.account else ()
        return export.write(self.problem, self.rules, to, parameters, seen or (sizes_of(self.problem),))

    def to_cpmpy(self) -> tuple[Any, dict[str, Any]]:
        """A new ``cpmpy.Model``, and its variables by name. `problem.codes` gives each name's number."""
        return export.to_cpmpy(self.problem, self.constraints)

    def to_cpsat(self) -> tuple[CpModel, dict[str, Any]]:
        """A new CP-SAT model, and its variables by name. `problem.codes` gives each name's number."""
        return export.to_cpsat(self.problem, self.constraints)

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self.rules))) or NO_RULES

    def _repr_html_(self) -> str:
        items = [
            f"<li><code>{escape(str(rule))}</code> <small>{standing(self.support(rule))}</small></li>"
            for rule in self.rules
        ]
        return f"<ul>{''.join(items)}</ul>" if items else f"<p>{NO_RULES}</p>"


def standing(supports: Iterable[Support]) -> str:
    """Why some constraints are in the model, such as "proved" or "8 proved, 1 trusted"."""
    counts = Counter(support.standing for support in supports)
    return ", ".join(f"{count} {kind}" if len(counts) > 1 else kind for kind, count in counts.most_common())

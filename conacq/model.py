"""A constraint model: it accepts, solves, repairs, saves and exports."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import Any

from ortools.sat.python.cp_model import CpModel

from conacq import export
from conacq.completion.clashes import clashing
from conacq.completion.drafts import Draft
from conacq.completion.faults import Fault, faults
from conacq.completion.filling import fill, fill_nearly
from conacq.completion.optimising import Optimum, optimise
from conacq.completion.repair import changeable, repair
from conacq.errors import InputError
from conacq.files import model_file
from conacq.files.storage import FilePath
from conacq.problems.constraint import Constraint
from conacq.problems.instance import Assignment
from conacq.problems.sizes import Sizes, sizes_of
from conacq.problems.variables import at_least
from conacq.rosters.forms.bans import Ban
from conacq.rosters.period import Period
from conacq.rules.account import Account, Standing, Support
from conacq.rules.carrying import carry
from conacq.rules.criterion import Criterion
from conacq.rules.generalise import generalise
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule, grounded
from conacq.solving.cpsat import time_limited

NO_RULES = "no rules: every assignment is a solution"
CARRIED = "carried"  # the status of a model on an instance that it was not learned on

_STRONG_WEIGHT = 7


class Model:
    """Rules over a problem's variables, with the account of how they were learned, if they were.

    `constraints` may hold whole rules, soft ones too. The single constraints are joined into rules where they
    can be. `support` has the evidence for the constraints of the rules that bring none of their own.
    """

    def __init__(
        self,
        problem: Problem,
        constraints: Iterable[Rule | Constraint],
        account: Account | None = None,
        support: Mapping[Constraint, Support] = {},
    ) -> None:
        self.problem, self.account, self._support = problem, account, support
        self._parts = [
            replace(part, space=problem) if isinstance(part, Rule) and part.space != problem else part
            for part in constraints
        ]
        self._hard = [part for part in self._parts if isinstance(part, Constraint) or not part.weight]

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """The constraints of the rules, one by one."""
        return grounded(self._hard)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """What a solution must keep. Every constraint is in at least one rule."""
        rules = list(dict.fromkeys(part for part in self._hard if isinstance(part, Rule)))
        if any(isinstance(part, Constraint) for part in self._hard):
            said, places = set(grounded(rules)), {each: place for place, each in enumerate(self.constraints)}
            rules += generalise(self.problem, [each for each in self.constraints if each not in said])
            rules.sort(key=lambda rule: min(map(places.__getitem__, rule.constraints), default=0))
        if not self._support:
            return tuple(rules)
        return tuple(
            each if each.support else each.with_support(*map(self._support.__getitem__, each.constraints))
            for each in rules
        )

    @property
    def soft(self) -> tuple[Rule, ...]:
        """The rules with a weight, which `solve` keeps where it can."""
        return tuple(part for part in self._parts if isinstance(part, Rule) and part.weight)

    @property
    def habits(self) -> tuple[Rule, ...]:
        """The soft rules that are known to be usual."""
        return tuple(rule for rule in self.soft if rule.standing is not Standing.UNDECIDED)

    @property
    def strong_habits(self) -> tuple[Rule, ...]:
        """The habits that are so seldom broken that it is worth a mention."""
        return tuple(rule for rule in self.habits if rule.weight >= _STRONG_WEIGHT)

    @property
    def undecided(self) -> tuple[Rule, ...]:
        """The soft rules that the examples keep, or nearly keep, perhaps by chance."""
        return tuple(rule for rule in self.soft if rule.standing is Standing.UNDECIDED)

    @property
    def sizes(self) -> Sequence[Sizes]:
        """Those of each instance that the rules were learned on."""
        return (self.account and self.account.sizes) or [sizes_of(self.problem)]

    def with_account(self, account: Account, more: Iterable[Rule] = ()) -> "Model":
        """The same rules and perhaps `more`, with another record of their run."""
        return Model(self.problem, [*self._parts, *more], account, self._support)

    def at(self, problem: Problem) -> "Model":
        """The same rules for another period, or other sizes and data, after the known ones of `problem`.

        A rule that cannot be carried raises `InputError`. Where the sizes seen leave the meaning of a number
        open, a `UserWarning` says so.
        """
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        if problem is self.problem or (problem == self.problem and not isinstance(problem, Period)):
            return self
        if isinstance(self.problem, Period):
            period = self.problem.like(problem)
            return Model(period, [*period.unknown, *map(period.carried, self._all_rules)], self.account)
        rules, notes = carry(self._all_rules, self.problem, self.sizes, problem)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        own = self.account or Account(CARRIED, 0, 0, 0)
        counts = own.solutions, own.non_solutions, own.queries
        account = Account(CARRIED, *counts, notes=tuple(notes), sizes=tuple(self.sizes))
        given = dict.fromkeys(problem.known, Support(Standing.GIVEN))
        return Model(problem, [*problem.stated, *rules], account, given)

    def accepts(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells break no constraint."""
        values = self.problem.encode(assignment)
        return not any(rule.broken_by(values) for rule in self.rules)

    def broken(self, assignment: Mapping[str, Any]) -> list[Constraint]:
        """The constraints that the filled cells of an assignment break."""
        values = self.problem.encode(assignment)
        suspects = grounded(rule for rule in self.rules if rule.broken_by(values))
        return [each for each in suspects if each.broken_by(values)]

    def faults(self, assignment: Mapping[str, Any], rules: Iterable[Rule] | None = None) -> list[Fault]:
        """Where the filled cells break the rules, or some other `rules` such as the habits."""
        return faults(self.rules if rules is None else rules, Draft.of(self.problem, assignment).values)

    def solve(
        self,
        seed: int = 0,
        given: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        workers: int = 1,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
    ) -> Assignment | None:
        """A solution, or None if there is none. Different seeds tend to give different solutions.

        It keeps the filled cells of `given`, where a set of values leaves a cell the choice between them, and
        the soft rules where it can. If neither a solution nor a proof is found in `time_limit` seconds, it
        raises `TimeoutError`. More `workers` search side by side, and may give another solution on each run.

        With a term to `minimize` or to `maximize`, it is the solution of `optimum`, and a `UserWarning` says
        if that is not proved the best.
        """
        if minimize is not None or maximize is not None:
            best = self.optimum(seed, given, time_limit, workers, minimize=minimize, maximize=maximize)
            if best and not best.proved:
                warnings.warn(
                    f"The time limit was reached, so {best.value} may not be optimal.", stacklevel=2
                )
            return best.solution if best else None
        with _searching(seed, workers, time_limit):
            found = fill(Draft.of(self.problem, given), self._wanted, seed, workers)
        return None if found is None else self.problem.decode(found)

    def optimum(
        self,
        seed: int = 0,
        given: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        workers: int = 1,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
    ) -> Optimum | None:
        """The best `solution` by a term such as ``"Sum(x)"``, its `value`, and whether that is `proved`.

        At the time limit it is the best so far. The soft rules only break ties. All else is as for `solve`.
        """
        if not (criterion := Criterion.read(self.problem, minimize, maximize)):
            raise InputError("give a term to minimize or one to maximize")
        with _searching(seed, workers, time_limit):
            return optimise(Draft.of(self.problem, given), self._wanted, criterion, seed, workers)

    def repair(
        self, assignment: Mapping[str, Any], seed: int = 0, time_limit: float | None = None, workers: int = 1
    ) -> Assignment | None:
        """The solution that differs from an assignment in the fewest cells, or None if there is no solution.

        A roster's leave stays as it is. The other arguments are those of `solve`.
        """
        with _searching(seed, workers, time_limit):
            found = repair(self.problem, self.problem.encode(assignment), self._wanted, seed, workers)
        return None if found is None else self.problem.decode(found)

    def nearest(self, given: Mapping[str, Any] | None = None, seed: int = 0) -> Assignment | None:
        """Where `solve` finds nothing: an assignment that keeps the filled cells and breaks least."""
        found = fill_nearly(Draft.of(self.problem, given), self._wanted, seed)
        return None if found is None else self.problem.decode(found)

    def clash(self, given: Mapping[str, Any] | None = None, repairing: bool = False) -> list[str]:
        """Where `solve` or `repair` finds nothing: a minimal set of rules and cells that clash, in words."""
        draft = Draft.of(self.problem, given)
        rules, cells = clashing(changeable(self.problem, draft.values) if repairing else draft, self.rules)
        held = {k: draft.narrowed.get(k, draft.values[k, None]).tolist() for k in cells}
        return [*map(str, rules), *self.problem.holding(held)]

    @property
    def _all_rules(self) -> list[Rule]:
        return [*self.rules, *self.soft]

    @cached_property
    def _wanted(self) -> list[Rule]:
        return [*self._all_rules, *self.problem.goals(self._all_rules)]

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. If that fails, a file that was there is left as it was."""
        model_file.save(path, self.problem, self._all_rules, self.account)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Read a model that `save` wrote. The file is data: loading it runs no code."""
        return cls(*model_file.load(path))

    @property
    def _exported(self) -> Sequence[Rule]:
        """Another solver must be told that it may not hand out leave."""
        if isinstance(period := self.problem, Period) and period.team.layout.leave:
            return [*self.rules, period.rule(Ban(codes=period.team.layout.leave))]
        return self.rules

    def export(
        self, to: str, parameters: bool = False, *, minimize: str | None = None, maximize: str | None = None
    ) -> str:
        """The model as the text of a "minizinc", "cpmpy", "ortools" or "xcsp3" file.

        With `parameters`, the first three leave the sizes, the domains and the data open. "dzn" gives the
        data file of this instance for such a MiniZinc model. A rule that has no form for every size then
        raises `InputError`. A term to `minimize` or to `maximize` becomes the objective.
        """
        criterion = Criterion.read(self.problem, minimize, maximize)
        return export.write(self.problem, self._exported, to, parameters, self.sizes, criterion)

    def to_cpmpy(self) -> tuple[Any, dict[str, Any]]:
        """A new ``cpmpy.Model``, and its variables by name. `problem.codes` gives each name's number."""
        return export.to_cpmpy(self.problem, self._exported)

    def to_cpsat(self) -> tuple[CpModel, dict[str, Any]]:
        """A new CP-SAT model, and its variables by name. `problem.codes` gives each name's number."""
        return export.to_cpsat(self.problem, self._exported)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return False
        return self.problem == other.problem and set(self.constraints) == set(other.constraints)

    def __hash__(self) -> int:
        return hash(self.problem)

    def __repr__(self) -> str:
        return f"Model({self.problem!r}, {list(self.rules)!r})"

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self.rules))) or NO_RULES

    def _repr_html_(self) -> str:
        items = [
            f"<li><code>{escape(str(rule))}</code> <small>{standing(rule.support)}</small></li>"
            for rule in self.rules
        ]
        return f"<ul>{''.join(items)}</ul>" if items else f"<p>{NO_RULES}</p>"


def _searching(seed: int, workers: int, time_limit: float | None) -> AbstractContextManager[object]:
    """Check the settings of a search, and give the context that holds it to its time."""
    at_least(0, seed=seed)
    at_least(1, workers=workers)
    return time_limited(time_limit)


def standing(supports: Iterable[Support]) -> str:
    """Why some constraints are in the model, such as "proved" or "8 proved, 1 trusted"."""
    counts = Counter(support.standing for support in supports)
    return ", ".join(f"{count} {kind}" if len(counts) > 1 else kind for kind, count in counts.most_common())

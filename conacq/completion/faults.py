"""Where an assignment breaks some rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from conacq import limits
from conacq.formulas import arrays
from conacq.formulas.evaluation import between, reach
from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import CONSTANTS, EMPTY, Ints
from conacq.problems.constraint import Constraint
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_LONGEST_NAME = 120  # characters of a broken constraint, past which its rule is named instead


@dataclass(frozen=True, eq=False)
class Fault:
    """Some `turns` of a rule's loops that a flat assignment breaks. Windows that overlap are one fault."""

    rule: Rule
    turns: tuple[int, ...]
    values: Ints = field(repr=False)

    @cached_property
    def _found(self) -> list[tuple[Ints, int | None]]:
        return [_fault(self.rule, turn, self.values) for turn in self.turns]

    @cached_property
    def cells(self) -> tuple[int, ...]:
        """The indices of the cells at fault. Of too great a count, they are those that count."""
        return tuple(dict.fromkeys(cell for cells, _ in self._found for cell in cells.tolist()))

    @property
    def place(self) -> str:
        """The cells in words, such as "Ada, Mon to Tue"."""
        assert isinstance(self.rule.space, Problem)
        return self.rule.space.place(self.cells) if self.cells else "throughout"

    @property
    def broken(self) -> str:
        """What is broken, in quotation marks: a roster's rule, or else the one constraint if it is short."""
        space = self.rule.space
        return f'"{self.rule if space.past else _name(self.rule, self.turns[0], id(space))}"'

    @property
    def explanation(self) -> str:
        """The same with the value of the rule's measure, if it bounds one and the filled cells settle it."""
        amount, space = self._found[0][1], self.rule.space
        if amount is None:
            return self.broken
        form = space.form(self.rule.term) if isinstance(space, Period) else None
        return f"{self.broken}, with {round(amount / (form.scale if form else 1), 2):,.10g}"

    def __str__(self) -> str:
        return f"{self.place}: breaks {self.explanation}"


@lru_cache(maxsize=4096)
def _name(rule: Rule, turn: int, space: int) -> str:
    """A large file breaks the same constraints many times. Equal rules may be of different `space`s."""
    (term,) = arrays.unrolled(arrays.take(rule.grounding.tree, np.array([turn])), 1, rule.space.values)
    text = str(Rule.of(Constraint.of(term, rule.space.cells), rule.space))
    return text if len(text) <= _LONGEST_NAME else str(rule)


def faults(rules: Iterable[Rule], values: Ints) -> list[Fault]:
    """The faults of a flat assignment, rule by rule or, in a roster, day by day."""
    found: list[Fault] = []
    for rule in rules:
        for turn in np.flatnonzero(rule.violations(values)).tolist():
            fault = Fault(rule, (turn,), values)
            is_next = rule.space.past and found and found[-1].rule is rule
            if is_next and len(set(found[-1].cells) & set(fault.cells)) > 1:
                fault = Fault(rule, (*found.pop().turns, turn), values)
            found.append(fault)
    if found and isinstance(period := found[0].rule.space, Period):
        found.sort(key=lambda each: period.locate(each.cells)[1].min(initial=len(values)))
    return found


def _fault(rule: Rule, turn: int, values: Ints) -> tuple[Ints, int | None]:
    cells, ends = np.setdiff1d(rule.cells[turn], [arrays.NO_CELL]), rule.space.ends
    tree = arrays.take(rule.grounding.tree, np.array([turn]))
    sides = [link for link in (tree.args if tree.op == "and" else [tree]) if link.op in ("<=", ">=", "==")]
    link = next((each for each in sides if not np.all(reach(each, *between(values, ends))[1])), None)
    measures = [side for side in link.args if side.op not in CONSTANTS] if link else []
    if not link or len(measures) != 1 or measures[0].op not in (*GLOBALS, "+"):
        return cells, None
    low, high = (int(end[0]) for end in reach(measures[0], *between(values, ends)))
    limit = next(side for side in link.args if side.op in CONSTANTS).value
    if low > np.max(limit) and len(cells) * len(values) <= limits.FORMULA_STEPS:
        without = np.tile(values, (len(cells), 1))
        without[np.arange(len(cells)), cells] = EMPTY
        widest = np.array([[ends.min()], [ends.max()]])
        counting = reach(measures[0], *between(without, widest))[0][:, 0] < low
        cells = cells[counting] if counting.any() else cells
    return cells, low if low == high else None

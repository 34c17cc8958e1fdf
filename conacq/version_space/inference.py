"""What the clause base K entails with the rules R ∪ L, at three levels of inference."""

from collections.abc import Mapping

import numpy as np

from backbone import Backbone
from conacq.errors import InputError
from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase

INFERENCE = ("none", "rules", "backbone")


def check_inference(level: str) -> None:
    """Refuse an unknown level."""
    if level not in INFERENCE:
        raise InputError(f"inference must be one of {', '.join(INFERENCE)}, not {level!r}")


class Inference:
    """Level ``"none"`` applies L, ``"rules"`` applies R ∪ L, and ``"backbone"`` also uses the clauses of K.

    A literal's SAT variable is its number plus one.
    """

    def __init__(self, bias: Bias, level: str) -> None:
        self._rules = bias.subsumption if level == "none" else bias.rules
        self._uses_clauses = level == "backbone"
        self._candidates: list[int]
        self._confirmed: Bools | None = None
        self._restart(np.zeros(bias.size, dtype=bool))

    def closure(self, true: Bools) -> Bools:
        """The true literals, and those that the rules derive from them."""
        return self._rules.closure(true)

    def general(self, base: ClauseBase) -> Ints:
        """The loosest bound that each literal can have in a model that fits the evidence.

        R says nothing of measures, so a clause with a bound on one can always be met without further effect.
        """
        if self._confirmed is None or not np.array_equal(self._confirmed, base.update().confirmed):
            self._confirmed, self._derived = base.confirmed, self.closure(base.confirmed)
        first = base.bias.bounds[0].start if base.bias.bounds else base.bias.size
        clauses = {number: clause for number, clause in base.clauses.items() if clause.max() < first}
        fixed = self._derived | self.backbone(self._derived, clauses)
        return np.where(fixed & ~base.confirmed, np.minimum(base.specific, base.bias.top - 1), base.general)

    def backbone(self, known: Bools, clauses: Mapping[int, Ints]) -> Bools:
        """The further literals that hold wherever the `known` ones, the clauses and the rules do.

        `known` must be a `closure`. The SAT solver is kept for as long as `known` stays the same, so from one
        call to the next the clauses may only grow in number or get shorter.
        """
        found = np.zeros_like(known)
        if not self._uses_clauses:
            return found
        if not (clauses := {number: each for number, each in clauses.items() if not known[each].any()}):
            return found
        if not np.array_equal(known, self._known):
            self._restart(known)
        fresh = {number: each for number, each in clauses.items() if self._told.get(number) != len(each)}
        for number, clause in fresh.items():
            self._unsent.append(clause)
            self._told[number] = len(clause)
        if fresh:
            self._candidates = self._in_two_models(clauses)
        if self._candidates:
            while self._unsent:
                self._solver.add((self._unsent.pop() + 1).tolist())
            found[[variable - 1 for variable in self._solver.among(self._candidates)]] = True
        return found

    def broken_rules(self, model: set[int]) -> list[list[int]]:
        """The ground rules that a SAT model breaks, without the known literals in their bodies."""
        true = self._known.copy()
        true[np.fromiter(model, dtype=np.int64) - 1] = True
        return [
            [*(-k - 1 for k in body if not self._known[k]), head + 1]
            for body, head in self._rules.broken(true)
        ]

    def _restart(self, known: Bools) -> None:
        self._known, self._solver = known.copy(), Backbone(self.broken_rules)
        self._told: dict[int, int] = {}
        self._unsent: list[Ints] = []
        self._candidates = []

    def _in_two_models(self, clauses: Mapping[int, Ints]) -> list[int]:
        """The variables that can be in the backbone. Mostly there is none, and so no need for the solver.

        The closure of one literal from each clause is a model. These two take the first and the last.
        """
        shared = ~self._known
        for end in (0, -1):
            chosen = self._known.copy()
            chosen[[clause[end] for clause in clauses.values()]] = True
            shared &= self.closure(chosen)
        return list((np.flatnonzero(shared) + 1).tolist())

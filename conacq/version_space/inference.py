"""What the clause base K entails with the rules R ∪ L, at three levels of inference."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from backbone import Backbone
from conacq.errors import InputError
from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from redundancy import Horn

INFERENCE = ("none", "rules", "backbone")


def check_inference(level: str) -> None:
    """Refuse an unknown level."""
    if level not in INFERENCE:
        raise InputError(f"inference must be one of {', '.join(INFERENCE)}, not {level!r}")


def broken_rules(rules: Horn, known: Bools, model: set[int]) -> list[list[int]]:
    """As clauses, the rules that a SAT model breaks, without the `known` literals in their bodies.

    A literal's SAT variable is its number plus one.
    """
    true = known.copy()
    true[[variable - 1 for variable in model]] = True
    return [[*(-k - 1 for k in body if not known[k]), head + 1] for body, head in rules.broken(true)]


class Inference:
    """Level ``"none"`` applies L, ``"rules"`` applies R ∪ L, and ``"backbone"`` also uses K's clauses."""

    def __init__(self, bias: Bias, level: str) -> None:
        self._bias = bias
        self._rules = bias.subsumption if level == "none" else bias.rules
        self._uses_clauses = level == "backbone"
        self._confirmed = self._derived = np.zeros(0, dtype=bool)
        self._restart(self._derived)

    def closure(self, true: Bools) -> Bools:
        """The true literals, and those that the rules derive from them."""
        return self._rules.closure(true)

    def general(self, base: ClauseBase) -> Ints:
        """The loosest bound that each literal can have in a model that fits the evidence.

        R says nothing of measures, so a clause with a bound on one can always be met without further effect.
        A fitted literal is never fixed, since the next fit may explain its rejections too.
        """
        if base.bias is not self._bias:  # A fitted literal may explain what only relations did.
            self._bias = base.bias
            self._restart(self._known)
        if not np.array_equal(base.update().confirmed, self._confirmed):
            self._confirmed, self._derived = base.confirmed, self.closure(base.confirmed)
        first = base.bias.bounds[0].start if base.bias.bounds else base.bias.size
        clauses = {number: clause for number, clause in base.clauses.items() if clause[-1] < first}
        fixed = self._derived | self.backbone(self._derived, clauses)
        general = base.general.copy()
        general[np.flatnonzero(fixed & ~base.confirmed)] = 0
        general[base.bias.listed :] = base.bias.stated[base.bias.listed :]
        return general

    def backbone(self, known: Bools, clauses: Mapping[int, Ints]) -> Bools:
        """The further literals that hold wherever the `known` ones, the clauses and the rules do.

        `known` must be a `closure`. The SAT solver is kept for as long as `known` stays the same, so from one
        call to the next the clauses may only grow in number or get shorter.
        """
        if not self._uses_clauses:
            return np.zeros_like(known)
        if not np.array_equal(known, self._known):
            self._restart(known)
        left = {(number, len(each)): each for number, each in clauses.items() if not known[each].any()}
        if fresh := sorted(left.keys() - self._told):
            self._told.update(fresh)
            for key in fresh:
                self._solver.add((left[key] + 1).tolist())
            # The closure of one literal from each clause is a model, so only its literals can be in all.
            chosen = known.copy()
            chosen[[clause[0] for clause in left.values()]] = True
            fixed = self._solver.among((np.flatnonzero(self.closure(chosen) & ~known) + 1).tolist())
            self._found[[variable - 1 for variable in fixed]] = True
        return self._found.copy()

    def _restart(self, known: Bools) -> None:
        self._known, self._found = known.copy(), np.zeros_like(known)
        self._solver = Backbone(partial(broken_rules, self._rules, self._known))
        self._told: set[tuple[int, int]] = set()  # each clause by its example and its length

"""What a run shows of itself: the open candidates, their history, and the cells that a question is about."""

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.interview.evidence import Evidence
from hybrid.method import Conclusion

_MOST_MARKED, _MOST_VOTERS = 4, 1_000


def open_literals(base: ClauseBase, conclusion: Conclusion) -> Bools:
    return base.possible & ~(conclusion.proved | conclusion.assumed | conclusion.implied)


def replayed_history(evidence: Evidence, open_now: int) -> list[int]:
    """How many candidates were open before each answer in a journal, going by the clause base alone."""
    decided = np.maximum(evidence.base.refuted_by, evidence.base.confirmed_by) - len(evidence.examples)
    steps = np.bincount(decided[decided >= 0], minlength=evidence.queries)
    return list((open_now + np.cumsum(steps[::-1])[::-1]).tolist())


def marked_cells(base: ClauseBase, question: Ints, opened: Bools) -> list[int]:
    """The few cells that stand out in the open literals that a question breaks. Small scopes count most."""
    votes = np.zeros(len(question))
    for literal in np.flatnonzero(base.breaks(question) & opened)[:_MOST_VOTERS].tolist():
        cells = base.bias.cells(literal)
        votes[cells] += 1 / len(cells) ** 2
    votes[question == EMPTY] = 0
    chosen = np.flatnonzero(votes > np.sort(np.append(votes, [0] * _MOST_MARKED))[-_MOST_MARKED - 1])
    return [] if len(chosen) == np.count_nonzero(question != EMPTY) else list(chosen.tolist())

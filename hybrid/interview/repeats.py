"""Choose which answered question to ask again."""

import logging

from conacq.formulas.term import EMPTY, Ints
from hybrid.interview.evidence import Evidence

logger = logging.getLogger(__name__)

LAG = 3  # so many other questions come between an answer and its confirmation, lest a person just repeat it


def doubted(evidence: Evidence, partial: bool, careful: bool, lag: int) -> Ints | None:
    """A question of a clashing set, or with `careful` an unconfirmed one that is at least `lag` old."""
    base = evidence.base.update()
    # Under the default language, a candidate that is fitted later may explain a clash, so that waits until
    # the end.
    waits = lag and base.bias.problem.broad
    clash = [evidence.votes(base.examples[number]) for number in reversed([] if waits else base.conflict())]
    unconfirmed = evidence.questions if careful else []
    if not clash:
        unconfirmed = unconfirmed[: max(len(unconfirmed) - lag, 0)]
    for reason, suspects in (("it clashes with others", clash), ("the oracle may have slipped", unconfirmed)):
        for votes in suspects:
            if votes and not votes.settled and (partial or (votes.values != EMPTY).all()):
                logger.info("Asking to confirm an answer or example, since %s.", reason)
                return votes.values
    return None

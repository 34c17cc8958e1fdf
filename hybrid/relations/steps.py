"""What a strategy can suggest. It only reads the beliefs, and the learner carries out each step."""

from typing import NamedTuple

from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Proposal


class Query(NamedTuple):
    """Ask about these values. A "no" counts towards trust in the `probed` family."""

    values: Ints
    reason: str
    probed: Proposal | None = None


class Entailed(NamedTuple):
    """These literals hold. If the proof used clauses of K, the model does not imply them but needs them."""

    literals: Ints
    by_clauses: bool = False


class GiveUp(NamedTuple):
    """Leave these literals undecided."""

    literals: Ints


class Assume(NamedTuple):
    """Make these the tentative assumptions, in place of any others."""

    literals: Bools


Step = Query | Entailed | GiveUp | Assume

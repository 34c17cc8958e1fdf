"""Methods from the literature, to compare with the default one."""

from hybrid.method import Method
from hybrid.published.methods import Balafas, MQuAcq2, PassiveActive, QuAcq

PUBLISHED: dict[str, type[Method]] = {
    "balafas": Balafas,
    "mquacq2": MQuAcq2,
    "passive-active": PassiveActive,
    "quacq": QuAcq,
}

__all__ = ["PUBLISHED", "Balafas", "MQuAcq2", "PassiveActive", "QuAcq"]

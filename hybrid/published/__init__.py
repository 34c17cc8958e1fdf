"""Methods from the literature, to compare with the default one."""

from hybrid.published.methods import Balafas, MQuAcq2, PassiveActive, QuAcq

__all__ = ["Balafas", "MQuAcq2", "PassiveActive", "QuAcq"]

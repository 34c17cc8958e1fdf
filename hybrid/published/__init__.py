"""Methods from the literature, to compare with the default one."""

from hybrid.published.balafas import Balafas, PassiveActive
from hybrid.published.quacq import MQuAcq2, QuAcq

__all__ = ["Balafas", "MQuAcq2", "PassiveActive", "QuAcq"]

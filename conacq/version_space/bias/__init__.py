"""The bias: every candidate constraint of a problem, as a numbered literal."""

from conacq.version_space.bias.bias import Bias
from conacq.version_space.bias.blocks import Block

__all__ = ["Bias", "Block"]

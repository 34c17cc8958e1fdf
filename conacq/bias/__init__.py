"""The bias: every candidate constraint of a problem, as a numbered literal."""

from conacq.bias.bias import Bias
from conacq.bias.blocks import Block

__all__ = ["Bias", "Block"]

"""The bias: every candidate constraint of a problem, as a numbered literal."""

from conacq.version_space.bias.bias import Bias, Evaluator
from conacq.version_space.bias.patterns import Pattern, Proposal, rule_of
from conacq.version_space.bias.relations import RelationBlock

__all__ = ["Bias", "Evaluator", "Pattern", "Proposal", "RelationBlock", "rule_of"]

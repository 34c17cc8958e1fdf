"""Learn a model from examples and yes/no questions. Only the names listed here are public."""

from conacq.version_space import Example
from hybrid.interview import Interview, acquire
from hybrid.options import METHODS
from hybrid.result import Result, Status

__all__ = ["METHODS", "Example", "Interview", "Result", "Status", "acquire"]

"""Learn a model from examples and yes/no questions. Only the names listed here are public."""

from conacq.version_space.space import Example
from hybrid.acquisition import acquire, acquire_across
from hybrid.interview.interview import Interview
from hybrid.options import METHODS
from hybrid.result import Result, Status

__all__ = ["METHODS", "Example", "Interview", "Result", "Status", "acquire", "acquire_across"]

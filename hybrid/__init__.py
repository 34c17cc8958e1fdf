"""Learn a model from examples and yes/no questions. Only the names listed here are public."""

from conacq.version_space.space import Example
from hybrid.acquisition import acquire
from hybrid.interview.across import acquire_across
from hybrid.interview.interview import Interview
from hybrid.interview.options import METHODS
from hybrid.interview.result import Result, Status

__all__ = ["METHODS", "Example", "Interview", "Result", "Status", "acquire", "acquire_across"]

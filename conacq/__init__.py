"""Problems, version spaces and models for constraint acquisition. Only the names listed here are public."""

from conacq.errors import InputError, OracleError
from conacq.model import Model
from conacq.problem import COMPARISONS, Problem
from conacq.variables import Variable

__all__ = ["COMPARISONS", "InputError", "Model", "OracleError", "Problem", "Variable"]

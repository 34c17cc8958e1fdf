"""Problems, version spaces and models for constraint acquisition. Only the names listed here are public."""

from conacq.errors import InputError, OracleError
from conacq.export.oracle import cpmpy_oracle
from conacq.files import Examples, read_examples, read_instances
from conacq.files.rosters import read_duties
from conacq.model import Model
from conacq.problems.variables import Variable
from conacq.rules.problem import COMPARISONS, Problem
from conacq.version_space.space import VersionSpace

__all__ = [
    "COMPARISONS",
    "Examples",
    "InputError",
    "Model",
    "OracleError",
    "Problem",
    "Variable",
    "VersionSpace",
    "cpmpy_oracle",
    "read_duties",
    "read_examples",
    "read_instances",
]

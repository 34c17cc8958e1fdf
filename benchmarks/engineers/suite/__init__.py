"""28 small instances of the problems that optimisation engineers have."""

from benchmarks.engineers.suite import configuration, packing, puzzles, scheduling
from benchmarks.engineers.suite.base import Classic

SUITE = {
    problem.__name__: problem
    for module in (scheduling, packing, configuration, puzzles)
    for problem in Classic.__subclasses__()
    if problem.__module__ == module.__name__
}

import numpy as np
import pytest

from conacq import COMPARISONS, Problem, Variable
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.relations.partial_queries import PartialQueries


class Parts:
    """The learner's parts for an array ``v``, after some answers. Each is a list of values and a label."""

    def __init__(self, size, values, answers=(), language=COMPARISONS, known=(), **parameters):
        self.problem = Problem([Variable("v", range(values), size)], language, known=known)
        self.bias = Bias(self.problem)
        self.base = ClauseBase(self.bias)
        for answer in answers:
            self.add(*answer)
        settings = Settings(partial=True, examples=len(answers))
        self.generator = PartialQueries(self.base.update(), settings, Parameters(**parameters))
        self.beliefs = self.generator.beliefs
        self.generator.estimate()

    def encode(self, values):
        return self.problem.encode({"v": values})

    def add(self, values, valid):
        self.base.add(self.encode(values), valid)

    def literals(self, text):
        return np.array(
            [k for each in self.problem.constraint(text).parts() for k in self.bias.literals_of(each)]
        )

    def flags(self, text):
        return self.beliefs.flags(self.literals(text))


@pytest.fixture
def parts():
    return Parts

from itertools import product

import numpy as np
import pytest

from conacq import COMPARISONS, Model, Problem, Variable


class Small:
    """A problem small enough to enumerate, whose target is a list of constraints."""

    def __init__(self, variables, stated, language=COMPARISONS, **more):
        if isinstance(variables, dict):
            variables = [Variable(name, domain) for name, domain in variables.items()]
        self.problem = Problem(variables, language, **more)
        self.target = Model(self.problem, Problem(variables, [], known=stated).known)
        self.asked = []
        self._all = np.array(list(product(*(cell.codes for cell in self.problem.cells))))

    def oracle(self, assignment):
        self.asked.append(assignment)
        return self.target.accepts(assignment)

    def solutions(self, model=None):
        keep = np.ones(len(self._all), dtype=bool)
        for constraint in (model or self.target).constraints:
            keep &= ~constraint.broken_by(self._all)
        return [self.problem.decode(values) for values in self._all[keep]]

    def equivalent(self, model):
        return self.solutions(model) == self.solutions()


@pytest.fixture
def small():
    return Small


@pytest.fixture
def chain():
    return Small(dict.fromkeys("abcd", range(1, 5)), ["a < b", "b != c", "c != d"])

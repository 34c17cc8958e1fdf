"""PyConA's learners with their default settings, on a problem of one array and the six comparisons."""

import cpmpy as cp
import numpy as np
import pycona

from conacq import Model, Problem


class Oracle(pycona.answering_queries.Oracle):
    def __init__(self, name, cells, ask):
        super().__init__()
        self._name, self._cells, self._ask = name, cells, ask

    def answer_membership_query(self, Y):
        filled = {cell.name for cell in Y}
        values = [cell.value() if cell.name in filled else None for cell in self._cells.flat]
        return self._ask({self._name: np.array(values, dtype=object).reshape(self._cells.shape)})

    answer_recommendation_query = answer_generalization_query = None  # these learners ask neither


def learn(learner, problem, oracle):
    (array,) = problem.variables
    cells = cp.intvar(array.domain[0], array.domain[-1], shape=array.shape, name=array.name)
    x, y = pycona.absvar(2)
    instance = pycona.ProblemInstance(
        variables=cells, language=[x == y, x != y, x < y, x <= y, x > y, x >= y]
    )
    learned = getattr(pycona, learner)().learn(instance, Oracle(array.name, cells, oracle))
    return Model(problem, Problem([array], [], known=map(str, learned.cl)).known), "converged"

"""Make the examples of a type, learn from them, and score the model on a larger instance."""

import time
import warnings

import numpy as np

import hybrid
from benchmarks.measure import peak_megabytes
from conacq import InputError, Model, Problem
from conacq.catalog.benchmark import entails
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from hybrid.hypotheses.mutations import Mutations


def truth(instance):
    stated = Problem(instance.variables, known=instance.rules, data=instance.data)
    return Model(Problem(instance.variables, data=instance.data), stated.known)


def examples(model, count, rng, clustered):
    """Up to `count` solutions, and some near misses.

    The solutions are spread at random or, if `clustered`, each is next to the last, as a solver lists them.
    """
    problem = model.problem
    search, mutations, found = Search(problem.cells, model.constraints), Mutations(problem, rng), []
    for near in mutations.at_random(count):
        near = found[-1] if clustered and found else near
        if isinstance(values := search.solve(int(rng.integers(2**31)), 5, near), Failure):
            break
        found.append(values)
        search.exclude(values)
    mutants = map(problem.decode, mutations.mutants(np.array(found), count))
    return problem, list(map(problem.decode, found)), [each for each in mutants if not model.accepts(each)]


def score(make, sizes, count=30, seed=0, clustered=False):
    """A type is solved if the carried model and the true one entail each other."""
    rng = np.random.default_rng(seed)
    instances = [examples(truth(make(size)), count, rng, clustered) for size in sizes[:-1]]
    start = time.perf_counter()
    model = hybrid.acquire_across(instances, seed=seed).model
    figures = {"seconds": time.perf_counter() - start, "megabytes": peak_megabytes()}
    figures["rules"] = [rule.formula for rule in model.rules]
    target = truth(make(sizes[-1]))
    try:
        with warnings.catch_warnings(action="ignore"):
            pair = model.at(target.problem).constraints, target.constraints
        return figures | {"solved": all(entails(target.problem.cells, *each) for each in (pair, pair[::-1]))}
    except (InputError, RuntimeError) as error:
        return figures | {"solved": False, "rules": [*figures["rules"], str(error)]}

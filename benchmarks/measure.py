"""Measure one run of a learner, in a process of its own."""

import gc
import math
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import hybrid
from conacq.formulas.term import EMPTY

NOTICED = 0.05  # seconds of waiting


class Capped(Exception):
    """A run has used up its time."""


class Meter:
    """A benchmark's oracle, which counts and times the questions. Its own time is left out."""

    def __init__(self, benchmark, cap):
        self._benchmark, self._cap = benchmark, cap
        self.sizes, self.waits = [], []
        self._answered = time.perf_counter()

    def stop(self):
        self.waits.append(time.perf_counter() - self._answered)

    def __call__(self, assignment):
        if sum(self.waits) > self._cap:
            raise Capped
        self.stop()
        self.sizes.append(np.count_nonzero(self._benchmark.problem.encode(assignment) != EMPTY))
        answer = self._benchmark.oracle(assignment)
        self._answered = time.perf_counter()
        return answer


def conacq(problem, oracle, **options):
    result = hybrid.acquire(problem, oracle, **options)
    return result.model, result.status.value


def measure(benchmark, learn, cap=math.inf):
    """Run ``learn(problem, oracle)``, which returns a model and a status."""
    gc.freeze()  # as the command does
    meter = Meter(benchmark, cap)
    try:
        model, status = learn(benchmark.problem, meter)
    except Capped:
        model, status = None, "capped"
    meter.stop()
    return {
        "status": status,
        "questions": len(meter.sizes),
        "size": np.mean(meter.sizes),
        "seconds": sum(meter.waits),
        "slow": sum(wait >= NOTICED for wait in meter.waits[1:-1]),
        "longest": max(meter.waits),
        "megabytes": peak_megabytes(),
        "equivalent": model is not None and benchmark.equivalent(model),
    }


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB


def apart(function, *arguments, **keywords):
    """Call a function in a new process, which inherits no cache and no peak of memory."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(function, *arguments, **keywords).result()

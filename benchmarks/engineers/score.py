"""Score the default learner on one problem.

Recall is the share of 50 unseen solutions that the model accepts, precision the share of 20 of its own
solutions that are valid, and near its agreement with the checker on 600 neighbours of solutions. A problem is
solved when all three are 1. A claim is false when the status is `converged` or `confident` and one is
under 0.95.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from statistics import mean, median

import hybrid

MODES = ("complete", "partial", "examples")


def slowly(oracle, delay, assignment):
    time.sleep(delay)
    return oracle(assignment)


def score(truth, mode, seed=0, time_limit=60, tries=20, solve_limit=None, delay=0, workers=1):
    """The figures of one run, and its model. One that is not solved in time is a miss, but no false claim.

    The seconds are the processor's or, if each answer has a `delay`, the clock's.
    """
    oracle = {"examples": None, "complete": truth.check, "partial": truth.check_partial}[mode]
    problem, given, unseen = truth.problem, truth.solutions[: 5 if oracle else 30], truth.solutions[30:]
    options = {"solutions": given, "partial": mode == "partial", "seed": seed, "time_limit": time_limit}
    clock = time.perf_counter if delay else time.process_time
    start = clock()
    with ThreadPoolExecutor(workers) if workers > 1 else nullcontext() as pool:
        asked = partial(slowly, oracle, delay) if delay else oracle
        result = hybrid.acquire(problem, asked, executor=pool, jobs=workers, **options)
    seconds, model = clock() - start, result.model
    near = map(truth.decode, truth.neighbours(truth.samples[30:] * 12, random.Random(0)))
    own = []
    with suppress(TimeoutError):
        for k in range(tries):
            own.append((found := model.solve(k, time_limit=solve_limit)) is not None and truth.check(found))
    shares = {
        "recall": mean(map(model.accepts, unseen)),
        "precision": sum(own) / tries,
        "near": mean(model.accepts(a) == truth.check(a) for a in near),
    }
    worst = min(shares["recall"], shares["near"], mean(own or [1]))
    return shares | {
        "solved": min(shares.values()) == 1,
        "false claim": result.status in ("converged", "confident") and worst < 0.95,
        "status": str(result.status),
        "questions": result.queries,
        "seconds": seconds,
        "lines": len(str(model).splitlines()),
    }, model


def line(figures):
    return " ".join(f"{key}={round(v, 3) if isinstance(v, float) else v}" for key, v in figures.items())


def totals(rows):
    total = {key: sum(row[key] for row in rows) for key in ("solved", "false claim")}
    total |= {key: mean(row[key] for row in rows) for key in ("recall", "precision")}
    total |= {key: median(row[key] for row in rows) for key in ("questions", "seconds")}
    return total | {"slowest": max(row["seconds"] for row in rows)}

"""Three problems at the size of real ones."""

import random
from itertools import pairwise

from benchmarks.engineers import bounds as b
from benchmarks.engineers.target import Target
from benchmarks.engineers.truth import SOLUTIONS, flat


def job_shop(size=10, horizon=200):
    rng = random.Random(0)
    duration = [[rng.randint(1, 9) for _ in range(size)] for _ in range(size)]
    machine = [rng.sample(range(size), size) for _ in range(size)]
    t = Target(duration=duration, machine=machine)
    start = t.add("start", range(horizon), size, size)
    order = [b.lag(*pair, duration[j][k]) for j in range(size) for k, pair in enumerate(pairwise(start[j]))]
    t.rule("a job's tasks run in order", order)
    for m in range(size):
        tasks = [(j, own.index(m)) for j, own in enumerate(machine)]
        bounds = b.no_overlap([start[task] for task in tasks], [duration[j][k] for j, k in tasks])
        t.rule("no overlap on a machine", bounds)
    t.samples = []
    while len(t.samples) < SOLUTIONS:
        values = _dispatched(duration, machine, rng)
        if max(values) < horizon:
            t.samples.append(values)
    return t


def _dispatched(duration, machine, rng):
    """A schedule that starts the next task of a random job, sometimes after a pause."""
    size = len(duration)
    starts, job_free, machine_free = [[] for _ in duration], [0] * size, [0] * size
    for j in rng.sample(list(range(size)) * size, size * size):
        k = len(starts[j])
        starts[j].append(max(job_free[j], machine_free[machine[j][k]]) + rng.choice([0, 0, 1, 2, 4]))
        job_free[j] = machine_free[machine[j][k]] = starts[j][k] + duration[j][k]
    return flat(starts)


def knapsack():
    weight = random.Random(0).choices(range(1, 100), k=200)
    t, most = Target(weight=weight), sum(weight) * 2 // 5
    return t.rule(f"the weight is at most {most}", [b.total(t.add("take", range(2), 200), weight, high=most)])


def hosts():
    rng = random.Random(0)
    t = Target(cpu=rng.choices([1, 2, 4, 8], k=60), ram=rng.choices([2, 4, 6, 8, 16], k=60))
    host = t.add("host", range(10), 60)
    for name, need in t.data.items():
        most = [sum(need) * rng.randint(105, 150) // 1000 for _ in range(10)]
        t.rule(
            f"{name} on each host <= hidden {most}", [b.load(host, h, need, high=most[h]) for h in range(10)]
        )
    return t


LARGE = {problem.__name__: problem for problem in (job_shop, knapsack, hosts)}

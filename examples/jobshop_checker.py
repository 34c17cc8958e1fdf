"""An oracle for a job shop. It reads one JSON assignment a line, and judges complete schedules only."""

import json
import sys
from itertools import combinations, pairwise
from pathlib import Path

DATA = json.loads(Path(__file__).with_name("jobshop_data.json").read_text())


def is_valid(start):
    by_machine = {}
    for starts, durations, machines in zip(start, DATA["duration"], DATA["machine"], strict=True):
        steps = [(begin, begin + duration) for begin, duration in zip(starts, durations, strict=True)]
        if any(end > begin for (_, end), (begin, _) in pairwise(steps)):
            return False
        for step, machine in zip(steps, machines, strict=True):
            by_machine.setdefault(machine, []).append(step)
    return all(
        a[1] <= b[0] or b[1] <= a[0] for steps in by_machine.values() for a, b in combinations(steps, 2)
    )


for line in sys.stdin:
    print("yes" if is_valid(json.loads(line)["start"]) else "no", flush=True)

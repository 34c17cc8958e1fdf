"""Learn from a team's history alone, fill in its draft, and judge the results, all through the command."""

import json
import os
import subprocess
import sys
import tempfile
from collections import namedtuple
from statistics import mean

from benchmarks.rosters import truth

ACCEPTED_SHARE = 0.8

Run = namedtuple("Run", "status output seconds megabytes")


def conacq(*arguments):
    """The seconds are those of the processor, so that other work on the machine does not count."""
    command = [sys.executable, "-m", "conacq_cli", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        run = Run(process.returncode, output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    if run.status not in (0, 1):
        raise RuntimeError(run.output)
    return run


def score(folder, scratch, fills):
    """A team is solved if every filled draft keeps the true rules, and most fresh rosters are accepted."""
    spec = json.loads((folder / "rules.json").read_text(encoding="utf-8"))
    history, model, filled = folder / "history.xlsx", scratch / "model.json", scratch / "filled.csv"
    learning = conacq("learn", history, *(f"--leave={code}" for code in spec["leave"]), "-o", model)
    fillings, faults = [], []
    for seed in range(fills):
        run = conacq("solve", model, folder / "draft.csv", "--after", history, "--seed", seed, "-o", filled)
        fillings.append(run)
        faults.append(["No roster was found."] if run.status else truth.broken(folder, spec, filled))
    fresh = sorted(folder.glob("fresh/*.csv"))
    verdicts = conacq("check", model, *fresh).output.splitlines() if fresh else []
    accepted = sum(line.startswith("valid") for line in verdicts)
    return {
        "spec": spec,
        "model": model,
        "solved": not any(faults) and accepted >= ACCEPTED_SHARE * len(fresh),
        "figures": f"{faults.count([])}/{fills} valid, {accepted}/{len(fresh)} accepted, "
        f"learned in {_usage([learning])}, filled in {_usage(fillings)}",
        "broken": sorted({text for own in faults for text in own}),
    }


def _usage(runs):
    return f"{mean(run.seconds for run in runs):.1f} s and {max(run.megabytes for run in runs):.0f} MB"

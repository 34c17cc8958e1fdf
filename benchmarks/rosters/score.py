"""Learn from a team's history alone, fill in its draft, and judge the results, all through the command."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import namedtuple
from statistics import mean

import openpyxl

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


def with_slips(spec, history, copy):
    """The history in which a share of the cells were traded between two people on one day."""
    if not spec.get("slips"):
        return history
    book, rng = openpyxl.load_workbook(history), random.Random(0)
    for page in book:
        for day in page.iter_cols(min_row=2, min_col=len(spec["attributes"]) + 2):
            if rng.random() < spec["slips"] * len(day) / 2:
                a, b = rng.sample([cell for cell in day if cell.value not in spec["leave"]], 2)
                a.value, b.value = b.value, a.value
    book.save(copy)
    return copy


def score(folder, scratch, fills):
    """A team is solved if every filled draft keeps the true rules, and most fresh rosters are accepted."""
    spec = json.loads((folder / "rules.json").read_text(encoding="utf-8"))
    history, model, filled = folder / "history.xlsx", scratch / "model.json", scratch / "filled.csv"
    options = [f"--holidays={spec['holidays']}"] if "holidays" in spec else []
    options += [f"--leave={code}" for code in spec["leave"]]
    model.unlink(missing_ok=True)
    learning = conacq("learn", with_slips(spec, history, scratch / "seen.xlsx"), *options, "-o", model)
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

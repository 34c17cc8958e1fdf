"""How time and memory grow with the size of each main job, and how soon a run stops when it must."""

import argparse
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing
from functools import partial
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import openpyxl

from benchmarks import measure
from benchmarks.rosters.sheets import write_csv
from conacq import COMPARISONS, VersionSpace, catalog
from conacq.files.journal import Journal
from conacq.version_space.bias import Bias
from examples import study_runs

ROOT = Path(__file__).resolve().parents[1]
CHECKER = """
import json, sys
for line in sys.stdin:
    grid = json.loads(line)["grid"]
    print("yes" if all(len(set(each)) == len(each) for each in [*grid, *zip(*grid)]) else "no", flush=True)
"""
ORACLE = f"--oracle {shlex.quote(shlex.join([sys.executable, 'checker.py']))}"
RESUME = """
import sys, conacq, hybrid
problem = conacq.Problem([conacq.Variable("grid", range(1, 10), shape=(9, 9))], sys.argv[2:] or None)
hybrid.Interview(problem, journal=sys.argv[1]).ask()
"""
READ = "import sys, conacq; conacq.read_examples(sys.argv[1])"


def python(*arguments, interrupt_after=None, other=None):
    """The figures of one process of this checkout, or of the conacq that an `other` Python has."""
    with open("output", "w+") as output:
        start, paths = time.perf_counter(), os.environ | {"PYTHONPATH": "" if other else str(ROOT)}
        line = [other or sys.executable, *arguments]
        process = subprocess.Popen(line, stdout=output, stderr=output, env=paths)
        if interrupt_after:
            time.sleep(interrupt_after)
            os.kill(process.pid, signal.SIGINT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    return {
        "Time, s": f"{seconds:.1f}",
        "CPU, s": f"{usage.ru_utime + usage.ru_stime:.1f}",
        "MiB": f"{usage.ru_maxrss / 1024:.0f}",
        "Outcome": outcome(process.returncode, Path("output").read_text()),
    }


def outcome(status, output):
    if "Traceback" in output or status == 2:
        raise RuntimeError(output)
    learned = re.search(r"^Rules(?:: none| \((.*?)\)).*^Status: (\w+)", output, re.DOTALL | re.MULTILINE)
    return f"{learned[2]}, {learned[1] or 'no rules'}" if learned else f"exit status {status}"


def command(line, **options):
    return python("-m", "conacq_cli", *shlex.split(line), **options)


def latin_squares(side, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield (rng.permutation(side)[(rng.permutation(side)[:, None] + rng.permutation(side)) % side] + 1)


def saved(name, arrays, variable="grid"):
    Path(name).write_text(json.dumps([{variable: each.tolist()} for each in arrays]))
    return name


def workbook(name, tables):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in tables:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def ward(copies, name="ward.xlsx"):
    """A workbook of the example ward, with each person so many times."""
    tables = []
    for sheet in openpyxl.load_workbook(ROOT / "examples" / name):
        headings, *rows = sheet.values
        staff = [[f"{who} {number}", *rest] for who, *rest in rows for number in range(copies)]
        tables.append((sheet.title, [headings, *staff]))
    return workbook(name, tables)


def journal(count):
    problem = catalog.sudoku().problem
    with closing(Journal(name := f"{count}.journal", problem)) as opened:
        for assignment, valid in examples(count):
            opened.append(problem.encode(assignment), valid)
    return name


def jobs(factor):
    """Each main job at so many times its usual size, with that size in words."""
    side, asked, count = round(9 * factor**0.5), round(5 * factor**0.5), 1_000 * factor
    size, grids = f"{side}×{side}", [each["grid"] for each, _ in examples(count)]
    squares = saved("squares.json", latin_squares(side, 30))
    yield "Learn from 30 Latin squares", size, command(f"learn {squares} -o latin.json")
    yield "Solve", size, command("solve latin.json")
    yield "Export", size, command("export latin.json --to minizinc")
    yield "Report", size, command("report latin.json -o report.html")
    yield (
        "Learn from Sudokus",
        f"{count // 10:,} solutions",
        command(f"learn {saved('sudokus.json', grids[: count // 5 : 2])} -o sudoku.json"),
    )
    yield "Check", f"{count:,} Sudokus", command(f"check sudoku.json {saved('grids.json', grids)}")
    yield (
        "Learn with a checker",
        f"{asked}×{asked}",
        command(f"learn {saved('five.json', latin_squares(asked, 5))} {ORACLE}"),
    )
    yield "Learn from rosters", f"{factor} × the ward", command(f"learn {ward(factor)}")
    sheets = ((f"Grid {number}", grid.tolist()) for number, grid in enumerate(grids[: count // 10]))
    yield "Read a workbook", f"{count // 10:,} sheets", python("-c", READ, workbook("grids.xlsx", sheets))
    answers = journal(count)
    yield "Resume, comparisons", f"{count:,} answers", python("-c", RESUME, answers, *COMPARISONS)
    yield "Resume, default language", f"{count:,} answers", python("-c", RESUME, answers)


def largest():
    """Inputs near the limit on cells: learned in full, under a time limit, and interrupted."""
    rng = np.random.default_rng(0)
    write_csv(
        "columns.csv",
        [
            list(map("".join, islice(product(ascii_lowercase, repeat=3), 600))),
            *rng.integers(10, size=(50, 600)),
        ],
    )
    squares = saved("large.json", latin_squares(70, 5))
    inputs = {
        "Five 70×70 Latin squares": squares,
        "50 rows of 600 columns": "columns.csv",
        "20 lists of 5,000 bits": saved("bits.json", rng.integers(2, size=(20, 5_000)), "bits"),
    }
    for title, name in inputs.items():
        yield title, "no limit", command(f"learn {name} -o large-model.json")
        yield title, "--time-limit 1", command(f"learn {name} --time-limit 1 -o large-model.json")
    title = next(iter(inputs))
    yield title, "--time-limit 10", command(f"learn {squares} --time-limit 10")
    yield title, "Ctrl-C after 5 s", command(f"learn {squares}", interrupt_after=5)
    yield title, "a checker, --time-limit 20", command(f"learn {squares} {ORACLE} --time-limit 20")
    yield (
        title,
        "and five of 69×69, --time-limit 10",
        command(f"learn {squares} {saved('other.json', latin_squares(69, 5))} --time-limit 10"),
    )
    yield "Rosters, 10 × the ward", "--time-limit 1", command(f"learn {ward(10)} --time-limit 1")


def learn(box):
    sudoku = catalog.sudoku(box)
    run = measure.measure(sudoku, partial(measure.conacq, partial=True))
    return {
        "Sudoku": f"{box**2}×{box**2}",
        "Candidates": f"{Bias(sudoku.problem).size:,}",
        "Questions": run["questions"],
        "Time, s": f"{run['seconds']:.1f}",
        "MiB": f"{run['megabytes']:.0f}",
        "Equivalent": "yes" if run["equivalent"] else "no",
    }


def examples(count):
    """Shuffled Sudoku solutions. Every other one has a cell changed, which makes it a non-solution."""
    rng = np.random.default_rng(0)
    solutions = [np.array(solution["grid"]) for solution in catalog.sudoku().solutions(20)]
    for number in range(count):
        rows = rng.permuted(rng.permutation(np.arange(9).reshape(3, 3)), axis=1).ravel()
        grid = rng.permutation(9)[solutions[rng.integers(len(solutions))][rows] - 1]
        if number % 2:
            cell = tuple(rng.integers(9, size=2))
            grid[cell] = (grid[cell] + rng.integers(1, 9)) % 9
        yield {"grid": (grid + 1).astype(np.int8)}, not number % 2


def read(count):
    given, start = list(examples(count)), time.perf_counter()
    space = VersionSpace(catalog.sudoku().problem)
    for assignment, valid in given:
        space.add(assignment, valid)
    model = space.most_specific()
    seconds = time.perf_counter() - start
    return {
        "Examples": f"{count:,}",
        "Time, s": f"{seconds:.1f}",
        "MiB": f"{measure.peak_megabytes():.0f}",
        "Equivalent": "yes" if catalog.sudoku().equivalent(model) else "no",
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("checker.py").write_text(CHECKER)
        runs = [run for pair in zip(list(jobs(1)), list(jobs(10)), strict=True) for run in pair]
        study_runs.print_table(
            "The main jobs", [{"Job": job, "Size": size} | figures for job, size, figures in runs]
        )
        study_runs.print_table(
            "The largest inputs", [{"Input": name, "Run": run} | figures for name, run, figures in largest()]
        )
    study_runs.print_table("Learning, from no solution", [measure.apart(learn, box) for box in (3, 4, 5)])
    study_runs.print_table("Reading examples", [measure.apart(read, 10**power) for power in (4, 5)])

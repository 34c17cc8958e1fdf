"""The jobs that users wait for, beside another version of conacq in the same run."""

import argparse
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import openpyxl

from benchmarks import scale
from examples import study_runs

EXAMPLES = scale.ROOT / "examples"
# These programs use only documented names, so that an earlier version can run them too.
INTERVIEW = f"""
import json, runpy, sys, time, conacq, hybrid
is_valid = runpy.run_path({str(EXAMPLES / "sudoku_checker.py")!r})["is_valid"]
solutions = json.load(open({str(EXAMPLES / "sudoku.json")!r}))
problem = conacq.Problem([conacq.Variable("grid", range(1, 10), shape=(9, 9))])
options = dict(partial=True, max_cells=8, audit=20, careful=True) if sys.argv[1] == "person" else dict()
waits = []

def ask():
    question = interview.ask()
    if sys.argv[1] == "person":  # The command shows a person the rules so far above each question.
        list(map(str, interview.result().model.rules))
    return question

with hybrid.Interview(problem, solutions=solutions, journal=sys.argv[1] + ".journal", **options) as interview:
    question = ask()
    while question is not None and sys.argv[2:] != ["resume"]:
        start = time.perf_counter()
        interview.tell(is_valid(question["grid"]))
        question = ask()
        waits.append(time.perf_counter() - start)
print(f"{{sorted(waits or [0])[len(waits) * 19 // 20]:.2f}} s")
"""
PUBLISHED = """
import sys, time, hybrid
from conacq import catalog
method, name, count = sys.argv[1:]
benchmark = getattr(catalog, name)()
solutions, start = benchmark.solutions(int(count), 0), time.perf_counter()
hybrid.acquire(benchmark.problem, benchmark.oracle, solutions=solutions, partial=True, method=method)
print(f"{time.perf_counter() - start:.1f} s")
"""


def spread_of_nights(history, filled):
    """The fewest and the most nights of the full-timers in a filled draft, among those who ever had one."""
    workers = {row[0] for sheet in openpyxl.load_workbook(history) for row in sheet.values if "N" in row}
    rows = openpyxl.load_workbook(filled).active.values
    nights = [row.count("N") for row in rows if "full" in row and row[0] in workers]
    return f"{min(nights)} to {max(nights)} nights"


def jobs(other):
    """Each job's name and figure, for this checkout or for an `other` Python."""

    def command(*words):
        return scale.python("-m", "conacq_cli", *map(str, words), other=other)

    def printed(*arguments):
        scale.python("-c", *arguments, other=other)
        return Path("output").read_text().splitlines()[-1]

    def seconds(figures):
        return f"{figures['Time, s']} s"

    checker = shlex.join([sys.executable, str(EXAMPLES / "sudoku_checker.py")])
    yield "Sudoku with its checker", seconds(command("learn", EXAMPLES / "sudoku.json", "--oracle", checker))
    for asked in ("checker", "person"):
        yield f"Sudoku, 19 of 20 waits, for a {asked}", printed(INTERVIEW, asked)
        yield (
            f"Resuming that {asked}'s journal",
            seconds(scale.python("-c", INTERVIEW, asked, "resume", other=other)),
        )
    command("learn", EXAMPLES / "ward.xlsx", "-o", "ward.json")
    yield "Exporting the ward's model", seconds(command("export", "ward.json", "--to", "ortools"))
    history, draft = scale.ward(10), scale.ward(10, "ward-july.xlsx")
    yield "Learning from 200 people", seconds(command("learn", history, "-o", "large.json"))
    filling = command("solve", "large.json", draft, "--after", history, "-o", "july.xlsx")
    yield "Filling their next month", f"{seconds(filling)}, {spread_of_nights(history, 'july.xlsx')}"
    Path("checker.py").write_text(scale.CHECKER)
    squares = scale.saved("squares.json", scale.latin_squares(70, 5))
    latin = command("learn", squares, *shlex.split(scale.ORACLE), "--time-limit", 20)
    yield "A 70×70 Latin square with a checker, for 20 s", f"{latin['MiB']} MiB"
    yield "`balafas` on Sudoku", printed(PUBLISHED, "balafas", "sudoku", "2")
    yield "`mquacq2` on Greater-Than Sudoku", printed(PUBLISHED, "mquacq2", "greater_than_sudoku", "0")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, metavar="PYTHON", help="one that has another version")
    other = parser.parse_args().other
    rows = {}
    for title, python in {**({"Other version": other.absolute()} if other else {}), "Now": None}.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for job, figure in jobs(python):
                print(title, job, figure, sep=": ", file=sys.stderr)
                rows.setdefault(job, {"Job": job})[title] = figure
    study_runs.print_table("Speed", list(rows.values()))


if __name__ == "__main__":
    main()

"""Count the questions and the waits of the default method, side by side with PyConA's learners."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks import measure
from conacq import catalog
from examples import study_runs

RIVALS = ("GrowAcq", "MQuAcq2")


class Row(NamedTuple):
    """`make` takes a seed and the folder of LIRMM files. `published` is the best published count."""

    make: Callable
    solutions: int
    published: int | None = None
    options: tuple[tuple[str, object], ...] = ()
    rivals: bool = False


def fixed(benchmark, *arguments, **keywords):
    return lambda seed, folder: benchmark(*arguments, **keywords)


def seeded(benchmark, **keywords):
    return lambda seed, folder: benchmark(seed=seed, **keywords)


def lirmm(name, shape, values):
    return lambda seed, folder: catalog.read_target(folder / f"{name}.target", shape, range(1, values + 1))


EXHAUSTIVE, COMPLETE = (("exhaustive", True),), (("partial", False),)
SUDOKU, JIGSAW = fixed(catalog.sudoku), lirmm("jsudoku_81", (9, 9), 9)
GREATER, NETWORK = seeded(catalog.greater_than_sudoku), seeded(catalog.random_network)
QUICK = {
    "Sudoku 4×4": Row(fixed(catalog.sudoku, 2), 0, rivals=True),
    "Network of 12": Row(NETWORK, 0, rivals=True),
}
TABLES = {
    "Comparisons, partial questions": {
        "Sudoku, 2 solutions": Row(SUDOKU, 2, 396),
        "Sudoku": Row(SUDOKU, 0, 1440, rivals=True),
        "Sudoku, exhaustive": Row(SUDOKU, 0, 1440, EXHAUSTIVE),
        "Greater-Than Sudoku, 2 solutions": Row(GREATER, 2, 411),
        "Greater-Than Sudoku": Row(GREATER, 0, rivals=True),
        "Greater-Than Sudoku, 2 solutions, exhaustive": Row(GREATER, 2, 411, EXHAUSTIVE),
        "Jigsaw Sudoku, 2 solutions": Row(JIGSAW, 2, 3729),
        "Jigsaw Sudoku": Row(JIGSAW, 0, 1613, rivals=True),
        "Jigsaw Sudoku, exhaustive": Row(JIGSAW, 0, 1613, EXHAUSTIVE),
        "Exams, 2 solutions": Row(fixed(catalog.exams), 2, 1110),
        "Exams, 2 solutions, exhaustive": Row(fixed(catalog.exams), 2, 1110, EXHAUSTIVE),
        "Nurses": Row(fixed(catalog.nurses), 0, 2291),
        "Nurses, exhaustive": Row(fixed(catalog.nurses), 0, 2291, EXHAUSTIVE),
        "random_50": Row(lirmm("random_50", 50, 10), 0),
        **QUICK,
    },
    "Complete questions only": {
        "Sudoku, 2 solutions, complete": Row(SUDOKU, 2, options=COMPLETE),
        "Small exams, 2 solutions, complete": Row(fixed(catalog.exams, 4, 3, 5, 3), 2, options=COMPLETE),
        "Network of 12, 1 solution, complete": Row(NETWORK, 1, options=COMPLETE),
    },
    "Richer languages, partial questions": {
        "Zebra": Row(fixed(catalog.zebra), 0),
        "Golomb ruler, 8 marks": Row(fixed(catalog.golomb), 0),
        "queens_30": Row(lirmm("queens_30", 30, 30), 0),
        "Magic square 4×4, 3 solutions": Row(fixed(catalog.magic_square), 3),
        "Two-week roster, 3 solutions": Row(fixed(catalog.roster), 3),
        "Sudoku, 2 solutions, default language": Row(fixed(catalog.sudoku, language=None), 2),
    },
}
ROWS = {name: row for table in TABLES.values() for name, row in table.items()}


def run(folder, cap, problem, learner, seed):
    row = ROWS[problem]
    benchmark = row.make(seed, folder)
    if learner in RIVALS:
        from benchmarks import rivals

        return measure.measure(benchmark, partial(rivals.learn, learner), cap)
    options = {"partial": True, "solutions": benchmark.solutions(row.solutions, seed), **dict(row.options)}
    return measure.measure(benchmark, partial(measure.conacq, seed=seed, **options))


def summary(runs):
    """Medians, except that the waits and the memory are the worst of all the runs."""
    bound = "> " * any(run["status"] == "capped" for run in runs)
    waits = sum(run["questions"] - 1 for run in runs)
    return {
        "Questions": f"{bound}{median(run['questions'] for run in runs):,.0f}",
        "Cells": f"{mean(run['size'] for run in runs):.0f}",
        "Time, s": f"{bound}{median(run['seconds'] for run in runs):.2f}",
        "Waits < 50 ms": f"{1 - sum(run['slow'] for run in runs) / waits:.1%}",
        "Longest, s": f"{max(run['longest'] for run in runs):.2f}",
        "MiB": f"{max(run['megabytes'] for run in runs):.0f}",
        "Status": ", ".join(sorted({run["status"] for run in runs})),
        "Equiv.": "" if bound else f"{sum(run['equivalent'] for run in runs):.0f}/{len(runs)}",
    }


def report(groups):
    for title, table in TABLES.items():
        published = any(row.published for row in table.values())
        rows = [
            {"Problem": name}
            | ({"Published": f"{row.published:,}" if row.published else ""} if published else {})
            | summary(groups[name, "conacq"])
            for name, row in table.items()
            if (name, "conacq") in groups
        ]
        study_runs.print_table(title, rows)
    rows = [
        {"Problem": name, "Learner": learner} | summary(groups[name, learner][:1])
        for name in ROWS
        if any((name, rival) in groups for rival in RIVALS)
        for learner in ("conacq", *RIVALS)
        if (name, learner) in groups
    ]
    study_runs.print_table("Beside PyConA, seed 0", rows)


def plot(groups, path):
    from matplotlib.figure import Figure

    names = [name for name, row in ROWS.items() if row.published and (name, "conacq") in groups]
    figure = Figure(figsize=(9, 1 + 0.45 * len(names)), layout="constrained")
    axes = figure.subplots()
    counts = {
        "best published": [ROWS[name].published for name in names],
        "conacq": [median(run["questions"] for run in groups[name, "conacq"]) for name in names],
    }
    for (label, widths), shift, colour in zip(counts.items(), (-0.2, 0.2), ("0.7", "C0"), strict=True):
        bars = axes.barh([k + shift for k in range(len(names))], widths, 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="questions", ylim=(len(names) - 0.4, -0.6))
    axes.margins(x=0.1)
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=90)


def main():
    parser = study_runs.parser(__doc__, seeds=5)
    parser.add_argument("lirmm", type=Path, help="the folder of the LIRMM platform's .target files")
    parser.add_argument("--no-rivals", action="store_true", help="leave PyConA out")
    parser.add_argument(
        "--cap", type=study_runs.positive, default=600, help="seconds for a run of PyConA (default: 600)"
    )
    options = parser.parse_args()
    rows, seeds = (QUICK, 1) if options.quick else (ROWS, 5)
    if not options.quick and not (options.lirmm / "jsudoku_81.target").is_file():
        parser.error(f"{options.lirmm} holds no jsudoku_81.target")
    runs = [(name, "conacq", seed) for name in rows for seed in range(options.seeds or seeds)]
    runs += [(name, rival, 0) for name in rows for rival in RIVALS if ROWS[name].rivals > options.no_rivals]
    cases = [dict(zip(("problem", "learner", "seed"), each, strict=True)) for each in runs]
    earlier = study_runs.earlier_runs(parser, options.csv, {"problem": rows}) if options.resume else []
    task = partial(partial, measure.apart, run, options.lirmm, options.cap)
    groups = study_runs.grouped(study_runs.run_all(task, cases, options, earlier), "problem", "learner")
    report(groups)
    if options.plot:
        plot(groups, options.plot)


if __name__ == "__main__":
    main()

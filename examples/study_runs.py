"""What the two studies share: their options, their parallel runs, and their tables."""

import argparse
import csv
import sys
from pathlib import Path

from joblib import Parallel, delayed


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def new_file(text):
    """A path that is checked now, not after the runs."""
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} cannot be written")
    return Path(text)


def parser(description, seeds):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--quick", action="store_true", help="small problems and one seed, for a first look")
    options.add_argument("--seeds", type=positive, help=f"the number of seeded runs a row (default: {seeds})")
    options.add_argument("--jobs", type=positive, default=1, help="the number of processes (default: 1)")
    options.add_argument("--csv", type=new_file, help="write a line here as each run ends")
    options.add_argument("--resume", action="store_true", help="make only the runs that the CSV file lacks")
    options.add_argument("--plot", type=new_file, help="draw the plot in this image file")
    return options


def earlier_runs(parser, path, allowed):
    """The runs in a CSV file, with their numbers and truth values as floats.

    `allowed` gives, for some columns, the values that this study can have written.
    """

    def value(text):
        try:
            return float({"True": 1, "False": 0}.get(text, text))
        except ValueError:
            return text

    if path is None or not path.is_file():
        parser.error("--csv must name the file of an earlier run")
    with path.open(newline="", errors="replace") as file:
        runs = [{name: value(text) for name, text in row.items() if text} for row in csv.DictReader(file)]
    if not all(run.get(name) in values for run in runs for name, values in allowed.items()):
        parser.error(f"{path} was not written by this study with these options")
    return runs


def run_all(task, cases, options, earlier=()):
    """Run the cases that `earlier` lacks. A case is a dict, and ``task(**case)()`` gives its measurements."""
    runs = list(earlier)
    missing = [case for case in cases if not any(case.items() <= run.items() for run in runs)]
    results = Parallel(options.jobs, return_as="generator")(delayed(task(**case))() for case in missing)
    for number, (case, measured) in enumerate(zip(missing, results, strict=True), 1):
        print(f"{number}/{len(missing)}:", *case.values(), file=sys.stderr)
        runs.append(case | measured)
        if options.csv:
            write_csv(options.csv, runs)
    return runs


def write_csv(path, runs):
    """Replace the file in one step, so that an interrupted study keeps its runs."""
    draft = path.with_name(f"{path.name}.part")
    with draft.open("w", newline="") as file:
        names = dict.fromkeys(name for run in runs for name in run)
        writer = csv.DictWriter(file, list(names), lineterminator="\n")
        writer.writeheader()
        for run in runs:
            writer.writerow({name: v if isinstance(v, str) else f"{v:g}" for name, v in run.items()})
    draft.replace(path)


def grouped(runs, *keys):
    groups = {}
    for run in runs:
        groups.setdefault(tuple(run[key] for key in keys), []).append(run)
    return groups


def print_table(title, rows):
    """Print dicts with the same keys as a Markdown table."""
    if rows:
        print(f"\n{title}\n")
        for line in [list(rows[0]), ["---"] * len(rows[0]), *(map(str, row.values()) for row in rows)]:
            print(f"| {' | '.join(line)} |")

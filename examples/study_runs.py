"""What the two studies share: their options, their parallel runs, and their tables."""

import argparse
import csv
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
    options.add_argument("--csv", type=new_file, help="write a line for each run here")
    options.add_argument("--plot", type=new_file, help="draw the plot in this image file")
    return options


def run_all(function, cases, jobs):
    return Parallel(jobs, verbose=5)(delayed(function)(*case) for case in cases)


def grouped(runs, *keys):
    groups = {}
    for run in runs:
        groups.setdefault(tuple(run[key] for key in keys), []).append(run)
    return groups


def write_csv(path, runs):
    """Write the numbers and texts of each run."""
    names = dict.fromkeys(name for run in runs for name, value in run.items() if not isinstance(value, list))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(names), extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(runs)


def read_csv(path):
    """The runs that `write_csv` wrote, with their numbers and truth values as floats."""

    def value(text):
        try:
            return float({"True": 1, "False": 0}.get(text, text))
        except ValueError:
            return text

    try:
        with open(path, newline="") as file:
            return [{name: value(text) for name, text in row.items() if text} for row in csv.DictReader(file)]
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{path} cannot be read: {error.strerror}") from None


def print_table(title, rows):
    """Print dicts with the same keys as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(str, row.values()) for row in rows)]
    print(f"\n{title}\n")
    for line in lines:
        print(f"| {' | '.join(line)} |")

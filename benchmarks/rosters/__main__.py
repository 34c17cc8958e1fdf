"""Learn and fill in rosters: python -m benchmarks.rosters [TEAM ...]"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.rosters import teams
from benchmarks.rosters.comparison import differences
from benchmarks.rosters.history import TooTight, generate
from benchmarks.rosters.score import score

CASES = {path.stem: path for path in sorted(Path(__file__).with_name("cases").glob("*.json"))}


def prepare(folder, name):
    if (folder / "rules.json").exists():
        return
    if name.isdecimal():
        generate(folder, teams.team(int(name)))
    elif name == "scale":
        ward = json.loads(CASES["ward"].read_text(encoding="utf-8"))
        # Copies make each coincidence look ten times as sure, so fresh rosters would be no fair test.
        generate(folder, ward | teams.periods(0, 24), fresh=0, copies=10)
    else:
        generate(folder, json.loads(CASES[name].read_text(encoding="utf-8")))


def report(name, kept, scratch, options):
    """Print a team's figures, and tell whether it is solved."""
    folder = kept / (f"t{int(name):02}" if name.isdecimal() else name)
    prepare(folder, name)
    run = score(folder, scratch, options.fills)
    print(f"{folder.name}: {'solved' if run['solved'] else 'missed'}, {run['figures']}", flush=True)
    for text in run["broken"]:
        print(f"    broken: {text}")
    for line in differences(run["spec"], run["model"]) if options.rules else ():
        print(f"    {line}")
    return run["solved"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="*", help=f"{', '.join(CASES)}, scale, or the seed of a random team")
    parser.add_argument("--folder", type=Path, help="keep the generated teams here, and use them again")
    parser.add_argument("--fills", type=int, default=5, help="how many seeds fill in each draft")
    parser.add_argument("--rules", action="store_true", help="print how the learned rules differ")
    options = parser.parse_args()
    if unknown := [name for name in options.teams if name not in (*CASES, "scale") and not name.isdecimal()]:
        parser.error(f"there is no team {unknown[0]}")
    solved = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.teams or CASES:
            try:
                solved.append(report(name, options.folder or Path(scratch), Path(scratch), options))
            except TooTight:
                print(f"{name}: left out, as no history was found for its rules", flush=True)
    print(f"{sum(solved)} of {len(solved)} teams solved")


if __name__ == "__main__":
    main()

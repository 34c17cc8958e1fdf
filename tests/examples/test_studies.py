import csv
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def script(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def quick(name, folder, *arguments):
    run = script(name, "--quick", "--csv", folder / "runs.csv", *arguments)
    assert run.returncode == 0, run.stderr
    with (folder / "runs.csv").open() as file:
        return run.stdout, list(csv.DictReader(file))


def test_more_inference_never_leaves_a_larger_version_space(tmp_path):
    printed, runs = quick("redundancy_study.py", tmp_path, "--plot", tmp_path / "plot.png")
    assert "| n/2 tight |" in printed and (tmp_path / "plot.png").stat().st_size
    assert all(run["ordered"] == "True" for run in runs)
    converged = [run for run in runs if run["converged"] == "True"]
    assert converged and all(run["equivalent"] == "True" for run in converged)
    assert all(float(run["log2_standard"]) > 0 for run in converged)


def test_the_overfitting_study_runs_and_can_renew_one_method(tmp_path):
    printed, runs = quick("overfitting_study.py", tmp_path, "--plot", tmp_path / "plot.png")
    assert "Sensitivity" in printed and (tmp_path / "plot.png").stat().st_size
    assert all(run["equivalent"] == "True" for run in runs if run["method"] in ("mquacq2", "hybrid"))
    again, renewed = quick(
        "overfitting_study.py", tmp_path, "--methods", "hybrid", "--reuse", tmp_path / "runs.csv"
    )
    assert len(renewed) == len(runs)
    assert again.split("Its two baselines")[0] == printed.split("Its two baselines")[0]


@pytest.mark.parametrize("arguments", [["--seeds", "0"], ["--csv", "missing/runs.csv"]])
def test_bad_options_are_refused_before_any_run(arguments):
    run = script("redundancy_study.py", *arguments)
    assert run.returncode == 2 and arguments[0] in run.stderr.splitlines()[-1]


def test_the_shipped_training_table_holds_the_nine_families_and_no_sudoku_side():
    with (ROOT / "hybrid" / "published" / "prior.csv").open() as file:
        table = list(csv.DictReader(file))
    assert len({row["family"] for row in table}) == 9 and 450 <= len(table) <= 550
    assert not any(row["n"] in ("4", "9") for row in table if row["family"] == "latin_square")

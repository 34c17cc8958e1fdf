import csv
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    """Run a script of examples/ in an empty folder, and give what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_more_inference_never_leaves_a_larger_version_space(script):
    command = ("redundancy_study.py", "--quick", "--csv", "runs.csv")
    printed, runs = script(*command, "--plot", "plot.png"), rows("runs.csv")
    assert "| n/2 tight |" in printed and Path("plot.png").stat().st_size
    assert {run["ordered"] for run in runs} == {"1"}
    converged = [run for run in runs if run["converged"] == "1"]
    assert {run["equivalent"] for run in converged} == {"1"}
    assert all(float(run["log2_standard"]) > 0 for run in converged)
    assert script(*command, "--resume") == printed


def test_the_overfitting_study_runs_and_can_renew_one_method(script):
    command = ("overfitting_study.py", "--quick", "--csv", "runs.csv")
    printed, runs = script(*command, "--plot", "plot.png"), rows("runs.csv")
    assert "Sensitivity" in printed and Path("plot.png").stat().st_size
    assert {run["equivalent"] for run in runs if run["method"] in ("mquacq2", "hybrid")} == {"1"}
    script(*command, "--methods", "hybrid", "--renew")
    kept, renewed = [run for run in runs if run["method"] != "hybrid"], rows("runs.csv")
    assert renewed[: len(kept)] == kept and len(renewed) == len(runs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--seeds", "0"], "--seeds"),
        (["--csv", "missing/runs.csv"], "cannot be written"),
        (["--resume"], "earlier run"),
        (["--resume", "--csv", "other.csv"], "not written by this study"),
    ],
)
def test_bad_options_are_refused_before_any_run(script, capsys, arguments, message):
    Path("other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(SystemExit, match="2"):
        script("redundancy_study.py", *arguments)
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_the_shipped_training_table_holds_the_nine_families_and_no_sudoku_side():
    table = rows(ROOT / "hybrid" / "published" / "prior.csv")
    assert len({row["family"] for row in table}) == 9 and 450 <= len(table) <= 550
    assert not any(row["n"] in ("4", "9") for row in table if row["family"] == "latin_square")


def test_the_table_of_the_prior_can_be_drawn_again(script):
    assert "10-fold accuracy" in script("make_prior_table.py", "prior.csv")
    drawn, kept = rows("prior.csv"), rows(ROOT / "hybrid" / "published" / "prior.csv")
    assert [row for row in drawn if row["stated"] == "1"] == [row for row in kept if row["stated"] == "1"]

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.styles import Font

from conacq import InputError, Model
from conacq.files.rosters import read_history, read_periods, write_filled, write_marked
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.period import periods_of

HISTORY = "Name,Mon,Tue\nAda,E,\nBen,AL,N\n"


@pytest.fixture
def team(write):
    return read_history(write("history.csv", HISTORY), leave=["AL"])[0]


def filled(path, team, *rows):
    """The draft's period, with these codes for each person and day."""
    [draft] = read_periods(path, team, draft=True)
    sure = np.array([[[code == own for code in draft.codes] for own in row.split()] for row in rows])
    return replace(draft, sure=sure, maybe=sure)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize(
    "name",
    [
        "grade-col.csv",
        "dated.csv",
        "long.csv",
        "start-end-list.csv",
        "two-header-rows.csv",
        "two-names.csv",
        "on-call.xlsx",
    ],
)
def test_a_period_without_a_draft_reads_back(samples, tmp_path, name, suffix):
    team, [period, *_] = read_history(samples / "rosters" / name, period=91 if "on-call" in name else "week")
    write_filled(None, team, replace(period, labels=()), output := tmp_path / f"next.{suffix}")
    again, [read] = read_history(output)
    assert (read.days, read.people, read.attributes) == (period.days, period.people, period.attributes)
    assert np.array_equal(read.sure, period.sure) and again.layout.titles == team.layout.titles


@pytest.mark.parametrize(
    ("draft", "written"),
    [
        (
            "Next week\n\nWho;Mon;Tue;Notes\nada ;e;;new\nBen;Off;;\n",
            "Next week\n\nWho;Mon;Tue;Notes\nada ;e;;new\nBen;Off;N;\n",
        ),
        ("Name,Mon,Tue\nAda,N,E\nBen,E,N\n", "Name,Mon,Tue\nAda,E,\nBen,,N\n"),
        ("Day,E,N\nMon,,-\nTue,Ada,\n", "Day,E,N\nMon,Ada,-\nTue,,Ben\n"),
        (",Mon,,Tue,\n,E,N,E,N\nAda,,,,\nBen,1,,,\n", ",Mon,,Tue,\n,E,N,E,N\nAda,1,0,0,0\nBen,0,0,0,1\n"),
        (
            "shift,date,person\n,2025-01-06,\nE,2025-01-07,Ada\n",
            "shift,date,person\nE,2025-01-06,Ada\nN,2025-01-07,Ben\n",
        ),
    ],
)
def test_a_draft_keeps_its_layout_and_what_is_still_right(write, team, draft, written):
    path = write("draft.csv", draft)
    assert write_filled(path, team, filled(path, team, "E off", "off N"), None) == written


def test_a_workbook_keeps_its_formatting_and_its_totals(workbook, team):
    def edit(book):
        book["May"]["A2"].font = Font(italic=True)

    path = workbook({"May": [["Name", "Mon", "Tue", "Total"], ["Ada", None, None, "=COUNTA(B2:C2)"]]}, edit)
    period = filled(path, team, "E N")
    write_filled(path, team, period, "next.xlsx")
    page = openpyxl.load_workbook("next.xlsx")["May"]
    assert [cell.value for cell in page[2]] == ["Ada", "E", "N", "=COUNTA(B2:C2)"] and page["A2"].font.italic
    assert np.array_equal(read_periods("next.xlsx", team)[0].sure, period.sure)


def test_a_merged_cell_that_changes_is_split(workbook, team):
    rows = [["Name", "Mon", "Tue"], ["Ada", "E"], ["Ben", "N"]]
    path = workbook({"May": rows}, lambda book: [book["May"].merge_cells(k) for k in ("B2:C2", "B3:C3")])
    write_filled(path, team, filled(path, team, "N E", "N N"), "next.xlsx")
    page = openpyxl.load_workbook("next.xlsx")["May"]
    assert [cell.value for cell in page[2]] == ["Ada", "N", "E"] and str(page.merged_cells) == "B3:C3"


def test_a_new_workbook_has_real_dates_and_frozen_headings(write, team):
    path = write("draft.csv", "Name,10.1.2025,11.1.2025\nAda,,\n")
    write_filled(path, team, filled(path, team, "E N"), "next.xlsx")
    page = openpyxl.load_workbook("next.xlsx").active
    assert (page["B1"].value, page["B1"].font.bold, page.freeze_panes) == (datetime(2025, 1, 10), True, "B2")
    assert (page["B2"].fill.fill_type, page["C2"].fill.fill_type) == (None, "solid")


@pytest.mark.parametrize("output", ["next.csv", "next.xlsx"])
def test_a_name_is_never_a_formula(write, team, output):
    path = write("draft.csv", "Name,Mon,Tue\n=A1,,\n")
    write_filled(path, team, filled(path, team, "E N"), output)
    assert read_periods(output, team)[0].people == ("=A1",)
    if output.endswith("csv"):
        assert "\n'=A1," in Path(output).read_text()
    else:
        assert openpyxl.load_workbook(output).active["A2"].data_type == "s"


def test_a_shift_needs_a_place_in_the_draft(write, team):
    path = write("draft.csv", "Day,E\nMon,\nTue,\n")
    with pytest.raises(InputError, match="no heading for N"):
        write_filled(path, team, filled(path, team, "E off", "off N"), None)


def marks(path, team, *forms):
    """The comments in a marked copy of a roster, by their cells."""
    found = []
    for period in periods_of(team, read_periods(path, team)):
        found += Model(period, map(period.rule, forms)).faults(period.given)
    write_marked(path, team, found, "marked.xlsx")
    page = openpyxl.load_workbook("marked.xlsx").active
    return {cell.coordinate: cell.comment.text for row in page for cell in row if cell.comment}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (HISTORY, ["B1", "C2", "C3"]),
        ("Day,E,N\nMon,Ada,\nTue,,Ben\n", ["A2", "A3", "C3"]),
        ("date,person,shift\n2025-01-06,Ada,E\n2025-01-07,Ben,N\n", ["A2", "A3", "B3"]),
    ],
)
def test_faults_are_marked(write, team, text, cells):
    few = Cover(codes=("E",), at_least=2, weekdays=("Mon",))
    off = Ban(codes=("off",), who=("Ada",))
    night = Ban(codes=("N",), who=("Ben",))
    comments = marks(write("a.csv", text), team, few, off, night)
    assert comments.keys() == set(cells)
    for cell, form in zip(cells, [few, off, night], strict=True):
        assert comments[cell].startswith(f'Breaks "{form.sentence(team)}"')


def test_a_mark_finds_its_day_in_a_period_that_was_cut(write):
    days = ",".join(f"2025-01-{day:02}" for day in range(6, 20))
    path = write("a.csv", f"Name,{days}\nAda{',E' * 14}\nBen{',E' * 8},N{',E' * 5}\n")
    team, periods = read_history(path, period="week")
    assert len(periods) == 2 and list(marks(path, team, Ban(codes=("N",)))) == ["J3"]


def test_the_new_rows_of_a_list_have_each_persons_grade(write):
    header = "date,person,Grade,shift\n"
    rows = "2025-01-06,Ada,RN,E\n2025-01-07,Ben,HCA,N\n"
    team, _ = read_history(write("history.csv", header + rows))
    path = write("draft.csv", header + "2025-01-06,,,\n2025-01-07,,,\n")
    assert write_filled(path, team, filled(path, team, "E off", "off N"), None) == header + rows

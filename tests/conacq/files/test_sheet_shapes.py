"""Rosters in the shapes in which teams keep them give the same duties, or a question."""

import io
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from benchmarks.sheets import drawn, verdict
from conacq import InputError, read_duties, read_instances
from conacq.files.rosters import read_history, read_periods, write_filled
from conacq_cli import main

ADA = {(3, "Ada", "Early"), (4, "Ben", "Early"), (3, "Ben", "Late"), (4, "Cy", "Late"), (5, "Ada", "Late")}
ANY = {(3, "Ada", "Duty"), (4, "Ben", "Duty"), (5, "Cy", "Duty"), (10, "Ben", "Duty"), (11, "Ada", "Duty")}
TIMES = {(3, "Ada", "06:00-14:00"), (4, "Ben", "06:00-14:00"), (3, "Ben", "14:00-22:00")}
ROWS = "Ada,Early,,Late\nBen,Late,Early,\nCy,,Late,\n"
WEEK = "Name,3 Mar 2025,4 Mar 2025,5 Mar 2025\n" + ROWS


def duties(path, **options):
    found = read_duties(path, **options).duties
    return {((each.date - date(2025, 2, 28)).days, each.person, each.duty) for each in found}


@pytest.mark.parametrize("seed", range(60))
def test_a_drawn_layout_gives_its_duties_or_a_question(tmp_path, seed):
    assert verdict(*drawn(seed), tmp_path) != "misread"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dienstplan März 2025\nName,Mo 3.,Di 4.,Mi 5.\n" + ROWS, ADA),
        ("Nombre,lun 3 mar 2025,mar 4 mar 2025,mié 5 mar 2025\n" + ROWS, ADA),
        ("名前,2025年3月3日(月),2025年3月4日(火),2025年3月5日(水)\n" + ROWS, ADA),
        ("Name,Contract,3 Mar 2025,4 Mar 2025\nP1,core,E,\nP2,flex,,E\n", {(3, "P1", "E"), (4, "P2", "E")}),
        ("Date,First\n2025-03-03,P05\n2025-03-04,P06\n", {(3, "P05", "First"), (4, "P06", "First")}),
        ("Name,45719,45720,45721\n" + ROWS, ADA),
        ("Name,3/3/2025 0:00,3/4/2025 0:00,3/5/2025 0:00\n" + ROWS, ADA),
        ("Name,2025-03-03T00:00:00Z,2025-03-04T00:00:00Z,2025-03-05T00:00:00Z\n" + ROWS, ADA),
        ("Week commencing 3 March 2025\nName,Mon,Tue,Wed\n" + ROWS, ADA),
        ("Week ending 9 March 2025\n\nName,Mon,Tue,Wed\n" + ROWS, ADA),
        ("From,1 Mar 2025,to,31 Mar 2025\n\n" + WEEK + "Total,2,2,#REF!\n", ADA),
        (WEEK.replace("Ben,Late", "Ben,Late (swap)") + "Notes,,Fire drill at ten,\n", ADA),
        (
            "Date,Shift,Name 1,Name 2\n3/3/25,Early,Ada,\n,Late,Ben,\n4/3/25,Early,Ben,\n,Late,,Cy\n"
            "5/3/25,Late,Ada,\n",
            ADA,
        ),
        (
            "Date,Shift,Ada,Ben,Cy\n3/3/25,Early,x,,\n,Late,,x,\n4/3/25,Early,,x,\n,Late,,,x\n5/3/25,Early,,,\n,Late,x,,\n",
            ADA,
        ),
        (",3/3/25,4/3/25,5/3/25\n,Early: Ada,Early: Ben,Late: Ada\n,Late: Ben,Late: Cy,\n", ADA),
        ("Week of,Role,Mon,Tue,Wed\n3 Mar 2025,Early,Ada,Ben,\n,Late,Ben,Cy,Ada\n", ADA),
        ("Week of,Mon,Tue,Wed\n2025-03-03,Ada,Ben,Cy\n2025-03-10,Ben,Ada,\n", ANY),
        (
            "Duty 2025\n,"
            + ",".join(map(str, range(1, 32)))
            + "\nFebruary\nMarch,,,Ada,Ben,Cy,,,,,Ben,Ada\n",
            ANY,
        ),
        ('March 2025\nMon,Tue,Wed,Thu,Fri\n"3\nAda","4\nBen",5 Cy,6,7\n10 Ben,11 Ada,12,13,14\n', ANY),
        ("Name,3/3/25,4/3/25,5/3/25,10/3/25,11/3/25\nAda,Y,N,N,N,Y\nBen,N,Y,N,Y,N\nCy,N,N,Y,N,N\n", ANY),
        (
            ",3 Mar 2025,,,4 Mar 2025,,\nName,In,Out,Hours,In,Out,Hours\nAda,06:00,14:00,8,OFF,,\n"
            "Ben,14:00,22:00,8,06:00,14:00,8\n",
            TIMES,
        ),
        (
            "Name,,3 Mar 2025,4 Mar 2025\nAda,Start,06:00,\n,End,14:00,\nBen,Start,14:00,06:00\n"
            ",End,22:00,14:00\n",
            TIMES,
        ),
        (
            "Employee,Start Date,Start Time,End Date,End Time\n"
            "Ada,2025-03-03,6:00 AM,2025-03-03,2:00 PM\nBen,2025-03-03,2:00 PM,2025-03-03,10:00 PM\n"
            "Ben,2025-03-04,6:00 AM,2025-03-04,2:00 PM\n",
            TIMES,
        ),
        (
            "Start,End,Primary,Backup\n2025-03-03,2025-03-04,Ada,Ben\n2025-03-05,2025-03-06,Ben,Ada\n",
            {
                (3, "Ada", "Primary"),
                (4, "Ada", "Primary"),
                (5, "Ben", "Primary"),
                (6, "Ben", "Primary"),
                (6, "Ada", "Backup"),
                (3, "Ben", "Backup"),
                (4, "Ben", "Backup"),
                (5, "Ada", "Backup"),
            },
        ),
        (
            'Date,Early\n2025-03-03,"Ada Roe\nBen Li"\n2025-03-04,Ada Roe and Cy\n2025-03-05,No service\n',
            {(3, "Ada Roe", "Early"), (3, "Ben Li", "Early"), (4, "Ada Roe", "Early"), (4, "Cy", "Early")},
        ),
        (
            "First name,Last name,3 Mar 2025,4 Mar 2025\nAda,Roe,E,\nAda,Li,,E\n",
            {(3, "Ada Roe", "E"), (4, "Ada Li", "E")},
        ),
    ],
)
def test_shapes(write, text, expected):
    assert duties(write("a.csv", text)) == expected


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (WEEK.replace(" 2025", ""), "no year.*--year", {"year": 2025}),
        ("Name,Mon,Tue,Wed\n" + ROWS, "no dates.*--start", {"start": "2025-03-03"}),
        (
            "date,name,shift\n3/3/25,Ada,Early\n3/4/25,Ben,Early\n4/3/25,Ben,Late\n",
            "month first.*--dates",
            {"dates": "day-first"},
        ),
        (
            "ID,Name,3 Mar 2025,4 Mar 2025\n11,Ada,E,\n12,Ada,,E\n13,Ben,E,E\n",
            "listed twice.*--people",
            {"people": ["Name", "ID"]},
        ),
    ],
)
def test_a_missing_fact_is_asked_for(write, text, question, answer):
    path = write("a.csv", text)
    with pytest.raises(InputError, match=question):
        read_duties(path).save("out.csv")
    assert min(duties(path, **answer))[0] == 3


def test_a_model_remembers_what_was_pointed_at(workbook):
    rows = [["Name", "Mon", "Tue"], ["Ada", "E", "N"], ["Agency", "E", "E"], ["Ben", "N", "E"]]
    team, _ = read_history(
        workbook({"Old": [rows[0], ["Zoe", "Q", "Q"]], "Now": rows}), sheet="now", leave_out="3"
    )
    [period] = read_periods(workbook({"Next": [rows[0], rows[2], rows[3], rows[1]]}), team)
    assert (list(team.staff), period.people) == (["Ada", "Ben"], ("Ben", "Ada"))


def test_a_range_leaves_the_rest_out(write):
    found = read_duties(write("a.csv", WEEK), cell_range="A1:C3")
    assert [each.cell for each in found.duties] == ["B2", "B3", "C3"]
    assert "Left out: D1:D2 ('5 Mar 2025'), A4:C4 ('Cy')" in found.summary


def month(codes):
    days = ",".join(f"2025-03-{day:02}" for day in range(1, 29))
    return f"Name,{days}\n" + "".join(
        f"P{'abcdef'[k]}," + ",".join(codes(k, day) for day in range(28)) + "\n" for k in range(6)
    )


@pytest.mark.parametrize(
    ("codes", "key", "expected"),
    [
        (lambda k, day: ["O", "C", "", "", "", ""][(k + day) % 6], "", {"O": "shift", "C": "shift"}),
        (lambda k, day: "EELOOO"[(k + day) % 6], "", {"E": "shift", "L": "shift", "O": "off"}),
        (lambda k, day: "AL" if k == 1 and day < 3 else "E", "", {"E": "shift", "AL": "leave"}),
        (lambda k, day: "Q" if day // 4 == k < 3 else "E", "", {"E": "shift", "Q": "leave"}),
        (
            lambda k, day: "EFZ"[(k + day) % 3],
            "\nF = Frei; Z = Urlaub",
            {"E": "shift", "F": "off", "Z": "leave"},
        ),
        (lambda k, day: "V" if day == k else "E", "\nV,Visits", {"E": "shift", "V": "shift"}),
    ],
)
def test_what_a_code_means_is_worked_out(write, codes, key, expected):
    found = read_duties(write("a.csv", month(codes) + key)).codes
    assert {code: each.kind for code, each in found.items()} == expected


def test_a_misspelt_weekday_is_named(write):
    text = (
        "Name,Mon,Tue,Wde,Thu,Fri,Sat,Sun\n,"
        + ",".join(f"2025-03-0{day}" for day in range(3, 10))
        + "\n"
        + ROWS
    )
    assert "cell D1: 'Wde' is not the weekday of 2025-03-05" in read_duties(write("a.csv", text)).summary


def test_hidden_lines_are_left_out_and_times_are_as_shown(workbook):
    def edit(book):
        page = book["A"]
        page.column_dimensions["D"].hidden = page.row_dimensions[4].hidden = True
        page["B3"].number_format = "hh:mm"

    days = [datetime(2025, 3, day) for day in (3, 4, 5)]
    rows = [
        ["Name", *days],
        ["Ada", time(7, 59, 59, 995_000), "E", "E"],
        ["Ben", 1, "E", "E"],
        ["Cy", "E", "E", "E"],
    ]
    found = duties(workbook({"A": rows}, edit))
    assert found == {(3, "Ada", "8:00"), (4, "Ada", "E"), (3, "Ben", "24:00"), (4, "Ben", "E")}


def test_an_ods_file_has_its_merged_and_hidden_cells(tmp_path):
    def row(*cells, more=""):
        return f"<table:table-row {more}>{''.join(cells)}</table:table-row>"

    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    rows = [
        row(*map(cell, ["Name", "3 Mar 2025", "4 Mar 2025"])),
        row(cell("Ada"), cell("AL", 'table:number-columns-spanned="2"'), "<table:covered-table-cell/>"),
        row(*map(cell, ["Ben", "E", "E"])),
        row(*map(cell, ["Cy", "E", "E"]), more='table:visibility="collapse"'),
    ]
    spaces = " ".join(
        f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{k}:1.0"' for k in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="A">{"".join(rows)}</table:table>'
        table = f"<office:spreadsheet>{table}</office:spreadsheet>"
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{table}</office:body></office:document-content>",
        )
    assert duties(path) == {(3, "Ada", "AL"), (4, "Ada", "AL"), (3, "Ben", "E"), (4, "Ben", "E")}


def refilled(history, draft, output=None):
    """Write a history's own duties into a draft."""
    team, [period] = read_history(history)
    return write_filled(draft, team, period, output)


@pytest.mark.parametrize(
    "text",
    [
        "March 2025\nMon,Tue,Wed,Thu,Fri\n3,4,5,6,7\nAda,Ben,Cy,Ada,Ben\n10,11,12,13,14\nCy,Ada,Ben,Cy,Ada\n",
        "March 2025\nMon,Tue,Wed,Thu,Fri\n3 Ada,4 Ben,5 Cy,6 Ada,7 Ben\n10 Cy,11 Ada,12 Ben,13 Cy,14 Ada\n",
        "Week,Primary,Backup\n3 - 9 Mar 2025,Ada,Ben\n10 - 16 Mar 2025,Ben,Cy\n17 - 23 Mar 2025,Cy,Ada\n",
        ",3 Mar 2025,,4 Mar 2025,\nName,In,Out,In,Out\nJo,06:00,14:00,14:00,22:00\n"
        "Li,14:00,22:00,06:00,14:00\n",
    ],
)
def test_a_draft_is_filled_in_its_own_layout(write, text):
    blank = text
    for word in "Ada", "Ben", "Cy", "06:00", "14:00", "22:00":
        blank = blank.replace(word, "")
    refilled(write("past.csv", text), write("draft.csv", blank), "out.csv")
    assert duties("out.csv") == duties("past.csv")


def test_only_the_filled_cells_of_a_workbook_change(write):
    with xlsxwriter.Workbook("draft.xlsx") as book:
        page, lists = book.add_worksheet("March"), book.add_worksheet("Lists")
        lists.write_column(0, 0, ["Early", "Late"])
        page.write_formula("A1", '="March "&2025', None, "March 2025")
        page.write_row("A2", ["Name", "Mon 3", "Tue 4", "Wed 5", "Total"])
        page.write_column("A3", ["Ada", "Ben", "Cy"])
        page.write_formula("E3", "=COUNTA(B3:D3)", None, 0)
        page.data_validation("B3:D5", {"validate": "list", "source": "=Lists!$A$1:$A$2"})
        page.insert_textbox("G2", "Ask before you swap")
    refilled(write("past.csv", WEEK), "draft.xlsx", "out.xlsx")
    before, after = (
        zipfile.ZipFile(io.BytesIO(Path(name).read_bytes())) for name in ("draft.xlsx", "out.xlsx")
    )
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed <= {"xl/worksheets/sheet1.xml", "xl/workbook.xml"} and duties("out.xlsx") == ADA
    page = openpyxl.load_workbook("out.xlsx")["March"]
    assert page["E3"].value == "=COUNTA(B3:D3)" and page.data_validations.count == 1


def test_the_command_says_how_it_read_and_writes_the_duties(write, capsys):
    path = write("a.csv", "Spring\n" + WEEK + "Total,2,2,1\n")
    assert main(["read", str(path), "-o", "out.csv"]) == 0
    assert "Left out: A1 ('Spring'), A6:D6 ('Total')" in capsys.readouterr().out
    assert Path("out.csv").read_text().splitlines()[:2] == ["date,person,duty", "2025-03-03,Ada,Early"]


def test_a_dated_grid_of_numbers_is_not_silently_a_plain_table(write):
    path = write("a.csv", month(lambda k, day: str(k + day % 2)))
    with pytest.warns(UserWarning, match="read as a plain table"):
        read_instances(path)

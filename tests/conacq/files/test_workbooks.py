import datetime
import zipfile

import pytest
import xlsxwriter

from conacq import InputError, limits, read_examples

WEEK = [["Shift", "Mon", "Tue"], ["early", "Ann", "Bob"], ["late", "Bob", "Zoë"]]
GRID = {"grid": [["Ann", "Bob"], ["Bob", "Zoë"]]}


def test_each_sheet_may_be_a_grid(workbook):
    examples = read_examples(workbook({"Week 1": WEEK, "Week 2": WEEK}))
    assert examples.solutions == {"book.xlsx, sheet Week 1": GRID, "book.xlsx, sheet Week 2": GRID}


def test_rows_keep_their_numbers_and_whole_values(workbook):
    examples = read_examples(workbook({"S": [[], [None, "a", "valid"], [None, 3.0, False]]}))
    assert examples.rows == (("book.xlsx, sheet S, row 3", {"a": 3}, False),)


def test_a_sheets_name_may_mark_non_solutions(workbook):
    path = workbook({"Solutions": [["a", "b"], [1, 2]], "Non-solutions": [["a", "b"], [2, 2]]})
    assert list(read_examples(path).non_solutions.values()) == [{"a": 2, "b": 2}]


def test_dates_may_be_headings(workbook):
    days = [None, datetime.date(2030, 5, 6), datetime.datetime(2030, 5, 7)]
    variable = read_examples(workbook({"S": [days, *WEEK[1:]]})).problem.variables[0]
    assert variable.headings[1] == ("2030-05-06", "2030-05-07")


def test_hidden_and_empty_sheets_and_notes_are_passed_over(workbook):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    sheets = {"Notes": [["Read this"], ["and this"]], "Old": [[1, 2]], "A": WEEK, "B": WEEK, "Empty": []}
    assert list(read_examples(workbook(sheets, hide)).solutions.values()) == [GRID, GRID]


def test_a_merged_cell_fills_what_it_covers_unless_it_is_a_title(workbook):
    def merge(book):
        book["S"].merge_cells("A1:C1")
        book["S"].merge_cells("B3:C3")

    examples = read_examples(workbook({"S": [["May"], *WEEK]}, merge), layout="grid", empty="off")
    assert examples.rows[0][1]["grid"][0] == ["Ann", "Ann"]


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("XFD1048576", 1, "reaches to XFD1048576, past the limit"),
        ("B2", "#N/A", "sheet S: cell B2 holds an error"),
        ("B2", "=C3", "cell B2 .* formula without its value"),
    ],
)
def test_a_far_away_cell_or_an_error_is_refused(workbook, cell, value, message):
    def edit(book):
        book["S"][cell] = value

    with pytest.raises(InputError, match=message):
        read_examples(workbook({"S": WEEK}, edit), empty="off")


def test_the_unpacked_size_is_limited(workbook, monkeypatch):
    with zipfile.ZipFile(workbook({"S": WEEK}), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**20))
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked, it is past the limit"):
        read_examples("book.xlsx")


def test_a_legend_is_passed_over_and_another_table_is_to_be_hidden(workbook):
    table = [["Code", "Meaning"], ["E", "from six"]]
    assert len(read_examples(workbook({"Legend": table, "A": WEEK, "B": WEEK})).solutions) == 2
    with pytest.raises(InputError, match="hide any sheet that holds no example"):
        read_examples(workbook({"A": WEEK, "B": WEEK, "Codes": table}))


def test_formulas_that_were_never_computed_are_refused(write):
    for name, value in ("stale.xlsx", 0), ("given.xlsx", 3):
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["a", 1])
            sheet.write(0, 1, "b")
            sheet.write_formula(1, 1, "=A2+2", value=value)
    with pytest.raises(InputError, match="sheet Sheet1: cell B2 holds a formula without its value"):
        read_examples("stale.xlsx")
    assert read_examples("given.xlsx").rows[0][1] == {"a": 1, "b": 3}


def test_what_the_user_does_not_see_does_no_harm(workbook):
    def edit(book):
        book["Old"].sheet_state = "hidden"
        book["S"].row_dimensions[1_048_576].height = 30

    sheets = {"Old": [["#N/A"]], "Notes": [["=A2"]], "S": [["a", "b"], [8.000000000000002, 1]]}
    assert read_examples(workbook(sheets, edit)).rows[0][1] == {"a": 8, "b": 1}


def test_a_name_may_be_merged_over_a_whole_row(workbook):
    path = workbook({"S": [["Ann"] * 3, ["Bob", "Ann", "Bob"]]}, lambda book: book["S"].merge_cells("A1:C1"))
    assert read_examples(path, layout="grid", headings="none").rows[0][1]["grid"][0] == ["Ann"] * 3


def test_a_huge_duration_is_refused(workbook):
    def edit(book):
        book["S"]["B2"].number_format = "[h]:mm"

    with pytest.raises(InputError, match=r"sheet S: cell B2 .* out of range"):
        read_examples(workbook({"S": [["a", "b"], [1, 1e15]]}, edit))

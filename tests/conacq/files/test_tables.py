import pytest

from conacq import InputError, Problem, Variable, read_examples

WEEK = ",Mon,Tue\nearly,Ann,Bob\nlate,Bob,Cy\n"
GRID = [["Ann", "Bob"], ["Bob", "Cy"]]
HEADINGS = (("early", "late"), ("Mon", "Tue"))
ROSTER = Problem([Variable("roster", ["Ann", "Bob", "Cy"], (2, 2), HEADINGS)])


@pytest.fixture
def read(write):
    return lambda text, name="a.csv", **options: read_examples(write(name, text), **options)


def assignments(examples):
    return [assignment for _, assignment, _ in examples.rows]


def labels(examples):
    return [label for _, _, label in examples.rows]


def test_one_table_with_a_header_is_one_example_a_row(samples):
    examples = read_examples(samples / "jobs.csv")
    assert examples.rows[2] == (f"{samples}/jobs.csv, row 4", {"start": 3, "end": 2, "worker": "Ann"}, False)


def test_blocks_with_titles_and_headings_are_grids(samples):
    examples = read_examples(samples / "rosters.csv")
    headings = [["early", "late", "night"], ["Mon", "Tue", "Wed"]]
    assert examples.problem.variables == (Variable("grid", ["Ann", "Bob", "José", "Zoë"], (3, 3), headings),)
    assert examples.solutions[f"{samples}/rosters.csv, rows 8-11"]["grid"][0] == ["José", "Ann", "Bob"]


def test_the_solutions_that_minizinc_prints_are_grids(read):
    solution = "roster\tMon\tTue\nearly\tAnn\tBob\nlate\tBob\tCy\n----------\n"
    assert assignments(read(2 * solution + "==========\n", "a.tsv", problem=ROSTER)) == 2 * [{"roster": GRID}]


MESSES = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's CSV": lambda text: text.encode("cp1252"),
    "Excel's Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decomposed accents": lambda text: text.replace("ë", "e\u0308", 1),
    "stray spaces": lambda text: text.replace(",", " ,\u00a0"),
    "letter case": lambda text: text.replace("Ann", "ANN", 1).replace("yes", "Yes"),
    "3.0": lambda text: text.replace("3,", "3.0,"),
    "numpy's savetxt": lambda text: text.replace("3,", "3.000000000000000000e+00,"),
    "full-width letters": lambda text: text.replace("Ann", "Ａｎｎ", 1),
    "a full stop": lambda text: text.replace("Ann", "Ann.", 1),
    "a footnote": lambda text: text + "* Ann swapped with Bob\n",
    "3,0": lambda text: text.replace(",", ";").replace("3;", "3,0;"),
    "a title": lambda text: "Plans, as exported\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n"),
    "margins": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
}


@pytest.mark.parametrize("mess", MESSES)
@pytest.mark.parametrize("name", ["jobs.csv", "rosters.csv"])
def test_a_messy_file_reads_as_the_clean_one(read, samples, name, mess):
    clean = read_examples(samples / name)
    messy = read(MESSES[mess]((samples / name).read_text(encoding="utf-8")))
    assert messy.problem.variables == clean.problem.variables
    assert [row[1:] for row in messy.rows] == [row[1:] for row in clean.rows]


@pytest.mark.parametrize("quote", ['"', ""])
def test_indexed_headers_make_an_array(read, quote):
    header = ",".join(f"{quote}g[{k}]{quote}" for k in ["1,1", "0,0", "0,1", "1,0"])
    assert assignments(read(f"{header},cost\n4,1,2,3,9\n")) == [{"g": [[1, 2], [3, 4]], "cost": 9}]


def test_numbered_variables_stay_scalars_and_share_a_domain(read):
    variables = read("x1,x2,cost\n1,3,7\n2,4,8\n").problem.variables
    assert variables == (Variable("x1", range(1, 5)), Variable("x2", range(1, 5)), Variable("cost", [7, 8]))


def test_numbered_columns_fill_a_stated_array(read):
    problem = Problem([Variable("x", range(9), 2), Variable("cost", range(9))])
    assert assignments(read("Cost,x10,x9\n7,2,1\n", problem=problem)) == [{"x": [1, 2], "cost": 7}]


def test_a_shape_makes_one_array_of_all_the_columns(read):
    assert assignments(read("a,b,c,d,label\n1,2,3,4,0\n", shape=(2, 2))) == [{"grid": [[1, 2], [3, 4]]}]


def test_columns_with_a_name_in_common_share_a_domain(read):
    domains = [each.domain for each in read("Mon,Tue,room\nAnn,Bob,A\nBob,Cy,B\n").problem.variables]
    assert domains == [("Ann", "Bob", "Cy"), ("Ann", "Bob", "Cy"), ("A", "B")]


def test_files_of_rows_are_matched_by_header(write):
    examples = read_examples(write("a.csv", "a,b\n1,2\n"), non_solutions=write("b.csv", "B,A\n3,4\n"))
    assert examples.non_solutions == {"b.csv, row 2": {"a": 4, "b": 3}}


def test_a_repeated_header_is_no_example(read):
    assert assignments(read("a,b\n1,2\n3,4\na,b\n5,6\n")) == [{"a": k, "b": k + 1} for k in (1, 3, 5)]


def test_the_index_that_pandas_writes_is_left_out(read):
    assert assignments(read(",a,b\n0,5,6\n1,7,8\n")) == [{"a": 5, "b": 6}, {"a": 7, "b": 8}]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Label,a\n1,5\n0,6\n", {}),
        ("a,kind\n5,solution\n6,non-solution\n", {}),
        ("a,fine\n5,yes\n6,no\n", {"label_column": "Fine"}),
        ("a,b\n5,6\n\nNon-solutions\n6,6\n", {}),
        ("5 7 1\n6 8 0\n", {}),
    ],
)
def test_labels_are_found(read, text, options):
    assert labels(read(text, "a.txt", **options)) == [True, False]


def test_an_empty_row_does_not_end_what_a_title_labels(read):
    assert labels(read("Non-solutions\n1,2,3\n\n4,5,6\n", layout="rows")) == [False, False]


def test_a_comma_in_a_title_is_no_delimiter(read):
    assert assignments(read("Plans, as of May\na;b\n1;2\n")) == [{"a": 1, "b": 2}]


def test_a_label_column_can_be_a_variable(read):
    assert assignments(read("a,valid\n5,0\n", label_column="none")) == [{"a": 5, "valid": 0}]


def test_real_space_separated_rows_are_read(shared_data):
    examples = read_examples(shared_data / "lirmm/sudoku9.queries", shape=(9, 9))
    assert examples.problem.variables == (Variable("grid", range(1, 10), (9, 9)),)
    assert (len(examples.solutions), len(examples.non_solutions)) == (100, 99)


def test_a_problem_tells_a_label_from_a_value(read):
    problem = Problem([Variable("b", [0, 1], (2, 2))])
    assert read("1 0 0 1 0\n", "a.txt", problem=problem).non_solutions == {
        "a.txt, row 1": {"b": [[1, 0], [0, 1]]}
    }


@pytest.mark.parametrize(
    ("text", "options", "headings"),
    [
        (WEEK, {}, HEADINGS),
        ("Shift" + WEEK, {"layout": "grid"}, HEADINGS),
        (f"Shift{WEEK}\nShift{WEEK}", {}, HEADINGS),
        (f"{WEEK}Next\n{WEEK}", {}, HEADINGS),
        (WEEK + "\n,TUE,Mon\nlate,Cy,Bob\nearly,Bob,Ann\n", {}, HEADINGS),
        (WEEK + "\n" + WEEK.replace("Mon,Tue", "8 May,9 May"), {}, (HEADINGS[0], None)),
        (WEEK.replace("Mon,Tue", "1,2"), {}, (HEADINGS[0], ("1", "2"))),
        (WEEK.replace("Tue", "Mon"), {}, (HEADINGS[0], ("Mon", "Mon 2"))),
        ("early,Ann,Bob\nlate,Bob,Cy\n", {"headings": "rows"}, (HEADINGS[0], None)),
        ("Ann,Bob\nBob,Cy\n", {"shape": (2, 2), "headings": "none"}, (None, None)),
    ],
)
def test_headings_are_found_and_matched(read, text, options, headings):
    examples = read(text, **options)
    assert examples.problem.variables[0].headings == headings
    assert all(assignment == {"grid": GRID} for assignment in assignments(examples))


@pytest.mark.parametrize("options", [{}, {"problem": ROSTER}])
@pytest.mark.parametrize(
    "text",
    [
        ",Mon,Tue,Notes\nearly,Ann,Bob,swapped\nlate,Bob,Cy,\n",
        ",Mon,Tue,Total\nearly,Ann,Bob,2\nlate,Bob,Cy,2\nTotal,2,2,\n",
        ",Mon,Tue\nDate,6 May,7 May\nearly,Ann,Bob\nlate,Bob,Cy\n",
        ",06.05.2030,07.05.2030\n,Mon,Tue\nearly,Ann,Bob\nlate,Bob,Cy\n",
        WEEK + "Note: Dee is away,,\n",
    ],
)
def test_notes_totals_and_dates_beside_weekdays_are_left_out(read, text, options):
    examples = read(f"{text}\n{text}", **options)
    assert examples.problem.variables[0].headings == HEADINGS
    assert [list(assignment.values()) for assignment in assignments(examples)] == [[GRID], [GRID]]


def test_a_column_of_dates_beside_weekdays_is_left_out(read):
    examples = read("Date,Day,early,late\n2030-05-06,Mon,Ann,Bob\n2030-05-07,Tue,Bob,Cy\n", layout="grid")
    assert examples.problem.variables == (Variable("grid", ["Ann", "Bob", "Cy"], (2, 2), HEADINGS[::-1]),)


def test_a_column_called_comments_is_a_variable_if_it_is_stated_or_holds_numbers(read):
    problem = Problem([Variable("a", [1]), Variable("comments", ["on"])])
    assert assignments(read("a,comments\n1,on\n", problem=problem)) == [{"a": 1, "comments": "on"}]
    assert assignments(read("a,comments\n1,2\n")) == [{"a": 1, "comments": 2}]


def test_a_nearly_empty_row_is_an_example_or_a_part_of_one(read):
    assert len(read("Ann,,\nBob,Ann,Cy\n", layout="rows", headings="none", empty="off").rows) == 2
    examples = read(",Mon,Tue,Wed\nAnn,E,L,L\nBob,L,E,E\n\nCy,E,,\n", empty="off")
    assert assignments(examples)[0]["grid"][2] == ["E", "off", "off"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",Mon,,,Mon\nearly,Ann,,early,Bob\nlate,Bob,,late,Ann\n", "put tables one below another"),
        (f"{WEEK}\n,Mon,Tue\nearly,,\nlate,,\n", "rows 5-7: the grid has headings but no values"),
    ],
)
def test_a_word_for_empty_cells_hides_no_gap_and_no_blank_form(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, layout="grid", empty="off")


def test_each_file_may_be_a_grid(write):
    examples = read_examples([write("a.csv", "1,2\n2,1\n"), write("b.csv", "2,1\n1,2\n")])
    assert examples.solutions == {"a.csv": {"grid": [[1, 2], [2, 1]]}, "b.csv": {"grid": [[2, 1], [1, 2]]}}


@pytest.mark.parametrize(
    "text",
    [
        "Shift,tue,mon\nLATE,cy,bob\nearly,Bob,Ann\n",
        "Ann,Bob\nBob,Cy\n",
        "Mon,Tue\nAnn,Bob\nBob,Cy\n",
        "Ann,Bob,Bob,Cy\n",
        "roster[late,Mon];roster[late,Tue];roster[early,Mon];roster[early,Tue]\nBob;Cy;Ann;Bob\n",
    ],
)
def test_a_problem_settles_the_layout_the_order_and_the_case(read, text):
    assert assignments(read(text, problem=ROSTER)) == [{"roster": GRID}]


def test_against_a_problem_a_value_outside_the_domain_is_kept(read):
    examples = read(WEEK.replace("Cy", "Dan") + "\n" + WEEK, problem=ROSTER)
    assert [assignment["roster"][1][1] for assignment in assignments(examples)] == ["Dan", "Cy"]


@pytest.mark.parametrize(("empty", "value"), [("off", "off"), (0, 0), ("null", None)])
def test_an_option_says_what_an_empty_cell_is(read, empty, value):
    assert assignments(read(WEEK.replace("Cy", ""), empty=empty))[0]["grid"][1] == ["Bob", value]


def test_a_nearly_empty_first_row_is_no_title(read):
    examples = read("Ann,,\nBob,Ann,Cy\n", layout="grid", headings="none", empty="off")
    assert assignments(examples) == [{"grid": [["Ann", "off", "off"], ["Bob", "Ann", "Cy"]]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,4\n", "--layout rows or --layout grid"),
        ("a,b\n1,2\n3,4\n\na,b\n5,6\n7,8\n", "--layout rows or --layout grid"),
        ("N,1,2\nAnn,1,4\nBob,2,2\n\nN,1,2\nAnn,3,4\nBob,2,1\n", "--headings"),
        ("1 0 1\n0 1 0\n", "--shape 2 or --shape 3"),
        ("a,fine\n5,yes\n6,no\n", "--label-column 'fine' or --label-column none"),
        (WEEK.replace("Cy", ""), r"a.txt: grid\[late,Tue\] is empty"),
        ("a,b,c\n1,2,3\n1,2\n", "row 3: it has 2 cells, but the table has 3"),
        ("a,b\n1,2\n1,2,3\n1,2\n", "row 3: it has 3 cells, but the table has 2"),
        ("a,b,c\nAnn,2,3\n\nBob\nCy,2,3\n", "row 4: it has 1 cell"),
        ("a,b\n1,2\n3,n/a\n4,5\n", "row 3: b is 'n/a' among numbers"),
        ("a,b\n1,2.5\n", "b is '2.5', which is not a plain whole number"),
        ("a;b\n1;2.000\n", "b is '2.000', which is not a plain whole number"),
        ("a,b\nAnn,#N/A\n", "a spreadsheet's error"),
        ("a,valid\n1,yes\n2,maybe\n", "row 3: the label is 'maybe'"),
        ("a,a\n1,2\n", "two columns have the header a"),
        ("g[0][0],g[1][1]\n1,2\n", r"no column g\[0,1\]"),
        (f"{WEEK}\n{WEEK}night,Cy,Ann\n", "rows 5-8: grid is 3×2, but 2×2 in a.txt, rows 1-3"),
        (WEEK + "\n" + WEEK.replace("Tue", "Wed"), "rows 5-7: its heading 'Wed' is not among"),
        (WEEK + "\n,early,late\nMon,Ann,Bob\nTue,Bob,Cy\n", "transpose"),
        ('a,b\nAnn,"Bob\nCy,Ann\n', "row 2: a quote is left open"),
        ("a,b\n", "may be a header or an example; say --headings"),
    ],
)
def test_what_is_ambiguous_or_faulty_is_never_guessed(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "a.txt")


def test_a_header_alone_is_no_example(read):
    with pytest.raises(InputError, match="no example"):
        read("a,b\n", headings="columns")


def test_a_solution_among_the_non_solutions_is_an_error(write):
    with pytest.raises(InputError, match="row 2: it is marked as a solution"):
        read_examples(non_solutions=write("a.csv", "a,valid\n1,yes\n"))


def test_weekdays_match_their_abbreviations(read):
    examples = read(",Tuesday,Monday\nearly,Bob,Ann\nlate,Cy,Bob\n", problem=ROSTER)
    assert assignments(examples) == [{"roster": GRID}]


def test_headings_in_other_words_are_not_matched_by_position(read):
    with pytest.raises(InputError, match="'pm', 'am' is not among 'early', 'late'"):
        read(",Mon,Tue\npm,Bob,Cy\nam,Ann,Bob\n", problem=ROSTER)


@pytest.mark.parametrize(("yes", "no"), [("pass", "Fail"), ("WAHR", "FALSCH")])
def test_labels_of_test_runs_and_of_a_foreign_excel(read, yes, no):
    assert labels(read(f"a,b,Status\n1,2,{yes}\n2,1,{no}\n")) == [True, False]


def test_two_unknown_words_under_a_label_header_are_ambiguous(read):
    with pytest.raises(InputError, match="--label-column"):
        read("a,b,result\n1,2,green\n2,1,red\n")


def test_a_fortnight_matches_its_abbreviated_weekdays(read):
    rows = "early,Ann,Bob,Cy,Ann\nlate,Bob,Cy,Ann,Cy\n"
    first, second = assignments(read(f",Mon,Tue,Mon,Tue\n{rows}\n,Monday,Tuesday,Monday,Tuesday\n{rows}"))
    assert first == second


@pytest.mark.parametrize(
    ("name", "shape", "data"),
    [
        ("grade-col", (5, 7), ["Grade"]),
        ("hours-col", (5, 7), ["Grade"]),
        ("two-header-rows", (5, 7, 3), []),
        ("day-numbers", (4, 7), []),
        ("zero-off", (3, 3), []),
    ],
)
def test_what_stands_around_the_days_is_no_value(samples, name, shape, data):
    problem = read_examples(samples / "rosters" / f"{name}.csv", empty="off").problem
    assert (problem.variables[0].shape, list(problem.data)) == (shape, data)
    assert problem.variables[0].headings[1][0] in ("Mon", "2026-03-01")


def test_numbers_under_weekdays_are_values_if_their_row_has_a_name(read):
    assert assignments(read(",Mon,Tue\nAnn,1,2\nBob,2,1\nCy,2,2\n"))[0]["grid"][0] == [1, 2]

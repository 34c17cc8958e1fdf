import json

import pytest

from conacq import InputError, Model, Problem, Variable, read_examples

TASKS = {"task": ["cut", "weld", "paint"], "duration": [3, 2, 4], "weight": [25, 1200, 10]}
PROBLEM = Problem(
    [Variable("start", range(9), 3, [TASKS["task"]]), Variable("host", ["big", "small"], 2, [["Mon", "Tue"]])]
)


def data_of(*files):
    return read_examples(problem=PROBLEM, data=files).problem.data


def test_rows_are_put_in_the_order_of_inferred_headings(write, samples):
    examples = write("a.csv", "start[cut],start[weld],start[paint]\n0,3,5\n")
    assert read_examples(examples, data=samples / "tasks.csv").problem.data == TASKS


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("a,b\n2,1\n0,1\n", {"a": [2, 0], "b": [1, 1]}),
        ("a,b\nweld,cut\nweld,paint\n", {"a": ["weld", "weld"], "b": ["cut", "paint"]}),
        ("size\n3\n1\n", {"size": [3, 1]}),
        ("Sizes\n\n;a;b\n;1,0;2\n\n;a;b\n;3;4\n", {"a": [1, 3], "b": [2, 4]}),
        ("item,size\nx,1\ny,2\nTotal,3\n", {"item": ["x", "y"], "size": [1, 2]}),
        ("kind,room\nsmall,1\nbig,5\n", {"kind": ["big", "small"], "room": [5, 1]}),
        ("room,kind\n1,small\n5,big\n", {"kind": ["big", "small"], "room": [5, 1]}),
        ("1,2,3\n4,5,6\n", {"d": [[1, 2, 3], [4, 5, 6]]}),
        (",Mon,Mon,Tue,Tue\n,am,pm,am,pm\nx,1,2,3,4\n", {"d": [[[1, 2], [3, 4]]]}),
        ("1,2,3\n", {"d": [1, 2, 3]}),
        ("1\n2\n", {"d": [1, 2]}),
        (",0,1\n0,5,6\n1,7,8\n", {"d": [[5, 6], [7, 8]]}),
        (",1,2\nx,5,6\ny,7,8\n", {"d": [[5, 6], [7, 8]]}),
        (",Tuesday,Monday\nPaint,1,2\ncut,3,4\nweld,5,6\n", {"d": [[4, 3], [6, 5], [2, 1]]}),
    ],
)
def test_a_table_gives_lists_or_an_array(write, text, data):
    assert data_of(write("d.csv", text)) == data


def test_each_sheet_is_a_table(workbook):
    sheets = {"cost": [[1, 2], [3, 4]], "b": [["size"], [7]], "Sheet3": [[5, 6]], "Notes": [["by Ann"]]}
    assert data_of(workbook(sheets)) == {"cost": [[1, 2], [3, 4]], "size": [7], "book": [5, 6]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.csv", "a,b\n1,2.5\n", "row 2, column b: it is '2.5', which is not a plain whole number"),
        ("d.csv", "a,b\n1,2\n3\n", "row 3: it has 1 cell, but the table has 2"),
        ("d.csv", "a,b\n1,2\n3,\n", "row 3, column b: the cell is empty"),
        ("d.csv", "a,b\n1,2\n3,n/a\n", "row 3, column b: it is 'n/a' among numbers"),
        ("d.csv", ",2,3\n4,5,6\n", "row 1, column 1: the cell is empty"),
        ("d.csv", ",x,y\np,1,2\nq,,3\n", "row 3, column x: the cell is empty"),
        ("d.csv", "a,A\n1,2\n", "row 1: two columns are headed A"),
        ("d.csv", "x,1,2\ny,3,4\n", "row 1: it mixes texts and numbers, such as 'x' and 1"),
        ("d.csv", ",x,y\np,1,2\np,2,3\n", "two rows are headed p"),
        ("d.csv", "a,b\n", "a header but no values"),
        ("d.csv", "task,n\nweld,1\ncut,2\npiant,3\n", "has 'piant' and lacks 'paint'"),
        ("d.csv", "start\n1\n", "both a variable and data"),
        ("d.json", '{"a": [1, 0.5]}', r"data a\[1\] is 0.5"),
        ("d.json", '{"a": [1, null]}', r"data a\[1\] has no value"),
        ("d.json", '{"a": 1, "a": 2}', "the key 'a' twice"),
        ("d.json", "[1, 2]", "one object of names"),
    ],
)
def test_faulty_data_is_refused_with_its_place_and_cause(write, name, text, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        data_of(write(name, text))


def test_a_text_in_json_is_read_as_in_a_table(write):
    text = '{"size": ["3", "2.0"], "who": [{"name": " Zoe\\u0308 "}]}'
    assert data_of(write("d.json", text)) == {"size": [3, 2], "who": [{"name": "Zoë"}]}


def test_a_name_may_be_given_once(write, samples):
    with pytest.raises(InputError, match=r"^b\.csv: n is given twice, here and in a\.json"):
        data_of(write("a.json", '{"n": 1}'), write("b.csv", "n\n1\n"))
    with pytest.raises(InputError, match="duration is given twice, here and in the problem"):
        read_examples(problem_file=samples / "problem-v2.toml", data=samples / "tasks.csv")


def test_known_rules_use_a_data_file_and_a_saved_model_keeps_it(write):
    toml = 'known = ["x[i] <= cap[i] for i in range(2)"]\n[variables.x]\ndomain = "0..3"\nshape = 2'
    files = [write("a.json", '{"edges": [{"b": "Zoë", "a": 1}], "n": 2}'), write("cap.csv", "1,2\n")]
    problem = read_examples(problem_file=write("p.toml", toml), data=files).problem
    Model(problem, problem.stated).save("model.json")
    model = Model.load("model.json")
    assert model.problem.data == {"edges": [{"b": "Zoë", "a": 1}], "n": 2, "cap": [1, 2]}
    assert [model.accepts({"x": x}) for x in ([1, 2], [2, 2])] == [True, False]


def test_records_and_lists_are_matched_to_the_headings_by_name(write):
    lists = {name: values[::-1] for name, values in TASKS.items()}
    assert data_of(write("lists.json", json.dumps(lists))) == TASKS
    records = [dict(zip(TASKS, row, strict=True)) for row in zip(*TASKS.values(), strict=True)]
    assert data_of(write("records.json", json.dumps({"tasks": records[::-1]}))) == {"tasks": records}

import json

import pytest

from conacq import InputError, Problem, Variable, read_examples

TWO = [{"g": [[1, 2], [2, 1]], "who": "Ann"}, {"g": [[3, None], None], "who": "ann"}]


def cell(low, high):
    return {"low": low, "high": high, "type": "dvar"}


def test_a_list_gives_variables_and_partial_examples(write):
    examples = read_examples(write("a.json", json.dumps(TWO)))
    assert examples.problem.variables == (Variable("g", [1, 2, 3], (2, 2)), Variable("who", ["Ann", "ann"]))
    assert examples.solutions["a.json, example 2"] == {"g": [[3, None], [None, None]], "who": "ann"}


def test_a_null_takes_the_shape_of_a_later_example(write):
    examples = read_examples(write("a.json", '[{"g": [null]}, {"g": [[1, 2]]}]'))
    assert examples.rows[0][1] == {"g": [[None, None]]}


def test_json_lines_are_named_by_line(write):
    text = f"{json.dumps(TWO[0])}\n\n{json.dumps(TWO[1])}\n"
    assert list(read_examples(write("a.jsonl", text)).solutions) == ["a.jsonl, line 1", "a.jsonl, line 3"]


def test_a_single_assignment_is_read_whatever_the_file_is_called(write):
    assert read_examples(write("out", json.dumps(TWO[0], indent=1))).solutions == {"out": TWO[0]}


def test_a_key_such_as_valid_is_a_label(write):
    examples = read_examples(write("a.jsonl", '{"a": 1, "valid": true}\n{"a": 2, "valid": false}'))
    assert [row[1:] for row in examples.rows] == [({"a": 1}, True), ({"a": 2}, False)]


def test_non_solutions_count_for_the_domains(write):
    examples = read_examples(write("a.json", '{"a": 1}'), non_solutions=write("b.json", '{"a": 3}'))
    assert (examples.non_solutions, examples.problem.variables[0].domain) == (
        {"b.json": {"a": 3}},
        range(1, 4),
    )


def test_a_file_given_twice_keeps_its_sources_apart(write):
    assert len(read_examples([write("a.json", '{"a": 1}')] * 2).solutions) == 2


def test_against_a_problem_a_value_outside_the_domain_is_kept(write):
    path = write("a.json", '[{"A": 7}, {"A": 2.0}, {"A": 2.5}]')
    examples = read_examples(path, problem=Problem([Variable("a", [1, 2])]))
    assert list(examples.solutions.values()) == [{"a": 7}, {"a": 2}, {"a": 2.5}]


def test_different_bounds_in_a_template_become_known_constraints(write):
    data = {"formatTemplate": {"list": [cell(1, 4), cell(2, 6)], "objective": cell(0, 9)}}
    problem = read_examples(write("a.json", json.dumps(data))).problem
    assert problem.variables == (Variable("list", range(1, 7), 2), Variable("objective", range(10)))
    assert list(map(str, problem.known)) == ["list[0] <= 4", "list[1] >= 2"]


def test_a_challenge_file_needs_no_template(write):
    data = {"size": 2, "solutions": [{"a": 1}], "nonSolutions": [{"a": 2}], "tests": [{"a": 3}]}
    assert read_examples(write("a.json", json.dumps(data))).rows == (
        ("a.json, solution 1", {"a": 1}, True),
        ("a.json, non-solution 1", {"a": 2}, False),
        ("a.json, test 1", {"a": 3}, None),
    )


def test_a_real_challenge_file_is_read(shared_data):
    examples = read_examples(shared_data / "pthg21/type06/instance1.json")
    assert examples.problem.variables == (Variable("array", range(1, 10), (9, 9)),)
    assert [len(examples.solutions), len(examples.non_solutions), len(examples.unlabelled)] == [80, 80, 41]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": the file is empty"),
        ("[]", ": there is no example"),
        ('{"a": 1}\n{"a": }', ": line 2, column 7: not JSON"),
        ('{"a": 1, "a": 2}', ": from line 1: an object has the key 'a' twice"),
        ("[" * 100_000, ": line 1: the JSON is nested too deeply"),
        ("[[1, 2]]", ", example 1: an example maps names to values"),
        ('[{"a": 1, "b": 1}, {"a": 1}]', ", example 2: it has no value for 'b'"),
        ('[{"a": [1, 2]}, {"a": [1]}]', ", example 2: a is 1, but 2 in a.json, example 1"),
        ('[{"a": [1, 2]}, {"a": 1}]', ", example 2: 'a' must be 2"),
        ('[{"a": 1}, {"a": 1.5}]', ", example 2: a is 1.5, which is not a plain whole number"),
        ('{"a": null}', ": no example has a value for a"),
        ('{"a": 1e30}', ": variable a: the domain passes the limit"),
        ('{"formatTemplate": {"a": {"low": 1}}}', ", formatTemplate: each cell of a needs"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_is_refused_with_the_place_and_the_cause(write, text, message):
    with pytest.raises(InputError) as error:
        read_examples(write("a.json", text))
    assert str(error.value).startswith("a.json" + message)


@pytest.mark.parametrize("between", ["\r", " "])
def test_examples_on_one_line_are_all_kept(write, between):
    examples = read_examples(write("a.jsonl", f'{{"a": 1}}{between}{{"a": 2}}'))
    assert examples.solutions == {"a.jsonl, line 1": {"a": 1}, "a.jsonl, line 1 (2)": {"a": 2}}

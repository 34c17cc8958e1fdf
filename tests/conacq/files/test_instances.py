import json

import pytest

from conacq import InputError, Problem, Variable, limits, read_examples, read_instances


def cell(low, high):
    return {"low": low, "high": high, "type": "dvar"}


def challenge(n, **more):
    solutions = [{"list": list(range(1, n + 1))}]
    return json.dumps({"formatTemplate": {"list": [cell(1, n)] * n}, "solutions": solutions, **more})


def lists(*lengths):
    return json.dumps([{"q": list(range(1, n + 1))} for n in lengths])


def grid(rows, columns):
    return "\n".join(",".join(str((i + 2 * j) % 5 + 2) for j in range(columns)) for i in range(rows)) + "\n"


def shapes(instances):
    return [(each.problem.variables[0].shape, len(each.rows)) for each in instances]


def test_a_challenge_file_gives_its_data(write):
    given = {"list": [{"a": 0, "b": 1}], "name": "x", "ratio": 0.5, "none": None, "list_data": 1}
    problem = read_examples(write("a.json", challenge(3, size=3, inputData=given))).problem
    assert problem.data == {"size": 3, "list_data_data": [{"a": 0, "b": 1}], "name": "x", "list_data": 1}


@pytest.mark.parametrize("more", [{"size": None, "inputData": None}, {"size": "3", "inputData": [1]}])
def test_a_challenge_file_may_have_no_usable_data(write, more):
    assert read_examples(write("a.json", challenge(3, **more))).problem.data == {}


def test_the_users_data_replaces_that_of_a_challenge_file(write):
    path = write("a.json", challenge(3, inputData={"list": [1], "k": 1}))
    assert read_examples(path, data=write("d.json", '{"k": 2}')).problem.data == {"list_data": [1], "k": 2}


def test_an_objective_up_to_a_million_is_read(write):
    text = json.dumps({"formatTemplate": {"objective": cell(0, 10**6)}, "solutions": [{"objective": 71}]})
    assert read_examples(write("a.json", text)).problem.variables[0].domain == range(10**6 + 1)


def test_challenge_files_are_grouped_by_size_and_data(write):
    forms = [(3, 1), (4, 1), (3, 2), (3, 1)]
    paths = [write(f"{k}.json", challenge(n, size=n, inputData={"k": v})) for k, (n, v) in enumerate(forms)]
    instances = read_instances(paths)
    assert shapes(instances) == [((3,), 2), ((4,), 1), ((3,), 1)]
    assert [each.problem.data["k"] for each in instances] == [1, 1, 2]
    assert instances[0] == read_examples([paths[0], paths[3]])
    assert read_examples([paths[0], paths[2]]).problem.data == {"size": 3}


def test_a_plain_file_joins_the_one_challenge_file_of_its_size(write):
    paths = [write(f"{n}.json", challenge(n, size=n)) for n in (2, 3)]
    plain = write("no.json", '{"list": [1, 1, 1]}')
    assert shapes(read_instances(paths, non_solutions=plain)) == [((2,), 1), ((3,), 2)]
    with pytest.raises(InputError, match=r"no.json: it has no data .* with 3.json or with b.json"):
        read_instances([*paths, write("b.json", challenge(3, size=9))], non_solutions=plain)


def test_each_size_infers_its_own_domains(write):
    instances = read_instances([write("a.json", lists(4, 4, 4, 4)), write("b.json", lists(5))])
    assert [each.problem.variables[0].domain for each in instances] == [range(1, 5), range(1, 6)]


def test_one_file_may_hold_several_sizes(write):
    instances = read_instances(write("a.json", lists(4, 5, 4, 5, 6)))
    assert shapes(instances) == [((4,), 2), ((5,), 2), ((6,), 1)]
    assert list(instances[1].solutions) == ["a.json, example 2", "a.json, example 4"]


def test_an_unfilled_array_has_the_size_of_its_neighbours(write):
    path = write("a.jsonl", '{"q": null}\n{"q": [1, 2]}\n{"q": [1, 2, 3]}\n{"q": null}')
    assert shapes(read_instances(path)) == [((2,), 2), ((3,), 2)]


def test_tables_may_differ_in_size(write):
    paths = [write(f"{n}.csv", f"{grid(n, n)}\n{grid(n, n)}") for n in (3, 4)]
    assert shapes(read_instances(paths)) == [((3, 3), 2), ((4, 4), 2)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": lists(4, 4, 3, 4)},
        {"a.json": '[{"g": [[1, 2], [1, 2]]}, {"g": [[1, 2], [1]]}]'},
        {"a.json": '[{"a": [1, 2]}, {"b": [1, 2, 3]}]'},
        {"a.json": "[]"},
        {"a.json": '{"a": [1, 2]}', "b.json": '{"b": [1, 2, 3]}'},
        {"a.json": '{"a": [1, 2]}', "b.json": '{"a": [[1, 2]]}'},
        {f"{k}.json": lists(n) for k, n in enumerate([4, 4, 3, 4])},
        {"a.csv": ",Mon,Tue\nx,1,2\ny,1,2\nz,2,1\n", "b.csv": ",x,y,z\nMon,1,1,2\nTue,2,2,1\n"},
        {"a.csv": "a,b\n1,2\n1\n", "b.csv": "a,b\n1,2\n"},
    ],
)
def test_a_mistake_is_not_taken_for_another_size(write, files):
    paths = [write(name, text) for name, text in files.items()]
    with pytest.raises(InputError) as alone:
        read_examples(paths)
    with pytest.raises(InputError) as error:
        read_instances(paths)
    assert str(error.value) == str(alone.value)


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": ",Mon,Tue\nx,1,2\ny,3,4\n", "b.csv": ",Tue,Mon\ny,1,2\nx,3,4\n"},
        {"a.csv": "a,b\n1,2\n", "b.csv": "b,a,valid\n1,2,no\n"},
        {"a.json": "[]", "b.json": lists(3)},
    ],
)
def test_one_size_is_read_as_by_read_examples(write, files):
    paths = [write(name, text) for name, text in files.items()]
    assert read_instances(paths) == [read_examples(paths)]


def test_a_problem_is_the_only_instance(write):
    with pytest.raises(InputError, match="example 2: 'q' must be 3"):
        read_instances(write("a.json", lists(3, 4)), problem=Problem([Variable("q", [1, 2], 3)]))


def test_too_many_instances_are_refused(write):
    with pytest.raises(InputError, match=r"a.json: 201 instances .* past the limit of 200"):
        read_instances(write("a.json", lists(*range(1, limits.INSTANCES + 2))))


def test_data_files_that_give_one_name_pair_with_the_examples(write):
    paths = [write("a.json", '{"x": [1, 2]}'), write("b.json", '{"x": [1, 2, 1]}')]
    data = [write("a.csv", "weight\n3\n4\n"), write("b.csv", "weight\n5\n6\n7\n")]
    found = read_instances(paths, data=data, non_solutions=write("n.json", '{"x": [2, 2, 2]}'))
    assert [(each.problem.data["weight"], len(each.rows)) for each in found] == [([3, 4], 1), ([5, 6, 7], 2)]
    others = read_instances(paths, data=[write("c.json", '{"c": 1}'), write("d.json", '{"d": 2}')])
    assert [each.problem.data for each in others] == 2 * [{"c": 1, "d": 2}]


def test_the_periods_of_a_roster_are_instances(write):
    weeks = "Name,Mon,Tue\nAda,E,\nBen,AL,N\n\nName,Wed,Thu,Fri\nAda,N,x,E\nCy,E,E,x\n"
    hours = write("hours.csv", "Shift,hours\nE,8\nN,10\n")
    first, second = read_instances(write("a.csv", weeks), leave="AL", empty="x", data=hours)
    assert first.solutions == {"a.csv, cells A1:C3": {"grid": [["E", "off"], ["AL", "N"]]}}
    assert second.solutions == {"a.csv, cells A5:D7": {"grid": [["N", "off", "E"], ["E", "E", "off"]]}}
    assert second.problem.variables[0].headings == (("Ada", "Cy"), ("Wed", "Thu", "Fri"))
    assert (first.problem.team.shifts, first.problem.team.hours) == (("E", "N"), {"E": 8, "N": 10})


def test_a_long_roster_is_cut_into_periods(samples):
    instances = read_instances(samples / "rosters/one-long-sheet.csv", period="week")
    assert len(instances) > 1 and {each.problem.variables[0].shape[1] for each in instances} == {7}


@pytest.mark.parametrize("options", [{"rosters": False}, {"layout": "grid"}])
def test_a_roster_may_be_read_as_plain_grids(samples, options):
    path = samples / "rosters.csv"
    assert read_instances(path, **options) == [read_examples(path)] != read_instances(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"leave": "AL"}, "a.csv: this is no roster"),
        ({"leave": "AL", "layout": "rows"}, "are for past rosters"),
    ],
)
def test_the_options_of_rosters_need_a_roster(write, options, message):
    with pytest.raises(InputError, match=message):
        read_instances(write("a.csv", "a,b\n1,2\n"), **options)

import pytest

from conacq import InputError, Model, Variable, read_examples


def test_version_1_is_read(samples):
    problem = read_examples(problem_file=samples / "problem-v1.toml").problem
    headings = [["early", "late", "night"], ["Mon", "Tue", "Wed"]]
    assert problem.variables == (
        Variable("extra", range(4)),
        Variable("roster", ["Ann", "Bob", "José", "Zoë"], (3, 3), headings),
    )
    assert problem.language == ("x != y", "x < y", "Count")
    assert str(problem.known[1]) == "extra <= 2"
    assert [[cell.index for cell in group] for group in problem.groups] == [[7, 8, 9], [1, 5]]
    assert [len(scope) for scope in problem.scopes] == [9, 1]


def test_version_2_is_read(samples):
    problem = read_examples(problem_file=samples / "problem-v2.toml").problem
    assert problem.data == {
        "horizon": 9,
        "duration": [3, 2, 4],
        "before": [{"a": 0, "b": 1}, {"a": 0, "b": 2}],
    }
    assert [Model(problem, problem.known).accepts({"start": [0, 3, last]}) for last in (2, 5, 6)] == [
        False,
        True,
        False,
    ]


def problem_of(write, toml, table="a,b\n1,2\n2,5\n"):
    return read_examples(write("a.csv", table), problem_file=write("p.toml", toml)).problem


def test_it_may_state_only_the_language(write):
    problem = problem_of(write, 'language = ["x < y"]')
    assert (problem.language, problem.variables[1]) == (("x < y",), Variable("b", range(2, 6)))


def test_one_domain_may_serve_every_variable_without_its_own(write):
    problem = problem_of(write, 'domain = "0..9"\nvariables.b = [2, 5]')
    assert problem.variables == (Variable("b", [2, 5]), Variable("a", range(10)))


def test_its_constraints_may_use_inferred_headings(write, samples):
    toml = "known = [\"roster[night, Mon] != 'Ann'\"]\n[variables.roster]"
    problem = read_examples(samples / "rosters.csv", problem_file=write("p.toml", toml)).problem
    assert str(problem.known[0]) == "roster[night,Mon] != 'Ann'"


def test_a_value_outside_a_stated_domain_is_an_error_that_names_the_cell(write):
    with pytest.raises(InputError, match=r"^a\.csv, row 3: b is 5, which is not in its domain 1\.\.4"):
        problem_of(write, 'domain = "1..4"')


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("langauge = []", "unknown key `langauge`"),
        ("[variables.a]\ndomian = [1]", "unknown key `domian`"),
        ("version = 3\nnew = 1", "upgrade conacq"),
        ("version = 1\n[data]\nn = 1", "write version = 2"),
        ("[data]\nsize = [1, 2.5]", r"data size\[1\] is 2.5"),
        ("[data]\na = 1", "both a variable and data"),
        ('language = "x < y"', "expected `array"),
        ('domain = "1-9"', 'neither a range such as "1..9"'),
        ('domain = "1..99999999999"', "past the limit"),
        ("[variables.a]\nshape = [0]", "positive whole numbers"),
        ('known = ["a < c"]', "c is not a variable"),
        ("domain = 1..9", r"not TOML.*line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_is_refused_with_the_cause(write, toml, message):
    with pytest.raises(InputError, match=rf"^p\.toml: .*{message}"):
        problem_of(write, toml)


def test_a_variable_needs_a_domain_or_examples(write):
    with pytest.raises(InputError, match="variable a has no domain"):
        read_examples(problem_file=write("p.toml", "[variables.a]\nshape = 3"))

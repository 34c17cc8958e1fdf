import datetime

import pytest

from conacq import InputError, Model, Problem, Variable, read_examples


@pytest.mark.parametrize(
    ("early", "late", "form", "size"),
    [
        ("2025-02-27", "2025-03-02", "%Y-%m-%d", 4),
        ("27/02/2025", "02/03/2025", "%d/%m/%Y", 4),
        ("27 Feb 2025", "02 Mar 2025", "%d %b %Y", 4),
        ("2025-02-27 23:30", "2025-02-28 01:00", "%Y-%m-%d %H:%M", 4),
        ("9:00", "12:00", "h:mm", 4),
        ("09:45", "10:30", "hh:mm", 4),
        ("25:00:59", "25:01:02", "h:mm:ss", 4),
    ],
)
def test_dates_and_times_are_ordered_and_written_as_typed(write, early, late, form, size):
    examples = read_examples(write("a.csv", f"a,b\n{early},{late}\n{late},{early}\n"))
    problem, [first, second] = examples.problem, examples.solutions.values()
    assert (problem.variables[0].format, len(problem.variables[0].domain)) == (form, size)
    assert first == {"a": early, "b": late} == problem.decode(problem.encode(first))
    Model(problem, [problem.constraint("a < b")]).save("m.json")
    model = Model.load("m.json")
    assert not model.broken(first) and model.broken(second)
    assert read_examples("a.csv", problem=model.problem).rows == examples.rows


def test_a_workbooks_dates_times_and_durations(workbook):
    row = [datetime.date(2025, 3, 1), datetime.time(6, 30), datetime.timedelta(hours=26)]
    examples = read_examples(workbook({"S": [["day", "at", "takes"], row]}))
    assert examples.rows[0][1] == {"day": "2025-03-01", "at": "6:30", "takes": "26:00"}
    assert not any(variable.named for variable in examples.problem.variables)


def test_dates_whose_order_is_not_known_stay_names(write):
    assert read_examples(write("a.csv", "a,b\n1/2/2025,3/4/2025\n")).problem.variables[0].named


def test_a_bound_and_a_domain_are_shown_as_dates():
    problem = Problem([Variable("due", range(20_000, 20_010), format="%Y-%m-%d")])
    assert str(problem.constraint("due >= 20001")) == "due >= 2024-10-05"
    with pytest.raises(InputError, match=r"not in its domain 2024-10-04\.\.2024-10-13"):
        problem.encode({"due": "2030-01-01"})


@pytest.mark.parametrize(("domain", "form"), [(["Ann"], "h:mm"), ([5], "weeks"), ([10**9], "%Y-%m-%d")])
def test_a_format_must_fit_its_domain(domain, form):
    with pytest.raises(InputError, match="cannot write its domain"):
        Variable("due", domain, format=form)


def test_dates_with_different_ranges_can_be_compared(samples):
    examples = read_examples(samples / "start-due-dates.csv")
    model = Model(examples.problem, [examples.problem.constraint("start < due")])
    broken = [source for source, each in examples.solutions.items() if model.broken(each)]
    assert [source.split()[-1] for source in broken] == ["12", "52", "92"]

"""Rules of forms that no kind lists, judged by a solver or by enumeration."""

import random
import string
from itertools import combinations, product

import pytest

import hybrid
from conacq import Model, Problem, Variable
from conacq.catalog import Benchmark


def case(variables, rules, data=None):
    problem = Problem(variables, data=data)
    return Benchmark("", problem, Model(problem, Problem(variables, data=data, known=rules).stated))


def learned(benchmark, **options):
    return hybrid.acquire(benchmark.problem, benchmark.oracle, solutions=benchmark.solutions(5), **options)


def design(transposed=False, shift=0, first=0, unused=None):
    """Runs of some plates, the slots on each, and a total for each link between two plates."""
    slots = f"(slots[{'v, p' if transposed else 'p, v'}] - {shift})"
    variables = [
        Variable("runs", range(1, 9), 3),
        Variable("slots", range(shift, shift + 3), (2, 3) if transposed else (3, 2)),
        Variable("gap", range(8), 4),
    ]
    links = [[a + first, b + first] for a, b in [(0, 1), (1, 2), (2, 0), (0, 2)]]
    rules = [f"gap[k] == abs(runs[links[k, 0] - {first}] - runs[links[k, 1] - {first}]) for k in range(4)"]
    rules += [f"sum(runs[p] * {slots} for p in range(3)) >= 12 for v in range(2)"] * (not shift)
    return case(variables, rules, {"links": links} | (unused or {}))


@pytest.mark.parametrize(
    "change",
    [{}, {"transposed": True}, {"shift": 5}, {"first": 1}, {"unused": {"age": [30, 41, 52], "n": 3}}],
)
def test_the_way_that_a_problem_is_posed_does_not_matter(change):
    result = learned(benchmark := design(**change))
    assert benchmark.equivalent(result.model) and len(result.model.rules) == len(benchmark.target.rules)


def test_a_definition_is_found_before_any_question():
    benchmark = design(shift=5)
    assert benchmark.equivalent(learned(benchmark, max_queries=0).model)


@pytest.mark.parametrize(
    ("size", "values", "is_valid", "solutions"),
    [
        (3, 24, lambda x: all(v == 0 or v >= 10 for v in x), [(16, 22, 21), (15, 19, 20), (22, 17, 13)]),
        (4, 5, lambda x: len(set(x)) == 4 or not any(x), [(1, 2, 3, 4), (4, 0, 2, 1), (3, 4, 0, 2)]),
        (5, 5, lambda x: sum(x) <= 9 or set(x) == {4}, [(1, 2, 3, 0, 1), (4, 0, 2, 1, 2), (3, 4, 0, 0, 1)]),
        (1, 96, lambda x: x[0] % 5 == 0, [(5,), (15,), (20,), (35,), (45,)]),
    ],
)
def test_an_exception_far_from_the_solutions_is_found(size, values, is_valid, solutions):
    problem = Problem([Variable("x", range(values), size)])
    model = hybrid.acquire(problem, lambda a: is_valid(a["x"]), solutions=[{"x": x} for x in solutions]).model
    assert all(model.accepts({"x": x}) == is_valid(x) for x in product(range(values), repeat=size))


@pytest.mark.parametrize(
    "is_valid",
    [
        lambda a, b, c: a % 5 == 0,
        lambda a, b, c: 12 <= a + b <= 16,
        lambda a, b, c: c == a * b,
        lambda a, b, c: c == 3 * a - 2 * b,
    ],
)
def test_a_table_alone_shows_steps_ranges_and_formulas(is_valid):
    space = list(product(range(16), range(1, 9), range(25)))
    rows = random.Random(0).choices([each for each in space if is_valid(*each)], k=150)
    problem = Problem([Variable("a", range(16)), Variable("b", range(1, 9)), Variable("c", range(25))])
    model = hybrid.acquire(problem, solutions=[dict(zip("abc", row, strict=True)) for row in rows]).model
    assert all(model.accepts(dict(zip("abc", each, strict=True))) == is_valid(*each) for each in space)


def test_a_run_with_no_time_still_has_the_plain_all_differents():
    squares = [[[(i * step + j) % 11 for j in range(11)] for i in range(11)] for step in (1, 2, 3)]
    problem = Problem([Variable("g", range(11), (11, 11))])
    model = hybrid.acquire(
        problem, lambda _: False, solutions=[{"g": k} for k in squares], time_limit=0
    ).model
    assert {rule.formula for rule in model.rules} == {
        f"AllDifferent(g[{at}]) for i in range(11)" for at in ("i, :", ":, i")
    }


def test_a_run_says_that_it_is_stuck_long_before_it_gives_up():
    def is_valid(assignment):
        return random.Random(str(assignment)).random() < 0.5

    solutions = [each for k in range(12) if is_valid(each := {"x": [k % 9, 2, 7, k // 9]})]
    with hybrid.Interview(Problem([Variable("x", range(9), 4)]), solutions=solutions) as interview:
        while not interview.stuck and interview.queries < 200:
            interview.tell(is_valid(interview.ask()))
        assert (
            "Invalid, for no known reason" in interview.stuck and interview.stuck in interview.result().notes
        )


def test_text_data_is_compared_with_named_values():
    benchmark = case(
        [Variable("x", list("rgb"), 9)], ["x[i] != ban[i] for i in range(9)"], {"ban": list("rggbrbbgr")}
    )
    assert [rule.formula for rule in learned(benchmark).model.rules] == ["x[i] != ban[i] for i in range(9)"]


def test_variables_may_have_the_names_of_all_the_loops():
    variables = [Variable(name, range(2)) for name in string.ascii_lowercase]
    benchmark = case(variables, [], {"unused": [4, 7, 9]})
    assert not hybrid.acquire(benchmark.problem, solutions=benchmark.solutions(3)).model.rules


def test_a_bound_on_products_is_not_taken_for_one_on_a_sum():
    def is_valid(assignment):
        return sum(a * b for a, b in combinations(assignment["x"], 2)) <= 40

    grid = [{"x": list(values)} for values in product(range(6), repeat=4)]
    solutions = list(filter(is_valid, grid))[::150]
    model = hybrid.acquire(Problem([Variable("x", range(6), 4)]), is_valid, solutions=solutions).model
    assert list(map(model.accepts, grid)) == list(map(is_valid, grid))

"""A model on other sizes and data, and the search for a solution there."""

import warnings
from itertools import combinations, permutations, product

import pytest

from conacq import InputError, Model, Problem, Variable, catalog
from conacq.formulas.term import ref
from conacq.problems.sizes import length_of, sizes_of
from conacq.rules.account import Standing
from conacq.rules.carrying import carried_domain, lasting_data
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search


def stated(variables, *formulas, data=None):
    problem = Problem(variables, known=formulas, data=data)
    return Model(Problem(variables, data=data), problem.stated)


def board(n):
    return [Variable("q", range(1, n + 1), n)]


def queens(n):
    diagonals = [f"AllDifferent(q[i] {sign} i for i in range({n}))" for sign in "+-"]
    return stated(board(n), "AllDifferent(q)", *diagonals)


def test_a_small_sudoku_carries_to_a_large_one_with_a_doubt():
    small, large = catalog.sudoku(2), catalog.sudoku(3)
    with pytest.warns(UserWarning, match=r"do not settle 2. It is taken as isqrt\(.*would settle it"):
        model = small.target.at(large.problem)
    assert set(model.constraints) == set(large.target.constraints)
    assert model.account.status == "carried" and model.account.notes
    assert {rule.standing for rule in model.rules} == {Standing.CARRIED}


@pytest.mark.filterwarnings("ignore:.*do not settle")
def test_carried_queens_have_the_true_solutions():
    model = queens(8).at(Problem(board(5)))
    for q in [*permutations(range(1, 6)), *product([1, 3, 5], repeat=5)]:
        safe = all(abs(q[i] - q[j]) not in (0, j - i) for i, j in combinations(range(5), 2))
        assert model.accepts({"q": q}) == safe


def test_rules_follow_other_data():
    variables, formula = [Variable("c", range(3), 4)], "c[e.a] != c[e.b] for e in edges"
    model = stated(variables, formula, data={"edges": [{"a": 0, "b": 1}]})
    other = model.at(Problem(variables, data={"edges": [{"a": 1, "b": 2}, {"a": 0, "b": 3}]}))
    for c in product(range(3), repeat=4):
        assert other.accepts({"c": c}) == (c[1] != c[2] and c[0] != c[3])


def test_a_model_at_its_own_problem_is_itself():
    model = queens(4)
    assert model.at(Problem(board(4))) is model


def test_the_known_constraints_of_the_new_problem_are_given():
    model = stated(board(4), "AllDifferent(q)").at(Problem(board(5), known=["q[2] == 1"]))
    assert [rule.standing for rule in model.rules] == [Standing.GIVEN, Standing.CARRIED]
    assert model.solve()["q"][2] == 1


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Problem(board(9)), r'"q\[2\] < q\[4\]" is about particular cells'),
        (Problem([Variable("r", range(9), 9)]), "the model is about q"),
        ("queens9.toml", "must be a Problem"),
    ],
)
def test_what_cannot_be_carried_is_named(problem, message):
    with pytest.raises(InputError, match=message):
        stated(board(8), "q[2] < q[4]").at(problem)


def test_solve_keeps_the_cells_given():
    model = queens(4)
    assert model.solve(given={"q": [2, None, None, None]}) == {"q": [2, 4, 1, 3]}
    assert model.solve(given={"q": [1, None, None, None]}) is None
    assert model.accepts(model.solve(given={}, time_limit=60, workers=2))


@pytest.mark.parametrize("limit", [0, 0.3])
def test_a_time_limit_is_no_proof(limit):
    """The shortest ruler with 14 marks has length 127, which takes long to prove."""
    with pytest.raises(TimeoutError, match="there may be one"):
        catalog.golomb(14, 126).target.solve(time_limit=limit, workers=2)


def test_a_search_that_stops_just_short_of_its_limit_is_no_proof(monkeypatch):
    monkeypatch.setattr(Search, "solve", lambda *_, **__: Failure.UNKNOWN)
    assert queens(4).accepts(queens(4).solve(time_limit=60))


@pytest.mark.parametrize(
    "options",
    [{"given": {"q": [9] * 4}}, {"given": {"r": 1}}, {"time_limit": -1}, {"time_limit": "1"}, {"workers": 0}],
)
def test_solve_refuses_bad_arguments(options):
    with pytest.raises(InputError):
        queens(4).solve(**options)


@pytest.mark.parametrize(
    ("domain", "lengths", "is_in_doubt"),
    [
        (lambda n: range(1, n + 1), [6, 7, 8], False),
        (lambda n: range(1, n + 1), [8], True),
        (lambda n: range(n), [8], True),
        (lambda n: range(n + 1), [8], True),
        (lambda n: range(-n, n + 1), [4, 5, 7], False),
        (lambda n: range(1, n * n + 1), [3, 4, 5], False),
        (lambda n: range(1, 4), [6, 7, 8], False),
        (lambda n: range(2), [2], False),
        (lambda n: ("a", "b", "c"), [3], False),
    ],
)
def test_a_domain_follows_the_size(domain, lengths, is_in_doubt):
    problems = [Problem([Variable("x", domain(n), n), Variable("top", domain(n))]) for n in lengths]
    seen = list(map(sizes_of, problems))
    for name in ("x", "top"):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert carried_domain(name, problems[0], seen, {length_of("x", 0): 20}) == domain(20)
        assert bool(caught) == is_in_doubt


def test_data_that_went_with_the_size_does_not_last():
    problem = Problem(board(4), data={"n": 4, "weight": [1, 2, 3, 4], "limit": 9, "budget": 7})
    seen = [sizes_of(problem), sizes_of(problem) | {ref("budget"): 8}]
    assert lasting_data(problem, seen, board(5)) == {"limit": 9}
    assert lasting_data(problem, seen, board(4)) == problem.data


def test_a_list_of_bounds_along_the_values_follows_the_domain():
    def hosts(names, room):
        return [Variable("host", names, 4)], {"cpu": [2, 2, 1, 1], "room": room}

    variables, data = hosts(["a", "b"], [4, 3])
    model = stated(variables, "Load(host, cpu, v) <= room[i] for i, v in enumerate(['a', 'b'])", data=data)
    variables, data = hosts(["a", "b", "c"], [4, 3, 1])
    carried = model.at(Problem(variables, data=data))
    assert carried.accepts({"host": ["a", "a", "b", "c"]})
    assert not carried.accepts({"host": ["a", "c", "b", "b"]})

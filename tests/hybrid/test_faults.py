import signal
import threading

import numpy as np
import pytest

import hybrid
from conacq import InputError, Model, OracleError, Problem, Variable, catalog
from conacq.solving import cpsat
from conacq.solving.search import Search
from hybrid.review.person import for_a_person

both_oracles = pytest.mark.parametrize("partial", [False, True])


def flipping(oracle, wrong):
    """An oracle that gives the wrong answer on the calls for which `wrong(number)` is true."""
    calls = iter(range(10**6))
    return lambda assignment: oracle(assignment) != bool(wrong(next(calls)))


@pytest.mark.parametrize("answer", [None, "no", "", 0.0, np.array([True]), [False]])
def test_an_answer_that_is_no_truth_value_is_an_error(chain, answer):
    with pytest.raises(OracleError, match="True or False"):
        hybrid.acquire(chain.problem, lambda _: answer)


@both_oracles
def test_a_target_outside_the_language_is_inconsistent(small, partial):
    case = small(dict.fromkeys("xy", range(1, 5)), ["x + 1 == y"])
    result = hybrid.acquire(case.problem, case.oracle, solutions=[{"x": 1, "y": 2}], partial=partial)
    assert result.status == "inconsistent" and "language may be too small" in result.notes[0]
    assert sorted(example.valid for example in result.conflict) == [False, True]
    assert all(case.target.accepts(example.assignment) == example.valid for example in result.conflict)
    assert list(map(str, result.model.constraints)) == ["x < y"]


@both_oracles
def test_with_care_any_single_wrong_answer_is_survived(small, partial):
    chain = small(dict.fromkeys("abc", range(1, 4)), ["a < b", "b != c"])
    calls = hybrid.acquire(chain.problem, chain.oracle, partial=partial, careful=True).queries
    for wrong in range(calls):
        oracle = flipping(chain.oracle, wrong.__eq__)
        result = hybrid.acquire(chain.problem, oracle, partial=partial, careful=True)
        assert chain.equivalent(result.model) and result.status == "converged"


def test_with_care_a_noisy_oracle_still_teaches_sudoku():
    sudoku, rng = catalog.sudoku(), np.random.default_rng(0)
    oracle = flipping(sudoku.oracle, lambda _: rng.random() < 0.02)
    result = hybrid.acquire(sudoku.problem, oracle, solutions=sudoku.solutions(2), partial=True, careful=True)
    assert sudoku.equivalent(result.model) and result.queries <= 3 * 85


def test_a_clash_is_asked_again_and_a_wrong_example_is_named(chain):
    good = {"a": 1, "b": 2, "c": 3, "d": 4}
    wrong = {"a": 1, "b": 2, "c": 3, "d": 4}
    result = hybrid.acquire(chain.problem, chain.oracle, solutions=[good], non_solutions={"row 7": wrong})
    assert chain.equivalent(result.model) and [example.source for example in result.outliers] == ["row 7"]


def test_a_wrong_answer_that_clashes_is_corrected_without_care(chain):
    calls = hybrid.acquire(chain.problem, chain.oracle).queries
    result = hybrid.acquire(chain.problem, flipping(chain.oracle, (calls - 1).__eq__))
    assert chain.equivalent(result.model) and result.queries > calls


def test_an_oracle_that_alternates_does_not_keep_a_run_going(chain):
    result = hybrid.acquire(chain.problem, flipping(lambda _: True, lambda call: call % 2), careful=True)
    assert result.queries < 1_000


@both_oracles
def test_a_run_that_ran_out_of_questions_resumes_from_its_journal(chain, tmp_path, partial):
    options = {"partial": partial, "journal": tmp_path / "journal", "max_queries": 5}
    result = hybrid.acquire(chain.problem, chain.oracle, **options)
    assert (result.status, result.queries) == ("incomplete", 5) and result.undecided
    while result.status == "incomplete":
        result = hybrid.acquire(chain.problem, chain.oracle, **options)
    assert chain.equivalent(result.model)
    assert len(set(map(str, chain.asked))) == len(chain.asked) == result.queries


def test_a_finished_run_asks_nothing_more_when_it_is_resumed(tmp_path):
    sudoku = catalog.sudoku()
    options = {"solutions": sudoku.solutions(2), "partial": True, "journal": tmp_path / "journal"}
    first, second = (hybrid.acquire(sudoku.problem, sudoku.oracle, **options) for _ in range(2))
    assert (first.queries, first.model, first.status) == (second.queries, second.model, second.status)


def test_a_budget_that_is_just_enough_converges(chain):
    needed = hybrid.acquire(chain.problem, chain.oracle).queries
    assert hybrid.acquire(chain.problem, chain.oracle, max_queries=needed).status == "converged"


def test_no_time_means_no_question(chain):
    result = hybrid.acquire(chain.problem, chain.oracle, time_limit=0)
    assert (result.status, chain.asked) == ("incomplete", [])


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    sudoku = catalog.sudoku(2)
    solutions = sudoku.solutions(2)
    monkeypatch.setattr(Search, "solve", lambda *_, **__: cpsat.Failure.UNKNOWN)
    result = hybrid.acquire(sudoku.problem, sudoku.oracle, solutions=solutions)
    assert result.status == "incomplete" and result.undecided


def test_ctrl_c_in_the_solver_is_raised_and_the_interview_can_go_on(monkeypatch):
    sudoku, solve = catalog.sudoku(2), cpsat.cp_model.CpSolver.solve
    interview = hybrid.Interview(sudoku.problem, solutions=sudoku.solutions(2))

    def interrupted(solver, model):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return solve(solver, model)

    def converse():
        while (question := interview.ask()) is not None:
            interview.tell(sudoku.oracle(question))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cpsat.cp_model.CpSolver, "solve", interrupted)
        converse()
    assert interview.result().status == "incomplete"
    converse()
    assert sudoku.equivalent(interview.result().model)


def test_undo_asks_the_last_question_again_and_forgets_its_answer(chain, tmp_path):
    with hybrid.Interview(chain.problem, partial=True, journal=tmp_path / "journal") as interview:
        assert not interview.undo()
        while (question := interview.ask()) is not None:
            interview.tell(not chain.oracle(question))
            interview.ask()
            assert interview.undo() and interview.ask() == question
            interview.tell(chain.oracle(question))
        assert chain.equivalent(interview.result().model)
    assert chain.equivalent(hybrid.acquire(chain.problem, journal=tmp_path / "journal").model)


@both_oracles
def test_an_oracle_that_never_knows_leaves_all_undecided(chain, partial):
    interview = hybrid.Interview(chain.problem, partial=partial)
    while interview.ask() is not None:
        interview.skip()
    result = interview.result()
    assert (result.status, result.queries, result.model.constraints) == ("incomplete", 0, ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solutions": [{"a": 1, "b": 2, "c": 3, "d": 9}]}, "solution 1: d is 9"),
        ({"solutions": {"a": 1, "b": 2, "c": 3, "d": 4}}, "list of assignments"),
        ({"max_queries": -1}, "max_queries"),
        ({"seed": None}, "seed"),
        ({"partial": "no"}, "partial"),
        ({"tolerance": 1.5}, "tolerance"),
        ({"method": "best"}, "hybrid"),
    ],
)
def test_a_bad_argument_is_named(chain, options, message):
    with pytest.raises(InputError, match=message):
        hybrid.acquire(chain.problem, chain.oracle, **options)


def test_a_solution_that_breaks_a_known_constraint_is_named_or_set_aside():
    problem = Problem([Variable("v", range(4), 2)], known=["v[0] < v[1]"])
    solutions = {"one": {"v": [0, 1]}, "two": {"v": [3, 1]}, "three": {"v": [1, 3]}}
    result = hybrid.acquire(problem, solutions=solutions)
    assert result.status == "inconsistent" and "v[0] < v[1] is broken by two." in result.notes[0]
    assert result.model.rules[0].support[0].solutions == 2
    result = hybrid.acquire(problem, solutions=solutions, tolerance=1)
    assert result.status == "incomplete" and [example.source for example in result.outliers] == ["two"]


def test_an_inconsistent_result_calls_nothing_proved(small):
    case = small(dict.fromkeys("xy", range(1, 5)), ["x + 1 == y"])
    result = hybrid.acquire(case.problem, case.oracle, solutions=[{"x": 1, "y": 2}], partial=True)
    assert {rule.standing for rule in result.model.rules} == {"likely"}


def test_a_stopped_run_keeps_the_rules_that_the_examples_alone_give():
    problem = Problem([Variable("v", range(9), 6)], ["x != y"], known=["v[0] != v[3]", "v[1] != v[5]"])
    target, rng = Model(problem, problem.known), np.random.default_rng(0)
    solutions = [each for v in rng.integers(9, size=(300, 6)) if target.accepts(each := {"v": v})]
    result = hybrid.acquire(
        Problem(problem.variables, ["x != y"]), target.accepts, solutions=solutions, max_queries=0
    )
    assert set(map(str, result.model.constraints)) == set(map(str, problem.known))


def test_a_person_who_slips_once_gets_the_right_model_for_few_more_questions(small):
    chain = small(dict.fromkeys("abcd", range(1, 5)), ["a < b", "b != c", "c <= d"])
    options = for_a_person(chain.problem)
    calls = hybrid.acquire(chain.problem, chain.oracle, **options).queries
    assert calls <= 1.5 * hybrid.acquire(chain.problem, chain.oracle, **options | {"careful": False}).queries
    for wrong in range(calls):
        result = hybrid.acquire(chain.problem, flipping(chain.oracle, wrong.__eq__), **options)
        assert chain.equivalent(result.model) and result.status == "converged", wrong


def test_a_model_without_a_solution_is_not_claimed_on_near_misses():
    square = catalog.magic_square(3)
    result = hybrid.acquire(square.problem, square.oracle, partial=True, max_cells=8)
    assert square.equivalent(result.model) or result.status == "incomplete"


def at_most(limit):
    return lambda assignment: sum(assignment["v"]) <= limit


def test_a_journal_belongs_to_its_function_and_its_data(tmp_path):
    def learned(oracle, weight=1, **options):
        problem = Problem([Variable("v", range(3), 2)], ["Sum"], data={"weight": weight})
        model = hybrid.acquire(problem, oracle, journal=tmp_path / "journal", **options).model
        return [model.accepts({"v": [k // 2, k - k // 2]}) for k in range(5)].count(True) - 1

    assert learned(at_most(1)) == learned(at_most(1)) == 1
    with pytest.warns(UserWarning, match="limit has changed"):
        assert learned(at_most(3)) == 3
    with pytest.warns(UserWarning, match="the data weight has changed"):
        assert learned(at_most(3), weight=2) == 3
    assert learned(lambda _: pytest.fail("it was asked"), weight=2, same_oracle=True) == 3


def test_the_answers_about_several_instances_are_journalled(tmp_path):
    def line(n):
        return Problem([Variable("x", range(n), n)], ["x != y"]), [{"x": list(range(n))}]

    asked = []

    def oracle(problem, assignment):
        asked.append(assignment)
        return len(set(assignment["x"])) == problem.size

    instances, options = [line(3), line(4)], {"oracle": oracle, "journal": tmp_path / "journal"}
    assert hybrid.acquire_across(instances, max_queries=5, **options).status == "incomplete"
    first = hybrid.acquire_across(instances, **options)
    asked.clear()
    second = hybrid.acquire_across(instances, **options)
    assert not asked and first.model == second.model and second.status == "confident"
    assert not second.model.accepts({"x": [0, 1, 2, 0]}) and second.model.accepts({"x": [3, 1, 2, 0]})

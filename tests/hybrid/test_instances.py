"""Several sizes take a review, a tolerance and an oracle."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations, product

import pytest

import hybrid
from conacq import InputError, Problem, Variable


def line(n):
    return Problem([Variable("x", range(n), n)])


def is_valid(_, assignment):
    x = assignment["x"]
    return len(set(x)) == len(x) and all(abs(x[i] - x[j]) != j - i for i, j in combinations(range(len(x)), 2))


def solutions(n):
    return [each for each in ({"x": list(x)} for x in permutations(range(n))) if is_valid(None, each)]


def has_the_queens(model, n=6):
    carried = model.at(line(n))
    wrong = [{"x": list(x)} for x in random.Random(0).choices(list(product(range(n), repeat=n)), k=200)]
    space = [*({"x": list(x)} for x in permutations(range(n))), *wrong]
    return all(carried.accepts(each) == is_valid(None, each) for each in space)


def test_an_oracle_completes_what_two_solutions_of_each_size_do_not_show():
    instances = [(line(n), solutions(n)[:2]) for n in (5, 7)]
    with ThreadPoolExecutor(4) as pool:
        result = hybrid.acquire_across(instances, oracle=is_valid, executor=pool, jobs=4)
    assert has_the_queens(result.model) and result.status == "confident"
    assert result.queries > result.audit.solutions > 0 and result.account.solutions == 4


def test_a_model_that_the_oracle_has_not_tested_is_not_claimed():
    instances = [(line(n), solutions(n)[:2]) for n in (5, 7)]
    result = hybrid.acquire_across(instances, oracle=is_valid, max_queries=5)
    assert result.status == "incomplete" and result.queries == 5


def test_a_rule_that_no_kind_says_is_reported_as_missing():
    def has_checksum(_, assignment):
        return sum(k * k * value for k, value in enumerate(assignment["x"])) % 3 != 1

    instances = [(line(n), [{"x": [0] * n}]) for n in (3, 4)]
    assert hybrid.acquire_across(instances, oracle=has_checksum, max_queries=400).status == "incomplete"


def test_a_faulty_solution_is_set_aside_under_a_tolerance():
    instances = [(line(n), solutions(n)[:12]) for n in (5, 7, 8)]
    instances[1][1].append({"x": [0, 0, 1, 1, 2, 2, 3]})
    result = hybrid.acquire_across(instances, tolerance=1)
    assert has_the_queens(result.model)
    assert [each.assignment for each in result.outliers] == [{"x": [0, 0, 1, 1, 2, 2, 3]}]


def test_a_review_confirms_and_refuses_rules_of_every_size():
    instances = [(line(n), solutions(n)[:12]) for n in (5, 7, 8)]
    model = hybrid.acquire_across(instances, review=lambda rule: rule.formula == "AllDifferent(x)").model
    assert [(rule.formula, rule.standing) for rule in model.rules] == [("AllDifferent(x)", "confirmed")]
    assert not model.at(line(3)).accepts({"x": [0, 1, 1]})


def test_no_instance_is_refused():
    with pytest.raises(InputError, match="no instance"):
        hybrid.acquire_across([])


def test_a_rule_between_the_two_ends_of_a_line_carries_over():
    def orders(n):
        return [{"x": list(x)} for x in permutations(range(n))]

    def rises(assignment):
        return assignment["x"][0] < assignment["x"][-1]

    instances = [(line(n), random.Random(0).sample(list(filter(rises, orders(n))), 30)) for n in (5, 6)]
    carried = hybrid.acquire_across(instances).model.at(line(7))
    assert all(carried.accepts(each) == rises(each) for each in orders(7)[::37])

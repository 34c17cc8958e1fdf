from itertools import combinations

import numpy as np
import pytest

from conacq.formulas.term import EMPTY


@pytest.mark.parametrize(("inference", "derived"), [("none", False), ("rules", True), ("backbone", True)])
def test_only_the_rules_reason_across_scopes(parts, inference, derived):
    case = parts(3, 5, known=["v[0] < v[1]", "v[1] < v[2]"], inference=inference)
    assert case.beliefs.known[case.literals("v[0] < v[2]")].all() == derived


@pytest.mark.parametrize(("inference", "derived"), [("rules", False), ("backbone", True)])
def test_the_backbone_settles_what_each_suspect_of_a_rejection_implies(parts, inference, derived):
    answers = [([2, 0, 0, None], False)]  # so v[0] <= v[1] or v[0] <= v[2]
    case = parts(4, 4, answers, ["x <= y"], ["v[1] <= v[3]", "v[2] <= v[3]"], inference=inference)
    case.beliefs.settle_backbone()
    assert (case.beliefs.proved == case.flags("v[0] <= v[3]") & derived).all()


def test_a_proof_is_withdrawn_with_an_assumption(parts):
    case = parts(4, 4)
    beliefs, nothing = case.beliefs, case.beliefs.flags()
    assumption, proof = case.flags("v[0] != v[1]"), case.literals("v[2] != v[3]")
    beliefs.assume(assumption)
    beliefs.entail(proof, by_clauses=True)
    assert beliefs.known[proof].all()
    beliefs.assume(nothing)
    assert beliefs.open[proof].all()


def test_a_query_that_repeats_the_cause_of_a_rejection_is_not_informative(parts):
    case = parts(4, 4, [([1, 1, 1, None], False)], ["x != y"])
    queries = np.array([case.encode(values) for values in ([2, 2, 2, 0], [2, 2, 1, 0])])
    assert list(map(case.beliefs.rejects, queries)) == [True, False]


def test_the_chance_of_a_yes_is_that_no_broken_literal_is_true(parts):
    case = parts(4, 4, language=["x != y"], known=["v[2] != v[3]"])
    queries = np.array([case.encode(values) for values in ([1, 1, 0, 2], [0, 1, 2, 2], [0, 1, 2, 3])])
    weight = case.generator.probabilities.weight[case.literals("v[0] != v[1]")].sum()
    assert case.generator.chances(queries, case.beliefs.wanted) == pytest.approx([np.exp(-weight), 0, 0])


def test_confirmed_literals_make_those_of_the_same_shape_likelier(parts):
    case = parts(12, 3, language=["x != y"])
    last, before = case.literals("v[9] != v[11]"), case.generator.probabilities.weight
    for first in (0, 1, 4, 5):
        case.add([0 if cell in (first, first + 2) else None for cell in range(12)], False)
    case.beliefs.update()
    case.generator.estimate()
    assert case.generator.probabilities.weight[last] > 3 * before[last]


@pytest.mark.parametrize("most_cells", [None, 3])
def test_a_greedy_query_breaks_open_literals_and_no_known_one(parts, most_cells):
    case = parts(10, 6, known=[f"v[{k}] != v[{k + 1}]" for k in range(9)])
    for _ in range(10):
        query = case.generator.greedy.query(most_cells, case.generator.rng)
        broken = case.base.breaks(query)
        assert (broken & case.beliefs.open).any() and not (broken & case.beliefs.known).any()
        assert np.count_nonzero(query != EMPTY) <= (most_cells or 10)


def test_mutants_stay_in_the_domains_and_mostly_differ_from_their_source(parts):
    case, source = parts(6, 6), np.arange(6)
    queries = case.generator.mutations.mutants(source[None], 200)
    assert np.isin(queries, source).all() and (queries != source).any(axis=1).mean() > 0.5


def test_the_solver_finds_a_query_or_proves_that_there_is_none(parts):
    case = parts(3, 2, language=["x != y", "x == y"], known=["v[0] != v[1]"], inference="none")
    cells, target = np.arange(3), case.literals("v[0] != v[2]")
    values = case.generator.challenge(target, cells)
    assert values[0] == values[2] != values[1]
    case.beliefs.assume(case.flags("v[1] == v[2]"))
    assert case.generator.challenge(target, cells) is None and case.beliefs.implied[target].all()


def test_find_scope_asks_about_some_of_the_suspects_only(parts):
    case = parts(8, 2, [([0] * 8, False)], ["x != y"])
    query = next(case.generator.find_scope())
    assert 0 < case.base.breaks(query.values).sum() < len(case.beliefs.clauses[0])


def test_a_family_is_trusted_after_its_probes_and_falls_to_one_yes(parts):
    case = parts(8, 8, language=["x != y"], probes=4, few_open=5)
    trust, pairs = case.generator.trust, list(combinations(range(8), 2))

    def answer(pair, valid):
        case.add([0 if cell in pair else None for cell in range(8)], valid)
        trust.update()
        return bool(trust.trusted)

    assert [answer(pair, False) for pair in pairs[:4]] == [False, False, False, True]
    assert trust.flags(trust.trusted).all()
    answer(pairs[-1], True)
    assert not trust.trusted and {number for _, number in trust.refuted} == {4}

"""Each form's formula agrees with a plain judge, in the evaluator, in a history and in CP-SAT."""

import random

import pytest

from conacq import Model
from conacq.rosters.forms import FORMS, OneShift, form_of
from conacq.rosters.history import History
from conacq.rules.rule import Rule
from tests.conacq.rosters import tiny


@pytest.mark.parametrize("form", FORMS)
def test_a_formula_judges_full_rosters_with_and_without_double_shifts(form):
    rng, verdicts = random.Random(form.__name__), set()
    for doubles in [(), (tiny.SHIFTS,)] * 8:
        team, rule = tiny.team_of(3, 10, doubles), tiny.random_rule(rng, form)
        for _ in range(4):
            rows = tiny.random_rows(rng, team)
            if doubles and rng.random() < 0.5:
                rng.choice(rows)[rng.randrange(10)] = {"E", "N"}
            model = tiny.model_of(team, [rule], rows)
            period = model.problem
            verdicts.add(expected := tiny.keeps(rule, team, rows))
            assert model.accepts(period.given) == (not model.faults(period.given)) == expected, (rule, rows)
            if None in rule.bounds:
                assert History([period], [period.encode(period.given)]).kept(rule).all() == expected, (
                    rule,
                    rows,
                )
    assert verdicts == {True, False}


@pytest.mark.parametrize("form", FORMS)
def test_a_formula_that_is_read_back_has_its_sentence(form):
    rng, team = random.Random(0), tiny.team_of(3, 10)
    period = tiny.model_of(team, [], tiny.random_rows(rng, team)).problem
    for rule in (tiny.random_rule(rng, form) for _ in range(12)):
        read = Rule.read(Rule(rule.term(team), period).formula, period)
        assert form_of(read.term, team).term(team) == rule.term(team), rule
        assert str(read) == rule.sentence(team)


@pytest.mark.parametrize("form", FORMS)
def test_a_draft_is_filled_just_where_some_filling_keeps_a_rule(form):
    rng, team = random.Random(form.__name__), tiny.team_of(2, 9)
    for _ in range(20):
        rule, rows = tiny.random_rule(rng, form), tiny.random_rows(rng, team)
        for _ in range(4):
            rng.choice(rows)[rng.randrange(9)] = None
        model = tiny.model_of(team, [rule], rows)
        valid = [each for each in tiny.fillings(rows) if tiny.keeps(rule, team, each)]
        assert not (valid and model.faults(model.problem.given)), (rule, rows)
        solution = model.solve(given=model.problem.given)
        assert tiny.rows_of(solution) in valid if valid else solution is None, (rule, rows)


@pytest.mark.parametrize("form", [each for each in FORMS if not each.per_period])
def test_a_period_carries_on_from_the_one_before(form):
    rng, whole, team = (
        random.Random(form.__name__),
        tiny.team_of(2, 17),
        tiny.team_of(2, 7, start=tiny.SATURDAY + 10),
    )
    for _ in range(60):
        rule, rows = tiny.random_rule(rng, form), tiny.random_rows(rng, whole)
        before, own = [row[:10] for row in rows], [row[10:] for row in rows]
        if tiny.keeps(rule, tiny.team_of(2, 10), before):
            model = tiny.model_of(team, [rule], own, [tiny.roster_of(team, before, tiny.SATURDAY)])
            assert model.accepts(model.problem.given) == tiny.keeps(rule, whole, rows), (rule, rows)


def test_a_cell_holds_two_shifts_only_where_the_team_has_had_that():
    for doubles, expected in (((), None), ((tiny.SHIFTS,), [[{"E", "N"}]])):
        period = tiny.model_of(tiny.team_of(1, 1, doubles), [], [[None]]).problem
        both = [Rule.read(f"grid[0, 0] == '{code}'", period) for code in tiny.SHIFTS]
        solution = Model(period, both).solve()
        assert (solution and tiny.rows_of(solution)) == expected
        assert Model(period, [*both, period.rule(OneShift())]).solve() is None

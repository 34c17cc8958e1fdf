import random

import pytest

from conacq.rosters.forms import Ban, Cover, Hours, Rest, Run, Succession, Total, WeeklyHours, WeeklyTotal
from tests.conacq.rosters import tiny
from tests.conacq.rosters.tiny import entails

WORK = tiny.SHIFTS


def is_entailed(team, premises, rule, rosters):
    return all(
        tiny.keeps(rule, team, rows)
        for rows in rosters
        if all(tiny.keeps(each, team, rows) for each in premises)
    )


def test_no_roster_of_a_week_refutes_an_entailment():
    rng, team, count = random.Random(0), tiny.team_of(1, 7, start=tiny.SATURDAY + 2), 0
    rosters = list(tiny.fillings([[None] * 7]))
    for _ in range(60):
        kinds = rng.choices([Ban, Hours, Rest, Run, Succession, Total, WeeklyTotal], k=3)
        rule, *premises = (tiny.random_rule(rng, kind).changed(who=(), but=()) for kind in kinds)
        if entails(team, premises, rule):
            count += 1
            assert is_entailed(team, premises, rule, rosters), (premises, rule)
    assert count >= 5


def test_cover_is_entailed_just_where_brute_force_says():
    rng, team, verdicts = random.Random(0), tiny.team_of(3, 1), set()
    rosters = list(tiny.fillings([[None]] * 3))
    for _ in range(60):
        rule, *premises = (tiny.random_rule(rng, Cover).changed(weekdays=()) for _ in range(3))
        verdicts.add(expected := is_entailed(team, premises, rule, rosters))
        assert entails(team, premises, rule) == expected, (premises, rule)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (Run(codes=WORK, at_most=2), Run(codes=("N",), at_most=2)),
        (Run(codes=WORK, at_most=2), WeeklyTotal(codes=WORK, at_most=5)),
        (Rest(at_least=15), Succession(steps=(("N",), ("E",)))),
        (WeeklyTotal(codes=WORK, at_most=3), WeeklyHours(codes=WORK, at_most=30)),
        (Ban(codes=("N",)), Ban(codes=("N",), who=("Grade: senior",))),
        (Ban(codes=("N",), who=("Grade: senior",)), Ban(codes=("N",), who=("Ada",))),
    ],
)
def test_a_stronger_rule_entails_a_weaker_one_and_not_the_reverse(stronger, weaker):
    team = tiny.team_of(3, 14)
    assert entails(team, [stronger], weaker)
    assert not entails(team, [weaker], stronger)


def test_a_rule_that_excepts_someone_says_nothing_of_everyone():
    team, premises = tiny.team_of(3, 14), [Ban(codes=("N",), but=("Ada",))]
    weaker = Run(codes=("N",), at_most=2)
    assert not entails(team, premises, weaker)
    assert entails(team, premises, weaker.changed(but=("Ada",)))

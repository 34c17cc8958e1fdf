"""Filling, repair and clashes, against all the fillings of tiny rosters."""

import random
from itertools import product

from conacq.rosters.clashes import clash
from conacq.rosters.filling import fill
from conacq.rosters.kinds import Ban, Cover, Rest, Run, Succession, Total
from conacq.rosters.period import OFF
from conacq.rosters.repair import repair
from conacq.rosters.timeline import Timeline
from tests.conacq.rosters import tiny

TEAM = tiny.team_of(2, 3)
PLACES = list(product(range(2), range(3)))
NO_EARLY_AFTER_NIGHT = Succession(steps=(("N",), ("E",)))


def trials(count):
    rng = random.Random(0)
    for _ in range(count):
        kinds = [Cover, *rng.choices([Ban, Cover, Rest, Run, Succession, Total], k=2)]
        yield rng, [tiny.random_rule(rng, kind) for kind in kinds], tiny.random_rows(rng, TEAM)


def solutions(rules, rows):
    return (each for each in tiny.fillings(rows) if all(tiny.keeps(rule, TEAM, each) for rule in rules))


def with_only(rows, places):
    return [[cell if (p, d) in places else None for d, cell in enumerate(row)] for p, row in enumerate(rows)]


def distance(rows, others):
    return sum(rows[p][d] != others[p][d] for p, d in PLACES)


def test_a_repair_keeps_the_leave_and_changes_the_fewest_cells():
    distances = set()
    for _, rules, rows in trials(40):
        valid = list(solutions(rules, with_only(rows, [(p, d) for p, d in PLACES if "AL" in rows[p][d]])))
        repaired = repair(tiny.model_of(TEAM, rules), tiny.timeline_of(TEAM, rows))
        assert (repaired is not None) == bool(valid)
        if repaired:
            found = tiny.rows_of(repaired)
            assert found in valid
            assert distance(rows, found) == min(distance(rows, each) for each in valid)
            distances.add(distance(rows, found))
    assert distances >= {0, 1, 2, 3}


def test_a_repair_leaves_the_days_before_the_fault_if_that_costs_nothing():
    team = tiny.team_of(1, 2)
    model, roster = tiny.model_of(team, [NO_EARLY_AFTER_NIGHT]), tiny.timeline_of(team, [[{"N"}, {"E"}]])
    assert all(repair(model, roster, seed).held(0, 0) == ["N"] for seed in range(5))


def test_a_draft_is_filled_or_has_a_minimal_clash():
    sizes = set()
    for rng, rules, rows in trials(60):
        rows = with_only(rows, rng.sample(PLACES, 3))
        model, draft = tiny.model_of(TEAM, rules), tiny.timeline_of(TEAM, rows)
        if roster := fill(model, draft):
            assert tiny.rows_of(roster) in solutions(rules, rows)
            continue
        some, cells = clash(model, draft)
        places = [divmod(cell, 3) for cell in cells]
        assert not any(solutions(some, with_only(rows, places)))
        for k in range(len(some)):
            assert any(solutions(some[:k] + some[k + 1 :], with_only(rows, places)))
        for place in places:
            assert any(solutions(some, with_only(rows, set(places) - {place})))
        sizes.add(len(some))
    assert sizes >= {1, 2}


def test_a_clash_starts_from_the_fault_with_the_fewest_cells():
    team = tiny.team_of(3, 2)
    model = tiny.model_of(team, [Cover(codes=("E",), at_least=1), Cover(codes=("N",), at_most=1)])
    draft = tiny.timeline_of(team, [[{"N"}, None], [{"N"}, None], [{OFF}, None]])
    assert list(clash(model, draft).lines(draft)) == [
        "At most 1 person on N every day",
        "Ada has N on Sat 4 Jan 2025",
        "Ben has N on Sat 4 Jan 2025",
    ]


def test_a_clash_names_the_days_before_that_are_part_of_it():
    team = tiny.team_of(2, 2)
    past = tiny.period_of(team, [[{"N"}, {"N"}], [{"E"}, {OFF}]], tiny.SATURDAY - 2)
    draft = Timeline(team, [tiny.period_of(team, [[None, None], [{"AL"}, None]])], past)
    model = tiny.model_of(team, [Cover(codes=("E",), at_least=1), NO_EARLY_AFTER_NIGHT])
    assert fill(model, draft) is None
    assert list(clash(model, draft).lines(draft))[2:] == [
        "Ada has N on Fri 3 Jan 2025, in the roster before",
        "Ben has AL on Sat 4 Jan 2025",
    ]

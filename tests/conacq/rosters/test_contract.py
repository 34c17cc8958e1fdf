"""Each kind's tallies, formulas and CP-SAT form agree with a plain judge."""

import random
from typing import get_args

import pytest

from conacq import Model
from conacq.rosters.faults import faults
from conacq.rosters.grid import Grid
from conacq.rosters.kinds import AnyRule, OneShift
from conacq.rosters.period import OFF
from conacq.rosters.search import RosterSearch
from conacq.solving.cpsat import Failure
from tests.conacq.rosters import tiny

KINDS = get_args(AnyRule)
LAYOUTS = [
    ("codes", True),
    ("codes", False),
    ("names", True),
    ("names", False),
    ("flags", True),
    ("list", True),
]


def roster_in(cells, rng, team):
    """One that the layout can hold: only codes rule out two shifts a day, and names allow one person each."""
    rows = tiny.random_rows(rng, team)
    if cells != "codes" and rng.random() < 0.5:
        rng.choice(rows)[rng.randrange(len(team.days))] = {"E", "N"}
    for day in range(len(team.days)) if cells == "names" else ():
        taken = set()
        for row in rng.sample(rows, len(rows)):
            row[day] = row[day] - taken or {OFF}
            taken |= row[day]
    return rows


@pytest.mark.parametrize("kind", KINDS)
def test_tallies_and_formulas_judge_full_rosters_in_each_layout(kind):
    rng, verdicts = random.Random(kind.__name__), set()
    for cells, across in LAYOUTS * 3:
        team, rule = tiny.team_of(3, 10, cells, across), tiny.random_rule(rng, kind)
        model = Model.of(tiny.model_of(team, [rule]))
        for _ in range(8):
            rows = roster_in(cells, rng, team)
            verdicts.add(expected := tiny.keeps(rule, team, rows))
            assert (not faults([rule], tiny.timeline_of(team, rows))) == expected, (rule, rows)
            assert model.accepts(Grid(team).assignment(tiny.period_of(team, rows))) == expected, (rule, rows)
    assert verdicts == {True, False}


@pytest.mark.parametrize("kind", KINDS)
def test_cp_sat_keeps_and_breaks_a_rule_just_where_some_filling_does(kind):
    rng, team = random.Random(kind.__name__), tiny.team_of(2, 9)
    for _ in range(20):
        rule, rows = tiny.random_rule(rng, kind), tiny.random_rows(rng, team)
        for _ in range(4):
            rng.choice(rows)[rng.randrange(9)] = None
        draft = tiny.timeline_of(team, rows)
        possible = {tiny.keeps(rule, team, each) for each in tiny.fillings(rows)}
        assert not (True in possible and faults([rule], draft)), (rule, rows)
        keeping, breaking = RosterSearch(draft), RosterSearch(draft)
        for tallies in rule.tallies(draft):
            keeping.require(tallies)
        breaking.require_broken(rule.tallies(draft))
        for verdict, held in ((True, keeping.solve()), (False, breaking.solve())):
            assert (held is not Failure.INFEASIBLE) == (verdict in possible), (rule, rows)
            if verdict in possible:
                assert tiny.keeps(rule, team, tiny.rows_of(draft.with_cells(held, held))) == verdict


def test_a_cell_holds_two_shifts_only_where_doubles_are_allowed():
    draft = tiny.timeline_of(tiny.team_of(1, 2, "list"), [[None, {"E"}]])
    search = RosterSearch(draft, doubles=True)
    search.require_broken(OneShift().tallies(draft))
    held = search.solve()
    assert tiny.rows_of(draft.with_cells(held, held)) == [[{"E", "N"}, {"E"}]]

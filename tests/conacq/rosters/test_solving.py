"""Filling, repair and clashes, against all the fillings of tiny rosters."""

import random
from itertools import product

from conacq.completion import filling
from conacq.completion.clashes import clashing
from conacq.completion.drafts import Draft
from conacq.model import Model
from conacq.rosters.forms import Ban, Cover, Rest, Run, Succession, WeeklyTotal
from conacq.rosters.period import Period
from conacq.rosters.roster import OFF
from conacq.rosters.team import Workload
from tests.conacq.rosters import tiny

TEAM = tiny.team_of(2, 3)
PLACES = list(product(range(2), range(3)))
NO_EARLY_AFTER_NIGHT = Succession(steps=(("N",), ("E",)))


def trials(count):
    rng = random.Random(0)
    for _ in range(count):
        kinds = [Cover, *rng.choices([Ban, Cover, Rest, Run, Succession, WeeklyTotal], k=2)]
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
        model = tiny.model_of(TEAM, rules, rows)
        repaired = model.repair(model.problem.given)
        assert (repaired is not None) == bool(valid)
        if repaired:
            found = tiny.rows_of(repaired)
            assert found in valid
            assert distance(rows, found) == min(distance(rows, each) for each in valid)
            distances.add(distance(rows, found))
    assert distances >= {0, 1, 2, 3}


def test_a_repair_leaves_the_days_before_the_fault_if_that_costs_nothing():
    team = tiny.team_of(1, 2)
    model = tiny.model_of(team, [NO_EARLY_AFTER_NIGHT], [[{"N"}, {"E"}]])
    assert all(model.repair(model.problem.given, seed)["grid"][0][0] == "N" for seed in range(5))


def test_a_draft_is_filled_or_has_a_minimal_clash():
    sizes = set()
    for rng, rules, rows in trials(60):
        rows = with_only(rows, rng.sample(PLACES, 3))
        model = tiny.model_of(TEAM, rules, rows)
        if roster := model.solve(given=model.problem.given):
            assert tiny.rows_of(roster) in solutions(rules, rows)
            continue
        clash, cells = clashing(Draft.of(model.problem, model.problem.given), model.rules)
        some = [model.problem.form(rule.term) for rule in clash]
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
    rules = [Cover(codes=("E",), at_least=1), Cover(codes=("N",), at_most=1)]
    model = tiny.model_of(team, rules, [[{"N"}, None], [{"N"}, None], [{OFF}, None]])
    assert model.clash(model.problem.given) == [
        "At most 1 person on N every day",
        "Ada has N on Sat 4 Jan 2025",
        "Ben has N on Sat 4 Jan 2025",
    ]


def test_a_clash_names_the_days_before_that_are_part_of_it():
    team = tiny.team_of(2, 2)
    past = tiny.roster_of(team, [[{"N"}, {"N"}], [{"E"}, {OFF}]], tiny.SATURDAY - 2)
    rules = [Cover(codes=("E",), at_least=1), NO_EARLY_AFTER_NIGHT]
    model = tiny.model_of(team, rules, [[None, None], [{"AL"}, None]], [past])
    assert model.solve(given=model.problem.given) is None
    assert model.clash(model.problem.given)[2:] == [
        "Ada has N on Fri 3 Jan 2025, in the roster before",
        "Ben has AL on Sat 4 Jan 2025",
    ]


def test_an_exported_roster_hands_out_no_leave():
    model, variables = tiny.model_of(TEAM, [], [[None] * 3] * 2).to_cpmpy()
    model += variables["grid"][0, 0] == tiny.model_of(TEAM, [], [[None] * 3] * 2).problem.codes["AL"]
    assert not model.solve()


def test_a_large_team_gets_even_nights_in_blocks(monkeypatch):
    monkeypatch.setattr(filling, "_MOST_STEPS", 6)
    staff = {f"Nurse {k}": {} for k in range(90)}
    workload = Workload({"E": (20,) * 7, "N": (20,) * 7}, {"": 0.45})
    team = tiny.team_of(2, 14).changed(staff=staff, workload=workload)
    period = Period.last(team)
    rules = [Cover(codes=("N",), at_least=20), Cover(codes=("E",), at_least=20), NO_EARLY_AFTER_NIGHT]
    habit = period.rule(Succession.single(("N",), team)).with_support(weight=5)
    model = Model(period, [*map(period.rule, rules), habit])
    roster = model.solve(given={"grid": [[OFF, {"E", OFF}, *[None] * 12], *[[None] * 14] * 89]})
    nights = [row.count("N") for row in roster["grid"]]
    assert model.accepts(roster) and roster["grid"][0][0] == OFF and roster["grid"][0][1] != "N"
    assert max(nights) - min(nights) <= 2
    assert habit.violations(period.encode(roster)).sum() < 75  # Without swaps, it is about 90.

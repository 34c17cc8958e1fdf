"""The roster learner finds the true rules of made-up histories, and no others."""

import random
from datetime import date, timedelta

import pytest

import conacq
import hybrid
from conacq.rosters.forms import Ban, Cover, Rest, Run, Succession, WeeklyTotal

MONDAY = date(2025, 1, 6)
NAMES = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana"]


def drawn(weeks, draw_day, allows=lambda row: True):
    """A row for each person. Each day is drawn until every row so far is allowed."""
    rng, rows = random.Random(0), [[] for _ in NAMES]
    for day in range(7 * weeks):
        while True:
            longer = [[*row, code] for row, code in zip(rows, draw_day(rng, day), strict=True)]
            if all(map(allows, longer)):
                rows = longer
                break
    return rows


def freely(rng, day):
    return rng.choices(["E", "N", ""], k=len(NAMES))


@pytest.fixture
def learn(tmp_path):
    def run(rows, data=None, **options):
        days = [str(MONDAY + timedelta(day)) for day in range(len(rows[0]))]
        lines = [["Name", "Grade", *days]]
        lines += [[name, "senior" if k < 4 else "junior", *rows[k]] for k, name in enumerate(NAMES)]
        (path := tmp_path / "rosters.csv").write_text("".join(",".join(line) + "\n" for line in lines))
        (facts := tmp_path / "data.csv").write_text(data or "")
        past = conacq.read_instances(path, period="week", data=[facts] if data else [])
        return hybrid.acquire_across(past, **options).model

    return run


def rules_of(model):
    return {model.problem.form(each.term) for each in model.rules}


def test_a_random_history_has_no_rules(learn):
    assert not learn(drawn(20, freely)).rules


def test_cover_is_learned_by_weekday(learn):
    model = learn(
        drawn(20, lambda rng, day: rng.sample(["E"] * (n := 2 + 2 * (day % 7 < 5)) + [""] * (8 - n), 8))
    )
    assert rules_of(model) == {
        Cover(codes=("E",), at_least=4, at_most=4, weekdays=("Mon", "Tue", "Wed", "Thu", "Fri")),
        Cover(codes=("E",), at_least=2, at_most=2, weekdays=("Sat", "Sun")),
    }


def test_a_ban_is_stated_for_a_grade_before_a_person(learn):
    choices = [["N", ""], *[["E", "N", ""]] * 3, *[["E", ""]] * 4]
    model = learn(drawn(20, lambda rng, day: list(map(rng.choice, choices))))
    assert rules_of(model) == {Ban(codes=("N",), who=("Grade: junior",)), Ban(codes=("E",), who=("Ada",))}


def test_a_weekly_total_is_learned(learn):
    rows = drawn(30, freely, lambda row: row[(len(row) - 1) // 7 * 7 :].count("N") <= 2)
    assert WeeklyTotal(codes=("N",), at_most=2) in rules_of(learn(rows))


def test_rest_is_stated_in_hours_where_the_times_are_known(learn):
    rows = drawn(20, freely, lambda row: row[-2:] != ["N", "E"])
    model = learn(rows, data="Shift,Start,End\nE,06:00,14:00\nN,22:00,06:00\n")
    assert rules_of(model) == {Rest(at_least=16)}


def test_a_tolerance_says_how_many_periods_may_be_faulty(learn):
    rows, rule = drawn(40, freely, lambda row: row[-3:] != ["N"] * 3), Run(codes=("N",), at_most=2)
    rows[0][14:19] = ["", "N", "N", "N", ""]
    strict, tolerant = learn(rows, tolerance=0), learn(rows, tolerance=1)
    assert rule not in rules_of(strict)
    (nearly,) = (each for each in strict.undecided if each == strict.problem.rule(rule))
    assert "Ada, Tue 21 Jan 2025" in nearly.support[0].exceptions[0]
    assert rules_of(tolerant) == {rule}
    assert tolerant.problem.team.joined
    assert [source[-10:] for source in tolerant.account.set_aside] == ["2025-01-20"]


def test_periods_that_were_planned_apart_are_learned_from_apart(learn):
    model = learn(drawn(20, freely, lambda row: row[(len(row) - 1) // 7 * 7 :][-2:] != ["N", "E"]))
    assert rules_of(model) == {Succession(steps=(("N",), ("E",)))}
    assert not model.problem.team.joined


def test_a_bound_on_weekdays_is_kept_if_a_sunday_shares_it_by_chance(learn):
    def day_of(rng, day):
        count = 4 if day % 7 < 5 else 5 if day == 5 else 3 + (day // 7 % 4 == 0)
        return rng.sample(["E"] * count + [""] * (8 - count), 8)

    weekdays = ("Mon", "Tue", "Wed", "Thu", "Fri")
    assert Cover(codes=("E",), at_least=4, at_most=4, weekdays=weekdays) in rules_of(learn(drawn(20, day_of)))


def test_an_oracle_bears_out_a_rule_and_refutes_a_habit(learn):
    def is_valid(period, assignment):
        lines = (
            [*before, *row] for before, row in zip(period.data["before"], assignment["grid"], strict=True)
        )
        return not any("N N N N" in " ".join(line) for line in lines)

    rows = drawn(5, freely, lambda row: row[-4:] != ["N"] * 4 and row[-2:] != ["N", "E"])
    assert Succession(steps=(("N",), ("E",))) in rules_of(learn(rows))
    model = learn(rows, oracle=is_valid)
    assert rules_of(model) == {Run(codes=("N",), at_most=3)}
    assert model.account.status == "confident" and model.rules[0].standing == "trusted"

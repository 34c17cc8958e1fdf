"""Histories with slips, holidays, habits and guests, and drafts with wishes."""

import csv
import random
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest

import hybrid
from conacq import InputError, Model, limits, read_instances
from hybrid.acquisition import observed_in
from hybrid.review.roster_sentences import stated
from hybrid.rosters.learner import history_of

START = date(2026, 1, 5)
NAMES = ["Ada", "Ben", "Cy", "Dov", "Esa", "Femi", "Gus", "Hana"]
POSTS = ["E", "E", "L", "L", "N", "", "", ""]


def save(name, days, start=START):
    """`days` has the codes of all the people on each day. Each four weeks are a table."""
    with Path(name).open("w", newline="") as file:
        for first in range(0, len(days), 28):
            own = days[first : first + 28]
            header = ["Name", *(start + timedelta(first + k) for k in range(len(own)))]
            csv.writer(file).writerows([header, *zip(NAMES, *own, strict=False), []])
    return name


def drawn(seed, fits=lambda days: True, length=168):
    """Days with the usual cover, each drawn again until the last few fit."""
    rng, days = random.Random(seed), []
    while len(days) < length:
        days.append(rng.sample(POSTS, len(POSTS)))
        if not fits(days):
            days.pop()
    return days


def no_early_after_night(days):
    return len(days) < 2 or days[-1][days[-2].index("N")] != "E"


def learned(days, **options):
    tolerance = options.pop("tolerance", None)
    return hybrid.acquire_across(read_instances(save("past.csv", days), **options), tolerance=tolerance).model


def filled(conacq, typed=(), status=0):
    draft = [[""] * 8 for _ in range(14)]
    for (person, day), text in dict(typed).items():
        draft[day][person] = text
    run = conacq(f"solve model.json {save('draft.csv', draft, START + timedelta(168))} -o next.csv")
    assert run.status == status, run.err
    return (
        [row[1:] for row in csv.reader(Path("next.csv").read_text().splitlines()[1:9])] if not status else []
    ), run.err


def test_a_rule_survives_a_slip_which_is_named(conacq):
    days = drawn(0, no_early_after_night)
    night, early = days[49].index("N"), days[50].index("E")
    days[50][night], days[50][early] = days[50][early], days[50][night]
    sentence = "Nobody works E the day after N"
    [rule] = [rule for rule in learned(days).rules if str(rule) == sentence]
    assert [NAMES[night] in place and "24 Feb 2026" in place for place in rule.support[0].exceptions] == [
        True
    ]
    assert sentence not in map(str, learned(days, tolerance=0).rules)


@pytest.mark.parametrize("seed", range(3))
def test_chance_gives_no_rule_but_cover_and_no_habit(conacq, seed):
    model = learned(drawn(seed, length=84))
    assert all(rule.formula.startswith("Count(grid[:, d]") for rule in model.rules) and not model.habits


def test_pairs_are_found(conacq):
    def fits(days):
        ada, ben, cy, dov, *_ = days[-1]
        return (not ada or ada != ben) and (not cy or cy == dov)

    sentences = set(map(str, learned(drawn(0, fits, 280)).rules))
    assert {"Ada and Ben never work the same shift", "Cy works only together with Dov"} <= sentences


def test_a_window_is_found(conacq):
    days = drawn(0, lambda days: sum(day[days[-1].index("N")] == "N" for day in days[-7:]) < 3, 336)
    assert "Everyone works at most 2 N shifts in any 7 days" in map(str, learned(days).rules)


def test_a_habit_is_learned_and_followed(conacq):
    rng = random.Random(0)
    days = drawn(0, length=1)
    for _ in range(167):
        days.append(days[-1] if rng.random() < 0.55 else rng.sample(POSTS, 8))
    model = learned(days)
    assert "Nobody works E for only one day at a time" in map(str, model.habits)
    model.save("model.json")
    pairs = [pair for row in filled(conacq)[0] for pair in pairwise(row) if pair[0] == "E"]
    assert sum(a == b for a, b in pairs) > 0.4 * len(pairs)


def test_thin_days_do_not_lower_the_cover_and_suggest_a_calendar(conacq):
    days = drawn(0)
    for holiday in date(2026, 4, 3), date(2026, 4, 6), date(2026, 5, 4), date(2026, 5, 25):
        days[(holiday - START).days] = ["N", *[""] * 7]
    run = conacq(f"learn {save('past.csv', days)} -o model.json")
    assert "GB-ENG" in run.err and "At least 2 people on E on ordinary days" in run.out
    assert conacq("check model.json past.csv").status == 0
    summer = drawn(1, length=7)
    summer[0] = ["N", *[""] * 7]
    save("summer.csv", summer, date(2026, 8, 31))
    assert conacq("check model.json summer.csv").status == 1
    learned(days, holidays="GB-ENG").save("model.json")
    assert conacq("check model.json summer.csv").status == 0
    assert "GB has ENG" in conacq("learn past.csv --holidays GB-XX").err


def test_wishes_are_granted_where_they_can_be_and_bars_are_kept(conacq):
    learned(drawn(0, no_early_after_night)).save("model.json")
    bars = {(3, day): "not N" for day in range(14)}
    rows, said = filled(conacq, {(0, 0): "off?", (0, 1): "L?", (1, 2): "N", (1, 3): "E?", **bars})
    assert rows[0][:2] == ["", "L"] and rows[1][3] != "E" and set(rows[3]) <= {"E", "L", ""}
    assert (
        "Granted 2 of 3 wishes" in said
        and "E for Ben on Thu 25 Jun 2026" in said
        and "the day after N" in said
    )


def test_where_there_is_no_roster_the_nearest_is_offered(conacq):
    learned(drawn(0, no_early_after_night)).save("model.json")
    _, said = filled(conacq, {(1, 2): "N", (1, 3): "E"}, status=1)
    page = openpyxl.load_workbook("next.nearest.xlsx").active
    assert "with 1 fault marked" in said and not Path("next.csv").exists()
    assert [cell.coordinate for row in page for cell in row if cell.comment] == ["D3", "E3"]


def test_equals_are_evened_out_and_guests_get_nothing(conacq):
    turns = ["Ada"] * 14 + ["Ben"] * 13 + ["Cy"] * 13 + ["Dov"] * 8 + ["Esa"] * 8
    random.Random(3).shuffle(turns)
    weeks = [START + timedelta(7 * k) for k in range(84)]
    Path("past.csv").write_text(
        "Date,Chair\n"
        + "".join(f"{day},{name}\n" for day, name in zip(weeks, [*turns, "Zoe", "Yan"], strict=False))
    )
    Path("draft.csv").write_text("Date,Chair\n" + "".join(f"{day},\n" for day in weeks[58:]))
    conacq("learn past.csv -o model.json")
    table = conacq("solve model.json draft.csv").out
    assert min(map(table.count, ["Dov", "Esa"])) > max(map(table.count, ["Ada", "Ben", "Cy"]))
    assert "Zoe" not in table and "Yan" not in table and Model.load("model.json").rules


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Femi only works E", "Femi never works L or N"),
        ("Ada and Ben never work the same shift", "Ada and Ben never work the same shift"),
        ("Nobody works two weekends in a row", "Nobody works 2 weekends in a row"),
        ("No more than 4 nights in any 14 days", "Everyone works at most 4 N shifts in any 14 days"),
        ("max 5 days running", "Nobody works more than 5 days in a row"),
        ("Femi prefers E", None),
        ("Ada never works N unless Ben does", None),
    ],
)
def test_a_typed_rule_means_what_was_typed(conacq, text, meant):
    history = history_of(observed_in(read_instances(save("past.csv", drawn(0, length=28)))))
    if meant:
        assert stated(text, history).sentence(history.team) == meant
    else:
        with pytest.raises(InputError, match=r"not understood.*nearest forms"):
            stated(text, history)


def test_a_period_past_the_limit_on_cells_is_learned_from(conacq, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 100)
    assert "Exactly 2 people on E every day" in map(str, learned(drawn(0, length=28)).rules)

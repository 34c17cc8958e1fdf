"""Draw a team and its true rules at random, in the form that `truth` reads."""

import random
from datetime import date, timedelta

import holidays

from benchmarks.rosters.truth import WEEKDAYS

UNTIDY = 500  # the first seed of the teams that have slips, holidays and the less simple rules
SHIFTS = [["D"], ["Day", "Night"], ["E", "L", "N"], ["am", "pm", "night"], ["E", "M", "L", "N"]]


def rule(kind, **fields):
    return {"text": f"{kind} {fields}", "kind": kind, **fields}


def periods(length, count, step=1):
    """So many periods and then the draft's. A length of 0 stands for calendar months."""
    found, start = [], date(2025, 1, 6 if length else 1)
    for _ in range(count + 1):
        end = start + timedelta(length * step) if length else (start + timedelta(32)).replace(day=1)
        found.append(
            {"sheet": start.isoformat(), "start": start.isoformat(), "length": (end - start).days // step}
        )
        start = end
    return {"history": found[:-1], "draft": found[-1]}


def on_call(rng):
    roles = ["First", "Second", "Network", "Duty manager", "Storage"][: rng.randint(2, 5)]
    rest, length = rng.choice([1, 1, 2]), rng.choice([8, 12, 13])
    names = [f"P{k:02}" for k in range(len(roles) * (rest + 2) + rng.randint(2, 4))]
    rules = [rule("cover", codes=[role], min=1, max=1) for role in roles]
    rules += [rule("one_role"), rule("run", codes=roles, max=1), rule("run", codes=["off"], min=rest)]
    for role in rng.sample(roles, rng.randint(1, len(roles) - 1)):
        rules.append(
            rule("only", codes=[role], who={"Name": rng.sample(names, rng.randint(rest + 4, len(names) - 1))})
        )
    rules.append(rule("count", codes=roles, per="period", max=length * len(roles) // len(names) + 2))
    style = {"fixed_shifts": 4, "requested_off": 0, "shift_cost": 0, "block_cost": 0, "switch_cost": 0}
    return {
        **{"layout": "week-by-role", "codes": roles, "leave": [], "attributes": [], "rules": rules},
        **periods(length, rng.randint(6, 10), step=7),
        "staff": [{"Name": name} for name in names],
        "generation": {**style, "steps_per_cell": 15, "leave": {}},
    }


def shift_team(rng):
    shifts, size = rng.choice(SHIFTS), rng.randint(10, 22)
    leave, columns = (
        rng.choice([["AL"], ["AL", "SL"], ["Hol"]]),
        rng.sample(["Band", "Contract"], rng.randint(0, 2)),
    )
    staff = [
        {"Name": f"P{k:02}", "Band": "5" if k % 5 < 3 else "6", "Contract": "flex" if k % 4 == 1 else "core"}
        for k in range(size + 1)
    ]
    calendar = periods(*rng.choice([(14, 12), (21, 8), (28, 6), (28, 9), (0, 6), (0, 8)]))
    staff[0]["leaves"], staff[-1]["joins"] = calendar["history"][-1]["start"], calendar["draft"]["start"]
    rules = [
        *_cover(rng, shifts, size, columns),
        *_sequences(rng, shifts, ["off", *leave]),
        *_amounts(rng, shifts, columns),
    ]
    if len(shifts) > 1:
        rules += [
            rule("never", codes=[rng.choice(shifts)], who={"Name": [each["Name"]]})
            for each in rng.sample(staff[1:-1], rng.randint(0, 2))
        ]
    if rng.random() < 0.6:
        rules.append(rule("weekends", codes=shifts, max=max(2, calendar["draft"]["length"] // 7 - 1)))
    style = {name: round(rng.uniform(0, 1.2), 1) for name in ("shift_cost", "block_cost", "switch_cost")}
    plans = {code: {"people": [1, max(2, size // 5)], "days": [1, 5]} for code in leave}
    return {
        **{"layout": "staff-by-day", "codes": shifts, "leave": leave, "attributes": columns, "rules": rules},
        **calendar,
        "staff": staff,
        "generation": {**style, "fixed_shifts": 5, "requested_off": 5, "steps_per_cell": 25, "leave": plans},
    }


def _cover(rng, shifts, size, columns):
    for shift in shifts:
        level = max(1, round(size * rng.uniform(0.38, 0.52) / len(shifts)))
        quiet = rng.choice([[], WEEKDAYS[5:], WEEKDAYS[5:], rng.sample(WEEKDAYS, 3)]) if level > 1 else []
        most = {"max": level + rng.randint(0, 1)} if rng.random() < 0.25 else {}
        yield rule(
            "cover", codes=[shift], weekdays=[day for day in WEEKDAYS if day not in quiet], min=level, **most
        )
        if quiet:
            yield rule("cover", codes=[shift], weekdays=quiet, min=level - 1)
        if "Band" in columns and size >= 7 * len(shifts) - 4 and rng.random() < 0.7:
            yield rule("cover", codes=[shift], who={"Band": ["6"]}, min=1)


def _sequences(rng, shifts, rest):
    for place in range(1, len(shifts)):
        if place == len(shifts) - 1 or rng.random() < 0.5:
            yield rule("sequence", steps=[[shifts[place]], shifts[: rng.randint(1, place)]])
    if len(shifts) > 1 and rng.random() < 0.4:
        yield rule("sequence", steps=[shifts[-1:], rest, rng.choice([shifts, shifts[:1]])])
    yield rule("run", codes=shifts, max=rng.randint(4, 6))
    for codes, bound in [
        (shifts, {"min": 2}),
        (rest, {"min": 2}),
        (shifts[-1:], {"min": 2}),
        (shifts[-1:], {"max": rng.randint(3, 4)}),
    ]:
        if rng.random() < 0.35:
            yield rule("run", codes=codes, **bound)


def _amounts(rng, shifts, columns):
    if rng.random() < 0.7:
        yield rule("count", codes=shifts, per="week", max=5)
    if "Contract" in columns:
        yield rule("count", codes=shifts, per="week", who={"Contract": ["flex"]}, max=rng.randint(3, 4))
    if len(shifts) > 1 and rng.random() < 0.3:
        yield rule("count", codes=shifts[-1:], per="week", max=3)


def _untidy(rng, spec):
    """Add windows and rules about weekends, public holidays, and traded shifts."""
    shifts = spec["codes"]
    extra = [rule("window", codes=shifts, days=7, max=5), rule("window", codes=shifts, days=14, max=9)]
    extra += [rule("whole", codes=shifts), rule("alternate", codes=shifts[-1:])]
    spec["rules"] += rng.sample(extra, rng.randint(1, 2))
    spec["slips"] = rng.choice([0, 0.005, 0.01])
    if rng.random() < 0.5:
        spec["holidays"] = rng.choice(["GB-ENG", "DE-BY", "NL"])
        country, _, part = spec["holidays"].partition("-")
        days = sorted(map(str, holidays.country_holidays(country, part or None, 2025)))
        for each in (each for each in spec["rules"] if each["kind"] == "cover"):
            each["holidays"] = days


def team(seed):
    rng = random.Random(seed)
    spec = on_call(rng) if seed % 5 == 4 else shift_team(rng)
    spec["generation"]["seed"] = seed
    if seed >= UNTIDY and spec["layout"] == "staff-by-day":
        _untidy(rng, spec)
    return spec

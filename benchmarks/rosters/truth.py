"""Judge a roster by a team's true rules. This shares no code with the library.

Leave is a day without work, and is no cover. A least length applies only to a run with a known day on both
sides. A week runs from Monday to Sunday, and a least number applies only if all its days are known. Runs,
sequences and weeks carry on from the period before, while weekends and totals for a period do not.
"""

import math
from collections import Counter
from itertools import groupby

from benchmarks.rosters.sheets import OFF, read

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
SETS = ("window", "whole", "alternate")
SHAPE = "The roster has the same dates and the same staff or roles as the draft."
KNOWN = "Every cell holds a known code or name."
KEPT = "Cells pre-filled in the draft are unchanged."
LEAVE = "Leave appears only where the draft has it."


def lines(spec, roster):
    """For each person, the set of codes (shifts, leave, roles or off) held on each date."""
    if spec["layout"] == "staff-by-day":
        return {name: [{code} for code in row] for name, row in roster.cells.items()}
    return {
        p["Name"]: [
            {role for role, row in roster.cells.items() if row[i] == p["Name"]} or {OFF}
            for i in range(len(roster.dates))
        ]
        for p in spec["staff"]
    }


def applies(rule, person):
    """Whether the rule constrains this person. An "only" rule constrains those not listed."""
    listed = all(person[key] in values for key, values in rule.get("who", {}).items())
    return listed != (rule["kind"] == "only")


def applies_on(rule, day):
    """A public holiday is staffed as a Sunday is."""
    return WEEKDAYS[6 if str(day) in rule.get("holidays", ()) else day.weekday()] in rule.get(
        "weekdays", WEEKDAYS
    )


def week(day):
    return day.toordinal() - day.weekday()


def outside(rule, number):
    return not rule.get("min", 0) <= number <= rule.get("max", math.inf)


def cover_breaks(rule, day, held):
    """`held` has the codes of each person that the rule applies to."""
    return applies_on(rule, day) and outside(rule, sum(not c.isdisjoint(rule["codes"]) for c in held))


def cases(rule, dates, start):
    """For a rule of `SETS`: each case as some sets of days, and the test of how many of them are worked."""
    for last in range(start, len(dates)):
        if rule["kind"] == "window":
            yield [[k] for k in range(max(last + 1 - rule["days"], 0), last + 1)], lambda n: n > rule["max"]
        elif rule["kind"] == "whole" and last and dates[last].weekday() == 6:
            yield [[last - 1], [last]], lambda n: n == 1
        elif rule["kind"] == "alternate" and dates[last].weekday() >= 5:
            before = [k for k in range(max(last - 8, 0), last - 5) if dates[k].weekday() >= 5]
            yield [before, [last]], lambda n: n == 2


def person_breaks(rule, dates, line, start=0):
    """Whether one person's line breaks the rule. Entries before `start` are history."""
    kind, most = rule["kind"], rule.get("max", math.inf)
    if kind == "one_role":
        return any(len(codes) > 1 for codes in line[start:])
    if kind == "sequence":
        steps = rule["steps"]
        places = range(max(0, start - len(steps) + 1), len(line) - len(steps) + 1)
        for k, step in enumerate(steps):
            places = [i for i in places if not line[i + k].isdisjoint(step)]
        return bool(places)
    hits = [not codes.isdisjoint(rule["codes"]) for codes in line]
    if kind in ("never", "only"):
        return any(hits[start:])
    if kind == "run":
        end = 0
        for hit, run in groupby(hits):
            first, end = end, end + len(list(run))
            closed = first > 0 and start <= end < len(line)
            if hit and ((end > start and end - first > most) or (closed and outside(rule, end - first))):
                return True
        return False
    if kind in SETS:
        return any(
            limit(sum(any(hits[k] for k in own) for own in sets)) for sets, limit in cases(rule, dates, start)
        )
    if kind == "weekends":
        worked = {
            week(d) for d, hit in zip(dates[start:], hits[start:], strict=True) if hit and d.weekday() >= 5
        }
        return len(worked) > most
    if kind == "count" and rule["per"] == "period":
        return outside(rule, sum(len(codes.intersection(rule["codes"])) for codes in line[start:]))
    if kind == "count" and rule["per"] == "week":
        counts = Counter(week(d) for d, hit in zip(dates, hits, strict=True) if hit)
        return any(
            counts[w] > most or (days == 7 and outside(rule, counts[w]))
            for w, days in Counter(map(week, dates)).items()
            if w >= week(dates[start])
        )
    raise ValueError(f"unknown kind of rule: {rule}")


def violations(spec, roster, before=None):
    """Texts of the rules broken in any period, optionally joined to the period before it."""
    staff = {p["Name"]: p for p in spec["staff"]}
    now, past = lines(spec, roster), lines(spec, before) if before else {}
    found = []
    for rule in spec["rules"]:
        names = [name for name in now if applies(rule, staff[name])]
        if rule["kind"] == "cover":
            bad = any(
                cover_breaks(rule, day, [now[name][i] for name in names])
                for i, day in enumerate(roster.dates)
            )
        else:
            bad = any(
                person_breaks(rule, before.dates + roster.dates, past[n] + now[n], len(past[n]))
                if n in past
                else person_breaks(rule, roster.dates, now[n])
                for n in names
            )
        if bad:
            found.append(rule["text"])
    return found


def broken(folder, spec, path):
    """Texts of the rules that a filled copy of the draft breaks, as it follows the history."""
    roster = read(path)
    draft = read(folder / "draft.csv", blank=None)
    if roster.dates != draft.dates or set(roster.cells) != set(draft.cells):
        return [SHAPE]
    pairs = [pair for key, row in draft.cells.items() for pair in zip(row, roster.cells[key], strict=True)]
    known = spec["codes"] if spec["layout"] == "staff-by-day" else [p["Name"] for p in spec["staff"]]
    found = []
    if any(value not in [OFF, *known, *spec["leave"]] for _, value in pairs):
        found.append(KNOWN)
    if any(given not in (None, value) for given, value in pairs):
        found.append(KEPT)
    if any(value in spec["leave"] and value != given for given, value in pairs):
        found.append(LEAVE)
    return found + violations(spec, roster, read(folder / "history.xlsx", sheet=-1))

"""Make a team's history, its draft, and fresh rosters for that draft, from its true rules."""

import json
import random
from datetime import date, timedelta

from benchmarks.rosters import truth
from benchmarks.rosters.search import first_roster
from benchmarks.rosters.sheets import OFF, read, write_csv, write_workbook
from benchmarks.rosters.walk import walk

TAIL = 14  # entries of the previous period that any rule can reach


class TooTight(Exception):
    """No roster was found for a team's rules."""


class Period:
    """One period to fill. A grid maps each person to one code per date."""

    def __init__(self, spec, index, previous, rng):
        self.spec, self.rng, self.style = spec, rng, spec["generation"]
        self.by_day = spec["layout"] == "staff-by-day"
        entry = (spec["history"] + [spec["draft"]])[index]
        first, step = date.fromisoformat(entry["start"]), timedelta(1 if self.by_day else 7)
        self.dates = [first + i * step for i in range(entry["length"])]
        self.staff = {
            p["Name"]: p
            for p in spec["staff"]
            if p.get("joins", "") <= entry["start"] <= p.get("leaves", "9999")
        }
        self.past = {n: previous.grid.get(n, [])[-TAIL:] if previous else [] for n in self.staff}
        self.span = {
            n: [first + i * step for i in range(-len(past), entry["length"])] for n, past in self.past.items()
        }
        self.choices = spec["codes"] + [OFF]
        self.covers = [
            (rule, [n for n, p in self.staff.items() if truth.applies(rule, p)])
            for rule in spec["rules"]
            if rule["kind"] == "cover"
        ]
        self.personal = {
            n: [r for r in spec["rules"] if r["kind"] != "cover" and truth.applies(r, p)]
            for n, p in self.staff.items()
        }
        self.given, self.grid = {}, None

    def draw_leave(self, codes):
        for code in codes:
            plan = self.style["leave"][code]
            for name in self.rng.sample(list(self.staff), self.rng.randint(*plan["people"])):
                days = self.rng.randint(*plan["days"])
                first = self.rng.randint(0, len(self.dates) - days)
                self.given.update({(name, i): code for i in range(first, first + days)})

    def solve(self):
        self.grid = first_roster(self)
        if self.grid:
            walk(self)
        return bool(self.grid)

    def prefill(self):
        """Fix a few cells of the current roster, so that the draft is sure to be solvable."""
        free = [(n, i) for n in self.staff for i in range(len(self.dates)) if (n, i) not in self.given]
        for codes, key in ((self.spec["codes"], "fixed_shifts"), ([OFF], "requested_off")):
            pool = [(n, i) for n, i in free if self.grid[n][i] in codes]
            self.given.update({(n, i): self.grid[n][i] for n, i in self.rng.sample(pool, self.style[key])})

    def table(self, draft=False):
        shown = (
            self.given
            if draft
            else {(n, i): code for n, row in self.grid.items() for i, code in enumerate(row) if code != OFF}
        )
        if self.by_day:
            keys = ["Name"] + self.spec["attributes"]
            return [keys + self.dates] + [
                [p[k] for k in keys] + [shown.get((n, i)) for i in range(len(self.dates))]
                for n, p in self.staff.items()
            ]
        holder = {(code, i): n for (n, i), code in shown.items()}
        return [["Week starting"] + self.spec["codes"]] + [
            [day] + [holder.get((role, i)) for role in self.spec["codes"]] for i, day in enumerate(self.dates)
        ]


def fill_periods(spec, rng):
    """The history and then the draft's period. After a dead end, the period before is drawn again."""
    periods, last = [], len(spec["history"])
    for _ in range(10 * last):
        for _ in range(3):
            period = Period(spec, len(periods), periods[-1] if periods else None, rng)
            period.draw_leave(spec["leave"][:1] if len(periods) == last else spec["leave"])
            if period.solve():
                periods.append(period)
                break
        else:
            periods = periods[:-1]
        if len(periods) > last:
            return periods
    raise TooTight


def generate(folder, spec, fresh=10, copies=1):
    """Write the files of a team, or of so many `copies` of it as one. Its rules.json is written last."""
    *history, draft = fill_periods(spec, random.Random(spec["generation"]["seed"]))
    (folder / "fresh").mkdir(parents=True, exist_ok=True)
    titles = [entry["sheet"] for entry in spec["history"]]
    tables = [_copied_table(period.table(), copies) for period in history]
    write_workbook(folder / "history.xlsx", dict(zip(titles, tables, strict=True)))
    draft.prefill()
    write_csv(folder / "draft.csv", _copied_table(draft.table(draft=True), copies))
    spec = _copied_team(spec, copies)
    for number in range(1, fresh + 1):
        if not any(draft.solve() for _ in range(5)):
            raise TooTight
        write_csv(path := folder / "fresh" / f"{number:02}.csv", _copied_table(draft.table(), copies))
        assert not truth.broken(folder, spec, path) and not truth.violations(spec, read(path))
    (folder / "rules.json").write_text(json.dumps(spec), encoding="utf-8")


def _copied_names(name, copies):
    return [name, *(f"{name} {number}" for number in range(2, copies + 1))]


def _copied_table(rows, copies):
    return [rows[0], *([name, *row[1:]] for row in rows[1:] for name in _copied_names(row[0], copies))]


def _copied_team(spec, copies):
    """Cover is multiplied, and a rule about a person holds for each of their copies."""
    rules = [dict(rule) for rule in spec["rules"]]
    for rule in rules:
        if rule["kind"] == "cover":
            rule |= {end: rule[end] * copies for end in ("min", "max") if end in rule}
        if names := rule.get("who", {}).get("Name"):
            rule["who"] = {"Name": [each for name in names for each in _copied_names(name, copies)]}
    staff = [own | {"Name": name} for own in spec["staff"] for name in _copied_names(own["Name"], copies)]
    return spec | {"rules": rules, "staff": staff}

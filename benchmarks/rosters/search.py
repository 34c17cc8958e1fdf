"""State a team's true rules in CP-SAT."""

from ortools.sat.python import cp_model

from benchmarks.rosters import truth


def first_roster(period):
    """Any valid grid for a period, from random hints, or None if none is found soon."""
    model, cells = cp_model.CpModel(), {}
    for name in period.rng.sample(list(period.staff), len(period.staff)):
        cells[name] = []
        for i in range(len(period.dates)):
            if (name, i) in period.given:
                cells[name].append({period.given[name, i]: 1})
                continue
            cell = {code: model.new_bool_var("") for code in period.choices}
            model.add_exactly_one(cell.values())
            model.add_hint(cell[period.rng.choice(period.choices)], True)
            cells[name].append(cell)
        line = [{code: 1} for code in period.past[name]] + cells[name]
        for rule in period.personal[name]:
            post(model, rule, period.span[name], line, len(period.past[name]))
    for rule, names in period.covers:
        for i, day in enumerate(period.dates):
            if truth.applies_on(rule, day):
                bound(model, rule, sum(holds(cells[n][i], rule["codes"]) for n in names))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.random_seed = period.rng.randrange(2**30)
    solver.parameters.linearization_level = 0
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.symmetry_level = 0
    solver.parameters.max_presolve_iterations = 1
    solver.parameters.max_deterministic_time = 1.5
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return {
        n: [next(code for code, x in cell.items() if solver.value(x)) for cell in cells[n]]
        for n in period.staff
    }


def holds(cell, codes):
    return sum(x for code, x in cell.items() if code in codes)


def bound(model, rule, total, whole=True):
    if "min" in rule and whole:
        model.add(total >= rule["min"])
    if "max" in rule:
        model.add(total <= rule["max"])


def post(model, rule, dates, line, start):
    """Add one person's rule to the model. Entries of the line before `start` are history."""
    kind = rule["kind"]

    def forbid(steps):
        for i in range(max(0, start - len(steps) + 1), len(line) - len(steps) + 1):
            model.add(sum(holds(line[i + k], step) for k, step in enumerate(steps)) < len(steps))

    if kind == "one_role":
        return  # A cell holds one code in any case.
    if kind == "sequence":
        return forbid(rule["steps"])
    codes = rule["codes"]
    hits = [holds(cell, codes) for cell in line]
    weeks = [
        [i for i, day in enumerate(dates) if truth.week(day) == monday]
        for monday in sorted({truth.week(day) for day in dates[start:]})
    ]
    if kind in ("never", "only"):
        forbid([codes])
    elif kind == "run":
        others = {code for cell in line for code in cell} - set(codes)
        if "max" in rule:
            forbid([codes] * (rule["max"] + 1))
        for length in range(1, rule.get("min", 1)):
            forbid([others] + [codes] * length + [others])
    elif kind in truth.SETS:
        for sets, _ in truth.cases(rule, dates, start):
            if kind == "window":
                model.add(sum(hits[k] for [k] in sets) <= rule["max"])
            for k in sets[0] if kind != "window" else ():
                last = hits[sets[1][0]]
                model.add(hits[k] == last if kind == "whole" else hits[k] + last <= 1)
    elif kind == "weekends":
        worked = [model.new_bool_var("") for _ in weeks]
        for flag, days in zip(worked, weeks, strict=True):
            for i in days:
                if i >= start and dates[i].weekday() >= 5:
                    model.add(hits[i] <= flag)
        bound(model, rule, sum(worked))
    elif rule["per"] == "period":
        bound(model, rule, sum(hits[start:]))
    else:
        for days in weeks:
            bound(model, rule, sum(hits[i] for i in days), whole=len(days) == 7)

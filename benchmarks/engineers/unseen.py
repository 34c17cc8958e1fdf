"""Classic problems of the suite's kinds that are not in it, in other shapes."""

from itertools import combinations, pairwise

from benchmarks.engineers import bounds as b
from benchmarks.engineers.target import Target

UNSEEN = {}


def problem(function):
    UNSEEN[function.__name__] = function
    return function


@problem
def flow_shop():
    t, time = Target(), [[2, 4, 3, 1], [3, 1, 2, 4], [2, 3, 1, 2]]
    start = t.add("start", range(1, 27), 3, 4)  # machine, job
    order = [b.lag(start[m, j], start[m + 1, j], time[m][j]) for m in range(2) for j in range(4)]
    t.rule(f"each column runs in order, for hidden times {time}", order)
    return t.rule("no overlap in a row", [c for m in range(3) for c in b.no_overlap(start[m], time[m])])


@problem
def multi_knapsack():
    t = Target(weight=[9, 4, 12, 7, 5, 14, 3, 8, 11, 6], capacity=[18, 25, 14])
    x = t.add("packed", range(2), 10, 3)
    t.rule("an item is in at most one sack", [b.total(row, high=1) for row in x])
    sacks = [b.total(x[:, k], t.data["weight"], high=most) for k, most in enumerate(t.data["capacity"])]
    return t.rule("the weight in each column is within its capacity", sacks)


@problem
def conflict_packing():
    conflicts = [[0, 3], [1, 7], [2, 5], [4, 9], [5, 11], [6, 8], [3, 10]]
    t = Target(size=[5, 3, 7, 2, 6, 4, 3, 8, 2, 5, 4, 3], conflicts=conflicts)
    x = t.add("bin", range(1, 5), 12)
    t.rule("sizes in a bin total at most 16", [b.load(x, k, t.data["size"], high=16) for k in range(1, 5)])
    return t.rule("items in conflict differ", [b.distinct(x[pair]) for pair in conflicts])


@problem
def staff_by_columns():
    t = Target()
    x = t.add("duty", ("early", "late", "night", "rest"), 10, 6)  # day, person
    t.rule("one night a row", [b.count(day, ["night"], 1, 1) for day in x])
    t.rule("two early a row at least", [b.count(day, ["early"], 2) for day in x])
    t.rule("2 to 4 rest a column", [b.count(own, ["rest"], 2, 4) for own in x.T])
    t.rule("at most 2 nights running", [b.longest_run(own, "night", 2) for own in x.T])
    return t.rule("no early after late", [c for own in x.T for c in b.never_follows(own, "late", "early")])


@problem
def crew_schedule():
    days, crew = [4, 2, 5, 3, 2, 4, 3, 2], [2, 4, 1, 3, 2, 3, 1, 2]
    after = [{"first": 0, "then": 4}, {"first": 1, "then": 5}, {"first": 4, "then": 7}]
    t = Target(tasks=[{"days": d, "crew": c} for d, c in zip(days, crew, strict=True)], after=after, staff=5)
    x = t.add("begin", range(1, 16), 8)
    t.rule("the crew at work is within the staff", [b.peak(x, days, crew, 5)])
    return t.rule("precedences", [b.lag(x[p["first"]], x[p["then"]], days[p["first"]]) for p in after])


@problem
def set_covering():
    reach = [[0, 1, 5], [1, 2, 8], [3, 4, 9, 12], [5, 6, 10], [2, 7, 11], [0, 9, 13], [4, 6, 8], [10, 12, 13]]
    t = Target(reach=reach, price=[4, 7, 3, 6, 5, 8, 2, 6, 9, 4, 5, 3, 7, 6])
    x = t.add("built", range(2), 14)
    t.rule("each list in reach has a site", [b.total(x[sites], low=1) for sites in reach])
    return t.rule("the price is at most 36", [b.total(x, t.data["price"], high=36)])


@problem
def budgeted_assignment():
    cost = [[9, 2, 7, 8, 4, 6, 3], [6, 4, 3, 7, 9, 1, 5], [5, 8, 1, 8, 3, 7, 6], [7, 6, 9, 4, 2, 5, 8]]
    t = Target(cost=[*cost, [3, 9, 5, 2, 7, 8, 4], [8, 1, 6, 5, 6, 3, 9]])
    x = t.add("worker", range(7), 6)
    t.rule("all different", [b.distinct(x)])
    return t.rule("sum of cost[i][worker[i]] <= 28", [b.lookup(x, t.data["cost"], high=28)])


@problem
def channelled_order():
    t = Target()
    job, place = t.add("job", range(7), 7), t.add("place", range(7), 7)
    t.rule("place is the inverse of job", b.inverse(job, place))
    return t.rule(
        "place[1] < place[4], place[5] < place[2]",
        [b.lag(place[1], place[4], 1), b.lag(place[5], place[2], 1)],
    )


@problem
def ordered_code():
    t = Target()
    x = t.add("bit", range(2), 10, 5)
    t.rule("three ones a column", [b.total(word, low=3, high=3) for word in x.T])
    t.rule("two columns share at most one", [b.scalar_product(*pair, 1) for pair in combinations(x.T, 2)])
    return t.rule("columns in lexicographic order", [b.lex(*pair) for pair in pairwise(x.T)])


@problem
def optional_docks():
    t = Target()
    x = t.add("dock", range(5), 6, 4)  # lorry, day
    t.rule("a column is all different except 0", [b.distinct(day, 0) for day in x.T])
    return t.rule("at most two 0 a row", [b.count(own, [0], high=2) for own in x])


@problem
def makespan():
    t = Target(duration=[3, 5, 2, 4, 2, 3])
    x, end = t.add("start", range(24), 6), t.add("end", range(30))
    t.rule("no overlap", b.no_overlap(x, t.data["duration"]))
    return t.rule("end == max(start + duration)", b.greatest(end, x, t.data["duration"]))


@problem
def amazons():
    t = Target()
    x = t.add("row", range(1, 10), 7)
    t.rule("no queen's move", [b.distinct(x, offsets=[sign * k for k in range(7)]) for sign in (0, 1, -1)])
    leaps = [b.holds(pair, lambda u, v: abs(u - v) != 2) for pair in pairwise(x)]
    return t.rule("neighbours are not 2 apart", leaps)


@problem
def network_flow():
    arcs = [(0, 1, 6), (0, 2, 5), (1, 2, 3), (1, 3, 5), (2, 4, 6), (3, 4, 3), (3, 5, 5), (4, 5, 7), (2, 3, 2)]
    t = Target(arcs=[{"tail": u, "head": v, "capacity": c} for u, v, c in arcs])
    x = t.add("flow", range(8), len(arcs))
    t.rule("flows are within capacity", [b.total(x[k], high=arc[2]) for k, arc in enumerate(arcs)])
    for node in range(1, 5):
        own = [k for k, arc in enumerate(arcs) if node in arc[:2]]
        signs = [1 if arcs[k][1] == node else -1 for k in own]
        t.rule("flow is conserved at nodes 1 to 4", [b.total(x[own], signs, 0, 0, signed=True)])
    return t


@problem
def timetable():
    t = Target()
    x = t.add("subject", ("art", "maths", "music", "science", "sport"), 3, 4, 3)  # class, day, period
    t.rule("classes differ at any time", map(b.distinct, x.reshape(3, -1).T))
    t.rule("no subject twice in a class's day", map(b.distinct, x.reshape(-1, 3)))
    return t.rule("each class has maths three times", [b.count(own, ["maths"], 3, 3) for own in x])


@problem
def production_mix():
    t = Target()
    x = [t.add(name, range(2, 13)) for name in ("chairs", "desks", "shelves", "stools", "tables")]
    t.rule("hidden weights [1, 3, 2, 1, 4] total at most 70", [b.total(x, [1, 3, 2, 1, 4], high=70)])
    t.rule("the total is at least 26", [b.total(x, low=26)])
    return t.rule("tables + 2 <= chairs", [b.lag(x[4], x[0], 2)])


@problem
def ramped_generators():
    t = Target(demand=[12, 15, 19, 22, 18, 14, 11, 13])
    x = t.add("output", range(1, 10), 8, 3)  # hour, unit
    t.rule(
        "each row sums to its demand", [b.total(x[k], low=n, high=n) for k, n in enumerate(t.data["demand"])]
    )
    return t.rule(
        "steps down a column are at most 2", [b.lag(*p, -2, 2) for own in x.T for p in pairwise(own)]
    )

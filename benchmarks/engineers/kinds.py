"""Random rules. Each function adds one to a draft, or none if the draft's shape does not suit it."""

from itertools import combinations, pairwise

from benchmarks.engineers import bounds as b

KINDS = {}  # a function, and the styles of array that it applies to


def kind(*styles):
    def register(function):
        KINDS[function] = styles
        return function

    return register


@kind("times", "amounts")
def windows(d):
    cut = len(d.domain) // 3
    cells = sorted(d.rng.sample(d.flat, min(8, len(d.flat) // 2)))
    ends = [(d.rng.choice(d.domain[: cut + 1]), d.rng.choice(d.domain[-cut - 1 :])) for _ in cells]
    bounds = [b.bound([cell], sum, *own) for cell, own in zip(cells, ends, strict=True)]
    d.target.rule(f"cells {cells} lie within {ends}", bounds)


@kind("times")
def chain(d):
    lines, text = d.lines()
    lags, name = d.numbers("duration", len(lines[0]), 1, 3)
    bounds = [b.lag(*pair, lags[k]) for line in lines for k, pair in enumerate(pairwise(line))]
    d.target.rule(f"{text} in order, with lags {name}", bounds)


@kind("times", "amounts", "places")
def lags(d):
    (pairs, text), least = d.edges(), d.rng.randint(1, 3 if d.style == "times" else 1)
    d.target.rule(f"a + {least} <= b for {text}", [b.lag(*pair, least) for pair in pairs])


@kind("times", "amounts", "places")
def distances(d):
    (lines, text), gap = d.lines(), d.rng.randint(2, 3)
    pairs, text = [pair for line in lines for pair in pairwise(line)], f"neighbours (a, b) in {text}"
    if d.rng.random() < 0.5:
        pairs, text = d.edges()
    sense, test = d.rng.choice([(">=", gap.__le__), ("<=", gap.__ge__), ("!=", gap.__ne__)])
    bounds = [b.holds(pair, lambda u, v: test(abs(u - v))) for pair in pairs]
    d.target.rule(f"abs(a - b) {sense} {gap} for {text}", bounds)


@kind("amounts", "flags")
def sums(d):
    groups, text = d.groups()
    d.limit(f"sum of {text}", [b.total(group, signed=d.domain[0] < 0) for group in groups])


@kind("amounts", "flags")
def weighted_sums(d):
    lines, text = d.lines()
    weights, name = d.numbers("weight", len(lines[0]), 1, 4)
    bounds = [b.total(line, weights, signed=d.domain[0] < 0) for line in lines]
    d.limit(f"sum of {text} times {name}", bounds, ("<=", "<=", ">="))


@kind("amounts", "places")
def cage(d):
    cells = sorted(d.rng.sample(d.flat, d.rng.randint(3, 4)))
    d.limit(f"sum of cells {cells}", [b.total(cells, signed=d.domain[0] < 0)], ("==", "<="))


@kind("labels", "flags", "options")
def counts(d):
    groups, text = d.groups()
    values = d.rng.sample(d.domain, d.rng.choice([1, 1, 2]) if len(d.domain) > 3 else 1)
    d.limit(f"count of {values} in {text}", [b.count(group, values) for group in groups])


@kind("labels")
def loads(d):
    lines, text = d.lines()
    weights, name = d.numbers("weight", len(lines[0]), 1, 4)
    bounds = [b.load(line, value, weights) for line in lines for value in d.domain]
    if len(lines[0]) > len(d.domain):
        most = sum(weights) * 5 // (4 * len(d.domain)) + max(weights) // 2
        d.target.rule(f"{name} on each value of {text} <= {most}", [own.within(high=most) for own in bounds])


@kind("labels", "flags")
def runs(d):
    (lines, text), value, length = d.lines(), d.rng.choice(d.domain), d.rng.randint(2, 3)
    if len(lines[0]) >= 5:
        word, make = d.rng.choice([("most", b.longest_run), ("least", b.short_runs)])
        bounds = [make(line, value, length) for line in lines]
        d.target.rule(f"runs of {value} in {text} are at {word} {length} long", bounds)


@kind("labels")
def succession(d):
    (lines, text), (first, second) = d.lines(), d.rng.sample(d.domain, 2)
    bounds = [own for line in lines for own in b.never_follows(line, first, second)]
    d.target.rule(f"{second} never follows {first} in {text}", bounds)


@kind("labels", "flags")
def blocks_used(d):
    (lines, text), value = d.lines(), d.rng.choice(d.domain)
    size = next((size for size in (2, 3) if len(lines[0]) % size == 0 and len(lines[0]) >= 3 * size), None)
    if size:
        blocks = [[line[k : k + size] for k in range(0, len(line), size)] for line in lines]
        most = (len(blocks[0]) + 1) // 2
        bounds = [b.groups_holding(own, value, most) for own in blocks]
        d.target.rule(f"at most {most} blocks of {size} in {text} hold {value}", bounds)


@kind("options", "flags", "labels")
def exclusions(d):
    if d.cells.ndim == 1:
        scopes = [
            sorted(d.rng.sample(d.flat, d.rng.choice([2, 2, 2, 3]))) for _ in range(d.rng.randint(3, 5))
        ]
        banned = [{cell: d.rng.choice(d.domain) for cell in scope} for scope in scopes]
        d.target.rule(f"cells never hold {banned}", [b.forbid(list(own), own.values()) for own in banned])


@kind("options", "labels")
def requires(d):
    (pairs, text), (first, second) = d.edges(), d.rng.choices(d.domain, k=2)
    bounds = [b.holds(pair, lambda u, v: u != first or v == second) for pair in pairs]
    d.target.rule(f"a == {first} requires b == {second} for {text}", bounds)


@kind("times")
def no_overlap(d):
    lines, text = d.lines()
    lengths, name = d.numbers("duration", len(lines[0]), 1, 4)
    bounds = [own for line in lines for own in b.no_overlap(line, lengths)]
    d.target.rule(f"no overlap in {text} with lengths {name}", bounds)


@kind("amounts")
def rectangles(d):
    if d.cells.ndim == 1 and len(d.flat) <= 8:
        y = d.target.add(f"{d.name}_top", d.domain, len(d.flat))
        (width, wide), (height, high) = (d.numbers(name, len(y), 1, 4) for name in ("width", "height"))
        bounds = b.no_overlap_2d(d.flat, y, width, height)
        d.target.rule(f"no overlap of rectangles at ({d.name}, {d.name}_top), {wide} by {high}", bounds)


@kind("times")
def cumulative(d):
    if d.cells.ndim == 1:
        lengths, long = d.numbers("duration", len(d.flat), 2, 6)
        demands, much = d.numbers("use", len(d.flat), 1, 3)
        most = max(demands) + d.rng.randint(1, 2)
        bounds = [b.peak(d.flat, lengths, demands, most)]
        d.target.rule(f"peak of {much} over {d.name} with lengths {long} <= {most}", bounds)


@kind("labels", "amounts", "places")
def all_different(d):
    groups, text = d.groups()
    exempt = d.domain[0] if d.rng.random() < 0.3 or len(groups[0]) > len(d.domain) else None
    text += "" if exempt is None else f", except {exempt}"
    d.target.rule(f"all different in {text}", [b.distinct(group, exempt) for group in groups])


@kind("places", "amounts")
def different_terms(d):
    (lines, text), sign = d.lines(), d.rng.choice([1, -1])
    bounds = [b.distinct(line, offsets=[sign * k for k in range(len(line))]) for line in lines]
    d.target.rule(f"all different in {text} {'plus' if sign > 0 else 'minus'} the index", bounds)


@kind("labels", "options")
def colouring(d):
    pairs, text = d.edges()
    d.target.rule(f"a != b for {text}", map(b.distinct, pairs))


@kind("labels", "flags")
def slice_pairs(d):
    lines, text = d.lines()
    if d.cells.ndim == 2:
        word, make = (
            ("scalar product", b.scalar_product) if d.style == "flags" else ("agreement", b.agreement)
        )
        most = max(1, len(lines[0]) // (4 if d.style == "flags" else len(d.domain)))
        d.target.rule(
            f"{word} of any two {text} <= {most}", [make(*pair, most) for pair in combinations(lines, 2)]
        )


@kind("flags", "amounts")
def lexicographic(d):
    lines, text = d.lines()
    if d.cells.ndim == 2:
        d.target.rule(f"{text} in lexicographic order", [b.lex(*pair) for pair in pairwise(lines)])


@kind("places")
def inverse(d):
    y = d.target.add(f"{d.name}_of", d.domain, len(d.flat))
    d.target.rule(f"{d.name}_of is the inverse of {d.name}", b.inverse(d.flat, y, d.domain[0]))


@kind("places")
def circuit(d):
    d.target.rule(f"{d.name} is one cycle", b.circuit(d.flat, d.domain[0]))


@kind("labels")
def element(d):
    if d.numeric and d.domain[0] in (0, 1) and d.cells.ndim == 1:
        opened = d.target.add(f"{d.name}_open", range(2), len(d.domain))
        bounds = [own for cell in d.flat for own in b.element(cell, opened, [1], d.domain[0])]
        d.target.rule(f"{d.name}_open[{d.name}[i]] == 1, counting from {d.domain[0]}", bounds)


@kind("amounts", "times")
def greatest(d):
    lines, text = d.lines()
    tops = d.target.add(f"{d.name}_max", d.domain, *([len(lines)] if len(lines) > 1 else [])).ravel()
    bounds = [own for top, line in zip(tops, lines, strict=True) for own in b.greatest(top, line)]
    d.target.rule(f"{d.name}_max is the greatest of {text}", bounds)


@kind("labels", "places")
def budget(d):
    if d.cells.ndim == 1:
        table = [[d.rng.randint(1, 9) for _ in d.domain] for _ in d.flat]
        costs = [dict(zip(d.domain, row, strict=True)) for row in table]
        name = d.constant("cost", table if d.numeric else costs, hidden=0)
        d.limit(f"sum of {name}[i][{d.name}[i]]", [b.lookup(d.flat, costs)], ("<=",))

"""Packing, allocation and flows."""

# ruff: noqa: RUF012  (the constants of a problem are never changed)

from itertools import combinations

from benchmarks.engineers.suite.base import Classic, apart, columns, distinct, load, total
from conacq import Variable


class Knapsack(Classic):
    """The weight taken is limited."""

    variables = (Variable("take", range(2), (12,)),)
    weight = [12, 7, 11, 8, 9, 6, 14, 5, 3, 10, 4, 13]
    capacity = 45
    data = {"weight": weight}

    def rules(self, take):
        yield total(take, high=self.capacity, weights=self.weight)


class BinPacking(Classic):
    """The sizes in each bin are limited."""

    variables = (Variable("bin", range(4), (9,)),)
    size = [6, 5, 4, 4, 3, 3, 2, 2, 1]
    capacity = 10
    data = {"size": size}

    def rules(self, bin):
        yield from (load(bin, b, high=self.capacity, weights=self.size) for b in range(4))


class VmAllocation(Classic):
    """Each host has limited cpu and ram, and replicas are kept apart."""

    variables = (Variable("host", ("h1", "h2", "h3"), (8,)),)
    need = {"cpu": [4, 2, 2, 1, 4, 2, 1, 2], "ram": [8, 4, 8, 2, 4, 4, 6, 2]}
    capacity = {"cpu": [10, 8, 6], "ram": [16, 20, 16]}
    replicas = [(0, 4), (1, 5)]
    data = need

    def rules(self, host):
        yield from (distinct([host[i], host[j]]) for i, j in self.replicas)
        for resource, need in self.need.items():
            for name, cap in zip(self.variables[0].domain, self.capacity[resource], strict=False):
                yield load(host, name, high=cap, weights=need)


class CapacitatedAssignment(Classic):
    """The generalised assignment problem, as a 0/1 matrix."""

    variables = (Variable("x", range(2), (3, 7)),)  # worker, task
    hours = [[4, 3, 5, 2, 6, 3, 4], [3, 4, 4, 3, 5, 2, 6], [5, 2, 3, 4, 4, 5, 3]]
    capacity = [11, 10, 12]
    data = {"hours": hours}

    def rules(self, x):
        yield from (total(task, 1, 1) for task in columns(x))
        yield from (
            total(row, high=c, weights=h) for row, h, c in zip(x, self.hours, self.capacity, strict=False)
        )


class Transport(Classic):
    """Rows keep within their supply, and columns meet their demand."""

    variables = (Variable("ship", range(21), (3, 4)),)
    supply = [25, 30, 20]
    demand = [15, 20, 12, 18]

    def rules(self, ship):
        yield from (total(row, high=s) for row, s in zip(ship, self.supply, strict=False))
        yield from (total(column, d, d) for column, d in zip(columns(ship), self.demand, strict=False))


class WarehouseLocation(Classic):
    """Only an opened warehouse supplies, up to its capacity, and at most three open."""

    variables = (Variable("supplier", range(4), (7,)), Variable("opened", range(2), (4,)))
    capacity = [3, 4, 2, 3]
    most_opened = 3

    def rules(self, supplier, opened):
        yield total(opened, high=self.most_opened)
        yield all(w is None or opened[w] != 0 for w in supplier)
        yield from (load(supplier, w, high=c) for w, c in enumerate(self.capacity))


class Diet(Classic):
    """Bounds on three weighted sums."""

    variables = (Variable("amount", range(11), (5,)),)
    limits = [
        ([3, 1, 4, 2, 5], 40, 150),
        ([2, 6, 1, 3, 1], 35, 130),
        ([4, 3, 5, 2, 6], 0, 80),
    ]  # weights, low, high
    data = {"protein": limits[0][0], "fibre": limits[1][0], "price": limits[2][0]}

    def rules(self, amount):
        yield from (total(amount, low, high, w) for w, low, high in self.limits)


class LotSizing(Classic):
    """Stock is carried from period to period, and starts empty."""

    variables = (Variable("make", range(9), (5,)), Variable("stock", range(7), (5,)))
    demand = [3, 5, 2, 6, 4]
    data = {"demand": demand}

    def rules(self, make, stock):
        for old, made, new, d in zip([0, *stock], make, stock, self.demand, strict=False):
            yield None in (old, made, new) or old + made - d == new


class RectanglePacking(Classic):
    """Rectangles lie on a sheet without overlap."""

    variables = (Variable("x", range(8), (5,)), Variable("y", range(6), (5,)))
    width = [3, 2, 4, 2, 1]
    height = [2, 3, 1, 2, 3]
    sheet = (8, 6)
    data = {"width": width, "height": height}

    def rules(self, x, y):
        w, h = self.width, self.height
        yield all(a is None or a + d <= self.sheet[0] for a, d in zip(x, w, strict=False))
        yield all(b is None or b + d <= self.sheet[1] for b, d in zip(y, h, strict=False))
        for i, j in combinations(range(5), 2):
            yield apart(x[i], w[i], x[j], w[j]) or apart(y[i], h[i], y[j], h[j])

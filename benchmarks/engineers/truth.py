"""What all the problems share."""

from functools import cached_property

from conacq import Problem

SOLUTIONS = 80


def nest(items, shape):
    """The next items of an iterator, as nested lists of that shape."""
    return [nest(items, shape[1:]) for _ in range(shape[0])] if shape else next(items)


def flat(value):
    return [cell for part in value for cell in flat(part)] if isinstance(value, list) else [value]


class Truth:
    """A problem and its true rules. The learner sees `problem`, a checker and some of the `solutions`.

    A subclass gives `variables`, `data`, a `description`, `samples` (solutions as flat lists), and
    `allows(values)`, which rejects a flat list only if its filled cells alone break a rule. An empty cell is
    None.
    """

    @cached_property
    def problem(self):
        return Problem(self.variables, data=self.data)

    @cached_property
    def solutions(self):
        return [self.decode(values) for values in self.samples]

    @property
    def domains(self):
        return [v.domain for v in self.variables for _ in range(v.size)]

    def encode(self, assignment):
        return [cell for v in self.variables for cell in flat(assignment[v.name])]

    def decode(self, values):
        items = iter(values)
        return {v.name: nest(items, v.shape) for v in self.variables}

    def check_partial(self, assignment):
        return self.allows(self.encode(assignment))

    def check(self, assignment):
        values = self.encode(assignment)
        if None in values:
            raise ValueError("this checker takes only complete assignments")
        return self.allows(values)

    def neighbours(self, samples, rng):
        """Each flat list with one cell changed, or two swapped."""
        domains = self.domains
        for values in samples:
            moved, (i, j) = list(values), rng.sample(range(len(values)), 2)
            if domains[i] == domains[j] and rng.random() < 0.4:
                moved[i], moved[j] = moved[j], moved[i]
            else:
                moved[i] = rng.choice(domains[i])
            yield moved

"""Lag: ``x + k <= y``, with ``k`` learned or from the data. It is a bound on the difference of two cells."""

from collections.abc import Iterator

from conacq.formulas.globals import LOWER
from conacq.formulas.parsing import formula
from conacq.formulas.term import Term, match
from conacq.kinds.kind import Family, Kind
from conacq.problems.data_selections import cell_numbers
from conacq.problems.space import Space
from conacq.problems.tuples import numeric_pairs


class Lag(Kind):
    """Bounds on a difference."""

    name, cost, term = "Lag", 2.0, "y - x"

    def candidates(self, space: Space) -> Iterator[Family]:
        return map(self.on, numeric_pairs(space))


class Precedence(Kind):
    """The lag beyond a duration in the data."""

    name, cost, term, sides = "Precedence", 1.5, "y - (x + duration)", (LOWER,)

    def candidates(self, space: Space) -> Iterator[Family]:
        if not space.tables:
            return
        for selection in numeric_pairs(space, wide=True):
            for each in (selection, selection.reordered((1, 0))):
                yield from (self.on(each, duration=own) for own in (*each.numbers, *cell_numbers(each)))

    def sentence(self, rule: Term, space: Space) -> str | None:
        chains = {
            "x[i] + d[i] <= x[i + 1] for i in range(m)": "Each task in {} ends",
            "x[i, j] + d[i, j] <= x[i, j + 1] for i in range(n) for j in range(m)": "In each row of {}, a task ends",
        }
        for text, words in chains.items():
            if (found := match(formula(text), rule, ("x", "d", "n", "m"))) and is_duration(found["d"].text):
                lengths = [found[name].value for name in "nm" if name in found]
                arrays = (each for each in space.arrays if each.at() == found["x"])
                if any(each.shape == (*lengths[:-1], lengths[-1] + 1) for each in arrays):
                    return f"{words.format(found['x'].text)} before the next one starts"
        return None


def is_duration(name: str) -> bool:
    """Whether the name of some data says that it holds the lengths of tasks, so that a sentence need not."""
    return "dur" in name.casefold()

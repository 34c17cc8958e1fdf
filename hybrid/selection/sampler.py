"""What chance would give: solutions of a hypothesis, with values as frequent as in the user's solutions."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search
from conacq.version_space.bias import Bias
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.hypotheses.sampling import solve, walk
from hybrid.selection.chance import Frequencies

_FEWEST_STEPS, _MOST_STEPS = 54, 108
_MOST_SOLVED_LITERALS = 50_000  # with more, CP-SAT takes many seconds to load a search that it then gives up


class Sampler:
    """Where random draws seldom fit, it walks from the user's solutions and a few `solved` ones."""

    def __init__(self, bias: Bias, solutions: Ints, rng: np.random.Generator, solved: int = 12) -> None:
        self._bias, self._solutions, self._most_solved = bias, solutions, solved
        self._mutations = Mutations(bias.problem, rng)
        self._frequencies = Frequencies(bias, self._mutations, solutions)
        self._solved = 0  # so far; they are slow, so a long run takes fewer at a time

    def _solved_near(self, hypothesis: Hypothesis, hints: Ints) -> Iterator[Ints]:
        if not len(hints) or len(hypothesis.literals) > _MOST_SOLVED_LITERALS:
            return
        search = Search(self._bias.problem.cells, hypothesis.constraints)
        for near in hints:
            if isinstance(found := solve(search, self._mutations.rng, near), Failure):
                return
            self._solved += 1
            yield found

    def sample(self, hypothesis: Hypothesis, count: int) -> Ints:
        """At most `count` solutions. Those that it walks to are none of the user's."""
        check_deadline()
        draws, rng = self._frequencies.draw(4 * count), self._mutations.rng
        samples = draws[hypothesis.accepts(draws)][:count]
        if len(samples) == count:
            return samples
        # Walks from the user's solutions alone would keep the rules that are still missing.
        hints = draws[len(samples) : max(2, self._most_solved - self._solved // self._most_solved)]
        starts = np.vstack([samples, *self._solved_near(hypothesis, hints)])
        steps = int(np.clip(3 * self._mutations.size, _FEWEST_STEPS, _MOST_STEPS))
        given = rng.choice(self._solutions, count - len(samples))
        starts = np.concatenate([given[::2], rng.choice(starts, len(given) // 2)]) if len(starts) else given
        ends = walk(hypothesis, self._mutations, starts, steps, self._frequencies.log_ratio)
        seen = {each.tobytes() for each in self._solutions[: 2 * count]}
        return np.vstack([samples, *(each for each in np.unique(ends, axis=0) if each.tobytes() not in seen)])

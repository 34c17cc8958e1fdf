"""What the query generators read: the evidence, the hypothesis, and how well each of its rules is tested."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Floats, Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import Suspects
from hybrid.hypotheses.hypothesis import flagged
from hybrid.hypotheses.mutations import Mutations
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import Query, Settings
from hybrid.selection.chance import complete_solutions
from hybrid.selection.selector import Selector

_MOST_SOLUTIONS = 1_000  # that questions are drafted from
_MOST_TRIED = 8  # drafts; to see that the evidence rejects one takes a look at thousands of literals
_MOST_LOADED = 100_000  # literals
_THRESHOLDS = 4  # between a literal's specific bound and that of the hypothesis


class Context:
    """The state at one question. `asked` holds the bytes of every example, and of every skipped question."""

    def __init__(self, selector: Selector, mutations: Mutations, settings: Settings, asked: set[bytes]):
        check_deadline()
        self.selector, self.settings, self.asked = selector, settings, asked
        self.base, self.bias = selector.base, selector.base.bias
        self.hypothesis, self.candidates = selector.hypothesis, selector.candidates
        self.mutations, self.rng = mutations, mutations.rng
        self.parameters = selector.parameters
        self.solutions = complete_solutions(self.base, _MOST_SOLUTIONS)
        self.answers = len(self.base.examples) - settings.examples

    @cached_property
    def general(self) -> Ints:
        """The bound on each literal that K ∪ R ∪ L fixes."""
        return self.selector.general

    @property
    def is_large(self) -> bool:
        """Whether merely loading the hypothesis takes the solver longer than a quick search may last."""
        return len(self.hypothesis.literals) > _MOST_LOADED

    def unproved(self, rule: Proposal) -> Ints:
        """The members of a rule that are not fixed, and so are worth a question."""
        members = self.hypothesis.members(rule)
        return members[self.general[members] > rule.bound]

    def is_open(self, values: Ints) -> bool:
        """Whether a question is new, and K ∪ R ∪ L does not show that the answer is no."""
        if values.tobytes() in self.asked or (values == EMPTY).all():
            return False
        # The hypothesis is one of the models that fit, which saves a look at the clauses.
        is_solution = EMPTY not in values and bool(self.hypothesis.accepts(values))
        return is_solution or not self.base.rejects(values, self.general, self.hypothesis.flags)

    def best(self, drafts: Ints, merit: Floats, reason: str) -> Iterator[Query]:
        """The open ones among the best few new drafts. One whose merit is not finite is no use."""
        order = np.argsort(-merit, kind="stable")[: np.count_nonzero(np.isfinite(merit))]
        new = (values for values in drafts[order] if values.tobytes() not in self.asked)
        return (Query(values, reason) for values in islice(new, _MOST_TRIED) if self.is_open(values))

    def some_solution(self) -> Ints | None:
        """A random one of the accepted complete assignments, if there is one."""
        return self.solutions[self.rng.integers(len(self.solutions))] if len(self.solutions) else None

    def beyond(self, literals: Ints, effort: float, cells: Ints | None = None) -> Ints | Failure:
        """A solution of the hypothesis, or a part of one, as far past some specific bounds as can be."""
        search, passed = QuerySearch(self.hypothesis, self.rng, cells), []
        for literal in literals.tolist():
            ends = self.base.specific[literal], self.hypothesis.bounds[literal] - 1
            bounds = np.unique(np.linspace(*ends, _THRESHOLDS).astype(np.int64))
            passed += [~search.keeps(literal, bound) for bound in bounds.tolist()]
        search.model.add_bool_or(passed)
        search.model.maximize(sum(passed))
        found = search.find(effort, self.some_solution())
        return found if isinstance(found, Failure) or self.is_open(found) else Failure.UNKNOWN

    def key(self, rule: Proposal) -> Hashable:
        """What a rule is remembered by. Fitted literals share numbers with earlier ones, but not a block."""
        return self.bias.block_of(int(rule.literals[0])), rule.literals.tobytes(), rule.bound

    def both_sides(self, rule: Proposal) -> Bools:
        """A rule's members and the opposite bounds on the same measures, which are often broken with them."""
        members = self.hypothesis.members(rule)
        twins = self.candidates.proposals.twins[members]
        return flagged(self.bias, [members, twins[twins >= 0]])

    @cached_property
    def violations(self) -> Suspects:
        """Where the rejected examples break the hypothesis."""
        return self.base.suspects.beyond(self.hypothesis.bounds)

    def evidence(self, rule: Proposal) -> Suspects:
        """A rule's violations in the rejections that break nothing else."""
        examples, literals, _ = self.violations
        shared = np.zeros(len(self.base.examples), dtype=bool)
        shared[examples[~self.both_sides(rule)[literals]]] = True
        inside = flagged(self.bias, [self.hypothesis.members(rule)])[literals]
        return self.violations.where(inside & ~shared[examples])

    @cached_property
    def tests(self) -> Floats:
        """How often each literal was broken in a rejection. It counts less with others, or by a long step."""
        examples, literals, levels = self.violations
        steps = np.minimum(levels - self.hypothesis.bounds[literals], 2)
        weights = 1 / (steps * np.bincount(examples)[examples]) ** 2
        return np.bincount(literals, weights, self.bias.size).astype(float)

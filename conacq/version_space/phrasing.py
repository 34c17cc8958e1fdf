"""Turn literals into the constraints that a person would write."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from conacq.formulas.term import Bools, Ints, node, slot
from conacq.kinds.kind import Family
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell
from conacq.rules.generalise import generalise
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule, grounded
from conacq.rules.writing import scalar_names, with_scalar_names
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias, Proposal, RelationBlock, rule_of

_LOCAL_EFFORT = 0.05
_MOST_LOCAL_PROOFS = 300


def phrase(
    bias: Bias, bounds: Ints, implied: Bools | None = None, proposals: Sequence[Proposal] = ()
) -> list[Rule | Constraint]:
    """A short model that is equivalent to a bound on each literal, beginning with the known constraints.

    The `proposals` among those bounds stay whole. The `implied` literals are known to follow from the model,
    and may serve to round off a rule.
    """
    problem, chosen = bias.problem, bounds < bias.stated
    true = bias.rules.closure(chosen | bias.given | (False if implied is None else implied))
    whole, said = _whole_rules(bias, proposals, bounds)
    # What no rule derives is needed anyway, which leaves few literals to choose among.
    needed = chosen & ~said & ~bias.rules.derivable(bias.rules.closure(chosen | bias.given))
    rest = np.flatnonzero(chosen & ~said & ~needed)
    needed[rest[_irredundant(bias, rest[:, None], needed | said | bias.given)]] = True
    kept = [*problem.stated, *whole]
    loose = _without_local_consequences(problem, grounded(kept), _relations(bias, needed, true))
    measures = _measures(bias, needed, bounds)
    if scalar_names(problem):  # Only a rule can hold the name of a number.
        return [*kept, *loose, *map(with_scalar_names, generalise(problem, measures))]
    return [*kept, *loose, *measures]


def spell_out(bias: Bias, literals: Bools, bounds: Ints) -> tuple[Constraint, ...]:
    """The literals at their bounds, scope by scope."""
    return (*_atoms(bias, literals, literals)[0], *_measures(bias, literals, bounds))


def for_solver(bias: Bias, literals: Bools, bounds: Ints | None = None) -> list[Constraint]:
    """The literals at their bounds, or their tightest, with cliques joined, which propagate better."""
    cliques, left = _cover(bias, literals, literals)
    bounds = bias.bottom if bounds is None else bounds
    return [*cliques, *bias.constraints(np.flatnonzero(left), bounds[left])]


def _relations(bias: Bias, needed: Bools, true: Bools) -> list[Constraint]:
    """A ``!=`` goes into a stronger relation if it can, else into an AllDifferent, or else stands alone."""
    others = needed.copy()
    for block in (block for block in bias.relations if block.term):
        others[block.start : block.stop] = False
    atoms, said = _atoms(bias, others, true)
    cliques, left = _cover(bias, needed & ~said, true)
    return [*cliques, *atoms, *_atoms(bias, left, true)[0]]


def _measures(bias: Bias, flags: Bools, bounds: Ints) -> list[Constraint]:
    own = bias.split(np.flatnonzero(flags), bias.bounds)
    return [each for block, rows in own for each in block.constraints(rows, bounds[block.start + rows])]


def _whole_rules(bias: Bias, proposals: Sequence[Proposal], bounds: Ints) -> tuple[list[Rule], Bools]:
    """The rules of the proposals that add to the others, and the literals that they say.

    Two relations on the same scopes, such as ``<=`` and ``!=``, are left to be spelled as one.
    """
    chosen, said = np.append(bounds < bias.stated, False), np.zeros(bias.size, dtype=bool)
    relations = [each for each in proposals if each.pattern and not isinstance(each.pattern.source, Family)]
    needed = [relations[k] for k in _irredundant(bias, [each.literals for each in relations], bias.given)]
    sides: dict[Hashable, list[Proposal]] = defaultdict(list)
    for each in proposals:
        if not (pattern := each.pattern) or (each in relations and each not in needed):
            continue
        if pattern.all_different or (chosen[bias.beside(each.literals)].sum(axis=0) < 2).any():
            sides[pattern.source, pattern.selection, pattern.term, *each.fixed.items()].append(each)
            said[each.literals[bounds[each.literals] >= each.bound]] = True
    rules = [rule_of(k) if k[0] in relations else with_scalar_names(rule_of(k)) for k in sides.values()]
    return rules, said


def _irredundant(bias: Bias, sets: Sequence[Ints] | Ints, given: Bools) -> list[int]:
    """The places of a minimal choice among some sets of literals, from which the rules derive them all."""
    reached, added = bias.rules.closure(given.copy()), []
    for place, literals in enumerate(sets):
        if not reached[literals].all():
            added.append(place)
            reached[literals] = True
            reached = bias.rules.closure(reached)
    for place in reversed(added[:-1]):
        others = given.copy()
        others[np.concatenate([sets[k] for k in added if k != place])] = True
        if bias.rules.closure(others)[sets[place]].all():
            added.remove(place)
    return added


def _atoms(bias: Bias, needed: Bools, true: Bools) -> tuple[list[Constraint], Bools]:
    """Constraints for the needed relations, as strong as is true, and the literals that they say."""
    # A literal that does not exist has the number -1. It is not needed, and holds.
    said, needed, true = np.zeros(bias.size + 1, dtype=bool), np.append(needed, False), np.append(true, True)
    literals, atoms = np.flatnonzero(needed), []
    for lattice in bias.lattices.values():
        if own := [block.scopes[rows] for block, rows in bias.split(literals, lattice.blocks)]:
            scopes = lattice.distinct(np.concatenate(own))
            for scope, forms in zip(scopes.tolist(), lattice.literals(scopes).T, strict=True):
                for parts, relation, order in lattice.spell(needed[forms], true[forms]):
                    atoms.append(Constraint(relation, tuple(bias.problem.cells[scope[k]] for k in order)))
                    said[forms[parts]] = True
    for block, rows in bias.split(np.flatnonzero(needed & ~said), bias.relations):
        atoms += block.constraints(rows, bias.bottom[block.start + rows])
    atoms = sorted(_with_ranges(bias.problem, atoms), key=lambda atom: sorted(c.index for c in atom.cells))
    return atoms, (said | needed)[:-1]


def _with_ranges(problem: Problem, atoms: Iterable[Constraint]) -> Iterator[Constraint]:
    """Where several values are barred from a cell, say what is left if that is shorter."""
    barred: dict[Cell, dict[int, Constraint]] = defaultdict(dict)
    for atom in atoms:
        args = atom.relation.args
        if atom.relation.op == "!=" and args[0] == slot(0) and args[1].op in ("int", "text"):
            barred[atom.cells[0]][args[1].value] = atom
        else:
            yield atom
    for cell, bars in barred.items():
        left = np.setdiff1d(cell.codes, list(bars)).tolist()
        if len(left) == 1:
            yield Constraint(node("==", slot(0), problem.constant(problem.value(cell, left[0]))), (cell,))
            continue
        if left and not cell.named:
            for op, end, side in ((">=", left[0], -1), ("<=", left[-1], 1)):
                if len(beyond := [code for code in bars if side * code > side * end]) > 1:
                    bars = {code: atom for code, atom in bars.items() if code not in beyond}
                    yield Constraint(node(op, slot(0), end), (cell,))
        yield from bars.values()


def _cover(bias: Bias, needed: Bools, true: Bools) -> tuple[list[Constraint], Bools]:
    """AllDifferents that say only `true` literals, and the `needed` literals that they leave unsaid.

    The groups of the selections that hold throughout come first, from the largest down.
    """
    left, found = np.append(needed, False), []
    for block in bias.relations:
        rows = slice(block.start, block.stop)
        if block.term is None or not left[rows].any():
            continue
        own = (each for each in bias.relation_patterns if each.source is block and each.all_different)
        holding = [pattern for pattern in own if true[pattern.literals].all()]
        for pattern in sorted(holding, key=lambda pattern: -max(map(len, pattern.groups.values()))):
            for row, literals in pattern.groups.items():
                if len(literals) > 1 and left[literals].any():
                    left[literals] = False
                    found.append(pattern.clique(row))
        if block.arity == 2 and left[rows].any():
            for clique in _cliques(block, left[rows].copy(), true[rows]):
                left[block.find(np.stack(np.meshgrid(clique, clique), axis=-1))] = False
                found.append(Constraint.all_different([(bias.problem.cells[k],) for k in clique], block.term))
    return found, left[:-1]


def _cliques(block: RelationBlock, needed: Bools, true: Bools) -> Iterator[list[int]]:
    """Maximal cliques of the `true` rows of a block, grown greedily around the `needed` ones."""
    size = int(block.scopes.max()) + 1
    edges, asked = np.zeros((2, size, size), dtype=bool)
    for graph, rows in ((edges, true), (asked, needed)):
        a, b = block.scopes[rows].T
        graph[a, b] = graph[b, a] = True
    unsaid = asked.copy()
    for a, b in (pair for pair in block.scopes[needed].tolist() if unsaid[*pair]):
        clique, candidates = [a, b], np.flatnonzero(edges[a] & edges[b])
        while len(candidates):
            friends = edges[np.ix_(candidates, candidates)].sum(axis=1)
            best = candidates[np.argmax(friends * size + unsaid[np.ix_(candidates, clique)].sum(axis=1))]
            clique.append(best)
            candidates = candidates[edges[best, candidates]]
        # A clique that would say just one needed edge is plainer as that edge.
        if np.count_nonzero(asked[np.ix_(clique, clique)]) > 2:
            unsaid[np.ix_(clique, clique)] = False
            yield sorted(clique)


def _without_local_consequences(
    problem: Problem, known: Sequence[Constraint], loose: Sequence[Constraint]
) -> list[Constraint]:
    """Drop what follows from the constraints within its own cells, of which the rules may know nothing."""
    by_cell: dict[Cell, dict[Constraint, None]] = defaultdict(dict)
    for constraint in [*known, *loose]:
        by_cell[constraint.cells[0]][constraint] = None
    stated, proofs = set(known), 0
    kept = dict.fromkeys(each for each in loose if each not in stated)
    for constraint in reversed(list(kept)):
        scope = set(constraint.cells)
        near = (other for cell in dict.fromkeys(constraint.cells) for other in by_cell[cell])
        inner = [other for other in near if other is not constraint and scope.issuperset(other.cells)]
        if proofs < _MOST_LOCAL_PROOFS and scope == {cell for other in inner for cell in other.cells}:
            proofs += 1
            search = Search(problem.cells, inner, sorted(cell.index for cell in scope))
            if not isinstance(search.solve(effort=_LOCAL_EFFORT), Failure):
                search.violate([constraint])
                if search.solve(effort=_LOCAL_EFFORT) is Failure.INFEASIBLE:
                    del kept[constraint], by_cell[constraint.cells[0]][constraint]
    return list(kept)

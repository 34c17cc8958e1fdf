"""Turn literals into the constraints that a person would write."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.formulas.term import Bools, Ints, node, slot
from conacq.kinds.kind import Family
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell
from conacq.rules.generalise import generalise
from conacq.rules.rule import Rule, grounded
from conacq.rules.writing import scalar_names, with_scalar_names
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias, Pattern, Proposal
from conacq.version_space.cliques import cover
from redundancy import Horn

_LOCAL_EFFORT = 0.05
_MOST_LOCAL_PROOFS = 300


def phrase(
    bias: Bias, bounds: Ints, implied: Bools | None = None, proposals: Sequence[Proposal] = ()
) -> list[Rule | Constraint]:
    """A short model that is equivalent to a bound on each literal, beginning with the known constraints.

    The `proposals` among those bounds stay whole. The `implied` literals are known to follow from the model,
    and may serve to round off a rule.
    """
    chosen = bounds < bias.stated
    true = bias.rules.closure(chosen | bias.given | (False if implied is None else implied))
    whole, said = _whole_rules(bias, proposals, bounds)
    needed = _irredundant(bias.rules, chosen & ~said, bias.given | said)
    differences = np.zeros(bias.size, dtype=bool)
    for block in bias.relations:
        differences[block.start : block.stop] = block.term is not None
    atoms, said = _atoms(bias, needed & ~differences, true)
    groups, left = cover(bias, needed & differences & ~said, true)
    loose = [*groups, *atoms, *_atoms(bias, left, true)[0]]
    kept = [*bias.problem.stated, *whole]
    return [*kept, *_without_local_consequences(bias, grounded(kept), loose), *_named(bias, needed, bounds)]


def spell_out(bias: Bias, literals: Bools, bounds: Ints) -> tuple[Constraint, ...]:
    """The literals at their bounds, scope by scope."""
    return (*_atoms(bias, literals, literals)[0], *_bounds(bias, literals, bounds))


def for_solver(bias: Bias, literals: Bools, bounds: Ints | None = None) -> list[Constraint]:
    """The literals at their bounds, or their tightest, with cliques joined, which a solver propagates
    better.
    """
    groups, left = cover(bias, literals, literals)
    rest = np.flatnonzero(left)
    return [*groups, *bias.constraints(rest, (bias.bottom if bounds is None else bounds)[rest])]


def _bounds(bias: Bias, flags: Bools, bounds: Ints) -> Iterator[Constraint]:
    for block, rows in bias.split(np.flatnonzero(flags), bias.bounds):
        yield from block.constraints(rows, bounds[block.start + rows])


def _named(bias: Bias, flags: Bools, bounds: Ints) -> Sequence[Rule | Constraint]:
    """Some bounds. If the data may name them, they are joined here, as only a rule can hold a name."""
    constraints = list(_bounds(bias, flags, bounds))
    if not scalar_names(bias.problem):
        return constraints
    return list(map(with_scalar_names, generalise(bias.problem, constraints)))


def _whole_rules(bias: Bias, proposals: Sequence[Proposal], bounds: Ints) -> tuple[list[Rule], Bools]:
    """The rules of the proposals that add to the others, and the literals that they say.

    Two relations on the same scopes, such as ``<=`` and ``!=``, are left to be spelled as one.
    """
    said, chosen = np.zeros(bias.size, dtype=bool), bounds < bias.stated
    sides: dict[object, tuple[Pattern, Proposal, dict[int, int]]] = {}
    relations = [each for each in proposals if each.pattern and not isinstance(each.pattern.source, Family)]
    for proposal in reversed(relations):
        others = np.zeros(bias.size, dtype=bool)
        for other in (other for other in relations if other is not proposal):
            others[other.literals] = True
        if bias.rules.closure(others | bias.given)[proposal.literals].all() or _has_company(
            bias, proposal, chosen
        ):
            relations.remove(proposal)
    for proposal in proposals:
        if (pattern := proposal.pattern) and (isinstance(pattern.source, Family) or proposal in relations):
            key = pattern.source, pattern.selection, pattern.term, tuple(proposal.fixed.items())
            sides.setdefault(key, (pattern, proposal, {}))[2][pattern.side] = pattern.side * proposal.bound
            said[proposal.literals[bounds[proposal.literals] >= proposal.bound]] = True
    rules = []
    for pattern, proposal, ends in sides.values():
        rule = pattern.rule(proposal.fixed, ends)
        rules.append(with_scalar_names(rule) if isinstance(pattern.source, Family) else rule)
    return rules, said


def _has_company(bias: Bias, proposal: Proposal, chosen: Bools) -> bool:
    """Whether a relation other than an AllDifferent has another chosen literal on each of its scopes."""
    if proposal.pattern and proposal.pattern.all_different:
        return False
    for block, rows in bias.split(np.unique(proposal.literals), bias.relations):
        lattice = bias.lattices.get(bias.sort_of(block))
        if lattice and lattice.forms and block.arity > 1:
            forms = lattice.literals(np.sort(block.scopes[rows], axis=1))
            return bool((np.append(chosen, False)[forms].sum(axis=0) > 1).all())
    return False


def _irredundant(rules: Horn, chosen: Bools, given: Bools) -> Bools:
    """A minimal subset from which the rules derive all `chosen` literals."""
    core = given | (chosen & ~rules.derivable(rules.closure(chosen | given)))
    reached, added = rules.closure(core), []
    while (missing := np.flatnonzero(chosen & ~reached)).size:
        added.append(missing[0])
        core[missing[0]] = reached[missing[0]] = True
        reached = rules.closure(reached)
    for literal in reversed(added[:-1]):
        core[literal] = False
        core[literal] = not rules.closure(core)[literal]
    return core & ~given


def _atoms(bias: Bias, needed: Bools, true: Bools) -> tuple[list[Constraint], Bools]:
    """Constraints for the needed literals of fixed arity, as strong as is true, and the literals that they say."""
    cells = bias.problem.cells
    said, true = np.zeros(bias.size + 1, dtype=bool), np.append(true, False)
    needed = np.append(needed, False)
    atoms: list[Constraint] = []
    for block, rows in bias.split(np.flatnonzero(needed[:-1]), bias.relations):
        lattice = bias.lattices.get(bias.sort_of(block))
        scopes = np.sort(block.scopes[rows], axis=1)
        forms = (
            lattice.literals(scopes).T if lattice and lattice.forms else np.empty((len(rows), 0), dtype=int)
        )
        for literal, scope, own in zip((block.start + rows).tolist(), scopes, forms, strict=True):
            if lattice and not said[literal] and literal in own:
                wanted, allowed = (set(np.flatnonzero(flags[own]).tolist()) for flags in (needed, true))
                for parts, relation, order in lattice.spell(
                    wanted, allowed | set(np.flatnonzero(own < 0).tolist())
                ):
                    atoms.append(Constraint(relation, tuple(cells[scope[k]] for k in order)))
                    said[own[list(parts)]] = True
            if not said[literal]:
                atoms.append(
                    Constraint(block.relation, tuple(cells[k] for k in block.scopes[literal - block.start]))
                )
                said[literal] = True
    atoms = list(_with_ranges(bias, atoms))
    return sorted(atoms, key=lambda atom: sorted(cell.index for cell in atom.cells)), said[:-1]


def _with_ranges(bias: Bias, atoms: list[Constraint]) -> Iterator[Constraint]:
    """Where several values are barred from a cell, say what is left if that is shorter."""
    barred: dict[Cell, list[Constraint]] = defaultdict(list)
    for atom in atoms:
        args = atom.relation.args
        if atom.relation.op == "!=" and args[0] == slot(0) and args[1].op in ("int", "name"):
            barred[atom.cells[0]].append(atom)
        else:
            yield atom
    for cell, bars in barred.items():
        left = np.setdiff1d(cell.codes, [atom.relation.args[1].value for atom in bars]).tolist()
        if len(left) == 1:
            yield Constraint(
                node("==", slot(0), bias.problem.constant(bias.problem.value(cell, left[0]))), (cell,)
            )
            continue
        for op, end in ((">=", 0), ("<=", -1)) if left and not cell.named else ():
            inside = [atom for atom in bars if (atom.relation.args[1].value > left[end]) == (op == ">=")]
            if len(bars) - len(inside) > 1:
                bars = inside
                yield Constraint(node(op, slot(0), bias.problem.constant(left[end])), (cell,))
        yield from bars


def _without_local_consequences(
    bias: Bias, known: Sequence[Constraint], loose: list[Constraint]
) -> list[Constraint]:
    """Drop what follows from the constraints within its own cells, of which the rules may know nothing."""
    kept = {each: frozenset(each.cells) for each in [*known, *loose]}
    fixed = set(known)
    by_cell: dict[Cell, list[Constraint]] = defaultdict(list)
    for constraint in kept:
        by_cell[constraint.cells[0]].append(constraint)
    proofs = 0
    for constraint in reversed([each for each in kept if each not in fixed]):
        scope = kept[constraint]
        inner = [
            o
            for cell in constraint.cells
            for o in by_cell[cell]
            if o is not constraint and o in kept and kept[o] <= scope
        ]
        if proofs == _MOST_LOCAL_PROOFS or scope != {c for o in inner for c in o.cells}:
            continue
        proofs += 1
        search = Search(bias.problem.cells, inner, [cell.index for cell in constraint.cells])
        if not isinstance(search.solve(effort=_LOCAL_EFFORT), Failure):
            search.violate([constraint])
            if search.solve(effort=_LOCAL_EFFORT) is Failure.INFEASIBLE:
                del kept[constraint]
    return [constraint for constraint in kept if constraint not in fixed]

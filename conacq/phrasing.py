"""Turn literals into the constraints that a person would write."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import product

import numpy as np

from conacq.cliques import cover
from conacq.constraints import EMPTY, AllDifferent, Atom, Constraint, Tally
from conacq.problems.expression import Bools, node, slot
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Failure, Search
from conacq.solving.relaxation import Relaxation
from conacq.version_space.bias import Bias
from redundancy import Horn

_LOCAL_EFFORT = 0.05
_MOST_LOCAL_PROOFS = 300
_MOST_COMBINATIONS = 100


def phrase(bias: Bias, chosen: Bools, implied: Bools | None = None) -> tuple[Constraint, ...]:
    """A short model that is equivalent to the `chosen` literals, beginning with the known constraints.

    The `implied` literals are known to follow from them, and may serve to round off a rule.
    """
    true = bias.rules.closure(chosen | bias.given | (False if implied is None else implied))
    needed = _irredundant(bias.rules, chosen, bias.given)
    differences = np.zeros(bias.size, dtype=bool)
    for block in bias.blocks:
        differences[block.start : block.stop] = block.term is not None
    atoms, said = _atoms(bias, needed & ~differences, true)
    groups, left = cover(bias, needed & differences & ~said, true)
    known = list(bias.problem.known)
    narrow = _without_local_consequences(bias, [*groups, *atoms, *_atoms(bias, left, true)[0]])
    tallies = _essential_tallies(bias, needed, true, [*known, *narrow])
    return (*known, *_unless_totals_say_it(bias, narrow, [*known, *tallies]), *tallies)


def spell_out(bias: Bias, literals: Bools) -> tuple[Constraint, ...]:
    """The literals, scope by scope."""
    return (*_atoms(bias, literals, literals)[0], *_tallies(bias, literals).values())


def for_solver(bias: Bias, literals: Bools) -> list[Constraint]:
    """The literals with their cliques joined, which a solver propagates better."""
    groups, left = cover(bias, literals, literals)
    return [
        *groups,
        *map(bias.constraint, np.flatnonzero(left[: bias.narrow]).tolist()),
        *_tallies(bias, left).values(),
    ]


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


def _atoms(bias: Bias, needed: Bools, true: Bools) -> tuple[list[Atom], Bools]:
    """Atoms for the needed literals of fixed arity, as strong as is true, and the literals that they say."""
    cells = bias.problem.cells
    said, true = np.zeros(bias.size + 1, dtype=bool), np.append(true, False)
    needed = np.append(needed, False)
    atoms: list[Atom] = []
    for block, rows in bias.split(np.flatnonzero(needed[:-1])):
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
                    atoms.append(Atom(relation, tuple(cells[scope[k]] for k in order)))
                    said[own[list(parts)]] = True
            if not said[literal]:
                atoms.append(
                    Atom(block.relation, tuple(cells[k] for k in block.scopes[literal - block.start]))
                )
                said[literal] = True
    atoms = list(_with_ranges(bias, atoms))
    return sorted(atoms, key=lambda atom: sorted(cell.index for cell in atom.cells)), said[:-1]


def _with_ranges(bias: Bias, atoms: list[Atom]) -> Iterator[Atom]:
    """Where several values are barred from a cell, say what is left if that is shorter."""
    barred: dict[Cell, list[Atom]] = defaultdict(list)
    for atom in atoms:
        args = atom.relation.args
        if atom.relation.op == "!=" and args[0] == slot(0) and args[1].op in ("int", "name"):
            barred[atom.cells[0]].append(atom)
        else:
            yield atom
    for cell, bars in barred.items():
        left = np.setdiff1d(cell.codes, [atom.relation.args[1].value for atom in bars]).tolist()
        if len(left) == 1:
            yield Atom(node("==", slot(0), bias.problem.constant(bias.problem.value(cell, left[0]))), (cell,))
            continue
        for op, end in ((">=", 0), ("<=", -1)) if left and not cell.named else ():
            inside = [atom for atom in bars if (atom.relation.args[1].value > left[end]) == (op == ">=")]
            if len(bars) - len(inside) > 1:
                bars = inside
                yield Atom(node(op, slot(0), bias.problem.constant(left[end])), (cell,))
        yield from bars


def _without_local_consequences(bias: Bias, constraints: list[Atom | AllDifferent]) -> list[Constraint]:
    """Drop what follows from the constraints within its own cells, of which the rules may know nothing."""
    known = set(bias.problem.known)
    kept: dict[Constraint, frozenset[Cell]] = {
        each: frozenset(each.cells) for each in [*bias.problem.known, *constraints]
    }
    by_cell: dict[Cell, list[Constraint]] = defaultdict(list)
    for constraint in kept:
        by_cell[constraint.cells[0]].append(constraint)
    proofs = 0
    for constraint in reversed(list(kept)):
        scope = kept[constraint]
        inner = [
            o
            for cell in constraint.cells
            for o in by_cell[cell]
            if o is not constraint and o in kept and kept[o] <= scope
        ]
        if (
            constraint in known
            or proofs == _MOST_LOCAL_PROOFS
            or scope != {c for o in inner for c in o.cells}
        ):
            continue
        proofs += 1
        search = Search(bias.problem.cells, inner, [cell.index for cell in constraint.cells])
        if not isinstance(search.solve(effort=_LOCAL_EFFORT), Failure):
            search.model.add_bool_or([~search.truth(constraint)])
            if search.solve(effort=_LOCAL_EFFORT) is Failure.INFEASIBLE:
                del kept[constraint]
    return [constraint for constraint in kept if constraint not in known]


def _unless_totals_say_it(bias: Bias, narrow: list[Constraint], rest: list[Constraint]) -> list[Constraint]:
    """Drop the atoms that cannot be broken without breaking a tally or a rule on one cell.

    A relation goes or stays as a whole at each distance, so that no pattern is left with holes.
    """
    if not any(isinstance(each, Tally) for each in rest):
        return narrow
    guards: dict[Cell, list[Constraint]] = defaultdict(list)
    for each in [*rest, *narrow]:
        for cell in each.cells if isinstance(each, Tally) or len(each.cells) == 1 else ():
            guards[cell].append(each)
    patterns: dict[Hashable, list[Atom]] = defaultdict(list)
    for atom in (each for each in narrow if isinstance(each, Atom)):
        patterns[atom.relation, *(cell.index - atom.cells[0].index for cell in atom.cells)].append(atom)

    def is_guarded(atom: Atom) -> bool:
        if math.prod(len(cell.codes) for cell in atom.cells) > _MOST_COMBINATIONS:
            return False
        combinations = list(product(*(cell.codes for cell in atom.cells)))
        values = np.full((len(combinations), len(bias.problem.cells)), EMPTY)
        values[:, [cell.index for cell in atom.cells]] = combinations
        values = values[atom.broken_by(values)]
        near = {each for cell in atom.cells for each in guards[cell]}
        others = [each for each in near if isinstance(each, Tally) or len(atom.cells) > 1]
        return bool(np.any([each.broken_by(values) for each in others], axis=0).all())

    dropped = {atom for atoms in patterns.values() if all(map(is_guarded, atoms)) for atom in atoms}
    return [each for each in narrow if each not in dropped]


def _tallies(bias: Bias, literals: Bools) -> dict[int, Tally]:
    """The tightest bounds on each total, by its chain of upper bounds."""
    chains = bias.chains
    steps = chains.tightest(literals)
    tallies: dict[int, Tally] = {}
    for chain in np.flatnonzero(steps < chains.length).tolist():
        tally = chains.tally(int(chains.first[chain] + steps[chain]))
        high = tallies[chain - 1].high if chain % 2 and chain - 1 in tallies else tally.high
        tallies[chain - chain % 2] = Tally(tally.cells, tally.counted, tally.low, high)
    return tallies


def _essential_tallies(bias: Bias, needed: Bools, true: Bools, others: list[Constraint]) -> list[Tally]:
    """Keep or drop tallies a layout at a time, so that no row is missing because the others imply it."""
    wanted, best = _tallies(bias, needed), _tallies(bias, true) if needed[bias.narrow :].any() else {}
    units: list[list[Tally]] = []
    for _, totals in bias.chains.layouts:
        own = [wanted.pop(chain) for chain in totals.tolist() if chain in wanted]
        whole = [best[chain] for chain in totals.tolist() if chain in best]
        if own and len(whole) == len(totals):
            lows, highs = {tally.low for tally in whole}, {tally.high for tally in whole}
            if len(lows) == len(highs) == 1 and (
                lows == highs or {(t.low, t.high) for t in own} == {(*lows, *highs)}
            ):
                own = whole
        if own:
            units.append(own)
    units += [[tally] for tally in wanted.values()]
    for index in reversed(range(len(units))):
        rest = Relaxation(
            [*others, *(tally for unit in units[:index] + units[index + 1 :] for tally in unit)]
        )
        if all(map(rest.implies, units[index])):
            units[index] = []
    return list(dict.fromkeys(tally for unit in units for tally in unit))

import itertools
import operator
import random

import numpy as np
import pytest
from pysat.formula import IDPool
from pysat.solvers import Minisat22

from conacq import COMPARISONS, InputError, Problem, Variable, VersionSpace
from conacq.formulas.term import EMPTY
from conacq.version_space.bias.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from conacq.version_space.space import space_over

LEVELS = ("none", "rules", "backbone")
LITERALS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne}
TABLE_1 = [((4, 3, 1), True), ((2, 3, 1), False), ((3, 1, 2), False)]
FIGURE_2 = [((2, 2, 2), True), ((3, 3, 4), False), ((1, 3, 3), False)]


def space_of(examples, inference="backbone", values=4, language=COMPARISONS):
    problem = Problem([Variable("v", range(1, values + 1), shape=len(examples[0][0]))], language)
    space = VersionSpace(problem, inference)
    for row, valid in examples:
        space.add({"v": row}, valid)
    return space


def texts(constraints):
    return [str(constraint) for constraint in constraints]


@pytest.mark.parametrize(("examples", "sizes"), [(TABLE_1, [16, 8, 8]), (FIGURE_2, [64, 64, 32])])
def test_the_worked_examples_of_the_paper_in_any_order(examples, sizes):
    for order in itertools.permutations(examples):
        assert [space_of(order, level).size for level in LEVELS] == sizes


def test_bounds_of_a_scope():
    local = space_of(TABLE_1, "rules").local("v[0]", "v[2]")
    assert (texts(local.specific), texts(local.general), local.size) == (["v[0] > v[2]"], ["v[0] >= v[2]"], 2)
    assert space_of(TABLE_1, "none").local("v[0], v[2]").general == ()


def test_most_specific_model_leaves_out_what_is_implied():
    assert texts(space_of(TABLE_1).most_specific().constraints) == ["v[0] > v[1]", "v[1] > v[2]"]


def test_explanation_names_the_examples_and_the_rule():
    why = space_of(FIGURE_2).explain("v[0] >= v[2]")
    assert [example.source for example in why.examples] == ["example 1", "example 2", "example 3"]
    assert why.rules == ("v[2] <= v[1] and v[1] <= v[0] => v[2] <= v[0]",)
    assert space_of(FIGURE_2).explain("v[0] <= v[2]") is None


def test_collapse_gives_a_minimal_conflict():
    space = space_of([((1, 2), True), ((2, 1), True), ((1, 4), True), ((1, 3), False)])
    assert (space.collapsed, space.size, space.converged) == (True, 0, False)
    assert [example.assignment["v"] for example in space.conflict] == [[1, 2], [1, 3]]
    with pytest.raises(InputError, match="example 1; example 4"):
        space.classify({"v": [1, 1]})


def test_an_accepted_partial_assignment_leaves_an_implied_constraint_entailed():
    space = space_of([((3, None, 1), True), ((2, 1, None), False), ((None, 2, 1), False), ((1, 2, 3), True)])
    assert not space.collapsed
    assert texts(space.local("v[0], v[2]").general) == ["v[0] <= v[2]"]


def test_a_half_filled_count_is_not_refuted_by_a_yes():
    problem = Problem([Variable("day", ["Ann", "Bob"], shape=3)], ["Count"])
    space = VersionSpace(problem)
    space.add({"day": ["Bob", "Bob", None]}, True)
    space.add({"day": ["Bob", "Ann", "Ann"]}, True)
    assert texts(space.local("day").specific) == ["Count([day[0], day[1], day[2]], 'Bob') == 1"]


def test_hypotheses_with_one_meaning_are_counted_once():
    # x != y and x // 2 != y // 2: nothing, the first, or the second, which includes the first.
    assert space_of([((1, 4), True)], language=["x != y", "x // 2 != y // 2"]).size == 3


def test_rules_hold_on_a_domain_too_large_to_tabulate():
    assert [space_of(TABLE_1, level, values=100_000).size for level in LEVELS] == [16, 8, 8]


def satisfied(literals, rows):
    return np.array([LITERALS[op](rows[:, a], rows[:, b]) for a, op, b in literals])


@pytest.mark.parametrize("seed", range(40))
def test_bounds_and_verdicts_against_all_networks(seed):
    rng = random.Random(seed)
    rows = np.array(list(itertools.product(range(1, 5), repeat=3)))
    literals = [(a, op, b) for a, b in itertools.combinations(range(3), 2) for op in LITERALS]
    truth = satisfied(literals, rows)
    networks = np.array(list(itertools.product((False, True), repeat=len(literals))))
    solutions = networks @ ~truth == 0
    target = rng.choice([accepted for accepted in solutions if accepted.any()])
    seen = [rng.choice(np.flatnonzero(target)), *rng.sample(range(len(rows)), rng.choice([3, 8, 25, 64]))]
    fitting = solutions[(solutions[:, seen] == target[seen]).all(axis=1)]
    entailed = {
        literal for literal, holds in zip(literals, truth, strict=True) if holds[fitting.any(axis=0)].all()
    }
    possible = sum(holds[seen][target[seen]].all() for holds in truth)

    spaces = [space_of([(rows[k], target[k]) for k in seen], level) for level in LEVELS]
    assert spaces[0].size >= spaces[1].size >= spaces[2].size == 2 ** (possible - len(entailed))
    assert spaces[2].converged == (fitting == target).all()
    assert {(a, op, b) for a, op, b in literals if spaces[2].explain(f"v[{a}] {op} v[{b}]")} == entailed
    for row, verdicts in zip(rows, fitting.T, strict=True):
        assert spaces[0].classify({"v": row}) == (
            True if verdicts.all() else None if verdicts.any() else False
        )
    for a, b in itertools.combinations(range(3), 2):
        local = spaces[2].local(f"v[{a}], v[{b}]")
        assert not any(constraint.broken_by(rows[target]).any() for constraint in local.general)
        within = ~np.any(
            [np.zeros(len(rows)), *(constraint.broken_by(rows) for constraint in local.specific)], axis=0
        )
        assert truth[[(c, d) == (a, b) for c, _, d in literals] & truth[:, target].all(axis=1)][
            :, within
        ].all()


@pytest.mark.parametrize("seed", range(10))
def test_asking_after_each_example_gives_the_same_size_as_asking_once(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(1, 5, (60, 5))
    examples = [(row, row[0] <= row[1] <= row[2] and row[3] != row[4]) for row in rows]
    space = space_of(examples[:1])
    sizes = []
    for row, valid in examples[1:]:
        space.add({"v": row}, valid)
        sizes.append(space.size)
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[-1] == space_of(examples[::-1]).size


@pytest.mark.parametrize("width", [6, 30])
def test_known_relations_over_many_cells_stay_apart(width):
    known = [f"v[i] * sum(v[k] for k in range(2, {width + 1})) != 1 for i in range(2)"]
    space = VersionSpace(Problem([Variable("v", range(2), width + 1)], ["x <= y + 1"], known=known))
    for start in itertools.product(range(2), repeat=2):
        assert space.most_specific().accepts({"v": [*start, 1] + [0] * (width - 2)}) == (start == (0, 0))


def test_a_bound_that_is_tighter_than_a_known_one_stays_in_the_model():
    space = VersionSpace(Problem([Variable("v", range(4), 3)], ["Sum"], known=["Sum(v) <= 7"]))
    for row in itertools.product(range(4), repeat=3):
        space.add({"v": row}, sum(row) <= 6)
    assert [space.most_specific().accepts({"v": [3, 3, last]}) for last in (0, 1)] == [True, False]


def test_the_one_name_that_is_left_to_a_cell_is_stated():
    space = VersionSpace(Problem([Variable("who", ["a", "b", "c"])], [f"x != '{name}'" for name in "abc"]))
    space.add({"who": "c"}, True)
    assert texts(space.most_specific().constraints) == ["who == 'c'"]


def fixed_bounds(base):
    """The general bounds by their definition, with a SAT variable for each bound that a rejection breaks."""
    bias, variables, solver = base.bias, IDPool(), Minisat22()
    rows, valid, literals = np.array(base.examples), np.array(base.labels), np.arange(bias.size)
    specific = np.where(bias.learned, bias.levels(rows[valid], literals, True).max(axis=0), bias.stated)
    rejected = bias.levels(rows[~valid], literals).astype(int)
    chains = [
        sorted({*(own[own > specific[k]] - 1), *bias.stated[[k]]} - {bias.top[k]})
        for k, own in enumerate(rejected.T)
    ]
    for k, chain in enumerate(chains):
        solver.append_formula(
            [-variables.id((k, a)), variables.id((k, b))] for a, b in itertools.pairwise(chain)
        )
        solver.append_formula([variables.id((k, bound))] for bound in chain if bound == bias.stated[k])
    for levels in rejected:
        solver.add_clause([variables.id((k, levels[k] - 1)) for k in np.flatnonzero(levels > specific)])

    def is_fixed(k, bound):
        while solver.solve([-variables.id((k, bound))]):
            true = np.isin(literals, [variables.obj(v)[0] for v in solver.get_model() if v > 0])
            if not (rules := bias.rules.broken(true)):
                return False
            for body, head in rules:
                solver.add_clause([*(-variables.id((b, 0)) for b in body), variables.id((head, 0))])
        return True

    for block in bias.relations:
        chains[block.start : block.stop] = [[0]] * len(block.scopes)
    fixed = {k: [bound for bound in chain if is_fixed(k, bound)] for k, chain in enumerate(chains)}
    return {k: bounds[0] for k, bounds in fixed.items() if bounds}


KINDS = ["Sum", "Count", *COMPARISONS]


@pytest.mark.parametrize(
    ("values", "cells", "language", "known", "target"),
    [
        (4, 3, KINDS, [], ["v[0] <= v[1]", "v[1] <= v[2]"]),
        (4, 3, KINDS, ["Sum(v) <= 8"], ["3 <= Sum(v) <= 7", "v[0] != v[1]"]),
        (4, 3, KINDS, ["v[1] <= v[0]"], ["Count(v, 1) <= 1", "v[0] <= v[2]"]),
        (4, 3, None, [], ["v[0] != 1", "v[1] <= 2"]),
        (4, 3, None, ["v[0] <= v[1]", "v[1] < v[2]", "Sum(v) <= 7"], ["v[1] != 1"]),
        (34, 2, None, [], ["5 <= v[0] <= 30"]),
        (34, 2, None, ["Sum(v) <= 50"], ["Sum(v) <= 41"]),
    ],
)
def test_all_that_the_clause_base_fixes_has_an_explanation_that_suffices(
    values, cells, language, known, target
):
    variables = [Variable("v", range(values), cells)]
    bias, rules = (
        Bias(Problem(variables, language, known=known)),
        Problem(variables, known=known + target).known,
    )
    rows = np.array(list(itertools.product([EMPTY, *range(values)], repeat=cells)))
    labels = ~np.any([rule.broken_by(rows) for rule in rules], axis=0)

    def inferred(examples):
        base = ClauseBase(bias)
        for row, valid in examples:
            base.add(row, valid)
        return base, Inference(bias, "backbone").general(base)

    base, general = inferred(zip(rows, labels, strict=True))
    fixed = {k: general[k] for k in np.flatnonzero(general < bias.top).tolist()}
    assert base.consistent and fixed == fixed_bounds(base) and (general < bias.stated).any()
    space, complete = space_over(base, [""] * len(rows)), (rows != EMPTY).all(axis=1)
    for constraint in itertools.starmap(bias.constraint, fixed.items()):
        assert not constraint.broken_by(rows[labels & complete]).any()
        examples = space.explain(constraint).examples
        fewer, own = inferred((bias.problem.encode(each.assignment), each.valid) for each in examples)
        assert all(fewer.rejects(row, own) for row in rows[constraint.broken_by(rows) & complete])


def test_a_bound_on_a_measure_is_explained_by_the_least_rejection():
    space = VersionSpace(Problem([Variable("v", range(34), 2)]))
    for row in itertools.product(range(34), repeat=2):
        space.add({"v": row}, sum(row) <= 41)
    for formula in ("Sum(v) <= 41", "Sum(v) <= 45"):
        rejections = [each.assignment["v"] for each in space.explain(formula).examples if not each.valid]
        assert list(map(sum, rejections)) == [42]
    assert space.explain("Sum(v) <= 40") is None


def test_a_relation_with_a_cell_in_two_slots_is_explained_and_stated():
    problem = Problem([Variable("v", range(5), 3)], ["abs(x - y) != abs(z - w)", "x <= y"])
    space = VersionSpace(problem)
    for a, b, c in itertools.product(range(5), repeat=3):
        space.add({"v": [a, b, c]}, a <= b <= c and b - a != c - b)
    model = space.most_specific()
    assert not model.accepts({"v": [0, 1, 2]}) and all(map(space.explain, model.constraints[:1]))
    assert any(len(each.cells) == 4 and space.explain(each) for each in space.local("v").general)


@pytest.mark.parametrize("seed", range(12))
def test_a_clause_base_that_is_read_step_by_step_is_that_of_brute_force(seed):
    """Some labels are random, so that general bounds are refuted and clauses become empty."""
    rng = np.random.default_rng(seed)
    bias = Bias(Problem([Variable("v", range(4), 3)], ["x <= y", "Sum"][: 1 + seed % 2]))
    base, literals = ClauseBase(bias), np.arange(bias.size)
    for values in rng.integers(4, size=(15, 3)):
        base.add(values, bool(values[0] <= values[1] and values.sum() < 7) != (rng.random() < 0.1))
        levels, labels = bias.levels(np.array(base.update().examples), literals) * 1, np.array(base.labels)
        specific = np.vstack([bias.bottom, levels[labels]]).max(axis=0)
        clauses = {k: np.flatnonzero(levels[k] > specific) for k in np.flatnonzero(~labels).tolist()}
        general = bias.top.copy()
        for k, clause in clauses.items():
            if len(clause) == 1:
                general[clause] = np.minimum(general[clause], levels[k, clause] - 1)
        opened = {k: own.tolist() for k, own in clauses.items() if len(own) and (levels[k] <= general).all()}
        assert (base.specific == specific).all() and (base.general == general).all()
        assert base.unexplained == [k for k, clause in clauses.items() if not len(clause)]
        assert {k: clause.tolist() for k, clause in base.clauses.items()} == opened
        assert base.suspects.literals.tolist() == [k for clause in clauses.values() for k in clause]


def test_a_large_grid_compares_neighbours_by_order_and_whole_lines_by_difference():
    problem = Problem([Variable("x", range(47), (47, 47))])
    bias = Bias(problem)
    assert bias.literals_of(problem.constraint("x[0, 0] != x[0, 46]"))
    assert bias.literals_of(problem.constraint("x[0, 0] <= x[1, 0]"))
    assert not bias.literals_of(problem.constraint("x[0, 0] <= x[0, 46]"))
    assert any("not neighbours" in note for note in bias.left_out)

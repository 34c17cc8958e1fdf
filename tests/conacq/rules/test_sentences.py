import random
from itertools import combinations

import pytest

from conacq import Model, Problem, Variable
from conacq.problems.constraint import Constraint
from conacq.rules.problem import parse_term
from conacq.rules.rule import Rule

STAFF = ["Ann", "Bob", "Cy", "Di"]
GRID = Variable("grid", range(1, 10), (9, 9))
ROSTER = Variable("roster", STAFF, (4, 3), [["Mon", "Tue", "Wed", "Thu"], ["early", "late", "night"]])
VECTOR = Variable("s", range(8), 6)


def stated(variables, known):
    problem = Problem(variables, known=known)
    return Model(problem, problem.known)


def printed(variables, known):
    return str(stated(variables, known)).splitlines()


def over_terms(variable, term, groups):
    problem = Problem([variable])
    scopes = [tuple(tuple(problem.cells[k] for k in scope) for scope in group) for group in groups]
    return str(Model(problem, tuple(Constraint.all_different(each, parse_term(term, {})) for each in scopes)))


def test_sudoku_is_three_sentences():
    known = [f"AllDifferent(grid[{at}])" for k in range(9) for at in (f"{k}, :", f":, {k}")]
    known += [f"AllDifferent(grid[{r}:{r + 3}, {c}:{c + 3}])" for r in (0, 3, 6) for c in (0, 3, 6)]
    assert printed([GRID], known) == [
        "each row of grid is all different",
        "each column of grid is all different",
        "each 3×3 block of grid is all different",
    ]


def test_a_few_missing_rows_are_named():
    known = [f"AllDifferent(grid[{k}, :])" for k in range(9) if k not in (3, 5)]
    assert printed([GRID], known) == ["each row of grid, except row 3 and row 5, is all different"]


def test_a_few_present_rows_are_named_by_their_headings():
    known = ["AllDifferent(roster[Mon, :])", "AllDifferent(roster[Wed, :])"]
    assert printed([ROSTER], known) == [f"row {day} of roster is all different" for day in ("Mon", "Wed")]


@pytest.mark.parametrize(
    ("values", "bound", "held"),
    [
        (["Ann"], "<= 2", "Ann at most 2 times"),
        (["Ann", "Cy"], "== 1", "each of Ann and Cy exactly once"),
        (STAFF, "<= 2", "each value at most 2 times"),
        (STAFF[:3], ">= 1", "each value except Di at least once"),
        (["Di"], "<= 0", "no Di"),
    ],
)
def test_one_count_bound_over_rows_and_values_is_one_sentence(values, bound, held):
    known = [f"Count(roster[{k}, :], {value!r}) {bound}" for k in range(4) for value in values]
    assert printed([ROSTER], known) == [f"each row of roster holds {held}"]


def test_diagonals_are_one_sentence():
    diagonals = [[f"b[{r},{r + d}]" for r in range(5) if 0 <= r + d < 5] for d in range(-3, 4)]
    known = [f"Sum({', '.join(cells)}) <= 1" for cells in diagonals]
    assert printed([Variable("b", range(2), (5, 5))], known) == ["each diagonal of b sums to at most 1"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("AllDifferent(grid[3, :])", "row 3 of grid is all different"),
        ("AllDifferent(grid[0:3, 3:6])", "grid[0..2,3..5] is all different"),
        ("AllDifferent(grid[0, 0:4], grid[1, 0])", "grid[0,0..3] and grid[1,0] are all different"),
        ("3 <= Sum(grid[:, 0:2]) <= 40", "columns 0..1 of grid sum to between 3 and 40"),
        (
            f"Sum({', '.join(f'grid[{k},{k}]' for k in range(9))}) == 45",
            "the main diagonal of grid sums to 45",
        ),
        (
            "Sum(grid[0,2], grid[1,1], grid[2,0]) > 4",
            "the anti-diagonal from grid[0,2] to grid[2,0] sums to at least 5",
        ),
        ("Count(roster[:, night], 'Ann') <= 1", "column night of roster holds Ann at most once"),
        ("roster[Mon, late] != 'Bob'", "roster[Mon,late] != 'Bob'"),
    ],
)
def test_one_constraint_is_named_by_its_place(text, sentence):
    problem = Problem([GRID, ROSTER], known=[text])
    assert str(Model(problem, problem.known)) == sentence


@pytest.mark.parametrize(
    ("term", "scopes", "sentence"),
    [
        ("x + i", [(k,) for k in range(6)], "s[i] + i for i in range(6)"),
        ("abs(x - y)", [(k, k + 1) for k in range(5)], "abs(s[i] - s[i+1]) for i in range(5)"),
        ("x - y", [(k + 2, k) for k in range(4)], "s[i+2] - s[i] for i in range(4)"),
        ("y - x", list(combinations(range(6), 2)), "s[j] - s[i] for i in range(6) for j in range(i + 1, 6)"),
        ("y - x", [(0, 1), (0, 3)], "s[1] - s[0], s[3] - s[0]"),
    ],
)
def test_terms_over_a_vector_are_written_with_an_index(term, scopes, sentence):
    assert over_terms(VECTOR, term, [scopes]) == f"the values {sentence} are all different"


def test_a_term_over_rows_is_one_sentence():
    rows = [[(3 * row + k,) for k in range(3)] for row in range(4)]
    slots = Variable("slot", range(90), (4, 3))
    assert over_terms(slots, "x // 9", rows) == "x // 9 differs within each row of slot"


def test_a_chain_is_found_whichever_way_its_links_are_written():
    known = [f"s[{k}] < s[{k + 1}]" if k % 2 else f"s[{k + 1}] > s[{k}]" for k in range(5)]
    assert printed([VECTOR], known) == ["s is strictly increasing"]


def test_a_chain_with_a_gap_is_not_called_increasing():
    known = [f"v[{k}] < v[{k + 1}]" for k in range(9) if k != 4]
    assert printed([Variable("v", range(20), 10)], known) == ["v[i] < v[i+1] for all i where i != 4"]


def test_a_relation_that_slides_along_one_axis_keeps_the_headings_of_the_other():
    known = [f"roster[{k}, night] != roster[{k + 1}, early]" for k in range(3)]
    assert printed([ROSTER], known) == ["roster[i,night] != roster[i+1,early] for all i"]


def test_a_relation_between_each_cell_and_a_scalar_is_one_sentence():
    known = [f"s[{k}] <= top" for k in range(6)]
    assert printed([VECTOR, Variable("top", range(8))], known) == ["s[i] <= top for all i"]


def test_a_relation_on_all_pairs_is_one_sentence():
    known = [f"abs(s[{a}] - s[{b}]) > 1" for a, b in combinations(range(6), 2)]
    assert printed([VECTOR], known) == ["abs(s[i] - s[j]) > 1 for all i, j > i"]


def test_loose_atoms_share_a_loop_over_their_indices():
    pairs = random.Random(0).sample(list(combinations(range(60), 2)), 200)
    known = [f"c[{a}] != c[{b}]" for a, b in pairs]
    (rule,) = stated([Variable("c", range(5), 60)], known).rules
    assert rule.formula == f"c[i] != c[j] for i, j in {list(map(list, pairs))}"
    assert list(map(str, rule.constraints)) == known


@pytest.mark.parametrize("seed", range(20))
def test_every_constraint_is_in_a_rule(seed):
    rng = random.Random(seed)
    pool = [f"AllDifferent(roster[{k}, :])" for k in range(4)]
    pool += [f"Count(roster[:, {k}], {value!r}) <= 2" for k in range(3) for value in STAFF]
    pool += [f"s[{a}] <= s[{b}]" for a, b in combinations(range(6), 2)]
    model = stated([ROSTER, VECTOR], rng.choices(pool, k=rng.randrange(1, 80)))
    assert {each for rule in model.rules for each in rule.constraints} == set(model.constraints)


def test_control_characters_in_a_name_are_shown_as_escapes():
    variable = Variable("a\n\x1b[2J", range(3), 3)
    assert printed([variable], [f"AllDifferent({variable.name!r})"]) == [r"a\n\x1b[2J is all different"]


def test_an_empty_model_says_so():
    assert printed([VECTOR], []) == ["no rules: every assignment is a solution"]


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        ("s[i] != 0 for i in range(3) if i % 2 == 0", "s[i] != 0 for i in range(3) where i % 2 == 0"),
        (
            "s[i] != s[i + j] for i in range(3) for j in [1, 3]",
            "s[i] != s[i+j] for i in range(3) and for j in 1, 3",
        ),
        (
            "LongestRun([s[0], s[2], s[1]], 0) <= 1",
            "the longest run of 0 in [s[0], s[2], s[1]] is at most 1 long",
        ),
        ("s[s[0] % 6] != 1", "s[s[0] % 6] != 1"),
        ("d['i', i] != 0 for i in range(2)", "d['i',i] != 0 for all i"),
        (
            "Count(d[i, :], v) <= 1 for v in range(3) for i in range(2) if (i, v) != (0, 0)",
            "d[i,:] holds v at most once, for all i and for v in range(3) where [i, v] != [0, 0]",
        ),
    ],
)
def test_a_sentence_claims_no_more_than_its_formula(formula, sentence):
    problem = Problem([VECTOR, Variable("d", range(3), (2, 2), [["i", "z"], None])], known=[formula])
    assert str(Model(problem, problem.stated)) == sentence


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        (
            "Agreement(m[i, :], m[j, :]) == 1 for i in range(3) for j in range(i + 1, 3)",
            "any two rows of m agree in exactly 1 of their places",
        ),
        (
            "LexLess(m[:, j], m[:, j + 1]) for j in range(3)",
            "any two consecutive columns of m are in strict lexicographic order",
        ),
        (
            "LexLess(m[i + 1, :], m[i, :]) for i in range(2)",
            "m[i+1,:] and m[i,:] are in strict lexicographic order, for all i",
        ),
        ("Load(host, cpu, v) <= 5 for v in ['a', 'b']", "the total cpu in each host is at most 5"),
        ("Load(host, cpu, 'b') <= 5", "the total cpu in host b is at most 5"),
        ("Sum(2 * c for c in m[0, :]) <= 5", "the values 2 * c for c in m[0,:] sum to at most 5"),
        ("m[0, 0] != 1 or m[0, 1] != 0 or m[1, 1] == 2", "if m[0,0] == 1 and m[0,1] == 0 then m[1,1] == 2"),
        (
            "m[i, j] + duration[i, j] <= m[i, j + 1] for i in range(3) for j in range(3)",
            "In each row of m, a task ends before the next one starts",
        ),
        (
            "m[i, j] + duration[i, j + 1] <= m[i, j + 1] for i in range(3) for j in range(3)",
            "m[i,j] + duration[i,j+1] <= m[i,j+1] for all i, j",
        ),
    ],
)
def test_a_sentence_is_what_a_modeller_would_say(formula, sentence):
    variables = [Variable("m", range(9), (3, 4)), Variable("host", ["a", "b"], 3)]
    problem = Problem(variables, data={"cpu": [1, 2, 3], "duration": [[1, 2, 1, 2]] * 3})
    assert Rule.read(formula, problem).sentence == sentence

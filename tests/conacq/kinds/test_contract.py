"""What every kind must do, checked against brute force, and what a new one gets by being in `KINDS`."""

import random
from datetime import date, timedelta
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest

import conacq
import hybrid
from conacq import Model, Problem, Variable
from conacq.export import FORMATS
from conacq.formulas.definitions import expanded
from conacq.formulas.evaluation import holds
from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import EMPTY, node, rewrite, slot
from conacq.kinds import KINDS
from conacq.kinds.choices import long_lines
from conacq.kinds.kind import Family, Kind
from conacq.kinds.measure import Measure
from conacq.problems.constraint import Constraint
from conacq.rules.rule import Rule
from conacq.solving.search import Search
from conacq.version_space.bias import Bias
from tests.conacq.export.tools import TOOLS, assignments, brute_force, in_cpsat, kept, model_of

pytestmark = pytest.mark.filterwarnings("ignore:Loading a model whilst")

# Variables and data. Add a problem here if a kind has no candidate on these, with at most 300 assignments.
PROBLEMS = [
    ([Variable("v", range(-2, 1), 5)], {}),
    ([Variable("g", [3, 4], (2, 4))], {}),
    ([Variable("a", range(3), 3), Variable("b", [0, 1], 3)], {"use": [1, 0, 2]}),
    ([Variable(name, [-1, 0, 2, 3]) for name in "pqs"], {}),
    ([Variable("the week", ["off", "E", "L"], 5, [["Mo", "Tu", "We", "Th", "Fr"]])], {}),
    (
        [Variable("s", range(5), 3)],
        {
            "length": [2, 1, 2],
            "need": [1, 2, 2],
            "links": [{"a": 0, "b": 2, "gap": 2}, {"a": 1, "b": 2, "gap": 1}],
        },
    ),
    (
        [Variable("x", range(3), 2), Variable("y", range(1, 4), 2), Variable("top", range(1, 4))],
        {"w": [1, 2], "price": [[1, 0, 2], [3, 1, 0]]},
    ),
    ([Variable("next", ["a", "b", "c", "d"], 4)], {"team": [1, 2, 2, 1]}),
    ([Variable("c", range(3), 3)], {"clues": [{"at": 0, "is": 2}, {"at": 2, "is": 1}]}),
    ([Variable("m", [0, 1], (3, 2)), Variable("n", range(4))], {"size": [[1, 2], [2, 1], [1, 1]]}),
]
RELATIONS = ["x != y", "x < y", "x + y != z", "abs(x - y) != j - i", "x + i != y + j", "x // 2 == y"]
NAMES = list(dict.fromkeys(kind.name for kinds in KINDS.values() for kind in kinds))
MOST_PATTERNS = 4  # of one kind on one problem

each_kind = pytest.mark.parametrize("kind", ["Relation", "AllDifferent", *NAMES])


class Case:
    """A problem, its bias, and all its assignments."""

    def __init__(self, variables, data):
        self.problem = Problem(variables, [*RELATIONS, *KINDS], data=data)
        self.bias, self.rows = Bias(self.problem), assignments(self.problem)

    def samples(self, kind):
        """Some of a kind's patterns, each with a bound that tells assignments apart, and its rule."""
        found = []
        for pattern in (each for each in self.bias.patterns if kind_of(each) == kind):
            # A plain list of cells has no formula as a whole, so one member stands for it.
            literals = pattern.literals[-1:] if pattern.selection.listed else np.unique(pattern.literals)
            worst = self.bias.levels(self.rows, literals).max(axis=1)
            if len(levels := np.unique(worst)) > 1:
                found.append((pattern, literals, int(levels[(len(levels) - 1) // 2])))
        places = np.unique(np.linspace(0, len(found) - 1, min(len(found), MOST_PATTERNS), dtype=int))
        for pattern, literals, bound in (found[place] for place in places):
            if not pattern.selection.listed:
                yield literals, bound, pattern.rule(bounds={pattern.side: pattern.side * bound})
            else:
                formula = self.bias.constraint(literals[0], bound).formula
                yield literals, bound, Rule.read(formula, self.problem)


def kind_of(pattern):
    if isinstance(pattern.source, Family):
        return pattern.source.kind.name
    return "AllDifferent" if pattern.all_different else "Relation"


@cache
def cases():
    return [Case(*each) for each in PROBLEMS]


@cache
def samples(kind):
    found = [(case, *sample) for case in cases() for sample in case.samples(kind)]
    assert found, f"{kind} has no candidate on these problems; add one to PROBLEMS"
    return found


def members(kind):
    """The last literal of each sample, and its constraints."""
    for case, literals, bound, _ in samples(kind):
        yield case, literals[-1:], bound, case.bias.constraints(literals[-1:], np.array([bound]))


def truth_tables(constraints, rows):
    return {kept([each], rows).tobytes() for each in constraints}


def models(kind):
    """On a kind's first and last problem, as many of its rules as all matter and leave a solution."""
    for case in dict.fromkeys(samples(kind)[end][0] for end in (0, -1)):
        chosen = {}
        for rule in (rule for own, *_, rule in samples(kind) if own is case):
            more = {**chosen, rule: kept(rule.constraints, case.rows)}
            broken = ~np.array(list(more.values()))
            if (broken.sum(axis=0) == 0).any() and broken[:, broken.sum(axis=0) == 1].any(axis=1).all():
                chosen = more
        yield Model(case.problem, chosen), case.rows[np.all(list(chosen.values()), axis=0)].tolist()


@each_kind
def test_levels_evaluation_and_definition_agree(kind):
    for case, literal, bound, constraints in members(kind):
        within = case.bias.levels(case.rows, literal)[:, 0] <= bound
        written_out = (rewrite(each.term, lambda part: expanded(part) or part) for each in constraints)
        defined = np.all(
            [np.broadcast_to(holds(each, case.rows.T), len(within)) for each in written_out], axis=0
        )
        assert within.tolist() == kept(constraints, case.rows).tolist() == defined.tolist(), constraints


@each_kind
def test_no_completion_keeps_what_a_partial_assignment_breaks(kind):
    rng = np.random.default_rng(0)
    for case, literal, bound, constraints in members(kind):
        partial = np.where(rng.random(case.rows.shape) < 0.35, EMPTY, case.rows)
        broken = ~kept(constraints, partial) | (case.bias.levels(partial, literal)[:, 0] > bound)
        solutions, rejected = case.rows[kept(constraints, case.rows)], partial[broken, None]
        assert not ((rejected == solutions) | (rejected == EMPTY)).all(axis=-1).any(), constraints


@each_kind
def test_a_rule_grounds_to_its_literals_and_reads_back(kind):
    for case, literals, bound, rule in samples(kind):
        within = (case.bias.levels(case.rows, literals) <= bound).all(axis=1)
        assert kept(rule.constraints, case.rows).tolist() == within.tolist(), rule.formula
        if kind in NAMES:
            listed = case.bias.constraints(literals, np.full(len(literals), bound))
            assert truth_tables(rule.constraints, case.rows) == truth_tables(listed, case.rows)
        for constraint in rule.constraints:
            assert case.problem.constraint(constraint.formula) == constraint
        assert rule.sentence.isprintable() and not {"{", "None"} & {*rule.sentence, *rule.sentence.split()}
        names = [*(variable.name for variable in case.problem.variables), *case.problem.data]
        assert any(name in rule.sentence for name in names), rule.sentence


@each_kind
def test_loose_constraints_are_joined_in_rules_that_ground_to_them(kind):
    for case, _, _, rule in samples(kind):
        joined = Model(case.problem, rule.constraints).rules
        assert {each for own in joined for each in own.constraints} == set(rule.constraints)


@each_kind
def test_cpsat_states_a_constraint_and_its_negation(kind):
    for case, _, _, constraints in list(members(kind))[::MOST_PATTERNS]:
        for constraint in constraints:
            own = sorted({cell.index for cell in constraint.cells})
            _, rows = np.unique(case.rows[:, own], axis=0, return_index=True)
            values, keeps = case.rows[rows][:, own], kept([constraint], case.rows[rows])
            required, negated = (Search(case.problem.cells, filled=own) for _ in range(2))
            required.require(constraint)
            negated.model.add(negated.truth(constraint) == 0)
            assert in_cpsat(required.model, {k: required.cell(k) for k in own}) == values[keeps].tolist(), (
                constraint
            )
            assert in_cpsat(negated.model, {k: negated.cell(k) for k in own}) == values[~keeps].tolist(), (
                constraint
            )


@each_kind
def test_saving_keeps_the_rules(kind, tmp_path):
    for model, _ in models(kind):
        model.save(tmp_path / "model.json")
        loaded = Model.load(tmp_path / "model.json")
        assert (loaded.rules, loaded.constraints) == (model.rules, model.constraints)


@each_kind
@pytest.mark.parametrize("tool", TOOLS)
def test_each_export_has_the_solutions(kind, tool, tmp_path):
    for model, solutions in models(kind):
        assert TOOLS[tool](model, tmp_path) == solutions, [rule.formula for rule in model.rules]


def test_a_known_bound_is_no_pattern_to_carry_across_sizes():
    problem = Problem([Variable("v", range(3), 5)], [], known=["Sum(v) <= 7"])
    assert all(pattern.selection.listed for pattern in Bias(problem).patterns)


BACK_ENDS = {to: lambda model, to=to: model.export(to) for to in FORMATS if to != "dzn"}
BACK_ENDS |= {"live cpmpy": Model.to_cpmpy, "live cpsat": Model.to_cpsat, "solve": Model.solve}


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_an_unknown_operation_raises(back_end):
    problem = Problem([Variable("v", range(3), 2)])
    strange = Constraint(node("==", node("gcd", slot(0), slot(1)), slot(0)), problem.cells)
    with pytest.raises(Exception, match="gcd"):
        BACK_ENDS[back_end](Model(problem, [strange]))


def test_a_global_with_no_definition_is_refused():
    with patch.dict(GLOBALS), pytest.raises(NotImplementedError, match="Undefined"):
        type("Undefined", (Measure,), {})


@pytest.fixture(params=["global", "formula"])
def returns(request):
    """Registers a new kind, as a global with a sentence or as a plain formula, and gives its term."""
    with patch.dict(GLOBALS), patch.dict(KINDS):

        class Returns(Measure):
            numeric = False
            definition = "sum(cells[i] == cells[i + 3] for i in range(len(cells) - 3))"
            says = "{cells} come{s} back to a value {times}"

        if request.param == "global":
            KINDS["Returns"] = (Kind.of(Returns, 2, long_lines),)
        else:
            KINDS["Returns"] = (
                Kind("Returns", 2, "sum(x[k] == x[k + 3] for k in range(len(x) - 3))", long_lines),
            )
        yield "Returns(" if request.param == "global" else "k + 3]"


def is_valid(row):
    return sum(a == b for a, b in zip(row, row[3:], strict=False)) <= 1


def rows_of(length, values, count):
    rng = random.Random(length)
    drawn = iter(lambda: rng.choices(values, k=length), None)
    return [next(filter(is_valid, drawn)) for _ in range(count)]


def line(length):
    return Problem([Variable("v", range(3), length)])


def assert_right(model):
    rows = assignments(model.problem)
    assert kept(model.constraints, rows).tolist() == list(map(is_valid, rows))


def test_a_new_kind_is_learned_for_one_problem(returns):
    solutions = [{"v": row} for row in rows_of(7, range(3), 5)]
    model = hybrid.acquire(line(7), lambda each: is_valid(each["v"]), solutions=solutions).model
    (rule,) = model.rules
    assert returns in rule.formula and rule.sentence in (
        "v comes back to a value at most once",
        rule.formula.replace("k + 3", "k+3"),
    )
    assert_right(model)


def test_a_new_kind_is_learned_across_sizes(returns):
    instances = [(line(n), [{"v": row} for row in rows_of(n, range(3), 40)]) for n in (7, 9, 10)]
    model = hybrid.acquire_across(instances).model
    assert [returns in rule.formula for rule in model.rules] == [True]
    assert_right(model.at(line(8)))


def test_a_new_kind_is_learned_in_rosters(returns, tmp_path):
    weeks = iter(rows_of(7, ["E", "L", "N"], 6 * 12))
    lines = [["Name", *(str(date(2025, 1, 6) + timedelta(day)) for day in range(7 * 12))]]
    lines += [
        [name, *(code for _ in range(12) for code in next(weeks))]
        for name in ("Ada", "Ben", "Cy", "Di", "Eve", "Fay")
    ]
    (tmp_path / "past.csv").write_text("".join(",".join(each) + "\n" for each in lines))
    model = hybrid.acquire_across(conacq.read_instances(tmp_path / "past.csv", period="week")).model
    assert any(returns in rule.formula for rule in model.rules), str(model)
    (grid,) = model.solve().values()
    assert all(map(is_valid, grid))


@pytest.mark.parametrize("answer", [True, False])
def test_a_new_kind_is_put_to_a_reviewer(returns, answer):
    solutions = [{"v": row} for row in rows_of(9, range(3), 60)]
    asked = []
    model = hybrid.acquire(
        line(9), solutions=solutions, review=lambda rule: asked.append(rule) or answer
    ).model
    assert returns in asked[0].formula and (asked[0] in model.rules) == answer


@pytest.mark.parametrize("tool", TOOLS)
def test_a_new_kind_is_written_by_every_export(returns, tool, tmp_path):
    case = Case([Variable("v", ["a", "b"], 7)], {})
    ((_, _, rule), *_) = case.samples("Returns")
    model = model_of(case.problem, rule.formula)
    assert returns in rule.formula and TOOLS[tool](model, tmp_path) == brute_force(model)

"""Targets that are easy to miss or to claim wrongly, most of them learned with no language named."""

import csv
from itertools import product
from pathlib import Path

import pytest

import hybrid
from conacq import Model, Problem, Variable

SAMPLES = Path(__file__).parents[1] / "samples"


def table(name):
    with (SAMPLES / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("seed", range(4))
def test_a_limit_on_hidden_weights_is_exact_or_not_claimed(small, seed):
    case = small([Variable("take", [0, 1], 6)], ["WeightedSum(take, [3, 5, 2, 7, 4, 6]) <= 13"], None)
    result = hybrid.acquire(case.problem, case.oracle, seed=seed)
    assert case.equivalent(result.model) or result.status not in ("converged", "confident")


def test_an_implication_is_not_taken_for_a_ban_on_its_premise(small):
    case = small([Variable("v", range(1, 6), 3)], ["v[0] != 3 or v[1] <= 2"], None)
    assert case.equivalent(hybrid.acquire(case.problem, case.oracle, partial=True).model)


@pytest.mark.parametrize("values", [{"no": "no", "yes": "yes"}, {"no": 0, "yes": 1}], ids=["names", "bits"])
def test_labelled_configurations_give_their_requires_excludes_and_or_group(values):
    labelled = {"yes": [], "no": []}
    for row in table("options.csv"):
        labelled[row.pop("valid")].append({name: values[text] for name, text in row.items()})
    problem = Problem([Variable(name, list(values.values())) for name in labelled["yes"][0]])
    model = hybrid.acquire(problem, solutions=labelled["yes"], non_solutions=labelled["no"]).model
    assert all(map(model.accepts, labelled["yes"])) and not any(map(model.accepts, labelled["no"]))
    assert len(model.constraints) <= 4


def test_a_few_examples_of_named_options_prove_nothing():
    problem = Problem([Variable("paint", ["red", "blue", "grey"]), Variable("trim", ["cloth", "leather"])])
    pairs = [("red", "cloth"), ("blue", "leather"), ("grey", "cloth")]
    result = hybrid.acquire(problem, solutions=[{"paint": paint, "trim": trim} for paint, trim in pairs])
    assert result.status == "incomplete"
    assert all(result.model.accepts({"paint": paint, "trim": trim}) for paint, trim in pairs)


def test_a_forbidden_succession_is_found_among_many_names(small):
    shifts = Variable("shift", ["E", "L", "N", "D", "T", "off"], 4)
    case = small([shifts], ["shift[i] != 'N' or shift[i + 1] != 'E' for i in range(3)"], None)
    assert case.equivalent(hybrid.acquire(case.problem, case.oracle).model)


def test_what_is_left_out_for_size_is_noted():
    problem = Problem([Variable("start", range(400), 200)], ["NoOverlap"], data={"duration": [2] * 200})
    result = hybrid.acquire(problem, solutions=[{"start": list(range(0, 400, 2))}])
    assert any("more than 150 tasks" in note for note in result.model.account.notes)


@pytest.mark.parametrize(
    ("relation", "target"),
    [
        ("x != i", "g[r, c] != c for r in range(2) for c in range(3)"),
        (
            "abs(x - y) != j - i",
            "abs(g[r, a] - g[r, b]) != b - a for r in range(2) for a, b in combinations(range(3), 2)",
        ),
    ],
)
def test_positions_run_along_the_last_axis(small, relation, target):
    case = small([Variable("g", range(3), (2, 3))], [target], [relation])
    assert case.equivalent(hybrid.acquire(case.problem, case.oracle).model)


def test_a_count_is_found_over_values_that_lie_far_apart(small):
    case = small([Variable("x", [0, 500_000], 6)], ["Count(x, 0) <= 4"], None)
    assert case.equivalent(hybrid.acquire(case.problem, case.oracle).model)


def test_a_tolerance_finds_an_order_between_columns_of_different_ranges():
    rows = {
        f"row {number}": {name: int(text) for name, text in row.items()}
        for number, row in enumerate(table("start-due.csv"), 2)
    }
    columns = {name: [row[name] for row in rows.values()] for name in ("start", "due")}
    domains = {name: range(min(column), max(column) + 1) for name, column in columns.items()}
    problem = Problem([Variable(name, domain) for name, domain in domains.items()])
    result = hybrid.acquire(problem, solutions=rows, tolerance=3)
    assert {example.source for example in result.outliers} == {"row 12", "row 52", "row 92"}
    for start, due in product(*domains.values()):
        assert result.model.accepts({"start": start, "due": due}) == (start < due)


def test_a_distance_from_a_cell_to_itself_is_not_printed(small):
    language = ["x != y", "abs(x - y) != abs(z - w)"]
    case = small([Variable("b", range(3), 7)], ["abs(b[0] - b[5]) != abs(b[6] - b[6])"], language)
    model = hybrid.acquire(case.problem, case.oracle).model
    assert case.equivalent(model) and str(model) == str(case.target) == "b[0] != b[5]"


def test_an_order_of_tasks_is_stated_for_consecutive_ones():
    chain = ["start[i] + duration[i] <= start[i + 1] for i in range(3)"]
    variables, data = [Variable("start", range(12), 4)], {"duration": [2, 3, 1, 2]}
    problem = Problem(variables, data=data)
    target = Model(problem, Problem(variables, [], known=chain, data=data).known)
    model = hybrid.acquire(problem, target.accepts, solutions=[{"start": [0, 3, 7, 9]}]).model
    assert [rule.formula for rule in model.rules] == chain


@pytest.mark.parametrize("as_records", [True, False])
def test_costs_may_stand_in_a_column_for_each_value(as_records):
    columns = {"rail": [4, 9, 2, 7, 5], "air": [8, 3, 9, 1, 6], "sea": [1, 6, 5, 9, 2]}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    problem = Problem([Variable("by", sorted(columns), 5)], data={"fare": records} if as_records else columns)

    def valid(a):
        return sum(columns[way][k] for k, way in enumerate(a["by"])) <= 24

    everything = [{"by": list(ways)} for ways in product(columns, repeat=5)]
    model = hybrid.acquire(problem, valid, solutions=list(filter(valid, everything))[::20]).model
    assert len(model.rules) == 1 and all(model.accepts(a) == valid(a) for a in everything)


@pytest.mark.parametrize(
    ("run", "is_noted"),
    [({}, False), ({"oracle": None}, True), ({"max_queries": 5}, True)],
    ids=["audited", "examples alone", "stopped"],
)
def test_what_is_left_out_is_noted_only_where_no_audit_has_vouched_for_the_model(run, is_noted):
    problem = Problem([Variable("v", range(300), 3)])
    options = {"oracle": lambda a: a["v"][0] < a["v"][1], "solutions": [{"v": [3, 200, 70]}]} | run
    notes = " ".join(hybrid.acquire(problem, **options).notes)
    assert ("Left out, for size: " in notes) == ("bar one value from one cell" in notes) == is_noted


def test_an_unusual_place_for_a_rule_is_noted_only_if_a_rejection_has_no_explanation():
    problem = Problem(
        [*(Variable(name, range(3)) for name in "abcdefghijkl"), Variable("v", range(3), 2)], ["Sum"]
    )
    valid = dict.fromkeys("abcdefghijkl", 1) | {"v": [0, 1]}
    assert hybrid.acquire(problem, solutions=[valid]).notes == ()
    notes = hybrid.acquire(problem, solutions=[valid], non_solutions=[valid]).notes
    assert "Left out, for size: regular rules across variables" in notes[-1]


def test_a_barred_combination_may_mix_names_and_numbers(small):
    variables = [Variable("size", range(100, 104), 2), Variable("shift", ["early", "late", "off"], 2)]
    case = small(variables, ["size[1] != 102 or shift[0] != 'late' or shift[1] != 'off'"], None)
    rejected = [{"size": [101, 102], "shift": ["late", "off"]}]
    result = hybrid.acquire(case.problem, case.oracle, solutions=case.solutions()[:1], non_solutions=rejected)
    assert case.equivalent(result.model)

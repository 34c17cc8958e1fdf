import json
from pathlib import Path

import pytest
from conacq.kinds.relation import Atom
from conacq.problems.parsing import parse_relation

from conacq import InputError, Model, Problem, Variable


@pytest.fixture
def saved(samples):
    return json.loads((samples / "model-v1.json").read_text(encoding="utf-8"))


@pytest.fixture
def edited(samples, write):
    """Load the sample of version 2 after a change to its JSON."""

    def load(change):
        data = json.loads((samples / "model-v2.json").read_text(encoding="utf-8"))
        change(data)
        return Model.load(write("m.json", json.dumps(data, sort_keys=True)))

    return load


def standings(model):
    return [[str(support.standing) for support in model.support(rule)] for rule in model.rules]


def reloaded(model):
    model.save("model.json")
    return Model.load("model.json")


def test_version_1_is_read(samples):
    model = Model.load(samples / "model-v1.json")
    assert [str(constraint) for constraint in model.constraints[3:]] == [
        "Sum(q[0], q[1], q[2]) <= 7",
        "roster[Tue,early] != 'Ann'",
        "AllDifferent(q[0], q[1] + 1, q[2] + 2)",
    ]
    assert model.account.support[3].rejections == ("bad.csv, row 2",)
    assert model.accepts({"roster": [["Ann", "Zoë"], ["Bob", "Ann"]], "q": [1, 2, 3], "total cost": 4})


def test_everything_survives_saving(samples, write):
    model = Model.load(samples / "model-v1.json")
    again = reloaded(model)
    assert (again.constraints, again.account) == (model.constraints, model.account)
    for part in "variables", "language", "known", "groups", "scopes":
        assert getattr(again.problem, part) == getattr(model.problem, part)


def test_version_2_is_read_and_written_as_it_is(samples, edited):
    model = edited(lambda data: None)
    assert model.rules[0].formula == "q[i] < q[i + 1] for i in range(2)"
    assert (model.account.status, standings(model)) == (
        "confident",
        [["given", "given"], ["proved", "trusted"], ["likely"]],
    )
    model.save("again.json")
    assert Path("again.json").read_bytes() == (samples / "model-v2.json").read_bytes()


@pytest.mark.parametrize(
    ("change", "rest"),
    [
        (lambda rules: rules.append("q[2] > 1"), [["proved", "trusted"], ["likely"], ["given"]]),
        (lambda rules: rules.pop(1), [["likely"]]),
        (lambda rules: rules[2].update(formula="Sum(q) <= 8"), [["proved", "trusted"], ["given"]]),
    ],
    ids=["add", "delete", "edit"],
)
def test_an_edited_model_keeps_the_support_that_still_fits(edited, change, rest):
    model = edited(lambda data: change(data["rules"]))
    assert (model.account.status, model.account.queries, standings(model)[1:]) == ("edited", 3, rest)
    assert reloaded(model).account == model.account


def test_a_wider_domain_is_an_edit_but_a_comment_is_not(edited):
    assert (
        edited(lambda data: data["problem"]["variables"]["q"].update(domain="1..9")).account.status
        == "edited"
    )
    assert edited(lambda data: data["rules"][0].update(comment="mine")).account.status == "confident"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("q[3] > 1", "index 3 is outside q"), ({"formula": "q[0] > 1", "note": ""}, "unknown key `note`")],
)
def test_a_faulty_rule_is_refused_with_its_number(edited, rule, cause):
    with pytest.raises(InputError, match=rf"^m\.json: rule 4: .*{cause}"):
        edited(lambda data: data["rules"].append(rule))


def test_constraints_keep_an_order_that_is_not_that_of_their_rules(write):
    problem = Problem(
        [Variable("v", range(4), 4)], known=["v[2] < v[3]", "v[0] != 1", "v[0] < v[1]", "v[1] < v[2]"]
    )
    model = Model(problem, problem.known)
    assert (reloaded(model), reloaded(model).rules, len(model.rules)) == (model, model.rules, 2)


def test_a_relation_that_no_formula_gives_back_is_kept_as_it_is(write):
    problem = Problem([Variable("v", range(4), 4)])
    model = Model(problem, [Atom(parse_relation("j - i > 2 or x == y", {}), problem.cells[:2])])
    assert (reloaded(model), reloaded(model).rules) == (model, model.rules)


def test_names_and_headings_may_hold_any_text(write):
    odd = ["it's", 'a "b"', "x], y", "class", "3", "\\", "新\n"]
    problem = Problem([Variable("a[0], if", odd, len(odd), [odd])])
    known = [f"'a[0], if'[{k}] != {name!r}" for k, name in enumerate(odd)] + ["Count('a[0], if', '3') <= 1"]
    problem = Problem(problem.variables, known=known, groups=["a[0], if"])
    again = reloaded(Model(problem, problem.known))
    assert (again.problem.variables, again.constraints) == (problem.variables, problem.known)


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - 1) < -a ** 2",
        "not (a < b < 3) or a // b == -1 % b",
        "(a < b) + (b > 1) == 1",
        "Count([a, b], 0) >= 1",
        f"a in {tuple(range(0, 900, 3))}",
        f"b < 0 or (a < b) + 1 not in {tuple(range(0, 900, 3))}",
    ],
    ids=lambda text: text[:30],
)
def test_an_expression_is_loaded_as_it_was_saved(write, text):
    problem = Problem([Variable(name, range(-3, 4)) for name in "ab"], known=[text])
    assert reloaded(Model(problem, problem.known)).constraints == problem.known


def test_no_scopes_and_an_empty_list_of_them_stay_apart(write):
    variables = [Variable("a", [1, 2])]
    assert reloaded(Model(Problem(variables), ())).problem.scopes is None
    assert reloaded(Model(Problem(variables, [], scopes=[]), ())).problem.scopes == ()


def test_a_constraint_may_be_added_as_text(write, saved):
    del saved["account"]
    saved["constraints"].append("q[2] > 1")
    assert str(Model.load(write("m.json", json.dumps(saved))).constraints[-1]) == "q[2] > 1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3, "more": 1}, "version 3, and this conacq reads up to version 2; upgrade"),
        ({"format": "other"}, "not a model file"),
        ({"extra": 1}, "unknown key `extra`"),
        ({"constraints": []}, "the account supports 6 constraints"),
        ({"constraints": [{"kind": "relation", "relation": "x < y", "cells": [4, -1]}]}, "no cell -1"),
        ({"constraints": [{"kind": "relation", "relation": "x < y", "cells": [0, 1]}]}, "names can only"),
        ({"constraints": [{"kind": "tally", "cells": [4, 4], "low": 1}]}, "each once"),
        ({"constraints": ["__import__('os').getpid() > q[0]"]}, "not allowed"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(write, saved, change, message):
    with pytest.raises(InputError, match=rf"^m\.json: .*{message}"):
        Model.load(write("m.json", json.dumps(saved | change)))


def test_sorting_the_keys_of_the_json_changes_nothing(write):
    problem = Problem([Variable(name, range(3)) for name in "ba"], known=["b < a"])
    Model(problem, problem.known).save("model.json")
    write("sorted.json", json.dumps(json.loads(Path("model.json").read_text()), sort_keys=True))
    assert list(map(str, Model.load("sorted.json").constraints)) == ["b < a"]

import json
from pathlib import Path

import pytest

from conacq import InputError, Model, Problem, Variable, read_instances


@pytest.fixture
def saved(samples):
    return json.loads((samples / "model-v1.json").read_text(encoding="utf-8"))


@pytest.fixture
def changed(samples, write):
    """Load a sample after a change to its JSON."""

    def load(version, change):
        data = json.loads((samples / f"model-{version}.json").read_text(encoding="utf-8"))
        change(data)
        return Model.load(write("m.json", json.dumps(data, sort_keys=True)))

    return load


@pytest.fixture(params=["v2", "v3"])
def edited(request, changed):
    """The same for each sample of the general model that has checksums."""
    return lambda change: changed(request.param, change)


def standings(model):
    return [[str(support.standing) for _, support in rule.supported] or ["given"] for rule in model.rules]


def contents(model):
    rules = [(rule.formula, str(rule), rule.weight, rule.support) for rule in (*model.rules, *model.soft)]
    return model.problem.variables, model.problem.data, rules, model.account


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
    assert model.rules[3].support[0].rejections == ("bad.csv, row 2",)
    assert model.accepts({"roster": [["Ann", "Zoë"], ["Bob", "Ann"]], "q": [1, 2, 3], "total cost": 4})


def test_everything_survives_saving(samples, write):
    model = Model.load(samples / "model-v1.json")
    again = reloaded(model)
    assert contents(again) == contents(model)
    for part in "variables", "language", "known", "groups", "scopes":
        assert getattr(again.problem, part) == getattr(model.problem, part)


def test_versions_2_and_3_are_read(edited):
    model = edited(lambda data: None)
    assert model.rules[0].formula == "q[i] < q[i + 1] for i in range(2)"
    assert (model.account.status, standings(model)) == (
        "confident",
        [["given", "given"], ["proved", "trusted"], ["likely"]],
    )


@pytest.mark.parametrize("name", ["model", "model-rosters"])
def test_version_3_holds_all_that_version_2_did(samples, write, name):
    old, new = (Model.load(samples / f"{name}-v{version}.json") for version in (2, 3))
    assert contents(old) == contents(new) == contents(reloaded(new))


def test_version_3_is_written_as_it_is(samples, write):
    def without_comments(path):
        return [
            line for line in Path(path).read_text(encoding="utf-8").splitlines() if '"comment"' not in line
        ]

    for name in "model-v3.json", "model-rosters-v3.json":
        Model.load(samples / name).save("again.json")
        assert without_comments("again.json") == without_comments(samples / name)


@pytest.mark.parametrize("version", ["rosters-v2", "rosters-v3"])
def test_a_roster_model_keeps_its_sentences_and_evidence(samples, changed, version):
    saved = json.loads((samples / "model-rosters-v2.json").read_text(encoding="utf-8"))
    model = changed(version, lambda data: None)
    for key, rules in ("rules", model.rules), ("undecided", model.undecided):
        found = [(str(rule), rule.support[0].summary) for rule in rules]
        assert found == [(each["comment"], each["evidence"]) for each in saved[key]]
    assert (model.account.status, model.account.solutions, model.habits) == ("incomplete", 12, ())
    assert model.problem.team.workload.shares == {"": 0.6} and model.accepts(model.solve())


def test_a_reviewed_roster_model_of_version_2(changed):
    def review(data):
        data["rules"][0]["standing"] = "confirmed"
        data["rules"][1]["rule"]["at_most"] = 2
        data["habits"] = [data["undecided"].pop(0) | {"standing": "confirmed", "exceptions": ["Ada, Mon"]}]
        data.update(questions=7, set_aside=["week 3"])

    model = changed("rosters-v2", review)
    assert [rule.standing for rule in model.rules] == ["confirmed", "given", "likely", "likely"]
    assert [(str(rule), rule.support[0].exceptions) for rule in model.habits] == [
        ("Nobody works N more than 2 days in a row", ("Ada, Mon",))
    ]
    assert (model.account.verdicts, model.account.set_aside) == (7, ("week 3",))
    assert contents(reloaded(model)) == contents(model)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"kind": "rota"}, "'rota' is no kind"),
        ({"kind": "ban", "codes": ["X"]}, "'X' is none of the team's shifts"),
        ({"kind": "run", "codes": ["N"], "most": 2}, "unknown key `most`"),
    ],
)
def test_a_faulty_roster_rule_of_version_2_is_refused_with_its_number(changed, rule, cause):
    with pytest.raises(InputError, match=rf"^m\.json: rule 5: .*{cause}"):
        changed("rosters-v2", lambda data: data["rules"].append({"rule": rule}))


@pytest.mark.parametrize("key", ["rules", "habits"])
def test_an_undecided_rule_may_be_moved(changed, key):
    model = changed("rosters-v3", lambda data: data.setdefault(key, []).append(data["undecided"].pop(0)))
    moved = getattr(model, key)[-1]
    assert (str(moved), moved.standing) == ("Nobody works N more than 2 days in a row", "given")


def test_a_roster_model_judges_the_periods_of_a_file(samples, write):
    model = Model.load(samples / "model-rosters-v3.json")
    [past] = read_instances(write("a.csv", "Name,Mon,Tue\nAda,N,E\nBen,E,L\nCleo,L,N\n"))
    [fault] = model.at(past.problem).faults(past.solutions["a.csv"])
    assert str(fault.rule) == "Nobody works E the day after N"


def test_the_habits_and_sizes_in_an_account_of_version_2_are_kept(changed):
    sizes = [{"len(q)": 3, "len(domain(q))": 4}, {"len(q)": 5, "len(domain(q))": 6}]
    model = changed("v2", lambda data: data["account"].update(habits=["q[0] == 1"], sizes=sizes, verdicts=2))
    assert [(rule.formula, rule.standing) for rule in model.habits] == [("q[0] == 1", "confirmed")]
    assert [list(own.values()) for own in model.sizes] == [[4, 3], [6, 5]]
    assert model.account.status == "confident" and contents(reloaded(model)) == contents(model)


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


def test_constraints_in_any_order_come_back_as_their_rules(write):
    problem = Problem(
        [Variable("v", range(4), 4)], known=["v[2] < v[3]", "v[0] != 1", "v[0] < v[1]", "v[1] < v[2]"]
    )
    model = Model(problem, problem.known)
    assert (reloaded(model), reloaded(model).rules, len(model.rules)) == (model, model.rules, 2)


def test_a_record_in_place_of_a_formula_of_version_2_keeps_its_evidence(write):
    rule = {"kind": "relation", "relation": "j - i > 2 or x == y", "cells": [0, 1]}
    entry = {"formula": rule, "support": [{"standing": "proved", "solutions": 1}], "checksum": "2f1e4b73"}
    problem = {"variables": {"v": {"domain": "0..3", "shape": [4]}}}
    data = {"format": "conacq model", "version": 2, "problem": problem, "rules": [entry]}
    model = Model.load(write("m.json", json.dumps(data)))
    assert [model.accepts({"v": [1, k, 0, 0]}) for k in (1, 2)] == [True, False]
    assert standings(model) == standings(reloaded(model)) == [["proved"]]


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
        ({"version": 4, "more": 1}, "version 4, and this conacq reads up to version 3; upgrade"),
        ({"format": "other"}, "not a model file"),
        (
            {"problem": {"variables": {"q": {"domain": [1], "shape": 10**12}}}, "order": None},
            "past the limit of 5,000",
        ),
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

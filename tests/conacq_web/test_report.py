import json
import random
import re
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path

import pytest

from conacq import Model, Problem, Variable
from conacq.rules.account import Account, Refutation, Standing, Support
from conacq.rules.rule import Rule
from conacq_web.report import page

ROOT = Path(__file__).parents[2]
KINDS = re.findall(r"^\| `[A-Z]\w+` \| [^|]+ \| `([^`]+)` \|$", (ROOT / "docs/api.md").read_text(), re.M)
MARKUP = '<img src="x">'


class Parsed(HTMLParser):
    def __init__(self, model):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page(model))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def paths(self, kind):
        return [attributes["d"] for _, attributes in self.tags if attributes.get("class") == kind]


def learned(variables, known, standings=(Standing.PROVED,), source="question 2", **fields):
    problem = Problem(variables, known=known)
    support = {
        each: Support(standings[k % len(standings)], 5, (source,)) for k, each in enumerate(problem.known)
    }
    return Model(problem, problem.known, Account("confident", 5, 0, 3, **fields), support)


def roster(**fields):
    variable = Variable("roster", ["Ann", "Bob", "Cy"], (3, 2), [["Mon", "Tue", "Wed"], ["early", "late"]])
    return learned([variable], [f"AllDifferent(roster[{k}])" for k in range(3)], **fields)


def test_a_rule_is_drawn_on_the_grid_with_its_headings():
    parsed = Parsed(roster())
    assert {"each row of roster is all different", "Mon", "late"} <= set(parsed.texts)
    assert len(set(parsed.paths("area"))) == 3


def test_relations_between_scalars_are_the_edges_of_a_graph():
    parsed = Parsed(learned([Variable(name, range(3)) for name in "abcd"], ["a != b", "b != c"]))
    assert [path.count("M") for path in parsed.paths("links")] == [2]
    assert set("abcd") <= set(parsed.texts)


def test_lags_share_one_graph_whose_arrows_point_to_the_later_cell():
    variables = [Variable(name, range(9)) for name in "abcd"]
    parsed = Parsed(learned(variables, ["a + 3 <= b", "c + 2 <= b"]))
    assert len(parsed.paths("arrow")) == 2
    forward, mirrored, backward = (
        Parsed(learned(variables, [known])).paths("arrow") for known in ("a < b", "b > a", "b < a")
    )
    assert forward == mirrored != backward
    assert not Parsed(learned(variables, ["a != b"])).paths("arrow")


def test_a_rule_on_a_vector_is_drawn_without_the_scalars():
    parsed = Parsed(learned([Variable("v", range(3), 3), Variable("top", range(3))], ["Sum(v) <= 4"]))
    assert "v[0]" in parsed.texts and "top" not in parsed.texts


@pytest.mark.parametrize("formula", KINDS)
def test_each_kind_in_the_docs_is_said_and_drawn(formula):
    variables = [
        Variable("start", range(21), 4),
        Variable("end", range(30)),
        Variable("bin", range(4), 4),
        Variable("grid", range(4), (3, 3)),
        Variable("roster", ["E", "N", "off"], (3, 7)),
    ]
    data = {"duration": [1, 2, 3, 4], "size": [2, 1, 4, 3], "capacity": 6}
    problem = Problem(variables, data=data | {"clues": [{"row": 0, "column": 1, "value": 2}]})
    rule = Rule.read(formula, problem)
    parsed = Parsed(Model(problem, [rule]))
    assert str(rule) in parsed.texts
    marks = [tag for tag, attributes in parsed.tags if attributes.get("class") == "c0"]
    assert marks and any(
        parsed.paths("area") + parsed.paths("arrow") + parsed.paths("links") + parsed.paths("dots")
    )


def test_irregular_groups_share_one_drawing():
    known = ["AllDifferent(c[0], c[2], c[5])", "AllDifferent(c[1], c[2], c[6])"]
    parsed = Parsed(learned([Variable("c", range(3), 7)], known))
    assert [tag for tag, _ in parsed.tags].count("article") == 1 and len(parsed.paths("hub")) == 2


def test_each_constraint_has_its_standing_and_evidence():
    texts = Parsed(roster(standings=(Standing.PROVED, Standing.TRUSTED))).texts
    at = texts.index("row Tue of roster is all different")
    assert texts[at + 1 : at + 4] == ["trusted", "5", "question 2"]
    assert "2 proved, 1 trusted" in texts


def test_refuted_and_undecided_rules_are_listed():
    texts = Parsed(roster(refuted=(Refutation("a rule", "question 1"),), undecided=("another",))).texts
    assert {"a rule: refuted by question 1", "another"} <= set(texts)


def test_the_chart_falls_with_each_answer():
    (curve,) = Parsed(roster(open_candidates=(900, 40, 7, 0))).paths("curve")
    depths = [float(y) for y in re.findall(r"V([\d.]+)", curve)]
    assert depths == sorted(set(depths)) and len(depths) == 4


def test_a_model_without_an_account_or_rules_has_a_page():
    texts = Parsed(Model(Problem([Variable("x", range(3))]), ())).texts
    assert "no rules: every assignment is a solution" in texts


def test_users_text_stays_text_and_the_page_refers_to_nothing_outside():
    variable = Variable(MARKUP, [MARKUP, "b"], (2, 2), [[MARKUP, "<b>"], ["<b>", MARKUP]])
    model = learned(
        [variable, Variable("<b>", ["b"])],
        [f"Count({MARKUP!r}[0], {MARKUP!r}) <= 1", f"AllDifferent({MARKUP!r}[0, 0], '<b>')"],
        source=MARKUP,
        refuted=(Refutation(MARKUP, MARKUP),),
        undecided=(MARKUP,),
        notes=(MARKUP,),
    )
    parsed = Parsed(model)
    assert not {"img", "b", "script", "link"} & {tag for tag, _ in parsed.tags}
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in parsed.tags)
    assert "<img" not in model._repr_html_() and "<b>" not in model._repr_html_()


def test_a_notebook_shows_each_rule_with_its_standing():
    assert "<code>each row of roster is all different</code> <small>proved" in roster()._repr_html_()


def test_the_page_of_a_25_by_25_sudoku_is_small():
    known = [f"AllDifferent(g[{at}])" for k in range(25) for at in (k, f":, {k}")]
    known += [f"AllDifferent(g[{r}:{r + 5}, {c}:{c + 5}])" for r in range(0, 25, 5) for c in range(0, 25, 5)]
    model = learned([Variable("g", range(25), (25, 25))], known, open_candidates=tuple(range(9000, -1, -1)))
    assert len(page(model)) < 40_000


def test_the_page_of_a_thousand_loose_relations_is_small_and_complete():
    known = [f"c[{a}] != c[{b}]" for a, b in random.Random(0).sample(list(combinations(range(100), 2)), 1000)]
    text = page(learned([Variable("c", range(9), 100)], known))
    assert len(text) < 150_000 and all(atom in text for atom in known)


def rosters(tmp_path, old="", new=""):
    """The sample model of rosters, with one of its rules as a habit, one as near, and one as undecided."""
    data = json.loads((ROOT / "tests/samples/model-rosters-v2.json").read_text().replace(old, new))
    (path := tmp_path / "model.json").write_text(json.dumps(data))
    model = Model.load(path)
    habit, nearly, weak, *rules = model.rules
    slip = Support(Standing.UNDECIDED, summary="held in 83 of 84 days", exceptions=("week 2, Mon",))
    soft = [
        habit.with_support(Support(Standing.CONFIRMED), weight=40),
        nearly.with_support(slip, weight=1),
        weak.with_support(Support(Standing.UNDECIDED, summary="held in all 7 days"), weight=20),
    ]
    return Model(model.problem, [*rules, *soft], model.account)


def test_the_page_of_a_roster_has_its_rules_habits_doubts_staffing_and_staff(tmp_path):
    parsed = Parsed(rosters(tmp_path))
    text = " ".join(" ".join(parsed.texts).split())
    parts = [
        "Learned from 12 periods.",
        "Nobody works E the day after N likely held in all",
        "Habits",
        "Exactly 1 person on E every day",
        "Nearly always",
        "Exactly 1 person on L every day (held in 83 of 84 days; not in week 2, Mon)",
        "Undecided",
        "Exactly 1 person on N every day (held in all 7 days)",
        "Mon Tue Wed Thu Fri Sat Sun E 1.0 1.0",
        "Staff Ada, Ben, Cleo, Dev, Eli",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text) and not parsed.paths("dots")


@pytest.mark.parametrize("word", ['"Ada"', '"N"'])
def test_the_names_and_codes_of_a_roster_stay_text(tmp_path, word):
    parsed = Parsed(rosters(tmp_path, word, json.dumps(MARKUP)))
    assert "img" not in dict(parsed.tags) and any(MARKUP in text for text in parsed.texts)


def test_a_rule_on_one_cell_and_a_rule_that_nothing_keeps_are_drawn():
    parsed = Parsed(learned([Variable("v", range(3), (2, 2))], ["v[0, 1] >= 1", "len(v) > 5"]))
    assert len(parsed.paths("dots")) == 2


def test_a_control_character_is_written_as_an_escape():
    assert r"a\x1b" in Parsed(roster(notes=("a\x1b",))).texts

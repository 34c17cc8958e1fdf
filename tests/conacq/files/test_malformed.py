"""Whatever is done to a file, a reader gives a sound result or one line of InputError."""

import io
import json
import os
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from conacq import InputError, Model, Problem, Variable, limits, read_examples
from conacq.files.journal import Journal
from conacq.files.rosters import read_history, read_periods, write_filled

ROUNDS = 150
MORE = int(os.environ.get("MALFORMED_TIMES", 1))  # A longer search multiplies the rounds by this.
PIECES = [
    *',;\t\n" []{}:=.-#01\0é',
    *["\n\n", "null", "true", "1.5", "-1", "9" * 30, "1e999", "NaN", '""', "[]", "{}", "Ann", "valid"],
    *["x[0]", "x[0,1]", "\\ud800", '"1..0"', '"x"', "[[1]]"],
]
CELL = {"low": 1, "high": 3}
TEXTS = {
    "a.json": json.dumps([{"g": [[1, 2], [2, None]], "who": "Ann"}, {"g": [[3, 1], [1, 2]], "who": "Bob"}]),
    "a.jsonl": '{"a": 1, "b": [2, 3], "valid": true}\n{"a": 2, "b": [1, 3], "valid": false}\n',
    "c.json": json.dumps(
        {"formatTemplate": {"q": [CELL, CELL], "o": CELL}, "tests": [{"q": [1, 2], "o": 3}]}
    ),
    "a.txt": "1 2 3 4 1\n2 2 3 4 0\n4 3 2 1 1\n",
    "b.csv": "1,2\n2,1\n\n2,1\n1,2\n",
    "c.csv": "g[0][0];g[0][1];n\n1;2;3\n2;1;3\n",
}
OPTIONS = {
    "layout": ["rows", "grid"],
    "shape": [4, (2, 2), (3, 3)],
    "headings": ["rows", "columns", "both", "none"],
    "empty": ["off", 0, "null"],
    "label_column": ["valid", "none"],
}


def mutated(text, rng, pieces=PIECES):
    tokens = re.findall(r'"[^"\n]*"|\w+|\W', text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens) + 1)
        new = rng.choice([[], [rng.choice(pieces)], rng.sample(tokens, min(1, len(tokens)))])
        tokens[start : start + rng.choice([0, 1, 1, 1, 4, 1000])] = new
    return "".join(tokens)


def rebuilt(data, rng):
    """JSON data with one part replaced or removed, so that it still parses."""
    if isinstance(data, dict | list) and data and rng.random() < 0.9:
        key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
        data[key] = rebuilt(data[key], rng)
        if rng.random() < 0.05:
            del data[key]
        return data
    return rng.choice([None, True, -1, 0, 5, 10**30, 1.5, "", "x", "x + y + z", "Ann", [], [[]], [0], {}])


def outcomes(attempt, rounds=ROUNDS, start=""):
    """Whether each seeded attempt was read or refused. A refusal names its file or formula at the `start`."""
    found = set()
    for seed in range(rounds * MORE):
        try:
            attempt(random.Random(seed))
            found.add("read")
        except InputError as error:
            assert len(str(error).splitlines()) == 1 and re.match(start, str(error)), seed
            found.add("refused")
    return found


def check(examples):
    assert len({source for source, _, _ in examples.rows}) == len(examples.rows)
    for _, assignment, _ in examples.rows:
        try:
            values = examples.problem.encode(assignment)
        except InputError as error:
            pytest.fail(f"an example does not fit its own problem: {error}")
        assert examples.problem.decode(values) == assignment


@pytest.mark.parametrize("name", [*TEXTS, "jobs.csv", "rosters.csv"])
def test_examples(write, samples, name):
    text = TEXTS.get(name) or (samples / name).read_text(encoding="utf-8")
    problem = read_examples(write(name, text)).problem

    def attempt(rng):
        parses = name.endswith(".json") and rng.random() < 0.5
        write(name, json.dumps(rebuilt(json.loads(text), rng)) if parses else mutated(text, rng))
        options = {key: rng.choice(values) for key, values in OPTIONS.items() if rng.random() < 0.2}
        if rng.random() < 0.3:
            assert read_examples(name, problem=problem, **options).problem is problem
        else:
            check(read_examples(name, **options))

    assert outcomes(attempt) == {"read", "refused"}


def test_workbooks(write, workbook):
    rows = [["May"], [None, "Mon", "Tue"], ["early", 1, 2], ["late", 2, 1]]
    whole = Path(workbook({"S": rows}, lambda book: book["S"].merge_cells("A1:C1"))).read_bytes()
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist() if "theme" not in name}

    def attempt(rng):
        changed = rng.choice([name for name in parts if name.startswith("xl/")] + [None])
        with zipfile.ZipFile("book.xlsx", "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, mutated(text, rng) if name == changed else text)
        if changed is None:
            start = rng.randrange(len(whole))
            write("book.xlsx", whole[:start] + rng.randbytes(2) + whole[start + 2 :])
        check(read_examples("book.xlsx"))

    assert outcomes(attempt) == {"read", "refused"}


def test_problem_files(write, samples):
    text = (samples / "problem-v1.toml").read_text(encoding="utf-8")
    texts = [text, re.sub(r'extra = .*|, "extra[^"]*"', "", text)]

    def attempt(rng):
        count = rng.randrange(2)
        path = write("p.toml", mutated(texts[count], rng))
        check(read_examples([samples / "rosters.csv"] * count, problem_file=path))

    assert outcomes(attempt) == {"read", "refused"}


@pytest.mark.parametrize("version", ["v1", "v2", "v3", "rosters-v2", "rosters-v3"])
def test_model_files(write, samples, version):
    text = (samples / f"model-{version}.json").read_text(encoding="utf-8")

    def attempt(rng):
        changed = json.dumps(rebuilt(json.loads(text), rng)) if rng.random() < 0.7 else mutated(text, rng)
        model = Model.load(write("m.json", changed))
        first = [cell.codes[0] for cell in model.problem.cells]
        assert set(model.broken(model.problem.decode(np.array(first)))) <= set(model.constraints)
        model.save("again.json")

    assert outcomes(attempt, 50, r"m\.json: ") == {"read", "refused"}


def test_journals(write, samples):
    lines = (samples / "journal-v1.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    problem = Problem([Variable("who", ["Ann", "Bob", "José"], 2), Variable("extra", range(4))])

    def attempt(rng):
        changed, index = list(lines), rng.randrange(len(lines))
        parsing = json.dumps(rebuilt(json.loads(lines[index]), rng)) + "\n"
        changed[index] = rng.choice([parsing, mutated(lines[index], rng)])
        journal = Journal(write("j", "".join(changed)), problem)
        journal.append(problem.encode({"who": None, "extra": 1}), False)
        journal.close()
        resumed = Journal("j", problem)
        resumed.close()
        np.testing.assert_equal(resumed.entries, journal.entries)

    assert outcomes(attempt) == {"read", "refused"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", ",".join(["1"] * 6000)),
        ("a.json", json.dumps(dict.fromkeys(range(6000), 1))),
        ("p.toml", "[variables]\n" + "".join(f'v{k} = "1..1000000"\n' for k in range(6000))),
    ],
    ids=["table", "JSON", "problem"],
)
def test_too_many_cells_are_refused(write, name, text):
    role = "problem_file" if name == "p.toml" else "paths"
    with pytest.raises(InputError, match=f"{name}: 6,000 cells are past the limit of 5,000"):
        read_examples(**{role: write(name, text)})


ROSTERS = {
    "codes": "May 2025\nName,Grade,Mon 5,Tue 6,Wed 7,Hours\nAda,RN,E,,N,16\nBen,HCA,AL,N,off,8\n",
    "names": "Date,Day,E 1,E 2,N\n5/5/2025,Mon,Ada,,Ben\n6/5/2025,Tue,Ada / Ben,,\n7/5/2025,Wed,,,Ada\n",
    "flags": ",Mon,Mon,Tue,Tue\n,E,N,E,N\nAda,1,0,,0\nBen,0,1,1,0\n",
    "list": "date,person,shift\n2025-05-05,Ada,E\n2025-05-06,Ben,N\n2025-05-08,,\n",
    "times": "start,end,name\n2025-05-05 06:00,2025-05-05 14:00,Ada\n2025-05-06 22:00,2025-05-07 06:00,Ben\n",
}


@pytest.mark.parametrize("layout", ROSTERS)
def test_rosters_and_drafts(write, layout):
    team, _ = read_history(write("h.csv", ROSTERS[layout]), leave=["AL"])

    def attempt(rng):
        path = write("a.csv", mutated(ROSTERS[layout], rng))
        if found := read_history(path, period=rng.choice([None, "week", "month", 2])):
            write_filled(None, found[0], found[1][-1], None)
        for draft in read_periods(path, team, draft=True) or ():
            assert draft.maybe.any(axis=2).all() and not (draft.sure & ~draft.maybe).any()
            write_filled(path, team, replace(draft, sure=draft.maybe), "next.csv")

    assert "read" in outcomes(attempt, 60, r"a\.csv\b.*: \S")


@pytest.mark.parametrize(
    "text", ["Name,Grade,FTE\nAda,RN,1\nBen,HCA,0.5\n", "Shift,start,end,hours\nE,6:00,14:00,7.5\n"]
)
def test_a_rosters_data(write, text):
    path = write("h.csv", ROSTERS["codes"])
    assert outcomes(lambda rng: read_history(path, data=write("d.csv", mutated(text, rng)))) == {
        "read",
        "refused",
    }


DATA = {
    "d.json": '{"capacity": 9, "duration": [3, 2, 4], "edges": [{"a": 0, "b": "cut"}]}',
    "lists.csv": "Tasks\ntask,duration,weight\nweld,2,10\ncut,3,25\nTotal,5,35\n",
    "grid.csv": ",Mon,Tue\nweld,4,1\ncut,3,2\n",
    "numbers.txt": "3 2 1\n4 1 0\n",
}


@pytest.mark.parametrize("name", DATA)
def test_data_files(write, name):
    text, problem = DATA[name], Problem([Variable("x", range(3), (2, 2), [["cut", "weld"], ["Mon", "Tue"]])])

    def attempt(rng):
        parses = name.endswith(".json") and rng.random() < 0.5
        write(name, json.dumps(rebuilt(json.loads(text), rng)) if parses else mutated(text, rng))
        data = read_examples(problem=problem, data=name).problem.data
        assert json.loads(json.dumps(data)) == data

    assert outcomes(attempt, 60, rf"{name}\b.*: \S") == {"read", "refused"}


FORMULAS = [
    "AllDifferent(v[i] + i for i in range(3)) or n == 1",
    "1 <= Count(g[:, d], ['E', 'N']) <= size[d] for d in range(2) if d % 2 == 0",
    "v[e.a] != v[e['b']] for e in edges",
    "abs(x - y) // n >= min(size) for x, y in combinations(v, 2)",
    "v[v[i]] == (i if i in size else n ** 2) for i, s in enumerate(distinct(size))",
    "Makespan(v, size) <= n and g['Ann', 0] not in ('E', 'N')",
    "PeakLoad(v, size, size) <= 4",
    "Cost(g[0], [2, 3], ['E', 'N']) > sum(flat(v[::2])) - len(domain(n))",
    "NoOverlap(v, size)",
    "Circuit(v, range(3))",
    "GroupsHolding(g, 2, 'N') <= 1",
]
WORDS = [
    *"()[],:.+-*%<=_0",
    *[
        "**",
        "//",
        "-1",
        "9" * 15,
        "1.5",
        "None",
        "True",
        "[]",
        "''",
        "'E'",
        "'v'",
        " v ",
        " g ",
        " n ",
        "\0",
        "\n",
    ],
    *[
        " size ",
        " edges ",
        " not ",
        " in ",
        " or ",
        " for i in ",
        " lambda: ",
        "Sum",
        "LongestRun",
        "LexLess",
    ],
]


@pytest.fixture
def formula():
    """Reads a formula as a known constraint."""
    variables = [
        Variable("v", range(3), 3),
        Variable("g", ["E", "N", "off"], (2, 2), [["Ann", "Bob"], None]),
        Variable("n", range(4)),
    ]
    data = {"size": [1, 2, 2], "edges": [{"a": 0, "b": 1}]}
    return lambda text: Problem(variables, ["x != y"], known=[text], data=data)


@pytest.mark.parametrize("text", FORMULAS)
def test_formulas(formula, text):
    parts = re.compile(r"'\w+'|\b(?:[a-z]|size|\d)\b")
    values = [*parts.findall("".join(FORMULAS)), "[]", "-1", "9" * 15, "edges", "edges[0]", "v[0]", "g[0, 0]"]

    def attempt(rng):
        swapped = parts.sub(lambda part: rng.choice(values) if rng.random() < 0.15 else part[0], text)
        problem = formula(rng.choice([swapped, mutated(text, rng, WORDS)]))
        model, first = Model(problem, problem.stated), [cell.codes[0] for cell in problem.cells]
        assert set(model.broken(problem.decode(np.array(first)))) <= set(model.constraints)

    assert outcomes(attempt, 30, r"constraint .*: \S") == {"read", "refused"}


@pytest.mark.parametrize(
    "code",
    [
        "open('ran', 'w')",
        "__import__('pathlib').Path('ran').touch()",
        "eval(\"open('ran', 'w')\")",
        "(lambda: open('ran', 'w'))()",
        "f\"{open('ran', 'w')}\"",
        "[open('ran', 'w') for i in size][0]",
        "size.append(1)",
        "edges[0].__class__",
        "(size := 1)",
    ],
)
def test_reading_a_formula_runs_no_code(write, formula, code):
    for text in f"n != {code}", f"n != i for i in [{code}]", f"Count(v, {code}) <= 1":
        with pytest.raises(InputError, match=r"not allowed|not an index"):
            formula(text)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("n > 0" + " " * 200_000, "200,000 characters"),
        ("-" * 31 + "n > 0", "deeper than the limit of 30"),
        ("-" * 10_000 + "n > 0", "deeper than the limit of 30"),
        ("n + " * 10_000 + "1 > 0", "deeper than the limit of 30"),
        ("n != i + j for i in range(40) for j in range(40)", "1,000 constraints"),
        ("n != i for i in range(1000000000)", "50,000 steps"),
        ("i in all for all in [range(900)] for i in all", "50,000 steps"),
        ("all(Cost(v, size, range(3)) > n for i in range(10_000))", "50,000 steps"),
        ("AllDifferent(n + i for i in range(300)) or n > 0", "50,000 steps"),
    ],
    ids=lambda text: text[:30],
)
def test_a_formula_past_a_limit_is_refused(formula, monkeypatch, text, limit):
    monkeypatch.setattr(limits, "FORMULA_STEPS", 50_000)
    monkeypatch.setattr(limits, "FORMULA_CONSTRAINTS", 1_000)
    with pytest.raises(InputError, match=limit):
        problem = formula(text)
        Model(problem, problem.stated).solve()


@pytest.mark.parametrize("items", [range(10**30), np.broadcast_to(0, (10**6, 10**6))], ids=["range", "array"])
def test_too_much_data_is_refused_before_it_is_copied(items):
    with pytest.raises(InputError, match="past the limit of 1,000,000 items"):
        Problem([Variable("x", range(3))], data={"items": items})


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("d.csv", "a,b\n" + "1,2\n" * 50, "limit of 100 items"),
        ("d.json", json.dumps({"a": [[1] * 60] * 2}), "limit of 100 items"),
        ("d.json", '{"a": [[[[[[[1]]]]]]]}', "deeper than the limit of 6"),
    ],
    ids=["table", "JSON", "depth"],
)
def test_a_data_file_past_a_limit_is_refused(write, monkeypatch, name, text, limit):
    monkeypatch.setattr(limits, "DATA_ITEMS", 100)
    with pytest.raises(InputError, match=f"^{name}: .*{limit}"):
        read_examples(problem=Problem([Variable("x", range(3))]), data=write(name, text))

"""In rows under a header, empty is a value of its own."""

import json
import random
from pathlib import Path

import pytest

from conacq import InputError, Model, read_examples

HEADER = "kind,price,discount,coupon\n"


def test_a_column_keeps_its_sort(folder):
    Path("a.csv").write_text("a,b,c,d,e,f\n3,0,x,6:00,,y\n,,,,,\n5,2,y,8:00,,x\n,,,,,x\n")
    examples = read_examples("a.csv")
    a, b, c, d, e, f = examples.problem.variables
    assert (a.domain, a.empty, b.domain, b.empty) == ((0, 3, 4, 5), 0, range(-1, 3), -1)
    assert (c.domain, d.format, e.domain, f.domain) == (("x", "y", ""), "h:mm", ("",), ("x", "y"))
    problem, (*_, last) = examples.problem, examples.solutions.values()
    assert problem.decode(problem.encode(last)) == last == dict.fromkeys("abcde", "") | {"f": "x"}
    for stand_in in {"a": 0}, {"b": -1}, {"d": "5:59"}:
        with pytest.raises(InputError, match=r"not in its domain .* or empty"):
            problem.encode(last | stand_in)
    assert read_examples("a.csv", empty="null", problem=problem).rows[-1][1]["a"] is None


def test_optional_fields_are_learned_checked_and_solved(conacq):
    rng, text = random.Random(0), HEADER
    for kind in rng.choices(["sale", "full", "gift"], k=300):
        discount = rng.randint(5, 20) if kind == "sale" else ""
        text += f"{kind},{rng.randint(1, 99)},{discount},{rng.choice('AB') if kind == 'gift' else ''}\n"
    Path("a.csv").write_text(text)
    assert conacq("learn a.csv -o m.json").status == conacq("check m.json a.csv").status == 0
    assert Model.load("m.json").problem.variables[2].empty == 0
    for row in "full,20,7,", "full,20,,A", "full,20,0,":
        Path("b.csv").write_text(HEADER + row)
        assert conacq("check m.json b.csv").status == 1
    Path("b.csv").write_text(HEADER + "gift,20,,")
    assert "Changed 1 cell" in conacq("solve m.json b.csv --repair").err
    filled = json.loads(conacq("solve m.json b.csv").out)
    assert filled["discount"] == "" and filled["coupon"] in ("A", "B")
    assert conacq("solve m.json b.csv -o c.csv").status == conacq("check m.json c.csv").status == 0
    Path("b.csv").write_text(HEADER + "full,,,")
    assert "price is empty; fill it" in conacq("check m.json b.csv").err

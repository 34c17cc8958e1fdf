from conacq import Problem, Variable
from conacq_cli.grids import aligned, draw


def drawn(variables, question, marked=(), width=80):
    lines = [line.plain for line in draw(Problem(variables), question, width, marked)]
    assert max(map(len, lines)) <= width
    return [line.split() for line in lines if line]


def test_wide_letters_stay_in_their_columns():
    assert list(aligned([["名前", "a"], ["x", "b"]])) == ["名前 a", "x    b"]


def test_a_grid_has_its_headings_and_marks_cells_without_colour():
    roster = Variable("roster", ["Ann", "Bob"], (2, 2), [["Mon", "Tue"], ["Early", "Night"]])
    question = {"roster": [["Bob", "Ann"], ["Ann", None]]}
    assert drawn([roster], question, {1, 2}) == [
        ["roster", "Early", "Night"],
        ["Mon", "Bob", "[Ann]"],
        ["Tue", "[Ann]", "·"],
    ]


def test_zero_and_an_empty_cell_look_different():
    assert drawn([Variable("v", [0, 1], 3)], {"v": [0, None, 1]})[1] == ["0", "·", "1"]


def test_only_filled_variables_are_shown():
    variables = [Variable("a", range(3)), Variable("b", range(3)), Variable("v", range(3), 2)]
    assert drawn(variables, {"a": 0, "b": None, "v": [None, None]}, {0}) == [["a", "=", "[0]"]]


def test_a_long_axis_is_cut_down_to_its_filled_parts():
    values = [None] * 30
    values[4] = values[5] = values[29] = 1
    assert drawn([Variable("q", range(3), 30)], {"q": values}) == [["q", "…", "4", "5", "…", "29"], ["1"] * 3]


def test_a_third_axis_gives_a_grid_for_each_index_in_use():
    question = {"v": [[[None, None]], [[2, None]]]}
    assert drawn([Variable("v", range(3), (2, 1, 2))], question) == [["v[1]", "0", "1"], ["0", "2", "·"]]


def test_a_wide_grid_is_split_without_losing_a_value():
    lines = drawn([Variable("q", range(1000, 1030), 30)], {"q": list(range(1000, 1030))}, width=40)
    assert [word for line in lines[1::2] for word in line] == [str(value) for value in range(1000, 1030)]


def test_markup_and_control_characters_stay_text():
    variable = Variable("[red]v", ["[/b]", "\x1b[2J"], 2, [["[bold]", ":smile:"]])
    assert drawn([variable], {"[red]v": ["[/b]", "\x1b[2J"]}) == [
        ["[red]v", "[bold]", ":smile:"],
        ["[/b]", r"\x1b[2J"],
    ]

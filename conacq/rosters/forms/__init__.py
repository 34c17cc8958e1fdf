"""The forms of roster rule. All that is particular to a form is in its module, which is registered here."""

from collections.abc import Iterator

from conacq.formulas.term import NEGATED, Term, split, walk
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form, code_sets, column_name
from conacq.rosters.forms.pairs import Apart, Escort
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import DaysOffTogether, Hours, Total, WeekdayTotal, WeeklyHours, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends, WholeWeekend
from conacq.rosters.forms.windows import WeekendWindow, Window
from conacq.rosters.roster import ABSENT
from conacq.rosters.team import Codes, Team, group_label

# In the order in which their rules are listed.
FORMS: list[type[Form]] = [
    Cover,
    OneShift,
    Succession,
    Rest,
    Run,
    Window,
    DaysOffTogether,
    WeeklyTotal,
    Total,
    WeeklyHours,
    Hours,
    WholeWeekend,
    WeekendWindow,
    Weekends,
    WeekdayTotal,
    Ban,
    Apart,
    Escort,
]


def form_of(term: Term, team: Team) -> Form | None:
    """The fields of a formula, if it is just what one of the forms writes."""
    sets, scope = list(_sets_in(split(term)[0], team)), _scope_in(term, team)
    numbers = list(dict.fromkeys(part.value for part in walk(term) if part.op == "int"))
    ops = {part.op for part in walk(term)}
    for form in (guess.changed(**scope) for each in FORMS for guess in each.guesses(sets, numbers[:6])):
        if isinstance(form, Apart | WeekdayTotal) and form.fault(team):
            continue
        is_alike = form.bounds == (None, None) or split(form.measured(team))[0].op in ops
        if is_alike and form.term(team) == term:
            return form
    return None


def _scope_in(term: Term, team: Team) -> dict[str, tuple[str, ...]]:
    """The people and the weekdays that the guards of a formula seem to name."""
    columns = {column_name(column): column for column in team.columns}
    found: dict[str, tuple[str, ...]] = {}
    for (guard,) in (part.args for part in walk(term) if part.op == "guard"):
        side = "but" if guard.op in ("not", "!=", "not in") else "who"
        for test in (part for part in walk(guard) if part.op in NEGATED and part.args[0].op == "index"):
            name = test.args[0].args[0].text
            texts = (part.text for part in walk(test.args[1]) if part.op == "text")
            labels = (group_label(columns[name], text) if name in columns else text for text in texts)
            field = "weekdays" if name in ("weekday", "day_type") else side
            found[field] = tuple(dict.fromkeys([*found.get(field, ()), *labels]))
    return found


def _sets_in(statement: Term, team: Team) -> Iterator[Codes]:
    """The sets of codes in a statement, in their order."""
    if statement.op == "ref" and statement.text in code_sets(team):
        yield code_sets(team)[statement.text]
    elif statement.op == "text":
        yield (statement.text,)
    elif statement.op == "list" and statement.args and all(arg.op == "text" for arg in statement.args):
        yield tuple(arg.text for arg in statement.args if arg.text != ABSENT)
    else:
        for arg in statement.args[: 1 if statement.op == "for" else None]:
            yield from _sets_in(arg, team)

"""The forms of roster rule. All that is particular to a form is in its module, which is registered here."""

from conacq.formulas.term import Term, split, walk
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form, scope_in, sets_in
from conacq.rosters.forms.pairs import Apart, Escort
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import DaysOffTogether, Hours, Total, WeekdayTotal, WeeklyHours, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends, WholeWeekend
from conacq.rosters.forms.windows import WeekendWindow, Window
from conacq.rosters.team import Team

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
    sets, scope = list(sets_in(split(term)[0], team)), scope_in(term, team)
    numbers = list(dict.fromkeys(part.value for part in walk(term) if part.op == "int"))
    ops = {part.op for part in walk(term)}
    for form in (guess.changed(**scope) for each in FORMS for guess in each.guesses(sets, numbers[:6])):
        if isinstance(form, Apart | WeekdayTotal) and form.fault(team):
            continue
        is_alike = form.bounds == (None, None) or split(form.measured(team))[0].op in ops
        if is_alike and form.term(team) == term:
            return form
    return None

"""The report on a model of rosters."""

from collections.abc import Iterable, Sequence

from conacq.rosters import words
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.period import WEEKDAYS
from conacq_cli.report.html import document, folded_list, plain
from conacq_cli.wording import STANDINGS, counted


def roster_page(model: RosterModel) -> str:
    team = model.team
    used = {each.standing for each in model.rules}
    undecided = [f"{each.comment} ({each.evidence})" for each in model.undecided if not each.exceptions]
    nearly = [
        f"{each.comment}. Not in {'; '.join(each.exceptions)}" for each in model.undecided if each.exceptions
    ]
    staffing = [
        [shift, *(f"{levels[day]:.1f}" for day in team.weekdays)]
        for shift, levels in model.workload.staffing.items()
    ]
    staff = [
        f"{name} ({', '.join(filter(None, own.values()))})".removesuffix(" ()")
        for name, own in team.staff.items()
    ]
    return document(
        "The rules of the roster",
        [
            f"<p>Learned from {counted(model.periods, 'period')}"
            + (f" and {counted(model.questions, 'answer')}.</p>" if model.questions else ".</p>"),
            folded_list(model.notes) if model.notes else "",
            "<h2>Rules</h2>",
            _findings(model.rules) if model.rules else "<p>None.</p>",
            *(
                f'<p class="quiet"><span class="badge {kind}">{kind}</span> {reason}</p>'
                for kind, reason in STANDINGS.items()
                if kind in used
            ),
            _section(
                "Habits", "A new roster follows these where it can.", [each.comment for each in model.habits]
            ),
            _section("Nearly always", "These have exceptions, which may be mistakes.", nearly),
            _section(
                "Undecided",
                "The rosters keep these, perhaps by chance. A new one follows them where it can.",
                undecided,
            ),
            "<h2>People on each shift, on average</h2>",
            _table(
                ["", *(["a week"] if team.weekly else [WEEKDAYS[day] for day in team.weekdays])],
                [map(plain, row) for row in staffing],
            ),
            f"<h2>Staff</h2><p>{plain(words.joined(staff))}</p>",
        ],
    )


def _findings(findings: Sequence[Finding]) -> str:
    rows = (
        [
            f"<strong>{plain(each.comment)}</strong>",
            f'<span class="badge {each.standing}">{each.standing}</span>',
            plain(each.evidence),
        ]
        for each in findings
    )
    return _table(["Rule", "Standing", "Evidence"], rows)


def _section(title: str, meaning: str, texts: Sequence[str]) -> str:
    return f'<h2>{title}</h2><p class="quiet">{meaning}</p>{folded_list(texts)}' if texts else ""


def _table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    body = "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows)
    return f"<table><tr><th>{'<th>'.join(headings)}{body}</table>"

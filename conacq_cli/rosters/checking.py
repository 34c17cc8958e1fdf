"""Judge rosters, and name their faults by person and date."""

from collections.abc import Sequence
from pathlib import Path

from conacq import InputError
from conacq.files.domains import UNFILLED
from conacq.files.rosters import read_periods, write_marked
from conacq.rosters import words
from conacq.rosters.faults import Fault, faults, unknown_codes
from conacq.rosters.kinds import Cover
from conacq.rosters.model import RosterModel
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline
from conacq_cli.checking import RULES_NAMED
from conacq_cli.rosters.reading import periods_in, timeline_of
from conacq_cli.terminal import remark, say
from conacq_cli.wording import counted


def rosters_in(paths: Sequence[Path], team: Team, empty: str | None) -> list[tuple[Path, list[Period]]]:
    """The periods in each file, or nothing unless all are rosters."""
    if not all(path.is_file() for path in paths):
        return []
    found = [(path, read_periods(path, team, draft=empty == UNFILLED) or []) for path in paths]
    return found if all(periods for _, periods in found) else []


def check_rosters(
    model: RosterModel,
    files: Sequence[tuple[Path, list[Period]]],
    after: Path | None,
    every_fault: bool,
    output: Path | None,
) -> bool:
    """Print a line for each period, and tell whether all are valid. The periods of one file join up."""
    if output and len(files) > 1:
        raise InputError(f"{output}: a marked copy is of one file; check them one at a time")
    history, all_valid = periods_in(after, model.team) if after else [], True
    for path, periods in files:
        timeline = timeline_of(model, periods, history)
        found = [*unknown_codes(timeline), *faults((each.rule for each in model.rules), timeline)]
        unusual = faults((each.rule for each in model.habits), timeline, "is against the habit")
        unusual += faults(_least_covers(model), timeline, "is below the least staffing of the past,")
        for number, period in enumerate(periods, bool(history)):
            own, habits = (
                [each for each in kind if each.period(timeline) == number] for kind in (found, unusual)
            )
            say(_verdict(timeline, period, own, habits))
            for fault in [*own, *habits] if every_fault else ():
                say(f"  {fault.place(timeline)}: {fault.explanation}")
        if output:
            _mark(path, timeline, found, output)
        all_valid &= not found
    return all_valid


def _least_covers(model: RosterModel) -> list[Cover]:
    """Those with too little evidence to be rules. A planner still wants to hear of a thinner day."""
    kept = (each.rule for each in model.undecided if not each.exceptions)
    return [rule for rule in kept if isinstance(rule, Cover) and rule.is_least]


def _verdict(timeline: Timeline, period: Period, found: Sequence[Fault], habits: Sequence[Fault]) -> str:
    first: dict[str, Fault] = {}
    for fault in found or habits:
        first.setdefault(fault.text, fault)
    parts = [f"{text} ({fault.place(timeline)})" for text, fault in first.items()][:RULES_NAMED]
    if more := len(found or habits) - len(parts):
        parts.append(f"and {more:,} more")
    if not found and (empty := int((period.maybe & ~period.sure).any(axis=-1).sum())):
        parts.insert(0, f"as far as it goes, with {counted(empty, 'empty cell')}")
    return f"{'invalid' if found else 'valid  '} {period.source}{': ' * bool(parts)}{'; '.join(parts)}"


def _mark(path: Path, timeline: Timeline, found: Sequence[Fault], output: Path) -> None:
    marks = [
        (
            timeline.periods[timeline.period[day]].source,
            fault.person,
            int(timeline.place[day]),
            fault.codes,
            words.capitalised(fault.explanation),
        )
        for fault in found
        for day in fault.days
        if timeline.own[day]
    ]
    write_marked(path, timeline.team, marks, output)
    remark(f"Marked {counted(len(found), 'fault')} in {output}")

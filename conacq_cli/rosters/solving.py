"""A run of ``conacq solve`` on a model of rosters."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conacq import InputError
from conacq.files import replace_text
from conacq.files.rosters import write_filled
from conacq.rosters import words
from conacq.rosters.clashes import clash
from conacq.rosters.drafts import empty_period, next_period
from conacq.rosters.faults import faults, unknown_codes
from conacq.rosters.filling import fill
from conacq.rosters.grid import Grid
from conacq.rosters.kinds import Total, Weekends
from conacq.rosters.kinds.totals import ALIKE
from conacq.rosters.model import RosterModel
from conacq.rosters.period import Period
from conacq.rosters.repair import repair, without_work
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline, follows
from conacq.rosters.workload import spread
from conacq.solving.cpsat import time_limited
from conacq_cli.carrying import warnings_as_remarks
from conacq_cli.rosters import cautions
from conacq_cli.rosters.reading import periods_in, timeline_of
from conacq_cli.solving import NO_SOLUTION, searching
from conacq_cli.terminal import remark
from conacq_cli.wording import counted

_HABITS_NAMED = 3
_SUFFIXES = (".xlsx", ".csv", ".tsv", ".json")


@dataclass(frozen=True)
class Solving:
    """Without a `draft`, the period after the history is filled. Without `table` too, JSON is written.

    `learned` is the team as it was learned, whose staff --data may have replaced in the `model`.
    """

    model: RosterModel
    learned: Team
    draft: Path | None
    after: Path | None
    repairing: bool
    output: Path | None
    table: bool

    def run(self, options: Mapping[str, Any]) -> int:
        """Return the exit status. `options` are those of `Model.solve`."""
        model, limit = self.model, options.get("time_limit")
        if self.output and self.output.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{self.output}: a roster is written as {words.joined(_SUFFIXES, 'or')}")
        period, history = self._period(periods_in(self.after, model.team) if self.after else [])
        self._check_length(period)
        given = timeline_of(model, [period], history)
        for fault in unknown_codes(given):
            raise InputError(
                f"{period.source}: {fault.place(given)}: the cell {fault.text}"
                f"; correct it, or if it is leave, learn again with --leave {fault.codes[0]}"
            )
        for line in cautions.about_staff(self.learned, period):
            remark(line)
        for line in () if history else cautions.about_start(model.team, period):
            remark(line)
        search = {name: value for name, value in options.items() if name != "time_limit"}
        with warnings_as_remarks(), searching(limit), time_limited(limit):
            roster = repair(model, given, **search) if self.repairing else fill(model, given, **search)
            draft = without_work(given) if self.repairing else given
            lines = [] if roster else list(clash(model, draft).lines(draft))
        if roster is None:
            remark(f"There is no roster{f' for {self.draft}' if self.draft else ''}. These cannot all hold:")
            for line in lines:
                remark(f"  {line}")
            if not self.repairing and not given.open.any():
                remark("It has no empty cell. To let filled ones change, add --repair.")
            return NO_SOLUTION
        self._write(roster.last_period())
        self._describe(given, roster)
        return 0

    def _period(self, history: list[Period]) -> tuple[Period, list[Period]]:
        """The period to work on and its history, which a draft may bring along in its other tables."""
        team = self.model.team
        if self.draft is None:
            if self._as_json and not history:
                return empty_period(team, team.staff, team.days), []
            last = history[-1] if history else None
            return next_period(team, last, same_staff=team.staff == self.learned.staff), history
        periods = periods_in(self.draft, team, draft=not self.repairing, uncut=True)
        if len(periods) == 1:
            return periods[0], history
        period = next(filter(self.model.workload.is_unfilled, periods), None)
        if period is None or self.repairing:
            wanted = "to mend" if self.repairing else "to fill in"
            raise InputError(f"{self.draft}: it holds {len(periods):,} periods; give one {wanted}")
        remark(f"Filling in {period.source}.")
        own = [] if history else periods_in(self.draft, team)
        return period, own if team.joined and any(follows(team, each, period) for each in own) else history

    def _check_length(self, period: Period) -> None:
        """`check` would cut a long table into periods, and hold each to bounds that are only scaled here."""
        team, rules = self.model.team, (each.rule for each in self.model.rules)
        bounded = any(isinstance(r, Weekends) or (isinstance(r, Total) and r.per == "period") for r in rules)
        if bounded and team.layout.period and len(period.days) > ALIKE * max(team.lengths, default=np.inf):
            raise InputError(f"{period.source}: it is longer than a {team.period_name}; give one at a time")

    @property
    def _as_json(self) -> bool:
        return (
            self.output.suffix.lower() == ".json"
            if self.output
            else not (self.table or self.draft or self.after)
        )

    def _write(self, period: Period) -> None:
        if not self._as_json:
            print(write_filled(self.draft, self.model.team, period, self.output) or "", end="")
            return
        text = json.dumps(Grid(self.model.team).assignment(period), ensure_ascii=False)
        replace_text(self.output, text + "\n") if self.output else print(text)

    def _describe(self, given: Timeline, roster: Timeline) -> None:
        model = self.model
        if self.repairing:
            changed = np.argwhere((given.sure != roster.sure).any(axis=-1)).tolist()
            remark(f"Changed {counted(len(changed), 'cell')}{':' if changed else '.'}")
            for person, day in changed:
                before, after = (words.joined(each.held(person, day)) for each in (given, roster))
                remark(f"  {roster.people[person]}, {roster.day_name(day)}: {before} becomes {after}")
        table = spread(model.workload, roster, [each.rule for each in model.findings()])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        remark("The least and the most that one person has:")
        for row in table:
            remark("  " + "   ".join(map(str.ljust, row, widths)).rstrip())
        unusual = faults((each.rule for each in model.habits), roster, "is against the habit")
        for fault in unusual[:_HABITS_NAMED]:
            remark(f"{fault.place(roster)}: {fault.explanation}")
        if self.output:
            remark(f"Wrote {self.output}")

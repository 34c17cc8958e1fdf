"""A run of ``conacq learn`` on past rosters."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from conacq import InputError
from conacq.files import model_file
from conacq.files.rosters import read_history
from conacq.rosters import words
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline
from conacq_cli.progress import progress
from conacq_cli.review.rosters import RosterDisplay
from conacq_cli.review.runs import converse, deadline_of, verdicts_in
from conacq_cli.rosters import cautions
from conacq_cli.summary import section
from conacq_cli.terminal import remark, say
from conacq_cli.wording import MOST_NAMES, REVIEWED, counted, some
from hybrid.interview import options
from hybrid.review.review import Review
from hybrid.review.rosters import RosterSubject
from hybrid.rosters.learner import RosterLearner, history_of

OPTIONS = ("empty", "seed", "time_limit", "tolerance")
LISTED = 3
MEANING = "Past rosters cannot tell a rule from a habit; --review settles that."


def history(
    paths: Sequence[Path], data: Sequence[Path], about_rosters: Mapping[str, Any], others: Mapping[str, Any]
) -> tuple[Team, list[Period]] | None:
    """The rosters in some files, if they are such and none of the `others` needs the general learner."""
    general = [
        f"--{name.replace('_', '-')}"
        for name, value in others.items()
        if value is not False and name not in OPTIONS
    ]
    general += ["--data in JSON"] * any(path.suffix.lower() == ".json" for path in data)
    if not about_rosters and (general or not all(path.is_file() for path in paths)):
        return None
    flag = f"--{next(iter(about_rosters), '')}"
    if general:
        raise InputError(f"{flag} is for learning from past rosters alone, so it cannot go with {general[0]}")
    found = read_history(paths, empty=others.get("empty"), data=data, **about_rosters)
    if about_rosters and not found:
        raise InputError(
            f"{paths[0]}: {flag} is for rosters, and this has no shifts or names under a row "
            "or beside a column of dates or weekdays"
        )
    return found


def learn(
    team: Team, periods: Sequence[Period], given: Mapping[str, Any], output: Path | None, journal: Path | None
) -> int:
    """With a `journal`, a person reviews the rules."""
    tolerance, deadline = given.get("tolerance", 0), deadline_of(given)
    options.check(None, None, None, tolerance, 0, None)
    history = history_of(team, periods)
    for line in _introduction(history):
        remark(line)
    learner = RosterLearner(history, int(tolerance * len(periods) if tolerance < 1 else tolerance))
    with verdicts_in(journal, None) if journal else nullcontext() as verdicts:
        with progress():
            model = learner.run(deadline or math.inf)
            review = Review(subject := RosterSubject(learner, model), verdicts) if verdicts else None
        if review is None:
            return deliver(model, output)
        finished = converse(
            review,
            RosterDisplay(review, subject),
            given,
            deadline,
            lambda: deliver(subject.reviewed(review), output),
        )
        return deliver(subject.reviewed(review), output) if finished else 0


def deliver(model: RosterModel, output: Path | None) -> int:
    try:
        if output:
            model_file.save_rosters(output, model)
    finally:
        for line in _summary(model):
            say(line)
    if output:
        remark(f"Saved the model in {output}")
    return 0


def _introduction(history: Timeline) -> Iterator[str]:
    team, periods = history.team, history.periods
    people = words.counted(len(history.people), "person", "people")
    yield (
        f"Read {counted(len(periods), 'period')} of {people}, "
        f"from {periods[0].day_name(0)} to {periods[-1].day_name(-1)}."
    )
    parts = {
        "People": history.people,
        "Shifts": team.shifts,
        "Leave": team.layout.leave,
        "Groups": history.groups,
    }
    yield from (f"  {title}: {some(names, MOST_NAMES)}" for title, names in parts.items() if names)
    yield from cautions.about_history(history)


def _summary(model: RosterModel) -> Iterator[str]:
    yield "Rules:" if model.rules else "Rules: none"
    yield from (f"  {each.comment}  ({each.standing}, {each.evidence})" for each in model.rules)
    yield from section("Habits", [each.comment for each in model.habits])
    yield ""
    yield f"Status: {model.status}. {REVIEWED if model.questions else MEANING}"
    if model.questions:
        yield f"Questions: {model.questions:,}"
    yield from section(
        "Nearly always", [_with_exceptions(each) for each in model.undecided if each.exceptions], LISTED
    )
    if count := sum(not each.exceptions for each in model.undecided):
        yield f"Undecided: {counted(count, 'weaker pattern')}. `solve` follows them, and `report` lists them."
    yield from section("Notes", model.notes)
    yield from section("Set aside as faulty", model.set_aside)


def _with_exceptions(finding: Finding) -> str:
    return f"{finding.comment}  ({finding.evidence}; not in {finding.exceptions[0]})"

"""Judge the assignments in files against a model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conacq.completion.drafts import Draft
from conacq.completion.faults import Fault, faults
from conacq.errors import InputError
from conacq.files.rosters.writing import write_marked
from conacq.formulas.term import EMPTY
from conacq.jobs.instances import carried, targets_in
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, some
from conacq.rosters.forms.cover import Cover
from conacq.rosters.period import Period

_NAMED = 3  # faults in a line
_AT_ONCE = 256  # More assignments would be little quicker, and large ones would fill the memory.


class Judgement(NamedTuple):
    """The verdict on one assignment, which `str()` gives as a line.

    `complaint` is about a value outside its domain, and `unusual` has the faults of soft rules by their verb.
    """

    source: str
    complaint: str
    empty_cells: int
    faults: list[Fault]
    unusual: dict[str, list[Fault]]

    @property
    def valid(self) -> bool:
        """Whether the filled cells keep their domains and the rules."""
        return not self.complaint and not self.faults

    def every_fault(self) -> Iterator[str]:
        """A line for each fault. In a roster it starts with the person and the date."""
        for verb, own in ({"breaks": self.faults} | self.unusual).items():
            for each in own:
                is_roster = each.rule.space.past
                yield f"{each.place}: {verb} {each.explanation}" if is_roster else f"{verb} {each.broken}"

    def __str__(self) -> str:
        if not self.valid:
            return f"invalid {self.source}: {self.complaint or _first_few('breaks', self.faults)}"
        details = [_first_few(verb, own) for verb, own in self.unusual.items() if own]
        if self.empty_cells:
            details.insert(0, f"as far as it goes, with {counted(self.empty_cells, 'empty cell')}")
        return f"valid   {self.source}: {'; '.join(details)}".removesuffix(": ")


def _first_few(verb: str, found: Sequence[Fault]) -> str:
    """Those of a roster are of different rules, and have their places."""
    if not found[0].rule.space.past:
        return f"{verb} {some([each.broken for each in found[:_NAMED]], _NAMED, len(found))}"
    rules = list(dict.fromkeys(each.rule for each in found))[:_NAMED]
    firsts = [next(each for each in found if each.rule is rule) for rule in rules]
    return some([f"{verb} {each.broken} ({each.place})" for each in firsts], len(firsts), len(found), "; ")


class Check:
    """The assignments in some files. They are read at once, so bad input raises before the first verdict.

    `copy` is the workbook that `mark` is to write, if one is wanted.
    """

    def __init__(
        self, model: Model, paths: Sequence[Path], reading: Mapping[str, Any], copy: Path | None
    ) -> None:
        if copy and len(paths) > 1:
            raise InputError(f"{copy}: a marked copy is of one file; check them one at a time")
        self._copy = copy
        self._targets = [each for each in targets_in(model, paths, reading) if each.assignments]
        if not self._targets:
            raise InputError(f"{', '.join(map(str, paths))}: there is no assignment to check")
        first = self._targets[0].problem
        if copy and (first is model.problem or not isinstance(first, Period)):
            raise InputError("--output needs a model that was learned from rosters, and a roster's table")
        # Periods that differ only in their dates are equal as problems, so they are told apart by identity.
        distinct = {id(each.problem): each for each in self._targets}
        self._models = {key: carried(model, each) for key, each in distinct.items()}

    def judgements(self) -> Iterator[Judgement]:
        """The verdicts, in the order of the files."""
        for target in self._targets:
            yield from _judged(self._models[id(target.problem)], target.assignments)

    def mark(self) -> int:
        """Write the copy of the roster with its faults coloured and explained, and tell how many they are."""
        first, found = self._targets[0], [fault for each in self.judgements() for fault in each.faults]
        assert self._copy and isinstance(first.problem, Period)
        write_marked(first.path, first.problem.team, found, self._copy)
        return len(found)


def _judged(model: Model, assignments: Mapping[str, Assignment]) -> Iterator[Judgement]:
    problem, soft = model.problem, {"is against the habit": list(model.strong_habits)}
    if isinstance(problem, Period):
        # A planner wants to hear of a thin day, even if the least cover has too little evidence for a rule.
        forms = {rule: problem.form(rule.term) for rule in model.undecided if not rule.support[0].exceptions}
        covers = [rule for rule, form in forms.items() if isinstance(form, Cover) and form.is_least]
        soft["is below the least staffing of the past,"] = covers
    remaining = iter(assignments)
    while sources := list(islice(remaining, _AT_ONCE)):
        values, complaints = np.full((len(sources), problem.size), EMPTY), dict.fromkeys(sources, "")
        for row, source in zip(values, sources, strict=True):
            try:
                given = assignments[source]
                row[:] = Draft.of(problem, given).values if problem.past else problem.encode(given)
            except InputError as error:
                complaints[source] = str(error)
        broken = [(rule, rule.broken_by(values)) for rule in model.rules]
        for k, source in enumerate(sources):
            found = faults((rule for rule, flags in broken if flags[k]), values[k])
            unusual = {verb: faults(rules, values[k]) for verb, rules in soft.items()}
            yield Judgement(source, complaints[source], int((values[k] == EMPTY).sum()), found, unusual)

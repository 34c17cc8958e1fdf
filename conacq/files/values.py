"""The values of one variable in all the examples, and the errors that name an example and a cell."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from conacq.errors import InputError
from conacq.files.batches import Array, objects
from conacq.files.domains import UNFILLED, Found, Matcher, fault, literal
from conacq.files.spelling import tidy
from conacq.formulas.term import Bools
from conacq.problems.moments import moment_number
from conacq.problems.variables import Value, Variable


class Values:
    """Each distinct value is judged once, however many cells hold it. `empty` is what an empty cell means."""

    def __init__(self, name: str, array: Array, sources: Sequence[str], empty: str | None) -> None:
        self._name, self._array, self._sources = name, array, sources
        self._flat: list[Found] = array.values.ravel().tolist()
        self._meant: dict[Found, Found] = {found: found for found in dict.fromkeys(self._flat)}
        for found in self._meant:
            if isinstance(found, str) and not found.strip():
                if empty is None:
                    way = "say what it stands for, as in --empty off (--empty null leaves it unfilled)"
                    raise self._error(found, f"empty; fill it, or {way}")
                self._meant[found] = None if empty == UNFILLED else tidy(empty)

    @property
    def texts(self) -> set[str]:
        return {str(meant) for meant in self._meant.values() if meant is not None}

    def seen(self, typed: Bools, form: str = "") -> tuple[Counter[Value], set[Value]]:
        """The values to infer a domain from: those in the examples that were `typed`, and the others."""
        literals = {found: literal(_counted(meant, form)) for found, meant in self._meant.items()}
        for found, value in literals.items() if form else ():
            if isinstance(value, str):
                raise self._error(found, f"{value[:40]!r}, which is not written as {form}")
        for found, value in literals.items():
            if cause := fault(value):
                raise self._error(found, f"{repr(value)[:40]}, {cause}")
        valid = {found: value for found, value in literals.items() if isinstance(value, int | str)}
        written = [found for found in valid if found != ""]
        names = {found for found in written if isinstance(valid[found], str)}
        # A zero beside several codes is a code too, as for a day off.
        coded = len(names) > 1 and all(valid[found] == 0 for found in written if found not in names)
        if 0 < len(names) < len(written) and not coded:
            counts = Counter(self._flat)
            rare = 2 * sum(counts[found] for found in names) <= sum(counts[found] for found in written)
            odd = next(found for found in written if (found in names) == rare)
            raise self._error(
                odd,
                f"{repr(valid[odd])[:40]} among {'numbers' if rare else 'names'}; correct it, or list the "
                "domain in a problem file (--problem)",
            )
        if not names:
            return Counter(), set(valid.values())
        spellings: Counter[Value] = Counter()
        for found, count in Counter(self._array.values[typed].ravel().tolist()).items():
            if found in valid:
                spellings[valid[found]] += count
        return spellings, {
            valid[found] for found in set(self._array.values[~typed].ravel().tolist()) if found in valid
        }

    def nested(self, variable: Variable, strict: bool) -> list[object]:
        """The variable's value in each example. Unless `strict`, one outside the domain is kept."""
        match, members = Matcher(variable.domain, variable.format), {}
        for found, meant in self._meant.items():
            member = None if meant is None else match(_counted(meant, variable.format))
            if member is None and meant is not None and strict:
                raise self._error(found, f"{repr(literal(meant))[:40]}, {match.complaint}")
            members[found] = literal(meant) if member is None else variable.written(member)
        return list(objects(map(members.__getitem__, self._flat), *self._array.values.shape).tolist())

    def _error(self, found: Found, cause: str) -> InputError:
        example, *indices = map(int, np.unravel_index(self._flat.index(found), self._array.values.shape))
        texts = [(self._array.along(axis) or range(k + 1))[k] for axis, k in enumerate(indices)]
        cell = self._name + (f"[{','.join(map(str, texts))}]" if texts else "")
        return InputError(f"{self._sources[example]}: {cell} is {cause}")


def _counted(found: Found, form: str) -> Found:
    """The number of a date, a time or a duration, and anything else as it is."""
    number = moment_number(found, form) if form and isinstance(found, str) else None
    return found if number is None else number

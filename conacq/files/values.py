"""Infer variables from the values found, and turn each value into the member of a domain that it spells."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import Batch, ReadingOptions, objects
from conacq.files.dates import readings
from conacq.files.schema import VariableRecord, read_variable
from conacq.files.spelling import UNFILLED, Found, flaw, fold, literal, tidy
from conacq.files.storage import at
from conacq.problems.instance import show_domain
from conacq.problems.moments import CLOCKS, as_moment, moment_number
from conacq.problems.variables import Value, Variable

_HOUR = 60
_MOST_LISTED = 10_000  # A domain with a gap is a list, not a range.


class Occurrences:
    """The values of one variable in all the examples. Each is judged once, however many cells hold it.

    `empty` is what an empty cell stands for. By default that is a value of its own, ``""``.
    """

    def __init__(self, name: str, batch: Batch, empty: str | int | None) -> None:
        self._name, self._sources, self.stack = name, batch.sources, batch.stacks[name]
        self._flat: list[Found] = self.stack.cells.ravel().tolist()
        self._meant: dict[Found, Found] = {found: found for found in dict.fromkeys(self._flat)}
        for found in self._meant:
            if isinstance(found, str) and not found.strip():
                self._meant[found] = None if empty == UNFILLED else tidy("" if empty is None else str(empty))
        self.has_empty = "" in self._meant.values()
        self.is_optional = self.has_empty and batch.headed_rows

    @property
    def texts(self) -> set[str]:
        """The different values, as text."""
        return {str(meant) for meant in self._meant.values() if meant not in (None, "")}

    def counts(self, form: str) -> Counter[Value]:
        """How often each whole number or name occurs. Values that make no domain together are refused."""
        values: dict[Found, Value] = {}
        for found, meant in self._meant.items():
            if meant == "":
                continue
            value = literal(_counted(meant, form))
            cause = f"which is not written as {form}" if form and isinstance(value, str) else flaw(value)
            if cause:
                raise self._error(found, f"{repr(value)[:40]}, {cause}")
            if isinstance(value, int | str):
                values[found] = value
        names = [found for found, value in values.items() if found != "" and isinstance(value, str)]
        numbers = [found for found, value in values.items() if found != "" and isinstance(value, int)]
        times = Counter(self._flat if names else values.keys())
        # A zero beside several codes is a code too, as for a day off.
        if names and numbers and (len(names) == 1 or any(values[found] for found in numbers)):
            rare = min(names, numbers, key=lambda own: sum(times[found] for found in own))
            raise self._error(
                rare[0],
                f"{repr(values[rare[0]])[:40]} among {'numbers' if rare is names else 'names'}; correct it, "
                "or list the domain in a problem file (--problem)",
            )
        counts: Counter[Value] = Counter()
        for found, value in values.items():
            counts[value] += times[found]
        return counts

    def nested(self, variable: Variable, strict: bool) -> list[object]:
        """The variable's value in each example. Unless `strict`, one outside the domain is kept."""
        domain = variable.domain if isinstance(variable.domain, range) else set(variable.domain)
        names = [value for value in domain if isinstance(value, str)] if variable.named else []
        alike = Counter(map(fold, names))
        spelled = {fold(name): name for name in names if alike[fold(name)] == 1}
        members: dict[Found, Found] = {}
        for found, meant in self._meant.items():
            value = literal(_counted(meant, variable.format))
            if meant is None or (names and isinstance(meant, str) and meant in domain):
                members[found] = meant
            elif meant == "":
                if not variable.optional:
                    way = "say what it stands for, as in --empty off (--empty null leaves it unfilled)"
                    raise self._error(found, f"empty; fill it, or {way}")
                members[found] = meant
            elif isinstance(value, int) and value in domain and value != variable.empty:
                members[found] = variable.written(value)
            elif names and fold(str(meant)) in spelled:
                members[found] = spelled[fold(str(meant))]
            elif strict:
                shown = show_domain(variable.domain, variable.format, variable.empty)
                raise self._error(found, f"{repr(literal(meant))[:40]}, which is not in its domain {shown}")
            else:
                members[found] = literal(meant)
        return list(objects(map(members.__getitem__, self._flat), *self.stack.cells.shape).tolist())

    def _error(self, found: Found, cause: str) -> InputError:
        example, *indices = map(int, np.unravel_index(self._flat.index(found), self.stack.cells.shape))
        texts = [str((self.stack.headings.get(axis) or range(k + 1))[k]) for axis, k in enumerate(indices)]
        cell = f"{self._name}[{','.join(texts)}]" if texts else self._name
        return InputError(f"{self._sources[example]}: {cell} is {cause}")


def _counted(found: Found, form: str) -> Found:
    """The number of a date, a time or a duration, and anything else as it is."""
    number = moment_number(found, form) if form and isinstance(found, str) else None
    return found if number is None else number


def infer_variables(
    origin: str, options: ReadingOptions, found: Mapping[str, Occurrences], exact: Collection[object]
) -> list[Variable]:
    """The stated variables and those found, with whatever is not stated of them inferred.

    An error in a domain names the `origin`. The names in `exact` are not taken for ways to type another.
    """
    stated = options.stated
    if not found and not stated.variables:
        cause = "there is no example, and no variable is stated"
        raise InputError(f"{origin}: {cause}" if origin else cause)
    records = {name: options.variable(name) for name in found or stated.variables}
    free = [name for name in found if records[name].domain is None and stated.domain is None]
    formats = _formats({name: found[name].texts for name in free if not records[name].format})
    formats |= {name: each.format for name, each in records.items() if each.format}
    seen = {name: found[name].counts(formats.get(name, "")) for name in free}
    with at(origin):
        unused = {name: [""] for name in free if found[name].has_empty and not seen[name]}
        domains = _domains({k: seen[k] for k in free if k not in unused}, exact, formats) | unused
        variables = []
        for name, record in records.items():
            if own := found.get(name):
                shape, form = own.stack.shape, formats.get(name, "")
                headings = [own.stack.headings.get(k) for k in range(len(shape))]
                record = VariableRecord(record.domain, shape, headings, form, record.empty)
            variable = read_variable(name, record, domains.get(name, stated.domain))
            variables.append(_with_empty(variable) if own and own.is_optional else variable)
        return variables


def _domains(
    seen: Mapping[str, Counter[Value]], exact: Collection[object], formats: Mapping[str, str]
) -> dict[str, Sequence[Value]]:
    """A domain for each variable. A name that is not `exact` is spelled as one that is, or else as usual.

    Numbers span from the least to the greatest. Variables that have a name in common among their values
    share a domain, and so do variables that differ only in their numbering, such as x1 and x2.
    """
    names: Counter[str] = Counter()
    for counts in seen.values():
        names.update({value: count for value, count in counts.items() if isinstance(value, str)})
    rising = sorted(names, key=lambda k: (k in exact, names[k], k.istitle(), -len(ascii(k)), k))
    usual = {fold(name): name for name in rising}
    linked: dict[tuple[str, str], frozenset[tuple[str, str]]] = {}  # each name or family, with its component
    families = {}
    for variable, counts in seen.items():
        if not counts:
            raise InputError(f"no example has a value for {variable}; state its domain in a problem file")
        links = [("name", k if k in exact else usual[fold(k)]) for k in counts if isinstance(k, str)]
        families[variable] = ("named" if links else "numeric", re.sub(r"\d+", "0", variable))
        parts = {linked.get(link, frozenset([link])) for link in (families[variable], *links)}
        component = parts.pop() if len(parts) == 1 else frozenset().union(*parts)
        linked |= dict.fromkeys(component, component)
    sharing = defaultdict(list)
    for variable, family in families.items():
        sharing[linked[family]].append(variable)
    domains: dict[str, Sequence[Value]] = {}
    for component, members in sharing.items():
        numbers = sorted({value for name in members for value in seen[name] if isinstance(value, int)})
        texts = sorted((name for kind, name in component if kind == "name"), key=lambda k: (fold(k), k))
        for name in members:
            domains[name] = [*numbers, *texts] if texts else _span(numbers, formats.get(name, ""))
    return domains


def _with_empty(variable: Variable) -> Variable:
    """The variable with empty as one more value. Among numbers it counts as 0 if it can, which suits sums."""
    if variable.optional:
        return variable
    if variable.named:
        return replace(variable, domain=[*variable.domain, ""])
    least = int(variable.domain[0])
    can_be_zero = least > 0 and len(variable.domain) <= _MOST_LISTED and not variable.format
    return replace(variable, empty=0 if can_be_zero else least - 1)


def _span(numbers: Sequence[int], form: str) -> range:
    """From the least to the greatest. Times that are all on the hour, or on the quarter, stay so."""
    return range(min(numbers), max(numbers) + 1, math.gcd(_HOUR, *numbers) if ":" in form else 1)


def _formats(texts: Mapping[str, set[str]]) -> dict[str, str]:
    """The format of each variable that holds dates, times or durations. Those of a kind get the same one."""
    formats = {}
    for fitting in _fitting, _date_formats:
        alike = {name: own for name, own in texts.items() if own and fitting(own)}
        together = set().union(*alike.values())
        forms = fitting(together) if together else []
        # Dates that may have the day or the month first stay names, as their order is not known.
        if not forms or len({k.find("%d") < k.find("%m") for k in forms if not k.startswith("%Y")}) > 1:
            continue
        form = max(forms, key=lambda k: sum(as_moment(moment_number(t, k) or 0, k) == t for t in together))
        for name, own in alike.items():
            domain = _span([moment_number(text, form) or 0 for text in own], form)
            if len(domain) <= limits.DOMAIN_SIZE and max(-domain[0], domain[-1]) <= limits.INTEGER:
                formats[name] = form
    return formats


def _fitting(texts: set[str], forms: Sequence[str] = CLOCKS) -> list[str]:
    """The formats, by default those of clocks, in which all the texts can be read."""
    return [form for form in forms if all(moment_number(text, form) is not None for text in texts)]


def _date_formats(texts: set[str]) -> list[str]:
    """Those that the first and the last of some texts suggest, and that all of them fit."""
    days = [re.sub(r"[ T]\d+:[\d:]+$", "", text) for text in (min(texts), max(texts))]
    forms = list(dict.fromkeys(each.format for day in days for each in readings(day) if each.year))
    time = "T%H:%M" if any(text[10:11] == "T" for text in texts) else " %H:%M"
    return _fitting(texts, [*forms, *(form + time for form in forms)])

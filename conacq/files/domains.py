"""Infer domains from the values found, and turn each value into the member of a domain that it spells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import networkx as nx

from conacq.errors import InputError
from conacq.files.spelling import fold, is_number, tidy, whole
from conacq.problems.instance import show_domain
from conacq.problems.variables import Value

Found = str | int | float | None

UNFILLED = "null"
_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def literal(found: Found) -> Found:
    """A whole number if that is what was written, else what was found."""
    if isinstance(found, str):
        text = tidy(found)
        return {"true": 1, "false": 0}.get(text.lower(), found) if (number := whole(text)) is None else number
    if isinstance(found, bool) or (isinstance(found, float) and found.is_integer()):
        return int(found)
    return found


def is_error(text: str) -> bool:
    return _SPREADSHEET_ERROR.fullmatch(text) is not None


def fault(value: Found) -> str | None:
    """Why a literal cannot be in an inferred domain."""
    if isinstance(value, str) and _DATE.fullmatch(value):
        return "which looks like a date; write dates as 2025-01-31, or number the days"
    if isinstance(value, float) or (isinstance(value, str) and is_number(value)):
        return "which is not a plain whole number; scale the values, and write no thousands separator"
    if isinstance(value, str) and is_error(value):
        return "which is a spreadsheet's error; correct it"
    return None


class Matcher:
    """Finds the member of a domain that a value spells."""

    def __init__(self, domain: Sequence[Value], form: str = "") -> None:
        self._members = domain if isinstance(domain, range) else set(domain)
        names = [] if isinstance(domain, range) else [value for value in domain if isinstance(value, str)]
        keys = Counter(map(fold, names))
        self._names = {fold(name): name for name in names if keys[fold(name)] == 1}
        self.complaint = f"which is not in its domain {show_domain(domain, form)}"

    def __call__(self, found: Found) -> Value | None:
        if isinstance(found, str) and not isinstance(self._members, range) and found in self._members:
            return found
        value = literal(found)
        if isinstance(value, int) and value in self._members:
            return value
        return self._names.get(fold(str(found)))


def infer_domains(seen: Mapping[str, tuple[Counter[Value], set[Value]]]) -> dict[str, Sequence[Value]]:
    """A domain for each variable, from its values in tables, whose case may vary, and in JSON.

    Numbers span from the least to the greatest. Variables that have a name in common among their values
    share a domain, and so do variables that differ only in their numbering, such as x1 and x2.
    """
    typed = {variable: counts for variable, (counts, _) in seen.items()}
    exact = {variable: values for variable, (_, values) in seen.items()}
    spelled: Counter[Value] = Counter()
    for counts in typed.values():
        spelled.update(counts)
    spellings: dict[str, str] = {}
    for name in sorted(
        (v for v in spelled if isinstance(v, str)), key=lambda v: (spelled[v], v.istitle(), -len(ascii(v)), v)
    ):
        spellings[fold(name)] = name
    in_json = sorted(value for values in exact.values() for value in values if isinstance(value, str))
    spellings |= {fold(name): name for name in in_json}
    values = {
        variable: {
            spellings[fold(v)] if isinstance(v, str) and v not in exact[variable] else v for v in counts
        }
        | exact[variable]
        for variable, counts in typed.items()
    }
    graph: nx.Graph[tuple[str, str]] = nx.Graph()
    for variable, own in values.items():
        if not own:
            raise InputError(f"no example has a value for {variable}; state its domain in a problem file")
        names = [("name", value) for value in own if isinstance(value, str)]
        family = ("named" if names else "numeric", re.sub(r"\d+", "0", variable))
        graph.add_edges_from((("variable", variable), link) for link in [family, *names])
    domains: dict[str, Sequence[Value]] = {}
    for component in nx.connected_components(graph):
        members = [name for kind, name in component if kind == "variable"]
        domains |= dict.fromkeys(members, _spanning(set().union(*(values[name] for name in members))))
    return domains


def _spanning(values: set[Value]) -> Sequence[Value]:
    numbers = sorted(value for value in values if isinstance(value, int))
    names = sorted((value for value in values if isinstance(value, str)), key=lambda name: (fold(name), name))
    return [*numbers, *names] if names else range(numbers[0], numbers[-1] + 1)

"""An instance's data: numbers and texts, in lists and records."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError


def check_items(count: int) -> None:
    """Refuse data of so many items, if that is past the limit."""
    if count > limits.DATA_ITEMS:
        advice = "leave out what no rule uses"
        raise InputError(f"the data is past the limit of {limits.DATA_ITEMS:,} items; {advice}")


def checked_data(
    data: Mapping[str, Any] | None, variables: Collection[str], read: Callable[[str], object] = str
) -> dict[str, Any]:
    """A copy made of plain lists, dicts, whole numbers and texts. `read` gives what a text stands for."""
    if data is None:
        return {}
    if not isinstance(data, Mapping):
        raise InputError(f"data must map names to values, not be a {type(data).__name__}")
    for name in data:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a name in the data must be text that is not empty, not {name!r}")
        if name in variables:
            raise InputError(f"{name} is the name of both a variable and data; rename one")
    counted = 0

    def plain(value: Any, place: str, depth: int) -> Any:
        nonlocal counted
        counted += 1
        check_items(counted + _least_items(value))
        if depth > limits.AXES:
            raise InputError(f"data {place[:60]} is nested deeper than the limit of {limits.AXES}")
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            return {str(key): plain(item, f"{place}[{key!r}]", depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple | range | set | frozenset):
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            return [plain(item, f"{place}[{index}]", depth + 1) for index, item in enumerate(items)]
        value = read(value) if isinstance(value, str) else value
        return value if isinstance(value, str) else _whole(value, place)

    return {name: plain(value, name, 0) for name, value in data.items()}


def _least_items(value: object) -> int:
    """How many items a value is known to hold before any of them is copied."""
    if isinstance(value, np.ndarray):
        return value.size
    return len(value[: limits.DATA_ITEMS]) if isinstance(value, list | tuple | range) else 0


def _whole(value: object, place: str) -> int:
    if value is None:
        raise InputError(f"data {place} has no value; give one, or leave it out")
    if not (isinstance(value, int) or (isinstance(value, float) and value.is_integer())):
        raise InputError(
            f"data {place} is {repr(value)[:40]}, which is neither a whole number nor a text; scale fractions"
        )
    if abs(value) > limits.INTEGER:
        raise InputError(f"data {place} is past the limit of ±{limits.INTEGER:,}; use larger units")
    return int(value)

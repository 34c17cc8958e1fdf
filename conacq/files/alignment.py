"""Line up the variables of several batches, whatever the case and the order of their names and headings."""

from collections.abc import Iterable, Sequence

import numpy as np

from conacq.errors import InputError
from conacq.files.batches import Array, Batch, Objects, show_shape
from conacq.files.options import Options
from conacq.files.schema import VariableRecord
from conacq.files.spelling import fold, weekday, whole
from conacq.files.storage import at


def align(batches: Sequence[Batch], options: Options, closed: bool) -> dict[str, Array]:
    """Each variable's values in all the examples. If `closed`, only stated variables may occur."""
    names = list(options.stated)
    if not closed:
        names += [name for name in batches[0].arrays if not options.find(name)]
    folded = {fold(name): name for name in names}
    parts: dict[str, list[tuple[str, Array]]] = {name: [] for name in names}
    for batch in batches:
        found = {name if name in parts else folded.get(fold(name)): name for name in batch.arrays}
        with at(batch.place):
            if missing := [name for name in names if name not in found]:
                raise InputError(f"it has no values for {missing[0]!r}; it has {_listed(list(batch.arrays))}")
            if len(batch.arrays) > len(names):
                extra = next(name for name in batch.arrays if name not in map(found.get, names))
                raise InputError(f"{extra[:40]!r} is not a variable; the variables are {_listed(names)}")
        for name in names:
            parts[name].append((batch.place, batch.arrays[found[name]]))
    return {name: _joined(name, parts[name], options.stated.get(name, VariableRecord())) for name in names}


def _listed(texts: Sequence[str]) -> str:
    first = ", ".join(repr(text[:40]) for text in texts[:8])
    return f"{first}, ..." if len(texts) > 8 else first


def _joined(name: str, parts: Sequence[tuple[str, Array]], stated: VariableRecord) -> Array:
    first_place, first = parts[0]
    shape = first.shape if stated.axes is None else stated.axes
    for place, array in parts:
        if array.shape != shape:
            where = f"in {first_place}" if stated.axes is None else "in the problem"
            hint = "; hide a sheet that holds no example" if ", sheet " in place else ""
            raise InputError(
                f"{place}: {name} is {show_shape(array.shape)}, but {show_shape(shape)} {where}{hint}"
            )
    given = [tuple(map(str, axis or ())) for axis in stated.headings or [None] * len(shape)]
    if len(given) != len(shape) or any(len(g) not in (0, n) for g, n in zip(given, shape, strict=True)):
        raise InputError(
            f"{first_place}: {name} is {show_shape(shape)}, which its headings in the problem are not"
        )
    headings = [
        given[axis] or next(filter(None, (array.along(axis) for _, array in parts)), None)
        for axis in range(len(shape))
    ]
    keys = [heading_places(axis or ()) for axis in headings]
    orders: dict[object, list[int] | None] = {}
    values: list[Objects] = []
    for place, array in parts:
        values.append(array.values)
        for axis in range(len(shape)):
            if own := array.along(axis):
                if (axis, own) not in orders:
                    with at(place):
                        orders[axis, own] = _order(own, keys, axis)
                if (order := orders[axis, own]) is not None:
                    values[-1] = values[-1].take(order, axis + 1)
                elif not given[axis]:
                    headings[axis] = None
    return Array(np.concatenate(values), tuple(headings))


def heading_places(headings: Sequence[str]) -> dict[str, int]:
    """Weekdays count as written out, with the number that a fortnight's second Monday has."""
    words = [fold(text).partition(" ") for text in headings]
    days = [f"{day}{space}{rest}" for first, space, rest in words if (day := weekday(first))]
    return {key: k for k, key in enumerate(days if len(set(days)) == len(headings) else map(fold, headings))}


def _are_dated(headings: Iterable[str]) -> bool:
    return all(any(map(str.isdigit, text)) for text in headings)


def _order(own: Sequence[str], keys: Sequence[dict[str, int]], axis: int) -> list[int] | None:
    """Where each expected heading stands among `own`. None if they are another week's dates, or the like."""
    places = heading_places(own)
    if places.keys() == keys[axis].keys():
        return [places[key] for key in keys[axis]] if len(places) == len(own) else list(range(len(own)))
    if places.keys().isdisjoint(keys[axis]):
        if any(places.keys() == other.keys() for other in keys):
            raise InputError("its rows and columns are the other way round; transpose it")
        if _are_dated(own) or _are_dated(keys[axis]):
            return None
    if None not in map(whole, [*places, *keys[axis]]):
        return None
    new = [own[k] for key, k in places.items() if key not in keys[axis] and weekday(key) not in keys[axis]]
    raise InputError(
        f"its heading {_listed(new or own)} is not among {_listed(list(keys[axis]))}; use the same headings"
    )

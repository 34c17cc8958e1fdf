"""What a part of a formula is on each turn of the loops around it.

A value has one row for each turn. It is an array of numbers or texts, a term whose leaves hold arrays, a
`Lists`, or a dict of values for the fields of a record or the places of a tuple. A plain number or text
stands for all the rows. Items of data that are not alike stay in a Python list until like ones are taken.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas import arrays
from conacq.formulas.term import Ints, Term

Value = Any
Codes = Mapping[int | str, int]


@dataclass(slots=True)
class Lists:
    """Each row is the `lengths` rows of `items` from `starts` on. `items` has `size` rows.

    `headings` may stand for indices. With a `past`, so many items before the start have negative indices,
    and the first of them stands for all earlier ones.
    """

    starts: Any
    lengths: Any
    items: Value
    size: int
    headings: Sequence[str] = ()
    past: int = 0

    @classmethod
    def of(cls, lengths: Ints, items: Value) -> "Lists":
        """Lists whose items come one after the other."""
        return cls(lengths.cumsum() - lengths, lengths, items, int(lengths.sum()))

    def spread(self, count: int) -> tuple[Ints, Ints, Value]:
        """The items of all the rows, each with its row and its place in the list."""
        rows, places = runs(full(self.lengths, count))
        return rows, places, take(self.items, take(self.starts, rows) + places)

    def at(self, key: Value, count: int, name: str) -> Value:
        """The item of each row at an index or a heading. `name` is what messages call the lists."""
        if not is_single(key):
            raise not_a_key("a list" if isinstance(key, Lists) or 0 in key else "a record", name)
        if isinstance(key, str) or np.asarray(key).dtype == object:
            places = {heading: place for place, heading in enumerate(self.headings)}
            keys = [places.get(each, each) for each in full(key, 1).tolist()]
            if unknown := [each for each in keys if isinstance(each, str)]:
                raise not_a_key(unknown[0], name)
            key = keys[0] if isinstance(key, str) else np.array(keys)
        index = np.maximum(key, -self.past) if self.past else key + (key < 0) * self.lengths
        if np.any(outside := (index < -self.past) | (index >= self.lengths)):
            wrong, length = (full(each, count)[full(outside, count)][0] for each in (key, self.lengths))
            raise InputError(f"index {wrong} is outside {name}, whose axis runs from 0 to {length - 1}")
        rows = plain(self.starts + index)
        return take(self.items, full(rows, count) if isinstance(self.items, Term | dict) else rows)

    def span(self, start: Any, stop: Any, step: Any) -> tuple[Any, Any]:
        """The first index and the length of a slice, as Python has them unless the lists have a past."""
        back = step < 0

        def inside(end: Any, is_far: Any) -> Any:
            if end is None:
                return is_far * self.lengths - back
            end = end if self.past else end + (end < 0) * self.lengths
            return np.minimum(np.maximum(end, -self.past - back), self.lengths - back)

        first = inside(start, back)
        return plain(first), range_length(first, inside(stop, step > 0), step)


def not_a_key(key: object, name: str) -> InputError:
    """The error for an index that something does not have."""
    shown = key if isinstance(key, str) and key[:1].isalpha() and key.isprintable() else repr(key)
    return InputError(f"{shown[:40]} is not an index or a heading of {name}")


def range_length(start: Any, stop: Any, step: Any) -> Any:
    """The length of a `range`, on each row."""
    return plain(np.maximum(-((start - stop) // step), 0))


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For the items of lists of some lengths, the number of the list and the place in it."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]


def full(value: Any, count: int) -> Any:
    """Numbers or texts as an array."""
    if isinstance(value, np.ndarray):
        return value
    return np.full(count, value, dtype=object if isinstance(value, str) else None)


def plain(value: Any) -> Any:
    """A result of numpy, as a Python number if it is for all rows."""
    return value.item() if getattr(value, "ndim", 1) == 0 else value


def is_single(value: Value) -> bool:
    """Whether each row is one number, text or term."""
    return not isinstance(value, Lists | dict | list)


def is_shared(value: Value) -> bool:
    """Whether a value stands for all rows, however many."""
    if isinstance(value, Lists):
        return is_shared(value.starts) and is_shared(value.lengths)
    return all(map(is_shared, value.values())) if isinstance(value, dict) else isinstance(value, int | str)


def take(value: Value, rows: Any) -> Value:
    """Some rows of a value. One row, given as a number, then stands for all, unless it is a term."""
    if isinstance(value, np.ndarray):
        return value.take(rows) if isinstance(rows, np.ndarray) else value.item(rows)
    if isinstance(value, Term):
        return arrays.take(value, rows)
    if isinstance(value, Lists):
        starts, lengths = take(value.starts, rows), take(value.lengths, rows)
        return Lists(starts, lengths, value.items, value.size, value.headings, value.past)
    if isinstance(value, list):
        found = loaded([value[row] for row in np.ravel(rows)], {})
        return found if np.ndim(rows) else take(found, 0)
    return {key: take(part, rows) for key, part in value.items()} if isinstance(value, dict) else value


def loaded(items: list[Any], headings: Mapping[int, Sequence[str]]) -> Value:
    """A value with a row for each item of some data. `headings` has those for lists of each length."""
    types = set(map(type, items))
    if types == {dict} and all(item.keys() == items[0].keys() for item in items):
        return {key: loaded([item[key] for item in items], headings) for key in items[0]}
    if types == {list}:
        lengths = np.array(list(map(len, items)))
        lists = Lists.of(lengths, loaded([part for item in items for part in item], headings))
        lists.headings = () if np.ptp(lengths) else headings.get(int(lengths[0]), ())
        return lists
    if types & {list, dict}:
        return items
    return np.array(items, dtype=object if str in types else np.int64)


def symbolic(value: Value, codes: Codes) -> Term:
    """A single value as a term."""
    if isinstance(value, Term):
        return value
    if not is_single(value):
        raise InputError("several cells stand where one is needed; use AllDifferent, Sum or Count")
    array = np.asarray(value, dtype=object if isinstance(value, str) else None)
    if array.dtype != object:
        return Term("bool" if array.dtype == bool else "int", (), plain(array))
    items = array.ravel().tolist()
    if str not in map(type, items):
        return symbolic(array.astype(np.int64), codes)
    if unknown := [item for item in items if item not in codes]:
        raise InputError(f"{unknown[0]!r} is in no variable's domain")
    return Term("text", (), plain(np.reshape([codes[item] for item in items], array.shape)))


def as_lists(value: Value, count: int, codes: Codes, user: str = "it") -> Lists:
    """A list or a tuple as `Lists`. `user` names what needs them."""
    if isinstance(value, Lists):
        return value
    if not isinstance(value, dict) or str in map(type, value):
        raise InputError(f"{user} needs a list, a range or an array")
    parts = list(value.values())
    if is_shared(value):
        return Lists(0, len(parts), _concatenated(parts, [1] * len(parts), codes), len(parts))
    order = np.arange(count)[:, None] + count * np.arange(len(parts))
    items = take(_concatenated(parts, [count] * len(parts), codes), order.ravel())
    return Lists(len(parts) * np.arange(count), len(parts), items, order.size)


def _concatenated(values: Sequence[Value], counts: Sequence[int], codes: Codes) -> Value:
    """The rows of some values, which have so many rows each."""
    pairs = [(value, count) for value, count in zip(values, counts, strict=True) if count]
    if not pairs:
        return np.zeros(0, dtype=np.int64)
    values, counts = zip(*pairs, strict=True)
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return {key: _concatenated([value[key] for value in values], counts, codes) for key in values[0]}
    if len(values) == 1 and isinstance(values[0], list):
        return values[0]
    if not all(map(is_single, values)):
        lists = [as_lists(value, count, codes, "an item beside a list") for value, count in pairs]
        sizes = [each.size for each in lists]
        starts = _concatenated([each.starts for each in lists], counts, codes)
        starts += np.repeat(np.cumsum(sizes) - sizes, counts)
        lengths = _concatenated([each.lengths for each in lists], counts, codes)
        return Lists(starts, lengths, _concatenated([each.items for each in lists], sizes, codes), sum(sizes))
    if Term not in map(type, values):
        return np.concatenate([full(value, count) for value, count in pairs])
    return _picked([symbolic(value, codes) for value in values], np.array(counts))


def _picked(terms: Sequence[Term], counts: Ints) -> Term:
    """The rows of some terms. Those with one skeleton share a tree."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for place, term in enumerate(terms):
        alike[arrays.skeleton(term)].append(place)
    parts = []
    for own in alike.values():
        tree = arrays.concatenated([terms[place] for place in own], counts[own].tolist())
        parts.append(Term("rows", (tree,), int(counts[own].sum())))
    if len(parts) == 1:
        return parts[0].args[0]
    order = np.concatenate(list(alike.values()))
    starts = (counts[order].cumsum() - counts[order])[order.argsort()]
    rows, places = runs(counts)
    return Term("pick", tuple(parts), starts[rows] + places)


def merged(parts: Sequence[tuple[Ints, Value]], codes: Codes) -> Value:
    """One value from several, each of which is for some of the rows."""
    if len(parts := [(rows, value) for rows, value in parts if len(rows)]) == 1:
        return parts[0][1]
    whole = _concatenated([value for _, value in parts], [len(rows) for rows, _ in parts], codes)
    return take(whole, np.concatenate([rows for rows, _ in parts]).argsort())


def by_length(lists: Sequence[Lists], count: int) -> Iterator[tuple[Ints, list[Ints]]]:
    """The rows in sets whose lists are alike in length, and for each of `lists` the rows of their items."""
    lengths = np.array([full(each.lengths, count) for each in lists]).T
    left = np.arange(count)
    while len(left):
        shape = lengths[left[0]]
        is_alike = (lengths[left] == shape).all(axis=1)
        rows, left = left[is_alike], left[~is_alike]
        starts = (full(each.starts, count)[rows] for each in lists)
        yield rows, [own + np.arange(length)[:, None] for own, length in zip(starts, shape, strict=True)]

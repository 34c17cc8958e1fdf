"""What a part of a formula is on each turn of the loops around it.

A value has one row for each turn. It is an array of numbers or texts, a term whose leaves hold arrays, a
`Lists`, or a dict of values for the fields of a record or the places of a tuple. A plain number or text
stands for all the rows.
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


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For the items of lists of some lengths, the number of the list and the place in it."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]


def full(value: Any, count: int) -> Any:
    """Numbers or texts as an array."""
    if isinstance(value, np.ndarray):
        return value
    return np.full(count, value, dtype=object if isinstance(value, str) else None)


def is_single(value: Value) -> bool:
    """Whether each row is one number, text or term."""
    return not isinstance(value, Lists | dict)


def take(value: Value, rows: Any) -> Value:
    """Some rows of a value. One row, given as a number, then stands for all, unless it is a term."""
    if isinstance(value, np.ndarray):
        return value.take(rows) if isinstance(rows, np.ndarray) else value.item(rows)
    if isinstance(value, Term):
        return arrays.take(value, rows)
    if isinstance(value, Lists):
        starts, lengths = take(value.starts, rows), take(value.lengths, rows)
        return Lists(starts, lengths, value.items, value.size, value.headings, value.past)
    return {key: take(part, rows) for key, part in value.items()} if isinstance(value, dict) else value


def loaded(items: Sequence[Any], headings: Mapping[int, Sequence[str]]) -> Value:
    """A value with a row for each item of some data. `headings` has those for lists of each length."""
    if all(isinstance(item, dict) for item in items) and items:
        shared = [key for key in items[0] if all(key in item for item in items)]
        return {key: loaded([item[key] for item in items], headings) for key in shared}
    if all(isinstance(item, list) for item in items) and items:
        lengths, inner = np.array(list(map(len, items))), [part for item in items for part in item]
        if len(set(map(_depth, inner))) > 1 and not np.ptp(lengths):
            return {place: loaded([item[place] for item in items], headings) for place in range(lengths[0])}
        lists = Lists.of(lengths, loaded(inner, headings))
        lists.headings = () if np.ptp(lengths) else headings.get(int(lengths[0]), ())
        return lists
    if any(isinstance(item, list | dict) for item in items):
        raise InputError("the items of its data are not alike")
    return np.array(items, dtype=object if any(isinstance(item, str) for item in items) else np.int64)


def _depth(item: object) -> type:
    return type(item) if isinstance(item, list | dict) else int


def symbolic(value: Value, codes: Codes) -> Term:
    """A single value as a term."""
    if isinstance(value, Term):
        return value
    if not is_single(value):
        raise InputError("several cells stand where one is needed; use AllDifferent, Sum or Count")
    if isinstance(value, str):
        if value not in codes:
            raise InputError(f"{value!r} is in no variable's domain")
        return Term("text", (), codes[value])
    array = np.asarray(value)
    if array.dtype != object:
        return Term("bool" if array.dtype == bool else "int", (), value if array.ndim else array.item())
    items = array.ravel().tolist()
    known = {item: symbolic(item, codes) for item in set(items)}
    ops = {term.op for term in known.values()}
    coded = np.array([known[item].value for item in items], dtype=np.int64)
    if len(ops) < 2:
        return Term(ops.pop() if ops else "int", (), coded.reshape(array.shape))
    parts = tuple(Term("rows", (Term(op, (), coded),), len(items)) for op in ("int", "text"))
    places = [place + len(items) * isinstance(item, str) for place, item in enumerate(items)]
    return Term("pick", parts, np.reshape(places, array.shape))


def as_lists(value: Value, count: int, codes: Codes, user: str = "it") -> Lists:
    """A list or a tuple as `Lists`. `user` names what needs them."""
    if isinstance(value, Lists):
        return value
    if not isinstance(value, dict) or any(isinstance(key, str) for key in value):
        raise InputError(f"{user} needs a list, a range or an array")
    parts = list(value.values())
    if all(map(is_shared, parts)):
        return Lists(0, len(parts), concatenated(parts, [1] * len(parts), codes), len(parts))
    order = np.arange(count)[:, None] + count * np.arange(len(parts))
    items = take(concatenated(parts, [count] * len(parts), codes), order.ravel())
    return Lists(len(parts) * np.arange(count), len(parts), items, order.size)


def is_shared(value: Value) -> bool:
    """Whether a value stands for all rows, however many."""
    if isinstance(value, Lists):
        return is_shared(value.starts) and is_shared(value.lengths)
    return all(map(is_shared, value.values())) if isinstance(value, dict) else isinstance(value, int | str)


def concatenated(values: Sequence[Value], counts: Sequence[int], codes: Codes) -> Value:
    """The rows of some values, which have so many rows each."""
    pairs = [pair for pair in zip(values, counts, strict=True) if pair[1]]
    if not pairs:
        return np.zeros(0, dtype=np.int64)
    values, counts = zip(*pairs, strict=True)
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return {key: concatenated([value[key] for value in values], counts, codes) for key in values[0]}
    if not all(map(is_single, values)):
        lists = [as_lists(value, count, codes, "an item beside a list") for value, count in pairs]
        offsets = np.cumsum([0, *(each.size for each in lists)]).tolist()
        return Lists(
            concatenated([each.starts + k for each, k in zip(lists, offsets, strict=False)], counts, codes),
            concatenated([each.lengths for each in lists], counts, codes),
            concatenated([each.items for each in lists], [each.size for each in lists], codes),
            offsets[-1],
        )
    if not any(isinstance(value, Term) for value in values):
        return np.concatenate([full(*pair) for pair in pairs])
    return _concatenated_terms([symbolic(value, codes) for value in values], counts)


def _concatenated_terms(terms: Sequence[Term], counts: Sequence[int]) -> Term:
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for place, term in enumerate(terms):
        alike[arrays.skeleton(term)].append(place)
    if len(alike) == 1:
        return arrays.concatenated(terms, counts)
    parts, firsts, start = [], np.zeros(len(terms), dtype=np.int64), 0
    for places in alike.values():
        own = np.array([counts[place] for place in places])
        parts.append(
            Term("rows", (arrays.concatenated([terms[k] for k in places], own.tolist()),), int(own.sum()))
        )
        firsts[places], start = start + own.cumsum() - own, start + own.sum()
    rows, within = runs(np.array(counts))
    return Term("pick", tuple(parts), firsts[rows] + within)


def merged(parts: Sequence[tuple[Ints, Value]], codes: Codes) -> Value:
    """One value from several, each of which is for some of the rows."""
    if len(parts := [part for part in parts if len(part[0])]) == 1:
        return parts[0][1]
    whole = concatenated([value for _, value in parts], [len(rows) for rows, _ in parts], codes)
    return take(
        whole, np.argsort(np.concatenate([np.zeros(0, dtype=np.int64), *(rows for rows, _ in parts)]))
    )


def by_length(lists: Sequence[Lists], count: int) -> Iterator[tuple[Ints, list[Ints]]]:
    """The rows in sets whose lists are alike in length, and for each of `lists` the rows of their items."""
    lengths = np.array([full(each.lengths, count) for each in lists]).T
    uniform = bool((lengths == lengths[0]).all())
    for shape in lengths[:1] if uniform else np.unique(lengths, axis=0):
        rows = np.arange(count) if uniform else np.flatnonzero((lengths == shape).all(axis=1))
        starts = (full(each.starts, count)[rows] for each in lists)
        yield rows, [own + np.arange(length)[:, None] for own, length in zip(starts, shape, strict=True)]

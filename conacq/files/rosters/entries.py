"""Decide whether the cells of some tables hold names, codes or marks, and split each into its entries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from conacq.errors import InputError
from conacq.files.rosters.codes import LEAVE, MARKS
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.tables import Table
from conacq.files.rosters.words import PEOPLE, SEPARATOR, is_name, is_nobody, likeness_to_shifts, role
from conacq.files.spelling import fold, is_error
from conacq.rosters.roster import Cells

Entry = tuple[str, str]  # a name or a code, and the duty that is typed beside a name

_NO_COMMA = re.compile(r" ?[/;+&\n] ?| (?:and|und|et|en|och|og|y|e) ")
_TIMES = r"\d[\d:.]*(?: ?[ap]m?)? ?[-–] ?\d[\d:.]*(?: ?[ap]m?)?"
_ANNOTATED = [
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?P<name>.+?) ?\((?P<note>.+)\)",
        rf"(?P<name>\D+?)[ :,-]+(?P<note>{_TIMES})",
        rf"(?P<note>{_TIMES})[ :,-]+(?P<name>\D+)",
        r"(?P<note>[^:]+): ?(?P<name>\D+)",
        r"(?P<name>.+?)(?P<note>) ?\*+",
    )
]
_CLOSE = 0.15  # evidence below which neither reading is preferred


def cells_of(tables: Sequence[Table], hints: Hints) -> Cells:
    """What the headings or the known words show, or else the reading for which there is more evidence."""
    first, lines = tables[0], [line for table in tables for line in table.lines]
    texts, heads = {text for line in lines for text in line.filled}, {line.head for line in lines} - {""}
    sides = set(map(fold, heads))
    if not first.key or (first.grid.flipped and any(role(head) in ("person", "job") for head in heads)):
        return "names"
    if _are_flags(first, set(map(fold, texts)), sides, hints):
        return "flags"
    if hints.cells:
        return hints.cells
    items = {item for text in texts for item in SEPARATOR.split(text) if fold(item) not in hints.off_words}
    known = len(sides & hints.codes) - len(sides & hints.people)
    if known := known or sum((fold(item) in hints.people) - (fold(item) in hints.codes) for item in items):
        return "names" if known > 0 else "codes"
    held = [
        (fold(line.head), table.block.days[place][0], fold(text))
        for table in tables
        for line in table.lines
        for place, text in line.texts.items()
        if fold(text) not in hints.off_words
    ]
    days = {days[0] for table in tables for days in table.block.days.values()}
    by_head, by_text = Counter((a, day) for a, day, _ in held), Counter((b, day) for _, day, b in held)
    title = role(first.title(first.key[0]))
    evidence = (  # for names in the cells
        2 * ((title == "shift") - (title in PEOPLE))
        + 2 * (likeness_to_shifts(heads) - likeness_to_shifts(items))
        + 3 * (_irregularity(by_text, days) - _irregularity(by_head, days))
        - 2 * (1 - len(by_text) / max(len(held), 1))
        + 0.6 * (len(items) - len(heads)) / max(len(items), len(heads))
        + any(LEAVE.search(head) or head in hints.off_words for head in sides)
        - any(LEAVE.search(text) or text in ("off", "al", "a/l") for text in map(fold, texts))
    )
    if abs(evidence) < _CLOSE and first.block.date_format and len(days) > 3:
        head, item = min(heads)[:40], min(items, default="")[:40]
        raise InputError(
            f"{first.grid.sheet.place}: is {head!r} a person, or is {item!r}? "
            "Give --cells codes if the headings are people, or --cells names if the cells are"
        )
    return "names" if evidence > 0 else "codes"


def _are_flags(table: Table, marks: set[str], heads: set[str], hints: Hints) -> bool:
    """Whether the cells say yes or no, by their folded texts and the folded headings of their lines."""
    if not marks <= MARKS.keys() or marks & hints.codes or hints.cells == "codes":
        return False
    are_fields = any(role(text) for line in table.fields.values() for text in line.filled)
    has_parts = table.fields.keys() & {"part", "shift", "time"} and not are_fields
    is_answered = len({MARKS[mark] for mark in marks}) == 2 and marks != {"x", "n"}
    return bool(has_parts and (marks or heads & hints.people)) or is_answered or marks == {"1"}


def _irregularity(cover: Counter[tuple[str, int]], days: set[int]) -> float:
    """The share of days on which a duty does not have its usual number of people, weighted by its size."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    sizes = Counter[str]()
    for (duty, _), count in cover.items():
        counts[duty][count] += 1
        sizes[duty] += count
    uneven = sum(sizes[duty] * (1 - max(own.values()) / len(days)) for duty, own in counts.items())
    return uneven / max(sizes.total(), 1)


class Splitter:
    """Splits the `texts` of a roster's cells, and finds what usually stands between two entries."""

    def __init__(self, texts: Iterable[str], cells: Cells, hints: Hints) -> None:
        self._counts, self._cells, self._hints = Counter(texts), cells, hints
        self._are_names = cells in ("names", "list")
        self._known = hints.people if self._are_names else hints.codes
        self._alone = self._known | set(map(fold, self._counts))
        self._whole = self._known | _with_commas(self._counts)
        self._items = {text: self._split(text) for text in self._counts}
        self._seen = Counter[str]()
        separators = Counter[str]()
        for text, items in self._items.items():
            self._seen.update(dict.fromkeys(map(fold, items), self._counts[text]))
            if len(items) > 1:
                separators[(_NO_COMMA.findall(text) or SEPARATOR.findall(text))[0]] += self._counts[text]
        self.separator = max(separators, key=separators.__getitem__, default="")

    def _split(self, text: str) -> list[str]:
        if self._are_names and (lines := re.findall(r"^([^\d:\n]+): ?(.+)$", text, re.MULTILINE)):
            return [f"{duty}: {name}" for duty, names in lines for name in self._split(names)]
        pieces = filter(None, _NO_COMMA.split(text))
        items = [item for each in pieces for item in ([each] if fold(each) in self._whole else _halves(each))]
        # A code such as A/L is one code, unless A and L are codes too.
        is_code = not self._are_names and not self._alone >= set(map(fold, items))
        is_one = fold(text) in self._known or is_error(text) or is_code or not items or role(text) == "nobody"
        return [" ".join(text.split())] if is_one else items

    def entries(self, text: str, has_duty: bool) -> list[Entry]:
        """What a cell holds. A remark beside an entry is its duty, unless the headings give it one."""
        if self._cells == "flags":
            return [(text, "")] if MARKS.get(fold(text)) else []
        found = [self._entry(item, has_duty) for item in self._items[text] if item]
        return [(name, note) for name, note in found if self._is_entry(name)]

    def _entry(self, item: str, has_duty: bool) -> Entry:
        if fold(item) not in self._known:
            for match in filter(None, (form.fullmatch(item) for form in _ANNOTATED)):
                name = fold(match["name"])
                is_remark = name in self._known or self._seen[name] > self._seen[fold(item)]
                if is_remark or (self._are_names and (not has_duty or not item.endswith(")"))):
                    return match["name"], "" if has_duty or not self._are_names else match["note"]
        return item, ""

    def _is_entry(self, name: str) -> bool:
        word = fold(name)
        if word in self._known or is_error(name):
            return True
        if not self._are_names:
            return role(name) != "nobody" and name.strip("?") != ""
        is_prose = (not is_name(name) or word.startswith(("no ", "closed"))) and "@" not in name
        return not (word in self._hints.off_words or is_nobody(name) or (is_prose and self._seen[word] < 3))


def _halves(text: str) -> list[str]:
    return list(filter(None, SEPARATOR.split(text)))


def _with_commas(texts: Counter[str]) -> set[str]:
    """The folded names that have the surname first, so that their comma does not stand between two people.

    Either all have one and keep their halves, or people are parted otherwise and the halves are nobody's.
    """
    names = {fold(name) for text in texts for name in _NO_COMMA.split(text) if len(name) > 1}
    found = {name for name in names if name.count(",") == 1 and not all(" " in k for k in _halves(name))}
    halves = {half for name in names for half in _halves(name)}
    if found == names and 2 < len(names) < min((texts.total() - texts[""]) / 2, len(halves) / 1.5):
        return found
    parted = any(map(_NO_COMMA.search, texts))
    return {name for name in found if parted and names.isdisjoint(_halves(name))}

"""The words of rosters: usual headings, ways to write a day off, and times of day."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from conacq.files.spelling import fold, letters

Times = tuple[int, int]  # a start and an end, in minutes from the first midnight

DAY = 24 * 60
ANY_DUTY = "Duty"  # the code where a sheet names none
OFF_WORDS = frozenset(
    {"", "0", "-", "--", "–", "—", "/", "."}
    | {"off", "day off", "rest", "rest day", "none", "free", "closed", "bank holiday"}
    | {"frei", "repos", "libre", "descanso", "riposo", "folga", "vrij", "ledig", "fri", "休"}
)
PEOPLE = ("person", "surname", "job")  # the roles of headings that name people
FIELDS = ("shift", "time", "start", "end")  # the roles of those that tell a duty
SEPARATOR = re.compile(r" ?[/,;+&\n] ?| (?:and|und|et|en|och|og|y|e) ")

_HEADINGS = {
    "person": "name names person people staff employee employees worker who member assignee user resource "
    "fullname staffname employeename staffmember teammember assignedto employeeid staffid firstname "
    "forename volunteer volunteers mitarbeiter vorname nom prénom nombre empleado nome naam namn "
    "navn 氏名 名前",
    "surname": "lastname surname familyname nachname apellido apellidos cognome achternaam",
    "job": "nurse doctor agent engineer",
    "shift": "shift shifts role duty code post task slot station assignment shiftcode shifttype shiftname "
    "shiftid session position job schicht dienst poste turno",
    "time": "time times shifttime shifttimes zeit uhrzeit horaire horario",
    "date": "date day shiftdate workdate dutydate week weekstarting weekcommencing weekof weekbeginning "
    "dates datum tag jour fecha día dia data giorno",
    "start": "start from begin begins starts starttime startdate shiftstart in timein von beginn début "
    "inicio entrada weekstart datefrom",
    "end": "end to until finish ends endtime enddate shiftend out timeout bis ende fin salida weekending "
    "finishtime dateto",
    "hours": "hours hrs length duration paidhours break std stunden heures horas",
    "remark": "id rowid note notes remark remarks comment comments event events occasion theme topic title "
    "info location venue address email mail phone tel telephone mobile contact weekno weeknumber wk kw month "
    "year weekday dayofweek bemerkung bemerkungen notizen remarques observaciones notas",
    "nobody": "vacant vacancy vacancies tbc tbd tba unfilled unassigned uncovered openshift openshifts "
    "nobody na noone gap cancelled canceled nn offen",
}
_ROLES = {word: role for role, words in _HEADINGS.items() for word in words.split()}
_SHIFT = re.compile(
    r"\b(?:early|late|night|day|morning|afternoon|evening|am|pm|primary|secondary|backup|call|shift|duty|open"
    r"|close|lunch|mid|weekend|früh|spät|nacht|matin|soir|nuit|mañana|tarde|noche)(?:s|dienst|schicht)?\b"
)
_TIME = r"(\d\d?)(?:[:.h]?(\d\d)|h)?(?::00)? ?(?:([ap])m?)?"


def role(heading: str) -> str:
    """What a heading calls its line, such as "person", "shift" or "remark", or else nothing."""
    return _ROLES.get(letters(heading).rstrip("0123456789"), "")


def is_nobody(text: str) -> bool:
    """Whether a text stands where a person has yet to be found, as ``TBC`` does."""
    return role(text) == "nobody" or not letters(text)


def is_name(text: str) -> bool:
    """Whether a text could name a person or a duty, unlike a sentence, a number or an address."""
    is_short = len(text.split()) < 5 and not re.search(r"[=@?!]|:(?!\d\d).", text[1:])
    return bool(time_range(text)) or (is_short and any(map(str.isalpha, text)))


def likeness_to_shifts(texts: Iterable[str]) -> float:
    """From 0 to 1. Short capitals count for half, since they may be a person's initials."""
    scores = [
        1.0 if _SHIFT.search(fold(text)) or time_range(text) else 0.5 * (len(text) < 4 and text.isupper())
        for text in texts
    ]
    return sum(scores) / max(len(scores), 1)


def minutes(text: str) -> int | None:
    """The time of day in ``06:00``, ``0600``, ``6`` or ``6pm``."""
    if not (match := re.fullmatch(_TIME, text.casefold())):
        return None
    hour, minute = int(match[1]), int(match[2] or 0)
    if match[3]:
        hour = hour % 12 + (12 if match[3] == "p" else 0)
    return 60 * hour + minute if minute < 60 and 60 * hour + minute <= DAY else None


def span(start: int, end: int) -> Times:
    """A shift that ends no later than it starts ends on the next day."""
    return start, end if end > start else end + DAY


def time_range(code: str) -> Times | None:
    """The minutes in a code such as ``22:00-06:00``, or ``06:00-06:00+6`` for one that ends six days on."""
    if not (match := re.fullmatch(r"(\d.*?) ?(?:[-–—~]|to|bis) ?(\d.*?)(?:\+(\d{1,3}))?", code)):
        return None
    start, end = minutes(match[1]), minutes(match[2])
    if start is None or end is None:
        return None
    if match[3]:
        return start, end + DAY * int(match[3])
    if ":" not in code and not re.search("[ap]", code.casefold()) and end < start <= DAY // 2:
        return start, end + DAY // 2  # Nine to five ends in the afternoon.
    return span(start, end)


def clock(time: int) -> str:
    """Minutes as a time of day, such as ``06:00``."""
    return f"{time % DAY // 60:02}:{time % 60:02}"


def range_name(start: int, end: int) -> str:
    """The code that `time_range` reads as these minutes."""
    return f"{clock(start)}-{clock(end)}" + (f"+{end // DAY}" if end - start > DAY else "")


def spellings(texts: Iterable[str], known: Iterable[str] = ()) -> Mapping[str, str]:
    """For each text in order, the `known` or else the commonest of those that are read alike."""
    counts = Counter(texts)
    rising = sorted(counts, key=lambda text: (counts[text], not text.islower(), text.istitle()))
    usual = {fold(text): text for text in [*rising, *known]}
    return {text: usual[fold(text)] for text in counts}

"""Dates, times and durations as whole numbers, so that rules can order them and measure between them.

A format is that of `strftime`, or one such as ``h:mm`` for a time of day or a duration. A number counts the
smallest unit in its format: days or minutes from the start of 1970, or minutes or seconds on a clock.
"""

import re
from datetime import datetime, timedelta

CLOCKS = ("h:mm", "hh:mm", "h:mm:ss", "hh:mm:ss")

_EPOCH = datetime(1970, 1, 1)
_CLOCK = re.compile(r"(-?)([0-9]{1,7}):([0-5][0-9])(?::([0-5][0-9]))?")


def as_clock(number: int, form: str) -> str:
    """So many minutes or seconds in one of the `CLOCKS`."""
    rest, seconds = divmod(abs(number), 60) if form.endswith("ss") else (abs(number), None)
    text = f"{'-' if number < 0 else ''}{rest // 60:0{form.count('h')}}:{rest % 60:02}"
    return text if seconds is None else f"{text}:{seconds:02}"


def as_moment(number: int, form: str) -> str:
    """The text of a number in any format."""
    return as_clock(number, form) if form in CLOCKS else (_EPOCH + number * _unit(form)).strftime(form)


def moment_number(text: str, form: str) -> int | None:
    """The number of a text in this format or in ISO's, or None if it is neither or has a finer unit."""
    if form in CLOCKS:
        if not (match := _CLOCK.fullmatch(text)):
            return None
        seconds = 3600 * int(match[2]) + 60 * int(match[3]) + int(match[4] or 0)
        number, left = divmod(-seconds if match[1] else seconds, 1 if form.endswith("ss") else 60)
        return None if left else number
    try:
        iso = re.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T][\d:]+)?", text)
        moment = datetime.fromisoformat(text) if iso else datetime.strptime(text, form)
        number, rest = divmod(moment.replace(tzinfo=None) - _EPOCH, _unit(form))
    except (ValueError, re.error):
        return None
    return None if rest else number


def _unit(form: str) -> timedelta:
    return timedelta(minutes=1) if "%M" in form else timedelta(days=1)

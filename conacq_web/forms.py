"""What a request has sent, and what a step answers."""

from datetime import date
from typing import Any

from starlette.datastructures import FormData
from starlette.responses import Response

from conacq import InputError

Shown = dict[str, Any] | Response  # the values for a page's template, or an answer
Outcome = Response | str | None  # an answer, the next page, or None for the same page


class Form:
    """The fields of a form or a query. One that is missing is empty."""

    def __init__(self, data: FormData, file: tuple[str, bytes] | None = None) -> None:
        self._data, self._file, self.is_too_large = data, file, False

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        """The texts of a field that is repeated."""
        return [text for text in self._data.getlist(name) if isinstance(text, str)]

    def number(self, name: str) -> int:
        """A field that holds a whole number."""
        if not (self[name].isdecimal() and len(self[name]) < 7):
            raise InputError("Type a whole number.")
        return int(self[name])

    def date(self, name: str) -> date:
        """A field that holds a date."""
        try:
            return date.fromisoformat(self[name])
        except ValueError:
            raise InputError("Choose a date.") from None

    @property
    def file(self) -> tuple[str, bytes]:
        """The name and the content of the file that was sent."""
        if not self._file or not self._file[0]:
            raise InputError("Choose a file first.")
        return self._file

"""What a request has sent, and what a step answers."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from conacq import InputError

Shown = dict[str, Any] | Response  # the values for a page's template, or an answer
Outcome = Response | str | None  # an answer, the next page, or None for the same page

_MOST_BYTES = 20 * 2**20


@dataclass
class Form:
    """The fields of a form or a query. One that is missing is empty."""

    _data: ImmutableMultiDict[str, Any]
    _file: tuple[str, bytes] = ("", b"")
    _is_too_large: bool = False

    @classmethod
    async def of(cls, request: Request) -> Self:
        """That of a request. Of one that is too large, nothing is kept."""
        if request.method != "POST":
            return cls(request.query_params)
        if not 0 <= int(request.headers.get("content-length", -1)) <= _MOST_BYTES:
            async for _ in request.stream():  # A browser shows no answer until it has sent all.
                pass
            return cls(FormData(), _is_too_large=True)
        async with request.form(max_fields=6000) as data:
            if isinstance(file := data.get("file"), UploadFile):
                return cls(data, (file.filename or "", await file.read()))
            return cls(data)

    def check_size(self) -> None:
        """Refuse a request that was too large."""
        if self._is_too_large:
            advice = "Delete the sheets or pictures that are no roster."
            raise InputError(f"That file is larger than {_MOST_BYTES // 2**20} MB. {advice}")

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
        if not self._file[0]:
            raise InputError("Choose a file first.")
        return self._file

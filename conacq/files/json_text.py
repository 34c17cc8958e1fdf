"""Parse JSON, with errors that name the line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from conacq.errors import InputError

_NEXT = re.compile(r"\S")


def json_values(text: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """The values that follow one another in a text, each with the number of the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, end = first_line, 0, 0
    while found := _NEXT.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"line {line}, column {error.colno}: not JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"line {line}: the JSON is nested too deeply; flatten it") from None
        except InputError as error:
            raise InputError(f"from line {line}: {error}") from None
        except ValueError:
            raise InputError(f"from line {line}: a number has too many digits") from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"an object has the key {key!r} twice")
    return members

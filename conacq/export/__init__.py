"""A model in the languages of other solvers, with the same solutions."""

from typing import TYPE_CHECKING

from conacq.errors import InputError
from conacq.export import cpmpy_text, minizinc, ortools_text, xcsp3

if TYPE_CHECKING:
    from conacq.model import Model

_WRITERS = {
    "minizinc": minizinc.write,
    "cpmpy": cpmpy_text.write,
    "ortools": ortools_text.write,
    "xcsp3": xcsp3.write,
}
FORMATS = tuple(_WRITERS)


def write(model: "Model", to: str) -> str:
    if to not in FORMATS:
        raise InputError(f"cannot export to {to!r}; choose one of {', '.join(FORMATS)}")
    return _WRITERS[to](model)

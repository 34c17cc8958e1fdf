"""Turn the texts of --language, --method and --set into what the library takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_type_hints

import msgspec

import hybrid
from conacq import COMPARISONS, InputError
from conacq.files import Examples, schema
from conacq.files.storage import at

KINDS = {int: "a whole number", bool: "true or false"}


def with_language(examples: Examples, texts: Sequence[str]) -> Examples:
    """The same examples, with this language in place of their problem's."""
    record = schema.problem_record(examples.problem)
    record.language = [each for text in texts for each in (COMPARISONS if text == "comparisons" else [text])]
    with at("--language"):
        return replace(examples, problem=schema.read_problem(record))


def build_method(name: str, settings: Sequence[str]) -> Any:
    """The method of this name, with the parameters given as ``NAME=VALUE``."""
    if name not in hybrid.METHODS:
        raise InputError(f"--method must be one of {', '.join(hybrid.METHODS)}, not {name!r}")
    method = hybrid.METHODS[name]
    types = get_type_hints(method)
    values = {}
    for setting in settings:
        parameter, _, text = setting.partition("=")
        with at(f"--set {setting}"):
            if parameter not in types:
                raise InputError(f"the parameters of {name} are: {', '.join(types) or 'none'}")
            try:
                values[parameter] = msgspec.convert(text, types[parameter], strict=False)
            except msgspec.ValidationError:
                raise InputError(f"{parameter} takes {KINDS.get(types[parameter], 'a number')}") from None
    return method(**values)

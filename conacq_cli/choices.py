"""Check the options of ``conacq learn``, and turn their texts into what the library takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_type_hints

import msgspec

import hybrid
from conacq import COMPARISONS, InputError
from conacq.files import Examples, schema
from conacq.files.storage import at
from conacq.formulas.term import SLOTS
from conacq.kinds import KINDS
from conacq.rosters.period import Period
from conacq.rules.problem import DEFAULT

TYPES = {int: "a whole number", bool: "true or false"}


def check_options(instances: Sequence[Examples], names: Sequence[str], has_language: bool) -> None:
    """Refuse the options that are for the questions about one instance, where there is more than that."""
    flags = [f"--{name.replace('_', '-')}" for name in names]
    if isinstance(instances[0].problem, Period) and (flags or has_language):
        flag = flags[0] if flags else "--language"
        raise InputError(f"{flag} is not for past rosters; --review and --oracle test their rules")
    if flags and len(instances) > 1:
        first, second = (each.rows[0][0] if each.rows else "a file with no example" for each in instances[:2])
        raise InputError(
            f"{', '.join(flags)} can be used on one instance only, but {first} and {second} differ in size "
            "or data. Learn from one small instance instead: its model carries over by itself, in "
            "`conacq check` and `conacq solve`"
        )


def with_language(examples: Examples, texts: Sequence[str]) -> Examples:
    """The same examples, with this language in place of their problem's."""
    record = schema.problem_record(examples.problem)
    with at("--language"):
        record.language = [each for text in texts for each in _language(text)]
        return replace(examples, problem=schema.read_problem(record))


def _language(text: str) -> Sequence[str]:
    """What a word stands for, in any letter case. Any other text is a relation."""
    words = {DEFAULT: (DEFAULT,), "comparisons": COMPARISONS} | {name: (name,) for name in KINDS}
    word = text.strip()
    for name, language in words.items():
        if name.casefold() == word.casefold():
            return language
    if word.isidentifier() and word not in SLOTS:
        raise InputError(f"{word!r} is unknown; give a relation like 'x < y', or one of {', '.join(words)}")
    return [text]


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
                raise InputError(f"{parameter} takes {TYPES.get(types[parameter], 'a number')}") from None
    return method(**values)

"""Whose the lines of a journal are: answers belong to an oracle, and verdicts to a team or a problem."""

import hashlib
import inspect
import json
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, Self, TypeVar

from msgspec import field, structs

from conacq.files import schema
from conacq.rosters.period import Period
from conacq.rules.problem import Problem

_PLAIN = (int, float, str, tuple, range)


def digest(value: object) -> str:
    """A short text that changes with a value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class Source(schema.Record):
    """An oracle: its name, which may be unknown, and a digest of each thing that its answers depend on.

    With `same`, the user has said that it answers as the one before it did.
    """

    oracle: str
    digests: dict[str, str] = field(default_factory=dict)
    same: bool = False

    @classmethod
    def of_command(cls, command: str, same: bool = False) -> Self:
        """A shell command depends on the files that it names."""
        digests = {}
        words = shlex.shlex(command, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        with suppress(ValueError):  # The shell will say what is wrong with the quotes.
            for path in filter(os.path.isfile, words):
                with suppress(OSError), open(path, "rb") as file:
                    digests[path] = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        return cls(" ".join(command.split()), digests, same)

    @classmethod
    def of_function(cls, function: Callable[..., Any], same: bool = False) -> Self:
        """A function depends on its text, and on the numbers, texts and tuples that it names or holds."""
        values = dict(getattr(getattr(function, "__self__", function), "__dict__", {}))
        if isinstance(function, partial):
            values = {"its arguments": function.args, **function.keywords}
            function = function.func
        with suppress(TypeError, ValueError):
            named = inspect.getclosurevars(function)
            values |= {**named.globals, **named.nonlocals}
        with suppress(TypeError, OSError):
            values["its code"] = inspect.getsource(function)
        digests = {name: digest(repr(value)) for name, value in values.items() if isinstance(value, _PLAIN)}
        return cls(getattr(function, "__qualname__", type(function).__qualname__), digests, same)

    def given(self, problem: Problem) -> Self:
        """The same oracle, whose answers depend on the data of a problem too."""
        own = {f"the data {name}": digest(value) for name, value in problem.data.items()}
        return structs.replace(self, digests=self.digests | own)

    def difference(self, recorded: Self) -> str:
        """Why the answers of a recorded oracle may not be this one's, or nothing."""
        if self.same:
            return ""
        if self.oracle and recorded.oracle and self.oracle != recorded.oracle:
            return f"they were given by {recorded.oracle}"
        changed = (name for name, old in recorded.digests.items() if self.digests.get(name, old) != old)
        return next((f"{name} has changed" for name in changed), "")

    def after(self, recorded: Self) -> Self:
        """The first record stands, since a file that appears later is one that the oracle writes."""
        return recorded if recorded.oracle and not self.same else self


class Names(schema.Record):
    """What tells a problem from another: its people, or other named values, or else its variables' shapes."""

    names: list[str]

    @classmethod
    def of(cls, problem: Problem, is_one_size: bool = True) -> Self:
        """Those of a problem, whose shapes do not count if it is one of several sizes."""
        if isinstance(problem, Period):
            return cls(list(problem.roster.people))
        values = [value for value in problem.codes if isinstance(value, str)]
        shapes = [f"{k.name}{list(k.shape) if k.shape and is_one_size else ''}" for k in problem.variables]
        return cls(values or shapes)

    def difference(self, recorded: Self) -> str:
        """People join and leave, so it is the same problem while half of the shorter list is in both."""
        own, other = ({name.casefold() for name in each.names} for each in (self, recorded))
        if 2 * len(own & other) >= min(len(own), len(other)):
            return ""
        return f"they are about {', '.join(recorded.names[:3])}{' and others' if recorded.names[3:] else ''}"

    def after(self, recorded: Self) -> Self:
        """The latest names stand."""
        return self


Origin = TypeVar("Origin", Source, Names)
T = TypeVar("T")


class ByOrigin(Generic[Origin, T]):
    """Some entries of a journal, kept apart by their origin. Those before any origin are the first one's."""

    def __init__(self) -> None:
        self._groups: list[tuple[Origin | None, list[T]]] = [(None, [])]
        self.unwritten: Origin | None = None  # the latest origin, until the file says that it is

    @property
    def current(self) -> list[T]:
        """The entries of the latest origin."""
        return self._groups[-1][1]

    def turn_to(self, origin: Origin, is_written: bool = False) -> None:
        """Make an origin the latest. The journal must record a change, unless it was read from there."""
        latest = self._groups[-1][0]
        for place, (recorded, entries) in reversed(list(enumerate(self._groups))):
            if recorded is None or not origin.difference(recorded):
                del self._groups[place]
                self._groups.append((origin.after(recorded) if recorded else origin, entries))
                break
        else:
            self._groups.append((origin, []))
        self.unwritten = None if is_written or self._groups[-1][0] == latest else origin

    def unused(self) -> str:
        """If the latest origin has no entries and another has, how the two differ."""
        origin, own = self._groups[-1]
        others = [recorded for recorded, entries in self._groups if entries and recorded]
        return origin.difference(others[-1]) if origin and others and not own else ""

"""Errors and warnings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from ._records import load

T = TypeVar("T")


@dataclass(frozen=True)
class Location:
    """A place in an input. `line` and `column` count from 1, and are None in a binary."""

    file: str
    line: int | None
    column: int | None
    text: str
    """The source line."""


@dataclass(frozen=True)
class Note:
    """More about a diagnostic, often at another place."""

    message: str
    location: Location | None


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. `str()` gives it as the command line prints it."""

    level: Literal["error", "warning"]
    message: str
    location: Location | None
    notes: list[Note]
    help: str | None
    """How to mend it."""
    rendered: str = field(repr=False)

    def __str__(self) -> str:
        return self.rendered.rstrip("\n")


class Error(Exception):
    """A fault in the input. Its text is the diagnostics as the command line prints them."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        # With the diagnostics as its only argument, it can be pickled out of a worker process.
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)
        """The errors, and any warnings among them, in the order found."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputWarning(UserWarning):
    """The category of gfxas's warnings: the input is taken, but may not be what was meant."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def error_of(records: str) -> Error:
    """The error for diagnostics in JSON. The native module calls this."""
    return Error(load(list[Diagnostic], records))


def error_saying(message: str) -> Error:
    return Error([Diagnostic("error", message, None, [], None, f"error: {message}")])


def warn(diagnostics: Sequence[Diagnostic], frames: int = 1) -> None:
    """Issues warnings at the user's call, which is `frames` above this one's caller."""
    for diagnostic in diagnostics:
        warnings.warn(InputWarning(diagnostic), stacklevel=2 + frames)


def after_warnings(result: tuple[T, str | None]) -> T:
    """The value of a native call, once its warnings are issued."""
    value, records = result
    if records:
        warn(load(list[Diagnostic], records), frames=2)
    return value

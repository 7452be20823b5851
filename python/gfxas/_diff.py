"""Comparing two sources or code objects."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from . import _native
from ._arguments import Buffer, as_bytes, one_or_many, unsigned
from ._records import load
from ._sources import assemble


@dataclass(frozen=True)
class Hunk:
    """Changed lines that lie close together, with their context."""

    part: str
    """`resources`, `descriptor`, `metadata`, `code`, `data`, `target` or `symbol`."""
    offsets: list[int] | None
    """For code, the bytes from the start of the old and the new function to the first line."""
    lines: list[str]
    """Each starts with `- `, `+ ` or two spaces."""


@dataclass(frozen=True)
class Change:
    """A kernel, function or variable that differs, or the code object as a whole."""

    kind: str
    name: str
    hunks: list[Hunk]


@dataclass(frozen=True)
class Diff:
    """The differences, with the keys of `gfxas diff --json`. `str()` gives the command's text."""

    old: str
    new: str
    changes: list[Change]
    """Empty if nothing differs."""
    rendered: str = field(repr=False)

    def __str__(self) -> str:
        return self.rendered.rstrip("\n")


def diff(
    old: str | Buffer,
    new: str | Buffer,
    *,
    mcpu: str | None = None,
    kernels: Iterable[str] = (),
    context: int = 3,
) -> Diff:
    """What changed between two versions. Moved addresses and unused bits are no change.

    Args:
        old: Source as a `str`; or as bytes a code object, a bundle, or with `mcpu` bare
            instructions. For a source that needs `defines` or the like, call `assemble` first.
        new: The other version, in any of those forms.
        mcpu: The processor where the input names none, or the device to pick a bundle's entry for.
        kernels: Only these kernels.
        context: The unchanged lines to show before and after each change.
    """
    names, lines = one_or_many(kernels), unsigned("context", context, 32)
    old, new = _code(old, mcpu, "old"), _code(new, mcpu, "new")
    return load(Diff, _native.diff(old, new, mcpu, names, lines))


def _code(version: str | Buffer, mcpu: str | None, name: str) -> bytes:
    if isinstance(version, str):
        return assemble(version, mcpu=mcpu, name=name)
    return as_bytes(version)

"""Offload bundles: one file that holds a code object for each of several processors.

`entries` and `replace` also take host libraries, and `entries` takes kpack archives.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from . import _native
from ._arguments import Buffer, as_bytes, unsigned

__all__ = ["HOST_ID", "Entry", "create", "entries", "id_for", "replace"]

HOST_ID: str = _native.HOST_ID
"""The id of the empty entry that clang puts first in a bundle."""


@dataclass(frozen=True)
class Entry:
    """One file in a bundle, with the keys of `gfxas bundle list --json`."""

    bundle: int
    """The number of its bundle. A library has one for each source file."""
    bundle_offset: int
    host_file: str | None
    """In a kpack archive, the library that it was taken from."""
    compression: str | None
    entry: str
    """The id, such as `hipv4-amdgcn-amd-amdhsa--gfx942`."""
    target: str | None
    """The target id, or None if the entry is not for an AMD GPU."""
    size: int
    contents: bytes = field(repr=False)


def entries(file: Buffer, *, mcpu: str | None = None) -> list[Entry]:
    """The entries of a file, or with `mcpu` those that the runtime would load on that device."""
    return [Entry(**fields) for fields in _native.bundle_entries(as_bytes(file), mcpu)]


def id_for(code: Buffer) -> str:
    """The id under which HIP looks for a code object."""
    return _native.bundle_id_for(as_bytes(code))


def create(
    entries: Iterable[Buffer | tuple[str, Buffer]],
    *,
    compress: bool = False,
    compress_version: int = 2,
    align: int = 4096,
) -> bytes:
    """A bundle of code objects, or of pairs of an id and its contents.

    HIP needs no host entry. For a bundle like clang's, put `(HOST_ID, b"")` first.

    Args:
        entries: A code object alone gets the id that `id_for` gives it.
        compress: Compresses with Zstandard.
        compress_version: The version of the compression header. ROCm 6 cannot read 3.
        align: Entries start at multiples of this many bytes.
    """
    pairs = (entry if isinstance(entry, tuple) else (id_for(entry), entry) for entry in entries)
    return _native.bundle_create(
        [(name, as_bytes(contents)) for name, contents in pairs],
        unsigned("align", align, 32),
        unsigned("compress_version", compress_version, 16) if compress else None,
    )


def replace(
    file: Buffer, code: Buffer, *, bundle: int | None = None, entry: str | None = None
) -> bytes:
    """A copy of `file` with `code` in the entry for its target.

    Args:
        file: A bundle or a host library.
        code: The new code object.
        bundle: The number of the bundle, where the file has several.
        entry: The id of the entry, in place of the one for the code's target.
    """
    number = None if bundle is None else unsigned("bundle", bundle, 32)
    return _native.bundle_replace(as_bytes(file), as_bytes(code), number, entry)

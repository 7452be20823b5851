"""Puts the caller's arguments in the forms that the native module takes."""

import operator
import os
from collections.abc import Iterable, Mapping

from ._diagnostics import error_saying

Buffer = bytes | bytearray | memoryview
Folder = str | os.PathLike[str]


def as_bytes(buffer: Buffer) -> bytes:
    """Bytes that no other thread can change while the GIL is released."""
    return buffer if isinstance(buffer, bytes) else memoryview(buffer).tobytes()


def encoded(text: str) -> bytes:
    """UTF-8. A lone surrogate is left for the reader to refuse at its line."""
    return str.encode(text, errors="surrogatepass")


def unsigned(name: str, value: int, bits: int) -> int:
    if not 0 <= value < 1 << bits:
        raise error_saying(f"`{name}` must be from 0 to {(1 << bits) - 1}, not {value}")
    return value


def one_or_many(items: Folder | Iterable[Folder]) -> list[str]:
    """A list of names or paths. One given alone is not taken apart into its characters."""
    if isinstance(items, str | os.PathLike):
        return [os.fspath(items)]
    return [os.fspath(item) for item in items]


def _definition(name: str, value: int) -> tuple[str, int]:
    """A symbol and its value as a signed 64-bit integer, which is how the assembler holds it."""
    number = operator.index(value)
    if not -(1 << 63) <= number < 1 << 64:
        raise error_saying(f"the value of `{name}` does not fit in 64 bits")
    return name, number - (1 << 64) if number >= 1 << 63 else number


def source_settings(
    name: str,
    mcpu: str | None,
    features: str,
    dialect: str | None,
    defines: Mapping[str, int] | None,
    include_dirs: Iterable[Folder],
    code_object_version: int | None,
) -> dict[str, object]:
    return {
        "name": name,
        "mcpu": mcpu,
        "features": features,
        "dialect": dialect,
        "defines": [_definition(*pair) for pair in defines.items()] if defines else [],
        "include_dirs": one_or_many(include_dirs) if include_dirs else [],
        "code_object_version": code_object_version,
    }

"""MLIR's SPIR-V dialect: checking and printing it, and turning it into SPIR-V and back.

In each function, `name` is what messages call the input.
"""

from . import _native
from ._arguments import Buffer, as_bytes, encoded
from ._diagnostics import after_warnings

__all__ = ["build", "check", "format", "import_"]


def check(text: str, *, name: str = "<source>") -> None:
    """Raises `gfxas.Error` if the syntax, types or structure of the text are wrong."""
    _native.spirv_check(encoded(text), name)


def format(text: str, *, generic: bool = False, name: str = "<source>") -> str:
    """The text as mlir-opt prints it, or with `generic` in MLIR's generic form."""
    return _native.spirv_format(encoded(text), name, generic)


def build(text: str, *, module: str | None = None, name: str = "<source>") -> bytes:
    """The binary for a `spirv.module`. If the text has several, `module` names one."""
    return _native.spirv_build(encoded(text), name, module)


def import_(binary: Buffer, *, strict: bool = False, name: str = "<binary>") -> str:
    """Text that `build` turns back into the same instructions.

    With `strict`, it has only what MLIR 22 reads, and a warning names what was dropped.
    """
    return after_warnings(_native.spirv_import(as_bytes(binary), name, strict))

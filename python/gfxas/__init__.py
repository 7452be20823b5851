"""Assembles, links, disassembles and checks AMD GPU code, in process and without LLVM.

    >>> code = gfxas.assemble("v_mov_b32 v0, 7\\ns_endpgm", mcpu="gfx942")
    >>> gfxas.instructions(code)[0].text
    'v_mov_b32_e32 v0, 7'

A fault in the input raises `Error`, and warnings go through `warnings` as `InputWarning`. Nothing
prints. Every function releases the GIL, and may be called from several threads and after `fork`.
"""

from . import _native, bundle, spirv
from ._analyze import (
    Advice,
    Analysis,
    Bytes,
    Loop,
    Mix,
    Occupancy,
    Position,
    Registers,
    Savings,
    analyze,
)
from ._arguments import unsigned as _unsigned
from ._binaries import (
    Argument,
    Descriptor,
    Instruction,
    Kernel,
    disassemble,
    instructions,
    kernels,
    link,
)
from ._checks import Edit, Finding, Report
from ._diagnostics import Diagnostic, Error, InputWarning, Location, Note
from ._diff import Change, Diff, Hunk, diff
from ._sources import assemble, check, fix

__all__ = [
    "Advice",
    "Analysis",
    "Argument",
    "Bytes",
    "Change",
    "Descriptor",
    "Diagnostic",
    "Diff",
    "Edit",
    "Error",
    "Finding",
    "Hunk",
    "InputWarning",
    "Instruction",
    "Kernel",
    "Location",
    "Loop",
    "Mix",
    "Note",
    "Occupancy",
    "Position",
    "Registers",
    "Report",
    "Savings",
    "analyze",
    "assemble",
    "bundle",
    "check",
    "diff",
    "disassemble",
    "fix",
    "instructions",
    "kernels",
    "link",
    "set_max_threads",
    "spirv",
]

__version__: str = _native.VERSION


def set_max_threads(threads: int | None) -> None:
    """Limits the threads that one call uses on a large input. Results never depend on it.

    None restores the default: `GFXAS_THREADS` if that is set, or else one for each core.
    """
    _native.set_max_threads(_unsigned("threads", threads or 0, 32))

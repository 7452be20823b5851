"""Where a kernel's registers and instructions go."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import _native
from ._arguments import Buffer, Folder, as_bytes, encoded, one_or_many, source_settings, unsigned
from ._diagnostics import Location, after_warnings
from ._records import load


@dataclass(frozen=True)
class Position:
    """Where an instruction is."""

    address: int
    """Before linking, this is the offset in its section."""
    offset: int
    """The bytes from the start of the kernel."""
    location: Location | None
    """The line, where the input is a source."""


@dataclass(frozen=True)
class Mix:
    """Numbers of instructions. Each instruction is of one kind."""

    valu: int
    salu: int
    matrix: int
    lds: int
    vmem: int
    smem: int
    waits: int
    nops: int
    branches: int
    other: int


@dataclass(frozen=True)
class Bytes:
    """The bytes that one wave moves with all its lanes active."""

    vmem_read: int
    vmem_written: int
    lds_read: int
    lds_written: int
    smem_read: int
    unsized_transfers: int
    """The number of transfers, such as tensor copies, whose size is not in the code."""


@dataclass(frozen=True)
class Loop:
    """One loop. Its counts take in all its paths, and one round of each loop within it."""

    at: Position
    depth: int
    """1 for an outermost loop."""
    instructions: int
    mix: Mix
    bytes: Bytes
    peak_live_vgprs: int


@dataclass(frozen=True)
class Registers:
    """One kind of register in one kernel."""

    peak_at: Position | None
    """The first instruction at which the most are live."""
    declared: int | None
    unused: list[list[int]]
    """The first and last number of each run of declared registers that no instruction names."""


@dataclass(frozen=True)
class Savings:
    """How much less a kernel must take to reach `waves`. All the savings are needed together."""

    vgprs: int
    sgprs: int
    lds_bytes: int
    waves: int


@dataclass(frozen=True)
class Occupancy:
    """The waves that one SIMD holds."""

    waves: int
    max_waves: int
    limited_by: str
    """`hardware`, `vgprs`, `sgprs`, `lds` or `workgroup-size`."""
    lds_bytes: int
    for_more_waves: Savings | None


@dataclass(frozen=True)
class Advice:
    """A wait or a nop that does more than any rule of `check` needs."""

    at: Position
    loop_depth: int
    instruction: str
    weaker: list[str]
    """The instructions that would do in its place. There are none if it can be left out."""


@dataclass(frozen=True)
class Analysis:
    """One kernel, with the keys of `gfxas analyze --json`. `str()` gives the command's text."""

    file: str
    name: str
    target: str
    wave_size: int
    instructions: int
    """The number of instructions that lie on some path."""
    mix: Mix
    peak_live_vgprs: int
    peak_live_agprs: int
    peak_live_sgprs: int
    vgprs: Registers
    agprs: Registers
    sgprs: Registers
    occupancy: Occupancy | None
    """None for a function that is no kernel."""
    vgpr_spills: int | None
    sgpr_spills: int | None
    scratch_bytes: int
    loops: list[Loop]
    """Each comes directly before the loops that lie in it."""
    advice: list[Advice]
    rendered: str = field(repr=False)

    def __str__(self) -> str:
        return self.rendered.rstrip("\n")


def analyze(
    text_or_code: str | Buffer,
    *,
    mcpu: str | None = None,
    features: str = "",
    defines: Mapping[str, int] | None = None,
    include_dirs: Iterable[Folder] = (),
    dialect: str | None = None,
    code_object_version: int | None = None,
    dynamic_lds: int = 0,
    kernels: Iterable[str] = (),
    functions: bool = False,
    html: str | os.PathLike[str] | None = None,
    name: str | None = None,
) -> list[Analysis]:
    """Each kernel's live registers, occupancy, loops, and waits that could be weaker.

    The other arguments are as in `check`.

    Args:
        dynamic_lds: The bytes of LDS that a launch adds, which count towards the occupancy.
        kernels: Only these kernels or functions.
        functions: Also the functions that are no kernel.
        html: A file to write the page to, with its plot of live registers.

    Raises:
        Error: The input cannot be assembled or read.
    """
    name = name or ("<source>" if isinstance(text_or_code, str) else "<code>")
    settings = source_settings(
        name, mcpu, features, dialect, defines, include_dirs, code_object_version
    )
    lds = unsigned("dynamic_lds", dynamic_lds, 32)
    choices = (one_or_many(kernels), functions, lds, html is not None)
    if isinstance(text_or_code, str):
        result = _native.analyze_text(encoded(text_or_code), settings, choices)
    else:
        result = _native.analyze_code(as_bytes(text_or_code), settings, choices)
    records, page = after_warnings(result)
    if html is not None and page is not None:
        Path(html).write_text(page, encoding="utf-8")
    return load(list[Analysis], records)

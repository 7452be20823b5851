"""Linking, disassembling and describing code objects."""

from collections.abc import Iterable
from dataclasses import dataclass

from . import _native
from ._arguments import Buffer, as_bytes, one_or_many, unsigned
from ._diagnostics import after_warnings
from ._records import load


@dataclass(frozen=True)
class Instruction:
    """One instruction of a binary."""

    address: int
    """Before linking, this is the offset in its section."""
    size: int
    """In bytes."""
    text: str
    """With numbers where source would have labels. An unknown instruction is a `.long`."""
    branch_target: int | None
    """The address that a branch or `s_call_b64` goes to."""


@dataclass(frozen=True)
class Argument:
    """One argument of a kernel."""

    name: str | None
    kind: str
    """The metadata's kind of value, such as `global_buffer`."""
    offset: int
    size: int


@dataclass(frozen=True)
class Descriptor:
    """What a launcher reads from a kernel's descriptor."""

    address: int
    entry_offset: int
    """The bytes from the descriptor to the first instruction. Before linking, it is 0."""
    rsrc1: int
    rsrc2: int
    rsrc3: int
    kernel_code_properties: int
    kernarg_preload: int


@dataclass(frozen=True)
class Kernel:
    """A kernel and what it takes, with the keys of `gfxas info --json`."""

    name: str
    demangled_name: str | None
    processor: str
    target: str
    code_object_version: int | None
    wave_size: int
    code_bytes: int
    vgprs: int
    agprs: int
    sgprs: int
    vgpr_spills: int | None
    """None where the metadata does not say."""
    sgpr_spills: int | None
    lds_bytes: int
    dynamic_lds_bytes: int
    scratch_bytes: int
    kernarg_bytes: int
    arguments: list[Argument]
    max_workgroup_size: int
    occupancy: int
    """The waves that one SIMD holds."""
    max_occupancy: int
    limited_by: str
    descriptor: Descriptor


def link(objects: Iterable[Buffer], *, allow_undefined: bool = False) -> bytes:
    """Links relocatable objects into a code object that the runtime can load.

    With `allow_undefined`, symbols that no object defines are left for the loader.
    """
    return _native.link([as_bytes(code) for code in objects], allow_undefined)


def disassemble(
    code: Buffer,
    *,
    mcpu: str | None = None,
    features: str = "",
    dialect: str | None = None,
    kernels: Iterable[str] = (),
    listing: bool = False,
) -> str:
    """Source that can be edited and assembled back to `code`.

    Args:
        code: A code object, a bundle, or with `mcpu` bare instructions.
        mcpu: The processor of bare instructions, or the device to pick a bundle's entry for.
        features: Features as LLVM lists them, such as `+wavefrontsize64`.
        dialect: `llvm22` or `llvm23`. By default the encodings decide.
        kernels: Only these kernels, and what they refer to.
        listing: Adds each instruction's address and encoding in a comment.
    """
    settings, names = (mcpu, features, dialect), one_or_many(kernels)
    return after_warnings(_native.disassemble(as_bytes(code), settings, names, listing))


def instructions(
    code: Buffer, *, mcpu: str | None = None, features: str = "", dialect: str | None = None
) -> list[Instruction]:
    """Every instruction of `code`, padding included. The arguments are as in `disassemble`."""
    return load(list[Instruction], _native.instructions(as_bytes(code), (mcpu, features, dialect)))


def kernels(code: Buffer, *, dynamic_lds: int = 0, mcpu: str | None = None) -> list[Kernel]:
    """The kernels of a code object, with their registers, memory, arguments and occupancy.

    Args:
        code: A code object or a bundle.
        dynamic_lds: The bytes of LDS that a launch adds, which count towards the occupancy.
        mcpu: The device to pick a bundle's entry for.
    """
    lds = unsigned("dynamic_lds", dynamic_lds, 32)
    return load(list[Kernel], _native.kernels(as_bytes(code), mcpu, lds))

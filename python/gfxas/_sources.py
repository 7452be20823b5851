"""Assembling, checking and fixing source text."""

from collections.abc import Iterable, Mapping

from . import _native
from ._arguments import Buffer, Folder, as_bytes, encoded, one_or_many, source_settings
from ._checks import Report
from ._diagnostics import after_warnings
from ._records import load


def assemble(
    text: str,
    *,
    mcpu: str | None = None,
    features: str = "",
    defines: Mapping[str, int] | None = None,
    include_dirs: Iterable[Folder] = (),
    dialect: str | None = None,
    code_object_version: int | None = None,
    link: bool = True,
    check: bool = False,
    name: str = "<source>",
) -> bytes:
    """Assembles a source as `gfxas asm` does, and gives a code object that the runtime can load.

    Args:
        text: The source.
        mcpu: The processor, such as `gfx942` or `gfx90a:xnack-`, unless the source names it.
        features: Features as LLVM lists them, such as `+real-true16,+cumode`.
        defines: Symbols to define before the first line.
        include_dirs: Where `.include` and `.incbin` look, after the working folder.
        dialect: The LLVM release to follow, such as `llvm23`. By default the target decides.
        code_object_version: 2 to 6, unless the source names one. The default is 6.
        link: If false, gives a relocatable object for `link`.
        check: Also runs the checks. Their errors raise `Error`, and their warnings are issued.
        name: What messages call the source.

    Raises:
        Error: The source has an error.
    """
    settings = source_settings(
        name, mcpu, features, dialect, defines, include_dirs, code_object_version
    )
    return after_warnings(_native.assemble(encoded(text), settings, link, check))


def check(
    text_or_code: str | Buffer,
    *,
    mcpu: str | None = None,
    features: str = "",
    defines: Mapping[str, int] | None = None,
    include_dirs: Iterable[Folder] = (),
    dialect: str | None = None,
    code_object_version: int | None = None,
    allow: Iterable[str] = (),
    name: str | None = None,
) -> Report:
    """Finds missing waits, hazards, races and wrong resource counts, as `gfxas check` does.

    Findings do not raise; they are in the report. The other arguments are as in `assemble`.

    Args:
        text_or_code: Source as a `str`; or as bytes a code object, a bundle, or with `mcpu` bare
            instructions.
        allow: The names of rules to leave out.

    Raises:
        Error: The input cannot be assembled or read.
    """
    name = name or ("<source>" if isinstance(text_or_code, str) else "<code>")
    settings = source_settings(
        name, mcpu, features, dialect, defines, include_dirs, code_object_version
    )
    if isinstance(text_or_code, str):
        report = _native.check_text(encoded(text_or_code), settings, one_or_many(allow))
    else:
        report = _native.check_code(as_bytes(text_or_code), settings, one_or_many(allow))
    return load(Report, report)


def fix(
    text: str,
    *,
    mcpu: str | None = None,
    features: str = "",
    defines: Mapping[str, int] | None = None,
    include_dirs: Iterable[Folder] = (),
    dialect: str | None = None,
    code_object_version: int | None = None,
    allow: Iterable[str] = (),
    name: str = "<source>",
) -> str:
    """The text with its missing waits and nops put in, as `gfxas check --fix` does it.

    An error that no wait or nop can mend is issued as a warning. The arguments are as in `check`.

    Raises:
        Error: The source cannot be assembled, or an included file would have to change.
    """
    settings = source_settings(
        name, mcpu, features, dialect, defines, include_dirs, code_object_version
    )
    return after_warnings(_native.fix(encoded(text), settings, one_or_many(allow)))

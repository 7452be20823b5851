"""What a check gives back."""

from dataclasses import dataclass, field

from ._diagnostics import Diagnostic


@dataclass(frozen=True)
class Edit:
    """A change to a source: the bytes from `start` to `end` become `text`.

    The offsets count bytes. For a source that you gave as a `str`, they index `source.encode()`.
    """

    file: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Finding(Diagnostic):
    """One mistake in the code. `str()` gives it as `gfxas check` prints it."""

    rule: str
    """The rule that it breaks, such as `read-before-wait`."""
    symbol: str | None
    """The kernel or function that it is in."""
    address: int | None
    """The instruction's address. Before linking, this is the offset in its section."""
    insert: list[str]
    """The instructions that mend it if they are put before this one, where there are any."""
    edits: list[Edit]
    """The changes to a source that mend this finding alone."""


@dataclass(frozen=True)
class Report:
    """The result of a check, with the keys of `gfxas check --json`.

    `str()` gives the findings and a summary. A clean report does not prove that a kernel is
    correct: `not_checked` says what was left out.
    """

    file: str
    target: str
    kernels: int
    instructions: int
    """The number of instructions that lie on some path."""
    findings: list[Finding]
    allowed: int
    """The number of findings that comments allow."""
    in_baseline: int
    """The number of findings that are left out because the baseline has them too."""
    warnings: list[Diagnostic]
    """What the assembler warned of."""
    rules: list[str] = field(repr=False)
    """The rules that were applied."""
    not_checked: list[str] = field(repr=False)
    summary: str = field(repr=False)

    @property
    def errors(self) -> list[Finding]:
        """The findings whose level is `error`."""
        return [finding for finding in self.findings if finding.level == "error"]

    def __str__(self) -> str:
        return "\n".join([*map(str, self.findings), f"{self.file}: {self.summary}"])

"""What tracegram says of its inputs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Diagnostic:
    """One message. `str()` gives it as the command prints it.

    Lines and columns count from 1, and `offset` is in bytes after decompression.
    """

    severity: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None
    rule: str | None = None
    hint: str | None = None
    _text: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Report:
    """The verdict of `validate`. The numbers count all, even what is past `max_errors`."""

    ok: bool
    files: int
    records: int
    errors: int
    warnings: int
    diagnostics: list[Diagnostic] = field(repr=False)


class TraceError(Exception):
    """An input is damaged or cannot be read."""

    def __init__(self, message: str, diagnostics: list[Diagnostic] | None = None) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics or []


class TraceWarning(UserWarning):
    """An input is doubtful, or it is damaged and `errors="warn"` was given."""

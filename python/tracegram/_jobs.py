"""From Python's arguments to a job of the library, and from its outcome to Python's results."""

from __future__ import annotations

import dataclasses
import json
import operator
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from . import _native
from ._diagnostics import Diagnostic, Report, TraceError, TraceWarning

if TYPE_CHECKING:
    from ._native import Batch

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | Iterable[Path]
Texts = str | Iterable[str] | None
Errors = Literal["raise", "warn"]
Unknown = Literal["error", "warn", "keep"]
View = Literal["records", "spans", "messages", "collectives"]
Window = tuple[str | float | None, str | float | None]

FINE, BAD_INPUT = 0, 1
MOST_THREADS = 64


def settings(name: str, given: Paths | int | None) -> bytes:
    """The part of a request that gives `name` these values."""
    if given is None:
        return b""
    if isinstance(given, int):
        given = str(int(given))
    values = [given] if isinstance(given, str | bytes | os.PathLike) else given
    encoded = [os.fsencode(value) for value in values]
    if not encoded and name in ("record", "field"):
        raise ValueError(f"the list of {name}s is empty; None chooses all")
    if any(b"\0" in value for value in encoded):
        raise ValueError(f"{name} has a zero byte in it")
    return b"".join(b"%s=%s\0" % (name.encode(), value) for value in encoded)


def choice(name: str, given: str, choices: tuple[str, ...]) -> int:
    if given not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {given!r}")
    return choices.index(given)


def view_of(view: View, window: Window) -> dict[str, str | int | None]:
    start, end = (None if edge is None else str(edge) for edge in window)
    return {"view": choice("view", view, get_args(View)), "from": start, "until": end}


def checked_top(top: int | None) -> int | None:
    if top is not None and not 1 <= top < 2**64:
        raise ValueError("top must be from 1 to 2**64 - 1")
    return top


def forgives(errors: Errors) -> bool:
    return bool(choice("errors", errors, ("raise", "warn")))


def listed(paths: Paths) -> list[Path]:
    """Raises what open() would for a path that leads nowhere."""
    found = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
    if not found:
        raise ValueError("no path is given")
    for path in found:
        if os.fsencode(path) != b"-":
            os.stat(path)
    return found


def request(
    job: str, paths: list[Path], threads: int | None, unknown: Unknown, **others: Paths | int | None
) -> bytes:
    if threads is not None and threads < 1:
        raise ValueError("threads must be 1 or more")
    threads = min(operator.index(threads or 0) or len(os.sched_getaffinity(0)), MOST_THREADS)
    policy = choice("unknown", unknown, ("error", "warn", "keep"))
    every: dict[str, Paths | int | None] = {
        "job": job,
        "path": paths,
        "threads": threads,
        "unknown": policy,
        "max_errors": 20,
        **others,
    }
    return b"".join(settings(name, value) for name, value in every.items())


def decoded(diagnostics: bytes) -> list[Diagnostic]:
    parts = diagnostics.split(b"\0")
    names = {each.name for each in dataclasses.fields(Diagnostic)}
    return [
        Diagnostic(
            **{k: v for k, v in json.loads(keys).items() if k in names},
            _text=text.decode().rstrip("\n"),
        )
        for keys, text in zip(parts[:-1:2], parts[1::2], strict=True)
    ]


def refusal(last: Diagnostic) -> Exception:
    return MemoryError() if last.message == "out of memory" else ValueError(str(last))


def warn(report: bytes, stacklevel: int) -> None:
    warnings.warn(report.decode().rstrip("\n"), TraceWarning, stacklevel=stacklevel)


def batches_of(
    wanted: bytes, is_forgiving: bool, wants_first_only: bool = False
) -> list[tuple[str, int, Batch]]:
    batches: list[tuple[str, int, Batch]] = []
    outcome = _native.run(wanted, batches, wants_first_only)
    if outcome is None:
        return batches
    status, has_failed, diagnostics, report, _ = outcome
    if has_failed:
        raise refusal(decoded(diagnostics)[-1])
    if status > (BAD_INPUT if is_forgiving else FINE):
        raise TraceError(report.decode().rstrip("\n"), decoded(diagnostics))
    if report:
        warn(report, stacklevel=4)
    return batches


def report_of(wanted: bytes) -> Report:
    outcome = _native.run(wanted, [], False)
    assert outcome
    status, has_failed, diagnostics, _, counts = outcome
    if has_failed:
        raise refusal(decoded(diagnostics)[-1])
    return Report(status == FINE, *counts, decoded(diagnostics))

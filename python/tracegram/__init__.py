"""The traces of HPC runtimes and simulators as typed tables, for pyarrow, pandas, Polars and DuckDB.

Each function takes a path or a list of paths: files, directories or archives. The keywords `format`,
`grammar`, `threads`, `unknown` and `recursive` mean what the command's flags do. A damaged input raises
`TraceError`; with `errors="warn"` its good records are returned, with a `TraceWarning`. A wrong
grammar, filter or name raises `ValueError`.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable

from . import _jobs, _native
from ._diagnostics import Diagnostic, Report, TraceError, TraceWarning
from ._jobs import Errors, Path, Paths, Texts, Unknown, View, Window
from ._tables import Scan, Table

__all__ = [
    "Diagnostic",
    "Report",
    "Scan",
    "Table",
    "TraceError",
    "TraceWarning",
    "expand",
    "profile",
    "read",
    "scan",
    "stats",
    "validate",
]
__version__ = _native.version


def read(
    paths: Paths,
    record: Texts = None,
    *,
    where: Texts = None,
    fields: Texts = None,
    each: Texts = None,
    view: View = "records",
    window: Window = (None, None),
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    errors: Errors = "raise",
) -> dict[str, Table]:
    """Reads traces of one format in one pass, into a table for each record type that occurs.

    `record`, `where`, `fields` and `each` mean what the command's flags do. `fields` may also name
    `record`, `file`, `line` and `offset`, a definition's field as in `task_id.name`, and a list's
    item as in `ref[0]`. With another `view` there is one table, under that name. `window` has the
    values of `--from` and `--until`.
    """
    wanted = _jobs.request(
        "read",
        _jobs.listed(paths),
        threads,
        unknown,
        record=record,
        where=where,
        field=fields,
        each=each,
        **_jobs.view_of(view, window),
        format=format,
        grammar=grammar,
        recursive=recursive,
    )
    batches = _jobs.batches_of(wanted, _jobs.forgives(errors))
    names = sorted({name for name, _, _ in batches})
    return {name: Table([batch for batch in batches if batch[0] == name]) for name in names}


def scan(
    paths: Paths,
    record: Texts = None,
    *,
    where: Texts = None,
    fields: Texts = None,
    each: Texts = None,
    view: View = "records",
    window: Window = (None, None),
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    errors: Errors = "raise",
) -> Scan:
    """The chosen records as one table, which streams in constant memory and can be read again.

    The arguments are those of `read`. If `record` names several types, the table has the columns of
    all. Damage shows only while it is read, as the exception of the library that reads it.
    """
    files = _jobs.listed(paths)
    for path in files:
        if os.fsencode(path) == b"-" or stat.S_ISFIFO(os.stat(path).st_mode):
            raise ValueError(
                f"a scan reads its files again, and {os.fsdecode(path)} is a pipe; use read()"
            )

    def request(locate: Callable[[Path], Path]) -> bytes:
        return _jobs.request(
            "scan",
            [locate(path) for path in files],
            threads,
            unknown,
            record=record,
            where=where,
            field=fields,
            each=each,
            **_jobs.view_of(view, window),
            format=format,
            grammar=grammar and locate(grammar),
            recursive=recursive,
        )

    requests = request(lambda path: path), request(lambda path: os.path.abspath(os.fsencode(path)))
    return Scan(requests, os.getcwd(), _jobs.forgives(errors))


def stats(
    paths: Paths,
    record: Texts = None,
    *,
    by: Texts = None,
    fields: Texts = None,
    where: Texts = None,
    each: Texts = None,
    view: View = "records",
    window: Window = (None, None),
    bucket: str | None = None,
    sort: str | None = None,
    top: int | None = None,
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    errors: Errors = "raise",
) -> Table:
    """Counts, sizes and durations of traces of one format, by record type or by the keys of `by`.

    The arguments mean what the flags of `tracegram stats` do, and the columns are those of its CSV.
    """
    if not isinstance(bucket, str | None):
        raise TypeError('bucket must be a string such as "10ms"')
    wanted = _jobs.request(
        "stats",
        _jobs.listed(paths),
        threads,
        unknown,
        record=record,
        key=by,
        field=fields,
        each=each,
        **_jobs.view_of(view, window),
        where=where,
        bucket=bucket,
        sort=sort,
        top=_jobs.checked_top(top),
        format=format,
        grammar=grammar,
        recursive=recursive,
    )
    return Table(_jobs.batches_of(wanted, _jobs.forgives(errors)))


def profile(
    paths: Paths,
    record: Texts = None,
    *,
    where: Texts = None,
    window: Window = (None, None),
    tree: bool = False,
    against: Paths | None = None,
    metric: str | None = None,
    top: int | None = None,
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    errors: Errors = "raise",
) -> Table:
    """Where the time of a run went: a row for each name of a span, or with `tree` for each path.

    The arguments mean what the flags of `tracegram profile` do, and the columns are those of its CSV.
    """
    wanted = _jobs.request(
        "profile",
        _jobs.listed(paths),
        threads,
        unknown,
        record=record,
        where=where,
        **_jobs.view_of("spans", window),
        tree=tree,
        against=None if against is None else _jobs.listed(against),
        metric=metric,
        top=_jobs.checked_top(top),
        format=format,
        grammar=grammar,
        recursive=recursive,
    )
    return Table(_jobs.batches_of(wanted, _jobs.forgives(errors)))


def expand(
    paths: Paths,
    query: str | None = None,
    *,
    with_globals: bool = False,
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    errors: Errors = "raise",
) -> Table:
    """The snapshots of Caliper streams, with a column for each attribute.

    `query` is in CalQL, and may aggregate; its FORMAT is ignored. `with_globals` adds each file's
    globals, and its name as `input.file`, to its rows.
    """
    if grammar is not None or format not in (None, "caliper"):
        raise ValueError("expand reads only the built-in format caliper")
    wanted = _jobs.request(
        "expand",
        _jobs.listed(paths),
        threads,
        unknown,
        query=query,
        with_globals=with_globals,
        recursive=recursive,
    )
    return Table(_jobs.batches_of(wanted, _jobs.forgives(errors)))


def validate(
    paths: Paths,
    *,
    format: str | None = None,
    grammar: Path | None = None,
    threads: int | None = None,
    unknown: Unknown = "error",
    recursive: bool = False,
    syntax_only: bool = False,
    strict: bool = False,
    allow: Texts = None,
    eager_limit: int = 65535,
    max_errors: int = 20,
) -> Report:
    """Checks the syntax and the rules of the traces of a run. Damage is reported, and not raised.

    The report lists `max_errors` diagnostics of each severity, or all if that is 0.
    """
    if not 0 <= eager_limit < 2**64:
        raise ValueError("eager_limit must be from 0 to 2**64 - 1")
    wanted = _jobs.request(
        "validate",
        _jobs.listed(paths),
        threads,
        unknown,
        format=format,
        grammar=grammar,
        recursive=recursive,
        syntax_only=syntax_only,
        strict=strict,
        allow=allow,
        eager_limit=eager_limit,
        max_errors=max_errors,
    )
    return _jobs.report_of(wanted)

"""Rows that any library takes which knows Arrow's PyCapsule interface."""

from __future__ import annotations

import atexit
import importlib
import os
import time
from typing import TYPE_CHECKING, Any

from . import _jobs, _native
from ._diagnostics import TraceError

if TYPE_CHECKING:
    from ._native import Batch


class Table:
    """Typed columns in memory. It can be handed over any number of times, with no copy."""

    def __init__(self, batches: list[tuple[str, int, Batch]]) -> None:
        self._batches = [batch for _, _, batch in batches]
        self._length = sum(length for _, length, _ in batches)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return _native.columns(self._batches[0])

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<tracegram.Table of {self._length} rows: {', '.join(self.columns)}>"

    def __arrow_c_schema__(self) -> object:
        return _native.schema(self._batches[0])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        _native.check_request(self._batches[0], requested_schema)
        return _native.stream(self._batches, b"", False)

    def to_pandas(self) -> Any:  # noqa: ANN401
        """A pandas DataFrame. It takes pyarrow. Integers stay exact where some are absent."""
        pyarrow, pandas = map(importlib.import_module, ["pyarrow", "pandas"])
        table = pyarrow.table(self)
        frame = table.to_pandas()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count and pyarrow.types.is_integer(column.type):
                exact = pandas.api.types.pandas_dtype(str(column.type).title().replace("Ui", "UI"))
                frame[name] = column.to_pandas(types_mapper={column.type: exact}.get)
            elif pyarrow.types.is_nested(column.type):
                frame[name] = column.to_pandas(integer_object_nulls=True)
        return frame


class Scan:
    """Rows that are read from their files each time that they are asked for, in constant memory."""

    def __init__(self, requests: tuple[bytes, bytes], folder: str, forgives: bool) -> None:
        """The first request has paths as they were given in `folder`, and the second absolute ones."""
        self._requests, self._folder, self._forgives = requests, folder, forgives
        self._empty = Table(_jobs.batches_of(self._request, False, wants_first_only=True))

    def __reduce__(self) -> tuple[type[Scan], tuple[object, ...]]:
        return Scan, (self._requests, self._folder, self._forgives)

    @property
    def _request(self) -> bytes:
        return self._requests[os.getcwd() != self._folder]

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._empty.columns

    def __repr__(self) -> str:
        return f"<tracegram.Scan: {', '.join(self.columns)}>"

    def __arrow_c_schema__(self) -> object:
        return self._empty.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        _native.check_request(self._empty._batches[0], requested_schema)
        return _native.stream(self._empty._batches, self._request, self._forgives)

    def to_pandas(self) -> Any:  # noqa: ANN401
        """Reads all rows into a pandas DataFrame. It takes pyarrow."""
        rows = Table(_jobs.batches_of(self._request, self._forgives))
        if rows.columns != self.columns:
            raise TraceError("the files or the grammar have changed since the scan was made")
        return rows.to_pandas()


@atexit.register
def _let_readers_finish() -> None:
    """pyarrow crashes if its threads still read ahead at exit, as they do after DuckDB's LIMIT."""
    calls = 0
    while calls != (calls := _native.stop_streams()):
        time.sleep(0.1)

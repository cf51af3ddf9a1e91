from typing import NewType

Batch = NewType("Batch", object)

version: str

def run(
    request: bytes, batches: list[tuple[str, int, Batch]], wants_first_only: bool, /
) -> tuple[int, int, bytes, bytes, tuple[int, int, int, int]] | None:
    """Adds each batch to the list, with its table's name and its length.

    Returns the status, whether the job failed, its diagnostics, its report, and the numbers of
    files, records, errors and warnings; or None if it was stopped after the first batch.
    """

def stream(batches: list[Batch], request: bytes, forgives: bool, /) -> object: ...
def schema(batch: Batch, /) -> object: ...
def check_request(batch: Batch, requested_schema: object, /) -> None:
    """Raises ValueError if the schema has other columns than the batch. It may be None."""

def columns(batch: Batch, /) -> list[str]: ...
def stop_streams() -> int:
    """Fails the scans that other threads read from now on, and returns how often those have asked."""

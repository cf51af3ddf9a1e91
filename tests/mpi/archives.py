"""OTF2 archives of MPI runs, as Score-P writes them."""

import struct

CHUNK = 1 << 20
OPERATIONS = [
    "barrier",
    "bcast",
    "gather",
    "gatherv",
    "scatter",
    "scatterv",
    "allgather",
    "allgatherv",
    "alltoall",
    "alltoallv",
    "alltoallw",
    "allreduce",
    "reduce",
    "reduce_scatter",
    "scan",
    "exscan",
    "reduce_scatter_block",
    "create_handle",
]
WORLD, SELF = 0, 1


def number(value):
    if value is None:
        return b"\xff"
    size = (value.bit_length() + 7) // 8
    return bytes([size]) + value.to_bytes(size, "little")


def record(tag, *fields):
    body = b"".join(field if isinstance(field, bytes) else number(field) for field in fields)
    length = bytes([len(body)]) if len(body) < 255 else struct.pack("<BQ", 255, len(body))
    return bytes([tag]) + length + body


def chunk(body):
    return b"\x03\x42" + struct.pack("<2Q", 1, 0) + body + b"\2\1"


def send(peer, size, tag=0, comm=WORLD, request=None):
    if request is None:
        return record(14, peer, comm, tag, size)
    return record(15, peer, comm, tag, size, request)


def receive(peer, size, tag=0, comm=WORLD, request=None):
    if request is None:
        return record(18, peer, comm, tag, size)
    return record(19, peer, comm, tag, size, request)


def sent(request):
    return b"\x10" + number(request)


def posted(request):
    return b"\x11" + number(request)


def cancelled(request):
    return b"\x15" + number(request)


def started(request):
    return record(85, request)


def collective(name, out, back, root=None, comm=WORLD, request=None):
    fields = bytes([OPERATIONS.index(name)]), comm, root, out, back
    return record(22) + record(23, *fields) if request is None else record(86, *fields, request)


def write_archive(folder, ranks, comms=(), threads=None, regions=()):
    """A rank is a list of calls, and a call is its name and its events: `("Send", send(1, 8))`.

    A tick is a microsecond. A rank's clock starts at 100. Each call starts 3 after the one before
    has ended, and takes 7, unless its name is followed by its start and its end.
    `comms` are lists of world ranks, or pairs of such lists; their ids begin at 2.
    `threads` has the calls of a second thread for some ranks."""
    names = {name: i for i, name in enumerate(["", "MPI_COMM_WORLD", *regions])}
    located = {10 * (len(ranks) - rank): (rank, [("Init", 90, 100), *calls, ("Finalize",)])
               for rank, calls in enumerate(ranks)}  # fmt: skip
    listed = list(located)
    located |= {listed[rank] + 1: (rank, calls) for rank, calls in (threads or {}).items()}
    (folder / "t").mkdir(parents=True)
    for location, (_, calls) in located.items():
        body, end = [], 100
        for name, *events in calls:
            start, end = end + 3, end + 10
            if events and isinstance(events[0], int):
                start, end, *events = events
            region = number(names.setdefault(f"MPI_{name}", len(names)))
            body += [struct.pack("<BQ", 5, start), b"\x0c", region, *events]
            body += [struct.pack("<BQ", 5, end), b"\x0d", region]
        (folder / "t" / f"{location}.evt").write_bytes(chunk(b"".join(body)))

    known = [record(5, 10**6, 50, 0), record(12, 0, 0, 0, None)]
    for name, i in names.items():
        known += [record(10, i, name.encode() + b"\0"), record(15, i, i, 0, b"\0", 0, 0, 0)]
    known += [record(13, rank, 0, b"\1", 0) for rank in range(len(ranks))]
    known += [record(14, each, 0, b"\1", 0, rank) for each, (rank, _) in located.items()]
    groups = []

    def group(members, kind=5):
        groups.append(
            record(18, len(groups), 0, b"\0", len(members), *members, bytes([kind, 4]), 0)
        )
        return len(groups) - 1

    group(listed, kind=4)
    known += [record(22, WORLD, 1, group(range(len(ranks))), None)]
    known += [record(22, SELF, 0, group([], kind=6), None)]
    for i, members in enumerate(comms, 2):
        if isinstance(members, tuple):
            known += [record(43, i, 0, *map(group, members), WORLD, 0)]
        else:
            known += [record(22, i, 0, group(members), WORLD)]
    (folder / "t.def").write_bytes(chunk(b"".join(known + groups)))
    head = b"\3\x42OTF2\0\3\2\3\0\2" + struct.pack("<2Q", CHUNK, CHUNK) + b"\1\1"
    (folder / "t.otf2").write_bytes(head + bytes(16 + 3 + 4 + 8 + 8) + b"\2\1\0")
    return folder / "t.otf2"

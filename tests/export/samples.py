"""Traces for the tests of `dump`, and what JSON Lines says of them."""

from pathlib import Path

from harness import EXAMPLES, Case

HERE = Path(__file__).parent
JOBS = ("--grammar", HERE / "jobs.tg")
SPY = b"[0 - 7f00]    0.000001 {3}{legion_spy}: "

AWKWARD = [
    b"plain",
    b'say "hi", twice',
    b"two\nlines",
    b"=cmd|' /C calc'!A0",
    b"+1",
    b"-1",
    b"@SUM(A1)",
    b"\t=1",
    b"  =1",
    b"'); DROP TABLE Node; --",
    b"back\\slash;semi",
    b"bad \xff byte \xc3",
    b"\x1b[2J\x07\x7f",
    "é 😀 \u202e \x9b".encode(),
    b'0123456"89abcdef\\01234567\x1f01234567\x7f01234567\xfe',
]

JOBS_TRACE = """\
order 18446744073709551615 -128 -5,65535;1 busy ffffffffffffffff
loud -9223372036854775808
loud 7 1,2;0
master 0.1
"""


def caliper_node(number, text):
    for special in b"\\,=":
        text = text.replace(bytes([special]), b"\\" + bytes([special]))
    text = text.replace(b"\n", b"\\n")
    return b"__rec=node,id=%d,attr=8,data=%s\n" % (number, text)


def flatten(record, prefix=""):
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


class DumpCase(Case):
    def awkward(self):
        nodes = b"".join(caliper_node(20 + i, text) for i, text in enumerate(AWKWARD))
        return self.write("awkward.cali", nodes + b'__rec=ctx,attr=20=21,data=\\=a"=\xff\\n\n')

    def samples(self):
        """The arguments that read each sample."""
        names = ["partitioning.log", "ring.bin", "typed.goal", "solver.cali", "mpi"]
        yield from ((EXAMPLES / name,) for name in names)
        yield (HERE / "edges.bin",)
        yield (HERE / "newer-writer.bin", "--unknown", "keep")
        yield (self.awkward(),)
        yield (*JOBS, self.write("jobs.txt", JOBS_TRACE))

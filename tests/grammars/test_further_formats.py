"""Formats that are a grammar and nothing else: liballprof2, gwr-text, and two in examples/."""

import re

from harness import EXAMPLES, ROOT, Case

LAP2_MPICH = [ROOT / "tests/mpi/traces/mpich/lap2-trace-rank-1-of-4.txt"]
LAP2_FORTRAN = [ROOT / "tests/mpi/traces/fortran/lap2-trace-rank-0-of-2.txt"]
# Of a program that calls nearly every function, most of them to no purpose.
LAP2 = [EXAMPLES / "lap2-trace-rank-0-of-1.txt"]
GWR_TEXT = [EXAMPLES / "gwr-text.log"]
ACCESS_LOG = ["--grammar", EXAMPLES / "access-log.tg", EXAMPLES / "access.log"]
LOGFMT = ["--grammar", EXAMPLES / "logfmt.tg", EXAMPLES / "logfmt.log"]

# A record's place in its sample, and some of its fields. None is an absent field.
LAP2_FIELDS = [
    (0, {"flag": 0, "tend": 0.0}),
    (3, {"displs": {"address": "0x7ffdf4a2daa8", "count": 1}, "recvtype": 39, "backtrace": None}),
    (7, {"array_of_statuses": {"ignored": "null"}, "tend": 8495.74}),
    (
        169,
        {
            "ranges": {
                "address": "0x7ffdf4a2d6c4",
                "count": 1,
                "first": [0],
                "last": [0],
                "stride": [1],
            }
        },
    ),
    (
        233,
        {
            "datarep": {
                "address": "0x5573883eae6d",
                "count": 10,
                "values": ["e", "x", "t", "e", "r", "n", "a", "l", "3", "2"],
            }
        },
    ),
    (
        240,
        {
            "source": -2,
            "status": {"address": "0x7ffdf4a2b0d0", "source": -2, "tag": -1, "error": 0},
        },
    ),
]
LAP2_MPICH_FIELDS = [
    (6, {"comm": -2080374779, "status": {"ignored": "one"}, "tend": 1784017558.52}),
    (30, {"array_of_requests": {"address": "0x7ffecc751060", "count": 0, "values": []}}),
    (63, {"recvcounts": {"address": "0x7ffecc750f80", "count": 4, "values": [20, 21, 22, 23]}}),
]
LAP2_FORTRAN_FIELDS = [
    (0, {"record": "MPI_Init", "argc": None}),
    (5, {"sendbuf": "0xfffffffffffffff9", "status": {"first": 0}}),
]
GWR_TEXT_FIELDS = [
    (0, {"record": "CreateEntity", "created_by": 1, "id": 2, "name": "top::source"}),
    (9, {"req_type": 1, "size": 64, "units": "bytes", "details": "read 0x1000, cached"}),
    (10, {"units": "flits", "details": ""}),
    (12, {"record": "Log", "id": 2, "level": "debug", "message": "sending 7: enter 3"}),
    (13, {"record": "Time", "time_ns": 2.5}),
    (17, {"activity": 9, "name": "matmul on lane 0", "lane": 5}),
    (22, {"value": "nan"}),
]
ACCESS_LOG_FIELDS = [
    (
        0,
        {"client": "192.0.2.7", "time": "10/Oct/2025:13:55:36 -0700", "status": 200, "bytes": 2326},
    ),
    (2, {"user": "Ada Lovelace", "bytes": None, "user_agent": 'an "odd" agent\\1.0'}),
    (3, {"request": "\x16\x03\x01"}),
    (5, {"bytes": 0, "referer": None}),
]
LOGFMT_FIELDS = [
    (1, {"level": "warn", "time": "2025-10-10T13:55:41Z", "msg": "slow"}),
    (
        2,
        {
            "msg": 'cannot open "mesh.h5":\n\tno such file',
            "others": [{"key": "retry", "value": ""}],
        },
    ),
    (3, {"level": None, "msg": ""}),
]
SAMPLES = [
    (LAP2, LAP2_FIELDS),
    (LAP2_MPICH, LAP2_MPICH_FIELDS),
    (LAP2_FORTRAN, LAP2_FORTRAN_FIELDS),
    (GWR_TEXT, GWR_TEXT_FIELDS),
    (ACCESS_LOG, ACCESS_LOG_FIELDS),
    (LOGFMT, LOGFMT_FIELDS),
]


def record_names(grammar):
    return set(re.findall(r"^record (\w+)", (ROOT / "grammars" / grammar).read_text(), re.M))


class FurtherFormats(Case):
    def test_each_line_is_a_record_with_its_fields(self):
        for arguments, expected in SAMPLES:
            records = self.records(*arguments)
            lines = [line for line in arguments[-1].read_bytes().splitlines() if line[:1] != b"#"]
            self.assertEqual(len(records), len(lines))
            for index, fields in expected:
                with self.subTest(lines[index]):
                    self.assertEqual({name: records[index].get(name) for name in fields}, fields)

    def test_written_samples_read_back_the_same(self):
        for arguments, _ in SAMPLES:
            with self.subTest(arguments[-1].name):
                copy = self.write("copy", self.tracegram("dump", "--to", "native", *arguments).raw)
                self.assertEqual(self.records(*arguments[:-1], copy), self.records(*arguments))

    def test_samples_break_no_rule(self):
        for arguments, _ in SAMPLES:
            self.tracegram("validate", "--strict", *arguments)

    def test_samples_hold_every_record(self):
        # An aborted run leaves no trace, a join needs a second job, and a run has one MPI_Init.
        absent = {"MPI_Abort", "MPI_Comm_join", "MPI_Init"}
        for arguments, grammar in [(LAP2, "liballprof2.tg"), (GWR_TEXT, "gwr-text.tg")]:
            self.assertEqual(
                {record["record"] for record in self.records(*arguments)},
                record_names(grammar) - absent,
            )

    def test_a_backtrace_is_a_field(self):
        self.assertRegex(self.records(*LAP2)[2]["backtrace"], r"^0x\w+: \(MPI_Barrier.*\)$")

    def test_gwr_text_has_the_records_and_fields_of_gwr(self):
        self.assertEqual(record_names("gwr-text.tg"), record_names("gwr.tg"))
        fields = {record["record"]: set(record) for record in self.records(*GWR_TEXT)}
        for record in self.records(EXAMPLES / "ring.bin"):
            self.assertEqual(set(record), fields[record["record"]])

    def test_damaged_lines_are_errors(self):
        for flags, line in [
            (["--format", "liballprof2"], "MPI_Waitall:1.00:2:0x10,2[1;2:02.00"),
            (["--format", "liballprof2"], "MPI_Wait:1.00:5:0x10:[1,2]:2.00"),
            (["--format", "liballprof2"], "MPI_Barrier:1.00:0:2.00  # backtrace [0x40"),
            (["--format", "gwr-text"], "1: set time to 2.5"),
            (["--format", "gwr-text"], "1:FATAL: no such level"),
            (ACCESS_LOG[:-1], '192.0.2.7 - - [10/Oct/2025:13:55:36 -0700] "GET / HTTP/1.1 200 1'),
            (LOGFMT[:-1], 'level=info msg="cut'),
        ]:
            with self.subTest(line):
                result = self.tracegram("dump", *flags, "-", stdin=line + "\n", status=1)
                self.assertIn("<stdin>:1:", result.stderr)

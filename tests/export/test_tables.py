"""Python's csv and sqlite3 find the values that JSON Lines has."""

import csv
import fcntl
import io
import json
import math
import os
import sqlite3
import subprocess
from pathlib import Path

from samples import JOBS, JOBS_TRACE, DumpCase, caliper_node, flatten

from harness import EXAMPLES, TRACEGRAM


def by_type(records):
    groups = {}
    for record in records:
        groups.setdefault(record["record"], []).append(flatten(record))
    return groups


def from_cell(cell, like):
    """The value of a cell that ought to hold `like`."""
    if not isinstance(like, str):
        return json.loads(cell)
    is_formula = like.startswith(("\t", "\r")) or like.lstrip().startswith(tuple("=+-@"))
    if is_formula and like != "-inf":
        return cell[1:] if cell.startswith("'") else f"unguarded: {cell}"
    return cell


class Csv(DumpCase):
    def assert_rows(self, data, expected):
        rows = list(csv.DictReader(io.StringIO(data.decode(), newline=""), strict=True))
        self.assertEqual(len(rows), len(expected))
        for row, record in zip(rows, expected, strict=True):
            filled = {k: from_cell(v, record.get(k)) for k, v in row.items() if v or k in record}
            self.assertEqual(filled, record)

    def test_a_file_for_each_type(self):
        for number, args in enumerate(self.samples()):
            with self.subTest(args):
                folder = Path(self.dir, str(number))
                self.tracegram("dump", "--to", "csv", "-o", folder, *args)
                expected = by_type(self.records(*args))
                names = {name: "ORDER_2" if name == "ORDER" else name for name in expected}
                self.assertCountEqual(os.listdir(folder), [f"{n}.csv" for n in names.values()])
                for name, records in expected.items():
                    self.assert_rows((folder / f"{names[name]}.csv").read_bytes(), records)

    def test_one_type(self):
        args = "--record", "Node", self.awkward()
        self.assert_rows(self.tracegram("dump", "--to", "csv", *args).raw, self.records(*args))

    def test_fields_join_types_in_one_table(self):
        path = self.write("mpi", "MPI_Barrier:1:9,0,6:2\nMPI_Finalize:3:-\n")
        result = self.tracegram(
            "dump",
            "--to",
            "csv",
            "--record=MPI_Barrier,MPI_Finalize",
            "--fields=tend,comm,tstart",
            path,
        )
        self.assertEqual(
            result.raw,
            b"record,tend,comm.id,comm.rank,comm.size,tstart\r\n"
            b"MPI_Barrier,2.0,9,0,6,1.0\r\nMPI_Finalize,,,,,3.0\r\n",
        )

    def test_a_table_with_no_row_has_its_header(self):
        result = self.tracegram(
            "dump", "--to=csv", "--record=Log", "--limit=0", EXAMPLES / "ring.bin"
        )
        self.assertEqual(result.raw, b"record,id,level,message\r\n")

    def test_several_types_do_not_fit_one_table(self):
        for output in [], ["-o", Path(self.dir, "all.csv")]:
            result = self.tracegram("dump", "--to=csv", *output, EXAMPLES / "ring.bin", status=2)
            self.assertIn("--record", result.stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_older_tables_are_counted(self):
        words = "dump", "--to=csv", "-o", "tables/", EXAMPLES / "typed.goal"
        self.write("tables/notes.csv", "mine")
        for _ in range(2):
            self.assertEqual(self.tracegram(*words, "--record=Send,Recv,Rank").stderr, "")
        result = self.tracegram(*words, "--record=Send")
        self.assertRegex(result.stderr, "warning: .* 2 older tables.*Rank.csv")

    def test_a_table_never_replaces_an_input(self):
        path = self.write("Rank.csv", "num_ranks 1\nrank 0 {\n}\n")
        result = self.tracegram("dump", "--to", "csv", "-o", self.dir, path, status=2)
        self.assertIn("is also an input", result.stderr)
        self.assertEqual(os.listdir(self.dir), ["Rank.csv"])


FROM_SQL = {
    "unsigned": lambda value: value % 2**64,
    "bool": {0: False, 1: True}.get,
    "list": json.loads,
    "float": lambda value: str(value) if value in (math.inf, -math.inf) else value,
    "enum": lambda value: int(value) if value.isdigit() else value,
}


class Sqlite(DumpCase):
    def setUp(self):
        super().setUp()
        if (
            "not in this build"
            in self.tracegram("dump", "--to=sqlite", "-", stdin=b"", status=2).stderr
        ):
            self.skipTest("built without SQLite")

    def load(self, *args, status=0):
        path = Path(self.dir, "run.db")
        self.tracegram("dump", "--to", "sqlite", "-o", path, *args, status=status)
        database = sqlite3.connect(path)
        self.addCleanup(database.close)
        return database

    def test_a_verbatim_time_sorts(self):
        times = "01/Nov/2025:00:00:00 +0000", "10/Oct/2025:13:55:36 -0700"
        log = self.write("log", "".join(f'::1 - - [{each}] "GET /" 200 5\n' for each in times))
        for fields in [], ["--fields=status,time"]:
            database = self.load(f"--grammar={EXAMPLES}/access-log.tg", *fields, log)
            self.assertEqual(
                database.execute("SELECT time FROM Request ORDER BY time").fetchall(),
                [("2025-10-10T20:55:36.000000000Z",), ("2025-11-01T00:00:00.000000000Z",)],
            )

    def read_back(self, database):
        """Every row as a flat record, by the documented schema alone."""
        placed = []
        for table, record in database.execute("SELECT name, record FROM _tables").fetchall():
            query = "SELECT name, field, type FROM _columns WHERE table_name = ?"
            columns = database.execute(query, [table]).fetchall()
            names = "".join(f', "{name}"' for name, _, _ in columns)
            for file, offset, *row in database.execute(
                f'SELECT _file, _offset{names} FROM "{table}"'
            ):
                fields = {
                    field: FROM_SQL.get(kind, lambda same: same)(value)
                    for (_, field, kind), value in zip(columns, row, strict=True)
                    if value is not None
                }
                placed.append((file, offset, {"record": record, **fields}))
        return [record for _, _, record in sorted(placed, key=lambda each: each[:2])]

    def test_same_values(self):
        for args in [*self.samples(), (EXAMPLES / "typed.goal", EXAMPLES / "ring.bin")]:
            with self.subTest(args):
                database = self.load(*args)
                self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
                self.assertEqual(
                    self.read_back(database), [flatten(r) for r in self.records(*args)]
                )

    def test_schema(self):
        path = self.write('it\'s "here"', JOBS_TRACE)
        database = self.load(*JOBS, path)
        answers = {
            "PRAGMA user_version": [(1,)],
            "SELECT * FROM _files": [(1, str(path), "jobs")],
            "SELECT name FROM _tables ORDER BY rowid": [
                ("Order",),
                ("ORDER_2",),
                ("_sqlite_master",),
            ],
            "SELECT _file, _line, _offset FROM ORDER_2": [(1, 2, 65), (1, 3, 91)],
            'SELECT printf(\'%u\', "select") FROM "Order"': [("18446744073709551615",)],
            "SELECT name || ' ' || type FROM pragma_table_info('Order') WHERE cid > 2": [
                ("select INTEGER",),
                ("Select_2 INTEGER",),
                ("nest_pair_a INTEGER",),
                ("nest_pair_b INTEGER",),
                ("nest_flag INTEGER",),
                ("nest_flag_2 TEXT",),
                ("rowid TEXT",),
            ],
        }
        for query, answer in answers.items():
            self.assertEqual(database.execute(query).fetchall(), answer, query)

    def test_times_sort_as_times(self):
        seconds = ["00", "00.000000001", "00.25", "00.5", "01", "10", "10.1"]
        times = [f"{year}-03-04T05:06:{each}" for year in (1969, 2025) for each in seconds]
        grammar = 'format g; record R "r" { utc:timestamp  local:datetime }'
        path = self.write("in", "".join(f"r {time}Z {time}\n" for time in times))
        database = self.load("--grammar", self.write("g.tg", grammar), path)
        for column in "utc", "local":
            lines = database.execute(f"SELECT _line FROM R ORDER BY {column}").fetchall()
            self.assertEqual(lines, [(i + 1,) for i in range(len(times))])
        self.assertEqual(
            database.execute("SELECT utc, time(utc) FROM R WHERE _line = 10").fetchall(),
            [("2025-03-04T05:06:00.250000000Z", "05:06:00")],
        )

    def test_changed_values_are_counted(self):
        grammar = self.write("g.tg", 'format g; record R "r" { n:u64  text:word }')
        path = self.write("in", b"r %d a\nr %d \xe9\nr %d b\n" % (2**63 - 1, 2**63, 2**64 - 1))
        result = self.tracegram("dump", "--grammar", grammar, "--to=sqlite", "-o", "db", path)
        self.assertIn("warning: SQLite shows 2 values of 2^63 or more as negative", result.stderr)
        self.assertIn("not UTF-8 in 1 string;", result.stderr)

    def test_no_lock_is_needed(self):
        """Another process locks the new file, while the command waits for a pipe."""
        for name in "first", "second":
            os.mkfifo(self.dir / name)
        command = [TRACEGRAM, "dump", "--to=sqlite", "-o", "db", "first", "second"]
        process = subprocess.Popen(command, cwd=self.dir)
        self.addCleanup(process.kill)
        self.write("first", "num_ranks 1\n")
        with open(self.dir / "second", "w") as pipe:
            (temporary,) = self.dir.glob(".tracegram-*")
            with open(temporary, "r+b") as file:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                pipe.write("num_ranks 2\n")
                pipe.close()
                self.assertEqual(process.wait(), 0)

    def test_long_texts_among_short_ones(self):
        sizes = [1, 3000, 2, 3000, 0, 100_000, 3] * 30
        nodes = [caliper_node(20 + i, b"%d" % i + b"x" * size) for i, size in enumerate(sizes)]
        path = self.write("long.cali", b"".join(nodes))
        self.assertTrue(self.read_back(self.load(path, path)) == self.records(path, path))

    def test_filters(self):
        args = "--where", "count > 50", "--fields", "comm.rank,count", EXAMPLES / "mpi"
        self.assertEqual(
            self.read_back(self.load(*args)), [flatten(r) for r in self.records(*args)]
        )

    def test_good_records_outlive_bad_ones(self):
        database = self.load(self.write("goal", "num_ranks 1\nrank x {\n}\n"), status=1)
        self.assertEqual(database.execute('SELECT _line FROM "End"').fetchall(), [(3,)])

    def test_an_old_database_stays_until_the_new_one_is_whole(self):
        ring = EXAMPLES / "ring.bin"
        self.load(EXAMPLES / "typed.goal")
        path = Path(self.dir, "run.db")
        before = path.read_bytes()
        self.load(ring, Path(self.dir, "missing"), status=2)
        self.assertEqual(os.listdir(self.dir), ["run.db"])
        self.write("run.db-wal", "frames of the old database")
        result = self.tracegram("dump", "--to", "sqlite", "-o", path, ring, status=2)
        self.assertIn("run.db-wal", result.stderr)
        self.assertEqual(path.read_bytes(), before)

    def test_never_over_an_input(self):
        path = self.write("goal", "num_ranks 1\n")
        self.tracegram("dump", "--to", "sqlite", "-o", path, path, status=2)
        self.assertEqual(Path(path).read_text(), "num_ranks 1\n")

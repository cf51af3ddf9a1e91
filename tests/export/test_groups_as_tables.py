"""The groups of `stats` in the writers that records have."""

import csv
import io
import sqlite3
import unittest

from harness import EXAMPLES, TRACEGRAM, Case

GRAMMAR = """format readings;
record Number "number" { key:i64  size:u64  took:duration as "%S" }
record Word "word" { key:word  size:f64 }
"""
LOG = f"number -1 {2**64 - 1} 1.5\nnumber -1 {2**64 - 1} 2\nnumber 7 3 1\nword it's 0.5\n"


def has_sqlite():
    return b"sqlite3_open" in TRACEGRAM.read_bytes()


class Output(Case):
    def test_o_gets_what_standard_output_would(self):
        for form in "text", "jsonl", "csv":
            wanted = ["stats", "--to", form, "--by", "dest", EXAMPLES / "mpi"]
            self.assertEqual(self.tracegram(*wanted, "-o", "out").raw, b"")
            self.assertEqual((self.dir / "out").read_bytes(), self.tracegram(*wanted).raw)

    def test_a_wrong_sort_leaves_no_file(self):
        self.tracegram("stats", "--sort", "nothing", "-o", "out", EXAMPLES / "mpi", status=2)
        self.assertEqual(list(self.dir.iterdir()), [])


@unittest.skipUnless(has_sqlite(), "this build has no SQLite")
class Sqlite(Case):
    def database(self, *arguments):
        self.tracegram("stats", "--to", "sqlite", "-o", "out.db", *arguments)
        connection = sqlite3.connect(self.dir / "out.db")
        self.addCleanup(connection.close)
        return connection

    def test_it_has_the_rows_of_the_csv(self):
        wanted = ["--by", "dest,count", "--fields", "tag", "--sort", "total", EXAMPLES / "mpi"]
        header, *rows = csv.reader(
            io.StringIO(self.tracegram("stats", "--to=csv", *wanted).stdout, newline="")
        )
        database = self.database(*wanted)
        fields = database.execute("SELECT field FROM _columns").fetchall()
        self.assertEqual([name for (name,) in fields], header)
        stored = database.execute("SELECT * FROM stats ORDER BY _row").fetchall()
        self.assertGreater(len(rows), 10)
        self.assertEqual(
            [list(row[1:]) for row in stored],
            [[float(cell) if cell else None for cell in row] for row in rows],
        )

    def test_values_keep_their_types(self):
        arguments = ["--grammar", self.write("g.tg", GRAMMAR), self.write("a.log", LOG)]
        database = self.database("--by=key", "--fields=size,took", "--sort=key", *arguments)
        self.assertEqual(
            database.execute('SELECT "key", count, size_total, took_total FROM stats').fetchall(),
            [(-1, 2, 2.0**65, 3.5), (7, 1, 3, 1.0), ("it's", 1, 0.5, None)],
        )

    def test_each_format_has_a_table(self):
        database = self.database("--top=1", EXAMPLES / "mpi", EXAMPLES / "typed.goal")
        self.assertEqual(
            database.execute("SELECT name, format FROM _tables ORDER BY name").fetchall(),
            [("stats", "goal"), ("stats_2", "liballprof")],
        )
        for table in "stats", "stats_2":
            self.assertEqual(database.execute(f"SELECT count(*) FROM {table}").fetchall(), [(1,)])

"""`expand --to sqlite`: a table `snapshots`, with `_row` and a column for each name."""

import sqlite3
import unittest
from contextlib import closing

from streams import INT, PROFILE, TREE, attribute, ctx

from harness import TRACEGRAM, Case


def snapshots(path):
    """The names of the columns, and then the rows."""
    with closing(sqlite3.connect(path)) as database:
        found = database.execute("SELECT * FROM snapshots ORDER BY _row")
        return [tuple(column[0] for column in found.description), *found]


@unittest.skipUnless(b"sqlite3_open" in TRACEGRAM.read_bytes(), "this build has no SQLite")
class Sqlite(Case):
    def table(self, stream, *flags):
        out = self.dir / "out.db"
        self.tracegram("expand", "--to=sqlite", "-o", out, *flags, self.write("a.cali", stream))
        return snapshots(out)

    def test_columns_come_with_their_first_values(self):
        stream = TREE + ctx("ref=40", "ref=43", "attr=22=23=24=25=27,data=3=0.5=0xab=true=it's")
        self.assertEqual(
            self.table(stream),
            [
                ("_row", "region", "phase", "count", "time", "pc", "ok", "note"),
                (1, "main", None, None, None, None, None, None),
                (2, "main/solve", "1/-2", None, None, None, None, None),
                (3, None, None, 3, 0.5, "0xab", 1, "it's"),
            ],
        )

    def test_selection(self):
        self.assertEqual(
            self.table(PROFILE, "-q", "SELECT n AS calls, path, tag WHERE rank=1"),
            [
                ("_row", "calls", "path", "tag"),
                (1, 15, "main/solve/smooth", "b"),
                (2, 1, "main", None),
            ],
        )

    def test_sorted_aggregates(self):
        query = "SELECT rank, count(), sum(t) GROUP BY rank ORDER BY sum#t DESC"
        self.assertEqual(
            self.table(PROFILE, "-q", query),
            [("_row", "rank", "count", "sum#t"), (1, None, 1, 8), (2, 0, 3, 4.25), (3, 1, 2, 1.25)],
        )

    def test_globals(self):
        self.assertEqual(self.table(PROFILE, "-G"), [("_row", "host", "size"), (1, "n1", 2)])

    def test_odd_names_stay_apart(self):
        names = ["_row", 'a"; DROP TABLE snapshots; --', "n", "N"]
        stream = "".join(attribute(20 + i, name, INT) for i, name in enumerate(names))
        self.assertEqual(
            self.table(stream + ctx("attr=20=21=22=23,data=5=6=7=8")),
            [("_row", "_row_2", names[1], "n", "N_2"), (1, 5, 6, 7, 8)],
        )

    def test_no_rows(self):
        self.assertEqual(self.table(TREE), [("_row",)])
        self.assertEqual(
            self.table(TREE, "-q", "SELECT region, count()"), [("_row", "region", "count")]
        )

    def test_rows_of_many_batches_keep_their_order(self):
        stream = TREE + ctx(*(f"ref={40 + i % 2},attr=22,data={i}" for i in range(30000)))
        rows = self.table(stream, "--threads=3", "-q", "SELECT count, phase")[1:]
        self.assertTrue(rows == [(i + 1, i, 1 if i % 2 else None) for i in range(30000)])

"""tracegram.stats() against the command."""

import csv
import decimal
import io
import json

import pyarrow
import tracegram

from harness import EXAMPLES, Case

GRAMMAR = """format readings;
record Number "number" { key:i64  size:u64  took:duration as "%S" }
record Word "word" { key:word  size:f64 }
"""
LOG = f"number -1 {2**64 - 1} 1.5\nnumber -1 {2**64 - 1} 2\nnumber 7 3 1\nword a 0.5\n"


class Names(Case):
    def test_a_dot_an_index_and_each(self):
        profile, stream = EXAMPLES / "circuit.prof.gz", EXAMPLES / "solver.cali"
        groups = pyarrow.table(tracegram.stats(profile, "TaskInfo", by="task_id.name"))
        self.assertIn("update_voltages", groups["task_id.name"].to_pylist())
        for path, record, options in [
            (profile, "TaskInfo", {"fields": "task_id,op_id,task_id.name"}),
            (stream, "Ctx", {"fields": "ref[-1],attr.data,data", "each": "attr,data"}),
        ]:
            flags = [f"--{name}={value}" for name, value in options.items()]
            rows = self.records("--record", record, *flags, path)
            expected = [{name: row[name] for name in options["fields"].split(",")} for row in rows]
            for table in [
                tracegram.read(path, record, **options)[record],
                tracegram.scan(path, record, **options),
            ]:
                self.assertEqual(pyarrow.table(table).to_pylist(), expected)


class Stats(Case):
    def test_it_has_the_rows_of_the_csv(self):
        flags = ["--by=dest", "--fields=count", "--where=has(dest)", "--bucket=5ms", "--top=9"]
        text = self.tracegram("stats", "--to=csv", "--sort=bytes", *flags, EXAMPLES / "mpi").stdout
        rows = [
            {name: float(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(io.StringIO(text, newline=""))
        ]
        table = tracegram.stats(
            EXAMPLES / "mpi",
            by="dest",
            fields="count",
            where="has(dest)",
            bucket="5ms",
            sort="bytes",
            top=9,
        )
        ours = pyarrow.table(table).to_pylist()
        self.assertEqual(len(ours), 9)
        self.assertEqual([{**row, "time": row["time"].total_seconds()} for row in ours], rows)

    def test_a_column_holds_all_its_values(self):
        log, grammar = self.write("a.log", LOG), self.write("g.tg", GRAMMAR)

        def columns(record):
            table = tracegram.stats(
                log, record, by="key", fields="size,took", sort="key", grammar=grammar
            )
            return pyarrow.table(table).to_pydict()

        numbers = columns("Number")
        self.assertEqual(numbers["key"], [-1, 7])
        self.assertEqual(numbers["size.total"], [decimal.Decimal(2**65 - 2), 3])
        self.assertEqual(numbers["took.total"], [3.5, 1.0])
        mixed = columns(None)
        self.assertEqual(mixed["key"], ["-1", "7", "a"])
        self.assertEqual(mixed["size.total"], [2.0**65, 3.0, 0.5])

    def test_no_group_is_a_table_without_rows(self):
        table = tracegram.stats(EXAMPLES / "mpi", where="count < 0")
        self.assertEqual((len(table), table.columns[:2]), (0, ["record", "count"]))

    def test_wrong_arguments(self):
        for wrong in {"by": "dets"}, {"sort": "x"}, {"bucket": "1 day"}, {"top": 0}:
            with self.assertRaises(ValueError):
                tracegram.stats(EXAMPLES / "mpi", **wrong)
        with self.assertRaisesRegex(ValueError, "one format"):
            tracegram.stats([EXAMPLES / "mpi", EXAMPLES / "typed.goal"])


class Profile(Case):
    def test_it_has_the_rows_of_the_command(self):
        mpi, stream = EXAMPLES / "mpi", EXAMPLES / "solver.cali"
        for path, flags, options in [
            (mpi, ["--top=4", "--from=85ms"], {"top": 4, "window": ("85ms", None)}),
            (mpi, ["--against", EXAMPLES / "mpi2"], {"against": EXAMPLES / "mpi2"}),
            (stream, ["--tree", "--where=depth < 3"], {"tree": True, "where": "depth < 3"}),
            (stream, ["--metric=region.count"], {"metric": "region.count"}),
        ]:
            lines = self.tracegram("profile", "--to=jsonl", *flags, path).raw.splitlines()
            self.assertGreater(len(lines), 3)
            table = pyarrow.table(tracegram.profile(path, **options))
            self.assertEqual(table.to_pylist(), [json.loads(line) for line in lines])

    def test_no_spans_still_have_columns(self):
        table = tracegram.profile(EXAMPLES / "mpi", where="depth > 9")
        self.assertEqual((len(table), list(table.columns)[:2]), (0, ["name", "count"]))

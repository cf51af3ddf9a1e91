"""`stats --by`, formulas and origins, against what Python makes of `dump`'s records."""

import csv
import io
import json
import math
import random
from collections import defaultdict

from harness import EXAMPLES, Case

MPI = EXAMPLES / "mpi"
GRAMMAR = """format mixed;
enum Kind { file line }
record A "a" { key:u32 value:f64 at:i64 @time(ms) }
record B "b" { key:i64 value:u64 }
record C "c" { key:Kind }
record D "d" { key:word count:u8 }
"""
DATED = 'format dated;\nrecord E "e" { key:u8 at:timestamp @time }\n'


class Groups(Case):
    def rows(self, *args, **options):
        *rows, total = map(
            json.loads, self.tracegram("stats", "--to=jsonl", *args, **options).raw.splitlines()
        )
        if not any(str(word).startswith("--sort") for word in args):  # the share follows that
            self.assertEqual(total["records"], round(rows[0]["count"] / rows[0]["share"]))
        return rows

    def mixed(self, text):
        grammar = DATED if text.startswith("e") else GRAMMAR
        return ["--grammar", self.write("g.tg", grammar), self.write("t", text)]

    def test_bytes_per_pair_of_ranks(self):
        sizes = defaultdict(list)
        for path in sorted(MPI.iterdir()):
            for call in self.records("--record=MPI_Isend", path):
                sizes[str(path), call["dest"]].append(call["count"] * call["datatype"]["size"])
        rows = self.rows(
            "--record=MPI_Isend", "--by=file,dest", "--fields", "count * datatype.size", MPI
        )
        self.assertEqual(list(rows[0])[:3], ["by", "format", "count"])
        self.assertEqual(
            {
                (row["by"]["file"], row["by"]["dest"]): row["fields"]["count * datatype.size"]
                for row in rows
            },
            {
                pair: {
                    "count": len(v),
                    "total": sum(v),
                    "mean": sum(v) / len(v),
                    "min": min(v),
                    "max": max(v),
                }
                for pair, v in sizes.items()
            },
        )

    def test_by_record_is_the_usual_grouping(self):
        for name in "mpi", "ring.bin", "circuit.prof.gz":
            rows = self.rows("--by=record", EXAMPLES / name)
            self.assertEqual([{**row.pop("by"), **row} for row in rows], self.rows(EXAMPLES / name))

    def test_a_pipe_is_judged_by_its_own_format(self):
        text = (EXAMPLES / "mpi2/lap2-trace-rank-0-of-4.txt").read_text()
        self.assertTrue(self.rows("--record=MPI_Comm_rank", "--by=comm", "-", stdin=text))
        text = (MPI / "pmpi-trace-rank-0.txt").read_text()
        self.assertIn("a struct", self.tracegram("stats", "--by=comm", stdin=text, status=2).stderr)

    def test_records_without_a_key_are_counted_in_a_note(self):
        lacking = sum("dest" not in call for call in self.records(MPI))
        note = f"tracegram: note: {lacking} liballprof records have no 'dest', and are left out\n"
        self.assertEqual(self.tracegram("stats", "--by=file,dest", MPI).stderr, note)

    def test_equal_values_of_other_types_are_one_key(self):
        text = "a 1 0.5 0\nb 1 2\nb -1 0\nc file\nd file 1\nd =x 1\n"
        rows = self.rows("--by=key", "--sort=key", "--fields=value", *self.mixed(text))
        self.assertEqual(
            [(r["by"]["key"], r["count"]) for r in rows], [(-1, 1), (1, 2), ("=x", 1), ("file", 2)]
        )
        self.assertEqual(
            rows[1]["fields"]["value"],
            {"count": 2, "total": 2.5, "mean": 1.25, "min": 0.5, "max": 2},
        )

    def test_sums_are_exact_on_any_number_of_threads(self):
        chance = random.Random(2)
        values = [chance.uniform(-1, 1) * 10 ** chance.randint(-9, 18) for _ in range(120000)]
        text = "".join(f"a {i % 30000} {value!r} 0\n" for i, value in enumerate(values))
        for threads in "--threads=1", "--threads=4":
            rows = self.rows(threads, "--by=key", "--fields=value", *self.mixed(text))
            totals = [row["fields"]["value"]["total"] for row in rows]
            self.assertEqual(totals, [math.fsum(values[i::30000]) for i in range(30000)])
        (row,) = self.rows("--fields=value", *self.mixed(f"b 0 {2**64 - 1}\n" * 3))
        self.assertEqual(row["fields"]["value"]["total"], 3 * (2**64 - 1))

    def test_sorting_by_what_no_row_has_gets_a_note(self):
        result = self.tracegram("stats", "--sort=total", *self.mixed("b 1 5\n"))
        self.assertIn("has a 'total' to sort by", result.stderr)

    def test_sort_and_top(self):
        text = "b 1 5\nb 1 5\nb 1 5\nb 2 9\nb 2 9\nb 3 1\nd x 1\n"
        for order, keys in [
            ("count", [1, 2, 3, "x"]),
            ("count:asc", [3, "x", 2, 1]),
            ("key:desc", ["x", 3, 2, 1]),
            ("value", [2, 1, 3, "x"]),
            ("value.min:asc", [3, 1, 2, "x"]),
        ]:
            rows = self.rows("--by=key", "--fields=value", "--sort", order, *self.mixed(text))
            self.assertEqual([row["by"]["key"] for row in rows], keys, order)
        rows = self.rows("--by=key", "--top=1", *self.mixed(text))
        self.assertEqual([(row["count"], row["share"]) for row in rows], [(3, 3 / 7)])
        said = self.tracegram("stats", "--fields=count", "--sort=count", MPI).stderr
        self.assertIn("for the usual column; yours is 'count.total'", said)
        longest = [row["max_s"] for row in self.rows("--sort=max", "--top=5", MPI)]
        self.assertEqual(
            longest, sorted((row.get("max_s", 0) for row in self.rows(MPI)), reverse=True)[:5]
        )

    def test_buckets(self):
        text = "a 1 0 1500\na 1 0 -1\na 2 0 499\na 1 0 0\nb 1 1\n"
        rows = self.rows("--bucket=0.5s", *self.mixed(text))
        self.assertEqual(
            [(row["by"]["time"], row["count"]) for row in rows], [(-0.5, 1), (0, 2), (1.5, 1)]
        )
        rows = self.rows("--bucket=1h", "--by=key", *self.mixed("e 3 2025-03-04T05:06:07Z\n"))
        self.assertEqual(rows[0]["by"], {"key": 3, "time": "2025-03-04T05:00:00Z"})

    def test_csv(self):
        arguments = ["stats", "--to=csv", "--by=key,count", "--fields=twice=2*count"]
        output = self.tracegram(*arguments, *self.mixed("d =a,b 3\n")).stdout
        heading = ["key", "by.count", "count", "bytes", "share", "total_s", "mean_s", "max_s"]
        self.assertEqual(
            list(csv.reader(io.StringIO(output))),
            [
                heading + [f"twice.{name}" for name in ("count", "total", "mean", "min", "max")],
                ["'=a,b", "3", "1", "9", "1.0", "", "", "", "1", "6", "6.0", "6", "6"],
            ],
        )

    def test_formulas_in_dump(self):
        fields = "half=value/2,key-value,key%0,n=key"
        self.assertEqual(
            self.records("--fields", fields, *self.mixed("b 1 3\nd x 1\n")),
            [{"record": "B", "half": 1.5, "key-value": -2, "n": 1}, {"record": "D", "n": "x"}],
        )
        result = self.tracegram("dump", "--fields=value*2", *self.mixed(f"b 1 {2**63}\n"), status=2)
        self.assertIn("t:1:1: error: 'value*2' does not fit in 64 bits", result.stderr)

    def test_origins(self):
        given = self.mixed("b 1 1\n\nc line\nc file\n")
        self.assertEqual(
            self.records(
                "--fields=file,line,offset", "--where", 'file ~ "*/t" and offset > 0', *given
            ),
            [],
            "beside an enum with a value of that name, `file` is that value",
        )
        self.assertEqual(
            self.records("--fields=line", "--where=key == file", *given),
            [{"record": "C", "line": 4}],
        )
        self.assertEqual(
            self.records(
                "--fields=file,line,offset", "--where", 'file ~ "*/t" and line < 2', *given
            ),
            [{"record": "B", "file": str(given[-1]), "line": 1, "offset": 0}],
        )
        binary = self.records("--fields=line,offset", "--limit=1", EXAMPLES / "ring.bin")
        self.assertEqual([list(record) for record in binary], [["record", "offset"]])

    def test_a_field_of_the_format_keeps_its_name(self):
        own = [call for call in self.records(MPI) if "offset" in call or "file" in call]
        self.assertEqual(self.records("--where=offset >= 0 or has(file)", MPI), own)
        self.assertIn(
            "note: 'offset' here is the field",
            self.tracegram("dump", "--where=offset > 0", MPI).stderr,
        )
        self.assertTrue(self.records("--record=MPI_Bcast", "--where=offset > 0", MPI))
        self.assertGreater(self.records("--fields=offset", MPI)[0]["offset"], 0)

    def test_mistakes(self):
        for arguments, message in [
            (["--by=dets"], "--by:1:1: error: unknown field 'dets'; did you mean 'dest'?"),
            (["--by=comm"], "cannot group by a struct; name one of its fields, such as 'comm.id'"),
            (["--by=count > 5"], "--by:1:7: error: expected a value, found a condition"),
            (["--by=dest,dest"], "--by:1:6: error: two keys have the name 'dest'"),
            (["--fields=count *"], "--fields:1:8: error: expected a field or a value"),
            (["--fields=count tag"], "--fields:1:7: error: expected an operator or ','"),
            (["--fields=tag,tag=count"], "two fields have the name 'tag'"),
            (["--fields=root*dest"], "no record type has all the fields of this formula"),
            (["--fields=comm", "--sort=comm.sise"], "--sort takes count, bytes"),
            (["--bucket=0"], "--bucket takes a time of 1ns or more"),
            (["--to=csv", EXAMPLES / "ring.bin"], "--to csv takes traces of one format"),
        ]:
            result = self.tracegram("stats", *arguments, MPI, status=2)
            self.assertEqual(result.stdout, "")
            self.assertIn(message, result.stderr)

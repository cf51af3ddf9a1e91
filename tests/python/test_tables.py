"""Tables are valid Arrow, and hold the values that the command prints."""

import csv
import io
import json
import math
from collections import defaultdict
from datetime import datetime
from decimal import Decimal

import duckdb
import polars
import pyarrow
import tracegram

from harness import EXAMPLES, ROOT, SHARED, Case

OWN = ROOT / "tests/grammars"
BUILT_IN = [
    "hello_world.log",
    "partitioning.log",
    "circuit.prof.gz",
    "mpi",
    "lap2-trace-rank-0-of-1.txt",
    "typed.goal",
    "solver.cali",
    "ring.bin",
    "gwr-text.log",
    "otf2",
    "step.json",
]
GRAMMARS = {
    EXAMPLES / "access-log.tg": "access.log",
    EXAMPLES / "callgrind.tg": "callgrind.out",
    EXAMPLES / "champsim.tg": "loop.champsim",
    EXAMPLES / "logfmt.tg": "logfmt.log",
    EXAMPLES / "paraver.tg": "halo.prv",
    EXAMPLES / "requests.tg": "requests.jsonl",
    EXAMPLES / "pcap.tg": "ping.pcap",
    EXAMPLES / "sacct.tg": "sacct.txt",
    EXAMPLES / "strace.tg": "strace.log",
    EXAMPLES / "queue/queue.tg": "queue.log",
    OWN / "framed.tg": "framed.bin",
    OWN / "sheet.tg": "sheet.csv",
    OWN / "stacks.tg": "stacks.txt",
}


def checked(rows):
    table = pyarrow.table(rows)
    table.validate(full=True)
    return table


def nanoseconds(text):
    whole, _, fraction = text.rstrip("Z").partition(".")
    return int(datetime.fromisoformat(whole + "+00:00").timestamp()) * 10**9 + int(
        fraction.ljust(9, "0")
    )


class TextOf:
    """Equal to any JSON text of the value, since Arrow keeps the file's white space."""

    def __init__(self, value):
        self.value = value

    def __eq__(self, text):
        return json.loads(text, parse_float=Decimal) == self.value


def from_json(value, kind):
    """What Arrow should hold for a value of JSON."""
    types = pyarrow.types
    if value is None:
        return None
    if types.is_struct(kind):
        return {each.name: from_json(value.get(each.name), each.type) for each in kind}
    if types.is_list(kind):
        return [from_json(item, kind.value_type) for item in value]
    if types.is_timestamp(kind):
        assert value.endswith("Z") == (kind.tz == "UTC")
        return nanoseconds(value)
    if types.is_duration(kind):
        return int(value * 10**9)
    if types.is_integer(kind) and isinstance(value, str):
        return int(value, 16)
    if types.is_floating(kind):
        return "nan" if value == "nan" else float(value)
    if types.is_string(kind) and not isinstance(value, str):
        return TextOf(value)
    if types.is_binary(kind):
        return bytes.fromhex(value)
    return str(value) if types.is_dictionary(kind) else value


def from_arrow(column):
    if pyarrow.types.is_temporal(column.type):
        column = column.cast(pyarrow.int64())
    return ["nan" if isinstance(v, float) and math.isnan(v) else v for v in column.to_pylist()]


class Values(Case):
    def expect_as_dump(self, path, **options):
        printed = defaultdict(list)
        flags = [f"--{name}={value}" for name, value in options.items()]
        for line in self.tracegram("dump", "--to=jsonl", *flags, path).raw.splitlines():
            record = json.loads(line, parse_float=Decimal)
            printed[record.pop("record")].append(record)
        tables = tracegram.read(path, **options)
        self.assertEqual(set(tables), set(printed))
        for name, records in printed.items():
            table = checked(tables[name])
            self.assertEqual((len(table), len(tables[name])), (len(records), len(records)))
            self.assertLessEqual(set().union(*records), set(table.column_names))
            for column in table.schema:
                expected = [from_json(each.get(column.name), column.type) for each in records]
                self.assertTrue(from_arrow(table[column.name]) == expected, (path, name, column))
        return tables

    def test_every_format_and_example_grammar(self):
        self.assertEqual(set(EXAMPLES.rglob("*.tg")) - set(GRAMMARS), set())
        inputs = [(EXAMPLES / name, {}) for name in BUILT_IN] + [
            (grammar.parent / name, {"grammar": grammar}) for grammar, name in GRAMMARS.items()
        ]
        for path, options in inputs:
            with self.subTest(path.name):
                for rows in self.expect_as_dump(path, **options).values():
                    if rows.columns:
                        self.assertEqual(len(rows.to_pandas()), len(rows))
                        self.assertEqual(len(polars.DataFrame(rows)), len(rows))
                        self.assertEqual(
                            len(duckdb.sql("SELECT * FROM rows").to_arrow_table()), len(rows)
                        )

    def test_a_requested_schema(self):
        args = EXAMPLES / "typed.goal", "Send"
        narrow = pyarrow.schema({"size": pyarrow.int16(), "to": pyarrow.int8()})
        for rows in (
            tracegram.read(*args, fields="size,to")["Send"],
            tracegram.scan(*args, fields="size,to"),
        ):
            table = pyarrow.table(rows, schema=narrow)
            self.assertEqual((table.schema, table["size"].to_pylist()), (narrow, [8, 1]))
            for other in narrow.remove(1), pyarrow.schema(list(narrow)[::-1]), pyarrow.int8():
                with self.assertRaisesRegex(ValueError, "the table's 2 columns"):
                    rows.__arrow_c_stream__(other.__arrow_c_schema__())
            with self.assertRaises(ValueError):
                rows.__arrow_c_stream__(narrow)

    def test_a_string_that_is_not_utf8_gets_a_warning(self):
        path = self.write("a.cali", b"__rec=node,id=20,attr=8,data=caf\xe9\n")
        with self.assertWarnsRegex(tracegram.TraceWarning, "not UTF-8 in 1 string"):
            self.assertEqual(checked(tracegram.read(path)["Node"])["data"][0].as_py(), "caf\ufffd")

    def test_real_profiles(self):
        for path in (
            SHARED.glob("cases/legion-prof/*_0.gz") if SHARED else [EXAMPLES / "circuit.prof.gz"]
        ):
            self.expect_as_dump(path)

    def test_many_batches_at_any_number_of_threads(self):
        self.write(
            "g.tg",
            """format g; enum Level { low high } type P by "," { a:u8  b?:word }
            record R "r" { n:i32  on:bool  (" " level:Level)?  (" p " p:P)?  (" all " all:P+ by ";")?  (" x " x:f64)? }""",
        )

        def line(n):
            parts = [" high", " p 1", " all 2,é;3", " x nan"]
            return (
                f"r {-n} {n % 2}"
                + "".join(p for i, p in enumerate(parts) if n % (i + 3) == 0 and n > i * 30000)
                + "\n"
            )

        path = self.write("in", "".join(map(line, range(140000))))
        for threads in 1, 3:
            tables = self.expect_as_dump(path, grammar=self.dir / "g.tg", threads=threads)
            self.assertGreater(len(checked(tables["R"]).to_batches()), 1)

    def test_odd_values(self):
        grammar = self.write(
            "g.tg",
            "format g; encoding binary; enum E as u16 { a = 2  b = 5 } record R { e:E  s:string  big:u64 }",
        )
        path = self.write(
            "in", b"".join(bytes([n, 0]) + b"a\xffb\0" + b"\xff" * 8 for n in (5, 3, 200, 2, 3))
        )
        table = checked(self.expect_as_dump(path, grammar=grammar)["R"])
        self.assertEqual(table["e"].chunk(0).dictionary.to_pylist(), ["a", "b", "3", "200"])
        self.assertEqual(table.schema.types[1:], [pyarrow.string(), pyarrow.uint64()])

    def test_absent_integers_stay_exact_in_pandas(self):
        grammar = self.write("g.tg", 'format g; record R "r" { id?:hex }')
        frame = tracegram.read(self.write("in", "r 1d00000000000001\nr\n"), grammar=grammar)[
            "R"
        ].to_pandas()
        self.assertEqual(
            (str(frame["id"].dtype), int(frame["id"][0])), ("UInt64", 0x1D00000000000001)
        )


class Scans(Case):
    def test_origin_and_several_types(self):
        fields = ["source", "file", "line", "offset", "record", "dest", "comm.size"]
        rows = tracegram.scan(
            EXAMPLES / "mpi", ["MPI_Isend", "MPI_Irecv"], where="count > 32", fields=fields
        )
        table = checked(rows)
        self.assertEqual(table.column_names, [*fields[:-1], "comm"])
        self.assertEqual(table, checked(rows))
        printed = self.records(
            "--record=MPI_Isend,MPI_Irecv", "--where=count > 32", EXAMPLES / "mpi"
        )
        self.assertEqual(
            [(r["record"], r["source"], r["dest"]) for r in table.to_pylist()],
            [(r["record"], r.get("source"), r.get("dest")) for r in printed],
        )
        for row in table.to_pylist():
            text = (EXAMPLES / row["file"]).read_text()
            self.assertTrue(text[row["offset"] :].startswith(row["record"]))
            self.assertEqual(text[: row["offset"]].count("\n") + 1, row["line"])

    def test_a_field_comes_before_the_origin_of_its_name(self):
        costs = tracegram.scan(
            EXAMPLES / "callgrind.out",
            "Cost",
            grammar=EXAMPLES / "callgrind.tg",
            fields="file,line",
        )
        self.assertIn({"file": "/src/sum.c", "line": 7}, checked(costs).to_pylist())

    def test_numbers_of_one_name_stay_numbers(self):
        self.write(
            "g.tg",
            'format g; record A "a" { n:u8  m:u64  x:u8  s:u8 } record B "b" { n:i8  m:i64  x:f64  s:word }',
        )
        table = checked(
            tracegram.scan(
                self.write("in", f"a 255 {2**64 - 1} 1 2\nb -1 -1 0.5 w\n"),
                grammar=self.dir / "g.tg",
            )
        )
        self.assertEqual(
            table.to_pydict(),
            {"n": [255, -1], "m": [2**64 - 1, -1], "x": [1, 0.5], "s": ["2", "w"]},
        )

    def test_a_binary_record_has_no_line(self):
        table = checked(tracegram.scan(EXAMPLES / "circuit.prof.gz", "ZeroTime", fields="line"))
        self.assertEqual((table["line"].type, table["line"].null_count), (pyarrow.uint64(), 1))

    def test_no_rows_still_have_columns(self):
        table = checked(tracegram.scan(EXAMPLES / "mpi", "MPI_Abort"))
        self.assertEqual(
            (len(table), table.column_names), (0, ["tstart", "comm", "errorcode", "tend"])
        )


class Snapshots(Case):
    def expect_as_csv(self, paths, query=None, threads=None):
        printed = self.tracegram(
            "expand", "--to=csv", *(["-q", query] if query else []), *paths
        ).stdout
        header, *lines = csv.reader(io.StringIO(printed))
        table = checked(tracegram.expand(paths, query, threads=threads))
        self.assertEqual(table.column_names, header)
        for row, cells in zip(table.to_pylist(), lines, strict=True):
            for value, cell in zip(row.values(), cells, strict=True):
                is_number = isinstance(value, int | float)
                self.assertEqual(
                    "" if value is None else value, json.loads(cell) if is_number else cell
                )
        return table

    def test_the_columns_of_csv(self):
        self.assertEqual(
            self.expect_as_csv([EXAMPLES / "solver.cali"])["region"].type, pyarrow.string()
        )
        self.expect_as_csv([EXAMPLES / "solver.cali"], "SELECT region, nothing WHERE region")

    def test_groups(self):
        solver = EXAMPLES / "solver.cali"
        query = "SELECT path, count(), avg(time.duration.ns) GROUP BY path ORDER BY count DESC"
        table = self.expect_as_csv([solver], query)
        counts = table["count"].to_pylist()
        self.assertEqual(counts, sorted(counts, reverse=True))
        self.assertEqual(sum(counts), solver.read_text().count("__rec=ctx"))
        query = "SELECT input.file, count() GROUP BY input.file FORMAT table"
        self.assertEqual(
            checked(tracegram.expand(solver, query, with_globals=True)).to_pylist(),
            [{"input.file": str(solver), "count": sum(counts)}],
        )

    def test_a_column_with_a_path_of_numbers_is_text(self):
        head = "__rec=node,id=20,attr=10,data=0,parent=1\n__rec=node,id=21,attr=8,data=n,parent=20\n__rec=node,id=22,attr=21,data=1\n__rec=node,id=23,attr=21,data=2,parent=22\n"
        plain = head + "__rec=ctx,ref=22\n" * 70000
        self.assertEqual(self.expect_as_csv([self.write("a", plain)])["n"].type, pyarrow.int64())
        self.assertEqual(
            self.expect_as_csv([self.write("a", plain + "__rec=ctx,ref=23\n")])["n"][-1].as_py(),
            "1/2",
        )

    def attributes(self, *wanted):
        """Their ids are 21, 23 and so on. Types are 1 for int, 3 for string and 5 for double."""
        return "".join(
            f"__rec=node,id={20 + 2 * i},attr=10,data=0,parent={kind}\n"
            f"__rec=node,id={21 + 2 * i},attr=8,data={name},parent={20 + 2 * i}\n"
            for i, (name, kind) in enumerate(wanted)
        )

    def test_a_value_is_printed_by_its_own_type(self):
        text = self.attributes(("n", 1), ("n", 5), ("n", 3))
        text += "__rec=ctx,attr=21,data=1\n__rec=ctx,attr=23,data=2.5\n" * 12000
        path = self.write("a", text + "__rec=ctx,attr=25,data=x\n")
        for threads in 1, 3:
            table = self.expect_as_csv([path], threads=threads)
            self.assertEqual(set(table["n"].to_pylist()), {"1", "2.5", "x"})

    def test_nodes_and_columns_that_come_late_at_any_number_of_threads(self):
        lines = [self.attributes(("same", 3), ("region", 3), ("n", 1), ("late", 3))]
        lines.append("__rec=node,id=30,attr=21,data=always\n")
        for n in range(40000):
            if n % 1000 == 0 or 20000 < n < 21000:
                node = 100 + n
                lines.append(f"__rec=node,id={node},attr=23,data=é{n},parent=30\n")
            own = [
                f"attr=25,data={n - 9}",
                "attr=25,data=",
                "attr=25=23,data=7=twice",
                f"attr=27=25,data={'x' * (n % 40)}=0",
            ][(n % 97 == 0) + (n % 291 == 0) or 3 * (n > 30000)]
            lines.append(f"__rec=ctx,ref={node if n % 2 else 100},{own}\n")
        path = self.write("a", "".join(lines))
        for threads in 1, 2, 8:
            self.expect_as_csv([path], threads=threads)
            self.expect_as_csv([path], "SELECT late, same", threads)

    def test_a_column_that_stays_the_same_is_kept_once(self):
        text = self.attributes(("same", 3)) + "__rec=ctx,attr=21,data=always\n" * 70000
        column = checked(tracegram.expand(self.write("a", text), threads=1))["same"]
        self.assertEqual(column.to_pylist(), ["always"] * 70000)
        places = {chunk.buffers()[2].address for chunk in column.chunks}
        self.assertLess(len(places), column.num_chunks / 2)


class Json(Case):
    def test_a_type_holds_the_values_of_all_batches(self):
        event = '{{"ph":"X","name":"a","pid":0,"tid":0,"ts":1,"dur":1,"args":{{"n":{}}}}}\n'
        for last, wanted in ("2.5", [1, 2.5]), ('"x"', ["1", "x"]), ("null", [1, None]):
            events = [event.format(1)] * 70000 + [event.format(last)]
            path = self.write("a.json", f"[{','.join(events)}]")
            for threads in 1, 3:
                table = tracegram.read(path, fields="args.n", threads=threads)["Complete"]
                self.assertEqual(
                    checked(table)["args.n"].to_pylist(), wanted[:1] * 70000 + wanted[1:]
                )

    def test_a_value_is_text_and_a_dot_gives_its_type(self):
        path = EXAMPLES / "step.json"
        whole = pyarrow.table(tracegram.read(path)["Complete"]).to_pylist()[1]
        self.assertEqual((whole["pid"], json.loads(whole["args"])["grid"]), ("0", [8, 1, 1]))
        chosen = {"record": "Complete", "fields": "args.stream", "where": "args.stream > 7"}
        table = pyarrow.table(tracegram.read(path, **chosen)["Complete"])
        self.assertEqual(table.to_pydict(), {"args.stream": [20, 20]})
        stream = pyarrow.table(tracegram.scan(path, **chosen))
        self.assertEqual(stream.to_pydict(), {"args.stream": ["20", "20"]})

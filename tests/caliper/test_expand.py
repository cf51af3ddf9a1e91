"""The rows of `expand`. Where cali-query reads the input, the expected text is what it prints."""

import csv
import io
import json
import os

from streams import (
    AS_VALUE,
    GLOBAL,
    INT,
    NO_MERGE,
    REGION,
    STRING,
    TREE,
    attribute,
    ctx,
    node,
)

from harness import EXAMPLES, Case

TEXT = [
    ("ref=40", "region=main"),
    ("ref=43", "phase=1/-2,region=main/solve"),
    ("ref=40=41", "region=main,phase=1,region=main"),
    ("attr=22=21,data=3=-4,ref=40", "region=main,count=3,phase=-4"),
    (
        "attr=22=22=22=22,data=0=007=18446744073709551615=\\1",
        "count=0,count=7,count=18446744073709551615,count=1",
    ),
    (
        "attr=22=22,data=1234567890123456=12345678901234567",
        "count=1234567890123456,count=12345678901234567",
    ),
    ("attr=23=24=25,data=0.0078125=0xAB=1", "time=0.007812,pc=ab,ok=true"),
    ("attr=27=27,data==a\\,b\\=c\\\\d\\ne", "note=,note=a,b=c\\d\ne"),
    ("ref=44,attr=26,data=7", "secret=,region=main,secret=7"),
    ("ref=20", "region=region"),
    ("ref=1020", "cali.attribute.prop=0,cali.attribute.type=string"),
    ("ref=11,attr=8,data=x", "cali.attribute.type=ptr,cali.attribute.name=x"),
]

JSON = [
    ("ref=43", {"phase": [1, -2], "region": ["main", "solve"]}),
    ("ref=40=41,attr=20,data=x", {"region": ["main", "main", "x"], "phase": 1}),
    (
        "attr=22=23,data=18446744073709551615=1.23456789e-9",
        {"count": 2**64 - 1, "time": 1.23456789e-9},
    ),
    ("attr=23=24=25,data=-inf=AB=f", {"time": "-inf", "pc": "0xab", "ok": False}),
    ("ref=44", {"secret": None, "region": "main"}),
    ('attr=27,data="\x1b\\n', {"note": '"\x1b\n'}),
    ("ref=3", {"cali.attribute.type": "string"}),
]


class Rows(Case):
    def expand(self, *streams, flags=()):
        paths = [self.write(f"{i}.cali", text) for i, text in enumerate(streams)]
        result = self.tracegram("expand", *flags, *paths)
        self.assertEqual(result.stderr, "")
        return result.raw.decode()

    def test_text(self):
        for snapshot, row in TEXT:
            with self.subTest(snapshot):
                # The second and third come from the cache.
                self.assertEqual(self.expand(TREE + ctx(snapshot) * 3), f"{row}\n" * 3)

    def test_doubles_print_as_printf_does(self):
        wholes = ["", "0", "00", "7", "07", "-7", "999999999", "9999999999", "8589934593"]
        tails = ["", ".", ".5", ".000001", ".999999", ".0000015", ".9999999", "e2", ".5e1"]
        texts = [a + b for a in wholes for b in tails if a or b[1:2].isdigit() and b[0] == "."]
        stream = TREE + ctx(*(f"attr=23=22,data={text}=1" for text in texts))
        rows = [f"time={float(text):f},count=1" for text in texts]
        self.assertEqual(self.expand(stream).splitlines(), rows)

    def test_json(self):
        for snapshot, row in JSON:
            with self.subTest(snapshot):
                lines = self.expand(TREE + ctx(snapshot) * 2, flags=["--to", "jsonl"]).splitlines()
                self.assertEqual(
                    [list(json.loads(x).items()) for x in lines], [list(row.items())] * 2
                )

    def test_json_is_the_same_with_and_without_a_condition(self):
        """Without one, rows are copies of cached text."""
        many = range(100, 170)
        tree = (
            TREE + "".join(attribute(i, f'a"{i}', INT) for i in many) + node(45, REGION, "\xe9", 42)
        )
        doubles = ["0", "7.", "10", "1.500", "0.000001", "999999999.999999", "100.0000001", "1e3"]
        rows = [snapshot for snapshot, _ in TEXT + JSON]
        rows += [f"ref=45,attr=23,data={text}" for text in doubles]
        rows += [f"attr={i}={i + 64},data=1=2" for i in many[:6]] + [
            f"attr={i},data=0" for i in many
        ]
        path = self.write("a.cali", (tree + ctx(*rows) * 3).encode())
        for query in ["select *", "select region, time", "select region as x, phase as x, count"]:
            with self.subTest(query):
                plain, filtered = (
                    self.tracegram("expand", "--to=jsonl", "-q", query + more, path).stdout
                    for more in ["", " where not count=99"]
                )
                self.assertEqual(plain.count("\n"), 3 * len(rows))
                self.assertEqual(plain, filtered)

    def test_bytes_that_are_not_utf8_count_in_each_row(self):
        tree = TREE + node(45, REGION, "\xff", 40) + node(46, REGION, "\xfe", 45)
        rows = ctx("ref=46", "attr=27=27,data=\xff=a") * 3
        path = self.write("a.cali", (tree + rows).encode("latin-1"))
        for form in ["jsonl", "csv"]:
            with self.subTest(form):
                result = self.tracegram("expand", "--to", form, path)
                self.assertEqual(result.stdout.count("\ufffd"), 9)
                self.assertRegex(result.stderr, r"\b9 " if form == "jsonl" else r"\b6 ")

    def test_csv(self):
        stream = TREE + ctx(
            "attr=23,data=-1e-9", "ref=43", 'attr=27=24,data=\\=1+"1"\\,=ff', "attr=21=21,data=-1=2"
        )
        self.assertEqual(
            self.expand(stream, flags=["--to", "csv"]),
            "time,phase,region,note,pc\r\n"
            "-1e-09,,,,\r\n"
            ",1/-2,main/solve,,\r\n"
            ',,,"\'=1+""1"",",0xff\r\n'
            ",'-1/2,,,\r\n",
        )

    def test_csv_columns_follow_the_selection(self):
        flags = ["--to", "csv", "-q", 'SELECT count, note, region AS "@r"']
        stream = TREE + ctx("ref=40,attr=22,data=1", "attr=23,data=1")
        self.assertEqual(self.expand(stream, flags=flags), "count,note,'@r\r\n1,,main\r\n,,\r\n")

    def test_snapshot_without_pairs(self):
        stream = TREE + "__rec=ctx\n" + ctx("ref=40")
        self.assertEqual(self.expand(stream), "region=main\n")
        self.assertEqual(self.expand(stream, flags=["--to", "jsonl"]), '{}\n{"region":"main"}\n')
        self.assertEqual(self.expand(stream, flags=["--to", "csv"]), 'region\r\n""\r\nmain\r\n')

    def test_age_is_the_order_of_reading_over_all_files(self):
        a, b = attribute(30, "a", STRING), attribute(20, "b", STRING)
        path = node(40, 30, "x") + node(41, 20, "y", 40) + ctx("ref=41")
        self.assertEqual(self.expand(a + b + path), "b=y,a=x\n")
        self.assertEqual(self.expand(b + a + path, a + b + path), "a=x,b=y\n" * 2)

    def test_ids_belong_to_their_file(self):
        other = attribute(REGION, "rank", INT) + node(40, REGION, 5) + ctx("ref=40")
        self.assertEqual(self.expand(TREE + ctx("ref=40"), other), "region=main\nrank=5\n")

    def test_one_name_for_two_attributes(self):
        stream = (
            TREE + attribute(30, "region", STRING, 256) + node(50, 30, "new", 40) + ctx("ref=50")
        )
        self.assertEqual(self.expand(stream), "region=new,region=main\n")
        self.assertEqual(
            self.expand(stream, flags=["--to", "jsonl"]), '{"region":["new","main"]}\n'
        )

    def test_unit_is_older_than_any_attribute_of_a_file(self):
        stream = TREE + attribute(30, "attribute.unit", STRING, 64) + node(50, 30, "s", 40)
        self.assertEqual(self.expand(stream + ctx("ref=50")), "region=main,attribute.unit=s\n")

    def test_file_of_2016(self):
        stream = (
            node(3, 9, "string")
            + node(8, 8, "cali.attribute.name", 3)
            + ctx("ref=11")
            + node(32, 11, "usec", 2)
            + node(36, 8, "duration", 32)
            + node(11, 8, "unit", 3)
            + ctx("ref=32,attr=36=11,data=05=s")
        )
        self.assertEqual(
            self.expand(stream),
            "cali.attribute.type=ptr\nunit=usec,cali.attribute.type=uint,duration=5,unit=s\n",
        )

    def test_globals(self):
        kinds = (
            attribute(20, "host", STRING, GLOBAL)
            + attribute(21, "size", INT, GLOBAL | AS_VALUE)
            + attribute(22, "apart", STRING, GLOBAL | NO_MERGE)
            + attribute(23, "local", STRING)
            + node(40, 23, "l")
            + node(41, 20, "a", 40)
        )
        first = kinds + ctx("ref=41") + "__rec=globals,ref=41=41,attr=21=23,data=1=m\n"
        second = kinds + "__rec=globals,ref=41,attr=21=20=20=22,data=2=a=b=c\n"
        for flags, expected in [
            ([], "host=a/b,size=2,apart=c\n"),
            (["-s", "missing"], "host=a/b,size=2,apart=c\n"),
            (["-q", "select local as l, size"], "l=l,size=2\n"),
            (["-q", "select local, *"], "local=l,host=a/b,size=2,apart=c\n"),
            (["--to", "jsonl"], '{"host":["a","b"],"size":2,"apart":"c"}\n'),
            (["--to", "csv"], "host,size,apart\r\na/b,2,c\r\n"),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.expand(first, second, flags=["-G", *flags]), expected)

    def test_example_has_the_same_rows_in_each_layout(self):
        path = EXAMPLES / "solver.cali"
        count = path.read_text().count("__rec=ctx")
        text = self.tracegram("expand", "-e", path).stdout.splitlines()
        objects = self.tracegram("expand", "--to", "jsonl", path).stdout.splitlines()
        table = csv.DictReader(io.StringIO(self.tracegram("expand", "--to", "csv", path).stdout))
        self.assertEqual(len(text), count)
        for line, item, row in zip(text, map(json.loads, objects), table, strict=True):
            self.assertEqual(set(item), {name for name, cell in row.items() if cell})
            self.assertIn(f"time.offset.ns={item['time.offset.ns']}", line)

    def test_terminal_gets_no_control_bytes(self):
        stream = self.write("a.cali", TREE + ctx("attr=27,data=\x1b[2J"))
        self.assertEqual(self.tracegram("expand", stream).stdout, "note=\x1b[2J\n")
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        for layout, expected in [
            ("text", b"note=\\x1b[2J\r\n"),
            ("csv", b'note\r\n"\\x1b[2J"\r\n'),
        ]:
            self.tracegram("expand", "--to", layout, "-o", os.ttyname(terminal), stream)
            shown = b""
            while shown.count(b"\n") < expected.count(b"\n"):
                shown += os.read(screen, 100)
            self.assertEqual(shown, expected)

    def test_output_file(self):
        stream, out = self.write("a.cali", TREE + ctx("ref=40")), self.write("out", "earlier")
        self.tracegram("expand", "-o", out, stream, self.dir / "missing.cali", status=2)
        self.assertEqual(out.read_text(), "earlier")
        self.tracegram("expand", "-o", out, stream)
        self.assertEqual(out.read_text(), "region=main\n")

"""CalQL, --select and --print-attributes."""

from streams import NEXT_LINE, STRING, TREE, attribute, ctx

from harness import Case

STREAM = TREE + ctx(
    "ref=40,attr=22=23,data=0=0.5",
    "ref=41,attr=22=25,data=1=true",
    "ref=43,attr=22=24,data=2=ff",
    "attr=22=27=21,data=3=a b\\,c=5000000000",
)

# The flags, and the counts of the snapshots that pass.
FILTERS = [
    (["-q", ""], "0123"),
    (["-q", "WHERE region"], "012"),
    (["-q", "where NOT region"], "3"),
    (["-q", "where region=main, not region=solve"], "01"),
    (["-q", "where region = solve where phase"], "2"),
    (["-q", "where phase<0"], "2"),
    (["-q", "where phase>0"], "123"),
    (["-q", "where not phase<1"], "123"),
    (["-q", "where not phase>0"], "2"),
    (["-q", "where count=02"], "2"),
    (["-q", "where count<10"], "0123"),
    (["-q", "where region>mainx"], "2"),
    (["-q", "where time=5e-1"], "0"),
    (["-q", "where ok=T"], "1"),
    (["-q", "where pc=0xFF"], "2"),
    (["-q", 'where "note"="a b,c" format EXPAND'], "3"),
    (["-q", "where note=a\\ b\\,c format expand()"], "3"),
    (["-s", "region,-ok"], "02"),
    (["--select=region=main,-phase=-2"], "01"),
    (["-s", "note=a b"], ""),
    (["-q", "where ok", "-s", "pc"], "2"),
]

# The flags, and the third row.
SELECTIONS = [
    (["--print-attributes=count,region"], "region=main/solve,count=2"),
    (["--print-attributes="], "phase=1/-2,region=main/solve,count=2,pc=ff"),
    (["-q", "select *"], "phase=1/-2,region=main/solve,count=2,pc=ff"),
    (["-q", 'select count as "n n" unit x, phase AS p'], "p=1/-2,n n=2"),
    (["-q", "select count as n, *"], "phase=1/-2,region=main/solve,n=2,pc=ff"),
    (["-q", "select *, count as n"], "n=2"),
    (["-q", "select path, count"], "count=2"),
    (["-q", "select count", "--print-attributes=pc"], "count=2,pc=ff"),
]

# The flags, and the start of the error.
ERRORS = [
    (["-q", "select a group b"], "--query:1:16: error: expected BY, found 'b'"),
    (["-q", "where a\n ORDER BY"], "--query:2:10: error: expected a name or a value"),
    (["-q", "let x first(a)"], "--query:1:7: error: expected '=', found 'first'"),
    (["-q", "let x=frist(a)"], "--query:1:7: error: unknown operator 'frist'"),
    (["-q", "let x=leaf, x=leaf"], "--query:1:13: error: 'x' is defined twice"),
    (["-q", "let x=scale(a,big)"], "--query:1:15: error: expected a number, found 'big'"),
    (["-q", "let x=truncate(a,0)"], "--query:1:18: error: expected a step that is not 0"),
    (["-q", "select a, mean(b)"], "--query:1:11: error: unknown aggregate 'mean'"),
    (["-q", "select sum(a,b)"], "--query:1:8: error: sum takes 1 argument, not 2"),
    (["-q", "select min(count())"], "--query:1:17: error: expected ',' or ')', found '('"),
    (["-q", "aggregate count" + ",count" * 256], "--query:1:1547: error: there are more than 256"),
    (["-q", "select scale(a,1), scale(a,2)"], "--query:1:20: error: two different results"),
    (["-q", "format csv"], "--query:1:8: error: unknown format 'csv'"),
    (["-q", "format json(prety)"], "--query:1:13: error: unknown option 'prety'"),
    (["-q", "format table(wide)"], "--query:1:14: error: expected a column width"),
    (["--aggregate", "count() sum(a)"], "--aggregate:1:9: error: expected ',', found 'sum'"),
    (["-P", "runtime-report"], "tracegram: error: --caliper-config profiles cali-query itself"),
    (["-q", "select a, \n"], "--query:1:10: error: expected a name or a value, found the end"),
    (
        ["-q", "where a and b"],
        "--query:1:9: error: expected ',' or a clause such as SELECT or WHERE, found 'and'",
    ),
    (["-q", "selct a"], "--query:1:1: error: expected a clause such as SELECT or WHERE"),
    (["-q", "where a!=1"], "--query:1:8: error: CalQL has no '!='"),
    (["-q", "where a<=1"], "--query:1:8: error: CalQL has no '<='"),
    (["-q", 'where a="b'], "--query:1:9: error: the quote is never closed"),
    (["-q", "where a" + ",a" * 64], "--query:1:135: error: there are more than 64 conditions"),
    (["-s", "a,b<1"], "--select:1:4: error: --select compares only with '='"),
    (["-s", "a,,b"], "--select:1:3: error: expected an attribute's name"),
    (["-s", "a="], "--select:1:3: error: expected a value"),
]


class Queries(Case):
    def expand(self, *flags, stream=STREAM, status=0):
        return self.tracegram("expand", *flags, self.write("a.cali", stream), status=status)

    def test_filters(self):
        for flags, counts in FILTERS:
            with self.subTest(flags):
                result = self.expand("--print-attributes=count", *flags)
                self.assertEqual(result.stdout, "".join(f"count={c}\n" for c in counts))
                self.assertEqual(result.stderr, "")

    def test_a_keyword_may_be_a_name(self):
        for query, rows, name in [
            ("where format", 0, "format"),
            ("where not not", 4, "not"),
            ("where not where=select", 4, "where"),
        ]:
            result = self.expand("-q", query)
            self.assertEqual(result.stdout.count("\n"), rows)
            self.assertEqual(result.stderr, f"tracegram: warning: there is no attribute '{name}'\n")

    def test_selections(self):
        for flags, row in SELECTIONS:
            with self.subTest(flags):
                self.assertEqual(self.expand(*flags).stdout.splitlines()[2], row)

    def test_errors(self):
        for flags, error in ERRORS:
            with self.subTest(flags):
                result = self.expand(*flags, status=2)
                self.assertEqual(result.stderr[: len(error)], error)
                self.assertEqual(result.stdout, "")

    def test_query_file(self):
        query = self.write("q", "\ufeffSELECT count\r\nWHERE pc\r\n".encode())
        self.assertEqual(self.expand("-Q", query).stdout, "count=2\n")
        query = self.write("q", b"SELECT count\r\nWHERE (\r\n")
        self.assertIn(
            "    2 | WHERE (\n      |       ^\n", self.expand("-Q", query, status=2).stderr
        )
        self.assertIn(
            "limit of 1 MiB", self.expand("-Q", self.write("q", " " * (2**20 + 1)), status=2).stderr
        )
        self.assertIn("cannot open", self.expand("-Q", self.dir / "missing", status=2).stderr)

    def test_value_of_another_type_gets_a_warning(self):
        result = self.expand("-q", "select count where count<1.5")
        self.assertEqual(result.stdout, "count=0\n")
        self.assertIn("warning: a condition compares 'count' with '1.5'", result.stderr)

    def test_second_attribute_of_a_name_gets_a_warning(self):
        stream = TREE + attribute(30, "note", STRING, 256) + ctx("attr=27,data=a", "attr=30,data=b")
        result = self.expand("-s", "note", stream=stream)
        self.assertEqual(result.stdout, "note=a\n")
        self.assertIn(f"a.cali:{NEXT_LINE + 1}: warning: 'note' differs", result.stderr)

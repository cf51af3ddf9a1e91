"""The aggregates and cali-query's formats, also through a link of that name."""

import json
import math
import random
import re
import shlex
from fractions import Fraction
from pathlib import Path

import random_queries
from streams import AS_VALUE, DOUBLE, GLOBAL, INT, NESTED, PROFILE, STRING, attribute, ctx, node

from harness import TRACEGRAM, Case

HEAD = PROFILE[: PROFILE.index("__rec=ctx")]


class Aggregates(Case):
    def link(self, *arguments, **options):
        path = self.dir / "cali-query"
        if not path.exists():
            path.symlink_to(TRACEGRAM)
        return self.execute(path, *arguments, **options)

    def rows(self, query, *more, stream=PROFILE, **options):
        result = self.tracegram("expand", "--to=jsonl", "-q", query, *more, stdin=stream, **options)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def test_prints_what_cali_query_does(self):
        text = Path(__file__).with_name("queries.txt").read_text()
        cases = re.findall(r"^\$ (.*)\n((?:.*\|\n)*)", text, re.M)
        self.assertEqual(len(cases), text.count("\n$ "))
        for words, shown in cases:
            with self.subTest(words):
                result = self.link(*shlex.split(words), stdin=PROFILE)
                self.assertEqual(result.stdout, shown.replace("|\n", "\n"))
                self.assertRegex(result.stderr, r"\A(.*: the tree leaves out .*\n)?\Z")

    def test_only_the_link_prints_a_stream_unasked(self):
        flat = self.tracegram("expand", stdin=PROFILE).stdout
        self.assertEqual(self.link("-e", stdin=self.link(stdin=PROFILE).stdout).stdout, flat)
        self.assertIn("n=100,t=8.000000\n", flat)
        self.link("-eo", "new/folder/rows", stdin=PROFILE)
        self.assertEqual((self.dir / "new/folder/rows").read_text(), flat)
        self.assertRegex(self.link("-V").stderr, r"^2\.15\.0 \(tracegram ")
        self.assertIn("usage: cali-query [options]", self.link("--help").stdout)

    def test_a_query_goes_on_from_the_output_of_another(self):
        calls = "count(), sum(n), min(n), max(t), avg(t), variance(n), ratio(t,n), percent_total(n)"
        first = self.link("-q", f"select {calls} group by r, rank", stdin=PROFILE).stdout
        first = attribute(9000, "n", 2, AS_VALUE) + attribute(9001, "t", 5, AS_VALUE) + first
        query = f"select r, {calls} group by r"
        self.assertEqual(self.rows(query, stream=first), self.rows(query))

    def test_typed_rows_have_a_path_and_an_order(self):
        self.assertEqual(
            self.rows("select path, sum(t) as t group by path order by sum#t desc format tree"),
            [
                {"t": 8.0},
                {"path": ["main", "a_long_name_of_a_region"], "t": 4.0},
                {"path": ["main", "solve", "smooth"], "t": 1.5},
                {"path": "main"},
            ],
        )
        rows = self.rows("select path, count() as c, count() group by path order by path desc, c")
        self.assertEqual(
            [(len(row.get("path", "")), row["c"]) for row in rows], [(2, 1), (4, 1), (0, 1), (3, 3)]
        )
        self.assertEqual(self.rows("select *, avg(n) where not r group by r"), [{"avg#n": 100}])
        said = self.tracegram(
            "expand", "-tq", "select count() group by a order by b", stdin=PROFILE
        )
        self.assertEqual(
            re.findall("warning: there is no attribute '(.)'", said.stderr), ["a", "b"]
        )
        self.assertEqual([row["n"] for row in self.rows("order by n")], [1, 2, 7, 10, 15, 100])

    def test_sums_are_exact(self):
        chance = random.Random(1)
        for spread in 3, 40, 300:
            values = [
                chance.uniform(-1, 1) * 10 ** chance.randint(-spread, spread) for _ in range(500)
            ]
            values += [-value for value in values[:400]] + [5e-324]
            stream = HEAD + ctx(*(f"attr=24,data={value!r}" for value in values))
            self.assertEqual(
                self.rows("select sum(t) as s", stream=stream), [{"s": math.fsum(values)}]
            )
        for values, total, least in [
            (["1e308", "1e308", "-1e308"], 1e308, -1e308),
            (["1", "1.1102230246251565e-16", "1e-300"], 1.0000000000000002, 1e-300),
            (["nan", "2"], "nan", 2),
            (["inf", "-inf"], "nan", "-inf"),
            (["1e308", "1e308"], "inf", 1e308),
        ]:
            stream = HEAD + ctx(*(f"attr=24,data={value}" for value in values))
            self.assertEqual(
                self.rows("select sum(t) as s, min(t) as m", stream=stream),
                [{"s": total, "m": least}],
            )

    def test_variance_of_large_and_close_values(self):
        chance = random.Random(1)
        head = HEAD + attribute(28, "i", INT, AS_VALUE)
        for name, ident, values in [
            ("t", 24, [123456789.123] * 3),
            ("t", 24, [0.1] * 7),
            ("t", 24, [0.0]),
            ("t", 24, [1.7e9 + chance.random() / 1000 for _ in range(300)]),
            ("t", 24, [chance.uniform(-1, 1) * 10**power for power in range(-140, 140)]),
            ("n", 23, [2**64 - 1, 2**64 - 2, 2**64 - 6]),
            ("n", 23, [2**31 + step for step in range(-4, 4)]),
            ("i", 28, [-(2**63), 1 - 2**63]),
        ]:
            mean = sum(map(Fraction, values)) / len(values)
            exact = float(sum((Fraction(value) - mean) ** 2 for value in values) / len(values))
            stream = head + ctx(*(f"attr={ident},data={value!r}" for value in values))
            [row] = self.rows(f"select variance({name}) as v", stream=stream)
            self.assertAlmostEqual(row["v"], exact, delta=exact * 1e-15)
        for value in "nan", "inf":
            stream = HEAD + ctx("attr=24,data=1", f"attr=24,data={value}")
            self.assertEqual(self.rows("select variance(t) as v", stream=stream), [{"v": "nan"}])

    def test_variance_from_rounded_sums_is_not_negative(self):
        stream = HEAD + attribute(30, "var.count#t", 2, AS_VALUE)
        stream += attribute(31, "var.sum#t", DOUBLE, AS_VALUE)
        stream += attribute(32, "var.sqsum#t", DOUBLE, AS_VALUE)
        stream += ctx("attr=30=31=32,data=3=1=0.333333")
        self.assertEqual(self.rows("select variance(t) as v", stream=stream), [{"v": 0}])

    def test_a_double_in_a_stream_reads_back(self):
        texts = ["123456789.123", "0.30000000000000004", "1.2345678e-300", "1e+06", "0.5", "-inf"]
        stream = HEAD + node(50, 24, texts[0]) + ctx("ref=50")
        stream += ctx(*(f"attr=24,data={text}" for text in texts))
        written = self.link(stdin=stream).stdout
        self.assertEqual(re.findall("__rec=ctx.*data=(.*)", written), texts)
        self.assertEqual(self.rows("", stream=written), self.rows("", stream=stream))

    def test_path_beside_a_star(self):
        stream = HEAD + attribute(28, "path", STRING, AS_VALUE) + ctx("ref=41,attr=23=28,data=1=a")
        row = {"path": ["main", "solve"], "p": "solve", "r": "main", "n": 1, "path_2": "a"}
        for query in "select path, *", "select *, path":
            self.assertEqual(self.rows(query, stream=stream), [row])
            table = self.tracegram("expand", "--to=csv", "-q", query, stdin=stream)
            self.assertEqual(table.stdout.split(), [",".join(row), "main/solve,solve,main,1,a"])
            self.assertEqual(table.stderr, "")

    def test_what_has_no_effect_gets_one_warning(self):
        missing = "there is no attribute 'x'"
        for query, warning, *more in [
            ("where x=1", missing),
            ("where not x", missing),
            ("", missing, "--select=x"),
            ("select r, x", missing),
            ("select r, x", missing, "--to=csv"),
            ("select x", missing, "-G"),
            ("select sum(x), ratio(n,x), avg(x) group by x", missing),
            ("let y=first(x) select y", missing),
            ("let y=ratio(n,x) select sum(y) where y", missing),
            ("let y=scale(n,2) if x", missing),
            ('format format("%r% %x%")', missing),
            ('where r format tree("r,x")', missing),
            ("select sum(n) where sum#n>1 format table", "there is no attribute 'sum#n'"),
            ("order by n", "ORDER BY has no effect in the format expand"),
            ("order by n format json", "ORDER BY has no effect in the format json"),
            ("group by r", "GROUP BY has no effect"),
            ("group by r", "sets GROUP BY aside", "--aggregate=count()"),
            ("select *, n", "'*' has no effect"),
            ("select max(tag)", "max() needs numbers, but 'tag' has the type string"),
            ("select sum(rank)", "sum() misses the values of 'rank'"),
            ("format tree", "the tree leaves out 1 row with no path"),
            ("let y=first(x,rank), z=leaf() select z, sum(y), avg(rank), any(tag)", None),
            ("select path, scale(n,2), scale_count(2) where n>1000 group by path", None),
            ("select sum(size), count() group by input.file", None, "--with-globals"),
            ("order by n format json", None, "--to=jsonl"),
        ]:
            with self.subTest(query=query, more=more):
                said = self.tracegram("expand", "-q", query, *more, stdin=PROFILE).stderr
                self.assertEqual(said.count("warning:"), bool(warning), said)
                self.assertIn(warning or "", said)

    def test_an_integer_sum_that_does_not_fit_is_an_error(self):
        stream = HEAD + ctx(*[f"attr=23,data={2**63 - 1}"] * 2)
        self.assertEqual(self.rows("select sum(n) as s", stream=stream), [{"s": 2**64 - 2}])
        result = self.tracegram(
            "expand", "-q", "select count(), sum(n)", stdin=stream + ctx("attr=23,data=2"), status=1
        )
        self.assertEqual(result.stdout, "count=3\n")
        self.assertIn("a sum of 'n' does not fit in 64 bits", result.stderr)

    def test_threads_change_nothing(self):
        for seed in range(12):
            chance = random.Random(seed)
            path = self.write("a.cali", random_queries.stream(chance, rows=12000))
            words = [
                "-q",
                "select *, count(), any(tag), inclusive_sum(t) " + random_queries.query(chance),
            ]
            with self.subTest(words):
                results = [self.link(*words, f"--threads={count}", path, path) for count in (1, 4)]
                self.assertEqual(results[0], results[1])

    def test_more_groups_than_a_thread_keeps(self):
        rows = [f"attr=23=24,data={i * 7 % 40000}=0.1" for i in range(120000)]
        path = self.write("a.cali", HEAD + ctx(*rows))
        expected = [{"n": i * 7 % 40000, "c": 3, "s": math.fsum([0.1] * 3)} for i in range(40000)]
        for threads in "--threads=1", "--threads=3":
            self.assertEqual(
                self.rows("select n, count() as c, sum(t) as s group by n", threads, path), expected
            )

    def test_a_deep_path(self):
        depth = 200000
        chain = "".join(node(2000 + i, 20, "r", 1999 + i if i else None) for i in range(depth))
        every = HEAD + chain + ctx(*(f"ref={2000 + i}" for i in range(depth)))
        self.assertEqual(self.link("-q", "select count()", stdin=every).stdout.count("=ctx"), depth)
        stream = HEAD + chain + ctx(f"ref={1999 + depth},attr=23,data=5")
        self.assertEqual(self.link("-T", stdin=stream).stdout.count("\n"), depth + 1)
        self.assertEqual(self.link(stdin=stream).stdout.count("data=r,parent"), depth)
        summed = self.link("-q", "select inclusive_sum(n) group by path", stdin=stream).stdout
        self.assertEqual(summed.count(",data=5\n"), depth)

    def test_json_keeps_any_text(self):
        text = 'é\t"\\\\'
        stream = attribute(20, "é", STRING, NESTED) + attribute(21, "t", DOUBLE, AS_VALUE)
        stream += node(30, 20, text) + ctx("ref=30,attr=21,data=nan")
        self.assertEqual(
            json.loads(self.link("-j", stdin=stream).stdout), [{"path": 'é\t"\\', "t": "nan"}]
        )
        split = json.loads(self.link("-q", "select path, t format json-split", stdin=stream).stdout)
        self.assertEqual((split["data"], split["nodes"][0]["label"]), ([["nan", 0]], 'é\t"\\'))

    def test_a_damaged_snapshot_is_in_no_group(self):
        stream = PROFILE + ctx("ref=99,attr=23,data=1", "attr=23,data=x")
        self.assertEqual(
            self.rows("select sum(n) as n group by none", stream=stream, status=1), [{"n": 135}]
        )

    def test_a_global_value_replaces_the_path_that_it_ends(self):
        stream = HEAD + node(47, 27, 1, 46) + node(48, 27, 2)
        for records, expected in [
            (["ref=47,attr=27,data=3", "attr=26,data=n1"], "size=3,host=n1\n"),
            (["ref=47=48,attr=27,data=3", "ref=48=47"], "size=3,size=2,size=1,host=n1\n"),
            (["ref=26=26,attr=26,data=n2"], "host=host,host=n2\n"),
        ]:
            text = stream + "".join(f"__rec=globals,{record}\n" for record in records)
            self.assertEqual(self.link("-eG", stdin=text).stdout, expected)

    def test_rows_get_the_globals_of_their_own_file(self):
        other = PROFILE.replace("data=n1", "data=n2").replace("attr=27,data=2", "attr=27,data=4")
        other = other.replace("data=513,", "data=577,")  # other flags, so another attribute
        other += attribute(50, "late", STRING, GLOBAL) + ctx(*["ref=46,attr=23,data=1"] * 30000)
        files = [self.write("a.cali", PROFILE).name, self.write("b.cali", other).name]
        query = "select input.file, host, size, sum(n) as n group by input.file, size"
        self.assertEqual(
            self.rows(query, "--with-globals", *files),
            [
                {"input.file": "a.cali", "size": 2, "n": 135},
                {"input.file": "b.cali", "size": 4, "n": 30135},
            ],
        )
        hosts = [row["host"] for row in self.rows("select host", "--with-globals", stream=other)]
        self.assertEqual(hosts, ["n2"] * 30006)

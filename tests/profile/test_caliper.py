"""The spans of Caliper's event traces, and the call trees of its profiles."""

import json
from collections import Counter

from streams import AS_VALUE, DOUBLE, INT, NESTED, STRING, UINT, attribute, ctx, node

from harness import EXAMPLES, Case

SOLVER = EXAMPLES / "solver.cali"
REGIONS = (
    attribute(20, "region", STRING, NESTED)
    + attribute(21, "mpi.rank", INT, AS_VALUE)
    + attribute(22, "event.end#region", STRING, AS_VALUE)
    + node(40, 20, "main")
    + node(41, 20, "solve", 40)
    + node(42, 20, "dot", 41)
)
TIMER = attribute(23, "time.offset.ns", UINT, AS_VALUE) + attribute(
    24, "time.duration.ns", UINT, AS_VALUE
)


def numbers(*names):
    return REGIONS + "".join(attribute(30 + i, n, DOUBLE, AS_VALUE) for i, n in enumerate(names))


class Caliper(Case):
    def rows(self, *arguments, command="profile", **options):
        output = self.tracegram(command, "--to=jsonl", *arguments, **options).raw
        return [json.loads(line) for line in output.splitlines()]

    def folded(self, stream, *arguments):
        result = self.tracegram("profile", "--to=folded", *arguments, stdin=stream)
        return result.stderr + result.stdout

    def test_self_times_are_those_that_expand_sums(self):
        sums = Counter()
        query = "SELECT sum(time.duration.ns) WHERE region GROUP BY path FORMAT tree"
        path = []
        for line in self.tracegram("expand", "-q", query, SOLVER).stdout.splitlines()[1:]:
            name, time = line.split()
            path[line.index(name) // 2 :] = [name]
            sums[";".join(path)] += int(time)
        expected = "".join(f"{path} {sums[path]}\n" for path in sorted(sums))
        self.assertGreater(len(sums), 30)
        self.assertEqual(self.folded(SOLVER.read_bytes()), expected)
        self.assertEqual(self.folded(SOLVER.read_bytes(), "--metric=time.duration.ns"), expected)

    def test_a_trace_has_spans_and_a_timeline(self):
        main = self.records("--view=spans", "--where=depth == 0", SOLVER)
        self.assertEqual([(s["start"], s["duration"]) for s in main], [(88106e-9, 62517e-9)])
        events = json.loads(self.tracegram("dump", "--to=perfetto", SOLVER).stdout)["traceEvents"]
        self.assertEqual(sum(event.get("name") == "smooth" for event in events), 8)

    def test_buffers_come_newest_first_and_threads_in_turn(self):
        lines = SOLVER.read_text().splitlines(True)
        nodes = [line for line in lines if line.startswith("__rec=node")]
        snapshots = [line for line in lines if line.startswith("__rec=ctx")]
        mixed = snapshots[50:] + snapshots[20:50] + snapshots[:20]
        once = [(r["name"], r["count"], r["total_s"]) for r in self.rows(SOLVER)]
        rows = self.rows(stdin="".join(nodes + mixed + snapshots))
        self.assertEqual([(r["name"], r["count"] / 2, r["total_s"] / 2) for r in rows], once)
        self.assertEqual({(row["lanes"], row["imbalance"]) for row in rows}, {(2, 1.0)})

    def test_a_long_trace_waits_in_a_file(self):
        lines = [f"ref={40 + i % 2},attr=23,data={i}" for i in range(450001)]
        rows = self.rows(stdin=REGIONS + TIMER + ctx(*lines[99:], *lines[:99]))
        self.assertEqual([(r["name"], r["count"]) for r in rows], [("main", 1), ("solve", 225000)])

    def test_threads_leave_new_nodes_and_damage_to_the_reader_in_order(self):
        stream = REGIONS + TIMER + attribute(25, "phase", STRING, NESTED | AS_VALUE)
        for part in range(40):
            times = range(2000 * part, 2000 * part + 2000)
            stream += ctx(f"ref={100 + part},attr=23,data={times[0]}")
            stream += node(100 + part, 20, f"part{part}", 40)
            stream += ctx(*(f"ref={(40, 100 + part)[i % 2]},attr=23,data={i}" for i in times[:-4]))
            stream += ctx(
                f"ref=41=40,attr=23,data={times[-4]}",
                f"ref=40,attr=25=23,data=last={times[-3]}",
                "ref=40,attr=23,data=soon",
            )
        path = self.write("long.cali", stream)
        one, *others = (
            self.tracegram("profile", "--to=folded", f"--threads={count}", path, status=1)
            for count in (1, 2, 8)
        )
        for each in others:
            self.assertEqual((each.stdout, each.stderr), (one.stdout, one.stderr))
        for line in ["main;part39 998", "main;main;solve 40", "last;main 40"]:
            self.assertIn(line, one.stdout.splitlines())
        self.assertIn("node 100 is not defined above", one.stderr)

    def test_a_rank_is_known_only_after_its_start(self):
        stream = (REGIONS + TIMER) + ctx(
            "attr=23=24,data=5=5",
            "ref=40,attr=23=24,data=7=2",
            "ref=41,attr=21=22=23=24,data=3=solve=17=10",
            "ref=40,attr=21=22=23=24,data=3=main=20=3",
        )
        spans = self.records("--view=spans", stdin=stream)
        self.assertEqual(
            [(s["name"], s["track"], s["duration"]) for s in spans],
            [("solve", "rank 3", 10e-9), ("main", "rank 3", 15e-9)],
        )
        self.assertIn("1 span without one", self.folded(stream[: stream.rindex("__rec")]))

    def test_durations_alone_and_in_older_units(self):
        for kind, short, long in (UINT, 2, 10), (DOUBLE, 0.000002, 0.00001):
            stream = REGIONS + attribute(24, "time.duration", kind, AS_VALUE)
            stream += ctx(
                f"ref=41,attr=22=24,data=solve={long}", f"ref=40,attr=22=24,data=main={short}"
            )
            self.assertEqual(self.folded(stream), "main 2000\nmain;solve 10000\n")

    def test_a_profile_gives_its_tree_by_its_best_time(self):
        stream = numbers(
            "max#time.duration.ns", "sum#time.duration.ns", "sum#region.count", "bytes"
        )
        stream += ctx(
            "ref=40,attr=21=30=31=32,data=0=1=100=1",
            "ref=42,attr=21=30=31=32=33,data=0=1=300=7=1e13",
            "ref=42,attr=21=30=31=32=33,data=1=1=900=7=0.5",
        )
        self.assertEqual(
            [
                (r["name"], r["total_s"], r["self_s"], r["greatest"])
                for r in self.rows(stdin=stream)
            ][:2],
            [("dot", 1200e-9, 1200e-9, "rank 1"), ("main", 1300e-9, 100e-9, "rank 0")],
        )
        dot = self.rows("--metric=bytes", stdin=stream)[0]
        self.assertEqual((dot["count"], dot["self"]), (14, 1e13 + 0.5))
        self.assertEqual(self.folded(stream, "--metric=bytes"), "main;solve;dot 10000000000001\n")
        self.assertEqual(self.folded(stream, "--where=self < 200ns"), "main 100\n")
        for words, message in [
            (["profile", "--metric=byte"], "takes one of: mpi.rank, max#time.duration.ns"),
            (["profile", "--from=1"], "has no window"),
            (["dump", "--view=spans"], "'tracegram profile' shows its call tree"),
        ]:
            self.assertIn(message, self.tracegram(*words, stdin=stream, status=2).stderr)

    def test_an_inclusive_metric_loses_its_children(self):
        stream = numbers("sum#inclusive#sum#time.duration")
        stream += ctx("ref=40,attr=30,data=3", "ref=41,attr=30,data=1", "ref=42,attr=30,data=1.25")
        self.assertEqual(self.folded(stream), "main 1750000000\nmain;solve;dot 1250000000\n")
        self.assertEqual(list(self.rows(stdin=stream)[0])[:3], ["name", "total_s", "self_s"])
        self.assertNotRegex(self.tracegram("profile", stdin=stream).stdout, "count|span")

    def test_a_unit_and_an_alias(self):
        stream = (
            REGIONS
            + attribute(25, "attribute.unit", STRING)
            + attribute(26, "attribute.alias", STRING)
        )
        stream += (
            node(50, 25, "msec", DOUBLE) + node(51, 26, "gpu", 50) + node(52, 8, "scale#x", 51)
        )
        stream += ctx("ref=40,attr=52,data=2")
        self.assertEqual(self.folded(stream, "--metric=gpu"), "main 2000000\n")

    def test_samples_and_times_do_not_add_up(self):
        samples = self.write("samples.cali", numbers("count") + ctx("ref=40,attr=30,data=2"))
        self.assertEqual(self.rows(samples)[0]["self"], 2)
        result = self.tracegram("profile", samples, SOLVER, status=2)
        self.assertIn("some files measure time and others count", result.stderr)

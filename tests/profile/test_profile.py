"""tracegram profile, against a model that adds up trees of spans."""

import csv
import io
import json
import random
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

from harness import EXAMPLES, Case


def trace(*spans):
    """Of (thread, name, start, end), in microseconds."""
    return json.dumps(
        [
            {"ph": "X", "pid": 1, "tid": thread, "name": name, "ts": start, "dur": end - start}
            for thread, name, start, end in spans
        ]
    )


def random_spans(chance, start, end, above=()):
    """Yields (path, start, end, self time), with children first."""
    path = (*above, chance.choice("abcd"))
    count = 2 * chance.randrange(4) if end - start > 8 and len(path) < 6 else 0
    edges = sorted(chance.sample(range(start + 1, end), count))
    children = list(zip(edges[::2], edges[1::2], strict=True))
    for child in children:
        yield from random_spans(chance, *child, path)
    yield path, start, end, end - start - sum(b - a for a, b in children)


def micro(seconds):
    return round(seconds * 1e6)


RUN = trace((1, "main", 0, 100), (1, "solve", 10, 70), (1, "dot", 20, 30), (2, "solve", 0, 150))
SCREEN = """chrome-trace: 4 spans on 2 tracks, over 150.000 us from 0.000 s
self time: 250.000 us

name         self  share                   total  count  max/mean  greatest
solve  200.000 us  80.0%  ##########  210.000 us      2      1.50  pid 1: tid 2
main    40.000 us  16.0%  ##          100.000 us      1         -  pid 1: tid 1

1 more name with 4.0%; --top N shows more
"""


class Profile(Case):
    def rows(self, *arguments, **options):
        output = self.tracegram("profile", "--to=jsonl", *arguments, **options).raw
        return [json.loads(line) for line in output.splitlines()]

    def text(self, *arguments, **options):
        return self.tracegram("profile", *arguments, **options).stdout

    def test_the_screen(self):
        self.assertEqual(self.text("--top=2", self.write("run.json", RUN)), SCREEN)

    def test_sums_follow_the_model_under_any_filter(self):
        chance = random.Random(1)
        threads = [list(random_spans(chance, 0, 100000)) for _ in range(12)]
        events = [  # begins and ends, of all threads by time
            {"ph": phase, "pid": 1, "tid": thread, "name": path[-1], "ts": time}
            for thread, spans in enumerate(threads)
            for path, start, end, _ in spans
            for phase, time in [("B", start), ("E", end)]
        ]
        file = self.write("run.json", json.dumps(sorted(events, key=lambda event: event["ts"])))
        for condition, depths in [
            ("depth >= 0", range(9)),
            ("depth >= 2", range(2, 9)),
            ("depth == 0 or depth == 3", (0, 3)),
        ]:
            counts, totals, own, paths = Counter(), Counter(), defaultdict(Counter), Counter()
            for thread, spans in enumerate(threads):
                for path, start, end, time in spans:
                    if len(path) - 1 not in depths:
                        continue
                    name = path[-1]
                    counts[name] += 1
                    own[name][thread] += time
                    paths[";".join(path)] += time * 1000
                    if name not in [n for depth, n in enumerate(path[:-1]) if depth in depths]:
                        totals[name] += end - start
            with self.subTest(condition):
                keys = "total_s", "self_s", "lane_max_s"
                self.assertEqual(
                    [
                        (row["name"], row["count"], row["lanes"], *(micro(row[k]) for k in keys))
                        for row in self.rows("--where", condition, file)
                    ],
                    [
                        (n, counts[n], len(own[n]), totals[n], own[n].total(), max(own[n].values()))
                        for n in sorted(own, key=lambda name: -own[name].total())
                    ],
                )
                self.assertEqual(
                    self.text("--to=folded", "--where", condition, file),
                    "".join(f"{path} {paths[path]}\n" for path in sorted(paths)),
                )

    def test_a_total_counts_once_where_spans_overlap(self):
        chance = random.Random(2)
        starts = chance.sample(range(0, 600, 2), 200)
        spans = [(1, chance.choice("abc"), a, a + chance.choice([1, 3, 9, 41])) for a in starts]
        totals = Counter()
        for _, name, start, end in spans:
            if not any(n == name and a < start and b >= end for _, n, a, b in spans):
                totals[name] += end - start
        rows = self.rows(self.write("run.json", trace(*spans)))
        self.assertEqual({row["name"]: micro(row["total_s"]) for row in rows}, totals)

    def test_many_overlaps_need_no_paths(self):
        """These have more than the 10,000,000 paths that a tree may have."""
        chance = random.Random(3)
        spans = [(1, chance.choice("abc"), a, a + chance.randrange(9000)) for a in range(20000)]
        file = self.write("run.json", trace(*spans))
        self.assertEqual(sum(row["count"] for row in self.rows(file)), len(spans))

    def test_deep_recursion_with_a_call_at_each_level(self):
        depth = 40000
        spans = [(1, "f", 3 * i, 9 * depth - i) for i in range(depth)]
        spans += [(1, "g", 3 * i + 1, 3 * i + 2) for i in range(depth)]
        file = self.write("run.json", trace(*spans))
        totals = [(row["name"], micro(row["total_s"])) for row in self.rows(file)]
        self.assertEqual(totals, [("f", 9 * depth), ("g", depth)])
        self.assertIn(f"{2 * depth - 40} more paths", self.text("--tree", file))

    def test_a_lane_is_a_file_if_several_have_spans(self):
        for rank, end in enumerate([10, 40, 40]):
            self.write(f"run/r{rank}.json", trace((1, "work", 0, end), (2, "work", 0, 10)))
        self.write("run/r3.json", trace((1, "idle", 0, 1)))
        work, idle = self.rows("run")
        self.assertEqual((work["lanes"], work["imbalance"], work["greatest"]), (3, 1.25, "rank 1"))
        self.assertEqual((idle["lanes"], idle["imbalance"], idle["greatest"]), (1, 1.0, "rank 3"))
        self.assertIn("7 spans on 4 ranks", self.text("run"))
        files = [self.write(f"{n}/r0.json", trace((1, "work", 0, ord(n)))) for n in "ab"]
        self.assertEqual(self.rows(*files)[0]["greatest"], str(files[1]))

    def test_threads_change_nothing(self):
        for run in "mpi", "otf2":
            for flags in ["--to=jsonl"], ["--tree"], ["--to=folded"]:
                found = {self.text(*flags, f"--threads={n}", EXAMPLES / run) for n in (1, 2, 5)}
                self.assertEqual(len(found), 1)

    def test_a_window_cuts_spans(self):
        rows = self.rows("--from=25us", "--until=75us", self.write("run.json", RUN))
        self.assertEqual(
            [(row["name"], micro(row["self_s"])) for row in rows],
            [("solve", 90), ("dot", 5), ("main", 5)],
        )
        self.assertIn("0 spans", self.text("--from=1s", "run.json"))

    def test_the_tree(self):
        run = self.write("run.json", RUN)
        self.assertEqual(
            [(row["path"], micro(row["total_s"])) for row in self.rows("--tree", run)],
            [
                (["solve"], 150),
                (["main"], 100),
                (["main", "solve"], 60),
                (["main", "solve", "dot"], 10),
            ],
        )
        rows = self.rows("--tree", '--where=name == "dot"', run)
        self.assertEqual([row["count"] for row in rows], [0, 0, 1])
        text = self.text("--tree", "--top=3", run)
        self.assertRegex(text, r"\n  solve +60\.000 us +24\.0%.*\n\n1 more path with 4\.0%")

    def test_against_another_run(self):
        self.write("new.json", RUN)
        self.write(
            "old.json", trace((1, "main", 0, 400), (1, "solve", 0, 195), (1, "io", 200, 220))
        )
        both = "new.json", "--against=old.json"
        self.assertEqual(
            [
                (r["name"], r["count"], r["other_count"], micro(r["change_s"]))
                for r in self.rows(*both)
            ],
            [("main", 1, 1, -145), ("io", 0, 1, -20), ("dot", 1, 0, 10), ("solve", 2, 1, 5)],
        )
        self.assertRegex(self.text(*both), r"(?s)against 400.000 us \(-37.5%\).* gone .* new ")
        self.assertIn("main;solve 195000 50000\n", self.text("--to=folded", *both))
        self.assertEqual(len(self.rows("--tree", *both)), 5)
        self.tracegram("profile", *both, "-o", "old.json", status=2)

    def test_a_name_stays_text(self):
        names = ["a;b", "a:b", "two\nlines", "\x1b[2J", ""]
        run = self.write("run.json", trace(*[(1, n, i, i + 1) for i, n in enumerate(names)]))
        self.assertEqual(sorted(row["name"] for row in self.rows(run)), sorted(names))
        lines = self.text("--to=folded", run).splitlines()
        self.assertEqual((len(lines), lines[2]), (4, "a:b 2000"))
        self.assertNotIn("\x1b", self.text(run) + self.text("--tree", run) + "".join(lines))

    def test_long_names_are_shortened(self):
        names = ["void launch<Grid<" + "Cell<int>, " * 30 + "int>>(float*)", "é" * 99 + "end"]
        text = self.text(self.write("run.json", trace(*[(1, n, 0, 1) for n in names])))
        self.assertIn("\nvoid launch<Grid<...>>(float*) ", text)
        self.assertRegex(text, "\né+[.]{3}é+end ")
        self.assertLess(max(map(len, text.splitlines())), 100)

    def test_columns_line_up_after_wide_characters(self):
        file = self.write("run.json", trace((1, "日本語", 0, 2), (1, "cafe\u0301", 2, 3)))
        lines = self.text(file).splitlines()
        self.assertEqual(
            [line.split(" us")[0] for line in lines[4:]], ["日本語  2.000", "cafe\u0301    1.000"]
        )

    def test_sums_pass_64_bits(self):
        run = trace(*[(thread, "age", 0, 4 * 10**15) for thread in range(5)])
        self.assertEqual(self.text("--to=folded", stdin=run), f"age {20 * 10**18}\n")

    def test_the_tables_agree(self):
        profile = EXAMPLES / "circuit.prof.gz"
        rows = self.rows(profile)
        self.assertGreater(max(row["wait_s"] for row in rows), 0)
        self.assertEqual(
            list(csv.DictReader(io.StringIO(self.text("--to=csv", profile))))[0]["self_s"],
            str(rows[0]["self_s"]),
        )
        result = self.tracegram("profile", "--to=sqlite", "-o", "db", profile, status=None)
        if "libsqlite3" in result.stderr:
            self.skipTest("built without SQLite")
        with closing(sqlite3.connect(self.dir / "db")) as database:
            found = database.execute("SELECT name, self_s FROM profile").fetchall()
        self.assertEqual(found, [(row["name"], row["self_s"]) for row in rows])

    def test_refusals(self):
        for words, message in [
            ([EXAMPLES / "typed.goal"], "@time"),
            (["--metric=x", EXAMPLES / "mpi"], "--metric is for Caliper"),
            (["--against", self.write("empty", ""), EXAMPLES / "mpi"], "nothing to compare"),
            (["--to=folded", "--top=1", EXAMPLES / "mpi"], "takes no --top"),
        ]:
            self.assertIn(message, self.tracegram("profile", *words, status=2).stderr)

"""--view spans: pairing, nesting, waits, windows and steps, against a model that takes its time."""

import json
import os
import random
from collections import Counter
from decimal import Decimal

from harness import EXAMPLES, Case

GRAMMAR = """format work;
type Ns = i64 @unit(ns);
record Task "task" { cpu:u32 @track  name:word @label  start:Ns @time(ns)  stop:Ns @until(ns) }
record Wait "wait" { start:Ns @wait(ns)  stop:Ns @until(ns) }
record Launch "launch" { gpu:u32  name:word @label  a:Ns @time(ns)  b:Ns @until(ns)  c:Ns  d:Ns }
event Launch { @track "host"  @gap "idle" }
event Launch when d > 0 { @time c  @until d  @track "GPU " (gpu + 1)  @label name "!" }
"""
PAIRS = """format pairs;
record B "b" { at:u64 @time(ns)  key:word @begin  name:word @label }
record E "e" { at:u64 @time(ns)  key:word @end }
"""


def nanoseconds(seconds):
    return int(Decimal(seconds) * 10**9)


def model(spans):
    """For (name, start, end) in file order: each with its path, and the moments of its self time."""
    order = sorted(range(len(spans)), key=lambda i: (spans[i][1], -spans[i][2], i))
    above = {
        i: [j for j in order[:place] if spans[j][2] >= spans[i][2]] for place, i in enumerate(order)
    }
    for i, (name, start, end) in enumerate(spans):
        own = set(range(start, end))
        for j in order:
            if above[j][-1:] == [i]:
                own -= set(range(*spans[j][1:]))
        yield name, start, end, [spans[j][0] for j in above[i]] + [name], own


def random_spans(seed, count=150):
    dice = random.Random(seed)
    starts = [dice.randrange(400) for _ in range(count)]
    return [(dice.choice("abc"), at, at + dice.choice([1, 2, 5, 9, 40, 300])) for at in starts]


class Spans(Case):
    def spans(self, *arguments, **options):
        result = self.tracegram("dump", "--view", "spans", "--to", "jsonl", *arguments, **options)
        self.said = result.stderr
        rows = [json.loads(line, parse_float=Decimal) for line in result.raw.splitlines()]
        for row in rows:
            row.update(
                {k: nanoseconds(row[k]) for k in row.keys() & {"start", "duration", "self", "wait"}}
            )
        return rows

    def picked(self, columns, *arguments, **options):
        rows = self.spans(*arguments, **options)
        return [tuple(row.get(column) for column in columns.split()) for row in rows]

    def work(self, text, grammar=GRAMMAR):
        return "--grammar", self.write("g.tg", grammar), self.write("in", text)

    def tasks(self, spans):
        return self.work("".join(f"task 0 {name} {start} {end}\n" for name, start, end in spans))

    def events(self, *events):
        return self.write("in.json", json.dumps(events))

    def test_spans_in_any_order_nest_by_enclosure(self):
        for seed in range(4):
            spans = random_spans(seed)
            self.assertCountEqual(
                self.picked("name start duration depth path self", *self.tasks(spans)),
                [
                    (n, a, b - a, len(path) - 1, path, len(own))
                    for n, a, b, path, own in model(spans)
                ],
            )

    def test_pairs_nest_alike_as_they_come(self):
        times = random.Random(5).sample(range(2000), 300)
        spans = [("abc"[i % 3], *sorted(times[i : i + 2])) for i in range(0, 300, 2)]
        lines = [(a, f"b {a} key-of-{i} {name}\n") for i, (name, a, _) in enumerate(spans)]
        lines += [(b, f"e {b} key-of-{i}\n") for i, (_, _, b) in enumerate(spans)]
        files = self.work("".join(line for _, line in sorted(lines)), PAIRS)
        self.assertCountEqual(
            self.picked("start path self", *files),
            [(start, path, len(own)) for _, start, _, path, own in model(spans)],
        )

    def test_a_window_keeps_only_the_time_within_it(self):
        spans, window = random_spans(7), set(range(100, 250))
        self.assertCountEqual(
            self.picked("duration path self", "--from=100ns", "--until=0.25us", *self.tasks(spans)),
            [
                (len(window & set(range(a, b))), path, len(own & window))
                for _, a, b, path, own in model(spans)
                if window & set(range(a, b))
            ],
        )

    def test_buckets_divide_durations_and_self_times(self):
        spans, durations, own_times = random_spans(8), Counter(), Counter()
        for name, start, end, _, own in model(spans):
            durations.update((name, at // 30 * 30) for at in range(start, end))
            own_times.update((name, at // 30 * 30) for at in own)
        query = "stats --view spans --to jsonl --by name --bucket 30ns --fields duration,self"
        lines = self.tracegram(*query.split(), *self.tasks(spans)).stdout.splitlines()[:-1]
        rows = [json.loads(line, parse_float=Decimal) for line in lines]
        for field, expected in ("duration", durations), ("self", own_times):
            found = {
                (row["by"]["name"], nanoseconds(row["by"]["time"])): nanoseconds(
                    row["fields"][field]["total"]
                )
                for row in rows
            }
            self.assertEqual(+Counter(found), expected)

    def test_what_runs_during_a_wait_is_no_child(self):
        files = self.work(
            "task 0 top 0 100\nwait 20 50\nwait 60 70\n"
            "task 0 other 30 80\nwait 40 65\ntask 0 call 32 35\ntask 0 resumed 52 55\n"
            "launch 0 k 1 2 0 0\n"
        )
        self.assertEqual(
            self.picked("path self wait", "--record", "Task", *files),
            [
                (["other", "call"], 3, 0),
                (["top", "resumed"], 3, 0),
                (["other"], 22, 25),
                (["top"], 57, 40),
            ],
        )

    def test_a_call_waits_with_its_task(self):
        grammar = GRAMMAR + 'record Call "call" { cpu:u32 @track  a:Ns @time(ns)  b:Ns @until(ns) }'
        files = self.work(
            "task 0 top 0 100\nwait 20 50\ncall 0 10 60\ntask 0 other 30 40\n", grammar
        )
        self.assertEqual(
            self.picked("path self wait", *files),
            [(["other"], 10, 0), (["top", "Call"], 20, 30), (["top"], 50, 30)],
        )

    def test_a_wait_with_a_track_belongs_to_that_track(self):
        grammar = GRAMMAR + 'record On "on" { cpu:u32 @track  a:Ns @wait(ns)  b:Ns @until(ns) }'
        files = self.work("task 0 a 0 9\ntask 1 b 0 9\non 0 2 5\nwait 1 2\non 2 0 9\n", grammar)
        self.assertEqual(self.picked("name wait", *files), [("a", 3), ("b", 1)])

    def test_the_waits_of_a_span_that_is_left_out_go_to_no_other(self):
        files = self.work("task 0 a 0 9\ntask 1 back 8 1\nwait 2 5\n")
        self.assertEqual(self.picked("name wait", *files), [("a", 0)])

    def test_stats_counts_the_files_that_have_spans(self):
        heading = self.tracegram("stats", "--view=spans", EXAMPLES / "otf2").stdout
        self.assertIn("322 spans, 5 files", heading)
        heading = self.tracegram("stats", "--view=spans", self.events({"ph": "i", "ts": 1})).stdout
        self.assertIn("0 spans, 0 files", heading)

    def test_a_record_may_be_several_events_with_gaps_between(self):
        files = self.work("launch 0 k 1 2 5 9\nlaunch 3 m 6 8 0 0\n")
        self.assertEqual(
            self.picked("track name record start duration", *files),
            [
                ("host", "k", "Launch", 1, 1),
                ("host", "idle", None, 2, 4),
                ("host", "m", "Launch", 6, 2),
                ("GPU 1", "k!", "Launch", 5, 4),
            ],
        )
        self.assertEqual(len(self.spans("--record", "Launch", *files)), 3)

    def test_a_span_that_waits_leaves_no_gap(self):
        text = "task 0 a 0 1\ntask 0 top 2 20\nwait 5 15\ntask 0 b 6 7\ntask 0 c 9 10\n"
        files = self.work(text, GRAMMAR + 'event Task { @gap "idle" }')
        self.assertEqual(
            self.picked("start duration", "--where", 'name == "idle"', *files), [(1, 1)]
        )

    def test_computation_runs_from_mpi_init_to_mpi_finalize(self):
        start, end = "MPI_Init:-:1:2:100\n", "MPI_Finalize:900:-\n"
        for calls, spans in [
            ("", [(None, 800000)]),
            (
                "MPI_Barrier:300:5,0,1:350\n",
                [(None, 200000), ("MPI_Barrier", 50000), (None, 550000)],
            ),
        ]:
            file = self.write("in", start + calls + end)
            self.assertEqual(self.picked("record duration", "--format=liballprof", file), spans)

    def test_odd_spans_are_counted_in_notes(self):
        trace = self.events(
            {"ph": "E", "ts": 1},
            {"ph": "B", "name": "open", "ts": 2},
            {"ph": "X", "name": "back", "ts": 3, "dur": -1},
            {"ph": "X", "name": "running", "ts": 4},
            {"ph": "X", "name": "never", "ts": 5, "dur": 2**53},
            {"ph": "i", "name": "last", "ts": 9},
        )
        self.assertEqual(self.picked("name duration", trace), [("open", 7000)])
        for words in "of 1 span without", "1 end without a beginning", "1 record with a negative":
            self.assertIn(words, self.said)
        self.assertIn("2 records with a start and no end", self.said)

    def test_a_duration_and_an_end_make_a_span(self):
        grammar = 'format g;\nrecord A "a" { took:u32 @duration(ns)  at:u32 @until(ns) }'
        self.assertEqual(self.picked("start duration", *self.work("a 3 20\n", grammar)), [(17, 3)])

    def test_a_span_of_no_length_lies_outside_those_that_it_touches(self):
        spans = [("a", 0, 5), ("z", 5, 5), ("z", 5, 5), ("b", 5, 9), ("in", 7, 7)]
        self.assertEqual([row["depth"] for row in self.spans(*self.tasks(spans))], [0, 0, 0, 1, 0])

    def test_filters_choose_spans_but_all_are_nested(self):
        trace = self.events(
            {
                "ph": "X",
                "name": "in",
                "cat": "k",
                "pid": 1,
                "tid": 2,
                "ts": 1,
                "dur": 2,
                "args": {"n": 7},
            },
            {
                "ph": "X",
                "name": "out",
                "cat": "op",
                "pid": 1,
                "tid": 2,
                "ts": 0,
                "dur": 5,
                "args": {"n": "x"},
            },
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "main"}},
            {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python"}},
        )
        fields = "--fields", "track,self,path[0],args.n"
        for where, row in ('cat == "k"', (2000, 7)), ("duration > 3us", (3000, "x")):
            self.assertEqual(
                self.picked("track path[0] self args.n", *fields, "--where", where, trace),
                [("python: main", "out", *row)],
            )

    def test_many_spans_wait_in_tmpdir(self):
        count, name = 3000, "n" * 8000
        order = random.Random(1).sample(range(count), count)
        lines = [
            f"task {i % 2} {name} {10 * i} {10 * i + 9}\nwait {10 * i} {10 * i + 2}\n"
            for i in order
        ]
        grammar = GRAMMAR.replace("name:word @label  start", "note:word  start")
        query = (
            "--fields",
            "start,self",
            "--where",
            'note != ""',
            *self.work("".join(lines), grammar),
        )
        rows = self.picked("start self", *query)
        self.assertCountEqual(rows, [(10 * i, 7) for i in range(count)])
        self.assertEqual(rows[: count // 2], sorted(rows[: count // 2]))
        self.spans(*query, env={**os.environ, "TMPDIR": str(self.dir / "none")}, status=2)
        self.assertIn("none", self.said)

    def profiles(self, *arguments):
        """The same on any number of threads."""
        results = [
            self.tracegram("profile", "--to", "jsonl", "--threads", count, *arguments, status=1)
            for count in "138"
        ]
        for each in results:
            self.assertEqual((each.raw, each.stderr), (results[0].raw, results[0].stderr))
        self.said = results[0].stderr
        return [json.loads(line, parse_float=Decimal) for line in results[0].raw.splitlines()]

    def test_a_long_track_is_cut_only_where_it_is_idle(self):
        """The spans fill TMPDIR with runs that overlap, and a wait may lie in the next chunk."""
        count = 120000
        lines = [
            f"task 0 outer {at} {at + 9}\nwait {at + 6} {at + 8}\n"
            if is_outer
            else f"task 0 inner {at + 1} {at + 3}\ntask 0 inner {at + 3} {at + 4}\n"
            for is_outer in (False, True)
            for at in range(0, 10 * count, 10)
        ]
        lines[count // 2] += "task broken\n"
        lines += [f"task 0 half 0 {5 * count - 1}\n", "task 1 inner 0 5\n"]
        rows = self.profiles(*self.work("".join(lines)))
        times = {row["name"]: (row["count"], nanoseconds(row["self_s"])) for row in rows}
        self.assertEqual(
            times,
            {
                "outer": (count, 4 * count),
                "inner": (2 * count + 1, 3 * count + 5),
                "half": (1, count // 2 - 1),
            },
        )

    def test_short_tracks_are_sorted_many_at_a_time(self):
        tracks = 12000
        lines = [
            f"task {cpu} {name} {cpu + start} {cpu + end}\n"
            for name, start, end in [("inner", 4, 6), ("inner", 1, 2), ("outer", 0, 9)]
            for cpu in range(tracks)
        ]
        rows = self.profiles(*self.work("".join(lines) + "task broken\n"))
        self.assertEqual(
            [(r["name"], r["lanes"], nanoseconds(r["self_s"]), r["greatest"]) for r in rows],
            [("outer", tracks, 6 * tracks, "cpu 0"), ("inner", tracks, 3 * tracks, "cpu 0")],
        )

    def test_tracks_get_their_names_and_their_order_from_the_file(self):
        count, tracks = 40000, 50
        events = []
        for i in range(count):
            place = {"pid": 1, "tid": tracks - i * tracks // count, "ts": i}
            events.append({"ph": "BE"[i % 2], "name": "all", **place})
            if i % 100 == 0:
                events.append(
                    {"ph": "M", "name": "thread_name", "args": {"name": f"t{i}"}, **place}
                )
        events[count // 2 : count // 2] = [{"ph": "X", "ts": "?"}, {"ph": "X", "dur": 1}]
        (row,) = self.profiles(self.events(*events))
        self.assertEqual(
            (row["count"], row["lanes"], row["greatest"]), (count // 2, tracks, "pid 1: t700")
        )
        self.assertIn("left out 1 record without a time", self.said)

    def test_each_format_has_named_spans_on_named_tracks(self):
        for path, span in [
            ("otf2/traces.otf2", ("MPI_Irecv", "MPI Rank 0: Master thread")),
            ("circuit.prof.gz", ("distribute_charge", "node 0 CPU 1")),
            ("ring.bin", ("gemm", "top::node0: compute")),
            ("mpi2", ("(computation)", str(EXAMPLES / "mpi2/lap2-trace-rank-0-of-4.txt"))),
        ]:
            with self.subTest(path):
                spans = self.picked("name track self", "--threads", "1", EXAMPLES / path)
                self.assertIn(span, [each[:2] for each in spans])
                self.assertEqual(
                    spans, self.picked("name track self", "--threads", "3", EXAMPLES / path)
                )

    def test_wrong_usage_and_wrong_events_are_refused(self):
        self.spans(EXAMPLES / "typed.goal", status=2)
        self.assertIn("@time", self.said)
        self.spans("--from", "2s", "--until", "1s", EXAMPLES / "ring.bin", status=2)
        self.assertIn("later than --from", self.said)
        for declaration, words in [
            ("event Tsk {}", "unknown record 'Tsk'"),
            ("event Task { @label nme }", "Task has no field 'nme'"),
            ("event Task { @label (cpus + 1) }", "Task has no field 'cpus'"),
            ("event Task { @time cpu }", "takes a time"),
            ("event Task { @until start stop }", "takes one field"),
            ("event Task { @track cpu  @track name }", "each annotation once"),
            ("event Task { @label }", "needs a value"),
            ("event Task { @counter cpu }", "no @counter"),
            ("event Task when cpus > 1 {}", "g.tg:8:17: error: Task has no field 'cpus'"),
            ("event Task { @label (name + 1) }", "takes a number, not a string"),
            ("event { @label name }  event { @track name }", "already an event with no names"),
            ('record W "w" { at:Ns @wait(ns) }', "the @wait of W has no end"),
            ('record W "w" { at:Ns }  event W { @wait at }', "the @wait of W has no end"),
            ("event when cpu > 1 {}", "names of records"),
        ]:
            with self.subTest(declaration):
                self.spans(*self.work("", GRAMMAR + declaration), status=2)
                self.assertIn(words, self.said)

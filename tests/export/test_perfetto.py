"""Timelines, against what the records themselves say."""

import json
import re
from decimal import ROUND_HALF_UP, Decimal

from samples import HERE, JOBS, SPY, DumpCase

from harness import EXAMPLES

# A trace of jobs.tg, and its events as (phase, row, name, start, duration) in microseconds.
TIMELINES = {
    "spans that overlap get a row each": (
        "start 1 a x one\nstart 2 a y two\nstop 3 a x\nstart 3 a z three\nstop 4 a y\nstop 5 a z\n",
        [
            ("X", "a", "one", 1000, 2000),
            ("X", "a (2)", "two", 2000, 2000),
            ("X", "a", "three", 3000, 2000),
        ],
    ),
    "a key belongs to its track": (
        "start 1 a x one\nstart 2 b x two\nstop 3 a x\nstop 5 b x\n",
        [("X", "a", "one", 1000, 2000), ("X", "b", "two", 2000, 3000)],
    ),
    "an end closes the latest span of its key": (
        "start 1 a x outer\nstart 2 a x inner\nstop 3 a x\nstop 5 a x\n",
        [("X", "a (2)", "inner", 2000, 1000), ("X", "a", "outer", 1000, 4000)],
    ),
    "halves of spans are kept": (
        'stop 1 a x\nstart 2 a y "open\\\n',
        [("i", "a", "Stop", 1000, None), ("B", "a", '"open\\', 2000, None)],
    ),
    "units are converted": (
        "work 1.5 a 1234\nwork 0.25 a 0\nwork 2 a -1\n",
        [
            ("X", "a", "Work", 1500000, 1.234),
            ("X", "a", "Work", 250000, 0),
            ("i", "a", "Work", 2000000, None),
        ],
    ),
    "a counter has its track's name": ("load 7 a -3\n", [("C", None, "a", 7000, None)]),
}


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class Perfetto(DumpCase):
    def events(self, *args):
        """The events but metadata, each with the names of its process and its row."""
        output = self.tracegram("dump", "--to", "perfetto", *args).raw
        events = json.loads(output.decode(), parse_constant=refuse)["traceEvents"]
        names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["ph"] == "M"}
        return [
            {
                **e,
                "process": names[e["pid"], None],
                "row": e.get("tid") and names[e["pid"], e["tid"]],
            }
            for e in events
            if e["ph"] != "M"
        ]

    def test_timelines(self):
        for title, (trace, expected) in TIMELINES.items():
            with self.subTest(title):
                events = self.events(*JOBS, self.write("jobs", trace))
                found = [(e["ph"], e["row"], e["name"], e["ts"], e.get("dur")) for e in events]
                self.assertEqual(found, expected)

    def test_a_thread_belongs_to_its_process(self):
        marks = [("B", 1, 7), ("B", 2, 7), ("E", 1, 7), ("X", 1, 7), ("E", 3, 7), ("E", 2, 7)]
        marks += [("X", "GPU", 7), ("X", 7, None), ("X", None, 7)]
        trace = [
            {"ph": ph, "pid": pid, "tid": tid, "ts": ts} | ({"dur": 1} if ph == "X" else {})
            for ts, (ph, pid, tid) in enumerate(marks)
        ]
        events = self.events(self.write("in", json.dumps(trace)))
        self.assertEqual(
            [(e["row"], e["ts"], e.get("dur")) for e in events],
            [
                ("pid 1: tid 7", 0, 2),
                ("pid 1: tid 7", 3, 1),
                ("pid 3: tid 7", 4, None),
                ("pid 2: tid 7", 1, 4),
                ("GPU: tid 7", 6, 1),
                ("pid 7", 7, 1),
                ("tid 7", 8, 1),
            ],
        )

    def test_a_parent_that_all_records_have_keeps_its_name(self):
        grammar = """format s; record S "s" {
            t:u8 @time(s)  pid:u8 @track_parent  tid:u8 @track  name:word @track_name  d:u8 @duration(s) }"""
        trace = self.write("s", "s 1 0 1 make 1\ns 2 1 2 cc 1\ns 2 9 2 ld 1\n")
        events = self.events("--grammar", self.write("s.tg", grammar), trace)
        self.assertEqual([e["row"] for e in events], ["make", "make: cc", "ld"])

    def test_slices_without_a_free_row_are_counted(self):
        for count, warning in (256, r"\A\Z"), (259, "warning: 3 slices found no free row"):
            path = self.write("jobs", "".join(f"work {i} a {10**12}\n" for i in range(count)))
            self.assertRegex(self.tracegram("dump", "--to=perfetto", *JOBS, path).stderr, warning)

    def test_names_that_are_not_utf8_stay_apart(self):
        path = self.write("jobs", b"work 1 caf\xe9 5\nwork 2 caf\xe8 5\n")
        self.assertEqual(len({event["tid"] for event in self.events(*JOBS, path)}), 2)

    def test_mpi_calls_appear_by_rank(self):
        def start(path, call):
            offset = re.search(r"# clockdiff: (\S+)", path.read_text())[1]
            return float(
                (Decimal(offset) + int(call["tstart"])).quantize(Decimal("0.001"), ROUND_HALF_UP)
            )

        expected = [
            (str(path), call.pop("record"), start(path, call), call["tend"] - call["tstart"], call)
            for path in sorted((EXAMPLES / "mpi").iterdir())
            for call in self.records("--where", "has(tstart) and has(tend)", path)
        ]
        slices = [e for e in self.events(EXAMPLES / "mpi") if e["ph"] == "X"]
        self.assertGreater(len(expected), 100)
        self.assertEqual(
            [(e["process"], e["name"], e["ts"], e["dur"], e["args"]) for e in slices], expected
        )
        self.assertEqual(len({e["tid"] for e in slices}), 6)

    def test_a_call_with_only_an_end_is_an_instant(self):
        (event,) = self.events(self.write("mpi", "MPI_Init:-:1:2:83089\n"))
        self.assertEqual((event["ph"], event["ts"]), ("i", 83089))

    def test_activities_and_values_appear_under_their_names(self):
        ring = EXAMPLES / "ring.bin"
        names, begun, activities, values, now = {}, {}, [], [], 0
        for record in self.records(ring):
            kind = record["record"]
            now = record.get("time_ns", now)
            if kind in ("CreateEntity", "CreateMonitor"):
                names[record["id"]] = record["name"]
            elif kind == "CreateLane":
                names[record["id"]] = f"{names[record['created_by']]}: {record['name']}"
            elif kind == "BeginActivity":
                begun[record["activity"]] = names[record["lane"]], record["name"], now
            elif kind == "EndActivity":
                lane, name, start = begun.pop(record["activity"])
                first, last = int(start + 0.5), int(now + 0.5)
                activities.append((lane, name, first, last - first))
            elif kind == "Value":
                values.append((names[record["id"]], round(now, 3), record["value"]))
        self.assertTrue(activities and values)

        def nanoseconds(microseconds):
            return round(microseconds * 1000, 3)

        # A filter drops events, and not the clock, the names or the ends.
        for filters in [], ["--record", "BeginActivity,Value"]:
            events = self.events(*filters, ring)
            slices = [
                (e["row"].split(" (")[0], e["name"], nanoseconds(e["ts"]), nanoseconds(e["dur"]))
                for e in events
                if e["ph"] == "X"
            ]
            samples = [
                (e["name"], nanoseconds(e["ts"]), e["args"]["value"])
                for e in events
                if e["ph"] == "C"
            ]
            self.assertEqual(slices, activities)
            self.assertEqual(samples, values)
        self.assertEqual({e["ph"] for e in self.events("--record", "Value", ring)}, {"C"})

    def test_a_value_that_no_counter_can_show_is_an_instant(self):
        events = self.events("--record", "Value", HERE / "edges.bin")
        self.assertEqual([e["ph"] for e in events], list("iiCCCC"))

    def test_every_counter_of_a_record_is_drawn(self):
        grammar = """format s; type Watts { value:i64 "W" } as value
            record S "s" { t:f64 @time(s) a:f64 @counter b:Watts @counter }"""
        events = self.events(
            "--grammar", self.write("s.tg", grammar), self.write("s", "s 1 2.5 3W\n")
        )
        self.assertEqual([e["args"] for e in events], [{"a": 2.5}, {"b": 3}])

    def test_strings_stay_strings(self):
        path = self.write('a"\\b', SPY + b'Memory Kind 1 "}\\\xff\n')
        (event,) = self.events(path)
        self.assertEqual(event["args"]["name"], '"}\\\ufffd')
        self.assertEqual((event["process"], event["row"]), (str(path), "thread 0x7f00"))

    def test_records_without_a_time_are_counted(self):
        path = self.write("log", b"[0 - a] {3}{legion_spy}: Memory Kind 1 a\n")
        result = self.tracegram("dump", "--to", "perfetto", path)
        self.assertIn("left out 1 record without a time", result.stderr)

    def test_a_format_without_times_is_refused(self):
        result = self.tracegram("dump", "--to", "perfetto", EXAMPLES / "solver.cali", status=2)
        self.assertIn("caliper has no timeline", result.stderr)
        self.assertEqual(result.stdout, "")

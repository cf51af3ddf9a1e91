"""Timelines, against what the records themselves say."""

import json
import random
import re
import struct
import zlib
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal

from samples import HERE, JOBS, SPY, DumpCase

from harness import EXAMPLES

# A trace of jobs.tg, and its events as (phase, row, name, start, duration) in microseconds.
TIMELINES = {
    "spans that overlap get a row each": (
        "start 1 a x one\nstart 2 a y two\nstop 3 a x\nstart 3 a z three\nstop 4 a y\nstop 5 a z\n",
        [
            ("X", "a (2)", "one", 1000, 2000),
            ("X", "a (3)", "two", 2000, 2000),
            ("X", "a", "three", 3000, 2000),
        ],
    ),
    "a key belongs to its track": (
        "start 1 a x one\nstart 2 b x two\nstop 3 a x\nstop 5 b x\n",
        [("X", "a", "one", 1000, 2000), ("X", "b", "two", 2000, 3000)],
    ),
    "an end closes the latest span of its key": (
        "start 1 a x outer\nstart 2 a x inner\nstop 3 a x\nstop 5 a x\n",
        [("X", "a", "inner", 2000, 1000), ("X", "a", "outer", 1000, 4000)],
    ),
    "of spans that begin together the outer comes first": (
        "start 1 a x outer\nstart 1 a x inner\nstop 3 a x\nstop 5 a x\n",
        [("X", "a", "outer", 1000, 4000), ("X", "a", "inner", 1000, 2000)],
    ),
    "halves of spans are kept": (
        'stop 1 a x\nstart 2 a y "open\\\n',
        [("i", "a", "Stop", 1000, None), ("B", "a", '"open\\', 2000, None)],
    ),
    "units are converted": (
        "work 1.5 a 1234\nwork 0.25 a 0\nwork 2 a -1\n",
        [
            ("i", "a", "Work", 2000000, None),
            ("X", "a", "Work", 250000, 0),
            ("X", "a", "Work", 1500000, 1.234),
        ],
    ),
    "a counter has its track's name": ("load 7 a -3\n", [("C", None, "a", 7000, None)]),
}


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def decode(data):
    """A protobuf message, as the list of values for each field's number."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        at += 1
        return data[at - 1] if data[at - 1] < 128 else data[at - 1] - 128 + 128 * varint()

    while at < len(data):
        number, wire = divmod(varint(), 8)
        value = 8 if wire == 1 else varint()
        if wire:
            value, at = data[at : at + value], at + value
        fields[number].append(struct.unpack("<d", value)[0] if wire == 1 else value)
    return fields


def read_pftrace(data):
    """Events as (process, track, name, start, duration or value, arguments), as a viewer pairs them."""
    blocks = [zlib.decompress(decode(each)[50][0]) for each in decode(data)[1]]
    texts, tracks, timed = {}, {}, []
    for packet in (decode(each) for block in blocks for each in decode(block)[1]):
        for table, entries in decode(b"".join(packet[12])).items():
            texts |= {(table, e[1][0]): e[2][0].decode() for e in map(decode, entries)}
        tracks |= {each[1][0]: each for each in map(decode, packet[60])}
        for snapshot in packet[6]:
            clocks = {each[1][0]: each[2][0] for each in map(decode, decode(snapshot)[1])}
            zero = clocks[decode(packet[59][0])[58][0]] - clocks[6]
        timed += [(packet[8][0] - zero, decode(each)) for each in packet[11]]

    def value(fields):
        ((kind, values),) = fields.items()
        if kind == 11:
            return members(values)
        if kind == 12:
            return [value(decode(each)) for each in values]
        readers = {2: bool, 4: lambda n: n - (n >> 63 << 64), 6: bytes.decode, 9: json.loads}
        return readers[kind](values[0]) if kind in readers else values[0]

    def members(messages):
        return {texts[3, each.pop(1)[0]]: value(each) for each in map(decode, messages)}

    events, stacks = [], defaultdict(list)
    for time, event in sorted(timed, key=lambda pair: pair[0]):
        (kind,), (uuid,) = event[9], event[11]
        if kind == 2:
            begun = stacks[uuid].pop()
            begun[4] = time - begun[3]
            continue
        process = decode(tracks[tracks[uuid][5][0]][3][0])[6][0].decode()
        name = None if kind == 4 else texts[2, event[10][0]]
        size = (event[30] + event[44])[0] if kind == 4 else 0 if kind == 3 else None
        arguments = members(event[4])
        events.append([process, tracks[uuid][2][0].decode(), name, time, size, arguments])
        if kind == 1:
            stacks[uuid].append(events[-1])
    return events


class Perfetto(DumpCase):
    def pftrace(self, *args):
        self.tracegram("dump", "--to=perfetto", "-o", "t.pftrace", *args)
        return read_pftrace((self.dir / "t.pftrace").read_bytes())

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
                ("pid 3: tid 7", 4, None),
                ("pid 1: tid 7", 0, 2),
                ("pid 1: tid 7", 3, 1),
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
        self.assertEqual([e["row"] for e in events], ["pid 0: make", "make: cc", "pid 9: ld"])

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
        self.assertEqual((event["ph"], event["ts"], event["row"]), ("i", 83089, "mpi"))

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
                values.append((names[record["id"]], int(now + 0.5), record["value"]))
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
            self.assertCountEqual(slices, activities)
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
        result = self.tracegram("dump", "--to", "perfetto", EXAMPLES / "typed.goal", status=2)
        self.assertIn("goal has no timeline", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_a_file_without_events_is_no_process(self):
        text = self.tracegram("dump", "--to=perfetto", EXAMPLES / "otf2").stdout
        events = json.loads(text)["traceEvents"]
        named = {e["pid"] for e in events if e["name"] == "process_name"}
        self.assertEqual(named, {e["pid"] for e in events if e["ph"] == "X"})

    def test_counters_with_one_name_stay_apart(self):
        grammar = """format s; record N "n" { k:u8 @track name:word @track_name }
            record S "s" { t:u8 @time(s) k:u8 @track v:u8 @counter }"""
        trace = self.write("s", "n 1 a\nn 2 a\ns 1 1 5\ns 1 2 6\ns 2 1 7\n")
        events = self.events("--grammar", self.write("s.tg", grammar), trace)
        self.assertEqual([e["name"] for e in events], ["a", "a #2", "a"])

    def test_a_view_of_spans_has_a_window_and_the_computation(self):
        calls = self.write("mpi", "MPI_Wtime:10:20\nMPI_Wtime:50:70\nMPI_Wtime:80:90\n")
        events = self.events("--view=spans", "--from=15us", "--until=60us", "--fields=depth", calls)
        self.assertEqual(
            [(e["name"], e["ts"], e["dur"], e["args"]) for e in events],
            [
                ("MPI_Wtime", 15, 5, {"depth": 0}),
                ("(computation)", 20, 30, {"depth": 0}),
                ("MPI_Wtime", 50, 10, {"depth": 0}),
            ],
        )

    def test_no_row_is_deeper_than_a_viewer_draws(self):
        trace = "".join(f"start {i} a x n\n" for i in range(600)) + "work 1 a 0\n"
        events = self.events(*JOBS, "--record=Start", self.write("jobs", trace))
        self.assertEqual(sorted(Counter(e["tid"] for e in events).values()), [100, 250, 250])

    def test_a_pftrace_has_each_span_however_they_touch_and_cross(self):
        grammar = """format s; record B "b" { t:u32 @time(ns) k:u32 @begin name:word @label }
            record E "e" { t:u32 @time(ns) k:u32 @end }"""
        whole = 'format s; record X "x" { t:u32 @time(ns) d:u32 @duration(ns) name:word @label }'
        chance = random.Random(1)
        spans, marks, begun, now = [], [], [], 0
        for key in range(6000):
            now += chance.random() < 0.4
            if begun and chance.random() < 0.52:
                old, start = begun.pop(chance.randrange(len(begun)) if key % 7 == 0 else -1)
                spans.append((f"n{old}", start, now - start))
                marks.append(f"e {now} {old}\n")
            else:
                begun.append((key, now))
                marks.append(f"b {now} {key} n{key}\n")
        marks.append(f"b {now} 0 last\n")
        unfinished = [(f"n{key}", start, None) for key, start in begun] + [("last", now, None)]
        for text, lines, expected in [
            (grammar, marks, spans + unfinished),
            (whole, [f"x {start} {size} {name}\n" for name, start, size in spans], spans),
        ]:
            args = "--grammar", self.write("s.tg", text), self.write("s", "".join(lines))
            for where in [], ["--where", 'name ~ "*1*"']:
                chosen = [each for each in expected if not where or "1" in each[0]]
                found = [tuple(event[2:5]) for event in self.pftrace(*where, *args)]
                self.assertCountEqual(found, chosen)

    def test_a_pftrace_has_what_the_json_has(self):
        times = "tstart", "tend", "ts"
        for trace in "mpi", "ring.bin", "step.json":
            expected = []
            for e in self.events("--from-zero", EXAMPLES / trace):
                if e["ph"] in "sf":
                    continue
                start, size = round(e["ts"] * 1000), round(e.get("dur", 0) * 1000)
                if e["ph"] == "C":
                    ((field, value),) = e["args"].items()
                    expected.append([e["process"], f"{e['name']} {field}", None, start, value, {}])
                else:
                    row = re.sub(r" \(\d+\)$", "", e["row"])
                    arguments = {k: v for k, v in e["args"].items() if k not in times}
                    size = None if e["ph"] == "B" else size
                    process = re.sub(r"rank-\d", "rank-#", e["process"])
                    expected.append([process, row, e["name"], start, size, arguments])
            self.assertCountEqual(self.pftrace("--from-zero", EXAMPLES / trace), expected)

    def test_a_pftrace_keeps_any_json(self):
        deep = json.loads("[" * 20 + "1" + "]" * 20)
        args = {'a"\n': [None, True, -1, 2**64 - 1, 0.5, "\u00e9\t", {}, [], {"b": deep}]}
        trace = self.write("in", json.dumps([{"ph": "X", "ts": 1, "dur": 1, "args": args}]))
        self.assertEqual(self.pftrace(trace)[0][5]["args"], args)

    def test_ranks_share_a_process_unless_their_tracks_would_mix(self):
        for rank, hosts in enumerate(["a", "b", "a", "cd"]):
            self.write(f"run/r{rank}", "".join(f"work {rank} {host} 1\n" for host in hosts))
        self.write("other/r0", "work 9 e 1\n")
        self.assertEqual(
            [" ".join(event[:2]) for event in self.pftrace(*JOBS, "run", "other")],
            ["run/r# a", "run/r# b", "run/r2 a", "run/r3 c", "run/r3 d", "other/r# e"],
        )

    def test_a_pftrace_is_smaller_than_its_trace(self):
        calls = [f"MPI_Barrier:{i * 37}:9,0,6:{i * 37 + i % 29}\n" for i in range(10000)]
        path = self.write("mpi", "".join(calls))
        self.assertEqual(len(self.pftrace(path)), len(calls))
        self.assertLess((self.dir / "t.pftrace").stat().st_size, path.stat().st_size)

    def test_times_before_zero_are_not_lost_unnoticed(self):
        path = self.write("jobs", "work -1 a 5\nwork 1 a 5\n")
        command = "dump", "--to=perfetto", *JOBS, path
        self.assertIn("not show 1 event before time 0", self.tracegram(*command).stderr)
        self.assertEqual(self.tracegram(*command, "--from-zero").stderr, "")
        self.assertEqual([event[3] for event in self.pftrace(*JOBS, path)], [0, 2 * 10**9])

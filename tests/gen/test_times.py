"""Times, against Python's datetime; and what conditions, outputs and timelines make of them."""

import json
import os
import random
import sqlite3
from datetime import UTC, datetime, timedelta, timezone

from harness import EXAMPLES, Case

GRAMMAR = r"""
format times;
record Iso "iso" { t:timestamp @time }
record Local "local" { t:datetime }
record Apache "apache" { " [" t:timestamp as "%d/%b/%Y:%T %z" "]" }
record Ctime "ctime" { t:datetime as "%a %b %e %T %Y" }
record Python "python" { t:datetime as "%F %T,%f" }
record Us "us" { t:datetime as "%-m/%-d/%y %-I:%M %p" }
record Epoch "epoch" { t:timestamp as "%s" }
record Day "day" { t:time_of_day }
record Span "span" { t:duration }
record Slurm "slurm" { t:duration as "[%d-][%H:]%M:%S" }
record Job "job" { start:datetime @time  end:datetime  limit:duration as "%H:%M" @duration  n:u8 }
record Modes "modes" { mode:octal  flags:hex0x }
record Led { t:time_of_day " begins" }
rule overrun error "it ran too long" { check end - start <= limit; check start > "2020-01-01"; }
"""

GOOD = [
    ("iso 2025-03-04T05:06:07.250+01:30", "2025-03-04T03:36:07.25Z"),
    ("iso 2025-03-04 05:06-08", "2025-03-04T13:06:00Z"),
    ("iso 2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"),
    ("iso 1969-12-31T23:59:59.9999999991234567890123Z", "1969-12-31T23:59:59.999999999Z"),
    ("local 2024-02-29 00:00", "2024-02-29T00:00:00"),
    ("apache [10/Oct/2025:13:55:36 -0700]", "2025-10-10T20:55:36Z"),
    ("ctime Tue Mar  4 05:06:07 2025", "2025-03-04T05:06:07"),
    ("python 2025-03-04 05:06:07,120", "2025-03-04T05:06:07.12"),
    ("us 3/4/25 12:06 AM", "2025-03-04T00:06:00"),
    ("us 12/31/99 1:06 pm", "1999-12-31T13:06:00"),
    ("epoch 1741064767.000000001", "2025-03-04T05:06:07.000000001Z"),
    ("epoch -1.5", "1969-12-31T23:59:58.5Z"),
    ("day 05:06:07.5", 18367.5),
    ("day 23:59", 86340),
    ("span P1DT2H3M4.5S", 93784.5),
    ("span PT90M", 5400),
    ("span -PT0.001S", -0.001),
    ("span PT0S", 0),
    ("slurm 1-02:03:04", 93784),
    ("slurm 1-00:00:00", 86400),
    ("slurm 100:03:04", 360184),
    ("slurm 03:04.250", 184.25),
    ("05:06:07 begins", 18367),
]
BAD = [
    ("local 2025-02-29T00:00:00", "a date that exists for 't'"),
    ("local 1900-02-29 00:00", "a date that exists"),
    ("local 2025-04-31 00:00", "a date that exists"),
    ("local 2025-13-01 00:00", "a date that exists"),
    ("local 2025-03-04T24:00:00", "a time of day that exists"),
    ("local 2262-01-01 00:00", "a year from 1678 to 2261"),
    ("local 2025-03-04 5:06:07", "a time such as"),
    ("local 04.03.2025", "a time such as 2025-03-04T05:06:07"),
    ("local 2025-03-04T05:06:07Z", "found 'Z'"),
    ("iso 2025-03-04T05:06:07", "such as 2025-03-04T05:06:07Z"),
    ("us 3/4/25 13:06 PM", "a time as '%-m/%-d/%y %-I:%M %p'"),
    ("span P", "a duration such as"),
    ("span P999999D", "less than 292 years"),
    ("slurm 01:60", "a duration as"),
    ("day 05:06:07,5", "decimal comma"),
    ("modes 0648 0x1", "an octal number"),
    ("modes 0644 1f", "a hex number after '0x'"),
]
JOB = "job 2025-03-04T05:00:00 2025-03-04T06:30:00.5 2:00 3\n"


class Times(Case):
    def setUp(self):
        super().setUp()
        self.write("g.tg", GRAMMAR)

    def read(self, text, *arguments, **options):
        environment = {**os.environ, "TZ": "XYZ-9:30"}
        return self.records("--grammar=g.tg", *arguments, stdin=text, env=environment, **options)

    def test_each_spelling_is_read_and_written(self):
        text = "".join(line + "\n" for line, _ in GOOD)
        for given in (
            text,
            self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=text).stdout,
        ):
            self.assertEqual([each["t"] for each in self.read(given)], [value for _, value in GOOD])

    def test_random_dates(self):
        dice, first = random.Random(1), datetime(1678, 1, 2, tzinfo=UTC)
        times = [first + timedelta(seconds=dice.randrange(583 * 365 * 86400)) for _ in range(20000)]
        zones = (timezone(timedelta(minutes=dice.randrange(-900, 900))) for _ in times)
        text = "".join(
            f"iso {t.astimezone(z).isoformat()}\n" for t, z in zip(times, zones, strict=True)
        )
        self.assertEqual([each["t"] for each in self.read(text)], [f"{t:%FT%TZ}" for t in times])

    def test_bad_ones_say_what_was_expected(self):
        for line, message in BAD:
            with self.subTest(line):
                self.assertIn(
                    message,
                    self.tracegram("dump", "--grammar=g.tg", stdin=line + "\n", status=1).stderr,
                )

    def test_octal_and_prefixed_hex(self):
        text = "modes 0644 0x1f\nmodes 0 0\n"
        self.assertEqual(
            [list(r.values())[1:] for r in self.read(text)], [[420, "0x1f"], [0, "0x0"]]
        )
        self.assertEqual(
            self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=text).stdout,
            "modes 0644 0x1f\nmodes 0 0x0\n",
        )

    def test_conditions_count_in_seconds(self):
        for condition in [
            'start == "2025-03-04T05:00:00"', '"2025-03-04" < start', "end - start == 5400.5",
            'limit == "2:00:00"', 'start + limit == "2025-03-04 07:00"', "limit / 2 == 3600",
            "(end - start) / limit > 0.75 and (end - start) / limit < 0.76", "n * 2400 == limit",
            "n * limit == 21600", "7200 / limit == 1", "start % 3600 == 0", "start == 1741064400",
        ]:  # fmt: skip
            with self.subTest(condition):
                self.assertEqual(len(self.read(JOB, f"--where={condition}")), 1)
                self.assertEqual(self.read(JOB, f"--where=not ({condition})"), [])
        for text, message in (
            ("today", "a time such as"),
            ("2025-02-30", "that exists"),
            ("2025-03-04T05:00Z", "no zone"),
        ):
            result = self.tracegram(
                "dump", "--grammar=g.tg", f"--where=start > '{text}'", stdin=JOB, status=2
            )
            self.assertIn(message, result.stderr)

    def test_rules(self):
        self.tracegram("validate", "--grammar=g.tg", stdin=JOB)
        for broken in JOB.replace("2:00 ", "1:30 "), JOB.replace("2025", "2019"):
            self.assertIn(
                "[overrun]",
                self.tracegram("validate", "--grammar=g.tg", stdin=broken, status=1).stderr,
            )

    def test_outputs(self):
        def run(*arguments):
            return self.tracegram(*arguments, "--grammar=g.tg", stdin=JOB).stdout

        self.assertIn(
            "Job,2025-03-04T05:00:00,2025-03-04T06:30:00.5,7200,3",
            run("dump", "--to=csv", "--record=Job"),
        )
        event = json.loads(run("dump", "--to=perfetto"))["traceEvents"][0]
        self.assertEqual((event["ts"], event["dur"]), (1741064400 * 10**6, 7200 * 10**6))
        self.assertIn(
            '"limit":{"count":1,"total":7200,"mean":7200.0',
            run("stats", "--to=jsonl", "--fields=limit"),
        )

    def test_sqlite(self):
        if "not in this build" in self.tracegram("dump", "--to=sqlite", "-", status=2).stderr:
            self.skipTest("built without SQLite")
        self.tracegram("dump", "--grammar=g.tg", "--to=sqlite", "-o", "db", stdin=JOB)
        database = sqlite3.connect(self.dir / "db")
        self.addCleanup(database.close)
        rows = database.execute('SELECT start, "limit" FROM Job').fetchall()
        self.assertEqual(rows, [("2025-03-04T05:00:00", 7200.0)])


class Timelines(Case):
    def events(self, *arguments):
        found = json.loads(self.tracegram("dump", "--to=perfetto", *arguments).stdout)[
            "traceEvents"
        ]
        return [each for each in found if each["ph"] != "M"]

    def test_no_rank_leaves_a_barrier_before_another_enters_it(self):
        events = self.events("--record=MPI_Barrier", EXAMPLES / "mpi")
        for barrier in events[0::3], events[1::3], events[2::3]:
            self.assertLess(max(e["ts"] for e in barrier), min(e["ts"] + e["dur"] for e in barrier))
        self.assertEqual((events[9]["ts"], events[9]["args"]["tstart"]), (85008 + 1288.966, 85008))

    def test_a_field_may_give_the_offset(self):
        self.write(
            "g.tg",
            'format g; record Skew "skew" { by:i32 @offset(ms) } record At "at" { t:u32 @time(us) }',
        )
        events = self.events(
            "--grammar=g.tg", self.write("a", "at 5\nskew -1\nat 5\n"), self.write("b", "at 5\n")
        )
        self.assertEqual([each["ts"] for each in events], [5, -995, 5])

    def test_each_run_starts_at_zero(self):
        self.write("g.tg", 'format g; record At "at" { t:u32 @time(us) }')
        names = ["a/r0", "a/r1", "b/r0", "b/r1"]
        for name, times in zip(names, [(30, 20), (10,), (500,), (700,)], strict=True):
            self.write(name, "".join(f"at {time}\n" for time in times))
        for operands in ["a", "b"], names:
            events = self.events("--grammar=g.tg", "--from-zero", *operands)
            self.assertEqual([each["ts"] for each in events], [20, 10, 0, 0, 200])
        self.tracegram("dump", "--from-zero", "a", status=2)

    def test_an_access_log_keeps_its_text(self):
        log = [f"--grammar={EXAMPLES}/access-log.tg", EXAMPLES / "access.log"]
        first = self.events(*log)[0]
        self.assertEqual(
            (first["ts"], first["args"]["time"]), (1760129736 * 10**6, "10/Oct/2025:13:55:36 -0700")
        )
        for condition, count in (
            ('time >= "2025-10-10T20:57:00Z"', 3),
            ('time ~ "*:13:55:*"', 2),
            ('time == "10/Oct/2025:13:58:00 -0700"', 1),
        ):
            self.assertEqual(len(self.records(f"--where={condition}", *log)), count)

    def test_a_mistyped_time_is_not_compared_as_text(self):
        self.tracegram(
            "dump",
            f"--grammar={EXAMPLES}/access-log.tg",
            '--where=time < "2020/01/01"',
            EXAMPLES / "access.log",
            status=2,
        )

    def test_a_bad_offset_gets_a_warning(self):
        result = self.tracegram(
            "validate", "--syntax-only", stdin="# clockdiff: 1,5 s\nMPI_Init:-:1:2:83089\n"
        )
        self.assertIn("1:14: warning: expected a number for the clock's offset", result.stderr)

    def test_a_string_may_look_like_a_result(self):
        line = '1 05:06:07.000250 write(1, "f(x) = 7", 8) = 8 <0.000012>\n'
        self.assertEqual(
            self.records(f"--grammar={EXAMPLES}/strace.tg", stdin=line)[0]["result"], "8"
        )

    def test_a_resumed_system_call_lies_where_it_began(self):
        events = self.events(f"--grammar={EXAMPLES}/strace.tg", EXAMPLES / "strace.log")
        begun, _, resumed = [each for each in events if each["name"] == "execve"]
        self.assertEqual((resumed["cat"], resumed["dur"]), ("Resumed", 684))
        self.assertAlmostEqual(resumed["ts"], begun["ts"], delta=100)

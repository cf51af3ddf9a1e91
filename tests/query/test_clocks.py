"""Offsets, midnight and floats: `stats`, timelines and `--to native` agree on a record's time."""

import json
from decimal import Decimal

from harness import EXAMPLES, Case

SKEWED = 'format g; record Skew "skew" { by:i32 @offset(s) } record At "at" { t:f64 @time(s) }'
DAILY = 'format g; record At "at" { t:time_of_day @time  end?:time_of_day @until }'
FLOATS = 'format g; record At "at" { t:f64 @time(s)  end?:f64 @until(s) }'


def barrier(start, end):
    return f"MPI_Barrier:{start}:9,0,6:{end}\n"


class Clocks(Case):
    def grammar(self, text):
        return "--grammar", self.write("g.tg", text)

    def stats(self, *args):
        lines = self.tracegram("stats", "--to=jsonl", *args).stdout.splitlines()
        return [json.loads(line, parse_float=Decimal) for line in lines]

    def assert_times(self, args, starts, last):
        """The times are seconds, as text."""
        starts = [Decimal(each) for each in starts.split()]
        timeline = self.tracegram("dump", "--to=perfetto", *args).stdout
        events = json.loads(timeline, parse_float=Decimal)["traceEvents"]
        self.assertEqual([e["ts"] for e in events if "ts" in e], [t * 10**6 for t in starts])
        *buckets, total = self.stats("--bucket=1us", *args)
        found = [row["by"]["time"] for row in buckets for _ in range(row["count"])]
        self.assertEqual(found, sorted(starts))
        self.assertEqual((total["first_s"], total["last_s"]), (min(starts), Decimal(last)))

    def test_each_file_has_its_offset(self):
        a = self.write("a", "# clockdiff: 1000000 s\n" + barrier(1, 2))
        b = self.write("b", "# clockdiff: -5 s\n" + barrier(10, 20))
        self.assert_times([a, b], "1.000001 0.000005", "1.000002")

    def test_an_older_liballprof_has_other_words(self):
        log = (
            "# Init clockdiff: -3.000000\n" + barrier(10, 20) + "# Finalize clockdiff: -4.000000\n"
        )
        self.assert_times([self.write("a", log + barrier(30, 40))], "0.000007 0.000027", "0.000037")

    def test_a_date_needs_quotes(self):
        args = (
            *self.grammar('format g; record At "at" { t:datetime }'),
            self.write("a", "at 2025-03-04T00:00:00\n"),
        )
        for date in (
            "2025-03-05",
            "2025-3-5",
            "2025-03",
            "2025/03/05",
            "3/5/2025",
            "2025-03-05T06:00",
            "06:00",
        ):
            for condition in f"t > {date}", f"t - {date} > 0":
                result = self.tracegram("dump", "--where", condition, *args, status=2)
                self.assertIn("a date or a time needs quotes", result.stderr)
        for condition in (
            't < "2025-03-05"',
            "t > 2025 - 3 - 5",
            "t > 2048/8",
            "t > 2048-100",
            "t > 1024/8/2",
        ):
            self.assertEqual(len(self.records("--where", condition, *args)), 1)

    def test_an_offset_is_for_later_records_on_any_threads(self):
        calls = barrier(100, 101) * 30_000
        path = self.write("a", calls + "# clockdiff: -60 s\n" + calls * 2)
        for threads in "--threads=1", "--threads=4":
            cut = self.write("cut", self.tracegram("dump", "--to=native", threads, path).raw)
            for trace in path, cut:
                *rows, total = self.stats("--bucket=1us", threads, trace)
                counts = [(row["by"]["time"] * 10**6, row["count"]) for row in rows]
                self.assertEqual(counts, [(40, 60_000), (100, 30_000)])
                self.assertEqual(total["span_s"] * 10**6, 61)

    def test_a_field_gives_the_offset(self):
        args = *self.grammar(SKEWED), "--record=At"
        path = self.write("a", "at 5\nskew -3\nat 6\nskew 10\nat 7\n")
        self.assert_times([*args, path], "5 3 17", "17")
        cut = self.write("cut", self.tracegram("dump", "--to=native", *args, path).raw)
        self.assert_times([*args, cut], "5 3 17", "17")

    def test_a_cut_keeps_its_offset(self):
        path = EXAMPLES / "mpi/pmpi-trace-rank-1.txt"
        cut = self.tracegram("dump", "--to=native", "--record=MPI_Barrier", path)
        self.assertEqual((cut.stdout.splitlines()[0], cut.stderr), ("# clockdiff: 813.4045", ""))
        joined = self.tracegram("dump", "--to=native", path.parent)
        self.assertIn("warning: 5 of the 6 joined files had a clock offset", joined.stderr)

    def test_midnight(self):
        for log, starts, last in [
            ("23:59:59|00:00:01", "86399 86401", "86401"),
            ("23:59:59 00:00:01", "86399", "86401"),
            ("23:59:58|00:00:01|23:59:59|00:00:02", "86398 86401 86399 86402", "86402"),
            ("00:10|23:50|01:00|22:00|02:00", "600 85800 90000 165600 180000", "180000"),
            ("10:00|09:00", "36000 32400", "36000"),
        ]:
            with self.subTest(log):
                path = self.write("a", "".join(f"at {line}\n" for line in log.split("|")))
                self.assert_times([*self.grammar(DAILY), path], starts, last)

    def test_midnight_is_seen_in_records_that_are_not_chosen(self):
        path = self.write("a", "at 23:00\nat 01:00 02:00\n")
        self.assert_times([*self.grammar(DAILY), "--where=has(end)", path], "90000", "93600")

    def test_a_float_is_the_time_that_was_written(self):
        starts = [f"{sign}1700000000.{i:03}" for sign in ("-", "") for i in range(50)]
        starts.append("1700000001.000001")
        path = self.write("a", "".join(f"at {start}\n" for start in starts))
        self.assert_times([*self.grammar(FLOATS), path], " ".join(starts), starts[-1])
        path = self.write("a", "at 1700000000.001 1700000000.002\n")
        self.assertEqual(self.stats(*self.grammar(FLOATS), path)[0]["total_s"], Decimal("0.001"))

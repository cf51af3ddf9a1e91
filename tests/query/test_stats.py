"""`stats`, against sums of what `dump` prints."""

import json
import re
from collections import Counter

from harness import EXAMPLES, ROOT, Case

MPI = EXAMPLES / "mpi"
CALLS = "MPI_Init:-:1:2:4.5\nMPI_Barrier:10:9,0,6:30\nMPI_Barrier:1000.5:9,0,6:3000.6\n"

TABLE = """\
liballprof: 3 records, 75 bytes, 1 file
time span: 2.996 ms, from 4.500 us to 3.001 ms

record       count  bytes  share                           total      mean       max
MPI_Barrier      2     56  66.7%  ####################  2.020 ms  1.010 ms  2.000 ms
MPI_Init         1     19  33.3%  ##########                   -         -         -
"""


class Stats(Case):
    def lines(self, command, *args, **options):
        output = self.tracegram(command, "--to", "jsonl", *args, **options).raw
        return [json.loads(line) for line in output.splitlines()]

    def test_table(self):
        for text in CALLS, CALLS.replace("\n", "\r\n"), CALLS.rstrip():
            self.assertEqual(self.tracegram("stats", self.write("mpi", text)).stdout, TABLE)

    def test_the_share_and_the_bar_follow_the_sorted_column(self):
        for sort, column in ("total", "total_s"), ("bytes:asc", "bytes"), ("record", "count"):
            *rows, _ = self.lines("stats", "--sort", sort, MPI)
            whole = sum(row.get(column, 0) for row in rows)
            for row in rows:
                self.assertAlmostEqual(row["share"], row.get(column, 0) / whole)
            self.assertEqual(self.lines("stats", "--top=2", "--sort", sort, MPI)[:2], rows[:2])
        text = self.tracegram("stats", "--sort=bytes", self.write("mpi", CALLS)).stdout
        self.assertRegex(text, " 56  74.7%  #{20} .*\n.* 19  25.3%  #{7} ")

    def test_a_view_has_no_records_and_no_bytes(self):
        result = self.tracegram("stats", "--view=spans", "--by=dest", MPI)
        self.assertRegex(result.stdout, r"^liballprof: \d+ spans, 6 files\n")
        self.assertNotRegex(result.stdout + result.stderr, "record|bytes")

    def test_counts(self):
        samples = [[EXAMPLES / name] for name in ["partitioning.log", "ring.bin", "solver.cali"]]
        for args in [*samples, [MPI], ["--where=count>9", MPI], ["--limit=70", MPI]]:
            with self.subTest(args):
                counts = Counter(record["record"] for record in self.lines("dump", *args))
                *rows, total = self.lines("stats", *args)
                ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
                self.assertEqual([(row["record"], row["count"]) for row in rows], ranked)
                self.assertEqual(
                    [r["share"] for r in rows], [n / sum(counts.values()) for _, n in ranked]
                )
                self.assertEqual(total["records"], sum(counts.values()))

    def test_bytes_add_up_to_the_file(self):
        for name in "ring.bin", "solver.cali":
            *rows, total = self.lines("stats", EXAMPLES / name)
            self.assertEqual(total["bytes"], (EXAMPLES / name).stat().st_size)
            self.assertEqual(total["bytes"], sum(row["bytes"] for row in rows))

    def test_mpi_profile(self):
        calls, times = {}, []
        for path in MPI.iterdir():
            offset = float(re.search(r"# clockdiff: (\S+)", path.read_text())[1])
            for call in self.lines("dump", path):
                times += [call[key] + offset for key in ("tstart", "tend") if key in call]
        for call in self.lines("dump", MPI):
            if "tstart" in call and "tend" in call:
                calls.setdefault(call["record"], []).append(call["tend"] - call["tstart"])
        *rows, total = self.lines("stats", MPI)
        profile = {row["record"]: row for row in rows if "total_s" in row}
        self.assertCountEqual(profile, calls)
        for name, took in calls.items():
            self.assertAlmostEqual(profile[name]["total_s"] * 1e6, sum(took))
            self.assertAlmostEqual(profile[name]["mean_s"] * 1e6, sum(took) / len(took))
            self.assertAlmostEqual(profile[name]["max_s"] * 1e6, max(took))
        self.assertAlmostEqual(total["first_s"] * 1e6, min(times))
        self.assertAlmostEqual(total["span_s"] * 1e6, max(times) - min(times))
        self.assertEqual(total["files"], 6)

    def test_a_clock_times_the_chosen_records(self):
        now, times = None, []
        for record in self.lines("dump", EXAMPLES / "ring.bin"):
            now = record.get("time_ns", now)
            if record["record"] == "EndActivity":
                times.append(now)
        total = self.lines("stats", "--record", "EndActivity", EXAMPLES / "ring.bin")[-1]
        self.assertAlmostEqual(total["first_s"] * 1e9, min(times))
        self.assertAlmostEqual(total["last_s"] * 1e9, max(times))

    def test_durations_need_no_time_and_do_not_overflow(self):
        path = self.write("goal", "num_ranks 1\n" + f"calc {2**64 - 1}\n" * 3)
        calc, _, total = self.lines("stats", path)
        self.assertAlmostEqual(calc["total_s"], 3 * 2**64 / 1e9, places=3)
        self.assertNotIn("span_s", total)

    def test_fields(self):
        path = self.write(
            "goal", "num_ranks 2\n" + f"send {2**64 - 1}b to 1 tag -1\nsend 1b to 0\n" * 2
        )
        self.assertEqual(
            self.lines("stats", "--fields", "size,tag", path)[0]["fields"],
            {
                "size": {"count": 4, "total": 2**65, "mean": 2.0**63, "min": 1, "max": 2**64 - 1},
                "tag": {"count": 2, "total": -2, "mean": -1, "min": -1, "max": -1},
            },
        )
        table = self.tracegram("stats", "--fields", "tag", path).stdout
        self.assertEqual(
            table.splitlines()[-1].split(), ["Send", "tag", "2", "-2", "-1", "-1", "-1"]
        )
        self.assertIn(
            "adds up numbers", self.tracegram("stats", "--fields=label", path, status=2).stderr
        )

    def test_nan_is_no_value(self):
        rows = self.lines(
            "stats", "--record=Value", "--fields=value", ROOT / "tests/export/edges.bin"
        )
        self.assertEqual(
            rows[0]["fields"]["value"],
            {"count": 5, "total": "inf", "mean": "inf", "min": 0, "max": "inf"},
        )

    def test_each_format_has_its_own_table(self):
        goal, ring = EXAMPLES / "typed.goal", EXAMPLES / "ring.bin"
        self.assertEqual(
            self.lines("stats", ring, goal), self.lines("stats", goal) + self.lines("stats", ring)
        )

    def test_any_number_of_threads_gives_the_same_bytes(self):
        calls = "".join(f"MPI_Barrier:{i * 1.1:.3f}:9,0,6:{i * 1.3:.3f}\n" for i in range(60_000))
        path = self.write("mpi", calls)
        for args in [path], [path] * 4, ["--fields=tend", path, path]:
            one, four = (self.lines("stats", "--threads", count, *args) for count in "14")
            self.assertEqual(one, four)

    def test_good_records_are_counted_beside_bad_ones(self):
        path = self.write("mpi", CALLS + "MPI_Barrier:oops\n")
        self.assertEqual(self.tracegram("stats", path, status=1).stdout, TABLE)

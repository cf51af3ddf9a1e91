"""Files as people have them, and the limits on them."""

import gzip
import signal
import subprocess

from harness import EXAMPLES, TRACEGRAM, Case

SAMPLES = ["hello_world.log", "mpi/pmpi-trace-rank-1.txt", "typed.goal", "solver.cali"]
SPY = b"[0 - ab] 0.5 {3}{legion_spy}: "
GOOD = SPY + b"Inline Task 7\n"

VARIANTS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "a BOM": lambda text: b"\xef\xbb\xbf" + text,
    "no final newline": lambda text: text.rstrip(b"\n"),
    "blank lines": lambda text: b"\n \t\n" + text.replace(b"\n", b"\n\r\n"),
    "gzip": gzip.compress,
    "joined gzip members": lambda text: (
        gzip.compress(text[:99]) + gzip.compress(b"") + gzip.compress(text[99:])
    ),
}


class Inputs(Case):
    def test_variants_give_the_same_records(self):
        for sample in SAMPLES:
            text, expected = (EXAMPLES / sample).read_bytes(), self.records(EXAMPLES / sample)
            for name, change in VARIANTS.items():
                with self.subTest(sample=sample, variant=name):
                    self.assertEqual(self.records("-", stdin=change(text)), expected)
            padded = text.replace(b"\n", b" \t\n")
            if sample.endswith(".cali"):
                self.assertIn(
                    "kept as part of the value", self.tracegram("dump", "-", stdin=padded).stderr
                )
            else:
                self.assertEqual(self.records("-", stdin=padded), expected)
            only_cr = self.tracegram("dump", "-", stdin=text.replace(b"\n", b"\r"), status=1)
            self.assertIn("not CR alone", only_cr.stderr)

    def test_the_format_is_found_behind_other_output(self):
        chatter = b"step requires tuning\n}\n" + b"iteration 5 done\n" * 50000
        self.assertEqual(len(self.records("-", stdin=chatter + GOOD * 3)), 3)
        late = b"iteration 5 done\n" * 70000 + GOOD
        self.assertIn("--format", self.tracegram("dump", "-", stdin=late, status=1).stderr)
        self.assertIn(
            "70000 other lines skipped",
            self.tracegram(
                "validate", "--syntax-only", "--format=legion-spy", "-", stdin=late
            ).stdout,
        )

    def test_damage_is_named_and_the_good_records_survive(self):
        packed = gzip.compress(GOOD * 2)
        for text, message, survivors in [
            (b"", "<stdin>: error: the input is empty", 0),
            (b"just\nprose\n", "no record of any known format", 0),
            ((GOOD * 2).decode().encode("utf-16"), "not UTF-16", 0),
            (
                GOOD + bytes(4096) + GOOD,
                "<stdin>:2:1: error: expected text, found 4096 zero bytes",
                2,
            ),
            (
                GOOD + SPY + b"Task ID Name 1 ma" + bytes(99),
                ":2:48: error: expected text, found 99 zero",
                1,
            ),
            (
                GOOD + GOOD[:-1] + GOOD + GOOD,
                ":2:60: error: expected '{legion_spy}:' only in the header",
                2,
            ),
            (GOOD + b"[0 - ab] {4}{other}: x" + GOOD, "two writes ran together", 1),
            (
                GOOD + b"[0 - ab] x {3}{legion_spy}: Inline Task 7\n",
                ":2:10: error: header: expected",
                1,
            ),
            (
                b"calc 1\ncalc 2\n/* open\ncalc 3\n",
                ":3: error: expected the end of this comment",
                2,
            ),
            (b"num_ranks 1\ncalc 1\rcalc 2\r", "not CR", 1),
            (b"0: created entity 2, top\r2: created entity 3, node\r", "not CR alone", 1),
            (packed[:-3], "the gzip stream is cut short", 2),
            (packed[:-8] + bytes(8), "the gzip stream is corrupt", 2),
            (packed + b"and some other bytes", "the gzip stream is corrupt", 2),
        ]:
            with self.subTest(message):
                result = self.tracegram("dump", "-", stdin=text, status=1)
                self.assertIn(message, result.stderr)
                self.assertEqual(len(result.stdout.splitlines()), survivors)

    def test_headers_that_nearly_repeat(self):
        times = [
            "1.250000",
            "1.750001",
            "2.750001",
            "2.75000",
            "2.750001e1",
            "2.750002e1",
            "-2.5",
            "-2.7",
            "17",
            "18",
            "1.5",
            "1.25",
            "1700000000.123456",
            "1700000000.123457",
            "inf",
            None,
            None,
            "0.5",
        ]
        lines = [
            f"[0 - {thread}] {time or ''} {{3}}{{legion_spy}}: Inline Task 7\n"
            for thread in ["ab", "ac"]
            for time in times
        ]
        records = self.records("-", stdin="".join(lines))
        self.assertEqual(
            [r.get("time") and float(r["time"]) for r in records],
            [t and float(t) for t in times] * 2,
        )
        self.assertEqual(
            [r["thread"] for r in records], ["0xab"] * len(times) + ["0xac"] * len(times)
        )
        self.tracegram("dump", "-", stdin=GOOD + GOOD.replace(b"0.5", b"0.x"), status=1)

    def test_unknown_keywords(self):
        for keyword in ["Checkpoint", "Index Space Color", "Legion Spy Logging Twice"]:
            text = GOOD + SPY + keyword.encode() + b" 1 2\n"
            self.assertIn(
                f"error: unknown record '{keyword}'",
                self.tracegram("dump", "-", stdin=text, status=1).stderr,
            )
            self.assertIn(
                ":2:31: warning: ", self.tracegram("dump", "--unknown=warn", "-", stdin=text).stderr
            )
            self.assertEqual(
                self.records("--unknown=keep", "-", stdin=text)[1],
                {
                    "record": "Unknown",
                    "node": 0,
                    "thread": "0xab",
                    "time": 0.5,
                    "level": 3,
                    "text": keyword + " 1 2",
                },
            )

    def test_the_longest_line(self):
        start = SPY + b"Task ID Name 1 "
        longest = start + b"x" * (2**24 - len(start))
        self.assertIn(
            "ok: 3 records",
            self.tracegram(
                "validate", "--syntax-only", "-", stdin=GOOD + longest + b"\r\n" + GOOD
            ).stdout,
        )
        result = self.tracegram(
            "validate",
            "--syntax-only",
            self.write("long", GOOD + longest + b"x\n" + GOOD + SPY + b"Oops\n"),
            status=1,
        )
        self.assertRegex(
            result.stderr, r"long:2: error: .* limit of 16 MiB\n.*long:4:31: error: unknown"
        )
        self.assertIn("failed: 2 records", result.stdout)

    def test_an_endless_line_is_not_read_to_its_end(self):
        result = self.tracegram("validate", "--format", "goal", "/dev/zero", status=1)
        self.assertIn("nothing more is read", result.stderr)

    def test_an_option_given_twice_drops_nothing(self):
        log = self.write("log", GOOD)
        for command, option, values in [
            ("dump", "--grammar", [EXAMPLES / "sacct.tg", EXAMPLES / "logfmt.tg"]),
            ("dump", "--format", ["goal", "legion-spy"]),
            ("dump", "--output", ["a", "b"]),
            ("stats", "--sort", ["count", "bytes"]),
            ("expand", "--query", ["select a", "select b"]),
        ]:
            result = self.tracegram(command, log, *(f"{option}={v}" for v in values), status=2)
            self.assertIn(f"{option} takes one value", result.stderr)
        settings = "--format=legion-spy", "--format=legion-spy", "--limit=0", "--limit=1"
        self.assertEqual(len(self.records(*settings, log)), 1)

    def test_a_followed_file_that_is_replaced_is_an_error(self):
        other = GOOD.replace(b"7", b"8") * 2
        for word, change in [
            ("replaced", lambda log: self.write("new", other).replace(log)),
            (
                "overwritten",
                lambda log: self.execute("dd", f"of={log}", "conv=notrunc", stdin=other),
            ),
        ]:
            log = self.write("log", GOOD)
            with subprocess.Popen(
                [TRACEGRAM, "dump", "--follow", log], stdout=subprocess.PIPE, stderr=subprocess.PIPE
            ) as process:
                process.stdout.readline()
                change(log)
                process.send_signal(signal.SIGINT)
                rest, stderr = process.communicate()
            self.assertEqual((process.returncode, rest), (2, b""))
            self.assertIn(f"the file was {word} while it was read", stderr.decode())

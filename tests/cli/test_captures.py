"""Logs as launchers and CI systems capture them, and logs that are still being written."""

import json
import os
import pty
import re
import select
import signal
import subprocess

from harness import BUILD, EXAMPLES, TRACEGRAM, Case

LOG = (EXAMPLES / "hello_world.log").read_text()
SPY = [line for line in LOG.splitlines(True) if "{legion_spy}" in line]
LABELS = [
    "0: ",
    "  17: ",
    "[3] ",
    "[1,0]<stdout>:",
    "[1,12]<stderr>: ",
    "[1,0][n01:4711]<stdout>: ",
]
BAD = "[0 - 7f] {3}{legion_spy}: Event Event 1 x\n"
STAMP = "2025-01-01T10:00:00.1234567Z "


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(True))


class Prefixes(Case):
    def test_a_label_changes_no_record(self):
        for label in LABELS:
            for text in prefixed(label, LOG + "\n"), "\ufeff" + prefixed(label, LOG):
                with self.subTest(label):
                    self.assertEqual(self.records(stdin=text), self.records(stdin=LOG))

    def test_damage_behind_a_label_keeps_its_column(self):
        places = [
            re.match(r"<stdin>:(\d+):(\d+)", self.tracegram("dump", stdin=t, status=1).stderr)
            for t in (LOG + BAD, prefixed("12: ", LOG + BAD))
        ]
        self.assertEqual(places[0][1], places[1][1])
        self.assertEqual(int(places[0][2]) + 4, int(places[1][2]))
        joined = prefixed("0: ", LOG) + "1: step 0: " + SPY[3]
        self.assertIn("ran together", self.tracegram("dump", stdin=joined, status=1).stderr)

    def test_a_label_within_a_line_changes_no_record(self):
        for label in LABELS[3:]:
            lines = [SPY[0]] + [
                line[:cut] + label + line[cut:] for line in SPY for cut in range(1, len(line))
            ]
            lines.append(label.join(SPY[2]))
            clean = "".join(lines).replace(label, "")
            path = self.write("in", prefixed(label, "".join(lines)) * 3)
            for threads in 1, 3:
                with self.subTest(label=label, threads=threads):
                    found = self.records(f"--threads={threads}", path)
                    self.assertEqual(found, self.records(stdin=clean * 3))

    def test_lines_of_two_ranks_that_are_mixed(self):
        one, two = "[1,0]<stdout>:", "[1,1]<stdout>:"
        named = next(line for line in SPY if "Task ID Name" in line)
        for cut in range(1, len(named)):
            for other, records in (SPY[1], SPY[:2]), ("done\n", SPY[:1]):
                text = one + SPY[0] + one + named[:cut] + two + other + one + named[cut:]
                with self.subTest(text):
                    found = self.records(stdin=text, status=1)
                    self.assertEqual(found, self.records(stdin="".join(records)))
        self.assertIn("two processes is mixed", self.tracegram("dump", stdin=text, status=1).stderr)
        self.assertEqual(len(self.records(stdin=f"{one}{SPY[0]}{one}step {two}done\n")), 1)

    def test_any_other_prefix_gets_one_message_whose_advice_works(self):
        names = "hello_world.log", "mpi/pmpi-trace-rank-0.txt", "solver.cali", "gwr-text.log"
        for name, format_name in zip(
            names, ["legion-spy", "liballprof", "caliper", "gwr-text"], strict=True
        ):
            path = self.write("t", prefixed(STAMP, (EXAMPLES / name).read_text()))
            for flags in [], [f"--format={format_name}"]:
                with self.subTest(name=name, flags=flags):
                    result = self.tracegram("validate", "--syntax-only", *flags, path, status=1)
                    self.assertIn(" 1 error, 0 warnings", result.stdout)
                    self.assertIn(f"have a prefix, here '{STAMP}'", result.stderr)
        self.write("g.tg", re.search("format mine .*;", result.stderr).group())
        self.assertEqual(self.records("--grammar=g.tg", path), self.records(EXAMPLES / name))

    def test_it_is_found_after_other_output(self):
        for name in "solver.cali", "typed.goal":
            text = "Running on 2 nodes\n" + prefixed(STAMP, (EXAMPLES / name).read_text())
            self.assertIn("have a prefix", self.tracegram("dump", stdin=text, status=1).stderr)

    def test_records_without_it_are_still_delivered(self):
        found = self.records(stdin=prefixed(STAMP, LOG) + LOG, status=1)
        self.assertEqual(found, self.records(stdin=LOG))


class StandardInput(Case):
    def test_it_is_read_when_no_file_is_named(self):
        cali = EXAMPLES / "solver.cali"
        for command in "expand", "dump", "stats", "validate":
            expected = self.tracegram(command, cali).stdout
            self.assertEqual(self.tracegram(command, stdin=cali.read_bytes()).stdout, expected)
            redirected = self.execute("sh", "-c", '"$0" "$1" < "$2"', TRACEGRAM, command, cali)
            self.assertEqual(redirected.stdout, expected)

    def test_but_not_a_terminal(self):
        ends = pty.openpty()
        done = subprocess.run([TRACEGRAM, "dump"], stdin=ends[1], capture_output=True, check=False)
        for end in ends:
            os.close(end)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"needs a file", done.stderr)


class Following(Case):
    def start(self, *command):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0, cwd=self.dir
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def next_line(self, process):
        self.assertTrue(select.select([process.stdout], [], [], 120)[0], "nothing was printed")
        return process.stdout.readline().decode()

    def append(self, text):
        with open(self.dir / "log", "a") as log:
            log.write(text)

    def test_the_first_record_of_a_pipe_is_printed_at_once(self):
        for flags in [], ["--format=legion-spy"], ["--where=level==3", "--limit=9"]:
            process = self.start(TRACEGRAM, "dump", "--to=jsonl", *flags)
            process.stdin.write(b"starting\n" * 600 + SPY[0].encode())
            self.assertEqual([json.loads(self.next_line(process))], self.records(stdin=SPY[0]))

    def test_an_early_bad_line_does_not_hold_it_back(self):
        for text in (
            "Running\n" + (EXAMPLES / "solver.cali").read_text()[:400],
            prefixed(STAMP, LOG)[:900],
        ):
            process = self.start(TRACEGRAM, "validate")
            process.stdin.write(text.encode())
            self.assertIn("error: ", self.next_line(process))

    def test_dump_waits_for_the_end_of_a_line(self):
        self.append("")
        process = self.start(TRACEGRAM, "dump", "--to=jsonl", "--follow", "log")
        text = "".join(SPY[:4])
        for number, expected in enumerate(self.records(stdin=text)):
            written = (self.dir / "log").stat().st_size
            self.append(text[written : len("".join(SPY[: number + 1])) + 60])
            self.assertEqual(json.loads(self.next_line(process)), expected)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 0)

    def test_validate_gives_its_verdict_on_a_signal(self):
        self.append(LOG + BAD)
        process = self.start(TRACEGRAM, "validate", "--follow", "log")
        self.assertIn("error: ", self.next_line(process))
        self.append(SPY[0])
        process.send_signal(signal.SIGTERM)
        self.assertIn(f"failed: {len(SPY) + 1} records", process.stdout.read().decode())
        self.assertEqual(process.wait(), 1)

    def test_a_file_that_shrinks_is_an_error(self):
        self.append(SPY[0])
        process = self.start(TRACEGRAM, "dump", "--follow", "log")
        self.next_line(process)
        self.write("log", "")
        self.assertIn("shrank", self.next_line(process))
        self.assertEqual(process.wait(), 2)

    def test_one_file_only(self):
        result = self.tracegram("dump", "--follow", EXAMPLES / "mpi", status=2)
        self.assertIn("--follow takes one file", result.stderr)

    def test_the_example_program(self):
        self.append(SPY[0] + SPY[1][:50])
        process = self.start(BUILD / "examples/follow", "log")
        self.assertEqual(self.next_line(process), SPY[0])
        self.append(SPY[1][50:])
        self.assertEqual(self.next_line(process), SPY[1])

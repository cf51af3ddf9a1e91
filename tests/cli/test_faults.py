"""A full disk, a closed pipe, an unreadable file, an interrupt and failed allocations."""

import itertools
import os
import resource
import signal
import subprocess
import time
import unittest

from harness import BUILD, EXAMPLES, SANITIZE, TRACEGRAM, Case

JOBS = [
    ["dump", EXAMPLES / "partitioning.log"],
    ["dump", "--to", "jsonl", "--where", "id > 2", EXAMPLES / "ring.bin"],
    ["stats", EXAMPLES / "typed.goal"],
    ["to-goal", EXAMPLES / "mpi"],
    ["expand", "-q", "select * where not loop", EXAMPLES / "solver.cali"],
]


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


class Faults(Case):
    def assert_output_untouched(self):
        self.assertEqual(os.listdir(self.dir / "results"), ["out"])
        self.assertEqual((self.dir / "results/out").read_text(), "earlier")

    def test_a_full_disk(self):
        self.write("results/out", "earlier")
        for job in [job for job in JOBS if job[0] != "stats"]:  # which has no -o
            with self.subTest(job[0]):
                self.assertIn(
                    "No space left", self.tracegram(*job, "-o", "/dev/full", status=2).stderr
                )
                self.assertIn(
                    "cannot write",
                    self.tracegram(
                        *job, "-o", "results/out", status=2, preexec_fn=limit_file_size
                    ).stderr,
                )
                self.assert_output_untouched()

    def test_a_closed_pipe_ends_the_command_quietly(self):
        for job in [*JOBS, ["validate", EXAMPLES / "mpi"]]:
            reading, writing = os.pipe()
            os.close(reading)
            done = subprocess.run(
                [TRACEGRAM, *job], stdout=writing, stderr=subprocess.PIPE, check=False
            )
            os.close(writing)
            self.assertEqual((done.returncode, done.stderr), (2, b""), job)

    def test_an_unreadable_file_does_not_stop_the_others(self):
        result = self.tracegram(
            "dump", "missing", "/proc/self/mem", EXAMPLES / "typed.goal", status=2
        )
        self.assertRegex(
            result.stderr, "missing: error: cannot open: No such.*\n.*mem: error: cannot read: "
        )
        self.assertEqual(len(result.stdout.splitlines()), 13)

    def test_an_interrupt_leaves_the_earlier_output(self):
        output = self.write("results/out", "earlier")
        with subprocess.Popen(
            [TRACEGRAM, "dump", "--format", "goal", "-o", output, "-"], stdin=subprocess.PIPE
        ) as process:
            process.stdin.write(b"calc 1\n" * 100000)
            process.stdin.flush()
            while len(os.listdir(output.parent)) < 2 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assert_output_untouched()

    @unittest.skipIf(SANITIZE, "a sanitizer replaces malloc itself")
    def test_each_allocation_fails_in_turn(self):
        witness = self.dir / "failed"
        validate = [
            "validate",
            *(EXAMPLES / name for name in ["hello_world.log", "typed.goal", "solver.cali"]),
        ]
        for job in [*JOBS, validate]:
            expected = self.tracegram(*job).raw
            for number in itertools.count():
                witness.unlink(missing_ok=True)
                environment = {
                    "LD_PRELOAD": str(BUILD / "tests/libfailing-malloc.so"),
                    "FAIL_AT": str(number),
                    "FAILED": str(witness),
                }
                result = self.tracegram(*job, "--threads", 1, status=None, env=environment)
                if not witness.exists():
                    break
                with self.subTest(job=job[0], number=number):
                    if result.status == 0:
                        self.assertEqual(result.raw, expected)
                    else:
                        self.assertEqual(result.status, 2, result.stderr)
                        self.assertRegex(result.stderr, "memory")
            self.assertGreater(number, 10)

"""Threads change neither what is said of a file, nor by much the memory that it takes."""

import gzip
import os
import subprocess

from harness import EXAMPLES, TRACEGRAM, Case


class Threads(Case):
    def test_a_corrupt_stream_is_named_where_the_framing_is_lost(self):
        messages = (EXAMPLES / "ring.bin").read_bytes() * 100
        packed = bytearray(gzip.compress(messages + b"\xff" * 9 + b"\0"))
        packed[-6] ^= 1
        words = "validate", "--syntax-only", self.write("in", bytes(packed))
        one, two = (self.tracegram(*words, "--threads", n, status=1) for n in (1, 2))
        self.assertIn("the gzip stream is corrupt", one.stderr)
        self.assertEqual(one, two)

    def peak_of(self, *words):
        with subprocess.Popen([TRACEGRAM, *words], stdout=subprocess.DEVNULL) as process:
            _, process.returncode, usage = os.wait4(process.pid, 0)
        self.assertEqual(process.returncode, 0)
        return usage.ru_maxrss << 10

    def test_tiny_records_that_carry_values(self):
        path = self.write("in", "events: Ir\nfn=(1) main\n" + "+1 3\n" * 10**6)
        words = "dump", "--grammar", EXAMPLES / "callgrind.tg", path
        self.tracegram(*words, "--limit=1")  # compiles it
        one, two = (self.peak_of(*words, f"--threads={n}") for n in (1, 2))
        self.assertLess(two - one, 16 << 20)

"""Threads change neither what is said of a file, nor by much the memory that it takes."""

import gzip
import os
import subprocess
from itertools import product

from harness import EXAMPLES, TRACEGRAM, Case


class Threads(Case):
    def test_a_corrupt_stream_is_named_where_the_framing_is_lost(self):
        for before, after in product((1, 100), (1, 30_000, 100_000, 300_000, 3_000_000)):
            with self.subTest(before=before, after=after):
                self.assertIn("the gzip stream is corrupt", self.lose_framing(before, after))

    def test_but_not_far_beyond(self):
        self.assertNotIn("gzip", self.lose_framing(100, 129 << 20))

    def lose_framing(self, copies_before, bytes_after):
        messages = (EXAMPLES / "ring.bin").read_bytes() * copies_before
        packed = bytearray(gzip.compress(messages + b"\xff" * 9 + bytes(bytes_after), 1))
        packed[-6] ^= 1
        words = "validate", "--syntax-only", self.write("in", bytes(packed))
        one, two = (self.tracegram(*words, "--threads", n, status=1) for n in (1, 2))
        self.assertEqual(one, two)
        return one.stderr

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

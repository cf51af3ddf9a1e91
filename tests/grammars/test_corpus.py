"""The corpus of real traces, where it lies beside the checkout."""

import sys
import unittest

from harness import HAS_LIBARCHIVE, ROOT, SHARED, TRACEGRAM, Case

FOLDERS = [
    "corpus",
    "cases/losses",
    "cases/legion-prof",
    "cases/otf2-read",
    "cases/query",
    "cases/names",
    "cases/tables",
    "cases/deadlock",
    "cases/writers",
    "cases/chrome-read",
    "cases/profile",
    "cases/messages",
    *["cases/as-kept", "cases/stress", "cases/reports"] * HAS_LIBARCHIVE,
]


@unittest.skipUnless(SHARED, "there is no corpus beside the checkout")
class Corpus(Case):
    def test_the_cases(self):
        folders = [SHARED / folder for folder in FOLDERS]
        command = [sys.executable, SHARED / "run-cases", TRACEGRAM, *folders]
        self.assertIn(" 0 failed", self.execute(*command, cwd=ROOT).stdout)

"""The corpus of real traces, where it lies beside the checkout."""

import sys
import unittest

from harness import HAS_LIBARCHIVE, ROOT, SHARED, TRACEGRAM, Case

FOLDERS = [
    "corpus",
    "cases/losses",
    "cases/legion-prof",
    "cases/query",
    "cases/tables",
    "cases/deadlock",
    *["cases/as-kept"] * HAS_LIBARCHIVE,
]


@unittest.skipUnless(SHARED, "there is no corpus beside the checkout")
class Corpus(Case):
    def test_every_case(self):
        folders = [SHARED / folder for folder in FOLDERS]
        self.assertIn(
            " 0 failed",
            self.execute(
                sys.executable, SHARED / "run-cases", TRACEGRAM, *folders, cwd=ROOT
            ).stdout,
        )

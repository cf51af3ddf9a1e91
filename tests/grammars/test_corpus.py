"""The corpus of real traces, where it lies beside the checkout."""

import sys
import unittest

from harness import SHARED, TRACEGRAM, Case

FOLDERS = SHARED and [SHARED / "corpus", SHARED / "cases/losses"]


@unittest.skipUnless(SHARED, "there is no corpus beside the checkout")
class Corpus(Case):
    def test_every_case(self):
        self.assertIn(
            " 0 failed",
            self.execute(sys.executable, SHARED / "run-cases", TRACEGRAM, *FOLDERS).stdout,
        )

"""The progress line shows on a terminal, after a second, and nowhere else."""

import os
import pty
import select
import subprocess

from harness import EXAMPLES, TRACEGRAM, Case

LINES = (EXAMPLES / "partitioning.log").read_bytes()
WIPE = b"\r\x1b[K"


class Progress(Case):
    def start(self, *arguments, **streams):
        command = [TRACEGRAM, "dump", "--threads=1", *arguments]
        return subprocess.Popen(command, **streams)

    def test_shows_rate_and_time_left_on_a_terminal_only(self):
        path = self.write("log", LINES * 60)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        shown = self.start(path, stdout=subprocess.PIPE, stderr=terminal)
        piped = self.start(path, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        # Both have begun, and wait for their pipes to be read, so the work is sure to be long.
        select.select([shown.stdout], [], [])
        select.select([piped.stdout], [], [])
        select.select([], [], [], 1.1)
        records = shown.communicate()[0]
        self.assertEqual(piped.communicate(), (records, b""))
        text = b""
        while not text.endswith(WIPE) and select.select([screen], [], [], 10)[0]:
            text += os.read(screen, 1 << 16)
        self.assertRegex(text, rb"^(\r *\d+%  \d+ MB/s  \d+:\d\d left\x1b\[K)+\r\x1b\[K$")

"""What the tests of the commands share. ctest names the build; by hand it is build/."""

import contextlib
import json
import os
import pty
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TRACEGRAM_BUILD", ROOT / "build"))
TRACEGRAM = BUILD / "tracegram"
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared" if (ROOT.parent / "shared/corpus").is_dir() else None
HAS_LIBARCHIVE = os.environ.get("TRACEGRAM_LIBARCHIVE", "TRUE") == "TRUE"
CODECS = os.environ.get("TRACEGRAM_CODECS", "z zstd lzma bz2 lz4").split()
SANITIZE = os.environ.get("TRACEGRAM_SANITIZE", "")

os.environ["XDG_CACHE_HOME"] = str(BUILD / "test-cache")
# A sanitizer's finding must not pass for "the input has errors".
for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
    os.environ[variable] = "exitcode=99"


def shown_on_terminal(command, streams, check, **options):
    """All that a program writes to those streams, which must be little."""
    screen, terminal = pty.openpty()
    subprocess.run(command, check=check, **dict.fromkeys(streams, terminal), **options)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # its end
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    return shown


@dataclass
class Result:
    raw: bytes
    stdout: str
    stderr: str
    status: int


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def execute(self, *command, stdin=None, status=0, **options):
        """Runs a program in self.dir, and checks its exit code unless `status` is None."""
        done = subprocess.run(
            [str(word) for word in command],
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            capture_output=True,
            timeout=900,
            check=False,
            **{"cwd": self.dir, **options},
        )
        text = [stream.decode(errors="replace") for stream in (done.stdout, done.stderr)]
        if status is not None:
            self.assertEqual(
                done.returncode, status, f"{command}\n{text[0][-2000:]}{text[1][-4000:]}"
            )
        return Result(done.stdout, *text, done.returncode)

    def tracegram(self, *arguments, **options):
        return self.execute(TRACEGRAM, *arguments, **options)

    def records(self, *arguments, **options):
        """The records that `dump --to jsonl` prints."""
        result = self.tracegram("dump", "--to", "jsonl", *arguments, **options)
        return [json.loads(line) for line in result.raw.splitlines()]

"""Every kind of compression behaves as gzip does."""

import bz2
import gzip
import lzma
import shutil
import subprocess
import unittest

from harness import CODECS, EXAMPLES, HAS_LIBARCHIVE, Case

LOG = (EXAMPLES / "hello_world.log").read_bytes()


def through(*command):
    return lambda data: subprocess.run(command, input=data, capture_output=True, check=True).stdout


class Codec:
    def test_joined_members(self):
        packed = b"".join(map(self.compress, [b"", LOG[:999], b"", LOG[999:], b""]))
        path, expected = self.write(f"run/n0.log.{self.suffix}", packed), self.records(stdin=LOG)
        for operands in [path], [path.parent], ["-"], ["--format=legion-spy", "-"]:
            self.assertEqual(self.records(*operands, stdin=packed), expected)
        self.assertIn("empty", self.tracegram("dump", stdin=self.compress(b""), status=1).stderr)

    def test_many_blocks(self):
        text = LOG * ((5 << 20) // len(LOG))
        self.assertEqual(
            self.tracegram("validate", "--syntax-only", self.write("a", self.compress(text))),
            self.tracegram("validate", "--syntax-only", self.write("a", text)),
        )

    def test_a_bad_second_member_is_an_error_after_the_first(self):
        member, expected = self.compress(LOG), self.records(stdin=LOG)
        for second in member[:2], member[:12], b"x" + member, member[:4] + b"\xff" * 99:
            with self.subTest(second[:16]):
                path = self.write("a", member + second)
                self.assertEqual(self.records(path, status=1), expected)
                stderr = self.tracegram("dump", path, status=1).stderr
                self.assertRegex(stderr, f"the {self.name} stream is (corrupt|cut short)")

    def test_a_bad_end_costs_no_record(self):
        packed = self.compress(LOG)
        for damaged in packed[:-1], packed[:-2] + bytes([packed[-2] ^ 1]) + packed[-1:]:
            self.assertEqual(self.records(stdin=damaged, status=1), self.records(stdin=LOG))

    def test_a_damaged_file_of_a_directory_is_not_skipped(self):
        self.write("run/n0.log", LOG)
        self.write("run/other", self.compress(LOG)[:20])
        self.assertIn("other: error: ", self.tracegram("validate", "run", status=1).stderr)

    def test_the_other_ranks_are_found(self):
        for path in EXAMPLES.glob("mpi/*"):
            self.write(f"{path.name}.{self.suffix}", self.compress(path.read_bytes()))
        self.assertEqual(
            self.tracegram("to-goal", f"pmpi-trace-rank-0.txt.{self.suffix}").stdout,
            self.tracegram("to-goal", EXAMPLES / "mpi").stdout,
        )

    @unittest.skipUnless(HAS_LIBARCHIVE, "this build has no libarchive")
    def test_an_archive(self):
        self.write("n0.log", LOG)
        tar, expected = self.execute("tar", "-c", "n0.log").raw, self.records(stdin=LOG)
        packed = b"".join(map(self.compress, [tar[:999], b"", tar[999:]]))
        self.assertEqual(self.records(self.write("a", packed)), expected)
        self.assertEqual(self.records(self.write("a", packed[:-1]), status=1), expected)


class Gzip(Codec, Case):
    name, suffix, compress = "gzip", "gz", staticmethod(gzip.compress)

    def test_twice_is_named(self):
        result = self.tracegram("dump", stdin=gzip.compress(gzip.compress(LOG)), status=1)
        self.assertIn("compressed twice", result.stderr)


@unittest.skipUnless("lzma" in CODECS, "this build has no liblzma")
class Xz(Codec, Case):
    name, suffix, compress = "xz", "xz", staticmethod(lzma.compress)

    def test_stream_padding(self):
        packed = (lzma.compress(LOG) + bytes(8)) * 2
        self.assertEqual(self.records(stdin=packed), self.records(stdin=LOG) * 2)


@unittest.skipUnless("bz2" in CODECS, "this build has no libbz2")
class Bzip2(Codec, Case):
    name, suffix, compress = "bzip2", "bz2", staticmethod(bz2.compress)


@unittest.skipUnless("lz4" in CODECS and shutil.which("lz4"), "needs liblz4 and lz4")
class Lz4(Codec, Case):
    name, suffix, compress = "lz4", "lz4", staticmethod(through("lz4", "-c"))


@unittest.skipUnless("zstd" in CODECS and shutil.which("zstd"), "needs libzstd and zstd")
class Zstd(Codec, Case):
    name, suffix, compress = "zstd", "zst", staticmethod(through("zstd", "-c"))

    def test_the_window_has_a_limit(self):
        self.tracegram("dump", stdin=through("zstd", "--long=27")(LOG))
        result = self.tracegram("dump", stdin=through("zstd", "--long=28")(LOG), status=1)
        self.assertIn("its window is larger than 128 MiB", result.stderr)


class Missing(Case):
    def test_the_package_is_named_only_if_it_is_missing(self):
        self.write("run/n0.log", LOG)
        for codec, magic in [
            ("zstd", b"\x28\xb5\x2f\xfd"),
            ("lzma", b"\xfd7zXZ\0"),
            ("bz2", b"BZh9"),
            ("lz4", b"\x04\x22\x4d\x18"),
        ]:
            self.write("run/other", magic)
            stderr = self.tracegram("validate", "run", status=1).stderr
            self.assertIn("cut short" if codec in CODECS else f"install lib{codec}-dev", stderr)

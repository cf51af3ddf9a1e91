"""Every kind of compression behaves as gzip does."""

import base64
import bz2
import gzip
import lzma
import random
import shutil
import subprocess
import unittest
import zlib

from harness import CODECS, EXAMPLES, HAS_LIBARCHIVE, Case

LOG = (EXAMPLES / "hello_world.log").read_bytes()


def through(*command):
    return lambda data: subprocess.run(command, input=data, capture_output=True, check=True).stdout


def noisy_log(seed, size):
    """Records that tell their seed, among other output that hardly compresses."""
    record = f"[0 - 7f00] {{2}}{{legion_spy}}: Processor Kind {seed} k\n".encode()
    noise = base64.encodebytes(random.Random(seed).randbytes(size))
    return LOG + noise + record


class SideBySide:
    """Members that are decompressed on several threads."""

    def on_any_threads(self, data, status=0):
        path = self.write("a", data)
        one, *others = (
            self.tracegram("dump", "--threads", threads, path, status=status) for threads in "125"
        )
        self.assertEqual(others, [one, one])
        return one

    def test_members_side_by_side(self):
        texts = [noisy_log(seed, 200_000) for seed in range(14)]
        members = [self.compress(text) for text in texts]
        whole, head, tail = b"".join(members), b"".join(members[:8]), b"".join(members[8:])
        expected = self.tracegram("dump", self.write("a", b"".join(texts)))
        self.assertEqual(self.on_any_threads(whole), expected)
        for damaged in [
            head + tail[:100_000],
            head + tail[:1],
            head[:-2] + bytes([head[-2] ^ 1]) + head[-1:] + tail,
            head + tail[:100_000] + tail,
            head + bytes(9) + tail,
        ]:
            result = self.on_any_threads(damaged, status=1)
            self.assertRegex(result.stderr, f"the {self.name} stream is (corrupt|cut short)")
            self.assertIn("kind=7 ", result.stdout)

    def test_a_member_too_large_for_a_thread(self):
        texts = [noisy_log(0, 900_000), (b"x" * 999 + b"\n") * 20_000 + LOG, noisy_log(1, 900_000)]
        expected = self.tracegram("dump", self.write("a", b"".join(texts)))
        self.assertEqual(self.on_any_threads(b"".join(map(self.compress, texts))), expected)

    def test_data_that_looks_like_a_member(self):
        first, decoy = noisy_log(0, 900_000), self.compress(LOG)
        packed = self.compress(first) + self.hide(decoy * (900_000 // len(decoy))) + decoy
        self.assertEqual(
            self.on_any_threads(packed).stdout, self.tracegram("dump", stdin=first + LOG).stdout
        )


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


class Gzip(Codec, SideBySide, Case):
    name, suffix, compress = "gzip", "gz", staticmethod(gzip.compress)

    def hide(self, data):
        """An empty member has up to 64 KiB of any bytes in its header's extra field."""
        empty = self.compress(b"")
        pieces = (data[at : at + 65535] for at in range(0, len(data), 65535))
        head = empty[:3] + b"\4" + empty[4:10]
        return empty + b"".join(
            head + len(p).to_bytes(2, "little") + p + empty[10:] for p in pieces
        )

    def test_a_bad_distance_gives_no_stale_bytes(self):
        """The last member begins with a match that lies before it."""
        deflate = zlib.compressobj(wbits=-15, zdict=LOG[:999])
        bad = self.compress(b"")[:10] + deflate.compress(LOG) + deflate.flush() + bytes(8)
        result = self.on_any_threads(self.compress(b"\n" * 300 + LOG) * 3 + bad, status=1)
        self.assertEqual(result.stdout, self.tracegram("dump", stdin=LOG * 3).stdout)
        self.assertRegex(result.stderr, "^[^\n]*the gzip stream is corrupt[^\n]*\n$")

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
class Zstd(Codec, SideBySide, Case):
    name, suffix, compress = "zstd", "zst", staticmethod(through("zstd", "-c"))

    def hide(self, data):
        """In a skippable frame."""
        return self.compress(b"") + b"\x50\x2a\x4d\x18" + len(data).to_bytes(4, "little") + data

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

"""An archive is read as the directory that it holds."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import unittest
import zipfile
from unittest import mock

from harness import CODECS, EXAMPLES, HAS_LIBARCHIVE, Case

LOG = (EXAMPLES / "hello_world.log").read_bytes()
CALI = (EXAMPLES / "solver.cali").read_bytes()
RANKS = [(f"run/{path.name}", path.read_bytes()) for path in sorted(EXAMPLES.glob("mpi/*"))]
MIXED = [RANKS[i] for i in (3, 0, 5, 1, 4, 2)] + [("run/README", b"notes\n")]


def tar(members):
    """A member's content is bytes, or a link's type and target."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (info.type, info.linkname), content = content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return out.getvalue()


PACKINGS = {
    "tar": tar,
    "tar.gz": lambda members: gzip.compress(tar(members), mtime=0),
    "zip": zipped,
}
if "lzma" in CODECS:
    PACKINGS["tar.xz"] = lambda members: lzma.compress(tar(members))
if "bz2" in CODECS:
    PACKINGS["tar.bz2"] = lambda members: bz2.compress(tar(members))


@unittest.skipIf(HAS_LIBARCHIVE, "this build has libarchive")
class WithoutLibarchive(Case):
    def test_the_package_is_named(self):
        path = self.write("d/a", zipped(RANKS))
        for operand in path, path.parent:
            self.assertIn("libarchive-dev", self.tracegram("dump", operand, status=1).stderr)


@unittest.skipUnless(HAS_LIBARCHIVE, "this build has no libarchive")
class Archives(Case):
    def test_every_command_gives_what_the_directory_gives(self):
        for command in ["to-goal"], ["dump", "--to=jsonl"], ["stats"], ["validate", "--strict"]:
            for name, content in MIXED:
                self.write(name, content)
            expected = self.tracegram(*command, "run").stdout
            for suffix, pack in PACKINGS.items():
                with self.subTest(command=command, suffix=suffix):
                    path = self.write(f"a.{suffix}", pack(MIXED))
                    self.assertEqual(self.tracegram(*command, path).stdout, expected)
                    self.assertEqual(self.tracegram(*command, stdin=pack(MIXED)).stdout, expected)
        self.assertEqual(
            self.tracegram("expand", self.write("c.zip", zipped([("a.cali", CALI)]))).stdout,
            self.tracegram("expand", stdin=CALI).stdout,
        )

    def test_a_member_may_be_compressed(self):
        path = self.write("a", tar([("n0.log.gz", gzip.compress(LOG))]))
        self.assertEqual(self.records(path), self.records(stdin=LOG))

    def test_a_directory_may_be_spelt_in_many_ways(self):
        names = "run/n0.log", "run//n1.log", "./run/./n2.log", "run/x/../n3.log", "//run/n4.log"
        for pack in tar, zipped:
            path = self.write("a", pack([(name, LOG) for name in names]))
            self.assertEqual(self.records(path), self.records(stdin=LOG) * len(names))

    def test_joined_zip_files_are_an_error(self):
        first, second = zipped([("n0.log", LOG)]), zipped([("n1.log", LOG)])
        with mock.patch("zipfile.ZIP_FILECOUNT_LIMIT", 0):
            zip64 = zipped([("n2.log", LOG)])
        self.tracegram("validate", self.write("a", zip64))
        for joined in first + second, first + first, zip64 + zip64, first + zip64, zip64 + second:
            for content in joined, gzip.compress(joined):
                result = self.tracegram("validate", self.write("a", content), status=1)
                self.assertIn("several zip files joined", result.stderr)

    def test_a_bad_checksum_is_the_only_error(self):
        for pack in tar, zipped:
            packed = bytearray(gzip.compress(pack([("n0.log", LOG)])))
            self.assertEqual(self.records(self.write("a", packed)), self.records(stdin=LOG))
            packed[-8] ^= 1
            path = self.write("a", packed)
            [error] = self.tracegram("dump", path, status=1).stderr.splitlines()
            self.assertIn("the gzip stream is corrupt: incorrect data check", error)
            self.assertEqual(self.records(path, status=1), self.records(stdin=LOG))

    def test_a_diagnostic_names_the_member_and_nothing_is_written(self):
        names = "../n0.log", "/n1.log", "./n2-ü.log", "._n0.log", "n3\x1b.log"
        for suffix in "tar", "zip":
            self.write(f"in/a.{suffix}", PACKINGS[suffix]([(n, LOG + b"\0\n") for n in names]))
            stderr = self.tracegram("dump", f"a.{suffix}", cwd=self.dir / "in", status=1).stderr
            places = [line.split(":")[0] for line in stderr.splitlines() if ": error: " in line]
            shown = "n0.log", "n1.log", "n2-ü.log", r"n3\x1b.log"
            self.assertEqual(places, [f"a.{suffix}/{name}" for name in shown])
        self.assertEqual(sorted(p.name for p in self.dir.rglob("*")), ["a.tar", "a.zip", "in"])

    def test_directories_links_and_repeated_names(self):
        members = [
            ("top/README", b"hi\n"),
            ("top/run/n0.log", b"replaced\n"),
            ("top/run/more/n0.log", LOG),
            ("top/run/n0.log", LOG),
            ("top/run/n1.log", (tarfile.LNKTYPE, "top/run/n0.log")),
        ]
        self.write("a.tar", tar(members))
        result = self.tracegram("validate", "--syntax-only", "a.tar")
        self.assertIn("in 2 files, 1 other file", result.stdout)
        self.assertIn("a.tar/top/run/more: note: skipped: a directory", result.stderr)
        self.assertEqual(self.records("--recursive", "a.tar"), self.records(stdin=LOG) * 3)
        self.write("a.tar", tar([*members, ("top/run/n2.log", (tarfile.SYMTYPE, "elsewhere"))]))
        self.assertIn("n2.log: error: ", self.tracegram("dump", "a.tar", status=1).stderr)

    def test_an_archive_in_a_directory_is_skipped_and_one_in_an_archive_is_refused(self):
        inner = ("run/run.tar.gz", PACKINGS["tar.gz"](RANKS))
        for name, content in [*RANKS, inner]:
            self.write(name, content)
        self.assertIn(
            "run.tar.gz: note: skipped: an archive", self.tracegram("to-goal", "run").stderr
        )
        result = self.tracegram("validate", self.write("a.zip", zipped([*RANKS, inner])), status=1)
        self.assertIn("an archive within an archive is not read", result.stderr)
        self.assertIn("324 records", result.stdout)
        self.assertIn("has no files", self.tracegram("dump", stdin=zipped([]), status=1).stderr)

    def test_a_cut_names_the_member_after_the_good_records(self):
        whole = tar([("n0.log", LOG), ("n1.log", LOG)])
        clean, second = self.records(stdin=LOG), whole.index(b"n1.log")
        for size, member, least in (
            (second + 4096, "n1", len(clean) + 10),
            (second, "n0", len(clean)),
        ):
            self.write("a.tar.gz", gzip.compress(whole[:size]))
            found = self.records("a.tar.gz", status=1)
            self.assertEqual(found, (clean * 2)[: max(least, len(found))])
            stderr = self.tracegram("dump", "a.tar.gz", status=1).stderr
            self.assertRegex(stderr, f"^a.tar.gz/{member}.log: byte .* cut short")

    def test_damage_is_reported_or_harmless(self):
        """A plain tar file has no checksum of its data, so only its headers are damaged."""
        chance = random.Random(1)
        expected = self.records(EXAMPLES / "mpi")
        for suffix, pack in PACKINGS.items():
            whole = pack(MIXED)
            for trial in range(40):
                at = chance.randrange(len(whole))
                if trial % 2:
                    damaged = whole[:at]
                elif suffix == "tar":
                    at = whole.index(chance.choice(RANKS)[0].encode())
                    damaged = (
                        whole[:at] + chance.choice([bytes(512), b"x" * 512]) + whole[at + 512 :]
                    )
                else:
                    damaged = whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]
                with self.subTest(suffix=suffix, trial=trial, at=at):
                    path = self.write("a", damaged)
                    if self.tracegram("dump", path, status=None).status != 1:
                        self.assertCountEqual(self.records(path), expected)

    def test_members_in_their_order_need_no_spool(self):
        closed = {**os.environ, "TMPDIR": str(self.dir / "none")}
        self.tracegram("validate", self.write("a.tar.gz", PACKINGS["tar.gz"](RANKS)), env=closed)
        path = self.write("b.tar.gz", PACKINGS["tar.gz"](MIXED))
        self.assertIn(
            "temporary file", self.tracegram("validate", path, env=closed, status=2).stderr
        )

    def test_a_name_has_a_limit(self):
        result = self.tracegram("dump", stdin=tar([("a/" * 3000 + "n.log", LOG)]), status=2)
        self.assertIn("limit of 4095 bytes", result.stderr)

    def test_a_cut_member_gives_its_whole_lines(self):
        path = self.write("a", tar([("n0.log", LOG)])[: 512 + LOG.index(b"\n", 1000) + 1])
        whole = self.records(stdin=LOG[: LOG.index(b"\n", 1000) + 1])
        self.assertEqual(self.records(path, status=1), whole)

    def test_a_zip_file_cut_in_its_directory(self):
        path = self.write("a", zipped(RANKS)[:-40])
        self.assertIn("cut short", self.tracegram("validate", path, status=1).stderr)

    def test_a_replaced_member_is_named(self):
        path = self.write("a", tar([("n0.log", CALI), ("n0.log", LOG)]))
        self.assertIn("a/n0.log: note: replaces", self.tracegram("validate", path).stderr)

    def test_the_traces_may_lie_in_a_hidden_directory(self):
        path = self.write("a", tar([(".cache/run/n0.log", LOG), (".cache/run/._n0.log", b"x")]))
        self.assertEqual(self.records(path), self.records(stdin=LOG))

    def test_old_and_sparse_tar_files(self):
        self.write("n0.log", LOG)
        self.execute("tar", "--format=v7", "-cf", "v7", "n0.log")
        self.assertEqual(self.records("v7"), self.records(stdin=LOG))
        os.truncate(self.dir / "n0.log", 1 << 20)
        self.execute("tar", "--sparse", "-cf", "sparse", "n0.log")
        self.assertIn("zero bytes", self.tracegram("validate", "sparse", status=1).stderr)

"""`dump` to text, JSON Lines and the native format, and how it takes its inputs."""

import gzip
import json
import os
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from samples import AWKWARD, HERE, JOBS, JOBS_TRACE, SPY, DumpCase

from harness import CODECS, EXAMPLES, TRACEGRAM

LINES = [
    (
        SPY + b"Index Space Rect 1f 2 0 9 -1 8\n",
        "IspaceRect node=0 thread=0x7f00 time=0.000001 level=3 uid=0x1f rect={lo=[0,-1] hi=[9,8]}",
        '{"record":"IspaceRect","node":0,"thread":"0x7f00","time":0.000001,"level":3,"uid":"0x1f",'
        '"rect":{"lo":[0,-1],"hi":[9,8]}}',
    ),
    (
        b'[4 - a] {3}{legion_spy}: Memory Kind -2 a "b" \\ \x1b\xff\n',
        r'MemKind node=4 thread=0xa level=3 kind=-2 name="a \"b\" \\ \x1b\xff"',
        r'{"record":"MemKind","node":4,"thread":"0xa","level":3,"kind":-2,'
        '"name":"a \\"b\\" \\\\ \\u001b\ufffd"}',
    ),
    (
        b"MPI_Barrier:1:18446744073709551615,0,6:2.5\n",
        "MPI_Barrier tstart=1.0 comm={id=18446744073709551615 rank=0 size=6} tend=2.5",
        '{"record":"MPI_Barrier","tstart":1.0,"comm":{"id":18446744073709551615,"rank":0,"size":6},"tend":2.5}',
    ),
]


class Lines(DumpCase):
    def test_exact_lines(self):
        for trace, text, jsonl in LINES:
            with self.subTest(trace):
                path = self.write("trace", trace)
                self.assertEqual(self.tracegram("dump", path).stdout, text + "\n")
                self.assertEqual(self.tracegram("dump", "--to=jsonl", path).stdout, jsonl + "\n")

    def test_integers_of_each_width(self):
        types = [f"{kind}{bits}" for kind in "iu" for bits in (8, 16, 32, 64)] + ["hex16", "hex32"]
        fields = " ".join(f"f{i}:{name}" for i, name in enumerate(types))
        grammar = self.write(
            "widths.tg", f"format widths; encoding binary; record Row {{ {fields} }}".encode()
        )
        layout = struct.Struct("<bhiqBHIQHI")
        for byte in b"\x00\x7f\x80\xff":
            with self.subTest(byte):
                trace = bytes([byte]) * layout.size
                *numbers, narrow, wide = layout.unpack(trace)
                values = [*numbers, hex(narrow), hex(wide)]
                dump = ["dump", "--grammar", grammar, self.write("trace", trace)]
                row = json.loads(self.tracegram(*dump, "--to=jsonl").stdout)
                self.assertEqual(list(row.values()), ["Row", *values])
                cells = self.tracegram(*dump, "--to=csv").stdout.split()[1]
                self.assertEqual(cells.split(","), ["Row", *map(str, values)])

    def test_a_special_byte_at_each_place_of_a_string(self):
        names = [
            "x" * before + special + "y" * after
            for special in ["z", '"', "\\", "\x7f", "\x01", "\xe9"]
            for before in range(18)
            for after in [0, 1, 2, 5, 9]
        ]
        path = self.write("trace", b"".join(SPY + f"Memory Kind 1 {x}\n".encode() for x in names))
        lines = self.tracegram("dump", "--to=jsonl", path).stdout.splitlines()
        self.assertEqual([json.loads(line)["name"] for line in lines], names)
        self.assertNotIn("\x7f", "".join(lines))

    def test_lists_longer_than_the_buffer(self):
        ids, texts = [2**64 - 2, 0] * 40000, ["", 'a"b', "plain text"] * 40000
        row = f"__rec=ctx,ref={'='.join(map(str, ids))},data={'='.join(texts)}\n"
        result = self.tracegram("dump", "--format=caliper", "--to=jsonl", self.write("a", row))
        self.assertEqual(json.loads(result.stdout), {"record": "Ctx", "ref": ids, "data": texts})

    def test_a_grammar_of_the_users(self):
        self.assertEqual(
            self.tracegram("dump", *JOBS, self.write("jobs", JOBS_TRACE)).stdout.splitlines(),
            [
                "Order select=18446744073709551615 Select=-128 nest={pair={a=-5 b=65535} flag=true}"
                " nest_flag=busy rowid=0xffffffffffffffff",
                "ORDER group=-9223372036854775808",
                "ORDER group=7 nest={pair={a=1 b=2} flag=false}",
                "sqlite_master value=0.1",
            ],
        )

    def test_strings_survive_json(self):
        found = [record["data"] for record in self.records("--record", "Node", self.awkward())]
        self.assertEqual(found, [text.decode(errors="replace") for text in AWKWARD])

    def test_each_byte_at_each_place_of_a_word(self):
        texts = [
            b"x" * place + bytes([byte]) + b"y" * 9
            for byte in range(1, 256)
            for place in range(1, 10)
            if byte != 10
        ]
        path = self.write("log", b"".join(SPY + b"Memory Kind 1 " + t + b"\n" for t in texts))
        found = [record["name"] for record in self.records(path)]
        self.assertEqual(found, [text.decode(errors="replace") for text in texts])

    def test_text_cannot_steer_a_terminal(self):
        first, second = self.awkward(), self.write("\x1b[2J", "__rec=node,id=1,attr=8\n")
        lines = self.tracegram("dump", first, second).raw.decode().split("\n")
        self.assertEqual(len(lines), len(AWKWARD) + 3)
        self.assertTrue(all(line.isprintable() for line in lines))
        self.assertEqual(lines[-2], f"{self.dir}/\\x1b[2J: Node id=1 attr=8")

    def test_floats_that_json_lacks(self):
        values = [record["value"] for record in self.records("--record=Value", HERE / "edges.bin")]
        self.assertEqual(values, ["nan", "inf", 5e-324, 1.7976931348623157e308, 0.1, 0])


class Native(DumpCase):
    def test_reads_back_the_same(self):
        for args in self.samples():
            if "--unknown" in args:
                continue
            with self.subTest(args):
                copy = Path(self.dir, "copy")
                self.tracegram("dump", "--to", "native", "-o", copy, *args)
                self.assertEqual(self.records(*args[:-1], copy), self.records(*args))

    def test_a_cut_is_a_trace(self):
        cuts = {
            "mpi": ("--where", "count > 50"),
            "ring.bin": ("--record", "Time,Value"),
            "partitioning.log": ("--limit", "3"),
            "solver.cali": ("--record", "Ctx"),
            "typed.goal": ("--record", "Send,Recv"),
        }
        for name, filters in cuts.items():
            with self.subTest(name):
                cut = Path(self.dir, "cut")
                self.tracegram("dump", "--to", "native", "-o", cut, *filters, EXAMPLES / name)
                self.tracegram("validate", "--syntax-only", cut)
                self.assertEqual(self.records(cut), self.records(*filters, EXAMPLES / name))

    def test_a_refused_record_is_an_error(self):
        # "-0" is read as `large`, and would be written as "0", which is `small`.
        path = self.write("jobs", "either 1\neither -0\neither 300\n")
        result = self.tracegram("dump", "--to", "native", *JOBS, path, status=1)
        self.assertIn(f"{path}:2:1: error: this Either record is left out", result.stderr)
        self.assertEqual(result.stdout, "either 1\neither 300\n")

    def test_files_with_their_own_ids_are_not_joined(self):
        for name in "solver.cali", "typed.goal", "ring.bin":
            result = self.tracegram("dump", "--to=native", *[EXAMPLES / name] * 2, status=2)
            self.assertIn("has its own ids, so --to native takes one file", result.stderr)
            self.assertEqual(result.raw, b"")
        grammar = 'format g; record Name "name" { number:u32  text?:word per number }'
        names = self.write("a", "name 1 one\n")
        args = "dump", "--to=native", "--grammar", self.write("g.tg", grammar), names
        self.assertEqual(self.tracegram(*args).stdout, "name 1 one\n")
        self.assertIn("takes one file", self.tracegram(*args, names, status=2).stderr)

    def test_refusals(self):
        goal, ring = EXAMPLES / "typed.goal", EXAMPLES / "ring.bin"
        for args, message in [((goal, ring), "one format"), (("--fields=id", ring), "--fields")]:
            result = self.tracegram("dump", "--to", "native", *args, status=2)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.raw, b"")


class Inputs(DumpCase):
    def test_any_number_of_threads_gives_the_same_bytes(self):
        lines = (EXAMPLES / "partitioning.log").read_bytes()
        large = self.write("large.log", lines * 20 + SPY + b"Memory oops\n" + lines * 20)
        small = [self.write(f"{i}.log", lines + SPY + b"Memory %d\n" % i) for i in range(6)]
        forms = [["--to=text"], ["--to=jsonl"], ["--to=native"], ["--to=csv", "--fields=time,uid"]]
        for files in [large], small:
            for form in forms:
                with self.subTest(files=files, form=form):
                    one, four = (
                        self.tracegram("dump", *form, "--threads", count, *files, status=1)
                        for count in "14"
                    )
                    self.assertGreater(len(one.raw), 50_000)
                    self.assertTrue(one.raw == four.raw)
                    self.assertEqual(one.stderr, four.stderr)

    def test_files_and_standard_input_keep_their_order(self):
        goal, log, ring = (EXAMPLES / n for n in ["typed.goal", "hello_world.log", "ring.bin"])
        self.assertEqual(
            self.records(goal, "-", ring, stdin=log.read_bytes()),
            self.records(goal) + self.records(log) + self.records(ring),
        )

    def test_a_directory_means_its_traces(self):
        for number in 10, 2:
            self.write(f"rank-{number}", f"num_ranks {number}\n")
        self.write("README", "Not a trace.\n")
        result = self.tracegram("dump", "--to", "jsonl", self.dir)
        self.assertEqual([json.loads(line)["count"] for line in result.raw.splitlines()], [2, 10])
        self.assertIn("README: note: skipped", result.stderr)

    def test_gzip(self):
        plain = EXAMPLES / "ring.bin"
        packed = self.write("packed", gzip.compress(plain.read_bytes()))
        self.assertEqual(self.records(packed), self.records(plain))

    @unittest.skipUnless("zstd" in CODECS, "this build has no libzstd")
    def test_zstd(self):
        def frame(data):
            """A frame of one raw block, as RFC 8878 has it."""
            header = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
            return header + (len(data) << 3 | 1).to_bytes(3, "little") + data

        plain = EXAMPLES / "partitioning.log"
        data = plain.read_bytes()
        packed = self.write("packed", frame(data[:999]) + frame(data[999:]))
        found = self.records(packed)
        self.assertEqual(found, self.records(plain))
        self.tracegram("dump", self.write("cut", frame(data)[:-9]), status=1)
        if shutil.which("zstd"):
            real = subprocess.run(["zstd", "-c", plain], capture_output=True, check=True).stdout
            self.assertEqual(self.records("-", stdin=real), found)

    def test_good_records_outlive_bad_ones(self):
        path = self.write("goal", "num_ranks 1\nrank x {\n}\n")
        self.assertEqual([r["record"] for r in self.records(path, status=1)], ["NumRanks", "End"])


class Outputs(DumpCase):
    FORMS = ("text", "jsonl", "native", "csv", "perfetto")

    def test_never_over_an_input(self):
        before = SPY + b"Memory Kind 1 a\n"
        path, link = self.write("log", before), Path(self.dir, "link")
        link.symlink_to(path)
        for form in self.FORMS:
            result = self.tracegram(
                "dump", "--to", form, "--record=MemKind", "-o", link, path, status=2
            )
            self.assertIn("is also an input", result.stderr)
        self.assertEqual(link.read_bytes(), before)

    def test_a_failure_leaves_the_old_output(self):
        old = self.write("old", "old")
        inputs = EXAMPLES / "ring.bin", Path(self.dir, "missing")
        for form in self.FORMS:
            self.tracegram("dump", "--to", form, "--record=Value", "-o", old, *inputs, status=2)
            self.tracegram("dump", "--to", form, "-o", old, "-", stdin="no trace", status=1)
        self.assertEqual(Path(old).read_text(), "old")
        self.assertEqual(os.listdir(self.dir), ["old"])

    def test_a_descriptor_is_written_through(self):
        trace = self.write("goal", "num_ranks 1\n")
        (self.dir / "link").symlink_to("/dev/stdout")
        for name in "/dev/stdout", "/dev/fd/3", "/proc/self/fd/1", "link":
            for redirection, kept in (">>", "old\n"), (">", ""):
                log = self.write("log", "old\n")
                script = f'{{ echo a; "$0" dump -o "$1" "$2" 3>&1; echo b; }} {redirection} log'
                self.execute("sh", "-c", script, TRACEGRAM, name, trace)
                self.assertEqual(log.read_text(), kept + "a\nNumRanks count=1\nb\n")

    def test_a_link_stays_though_its_target_is_new(self):
        trace = self.write("goal", "num_ranks 1\n")
        (self.dir / "folder").mkdir()
        links = {"first": "folder/second", "folder/second": "new", "loop": "loop"}
        for name, target in links.items():
            (self.dir / name).symlink_to(target)
        self.tracegram("dump", "-o", "first", trace)
        self.tracegram("dump", "-o", "loop", trace, status=2)
        self.assertEqual((self.dir / "folder/new").read_text(), "NumRanks count=1\n")
        self.assertEqual({name: os.readlink(self.dir / name) for name in links}, links)

    @unittest.skipIf(os.geteuid(), "only root can make another user's file")
    def test_the_owner_stays(self):
        trace = self.write("goal", "num_ranks 1\n")
        program = shutil.copy(TRACEGRAM, self.dir)
        self.dir.chmod(0o1777)
        (self.dir / "shared").mkdir()
        (self.dir / "shared").chmod(0o777)
        for writer in 0, 60001:
            path = self.write("shared/out", "a longer text than the new one")
            os.chown(path, 60002, 60003)
            path.chmod(0o666)
            self.execute(program, "dump", "-o", path, trace, "missing", user=writer, status=2)
            self.assertEqual(path.read_text(), "a longer text than the new one")
            self.execute(program, "dump", "-o", path, trace, user=writer)
            self.assertEqual(path.read_text(), "NumRanks count=1\n")
            found = path.stat()
            self.assertEqual(
                (found.st_uid, found.st_gid, found.st_mode & 0o777), (60002, 60003, 0o666)
            )
            self.assertEqual(os.listdir(path.parent), ["out"])

    def test_strings_that_are_not_utf8_are_counted(self):
        grammar = self.write("g.tg", 'format g; record R "r" { text:word }')
        path = self.write("in", b"r caf\xe9\nr \xe9t\xe9\n" + "r \u00e9\ufffd\n".encode())
        for words in ["dump"], ["stats", "--by=text"]:
            for form in "jsonl", "csv":
                result = self.tracegram(*words, "--grammar", grammar, "--to", form, path)
                self.assertRegex(result.stderr, r"\Atracegram: warning: .* in 2 strings;.*\n\Z")
        for form in "text", "native":
            self.assertEqual(
                self.tracegram("dump", "--grammar", grammar, "--to", form, path).stderr, ""
            )

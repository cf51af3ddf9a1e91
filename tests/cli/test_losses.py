"""Nothing is lost in silence, and nothing sound is blamed."""

import gzip
import json
import os
import random
import shutil
import struct
import subprocess
import unittest

from harness import CODECS, EXAMPLES, TRACEGRAM, Case, shown_on_terminal

LOG = (EXAMPLES / "hello_world.log").read_bytes()
SPY = "[0 - ab] {3}{legion_spy}: "
INIT, FINALIZE = "MPI_Init:-:1:2:10\n", "MPI_Finalize:99:-\n"
CALI = "__rec=node,id=20,attr=8,data={},parent=1\n"


class Losses(Case):
    def run_of(self, *calls):
        """A directory with a rank for each text."""
        for rank, text in enumerate(calls):
            self.write(f"run/rank-{rank}.txt", INIT + text + FINALIZE)
        return "run"

    def test_every_command_warns_of_a_last_line_that_may_be_cut(self):
        cali = (EXAMPLES / "solver.cali").read_bytes()[:-1]
        mpi = INIT + FINALIZE + "# Finalize clockdiff: 1"
        for command, text in [
            ("dump", LOG[:-5]),
            ("stats", LOG[:-5]),
            ("expand", cali),
            ("to-goal", mpi),
        ]:
            self.assertIn("[unterminated-line]", self.tracegram(command, "-", stdin=text).stderr)
        self.assertIn(
            "[unterminated-line]", self.tracegram("dump", "-", stdin=LOG + b"[0 - 7").stderr
        )

    def test_a_last_line_that_cannot_go_on_needs_no_newline(self):
        for text in ["num_ranks 1\nrank 0 {\n} ", INIT + FINALIZE[:-1], LOG[:-1] + b"\r"]:
            self.assertEqual(self.tracegram("dump", "-", stdin=text).stderr, "")

    def test_a_file_that_shrinks(self):
        path = self.write("log", LOG * 2000)
        with subprocess.Popen(
            [TRACEGRAM, "dump", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            process.stdout.read(1)
            os.truncate(path, len(LOG) * 1500)
            _, errors = process.communicate()
        self.assertEqual(process.returncode, 2)
        self.assertIn(b"the file shrank", errors)

    def test_skipped_lines_can_be_listed(self):
        text = f"{SPY}Inline Task 0\n" + "[0 - ab] {3}{legion_sp?}: Inline Task 0\n" * 30
        result = self.tracegram("validate", "--strict", "--show-skipped", "-", stdin=text)
        self.assertEqual(result.stderr.count("{legion_sp?}"), 30)
        self.assertIn("<stdin>:31:1: note: skipped", result.stderr)

    def test_a_send_to_no_rank(self):
        for peer, status in [(-7, 1), (-2, 0), (-1, 0)]:
            run = self.run_of(f"MPI_Send:20:64:1:10,8,8:{peer}:0:7,0,1:21\n")
            self.tracegram("to-goal", run, status=status)

    def test_the_copy_of_an_in_place_root_sends_its_share(self):
        gather = "MPI_Gather:20:1:{}:10,8,8:64:5:10,8,8:0:7,{},2:21\n"
        run = self.run_of(gather.format(0, 0), gather.format(5, 1))
        schedule = self.tracegram("to-goal", "--traces-extr", 2, run).stdout
        self.assertEqual(schedule.count("send 40b to 0"), 3)

    def test_a_strict_translation_that_fails_prints_nothing(self):
        run = self.run_of("MPI_Win_fence:20:0:5:21\n")
        result = self.tracegram("to-goal", "--strict", run, status=1)
        self.assertEqual((result.stdout, result.stderr.count("MPI_Win_fence")), ("", 1))

    def test_outputs_replace_nothing_that_is_needed(self):
        old = self.write("old", "SELECT *")
        self.tracegram("expand", "-o", "old", self.write("junk.cali", "junk\n"), status=1)
        self.tracegram("expand", "-o", "old", "-Q", "old", EXAMPLES / "solver.cali", status=2)
        for names in [("old", "old"), ("new", "./new")]:
            result = self.tracegram(
                "to-goal", "-o", names[0], "--traces-start", names[1], EXAMPLES / "mpi", status=2
            )
            self.assertIn("both the schedule and", result.stderr)
        self.assertEqual(sorted(os.listdir(self.dir)), ["junk.cali", "old"])
        self.assertEqual(old.read_text(), "SELECT *")

    def test_attributes_that_are_not_utf_8_keep_their_own_keys(self):
        stream = b"".join(
            b"__rec=node,id=%d,attr=8,data=n%c,parent=1\n" % (n, n) for n in (254, 255)
        )
        stream += b"__rec=ctx,attr=254=255,data=1=2\n"
        row = json.loads(self.tracegram("expand", "--to=jsonl", "-", stdin=stream).stdout)
        self.assertEqual(row, {"n\ufffd": 1, "n\ufffd_2": 2})
        self.assertEqual(
            self.tracegram("expand", "--to=csv", "-", stdin=stream).stdout,
            "n\ufffd,n\ufffd_2\r\n1,2\r\n",
        )

    def test_slices_that_touch_still_do_in_whole_nanoseconds(self):
        calls = "MPI_Wtime:0.0025:0.005\nMPI_Wtime:0.005:0.010\n"
        events = json.loads(self.tracegram("dump", "--to=perfetto", "-", stdin=calls).stdout)
        slices = [(e["ts"], e["dur"], e["tid"]) for e in events["traceEvents"] if e["ph"] == "X"]
        self.assertEqual(slices, [(0.003, 0.002, 2), (0.005, 0.005, 2)])


class SoundInput(Case):
    def test_ids_that_were_printed_signed(self):
        [record] = self.records("-", stdin=f"{SPY}Physical Instance Field 80001 -1294967296\n")
        self.assertEqual(record["fid"], 3000000000)
        self.tracegram("dump", "-", stdin=f"{SPY}Physical Instance Field 1 -2147483649\n", status=1)

    def test_a_line_that_realm_cut(self):
        for start, status in [("Task ID Name 1 ", 0), ("Index Space Union 1 9999 ", 1)]:
            line = (SPY + start + "12 " * 2000)[:4094] + "1\n"
            result = self.tracegram("validate", "--strict", "-", stdin=line, status=status)
            self.assertIn(":1:4096: note: Realm cuts a line at 4095 bytes", result.stderr)
        longer = SPY + "Task ID Name 1 " + "x" * 5000 + "\n"
        self.assertEqual(self.tracegram("validate", "-", stdin=longer).stderr, "")

    def test_an_empty_caliper_value(self):
        stream = CALI.format("i") + "__rec=ctx,attr=20=20,data==5\n"
        self.assertEqual(self.tracegram("expand", "-", stdin=stream).stdout, "i=,i=5\n")
        self.assertEqual(
            self.tracegram("expand", "--to=jsonl", "-", stdin=stream).stdout, '{"i":[null,5]}\n'
        )
        self.tracegram("validate", "--strict", "-", stdin=stream)

    def test_gzip_may_be_padded_with_zeros(self):
        padded = gzip.compress(LOG) + bytes(100000)
        self.assertEqual(self.records("-", stdin=padded), self.records("-", stdin=LOG))
        self.tracegram("dump", "-", stdin=padded + gzip.compress(LOG), status=1)

    @unittest.skipUnless("zstd" in CODECS, "this build has no libzstd")
    def test_zstd_may_begin_with_a_skippable_frame(self):
        raw_block = struct.pack("<I", len(LOG) << 3 | 1)[:3] + LOG
        frame = b"\x28\xb5\x2f\xfd\x00\x38" + raw_block
        result = self.tracegram(
            "dump", "-", stdin=struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame
        )
        self.assertEqual(result, self.tracegram("dump", "-", stdin=LOG))

    def test_a_filter_may_be_meant_for_a_later_pipe(self):
        pipes = f"<(cat {EXAMPLES}/typed.goal) <(cat {EXAMPLES}/solver.cali)"
        files = self.tracegram(
            "dump",
            "--to=jsonl",
            "--where",
            "attr == 8",
            EXAMPLES / "typed.goal",
            EXAMPLES / "solver.cali",
        )
        command = f"'{TRACEGRAM}' dump --to=jsonl {pipes} --where "
        self.assertEqual(self.execute("bash", "-c", command + "'attr == 8'"), files)
        for unknown in ["nowhere", "tstart"]:
            result = self.execute("bash", "-c", command + f"'{unknown} == 8'", status=2)
            self.assertIn("unknown field", result.stderr)


class Steadiness(Case):
    def test_no_output_steers_a_terminal(self):
        path = self.write("log", SPY + "Task ID Name 1 \x1b[2Jx\n")
        for form in ["text", "csv", "native"]:
            command = [TRACEGRAM, "dump", "--to", form, "--record", "TaskName", path]
            self.assertIn(rb"\x1b[2Jx", shown_on_terminal(command, ["stdout"], check=True))

    def test_faults_of_two_kinds_come_in_order_on_any_threads(self):
        rows = "__rec=ctx,attr=20,data=1\n" * 40000
        path = self.write(
            "a.cali", CALI.format("i") + rows + "__rec=ctx,ref=99\n__rec=ctx,ref=x\n" + rows
        )
        for limit in (0, 1):
            one, two = (
                self.tracegram("expand", "--max-errors", limit, "--threads", n, path, status=1)
                for n in (1, 2)
            )
            self.assertEqual(one, two)
            self.assertIn(":40002:", one.stderr.splitlines()[0])

    def test_errors_beyond_the_limit_do_not_count(self):
        good, bad = f"{SPY}Inline Task 7\n", f"{SPY}Inline Task x\n"
        limited = ["dump", "--limit", 2, "--max-errors", 1, "-"]
        result = self.tracegram(*limited, stdin=good + bad * 2 + good + bad * 5, status=1)
        self.assertIn("1 more error and", result.stderr)
        self.assertEqual(self.tracegram(*limited, stdin=good * 2 + bad * 5).stderr, "")

    def test_messages_name_the_mistake(self):
        log = EXAMPLES / "hello_world.log"
        for arguments, status, message in [
            (["dump", "--where", 'dest ~ "x"', EXAMPLES / "mpi"], 2, "unknown field 'dest'"),
            (["dump", "--format", "g.tg", log], 2, "did you mean --grammar?"),
            (
                ["to-goal", log],
                1,
                "reads only liballprof, liballprof2 and otf2, and this is a trace of legion-spy",
            ),
            (["expand", log], 1, "expand reads only caliper"),
        ]:
            [headline] = [
                line
                for line in self.tracegram(*arguments, status=status).stderr.splitlines()
                if "error" in line
            ]
            self.assertIn(message, headline)

    def test_a_hex_number_may_be_quoted_as_json_prints_it(self):
        log = EXAMPLES / "hello_world.log"
        wanted = [r for r in self.records(log) if r.get("pid") == "0x1d00000000000001"]
        self.assertTrue(wanted)
        self.assertEqual(self.records("--where", 'pid == "0x1d00000000000001"', log), wanted)


class Property(Case):
    """Damage to one file of a run is spoken of, or changes nothing."""

    def damage(self, kind, victim, other, chance):
        data = victim.read_bytes()
        if kind == "cut":
            ends = [n for n in range(1, len(data)) if data[n - 1] not in b"\n}{-"]
            victim.write_bytes(data[: chance.choice(ends)])
        elif kind == "zero":
            start = chance.randrange(len(data))
            size = chance.randint(1, len(data) - start)
            victim.write_bytes(data[:start] + bytes(size) + data[start + size :])
        elif kind == "swap":
            shutil.copy(other, victim)
        elif kind == "drop":
            victim.unlink()
        else:
            victim.write_bytes(b"" if kind == "empty" else bytes(len(data)))

    def test_each_command_says_so_or_gives_the_clean_result(self):
        within = ["cut", "empty", "zero", "wipe"]
        ranks = [path.read_bytes() for path in sorted((EXAMPLES / "mpi").iterdir())]
        cali = (EXAMPLES / "solver.cali").read_bytes()
        chance = random.Random(12)
        for command, files, kinds in [
            ("validate", ranks, [*within, "swap", "drop"]),
            ("to-goal", ranks, [*within, "swap", "drop"]),
            ("dump", ranks, within),
            ("validate", [LOG] * 2, within),
            ("dump", [LOG] * 2, within),
            ("stats", [(EXAMPLES / "typed.goal").read_bytes()] * 2, within),
            ("expand", [cali] * 2, within),
        ]:
            for pack in [bytes, gzip.compress]:
                clean = None
                for kind in [None, *kinds * 4]:
                    shutil.rmtree(self.dir / "run", ignore_errors=True)
                    paths = [self.write(f"run/n{n}", pack(data)) for n, data in enumerate(files)]
                    if kind:
                        self.damage(kind, *chance.sample(paths, 2), chance)
                    result = self.tracegram(command, "run", status=None)
                    clean = clean or result
                    with self.subTest(command=command, kind=kind, pack=pack):
                        self.assertIn(result.status, [0, 1] if kind else [0])
                        complains = "error" in result.stderr or "warning" in result.stderr
                        self.assertTrue(
                            complains if kind and result != clean else kind or not complains,
                            result.stderr,
                        )

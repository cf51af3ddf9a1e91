"""What a directory stands for, and how the files of an MPI run must agree."""

import gzip
import json
import os
import shutil
import threading

from harness import EXAMPLES, Case

LOG = (EXAMPLES / "hello_world.log").read_bytes()
CHATTER = b"iteration 5 done\n" * 70000


class Directories(Case):
    def test_a_destroyed_trace_gets_what_naming_it_gives(self):
        self.write("run/n0.log", LOG)
        for name, content in [
            ("n1.log.gz", gzip.compress(LOG)[:40]),
            ("other.gz", gzip.compress(LOG)[:40]),
            ("n1.log", bytes(4096)),
            ("other", bytes(4096)),
            ("n1.log", CHATTER + LOG),
            ("n1.log", b""),
            ("n12.log", b"garbage\n"),
        ]:
            path = self.write(f"run/{name}", content)
            for command in ["validate", "dump", "stats"]:
                with self.subTest(name=name, size=len(content), command=command):
                    named = self.tracegram(command, "run/n0.log", f"run/{name}", status=1)
                    self.assertEqual(self.tracegram(command, "run", status=1), named)
            path.unlink()

    def test_other_files_are_skipped_and_counted(self):
        self.write("run/n0.log", LOG)
        for name, content in [("README.md", "notes\n"), ("build.log", "ok\n"), ("job.err", "")]:
            self.write(f"run/{name}", content)
        os.mkfifo(self.dir / "run/control")
        result = self.tracegram("validate", "--strict", "run")
        self.assertEqual(result.stderr.count("note: skipped"), 4)
        self.assertIn("in 1 file, 4 other files skipped", result.stdout)
        summary = self.tracegram("validate", "--to=jsonl", "run").stdout.splitlines()[-1]
        self.assertEqual(json.loads(summary)["skipped_files"], 4)

    def test_a_file_with_the_extension_of_a_trace_is_read(self):
        for good, lost in [
            ("good.log", "lost.log"),
            ("good.txt", "lost.txt.gz"),
            ("run1.out", "baseline.out"),
            ("2025-03.txt", "april.txt"),
        ]:
            self.write(f"{good}.d/{good}", LOG)
            for content in "", "garbage\n", LOG.decode().encode("utf-16"):
                self.write(f"{good}.d/{lost}", content)
                stderr = self.tracegram("validate", f"{good}.d", status=1).stderr
                self.assertIn(f"{lost}: note: taken for a trace", stderr)
                self.assertIn(f"{lost}: error", stderr)

    def test_a_series_from_zero_has_no_other_names(self):
        for name in "rank-0.txt", "rank-1.txt":
            self.write(f"run/{name}", LOG)
        self.write("run/notes.txt", "hi\n")
        self.assertIn("notes.txt: note: skipped", self.tracegram("dump", "run").stderr)

    def test_a_table_whose_dates_were_rewritten(self):
        header, row = "JobID|JobName|Start|Elapsed|State\n", "7|mesh|{}T04:12:40|00:41:07|FAILED\n"
        good = self.write("months/january.txt", header + row.format("2025-01-04"))
        bad = self.write("months/february.csv", header + row.format("04.02.2025"))
        command = "dump", "--grammar", EXAMPLES / "sacct.tg"
        self.assertEqual(
            self.tracegram(*command, good.parent, status=1),
            self.tracegram(*command, bad, good, status=1),
        )

    def test_names_count_only_within_their_directory_and_a_stray_pipe_is_not_opened(self):
        self.write("top/a/spy.log", LOG)
        self.write("top/b/n0.log", LOG)
        self.write("top/b/build.log", "hi\n")
        os.mkfifo(self.dir / "top/control")
        self.assertIn("2 other files", self.tracegram("validate", "--recursive", "top").stdout)

    def test_a_pipe_among_the_traces_is_read(self):
        self.write("run/n0.log", LOG)
        os.mkfifo(self.dir / "run/n1.log")
        writer = threading.Thread(target=(self.dir / "run/n1.log").write_bytes, args=[LOG])
        writer.start()
        self.assertEqual(self.records("run"), self.records("run/n0.log") * 2)
        writer.join()

    def test_a_directory_without_a_trace_is_an_error_beside_a_good_one(self):
        self.write("good/n0.log", LOG)
        self.write("bad/n0.log", "garbage\n")
        result = self.tracegram("validate", "good", "bad", status=1)
        self.assertIn("bad: error: none of the files is a trace", result.stderr)

    def test_each_directory_below_is_a_run_of_its_own(self):
        for name in ["n0.log", "a/n0.log", "a/b/n0.log"]:
            self.write(f"top/{name}", LOG)
        (self.dir / "top/a/loop").symlink_to(self.dir / "top")
        flat = self.tracegram("validate", "--strict", "top")
        self.assertIn("top/a: note: skipped: a directory; --recursive", flat.stderr)
        self.assertIn(
            "in 3 files", self.tracegram("validate", "--strict", "--recursive", "top").stdout
        )
        self.write(
            "top/a/b/n0.log",
            LOG.replace(b"Index Space 1 ", b"Index Space 9 ")
            + b"[0 - a] {3}{legion_spy}: Index Space Name 77 x\n",
        )
        self.write("top/n0.log", LOG + b"[0 - a] {3}{legion_spy}: Index Space 77 0\n")
        self.assertIn(
            "(uid is 0x77)", self.tracegram("validate", "--recursive", "top", status=1).stderr
        )

    def test_the_named_files_of_a_series_have_one_clock_in_any_order(self):
        self.write("g.tg", 'format g; record At "at" { t:u32 @time(us) }')
        for name, time in ("a/r0", 10), ("b/r1", 30), ("b/other", 500):
            self.write(name, f"at {time}\n")
        command = "dump", "--grammar=g.tg", "--to=perfetto", "--from-zero"
        events = json.loads(self.tracegram(*command, "b/r1", "a/r0", "b/other").stdout)
        times = [each["ts"] for each in events["traceEvents"] if each["ph"] != "M"]
        self.assertEqual(times, [20, 0, 0])


class MpiRuns(Case):
    def copy(self, name="M"):
        shutil.copytree(EXAMPLES / "mpi", self.dir / name)
        return [self.dir / f"{name}/pmpi-trace-rank-{rank}.txt" for rank in range(6)]

    def findings(self, *arguments, status=0):
        lines = self.tracegram("validate", "--to=jsonl", *arguments, status=status).stdout
        return [(f.get("file"), f["rule"]) for f in map(json.loads, lines.splitlines()[:-1])]

    def drop_first(self, path, call):
        lines = path.read_text().splitlines(True)
        lines.remove(next(line for line in lines if line.startswith(call)))
        path.write_text("".join(lines))

    def test_a_file_of_another_rank(self):
        ranks = self.copy()
        shutil.copy(ranks[2], ranks[1])
        self.assertEqual(self.findings("M"), [("M/pmpi-trace-rank-1.txt", "wrong-rank")])
        self.assertRegex(self.tracegram("to-goal", "M").stderr, "rank-1.txt: warning: .* of rank 2")
        self.assertEqual(self.tracegram("to-goal", "--strict", "M", status=1).stdout, "")

    def test_a_file_of_another_run(self):
        rank = self.copy()[1]
        rank.write_text(rank.read_text().replace(",1,6:", ",1,8:"))
        self.assertIn(
            ("M/pmpi-trace-rank-1.txt", "other-world"), self.findings("--allow=list-length", "M")
        )

    def test_one_of_two_runs_lacks_a_rank(self):
        self.copy("A")
        self.copy("B")[3].unlink()
        result = self.tracegram("validate", "A", "B", status=1)
        self.assertRegex(result.stderr, "^B/: error: .*rank 3 has no file")
        self.assertIn("1 error, 0 warnings", result.stdout)
        self.assertIn("are of two", self.tracegram("to-goal", "--recursive", ".", status=2).stderr)

    def test_a_run_may_lie_in_a_directory_for_each_node(self):
        (self.dir / "node1").mkdir()
        for path in self.copy("node0")[3:]:
            shutil.move(path, self.dir / "node1")
        self.assertEqual(self.findings("node0", "node1"), [])

    def test_a_rank_with_two_files(self):
        rank = self.copy()[1]
        self.write(f"{rank}.gz", gzip.compress(rank.read_bytes()))
        self.assertEqual(self.findings("M"), [("M/pmpi-trace-rank-1.txt.gz", "duplicate-trace")])

    def test_a_backup_is_no_run_that_lacks_ranks(self):
        rank = self.copy()[1]
        shutil.copy(rank, f"{rank}.bak")
        self.assertIn(
            "named like M/pmpi-trace-rank-1.txt.bak", self.tracegram("validate", "M").stderr
        )

    def test_a_whole_run_may_have_any_names(self):
        for number, pattern in enumerate(["rank-{0}-of-6.txt", "node{1}-rank-{0}.txt"]):
            for rank, path in enumerate(self.copy(f"M{number}")):
                last = path.rename(path.with_name(pattern.format(rank, rank // 3)))
            self.assertEqual(self.findings(f"M{number}"), [])
            self.drop_first(last, "MPI_Barrier")
            self.assertEqual([f[1] for f in self.findings(f"M{number}")], ["unmatched-collectives"])

    def test_a_file_holds_one_run(self):
        rank = self.copy()[1]
        rank.write_bytes(rank.read_bytes() * 2)
        self.assertIn(("M/pmpi-trace-rank-1.txt", "second-init"), self.findings("M", status=1))

    def test_a_lost_collective(self):
        self.drop_first(self.copy()[0], "MPI_Barrier")
        self.assertEqual(self.findings("M"), [("M/pmpi-trace-rank-0.txt", "unmatched-collectives")])

    def test_a_lost_collective_of_a_smaller_communicator(self):
        for rank, path in enumerate(self.copy()):
            barrier = f"MPI_Barrier:1:9,{rank % 3},3:1\n"
            path.write_text(path.read_text().replace("MPI_Finalize", barrier + "MPI_Finalize"))
        self.assertEqual(self.findings("--allow=overlapping-calls", "M"), [])
        self.drop_first(path, "MPI_Barrier:1:")
        [(_, rule)] = self.findings("--allow=overlapping-calls", "M")
        self.assertEqual(rule, "unmatched-collectives")

    def test_a_lost_message(self):
        ranks = self.copy()
        self.drop_first(ranks[4], "MPI_Isend")
        self.assertEqual([rule for _, rule in self.findings("M")], ["unmatched-messages"])
        ranks[0].write_text("MPI_Cancel:1:64:2\n" + ranks[0].read_text())
        self.assertEqual(self.findings("M"), [])

"""How to-goal finds its input, what it does with bad input, and what it leaves behind."""

import gzip
import resource
import unittest

from schedules import GoalCase, parse, trace

from harness import EXAMPLES

# Rank 0's calls, and the error.
BAD_CALLS = [
    ("Send:8:4:B:2:7:W", ":2: error: the peer is outside the communicator"),
    ("Recv:8:4:B:-3:7:W:0", ":2: error: the peer is outside the communicator"),
    ("Wtime Bcast:8:4:B:2:W", ":3: error: the root is outside the communicator"),
    ("Send:8:-4:B:1:7:W", ":2: error: the size of the message is negative"),
    (f"Send:8:{2**62}:1,8,8:1:7:W", "needs more than 64 bits"),
    (f"Send:8:4:B:1:{2**32}:W", ":2: error: the tag needs more than 32 bits"),
    ("Allgatherv:8:1:B:8:64:1,2,3:64:0,0,0:B:W", ":2: error: the list does not have a value"),
    ("Barrier:5,2,2", ":2: error: MPI_Barrier logs a rank that is outside"),
    ("Waitall:-1:8:0", ":2: error: MPI_Waitall has a negative count"),
    ("Barrier:5,0,3", "the trace of rank 2 is missing"),
    ("Send:8:x:B:1:7:W", "rank-0.txt:2:"),
    ("Sned:8:4:B:1:7:W", "rank-0.txt:2:"),
]

INIT, BARRIER, FINALIZE = "MPI_Init:-:1:2:100\n", "MPI_Barrier:1:5,0,1:2\n", "MPI_Finalize:200:-\n"
BAD_TRACES = [
    ("", "empty"),
    (INIT + BARRIER, "the trace of rank 0 ends before MPI_Finalize"),
    (BARRIER + FINALIZE, ":1: error: MPI_Barrier comes before MPI_Init"),
    (INIT + FINALIZE + BARRIER, ":3: error: MPI_Barrier comes after MPI_Finalize"),
    ((INIT + FINALIZE) * 2, ":3: error: MPI_Init comes a second time"),
    (INIT + "MPI_Finalize:1e300:-\n", "the times are too far apart"),
]


class Files(GoalCase):
    def write_named(self, names):
        """Rank by rank, in a run of `len(names)`. None is a file that was lost."""
        folder = self.write_run([])
        for rank, name in enumerate(names):
            text = trace(["Barrier:W"], rank, len(names)).encode()
            if name:
                (folder / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
        return folder

    def test_every_way_to_name_a_run_gives_the_same(self):
        expected = self.tracegram("to-goal", self.write_run(["Barrier:W"] * 11)).stdout
        for pattern in ["v2-rank-{}.txt", "rank{:02}", "t-{:04}.txt.gz"]:
            names = [pattern.format(rank) for rank in range(11)]
            folder = self.write_named(names)
            (folder / "notes-3.md").write_text("not a trace\n")
            for operands in [[folder], [folder / names[0]], [folder / n for n in names[::-1]]]:
                with self.subTest(operands=operands[0]):
                    self.assertEqual(self.tracegram("to-goal", *operands).stdout, expected)

    def test_siblings_are_those_of_the_named_file(self):
        folder = self.write_named(["t-0.txt", "t-1.txt", "t-2.txt.gz"])
        for stale in ["t-01.txt", "t-00.txt", "t-1.txt.gz", "u-3.txt", "t-3.log"]:
            (folder / stale).write_text(INIT)
        self.assertEqual(len(parse(self.tracegram("to-goal", folder / "t-0.txt").stdout)), 3)

    def test_ranks_that_do_not_add_up(self):
        for names, error in [
            (["t-0", None, "t-2"], "the trace of rank 1 is missing"),
            (["t-0", "t-1", None], "the trace of rank 2 is missing"),
            ([None, "t-1"], "the trace of rank 0 is missing"),
            (["t-0", "t-00"], "rank 0 has another file"),
            (["t-0", "t"], "has no number"),
        ]:
            with self.subTest(names=names):
                result = self.tracegram("to-goal", self.write_named(names), status=1)
                self.assertIn(error, result.stderr)
        folder = self.write_named(["t-0", "t-1"])
        (folder / "t-2").write_text(INIT + FINALIZE)
        self.assertIn("a file for rank 2", self.tracegram("to-goal", folder, status=1).stderr)

    def assert_refused(self, operand, error, *flags):
        earlier = self.write("earlier.goal", "whole")
        before = set(self.dir.iterdir())
        result = self.tracegram("to-goal", "-o", earlier, *flags, operand, status=1)
        self.assertIn(error, result.stderr)
        self.assertEqual(earlier.read_text(), "whole")
        self.assertEqual(set(self.dir.iterdir()), before)

    def test_bad_calls(self):
        for calls, error in BAD_CALLS:
            with self.subTest(calls=calls):
                folder = self.write_run([calls, ""])
                self.assert_refused(folder, error)
                self.assertEqual(self.tracegram("to-goal", folder, status=1).stdout, "")

    def test_bad_traces(self):
        for text, error in BAD_TRACES:
            with self.subTest(text=text):
                self.assert_refused(self.write("alone.txt", text), error)

    def test_strict(self):
        folder = self.write_run(["Win_fence:0:8"])
        self.assert_refused(folder, "error: left out 1 call of MPI_Win_fence", "--strict")
        self.assert_refused(
            self.write_run(["New:1"]), "left out 1 call", "--strict", "--unknown=keep"
        )

    def test_a_cpu_that_loggopsim_cannot_count(self):
        self.assertNotIn("warning", self.convert([""], "--cpu", "254")[1])
        self.assertIn("cannot run a --cpu above 254", self.convert([""], "--cpu", "255")[1])

    def test_a_pair_across_the_eager_limit(self):
        warning = "rank-1.txt:3: warning: the send and the receive of 1 message are on different"
        for sent, room, source, flags, warns in [
            (65535, 65536, 0, [], True),
            (8, 65536, -1, [], True),
            (8, 65535, 0, [], False),
            (65536, 99999, 0, [], False),
            (8, 9, 0, ["--eager-limit", "8"], True),
            (8, 65536, 0, ["--eager-limit", "65536"], False),
        ]:
            with self.subTest(sent=sent, room=room, flags=flags):
                sends = f"Send:8:{10**6}:B:1:1:W Send:8:{sent}:B:1:2:W"
                receives = f"Recv:8:{10**6}:B:0:1:W:0 Recv:8:{room}:B:{source}:2:W:0"
                _, said = self.convert([sends, receives], *flags)
                self.assertIn(warning if warns else "to-goal: 2 ranks", said)
                self.assertEqual("warning" in said, warns)
        self.assertNotIn("warning", self.convert(["", "Recv:8:65536:B:0:1:W:0"])[1])

    def test_bad_resume_files(self):
        folder = self.write_run(["", ""])
        for text, error in [
            ("0 0\n", "a line for each of 2 ranks"),
            ("0 0\n1 nan\n", ":2: error: expected a byte offset and a clock"),
            ("0 0\n9999 5\n", "cannot resume at byte 9999"),
        ]:
            with self.subTest(text=text):
                points = self.write("points", text)
                self.assert_refused(folder, error, "--traces-start", points)
                self.assertEqual(points.read_text(), text)

    def test_wrong_usage(self):
        folder = self.write_run(["", ""])
        for flags in ["-p ring", "--request-size 3", "--traces-extr 0", "--traces x", "absent-0"]:
            with self.subTest(flags=flags):
                self.tracegram("to-goal", *flags.split(), folder, status=2)
        self.tracegram("to-goal", "-o", f"{folder}/rank-1.txt", folder, status=2)

    def test_schedgen_spelling_and_the_summary(self):
        folder = self.write_run(["Barrier:W"] * 2)
        expected = self.tracegram("to-goal", folder)
        summary = "to-goal: 2 ranks, 10 operations (2 sends, 2 receives, 6 calcs)\n"
        self.assertEqual(expected.stderr, summary)
        self.tracegram("to-goal", "-p", "trace", "--traces", "rank-0.txt", cwd=folder)
        self.tracegram("to-goal", "--traces=rank-0.txt", "--filename", "other.goal", cwd=folder)
        self.assertEqual((folder / "schedule.goal").read_text(), expected.stdout)
        self.assertEqual((folder / "other.goal").read_text(), expected.stdout)

    def test_line_ends_do_not_matter(self):
        folder = self.write_run([])
        for path in (EXAMPLES / "mpi").glob("*.txt"):
            text = path.read_bytes().rstrip().replace(b"\n", b"\r\n")
            (folder / path.name).write_bytes(b"\xef\xbb\xbf" + text)
        expected = self.tracegram("to-goal", EXAMPLES / "mpi").stdout
        self.assertEqual(self.tracegram("to-goal", folder).stdout, expected)

    def test_threads_change_no_byte(self):
        def calls(rank):
            ring = [f"Irecv:8:4:B:{(rank - 1) % 3}:7:W:8", f"Send:8:4:B:{(rank + 1) % 3}:7:W"]
            return [*ring, "Test:8:0:0", "Barrier:W"] * 3000

        folder = str(self.write_run([calls(rank) for rank in range(3)]))
        results = [self.tracegram("to-goal", "--threads", n, folder) for n in ("1", "2", "7")]
        self.assertEqual(len({(each.raw, each.stderr) for each in results}), 1)
        self.assert_runs(parse(results[0].stdout))

    def test_4096_ranks_with_1024_descriptors(self):
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, limits[0]), limits[1]))
        ranks, _ = self.convert(["Bcast:8:4:B:5:W"] * 4096)
        self.assertEqual(sum(each.verb == "send" for rank in ranks for each in rank), 4095)
        self.assert_runs(ranks)


if __name__ == "__main__":
    unittest.main()

"""Errors, lifetimes, threads and signals; and the manual's examples."""

import gc
import os
import pickle
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow
import tracegram

from harness import EXAMPLES, ROOT, Case

LOG = (EXAMPLES / "hello_world.log").read_text()
BAD = "[0 - 7f] {3}{legion_spy}: Event Event 1 x\n"


class Errors(Case):
    def test_damage(self):
        path = self.write("in", LOG + BAD)
        printed = self.tracegram("dump", path, status=1).stderr.rstrip()
        for read in lambda: tracegram.read(path), tracegram.scan(path, "ProcKind").to_pandas:
            with self.assertRaises(tracegram.TraceError) as raised:
                read()
            error = pickle.loads(pickle.dumps(raised.exception))
            (only,) = error.diagnostics
            self.assertEqual(
                (str(error), str(only), only.line, only.file),
                (printed, printed, LOG.count("\n") + 1, str(path)),
            )
        with self.assertRaisesRegex(OSError, "expected a hex number"):
            pyarrow.table(tracegram.scan(path, "ProcKind"))

    def test_damage_as_a_warning(self):
        path = self.write("in", BAD + LOG)
        expected = len(self.records("--record=ProcKind", stdin=LOG))
        with self.assertWarnsRegex(tracegram.TraceWarning, "in:1:") as caught:
            self.assertEqual(len(tracegram.read(path, errors="warn")["ProcKind"]), expected)
        self.assertEqual(caught.filename, __file__)
        with self.assertWarnsRegex(tracegram.TraceWarning, "in:1:"):
            self.assertEqual(
                len(pyarrow.table(tracegram.scan(path, "ProcKind", errors="warn"))), expected
            )

    def test_a_skipped_directory_gets_a_warning(self):
        for name in "d/n0.log", "d/more/n1.log":
            self.write(name, LOG)
        with self.assertWarnsRegex(tracegram.TraceWarning, "more: note: skipped: a directory"):
            tracegram.read(self.dir / "d")

    def test_what_is_no_trace(self):
        for content in b"", b"\0" * 99, os.urandom(999):
            for function in tracegram.read, tracegram.scan, tracegram.expand:
                self.assertRaises(tracegram.TraceError, function, self.write("in", content))
        self.assertRaises(FileNotFoundError, tracegram.read, self.dir / "absent")

    def test_mistakes_have_the_message_of_the_command(self):
        path, grammar = EXAMPLES / "mpi", self.write("g.tg", "format g; record A { x:u65 }")
        for name, value in (
            ("record", "MPI_Snd"),
            ("where", "cont > 1"),
            ("fields", "x"),
            ("format", "gaol"),
            ("grammar", grammar),
        ):
            printed = self.tracegram("dump", f"--{name}={value}", path, status=2).stderr
            for function in tracegram.read, tracegram.scan:
                with self.subTest(name), self.assertRaises(ValueError) as raised:
                    function(path, **{name: value})
                self.assertIn(str(raised.exception), printed)
        self.assertRaises(ValueError, tracegram.expand, EXAMPLES / "solver.cali", "SELECT FROM (")
        for wrong in {"errors": "ignore"}, {"threads": 0}, {"where": "a\0b"}:
            self.assertRaises(ValueError, tracegram.read, path, **wrong)

    def test_the_eager_limit(self):
        path = EXAMPLES / "deadlock.goal"
        self.assertEqual([each.rule for each in tracegram.validate(path).diagnostics], ["deadlock"])
        self.assertTrue(tracegram.validate(path, strict=True, eager_limit=2**20).ok)
        self.assertRaises(ValueError, tracegram.validate, path, eager_limit=-1)

    def test_validate(self):
        report = tracegram.validate([self.write("in", LOG + BAD * 30)], max_errors=5)
        self.assertEqual(
            (report.ok, report.records, report.errors, report.warnings, len(report.diagnostics)),
            (False, len(self.records(stdin=LOG)), 30, 0, 5),
        )
        cut = self.write("cut", LOG.rstrip())
        self.assertEqual(
            [
                tracegram.validate(cut, **o).ok
                for o in ({}, {"strict": True}, {"strict": True, "allow": "unterminated-line"})
            ],
            [True, False, True],
        )


class Lifetimes(Case):
    def test_a_column_outlives_all_else(self):
        column = (
            pyarrow.table(tracegram.read(EXAMPLES / "mpi")["MPI_Bcast"])["comm"]
            .chunk(0)
            .field("size")
        )
        gc.collect()
        tracegram.read(EXAMPLES / "hello_world.log")
        self.assertEqual(column.to_pylist(), [6] * 18)

    def test_a_stream_that_is_dropped_half_read_frees_its_thread_and_its_file(self):
        path = self.write("in", BAD.replace("x", "2") * 400000)

        def held():
            return [len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd")]

        rows = tracegram.scan(path, "EventDependence", threads=3)
        pyarrow.table(rows)
        before = held()
        for _ in range(10):
            self.assertLess(
                len(pyarrow.RecordBatchReader.from_stream(rows).read_next_batch()), 100000
            )
        deadline = time.time() + 120
        while any(now > then for now, then in zip(held(), before, strict=True)):
            self.assertLess(time.time(), deadline)
            time.sleep(0.01)

    def test_a_scan_notices_that_its_file_is_another(self):
        rows = tracegram.scan(self.write("in", LOG))
        self.write("in", (EXAMPLES / "typed.goal").read_text())
        self.assertRaisesRegex(OSError, "have changed", pyarrow.table, rows)

    def test_a_scan_keeps_its_files_after_a_change_of_directory(self):
        self.write("a/t", LOG)
        self.write("b/t", LOG * 2)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir / "a")
        rows = tracegram.scan("t", "ProcKind")
        expected = pyarrow.table(rows)
        os.chdir("../b")
        self.assertEqual(pyarrow.table(pickle.loads(pickle.dumps(rows))), expected)

    def test_the_interpreter_may_exit_while_a_scan_is_read_ahead(self):
        self.write("in", BAD.replace("x", "2") * 400000)
        script = """if True:
            import duckdb, tracegram
            duckdb.sql("SET enable_progress_bar = false")  # a slow query would print it
            s = tracegram.scan(["in"] * 50)
            print(duckdb.sql("SELECT id2 FROM s LIMIT 1").fetchall())"""
        self.assertEqual(self.execute(sys.executable, "-c", script).stdout, "[(2,)]\n")

    def test_ctrl_c_passes_through_a_library_that_reads_a_scan(self):
        self.write("in", "num_ranks 1\nrank 0 {\n" + "a: calc 2\n" * 2000000 + "}\n")
        script = """if True:
            import os, signal, threading, pyarrow, tracegram
            reader = pyarrow.RecordBatchReader.from_stream(tracegram.scan(["in"] * 5000, where="label == 'b'"))
            try:
                threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
                print(reader.read_all())
            except KeyboardInterrupt:
                print("interrupted")"""
        self.assertEqual(self.execute(sys.executable, "-c", script).stdout, "interrupted\n")

    def test_threads_of_python(self):
        def count(_):
            rows = tracegram.scan(EXAMPLES / "mpi", "MPI_Bcast")  # noqa: F841
            return duckdb.connect().sql("SELECT sum(count) FROM rows").fetchone()[0]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(count, range(12))), [1800] * 12)

    def test_ctrl_c_ends_a_read_that_waits_and_other_threads_run_meanwhile(self):
        os.mkfifo(self.dir / "pipe")
        script = """if True:
            import os, signal, threading, tracegram
            def interrupt():
                writer = open("pipe", "w")
                os.kill(os.getpid(), signal.SIGINT)
                threading.Event().wait()
            threading.Thread(target=interrupt, daemon=True).start()
            try:
                tracegram.read("pipe")
            except KeyboardInterrupt:
                print("interrupted")"""
        self.assertEqual(self.execute(sys.executable, "-c", script).stdout, "interrupted\n")


class Manual(Case):
    def test_the_examples_print_what_is_shown(self):
        """A comment at the start of a line is what the code above it prints."""
        (self.dir / "examples").symlink_to(EXAMPLES)
        blocks = [
            text
            for page in ("README.md", "docs/python.md")
            for text in re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
        ]
        self.assertGreater(len(blocks), 4)
        for text in blocks:
            with self.subTest(text):
                printed = self.execute(
                    sys.executable,
                    self.write("example.py", text),
                    env={**os.environ, "MPLBACKEND": "Agg"},
                ).stdout
                self.assertEqual(
                    [line.rstrip() for line in printed.splitlines()],
                    re.findall(r"^# (.*)", text, re.M),
                )
        self.assertTrue(
            (self.dir / "profile.png").stat().st_size
            and (self.dir / "TaskInfo.parquet").stat().st_size
        )

"""tracegram-mpi gives the bytes, the diagnostics and the exit code of tracegram."""

import gzip
import os
import random
import re
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing

from check.ledgers import GRAMMAR, ledger
from mpi.schedules import trace
from query import test_names
from random_queries import aggregate, query, stream
from streams import AS_VALUE, INT, STRING, attribute, ctx, node

from harness import BUILD, EXAMPLES, TRACEGRAM, Case

LAUNCHER = os.environ.get("TRACEGRAM_MPIEXEC", "mpiexec")
IS_OPEN_MPI = b"Open" in subprocess.check_output([LAUNCHER, "--version"])
PROGRAM = BUILD / "tracegram-mpi"
SPY = (EXAMPLES / "partitioning.log").read_bytes()

# Open MPI: on this machine alone, and with no words of its own about an exit code.
os.environ.update(OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader", OMPI_MCA_orte_execute_quiet="1")
os.environ.update(OMPI_MCA_odls_base_sigkill_timeout="0", LSAN_OPTIONS="detect_leaks=0")
if os.geteuid() == 0:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


class Processes(Case):
    def launch(self, *words, status=None):
        result = self.execute(LAUNCHER, *["--oversubscribe"] * IS_OPEN_MPI, *words, status=status)
        # The launcher's own libevent says this now and then.
        result.stderr = re.sub(r"\[warn\] Epoll .*\n", "", result.stderr)
        return result

    def take_outputs(self):
        folder = self.dir / "out"
        found = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return found

    def compare(self, *words, counts=(3,), status=0):
        """Files that a job writes go to out/."""
        self.take_outputs()
        plain = self.tracegram(*words, status=status)
        files = self.take_outputs()
        for count in counts:
            with self.subTest(words=words, processes=count):
                found = self.launch("-n", count, PROGRAM, *words)
                self.assertEqual((found.stderr, found.status), (plain.stderr, plain.status))
                self.assertTrue(found.raw == plain.raw, found.stdout[:2000])
                self.assertTrue(self.take_outputs() == files)
        return plain


class Jobs(Processes):
    def test_more_files_than_processes_and_fewer(self):
        chance = random.Random(1)
        streams = [self.write(f"{i}.cali", stream(chance)) for i in range(5)]
        tree = "SELECT path,count(),sum(t),inclusive_sum(n) GROUP BY path FORMAT tree"
        for words in [
            ["stats", "--by=dest", "--fields=count", EXAMPLES / "mpi"],
            ["profile", "--to=jsonl", EXAMPLES / "otf2"],
            ["profile", "--tree", "-o", "out/a", EXAMPLES / "mpi", "--against", EXAMPLES / "mpi2"],
            ["validate", EXAMPLES / "mpi"],
            ["dump", "-o", "out/a", EXAMPLES / "mpi"],
            ["to-goal", "-o", "out/goal", EXAMPLES / "mpi"],
            ["expand", *streams],
            ["expand", "-q", tree, *streams],
        ]:
            self.compare(*words, counts=(1, 2, 3, 7))

    def test_messages_go_to_the_process_of_their_target(self):
        self.compare("dump", "--view=messages", EXAMPLES / "mpi2", counts=(5,))
        self.assertIn("load balance", self.compare("profile", EXAMPLES / "mpi").stdout)
        self.compare("stats", "--view=collectives", "--by=last", EXAMPLES / "otf2")
        for rank, calls in enumerate([["Send:8:1:B:2:1:W"], [], []]):
            self.write(f"run/{rank}.txt", trace(calls, rank, 3))
        self.assertIn("nobody receives", self.compare("validate", "run").stderr)

    def test_overlapping_waits_go_to_the_process_that_waits(self):
        waiter = ["Ibarrier:W:64", "Irecv:8:1:B:0:1:W:72", "Waitall:2:64:0"]
        late = [*["Wtime"] * 3, "Ibarrier:W:64", "Send:8:1:B:1:1:W", "Wait:64:0"]
        self.write("run/0.txt", trace(late, 0, 2))
        self.write("run/1.txt", trace(waiter, 1, 2).replace(":130", ":160").replace("133", "163"))
        self.assertIn("for: rank 0 (20.000 us)\n", self.compare("profile", "run").stdout)

    def test_summaries_go_to_sqlite(self):
        chance = random.Random(1)
        streams = [self.write(f"{i}.cali", stream(chance)) for i in range(5)]
        for table, words in [
            ("stats", ["stats", EXAMPLES / "mpi"]),
            ("snapshots", ["expand", "-q", "SELECT path,count() GROUP BY path", *streams]),
            ("snapshots", ["expand", "-G", *streams]),
        ]:
            self.compare(*words, "--to=sqlite", "-o", "out/a.db")
            self.launch("-n", 2, PROGRAM, *words, "--to=sqlite", "-o", "a.db", status=0)
            with closing(sqlite3.connect(self.dir / "a.db")) as database:
                first = database.execute(f"SELECT min(_row) FROM {table}").fetchall()
            self.assertEqual(first, [(1,)])

    def test_definitions_reach_every_process(self):
        text = test_names.large_log()[0]
        files = [self.write("0.log", text), self.write("1.log", "task 7 last 1\nuse 1\npair 1;\n")]
        files += ["--grammar", self.write("shop.tg", test_names.GRAMMAR)]
        self.compare("stats", "--by=task.name,task.tags[1]", *files)
        self.compare("dump", "--fields=task.name,task.tags", *files)
        self.compare("dump", "--fields=first.size", "--record=After", *files)
        self.compare("dump", "--each=a,b", *files, status=1)

    def test_formats_and_forms(self):
        names = "hello_world.log", "circuit.prof.gz", "ring.bin", "solver.cali", "deadlock.goal"
        mixed = [EXAMPLES / name for name in names]
        self.compare("stats", "--bucket=1s", *mixed)
        self.compare("dump", "--to=jsonl", *mixed)
        self.compare("validate", "--to=jsonl", "--strict", *mixed, status=1)
        self.compare("dump", "--to=native", EXAMPLES / "mpi")
        self.compare("dump", "--to=csv", "--record=MPI_Isend", EXAMPLES / "mpi")
        self.compare("dump", "--to=csv", "-o", "out/tables", EXAMPLES / "mpi", counts=(2, 7))
        self.compare("formats")
        self.compare("stats", "--help")

    def test_each_part_of_a_run_knows_that_its_ids_are_decimal(self):
        header = "[0 - 7f] {3}{legion_spy}: "
        spaces = "".join(f"{header}Index Space {n} 0\n" for n in range(60000))
        self.write("run/0.log", header + "Future Creation 2 7 1 0\n" + spaces)
        self.write("run/1.log", spaces)
        found = self.compare("dump", "--to=jsonl", "--fields=uid", "--where=uid==59999", "run")
        self.assertEqual((found.stdout.count("0xea5f"), found.stderr), (2, ""))

    def test_a_message_of_several_chunks(self):
        grammar = self.write("g.tg", 'format g; record R "r" { key:word }')
        paths = [
            self.write(name, "".join(f"r {name}{i:0>40000}\n" for i in range(500))) for name in "ab"
        ]
        words = "stats", "--grammar", grammar, "--by=key", "--sort=key", "--to=csv"
        self.compare(*words, *paths, counts=(2,))

    def test_no_control_reaches_the_launcher(self):
        grammar = self.write("g.tg", 'format g; record R "r" { text:rest }')
        plain = "r " + "\u00e9\u20ac" * 30 + "\t\u202e.\n"
        path = self.write("in", plain * 70_000 + "r \x1b[2J\u009b\n")
        for form in "native", "csv":
            words = "dump", "--grammar", grammar, "--to", form, path
            exact = self.tracegram(*words).raw
            escaped = exact.replace(b"\x1b[2J\xc2\x9b", rb"\x1b[2J\xc2\x9b")
            self.assertNotEqual(escaped, exact)
            for output in [], ["-o", "/dev/stdout"]:
                result = self.launch("-n", 2, PROGRAM, *words, *output, status=0)
                self.assertTrue(result.raw == escaped)
                self.assertIn("warning: wrote 3 control bytes as", result.stderr)
            self.compare(*words, "-o", "out/a", counts=(2,))
        self.compare("dump", "--grammar", grammar, "--to=jsonl", path, counts=(2,))
        binary = "dump", "--to=native", EXAMPLES / "ring.bin"
        self.assertIn("give -o FILE", self.launch("-n", 2, PROGRAM, *binary, status=2).stderr)

    def test_warnings_count_for_all_processes(self):
        grammar = self.write("g.tg", 'format g; record R "r" { text:rest }')
        paths = [self.write(name, b"r caf\xe9\n") for name in "abc"]
        plain = self.compare("dump", "--grammar", grammar, "--to=jsonl", *paths)
        self.assertIn("not UTF-8 in 3 strings", plain.stderr)

    def test_clock_offsets_reach_the_end_of_a_large_file(self):
        path = self.write("in", "# clockdiff: 7 s\n" + "MPI_Barrier:1:9,0,6:2\n" * 100_000)
        self.compare("stats", "--bucket=1us", path)
        self.compare("dump", "--to=native", path)

    def test_an_output_with_an_awkward_path(self):
        spy = EXAMPLES / "hello_world.log"
        for folder in "a:b", "long" * 60:
            (self.dir / folder).mkdir()
            self.launch("-n", 2, PROGRAM, "dump", "-o", f"{folder}/a", spy, spy, status=0)
            written = [path.read_bytes() for path in (self.dir / folder).iterdir()]
            self.assertEqual(written, [self.tracegram("dump", spy, spy).raw])

    def test_only_it_links_mpi(self):
        for program, links in (TRACEGRAM, False), (PROGRAM, True):
            self.assertEqual("libmpi" in self.execute("readelf", "-d", program).stdout, links)


class Parts(Processes):
    def test_a_large_file_is_cut_at_lines(self):
        lines = SPY.splitlines(True) * (2 * 10**6 // len(SPY))
        for index in range(7, len(lines), len(lines) // 40):
            lines[index] = lines[index].replace(b"spy}: ", b"spy}: \x1b")
        path = self.write("in", b"".join(lines).replace(b"\n", b"\r\n")[:-3])
        small = EXAMPLES / "hello_world.log"
        self.compare("stats", "--max-errors=0", small, path, small, counts=(2, 7), status=1)
        self.compare("dump", "--fields=line,offset", "--threads=2", path, counts=(2, 3), status=1)
        self.compare("validate", path, counts=(2, 7), status=1)

    def test_each_process_reads_only_its_part(self):
        path = self.write("in", SPY * (32 * 10**6 // len(SPY)))
        script = '"$0" validate --syntax-only "$1" >/dev/null; grep rchar /proc/$$/io'
        read = self.launch("-n", 4, "sh", "-c", script, PROGRAM, path, status=0).stdout.split()
        self.assertEqual(len(read), 8)
        self.assertLess(max(map(int, read[1::2])), 24 * 10**6)

    def test_what_the_start_of_a_file_says_holds_for_all_parts(self):
        prefixed = b"12: MPI_Wtime:1:2\n" * 100000
        words = "validate", "--format=liballprof", "--syntax-only"
        self.compare(*words, self.write("prefixed", prefixed), status=1)
        self.compare("dump", self.write("mostly-other", SPY + b"other output\n" * 100000))
        self.compare(
            "stats", self.write("long", SPY * 9 + b"x" * (40 << 20) + b"\n" + SPY), status=1
        )
        head = b"".join((EXAMPLES / "mpi/pmpi-trace-rank-0.txt").read_bytes().splitlines(True)[:2])
        self.compare("stats", self.write("no-record", head + b"# comment\n" * 150000), status=1)
        self.compare("stats", self.write("packed", gzip.compress(SPY * 20, 0)))


class Runs(Processes):
    def test_ids_across_files_and_parts(self):
        text = ledger(2, 50000)[0]
        middle = text.index("\n", len(text) // 5) + 1
        paths = self.write("b", text[middle:]), self.write("a", text[:middle])
        for scope, count in ("", 2), ("", 7), ("per file", 3):
            words = "validate", "--grammar", self.write("g.tg", GRAMMAR.replace("SCOPE", scope))
            self.compare(*words, "--max-errors=0", *paths, counts=(count,), status=1)
            self.compare(*words, "--allow=unopened", *reversed(paths), counts=(count,), status=1)

    def test_a_second_definition_that_arrives_before_the_first(self):
        lines = [f"open {i} n{i}\n" for i in range(100000, 200000)]
        paths = self.write("a", "".join(lines[:50000])), self.write("b", "".join(lines[49999:]))
        grammar = self.write("g.tg", GRAMMAR.replace("SCOPE", ""))
        self.compare("validate", "--grammar", grammar, *paths, counts=(2,), status=1)

    def test_undefined_ids_come_by_rule_and_then_by_place(self):
        lines = [line for line in SPY.splitlines(True) if b"Kind" not in line][::2]
        paths = [self.write(f"{i}.log", b"".join(lines[i::5])) for i in range(5)]
        said = self.compare("validate", "--max-errors=0", *paths, counts=(2, 7), status=1).stderr
        self.assertIn("[undefined-ispace]", said)
        self.assertIn("[undefined-op]", said)

    def test_directories(self):
        for number in range(7):
            shutil.copytree(EXAMPLES / "mpi", self.dir / f"runs/{number}")
            sorted((self.dir / f"runs/{number}").iterdir())[number % 6].unlink()
            self.write(f"runs/{number}/notes", "no trace")
        self.compare("validate", "--recursive", "runs", counts=(2, 7), status=1)
        self.compare("validate", "--recursive", "runs", EXAMPLES / "hello_world.log", status=1)


class Caliper(Processes):
    def test_random_queries(self):
        for seed in range(12):
            chance = random.Random(seed)
            paths = [self.write(f"{i}.cali", stream(chance)) for i in range(5)]
            words = ["-q", query(chance), "--aggregate", aggregate(chance)]
            self.compare("expand", *words, *["--with-globals"] * (seed % 3 == 0), *paths)
        self.compare("expand", "-G", *paths)
        self.compare("expand", "--to=jsonl", "-v", *paths)

    def test_a_name_is_missing_only_if_no_file_has_it(self):
        paths = [
            self.write(f"{name}.cali", attribute(20, name, INT) + ctx("attr=20,data=1"))
            for name in "abcd"
        ]
        for text in "SELECT a, d WHERE NOT c, NOT x", "SELECT sum(d), sum(x) WHERE NOT c":
            said = self.compare("expand", "-q", text, *paths, counts=(2, 4)).stderr
            self.assertEqual(re.findall("no attribute '(.*)'", said), ["x"])

    def test_earlier_files_decide_what_a_name_means_and_how_a_path_is_printed(self):
        path = node(40, 20, 1) + node(41, 21, 2, 40) + ctx("ref=41,attr=22,data=5")
        a, b = attribute(20, "a", INT), attribute(21, "b", INT)
        n, other_n = (attribute(22, "n", kind, AS_VALUE) for kind in (INT, STRING))
        texts = a + b + n, b + a + n, a + b + other_n, a + b + other_n
        paths = [self.write(f"{i}.cali", text + path) for i, text in enumerate(texts)]
        self.compare("expand", *paths, counts=(2, 4))
        self.compare(
            "expand", "-q", "SELECT sum(n) WHERE NOT a=x FORMAT cali", *paths, counts=(2, 4)
        )


class Schedules(Processes):
    def test_what_the_ranks_must_agree_on(self):
        tags = [2**31 - 1, -5, 0, 9]
        programs = [
            [
                f"Irecv:8:4:B:{(rank - 1) % 4}:{tags[rank - 1]}:W:8",
                f"Irecv:8:70000:B:{(rank - 1) % 4}:3:W:16",
                *[f"Send:8:4:B:{(rank + 1) % 4}:{tags[rank]}:W"] * (rank % 2),
                f"Send:8:4:B:{(rank + 1) % 4}:3:W",
                *[
                    "Cancel:8",
                    "Wait:8:0",
                    "Wait:16:0",
                    "Barrier:W",
                    "Isend:8:1:B:0:1:W:24",
                    "Barrier:W",
                ],
            ]
            for rank in range(4)
        ]
        for rank, calls in enumerate(programs):
            self.write(f"run/rank-{rank}.txt", trace(calls, rank, 4))
        said = self.compare("to-goal", "run", counts=(2, 3)).stderr
        for words in "2 cancelled operations", "eager limit", "never closed":
            self.assertIn(words, said)
        self.compare(
            "to-goal", "--traces-extr=3", "--traces-print=1", "run/rank-0.txt", "-o", "out/a"
        )
        self.compare("to-goal", "--traces-nops=1", "--traces-start=out/start", "run")
        self.compare("to-goal", "--strict", EXAMPLES / "mpi2")
        self.write("run/rank-2.txt", trace(["Send:8:4:B:9:0:W"], 2, 4))
        self.compare("to-goal", "run", "-o", "out/a", status=1)

    def write_long_run(self):
        for rank in range(4):
            self.write(f"long/rank-{rank}.txt", trace(["Alltoall:8:1:B:8:1:B:W"] * 20_000, rank, 4))

    def test_a_schedule_is_written_once(self):
        self.write_long_run()
        self.compare("to-goal", "--threads=2", "long", "-o", "out/a", counts=(3, 5))
        script = '"$0" to-goal long -o out/a; grep wchar /proc/$$/io'
        written = self.launch("-n", 4, "sh", "-c", script, PROGRAM, status=0).stdout.split()
        self.assertEqual(len(written), 8)
        self.assertLess(sum(map(int, written[1::2])), 1.4 * len(self.take_outputs()["a"]))

    def test_a_part_that_cannot_be_written_keeps_the_old_schedule(self):
        self.write_long_run()
        self.write("out/a", "old")
        words = PROGRAM, "to-goal", "long", "-o", "out/a"
        last = "sh", "-c", 'ulimit -f 32000; exec "$@"', "sh", *words
        result = self.launch("-n", 1, *words, ":", "-n", 1, *last, status=2)
        self.assertRegex(result.stderr, "cannot write .*out/a: File too large")
        self.assertEqual(self.take_outputs(), {"a": b"old"})


class Failures(Processes):
    def test_what_cannot_be_divided_is_refused_once(self):
        spy, cali = EXAMPLES / "hello_world.log", EXAMPLES / "solver.cali"
        with tarfile.open(self.dir / "in.tar", "w") as archive:
            archive.add(spy, "a.log")
        self.write("runs/a/0.log", SPY)
        for name, words in [
            ("the pipe <stdin>", ["stats", "-"]),
            ("the archive in.tar", ["stats", "in.tar"]),
            ("--follow", ["dump", "--follow", spy]),
            ("--limit", ["dump", "--limit=1", spy]),
            ("--to sqlite", ["dump", "--to=sqlite", "-o", "a", spy]),
            ("--to sqlite", ["expand", "--to=sqlite", "-o", "a", cali]),
            ("--to perfetto", ["dump", "--to=perfetto", spy]),
            ("FORMAT table without an aggregate", ["expand", "-t", cali]),
            ("a run that is named on .*", ["validate", "--recursive", spy, "runs", spy]),
            ("--list-attributes", ["expand", "--list-attributes", cali]),
        ]:
            result = self.launch("-n", 3, PROGRAM, *words, status=2)
            self.assertRegex(result.stderr, rf"\Atracegram: error: {name} cannot be divided.*\n\Z")
            self.assertEqual(result.stdout, "")

    def test_the_same_failures(self):
        spy = EXAMPLES / "hello_world.log"
        self.compare("dump", "-o", "out/a", spy, spy, "missing", status=2)
        self.compare("stats", spy, "missing", spy, status=2)
        self.compare("dump", "-o", "/dev/full", spy, spy, spy, status=2)
        self.compare("stats", "--by=nothing", spy, status=2)
        self.compare("stats", "--nothing", status=2)
        self.compare("stats", "--grammar", self.write("g.tg", "format"), spy, status=2)

    def test_a_failure_on_one_process_ends_all_and_keeps_the_old_output(self):
        path = self.write("in", SPY * (30 * 10**6 // len(SPY)))
        words = PROGRAM, "dump", "--to=native", "-o", "out/a", path
        for setting, cause in [
            ("export TMPDIR=missing", "cannot make a temporary file in missing"),
            ("ulimit -f 32000", "cannot write .*out/a: File too large"),
        ]:
            self.write("out/a", "old")
            last = "sh", "-c", f'{setting}; exec "$@"', "sh", *words
            result = self.launch("-n", 2, *words, ":", "-n", 1, *last, status=2)
            self.assertRegex(result.stderr, f"tracegram: error: {cause}")
            self.assertEqual(result.stderr.count("tracegram:"), 1)
            self.assertEqual(self.take_outputs(), {"a": b"old"})


class OtherDialect(Processes):
    def test_it_is_named_once(self):
        old = b"[0 - 7f3a]    0.050085 {3}{legion_spy}: Fill Operation 2 900 1\n"
        use = b"[1 - 7f3a]    0.050085 {3}{legion_spy}: Operation Index 2 0 900\n"
        paths = self.write("a.log", (SPY + old) * 200), self.write("b.log", use * 20_000)
        said = self.compare("validate", "--allow=duplicate-ispace", *paths, status=1).stderr
        self.assertEqual(said.count("before 24.03"), 1)
        self.assertNotIn("undefined-op", said)


class Documents(Processes):
    def test_json_is_divided_between_its_events(self):
        """Some events hold objects that look like events."""
        inner = ",".join(['{"ph":"i","ts":1}'] * 30)
        for gap, start, end in [
            (",", '{"schemaVersion":1,"traceEvents":[', '],"traceName":"t"}'),
            (",\n  ", "[", ",\n"),
            ("\n", "", "\n"),
        ]:
            events = [
                f'{{"ph":"X","ts":{i},"dur":1,"args":{{"k":{i % 5},"in":[{inner * (i % 9 == 0)}]}}}}'
                for i in range(20000)
            ]
            for bad in [19000, 5000]:
                events[bad] = '{"ph":"X","ts":[]}'
                self.write("t.json", start + gap.join(events) + end)
                self.compare("dump", "--fields=line,offset,ts,args.k", "t.json", status=1)
                self.compare("dump", "--to=native", "-o", "out/t.json", "t.json", status=1)

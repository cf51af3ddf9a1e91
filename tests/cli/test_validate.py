"""validate: the built-in grammars' rules, and how findings are shown."""

import json
import os

from harness import EXAMPLES, TRACEGRAM, Case, shown_on_terminal

SPY = "[0 - ab] {3}{legion_spy}: "
INIT, FINALIZE = "MPI_Init:-:1:2:10\n", "MPI_Finalize:99:-\n"
SEND = "MPI_Send:20:64:1:10,8,8:5:0:7,0,2:21\n"

PARTITION = SPY + "Index Partition 5 6 1 1 0 0\n"
REQUIREMENT = (
    SPY.replace("{", "{{").replace("}", "}}") + "Logical Requirement 0 0 {} {} 0 1 1 0 0 0\n"
)

RULES = [
    (f"{SPY}Processor Memory a b 1 1\n{SPY}Processor a 1\n", [(1, "error", "undefined-mem")]),
    (f"{SPY}Inline Task 0\n{SPY}Inline Task 5\n", [(2, "warning", "undefined-op")]),
    (f"{SPY}Field Space 1 0\n{SPY}Field Space 1 0\n", [(2, "warning", "duplicate-fspace")]),
    (f"{SPY}Index Space Expression 5 7\n" * 2 + f"{SPY}Index Space Name 5 made by a mapper\n", []),
    (f"{SPY}Index Space Expression 5 7\n{SPY}Index Space 5 0\n", []),
    (f"{SPY}Index Space 5 0\n" * 2, [(2, "warning", "duplicate-ispace")]),
    (f"{SPY}Index Space 5 0\n" + PARTITION * 2, []),
    (f"{SPY}Index Space 5 0\n" + PARTITION + REQUIREMENT.format(0, 6), []),
    (f"{SPY}Index Space 5 0\n" + REQUIREMENT.format(1, 5), []),
    (f"{SPY}Index Space 5 0\n" + REQUIREMENT.format(0, 5), [(2, "error", "undefined-ipart")]),
    (REQUIREMENT.format(1, 6), [(1, "error", "undefined-ispace")]),
    (f"{SPY}Task Variant 5 1 0 1 0 unnamed\n{SPY}Individual Task 0 5 2 x\n", []),
    (f"{SPY}Top Task 9 2 1 implicit\n{SPY}Individual Task 2 9 1 implicit\n", []),
    (f"{SPY}Individual Task 0 5 2 x\n", [(1, "warning", "undefined-task")]),
    (f"{SPY}Point Point 0 8\n{SPY}Inline Task 8\n", []),
    (f"{SPY}Point Point 7 8\n", [(1, "warning", "undefined-op")]),
    (f"{SPY}Task Processor 8 0\n{SPY}Inline Task 8\n", []),
    (INIT + "MPI_Wtime:11:12\n", [(2, "error", "no-finalize")]),
    ("MPI_Wtime:11:12\n" + FINALIZE, [(2, "error", "no-init")]),
    (INIT + "MPI_Barrier:11:7,2,2:12\n" + FINALIZE, [(2, "error", "comm-rank")]),
    (INIT + SEND + FINALIZE, [(2, "error", "peer-rank")]),
    (
        INIT + "MPI_Intercomm_create:11:7,0,2:0:7,0,2:0:0:8:12\n" + SEND + FINALIZE,
        [(3, "warning", "remote-peer-rank")],
    ),
    (
        INIT + "MPI_Reduce_scatter:11:1:2:3:4,5,6:10,8,8:3:7,0,2:12\n" + FINALIZE,
        [(2, "error", "list-length")],
    ),
    (
        INIT + "MPI_Wtime:9:8\n" + FINALIZE,
        [(2, "warning", "ends-before-start"), (2, "warning", "overlapping-calls")],
    ),
    (INIT + "MPI_Wtime:-:12\n" + FINALIZE, [(2, "error", None)]),
    ("rank 0 {\n}\n", [(1, "error", "num-ranks")]),
    ("num_ranks 2\nrank 0 {\n}\n", [(3, "error", "missing-rank")]),
    ("num_ranks 2\nrank 0 {}\nrank 0 {}\n", [(3, "error", "duplicate-rank")]),
    ("num_ranks 2\nrank 0 {\nrank 1 {\n}\n", [(3, "error", "unclosed-block")]),
    ("num_ranks 1\ncalc 1\nrank 0 {}\n", [(2, "error", "outside-block")]),
    (
        "num_ranks 2\nrank 0 {a: calc 1\n}\nrank 1 {b: calc 1\nb requires a\n}\n",
        [(5, "error", "undefined-label")],
    ),
    (
        "num_ranks 1\nrank 0 {\ncalc5\nl1: calc5\nl2 :send8bto0tag3\nrecv 8b from0 tag3\n}\n",
        [(3, "error", None)],
    ),
    ("num_ranks 1\nrank 0 {}", []),
    ("num_ranks 1\nrank 0 {} // end", [(2, "warning", "unterminated-line")]),
    (INIT + FINALIZE + "MPI_Barrier:100:7,0,1:101\n", [(3, "error", "after-finalize")]),
    (INIT + FINALIZE + "MPI_Finalized:100:7:101\nMPI_Get_version:102:7:8:103\n", []),
    (INIT + SEND.replace(":5:", ":-7:") + FINALIZE, [(2, "error", "peer-rank")]),
    (INIT + SEND.replace(":5:", ":-2:") + FINALIZE, []),
    (INIT + "MPI_Bcast:11:1:1:10,8,8:-1:7,0,2:12\n" + FINALIZE, [(2, "error", "peer-rank")]),
    ("__rec=node,id=20,attr=8,data=a,parent=3\n" * 2, [(2, "error", "duplicate-node")]),
    ("__rec=node,parent=3,new=1,data=a,attr=8,id=20\n", [(1, "warning", None)]),
    ("__rec=node,attr=8\n__rec=ctx,ref=1,ref=2\n", [(1, "error", None), (2, "error", None)]),
]


class Validate(Case):
    def findings(self, *arguments, **options):
        result = self.tracegram("validate", "--to", "jsonl", *arguments, **options)
        self.assertEqual(result.stderr, "")
        return [json.loads(line) for line in result.stdout.splitlines()]

    def test_rules(self):
        for text, expected in RULES:
            with self.subTest(text):
                status = int(any(severity == "error" for _, severity, _ in expected))
                found = self.findings("-", stdin=text, status=status)[:-1]
                self.assertEqual(
                    [(f["line"], f["severity"], f.get("rule")) for f in found], expected
                )

    def test_sound_traces_of_several_formats_pass_together(self):
        names = ["partitioning.log", "mpi", "typed.goal", "solver.cali", "ring.bin"]
        [summary] = self.findings(*[EXAMPLES / name for name in names])
        self.assertEqual((summary["files"], summary["errors"], summary["warnings"]), (10, 0, 0))

    def test_files_named_together_are_one_run(self):
        self.write("a", f"{SPY}Index Space Name 5 x\n{SPY}Field Space 1 0\n")
        self.write("b", f"\n{SPY}Index Space 5 0\n{SPY}Field Space 1 0\n")
        self.tracegram("validate", "a", status=1)
        [finding, _] = self.findings("a", "b")
        self.assertEqual((finding["file"], finding["line"]), ("b", 3))
        self.assertEqual((finding["note"]["file"], finding["note"]["line"]), ("a", 2))

    def test_indented_json_is_no_schedule(self):
        text = json.dumps([{"a": {"b": {"c": {"d": 1}}}}] * 3, indent=4)
        result = self.tracegram("dump", stdin=text, status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("JSON, but no known trace", result.stderr)

    def test_a_literal_that_names_its_field_is_said_once(self):
        result = self.tracegram("dump", stdin="num_ranks 1\nrank 0 {\nsend 8b to 0 x\n}", status=1)
        self.assertIn("expected 'tag', 'cpu', 'nic' or the end of the line", result.stderr)

    def test_a_missing_rank_is_named(self):
        files = [EXAMPLES / f"mpi/pmpi-trace-rank-{rank}.txt" for rank in (0, 1, 2, 4, 5)]
        [finding, _] = self.findings(*files)
        self.assertEqual(
            (finding["rule"], finding["hint"]),
            ("missing-trace", "by their names, none is of rank 3"),
        )
        self.assertEqual(len(self.findings(files[0])), 1)
        self.assertEqual(len(self.findings("--allow", "missing-trace", *files)), 1)

    def test_allow_and_strict(self):
        self.tracegram("validate", "--allow", "no-finalize", "-", stdin=INIT)
        self.tracegram("validate", "--syntax-only", "-", stdin=INIT)
        self.tracegram("validate", "--strict", "-", stdin=f"{SPY}Inline Task 5\n", status=1)
        self.assertIn(
            "did you mean 'no-finalize'?",
            self.tracegram("validate", "--allow", "no-finalise", "-", status=2).stderr,
        )

    def test_errors_past_the_limit_are_counted(self):
        for name in "ab":
            self.write(name, INIT + "MPI_Wtime:x\nMPI_Barrier:11:7,2,2:11\n" * 25 + FINALIZE)
        result = self.tracegram("validate", "a", "b", status=1)
        self.assertEqual(result.stderr.count(": error: "), 20)
        self.assertIn("80 more errors", result.stderr)
        self.assertEqual(result.stdout, "failed: 54 records in 2 files, 100 errors, 0 warnings\n")
        self.assertEqual(
            self.tracegram("validate", "--max-errors=0", "a", "b", status=1).stderr.count(
                ": error: "
            ),
            100,
        )

    def test_a_line_with_countless_warnings_gets_a_few(self):
        result = self.tracegram(
            "validate", "--max-errors=0", "-", stdin="\n__rec=ctx" + ",x=1" * 10**6 + "\n"
        )
        self.assertEqual(result.stderr.count("<stdin>:2:"), 8)
        self.assertIn("1000000 warnings", result.stdout)

    def test_many_files_report_in_order_at_any_thread_count(self):
        names = [
            self.write(f"rank{n}", INIT + "MPI_Wtime:1:2\n" * 3000 + "MPI_Wtime:x\n")
            for n in range(30)
        ]
        one, four = (
            self.tracegram("validate", "--syntax-only", "--threads", n, *names, status=1)
            for n in (1, 4)
        )
        self.assertEqual((one.stderr, one.stdout), (four.stderr, four.stdout))

    def test_a_trace_cannot_steer_the_terminal(self):
        path = self.write(
            "a\x1b[2J", (SPY + "Inline Task \x1b]0;x\x07\u009b\u202e\n").encode() + b"\xff"
        )
        shown = self.tracegram("validate", path, status=1).stderr
        self.assertTrue(shown.replace("\n", "").isprintable(), shown)
        self.assertIn(r"Inline Task \x1b]0;x\x07\xc2\x9b\xe2\x80\xae", shown)

    def test_colour_is_for_terminals(self):
        path = self.write("a", SPY + "Inline Task x\n")
        for refusal, coloured in [("", True), ("1", False)]:
            environment = {**os.environ, "TERM": "xterm", "NO_COLOR": refusal}
            shown = shown_on_terminal(
                [TRACEGRAM, "validate", path], ["stdout", "stderr"], check=False, env=environment
            )
            self.assertEqual(b"\x1b[1;31merror" in shown, coloured)

    def test_wrong_usage(self):
        for arguments, message in [
            ([], "usage: tracegram"),
            (["valdate"], "did you mean 'validate'?"),
            (["validate", "--strikt", "-"], "did you mean '--strict'?"),
            (["validate", "--threads", "0", "-"], "from 1 to"),
            (["validate", "--format", "gaol", "-"], "did you mean 'goal'?"),
            (["validate", "--to"], "needs a value"),
        ]:
            self.assertIn(message, self.tracegram(*arguments, status=2).stderr)
        self.assertIn("--syntax-only", self.tracegram("validate", "--help").stdout)
        self.assertRegex(self.tracegram("--version").stdout, r"^tracegram \d+\.\d+\.\d+\n$")

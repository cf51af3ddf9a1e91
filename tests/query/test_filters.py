"""--record, --where, --fields and --limit, against the same choice made in Python."""

import random

from harness import EXAMPLES, ROOT, Case

MPI, RING = EXAMPLES / "mpi", EXAMPLES / "ring.bin"
CALI, SPY = EXAMPLES / "solver.cali", EXAMPLES / "partitioning.log"
EDGES = ROOT / "tests/export/edges.bin"
JOBS = ("--grammar", ROOT / "tests/export/jobs.tg")

# A missing key makes the whole lambda false.
CONDITIONS = [
    (MPI, "count > 50 and dest == 3", lambda r: r["count"] > 50 and r["dest"] == 3),
    (MPI, "50 < count && !(dest != 3)", lambda r: r["count"] > 50 and r.get("dest", 3) == 3),
    (MPI, "comm.rank >= comm.size - 1", lambda r: r["comm"]["rank"] == 5),
    (MPI, "count * datatype.size == 512", lambda r: r["count"] * r["datatype"]["size"] == 512),
    (MPI, "count / 2 == 2.5", lambda r: r["count"] == 5),
    (MPI, "count == 1 + 2 * 2", lambda r: r["count"] == 5),
    (MPI, "count == 10 - 3 - 2", lambda r: r["count"] == 5),
    (MPI, "-source == 1", lambda r: r["source"] == -1),
    (MPI, "source <= -1", lambda r: r["source"] == -1),
    (MPI, "tend - tstart > 1e2", lambda r: r["tend"] - r["tstart"] > 100),
    (MPI, "not has(tstart)", lambda r: "tstart" not in r),
    (MPI, "dest != 3", lambda r: r["dest"] != 3),
    (MPI, "not dest == 3", lambda r: r.get("dest") != 3),
    (MPI, "root == 2 or tag == 7 and count == 0", lambda r: r["root"] == 2),
    (MPI, "record == MPI_Wait", lambda r: r["record"] == "MPI_Wait"),
    (MPI, "record ~ 'MPI_?send'", lambda r: r["record"][5:] == "send"),
    (SPY, "pid == 0x1D00000000000001", lambda r: r["pid"] == "0x1d00000000000001"),
    (SPY, "rect.hi > 100", lambda r: max(r["rect"]["hi"]) > 100),
    (RING, 'name ~ "*node?::*r"', lambda r: r["name"].endswith("rx_buffer")),
    (RING, 'name >= "top::node7"', lambda r: r["name"] >= "top::node7"),
    (CALI, "count(attr) > 2", lambda r: r["record"] != "Node" and len(r["attr"]) > 2),
    (
        CALI,
        "'main' == data",
        lambda r: "main" in (r["data"] if r["record"] != "Node" else [r["data"]]),
    ),
    (EDGES, "level <= info", lambda r: r["level"] != "trace"),
    (EDGES, "'trace' == level", lambda r: r["level"] == "trace"),
    (EDGES, r"message ~ '\"?\"\t\\ ?\n\x01'", lambda r: r["level"] == "trace"),
    (EDGES, "id == 18446744073709551615", lambda r: r["id"] == 2**64 - 1),
    (EDGES, "id > -1 and id + 1 > 18446744073709551615", lambda r: r["id"] == 2**64 - 1),
    (EDGES, "id * id * id > 1e57", lambda r: r["id"] == 2**64 - 1),
    (EDGES, "id < 18446744073709551616.0 and has(entered)", lambda r: "entered" in r),
    (EDGES, "value != 0.1", lambda r: r["value"] != 0.1),
    (EDGES, "value > 18446744073709551615", lambda r: float(r["value"]) > 2**64),
    (EDGES, "value != value", lambda r: r["value"] == "nan"),
    (EDGES, "value >= 0 or value < 0", lambda r: r["value"] != "nan"),
]

# The option, its value with ^ where the caret belongs, and the message.
MISTAKES = [
    ("--where", "^cuont > 1", "unknown field 'cuont'; did you mean 'count'?"),
    ("--where", "tag == 1 or ^comm.sise > 1", "did you mean 'comm.size'?"),
    ("--where", "^zzzzzz > 1", "unknown field 'zzzzzz'"),
    ("--where", "count ^> 'a'", "cannot compare a number with a string"),
    ("--where", "origin_datatype ^== 1", "such as 'origin_datatype.id'"),
    ("--where", "dest ^== root", "no record type has all the fields"),
    ("--where", "count ^~ 'a*'", "'~' takes a string"),
    ("--where", "count ^+ 'a' > 1", "'+' takes a number, not a string"),
    ("--where", "^count(tag) > 1", "'count' takes a list, not a number"),
    ("--where", "^count", "expected a condition, found a number"),
    ("--where", "1 ^< count < 9", "expected a value, found a condition"),
    ("--where", "record == ^MPI_Sned", "did you mean 'MPI_Send'?"),
    ("--where", "count ^= 1", "did you mean '=='?"),
    ("--where", "count > ^", "expected a field or a value, found the end"),
    ("--where", "(count > 1^", "expected an operator or ')'"),
    ("--where", "count > 1 ^tag", "expected an operator such as"),
    ("--where", "has(^1)", "expected a field, found '1'"),
    ("--where", "^len(tag) > 1", "unknown function"),
    ("--where", "count > ^1k", "expected a number"),
    ("--where", "count > ^18446744073709551616", "does not fit in 64 bits"),
    ("--where", "record ~ ^'MPI", "no closing quote"),
    ("--where", r"record ~ 'a^\q'", "expected one of"),
    ("--where", "count ^# 1", "no meaning"),
    ("--where", "(" * 64 + "^(count > 1" + ")" * 65, "nested more than 64 deep"),
    ("--record", "MPI_Send,^MPI_Rcev", "did you mean 'MPI_Recv'?"),
    ("--record", "^Foo*", "no record type of liballprof matches 'Foo*'"),
    ("--record", "^Unknown", "--unknown keep"),
    ("--record", "MPI_Send,^", "expected a name"),
    ("--fields", "tstart, ^tned", "did you mean 'tend'?"),
    ("--fields", "^count.x", "unknown field 'count.x'"),
]


def meets(condition, record):
    try:
        return condition(record)
    except KeyError:
        return False


class Filters(Case):
    def test_conditions(self):
        for path, text, condition in CONDITIONS:
            with self.subTest(text):
                every = self.records(path)
                expected = [record for record in every if meets(condition, record)]
                self.assertTrue(0 < len(expected) < len(every))
                self.assertEqual(self.records("--where", text, path), expected)

    def test_random_logic(self):
        pick = random.Random(1)

        def condition(depth):
            if not depth:
                name = pick.choice(["count", "dest", "tag", "root", "tstart"])
                test = f"{pick.choice(['<', '<=', '==', '!=', '>', '>='])} {pick.randrange(9)}"
                return f"{name} {test}", f"({name!r} in r and r[{name!r}] {test})"
            shape = pick.choice(["{} and {}", "{} or {}", "not {} or {}", "not ({} and {})"])
            return tuple(map(shape.format, condition(depth - 1), condition(depth - 1)))

        every = self.records(MPI)
        for _ in range(20):
            text, python = condition(3)
            expected = eval(f"[r for r in every if {python}]", {"every": every})
            self.assertEqual(self.records("--where", text, MPI), expected, text)

    def test_the_ends_of_each_integer_type(self):
        ends = {
            "select": (0, 2**64 - 1),
            "Select": (-128, 127),
            "nest.pair.a": (-(2**31), 2**31 - 1),
            "nest.pair.b": (0, 65535),
        }
        rows = list(
            zip(*[(low, low + 1, 7, high - 1, high) for low, high in ends.values()], strict=True)
        )
        path = self.write(
            "jobs", "".join("order {} {} {},{};1 idle 0\n".format(*row) for row in rows)
        )
        for column, (name, (low, high)) in enumerate(ends.items()):
            for constant in low - 1, low, 7, high, min(high + 1, 2**64 - 1):
                for sign in "<", "<=", "==", "!=", ">", ">=":
                    text = f"{name} {sign} {constant}"
                    found = self.records(*JOBS, "--where", text, path)
                    expected = [row[0] for row in rows if eval(f"{row[column]} {sign} {constant}")]
                    self.assertEqual([record["select"] for record in found], expected, text)

    def test_bools_and_absent_structs(self):
        path = self.write("jobs", "loud 1\nloud 2 1,2;0\nloud 3 0,0;1\n")
        answers = {
            "nest.flag": [3],
            "nest.flag == false": [2],
            "not nest.flag": [1, 2],
            "nest.pair.a == 0": [3],
            "has(nest.pair)": [2, 3],
        }
        for text, groups in answers.items():
            found = self.records(*JOBS, "--where", text, path)
            self.assertEqual([record["group"] for record in found], groups, text)

    def test_mistakes_get_a_caret(self):
        for option, marked, message in MISTAKES:
            with self.subTest(marked):
                text, column = marked.replace("^", ""), marked.index("^")
                result = self.tracegram("dump", option, text, MPI, status=2)
                headline, source, caret = result.stderr.splitlines()
                self.assertIn(f"{option}:1:{column + 1}: error: ", headline)
                self.assertIn(message, headline)
                self.assertEqual(caret.index("^") - source.index(text), column)
                self.assertEqual(result.stdout, "")

    def test_names_are_checked_against_the_chosen_types(self):
        for name, message in ("dest", "no chosen record type has"), ("rank", "'comm.rank'?"):
            result = self.tracegram(
                "stats", "--record=MPI_Barrier", f"--where={name}==1", MPI, status=2
            )
            self.assertIn(message, result.stderr)

    def test_a_condition_that_nothing_can_meet_is_pointed_out(self):
        result = self.tracegram("dump", "--where", "dest == 1 and root == 1", MPI)
        self.assertIn("warning: no record type can meet", result.stderr)

    def test_size_limit(self):
        self.assertTrue(self.records("--where", "not " * 2044 + "id == 2", RING))
        self.assertTrue(self.records("--where", " or ".join(["id == 2"] * 512), RING))
        result = self.tracegram("dump", "--where=" + "-" * 100_000 + "1 == 1", RING, status=2)
        self.assertIn("more than 2048", result.stderr)

    def test_options_add_up(self):
        args = "--record=MPI_I*", "--record=MPI_Recv, MPI_Wait", "--where=tag>2", "--where=tag<8"
        expected = [
            r
            for r in self.records(MPI)
            if r["record"].startswith(("MPI_I", "MPI_Recv")) and 2 < r.get("tag", 0) < 8
        ]
        self.assertTrue(expected)
        self.assertEqual(self.records(*args, MPI), expected)

    def test_a_name_needs_only_one_of_several_formats(self):
        args = "--where", "has(lane) or dest == 3"
        self.assertEqual(
            self.records(*args, "-", MPI, stdin=RING.read_bytes()),
            self.records("--record=BeginActivity", RING) + self.records("--where=dest==3", MPI),
        )

    def test_fields(self):
        path = self.write("mpi", "MPI_Barrier:1:9,0,6:2\n")
        lines = {
            "comm.size,tstart,comm.id": "MPI_Barrier comm={size=6 id=9} tstart=1.0\n",
            "comm.size,comm,comm.rank": "MPI_Barrier comm={id=9 rank=0 size=6}\n",
            "tend,record,tend,count": "MPI_Barrier tend=2.0\n",
            "count": "MPI_Barrier\n",
        }
        for fields, line in lines.items():
            result = self.tracegram("dump", "--fields", fields, "--where", "tstart == 1", path)
            self.assertEqual(result.stdout, line)

    def test_limit_counts_chosen_records_across_files(self):
        every = self.records("--record", "MPI_I*", MPI)
        for limit in 0, 1, 20, len(every), len(every) + 1:
            self.assertEqual(
                self.records("--record=MPI_I*", f"--limit={limit}", MPI), every[:limit]
            )

    def test_limit_reads_no_further(self):
        path = self.write("goal", "num_ranks 1\nrank 0 {\noops\n}\n")
        self.assertEqual(self.tracegram("dump", "--limit", "2", path, "missing").stderr, "")
        self.assertIn(":3:", self.tracegram("dump", "--limit", "3", path, status=1).stderr)

"""Lines whose meaning depends on earlier ones, and records that go on over indented lines."""

from collections import Counter

from harness import EXAMPLES, ROOT, Case

STACKS = f"--grammar={ROOT}/tests/grammars/stacks.tg"
CALLGRIND = f"--grammar={EXAMPLES}/callgrind.tg"
SAMPLE = "a 1 0.5: 9 cycles:\n"
FRAME = "\t 1f main (/bin/a)\n"


class Context(Case):
    def test_a_cost_carries_its_file_and_function(self):
        text = (EXAMPLES / "callgrind.out").read_text()
        own = Counter()
        for cost in self.records(CALLGRIND, "--record=Cost", "--where=not has(calls)", stdin=text):
            own[cost["file"], cost["function"]] += cost["costs"][0]
        self.assertEqual(own["/src/sum.c", "square"], 70)
        self.assertIn(f"totals: {own.total()}\n", text)
        back = self.tracegram("dump", CALLGRIND, "--to=native", "--record=Cost", stdin=text).raw
        self.assertEqual(*(self.records(CALLGRIND, "--record=Cost", stdin=t) for t in (text, back)))

    def test_values_outlive_their_chunk(self):
        text = "".join(f"fn=({n}) f{n}\n" + "1 2\n" * 70000 for n in range(3)) + "fn=(0)\n1 2\n"
        for threads in 1, 3:
            costs = self.records(
                CALLGRIND, f"--threads={threads}", "--record=Cost", self.write("in", text)
            )
            self.assertEqual(
                Counter(each["function"] for each in costs), {"f0": 70001, "f1": 70000, "f2": 70000}
            )

    def test_an_id_that_has_no_name(self):
        result = self.tracegram("dump", CALLGRIND, stdin="fl=(1) a.c\nfn=(1)\n", status=1)
        self.assertIn("2:7: error: Function: expected a text", result.stderr)

    def test_a_refused_record_unsets_its_values(self):
        text = f"fn=(1) a\n1 2\nfn=(9)\n1 3\nfn=(1)\ncalls=1 1\n1 {2**64}\n1 4\n"
        costs = self.records(CALLGRIND, "--record=Cost", stdin=text, status=1)
        found = [(each.get("function"), each.get("calls"), each["costs"]) for each in costs]
        self.assertEqual(found, [("a", None, [2]), (None, None, [3]), ("a", None, [4])])

    def test_counts_and_variants(self):
        self.write(
            "g.tg",
            """format g; record Grid "grid" { dims:u8 sets }
            record Node "node" { at:i8[dims]  when dims > 2 { layer:u8 } }""",
        )
        result = self.tracegram(
            "dump",
            "--grammar=g.tg",
            stdin="node 1\ngrid 1\nnode 1\ngrid 3\nnode 1 2 3 4\nnode 1 2 3\n",
            status=1,
        )
        self.assertEqual(
            result.stdout, "Grid dims=1\nNode at=[1]\nGrid dims=3\nNode at=[1,2,3] layer=4\n"
        )
        self.assertIn("1:5: error: Node: expected an earlier value of 'dims'", result.stderr)
        self.assertIn("for 'layer'", result.stderr)

    def test_a_check_picks_the_branch(self):
        self.write(
            "g.tg",
            """format g; separator ""; line start:u32 "-" FIELDS end:u32;
            enum Mark { one = "1" } record Span { late?:Mark } check end >= start;""",
        )
        result = self.tracegram("dump", "--grammar=g.tg", stdin="10-150\n100-150\n9-8\n", status=1)
        self.assertEqual(result.stdout, "Span start=10 late=one end=50\nSpan start=100 end=150\n")
        self.assertIn("3:4: error: Span: expected values that pass its check", result.stderr)

    def test_pairs_carry_too(self):
        self.write(
            "g.tg",
            'format g; encoding pairs; record G "g" { s:u8 sets } record N "n" { s:u8 carried  v:u8 }',
        )
        self.assertEqual(
            self.records("--grammar=g.tg", stdin="g s=4\nn v=1\n")[1],
            {"record": "N", "s": 4, "v": 1},
        )


class Indents(Case):
    def test_a_record_owns_its_lines_wherever_a_chunk_ends(self):
        counts = [n % 7 for n in range(20000)] + [20000, 1]
        path = self.write("in", "".join(SAMPLE + FRAME * count for count in counts).rstrip())
        self.write(
            "back", self.tracegram("dump", STACKS, "--to=native", path).raw.replace(b"\n", b"\r\n")
        )
        for name, threads in ("in", 1), ("in", 3), ("back", 2):
            found = self.records(STACKS, f"--threads={threads}", name)
            self.assertEqual([len(each["frames"]) for each in found], counts)
        self.assertEqual(
            found[1]["frames"], [{"address": "0x1f", "symbol": "main", "object": "/bin/a"}]
        )

    def test_a_bad_line_spoils_its_record_once(self):
        text = SAMPLE + FRAME + SAMPLE + FRAME + "\t xx\n" + FRAME + SAMPLE + "bad\n"
        result = self.tracegram("validate", STACKS, stdin=text, status=1)
        self.assertIn(
            "<stdin>:5:3: error: Sample: expected a hex number for 'frames.address'", result.stderr
        )
        self.assertIn("<stdin>:8:", result.stderr)
        self.assertIn("2 records in 1 file, 2 errors", result.stdout)

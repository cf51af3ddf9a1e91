"""Damaged streams, as `expand` and `validate` see them."""

import re

from streams import COUNT, NEXT_LINE, REGION, SECRET, TREE, ctx, node

from harness import EXAMPLES, Case

# The damage, expand's first message, the line of it from 0, and validate's rule.
DAMAGE = [
    (ctx("ref=99"), "node 99 is not defined above", 0, "undefined-node"),
    (ctx("ref=99") + node(99, REGION, "x"), "node 99 is not defined above", 0, "undefined-node"),
    (ctx("attr=22=22,data=1"), "attr has 2 ids, but data has 1 value", 0, "list-length"),
    (ctx("data=1"), "attr has 0 ids, but data has 1 value", 0, "list-length"),
    (
        ctx("ref=40,attr=22,data=1x"),
        "unsigned 64-bit integer for 'count', found '1x'",
        0,
        "value-type",
    ),
    (ctx("attr=22=22,data=-=1"), "for 'count', found '-'", 0, "value-type"),
    (ctx("attr=23=23,data=1.5=1.5s"), "for 'time', found '1.5s'", 0, "value-type"),
    (ctx("attr=25,data=maybe"), "expected true or false for 'ok'", 0, "value-type"),
    (ctx("attr=99,data=1"), "node 99 is not defined", 0, "undefined-attribute"),
    (ctx("attr=40,data=1"), "node 40 is not one", 0, "undefined-attribute"),
    ("__rec=globals,attr=22,data=-1\n", "for 'count', found '-1'", 0, "value-type"),
    (node(50, REGION, "x", 50), "node 50 is its own parent", 0, "undefined-node"),
    (
        node(50, REGION, "x", 51) + node(51, REGION, "y", 50) + ctx("ref=51"),
        "the parent, node 51,",
        0,
        "undefined-node",
    ),
    (
        node(50, COUNT, "x") + node(51, REGION, "y", 50) + ctx("ref=51"),
        "found 'x'",
        0,
        "value-type",
    ),
    (node(50, 9, "float"), "expected the name of a type", 0, "value-type"),
    (node(50, 8, "bare") + ctx("attr=50,data=1"), "'bare' has no type", 1, "value-type"),
    (node(50, 40, "x"), "node 40 is not one", 0, "undefined-attribute"),
    (node(50, 3, "x"), "node 3 is not one", 0, "undefined-attribute"),
    (
        node(50, 99, "x") + node(51, REGION, "y", 50),
        "node 99 is not defined",
        0,
        "undefined-attribute",
    ),
    (
        node(50, 99, "x") + ctx("ref=50") + node(99, 8, "late", 3),
        "node 99 is not defined",
        0,
        "undefined-attribute",
    ),
    (node(50, 99, "x") + node(99, 8, "late", 1), "for 'late', found 'x'", 0, "value-type"),
    (node(50, 50, "x"), "node 50 depends on itself", 0, "undefined-attribute"),
    (
        node(50, 51, "x", 3) + node(51, 8, "y", 50),
        "node 50 depends on itself",
        0,
        "undefined-attribute",
    ),
    (node(40, REGION, "other"), "node 40 is defined twice", 0, "duplicate-node"),
]


class Damage(Case):
    def test_expand_names_the_line_and_prints_the_rest(self):
        for damage, message, line, _ in DAMAGE:
            path = self.write("a.cali", TREE + ctx("ref=40") + damage + ctx("ref=40"))
            for flags, rows in [
                ([], "region=main\n" * 2),
                (["-s", "region", "--print-attributes=region"], "region=main\n" * 2),
                (["--to", "jsonl"], '{"region":"main"}\n' * 2),
                (["--to", "csv"], "region\r\nmain\r\nmain\r\n"),
            ]:
                with self.subTest(damage=damage, flags=flags):
                    result = self.tracegram("expand", *flags, path, status=1)
                    self.assertEqual(result.raw.decode(), rows)
                    first = result.stderr.splitlines()[0]
                    self.assertIn(f"a.cali:{NEXT_LINE + 1 + line}:", first)
                    self.assertIn(message, first)

    def test_validate_reports_each_fault_once(self):
        for damage, _, line, rule in DAMAGE:
            with self.subTest(damage):
                path = self.write("a.cali", TREE + damage)
                stderr = self.tracegram("validate", path, status=1).stderr
                found = re.findall(r"a\.cali:(\d+):.* error: .*\[(.*)\]", stderr)
                self.assertEqual(found, [(str(NEXT_LINE + line), rule)])
                self.tracegram("validate", "--allow", rule, path)

    def test_each_lost_snapshot_is_named(self):
        path = self.write("a.cali", TREE + node(50, COUNT, "x") + ctx("ref=50", "ref=40=50"))
        stderr = self.tracegram("expand", path, status=1).stderr
        lines = re.findall(r"a\.cali:(\d+):\d+: error", stderr)
        self.assertEqual(lines, [str(NEXT_LINE + i) for i in range(3)])

    def test_caret_is_at_the_value(self):
        path = self.write("a.cali", TREE + ctx("attr=22=22,data=1=\x1b"))
        stderr = self.tracegram("expand", path, status=1).stderr
        self.assertIn(f"a.cali:{NEXT_LINE}:29: error:", stderr)
        self.assertNotIn("\x1b", stderr)

    def test_what_is_no_damage(self):
        late = node(50, 99, "1") + node(99, 8, "late", 1) + ctx("ref=50")
        self.tracegram("validate", self.write("a.cali", TREE + late + node(51, SECRET, "unread")))
        self.tracegram("validate", EXAMPLES / "solver.cali")
        twice = self.write("twice.cali", (TREE + ctx("ref=40")) * 2)
        self.assertEqual(self.tracegram("expand", twice).stdout, "region=main\n" * 2)

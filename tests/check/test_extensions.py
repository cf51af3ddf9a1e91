"""The checks that are written in C follow `extends`, whatever an extension does to the structs."""

import re
import shutil

from harness import EXAMPLES, ROOT, Case

CYCLE = "num_ranks 1\nrank 0 {\na: calc 1\nb: send 1b to 0\na requires b\nb requires a\n}\n"


def declaration(grammar, record):
    text = (ROOT / f"grammars/{grammar}.tg").read_text()
    return re.search(rf"^record {record} .*?\}}$", text, re.M | re.S).group()


class Extensions(Case):
    def rules(self, *arguments, status=1):
        result = self.tracegram("validate", *arguments, status=status)
        return [line for line in result.stderr.splitlines() if re.search(r"\[[a-z-]+\]$", line)]

    def test_goal_through_two_extensions_that_move_and_widen_fields(self):
        self.write(
            "middle.tg",
            "format middle extends goal;\n"
            'override record Send { (label:Label defines ": ")? "send " size:u64 "b " '
            '("via " via:u8[3] by ",")? " to " to:u64 }',
        )
        self.write("last.tg", 'format last extends "middle.tg"; record Mark { "mark " n:u8 }')
        self.write("plain", CYCLE)
        expected = self.rules("plain")
        self.assertEqual(len(expected), 2)
        self.write("plain", CYCLE.replace("1b to", "1b via 1,2,3 to"))
        self.assertEqual(self.rules("--grammar=last.tg", "plain"), expected)
        self.assertEqual(
            self.rules("--grammar=last.tg", "--allow=dependency-cycle", "plain", status=0),
            expected[1:],
        )

    def test_a_check_that_cannot_follow_says_so(self):
        self.write(
            "g.tg",
            "format named extends goal;\n"
            'override record Send { (label:Label defines ":")? "send" size:u64 "b to " to:f64 }',
        )
        result = self.tracegram("validate", "--grammar=g.tg", self.write("t", CYCLE))
        self.assertIn("no Send.to like that of the built-in goal", result.stderr)
        self.assertIn("not checked: dependency-cycle, unpaired-receive", result.stderr)

    def test_a_new_record_may_be_the_missing_partner_and_still_be_in_a_cycle(self):
        self.write(
            "g.tg",
            'format more extends goal; record Ssend { (label:Label defines ": ")? "ssend" }',
        )
        sound = "num_ranks 1\nrank 0 {\na: ssend\nb: recv 1b from 0\nb requires a\n"
        result = self.tracegram("validate", "--strict", "--grammar=g.tg", stdin=sound + "}\n")
        self.assertIn("note: the checks of goal do not know Ssend", result.stderr)
        [finding] = self.rules("--grammar=g.tg", self.write("t", sound + "a requires b\n}\n"))
        self.assertIn("[dependency-cycle]", finding)

    def test_caliper(self):
        self.write("g.tg", 'format more extends caliper; record Note "__rec=note" { n:u8 }')
        self.write("t", "__rec=node,id=20,attr=8,data=x\n__rec=ctx,attr=1,data=5\n")
        expected = self.rules("--format=caliper", "t")
        self.assertIn("[undefined-attribute]", "".join(expected))
        self.assertEqual(self.rules("--grammar=g.tg", "t"), expected)
        faulty = (self.dir / "t").read_text()
        self.write("t", faulty + "__rec=note,n=1\n")
        self.assertEqual(self.rules("--grammar=g.tg", "t"), expected)
        self.write("t", "__rec=note,n=1\n" + faulty)
        self.assertEqual(self.rules("--grammar=g.tg", "t", status=0), [])

    def test_liballprof(self):
        send = declaration("liballprof", "MPI_Send").replace("}", "extra?:u8 }")
        self.write("g.tg", f"format more extends liballprof; override {send}")
        shutil.copytree(EXAMPLES / "mpi", self.dir / "run")
        self.assertEqual(self.rules("--grammar=g.tg", "run", status=0), [])
        first = self.dir / "run/pmpi-trace-rank-0.txt"
        first.write_text(re.sub(r"MPI_Bcast.*\n", "", first.read_text(), count=1))
        expected = self.rules("run", status=None)
        self.assertIn("[unmatched-collectives]", "".join(expected))
        self.assertEqual(self.rules("--grammar=g.tg", "run", status=None), expected)

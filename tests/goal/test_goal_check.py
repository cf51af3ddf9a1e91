"""The rules of GOAL that are not in its grammar: cycles, and messages with no partner."""

import json
import random
import re
import unittest

from harness import EXAMPLES, Case

CYCLE, RECEIVE, SEND = "dependency-cycle", "unpaired-receive", "unpaired-send"
CALCS = "a: calc 1; b: calc 1; c: calc 1"
LONG = "a_label_of_many_bytes"

# The blocks, and each finding's rule and line. The first statement is on line 3.
CASES = [
    ([f"{CALCS}; a requires b; b requires c; a irequires c"], []),
    ([f"{CALCS}; a requires b; b irequires c; c requires a"], [(CYCLE, 8)]),
    (["a: calc 1; a requires a"], [(CYCLE, 4)]),
    (["a: calc 1; b: calc 1; b requires a; calc 1; a requires b"], [(CYCLE, 5)]),
    (
        [f"{LONG}1: calc 1; {LONG}2: calc 1; {LONG}1 requires {LONG}2; {LONG}2 requires {LONG}1"],
        [(CYCLE, 6)],
    ),
    ([f"{CALCS}; a requires b", f"{CALCS}; b requires a"], []),
    (["send 1b to 1", "recv 9b from 0 tag 0"], []),
    (["send 1b to 1 tag 1", "recv 1b from 0 tag 2"], [(SEND, 3), (RECEIVE, 6)]),
    (["send 1b to 1", "recv 1b from 0; recv 1b from 0"], [(RECEIVE, 7)]),
    (["send 1b to 1 tag 18446744073172680711", "recv 1b from 0 tag 3758096391"], []),
    (["send 1b to 1 tag 5", "recv 1b from 0 tag 4294967295"], []),
    (["send 1b to 1 tag -1", "recv 1b from 0 tag 5"], []),
    (["send 1b to 0", "recv 1b from -1 tag -1"], [(SEND, 3), (RECEIVE, 6)]),
    # A greedy pairing gives the first send to the first receive, and so does the run.
    (
        ["send 1b to 1 tag 1; send 1b to 1 tag 2", "recv 1b from 0 tag -1; recv 1b from -1 tag 1"],
        [("deadlock", 8)],
    ),
    # A line that was refused may hold the partner.
    (["send 1 to 1", "recv 1b from 0"], [(None, 3)]),
]


def schedule(blocks):
    lines = [f"num_ranks {len(blocks)}"]
    for rank, block in enumerate(blocks):
        lines += [f"rank {rank} {{", *filter(None, block.split("; ")), "}"]
    return "\n".join([*lines, ""])


def most_pairs(sends, receives):
    partner = {}

    def place(send, seen):
        source, tag = sends[send]
        for index, (wanted, wanted_tag) in enumerate(receives):
            fits = wanted in (-1, source) and (tag == wanted_tag or -1 in (tag, wanted_tag))
            if fits and index not in seen:
                seen.add(index)
                if index not in partner or place(partner[index], seen):
                    partner[index] = send
                    return True
        return False

    return sum(place(send, set()) for send in range(len(sends)))


class GoalCheck(Case):
    def findings(self, blocks, status, *flags):
        path = self.write("schedule.goal", schedule(blocks))
        result = self.tracegram("validate", "--to", "jsonl", *flags, path, status=status)
        found = [json.loads(line) for line in result.stdout.splitlines()[:-1]]
        return [each for each in found if each["severity"] != "note"]

    def test_cases(self):
        for blocks, expected in CASES:
            with self.subTest(blocks=blocks):
                found = self.findings(
                    blocks, int(any(rule not in (SEND, "deadlock") for rule, _ in expected))
                )
                self.assertEqual([(each.get("rule"), each["line"]) for each in found], expected)

    def test_a_cycle_is_spelled_out(self):
        (found,) = self.findings([f"{CALCS}; a requires b; b requires a"], 1)
        self.assertIn("b waits for a, which waits for b", found["message"])

    def test_a_cycle_through_a_label_that_is_defined_below(self):
        blocks = ["a: calc 1; a requires b; b: calc 1; b requires a"]
        (found,) = self.findings(blocks, 1, "--allow=undefined-label")
        self.assertEqual(found["rule"], CYCLE)

    def test_an_unpaired_send_only_warns(self):
        (found,) = self.findings(["send 1b to 0; send 1b to 0"], 0)
        self.assertIn("from rank 0 to rank 0 with tag 0, nor for 1 more", found["message"])

    def test_rules_can_be_allowed(self):
        blocks = ["a: recv 1b from 0; a requires a; send 1b to 0 tag 1"]
        self.assertEqual(
            self.findings(blocks, 0, *(f"--allow={r}" for r in (CYCLE, RECEIVE, SEND))), []
        )

    def test_wildcards_pair_as_well_as_can_be(self):
        chance = random.Random(1)
        blocks, expected = [[] for _ in range(600)], []
        for target in range(600):
            sends, receives = (
                [
                    (chance.randint(low, 3), chance.randint(-1, 4))
                    for _ in range(chance.randint(1, 12))
                ]
                for low in (0, -1)
            )
            receives = [chance.choice([(s, t), (s, -1), (-1, t)]) for s, t in receives]
            for source, tag in sends:
                blocks[source].append(f"send 1b to {target} tag {tag}")
            blocks[target] += [f"recv 1b from {source} tag {tag}" for source, tag in receives]
            pairs = most_pairs(sends, receives)
            expected.append({SEND: len(sends) - pairs, RECEIVE: len(receives) - pairs})
        found = [{SEND: 0, RECEIVE: 0} for _ in expected]
        for each in self.findings(["; ".join(block) for block in blocks], 1, "--max-errors=0"):
            target, more = re.search(
                r"to rank (\d+)[^,]*(?:, nor for (\d+))?", each["message"]
            ).groups()
            found[int(target)][each["rule"]] += 1 + int(more or 0)
        self.assertEqual(found, expected)

    def test_depth_needs_no_stack(self):
        size = 100_000
        calcs = [f"l{i}: calc 1" for i in range(size)]
        ring = [f"l{i} requires l{(i + 1) % size}" for i in range(size)]
        (found,) = self.findings(["; ".join(calcs + ring)], 1)
        self.assertIn(f"through {size} operations", found["message"])

    def test_a_long_chain_of_wildcards(self):
        size = 30_000
        receives = [f"recv 1b from {rank} tag -1" for rank in range(1, size)]
        receives += [f"recv 1b from -1 tag {tag}" for tag in range(2, size + 1)]
        senders = [f"send 1b to 0 tag {r + 1}; send 1b to 0 tag {r}" for r in range(1, size)]
        (found,) = self.findings(["; ".join(receives), *senders], 0)
        self.assertEqual(found["rule"], "deadlock")

    def test_what_to_goal_writes_is_sound(self):
        text = self.tracegram("to-goal", EXAMPLES / "mpi").stdout
        result = self.tracegram("validate", "--strict", self.write("mpi.goal", text))
        self.assertIn("0 errors, 0 warnings", result.stdout)


if __name__ == "__main__":
    unittest.main()

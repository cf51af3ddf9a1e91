"""What validate says of a GOAL schedule by running it, and of what LogGOPSim's tools get wrong."""

import json
import os
import random
import unittest
from collections import Counter

from model import LARGE, SMALL, Operation, outcomes, random_schedule, text_of
from test_goal_check import schedule

from harness import Case

ERROR, WARNING = ("deadlock", "error"), ("deadlock", "warning")
SCHEDULES = int(os.environ.get("TRACEGRAM_RANDOM_SCHEDULES", 250))
MISMATCH = ("eager-mismatch", "warning")


def chained(*operations):
    """A block in which each operation requires the one before."""
    lines = [f"l{i}: {each}" for i, each in enumerate(operations)]
    return "; ".join(lines + [f"l{i} requires l{i - 1}" for i in range(1, len(operations))])


def sends_first(size):
    return [chained(f"send {size}b to {peer}", f"recv {size}b from {peer}") for peer in (1, 0)]


def ring(size):
    return [
        chained(f"recv 1b from {(rank + 1) % size}", f"send 1b to {(rank - 1) % size}")
        for rank in range(size)
    ]


def relays(size, source=0, shift=0, tags=None):
    """Two ranks post all their receives at once, and answer each."""
    tags = tags or size
    return [
        "; ".join(
            f"r{i}: recv 1b from {peer or source} tag {i % tags}; "
            f"s{i}: send 1b to {peer} tag {(i + peer * shift) % tags}; s{i} requires r{i}"
            for i in range(size)
        )
        for peer in (1, 0)
    ]


ECHO = chained("recv 1b from 0", "send 1b to 0")

# It hangs if the calc starts first, since `a` then takes the message.
SEND_OR_CALC = [
    "x: calc 1; y: send 1b to 1 tag 1; a: recv 1b from 1; b: recv 1b from 1; c: send 1b to 1; "
    "a requires x; b requires y; c requires b",
    "recv 1b from 0 tag 1; " + chained("send 1b to 0", "recv 1b from 0", "send 1b to 0"),
]

CASES = {
    "a rank waits for itself": ([ECHO], [ERROR]),
    "at the eager limit": (sends_first(65535), []),
    "above it": (sends_first(65536), [WARNING]),
    "an error hides the warning before it": (
        [
            chained(f"send {LARGE}b to {p}", f"recv {LARGE}b from {p}", *later)
            for p in (1, 0)
            for later in [(f"recv 1b from {p}", f"send 1b to {p}")]
        ],
        [ERROR],
    ),
    "each cycle is a finding": (
        [chained(f"recv 1b from {r ^ 1}", f"send 1b to {r ^ 1}") for r in range(4)],
        [ERROR, ERROR],
    ),
    "a rank that only waits for a cycle is none": (
        [chained("recv 1b from 0", "send 1b to 0", "send 1b to 1"), "recv 1b from 0"],
        [ERROR],
    ),
    "earlier messages on the channel": (
        [
            chained(*[f"send 1b to {p}", f"recv 1b from {p}"] * 3, *later)
            for p in (1, 0)
            for later in [(f"recv 1b from {p}", f"send 1b to {p}")]
        ],
        [ERROR],
    ),
    "two receives race for one message": (
        [
            "a: recv 1b from 1; b: recv 1b from 1; c: send 1b to 1; c requires b",
            chained("send 1b to 0", "recv 1b from 0", "send 1b to 0"),
        ],
        [WARNING],
    ),
    "a send starts before a calc": (SEND_OR_CALC, []),
    "and so when one event frees both": (
        [SEND_OR_CALC[0] + "; w: calc 1; x requires w; y requires w", SEND_OR_CALC[1]],
        [],
    ),
    "the first to be posted wins": (
        [
            "a: recv 1b from 1; b: recv 1b from 1; c: send 1b to 1; b irequires a; c requires b",
            chained("send 1b to 0", "recv 1b from 0", "send 1b to 0"),
        ],
        [ERROR],
    ),
    "no sender is free to serve a wildcard": (
        [chained("recv 1b from -1 tag -1", "send 1b to 1"), ECHO],
        [ERROR],
    ),
    "an earlier receive took the only free message": (
        [chained("recv 1b from 2", "recv 1b from -1", "send 1b to 1"), ECHO, "send 1b to 0"],
        [ERROR],
    ),
    "wildcards that are done with": (
        [
            chained(*["recv 1b from -1 tag 1"] * 2, "recv 1b from 1", "send 1b to 1"),
            f"send 1b to 0 tag 1; {ECHO}",
            "send 1b to 0 tag 1",
        ],
        [ERROR],
    ),
    "a wildcard may take the other message": (
        [
            chained("recv 1b from -1", "recv 1b from 1", "send 1b to 1", "recv 1b from -1"),
            chained("send 1b to 0", "recv 1b from 0", "send 1b to 0"),
            "send 1b to 0",
        ],
        [WARNING],
    ),
    "a receive is starved in every order": (
        [
            "a: recv 1b from -1; b: recv 1b from 1; c: send 1b to 1; d: send 1b to 2; "
            "c requires b; d requires b",
            ECHO,
            ECHO,
        ],
        [ERROR],
    ),
    "the send that is left is not the last in the file": (
        [f"a: send {LARGE}b to 1; b: send 1b to 1; a requires b", "recv 1b from 0"],
        [("unpaired-send", "warning"), WARNING],
    ),
    "a race hides no other cycle": (
        [
            chained("recv 1b from -1", "send 1b to 1", "recv 1b from -1") + "; send 1b to 1",
            "a: recv 1b from 0; b: recv 1b from 0; c: send 1b to 0; c requires b",
            chained("recv 1b from 3", "send 1b to 3", "send 1b to 0"),
            chained("recv 1b from 2", "send 1b to 2"),
        ],
        [ERROR],
    ),
    "a large send with no receive": (
        [chained(f"send {LARGE}b to 1 tag 1", "send 1b to 1"), "recv 1b from 0"],
        [("unpaired-send", "warning")],
    ),
    "a starved receive hides no cycle": (
        [
            "recv 1b from -1; a: recv 1b from 1 tag 7; x: recv 1b from 2; c: send 1b to 1 tag 7; "
            "d: calc 1; d requires x; c requires a; c requires d",
            chained("recv 1b from 0 tag 7", "send 1b to 0 tag 7", "send 1b to 0"),
            "send 1b to 0",
        ],
        [ERROR],
    ),
    "nor does a wait for what a send with no receive holds up": (
        [
            f"a: send {LARGE}b to 1; x: recv 1b from 2; c: recv {LARGE}b from 1; "
            "c requires a; c requires x",
            sends_first(LARGE)[1],
            chained(f"send {LARGE}b to 1", "send 1b to 0"),
        ],
        [("unpaired-send", "warning"), WARNING],
    ),
    "a large receive": (["send 65535b to 1", "recv 65536b from 0"], [MISMATCH]),
    "a large send": (["send 65536b to 1", "recv 65535b from 0"], [MISMATCH]),
    "sizes in the other order": (
        [
            chained("send 1b to 1", f"send {LARGE}b to 1"),
            chained(f"recv {LARGE}b from 0", "recv 1b from 0"),
        ],
        [MISMATCH, MISMATCH],
    ),
    "the last cpu and nic": (["send 1b to 0 cpu 254 nic 254; recv 1b from 0"], []),
    "past them": (
        ["calc 1 cpu 255; send 1b to 0 nic 255; recv 1b from 0 cpu 256"],
        [("cpu-range", "warning"), ("nic-range", "warning"), ("cpu-range", "warning")],
    ),
    "no rank": ([], [("no-ranks", "warning")]),
}


def kinds(findings):
    return [(each.get("rule"), each["severity"]) for each in findings]


def notes(finding):
    while finding := finding.get("note"):
        yield finding


class Deadlock(Case):
    def validate(self, *arguments):
        result = self.tracegram("validate", "--to=jsonl", "--max-errors=0", *arguments, status=None)
        found = [json.loads(line) for line in result.stdout.splitlines()[:-1]]
        self.assertEqual(result.status, any(each["severity"] == "error" for each in found))
        return found

    def findings(self, blocks, *flags):
        return self.validate(self.write("s.goal", schedule(blocks)), "--format=goal", *flags)

    def test_cases(self):
        for name, (blocks, expected) in CASES.items():
            with self.subTest(name):
                self.assertEqual(kinds(self.findings(blocks)), expected)

    def test_the_waits_are_listed(self):
        (found,) = self.findings([chained("recv 1b from 1", "calc 1", "send 1b to 1"), ECHO])
        self.assertEqual([each["line"] for each in (found, *notes(found))], [3, 3, 11, 10, 5])
        self.assertEqual(
            [each["message"] for each in notes(found)][:2],
            [
                "the receive from rank 1 to rank 0 with tag 0 waits for the send on line 11",
                "the send from rank 1 to rank 0 with tag 0 depends on the receive on line 10",
            ],
        )

    def test_a_starved_receive_is_named(self):
        thief = chained("recv 1b from -1", "send 1b to 2", "recv 1b from 1")
        (found,) = self.findings([thief, "send 1b to 0", ECHO])
        self.assertEqual((kinds([found]), found["line"]), ([ERROR], 5))
        self.assertIn("is left with no partner", found["note"]["message"])

    def test_a_hang_that_another_order_avoids_fails_under_strict(self):
        blocks, _ = CASES["a wildcard may take the other message"]
        said = self.tracegram(
            "validate", "--strict", self.write("s.goal", schedule(blocks)), status=1
        )
        self.assertIn("in the order that was run; in another order it may not", said.stderr)

    def test_a_large_send_with_no_receive_never_finishes(self):
        for flags in ([], ["--allow=deadlock"]):
            for size in (SMALL, LARGE):
                (found,) = self.findings([f"send {size}b to 0"], *flags)
                self.assertEqual("never finishes" in found["message"], size == LARGE)

    def test_the_eager_limit_is_a_flag(self):
        self.assertEqual(self.findings(sends_first(LARGE), f"--eager-limit={LARGE}"), [])
        (found,) = self.findings(sends_first(1), "--eager-limit=0")
        self.assertIn("more than 0 bytes", found["message"])
        self.tracegram("validate", "--eager-limit=64k", "s.goal", status=2)

    def test_rules_can_be_allowed(self):
        blocks = [f"send {LARGE}b to 1; {ECHO}", "recv 1b from 0"]
        self.assertEqual(kinds(self.findings(blocks)), [MISMATCH, ERROR])
        self.assertEqual(kinds(self.findings(blocks, "--allow=eager-mismatch")), [ERROR])
        self.assertEqual(self.findings(blocks, "--allow=deadlock"), [])
        found = self.findings(["recv 1b from 0"], "--allow=deadlock")
        self.assertEqual(
            [(each["rule"], each["line"]) for each in found], [("unpaired-receive", 3)]
        )

    def test_blocks_out_of_order_are_run_all_the_same(self):
        text = schedule(ring(2)[::-1]).replace("rank 1 {", "rank 0{").replace("rank 0 {", "rank 1{")
        found = self.validate(self.write("s.goal", text))
        self.assertEqual(kinds(found), [("rank-order", "warning"), ERROR])

    def test_many_ranks(self):
        (found,) = self.findings(ring(50_000))
        self.assertEqual(kinds([found]), [ERROR])
        self.assertEqual(list(notes(found))[-1]["message"], "and so on through 100000 waits")

    def test_many_ranks_wait_for_any(self):
        size = 20_000
        blocks = [chained("recv 1b from -1", f"send 1b to {(r + 1) % size}") for r in range(size)]
        self.assertEqual(kinds(self.findings(blocks)), [ERROR])

    def test_many_receives_of_a_rank_wait(self):
        size = 10_000
        for source in (0, -1):
            self.assertEqual(kinds(self.findings(relays(size, source, shift=1))), [ERROR])
        for tags in (size, 1):
            self.assertEqual(kinds(self.findings(relays(size, tags=tags))), [ERROR] * size)

    def test_a_reply_needs_more_messages_than_come_without_it(self):
        for size in (2, 3, 1000):
            receives = [
                f"r{i}: recv 1b from -1; c{i}: calc 1; c{i} requires r{i}" for i in range(size)
            ]
            waits = [f"reply requires c{i}" for i in range(size)]
            others = [ECHO] + ["send 1b to 0"] * (size - 1)
            for needed, expected in ((waits, ERROR), (waits[1:], WARNING)):
                first = "; ".join([*receives, "reply: send 1b to 1", *needed])
                self.assertEqual(kinds(self.findings([first, *others])), [expected])

    def test_a_proof_that_is_given_up_is_a_warning(self):
        size = 5000
        blocks = relays(size, shift=1)
        for rank, peer in enumerate((1, 0)):
            rivals = [f"recv 1b from {peer} tag {i}" for i in range(size)]
            sends = [f"send 1b to {peer} tag {i}" for i in range(size)]
            waits = [f"r{i} requires l{2 * size - 1}" for i in range(size)]
            blocks[rank] = "; ".join([chained(*sends, *rivals), blocks[rank], *waits])
        (found,) = self.findings(blocks)
        self.assertEqual(kinds([found]), [WARNING])
        self.assertIn("too large to prove", found["message"])

    def test_many_messages_wait(self):
        tags = range(100_000)
        sends = "; ".join(f"send 1b to 1 tag {tag}" for tag in tags)
        for source in (0, -1):
            receives = [f"recv 1b from {source} tag {tag}" for tag in reversed(tags)]
            self.assertEqual(self.findings([sends, chained(*receives)]), [])

    def judge(self, seed, padding=0, **shape):
        """Yields the severity for each of many schedules, and the outcomes without and with a limit."""
        dice = random.Random(seed)
        made = [random_schedule(dice, 3, dice.randint(2, 5), **shape) for _ in range(SCHEDULES)]
        idle = [Operation(kind, 3, 3) for kind in ("send", "recv")] * padding
        texts = [text_of(dice, 4, each + idle) for each in made]
        paths = [self.write(f"{i}.goal", text) for i, text in enumerate(texts)]
        found = self.validate("--allow=eager-mismatch", *paths)
        self.assertEqual(set(kinds(found)) - {ERROR, WARNING}, set())
        severities = {each["file"]: each["severity"] for each in found}
        for path, each in zip(paths, made, strict=True):
            yield severities.get(str(path)), outcomes(each, LARGE), outcomes(each, SMALL)

    def test_without_races_the_verdict_is_exact(self):
        seen = Counter()
        for severity, eager, limited in self.judge(1):
            self.assertEqual((eager, limited), ({severity != "error"}, {severity is None}))
            seen[severity] += 1
        self.assertGreater(min(seen[each] for each in (None, "warning", "error")), 10)

    def test_with_races_an_error_is_a_hang_in_every_order(self):
        for wildcards in (0, 0.3, 0.7):
            seen = Counter()
            for severity, eager, limited in self.judge(2, tags=2, wildcards=wildcards):
                self.assertIn(severity is None, limited)
                self.assertEqual(severity == "error", eager == {False})
                seen[severity] += 1
            self.assertGreater(min(seen[each] for each in (None, "warning", "error")), 10)

    def test_what_is_proved_of_a_schedule_too_large_to_search_is_true(self):
        errors = 0
        for severity, eager, limited in self.judge(3, padding=33, tags=2, wildcards=0.5):
            self.assertIn(severity is None, limited)
            self.assertFalse(severity == "error" and True in eager)
            errors += severity == "error"
        self.assertGreater(errors, 10)


class Portals(Case):
    def test_one_message_names_the_dialect(self):
        calcs = "calc 1; " * 100_000
        for line in ["a: put 8b to 0 ct 0", "a : tappend 8b to priority_list", "test 0 for 1"]:
            blocks = [f"{calcs}{line}; b: get 8b from 0; b requires a; {calcs}", "put 8b to 0"]
            path = self.write("s.goal", schedule(blocks))
            for command in (["validate"], ["validate", "--syntax-only"], ["stats"]):
                for threads in (1, 3):
                    result = self.tracegram(*command, f"--threads={threads}", path, status=1)
                    self.assertEqual(result.stderr.count("error:"), 1)
                    self.assertRegex(
                        result.stderr, r"s.goal:100003:1: error: .*LogGOPSim2.*Portals"
                    )
            self.assertEqual(len(self.records(path, status=1)), 200_006)

    def test_its_words_are_still_labels(self):
        text = schedule(["put: calc 1; test: calc 1; test requires put"])
        self.tracegram("validate", "--strict", self.write("s.goal", text))

    def test_its_lines_can_be_skipped(self):
        path = self.write("s.goal", schedule(["put 8b to 0; calc 1"]))
        self.assertEqual(len(self.records("--unknown=warn", path)), 4)


if __name__ == "__main__":
    unittest.main()

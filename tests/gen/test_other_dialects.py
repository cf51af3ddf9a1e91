"""A known other version or kind of file gets one error, which names it."""

import struct

from harness import EXAMPLES, Case


def spy(*lines):
    return "".join(f"[0 - 7f3a]    0.050085 {{3}}{{legion_spy}}: {each}\n" for each in lines)


class OtherDialects(Case):
    def assert_named(self, content, message, *options):
        path = self.write("input", content)
        for command in ["validate", "--threads=1"], ["validate", "--threads=3"], ["stats"]:
            said = self.tracegram(*command, *options, path, status=1).stderr
            self.assertRegex(said, message)
            self.assertEqual((said.count("error:"), said.count("warning:")), (1, 0), said)

    def test_spy_before_24_03(self):
        start = spy("Legion Spy Logging", "Top Task 0 1 2 main", "Operation Index 2 0 3")
        later = spy("Copy Events 3 1 1 1 0 0", "Index Space 1 0 ", "Fill Operation 2 4 1") * 5000
        for line in [
            "Mapping Operation 2 3 0",
            "Fence Operation 2 3 12 1",
            "Copy Operation 2 3 0 12 0 0",
            "Dependent Partition Operation 2 3 1a 0 12",
            "Dynamic Collective 2 3 0",
            "Future Creation 2 800000000010000a 1 0 0 0",
        ]:
            self.assert_named(start + spy(line) + later, r"input:4:\d+: error: .*before 24\.03")

    def test_a_damaged_spy_log_is_not_taken_for_an_old_one(self):
        log = spy("Top Task 0 1 2 main", "Fence Operation 2 3 7", "Copy Events 3 1 1 1 0 0")
        said = self.tracegram("dump", stdin=log, status=1).stderr
        self.assertNotIn("24.03", said)
        self.assertEqual(said.count("error:"), 2)

    def test_gwr_before_its_create_changed(self):
        entity = bytes.fromhex("100a 500301 0000 0101 0000 500301 0102 0000 017f 110122 07746f70")
        thing = bytes.fromhex("100a 500301 03e803 0101 0000 500301 0109 0140 0102 110122 07746f70")
        for first in entity, thing:
            self.assert_named(first + (thing + entity) * 20_000, "byte 0: error: .*2026-05-13")

    def test_pcapng(self):
        block = struct.pack("<3IHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
        self.assert_named(block, "found pcapng", f"--grammar={EXAMPLES}/pcap.tg")

    def test_cloudsuite(self):
        trace = struct.pack("<Q2B8B6x8Q2B6x", 0x10A400, 0, 0, *range(8), *[64, 0, 0, 0] * 2, 1, 1)
        self.assert_named(trace * 100, "CloudSuite", f"--grammar={EXAMPLES}/champsim.tg")

    def test_sacct_without_its_options(self):
        grammar = f"--grammar={EXAMPLES}/sacct.tg"
        aligned = "JobID      JobName \n------------ ---------- \n" + "5200       a,b \n" * 50_000
        self.assert_named(aligned, "input:2:1: error: .* -P", grammar)
        rows = (EXAMPLES / "sacct.txt").read_text().split("\n", 1)[1]
        self.assert_named(rows * 2000, "input:1:1: error: .* -n", grammar)
        self.assert_named("mesh|7310|00:41:07\n" * 9, "input:1:1: error: .* -n", grammar)

    def test_each_dialect_has_its_name_and_good_records_stay(self):
        self.write(
            "g.tg",
            """format g; other_dialect "one */ }" /a x/; other_dialect "two" /b/ /c/;
            record A "a" { n:u8 }""",
        )
        for line, name in ("a x", r"one \*/ }"), ("b", "two"), ("c", "two"):
            self.assert_named(f"a 1\n{line}\nb\na y\na 2\n", f"found {name};", "--grammar=g.tg")
            found = self.records("--grammar=g.tg", "input", status=1)
            self.assertEqual([each["n"] for each in found], [1, 2])

"""Legion Spy's index space ids, which are hex up to 25.06 and decimal from 25.09."""

import json
import select
import subprocess
import tarfile

from harness import HAS_LIBARCHIVE, TRACEGRAM, Case

HEADER = "[0 - 7f] {3}{legion_spy}: "
SPACE = "Index Space 26 0"
PADDED, UNPADDED = "Future Creation 2 7 1 0 0 0", "Future Creation 2 7 1 0"
FULL = "Index Launch Rect 2 3 0 1 0 1 0 1"
EVENTS = ["Event Event 8000000000100011 8000000000200021"] * 20000  # over a MiB


def log(*lines):
    return "".join(f"{HEADER}{line}\n" for line in lines)


class Radix(Case):
    def spaces(self, *arguments, **options):
        """The ids of the index spaces, and the diagnostics."""
        result = self.tracegram("dump", "--to=jsonl", "--record=Ispace", *arguments, **options)
        return [int(json.loads(line)["uid"], 16) for line in result.raw.splitlines()], result.stderr

    def test_signs_before_or_after_an_id(self):
        for signs, expected in [
            ([PADDED], 0x26),
            (["Index Launch Rect 2 3 0 1 0 1 0 1 0 0"], 0x26),
            (["Empty Index Space 1a"], 0x26),
            ([UNPADDED, "Empty Index Space 1a", "Index Space Name 1a x"], 0x26),
            ([UNPADDED], 26),
            ([FULL, "Index Launch Rect 2 2 0 1 0 1"], 26),
            ([UNPADDED, "Dependent Partition Operation 1 2 1a 0"], 26),
            (["Empty Index Space 72057594037927935"], 26),
        ]:
            for lines in [*signs, SPACE], [SPACE, *EVENTS[:5000], *signs]:
                with self.subTest(signs):
                    self.assertEqual(self.spaces(self.write("in", log(*lines))), ([expected], ""))

    def test_a_dependent_partition_stays_hex(self):
        text = log(
            "Top Task 0 1 2 main",
            UNPADDED,
            SPACE,
            "Index Partition 26 27 1 1 0 0",
            "Dependent Partition Operation 1 3 1b 0",
        )
        self.tracegram("validate", "--strict", stdin=text)

    def test_a_doubt_gets_a_warning_whose_advice_works(self):
        for lines in [FULL, SPACE], [UNPADDED, SPACE, "Empty Index Space 1a"]:
            found, messages = self.spaces(self.write("in", log(*lines)))
            self.assertEqual(found, [0x26])
            self.assertIn("in:2:39: warning: '26' is read as hex", messages)
        self.write("g.tg", messages[messages.index("format mine") :])
        self.assertEqual(self.spaces("--grammar=g.tg", stdin=log(FULL, SPACE)), ([26], ""))

    def test_the_other_logs_of_a_directory_decide(self):
        for folder, sign in ("old", PADDED), ("new", UNPADDED):
            self.write(f"{folder}/spy_0.log", log(FULL, SPACE))
            self.write(f"{folder}/spy_1.log", log(sign))
        self.assertEqual(self.spaces("old", "new"), ([0x26, 26], ""))
        self.assertEqual(self.spaces("new/spy_0.log", "new/spy_1.log"), ([26], ""))
        self.assertIn("warning: '26'", self.spaces("old/spy_0.log", "new/spy_1.log")[1])
        if HAS_LIBARCHIVE:
            with tarfile.open(self.dir / "new.tar", "w") as archive:
                archive.add(self.dir / "new", "new")
            self.assertEqual(self.spaces("new.tar"), ([26], ""))
        self.write("new/spy_2.log", log(PADDED))
        self.assertIn("warning: '26'", self.spaces("new")[1])

    def test_small_ids_leave_no_doubt(self):
        self.assertEqual(self.spaces(stdin=log(FULL, "Index Space 9 0")), ([9], ""))

    def test_it_holds_on_any_thread_and_through_a_pipe(self):
        text = log(SPACE, UNPADDED, *EVENTS, "Index Space 100 0", *EVENTS, "Index Space 1a 0")
        for source in self.write("in", text), "-":
            for threads in 1, 3:
                found, messages = self.spaces(f"--threads={threads}", source, stdin=text, status=1)
                self.assertEqual(found, [26, 100])
                self.assertIn(":40004:39: error: Ispace: expected a decimal number", messages)

    def test_native_output_reads_back_whatever_is_kept(self):
        for sign in PADDED, UNPADDED:
            path = self.write("in", log(sign, *EVENTS, SPACE, "Index Space 16 0"))
            for filters in [], ["--record=Ispace"]:
                self.tracegram("dump", "--to=native", "-o", "back", *filters, path)
                self.assertEqual(self.spaces("back"), self.spaces(path))

    def test_a_pipe_waits_only_for_a_sign(self):
        pipe = subprocess.PIPE
        command = [TRACEGRAM, "dump", "--to=jsonl", "--record=Ispace"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as process:
            for lines, expected in (["Index Space 9 0"], "0x9"), ([SPACE, UNPADDED], "0x1a"):
                for line in lines:
                    process.stdin.write(log(line).encode())
                self.assertTrue(select.select([process.stdout], [], [], 120)[0])
                self.assertEqual(json.loads(process.stdout.readline())["uid"], expected)

    def test_a_hex_log_after_a_decimal_one_gets_a_warning(self):
        text = log(UNPADDED, SPACE, *EVENTS, PADDED, SPACE)
        for threads in "--threads=1", "--threads=3":
            messages = self.spaces(threads, self.write("in", text))[1]
            self.assertRegex(messages, r"in:20003:\d+: warning: only a version that writes hex")
        self.write("g.tg", "format mine extends legion-spy; radix decimal;")
        self.assertEqual(self.spaces("--grammar=g.tg", "in"), ([26, 26], ""))

    def test_a_log_from_before_24_03_shows_in_its_top_level_task(self):
        top = "Top Task 0 1 2 main"
        said = self.tracegram("dump", stdin=log(top, "Individual Task 1 0 2 0 main"), status=1)
        self.assertIn("before 24.03", said.stderr)
        names = ["0", "0th step", "12 apples"]
        text = log(*(f"Individual Task 1 0 2 {name}" for name in names))
        self.assertEqual([each["name"] for each in self.records(stdin=text)], names)

"""liballprof2's traces. examples/mpi2 and traces/mpich are the real tracer's, of one program under
Open MPI and MPICH. In it each step has a size of its own."""

import random
import shutil
import unittest
from pathlib import Path

from programs import Program, ints
from schedules import GoalCase, messages, parse, spell

from harness import EXAMPLES

TRACES = Path(__file__).parent / "traces"
LATE = "may have ended at another wait"

# The peer and size of each send of rank 1, in order.
SENDS_OF_RANK_1 = [
    *[(3, 1), (0, 2), (3, 3), (3, 4), (0, 5), (0, 6)],  # on communicators of each kind
    (2, 72),  # a struct of a vector and pairs
    *[(2, 10), (0, 12), (2, 11), (2, 1), (3, 1), (2, 14), (2, 1), (3, 1), (2, 13)],
    *[(2, 15), (2, 15), (2, 16)],  # persistent, and probed
    *[(2, 41), (3, 41), (0, 41), (2, 52), (3, 53), (0, 50)],  # Iallgatherv, Ialltoallv
    *[(2, 120), (3, 240), (0, 120), (2, 72), (3, 73), (0, 70)],  # Alltoallw, Ireduce_scatter
    *[(3, 80), (3, 88)],
]


def irecv(handle, tag=7):
    return f"Irecv:8:{tag}:B:1:{tag}:W:{handle}"


def isend(handle):
    return f"Isend:8:4:B:1:7:W:{handle}"


# Rank 0's calls, its operations, and whether a guess is reported.
CHAINS = [
    (f"{irecv(2)} Wait:0:I", "3 7<1(1) 3(~2) 0(2 3) 3(4)", False),
    ("Wait:0:I Test:0:1:I", "23", False),
    (f"{irecv(2)} Test:2:0:I Test:0:1:I", "3 7<1(1) 13(~2) 0(2 3) 3(4)", False),
    (
        f"{irecv(2, 5)} {irecv(3, 6)} Wait:0:0x8:[1,6,0] Wait:0:I",
        "3 5<1(1) 3(~2) 6<1(3) 3(~4) 0(4 5) 3(6) 0(2 7) 3(8)",
        False,
    ),
    (
        f"{irecv(2, 5)} {irecv(3, 6)} Wait:0:I Wait:0:I",
        "3 5<1(1) 3(~2) 6<1(3) 3(~4) 0(5) 3(6) 0(2 4 7) 3(8)",
        True,
    ),
    # The first wait may have been for a null request.
    (f"{irecv(2)} Wait:0:I Wait:0:I", "3 7<1(1) 3(~2) 0(2 3) 13(4)", True),
    (
        f"{irecv(2)} Waitall:2:0x20,0[]:I {isend(3)} Waitall:2:0x10,0[]:I",
        "3 7<1(1) 3(~2) 0(2 3) 3(4) 4>1(5) 3(~6) 0(6 7) 3(8)",
        True,
    ),
    (f"{isend(2)} Wait:0:0x8:[-1,-1,0] Wait:0:0x8:[0,7,0]", "3 4>1(1) 3(~2) 0(2 3) 13(4)", True),
    # Null entries are no reason for doubt if one array is waited for again and again.
    (
        f"{irecv(2)} {isend(3)} Waitall:4:0x10,0[]:I {irecv(2)} Waitall:4:0x10,0[]:I",
        "3 7<1(1) 3(~2) 4>1(3) 3(~4) 0(2 4 5) 3(6) 7<1(7) 3(~8) 0(8 9) 3(10)",
        False,
    ),
    # The handle that is given again tells which one the first wait was for.
    (
        f"{irecv(2, 5)} {irecv(3, 6)} Wait:0:I {isend(3)} Waitall:2:0x10,0[]:I",
        "3 5<1(1) 3(~2) 6<1(3) 3(~4) 0(4 5) 3(6) 4>1(7) 3(~8) 0(2 8 9) 3(10)",
        False,
    ),
    (
        f"{irecv(2, 5)} {irecv(3, 6)} Waitany:2:0x10,2[0;3;]:0:I Wait:0:I",
        "3 5<1(1) 3(~2) 6<1(3) 3(~4) 0(2 5) 3(6) 0(4 7) 3(8)",
        False,
    ),
    (
        "Recv_init:8:5:B:1:7:W:2 Send_init:8:6:B:1:7:W:3 Startall:2:0x10,2[2;3;] Wait:3:I Wait:2:I",
        "23 5<1(1) 6>1(1) 3(~2 ~3) 0(3 4) 3(5) 0(2 6) 3(7)",
        False,
    ),
    (
        "Mprobe:1:5:W:2:0x8:[1,5,0] Mprobe:-1:6:W:3:0x8:[1,6,0] "
        "Mrecv:8:6:B:0:0x8:[1,6,0] Mrecv:8:5:B:0:I",
        "9 6<-1(1) 3(2) 5<1(3) 3(4)",
        False,
    ),
]

# Calls that make datatype 90, and its size. 39 is MPI_INT, and 46 MPI_DOUBLE.
DATATYPES = [
    ("Type_contiguous:3:46:90", 24),
    ("Type_create_hvector:2:3:99:39:89 Type_dup:89:88 Type_create_resized:88:0:1:90", 24),
    (f"Type_indexed:2:{ints([1, 4])}:{ints([0, 9])}:39:90", 20),
    (f"Type_create_indexed_block:2:5:{ints([0, 9])}:39:90", 40),
    (f"Type_create_subarray:2:{ints([9, 9])}:{ints([2, 3])}:{ints([0, 0])}:0:46:90", 48),
    ("Type_create_f90_real:6:30:90 Type_size:90:4", 4),
]

# Calls that make group 9 from 3, which has all of five ranks, and its members.
GROUPS = [
    (f"Group_excl:3:2:{ints([3, 0])}:9", [1, 2, 4]),
    ("Group_range_excl:3:1:0x8,1[[3,1,-2];]:9", [0, 2, 4]),
    (f"Group_incl:3:3:{ints([4, 1, 2])}:5 Group_intersection:5:3:9", [4, 1, 2]),
    (f"Group_incl:3:2:{ints([3, 1])}:5 Group_difference:3:5:6 Group_union:6:1:9", [0, 2, 4]),
]


def random_requests(seed, has_nulls=False):
    """Returns calls, and for each operation the number of the wait that ends it."""
    chance = random.Random(seed)
    calls, endings, active, waits = [], [], {}, 0
    length = 7 if has_nulls else 30
    while len(calls) < length or active:
        if len(calls) < length and (not active or chance.random() < 0.55):
            handle, tag = min(set(range(2, 99)) - set(active)), chance.choice([None, 5, 6, 7])
            calls.append(irecv(handle, tag) if tag else isend(handle))
            active[handle] = (len(endings), tag)
            endings.append(None)
            continue
        named = chance.sample(sorted(active), chance.randint(1, len(active)))
        how = chance.choice(["Wait", "Waitall", "Waitany"])
        ended = named if how == "Waitall" else named[:1]
        status = chance.choice(["I", f"0x8:[1,{active[named[0]][1] or 0},0]"])
        array = f"0x{len(calls) + 1}0,{len(named)}[0;{''.join(f'{h};' for h in named[1:])}]"
        nulls = chance.randint(0, 2) if has_nulls else 0
        if nulls == 2 and how != "Waitany":
            ended, status = [], chance.choice(["I", "0x8:[-1,-1,0]"])
        arguments = {"Wait": "0", "Waitall": f"{len(ended) + nulls}:0x{len(calls) + 1}0,0[]"}
        calls.append(f"{how}:{arguments.get(how, f'{len(named)}:{array}:0')}:{status}")
        for handle in ended:
            endings[active.pop(handle)[0]] = waits
        waits += 1
    return calls, endings


class Liballprof2(GoalCase):
    def convert(self, programs, *flags):
        return super().convert(programs, *flags, version=2)

    def test_real_traces(self):
        for run in (EXAMPLES / "mpi2", TRACES / "mpich" / "lap2-trace-rank-0-of-4.txt"):
            with self.subTest(run=run):
                result = self.tracegram("to-goal", "--strict", run)
                self.assertNotIn("warning", result.stderr)
                self.assertIn("left out 4 cancelled operations", result.stderr)
                ranks = parse(result.stdout)
                self.assert_runs(ranks)
                sends = [(each.peer, each.amount) for each in ranks[1] if each.verb == "send"]
                self.assertEqual(sends, SENDS_OF_RANK_1)
                self.assertLess(ranks[1][0].amount, 10**8)  # though MPI_Init's time is logged as 0

    def test_both_libraries_give_the_same_operations(self):
        def timeless(run):
            return [
                (each.verb, each.peer, each.tag, sorted(each.needs))
                for rank in parse(self.tracegram("to-goal", run).stdout)
                for each in rank
            ]

        self.assertEqual(timeless(EXAMPLES / "mpi2"), timeless(TRACES / "mpich"))

    def test_fortran_lacks_its_waits(self):
        result = self.tracegram("to-goal", TRACES / "fortran")
        self.assertIn("4 requests never closed", result.stderr)
        self.assertEqual(messages(parse(result.stdout)[0], "send"), {(1, 16): 1, (1, 8): 1})

    def test_chains(self):
        for calls, expected, is_guess in CHAINS:
            with self.subTest(calls=calls):
                ranks, said = self.convert([calls, ""])
                self.assertEqual(spell(ranks[0]), expected)
                self.assertEqual(LATE in said, is_guess, said)

    def test_the_end_of_each_tracers_waitall(self):
        backtrace = "  # backtrace [0x40: (main+0x1)]"
        for start, rest, status in [
            (1400, "0x10,0[]:01500.25", {"ignored": "null"}),
            (1400, "0x10,0[]:11500.25", {"ignored": "one"}),
            (400, f"0x10,0[]:11500.25{backtrace}", {"ignored": "one"}),
            (1400, "0x10,0[11500.25", {"ignored": "one"}),
            # Those of ATLAHS.
            (1400, "0x10,0[]:1500.25", None),
            (1400, "0x10,0[1500.25", None),
            (400, f"0x10,0[1500.25{backtrace}", None),
            (400, "0x10,2[0;0;]:1500.25", None),
            (400, "0x10,2[1500.25", None),
            (400, "140737488355328:-1:1500.25", {"first": -1}),
        ]:
            with self.subTest(start=start, rest=rest):
                line = f"MPI_Waitall:{start}.00:2:{rest}\n"
                (call,) = self.records("--format=liballprof2", stdin=line)
                self.assertEqual((call["tend"], call.get("array_of_statuses")), (1500.25, status))
                back = self.tracegram("dump", "--format=liballprof2", "--to=native", stdin=line)
                self.assertEqual(self.records("--format=liballprof2", stdin=back.stdout), [call])

    def test_an_end_time_that_lost_its_digit_is_an_error(self):
        folder = self.write_run([f"{irecv(2)} Waitall:1:0x10,0[]", ""], version=2)
        path = folder / "rank-0.txt"
        path.write_text(path.read_text().replace("0[]:120", "0[]:1120"))
        for command in ("to-goal", "validate"):
            said = self.tracegram(command, folder, status=1).stderr
            self.assertRegex(said, ":4:.*taken for MPICH's ignored status")

    def test_the_fortran_waits_of_atlahs(self):
        for wait in ("Waitall:1:4096:0", "Waitany", "Waitsome"):
            ranks, _ = self.convert([f"{irecv(2)} {wait}", ""], "--strict")
            self.assertEqual(spell(ranks[0]), "3 7<1(1) 3(~2) 0(2 3) 3(4)")

    def test_no_request_ends_early_nor_late_in_silence(self):
        exact = 0
        for seed in range(150):
            with self.subTest(seed=seed):
                calls, expected = random_requests(seed)
                calls = calls[: 8 if seed % 2 else None]
                ranks, said = self.convert([calls, ""])
                joins = [each for each in ranks[0] if each.verb == "calc" and not each.amount]
                ends = {label: n for n, join in enumerate(joins) for label, _ in join.needs}
                labels = [n for n, each in enumerate(ranks[0], 1) if each.verb != "calc"]
                for label, true in zip(labels, expected, strict=False):
                    self.assertGreaterEqual(ends.get(label, true), true)
                    self.assertTrue(LATE in said or ends.get(label, true) == true)
                    self.assertTrue(label in ends or "never closed" in said)
                exact += LATE not in said
        self.assertGreater(exact, 30)

    def test_a_null_request_misleads_only_with_a_warning(self):
        for seed in range(300):
            with self.subTest(seed=seed):
                calls, expected = random_requests(seed, has_nulls=True)
                ranks, said = self.convert([calls, ""])
                # A wait that ends nothing may have no join, so count the calls by their times:
                # 3 before each that is translated, and 10 for each that is skipped.
                passed, ends = 0, {}
                for each in ranks[0]:
                    if each.verb == "calc" and each.amount:
                        passed += each.amount // 10 + 1
                    elif each.verb == "calc":
                        ends.update({label: passed for label, _ in each.needs})
                labels = [n for n, each in enumerate(ranks[0], 1) if each.verb != "calc"]
                waits = [n for n, call in enumerate(calls, 1) if call.startswith("Wait")]
                if "warning" not in said:
                    self.assertEqual([ends[n] for n in labels], [waits[n] for n in expected], calls)

    def test_strict_fails_on_a_guess(self):
        null = "Wait:0:0x8:[-1,-1,0]"
        for calls in (
            f"{irecv(2)} {irecv(3)} Wait:0:I Wait:0:I",
            f"{irecv(2)} {isend(3)} Wait:0:I {null} Wait:0:0x8:[1,7,0]",
            f"{isend(2)} {null} {irecv(3)} {irecv(4)} Waitany:1:0x10,1[0;]:0:I",
            "Mprobe:1:5:W:2:I Mprobe:1:6:W:3:I Mrecv:8:6:B:0:I Mrecv:8:5:B:0:I",
        ):
            folder = self.write_run([calls, ""], version=2)
            result = self.tracegram("to-goal", "--strict", folder, status=1)
            self.assertRegex(result.stderr, r"error: \d+ \w+ may ")
            self.assertEqual(result.stdout, "")

    def test_a_request_may_end_in_an_earlier_block(self):
        sends = ["Send:8:4:B:1:7:W"] * 9000
        calls = [irecv(2), irecv(3), "Wait:0:I", *sends, irecv(3), "Waitall:2:0x10,0[]:I"]
        ranks, said = self.convert([calls, ""])
        self.assertEqual(spell(ranks[0][:6]), "3 7<1(1) 3(~2) 7<1(3) 3(~4) 0(4 5)")
        self.assertNotIn("warning", said)

    def test_a_run_in_pieces_has_all_its_messages(self):
        flags = ["--traces-nops", "1", "--traces-start", self.dir / "where"]
        sends = []
        for _ in range(10):
            ranks = parse(self.tracegram("to-goal", *flags, EXAMPLES / "mpi2").stdout)
            sends += [(each.peer, each.amount) for each in ranks[1] if each.verb == "send"]
        self.assertEqual(sends, SENDS_OF_RANK_1)

    def test_datatypes(self):
        for calls, size in DATATYPES:
            with self.subTest(calls=calls):
                ranks, _ = self.convert([f"{calls} Send:8:2:90:0:0:W"], "--strict")
                self.assertEqual(messages(ranks[0], "send"), {(0, 2 * size): 1})

    def test_a_datatype_of_unknown_size(self):
        calls = ["Type_dup:39:90 Type_free:90 Type_create_f90_real:6:30:90 Send:8:2:90:0:0:W"]
        self.assertIn("txt:6: warning: gave 1 operation 1 byte", self.convert(calls)[1])
        result = self.tracegram("to-goal", "--strict", self.write_run(calls, version=2), status=1)
        self.assertEqual(result.stdout, "")

    def test_groups(self):
        for calls, members in GROUPS:
            with self.subTest(calls=calls):
                use = "Comm_create:W:9:100 Scan:8:8:1:B:3:100"
                programs = [
                    f"Comm_group:W:3 {calls} {use if rank in members else 'Comm_create:W:9:2'}"
                    for rank in range(5)
                ]
                ranks, _ = self.convert(programs, "--strict")
                after = [next(iter(messages(ranks[rank], "send")))[0] for rank in members[:-1]]
                self.assertEqual(after, members[1:])

    def test_a_square_is_no_guess(self):
        program = Program(9, version=2)
        grid = program.grid(program.world, 3, 3)
        program.scan(program.slices(grid, 0, 1) + program.slices(grid, 1, 0), 1)
        self.assertTrue(program.is_translated_by(self.convert(program.calls, "--strict")[0]))

    def test_what_the_trace_does_not_tell_is_left_out(self):
        for calls, warning in [
            ("Comm_split_type:W:0:0:0:3 Barrier:3", "do not tell the communicator's members"),
            ("Comm_dup:W:3 Comm_free:3 Barrier:3", "do not tell the communicator's members"),
            ("Intercomm_create:1:0:W:0:5:3 Send:8:1:B:0:0:3", "is an intercommunicator"),
            ("Reduce_scatter:8:8:0x8,2[1:3:W", "does not hold enough"),
        ]:
            with self.subTest(calls=calls):
                ranks, said = self.convert([calls] * 2)
                self.assertIn(warning, said)
                self.assertEqual([len(each) for each in ranks], [1, 1])

    def test_wrong_calls_are_errors(self):
        for call, error in [
            ("Send:8:1:B:2:0:W", "the peer or root is outside"),
            ("Bcast:8:1:B:1:1", "the root is outside"),
            ("Send:8:-1:B:1:0:W", "the size of the message is negative"),
            (f"Reduce_scatter:8:8:{ints([1])}:B:3:W", "the list does not have a value"),
        ]:
            with self.subTest(call=call):
                folder = self.write_run([call] * 2, version=2)
                result = self.tracegram("to-goal", folder, status=1)
                self.assertIn(f"rank-0.txt:3: error: {error}", result.stderr)

    def test_a_run_must_be_whole_and_of_one_tracer(self):
        folder = shutil.copytree(EXAMPLES / "mpi2", self.dir / "run")
        last = folder / "lap2-trace-rank-3-of-4.txt"
        shutil.copy(EXAMPLES / "mpi/pmpi-trace-rank-3.txt", last)
        said = self.tracegram("to-goal", folder, status=1).stderr
        self.assertIn("3-of-4.txt: error: this is a trace of liballprof, but", said)
        last.unlink()
        self.assertIn("rank 3 is missing", self.tracegram("to-goal", folder, status=1).stderr)


if __name__ == "__main__":
    unittest.main()

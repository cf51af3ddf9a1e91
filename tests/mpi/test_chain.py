"""The chain of a rank: computation, messages, requests, and the flags that change them."""

import unittest

from schedules import WORLD, GoalCase, parse, spell

SEND, RECV = "Send:8:4:B:1:7:W", "Recv:8:4:B:1:7:W:0"
MPICH, STANDARD_ABI = 1140850688, 257


def isend(address, to=1):
    return f"Isend:8:4:B:{to}:7:W:{address}"


def irecv(address, source=1):
    return f"Irecv:8:4:B:{source}:7:W:{address}"


# Rank 0's calls and its operations, with rank 1 idle.
CHAINS = [
    ("", "3"),
    (f"Wtime {SEND} Comm_rank:W:8 {RECV}", "13 4>1(1) 13(2) 4<1(3) 3(4)"),
    (
        "Ssend:8:1:B:1:7:W Bsend:8:2:B:1:7:W Rsend:8:0:B:1:7:W",
        "3 1>1(1) 3(2) 2>1(3) 3(~4) 0>1(5) 3(6)",
    ),
    ("Ibsend:8:4:B:1:7:W:8 Wait:8:0", "3 4>1(1) 3(~2) 0(3) 3(4)"),
    (
        f"Bsend_init:8:5:B:1:7:W:8 Start:8 {isend(16)} Waitall:2:8:0",
        "13 5>1(1) 3(~2) 4>1(3) 3(~4) 0(4 5) 3(6)",
    ),
    (f"Probe:1:7:W:0 Probe:1:7:W:0 {RECV} Iprobe:1:7:W:8:0", "9 4<1(1) 13(2)"),
    ("Send:8:2147483647:1,16,16:1:7:W", "3 34359738352>1(1) 3(2)"),
    ("Sendrecv:8:4:B:1:7:16:5:B:-1:9:W:0", "3 4>1(1) 5<-1(1) 3(2 3)"),
    ("Sendrecv_replace:8:4:B:-2:7:1:9:W:0", "3 4<1(1) 3(2)"),
    (f"Send:8:4:B:-1:7:W Recv:8:4:B:-2:7:W:0 {isend(8, -2)} Wait:8:0", "43"),
    (f"{isend(8)} Wait:8:0 Wait:8:0", "3 4>1(1) 3(~2) 0(2 3) 13(4)"),
    ("Waitall:2:8:0", "3 0(1) 3(2)"),
    (f"{isend(8)} {irecv(16)} Waitall:2:8:0", "3 4>1(1) 3(~2) 4<1(3) 3(~4) 0(2 4 5) 3(6)"),
    (f"{isend(8)} {irecv(12)} Waitall:2:8:0", "3 4>1(1) 3(~2) 4<1(3) 3(~4) 0(2 4 5) 3(6)"),
    (f"{isend(2**64 - 8)} Waitall:{2**63 - 1}:8:0", "3 4>1(1) 3(~2) 0(2 3) 3(4)"),
    (
        "Send_init:8:4:B:1:7:W:8 Recv_init:8:5:B:1:7:W:16 Startall:2:8 Waitall:2:8:0 Start:16",
        "23 4>1(1) 5<1(1) 3(~2 ~3) 0(2 3 4) 3(5) 5<1(6) 3(~7)",
    ),
    ("Send_init:8:4:B:1:7:W:8 Request_free:8 Start:8", "33"),
    ("Mprobe:0:7:W:40:0 Improbe:1:7:W:48:40:0 Mrecv:8:4:B:40:0", "16 4<1(1) 3(2)"),
    ("Mprobe:-1:7:W:40:0 Imrecv:8:4:B:40:8 Wait:8:0", "6 4<-1(1) 3(~2) 0(2 3) 3(4)"),
    # Polls.
    (f"{irecv(8)} Test:8:0:0 Test:8:0:0", "3 4<1(1) 13(~2) 0(2 3) 3(4)"),
    (f"{irecv(8)} Test:8:0:0 Wait:8:0 Test:8:0:0", "3 4<1(1) 13(~2) 0(2 3) 13(4)"),
    (
        f"{irecv(8)} Testsome:1:8:0:0:0 {irecv(8)} Testany:1:8:0:0:0",
        "3 4<1(1) 3(~2) 0(2 3) 3(4) 4<1(5) 3(~6) 0(6 7) 3(8)",
    ),
    (f"{irecv(8)} Waitany:2:8:0:0 Waitsome:2:8:0:0:0", "3 4<1(1) 3(~2) 0(3) 3(4) 0(2 5) 3(6)"),
    (f"{irecv(8)} Test:8:0:0 {irecv(8, -2)} Test:8:0:0", "3 4<1(1) 3(~2) 0(2 3) 23(4)"),
    (
        "Recv_init:8:4:B:1:7:W:8 Start:8 Testall:1:8:0:0 Start:8 Wait:8:0",
        "13 4<1(1) 3(~2) 0(2 3) 3(4) 4<1(5) 3(~6) 0(6 7) 3(8)",
    ),
]

TWO_REQUESTS = f"{isend(8)} {irecv(16)} Waitall:2:8:0"
MIXED = f"{SEND} Waitall:1:8:0 Ibcast:8:5:B:0:W:8 Wait:8:0"

FLAGS = [
    ("--ignore-polls", f"{irecv(8)} Test:8:0:0 Waitany:1:8:0:0", "3 4<1(1) 13(~2) 0(3) 3(4)"),
    ("--request-size 4", TWO_REQUESTS, "3 4>1(1) 3(~2) 4<1(3) 3(~4) 0(2 5) 3(6)"),
    ("--timemult 10", SEND, "30 4>1(1) 30(2)"),
    ("--traces-nop2p", MIXED, "23 5>1(1) 0(2) 3(1) 0(3 4) 3(5)"),
    ("--traces-nocolls", MIXED, "3 4>1(1) 3(2) 0(3) 23(4)"),
    ("--traces-nops 1", f"Bcast:8:5:B:0:W {SEND}", "3 5>1(1) 0(2)"),
    ("--traces-nbcify 2", "Bcast:8:5:B:0:W", "1 2(1) 5>1(1) 0(3) 3(2 4)"),
    ("--traces-nbcify 9 --timemult 10", "Bcast:8:5:B:0:W", "0 30(1) 5>1(1) 0(3) 30(2 4)"),
    ("--nb 50 --timemult 10", "", "50 30"),
    ("--nb 50 --nb-poll 20", "", "20 20(1) 20(2) 3"),
    ("-p trace --ptrn=trace", "", "3"),
]

CANCELLED = f"{irecv(8)} Cancel:8 Wait:8:0"
ANSWER = "Send:8:4:B:0:7:W"

# The calls of both ranks, and how many sends and receives stay.
CANCELS = [
    (CANCELLED, "", 0),
    (CANCELLED, ANSWER, 2),
    (f"{RECV} {CANCELLED}", ANSWER, 2),
    (f"{CANCELLED} Recv:8:4:B:-1:7:W:0", ANSWER, 2),
    (f"{irecv(8, -1)} {irecv(16, -1)} Cancel:8 Cancel:16 Waitall:2:8:0", ANSWER, 2),
    (f"{irecv(8)} Test:8:0:0 Cancel:8 Request_free:8", "", 0),
    (f"{isend(8)} Cancel:8 Wait:8:0", "Recv:8:4:B:-1:7:W:0", 2),
    (f"{isend(8)} Cancel:8 Wait:8:0", f"{irecv(8, 0)} Cancel:8 Wait:8:0", 0),
]

WARNINGS = [
    (f"{isend(8)} {isend(8)} Wait:8:0", ":3: warning: 1 request opened again while open"),
    (f"{isend(8)} {isend(16)}", ":2: warning: 2 requests never closed"),
    (f"{irecv(8)} Test:8:0:0", "guessed the poll that ends 1 request"),
    ("Win_fence:0:8 Win_fence:0:8", ":2: warning: left out 2 calls of MPI_Win_fence"),
    ("Neighbor_alltoall:8:1:B:8:1:B:W", "left out 1 MPI_Neighbor_alltoall"),
    ("Reduce_scatter:8:16:64:B:3:W", "left out 1 call of MPI_Reduce_scatter"),
    ("Ialltoallv:8:8:8:B:8:8:8:B:W:8 Wait:8:0", "left out 1 call of MPI_Ialltoallv"),
    ("Mrecv:8:4:B:40:0", "left out 1 call of MPI_Mrecv"),
    ("Start:8", "left out 1 call of MPI_Start"),
]


class Chain(GoalCase):
    def test_calls(self):
        for calls, expected in CHAINS:
            with self.subTest(calls=calls):
                self.assertEqual(spell(self.convert([calls, ""])[0][0]), expected)

    def test_flags(self):
        for flags, calls, expected in FLAGS:
            with self.subTest(flags=flags):
                self.assertEqual(spell(self.convert([calls, ""], *flags.split())[0][0]), expected)

    def test_cancels(self):
        for first, second, staying in CANCELS:
            with self.subTest(first=first, second=second):
                ranks, _ = self.convert([first, second])
                self.assert_runs(ranks)
                self.assertEqual(sum(each.verb != "calc" for each in ranks[0] + ranks[1]), staying)

    def test_warnings(self):
        for calls, expected in WARNINGS:
            with self.subTest(calls=calls):
                self.assertIn(expected, self.convert([calls, ""])[1])

    def test_mpich_and_fortran(self):
        calls = f"{irecv(8, -2)} {irecv(16, -1)} Waitall:2:8:0"
        ranks, _ = self.convert([calls, ""], world=MPICH)
        self.assertEqual(spell(ranks[0]), "3 4<-1(1) 13(~2) 0(2 3) 3(4)")
        ranks, _ = self.convert([TWO_REQUESTS, ""], world=0)
        self.assertEqual(spell(ranks[0]), "3 4>1(1) 3(~2) 4<1(3) 3(~4) 0(2 5) 3(6)")

    def test_the_standard_abi(self):
        first = f"{irecv(8, -3)} {isend(16, -3)} Recv:8:4:B:-1:-2:W:0 Waitall:2:8:0"
        programs = [first, ANSWER]
        ranks, _ = self.convert(programs, "--strict", world=STANDARD_ABI)
        self.assertEqual(spell(ranks[0]), "23 4<-1(1) 3(2) 0(3) 3(4)")
        self.assert_runs(ranks)
        self.tracegram("validate", "--strict", self.write_run(programs, STANDARD_ABI))

    def test_a_special_peer_of_another_library_is_an_error(self):
        for world, peer in ((WORLD, -3), (MPICH, -3), (STANDARD_ABI, -2), (STANDARD_ABI, -4)):
            folder = self.write_run([f"Recv:8:4:B:{peer}:7:W:0", ""], world)
            for command in ("validate", "to-goal"):
                said = self.tracegram(command, folder, status=1).stderr
                self.assertEqual(said.count("error: the peer is outside"), 1)
            self.tracegram("validate", "--allow=peer-rank", folder)

    def test_rounding(self):
        for start, end, expected in [
            ("100", "100.0004", 0),
            ("100", "100.0005", 1),
            ("100", "110.0015", 10002),
            ("1000000.25", "1000000.2525", 3),
            ("1700000000000000", "1700000000000001.25", 1250),
            ("100", "99", 0),
        ]:
            with self.subTest(start=start, end=end):
                text = f"MPI_Init:-:1:2:{start}\nMPI_Finalize:{end}:-\n"
                result = self.tracegram("to-goal", self.write("alone.txt", text))
                self.assertEqual(spell(parse(result.stdout)[0]), str(expected))
                self.assertEqual("negative time" in result.stderr, end == "99")

    def test_numbers_of_every_length(self):
        sizes = [10**digits + step for digits in range(19) for step in (-1, 0, 1)]
        ranks, _ = self.convert([[f"Send:8:{size}:B:1:0:W" for size in sizes], ""])
        self.assertEqual([each.amount for each in ranks[0] if each.verb == "send"], sizes)

    def test_calls_that_are_alike_keep_their_own_arguments_and_lines(self):
        sizes = [index * index % 3001 for index in range(10_000)]
        calls = [f"Send:8:{size}:B:1:0:W" + " Comm_rank:W:8" * (size % 3) for size in sizes]
        folder = self.write_run([" ".join(calls), ""])
        schedule = self.tracegram("to-goal", "--traces-print", "1", folder).stdout
        self.assertEqual([each.amount for each in parse(schedule)[0] if each.verb == "send"], sizes)
        lines = (folder / "rank-0.txt").read_text().splitlines()
        self.assertEqual(
            [line for line in schedule.splitlines() if "MPI_Send" in line],
            [f"// MPI_Send, line {i}" for i, line in enumerate(lines, 1) if "MPI_Send" in line],
        )

    def test_only_computation_gets_the_cpu(self):
        ranks, _ = self.convert([f"{isend(8)} Wait:8:0", ""], "--cpu", "2", "--nb", "1")
        self.assertEqual([each.cpu for each in ranks[0]], [2, 2, 0, 2, 0, 2])

    def test_tags(self):
        tags = [0, 1, 2**31 - 1, -5, 1]
        sends = [f"Send:8:4:B:1:{tag}:W" for tag in tags]
        ranks, _ = self.convert([sends, [f"Recv:8:4:B:0:{tag}:W:0" for tag in tags]])
        self.assert_runs(ranks)
        used = {each.tag for each in ranks[0] if each.verb == "send"}
        self.assertEqual(len(used), 4)
        self.assertLess(max(used), 2**31)

    def test_any_tag_takes_no_message_of_a_collective(self):
        first = "Irecv:8:4:B:-1:-1:W:8 Barrier:W Wait:8:0 Recv:8:5:B:1:3:W:0"
        ranks, said = self.convert([first, "Barrier:W Send:8:4:B:0:9:W Send:8:5:B:0:3:W"])
        self.assert_runs(ranks)
        self.assertIn("warning: 1 receive with MPI_ANY_TAG", said)

    def test_a_request_ends_far_from_where_it_began(self):
        opens = [irecv(8 * index) for index in range(1, 5001)]
        ranks, _ = self.convert([[*opens, *["Testall:5000:8:0:0"] * 5000], ""])
        self.assertEqual([len(each.needs) for each in ranks[0][-3:]], [1, 5001, 1])
        self.assertEqual(len(ranks[0]), 10003)

    def test_resuming(self):
        calls = "Send_init:8:4:B:1:7:W:8 Bcast:8:5:B:0:W Start:8 Wait:8:0 Bcast:8:6:B:0:W"
        folder = self.write_run([calls, "Bcast:8:5:B:0:W Bcast:8:6:B:0:W"])
        points = self.dir / "points"

        def next_piece():
            flags = ["--timemult", "1", "--traces-nops", "1", "--traces-start", points]
            return spell(parse(self.tracegram("to-goal", *flags, folder).stdout)[0])

        self.assertEqual(next_piece(), "13 5>1(1) 0(2)")
        offset = (folder / "rank-0.txt").read_text().index("MPI_Start")
        self.assertEqual(points.read_text().splitlines()[0], f"{offset} 120")
        self.assertEqual(next_piece(), "3 4>1(1) 3(~2) 0(2 3) 3(4) 6>1(5) 0(6)")
        self.assertEqual(next_piece(), "3")
        self.assertEqual(next_piece(), "")

    def test_describing_calls(self):
        folder = self.write_run([SEND, ""])
        result = self.tracegram("to-goal", "--traces-print", "1", folder)
        self.assertIn("// MPI_Send, line 2\nl1: calc 3000\n", result.stdout)
        self.assertIn("rank-0.txt:2: rank 0: calc 3000, then MPI_Send", result.stderr)


if __name__ == "__main__":
    unittest.main()

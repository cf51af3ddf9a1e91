"""to-goal from OTF2: the same schedule as from liballprof, where both log the same program."""

from archives import (
    SELF,
    cancelled,
    collective,
    posted,
    receive,
    send,
    sent,
    started,
    write_archive,
)
from schedules import GoalCase, parse, spell

from harness import EXAMPLES


def messages(operations, verb):
    return [(each.peer, each.amount) for each in operations if each.verb == verb]


def as_score_p(name, rank, size, in_place=False, data=44, root=1):
    """The event, by the rules of Score-P's scorep_mpi_coll.inc.c."""
    members = size - in_place
    to_root = (data * (not in_place), data * members) if rank == root else (data, 0)
    out, back = {
        "gather": to_root,
        "reduce": to_root,
        "scatter": to_root[::-1],
        "bcast": (data * size, data) if rank == root else (0, data),
        "scan": (data * (members - rank), data * (rank + 1 - in_place)),
        "exscan": (data * (size - rank - 1), data * rank),
        "barrier": (0, 0),
    }.get(name, (data * members, data * members))
    has_root = name in ("gather", "reduce", "scatter", "bcast")
    return name.capitalize(), collective(name, out, back, root if has_root else None)


COLLECTIVES = {
    "barrier": "Barrier:W",
    "bcast": "Bcast:8:44:B:1:W",
    "reduce": "Reduce:8:8:44:B:3:1:W",
    "gather": "Gather:8:44:B:8:44:B:1:W",
    "scatter": "Scatter:8:44:B:8:44:B:1:W",
    "allreduce": "Allreduce:8:8:44:B:3:W",
    "allgather": "Allgather:8:44:B:8:44:B:W",
    "alltoall": "Alltoall:8:44:B:8:44:B:W",
    "reduce_scatter_block": "Reduce_scatter_block:8:8:44:B:3:W",
    "scan": "Scan:8:8:44:B:3:W",
    "exscan": "Exscan:8:8:44:B:3:W",
}


class Otf2(GoalCase):
    def archive(self, ranks, **more):
        return write_archive(self.dir / f"run{next(self.runs)}", ranks, **more)

    def translate(self, ranks, *flags, status=0, **more):
        anchor = self.archive(ranks, **more)
        result = self.tracegram("to-goal", "--timemult=1", *flags, anchor, status=status)
        return result.stdout and parse(result.stdout), result.stderr

    def assert_same(self, ranks, programs, *flags):
        schedule, said = self.translate(ranks, "--strict", *flags)
        expected, _ = self.convert(programs, *flags)
        self.assertEqual(list(map(spell, schedule)), list(map(spell, expected)))
        return said

    def test_requests(self):
        ranks = [
            [
                ("Irecv", posted(7)),
                ("Isend", send(1 - rank, 8, tag=3, request=9)),
                ("Test",),
                ("Waitall", receive(1 - rank, 8, tag=3, request=7), sent(9)),
                ("Sendrecv", send(1 - rank, 5, tag=1), receive(1 - rank, 5, tag=1)),
                ("Bsend", send(1 - rank, 2)),
                ("Probe",),
                ("Recv", receive(1 - rank, 2)),
                ("Ibarrier", started(1)),
                ("Wait", collective("barrier", 0, 0, request=1)),
            ]
            for rank in range(2)
        ]
        programs = [
            f"Irecv:8:8:B:{peer}:3:W:64 Isend:8:8:B:{peer}:3:W:72 Wtime Waitall:2:64:0 "
            f"Sendrecv:8:5:B:{peer}:1:8:5:B:{peer}:1:W:0 Bsend:8:2:B:{peer}:0:W Probe:{peer}:0:W:0 "
            f"Recv:8:2:B:{peer}:0:W:0 Ibarrier:W:64 Wait:64:0"
            for peer in (1, 0)
        ]
        for flags in [], ["--traces-nocolls"], ["--traces-extr=2"], ["--traces-nbcify=2"]:
            with self.subTest(flags):
                self.assert_same(ranks, programs, *flags)

    def test_the_bytes_of_score_p(self):
        for in_place in False, True:
            ranks = [[as_score_p(name, r, 6, in_place) for name in COLLECTIVES] for r in range(6)]
            with self.subTest(in_place=in_place):
                self.assert_same(ranks, [list(COLLECTIVES.values())] * 6)

    def test_bytes_that_may_be_in_place_get_a_note(self):
        ranks = [[as_score_p("allreduce", rank, 2)] for rank in range(2)]
        said = self.assert_same(ranks, [COLLECTIVES["allreduce"]] * 2)
        self.assertIn("note: took 2 collective calls not to be in place", said)

    def test_eztrace_logs_the_bytes_of_one_member(self):
        ranks = [[("Allreduce", collective("allreduce", 24, 24)), ("Sendrecv",)]] * 2
        schedule, said = self.translate(ranks, regions=["EZTrace finalize"])
        self.assertEqual(messages(schedule[0], "send"), [(1, 24)])
        self.assertIn("left out 2 calls of MPI_Sendrecv", said)

    def test_what_cannot_be_translated_is_named(self):
        calls = [("Alltoallv", collective("alltoallv", 8, 8)), ("Put",), ("Iallgatherv",)]
        calls += [("Irecv", posted(1)), ("Comm_dup", collective("create_handle", 0, 0))]
        _, said = self.translate([calls] * 2)
        self.assertIn("left out 2 MPI_Alltoallv, 2 MPI_Put, 2 MPI_Iallgatherv, 2 MPI_Irecv\n", said)
        self.translate([calls] * 2, "--strict", status=1)

    def test_communicators(self):
        ranks = [
            [("Recv", receive(0, 1, comm=2)), ("Send", send(1, 3, comm=3))],
            [("Sendrecv", send(0, 2, comm=SELF), receive(0, 2, comm=SELF))],
            [("Send", send(1, 1, comm=2)), ("Recv", receive(0, 3, comm=3))],
        ]
        schedule, _ = self.translate(ranks, "--strict", comms=[[2, 0], ([0], [1, 2])])
        sends = [messages(each, "send") for each in schedule]
        self.assertEqual(sends, [[(2, 3)], [(1, 2)], [(0, 1)]])
        self.assert_runs(schedule)

    def test_requests_that_end_long_after_they_began(self):
        filler = [call for i in range(3000) for call in
                  [("Isend", send(0, 1, comm=SELF, request=i + 9)), ("Recv", receive(0, 1, comm=SELF)),
                   ("Wait", sent(i + 9))]]  # fmt: skip
        begin = [("Irecv", posted(1)), ("Irecv", posted(2)), ("Igather", started(3))]
        end = receive(1, 5, request=1), cancelled(2), collective("gather", 6, 12, 0, request=3)
        other = [("Send", send(0, 5)), ("Igather", started(1))]
        other += [("Wait", collective("gather", 6, 0, 0, request=1))]
        schedule, said = self.translate([[*begin, *filler, ("Waitall", *end)], other], "--strict")
        self.assertEqual(messages(schedule[0], "recv")[:3], [(1, 5), (1, 6), (0, 1)])
        self.assertIn("left out 1 cancelled operation", said)
        self.assert_runs(schedule)

    def test_the_threads_of_a_rank_are_one_chain(self):
        ranks = [[("Send", 110, 112, send(1, 1)), ("Send", 130, 132, send(1, 3))]]
        ranks += [[("Recv", receive(0, size)) for size in (1, 2, 3)]]
        schedule, _ = self.translate(ranks, threads={0: [("Send", 120, 122, send(1, 2))]})
        self.assertEqual(messages(schedule[0], "send"), [(1, 1), (1, 2), (1, 3)])

    def test_a_run_in_pieces(self):
        example = EXAMPLES / "otf2"
        whole = parse(self.tracegram("to-goal", example).stdout)
        flags = "--traces-nops=2", "--traces-start", self.dir / "where", example
        pieces = [parse(self.tracegram("to-goal", *flags).stdout) for _ in range(3)]
        self.assert_runs(whole)
        self.assertEqual([len(piece[0]) > 0 for piece in pieces], [True, True, False])
        joined = [each for piece in pieces for each in messages(piece[0], "send")]
        self.assertEqual(joined, messages(whole[0], "send"))

    def test_bad_input(self):
        _, said = self.translate([[("Send", send(2, 1))], []], status=1)
        self.assertIn("20.evt: error: the peer is outside the communicator", said)
        anchor = self.archive([[], []])
        events = anchor.parent / "t/10.evt"
        events.write_bytes(events.read_bytes()[:-5])
        self.assertIn("10.evt", self.tracegram("to-goal", anchor, status=1).stderr)
        events.unlink()
        self.assertIn("10.evt", self.tracegram("to-goal", anchor, status=1).stderr)
        self.assertIn("no MPI run", self.translate([], status=1)[1])

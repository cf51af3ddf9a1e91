"""Each collective's pattern, and that its messages pair at any number of ranks."""

import unittest
from itertools import product

from schedules import GoalCase, messages, parse, spell

from harness import EXAMPLES, SHARED


def listed(values):
    return "64:" + ",".join(map(str, values))


def every_collective(rank, size):
    counts = [(peer * 7) % 4 for peer in range(size)]
    sent = listed((rank + 2 * peer) % 3 for peer in range(size))
    received = listed((peer + 2 * rank) % 3 for peer in range(size))
    mutual = listed((rank + peer) % 3 for peer in range(size))
    own, each = counts[rank], listed(counts)
    plain = [
        "Barrier:W",
        "Allreduce:8:16:2:B:3:W",
        "Allgather:8:3:B:16:3:B:W",
        "Alltoall:8:4:B:16:4:B:W",
        "Reduce_scatter_block:8:16:5:B:3:W",
        "Scan:8:16:6:B:3:W",
        "Exscan:8:16:7:B:3:W",
    ]
    varying = [
        f"Allgatherv:8:{own}:B:16:{each}:{each}:B:W",
        f"Alltoallv:8:{sent}:{each}:B:16:{received}:{each}:B:W",
        f"Alltoallv:1:{sent}:{each}:B:16:{mutual}:{each}:B:W",
        f"Reduce_scatter:8:16:{each}:B:3:W",
    ]
    for root in sorted({0, size // 2, size - 1}):
        plain += [
            f"Bcast:8:8:B:{root}:W",
            f"Reduce:8:16:9:B:3:{root}:W",
            f"Gather:8:10:B:16:{10 if rank == root else -1}:B:{root}:W",
            f"Scatter:8:{11 if rank == root else -1}:B:16:11:B:{root}:W",
        ]
        known = each if rank == root else listed([-5] * size)
        varying += [
            f"Gatherv:8:{own}:B:16:{known}:{known}:B:{root}:W",
            f"Scatterv:8:{known}:{known}:B:16:{own}:B:{root}:W",
        ]
    started = [f"I{call[0].lower()}{call[1:]}:{8 * i}" for i, call in enumerate(plain, 1)]
    return [*plain, *varying, *started, f"Waitall:{len(started)}:8:0"]


# The call on each of five ranks, the rank looked at, and its operations.
PATTERNS = [
    ("Barrier:W", 0, "3 1>1(1) 1<4(1) 1>2(3) 1<3(1) 1>4(5) 1<1(1) 0(2 4 6 7) 3(8)"),
    ("Bcast:8:4:B:0:W", 0, "3 4>1(1) 4>2(1) 4>4(1) 0(2 3 4) 3(5)"),
    ("Bcast:8:4:B:3:W", 1, "3 4<3(1) 4>0(2) 0(3) 3(4)"),
    ("Bcast:8:4:B:3:W", 0, "3 4<1(1) 0(2) 3(3)"),
    ("Reduce:8:16:4:B:3:0:W", 0, "3 4<1(1) 4<2(1) 4<4(1) 0(2 3 4) 3(5)"),
    ("Reduce:8:16:4:B:3:0:W", 1, "3 4<3(1) 4>0(2) 0(3) 3(4)"),
    ("Gather:8:4:B:16:6:B:2:W", 2, "3 6<0(1) 6<1(1) 6<3(1) 6<4(1) 0(2 3 4 5) 3(6)"),
    ("Gather:8:4:B:16:6:B:2:W", 3, "3 4>2(1) 0(2) 3(3)"),
    ("Scatterv:8:64:1,2,0,0,5:64:0,0,0,0,0:B:16:0:B:0:W", 0, "3 2>1(1) 5>4(1) 0(2 3) 3(4)"),
    ("Scatterv:8:64:1,2,0,0,5:64:0,0,0,0,0:B:16:0:B:0:W", 2, "13"),
    ("Reduce_scatter:8:16:64:1,0,3,0,0:B:3:W", 1, "3 3>2(1) 1>0(1) 0(2 3) 3(4)"),
    ("Scan:8:16:4:B:3:W", 2, "3 4<1(1) 4>3(2) 0(3) 3(4)"),
    ("Ibcast:8:4:B:0:W:8 Wait:8:0", 4, "3 4<0(1) 0(2) 3(1) 0(3 4) 3(5)"),
]


# The same for --collective.
ALGORITHMS = [
    ("allgather=bruck", 0, "3 3>1(1) 3<4(1) 6>2(3) 6<3(1) 3>4(5) 3<1(1)"),
    ("allgather=dissemination", 0, "3 3>1(1) 3<4(1) 3>2(3) 3<3(1) 3>4(5) 3<1(1)"),
    ("allgather=ring", 1, "3 3>2(1) 3<0(1) 3>2(3) 3<0(3) 3>2(5) 3<0(5) 3>2(7) 3<0(7)"),
    ("allreduce=ring", 4, "3 3>0(1) 3<3(1) 3>0(3) 3<3(3)"),
    ("allreduce=recursive-doubling", 0, "3 12>1(1) 12<1(1) 0(2 3)"),
    ("allreduce=recursive-doubling", 1, "3 12<0(1) 12>2(2) 12<2(2) 12>3(4) 12<3(4) 12>0(6)"),
    ("allgather=recursive-doubling", 0, "3 3>1(1) 12<1(1) 0(2 3)"),
    ("allgather=recursive-doubling", 2, "3 3>1(1) 6<1(1) 9>4(3) 6<4(3) 0(2 4 5)"),
    ("bcast=linear", 2, "3 4>0(1) 4>1(1) 4>3(1) 4>4(1) 0(2 3 4 5)"),
    ("bcast=linear", 4, "3 4<2(1) 0(2)"),
]
CHOSEN = {
    "allreduce": "Allreduce:8:16:12:B:3:W",
    "allgather": "Allgather:8:3:B:16:3:B:W",
    "bcast": "Bcast:8:4:B:2:W",
}


class Collectives(GoalCase):
    def test_patterns(self):
        for calls, rank, expected in PATTERNS:
            with self.subTest(calls=calls, rank=rank):
                ranks, _ = self.convert([calls] * 5)
                self.assertEqual(spell(ranks[rank]), expected)

    def test_all_run_to_their_end_on_1_to_33_ranks(self):
        for size in range(1, 34):
            with self.subTest(size=size):
                ranks, said = self.convert([every_collective(rank, size) for rank in range(size)])
                self.assertNotIn("warning", said)
                self.assert_runs(ranks)
                # Both forms of Alltoall, which alone sends 4 bytes.
                sent = messages(ranks[0], "send")
                self.assertEqual([sent[peer, 4] for peer in range(1, size)], [2] * (size - 1))

    def test_chosen_algorithms(self):
        for choice, rank, start in ALGORITHMS:
            with self.subTest(choice=choice, rank=rank):
                ranks, _ = self.convert([CHOSEN[choice.split("=")[0]]] * 5, "--collective", choice)
                self.assertEqual(spell(ranks[rank])[: len(start)], start)

    def test_chosen_algorithms_run_and_move_all_the_data(self):
        for size, algorithm in product(range(1, 18), ["ring", "recursive-doubling"]):
            with self.subTest(size=size, algorithm=algorithm):
                flags = ["--collective", f"allreduce={algorithm},allgather={algorithm}"]
                flags += ["--collective", "bcast=linear", "--traces-extr", str(1 + size % 2)]
                programs = [every_collective(rank, size) for rank in range(size)]
                self.assert_runs(self.convert(programs, *flags)[0])
                ranks, _ = self.convert([CHOSEN["allgather"]] * size, *flags[:2])
                received = {sum(e.amount for e in each if e.verb == "recv") for each in ranks}
                self.assertEqual(received, {3 * (size - 1)})

    def test_all_bytes_arrive_by_default(self):
        for size in (2, 3, 6, 8, 13):
            each, others = listed([3] * size), [3] * (size - 1)
            all_shares = [sum(others)] * size
            for call, wanted in [
                ("Allgather:8:3:B:16:3:B:W", all_shares),
                (f"Allgatherv:8:3:B:16:{each}:{each}:B:W", all_shares),
                ("Alltoall:8:3:B:16:3:B:W", all_shares),
                ("Reduce_scatter_block:8:16:3:B:3:W", all_shares),
                ("Gather:8:3:B:16:3:B:0:W", [sum(others)]),
                ("Scatter:8:3:B:16:3:B:0:W", [0, *others]),
                ("Bcast:8:3:B:0:W", [0, *others]),
                ("Scan:8:16:3:B:3:W", [0, *others]),
            ]:
                with self.subTest(size=size, call=call):
                    ranks, _ = self.convert([call] * size)
                    got = [sum(e.amount for e in rank if e.verb == "recv") for rank in ranks]
                    self.assertEqual(got, wanted + [0] * (size - len(wanted)))

    def test_a_ring_allreduce_goes_round_twice(self):
        ranks, _ = self.convert([CHOSEN["allreduce"]] * 4, "--collective", "allreduce=ring")
        self.assertEqual(messages(ranks[3], "send"), {(0, 3): 6})

    def test_the_defaults_have_names_and_other_names_are_refused(self):
        names = "allreduce=dissemination,allgather=bruck,bcast=binomial"
        run = ["to-goal", EXAMPLES / "mpi"]
        self.assertEqual(self.tracegram(*run, "--collective", names).raw, self.tracegram(*run).raw)
        for wrong in ("bcast=ring", "allreduce", "allreduce=ring,"):
            said = self.tracegram(*run, "--collective", wrong, status=2).stderr
            self.assertIn("--collective takes", said)

    def test_copies_share_only_collectives_without_lists(self):
        programs = [every_collective(rank, 3) for rank in range(3)]
        self.assert_runs(self.convert(programs, "--traces-extr", "3")[0])
        calls = "Scan:8:16:4:B:3:W Allgatherv:8:2:B:16:64:2,2:64:0,2:B:W"
        ranks, _ = self.convert([calls] * 2, "--traces-extr", "2")
        self.assertEqual(messages(ranks[2], "recv"), {(1, 4): 1, (3, 2): 1})

    def test_each_call_has_a_tag_of_its_own(self):
        calls = "Barrier:W Barrier:W Sendrecv_replace:8:1:B:0:0:0:0:W:0"
        ranks, _ = self.convert([calls] * 2)
        self.assertEqual(len({each.tag for each in ranks[1] if each.verb == "send"}), 3)

    def test_the_example_runs(self):
        self.assert_runs(parse(self.tracegram("to-goal", EXAMPLES / "mpi").stdout))

    @unittest.skipUnless(SHARED, "needs the corpus")
    def test_every_sound_trace_of_the_corpus_runs(self):
        firsts = [*SHARED.glob("corpus/*/liballprof/**/*-0.*"), *SHARED.glob("corpus/**/*-00.txt")]
        sound = [path for path in firsts if not {"missing", "bench"} & set(path.parts)]
        self.assertGreater(len(sound), 10)
        for path in sound:
            with self.subTest(path=path):
                result = self.tracegram("to-goal", path)
                self.assert_runs(parse(result.stdout), same_sizes=False)
                self.assertNotIn("likeliest", result.stderr)


if __name__ == "__main__":
    unittest.main()

"""Which communicator each handle is bound to, and that a guess is never silent."""

import os
import unittest
from itertools import product

from programs import Comm, Program, random_program
from schedules import WORLD, GoalCase

RANDOM_PROGRAMS = int(os.environ.get("TRACEGRAM_RANDOM_PROGRAMS", "80"))
GUESS = "more than one communicator fits a handle"


class Communicators(GoalCase):
    def check(self, program, warning=None):
        ranks, said = self.convert(program.calls, version=program.version)
        self.assertTrue(program.is_translated_by(ranks), said)
        if warning is None:
            self.assertNotIn("warning", said)
        else:
            self.assertIn(warning, said)
        return ranks

    def test_split_by_color_and_key(self):
        program = Program(7)
        halves = program.split(program.world, lambda r: r % 2 if r else -1, lambda r: -(r // 3))
        program.shift(halves, 1)
        program.scan(program.split(halves[0], lambda rank: rank // 2), 2)
        self.check(program)

    def test_a_copy_has_tags_of_its_own(self):
        program = Program(2)
        program.shift([program.dup(program.world), program.world], 1)
        ranks = self.check(program)
        self.assertEqual(len({each.tag for each in ranks[0] if each.verb == "send"}), 2)

    def test_the_diagonal_of_a_square(self):
        for tells in ("scan", "shift"):
            for order in (1, -1):
                with self.subTest(tells=tells, order=order):
                    program = Program(16)
                    across = program.split(program.world, lambda rank: rank // 4)
                    down = program.split(program.world, lambda rank: rank % 4)
                    for size, comms in [(1, across), (2, down)][::order]:
                        getattr(program, tells)(comms, size)
                    self.check(program)

    def test_a_guess_follows_the_other_ranks_and_fails_strict(self):
        for order in (1, -1):
            with self.subTest(order=order):
                program = Program(9)
                across = program.split(program.world, lambda rank: rank // 3)
                down = program.split(program.world, lambda rank: rank % 3)
                for comms in [across, down][::order]:
                    program.scan(comms, 1)
                self.check(program, f"rank-0.txt:4: warning: {GUESS}")
                folder = self.write_run(program.calls)
                result = self.tracegram("to-goal", "--strict", folder, status=1)
                self.assertIn(f"error: {GUESS}", result.stderr)
                self.assertEqual(result.stdout, "")

    def test_two_groups_of_one_size_are_a_guess(self):
        program = Program(4)
        program.scan(program.from_groups(program.world, [[0, 1], [2, 3]]), 1)
        self.check(program, GUESS)

    def test_copies_with_the_same_collectives_are_no_guess(self):
        program = Program(5)
        copies = [program.dup(program.world) for _ in range(20)]
        program.scan(copies[:2:-1], 1)
        self.check(program)

    def test_a_collective_of_all_ranks_parts_what_comes_before_and_after(self):
        program = Program(9)
        across = program.split(program.world, lambda rank: rank // 3)
        down = program.split(program.world, lambda rank: rank % 3)
        program.scan([*down, program.world, *across], 1)
        self.check(program)

    def test_many_communicators_leave_no_doubt(self):
        for frees in (False, True):
            with self.subTest(frees=frees):
                program = Program(4)
                lasting = program.dup(program.world)
                for step in range(500):
                    made = program.split(program.world, lambda rank, s=step: rank >> s % 2 & 1)
                    program.shift([lasting, *made], 1)
                    if frees:
                        program.free(made)
                self.check(program)

    def test_a_search_that_is_cut_short_is_reported(self):
        program = Program(40)
        program.dup(program.world)
        copy = program.dup(program.world)
        for source in range(1, 40):
            program.send(copy, source, 0, 1, from_any=True)
        self.check(program, "too many communicators may fit a handle to try them all")

    def test_a_long_loop_that_frees_copies_of_its_handles(self):
        program = Program(4)
        for step in range(700):
            made = [program.dup(program.world)]
            made += program.split(program.world, lambda rank, s=step: rank >> s % 2 & 1)
            program.shift(made, 1)
            program.free(made, through_copy=True)
        ranks, said = self.convert(program.calls)
        self.assertNotIn("left out", said)
        self.assertTrue(program.is_translated_by(ranks))

    def test_a_communicator_that_is_never_used(self):
        program = Program(9)
        program.split(program.world, lambda rank: rank // 3)
        program.scan(program.split(program.world, lambda rank: rank % 3), 1)
        self.check(program)

    def test_copies_that_ranks_first_use_in_different_orders(self):
        program = Program(40)
        program.shift([program.dup(program.world)], 1, tag=1)
        program.shift([program.dup(program.world)], 1, tag=2)
        for rank, calls in enumerate(program.calls):
            calls[:] = [calls[0], calls[2], *calls[1::2][:: 1 if rank % 3 else -1]]
        ranks, said = self.convert(program.calls)
        self.assertNotIn("warning", said)
        tags = {each.tag for rank in ranks for each in rank if each.verb != "calc"}
        self.assertEqual(len(tags), 2)

    def test_slices_of_a_grid(self):
        for count, width, spare in [(2, 3, 0), (3, 3, 0), (2, 2, 1)]:
            with self.subTest(count=count, width=width):
                program = Program(count * width + spare)
                grid = program.grid(program.world, count, width)
                across = program.slices(grid, 0, 1)
                down = program.slices(grid, 1, 0)
                program.scan(down, 1)
                program.shift([*across, grid], 2)
                self.check(program)

    def test_a_small_grid_beside_a_copy(self):
        program = Program(6)
        grid = program.grid(program.world, 4)
        program.scan([program.dup(program.world), grid], 1)
        self.check(program)

    def test_groups_that_overlap(self):
        program = Program(5)
        first = program.from_groups(program.world, [[3, 1, 2]])
        second = program.from_groups(program.world, [[2, 4]])
        halves = program.split(program.world, lambda rank: rank % 2)
        program.scan(halves, 3)
        program.scan(second, 2)
        program.scan(first, 1)
        self.check(program)

    def test_nodes(self):
        program = Program(7)
        nodes = program.nodes(program.world, [[0, 1, 2], [3, 4, 5], [6]])
        program.scan([Comm({0: 55})], 9)
        program.shift(nodes, 1)
        self.check(program)

    def test_nodes_that_are_dealt_in_turn_are_a_guess(self):
        for version, warning in [(1, GUESS), (2, "the ranks do not tell who shares a node")]:
            program = Program(6, version)
            program.scan(program.nodes(program.world, [[0, 2, 4], [1, 3, 5]]), 1)
            self.check(program, warning)

    def test_a_handle_is_given_again_after_a_free(self):
        for frees_a_copy in (False, True):
            with self.subTest(frees_a_copy=frees_a_copy):
                program = Program(4)
                lasting = program.dup(program.world)
                program.scan([lasting], 9)
                for step, colors in enumerate(["0011", "0110", "0101", "0011"], 1):
                    made = program.split(program.world, lambda rank, c=colors: int(c[rank]))
                    program.shift([program.world, lasting, *made], step)
                    program.free(made, frees_a_copy)
                self.check(program)

    def test_no_random_program_is_bound_wrongly_in_silence(self):
        guesses = 0
        for seed, version in product(range(RANDOM_PROGRAMS), (1, 2)):
            with self.subTest(seed=seed, version=version):
                program = random_program(seed, version)
                ranks, said = self.convert(program.calls, version=version)
                is_guess = "took the likeliest" in said
                guesses += is_guess
                self.assertTrue(is_guess or program.is_translated_by(ranks), said)
                self.assertTrue(is_guess or "warning" not in said, said)
        self.assertLess(guesses, 2 * RANDOM_PROGRAMS / 4)

    def test_nodes_and_their_leaders(self):
        for sizes in ([1, 2], [2, 1], [1, 1]):
            with self.subTest(sizes=sizes):
                program = Program(9)
                nodes = program.nodes(program.world, [[0, 1, 2], [3, 4, 5], [6, 7, 8]])
                leaders = program.split(program.world, lambda rank: -1 if rank % 3 else 0)
                uses = [(sizes[0], nodes), (sizes[1], leaders)]
                for size, comms in sorted(uses, key=lambda pair: pair[0]):
                    program.scan(comms, size)
                self.check(program, GUESS if sizes == [1, 1] else None)

    def test_members_that_disagree_are_reported(self):
        _, said = self.convert(["Barrier:W Barrier:W", "Barrier:W"])
        self.assertIn("rank-1.txt: warning: the members of 1 communicator log different", said)

    def test_what_cannot_be_bound_is_left_out(self):
        ranks, said = self.convert(
            ["Barrier:W Barrier:9,0,2", "Barrier:W Barrier:9,1,2", "Barrier:W"]
        )
        self.assert_runs(ranks)
        self.assertIn("left out 2 calls of MPI_Barrier: the traces do not tell", said)

    def test_an_intercommunicator_is_left_out(self):
        program = Program(4)
        for half in program.split(program.world, lambda rank: int(rank > 0)):
            call = lambda _, comm: f"Intercomm_create:{comm}:0:W:0:5"  # noqa: E731
            inter = program.create(half, call, [range(len(half))])[0]
            program.log(inter, lambda _, comm: f"Send:8:4:B:2:0:{comm}")
        self.check(program, "left out 4 calls of MPI_Send: the communicator is an intercomm")

    def test_the_name_of_a_file_decides_the_rank_in_the_world(self):
        ranks, _ = self.convert([f"Scan:8:16:1:B:3:{WORLD},0,2"] * 2)
        self.assert_runs(ranks)


if __name__ == "__main__":
    unittest.main()

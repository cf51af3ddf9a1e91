"""Programs that create communicators, written as the MPI library would log them. The model knows
each message's true peer, which the translation has to work out."""

import random
import unittest
from collections import Counter, defaultdict

from schedules import WORLD, GoalCase, messages


class Program:
    """A communicator is a dict from each world rank in it to its handle there, in rank order."""

    def __init__(self, size):
        self.calls = [[] for _ in range(size)]
        self.sends = [Counter() for _ in range(size)]
        self.live = [set() for _ in range(size)]
        self.world = dict.fromkeys(range(size), WORLD)
        self.address = 4096

    def log(self, comm, call):
        """`call` takes a rank in `comm` and the logged handle."""
        for rank, (member, handle) in enumerate(comm.items()):
            self.calls[member].append(call(rank, f"{handle},{rank},{len(comm)}"))

    def create(self, parent, call, groups):
        """`groups` lists ranks of the parent. Like malloc, it gives the lowest free handle."""
        self.address += 8
        self.log(parent, lambda rank, comm: f"{call(rank, comm)}:{self.address}")
        made = []
        for group in groups:
            made.append({})
            for member in (list(parent)[rank] for rank in group):
                handle = min(set(range(100, 101 + len(self.live[member]))) - self.live[member])
                self.live[member].add(handle)
                made[-1][member] = handle
        return made

    def dup(self, parent):
        return self.create(parent, lambda _, comm: f"Comm_dup:{comm}", [range(len(parent))])[0]

    def split(self, parent, color, key=lambda rank: 0):
        groups = defaultdict(list)
        for rank in sorted(range(len(parent)), key=key):
            groups[color(rank)].append(rank)
        groups.pop(-1, None)
        call = lambda rank, comm: f"Comm_split:{comm}:{color(rank)}:{key(rank)}"  # noqa: E731
        return self.create(parent, call, groups.values())

    def grid(self, parent, size):
        return self.create(parent, lambda _, comm: f"Cart_create:{comm}:2:8:8:0", [range(size)])[0]

    def reported(self, name, parent, groups):
        return self.create(parent, lambda _, comm: f"{name}:{comm}:8", groups)

    def free(self, comm, address):
        for member, handle in comm.items():
            self.calls[member].append(f"Comm_free:{address}")
            self.live[member].remove(handle)

    def shift(self, comms, size, tag=0):
        """Each member sends to the next."""
        for comm in comms:
            members = list(comm)
            for rank, member in enumerate(members):
                after, before = (rank + 1) % len(comm), (rank - 1) % len(comm)
                handle = f"{comm[member]},{rank},{len(comm)}"
                envelope = f"{after}:{tag}:{before}:{tag}:{handle}"
                self.calls[member].append(f"Sendrecv_replace:8:{size}:B:{envelope}:0")
                self.sends[member][members[after], size] += 1

    def scan(self, comms, size):
        for comm in comms:
            self.log(comm, lambda _, handle: f"Scan:8:16:{size}:B:3:{handle}")
            for member, after in zip(comm, list(comm)[1:], strict=False):
                self.sends[member][after, size] += 1


def rows(count, width):
    return [range(row * width, (row + 1) * width) for row in range(count)]


def columns(count, width):
    return [range(column, count * width, width) for column in range(width)]


def create_some(program, parent, chance, calls):
    """Returns the new communicators."""
    size = len(parent)
    width = chance.choice([each for each in range(1, size + 1) if size % each == 0])
    how = chance.choice(calls)
    if how == "dup":
        return [program.dup(parent)]
    if how == "grid":
        return [program.grid(parent, chance.randint(min(2, size), size))]
    if how == "Cart_sub":
        return program.reported(how, parent, chance.choice([rows, columns])(size // width, width))
    if how == "Comm_create":
        return program.reported(how, parent, [chance.sample(range(size), chance.randint(1, size))])
    colors = [0, *(chance.randint(-1, 2) for _ in parent)]
    keys = [chance.randint(0, 3) for _ in parent]
    return program.split(parent, colors.__getitem__, keys.__getitem__)


def random_program(seed, calls, most_at_once):
    """Creates communicators a few at a time, and first uses those in any order."""
    chance = random.Random(seed)
    program = Program(chance.randint(2, 12))
    live = [([program.world], None)]
    for step in range(10, 300, 10):
        index = chance.randrange(len(live))
        comms, address = live[index]
        action = chance.choice(["create", "free", "shift", "scan"])
        if action == "create":
            parent, count = chance.choice(comms), chance.randint(1, most_at_once)
            made = []
            for _ in range(count):
                made.append((create_some(program, parent, chance, calls), program.address))
            live += made
            for offset, (new, _) in enumerate(chance.sample(made, count)):
                program.scan(new, step + offset)
        elif action != "free":
            getattr(program, action)(comms, step)
        elif address:
            for comm in comms:
                program.free(comm, address)
            del live[index]
    return program


class Communicators(GoalCase):
    def check(self, program, warning=None):
        ranks, said = self.convert(program.calls)
        self.assertEqual([messages(each, "send") for each in ranks], program.sends)
        self.assert_runs(ranks)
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

    def test_the_oldest_is_taken_when_nothing_tells(self):
        program = Program(9)
        across = program.split(program.world, lambda rank: rank // 3)
        down = program.split(program.world, lambda rank: rank % 3)
        program.scan(across + down, 1)
        self.check(program, "took the oldest")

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
        ranks, _ = self.convert(program.calls)
        tags = {each.tag for rank in ranks for each in rank if each.verb != "calc"}
        self.assertEqual(len(tags), 2)

    def test_slices_of_a_grid(self):
        for count, width, spare in [(2, 3, 0), (3, 3, 0), (2, 2, 1)]:
            with self.subTest(count=count, width=width):
                program = Program(count * width + spare)
                grid = program.grid(program.world, count * width)
                across = program.reported("Cart_sub", grid, rows(count, width))
                down = program.reported("Cart_sub", grid, columns(count, width))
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
        first = program.reported("Comm_create", program.world, [[3, 1, 2]])
        second = program.reported("Comm_create", program.world, [[2, 4]])
        halves = program.split(program.world, lambda rank: rank % 2)
        program.scan(halves, 3)
        program.scan(second, 2)
        program.scan(first, 1)
        self.check(program)

    def test_nodes(self):
        program = Program(7)
        groups = [[0, 1, 2], [3, 4, 5], [6]]
        nodes = program.create(program.world, lambda _, c: f"Comm_split_type:{c}:0:0:0", groups)
        program.scan([dict.fromkeys([0], 55)], 9)
        program.shift(nodes, 1)
        self.check(program)

    def test_a_handle_is_given_again_after_a_free(self):
        for frees_a_copy in (False, True):
            with self.subTest(frees_a_copy=frees_a_copy):
                program = Program(4)
                lasting = program.dup(program.world)
                program.scan([lasting], 9)
                for step, colors in enumerate(["0011", "0110", "0101", "0011"], 1):
                    made = program.split(program.world, lambda rank, c=colors: int(c[rank]))
                    program.shift([program.world, lasting, *made], step)
                    for comm in made:
                        program.free(comm, 8 if frees_a_copy else program.address)
                self.check(program)

    def test_random_programs(self):
        known = ["dup", "split", "split"]
        for calls, most_at_once in [(known, 3), ([*known, "grid", "Cart_sub", "Comm_create"], 1)]:
            for seed in range(100):
                with self.subTest(calls=calls, seed=seed):
                    self.check(random_program(seed, calls, most_at_once), warning="to-goal:")

    def test_nodes_and_their_leaders(self):
        for sizes in ([1, 2], [2, 1], [1, 1]):
            with self.subTest(sizes=sizes):
                program = Program(9)
                call = lambda _, comm: f"Comm_split_type:{comm}:0:0:0"  # noqa: E731
                nodes = program.create(program.world, call, rows(3, 3))
                leaders = program.split(program.world, lambda rank: -1 if rank % 3 else 0)
                uses = [(sizes[0], nodes), (sizes[1], leaders)]
                for size, comms in sorted(uses, key=lambda pair: pair[0]):
                    program.scan(comms, size)
                self.check(program, warning="to-goal:")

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

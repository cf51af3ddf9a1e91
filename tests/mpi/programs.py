"""MPI programs that create communicators, written as either tracer would log them. The model knows
each message's true peer and communicator, which the translation has to work out."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count, product
from math import prod

from schedules import WORLD, Machine

NULL = 2  # MPI_COMM_NULL, as liballprof2 logs Open MPI's


@dataclass(eq=False)
class Comm:
    handles: dict  # by world rank, in the order of the ranks in it
    address: int = 0
    extents: list = field(default_factory=list)  # of a grid
    collections: int = 0

    def __len__(self):
        return len(self.handles)


def ints(values):
    return f"0x8,{len(values)}[{''.join(f'{each};' for each in values)}]"


class Program:
    def __init__(self, size, version=1):
        self.version = version
        self.calls = [[] for _ in range(size)]
        self.messages = [[] for _ in range(size)]  # verb, peer, size, and what its partner shares
        self.live = [set() for _ in range(size)]
        self.world = Comm(dict.fromkeys(range(size), WORLD if version == 1 else 0))
        self.address = 4096
        self.serial = count()

    def handle(self, comm, rank):
        handle = list(comm.handles.values())[rank]
        return f"{handle},{rank},{len(comm)}" if self.version == 1 else str(handle)

    def log(self, comm, call):
        """`call` takes a rank in `comm` and the logged handle."""
        for rank, member in enumerate(comm.handles):
            self.calls[member].append(call(rank, self.handle(comm, rank)))

    def create(self, parent, call, groups):
        """`groups` lists ranks of the parent. Like malloc, it gives the lowest free handle."""
        self.address += 8
        members, results, made = list(parent.handles), {}, []
        for group in groups:
            for rank in group:
                live = self.live[members[rank]]
                results[rank] = min(set(range(100, 101 + len(live))) - live)
                live.add(results[rank])
            made.append(Comm({members[rank]: results[rank] for rank in group}, self.address))

        def with_result(rank, comm):
            result = self.address if self.version == 1 else results.get(rank, NULL)
            return f"{call(rank, comm)}:{result}"

        self.log(parent, with_result)
        return made

    def array(self, values):
        return "8" if self.version == 1 else ints(values)

    def dup(self, parent):
        [made] = self.create(parent, lambda _, comm: f"Comm_dup:{comm}", [range(len(parent))])
        made.extents = parent.extents
        return made

    def split(self, parent, color, key=lambda rank: 0):
        groups = defaultdict(list)
        for rank in sorted(range(len(parent)), key=key):
            groups[color(rank)].append(rank)
        groups.pop(-1, None)
        call = lambda rank, comm: f"Comm_split:{comm}:{color(rank)}:{key(rank)}"  # noqa: E731
        return self.create(parent, call, groups.values())

    def grid(self, parent, *extents):
        arguments = f"{len(extents)}:{self.array(extents)}:{self.array([0] * len(extents))}:0"
        call = lambda _, comm: f"Cart_create:{comm}:{arguments}"  # noqa: E731
        [made] = self.create(parent, call, [range(prod(extents))])
        made.extents = extents
        return made

    def slices(self, grid, *kept):
        groups = defaultdict(list)
        for rank, place in enumerate(product(*map(range, grid.extents))):
            groups[tuple(at for at, keeps in zip(place, kept, strict=True) if not keeps)] += [rank]
        call = lambda _, comm: f"Cart_sub:{comm}:{self.array(kept)}"  # noqa: E731
        made = self.create(grid, call, groups.values())
        for each in made:
            each.extents = [size for size, keeps in zip(grid.extents, kept, strict=True) if keeps]
        return made

    def from_groups(self, parent, groups):
        def chosen(rank, _):
            own = next((group for group in groups if rank in group), [])
            return f"Group_incl:3:{len(own)}:{ints(own)}:4"

        if self.version == 2:
            self.log(parent, lambda _, comm: f"Comm_group:{comm}:3")
            self.log(parent, chosen)
        return self.create(parent, lambda _, comm: f"Comm_create:{comm}:4", groups)

    def nodes(self, parent, groups):
        made = self.create(parent, lambda _, comm: f"Comm_split_type:{comm}:0:0:0", groups)
        if self.version == 2:
            self.ask(made)
        return made

    def free(self, comms, through_copy=False):
        for comm in comms:
            for member, handle in comm.handles.items():
                address = 8 if through_copy else comm.address
                self.calls[member].append(f"Comm_free:{address if self.version == 1 else handle}")
                self.live[member].remove(handle)

    def ask(self, comms):
        for comm in comms:
            self.log(comm, lambda rank, handle: f"Comm_rank:{handle}:{rank}")
            self.log(comm, lambda _, handle, comm=comm: f"Comm_size:{handle}:{len(comm)}")

    def note(self, comm, verb, rank, peer, size, tag):
        members = list(comm.handles)
        own = (verb, members[peer] if peer >= 0 else peer, size, (comm, tag))
        self.messages[members[rank]].append(own)

    def shift(self, comms, size, tag=0):
        """Each member sends to the next."""
        for comm in comms:
            for rank, member in enumerate(comm.handles):
                after, before = (rank + 1) % len(comm), (rank - 1) % len(comm)
                envelope = f"{after}:{tag}:{before}:{tag}:{self.handle(comm, rank)}"
                self.calls[member].append(f"Sendrecv_replace:8:{size}:B:{envelope}:S")
                self.note(comm, "send", rank, after, size, tag)
                self.note(comm, "recv", rank, before, size, tag)

    def send(self, comm, source, target, size, room=0, from_any=False):
        members = list(comm.handles)
        named, tag = (-1, comm.collections) if from_any else (source, 0)
        sent = f"Send:8:{size}:B:{target}:{tag}:{self.handle(comm, source)}"
        received = f"Recv:8:{size + room}:B:{named}:{tag}:{self.handle(comm, target)}:S"
        self.calls[members[source]].append(sent)
        self.calls[members[target]].append(received)
        self.note(comm, "send", source, target, size, tag)
        self.note(comm, "recv", target, named, size + room, tag)

    def scan(self, comms, size):
        for comm in comms:
            self.log(comm, lambda _, handle: f"Scan:8:16:{size}:B:3:{handle}")
            tag = f"scan {next(self.serial)}"
            for rank in range(1, len(comm)):
                self.note(comm, "send", rank - 1, rank, size, tag)
                self.note(comm, "recv", rank, rank - 1, size, tag)

    def is_translated_by(self, ranks):
        """Whether each message has its true peer, and pairs within its true communicator."""
        shared = {}
        for operations, expected in zip(ranks, self.messages, strict=True):
            found = [each for each in operations if each.verb != "calc"]
            if [(each.verb, each.peer, each.amount) for each in found] != [e[:3] for e in expected]:
                return False
            shared |= {each: true[3] for each, true in zip(found, expected, strict=True)}
        machine = Machine(ranks)
        return not machine.run() and all(shared[a] == shared[b] for a, b in machine.pairs)


def create_some(program, parent, chance):
    """Returns the new communicators."""
    size = len(parent)
    width = chance.choice([each for each in range(1, size + 1) if size % each == 0])
    shuffled = chance.sample(range(size), size)
    lines = chance.choice([lambda rank: rank // width, lambda rank: rank % width])
    hows = ["dup", "split", "lines", "grid", "group", "groups", "nodes"]
    match chance.choice(hows + ["slices"] * 7 * bool(parent.extents)):
        case "dup":
            return [program.dup(parent)]
        case "lines":
            return program.split(parent, lines)
        case "grid":
            return [program.grid(parent, chance.choice([size // width] * 3 + [1]), width)]
        case "slices":
            return program.slices(parent, *(chance.randint(0, 1) for _ in parent.extents))
        case "group":
            return program.from_groups(parent, [shuffled[: chance.randint(1, size)]])
        case "groups":
            cut = chance.randint(1, size)
            return program.from_groups(parent, [g for g in (shuffled[:cut], shuffled[cut:]) if g])
        case "nodes":
            places = [chance.choice([lines(rank)] * 9 + [0]) for rank in range(size)]
            groups = [[r for r in range(size) if places[r] == node] for node in set(places)]
            return program.nodes(parent, groups)
    colors = [0, *(chance.randint(-1, 2) for _ in range(size))]
    keys = [chance.randint(0, 3) for _ in range(size)]
    return program.split(parent, colors.__getitem__, keys.__getitem__)


def use_some(program, comms, chance, size):
    how = chance.choice(["scan", "scan", "shift", "shift", "send", "collect", "ask"])
    if how == "ask":
        program.ask(comms)
    elif how in ("scan", "shift"):
        getattr(program, how)(comms, size)
    for comm in comms if how in ("send", "collect") else []:
        target, *others = chance.sample(range(len(comm)), len(comm))
        comm.collections += 1  # a tag of its own, or a later message could overtake
        for source in others if how == "collect" else others[:1]:
            program.send(comm, source, target, size, chance.choice([0, 0, 5]), how == "collect")


def random_program(seed, version=1):
    """Creates communicators a few at a time, and first uses them in any order, late or never. Every
    other program has messages of one size only, and every fourth frees copies of its handles."""
    chance = random.Random(seed)
    program = Program(chance.randint(2, 12), version)
    live = [[program.world]]
    for step in range(10, 300, 10):
        size = step if seed % 2 else 8
        comms = chance.choice(live)
        action = chance.choice(["create", "free", "use", "use"])
        if action == "create":
            parent = chance.choice(comms)
            made = [create_some(program, parent, chance) for _ in range(chance.randint(1, 3))]
            live += made
            for offset, new in enumerate(chance.sample(made, len(made))):
                if chance.random() < 0.8:
                    use_some(program, new, chance, size + offset * (seed % 2))
        elif action == "use":
            use_some(program, comms, chance, size)
        elif comms is not live[0]:
            program.free(comms, through_copy=seed % 8 > 5 and chance.random() < 0.5)
            live.remove(comms)
    return program

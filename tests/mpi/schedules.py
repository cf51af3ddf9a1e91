"""Writes small MPI traces, and reads and runs GOAL schedules without tracegram's help."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count

from harness import Case

WORLD = 6575616
OPERATION = re.compile(
    r"l(\d+): (?:calc (\d+)|(send|recv) (\d+)b (?:to|from) (-?\d+) tag (\d+))(?: cpu (\d+))?"
)
DEPENDENCY = re.compile(r"l(\d+) (i?requires) l(\d+)")


@dataclass(eq=False)
class Operation:
    rank: int
    verb: str
    amount: int
    peer: int | None
    tag: int | None
    cpu: int
    needs: list = field(default_factory=list)  # of (label, only its start)


def parse(text):
    """A list of operations for each rank. Label N is at index N - 1."""
    lines = [line for line in text.splitlines() if line and not line.startswith("//")]
    ranks = []
    for line in lines[1:]:
        if found := OPERATION.fullmatch(line):
            label, time, verb, size, peer, tag, cpu = found.groups()
            numbers = [None if each is None else int(each) for each in (time or size, peer, tag)]
            ranks[-1].append(Operation(len(ranks) - 1, verb or "calc", *numbers, int(cpu or 0)))
            assert int(label) == len(ranks[-1]), line
        elif found := DEPENDENCY.fullmatch(line):
            ranks[-1][int(found[1]) - 1].needs.append((int(found[3]), found[2] == "irequires"))
        elif line != "}":
            assert line == f"rank {len(ranks)} {{", line
            ranks.append([])
    assert lines[0] == f"num_ranks {len(ranks)}", lines[0]
    return ranks


def spell(operations):
    """`8>1` is a send, `8<1` a receive, `5` a calc; `(2 ~3)` requires l2 and irequires l3."""
    words = []
    for each in operations:
        arrow = {"send": f">{each.peer}", "recv": f"<{each.peer}", "calc": ""}[each.verb]
        needs = " ".join("~" * starts + str(label) for label, starts in sorted(each.needs))
        words.append(f"{each.amount}{arrow}" + (f"({needs})" if needs else ""))
    return " ".join(words)


def messages(operations, verb):
    return Counter((each.peer, each.amount) for each in operations if each.verb == verb)


class Machine:
    """Runs a schedule. Sends do not wait, and messages pair in order of posting, as in MPI."""

    def __init__(self, ranks):
        self.blockers, self.waiters = {}, defaultdict(list)
        for operations in ranks:
            for each in operations:
                self.blockers[each] = len(each.needs)
                for label, starts in each.needs:
                    self.waiters[operations[label - 1], starts].append(each)
        self.ready = [each for each, blockers in self.blockers.items() if not blockers]
        self.posted = {"send": defaultdict(list), "recv": defaultdict(list)}
        self.pairs = []

    def release(self, operation, starts):
        for waiter in self.waiters[operation, starts]:
            self.blockers[waiter] -= 1
            if not self.blockers[waiter]:
                self.ready.append(waiter)

    def post(self, operation):
        sends = operation.verb == "send"
        inbox = (operation.peer if sends else operation.rank, operation.tag)
        others = self.posted["recv" if sends else "send"][inbox]
        for other in others:
            send, receive = (operation, other) if sends else (other, operation)
            if receive.peer in (-1, send.rank):
                others.remove(other)
                self.pairs.append((send, receive))
                self.release(receive, False)
                return
        self.posted[operation.verb][inbox].append(operation)

    def run(self):
        """Returns the operations that never start or find no partner."""
        for operation in self.ready:
            self.release(operation, True)
            if operation.verb != "recv":
                self.release(operation, False)
            if operation.verb != "calc":
                self.post(operation)
        unpaired = [each for side in self.posted.values() for box in side.values() for each in box]
        return unpaired + [each for each, blockers in self.blockers.items() if blockers]


def trace(calls, rank, size, world=WORLD, version=1):
    """`Send:0:8:B:1:7:W` is a call without its times. B is a datatype of one byte, W the world,
    and S a status. Version 2 is liballprof2.

    The clock starts at 100. Each call starts 3 after the one before has ended, and takes 7.
    """
    lines = ["MPI_Init:-:1:2:100"]
    names = {"B": "1,1,1", "W": f"{world},{rank},{size}", "S": "0"}
    if version == 2:
        lines = ["MPI_Init:0.00:1:0x8:0.00", "MPI_Wtime:100:100"]
        names = {"B": "1", "W": "0", "S": "0x8:[0,0,0]"}
    for index, call in enumerate(calls):
        name, *arguments = call.split(":")
        start = 103 + 10 * index
        fields = [f"MPI_{name}", start, *(names.get(each, each) for each in arguments), start + 7]
        # liballprof2 has no colon after MPI_STATUS_IGNORE, which is I here.
        lines.append(":".join(map(str, fields)).replace(":I:", ":0"))
    end = 103 + 10 * len(calls)
    return "\n".join([*lines, f"MPI_Finalize:{end}:{end if version == 2 else '-'}", ""])


class GoalCase(Case):
    runs = count()

    def write_run(self, programs, world=WORLD, version=1):
        """`programs` has each rank's calls, as a list or separated by blanks."""
        folder = self.dir / f"run{next(self.runs)}"
        folder.mkdir()
        for rank, calls in enumerate(programs):
            calls = calls.split() if isinstance(calls, str) else calls
            text = trace(calls, rank, len(programs), world, version)
            (folder / f"rank-{rank}.txt").write_text(text)
        return folder

    def convert(self, programs, *flags, world=WORLD, version=1):
        """Returns the schedule, in microseconds, and what was said."""
        folder = self.write_run(programs, world, version)
        result = self.tracegram("to-goal", "--timemult", "1", *flags, folder)
        return parse(result.stdout), result.stderr

    def assert_runs(self, ranks, same_sizes=True):
        machine = Machine(ranks)
        self.assertEqual(machine.run(), [])
        if same_sizes:
            self.assertEqual([(a, b) for a, b in machine.pairs if a.amount != b.amount], [])

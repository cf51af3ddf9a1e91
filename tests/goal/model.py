"""Random schedules, and a model of GOAL that tries every order of events."""

from dataclasses import dataclass, field

SMALL, LARGE, ANY = 8, 100_000, -1


@dataclass
class Operation:
    kind: str
    rank: int
    peer: int = 0
    tag: int = 0
    size: int = SMALL
    needs: list = field(default_factory=list)  # of "requires" or "irequires", and an index


def random_schedule(dice, ranks, messages, tags=None, wildcards=0.0):
    """Without `tags` each message has its own, and so there is no race."""
    timed = []
    for number in range(messages):
        source, target = dice.randrange(ranks), dice.randrange(ranks)
        tag, size = dice.randrange(tags) if tags else number, dice.choice([SMALL, LARGE])
        sent_tag = ANY if dice.random() < wildcards / 4 else tag
        wanted = [ANY if dice.random() < wildcards else each for each in (source, tag)]
        timed += [
            (number + dice.gauss(0, 0.8), Operation("send", source, target, sent_tag, size)),
            (number + dice.gauss(0.5, 0.8), Operation("recv", target, *wanted, size)),
        ]
        if dice.random() < 0.3:
            timed.append((number, Operation("calc", dice.randrange(ranks))))
    operations = [each for _, each in sorted(timed, key=lambda pair: pair[0])]
    for index, own in enumerate(operations):
        earlier = [i for i in range(index) if operations[i].rank == own.rank]
        for other, chance in zip(reversed(earlier), (0.85, 0.3, 0.2), strict=False):
            if dice.random() < chance:
                own.needs.append(("irequires" if dice.random() < 0.25 else "requires", other))
    return operations


def text_of(dice, ranks, operations):
    """In any of the ways in which generators name operations and place dependencies."""
    letters, style = dice.choice(["l", "lms"]), dice.choice(["after", "last", "shuffled"])
    labels = [f"{dice.choice(letters)}{index}" for index in range(len(operations))]
    named = {i for index, own in enumerate(operations) for _, on in own.needs for i in (index, on)}
    lines = [f"num_ranks {ranks}"]
    for rank in range(ranks):
        block, last = [(i, own) for i, own in enumerate(operations) if own.rank == rank], []
        if style == "shuffled":
            dice.shuffle(block)
        lines.append(f"rank {rank} {{")
        for index, own in block:
            way = "to" if own.kind == "send" else "from"
            rest = "100" if own.kind == "calc" else f"{own.size}b {way} {own.peer} tag {own.tag}"
            lines.append(f"{labels[index]}: " * (index in named) + f"{own.kind} {rest}")
            (lines if style == "after" else last).extend(
                f"{labels[index]} {word} {labels[on]}" for word, on in own.needs
            )
        lines += [*last, "}"]
    return "\n".join([*lines, ""])


def fits(send, receive):
    return (
        (send.kind, receive.kind, send.peer) == ("send", "recv", receive.rank)
        and receive.peer in (ANY, send.rank)
        and (send.tag == receive.tag or ANY in (send.tag, receive.tag))
    )


def outcomes(operations, eager_limit):
    """Has True if some order finishes every operation, and False if some order hangs."""

    def arrive(index, started, finished, flying, waiting):
        for other in waiting:
            pair = operations[index], operations[other]
            if fits(*pair) or fits(*reversed(pair)):
                left = tuple(i for i in waiting if i != other)
                return started, finished | {index, other}, flying, left
        queued = sorted((*waiting, index), key=lambda i: (operations[i].kind, host(i)))
        return started, finished, flying, tuple(queued)

    def host(index):
        own = operations[index]
        return own.peer if own.kind == "send" else own.rank

    def route(index):
        return operations[index].rank, operations[index].peer

    def steps(started, finished, flying, waiting):
        for index, own in enumerate(operations):
            if index in started or not all(
                on in (finished if word == "requires" else started) for word, on in own.needs
            ):
                continue
            if own.kind == "recv":
                yield arrive(index, started | {index}, finished, flying, waiting)
                continue
            done = finished | {index} if own.size <= eager_limit else finished
            sent = tuple(sorted((*flying, index), key=route)) if own.kind == "send" else flying
            yield started | {index}, done, sent, waiting
        for place, index in enumerate(flying):
            if not place or route(flying[place - 1]) != route(index):
                yield arrive(
                    index, started, finished, flying[:place] + flying[place + 1 :], waiting
                )

    found, seen, stack = set(), set(), [(frozenset(), frozenset(), (), ())]
    while stack and len(found) < 2:
        state = stack.pop()
        following = set(steps(*state))
        if not following:
            found.add(len(state[1]) == len(operations))
        stack += following - seen
        seen |= following
    return found

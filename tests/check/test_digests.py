"""A checker that spares the grammar's rules most records finds what they would, on any threads.

An extension gets no such shortcut, so one that adds nothing says what the rules would find."""

import json
import random
import re

from harness import ROOT, Case


def statements(chance, rank, ranks, count):
    spelling = chance.choice(["l{0}", "l{0}", "a_long_label_{0}", "{1}{0}"])
    labels = [spelling.format(i, chance.choice("abc")) for i in range(count)]
    for i, label in enumerate(labels):
        yield from (
            [f"{label}: send 8b to {(rank + 1) % ranks} tag {i}"],
            ["calc 1", f"  {label}: calc 2 cpu 254"],
            [f"{label}: recv 8b from {(rank - 1) % ranks} tag {i - 2} nic 254"],
        )[i % 3]
        if i:
            yield f"{label} requires {labels[max(i - chance.choice([1, 1, 2, 9, 5000]), 0)]}"


def schedule(chance, ranks, count):
    lines = [f"num_ranks {ranks}"]
    for rank in range(ranks):
        lines += [f"rank {rank} {{", *statements(chance, rank, ranks, count), "}"]
    return lines


def goal_flaws(chance, lines, at):
    ranks = lines[0].split()[1]
    near = [each for each in lines[max(at - 200, 0) : at + 9] if ":" in each]
    a, b = (chance.choice(near).split(":")[0] for _ in range(2))
    return [
        *(f"{a}: calc 1", f"{a} requires {b}", f"{a} irequires nothing", "/* a\ncomment */"),
        *(f"send 1b to {ranks}", f" recv 1b from {ranks}", "send 1 to 1"),
        *("calc 1 cpu 255", "send 1b to 0 cpu 255", "recv 1b from 0 cpu 255"),
        *("send 1b to 0 nic 255", "recv 1b from 0 nic 255"),
        *("}", f"}} {a} requires {b}", "rank 0 {"),
    ]


def stream(chance, count):
    lines = [f"__rec=node,id={20 + i},attr=8,data=a{i},parent={i}" for i in (1, 2, 3, 5)]
    nodes = []
    for i in range(count):
        if i < 9 or i % 500 == 0:
            nodes.append(100 + i if i % 1000 else 1 << 40 | i)
            lines.append(f"__rec=node,id={nodes[-1]},attr=23,data=a\\,{i}")
        lines.append(f"__rec=ctx,ref={chance.choice(nodes)},attr=21=23=25,data={i}=\\==0.5")
    return lines


CALIPER_FLAWS = [
    *("__rec=ctx,ref=20100", "__rec=ctx,attr=101,data=1", "__rec=ctx,attr=21=22,data=1"),
    *("__rec=ctx,attr=22,data=-1", "__rec=ctx,attr=25,data=x", "__rec=ctx,ref=x"),
    *("__rec=node,id=21,attr=8,data=again,parent=3", "__rec=node,id=99,attr=21,data=x"),
]


class Digests(Case):
    def rules_found(self, name, lines, *flags):
        path = self.write("trace", "\n".join([*lines, ""]))
        words = "validate", "--max-errors=0", *flags, path
        grammar = self.write("plain.tg", f"format plain extends {name};")
        one, *others = (
            self.tracegram(*words, "--to=jsonl", f"--format={name}", "--threads", n, status=None)
            for n in (1, 2, 3, 8)
        )
        for other in others:
            self.assertEqual(one, other)
        plain = self.tracegram(*words, "--to=jsonl", "--grammar", grammar, status=None)
        found = one.stdout.splitlines()
        self.assertEqual(found, plain.stdout.replace("plain", name).splitlines())
        return {json.loads(line).get("rule") for line in found[:-1]}

    def assert_has_all_rules(self, found, name):
        text = (ROOT / f"grammars/{name}.tg").read_text()
        self.assertEqual(set(re.findall(r"^rule (\S+)", text, re.M)) - found, set())

    def test_goal(self):
        chance = random.Random(1)
        found = self.rules_found("goal", ["num_ranks 0", "num_ranks 1"])
        for ranks, count in (4, 6000), (800, 30):
            sound = schedule(chance, ranks, count)
            self.assertEqual(self.rules_found("goal", sound), set())
            self.assertEqual(self.rules_found("goal", sound[:-1]), {"unclosed-block"})
            lines = list(sound)
            for at in sorted(chance.sample(range(1, len(lines)), 200), reverse=True):
                lines.insert(at, chance.choice(goal_flaws(chance, sound, at)))
            found |= self.rules_found("goal", lines)
            self.rules_found("goal", lines, "--allow=deadlock")
        self.assertIn("dependency-cycle", found)
        self.assert_has_all_rules(found, "goal")

    def test_goal_ends_at_a_dialect_that_is_past_the_listed_errors(self):
        lines = schedule(random.Random(1), 2, 12000)
        lines[30000:30000] = ["bad", "bad", "send 1b to 9", "put 1b to 0", "send 1b to 9"]
        path = self.write("trace", "\n".join([*lines, ""]))
        for threads in 1, 2:
            result = self.tracegram(
                "validate", "--max-errors=1", "--threads", threads, path, status=1
            )
            self.assertIn("4 errors", result.stdout)

    def test_caliper(self):
        chance = random.Random(1)
        lines = stream(chance, 30000)
        self.assertEqual(self.rules_found("caliper", lines), set())
        for at in chance.sample(range(1, len(lines)), 200):
            lines.insert(at, chance.choice(CALIPER_FLAWS))
        found = self.rules_found("caliper", lines)
        self.assertLess({"value-type", "undefined-attribute"}, found)
        self.assert_has_all_rules(found, "caliper")

"""Rules on the workers, and files side by side, find what one thread finds."""

import random

from harness import Case

GRAMMAR = """
format ledger;
id Account = u64;
id Name = word;
record Open "open" { id:Account defines  name:Name defines }
record Pay "pay" { from:Account  to:Name  amount:i64 }
rule twice error "it is opened again" { unique Account SCOPE; }
rule unopened error "it is not open yet" { defined Account above SCOPE; }
rule nameless warning "nobody has this name" { defined Name SCOPE; }
rule refund warning "the amount is negative" { check amount >= 0; }
"""


def ledger(seed, lines):
    """Returns its text, and how often each rule is broken in it."""
    dice = random.Random(seed)
    opened, named, paid, text = set(), set(), set(), []
    broken = dict.fromkeys(["twice", "unopened", "nameless", "refund"], 0)
    for line in range(lines):
        account = dice.randrange(max(0, line // 8 - 50), line // 8 + 2)
        if dice.random() < 0.001:
            text.append("pay x\n")
        elif account not in opened and dice.random() < 0.99 or dice.random() < 0.001:
            broken["twice"] += account in opened
            opened.add(account)
            named.add(account)
            text.append(f"open {account} a_rather_long_name_{account}\n")
        else:
            name, amount = dice.randrange(lines // 8 + 99), dice.randrange(-1, 999)
            broken["unopened"] += account not in opened
            broken["refund"] += amount < 0
            paid.add(name)
            text.append(f"pay {account} a_rather_long_name_{name} {amount}\n")
    broken["nameless"] = len(paid - named)
    return "".join(text), broken


class Threads(Case):
    def validate(self, scope, *arguments):
        grammar = self.write("ledger.tg", GRAMMAR.replace("SCOPE", scope))
        one, *others = (
            self.tracegram("validate", "--grammar", grammar, "--threads", n, *arguments, status=1)
            for n in (1, 2, 5)
        )
        for other in others:
            self.assertEqual(one, other)
        return one

    def expect(self, result, *expected):
        for rule in expected[0]:
            count = sum(each[rule] for each in expected)
            self.assertGreater(count, 0)
            self.assertEqual(result.stderr.count(f"[{rule}]"), count, rule)

    def test_one_large_file(self):
        text, broken = ledger(1, 60000)
        path = self.write("in", text)
        self.expect(self.validate("", "--max-errors=0", path), broken)
        self.assertIn("not shown", self.validate("", "--max-errors=3", path).stderr)
        self.assertNotIn("[twice]", self.validate("", "--allow=twice", path).stderr)

    def test_ids_that_span_files(self):
        text, broken = ledger(2, 60000)
        middle = text.index("\n", len(text) // 2) + 1
        paths = self.write("a", text[:middle]), self.write("b", text[middle:])
        self.expect(self.validate("", "--max-errors=0", *paths), broken)

    def test_files_side_by_side(self):
        for sizes in [30000] * 2, [500] * 40, [30000, 500, 500]:
            made = [ledger(seed, size) for seed, size in enumerate(sizes)]
            for number, (text, _) in enumerate(made):
                self.write(f"runs{len(sizes)}/{number % 3}/{number}.log", text)
            for limit in 7, 0:
                words = "--recursive", f"--max-errors={limit}", f"runs{len(sizes)}"
                result = self.validate("per file", *words)
            self.expect(result, *(broken for _, broken in made))

"""A format with ids of each sort, and files that break its rules now and then."""

import random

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

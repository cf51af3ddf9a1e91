"""Random streams and command lines, within what `expand` and cali-query are meant to agree on.

To compare the two: python3 random_queries.py PATH/tracegram PATH/cali-query [FIRST_SEED COUNT]
"""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from streams import (
    ADDR,
    AS_VALUE,
    BOOL,
    DOUBLE,
    GLOBAL,
    HIDDEN,
    INT,
    NESTED,
    NO_MERGE,
    STRING,
    UINT,
    node,
)

ATTRIBUTES = {
    "region": (STRING, NESTED),
    "phase": (STRING, NESTED),
    "step": (INT, NESTED),
    "rank": (INT, 0),
    "kind": (STRING, 0),
    "ok": (BOOL, 0),
    "secret": (STRING, HIDDEN),
    "n": (UINT, AS_VALUE),
    "i": (INT, AS_VALUE),
    "t": (DOUBLE, AS_VALUE),
    "count": (UINT, AS_VALUE),
    "sum#t": (DOUBLE, AS_VALUE),
    "tag": (STRING, AS_VALUE),
    "h": (INT, AS_VALUE | HIDDEN),
    "host": (STRING, GLOBAL),
    "size": (INT, GLOBAL),
    "alone": (STRING, GLOBAL | NO_MERGE),
    "seed": (UINT, GLOBAL | AS_VALUE),
    "pc": (ADDR, 0),
}
NUMBERS = ["n", "i", "t", "rank", "x", "nowhere"]
WORDS = ["main", "solve", "a b", "x\\,y", 'q"', "a_name_that_is_long_enough_to_be_cut_" * 2]
# What cali-query lists for a selected name that no attribute has.
NOBODY = rb'\n\t?"": {[^}]*}'
NAMELESS = re.compile(b",%s|%s(,%s)*,?" % (NOBODY, NOBODY, NOBODY))
DECIMAL = re.compile(rb"(?<==)-?\d+\.\d+(e[-+]\d+)?(?=[=,\n])")


def value(chance, name):
    kind = ATTRIBUTES[name][0]
    if kind == STRING:
        return chance.choice(WORDS)
    if kind == DOUBLE:  # their sums are exact, in any order
        return chance.randrange(-400, 4000) / 8
    if kind == BOOL:
        return chance.choice(["true", "false"])
    return chance.randrange(-3 if kind == INT else 0, chance.choice([3, 5000]))


def stream(chance, rows=25):
    """As Caliper writes one: a node comes just before the first record that needs it."""
    lines, ids, paths = [], {}, {}

    def add(attr, data, parent):
        if (attr, data, parent) not in paths:
            paths[attr, data, parent] = len(paths) + 20
            lines.append(node(len(paths) + 19, attr, data, parent))
        return paths[attr, data, parent]

    def attribute(name):
        if name not in ids:
            kind, flags = ATTRIBUTES[name]
            if name == "n":
                kind = add(add(8, "attribute.alias", add(10, 64, STRING)), "Number", kind)
            ids[name] = add(8, name, add(10, flags, kind))
        return ids[name]

    def path(names):
        at = None
        for name in chance.choices(names, k=chance.randint(1, 4)):
            at = add(attribute(name), value(chance, name), at)
        return at

    def record(kind, on_paths, own):
        refs = [path(on_paths) for _ in range(chance.choice([0, 1, 1, 1, 2]))]
        own = chance.sample(own, chance.randint(0 if refs else 1, len(own)))
        lists = {"ref": refs, "attr": [attribute(name) for name in own]}
        lists["data"] = [value(chance, name) for name in own]
        pairs = [",{}={}".format(key, "=".join(map(str, v))) for key, v in lists.items() if v]
        lines.append(f"__rec={kind}{''.join(pairs)}\n")

    on_paths = ["region"] * 4 + chance.sample(
        ["phase", "step", "rank", "kind", "ok", "secret", "pc", "host"], 3
    )
    own = chance.sample(["n", "i", "t", "t", "count", "sum#t", "tag", "h"], 4)
    if "sum#t" in own:
        attribute("t")
    for _ in range(chance.randint(1, rows)):
        record("ctx", on_paths, sorted(set(own)))
    for _ in range(chance.randint(0, 3)):
        record(
            "globals",
            ["host", "size", "alone", "kind", "seed"],
            ["host", "size", "alone", "seed", "tag"],
        )
    return "".join(lines)


def condition(chance):
    name = chance.choice(["region", "rank", "i", "t", "kind", "x", "place"])
    operand = chance.choice(["main", "solve"] if name in ("region", "kind", "place") else "012")
    return chance.choice(["", "NOT "]) + name + chance.choice(["", *(s + operand for s in "=<>")])


def aggregate(chance):
    a, b = chance.choice(NUMBERS), chance.choice(NUMBERS)
    plain = [f"{f}({a})" for f in ("sum", "min", "max", "percent_total")]
    plain += [f"scale({a},0.5)", f"ratio({a},{b})", f"ratio({a},{b},100)"]
    others = ["count()", "scale_count(2)", f"avg({a})", f"variance({a})", f"any({a})", "any(tag)"]
    return chance.choice([*plain, *("inclusive_" + call for call in plain), *others, *others])


def some(chance, make, most):
    return ",".join(dict.fromkeys(make() for _ in range(chance.randint(1, most))))


def query(chance):
    def name():
        return chance.choice([*ATTRIBUTES, "region", "t", "x", "place", "nowhere"])

    def column():
        text = chance.choice([name(), "path", "*", *[aggregate(chance)] * 3 * aggregates])
        if text not in ("*", "path"):
            text += chance.choice(["", "", ' AS "A b"', " AS z UNIT s", " UNIT s"])
        return text

    def let(result, calls):
        return f"{result}={chance.choice(calls)}" + chance.choice(["", f" IF {condition(chance)}"])

    def order():
        key = chance.choice(["region", "rank", "t", "n", "count", "sum#t", "sum#i", "inclusive#t"])
        return key + chance.choice(["", " ASC", " DESC"])

    aggregates = chance.random() < 0.7
    numbers = ["scale(t,0.25)", "ratio(n,i,4)", "truncate(i,3)", "truncate(t,2)", "truncate(n)"]
    numbers += ["first(nowhere,t,sum#t)", "sum(t,sum#t)", "first(rank)", "leaf(rank)"]
    formats = ["table", "tree", "json", "json-split", "cali", "expand", "table(column-width=8)"]
    formats += [
        "table(print-globals)",
        'tree("kind,region",9)',
        "tree(column-width=5,print-globals)",
    ]
    formats += [
        "json(pretty,object)",
        "json(quote-all,separate-nested)",
        "json(split)",
        "json(object)",
    ]
    formats += ['format("%[12]region%:%t%")']
    clauses = [
        (
            0.4,
            f"LET {let('x', numbers)}, {let('place', ['leaf()', 'leaf(region)', 'first(kind,tag)'])}",
        ),
        (0.9, "SELECT " + some(chance, column, 5)),
        (0.1 * aggregates, "AGGREGATE " + some(chance, lambda: aggregate(chance), 2)),
        (0.3, "WHERE " + some(chance, lambda: condition(chance), 2)),
        (0.7, "GROUP BY " + some(chance, lambda: chance.choice([name(), "path"]), 3)),
        (0.4, "ORDER BY " + some(chance, order, 2)),
        (0.9, "FORMAT " + chance.choice(formats)),
    ]
    chance.shuffle(clauses)
    return " ".join(text for likelihood, text in clauses if chance.random() < likelihood)


def flags(chance):
    more = [
        ["-G"],
        ["--list-attributes"],
        ["-t"],
        ["-T"],
        ["-j"],
        ["-e"],
        ["-tG"],
        ["-s=region,-i"],
    ]
    more += [["--print-attributes", "region,t,count,host"], ["-S", "t,region"]]
    more += [["-f", "%region% took %[9]t%s"], ["-T", "--path-attributes=kind"]]
    more += [
        ["--aggregate", aggregate(chance)],
        ["--aggregate=count,sum(t)", "--aggregate-key=none"],
    ]
    more += [["--aggregate", aggregate(chance), "--aggregate-key", "rank,path"]]
    given = [["-q", query(chance)]] * (chance.random() < 0.85)
    given += chance.sample(more, chance.choice([0, 0, 0, 1, 1, 2]))
    return [word for words in given for word in words]


def compare(ours, theirs, seed, folder):
    chance = random.Random(seed)
    files = [folder / f"{i}.cali" for i in range(chance.choice([1, 1, 2, 3]))]
    for file in files:
        file.write_text(stream(chance))
    words = flags(chance)
    results = [
        subprocess.run(
            ["cali-query", *words, *files], executable=program, capture_output=True, check=False
        )
        for program in (ours, theirs)
    ]
    if results[0].stdout.startswith(b"__rec="):  # cali-query writes six digits of a double
        results[0].stdout = DECIMAL.sub(lambda found: b"%g" % float(found[0]), results[0].stdout)
    results[1].stdout = NAMELESS.sub(b"", results[1].stdout)
    return words, *results


if __name__ == "__main__":
    first, count = map(int, sys.argv[3:] or (0, 1000))
    differences = 0
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(first, first + count):
            words, mine, real = compare(*sys.argv[1:3], seed, Path(scratch))
            if real.returncode >= 0 and (mine.stdout, mine.returncode) != (
                real.stdout,
                real.returncode,
            ):
                differences += 1
                print(seed, mine.returncode, words)
    print(differences, "of", count, "differ")

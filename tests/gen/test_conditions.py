"""Rules and --where share a syntax: a rule flags just the records that its condition leaves out."""

import json

from harness import Case

RECORDS = r"""
format conditions;
enum Level { debug  info  warning  warn_again }
record A "a" { n:u64  i:i64  x:f64  name:word  level:Level  ok:bool  at:hex  items:u8* }
record Another "b" { n:u64  i:i64  x:f64  name:word  level:Level  ok:bool  at:hex  items:u8* }
"""

TRACE = """\
a 0 0 0 a debug 0 0
a 6 -3 0.5 solver_1 info 1 1f 1 2
b 18446744073709551615 -9223372036854775808 nan sol warning 1 ff 7
b 9007199254740993 3 9007199254740992 zz warn_again 0 1f
"""

# Each with the lines on which it holds.
CONDITIONS = [
    ("n + 2 * i == 0", [1, 2]),
    ("n-1 < 0", [1]),
    ("n / 4 == 1.5", [2]),
    ("n + 1 > 18446744073709551615", [3]),
    ("n * n * n > 1e57", [3]),
    ("-i > 9223372036854775807", [3]),
    ("i > -18446744073709551615", [1, 2, 3, 4]),
    ("n + 0 > x", [2, 4]),
    ("x != x", [3]),
    ("0.25 < x", [2, 4]),
    ("name ~ 'sol*'", [2, 3]),
    ('name ~ "??" || name == "\\x61"', [1, 4]),
    ('"sol" < name', [2, 4]),
    ('level ~ "warn*"', [3, 4]),
    ("level >= info && !ok", [4]),
    ("ok == true", [2, 3]),
    ('at == "0x1f"', [2, 4]),
    ("count(items) * 3 == n", [1, 2]),
    ("record == Another", [3, 4]),
    ('record ~ "?"', [1, 2]),
]

# What only a grammar can say.
IN_GRAMMAR = r"""
format dialect;
enum Level { low  high }
record A "a" { true:u8  flag:bool  level:Level  name:word  more?:u8 }
group all-of.them = A;
rule numbers error "m" { check flag == 1 and level < true and has(more) != flag; }
rule spelling error "m" {
    check seen(all-of.them) == 0or // a comment; it holds a semicolon
        name != "a\;b}";
}
rule rounded error "m" { check 9007199254740993 == 9007199254740992.0; }
rule absent error "m" { check more + 1 == 0; }
"""


class Conditions(Case):
    def findings(self, grammar, trace):
        self.write("g.tg", grammar)
        self.write("t", trace)
        flags = "--grammar=g.tg", "--to=jsonl", "--max-errors=0"
        result = self.tracegram("validate", *flags, "t", status=1)
        return [json.loads(line) for line in result.stdout.splitlines()[:-1]]

    def test_a_rule_and_a_filter_agree(self):
        rules = [f'rule r{n} error "m" {{ check {c[0]}; }}' for n, c in enumerate(CONDITIONS)]
        found = self.findings(RECORDS + "\n".join(rules), TRACE)
        every = self.records("--grammar=g.tg", "t")
        for number, (text, lines) in enumerate(CONDITIONS):
            with self.subTest(text):
                broken = {each["line"] for each in found if each["rule"] == f"r{number}"}
                self.assertEqual(broken, {1, 2, 3, 4} - set(lines))
                kept = self.records("--grammar=g.tg", f"--where={text}", "t")
                self.assertEqual(kept, [every[line - 1] for line in lines])
        shown = {each["message"] for each in found if each["line"] == 2}
        self.assertIn("m (n is 6)", shown)

    def test_what_only_a_rule_can_say(self):
        found = self.findings(IN_GRAMMAR, "a 2 1 high a;b}\na 1 1 high a;b}\na 1 1 low c 3\n")
        self.assertEqual(
            [(each["line"], each["rule"], each["message"]) for each in found],
            [
                (2, "numbers", "m (level is 1, true is 1)"),
                (2, "spelling", "m"),
                (3, "numbers", "m (level is 0, true is 1)"),
                (3, "absent", "m (more is 3)"),
            ],
        )

"""A wrong grammar is refused at the right place. In each case, `§` marks it."""

import re

from harness import BUILD, Case

BINARY = "encoding capnp_packed; root S; "
UNION = BINARY + "struct S { a:u8 @0 union { b:u8 @1 c:text @2 } } "

PLAIN = "encoding binary; "
TAGGED = PLAIN + "frame kind:u8 tag FIELDS; "
TABLE = "encoding table; "

CASES = [
    ('record A "a" { t:datetime as §"%b %e %T" }', "needs %Y", "nothing is guessed"),
    ('record A "a" { t:timestamp as §"%F" }', "needs %z", "'datetime'"),
    ('record A "a" { t:datetime as §"%F%z" }', "'%z' cannot stand here", "'timestamp' has a zone"),
    ('record A "a" { t:duration as §"[%H:%M" }', "optional parts", "%["),
    ('record A "a" { t:u8 as §"%H" }', "no meaning here", "spells a time"),
    ('record A "a" { t:duration §@duration(s) }', "has no unit", "remove"),
    ('record A "a" { §x:u8* indented  y:u8 }', "cannot stand here", "nothing follows"),
    ('record A "a" { n:u64  s:word per §n }', "up to 32 bits", "per id"),
    ('§clock_offset "# d" us; record A "a" {}', "no comment begins so", "@offset"),
    (TABLE + "record A { a:u8 } record §B { b:u8 }", "one record", "as in"),
    (TABLE + 'record A { a:u8 "A" §b:u8 }', "declared twice", "letter case"),
    (TABLE + 'separator §"."; record A { a:u8 }', "part of no number", "as in"),
    (PLAIN + "record A { a:u8 } record §B { b:u8 }", "nothing tells the records", "tag FIELDS"),
    (PLAIN + "record §A { a:u8 } check a > 0;", "has a 'check'", "in a rule"),
    (TAGGED + "record §A { a:u8 }", "needs its tag", "when 5"),
    (TAGGED + "record A when §256 {}", "no value of the tag", "fits"),
    (TAGGED + "record A when 1 {} record §B when 0x1 {}", "nothing tells", "its own tag"),
    (PLAIN + "record A { a:u8 §b?:u8 }", "must say when", "when flags"),
    (PLAIN + "record A { a:u8 §b:u8* }", "where this ends", "FIELDS[length]"),
    (PLAIN + "record A { §b:char }", "needs its count", "char[16]"),
    (PLAIN + "record A { §b:text c:u8 }", "a literal must follow", "zero byte"),
    (PLAIN + "record §A {}", "can be empty", "fixed size"),
    (PLAIN + "record A { n:u8[2] b:u8[2 * §n] }", "cannot count", "no list"),
    (PLAIN + "record A { n:u8 when §m > 0 { b:u8 } }", "'m' is not known", "sets"),
    (PLAIN + "record A { n:u8 §m:u8 carried }", "no record sets 'm'", "sets"),
    (PLAIN + "record A { a:u8 } §header H { b:u8 }", "above the records", "order"),
    (PLAIN + "header §H* { b:u8 } record A { a:u8 }", "repeats of 'H' end", "literal"),
    (PLAIN + '§comment "#"; record A { a:u8 }', "is not for", "byte_order"),
    (PLAIN + 'enum E { a = "x" §b = "yz" } record A { a:E }', "one size", "as u32"),
    (PLAIN + "enum E as u8 { §a = 256 } record A { a:E }", "from 0 to 255", "integer"),
    (TAGGED + "declared_by H §n; header H { n:u8 } record A {}", "expected a header", "as in"),
    ('§byte_order big; record A "a" {}', "only for", "encoding binary"),
    (BINARY + "struct S { §a:text* @0 } record A {}", "only a list of", "byte*"),
    (BINARY + "struct S { a:u8 = §300 @0 } record A {}", "no default", "float"),
    ('type P { x:u8 y:§P* } record A "a" {}', "unknown type 'P'", "contain itself"),
    ('record A "a" { x:§wrod }', "unknown type 'wrod'", "did you mean 'word'?"),
    ('record A "a" { x:§u24 }', "unknown type 'u24'", "u32 in 0..16777215"),
    ('record A "a" { x:§i12 }', "unknown type 'i12'", "i16 in -2048..2047"),
    ('record A "a" { x:§u128 }', "unknown type 'u128'", "'word'"),
    ('record A "a" { x:§uint32_t }', "unknown type 'uint32_t'", "write 'u32'"),
    ('record A "a" { x:§int }', "unknown type 'int'", "write 'i64'"),
    ('record A "a" { x:§double }', "unknown type 'double'", "write 'f64'"),
    (PLAIN + "record A { x:§float }", "unknown type 'float'", "'f32' or 'f64'"),
    (PLAIN + "record A { x:§int }", "unknown type 'int'", "as in 'i32'"),
    (PLAIN + "record A { x:§u24 }", "unknown type 'u24'", "byte[3]"),
    (PLAIN + "record A { x:§u32be }", "unknown type 'u32be'", "write 'u32 big'"),
    (BINARY + "struct S { a:§UInt16 @0 } record A {}", "unknown type 'UInt16'", "write 'u16'"),
    (BINARY + "struct S { a:§u24 @0 } record A {}", "unknown type 'u24'", "writer's schema"),
    (PLAIN + "record A { x:§u4 }", "unknown type 'u4'", "whole bytes"),
    ('record A "a\\t" { x:u8 } example "\\x61\\t §x"', "the example is no A", "unsigned number"),
    ('type P { x:§Q } type Q { y:u8 } record A "a" {}', "unknown type 'Q'", "above"),
    ('record A "a" {} rule §idle error "no" {}', "checks nothing", "clause"),
    ('§label /[0-9]+:/; record A "a" {}', "the same character", "as in"),
    ('record A "a" { x:word §shows_hex }', "unexpected 'shows_hex'", "may follow"),
    ('record A "a" { x:u8 hidden in §1..2 }', "takes no range", "shows_hex"),
    ('§prefix /a*/; record A "a" {}', "the prefix can be empty", "anyway"),
    ('§prefix "a"; record A "a" {}', "takes a pattern", "prefix /"),
    ('§comment /a/; record A "a" {}', "takes no pattern", "comment"),
    ('record A "a" {} record §A "b" {}', "declared twice", "rename"),
    ('record A "a" { x:u8 §x:u8 }', "the field 'x' is declared twice", "rename"),
    ('record A "a" { (x:u8 | §x:word) }', "another type in another branch", "one type"),
    ('id I = u8; id §I = u16; record A "a" {}', "the type 'I' is declared twice", "rename"),
    ('record A "a" { x:u8 } record §B "a" { y:hex }', "can match the same text", "keyword"),
    ('record A { x:u8 "!" } record §B { y:f64 "!" }', "can match the same text", "keyword"),
    ('record A "a" { x:rest §y:u8 }', "can never be reached", "whole line"),
    ('record A "a" { x:u8* §y:u8 }', "can never be reached", "count"),
    ('separator ""; record A "a" { x:u8 §y:u8 }', "can never be reached", "digits"),
    ('record A "a" { §x:text ("!")? }', "not clear where the text", "| x:rest)"),
    ('record A "a" { path:word§? }', "unexpected '?'", "path?:word"),
    ('record A "a" { lo:hex§, hi:hex }', "unexpected ','", "no commas"),
    ('record A "a" { x:u8 _§? "x" }', "unexpected '?'", "(_)?"),
    ('record A "a" { x:u8 "x"§? }', "unexpected '?'", '("text")?'),
    ('record A "a" { x:§moment }', "unknown type", "pointer, bits64, wrap32, twos64"),
    ('record A "a" { x:u8 } example "a §300"', "the example is no A", "from 0 to 255"),
    (f'token §T = /[ab]*a{"[ab]" * 20}/; record A "a" {{ x:T }}', "too complex", "repeats"),
    ('record A "a" { x:u8 } rule r error "m" { §reference A.x; }', "needs a 'defined'", "after"),
    ('prefix §"a" /a/; record A "a" {}', "takes only a pattern", "remove"),
    ('§other_dialect /a/; record A "a" {}', "expected the dialect's name", "as in"),
    (PLAIN + '§other_dialect "b" /a/; record A { a:u8 }', "and its bytes", "as in"),
    (PLAIN + 'other_dialect "b" §"0a 0"; record A { a:u8 }', "bytes in hex", "any byte"),
    (PLAIN + "record A { a:u8 absent §256 }", "does not fit", "absent -1"),
    ('§other_dialect "b" /a*/; record A "a" {}', "the pattern can be empty", "every line"),
    ('§cut_at "x"; record A "a" {}', "expected a number of bytes", "cut_at 1023"),
    ('record A "a" { x:u8[§n] }', "cannot count", "before the list"),
    ('record A "a" { x:u8 in §0..256 }', "does not fit 'u8'", "wider"),
    ('record A "a" { x:u8 §defines }', "not an id type", "id Job"),
    ('record A "a" { x:u8 §@tiem(s) }', "unknown annotation", "did you mean 'time'?"),
    ('record A "a" { x:u8 §@time }', "needs its unit", "@time(us)"),
    ('record A "a" { x:word §@counter }', "does not fit the type", "numbers"),
    ('record A "a" { §record:u8 }', "key of a record's name", "rename"),
    ('record A "a" { "[" §(x:string)* by "" }', "can be empty", "by"),
    ('record A "a" { §x : u8 }', "unexpected name", "name:type"),
    ('record A "a" { x:u8 §', "unexpected end of file", "expected"),
    ('record A §"a {}', "unexpected character", "same line"),
    ('record A §"a\\n" {}', "only for 'encoding binary'", "line break"),
    ('record A §"a\\q" {}', "unknown escape", "the escapes are"),
    ('record §Unknown "a" {}', "is taken", "unknown keyword"),
    ('record Ab "a" {} record §ab "b" {}', "would both be 'f_Ab' in C", "rename"),
    ('§seperator ":"; record A "a" {}', "unknown setting", "did you mean 'separator'?"),
    ('encoding §yaml; record A "a" {}', "unknown value", "lines, pairs"),
    ("§line x:u8 KEYWORD; record A {}", "needs FIELDS", "as in"),
    ('token §T = /a*/; record A "a" {}', "matches the empty text", "'+'"),
    ('override record §B "b" {}', "unknown record 'B'", "name a record"),
    ('record A "a" { size:u8 } rule r error "m" { check §szie > 1; }', "field 'szie'", "'size'"),
    ('record A "a" { x:u8 } rule r error "m" { check §x; }', "expected a condition", "compare"),
    ('record A "a" { x:word } rule r error "m" { check x §< 3; }', "a string with a number", ""),
    ('record A "a" { x:u8 } rule r error "m" { check x > 1 §}', "unexpected '}'", "';'"),
    ('record A "a" { x:u8 } rule r error "m" { check x §= 1; }', "unknown operator", "'=='"),
    ('record A "a" { x:u8 } rule r error "m" { check §len(x) > 1; }', "unknown func", "seen("),
    ('record A "a" { x:u8 } rule r error "m" { check §inside(A); }', "these arguments", "Open"),
    ('record A "a" { x:u8* } rule r error "m" { §check x > 1; }', "items of 'x'", "count()"),
    ('record A "a" { x:u8 } rule r error "m" { check record == §B; }', "no such value", ""),
    ('record A "a" { x:u8 } rule r error "m" { finally §x > 1; }', "end of a file has no", ""),
    ('record A "a" {} rule r §fatal "m" { check 1 < 2; }', "unknown severity", "'warning'"),
    (
        'id I = u8; record A "a" { x:I } rule r error "m" { defined §I; }',
        "no field defines",
        "defines",
    ),
    ('encoding pairs; record A "a" { "k" x:u8 §k:u8 }', "the key 'k' is declared twice", "remove"),
    (BINARY + "struct S { §a:u8 @1 } record A {}", "ordinal 0 is missing", "no gap"),
    (UNION + "record B when b { x:§u16 = a } record C when c {}", "is a 'u8', not a 'u16'", "type"),
    (UNION + "record B when b { x:text = §c } record C when c {}", "may not be there", "when"),
    (UNION + "record B when b {} record §C when b {}", "the same message", "union"),
    (UNION.replace("c:text", "§c:text") + "record B when b {}", "no record reads", "add a record"),
]


class Errors(Case):
    def check(self, text, status=2):
        self.write("g.tg", text)
        return self.execute(BUILD / "tracegram-gen", "--check", "g.tg", status=status).stderr

    def test_each_mistake_gets_its_place_a_caret_and_a_hint(self):
        for marked, message, hint in CASES:
            with self.subTest(marked):
                source, column = marked.replace("§", ""), marked.index("§")
                lines = self.check("format f;\n" + source).splitlines()
                self.assertTrue(lines[0].startswith(f"g.tg:2:{column + 1}: error: "), lines)
                self.assertIn(message, lines[0])
                self.assertTrue(lines[1].startswith("    2 | "), lines)
                self.assertEqual(lines[1][lines[2].index("^") :][:5], source[column:][:5])
                self.assertIn(hint, "".join(lines[3:]))

    def test_all_unknown_types_are_named_at_once(self):
        text = """format f; encoding pairs;
type Size = bytes;
line level:lvl KEYWORD FIELDS;
record A "a" { n:Size  x:u24  y:u24  others:other_pairs }
record B "b" { z:lvl  w:name }"""
        errors = re.findall(r"^g.tg:(\d+):\d+: error: (.*)", self.check(text), re.M)
        names = [("2", "bytes"), ("3", "lvl"), ("4", "u24"), ("5", "name")]
        self.assertEqual(errors, [(line, f"unknown type '{name}'") for line, name in names])

    def test_all_wrong_examples_are_named_at_once(self):
        text = """format f; line "> " KEYWORD FIELDS; example_header "> ";
record A "a" { x:u8 } example "a x"
record B "b" { x:u8 } example "b 1"
record C "c" { x:u8 } example "c 1 2" """
        places = re.findall(r"^g.tg:(\d+:\d+): error", self.check(text), re.M)
        self.assertEqual(places, ["2:34", "4:36"])

    def test_the_format_is_named_first(self):
        self.assertIn("g.tg:1:1: error: expected the format's name", self.check(""))
        self.assertIn("did you mean 'legion-spy'?", self.check("format f extends legion_spi;"))

    def test_limits_are_refused(self):
        doubling = "".join(f"type T{n + 1} {{ a:T{n} b:T{n} }}" for n in range(40))
        for text, message in [
            ('format f extends "g.tg";', "extend each other"),
            ("format f; record A {" + "(" * 5000, "nested too deeply"),
            ("format f; type T0 { a:u8 }" + doubling, "too large"),
            ("format f; //" + "x" * 2**20, "limit of 1 MiB"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.check(text))

    def test_a_grammar_may_be_saved_on_windows(self):
        self.check('\ufeff/// Doc.\r\nformat f;\r\n\r\nrecord A "a" { x:u8 }', status=0)

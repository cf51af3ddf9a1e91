"""The grammar language, end to end through --grammar: a line, and the record that it gives."""

import json

from harness import BUILD, ROOT, Case

LINES = r"""
format lines;
comment "#";
quote "'";
enum Level { low  lower = "lo-wer"  high = "HI" }
token Name = /[a-z]+(\.[0-9]+)?/ except "none";
type Point { n:u8 in 0..3 hidden  at:i16[n]  _:i16* } as at
type Pair by "/" { a:u8  b?:word }
record Ints "ints" { a:u8  b:i8  c:bits64  d:twos64  e:hex  f:pointer }
record IntsMore "ints more" { flag:bool  truth:boolean  x:f64 decimals 2 }
record Point "point" { p:Point }
record Pairs "pairs" { all:Pair+ }
record Box "box" { n:u8  (lo:u8 hi:u8)[n]  tail:u8[2] by "," }
record Back "back" { a?:u8  b:u8 }
record Size "size" { (bytes:u64 | "-")  (" at " level:Level)? }
record Text "text" { what:text " on " lane:u8 }
record Strings "strings" { a:string  b:quoted  c:Name  d:rest }
record Hosts "hosts" { names:string+ }
record Stop "stop" { code:u8  why?:string }
record Say "say" { what:text }
record User "user: " { name:word }
record Job { "# jobid: " id:u32 }
record One "same" { a:u8 }
record Two "same" { a:u8  b:u8 }
record Led { id:u32 ": begin" }
record LedToo { id:u32 ": end" }
"""

GOOD = [
    ("ints 255 -128 -1 18446744073709551615 Ff 0x10",
     {"record": "Ints", "a": 255, "b": -128, "c": 2**64 - 1, "d": -1, "e": "0xff", "f": "0x10"}),
    ("ints 0\t 0  000000000000000000000007 5 0000ffffffffffffffff (nil) ",
     {"record": "Ints", "a": 0, "b": 0, "c": 7, "d": 5, "e": "0xffffffffffffffff", "f": "0x0"}),
    ("ints more 1 false -2.5e3", {"record": "IntsMore", "flag": True, "truth": False, "x": -2500}),
    ("point 2 -1 5 0 0 9", {"record": "Point", "p": [-1, 5]}),
    ("point 0", {"record": "Point", "p": []}),
    ("pairs 1/x 2 3/y", {"record": "Pairs", "all": [{"a": 1, "b": "x"}, {"a": 2}, {"a": 3, "b": "y"}]}),
    ("pairs" + " 7" * 100, {"record": "Pairs", "all": [{"a": 7}] * 100}),
    ("box 2 1 2 3 4 8,9", {"record": "Box", "n": 2, "lo": [1, 3], "hi": [2, 4], "tail": [8, 9]}),
    ("back 1 2", {"record": "Back", "a": 1, "b": 2}),
    ("back 2", {"record": "Back", "b": 2}),
    ("size -", {"record": "Size"}),
    ("size 5 at lo-wer", {"record": "Size", "bytes": 5, "level": "lower"}),
    ("text a on b on 3", {"record": "Text", "what": "a on b", "lane": 3}),
    (r"strings 'a b' '\t\x41\u00e9\'' v.2  the rest ",
     {"record": "Strings", "a": "a b", "b": "\tAé'", "c": "v.2", "d": "the rest"}),
    ("strings a '' nonesuch", {"record": "Strings", "a": "a", "b": "", "c": "nonesuch", "d": ""}),
    (r"strings '\303\251\0\18' '\U0001F600\ud83d\ude00\x7!\"\?' v", {"record": "Strings", "a": "é\0\x018", "b": '😀😀\x07!"?', "c": "v", "d": ""}),
    (r"strings 'C:\dir\u12' '\400\ud83d\U00110000\xg' v", {"record": "Strings", "a": r"C:\dir\u12", "b": r"\400\ud83d\U00110000\xg", "c": "v", "d": ""}),
    ("hosts a b  ", {"record": "Hosts", "names": ["a", "b"]}),
    ("hosts a ''", {"record": "Hosts", "names": ["a", ""]}),
    ("stop 1 ", {"record": "Stop", "code": 1}),
    ("stop 1 out of time \t", {"record": "Stop", "code": 1, "why": "out of time"}),
    ("stop 1 'late ' ", {"record": "Stop", "code": 1, "why": "late "}),
    ("say so  ", {"record": "Say", "what": "so"}),
    ("user: ada", {"record": "User", "name": "ada"}),
    ("user:  ada", {"record": "User", "name": "ada"}),
    ("# jobid: 7", {"record": "Job", "id": 7}),
    ("same 1", {"record": "One", "a": 1}),
    ("same 1 2", {"record": "Two", "a": 1, "b": 2}),
    ("12: end", {"record": "LedToo", "id": 12}),
]  # fmt: skip

BAD = [
    ("ints 256 0 0 0 0 0x0", 6, "a number from 0 to 255 for 'a', found '256'"),
    ("ints 0 -129 0 0 0 0x0", 8, "a number from -128 to 127 for 'b'"),
    ("ints -1 0 0 0 0 0x0", 6, "an unsigned number for 'a'"),
    ("ints 0 0 -9223372036854775809 0 0 0x0", 10, "fits in 64 bits for 'c'"),
    ("ints 0 0 0 0 10000000000000000 0x0", 14, "fits in 64 bits for 'e'"),
    ("ints more 2 true 1", 11, "0 or 1 for 'flag'"),
    ("ints more 1 true 1e999", 18, "fits in a double for 'x'"),
    ("point 4 1 2 3 4", 7, "from 0 to 3 for 'p.n'"),
    ("size 5 at medium", 11, "'low', 'lo-wer' or 'HI' for 'level'"),
    ("text a in 3", 12, "' on', found the end of the line"),
    ("strings a 'open", 16, "the closing quote for 'b'"),
    ("strings a '' none", 14, "a Name for 'c'"),
    ("same x", 6, "One: expected an unsigned number"),
    ("hosts ", 7, "text for 'names'"),
    ("# jobid: x", 10, "Job: expected an unsigned number"),
    ("pointer 1", 1, "unknown record 'pointer'"),
]

RULES = """
format rules;
id Job = u32;
id User = word;
enum State { up down }
type Span by "-" { from:i8  to:u64 }
record Day "day" {}
record Submit "submit" { job:Job defines  user:User  after:Job* }
record User "user" { name:User defines  state:State }
record Ran "ran" { span:Span  load?:f64 }
record End "end" {}
group Work = Submit, Ran;
rule twice error "again" { unique Job per Day; }
rule early error "too early" { defined Job above per Day except 0, 90..99; }
rule nobody warning "100% unknown" { defined User except "root"; }
rule span error "backwards" { for Span check from <= to; }
rule load warning "falls" { check load >= last(load) or load == 0.5; }
rule down error "down" { for User check state != "down" or name == "guest"; }
rule night error "closed" { for Work check inside(Day, End); finally seen(End) == seen(Day); }
"""

FINDINGS = [
    ("user a_long_name up\nsubmit 1 a_long_name 0 95\nsubmit 2 root 1\nran -1-0 2\nran 0-0\nran 1-1 0.5", []),
    ("submit 1 root\nsubmit 1 root", [(3, 8, "twice")]),
    ("submit 1 root\nend\nday\nsubmit 1 root 1", [(5, 15, "early")]),
    ("submit 1 ada\nsubmit 2 the_stranger\nuser ada up", [(3, 10, "nobody")]),
    ("ran 5-4", [(2, 5, "span")]),
    ("ran 0-0 2\nran 0-0\nran 0-0 1", [(4, 9, "load")]),
    ("user guest down\nuser ada down", [(3, 10, "down")]),
    ("end\nran 0-0", [(3, 1, "night"), (4, None, "night")]),
]  # fmt: skip

# Names that mean something to C, C++, libc, re2c or the generated code, and text that ends comments.
AWKWARD = r"""
/// */ /*!re2c ??/ %{ \
format size;
line kind:u8 as:u8 base:u8 has?:u8 text:word KEYWORD FIELDS;
enum int { default NULL errno EOF }
id errno = u8;
type class { new:u8 this?:int }
/// ends in a backslash \
record t "*/ /*!re2c %{ ??/ %s \" \\" { int:u8 default?:errno defines errno:class stdin:u8 size_t:u8 uint8_t:u8 }
record record "b" { type:u8 id:u8 unix:bool linux:u8 NULL:u8 self:u8 at:u8 tg_string:word list:word* }
record EOF "c" {}
record format "d" { _:class  _:u8+ by "," }
rule if error "%s %n */" { unique errno; check int < 200; }
"""


class Language(Case):
    def test_lines_give_their_records_and_are_written_back(self):
        self.write("g.tg", LINES)
        self.write("in", "# comment\n" + "\n".join(line for line, _ in GOOD) + "\n")
        expected = [record for _, record in GOOD]
        self.assertEqual(self.records("--grammar", "g.tg", "in"), expected)
        native = self.tracegram("dump", "--grammar", "g.tg", "--to", "native", "in").stdout
        self.assertIn("\nints more 1 false -2500.00\n", native)
        self.assertEqual(self.records("--grammar", "g.tg", "-", stdin=native), expected)

    def test_bad_lines_name_the_column_and_the_field(self):
        self.write("g.tg", LINES)
        for line, column, message in BAD:
            with self.subTest(line):
                result = self.tracegram(
                    "dump", "--grammar", "g.tg", "-", stdin=line + "\nback 1\n", status=1
                )
                self.assertTrue(
                    result.stderr.startswith(f"<stdin>:1:{column}: error: "), result.stderr
                )
                self.assertIn(message, result.stderr)
                self.assertIn("Back", result.stdout)

    def test_a_record_with_no_fixed_text_gets_what_is_left(self):
        self.write(
            "g.tg",
            """format g; record Other { text:rest } record Job { "job=" id:u32 }
            record Stop "stop" {} record Get { ("GET" | "HEAD") _ path:word }""",
        )
        text = "job=41\nwarming up\njob=4x\nstop\nstopped\nGET /\n"
        result = self.tracegram("dump", "--grammar=g.tg", "--to=jsonl", stdin=text, status=1)
        found = [json.loads(line)["record"] for line in result.stdout.splitlines()]
        self.assertEqual(found, ["Job", "Other", "Stop", "Other", "Get"])
        self.assertIn("3:6: error: Job: ", result.stderr)

    def test_a_header_may_begin_as_a_comment_does(self):
        self.write("g.tg", 'format g; comment "#"; line "#" at:u8 ": " FIELDS; record A "a" {}')
        found = self.records("--grammar=g.tg", stdin="# so\n#1: a\n#2 of 3\n")
        self.assertEqual(found, [{"record": "A", "at": 1}])

    def test_free_blanks_after_a_keyword(self):
        self.write("g.tg", 'format g; blanks free; record A "a" { x:u8 } record B "b: " { y:word }')
        found = self.records("--grammar=g.tg", stdin=" a  1\nb: z\nb:z\n")
        self.assertEqual(found, [{"record": "A", "x": 1}] + 2 * [{"record": "B", "y": "z"}])

    def test_rules(self):
        self.write("g.tg", RULES)
        for text, expected in FINDINGS:
            with self.subTest(text):
                result = self.tracegram(
                    "validate",
                    "--grammar",
                    "g.tg",
                    "--strict",
                    "--to",
                    "jsonl",
                    "-",
                    stdin=f"day\n{text}\nend\n",
                    status=int(bool(expected)),
                )
                found = [json.loads(line) for line in result.stdout.splitlines()[:-1]]
                self.assertEqual([(f["line"], f.get("column"), f["rule"]) for f in found], expected)

    def test_a_line_that_backtracks_without_end_is_refused(self):
        optional = " ".join(f"f{n}?:u8" for n in range(60))
        self.write("g.tg", f'format slow; record A "a" {{ {optional} "!" }}')
        self.tracegram("validate", "--grammar", "g.tg", "-", stdin="a" + " 1" * 30 + "\n", status=1)

    def test_any_accepted_grammar_compiles_without_a_warning(self):
        for name, text in [("size", AWKWARD), ("lines", LINES), ("rules", RULES)]:
            self.execute(BUILD / "tracegram-gen", self.write("g.tg", text))
            flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", ROOT / "runtime/include"]
            headers = ["-include", "errno.h", "-include", "stdio.h", "-include", "stdlib.h"]
            self.execute("cc", *flags, *headers, f"{name}.c")
            self.execute("c++", *flags, *headers, "-x", "c++", f"{name}.h")

    def test_awkward_names_stay_as_they_are_in_the_output(self):
        self.write("g.tg", AWKWARD)
        line = '1 2 3 w */ /*!re2c %{ ??/ %s " \\ 4 5 6 NULL 7 8 9\n'
        [record] = self.records("--grammar", "g.tg", "-", stdin=line)
        self.assertEqual((record["kind"], record["default"]), (1, 5))
        self.assertEqual(record["errno"], {"new": 6, "this": "NULL"})

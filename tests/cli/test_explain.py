"""dump --explain marks the bytes of each field, in every encoding."""

import re
import textwrap

from harness import BUILD, EXAMPLES, Case

LINES = """format g; other_lines skip; line "<" n:u8 "> " KEYWORD FIELDS;
type Size = { n:u64 hidden ("k" value:u64 = (n * 1024) | value:u64 = (n)) };
type Pair by "," { a:u8  b:u8 }
record Put "put" { size:Size  at:Pair  (x:u8 "!" | " 7?")  ids:u8+ by ","  note:rest }
record Say "say" { what:text " to " who:u8 }
record SayAll "say all" { count:u8 }
record Mode "mode" { mode:word sets }
record ModeOff "mode off" { delay:u8 }
record Use "use" { mode:word carried  frames:word* indented }
"""
BAD_LINES = "<1> mode a\n<2> put x\n<3> what\nhello\n"


class Explain(Case):
    def explains(self, grammar, data, shown, *more, status=0):
        """The diagnostics and the exit code are those of a plain dump."""
        files = ["--grammar", self.write("g.tg", grammar), "-"]
        result = self.tracegram("dump", "--explain", *more, *files, stdin=data, status=status)
        found = [line.rstrip() for line in result.stdout.replace("<stdin>", "").splitlines()]
        self.assertEqual(found, textwrap.dedent(shown).strip("\n").splitlines())
        if status:
            self.assertEqual(
                result.stderr, self.tracegram("dump", *files, stdin=data, status=1).stderr
            )

    def test_lines_lose_the_marks_of_what_was_taken_back(self):
        data = "<1> put 4k 2,3 7?5,66 é\x1b  \r\n\n<2> say a to b to 3\n"
        self.explains(
            LINES,
            data,
            r"""
            :1: Put
                <1> put 4k 2,3 7?5,66 é\x1b
                 ^ n = 1
                        ^^ size = 4096
                           ^ at.a = 2
                             ^ at.b = 3
                                 ^ ^^ ids = [5,66]
                                      ^^^^^ note = "é\x1b"
            :3: Say
                <2> say a to b to 3
                 ^ n = 2
                        ^^^^^^ what = "a to b"
                                  ^ who = 3
            """,
        )

    def test_a_refused_line_shows_the_nearest_records_and_sets_nothing(self):
        data = "<1> mode on\n<2> mode off\n<3> say all x\n<x>\n<4> use\n  main\n  run\n"
        self.explains(
            LINES,
            data,
            """
            :1: Mode
                <1> mode on
                 ^ n = 1
                         ^^ mode = "on"
            :2: refused
                <2> mode off
                 ^ n
                            ! ModeOff: expected an unsigned number for 'delay', found the end of the line
                <2> mode off
                 ^ n
                         ^^^ mode
                            ! Mode would fit, but is not tried on this line
            :3: refused
                <3> say all x
                 ^ n
                            ! SayAll: expected an unsigned number for 'count', found 'x'
                <3> say all x
                 ^ n
                             ! Say: expected ' to', found the end of the line
            :4: skipped
                <x>
                 ! header: expected an unsigned number for 'n', found 'x>'
            :5: Use
                <4> use
                 ^ n = 4
                  main
                  ^^^^ frames = ["main","run"]
                  run
                  ^^^ frames
                mode = "on"
            """,
            status=1,
        )

    def test_skipped_lines_are_no_records(self):
        self.explains(
            LINES,
            "hello\n",
            """
            :1: skipped
                hello
                ! header: expected '<' before 'n', found 'hello'
            """,
            status=1,
        )

    def test_filters_choose_records_and_a_long_line_goes_on(self):
        data = f"<1> mode a\n<2> mode {'b' * 95}\n"
        self.explains(
            LINES,
            data,
            f"""
            :2: Mode
                <2> mode {"b" * 91}
                 ^ n = 2
                         {"^" * 91} mode = "{"b" * 59}...
                bbbb
                ^^^^ mode
            """,
            "--where",
            "n == 2",
        )

    def test_marks_stand_under_wide_characters_and_accents(self):
        accents = "\u0301" * 300
        self.explains(
            LINES,
            f"<1> say 日本\te\u0301 to 3\n<2> say a{accents} to 4\n",
            f"""
            :1: Say
                <1> say 日本 e\u0301 to 3
                 ^ n = 1
                        ^^^^^^ what = "日本\\x09e\u0301"
                                  ^ who = 3
            :2: Say
                <2> say a{accents[:195]}
                 ^ n = 2
                        ^ what = "a{accents[:29]}...
                {accents[195:]} to 4
                 what
                    ^ who = 4
            """,
        )

    def test_filters_take_a_bad_line_for_a_record_with_no_fields(self):
        files = ["--grammar", self.write("g.tg", LINES), self.write("in", BAD_LINES)]
        for options, shown in [
            (["--record=refused"], ["2: refused", "3: refused"]),
            (["--record=skipped,Mode"], ["1: Mode", "4: skipped"]),
            (["--where=line == 2"], ["2: refused"]),
            (["--unknown=keep", "--where=n < 2"], ["1: Mode"]),
            (["--unknown=keep", "--record=Unknown"], ["3: Unknown"]),
        ]:
            found = self.tracegram("dump", "--explain", *options, *files, status=1).stdout
            self.assertEqual(re.findall(r"^\S*in:(.*)", found, re.M), shown, options)

    def test_pairs(self):
        grammar = "format g; encoding pairs; record R { a:u8  b?:word  more:other_pairs }"
        self.explains(
            grammar,
            "b=x c=1 a=2\na=300\n",
            """
            :1: R
                b=x c=1 a=2
                  ^ b = "x"
                    ^^^ more = [{key="c" value="1"}]
                          ^ a = 2
            :2: refused
                a=300
                  ! R: expected a number from 0 to 255 for 'a', found '300'
            """,
            status=1,
        )

    def test_table(self):
        grammar = "format g; encoding table; record R { a:u8  b:string }"
        self.explains(
            grammar,
            'b,a\r\nx,y\r\n"p\nq","7"\r\n',
            """
            :2: refused
                x,y
                ^ b
                  ! R: expected an unsigned number for 'a', found 'y'
            :3: R
                "p
                ^^ b = "p\\x0aq"
                q","7"
                ^^ b
                   ^^^ a = 7
            """,
            status=1,
        )

    def test_json(self):
        grammar = """format g; encoding json; type Host { name:string }
            line kind:string tag FIELDS; record R "r" { host:Host  ids:u8* }"""
        data = '{"ids": [1, 22], "kind": "r",\n "host": {"name": "a"}}\n{"kind": "r", "ids": [1, -1]}\n'
        self.explains(
            grammar,
            data,
            """
            :1: R
                {"ids": [1, 22], "kind": "r",
                         ^  ^^ ids = [1,22]
                                         ^^^ kind = "r"
                 "host": {"name": "a"}}
                                  ^^^ host.name = "a"
            :3: refused
                {"kind": "r", "ids": [1, -1]}
                         ^^^ kind
                                      ^ ids
                                         ! R: expected a number from 0 to 255 for 'ids', found '-1'
            """,
            status=1,
        )

    def test_plain_binary(self):
        grammar = """format g; encoding binary; frame kind:u8 tag size:u8 hidden FIELDS[size] sum:u8;
            type Name { size:u8 hidden  text:char[size] } as text
            record R when 1 { name:Name  _:byte[1]  on:bool  data:u16* }"""
        data = b"\1\x09\2ab\0\1\1\0\2\0\7" + b"\1\3\0\0\5\7"
        self.explains(
            grammar,
            data,
            """
            : byte 0: R
                   0  01                                               kind (hidden)
                   1  09                                               size (hidden)
                   2  02 61 62                                         name = "ab"
                   5  00
                   6  01                                               on = true
                   7  01 00 02 00                                      data = [1,2]
                  11  07                                               sum = 7
            : byte 12: refused
                  12  01                                               kind (hidden)
                  13  03                                               size (hidden)
                  14  00                                               name
                  15  00
                ! R: expected a number from 0 to 1 for 'on', found 5; the record is skipped
                  16  05                                               on
                  17  07                                               sum
            """,
            status=1,
        )

    def test_a_built_in_format_is_recognised(self):
        shown = self.tracegram("dump", "--explain", "--limit=1", EXAMPLES / "ring.bin").stdout
        self.assertRegex(shown, r'byte 0: CreateEntity\n +0  10 0a 50 (?s:.*)\n    name = "top"\n$')

    def test_refused_records_can_be_chosen_from_several_pipes(self):
        script = '"$0" dump --explain --record=refused <(cat "$1") <(head -c 100 "$1")'
        found = self.execute(
            "bash", "-c", script, BUILD / "tracegram", EXAMPLES / "ring.bin", status=1
        )
        self.assertEqual(found.stdout.count(": refused\n"), 1)

    def test_it_writes_only_text(self):
        result = self.tracegram("dump", "--explain", "--to=csv", EXAMPLES / "ring.bin", status=2)
        self.assertIn("takes no --to", result.stderr)

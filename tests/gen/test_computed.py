"""Values that are computed, looked up or spelled, chunks, and traces of several files."""

import struct

from harness import BUILD, EXAMPLES, ROOT, Case

CHUNKED = f"--grammar={ROOT}/tests/grammars/chunked.tg"


class WithGrammar(Case):
    def grammar(self, text):
        return f"--grammar={self.write('own.tg', 'format own;' + text)}"

    def values(self, grammar, *arguments, **options):
        return [tuple(each.values()) for each in self.records(grammar, *arguments, **options)]


class Text(WithGrammar):
    def test_computed_fields_take_no_input_and_are_not_written(self):
        grammar = self.grammar("""
            record A "a" { bits:u16  high:u8 = (bits >> 8)  half:f64 = (bits / 2)  n?:u8
                           twice:u8 = (2 * n)  mixed:u32 = (bits << 4 | 1 ^ 3) }""")
        text = "a 513 7\na 1\n"
        expected = [("A", 513, 2, 256.5, 7, 14, 8210), ("A", 1, 0, 0.5, 18)]
        self.assertEqual(self.values(grammar, stdin=text), expected)
        self.assertEqual(self.tracegram("dump", grammar, "--to=native", stdin=text).stdout, text)
        result = self.tracegram("dump", grammar, stdin="a 1 200\n", status=1)
        self.assertIn("values that give a u8 for 'twice'", result.stderr)

    def test_a_type_spells_one_value(self):
        grammar = self.grammar("""
            type Size = { n:u64 hidden ("k" value:u64 = (n * 1024) | value:u64 = (n)) };
            record A "a" { sizes:Size+ }""")
        self.assertEqual(self.values(grammar, stdin="a 2k 5 1k\n"), [("A", [2048, 5, 1024])])

    def test_callgrind_positions_accumulate_until_an_error(self):
        text = "positions: instr line\n0x10 5 1\n+3 * 1\ncalls=1 +9 +9\n-1 -2 1\n* 9 1\n* -10 1\n+1 +1 1\n"
        found = self.records(f"--grammar={EXAMPLES}/callgrind.tg", "--record=Cost", stdin=text, status=1)  # fmt: skip
        self.assertEqual(
            [(each.get("address"), each.get("line")) for each in found],
            [("0x10", 5), ("0x13", 5), ("0x12", 3), ("0x12", 9), (None, None)],
        )

    def test_numbers_are_kept_per_key(self):
        grammar = self.grammar("""
            record Put "put" { kind:u8  key:u64  size:u32 per kind per key }
            record Get "get" { kind:u8  key:u64  size:u32 carried per kind per key }""")
        text = "put 1 0 5\nput 1 99 6\nput 1 0 7\nget 1 0\nget 1 99\nget 2 0\n"
        found = self.records(grammar, "--record=Get", stdin=text)
        self.assertEqual([each.get("size") for each in found], [7, 6, None])

    def test_paraver_takes_groups_from_the_file_beside_it(self):
        paraver = f"--grammar={EXAMPLES}/paraver.tg"
        spans = self.records("--view", "spans", paraver, EXAMPLES / "halo.prv")
        self.assertEqual(
            {(each["track"], each["depth"]) for each in spans},
            {("thread 1.1.1", 0), ("thread 1.2.1", 0)},
        )
        found = self.records(paraver, EXAMPLES / "halo.prv")
        self.assertEqual([each["group"] for each in found[7]["events"]], [0, 1, 1])
        self.assertIn({"record": "StateName", "state": 1, "name": "Running"}, found)
        alone = self.write("alone.prv", (EXAMPLES / "halo.prv").read_bytes())
        self.assertEqual(self.records(paraver, alone)[7]["events"][0], {"type": 50000001, "value": 1})  # fmt: skip

    def test_files_are_listed_by_records_and_inherit_values(self):
        grammar = self.grammar("""
            file index "*.idx";
            record Unit "unit" { unit:word sets }
            record Rank "rank" { n:u32 }
            file samples "*-{rank}.txt" for Rank.n after index;
            record Sample { rank:u32 carried  unit:word carried  value:u32 }""")
        self.write("a.idx", "unit ms\nrank 10\nrank 2\nrank 10\nrank 3\n")
        self.write("a-2.txt", "20\n")
        self.write("a-10.txt", "100\n")
        found = self.values(grammar, "--record=Sample", "a.idx", status=1)
        self.assertEqual(found, [("Sample", 2, "ms", 20), ("Sample", 10, "ms", 100)])


class Binary(WithGrammar):
    def test_widths_and_last_fields_are_read_and_written(self):
        grammar = self.grammar("""
            encoding binary;  byte_order big;
            type Number = { size:u8 hidden absent 0xff  value:u32 width size };
            frame size:u8 hidden  FIELDS[size];
            record A { n:Number  items:u8[n]  later?:Number }""")
        data = b"\x01\0" + b"\x07\1\2ab\2\1\3" + b"\x01\xff"
        expected = [("A", 0, []), ("A", 2, [97, 98], 259), ("A", [])]
        self.assertEqual(self.values(grammar, stdin=data), expected)
        self.assertEqual(self.tracegram("dump", grammar, "--to=native", stdin=data).raw, data)

    def test_other_tags_have_a_record(self):
        grammar = self.grammar("""
            encoding binary;
            frame kind:u8 tag  code:u8 = (kind)  FIELDS[1];
            record A when 1 { a:u8 }
            record Other when else { data:byte* }""")
        self.assertEqual(self.values(grammar, stdin=b"\1\2\7\3"), [("A", 1, 2), ("Other", 7, "03")])

    def test_the_context_picks_a_record_and_times_accumulate(self):
        old = b"CH\1=" + struct.pack("<I", 100) + b"\2\5\1\x09\0\0\0" + b"+\5\3\1\1"
        new = b"CH\2+\1\3\2\2\x31\x7f\x7f"
        self.assertEqual(
            self.values(CHUNKED, stdin=old.ljust(64, b"\0") + new),
            [("Alias", 100, 1, 9), ("OldUse", 105, 9), ("Use", 106, 2, 3)],
        )

    def test_damage_takes_the_rest_of_a_chunk_and_the_time(self):
        first = b"CH\2=" + struct.pack("<I", 100) + b"\1\0" + b"\1\7" + b"\1\0"
        data = first.ljust(64, b"\0") + b"XX".ljust(64, b"\1") + b"CH\2+\1\1\1\5\x7f\x7f"
        self.assertEqual(
            self.values(CHUNKED, stdin=data, status=1), [("Tick", 100, 0), ("Tick", 5)]
        )

    def test_chunks_stand_alone_if_their_head_renews_all_that_records_set(self):
        for head, fields, stand_alone in [
            ("{ n:u8 sets }", "", True),
            ("{ n:u8 carried once }", "", True),
            ("{ a:u8  m:u8 = (m + a) sets }", "", False),
            ("{ n:u8 sets  m:u8 = (m + 1) sets }", "", True),
            ("{ a:u8  when a > 0 { n:u8 sets } }", "", False),
            ("{ m:u8 = (n) sets  n:u8 sets }", "", False),
            ("{ n:u8 carried once  m:u8 = (n) sets }", "", False),
            ("{ n:u8 carried once  k:u8  base:u8 carried per k sets as m }", "", True),
            ("{ n:u8 carried once  base:u8 carried per n sets as m }", "", False),
            ("{ n:u8 carried once  k:u8  base:u8 carried per k else n sets as m }", "", False),
            ("{ n:u8 sets  size:u8 sets }", "", False),
            ("{ n:u8 sets }", "kept:u8 per n", False),
        ]:
            self.write("g.tg", f"""format g; encoding binary; header H {{ size:u8 sets  base:u8 per size }}
                chunk[size] {head} record A {{ n:u8 sets {fields} }}""")  # fmt: skip
            self.execute(BUILD / "tracegram-gen", "-o", ".", "g.tg")
            code = (self.dir / "g.c").read_text()
            self.assertEqual("chunks_stand_alone" in code, stand_alone, head)

    def test_a_value_that_accumulates_is_not_guessed(self):
        for body, forbids in [
            ("record A { d:u8  t:u64 = (t + d) sets }", True),
            ("frame t:u64 = (t + 1) hidden sets  FIELDS; record A { d:u8 }", True),
            ("record A { d:u8  at:u64 = (t + d) }", False),
            ("record A { t:u64 sets }", False),
        ]:
            self.write("g.tg", "format g; encoding binary; header H { t:u64 sets } " + body)
            self.execute(BUILD / "tracegram-gen", "-o", ".", "g.tg")
            code = (self.dir / "g.c").read_text()
            self.assertEqual("forbids_guesses" in code, forbids, body)

    def test_chunks_are_not_written(self):
        result = self.tracegram("dump", CHUNKED, "--to=native", "-o", "copy", stdin=b"", status=2)
        self.assertIn("chunked cannot be written", result.stderr)
        self.assertFalse((self.dir / "copy").exists())

    def test_padding_and_the_end_have_checks(self):
        grammar = self.grammar("""
            encoding binary;
            chunk[4] { left:i8 sets }
            padding "\\0" { check left == 0; }
            end "\\xff" { check left == 0; }
            frame left:i8 = (left - 1) hidden sets  FIELDS;
            record A { a:u8 }""")
        self.assertEqual(self.values(grammar, stdin=b"\1\7\0\0\0\xff"), [("A", 7)])
        for data in b"\2\7\0\0\0\xff", b"\1\7\0\0\1\xff":
            messages = self.tracegram("dump", grammar, stdin=data, status=1).stderr
            self.assertIn("expected left == 0 where the records end (left 1)", messages)

    def test_what_is_accepted_compiles(self):
        binary = """encoding binary;
            enum Kind as u8 { a b }
            type Number = { size:u8 hidden absent 0xff  value:u32 width size };
            type Text = { size:Number hidden  value:char[size] };
            type Level = { n:u8 hidden  value:Kind = (n) };
            id Wide = { value:i64 };
            frame kind:Kind tag  hint:u8 = (1) hidden  when kind == a { size:Number hidden } FIELDS[size];
            record A when a if 1 > 0 {
                n:u8  v:f32 width n  w:Wide absent -1  text:Text sets  level:Level  on:bool = (n & 1)
                m:u8 hidden absent 9  twice:Wide = (2 * m) hidden  items:Number[twice]  _:Number
                key:Wide  kept:Wide per key  rate:u32 hidden sets  time:u64 @time(rate)
            }
            record B when else { key:u8 hidden  kept:Wide carried per key else key  ("x" x:u8)? }"""
        lines = """type Word = { "<" value:word ">" };
            type Count = { ("-" value:u8 = (0) | value:u8) };
            line n:Count KEYWORD FIELDS last:Word;
            record A if 1 > 0 { m:Count hidden  items:Count[m]  k:u8  kept:u8 per k }
            record B { k:u8 hidden  kept:u8 carried per k interpolated  sum:u8 = (n + k) }"""
        chunks = """encoding binary; header H { "H" size:u8 sets }
            chunk[size * 2] { name:string carried once  _:byte[3]  n:u8  pad:byte[n] hidden  when n > 0 { base:u8 sets } }
            record A { base:u8 carried  name:string sets }"""
        for text in binary, lines, chunks:
            with self.subTest(text):
                self.tracegram("validate", self.grammar(text), "-", status=1)

    def test_wrong_grammars(self):
        for text, message in [
            ("record A { a:u8  b:string = (a) }", "can be computed"),
            ("record A { a:u8  b:u8 carried per a }", "no record keeps 'b'"),
            ("record A { a:u8  b:uleb128 width a }", "has a 'width'"),
            ('file a "*.a" { check 1 > 0; } record A { a:u8 }', "takes no check"),
            ("record A { a:u8  b?:u8 }", "must say when"),
            ("type T = { a:u8  b:u8 }; record A { t:T }", "has one plain number"),
            ('file a "*.a"; record A { n:u8 } file b "../{k}" for A.n;', "a path is relative"),
            ('file a "*.a" after b; record A { n:u8 } file b "*.b" after a;', "cannot come after"),
        ]:
            path = self.write("own.tg", "format own; encoding binary; " + text)
            result = self.execute(BUILD / "tracegram-gen", "--check", path, status=2)
            self.assertIn(message, result.stderr)

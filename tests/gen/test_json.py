"""`encoding json`, and the Trace Event JSON that is read with it."""

import json
from decimal import Decimal

from harness import BUILD, EXAMPLES, Case

STEP = EXAMPLES / "step.json"
KINDS = """format kinds; encoding json;
enum Level { low  high = "HIGH" }
token Host = /[^ ]+/;
id Job = u32;
type Point { x:i8  tags?:Level+ }
type Place = Point;
line kind:string tag FIELDS;
record A "a" "A" {
    job?:Job  real?:f64  flag?:bool  address?:hex0x  host?:Host  when?:timestamp verbatim
    day?:datetime as "%d/%m/%Y"  "t.ms" took?:duration as "ms"  points?:Place*
    (size:u64 | label:string)?  (either:i8 | either:Level)?
}
record B "b" { job:string  others:other_pairs }
"""


def event(name, **more):
    return json.dumps({"ph": "X", "name": name, "ts": 1, "dur": 2, **more})


class Language(Case):
    def read(self, text, *options, status=0):
        grammar = self.write("kinds.tg", KINDS)
        command = "dump", "--to=jsonl", "--grammar", grammar, *options, self.write("in", text)
        return self.tracegram(*command, status=status)

    def test_every_kind_of_member_is_read_and_written(self):
        text = (
            '{"job":"1.2e1","real":-1e-3,"flag":true,"address":"0x1f","host":"n\\u00e9",'
            '"when":"2025-03-04T05:06:07\\u002b01:00","day":"04\\/03\\/2025","t.ms":1.0000005,'
            '"points":[{"x":-128},{"tags":["HIGH","low"],"x":0}],"size":"big","either":"7",'
            '"kind":"A"}\n{"kind":"a","job":null,"size":3,"either":"low","points":[]}\n'
            '{"job":"1","real":[1, {}],"kind":"b","job":"\\ud83d\\ude80\\ud83d"}'
        )
        first = self.read(text)
        self.assertEqual(
            first.stdout.splitlines(),
            [
                '{"record":"A","kind":"A","job":12,"real":-0.001,"flag":true,"address":"0x1f",'
                '"host":"né","when":"2025-03-04T05:06:07+01:00","day":"2025-03-04T00:00:00",'
                '"took":0.001000001,"points":[{"x":-128},{"x":0,"tags":["high","low"]}],'
                '"label":"big","either":7}',
                '{"record":"A","kind":"a","points":[],"size":3,"either":"low"}',
                '{"record":"B","kind":"b","job":"🚀\ufffd","others":[{"key":"real","value":[1,{}]}]}',
            ],
        )
        written = self.tracegram("dump", "--to=native", "--grammar=kinds.tg", "in").stdout
        self.assertEqual(self.read(written).stdout, first.stdout)

    def test_a_message_says_where_and_what(self):
        for text, message in [
            ('{"kind":"a","job":1.5}', "1:19: error: A: expected a whole number for 'job'"),
            ('{"kind":"a","job":-1}', "expected a number from 0 to 4294967295 for 'job'"),
            ('{"kind":"a","took":1}', "1:13: warning: unknown key 'took' is skipped"),
            ('{"kind":"b"}', "1:12: error: B: expected a member for 'job'"),
            ('{"job":1}', "expected a member for 'kind'"),
            ('{"kind":"c"}', "1:9: error: unknown record"),
            ('{"kind":"a","size":[]}', "expected a whole number or a string for 'size'"),
            ('{"kind":"a","points":[{"x":1,"tags":["mid"]}]}', 'expected "low" or "HIGH"'),
            ('{"kind":"a","job":\n{"kind":"a"}', "1:19: error: A: expected the rest of the record"),
            ('{"kind":"a","host":"n', "1:22: error: A: expected the closing quote, found the end"),
            ("Starting up", "1:1: error: expected '{', found 'Starting'"),
        ]:
            with self.subTest(text):
                result = self.read(text + '\n{"kind":"a","job":9}\n', status=None)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stderr.count("in:"), 1)
                self.assertIn('"job":9', result.stdout)

    def test_spans_are_open_on_the_tracks_that_both_records_name(self):
        place = "p:u8 @track_parent  t:u8 @track"
        for of_end, broken in (place, ["2"]), ("p:u8 t:u8", ["3"]):
            grammar = f"""format g; record B "b" {{ {place} k:u8 }}
                record E "e" {{ {of_end} k:u8 }} rule r warning "m" {{ opened B.k, E.k; }}"""
            files = self.write("g.tg", grammar), self.write("in", "b 1 7 0\ne 2 7 0\ne 1 7 0\n")
            said = self.tracegram("validate", "--grammar", *files).stderr
            self.assertEqual([s.split(":")[1] for s in said.splitlines() if "[r]" in s], broken)

    def test_wrong_grammars_are_refused(self):
        for text, message in [
            ("record A { a:u8 } record B { b:u8 }", "no tag tells 'B' from 'A'"),
            ('record A "a" { a:u8 }', "no member is the tag"),
            ("header H { a:u8 } record A { a:u8 }", "a header stands beside"),
            ("record A { a:u8[2] }", "an array has no count"),
            ("record A { (a:u8 b:u8 | c:u8) }", "expected branches"),
            ('comment "#"; record A { a:u8 }', "'comment' is not for 'encoding json'"),
            ("records all; record A { a:u8 }", "expected a member's key"),
            ('record A { a:u8 } rule r error "m" { opened A.a, A; }', "or of neither"),
        ]:
            with self.subTest(text):
                grammar = self.write("g.tg", "format g; encoding json; " + text)
                result = self.execute(BUILD / "tracegram-gen", "--check", grammar, status=2)
                self.assertIn(message, result.stderr)


class ChromeTrace(Case):
    def names(self, text, status=0):
        command = "dump", "--format=chrome-trace", "--to=jsonl", "--where=has(name)"
        result = self.tracegram(*command, self.write("in", text), status=status)
        return "".join(json.loads(row)["name"] for row in result.stdout.splitlines()), result.stderr

    def test_every_layout(self):
        a, b = event("a"), event("b")
        for text in [
            f"[{a},{b}]",
            f"[{a},\n{b},\n",
            f"{a}\n{b}",
            f"[{{}},{a},{b},{{}}]",
            f'\ufeff{{"x":{{"traceEvents":[{a}]}},"traceEvents":[{a},{b}],"y":["]"]}}\r\n',
            f'{{"traceEvents":[{a}]}}\n[{b}]',
        ]:
            self.assertEqual(self.names(text), ("ab", ""), text)

    def test_only_the_damaged_event_is_lost(self):
        whole = event("-", args={"note": '},{"ph":"X"}', "dims": [[1, 2]]})
        for gap in [",", ",\n  "]:
            for at in (at for at, byte in enumerate(whole) if byte in '":{}[]'):
                events = [event("a"), whole[:at] + whole[at + 1 :], event("b"), event("c")]
                found, _ = self.names('{"traceEvents":[\n  ' + gap.join(events) + "]}", None)
                self.assertEqual(found.replace("-", ""), "abc", events[1])

    def test_damage_before_the_events_hides_none(self):
        events = f'{event("a")},{event("b")}],"traceName":"t"}}\n'
        for start in [
            '{"other":{"rank":1,"traceEvents":[',
            '{"other":{"inner":{"rank":1,"traceEvents":[',
            '{"distributedInfo":{"rank":1,"traceEvents":[',
            '{"traceEvents":',
        ]:
            with self.subTest(start):
                result = self.tracegram("dump", self.write("in", start + events), status=1)
                found = [row.split()[0] for row in result.stdout.splitlines()]
                self.assertEqual(found, ["Complete", "Complete", "TraceName"])
                self.assertEqual(result.stderr.count("error:"), 1)

    def test_a_document_may_follow_one_that_is_cut(self):
        whole = event("-", args={"dims": [1, "x"]})
        for size in range(len(whole)):
            first = f'{{"traceEvents":[{event("a")},{whole[:size]}'
            found, _ = self.names(f'{first}{{"traceEvents":[{event("b")},{event("c")}]}}', status=1)
            self.assertEqual(found, "abc", first)

    def test_an_event_with_the_key_of_the_events_is_no_document(self):
        second = '{"traceEvents":1,"ph":"X","name":"b"}'
        self.assertEqual(self.names(f"[{event('a')},?,{second}]", status=1)[0], "ab")

    def test_a_damaged_first_line_is_no_document(self):
        whole = '{"other":[1,"a"],"ph":"X"}'
        for first in [whole.replace("1", "?"), *(whole[:size] for size in range(1, len(whole)))]:
            found, said = self.names(f"{first}\n{event('a')}\n{event('b')}\n", status=1)
            self.assertEqual((found, said.count("in:1:"), said.count("in:")), ("ab", 1, 1), said)

    def test_a_large_member_may_come_first(self):
        large = f'"other":"{"x" * (2 << 20)}"'
        for text in [
            f'{{{large},"ph":"X","name":"a"}}\n{event("b")}\n',
            f'{{{large},"traceEvents":[{event("a")},{event("b")}]}}',
        ]:
            read = self.records("--fields=name", self.write("in", text))
            self.assertEqual([each["name"] for each in read], ["a", "b"])

    def test_a_thread_may_have_any_64_bit_number(self):
        ids = [-1, 2**64 - 1, "main"]
        path = self.write("in", "\n".join(event("e", pid=each, tid=each) for each in ids))
        self.assertEqual([(e["pid"], e["tid"]) for e in self.records(path)], [(i, i) for i in ids])

    def test_control_bytes_are_written_escaped(self):
        path = self.write("in", '[{"ph":"X","args":{"a\\"":\n"\\\\\x01\n"}}]')
        (written,) = json.loads(self.tracegram("dump", "--to=native", path).stdout)["traceEvents"]
        self.assertEqual(written["args"], {'a"': "\\\x01\n"})

    def test_a_document_that_is_cut_is_an_error(self):
        found, said = self.names('{"traceEvents":[\n' + event("a") + ",\n", status=1)
        self.assertEqual(found, "a")
        self.assertIn("in:2: error: expected a further record or ']'", said)

    def test_the_limits_are_for_an_event(self):
        large = "x" * (17 << 20)
        for bad, message in [
            (event("-", args=large), "limit of 16 MiB"),
            ('{"ph":"X","args":' + "[" * 10**6 + "}", "at most 512 levels"),
        ]:
            text = f'{{"stack":"{large}","traceEvents":[{event("a")},{bad},{event("b")}]}}'
            found, said = self.names(text, status=1)
            self.assertEqual((found, said.count("error:")), ("ab", 1))
            self.assertIn(message, said)
            self.assertLess(len(said), 700)

    def test_a_first_line_over_the_limit_is_no_document(self):
        text = f'{{"other":"{"x" * (17 << 20)}","ph":"X"}}\n{event("a")}\n{event("b")}\n'
        found, said = self.names(text, status=1)
        self.assertEqual((found, said.count("error:")), ("ab", 1))
        self.assertIn("limit of 16 MiB", said)

    def test_deep_nesting_is_refused_once_for_many_levels(self):
        path = self.write("in", "[\n" + '{"ph":"X","args":[' * 5000)
        said = self.tracegram("validate", "--max-errors=0", "--format=chrome-trace", path, status=1)
        self.assertIn("at most 512 levels", said.stderr)
        self.assertLess(said.stderr.count("error:"), 600)

    def test_other_json_is_named(self):
        for text in ['{"schemaVersion": 2, "name": "image"}', '[{"id": 1, "name": "a"}]', "[1]"]:
            result = self.tracegram("validate", self.write("other.json", text), status=1)
            self.assertIn("JSON, but no known trace", result.stderr)

    def test_rules(self):
        marks = [("B", 1), ("E", 2), ("E", 1), ("E", 1), ("B", 1), ("E", 1)]
        text = "".join(f'{{"ph":"{ph}","pid":{pid},"tid":0,"ts":1}}\n' for ph, pid in marks)
        said = self.tracegram("validate", self.write("in", text + event("a", dur=-1))).stderr
        found = [line.split(":")[1] + line.split()[-1] for line in said.splitlines() if "[" in line]
        self.assertEqual(
            found, ["2[end-without-begin]", "4[end-without-begin]", "7[negative-duration]"]
        )

    def test_a_window_is_a_whole_document(self):
        where = "ts >= 1712195495.521 and ts < 1712195495.522"
        text = self.tracegram("dump", "--to=native", "--where", where, STEP).stdout
        cut, whole = (json.loads(each, parse_float=Decimal) for each in (text, STEP.read_text()))
        events = whole.pop("traceEvents")
        self.assertEqual(cut.pop("traceEvents"), events[:3] + events[11:15])
        del whole["record_shapes"]
        self.assertEqual(cut, whole)

    def test_our_own_timeline_reads_back(self):
        self.tracegram("dump", "--to=perfetto", "-o", "t.json", EXAMPLES / "mpi")
        events = json.loads((self.dir / "t.json").read_text())["traceEvents"]
        read = self.records("--where=has(ph)", "t.json")
        self.assertEqual([e.get("args") for e in read], [e.get("args") for e in events])

    def test_a_dot_reaches_into_a_value(self):
        values = [7, 2.5, "7", 'a"b', True, {"k": [1, 2]}, None]
        path = self.write("in", "\n".join(event("e", args={"a b": each}) for each in values))

        def chosen(condition):
            rows = self.records("--fields=v=args.a_b", "--where", condition, path)
            return [row.get("v") for row in rows]

        self.assertEqual(chosen("ts > 0"), values)
        self.assertEqual(chosen("args.a_b > 2"), [7, 2.5])
        self.assertEqual(chosen("args.a_b * 2 == 14"), [7])
        self.assertEqual(chosen('args.a_b == "7" or args.a_b ~ "a*"'), ["7", 'a"b'])
        self.assertEqual(chosen("args.a_b.k[-1] == 2"), [{"k": [1, 2]}])
        self.assertEqual(chosen("not has(args.a_b)"), [None])
        groups = self.tracegram("stats", "--to=jsonl", "--by=args.a_b", path).stdout
        keys = [
            row["by"]["args.a_b"] for row in map(json.loads, groups.splitlines()) if "by" in row
        ]
        self.assertCountEqual(map(repr, keys), map(repr, values[:-1]))

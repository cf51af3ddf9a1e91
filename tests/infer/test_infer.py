"""`tracegram infer`: each sample is made here, drafted, and read back with its draft."""

import gzip
import json
import os
from unittest import mock

from harness import EXAMPLES, Case


def lines(template, count=12):
    return "".join(template(n) + "\n" for n in range(count))


class Infer(Case):
    def setUp(self):
        super().setUp()
        # Optimising the parsers would take most of the time.
        compiler = self.write("quick-cc", '#!/bin/sh\nexec cc "$@" -O0\n')
        compiler.chmod(0o755)
        patch = mock.patch.dict(os.environ, CC=str(compiler))
        patch.start()
        self.addCleanup(patch.stop)

    def draft(self, sample, *options):
        """The draft's text. What it has said is in self.said."""
        result = self.tracegram("infer", "-o", "g.tg", *options, self.write("app.log", sample))
        self.said = result.stderr
        return (self.dir / "g.tg").read_text()

    def read(self, text):
        return self.records("--grammar", "g.tg", "-", stdin=text)


class Lines(Infer):
    def test_keywords_optional_parts_and_lists(self):
        sample = (
            "# a comment\n"
            "0.25 alloc 0x1f00 -3 n01,n02\n0.50 alloc 0x2f00 4 n03\n"
            "1.00 free 7f00aa10 4096 bytes in 12ms\n1.25 free 7f00ab10 64 bytes in 1.5ms\n"
            "2.00 join 9 2 5 6\n2.25 join 8 3 5 6 7\n"
            "3.00 exit 1\n3.25 exit 2 137\n"
            "4.00 sizes 1\n4.25 sizes 7 2\n4.50 sizes 1 2 3\n"
        )
        text = "".join(n for n in self.draft(sample).splitlines(True) if "example" not in n)
        self.assertEqual(
            text,
            """/// Drafted from "app.log".
format app;

comment "#";
line time:f64 @time(s)  FIELDS;

record Alloc "alloc" { number:hex0x  number_2:i64  values:word+ by "," }

record Free "free" { number:hex  bytes:i64 " bytes in " ms:f64 "ms" }

record Join "join" { number:i64  count:u64  values:i64[count] }

record Exit "exit" { number:i64  number_2?:i64 }

record Sizes "sizes" { number:i64  values:i64* }

/// Any other line. Without this record, that is an error.
record Other { other:rest }
""",
        )
        self.assertEqual(self.said, "the draft reads 11 of 11 sampled lines (100%)\n")

    def test_a_list_of_words_after_the_header_does_not_swallow_the_keywords(self):
        starts = ["Started job", "Stopped job", "n01,n02 job"]
        draft = self.draft(lines(lambda n: f"{n}.5 [x] {starts[n % 3]} {n}"))
        self.assertIn('record StartedJob "Started job"', draft)

    def test_a_syslog_draft_reads_other_hosts_users_and_messages(self):
        def line(n):
            tag = f"sshd[{n}]" if n % 2 else "kernel"
            return f"Jun {n + 5:2} 05:06:07 alpha {tag}: login of {'ab'[n % 2]}ny from port {n}"

        self.draft(lines(line))
        login, other = self.read(
            "Jul  1 00:00:01 beta su: login of eve from port 7\nJul  1 00:00:02 beta x[3]: bye\n"
        )
        self.assertEqual(
            [login[key] for key in ("record", "month", "day", "time", "tag", "port")],
            ["LoginOf", "Jul", 1, 1, "su", 7],
        )
        self.assertEqual((other["record"], other["pid"], other["other"]), ("Other", 3, "bye"))

    def test_blanks_after_a_tag_are_no_part_of_the_keyword(self):
        self.assertIn('record Go "go"', self.draft(lines(lambda n: f"05:06:07 LOG:  go {n}")))

    def test_times_get_their_spelling(self):
        times = {
            "2025-03-04T05:06:07.25Z": "timestamp",
            "2025-03-04 05:06:07,250": 'datetime as "%F%t%T,%f"',
            "04/Mar/2025:05:06:07 +0100": 'timestamp as "%d/%b/%Y:%T %z"',
            "Tue Mar  4 05:06:07 2025": 'datetime as "%a %b %e %T %Y"',
            "Tue, 04 Mar 2025 05:06:07 +0100": 'timestamp as "%a, %d %b %Y%t%T %z"',
            "2025/03/04 05:06": 'datetime as "%Y/%m/%d%t%H:%M"',
            "2025-03-04": 'datetime as "%F"',
            "2025-03-04 5:06:07 PM": 'datetime as "%F%t%-I:%M:%S %p"',
            "04.03.2025": 'datetime as "%d.%m.%Y"',
            "250304 050607": 'datetime as "%y%m%d %H%M%S"',
        }
        text = self.draft("".join(f"{'ghijklmnop'[n]} [{t}]\n" for n, t in enumerate(times)))
        for written in times.values():
            self.assertIn(f'time:{written} "]"', text)
        self.assertIn("(100%)", self.said)

    def test_a_day_above_twelve_shows_the_order_of_a_date(self):
        text = self.draft(
            "a 03/04/2025\na 03/14/2025\nb 03/04/2025\nb 13/04/2025\nc 03/04/2025\nc 04/04/2025\n"
            "d 13/04/2025\nd 04/13/2025\n"
        )
        self.assertIn('"a" { time:datetime as "%-m/%-d/%Y" }', text)
        self.assertIn('"b" { time:datetime as "%-d/%-m/%Y" }', text)
        self.assertIn('"c" { date:word }', text)
        self.assertRegex(text, r'"d" { \w+:word }')

    def test_names_and_floats(self):
        text = self.draft("open fd=1\nsend to 3 tag 5\nsize: 100\nsize: 1e6\n")
        self.assertIn('record Open { "open fd=" fd:i64 }', text)
        self.assertIn('{ number:i64 " tag " tag:i64 }', text)
        self.assertIn('"size:" { size:f64 }', text)

    def test_the_share_leaves_out_what_only_other_takes(self):
        self.draft("go 1\n2 3\n4 5\n6 7\n")
        self.assertIn("reads 4 of 4 sampled lines (100%)\n", self.said)
        self.draft("go 1\n2 a b\n(c) d\n$ e\n")
        self.assertIn("reads 1 of 4 sampled lines (25%); Other keeps 3 more undivided", self.said)

    def test_lines_without_the_header_are_skipped_and_counted(self):
        entry = "2025-03-04 05:06:07 {} [pool {}] db.Pool: failed\n\tat a.B(B.java:1)"
        text = self.draft(lines(lambda n: entry.format(["INFO ", "ERROR"][n % 2], "a b"[: n % 3])))
        self.assertIn("other_lines skip;\nline time:datetime @time  level:word", text)
        self.assertIn("12 of 24 sampled lines (50%)", self.said)

    def test_a_dash_stands_for_no_number(self):
        line = '10.0.0.{0} - - [10/Oct/2025:13:55:36 -0700] "GET /{0}" 200 {1}'
        self.draft(lines(lambda n: line.format(n, n or "-")))
        (record,) = self.read('::1 - ada [11/Oct/2025:13:55:36 -0700] "PUT /" 404 -\n')
        self.assertEqual((record["name_2"], record["number"]), ("ada", 404))
        self.assertNotIn("number_2", record)

    def test_another_separator(self):
        text = self.draft(lines(lambda n: f"{1741064767000 + n}|{['open|a b|1', 'shut|2'][n % 2]}"))
        self.assertIn('separator "|";\nline time:i64 @time(ms)  FIELDS;', text)
        self.assertIn('record Shut "shut" { number:i64 }', text)

    def test_text_from_the_sample_stays_text(self):
        sample = b'1 say\\ "}; \xff\xc3\xa9 */ 5\n2 record=1 \x1b[2J\n3 Unknown 4\n4 \xc3\xa9 5\n'
        self.assertNotIn("\x1b", self.draft(sample))
        self.assertIn("4 of 4 sampled lines", self.said)


class Keys(Infer):
    def test_a_table_as_a_spreadsheet_saves_it(self):
        sample = '\ufeffJob ID;Start;Load;Note\r\n1;2025-03-04 05:06:07;NA;"a;b"\r\n2;;0.5;c'
        text = self.draft(gzip.compress(sample.encode()))
        self.assertIn('"Job ID" job_id:i64\n    "Start" start?:datetime @time', text)
        rows = self.read(sample + "\n")
        self.assertEqual([(r.get("load"), r["note"]) for r in rows], [(None, "a;b"), (0.5, "c")])

    def test_a_table_with_comments_repeated_names_and_cells_of_several_lines(self):
        rows = lines(lambda n: f'{n},"a\nb\nc",1,2', 5000)
        text = self.draft(f"# by hand\nid,note,x,X\n{rows}")
        self.assertIn("{ id:i64  note:string  others:other_pairs }", text)
        self.assertIn("(100%)", self.said)

    def test_a_table_with_no_header_row_is_one_record(self):
        text = self.draft(lines(lambda n: f"user{'abcdefghijkl'[n]},{n},0.5"))
        self.assertIn("record Entry { name:word  number:i64  number_2:f64 }", text)

    def test_numbers_under_a_line_of_names(self):
        rows = lines(lambda n: f"{n:5} {n / 4:8}")
        for top in ("  Step  Temp\n", "# by hand\n# Step Temp\n"):
            self.assertIn("record Entry { step:i64  temp:f64 }", self.draft(top + rows))
            self.assertIn("(100%)", self.said)

    def test_pairs_in_any_order_after_a_header(self):
        pairs = ['n=1 at="2025-03-04 05:06:07"', 'at="2025-03-04 05:06:08" n=2']
        self.draft(lines(lambda n: f"05:06:07 INFO {pairs[n % 2]}"))
        (record,) = self.read('05:06:07 WARN x=y at="2025-03-04 05:06:09" n=3\n')
        self.assertEqual([record[k] for k in ("level", "n")], ["WARN", 3])
        self.assertEqual(record["at"], "2025-03-04T05:06:09")

    def test_a_json_member_that_tells_the_others_is_the_tag(self):
        kinds = [{"op": "open", "path": "/", "n": 0.5}, {"op": "shut", "n": 1}, {"op": "idle"}]
        text = self.draft(lines(lambda n: json.dumps({"level": "ab"[n % 2]} | kinds[n % 3])))
        self.assertIn("line level:string  op:string tag  FIELDS;", text)
        self.assertIn('record Shut "shut" { n:f64  others:other_pairs }', text)
        self.assertEqual(self.read('{"op":"new","level":"c"}\n')[0]["record"], "Other")

    def test_pairs(self):
        text = self.draft('ts=1741064767 msg="a b" n=1\nmsg=c ts=1741064768\n')
        self.assertIn("{ ts:i64 @time(s)  msg:string  n?:i64  others:other_pairs }", text)

    def test_json_lines_and_documents(self):
        events = [
            {"at": "2025-03-04T05:06:07Z", "userId": 1, "ok": True, "tags": ["a"], "more": {}},
            {"at": "2025-03-04T05:06:08Z", "userId": 2.5, "ok": None, "tags": [], "more": 1},
        ]
        fields = 'at:timestamp @time "userId" user_id:f64 ok?:bool tags:string* more:json'
        for sample in (
            lines(lambda n: json.dumps(events[n]), 2),
            json.dumps(events),
            json.dumps({"hosts": [{"id": 1}], "events": events}, indent=1),
        ):
            self.assertIn(fields, " ".join(self.draft(sample).split()))
            self.assertEqual([record["user_id"] for record in self.read(sample + "\n")], [1, 2.5])


class Extensions(Infer):
    def test_it_has_just_the_missing_records(self):
        base = 'format b; line "<" n:u8 ">" _ KEYWORD FIELDS end:f64; record Job "Job" { id:u64 }'
        self.write("base.tg", base)
        sample = "<1> Job 1 0.5\n<1> Job Name 1 a,b 0.5\n<2> Job Name 2 c 1\n<1> job 7 2.5\n"
        failed = self.tracegram("dump", "--grammar", "base.tg", "-", stdin="<1> Zzz\n", status=1)
        self.assertIn("tracegram infer --extends", failed.stderr)
        text = self.draft(sample, "--extends", "base.tg")
        self.assertIn('format my-b extends "base.tg";', text)
        self.assertEqual(self.said, "the draft reads 3 of 3 unknown lines (100%)\n")
        names = [record["record"] for record in self.read(sample)]
        self.assertEqual(names, ["Job", "JobName", "JobName", "Job_2"])

    def test_a_base_with_no_separator(self):
        self.write(
            "base.tg", 'format b; separator ""; line KEYWORD ":" a:u8 ":" FIELDS z:u8; record Go {}'
        )
        text = self.draft("Put:1:2:3:4\nEnd:1:4\n", "--extends", "base.tg")
        self.assertIn('record Put "Put" { number:i64 ":" number_2:i64 ":" }', text)
        self.assertIn("2 of 2 unknown lines", self.said)

    def test_lines_that_stay_unknown_are_counted(self):
        self.write("base.tg", 'format b; record Go "go" {}')
        self.draft("stop 1\n17 18\n", "--extends", "base.tg")
        self.assertIn("1 of 2 unknown lines (50%)", self.said)

    def test_an_unread_log_is_not_called_complete(self):
        result = self.tracegram("infer", "--extends", "legion-spy", "-", stdin="a\n", status=1)
        self.assertNotIn("lacks", result.stderr)

    def test_nothing_is_missing(self):
        result = self.tracegram("infer", "--extends", "legion-spy", EXAMPLES / "hello_world.log")
        self.assertEqual(
            (result.stdout, result.stderr), ("", "found no record that legion-spy lacks\n")
        )

    def test_only_lines_can_be_extended(self):
        result = self.tracegram("infer", "--extends", "gwr", "-", stdin="a\n", status=2)
        self.assertIn("--extends takes a format with 'encoding lines'", result.stderr)


class Samples(Infer):
    def test_lines_come_from_all_of_a_large_file(self):
        padding = "0" * 200
        sample = f"early {padding}\n" * 170_000 + f"late {padding}\n" * 2_000
        self.assertIn('record Late "late"', self.draft(sample))
        self.assertIn("10000 of 10000 sampled lines", self.said)

    def test_a_directory_of_json_documents(self):
        (self.dir / "runs").mkdir()
        for n in range(200):
            self.write(f"runs/{n}.json", json.dumps({"events": [{"n": n}]}, indent=1))
        self.write("runs/.hidden", b"\0")
        result = self.tracegram("infer", "runs")
        self.assertIn("record Entry { n:i64  others:other_pairs }", result.stdout)
        self.assertIn("128 of 128 sampled lines", result.stderr)

    def test_a_long_run_of_marks_is_no_trouble(self):
        self.draft(lines(lambda n: "wait " + [".", '\\"'][n % 2] * 30_000, 30))
        self.assertIn("30 of 30 sampled lines", self.said)

    def test_what_is_refused(self):
        for content, reason in [
            (b"", "the input is empty"),
            (b" \r\n\n", "the input is empty"),
            ("text\n".encode("utf-16"), "found a zero byte at offset 3"),
            (bytes(range(1, 128)), "found binary data"),
            (b"a 1\rb 2\r", "found CR alone"),
            (b"x" * 70_000, "lines of up to 64 KiB"),
            (gzip.compress(b"a 1\n" * 99)[:-6], "gzip"),
        ]:
            result = self.tracegram("infer", "-o", "g.tg", self.write("a.log", content), status=1)
            self.assertRegex(result.stderr, f"a.log: error: .*{reason}")
            self.assertFalse((self.dir / "g.tg").exists())
        self.assertIn("cannot open", self.tracegram("infer", "none.log", status=2).stderr)

    def test_the_sample_is_not_overwritten(self):
        path = self.write("a.log", "a 1\n")
        self.tracegram("infer", "-o", path, path, status=2)
        self.assertEqual(path.read_text(), "a 1\n")

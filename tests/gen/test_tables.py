"""Tables, against Python's csv module and as people save them."""

import csv
import gzip
import io
import random

from harness import ROOT, TRACEGRAM, Case

SHEET = f"--grammar={ROOT}/tests/grammars/sheet.tg"
BLOCK = 128 << 10
HEADER = "id,Start Time,took,ratio,delta,level,sizes,pair,note\n"
ROW = '1,2025-03-04T05:06:07Z,0.5,2.5,-3,high,"1,2",3:4,a b\n'
RECORD = {"record": "Row", "id": 1, "start": "2025-03-04T05:06:07Z", "took": 0.5, "ratio": 2.5, "delta": -3,
          "level": "high", "sizes": [1, 2], "pair": {"a": 3, "b": 4}, "note": "a b", "others": []}  # fmt: skip


class Tables(Case):
    def test_the_ways_of_saving_change_nothing(self):
        cells = list(csv.reader([HEADER, ROW]))
        for text in [
            HEADER + ROW,
            ("\ufeff" + HEADER + ROW).replace("\n", "\r\n"),
            "Report, March\n\n" + HEADER.upper() + ",,,,,,,,\n# 9,,,,,,,,\n" + HEADER + ROW,
            "".join(" , ".join(f'"{cell}"' for cell in row) + " \n" for row in cells),
            "".join("\t".join(reversed(row)) + "\t\n" for row in cells),
            "".join("; ".join(row) + "\n" for row in cells),
        ]:
            with self.subTest(text):
                self.assertEqual(self.records(SHEET, stdin=text), [RECORD])

    def test_absent_values_and_further_columns(self):
        text = "host,id,ratio,note\nn1,1,NA,NA\n,2,,\n"
        result = self.records(SHEET, stdin=text)
        self.assertEqual(result, [
            {"record": "Row", "id": 1, "note": "NA", "others": [{"key": "host", "value": "n1"}]},
            {"record": "Row", "id": 2, "others": [{"key": "host", "value": ""}]},
        ])  # fmt: skip
        self.assertIn(
            "note: there is no column 'Start Time'",
            self.tracegram("dump", SHEET, stdin=text).stderr,
        )
        for policy, status, count in ("warn", 0, 1), ("skip", 0, 0), ("error", 1, 1):
            self.write(
                "g.tg", f"format g; encoding table; other_keys {policy}; record R {{ id:u8 }}"
            )
            result = self.tracegram(
                "dump", "--grammar=g.tg", stdin="id,x\n1,2\nid,x\n", status=status
            )
            self.assertEqual(
                (result.stdout, result.stderr.count("the column 'x'")), ("R id=1\n", count)
            )

    def test_any_text_is_read_and_written_at_any_number_of_threads(self):
        dice, out = random.Random(2), io.StringIO()
        notes = [
            "".join(dice.choices('ab,;"\n #é', k=dice.randrange(1, 30))).strip(" #") or "x"
            for _ in range(60000)
        ]
        writer = csv.writer(out)
        writer.writerows([("id", "note"), *enumerate(notes[:40000])])
        writer.writerows([("note", "id"), *((note, 7) for note in notes[40000:])])
        path = self.write("in", out.getvalue())
        self.write("back", self.tracegram("dump", SHEET, "--to=native", "--threads=3", path).raw)
        for name, threads in ("in", 1), ("in", 4), ("back", 2):
            self.assertEqual(
                [each["note"] for each in self.records(SHEET, f"--threads={threads}", name)], notes
            )

    def test_a_bad_row_has_its_place(self):
        for row, place, message in [
            (ROW.replace("03-04", "02-30"), "4:3", "expected a date that exists for 'start', found '2025-02-30T05:06:07Z'"),
            (ROW.replace("a b", "a,b"), "4:52", "expected 9 cells, as the header has, found 10"),
            ("1,\n", "4:3", "expected 9 cells, as the header has, found 2"),
            ('1,,,,,,,,"a b\n', "4:10", "expected a quote that closes"),
            (ROW[1:], "4:1", "for 'id', found an empty cell"),
            (ROW.replace("-3", "-300"), "4:32", "a number from -128 to 127 for 'delta'"),
            (ROW.replace("high", "higher"), "4:35", "for 'level', found 'higher'"),
            (ROW.replace("2.5", '"2,5"'), "4:28", "decimal comma"),
            (ROW.replace("2.5", "2,5"), "4:50", "decimal comma"),
        ]:  # fmt: skip
            with self.subTest(row):
                text = HEADER + ROW.replace("a b", '"a\nb"') + row + ROW
                result = self.tracegram("dump", SHEET, stdin=text, status=1)
                self.assertTrue(
                    result.stderr.startswith(f"<stdin>:{place}: error: "), result.stderr
                )
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout.count("Row"), 2)

    def test_bad_headers(self):
        for text, message in [
            (HEADER[3:] + ROW[2:], "1:1: error: expected the column 'id' in this header"),
            ("id,note,ID\n1,a,2\n", "1:9: error: expected each column once, found 'ID' again"),
            (ROW, "expected a header row with the columns 'id', 'Start Time'"),
            ("id" + ",x" * 5000 + "\n", "limit of 4096 columns"),
        ]:
            result = self.tracegram("dump", SHEET, stdin=text, status=1)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")
        self.assertIn("above any header", self.tracegram("dump", SHEET, stdin=ROW + HEADER).stderr)

    def test_a_header_is_no_record_even_if_all_is_text(self):
        self.write("g.tg", "format g; encoding table; record R { a?:string  b?:string }")
        found = self.records("--grammar=g.tg", stdin="a,b\na,x\n,\nB,A\n1,2\n")
        self.assertEqual(
            found, [{"record": "R", "a": "a", "b": "x"}, {"record": "R", "a": "2", "b": "1"}]
        )

    def test_a_quote_that_never_closes_loses_one_row(self):
        text = 'id,note\n1,"a\n' + "2,abcdefghijklmnopqrstuvwxyz\n" * 700000
        result = self.tracegram("validate", SHEET, self.write("in", text), status=1)
        self.assertIn("700000 records in 1 file, 1 error", result.stdout)

    def test_so_it_does_in_a_cut_stream(self):
        packed = gzip.compress(b'id,note\n1,"a\n' + b"".join(b"%d,x\n" % n for n in range(50000)))
        self.assertGreater(len(self.records(SHEET, stdin=packed[:-100], status=1)), 49000)

    def test_stray_quotes_that_pair_up_get_a_warning(self):
        result = self.tracegram("validate", SHEET, stdin='id,note,x\n1,"a,x\n2,b,x\n3,5",x\n')
        self.assertIn("2:3: warning: the 3 lines in these quotes", result.stderr)

    def test_a_header_or_a_comment_that_a_block_cuts(self):
        for before in range(0, 26, 3):
            rows = "id,note\n" + "1,abcde\n" * ((4 << 17) // 8 - 5)
            rows += "2," + "b" * (29 - before) + "\n"
            path = self.write("in", rows + '# a "quote\nnote;id\n' + "c;3\n" * 100000)
            result = self.tracegram("stats", SHEET, "--threads=3", "--by=id", "--to=csv", path)
            counts = [line.split(",")[:2] for line in result.stdout.splitlines()[1:]]
            self.assertCountEqual(counts, [["1", "65531"], ["2", "1"], ["3", "100000"]])

    def test_a_quoted_cell_that_a_block_cuts_after_what_is_no_row(self):
        for before, errors in ('a,""b\0', 9000), ("\ufeff", 0), ('#,"\n', 0), ('\0a\0,"\n', 9000):
            text = "note,id\n" + (before + '"\n' + "d" * 99 + '",1\n') * 9000
            result = self.tracegram("validate", SHEET, self.write("in", text), status=None)
            self.assertIn(f"9000 records in 1 file, {errors} errors", result.stdout)

    def test_later_headers(self):
        first = "id;note\n" + "1;a\n" * 200000
        other = "id,note\n" + ('2,"a\n' + "b" * 99 + '"\n') * 9000
        lacking = "ratio;note\n" + "3;a\n" * 200000
        path = self.write("in", first + other + lacking)
        for threads in 1, 3:
            result = self.tracegram("validate", SHEET, f"--threads={threads}", path, status=1)
            self.assertIn(
                "209000 records in 1 file, 200000 other lines skipped, 1 error", result.stdout
            )

    def test_a_header_may_have_a_name_of_two_lines(self):
        for text in 'id,"a\nb",note\n2,x,y\n', 'id,note\nnote,"a\nb",id\ny,x,2\n':
            (found,) = self.records(SHEET, stdin=text)
            self.assertEqual(found["others"], [{"key": "a\nb", "value": "x"}])

    def test_a_later_header_names_the_same_columns_or_nothing_else(self):
        for later in "note,x,id\nb,,2", '"note";"id"\nb;2', "ID\tnote\t\n2\tb\t":
            found = self.records(SHEET, stdin=f"id,note,host\n1,a,n1\n{later}\n")
            self.assertEqual([(each["id"], each["note"]) for each in found], [(1, "a"), (2, "b")])

    def test_a_bad_row_with_names_in_it_is_no_header(self):
        for row in "note,N/A,id", "note,id,,", "id,note,3,4", "id":
            text = f"id,ratio,note\n1,2,a\n{row}\n3,4,b\n"
            result = self.tracegram("dump", SHEET, "--fields=id,note", stdin=text, status=1)
            self.assertEqual(result.stdout, 'Row id=1 note="a"\nRow id=3 note="b"\n')
            self.assertRegex(result.stderr, r"<stdin>:3:\d+: error: Row: expected")

    def test_a_value_may_be_the_name_of_the_only_column(self):
        self.write("g.tg", "format g; encoding table; other_keys skip; record R { name:string }")
        found = self.records("--grammar=g.tg", stdin="name,host\nname,n1\nhost,name\nn2,b\n")
        self.assertEqual([each["name"] for each in found], ["name", "b"])

    def test_rows_above_the_header_get_one_warning(self):
        for above in "user,cores\nada,4\n", "7;x\n" * 3, '"a\nb"\n', ROW:
            result = self.tracegram(
                "validate", "--strict", SHEET, stdin=above + HEADER + ROW, status=1
            )
            self.assertEqual(result.stderr.count("warning:"), 1)
            self.assertIn(
                "1:1: warning: the rows from here on stand above any header", result.stderr
            )
        self.tracegram("validate", "--strict", SHEET, stdin="March,,\n\nBy Ada\n" + HEADER + ROW)

    def test_stray_quotes_give_the_same_wherever_a_block_ends(self):
        dice = random.Random(5)
        pieces = ["id,note\n", "note;id\n", "1,a\n", "b;2\n", '3,"', '";4\n', '"', '"\n', *",;\n#a"]
        for _ in range(12):
            text = "".join(dice.choices(pieces, k=60))
            results = set()
            for before in 0, *(BLOCK - dice.randrange(len(text)) for _ in range(6)):
                path = self.write("in", "#" * before + "\n" + text)
                result = self.tracegram("dump", SHEET, "--threads=2", path, status=None)
                results.add((result.stdout, result.stderr))
            self.assertEqual(len(results), 1, text)

    def test_quotes_above_the_header_take_linear_time(self):
        path = self.write("in", 'a","b\n' * 400000 + "id\n1\n")
        result = self.execute("timeout", 60, TRACEGRAM, "validate", SHEET, path)
        self.assertIn("1 record in 1 file, 400000 other lines skipped", result.stdout)

    def test_a_last_row_of_totals_gets_a_warning(self):
        self.write("g.tg", "format g; encoding table; record R { name:string  n:u32 }")
        for rows in 1, BLOCK // 4 - 4, BLOCK // 4 - 3:
            start = "name,n\n" + "a,1\n" * rows
            for last, outcome, count in [
                ("Total,9\n,\n\n", "is read as a record", rows + 1),
                ('"Total",9', "is read as a record", rows + 1),
                ("Total,\n", "is skipped", rows),
            ]:
                path = self.write("in", start + last)
                result = self.tracegram("validate", "--grammar=g.tg", "--threads=2", path)
                self.assertRegex(result.stderr, f"warning: the last row, 'Total', .* {outcome}")
                self.assertIn(f" {count} record", result.stdout)
            path = self.write("in", start + "Total,9\nTotal time,1\n")
            self.tracegram("validate", "--strict", "--grammar=g.tg", path)

    def test_a_total_before_a_colon_that_is_the_separator(self):
        self.write("g.tg", 'format g; encoding table; separator ":"; record R { a:string  n:u8 }')
        said = self.tracegram("dump", "--grammar=g.tg", stdin="a:n\nx:1\nTotal:1\n").stderr
        self.assertIn("warning: the last row, 'Total'", said)

    def test_a_separator_of_several_characters(self):
        self.write(
            "g.tg", 'format g; encoding table; separator "|" "|~|"; record R { a:string  n:u8 }'
        )
        text = 'a|~|n\nx|y~|~|1\n"p|~|q" |~| 2\n'
        expected = [{"record": "R", "a": "x|y~", "n": 1}, {"record": "R", "a": "p|~|q", "n": 2}]
        self.assertEqual(self.records("--grammar=g.tg", stdin=text), expected)
        self.write("g.tg", 'format g; encoding table; separator "|~|"; record R { a:string  n:u8 }')
        back = self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=text).stdout
        self.assertEqual(back, 'a|~|n\n"x|y~"|~|1\n"p|~|q"|~|2\n')

    def test_settings_that_cannot_apply_are_refused(self):
        for setting, message in [
            ('unquoted ";";', "no such separator"),
            ('free_text "a";', "is for a separator that is 'unquoted'"),
            ('required "b";', "no column 'b'"),
        ]:
            self.write("g.tg", f"format g; encoding table; {setting} record R {{ a:u8 }}")
            self.assertIn(message, self.tracegram("dump", "--grammar=g.tg", status=2).stderr)

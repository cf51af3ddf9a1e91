"""A filtered `--to native` leaves the chosen records their times."""

import json

from harness import Case

LOG = "".join(f"1: set time to {i}.5ns\n2: enter 6\n3: value {i}\n" for i in range(20_000))


class Cut(Case):
    def span(self, *arguments):
        said = self.tracegram("stats", "--to=jsonl", "--record=Value", *arguments).stdout
        total = json.loads(said.splitlines()[-1])
        return total["records"], total["first_s"], total["last_s"]

    def test_it_keeps_the_records_that_set_the_clock(self):
        text = self.write("text", LOG)
        for threads in "--threads=1", "--threads=3":
            self.tracegram("dump", "--to=native", "--where=value >= 7", threads, "-o", "cut", text)
            self.assertEqual(self.span("cut"), (19_993, 7.5e-9, 19_999.5e-9))
            self.assertEqual(self.records("--record=Enter", "cut"), [])

    def test_it_keeps_only_those_that_it_needs(self):
        log = LOG.replace("3: value 9\n", "2: exit 6\n" * 50_000 + "3: value 9\n")
        cut = self.tracegram("dump", "--to=native", "--where=value == 9", stdin=log)
        found = [each.get("time_ns", each.get("value")) for each in self.records(stdin=cut.stdout)]
        self.assertEqual(found, [9.5, 9])

    def test_a_record_with_a_clock_of_its_own_needs_no_other(self):
        for grammar, header in [
            ("line t:u32 @clock(s) KEYWORD FIELDS; record a {} record b {}", ""),
            ('encoding table; separator "\\t"; record R { t:u32 @clock(s)  k:string }', "t\tk\n"),
        ]:
            options = "--grammar", self.write("g.tg", f"format g; {grammar}"), "--where=t == 2"
            cut = self.tracegram(
                "dump", "--to=native", *options, stdin=f"{header}1\ta\n2\tb\n3\ta\n"
            )
            self.assertEqual(cut.stdout.split(), [*header.split(), "2", "b"])

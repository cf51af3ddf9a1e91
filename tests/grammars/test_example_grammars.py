"""The grammars of examples/, on what their writers print under other options."""

from harness import EXAMPLES, Case


class Example(Case):
    grammar = ""

    def read(self, text, *fields, status=0):
        """A tuple of those fields for each record that has the first."""
        found = self.records(f"--grammar={EXAMPLES}/{self.grammar}", stdin=text, status=status)
        return [tuple(map(each.get, fields)) for each in found if fields[0] in each]


class Sacct(Example):
    grammar = "sacct.tg"

    def test_a_quote_is_text(self):
        names = ['"first', "plain", 'wafer 12"', '"both"']
        text = "JobID|JobName|Elapsed|State\n" + "".join(f"1|{n}|00:01|FAILED\n" for n in names)
        self.assertEqual(self.read(text, "name"), [(name,) for name in names])
        back = self.tracegram("dump", f"--grammar={EXAMPLES}/sacct.tg", "--to=native", stdin=text)
        self.assertEqual(self.read(back.stdout, "name"), [(name,) for name in names])

    def test_a_spreadsheet_may_quote(self):
        for text in (
            'JobID,JobName,Elapsed,State\n1,"a,|b",00:01,FAILED\n',
            '"JobID"|"JobName"|"Elapsed"|"State"\n"1"|"a,|b"|"00:01"|"FAILED"\n',
        ):
            self.assertEqual(self.read(text, "name"), [("a,|b",)])

    def test_a_last_column_of_free_text_may_have_bars(self):
        for end in "\n", "|\n", "|\r\n":
            rows = [
                "JobID|Elapsed|State|JobName",
                "1|00:01|A|a||b|",
                "2|00:01|B|c",
                "3|00:01|C|",
                "",
            ]
            self.assertEqual(
                self.read(end.join(rows), "state", "name"),
                [("A", "a||b|"), ("B", "c"), ("C", None)],
            )
            rows = ["JobID|JobName|Elapsed|State|SubmitLine", "1|a|00:01|A|zcat x | wc", ""]
            self.assertEqual(self.read(end.join(rows), "name", "state"), [("a", "A")])

    def test_other_extra_cells_are_an_error(self):
        for text in (
            "JobID|JobName|Elapsed|State\n1|a|00:01|FAILED|x\n",
            "JobID|Elapsed|JobName|State|ExitCode\n1|00:01|a|b|FAILED|0:0\n",
            "JobID|Elapsed|JobName|State|SubmitLine\n1|00:01|a|b|FAILED|sbatch\n",
            "JobID|JobName|Elapsed|State|SubmitLine\n1|a|b|00:01|FAILED|sbatch\n",
        ):
            self.assertEqual(self.read(text, "job_id", status=1), [])

    def test_elapsed_may_be_invalid_but_needs_its_column(self):
        text = "JobID|JobName|Elapsed|State\n1|INVALID|INVALID|TIMEOUT\n"
        self.assertEqual(self.read(text, "name", "elapsed"), [("INVALID", None)])
        self.assertEqual(self.read("JobID|State\n7|FAILED\n" + text, "job_id", status=1), [("1",)])


class Strace(Example):
    grammar = "strace.tg"

    def test_what_stands_before_a_call(self):
        for before, expected in [
            ("", (None, None, None)),
            ("71    ", (71, None, None)),
            ("[pid    71] 05:06:07 ", (71, 18367, None)),
            ("1700000000.250000 ", (None, None, 1700000000.25)),
            ("1700000000 ", (None, None, 1700000000)),
            ("     0.000250 ", (None, None, 0.00025)),
            ("71         0.000250 ", (71, None, 0.00025)),
            ("71<sh> 05:06:07.5 (+     0.000041) [   3] [00007f20d772a350] ", (71, 18367.5, None)),
        ]:  # fmt: skip
            text = f"{before}close(3) = 0\n{before}+++ exited with 0 +++\n"
            found = self.read(text, "name", "pid", "time", "seconds")
            self.assertEqual(found, [("close", *expected)])

    def test_a_call_in_parts_counts_once(self):
        text = (
            "strace: Process 70 attached\n"
            "clone(child_stack=NULL, flags=SIGCHLDstrace: Process 71 attached\n"
            ", child_tidptr=0x10) = 71 <0.5>\n"
            "[pid    70] vfork(Process 72 attached\n"
            " <unfinished ...>\n"
            "[pid    71] wait4(-1,  <unfinished ...>\n"
            "[pid    70] <... vfork resumed>) = 72 <1.5>\n"
            " > /lib/libc.so.6(__vfork+0x8) [0xd43b8]\n"
            "[pid    71] <... wait4 resumed>NULL, 0, NULL) = -1 ECHILD (No child processes) <2.5>\n"
            "[pid    71] read(3,  <detached ...>\n"
            "pause(strace: Process 70 detached\n"
            " <detached ...>\n"
        )
        self.assertEqual(
            self.read(text, "name", "took"),
            [("clone", 0.5), ("vfork", 1.5), ("wait4", 2.5), ("read", None), ("pause", None)],
        )

    def test_an_older_strace_says_that_the_mode_changed(self):
        text = "[ Process PID=71 runs in 32 bit mode. ]\n"
        self.assertEqual(self.read(text, "text"), [("PID=71 runs in 32 bit mode.",)])

    def test_a_line_with_a_prefix_is_not_the_rest_of_a_call(self):
        self.assertEqual(self.read("node1: close(3) = 0\n", "result", status=1), [])


class AccessLog(Example):
    grammar = "access-log.tg"
    REST = ' [10/Oct/2025:13:55:36 -0700] "GET / HTTP/1.1" 200 5 "-" "curl"'

    def test_a_virtual_host_in_front(self):
        for before, expected in [
            ("example.org:443 192.0.2.7 - -", ("192.0.2.7", "example.org:443", "-")),
            ("example.org ::1 - Ada L", ("::1", "example.org", "Ada L")),
            ("example.org:443 node7 - -", ("node7", "example.org:443", "-")),
            ("192.0.2.7:5678 - Ada L", ("192.0.2.7:5678", None, "Ada L")),
            ("192.0.2.7 - Ada L", ("192.0.2.7", None, "Ada L")),
            ("example.org ident Ada L", ("example.org", None, "Ada L")),
        ]:
            self.assertEqual(self.read(before + self.REST, "client", "host", "user"), [expected])
        self.assertEqual(self.read("a.org b.org 192.0.2.7 - -" + self.REST, "user", status=1), [])

    def test_the_main_format_of_nginx(self):
        text = f'192.0.2.7 - -{self.REST} "192.0.2.1, 192.0.2.2"\n'
        self.assertEqual(
            self.read(text, "user_agent", "forwarded_for"), [("curl", "192.0.2.1, 192.0.2.2")]
        )


class Callgrind(Example):
    grammar = "callgrind.tg"

    def test_callers_recursion_and_negative_costs(self):
        text = "frfn=(1) main\nfn=(2) f\n1 5\nrec=1\n2 -3\nfrfn=(spontaneous)\nfn=(1)\n3 7\n"
        self.assertEqual(
            self.read(text, "costs", "function"), [([5], "f"), ([-3], "f"), ([7], "main")]
        )

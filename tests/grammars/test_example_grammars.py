"""The grammars of examples/, on what their writers print under other options."""

from harness import EXAMPLES, Case


class Example(Case):
    grammar = ""

    def read(self, text, *fields, status=0):
        """A tuple of those fields for each record that has the first."""
        found = self.records(f"--grammar={EXAMPLES}/{self.grammar}", stdin=text, status=status)
        return [tuple(map(each.get, fields)) for each in found if fields[0] in each]


class AccessLog(Example):
    grammar = "access-log.tg"
    REST = ' [10/Oct/2025:13:55:36 -0700] "GET / HTTP/1.1" 200 5 "-" "curl"'

    def test_a_virtual_host_in_front(self):
        for before, expected in [
            ("example.org:443 192.0.2.7 - -", ("192.0.2.7", "example.org:443", "-")),
            ("example.org ::1 - Ada L", ("::1", "example.org", "Ada L")),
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

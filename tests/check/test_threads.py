"""Rules on the workers, and files side by side, find what one thread finds."""

from ledgers import GRAMMAR, ledger

from harness import Case


class Threads(Case):
    def validate(self, scope, *arguments, grammar=GRAMMAR):
        grammar = self.write("ledger.tg", grammar.replace("SCOPE", scope))
        one, *others = (
            self.tracegram("validate", "--grammar", grammar, "--threads", n, *arguments, status=1)
            for n in (1, 2, 5)
        )
        for other in others:
            self.assertEqual(one, other)
        return one

    def expect(self, result, *expected):
        for rule in expected[0]:
            count = sum(each[rule] for each in expected)
            self.assertGreater(count, 0)
            self.assertEqual(result.stderr.count(f"[{rule}]"), count, rule)

    def test_one_large_file(self):
        text, broken = ledger(1, 60000)
        path = self.write("in", text)
        self.expect(self.validate("", "--max-errors=0", path), broken)
        self.assertIn("not shown", self.validate("", "--max-errors=3", path).stderr)
        self.assertNotIn("[twice]", self.validate("", "--allow=twice", path).stderr)

    def test_ids_that_span_files(self):
        text, broken = ledger(2, 60000)
        middle = text.index("\n", len(text) // 2) + 1
        paths = self.write("a", text[:middle]), self.write("b", text[middle:])
        self.expect(self.validate("", "--max-errors=0", *paths), broken)

    def test_references_to_other_files_are_merged(self):
        """No rule is left that needs the ids of the files before."""
        kept = [line for line in GRAMMAR.splitlines() if "unique" not in line]
        grammar = "\n".join(kept).replace("above", "")
        lines = ledger(3, 60000)[0].splitlines(keepends=True)[::-1]
        for count in 3, 40:
            paths = [self.write(f"{n}.log", "".join(lines[n::count])) for n in range(count)]
            result = self.validate("", "--max-errors=0", *paths, grammar=grammar)
            self.assertEqual(result.stderr.count("[nameless]"), ledger(3, 60000)[1]["nameless"])
            self.validate("", "--max-errors=5", *paths, grammar=grammar)

    def test_a_file_of_another_dialect_keeps_its_ids_to_itself(self):
        grammar = GRAMMAR.replace("Name SCOPE", "Name").replace(" above", "")
        grammar += 'other_dialect "version 1" /old /;\n'
        old = self.write("old", "open 1 a\npay 2 a 1\nold x\n")
        new = self.write("new", "open 1 a\n")
        result = self.validate("per file", new, old, new, old, new, grammar=grammar)
        self.assertIn(" 2 errors, 0 warnings", result.stdout)

    def test_files_side_by_side(self):
        for sizes in [30000] * 2, [500] * 40, [30000, 500, 500]:
            made = [ledger(seed, size) for seed, size in enumerate(sizes)]
            for number, (text, _) in enumerate(made):
                self.write(f"runs{len(sizes)}/{number % 3}/{number}.log", text)
            for limit in 7, 0:
                words = "--recursive", f"--max-errors={limit}", f"runs{len(sizes)}"
                result = self.validate("per file", *words)
            self.expect(result, *(broken for _, broken in made))

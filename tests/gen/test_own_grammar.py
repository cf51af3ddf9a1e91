"""--grammar and its cache, extensions, and standalone parsers."""

import os
import shutil
import subprocess

from harness import BUILD, ROOT, TRACEGRAM, Case

TINY = 'format tiny; record Tick "tick" { n:u8 }'
SPY = "[0 - ab] {3}{legion_spy}: "

READER = """
#include "legion-spy.h"
#include "tiny.h"
#include <stdio.h>
int main(void) {
    tg_reader *reader = tg_reader_new(&legion_spy_format, NULL);
    tg_reader_open_fd(reader, 0, "stdin");
    const legion_spy_record *record = legion_spy_next(reader);
    if (record->kind != legion_spy_kind_Checkpoint) return 1;
    printf("%d %d\\n", (int)record->as.Checkpoint.uid.value, (int)record->as.Checkpoint.bytes);
    reader = tg_reader_new(&tiny_format, NULL);
    tg_reader_open_memory(reader, "tick 9", 6, "memory");
    printf("%d\\n", tiny_next(reader)->as.Tick.n);
}
"""


class OwnGrammar(Case):
    def environment(self, **more):
        return {**os.environ, "XDG_CACHE_HOME": str(self.dir / "a cache"), **more}

    def dump(self, grammar="g.tg", status=0, **variables):
        return self.tracegram(
            "dump",
            "--grammar",
            grammar,
            "-",
            stdin="tick 1\n",
            status=status,
            env=self.environment(**variables),
        )

    def test_a_new_record_is_an_edit_to_the_grammar_alone(self):
        grammar = (ROOT / "grammars/legion-spy.tg").read_text()
        self.write("spy.tg", grammar + 'record Checkpoint "Checkpoint" { uid:Op  bytes:u64 }\n')
        line = SPY + "Checkpoint 7 4096\n"
        [record] = self.records("--grammar", "spy.tg", "-", stdin=line)
        self.assertEqual(
            (record["record"], record["uid"], record["bytes"]), ("Checkpoint", 7, 4096)
        )

        # Two standalone parsers in one program, built with a compiler alone.
        for name in ["spy.tg", self.write("tiny.tg", TINY)]:
            self.execute(BUILD / "tracegram-gen", "--standalone", "-o", "vendor", name)
        self.assertEqual(
            sorted(os.listdir(self.dir / "vendor")),
            ["legion-spy.c", "legion-spy.h", "tiny.c", "tiny.h"],
        )
        self.write("vendor/main.c", READER)
        self.execute(
            "cc",
            "-std=c11",
            "-Wall",
            "-Werror",
            "vendor/main.c",
            "vendor/legion-spy.c",
            "vendor/tiny.c",
        )
        self.assertEqual(self.execute("./a.out", stdin=line).stdout, "7 4096\n9\n")

    def test_an_extension_follows_its_base(self):
        self.write("sub/g.tg", 'format more extends "base.tg"; record Tock "tock" {}')
        for field in ["first", "second"]:
            self.write("sub/base.tg", TINY.replace("n:", field + ":"))
            self.assertIn(field, self.dump("sub/g.tg").stdout)

    def test_an_extension_overrides_a_built_in_record(self):
        self.write("g.tg", 'format more extends goal; override record End continues { "end" }')
        self.assertEqual(
            [r["record"] for r in self.records("--grammar", "g.tg", "-", stdin="rank 0 {\nend")],
            ["Rank", "End"],
        )

    def test_the_cache_is_private_and_saves_the_compiler(self):
        self.write("$(touch x); g.tg", TINY)
        self.dump("$(touch x); g.tg")
        self.assertIn("Tick", self.dump("$(touch x); g.tg", PATH="").stdout)
        cache = self.dir / "a cache/tracegram"
        self.assertEqual(cache.stat().st_mode & 0o777, 0o700)
        self.assertEqual(sorted(path.suffix for path in cache.iterdir()), [".lock", ".so"])
        cache.chmod(0o777)
        self.assertIn("yours alone", self.dump("$(touch x); g.tg", status=2).stderr)
        self.assertFalse((self.dir / "x").exists())

    def test_a_damaged_entry_is_built_again(self):
        self.write("g.tg", TINY)
        self.dump()
        entry = next((self.dir / "a cache/tracegram").glob("*.so"))
        whole = entry.read_bytes()
        for damaged in [b"junk", whole[:5000], whole[:4096] + bytes(len(whole) - 4096)]:
            entry.write_bytes(damaged)
            self.assertIn("Tick", self.dump().stdout)

    def test_many_optional_fields_are_tried_once_at_each_place(self):
        """Without that, the reader runs out of patience before it finds the one reading."""
        fields = " ".join(f"f{n}?:u8" for n in range(24))
        self.write("g.tg", f'format g; record R "r" {{ {fields} last:u8[20] }}')
        [record] = self.records("--grammar", "g.tg", "-", stdin="r" + " 7" * 22 + "\n")
        self.assertEqual(record, {"record": "R", "f0": 7, "f1": 7, "last": [7] * 20})

    def test_a_padded_number_gets_a_hint(self):
        self.write("g.tg", 'format g; record R "usr" { ":" usr:f64 }')
        result = self.tracegram("dump", "--grammar", "g.tg", "-", stdin="usr:  1.5\n", status=1)
        self.assertRegex(result.stderr, r"hint: .*\(_\)\?.*blanks free")

    def test_many_processes_start_together(self):
        command = [
            TRACEGRAM,
            "dump",
            "--grammar",
            self.write("g.tg", TINY),
            self.write("in", "tick 1\n"),
        ]
        started = [
            subprocess.Popen(command, stdout=subprocess.PIPE, env=self.environment())
            for _ in range(12)
        ]
        for process in started:
            self.assertIn(b"Tick", process.communicate()[0])
            self.assertEqual(process.returncode, 0)

    def test_a_missing_program_is_named(self):
        self.write("g.tg", TINY)
        self.assertIn("cannot run 're2c'", self.dump(status=2, PATH="", RE2C="").stderr)
        self.assertIn(
            "cannot run 'cc'", self.dump(status=2, PATH="", CC="", RE2C=shutil.which("re2c")).stderr
        )

    def test_a_wrong_example_is_a_wrong_grammar(self):
        self.write("g.tg", TINY + '\n  example "tick 300"')
        self.assertRegex(self.dump(status=2).stderr, r"(?s)^g.tg:2:17: error: .*from 0 to 255")

    def test_formats_lists_and_prints_the_grammars(self):
        names = [line.split()[0] for line in self.tracegram("formats").stdout.splitlines()]
        self.assertEqual(sorted(names), sorted(path.stem for path in ROOT.glob("grammars/*.tg")))
        self.assertEqual(
            self.tracegram("formats", "goal").raw, (ROOT / "grammars/goal.tg").read_bytes()
        )

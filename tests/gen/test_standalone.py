"""A standalone parser has what its grammar needs and no more, and works from C++."""

import gzip
import re
import shutil
import unittest

from harness import BUILD, EXAMPLES, ROOT, Case

SMALL = """format small;
line time:f64 KEYWORD FIELDS;
comment "#";

id Job = u64;

record Submit "submit" { job:Job  nodes:u32  name:rest }
record Start "start" { job:Job  hosts:word+ by "," }
record Finish "finish" { job:Job  status?:i32 }
"""

COPY = """#include "small.h"
#include <stdio.h>
int main(int argc, char **argv) {
    tg_reader *reader = tg_reader_new(&small_format, &(tg_options){.threads = 2});
    tg_writer *writer = tg_writer_new(&small_format, NULL);
    tg_buffer out = {0};
    tg_reader_open_path(reader, argv[argc - 1]);
    tg_validator *validator = tg_validator_new(&small_format, NULL);
    for (const small_record *record; (record = small_next(reader));) {
        small_write(writer, record, &out);
        tg_validator_check(validator, &record->base, 1);
    }
    fwrite(out.data, 1, out.size, stdout);
    return tg_validator_finish(validator);
}
"""

IN_CPP = r"""#include "queue.h"
#include "tracegram.hpp"
#include <cstdio>
#include <cstdlib>
#include <utility>

static int blocks;
static void *resize(void *, void *block, size_t size) {
    blocks += (size != 0) - (block != nullptr);
    return size ? std::realloc(block, size) : (std::free(block), nullptr);
}
static void *refuse(void *, void *, size_t) { return nullptr; }

int main() {
    tg_options options = tg_options();
    options.allocator.resize = resize;
    {
        tracegram::reader<queue_record> first(queue_format, options);
        tg_reader_open_memory(first.get(), "1 finish 7\n2 finish 8\nbad\n3 finish 9\n", 37, "m");
        std::printf("%d;", int(first.begin()->as.Finish.job.value));
        auto second = std::move(first);
        for (const auto &record : second) std::printf(" %d", int(record.as.Finish.job.value));
        std::printf("; %d %d", second.status() == TG_BAD_INPUT, int(second.counts().errors));
    }
    tracegram::reader<> missing(queue_format, "no such file");
    options.allocator.resize = refuse;
    tracegram::reader<> starved(queue_format, "no such file", options);
    std::printf("; %d blocks; %d %d", blocks,
                missing.begin() == missing.end() && missing.status() == TG_IO_ERROR,
                starved.begin() == starved.end() && starved.status() == TG_NO_MEMORY);
}
"""

STRICT = ["-Wall", "-Wextra", "-Werror"]


class Standalone(Case):
    def build(self, grammar, *flags):
        """Returns the source, and the symbols that its object defines. None may be missing."""
        self.execute(BUILD / "tracegram-gen", "--standalone", grammar)
        source = self.dir / f"{grammar.stem}.c"
        self.execute("cc", "-std=c11", *STRICT, *flags, "-c", source)
        self.assertNotIn(" tg_", self.execute("nm", "-u", source.with_suffix(".o")).stdout)
        return source.read_text(), self.execute("nm", "-g", source.with_suffix(".o")).stdout

    def test_a_small_grammar_reads_checks_and_writes_but_has_nothing_else(self):
        source, symbols = self.build(self.write("small.tg", SMALL), "-DTG_WITH_ZLIB")
        self.assertLess(source.count("\n"), 6200)
        self.assertNotIn("read_time_", source)
        self.assertNotRegex(symbols, r"tg_(binary|capnp|json|table|definitions|trace|mark)")
        lines = b"1.5 start 17 a,b\n2.25 finish 17 -1\n" * 30000
        self.execute("cc", self.write("copy.c", COPY), "small.o", "-lz")
        self.assertEqual(self.execute("./a.out", self.write("in", gzip.compress(lines))).raw, lines)
        header = (self.dir / "small.h").read_text()
        declared = set(re.findall(r"^TG_API .*?(tg_\w+)\(", header, re.M))
        missing = declared - set(symbols.split())
        self.assertEqual(missing, {name for name in declared if name.startswith("tg_trace_")})

    def test_each_encoding_has_all_that_it_calls(self):
        for grammar, symbol in [
            ("examples/sacct.tg", "tg_table_encoding = "),
            ("examples/requests.tg", "tg_json_encoding = "),
            ("examples/paraver.tg", "tg_trace_new"),
            ("grammars/gwr.tg", "tg_capnp_encoding = "),
        ]:
            with self.subTest(grammar):
                self.execute(BUILD / "tracegram-gen", "--standalone", ROOT / grammar)
                source = self.dir / f"{(ROOT / grammar).stem}.c"
                self.execute("cc", "-std=c11", *STRICT, "-fsyntax-only", source)
                self.assertIn(symbol, source.read_text())

    @unittest.skipUnless(shutil.which("c++"), "needs a C++ compiler")
    def test_the_reader_in_cpp(self):
        _, symbols = self.build(EXAMPLES / "queue/queue.tg")
        self.assertIn("tg_definitions_new", symbols)
        shutil.copy(ROOT / "runtime/include/tracegram/tracegram.hpp", self.dir)
        program = self.write("main.cpp", IN_CPP)
        self.execute("c++", "-std=c++11", "-fno-exceptions", *STRICT, program, "queue.o")
        self.assertEqual(self.execute("./a.out").stdout, "7; 8 9; 1 1; 0 blocks; 1 1")

    def test_the_manual_shows_the_program_that_the_install_check_runs(self):
        example = EXAMPLES / "queue/submitted.cpp"
        shown = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1]
        self.assertEqual(shown, example.read_text())

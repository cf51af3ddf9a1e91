#include "generate.h"

#include "emit/emit.h"
#include "files.h"

#include <stdlib.h>

static tg_string text_of(const printer *out) {
    return (tg_string){out->text, out->size};
}

static tg_string run_re2c(generation *run, tg_string scanner) {
    const char *program = getenv("RE2C");
    const char *const argv[] = {program && *program ? program : "re2c",
                                "--no-generation-date",
                                "--no-version",
                                "--no-debug-info",
                                "--bit-vectors",
                                "-",
                                NULL};
    return run_program(run, argv, scanner, "generate the scanner");
}

generated generate_parser(grammar *checked, bool standalone) {
    generation *run = checked->run;
    printer header = {.run = run}, scanner = {.run = run}, reference = {.run = run};
    emit_header(&header, checked, standalone ? runtime_interface(run) : NULL);
    emit_reference(&reference, checked);
    const char *prelude = NULL;
    if (standalone) {
        prelude = arena_text(
            run, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n\n#include \"%s.h\"\n\n%s",
            checked->name, runtime_implementation(run));
    }
    emit_source(&scanner, checked, prelude);
    return (generated){text_of(&header), run_re2c(run, text_of(&scanner)), text_of(&reference)};
}

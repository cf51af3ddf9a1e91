/* Fuzzes the generator, from a grammar's text to the C that re2c would get. */
#include "gen/emit/emit.h"

static void print_and_drop(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_buffer text = {0};
    tg_diagnostic_print(diagnostic, false, &text);
    tg_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static generation run;
    run = (generation){.on_error = print_and_drop};
    /* An extension by path would read files that are not the input. */
    if (memmem(data, size, "extends", 7)) return 0;
    if (!setjmp(run.escape)) {
        grammar *checked =
            check_grammar(&run, parse_declarations(&run, "input.tg", (const char *)data, size));
        printer out = {.run = &run};
        emit_header(&out, checked, NULL);
        emit_source(&out, checked);
        emit_reference(&out, checked);
    }
    generation_end(&run);
    return 0;
}

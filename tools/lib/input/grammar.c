#include "grammar.h"

#include "gen/compile.h"
#include "tools/lib/context/report.h"

static void on_grammar_error(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    report_trouble();
    report(diagnostic);
}

const tg_format *load_grammar(const char *path) {
    static generation run = {.on_error = on_grammar_error};
    if (setjmp(run.escape)) {
        generation_end(&run);
        fail_quietly();
    }
    const tg_format *format =
        load_cached_parser(check_grammar(&run, load_declarations(&run, path)));
    generation_end(&run);
    return format;
}

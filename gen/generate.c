#include "generate.h"

#include "gen/base/files.h"
#include "gen/emit/emit.h"

#include <stdlib.h>

static tg_string text_of(const printer *out) {
    return (tg_string){out->text, out->size};
}

static program_result run_re2c(generation *run, tg_string scanner) {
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

static bool is_too_complex(generation *run, const regex *pattern) {
    const char *alone = arena_text(run, "/*!re2c %s {} * {} */", re2c_regex(run, pattern));
    return run_re2c(run, (tg_string){alone, strlen(alone)}).failed;
}

/* An automaton can have exponentially many states, and re2c does not say whose. */
static _Noreturn void refuse_automaton(const grammar *checked, tg_string complaint) {
    static const char hint[] =
        "a part that repeats should not take the bytes that follow it; otherwise use a 'word'";
    generation *run = checked->run;
    if (!strstr(complaint.data, "too many states") && !strstr(complaint.data, "too large"))
        refuse(run, (place){0}, complaint.data, "re2c failed to generate the scanner");
    EACH(type, each, checked->types) {
        if (each->token != each || !is_too_complex(run, each->declared->pattern)) continue;
        refuse(run, each->declared->name->at, hint,
               "the token '%s' is too complex: its scanner would have too many states", each->name);
    }
    EACH(declaration, each, checked->declarations) {
        if (each->kind == DECLARE_SETTING && each->pattern && is_too_complex(run, each->pattern))
            refuse(run, each->at, NULL,
                   "the %s is too complex: its scanner would have too many states",
                   each->name->text);
    }
    refuse(run, checked->declarations->at, "begin each record with a keyword of its own",
           "the records are too complex to tell apart: the scanner would have too many states");
}

generated generate_parser(grammar *checked, bool standalone) {
    generation *run = checked->run;
    printer header = {.run = run}, scanner = {.run = run}, source = {.run = run},
            reference = {.run = run};
    emit_header(&header, checked, standalone ? runtime_interface(checked) : NULL);
    emit_reference(&reference, checked);
    emit_source(&scanner, checked);
    program_result parser = run_re2c(run, text_of(&scanner));
    if (parser.failed) refuse_automaton(checked, parser.errors);
    emit_banner(&source, checked);
    if (standalone) {
        put_line(&source, "%s", runtime_implementation(checked, parser.output.data));
    } else {
        put_line(&source, "#include \"%s.h\"\n\n#include <tracegram/internal/generated.h>\n",
                 checked->name);
    }
    put_bytes(&source, parser.output);
    return (generated){text_of(&header), text_of(&source), text_of(&reference)};
}

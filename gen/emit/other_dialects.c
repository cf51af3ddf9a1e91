/* Emits the function that finds which `other_dialect` some refused input is of. */
#include "emit.h"

static void emit_patterns(printer *out, const grammar *self) {
    open_re2c_block(out);
    EACH(const other_dialect, each, self->other_dialects)
        put_line(out, "%s { return *name = %s, (size_t)((const char *)cursor - at); }",
                 re2c_regex(out->run, each->pattern), c_string(out->run, each->name));
    put_line(out, "* { return 0; }");
    put_line(out, "*/");
}

static void emit_byte_tests(printer *out, const grammar *self) {
    generation *run = out->run;
    EACH(const other_dialect, each, self->other_dialects) {
        const char *test = "";
        for (size_t i = 0; i < each->size; i++) {
            if (each->bytes[i] == ANY_BYTE) continue;
            test = arena_text(run, "%s%sat[%zu] == %s", test, *test ? " && " : "", i,
                              c_char(run, (char)each->bytes[i]));
        }
        put_line(out, "if (%s)", test);
        put_line(out, "    return *name = %s, %zu;", c_string(run, each->name), each->size);
    }
    put_line(out, "return 0;");
}

void emit_other_dialects(printer *out, const grammar *self) {
    put_line(out, "static size_t measure_dialect(const char *at, const char **name) {");
    (has_lines(self) ? emit_patterns : emit_byte_tests)(out, self);
    put_line(out, "}\n");
}

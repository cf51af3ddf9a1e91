/* The outline of a line format's scanner, and its tokens. */
#include "emit.h"

static void emit_re2c_settings(printer *out) {
    put_text(out, "/*!re2c\n"
                  "    re2c:define:YYCTYPE = \"unsigned char\";\n"
                  "    re2c:define:YYCURSOR = cursor;\n"
                  "    re2c:define:YYMARKER = marker;\n"
                  "    re2c:yyfill:enable = 0;\n"
                  "    re2c:indent:string = \"    \";\n"
                  "    re2c:indent:top = 1;\n"
                  "*/\n");
}

static const char token_parameters[] =
    "tg_scan *scan, const char *at, tg_string *out, const char *field";

/* A short token that is a run of bytes, and begins as no exception does, needs no automaton. */
static void emit_token_shortcut(printer *out, const type *token) {
    put_line(out, "TG_INLINE const char *read_token_%s(%s) {", token->name, token_parameters);
    byte_run run;
    if (value_is_run(token, &run)) {
        byte_set others = set_outside(run.first);
        EACH(word, exception, token->declared->words) set_add(&others, *exception->text);
        run.first = set_outside(others);
        put_line(out, "size_t size = %s;", run_size_code(out->run, &run));
        put_line(out, "if (TG_LIKELY(size < 16 && %s)) {",
                 in_set_test(out->run, &run.first, "*at"));
        put_line(out, "*out = (tg_string){at, size};");
        put_line(out, "return at + size;");
        put_line(out, "}");
    }
    put_line(out, "return match_token_%s(scan, at, out, field);", token->name);
    put_line(out, "}\n");
}

static void emit_token(printer *out, const type *token) {
    generation *run = out->run;
    put_line(out, "TG_OUTLINE const char *match_token_%s(%s) {", token->name, token_parameters);
    open_re2c_block(out);
    const char *miss =
        arena_text(run, "{ return tg_miss_value(scan, at, field, \"a %s\"); }", token->name);
    EACH(word, exception, token->declared->words)
        put_line(out, "%s %s", re2c_regex(run, regex_text(run, exception->text)), miss);
    put_line(
        out,
        "%s { *out = (tg_string){at, (size_t)((const char *)cursor - at)}; return at + out->size; }",
        re2c_regex(run, token->declared->pattern));
    put_line(out, "* %s", miss);
    put_line(out, "*/");
    put_line(out, "}\n");
    emit_token_shortcut(out, token);
}

static void emit_measure(printer *out, const char *name, const regex *pattern) {
    put_line(out, "static size_t measure_%s(const char *at) {", name);
    open_re2c_block(out);
    put_line(out, "%s { return (size_t)((const char *)cursor - at); }",
             re2c_regex(out->run, pattern));
    put_line(out, "* { return 0; }");
    put_line(out, "*/");
    put_line(out, "}\n");
}

/* Whether a blank line, or one that begins with `text`, might be taken for a record. */
static bool needs_guard(const grammar *self, const char *text) {
    const step *header = self->header;
    if (header) return header->kind != STEP_LITERAL || header->loose || *header->text == *text;
    EACH(record, each, self->records) {
        if (!each->head || regex_may_begin(each->head, *text)) return true;
    }
    return false;
}

void emit_comment_guards(printer *out, const grammar *self) {
    word block = {self->comments, .text = self->comment_open};
    EACH(word, each, self->comment_open ? &block : self->comments) {
        if (!needs_guard(self, each->text)) continue;
        put_line(out, "if (tg_starts_with(at, %s, %zu)%s) return tg_no_record(base);",
                 c_string(out->run, each->text), strlen(each->text),
                 self->comment_like ? " && !measure_comment_like(at)" : "");
    }
}

static void emit_header_recall(printer *out, const grammar *self) {
    const char *prefix = self->prefix, *time = "NULL";
    if (self->header_float)
        time = arena_text(out->run, "&record->%s", self->header_float->field->c_name);
    const step *last = self->header;
    while (last->next) last = last->next;
    put_line(
        out,
        "TG_INLINE const char *recall_header(tg_scan *scan, const char *at, %s_record *record) {",
        prefix);
    put_line(out, "void *fields = (char *)record + sizeof(tg_record);");
    put_line(out, "const size_t size = offsetof(%s_record, as) - sizeof(tg_record);", prefix);
    put_line(out, "const char *end = tg_recall_header(&scan->header, at, fields, size, %s);", time);
    put_line(out, "if (TG_LIKELY(end)) return %s;",
             last->kind == STEP_BLANKS ? "tg_skip_blanks(end)" : "end");
    put_line(out, "scan->float_end = NULL;");
    put_line(
        out,
        "if ((end = read_header(scan, at, record))) tg_keep_header(scan, at, end, fields, size);");
    put_line(out, "return end;");
    put_line(out, "}\n");
}

static void emit_read_line(printer *out, const grammar *self) {
    put_line(out,
             "TG_INLINE const char *read_line(tg_scan *scan, const char *at, tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    if (self->context) put_line(out, "const struct context *context = scan->context.values;");
    emit_comment_guards(out, self);
    if (needs_guard(self, "\n") || needs_guard(self, "\xef"))
        put_line(out, "if (tg_is_filler(at)) return tg_no_record(base);");
    if (self->header)
        put_line(out, "at = %s_header(scan, at, record);",
                 self->recalls_header && !self->has_marks ? "recall" : "read");
    put_line(out, "scan->body = at;");
    if (self->header) put_line(out, "if (!at) return tg_no_record(base);");
    emit_dispatch(out, self);
    put_line(out, "}\n");
}

void emit_value_readers(printer *out, const grammar *self) {
    emit_re2c_settings(out);
    EACH(time_format, each, self->times) {
        if (each->is_used) emit_time_reader(out, each, self->number_count <= MOST_INLINED_NUMBERS);
    }
    EACH(type, each, self->types) {
        if (each->token == each) emit_token(out, each);
    }
}

void emit_line_scanner(printer *out, const grammar *self) {
    emit_value_readers(out, self);
    if (self->comment_like) emit_measure(out, "comment_like", self->comment_like);
    if (self->label) emit_measure(out, "label", self->label);
    if (self->line_prefix) emit_measure(out, "prefix", self->line_prefix);
    if (self->header) emit_step_reader(out, self, NULL, "header", self->header);
    if (self->header && self->recalls_header) emit_header_recall(out, self);
    if (self->trailer) emit_step_reader(out, self, NULL, "trailer", self->trailer);
    EACH(record, each, self->records)
        emit_step_reader(out, self, each, arena_text(out->run, "record_%s", each->name),
                         each->head_is_keyword ? each->steps->next : each->steps);
    emit_read_line(out, self);
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out,
             "return tg_scan_lines(scan, records, capacity, sizeof(%s_record), %u, %d, read_line);",
             self->prefix, self->cut_size, self->has_indents);
    put_line(out, "}\n");
}

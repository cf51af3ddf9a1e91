/* What a parser for `dump --explain` has besides: see marks.h. For any other these emit nothing. */
#include "reader.h"

const char *open_mark(step_reader *self, char lead) {
    if (!self->grammar->has_marks) return NULL;
    const char *start = declare_local(self, "const char *", "start", "NULL");
    put_line(&self->body, "%s = %s;", start,
             lead == ' ' ? "tg_skip_blanks(at)"
             : lead      ? "at + 1"
                         : "at");
    return start;
}

/* A struct has the marks of its fields, unless it stands for one value. */
void close_mark(step_reader *self, const holder *within, const step *value, const char *start) {
    if (!start || within->label || (value->body && !value->type->result && !value->type->shown_as))
        return;
    const char *name = quoted_name_of(self, within, value);
    put_line(&self->body, "tg_mark(scan, %s%s, %s, at);", name,
             value->field->hidden && *name == '"' ? " \" (hidden)\"" : "", start);
}

void drop_marks_from(step_reader *self, const char *at) {
    if (self->grammar->has_marks) put_line(&self->body, "tg_unmark(scan, %s);", at);
}

const char *with_mark(const grammar *self, const field *marked, const char *call) {
    if (!self->has_marks || !marked) return call;
    return arena_text(self->run, "tg_mark(scan, \"%s\", at, %s)", marked->name, call);
}

static void emit_trial(printer *out, const grammar *self) {
    put_line(
        out,
        "static const char *try_record(tg_scan *scan, const char *at, tg_record *base, uint32_t kind) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    put_line(out, "if (!(scan->body = at = %s)) return NULL;",
             self->header ? "read_header(scan, at, record)" : "at");
    put_line(out, "switch (kind) {");
    EACH(const record, each, self->records) {
        put_line(out, "case %s:", each->kind);
        if (each->head_is_keyword) {
            const char *keyword = each->steps->text;
            put_line(out, "if (!(%s)) return tg_miss_literal(scan, at, NULL, %s);",
                     match_test(out->run, "at", keyword), c_string(out->run, keyword));
            put_line(out, "at += %zu;", strlen(keyword));
        }
        put_line(out, "return read_record_%s(scan, at, record);", each->name);
    }
    put_line(out, "default: return NULL;");
    put_line(out, "}");
    put_line(out, "}\n");
}

void emit_scan_with_marks(printer *out, const grammar *self) {
    if (!self->has_marks) return;
    bool has_trial = self->encoding == ENCODING_LINES || self->encoding == ENCODING_PAIRS;
    if (has_trial) emit_trial(out, self);
    put_line(out,
             "static size_t scan_with_marks(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out, "return tg_scan_with_marks(scan, records, scan_records, %s);",
             has_trial ? "try_record" : "NULL");
    put_line(out, "}\n");
}

/* The writer of JSON. It gives a record as one object, and a header as one member. */
#include "json.h"
#include "writer.h"

static void write_json_value(step_writer *self, write_holder within, const step *value) {
    printer *out = self->out;
    const type *held = single_type(value->field);
    step single = {.kind = STEP_VALUE, .field = value->field, .type = (type *)held};
    const char *code = kept_value(out->run, within, &single);
    json_form form = json_form_of(held);
    if (form == JSON_OBJECT) {
        put_line(out, "write_object_%s(out, &%s);", object_name(held), code);
    } else if (form == JSON_BOOL) {
        put_line(out, "tg_write_literal(out, %s ? \"true\" : \"false\");", code);
    } else if (form == JSON_TIME) {
        put_line(out, "tg_json_write_scaled(out, %s, %u);", code, held->time->decimals);
    } else {
        put_line(out, "start = out->size;");
        if (held->kind == TYPE_STRING) {
            put_line(out, "tg_write_text(out, %s);", code);
        } else {
            write_value(self, within, &single);
        }
        if (form == JSON_FLOAT)
            put_line(out, "if (!__builtin_isfinite(%s)) tg_json_quote(out, start);", code);
        if (form == JSON_STRING || form == JSON_SPELLED)
            put_line(out, "tg_json_quote(out, start);");
    }
}

static void write_member(step_writer *self, const step *key, const step *value) {
    printer *out = self->out;
    write_holder within = {"self->", NULL, NULL, "i"};
    const field *kept = value->field;
    put_line(out, "if (%s) {",
             kept->optional ? kept_member(out->run, within, kept, "has.") : "true");
    put_line(out, "tg_json_write_key(out, %s);", c_literal(out->run, key->text, strlen(key->text)));
    if (kept->type->element) {
        put_line(out, "tg_write_literal(out, \"[\");");
        put_line(out, "for (size_t i = 0; i < %s.count; i++) {",
                 kept_member(out->run, within, kept, ""));
        put_line(out, "if (i) tg_write_literal(out, \",\");");
    }
    write_json_value(self, within, value);
    if (kept->type->element) {
        put_line(out, "}");
        put_line(out, "tg_write_literal(out, \"]\");");
    }
    put_line(out, "}");
}

static void write_members(step_writer *self, const step *pairs, bool trailing) {
    EACH(const step, key, pairs->body) {
        if (key->field->trailing != trailing) continue;
        EACH(const step, value, key->body->kind == STEP_REPEAT ? key->body->body : key->body) {
            if (!value->next || value->next->field != value->field) write_member(self, key, value);
        }
    }
    if (!pairs->field || pairs->field->trailing != trailing) return;
    const char *others =
        kept_member(self->out->run, (write_holder){.path = "self->"}, pairs->field, "");
    put_line(self->out, "for (size_t i = 0; i < %s.count; i++) {", others);
    put_line(self->out, "tg_json_write_key(out, %s.items[i].key);", others);
    put_line(self->out, "tg_write_text(out, %s.items[i].value);", others);
    put_line(self->out, "}");
}

void emit_json_writer(printer *out, const grammar *self) {
    step_writer state = {out, self, NULL, 0};
    EACH(const type, each, self->types) {
        if (!is_json_object(each)) continue;
        put_line(out, "TG_WRITER void write_object_%s(tg_buffer *out, const %s *self) {",
                 object_name(each), each->c_type);
        put_line(out, "size_t start;");
        put_line(out, "tg_write_literal(out, \"{\");");
        write_members(&state, each->steps, false);
        put_line(out, "tg_write_literal(out, \"}\");");
        put_line(out, "}\n");
    }
    open_writer(out, self);
    put_line(out, "size_t start;");
    put_line(out, "if (!record->kind) {");
    put_line(out, "tg_write_text(out, record->as.Unknown.text);");
    put_line(out, "return;");
    put_line(out, "}");
    put_line(out, "const bool is_object = !json_syntax.is_header[record->kind];");
    put_line(out, "if (is_object) {");
    put_line(out, "tg_write_literal(out, \"{\");");
    write_members(&state, self->header, false);
    put_line(out, "}");
    EACH(const record, each, self->records) {
        put_line(out, "if (record->kind == %s) {", each->kind);
        put_line(out, "const %s *self = &record->as.%s;", each->c_type, each->member);
        write_members(&state, each->steps, false);
        put_line(out, "}");
    }
    put_line(out, "if (!is_object) return;");
    write_members(&state, self->header, true);
    put_line(out, "tg_write_literal(out, \"}\");");
    put_line(out, "}\n");
}

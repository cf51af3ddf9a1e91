/* The struct of the values that records set, and the code that sets and carries them. Its other
 * members begin with "tg_", as no field's C name does. */
#include "emit.h"

size_t emit_context(printer *out, const grammar *self) {
    size_t text_count = 0;
    put_line(out, "struct context {");
    if (self->encoding == ENCODING_TABLE) put_line(out, "tg_header_row tg_header;"), text_count++;
    if (self->declarer) put_line(out, "tg_kept_text tg_objections;"), text_count++;
    EACH(const field, each, self->context) {
        if (each->type->kind != TYPE_STRING) continue;
        put_line(out, "tg_kept_text %s;", each->c_name);
        text_count++;
    }
    EACH(const field, each, self->context) {
        if (each->type->kind != TYPE_STRING)
            put_line(out, "%s %s;", each->type->c_type, each->c_name);
    }
    put_line(out, "struct {");
    EACH(const field, each, self->context) put_line(out, "bool %s;", each->c_name);
    if (!self->context) put_line(out, "bool nothing;");
    put_line(out, "} has;");
    if (self->declarer) {
        put_line(out, "tg_declared_record tg_records[%zu];", self->record_count + 1);
        put_line(out, "uint16_t tg_kinds[TG_DECLARED_TAGS];");
    }
    put_line(out, "};\n");
    return text_count;
}

static const char *view_of(const field *value) {
    return value->type->kind == TYPE_STRING ? ".view" : "";
}

void emit_rate(printer *out, const field *time) {
    put_line(out, "%stg_rate_%s = context->%s%s;", time->common ? "record->" : "self->",
             time->c_name, time->rate->c_name, unwrap(time->rate->type));
}

void emit_carrying(printer *out, const field *fields) {
    EACH(const field, each, fields) {
        const char *name = each->c_name;
        if (each->rate) emit_rate(out, each);
        if (!each->carried) continue;
        if (each->variable)
            put_line(out, "%s %s; bool has_%s;", each->type->c_type, each->variable,
                     each->variable);
        put_line(out, "%s = context->%s%s, %s = context->has.%s;", own_value(out->run, each, ""),
                 name, view_of(each), own_value(out->run, each, "has."), name);
    }
}

void emit_late_miss(printer *out, const grammar *self, const char *name, const char *what) {
    put_line(out, "    return %s, \"%s\", \"%s\");",
             has_lines(self) ? "scan->miss.at = NULL, tg_miss_value(scan, at"
                             : "tg_binary_spoil(scan, start, at",
             name, what);
}

static void emit_recalling(printer *out, const grammar *self, const field *kept) {
    const field *id = kept->kept_per;
    const char *name = kept->c_name;
    put_line(out, "if (%s) {",
             id->optional ? arena_text(out->run, "self->has.%s", id->c_name) : "true");
    put_line(out, "if (!tg_recall_name(scan, %u, (uint32_t)self->%s%s, &self->%s, %s))",
             kept->name_table, id->c_name, unwrap(id->type), name,
             kept->optional ? arena_text(out->run, "self->has.%s", name) : "true");
    emit_late_miss(
        out, self, kept->name,
        arena_text(out->run, "a text, since no earlier record has one with this '%s',", id->name));
    if (kept->optional) put_line(out, "self->has.%s = true;", name);
    put_line(out, "}");
}

static void emit_clearing(printer *out, const field *value) {
    put_line(out, "TG_CLEAR(context->%s%s), context->has.%s = false;", value->c_name,
             view_of(value), value->c_name);
}

static void emit_forgetting(printer *out, const field *fields) {
    EACH(const field, each, fields) {
        if (each->sets || each->once) emit_clearing(out, each->linked);
    }
}

void emit_unsetting(printer *out, const grammar *self) {
    put_line(out, "static void unset_values(const tg_context *state, uint32_t kind) {");
    put_line(out, "struct context *context = state->values;");
    EACH(const file_kind, file, self->encoding == ENCODING_BINARY ? self->files : NULL) {
        put_line(out, "if (state->file == %u) {", file->index);
        EACH(const field, each, self->common) {
            if (each->sets && is_shared_in(file, each)) emit_clearing(out, each->linked);
        }
        put_line(out, "if (kind == TG_CHUNK_HEAD) {");
        emit_forgetting(out, file->chunk_fields);
        put_line(out, "}");
        put_line(out, "}");
    }
    EACH(const record, owner, self->records) {
        if (!owner->sets_context) continue;
        put_line(out, "if (kind == %s) {", owner->kind);
        emit_forgetting(out, owner->fields);
        put_line(out, "}");
    }
    put_line(out, "}\n");
}

void emit_setter(printer *out, const field *setter) {
    generation *run = out->run;
    const char *name = setter->linked->c_name;
    put_line(out, "%scontext->%s%s = %s, context->has.%s = true;",
             setter->optional
                 ? arena_text(run, "if (TG_LIKELY(%s)) ", own_value(run, setter, "has."))
                 : "",
             name, view_of(setter), own_value(run, setter, ""), name);
}

void emit_setting(printer *out, const grammar *self, const field *fields) {
    EACH(const field, each, fields) {
        if (each->kept_per) emit_recalling(out, self, each);
        if (each->point && !each->point->looks_up) emit_keeping(out, self, each);
    }
    EACH(const field, each, fields) {
        if (each->once) emit_clearing(out, each);
        if (each->sets) emit_setter(out, each);
    }
}

/* The struct of the values that records set, and the code that sets and carries them. Its other
 * members begin with "tg_", as no field's C name does. */
#include "emit.h"

size_t emit_context(printer *out, const grammar *self) {
    size_t text_count = 0;
    put_line(out, "struct context {");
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
        put_line(out, "tg_declared_tags tg_tags;");
    }
    put_line(out, "};\n");
    return text_count;
}

static const char *view_of(const field *value) {
    return value->type->kind == TYPE_STRING ? ".view" : "";
}

void emit_carrying(printer *out, const record *owner) {
    EACH(const field, each, owner->fields) {
        const char *name = each->c_name;
        if (!each->carried) continue;
        put_line(out, "self->%s = context->%s%s, self->has.%s = context->has.%s;", name, name,
                 view_of(each), name, name);
    }
}

void emit_setting(printer *out, const record *owner) {
    EACH(const field, each, owner->fields) {
        const char *name = each->c_name;
        if (!each->sets) continue;
        put_line(out, "%scontext->%s%s = self->%s, context->has.%s = true;",
                 each->optional ? arena_text(out->run, "if (self->has.%s) ", name) : "", name,
                 view_of(each), name, name);
    }
}

/* For each kind of id, the table of the records that define it. */
#include "emit.h"

static void emit_definers(printer *out, const grammar *self, const id_space *space) {
    put_line(out, "static const tg_definer %s_definers[] = {", space->c_name);
    EACH(const definer, each, space->definers) {
        const char *keys = c_string(out->run, *each->keys);
        for (unsigned i = 1; i < each->key_count; i++)
            keys = arena_text(out->run, "%s, %s", keys, c_string(out->run, each->keys[i]));
        put_line(out, "{&%s_format, %s, {%s}, %u, %s, %s},", self->prefix, each->record->kind, keys,
                 each->key_count, each->first_counts ? "true" : "false",
                 c_string_or_null(out->run, each->overrides));
    }
    put_line(out, "};");
}

static void emit_space_condition(printer *out, const grammar *self, const id_space *space) {
    put_line(out, "static bool %s_hold(const tg_record *base) {", space->c_name);
    put_line(out, "const %s_record *record = (const %s_record *)base;", self->prefix, self->prefix);
    put_line(out, "return %s;", space->condition);
    put_line(out, "}");
}

void emit_id_spaces(printer *out, const grammar *self) {
    EACH(const id_space, each, self->spaces) {
        const char *definers = each->original ? each->original->c_name : each->c_name;
        if (each->definers && !each->original) emit_definers(out, self, each);
        if (each->condition) emit_space_condition(out, self, each);
        put_line(out, "static const tg_ids %s = {", each->c_name);
        put_line(out, ".name = \"%s\",", each->type->name);
        put_line(out, ".scope = TG_SCOPE_%s,",
                 each->block      ? "BLOCK"
                 : each->per_file ? "FILE"
                                  : "RUN");
        if (each->block) put_line(out, ".block_kind = %s,", each->block->kind);
        if (each->definers)
            put_line(out, ".definers = %s_definers, .count = TG_COUNT(%s_definers),", definers,
                     definers);
        if (each->shown) put_line(out, ".shown = \"%s\",", each->shown);
        if (each->condition) put_line(out, ".holds = %s_hold,", each->c_name);
        if (each->otherwise) put_line(out, ".otherwise = &%s,", each->otherwise->c_name);
        put_line(out, "};");
    }
}

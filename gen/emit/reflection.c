/* The reflection tables. A type's table is emitted when a field first needs it. */
#include "emit.h"

typedef struct reflector {
    printer *out;
    unsigned type_count;
} reflector;

const char *c_type_kind(const type *reflected) {
    static const char *const names[] = {"TG_TYPE_UNSIGNED", "TG_TYPE_SIGNED", "TG_TYPE_HEX",
                                        "TG_TYPE_FLOAT",    "TG_TYPE_BOOL",   "TG_TYPE_ENUM",
                                        "TG_TYPE_STRING",   "TG_TYPE_LIST",   "TG_TYPE_STRUCT"};
    return names[reflected_kind(reflected)];
}

const char *c_meaning(tg_meaning meaning) {
    static const char *const names[] = {
        "TG_MEANS_ITSELF",   "TG_MEANS_BYTES",       "TG_MEANS_JSON",    "TG_MEANS_TIMESTAMP",
        "TG_MEANS_DATETIME", "TG_MEANS_TIME_OF_DAY", "TG_MEANS_DURATION"};
    return names[meaning];
}

static const char *table_of(reflector *self, type *reflected);

static const char *upper_case(generation *run, const char *text) {
    char *upper = arena_text(run, "%s", text);
    for (char *at = upper; *at; at++) *at = (char)(tg_is_letter(*at) ? *at & ~0x20 : *at);
    return upper;
}

/* `route` leads from `holder` to the field. Returns whether it has a row. */
static bool add_row(reflector *self, printer *rows, const field *each, const char *holder,
                    const char *route) {
    generation *run = rows->run;
    if (each->hidden) return false;
    put_line(
        rows, "{\"%s\", &%s, offsetof(%s, %s%s), %s, TG_ROLE_%s, %u, %s, %s, %s, %s, TG_ROLE_%s},",
        each->name, table_of(self, each->type), holder, route, each->c_name,
        each->optional ? arena_text(run, "offsetof(%s, %shas.%s)", holder, route, each->c_name)
                       : "0",
        each->role ? upper_case(run, each->role_name) : "NONE", each->per_second,
        each->ids ? arena_text(run, "&%s", each->ids->c_name) : "NULL",
        c_string_or_null(run, each->role_path), each->defines || each->describes ? "true" : "false",
        each->rate ? "true" : "false", each->path_role ? upper_case(run, each->path_role) : "NONE");
    return true;
}

static void emit_rows(printer *out, const char *name, const printer *rows) {
    put_line(out, "static const tg_field %s[] = {", name);
    put_text(out, rows->text);
    put_line(out, "};");
}

static const char *table_of(reflector *self, type *reflected) {
    /* Such a struct is nothing but that field. */
    if (reflected->shown_as) return table_of(self, reflected->shown_as->type);
    if (reflected->table) return reflected->table;
    printer *out = self->out;
    const char *name = arena_text(out->run, "type_%u", ++self->type_count), *parts = "";
    if (reflected->element) {
        put_line(
            out,
            "static const tg_type %s = {TG_TYPE_LIST, sizeof(tg_list), .element = &%s, .meaning = %s};",
            name, table_of(self, reflected->element), c_meaning(meaning_of(reflected)));
        return reflected->table = name;
    }
    if (reflected->fields) {
        printer rows = {out->run, .depth = 1};
        EACH(field, each, reflected->fields) add_row(self, &rows, each, reflected->c_type, "");
        emit_rows(out, arena_text(out->run, "%s_fields", name), &rows);
        parts =
            arena_text(out->run, ", .fields = %s_fields, .count = TG_COUNT(%s_fields)", name, name);
    } else if (reflected->kind == TYPE_ENUM) {
        put_line(out, "static const char *const %s_names[] = {", name);
        EACH(word, value, reflected->values)
            put_line(out, "[%d] = \"%s\",", (int)value->number, value->text);
        put_line(out, "};");
        parts =
            arena_text(out->run, ", .names = %s_names, .count = TG_COUNT(%s_names)", name, name);
    }
    if (meaning_of(reflected))
        parts = arena_text(out->run, ", .meaning = %s", c_meaning(meaning_of(reflected)));
    put_line(out, "static const tg_type %s = {%s, sizeof(%s), .name = \"%s\"%s};", name,
             c_type_kind(reflected), reflected->c_type, reflected->name, parts);
    return reflected->table = name;
}

/* Adds the record's row to `types`. */
static void reflect_record(reflector *self, const grammar *owner, const record *each,
                           printer *types) {
    generation *run = owner->run;
    const char *holder = arena_text(run, "%s_record", owner->prefix),
               *own = arena_text(run, "as.%s.", each->member);
    bool is_unknown = !each->declared;
    printer rows = {run, .depth = 1};
    size_t count = 0;
    field *common = each->is_header && owner->encoding == ENCODING_JSON ? NULL : owner->common;
    EACH(field, shared, common) {
        if (is_unknown ? shared->in_header : !shared->trailing && is_shared_in(each->file, shared))
            count += add_row(self, &rows, shared, holder, "");
    }
    EACH(field, mine, each->fields) count += add_row(self, &rows, mine, holder, own);
    EACH(field, shared, common) {
        if (shared->trailing && !is_unknown && is_shared_in(each->file, shared))
            count += add_row(self, &rows, shared, holder, "");
    }
    const char *name = arena_text(run, "fields_of_%s", each->name);
    if (count) emit_rows(self->out, name, &rows);
    put_line(types, "{\"%s\", %s, %s, %s, %zu, %zu, %s, %u},", each->name,
             c_string(run, each->keyword),
             each->example.data ? c_bytes(run, each->example) : "NULL", count ? name : "NULL",
             count, each->example.size, each->sets_context ? "true" : "false",
             is_unknown ? 0 : each->file->index);
}

void emit_reflection(printer *out, grammar *self) {
    emit_id_spaces(out, self);
    reflector state = {out, 0};
    printer types = {out->run, .depth = 1};
    type rest = {.name = "rest", TYPE_STRING, AS_REST, "tg_string"};
    field text = {.name = "text", "text", .type = &rest};
    EACH(field, shared, self->common) {
        if (shared->in_header && !strcmp(shared->name, "text")) text.name = "unknown_text";
    }
    reflect_record(&state, self,
                   &(record){.name = "Unknown", "Unknown", .keyword = "", .fields = &text}, &types);
    EACH(record, each, self->records) reflect_record(&state, self, each, &types);
    printer rows = {out->run, .depth = 1};
    EACH(field, each, self->context) add_row(&state, &rows, each, "struct context", "");
    if (self->context) emit_rows(out, "context_fields", &rows);
    put_line(out, "\nstatic const tg_record_type record_types[] = {");
    put_text(out, types.text);
    if (self->has_marks) put_line(out, "{\"refused\", \"\"},\n{\"skipped\", \"\"},");
    put_line(out, "};\n");
}

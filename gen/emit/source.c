/* The outline of the C source, and the descriptor that ties its parts together. */
#include "emit.h"

static const struct {
    const char *runtime;
    void (*emit_scanner)(printer *out, const grammar *self);
    void (*emit_writer)(printer *out, const grammar *self);
} encodings[] = {
    [ENCODING_LINES] = {"lines", emit_line_scanner, emit_step_writer},
    [ENCODING_PAIRS] = {"lines", emit_line_scanner, emit_step_writer},
    [ENCODING_CAPNP] = {"capnp", emit_capnp_scanner, emit_capnp_writer},
    [ENCODING_TABLE] = {"table", emit_table_scanner, emit_table_writer},
    [ENCODING_JSON] = {"json", emit_json_scanner, emit_json_writer},
    [ENCODING_BINARY] = {"binary", emit_binary_scanner, emit_step_writer},
};

void open_writer(printer *out, const grammar *self) {
    put_line(
        out,
        "static void write_any(tg_buffer *out, const tg_record *base, const tg_context *state) {");
    put_line(out, "const %s_record *record = (const %s_record *)base;", self->prefix, self->prefix);
    put_line(out, "const struct context *context = state->values;");
}

static bool is_serial(const grammar *self) {
    bool has_chunks = false;
    EACH(const file_kind, each, self->files) has_chunks |= each->chunking != NULL;
    return self->context || self->name_tables || self->point_tables || has_chunks;
}

static bool has_context(const grammar *self) {
    return is_serial(self) || self->declarer || self->encoding == ENCODING_TABLE;
}

static void emit_visit(printer *out, const grammar *self) {
    const char *prefix = self->prefix;
    put_line(out,
             "tg_status %s_visit(tg_reader *reader, const %s_visitor *visitor, void *context) {",
             prefix, prefix);
    put_line(out, "const tg_format *format = tg_reader_format(reader);");
    put_line(out, "if (format && format != &%s_format) return TG_MISUSE;", prefix);
    put_line(out, "for (const %s_record *record; (record = %s_next(reader));) {", prefix, prefix);
    put_line(out, "switch (record->kind) {");
    put_line(out, "case %s_kind_Unknown: TG_VISIT(on_Unknown, Unknown);", prefix);
    EACH(record, each, self->records)
        put_line(out, "case %s: TG_VISIT(on_%s, %s);", each->kind, each->name, each->member);
    put_line(out, "}");
    put_line(out,
             "if (visitor->otherwise && !visitor->otherwise(context, record)) return TG_STOPPED;");
    put_line(out, "}");
    put_line(out, "return tg_reader_status(reader);");
    put_line(out, "}\n");
}

static void emit_syntax(printer *out, const grammar *self) {
    generation *run = out->run;
    static const char *const other_keys[] = {"WARN", "SKIP", "ERROR"};
    put_line(out, ".syntax = {");
    put_line(out, ".comments = comments,");
    if (self->comment_like) put_line(out, ".measure_comment_like = measure_comment_like,");
    put_line(out, ".closed_records = closed_records,");
    put_line(out, ".comment_open = %s,", c_string_or_null(run, self->comment_open));
    put_line(out, ".comment_close = %s,", c_string_or_null(run, self->comment_close));
    if (self->label && has_lines(self)) put_line(out, ".measure_label = measure_label,");
    if (self->radix && has_lines(self)) put_line(out, ".radix = %s,", self->radix);
    if (self->line_prefix && has_lines(self)) put_line(out, ".measure_prefix = measure_prefix,");
    if (self->other_dialects) put_line(out, ".measure_dialect = measure_dialect,");
    if (self->encoding == ENCODING_TABLE) put_line(out, ".table = &table,");
    if (self->encoding == ENCODING_JSON) put_line(out, ".json = &json_syntax,");
    if (self->clock_offset) {
        put_line(out, ".clock_offset = (const char *const[]){");
        for (const word *start = self->clock_offset; start->next; start = start->next)
            put_line(out, "%s,", c_string(run, start->text));
        put_line(out, "NULL,");
        put_line(out, "},");
        put_line(out, ".clock_offset_unit = 1.0 / %u,", self->clock_offset_per_second);
    }
    put_line(out, ".marker = %s,", c_string_or_null(run, self->marker));
    put_line(out, ".cut_size = %u,", self->cut_size);
    put_line(out, ".cut_by = %s,", c_string_or_null(run, self->cut_by));
    put_line(out, ".has_header = %s,", self->header ? "true" : "false");
    put_line(out, ".skips_other_lines = %s,", self->skips_other_lines ? "true" : "false");
    put_line(out, ".free_blanks = %s,", self->free_blanks ? "true" : "false");
    put_line(out, ".separator = %s,", c_char(run, *self->separator));
    put_line(out, ".assign = %s,", c_char(run, *self->assign));
    put_line(out, ".escape = %s,", c_char(run, *self->escape));
    put_line(out, ".quote = %s,", c_char(run, *self->quote));
    put_line(out, ".other_keys = TG_OTHER_KEYS_%s,", other_keys[self->other_keys]);
    put_line(out, "},");
}

static void emit_engine(printer *out, const grammar *self, size_t kept_text_count) {
    if (self->context) emit_unsetting(out, self);
    put_line(out, "static const char *const comments[] = {");
    EACH(word, each, self->comments) put_line(out, "%s,", c_string(out->run, each->text));
    put_line(out, "NULL,");
    put_line(out, "};\n");
    put_line(out, "static const bool closed_records[TG_COUNT(record_types)] = {");
    put_line(out, "false,");
    EACH(record, each, self->records) {
        if (each->is_closed) put_line(out, "[%s] = true,", each->kind);
    }
    put_line(out, "};\n");
    put_line(out, "static const struct tg_engine engine = {");
    put_line(out, ".encoding = &tg_%s_encoding,",
             self->has_indents ? "indented" : encodings[self->encoding].runtime);
    put_line(out, ".scan = %s,", self->has_marks ? "scan_with_marks" : "scan_records");
    if (self->context) put_line(out, ".unset = unset_values,");
    if (can_be_written(self)) put_line(out, ".write = write_any,");
    put_line(out, ".check = check_records,");
    put_line(out, ".check_end_of_file = check_end_of_file,");
    put_line(out, ".rule_state_size = sizeof(struct rule_state),");
    put_line(out, ".id_table_count = %u,", self->table_count);
    bool needs_order = self->state_members || self->final_checks || self->stack_count;
    bool ids_need_order = false;
    put_line(out, ".spans_files = (const bool[]){");
    EACH(id_table, table, self->tables) {
        put_line(out, "%d,", !table->per_file);
        needs_order |= table->scope != NULL;
        ids_need_order |= !table->per_file && (table->scope || table->unique_rule != TG_NO_RULE ||
                                               (table->defined && table->defined->above));
    }
    put_line(out, "0,");
    put_line(out, "},");
    put_line(out, ".rules_need_order = %d,", needs_order);
    put_line(out, ".ids_need_order = %d,", ids_need_order);
    put_line(out, ".signature = %s,", c_string_or_null(out->run, self->signature));
    emit_syntax(out, self);
    if (has_context(self)) put_line(out, ".context_size = sizeof(struct context),");
    put_line(out, ".kept_text_count = %zu,", kept_text_count);
    if (self->context)
        put_line(
            out,
            ".context_fields = context_fields, .context_field_count = TG_COUNT(context_fields),");
    put_line(out, ".is_serial = %s,", is_serial(self) ? "true" : "false");
    if (self->name_tables || self->point_tables || self->accumulates)
        put_line(out, ".forbids_guesses = true,");
    put_line(out, ".header_count = %u,", self->header_count);
    put_line(out, ".point_table_count = %u,", self->point_table_count);
    put_line(out, ".stack_count = %u,", self->stack_count);
    put_line(out, ".files = file_kinds, .file_count = TG_COUNT(file_kinds),");
    if (self->events) put_line(out, ".events = events, .event_count = TG_COUNT(events),");
    put_line(out, "};\n");
}

static void emit_format(printer *out, const grammar *self) {
    generation *run = out->run;
    if (self->rule_count) put_line(out, "static const tg_rule rules[] = {");
    for (int i = 0; i < self->rule_count; i++) {
        const declaration *rule = self->rules[i];
        put_line(out, "{%s, %s, %s},", c_string(run, rule->name->text),
                 !strcmp(rule->target->text, "error") ? "TG_ERROR" : "TG_WARNING",
                 c_string(run, rule->keyword->text));
    }
    if (self->rule_count) put_line(out, "};\n");
    const char *ancestors = "NULL", *latest = NULL;
    EACH(declaration, each, self->declarations) {
        if (each->kind != DECLARE_FORMAT) continue;
        if (latest) ancestors = arena_text(run, "%s, %s", c_string(run, latest), ancestors);
        latest = each->name->text;
    }
    put_line(out, "static const char *const ancestors[] = {%s};\n", ancestors);
    put_line(out, "const tg_format %s_format = {", self->prefix);
    put_line(out, ".abi_version = %d,", TG_ABI_VERSION);
    put_line(out, ".name = \"%s\",", self->name);
    put_line(out, ".summary = %s,",
             c_string(run, arena_copy(run, self->doc, strcspn(self->doc, "\n"))));
    put_line(out, ".binary = %s,", has_lines(self) ? "false" : "true");
    put_line(out, ".record_size = sizeof(%s_record),", self->prefix);
    put_line(out, ".record_types = record_types,");
    put_line(out, ".record_type_count = TG_COUNT(record_types),");
    put_line(out, ".rules = %s,", self->rule_count ? "rules" : "NULL");
    put_line(out, ".rule_count = %d,", self->rule_count);
    put_line(out, ".engine = &engine,");
    put_line(out, ".ancestors = ancestors,");
    bool is_document = self->json.records_key || self->json.layouts == 1U << TG_IN_ARRAY;
    put_line(out, ".has_context = %s,",
             has_context(self) || self->header_count || is_document ? "true" : "false");
    put_line(out, "};");
}

static void emit_section(printer *out, const char *title) {
    put_line(out, "/* ---- %s ---- */\n", title);
}

void emit_source(printer *out, grammar *self) {
    put_line(
        out,
        "#if TG_ABI_VERSION != %d\n#error \"generate this file again with the installed tracegram-gen\"\n#endif\n",
        TG_ABI_VERSION);
    emit_section(out, "Reading");
    size_t kept_text_count = emit_context(out, self);
    encodings[self->encoding].emit_scanner(out, self);
    emit_scan_with_marks(out, self);
    if (self->other_dialects) emit_other_dialects(out, self);
    emit_visit(out, self);
    emit_section(out, "Writing");
    if (can_be_written(self)) encodings[self->encoding].emit_writer(out, self);
    emit_section(out, "Rules");
    emit_rules(out, self);
    emit_section(out, "Reflection");
    emit_reflection(out, self);
    emit_file_kinds(out, self);
    emit_events(out, self);
    emit_engine(out, self, kept_text_count);
    emit_format(out, self);
}

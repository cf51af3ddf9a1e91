/* The scanner of JSON: a loop over the members for each type, and one for all records.
 *
 * Shared members are read as they come. Before the first that is a record's own, the tag must be
 * known, and is looked for ahead if it has not come yet. */
#include "json.h"

typedef struct key_list {
    const char *name;
    word *keys; /* each with its `number` */
} key_list;

static unsigned number_of(generation *run, key_list *self, const char *text) {
    unsigned number = TG_JSON_FIRST_KEY;
    for (const word *each = self->keys; each; each = each->next, number++) {
        if (!strcmp(each->text, text)) return number;
    }
    word *added = NEW(run, word);
    *added = (word){.text = text, .number = number};
    list_append(&self->keys, added);
    return number;
}

static void add_keys(generation *run, key_list *self, const step *pairs) {
    EACH(const step, key, pairs->body) number_of(run, self, key->text);
}

static void emit_keys(printer *out, const key_list *self, unsigned *row_count) {
    unsigned count = 0;
    put_line(out, "static const tg_string names_%s[] = {", self->name);
    EACH(const word, each, self->keys) {
        put_line(out, "{%s, %zu},", c_string(out->run, each->text), strlen(each->text));
        count++;
    }
    put_line(out, "{NULL, 0},");
    put_line(out, "};");
    put_line(out, "static const tg_json_keys keys_%s = {names_%s, %u, %u};\n", self->name,
             self->name, count, *row_count);
    *row_count += TG_JSON_FIRST_KEY + count;
}

/* Each goes on with the next member. `seen` has a flag for each key. */
static void emit_cases(printer *out, const grammar *self, key_list *keys, const step *pairs) {
    EACH(const step, key, pairs->body) {
        if (key == self->json.tag) continue;
        unsigned number = number_of(out->run, keys, key->text);
        put_line(out, "case %u: { /* %s */", number, c_comment_text(out->run, key->text));
        emit_json_member(out, self, key);
        if (key->at_least_one) put_line(out, "seen[%u] = true;", number);
        put_line(out, "continue;");
        put_line(out, "}");
    }
}

static void emit_other_member(printer *out, const grammar *self, const key_list *keys,
                              const field *others) {
    const char *holder = others && others->common ? "record->" : "self->";
    if (others && others->optional) put_line(out, "%shas.%s = true;", holder, others->c_name);
    const char *call = arena_text(
        out->run,
        "tg_json_other(scan, at, member == TG_JSON_OTHER ? NULL : &names_%s[member - TG_JSON_FIRST_KEY], %s)",
        keys->name, others ? arena_text(out->run, "&%s%s", holder, others->c_name) : "NULL");
    put_line(out, "if (!(at = %s)) return NULL;", with_mark(self, others, call));
}

static void emit_required(printer *out, const grammar *self, key_list *keys, const step *pairs) {
    EACH(const step, key, pairs->body) {
        if (!key->at_least_one || key == self->json.tag) continue;
        put_line(out, "if (!seen[%u]) return tg_json_miss(scan, at - 1, %s, \"a member\");",
                 number_of(out->run, keys, key->text), c_string(out->run, key->text));
    }
}

static void open_loop(printer *out, const key_list *keys) {
    put_line(out, "bool seen[TG_JSON_FIRST_KEY + TG_COUNT(names_%s)] = {0};", keys->name);
    put_line(out, "uint64_t number;");
    put_line(out, "tg_string text;");
    put_line(out, "for (unsigned member = TG_JSON_CLOSE;;) {");
    put_line(out, "if (!(at = tg_json_next(scan, at, &keys_%s, &member))) return NULL;",
             keys->name);
    put_line(out, "if (member == TG_JSON_CLOSE) break;");
    put_line(out, "switch (member) {");
}

static void emit_object_reader(printer *out, const grammar *self, const type *object,
                               unsigned *row_count) {
    key_list keys = {object_name(object), NULL};
    add_keys(out->run, &keys, object->steps);
    emit_keys(out, &keys, row_count);
    put_line(
        out,
        "TG_OUTLINE const char *read_object_%s(tg_scan *scan, const char *at, %s *self, const char *field) {",
        keys.name, object->c_type);
    put_line(out, "if (*at != '{') return tg_json_miss(scan, at, field, \"an object\");");
    put_line(out, "TG_CLEAR(*self);");
    open_loop(out, &keys);
    emit_cases(out, self, &keys, object->steps);
    put_line(out, "default: break;");
    put_line(out, "}");
    emit_other_member(out, self, &keys, object->steps->field);
    put_line(out, "}");
    emit_required(out, self, &keys, object->steps);
    put_line(out, "return at;");
    put_line(out, "}\n");
}

static void emit_clearing_of_shared(printer *out, const grammar *self) {
    bool has_flags = false;
    EACH(const field, each, self->common) {
        put_line(out, "TG_CLEAR(record->%s);", each->c_name);
        has_flags |= each->optional;
    }
    if (has_flags) put_line(out, "TG_CLEAR(record->has);");
}

/* Returns false for an unknown tag. */
static void emit_choice_of_kind(printer *out, const grammar *self) {
    const record *rest = NULL;
    put_line(out, "TG_INLINE bool begin_kind(%s_record *record, tg_string tag) {", self->prefix);
    EACH(const record, each, self->records) {
        if (!each->is_header && !each->declared->keyword) rest = each;
        EACH(const word, tag, each->declared->keyword) {
            put_line(
                out,
                "if (tag.size == %zu && TG_SAME(tag.data, %s)) return TG_CLEAR(record->as.%s), record->kind = %s;",
                strlen(tag->text), c_string(out->run, tag->text), each->member, each->kind);
        }
    }
    if (rest) {
        put_line(out, "return TG_CLEAR(record->as.%s), record->kind = %s;", rest->member,
                 rest->kind);
    } else {
        put_line(out, "return false;");
    }
    put_line(out, "}\n");
}

static void emit_tag_case(printer *out, const grammar *self, key_list *keys) {
    const field *tag = self->json.tag->field;
    put_line(out, "case %u: {", number_of(out->run, keys, self->json.tag->text));
    put_line(out, "const char *value = at;");
    const char *call = arena_text(out->run, "tg_json_string(scan, at, &text, \"%s\")", tag->name);
    put_line(out, "if (!(at = %s)) return NULL;", with_mark(self, tag, call));
    put_line(out, "if (TG_LIKELY(!record->kind)) {");
    put_line(out, "record->%s = text;", tag->c_name);
    put_line(
        out,
        "if (!begin_kind(record, text)) return tg_json_miss(scan, value, NULL, tg_json_unknown_tag);");
    put_line(
        out,
        "} else if (text.size != record->%s.size || memcmp(text.data, record->%s.data, text.size)) {",
        tag->c_name, tag->c_name);
    put_line(out, "return tg_json_miss(scan, value, \"%s\", \"only one value\");", tag->name);
    put_line(out, "}");
    put_line(out, "continue;");
    put_line(out, "}");
}

static void emit_need_of_kind(printer *out, const grammar *self) {
    if (!self->json.tag) return;
    const char *tag = self->json.tag->field->c_name;
    put_line(out, "if (TG_UNLIKELY(!record->kind)) {");
    put_line(out, "const char *value = tg_json_find_tag(scan, start, &record->%s);", tag);
    put_line(out, "if (!value) return NULL;");
    put_line(
        out,
        "if (!begin_kind(record, record->%s)) return tg_json_miss(scan, value, NULL, tg_json_unknown_tag);",
        tag);
    put_line(out, "}");
}

static void emit_record_reader(printer *out, const grammar *self, key_list *keys) {
    put_line(out,
             "TG_INLINE const char *read_record(tg_scan *scan, const char *at, tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    put_line(out, "const char *const start = at;");
    emit_clearing_of_shared(out, self);
    put_line(out, self->json.tag ? "base->kind = 0;" : "begin_kind(record, (tg_string){0});");
    open_loop(out, keys);
    if (self->json.tag) emit_tag_case(out, self, keys);
    emit_cases(out, self, keys, self->header);
    put_line(out, "default: break;");
    put_line(out, "}");
    emit_need_of_kind(out, self);
    EACH(const record, each, self->records) {
        if (each->is_header || !each->fields) continue;
        put_line(out, "if (record->kind == %s) {", each->kind);
        put_line(out, "%s *self = &record->as.%s;", each->c_type, each->member);
        put_line(out, "switch (member) {");
        emit_cases(out, self, keys, each->steps);
        put_line(out, "default: break;");
        put_line(out, "}");
        if (each->steps->field) {
            emit_other_member(out, self, keys, each->steps->field);
            put_line(out, "continue;");
        }
        put_line(out, "}");
    }
    emit_other_member(out, self, keys, self->header->field);
    put_line(out, "}");
    emit_need_of_kind(out, self);
    emit_required(out, self, keys, self->header);
    put_line(out, "switch (record->kind) {");
    EACH(const record, each, self->records) {
        if (each->is_header) continue;
        put_line(out, "case %s:", each->kind);
        emit_required(out, self, keys, each->steps);
        put_line(out, "break;");
    }
    put_line(out, "default: break;");
    put_line(out, "}");
    put_line(out, "return at;");
    put_line(out, "}\n");
}

static void emit_header_reader(printer *out, const grammar *self, key_list *keys) {
    put_line(
        out,
        "static const char *read_header(tg_scan *scan, const char *at, unsigned member, tg_record *base) {");
    put_line(out, "%s_record *record = memset(base, 0, sizeof *record);", self->prefix);
    put_line(out, "uint64_t number;");
    put_line(out, "tg_string text;");
    EACH(const record, each, self->records) {
        if (!each->is_header) continue;
        put_line(out, "if (member == %u) {", number_of(out->run, keys, each->steps->body->text));
        put_line(out, "record->kind = %s;", each->kind);
        put_line(out, "%s *self = &record->as.%s;", each->c_type, each->member);
        emit_json_member(out, self, each->steps->body);
        put_line(out, "}");
    }
    put_line(out, "return at;");
    put_line(out, "}\n");
}

static void emit_description(printer *out, const grammar *self, key_list *keys,
                             unsigned row_count) {
    const json_plan *plan = &self->json;
    put_line(out, "static void keep_unknown(tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    emit_clearing_of_shared(out, self);
    put_line(out, "record->as.Unknown.text = base->raw;");
    put_line(out, "}\n");
    put_line(out, "static const tg_json_syntax json_syntax = {");
    put_line(out, ".layouts = %u,", plan->layouts);
    put_line(out, ".may_stay_open = %d,", plan->may_stay_open);
    if (plan->records_key)
        put_line(out, ".records_key = {%s, %zu},", c_string(out->run, plan->records_key),
                 strlen(plan->records_key));
    put_line(out, ".keys = &keys_of_records,");
    put_line(out, ".tag = %u,", plan->tag ? number_of(out->run, keys, plan->tag->text) : 0);
    put_line(out, ".header_keys = &keys_of_headers,");
    put_line(out, ".is_header = (const bool[]){");
    put_line(out, "false,");
    EACH(const record, each, self->records) put_line(out, each->is_header ? "true," : "false,");
    put_line(out, "},");
    put_line(out, ".read_header = read_header,");
    put_line(out, ".keep_unknown = keep_unknown,");
    put_line(out, ".row_count = %u,", row_count);
    put_line(out, "};\n");
}

void emit_json_scanner(printer *out, const grammar *self) {
    unsigned row_count = 0;
    emit_value_readers(out, self);
    EACH(const type, each, self->types) {
        if (is_json_object(each)) emit_object_reader(out, self, each, &row_count);
    }
    key_list keys = {"of_records", NULL}, header_keys = {"of_headers", NULL};
    add_keys(out->run, &keys, self->header);
    EACH(const record, each, self->records)
        add_keys(out->run, each->is_header ? &header_keys : &keys, each->steps);
    emit_keys(out, &keys, &row_count);
    emit_keys(out, &header_keys, &row_count);
    emit_choice_of_kind(out, self);
    emit_record_reader(out, self, &keys);
    emit_header_reader(out, self, &header_keys);
    emit_description(out, self, &keys, row_count);
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out, "return tg_json_scan(scan, records, capacity, sizeof(%s_record), read_record);",
             self->prefix);
    put_line(out, "}\n");
}

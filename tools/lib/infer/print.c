/* Writes a draft as a grammar, laid out as a person would. */
#include "infer.h"

#include "runtime/base/text.h"

enum { WIDTH = 100 };

/* The items of the grammar language, as text. */
typedef ARRAY(const char *) item_list;

const char *quoted(tg_string text) {
    tg_buffer escaped = new_buffer(), out = new_buffer();
    for (const char *at = text.data; at < text.data + text.size; at++) {
        if (*at == '"' || *at == '\\' || *at == '\t') tg_buffer_append(&escaped, "\\", 1);
        tg_buffer_append(&escaped, *at == '\t' ? "t" : at, 1);
    }
    tg_append_visible(&out, escaped.data, escaped.size);
    return format_text("\"%.*s\"", (int)out.size, out.size ? out.data : "");
}

/* ---- Fields ---- */

static const char *type_text(const draft *self, const value_kind *kind) {
    static const char *const names[] = {"i64",     "u64",  "hex0x",  "hex",        "f64",
                                        "boolean", NULL,   "quoted", "word",       "string",
                                        "text",    "rest", "json",   "other_pairs"};
    if (kind->type == VALUE_BOOLEAN && self->encoding == DRAFTS_JSON) return "bool";
    if (kind->type != VALUE_TIME) return names[kind->type];
    const char *spelling = kind->spelling;
    const char *type = strchr(spelling, 'z')      ? "timestamp"
                       : strpbrk(spelling, "FYy") ? "datetime"
                                                  : "time_of_day";
    bool is_iso =
        !strcmp(spelling, "%T") || !strcmp(spelling, "%F%t%T") || !strcmp(spelling, "%F%t%T%z");
    return is_iso ? type : format_text("%s as %s", type, quoted(string_of(spelling)));
}

/* `count` is the name of the field before. */
static const char *field_text(const draft *self, const part *field, const char *count) {
    static const char *const repeats[] = {"", "*", "+", "+ by \",\""};
    const value_kind *kind = &field->kind;
    bool has_own_key =
        self->encoding && field->text.size && !tg_same_string(field->text, string_of(field->name));
    const char *time = kind->type == VALUE_TIME
                           ? " @time"
                           : format_text(" @time(%s)", kind->unit ? kind->unit : "s");
    const char *text = format_text(
        "%s%s%s:%s%s%s", has_own_key ? format_text("%s ", quoted(field->text)) : "", field->name,
        field->is_optional ? "?" : "", type_text(self, kind),
        field->repeat == COUNTED_LIST ? format_text("[%s]", count) : repeats[field->repeat],
        field->is_time  ? time
        : field->is_tag ? " tag"
                        : "");
    return field->may_be_dash ? format_text("(%s | \"-\")", text) : text;
}

/* ---- Parts become items ---- */

static void append_to_last(item_list *items, const char *text) {
    if (items->count) ARRAY_END(*items)[-1] = format_text("%s%s", ARRAY_END(*items)[-1], text);
}

static part_list with_literals_merged(const part_list *parts) {
    part_list merged = {0};
    ARRAY_EACH(const part, each, *parts) {
        part *last = merged.count ? ARRAY_END(merged) - 1 : NULL;
        if (last && last->role == PART_LITERAL && each->role == PART_LITERAL) {
            last->text = string_of(format_text("%.*s%.*s", (int)last->text.size, last->text.data,
                                               (int)each->text.size, each->text.data));
        } else {
            ARRAY_PUSH(merged, *each);
        }
    }
    return merged;
}

static bool is_separator(const draft *self, const part *each) {
    if (each->role == PART_BLANKS) return self->separator == ' ';
    return each->role == PART_LITERAL &&
           tg_same_string(each->text, (tg_string){&self->separator, 1});
}

/* After a field, the separator of such a one is not written. */
static bool is_separated_field(const draft *self, const part *first, const part *end) {
    return end - first >= 2 && is_separator(self, first) && first[1].role == PART_FIELD;
}

/* A keyword counts as a field here. */
static item_list items_of(const draft *self, const part *each, const part *end, bool after_field) {
    item_list items = {0};
    const char *opening = "", *last_name = NULL;
    for (; each < end; each++) {
        const char *text = NULL;
        if (after_field && is_separated_field(self, each, end)) continue;
        if (each->role == PART_OPEN && after_field && is_separated_field(self, each + 1, end) &&
            each[3].role == PART_CLOSE && !each[2].may_be_dash) {
            part field = each[2];
            if (field.repeat == OPEN_LIST)
                field.repeat = ANY_LIST;
            else
                field.is_optional = true;
            text = field_text(self, &field, NULL);
            each += 3;
        } else if (each->role == PART_OPEN) {
            opening = format_text("%s(", opening);
            continue;
        } else if (each->role == PART_CLOSE) {
            append_to_last(&items, ")?");
            continue;
        } else if (each->role == PART_FIELD) {
            text = field_text(self, each, last_name);
            last_name = each->name;
        } else if (each->role == PART_LITERAL && !tg_same_string(each->text, string_of(" "))) {
            text = quoted(each->text);
        } else {
            text = each->role == PART_PADDING ? "(_)?" : "_";
        }
        ARRAY_PUSH(items, format_text("%s%s", opening, text));
        opening = "";
        after_field = each->role == PART_FIELD;
    }
    return items;
}

/* ---- Layout ---- */

static size_t line_size(const tg_buffer *out) {
    return (size_t)(out->data + out->size - 1 - (char *)memrchr(out->data, '\n', out->size));
}

static bool is_field_item(const char *item) {
    item += strspn(item, "(");
    return *item == '"' ? tg_is_word(item[strlen(item) - 1]) : tg_is_letter(*item);
}

/* Two blanks stand between two fields, and one beside a literal. */
static const char *gap_between(const char *left, const char *right) {
    return is_field_item(left) && is_field_item(right) ? "  " : " ";
}

static void put_items(tg_buffer *out, const item_list *items, size_t width) {
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i], *gap = i ? gap_between(items->items[i - 1], item) : "";
        bool fits = !i || line_size(out) + strlen(gap) + strlen(item) <= width;
        tg_buffer_printf(out, "%s%s", fits ? gap : "\n    ", item);
    }
}

/* On one line if that fits. Otherwise fields with keys get a line each. */
static void put_body(tg_buffer *out, const draft *self, const item_list *items) {
    size_t start = out->size;
    tg_buffer_append_text(out, items->count ? " { " : " {");
    put_items(out, items, SIZE_MAX);
    tg_buffer_append_text(out, items->count ? " }" : "}");
    if (line_size(out) <= WIDTH || !items->count) return;
    out->size = start;
    tg_buffer_append_text(out, " {\n    ");
    put_items(out, items, self->encoding ? 0 : WIDTH);
    tg_buffer_append_text(out, "\n}");
}

/* ---- Declarations ---- */

static void put_header(tg_buffer *out, const draft *self) {
    part_list parts = with_literals_merged(&self->header);
    ARRAY_PUSH(parts, (part){PART_FIELD, .name = ""}); /* it stands for FIELDS */
    item_list items = items_of(self, parts.items, ARRAY_END(parts), false);
    if (items.count) ARRAY_END(items)[-1] = "FIELDS;";
    tg_buffer_append_text(out, "line ");
    put_items(out, &items, WIDTH);
    tg_buffer_append_text(out, "\n");
}

/* The first literal stands before the braces if a separator or nothing follows it. Returns the
 * parts that are left. */
static const part *put_keyword(tg_buffer *out, const draft *self, part_list *parts) {
    part *first = parts->items;
    const part *end = ARRAY_END(*parts);
    tg_string keyword = first->text;
    if (keyword.size > WIDTH / 2 && !self->base.name) return NULL;
    if (first + 1 < end && first[1].role == PART_FIELD &&
        keyword.data[keyword.size - 1] == self->separator) {
        first->text = (tg_string){keyword.data + --keyword.size, 1};
    } else if (first + 1 == end || self->encoding || self->base.leading_parts ||
               is_separated_field(self, first + 1 + (first[1].role == PART_OPEN), end)) {
        first++;
    } else {
        return NULL;
    }
    tg_buffer_printf(out, " %s", quoted(keyword));
    return first;
}

/* The lines may all be alike, as rows of numbers are. Then `rest` is only a second branch. */
static void widen_to_any_line(item_list *items, const part_list *parts) {
    bool has_type = false, has_prose = false;
    ARRAY_EACH(const part, each, *parts) {
        if (each->role != PART_FIELD) continue;
        has_type |= each->kind.type < VALUE_WORD;
        has_prose |= each->is_prose || each->kind.type == VALUE_REST;
    }
    if (has_type && !has_prose) {
        items->items[0] = format_text("(%s", items->items[0]);
        append_to_last(items, " | other:rest)");
    } else {
        items->count = 0;
        ARRAY_PUSH(*items, "other:rest");
    }
}

static void put_record(tg_buffer *out, const draft *self, const draft_record *record) {
    part_list parts = with_literals_merged(&record->parts);
    if (record->takes_others)
        tg_buffer_printf(out, "\n/// Any other %s. Without this record, that is an error.",
                         self->encoding ? "tag" : "line");
    tg_buffer_printf(out, "\nrecord %s", record->name);
    const part *after_keyword =
        record->has_keyword && parts.count ? put_keyword(out, self, &parts) : NULL;
    /* Under a base's KEYWORD, a record with none would have its name for one. */
    if (!after_keyword && self->base.name) tg_buffer_append_text(out, " \"\"");
    item_list items = items_of(self, after_keyword ? after_keyword : parts.items, ARRAY_END(parts),
                               after_keyword);
    if (record->takes_others && !self->encoding) widen_to_any_line(&items, &parts);
    put_body(out, self, &items);
    if (record->example.size) tg_buffer_printf(out, "\n    example %s", quoted(record->example));
    tg_buffer_append_text(out, "\n");
}

tg_buffer print_draft(const draft *self) {
    static const char *const encodings[] = {"lines", "pairs", "table", "json"};
    tg_buffer out = new_buffer();
    tg_buffer_printf(&out, "/// Drafted from %s.\nformat %s", quoted(string_of(self->source)),
                     self->name);
    if (self->base.name) tg_buffer_printf(&out, " extends %s", self->base.name);
    tg_buffer_append_text(
        &out, self->encoding || self->settings.size || self->header.count ? ";\n\n" : ";\n");
    if (self->encoding) tg_buffer_printf(&out, "encoding %s;\n", encodings[self->encoding]);
    tg_buffer_append(&out, self->settings.data, self->settings.size);
    if (self->header.count) put_header(&out, self);
    ARRAY_EACH(const draft_record, each, self->records) put_record(&out, self, each);
    return out;
}

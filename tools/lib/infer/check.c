/* Compiles a draft as --grammar does, and reads the sample with it. */
#include "infer.h"

#include "gen/compile.h"
#include "tools/lib/run/formats.h"

enum { LONGEST_EXAMPLE = 1000 }; /* a string of a grammar has at most 1024 bytes */

/* It lasts to the job's end. */
static grammar *check_text(tg_string text) {
    generation *run = new_generation();
    return check_grammar(run, parse_declarations(run, "draft", text.data, text.size));
}

/* How many parts the items of `line` make in a sample, from after `mark` to FIELDS or the end. */
static size_t count_parts_after(const grammar *model, item_kind mark) {
    const item *each = model->line ? model->line->items : NULL;
    while (each && each->kind != mark) each = each->next;
    size_t count = 0;
    for (; each && each->next && each->next->kind != ITEM_FIELDS; each = each->next) {
        bool is_separated = *model->separator && each->kind > ITEM_BLANKS;
        if (each->next->kind == ITEM_LITERAL) count += each->next->size;
        if (each->next->kind == ITEM_BLANKS) count++;
        if (each->next->kind == ITEM_FIELD) count += 1U + is_separated;
    }
    return count;
}

base_grammar load_base(const char *name) {
    const grammar *model = check_text(string_of(format_text("format draft extends %s;", name)));
    if (model->encoding != ENCODING_LINES)
        job_fail("--extends takes a format with 'encoding lines', and %s has another", name);
    base_grammar self = {name, *model->separator, *model->example_header,
                         count_parts_after(model, ITEM_KEYWORD),
                         .trailing_parts = count_parts_after(model, ITEM_FIELDS)};
    EACH(const field, shared, model->common) ARRAY_PUSH(self.field_names, shared->name);
    EACH(const declaration, each, model->declarations) {
        if (each->kind > DECLARE_LINE && each->kind < DECLARE_RULE)
            ARRAY_PUSH(self.type_names, each->name->text);
    }
    return self;
}

grammar *check_draft(const draft *self) {
    tg_buffer text = print_draft(self);
    return check_text(bytes_in(&text));
}

/* A base's `example_header` stands for the line's own. A table's row is nothing without its header.
 */
static tg_string example_from(const draft *self, const sample *from, const tg_record *read) {
    if (self->encoding == DRAFTS_TABLE) return (tg_string){0};
    const char *line = from->text.data + read->offset, *end = line + read->raw.size;
    if (self->base.has_example_header) line = from->lines.items[read->line - 1];
    tg_string text = text_between(line, end);
    bool fits = text.size <= LONGEST_EXAMPLE && strcspn(line, "\r\n") >= text.size &&
                strlen(quoted(text)) <= LONGEST_EXAMPLE;
    return fits ? text : (tg_string){0};
}

/* `Other` may have a first branch with real fields. Its last field takes what that does not. */
static bool has_last_field(const tg_format *format, const tg_record *read) {
    const tg_record_type *kind = &format->record_types[read->kind];
    return tg_field_value(&kind->fields[kind->field_count - 1], read);
}

coverage try_draft(draft *self, const sample *from) {
    const tg_format *format = load_cached_parser(check_draft(self));
    size_t first_kind = format->record_type_count - self->records.count;
    coverage found = {0};
    tg_reader *reader = read_sample(from, format);
    for (const tg_record *each; (each = tg_reader_next(reader));) {
        found.unread += !each->kind;
        if (each->kind < first_kind) continue;
        draft_record *own = &self->records.items[each->kind - first_kind];
        if (own->takes_others && has_last_field(format, each))
            found.as_other++;
        else
            found.read++;
        if (!own->example.size) own->example = example_from(self, from, each);
    }
    if (tg_reader_status(reader) == TG_NO_MEMORY) out_of_memory();
    tg_counts counts = tg_reader_counts(reader);
    found.unread += counts.errors + counts.skipped_lines;
    return found;
}

/* --explain: each record's bytes with its fields marked, under the text or beside a hex dump. The
 * format must be one with marks. */
#include "runtime/base/text.h"
#include "values.h"
#include "write.h"

#include <inttypes.h>
#include <locale.h>
#include <tracegram/internal/marks.h>
#include <wchar.h>

enum { WIDEST_TEXT = 100, WIDEST_VALUE = 60, BYTES_IN_ROW = 16, INDENT = 4 };

/* One reading of a record, while it is printed. */
typedef struct sheet {
    tg_buffer *out;
    const tg_record *record;
    tg_reading reading; /* what is left of it */
    field_list fields;
    bool *is_shown; /* by field */
    locale_t utf8;
} sheet;

typedef struct explain_state {
    op_state state;
    ARRAY(bool) is_shown;
    locale_t utf8; /* may be none */
} explain_state;

static void append_short_value(tg_buffer *out, const tg_type *type, const void *value) {
    size_t limit = out->size + WIDEST_VALUE;
    text_append_value(out, type, value);
    if (out->size <= limit) return;
    while ((out->data[limit] & 0xc0) == 0x80) limit--;
    out->size = limit;
    tg_buffer_append_text(out, "...");
}

/* Only the first of a field's marks has its value. */
static void append_label(sheet *self, const char *name) {
    tg_buffer_append_text(self->out, name);
    for (size_t i = 0; i < self->fields.count; i++) {
        const tg_field *field = &self->fields.items[i];
        if (self->is_shown[i] || strcmp(field->name, name) != 0) continue;
        self->is_shown[i] = true;
        const void *value = tg_field_value(field, self->record);
        tg_buffer_append_text(self->out, value ? " = " : " (absent)");
        if (value) append_short_value(self->out, field->type, value);
    }
    tg_buffer_append_text(self->out, "\n");
}

static void append_failure(sheet *self, size_t column) {
    tg_buffer_printf(self->out, "%*s! ", (int)column, "");
    tg_append_visible(self->out, self->reading.why, strlen(self->reading.why));
    tg_buffer_append_text(self->out, "\n");
    self->reading.stop = NULL;
}

static void pass_marks_before(tg_reading *self, const char *at) {
    for (; self->count && self->marks->end <= at; self->count--) self->marks++;
}

/* ---- Text ---- */

/* As much of a line as is shown in one row, and the column of each of its bytes. */
typedef struct text_row {
    const char *start, *end;
    size_t columns[4 * WIDEST_TEXT + 1];
} text_row;

/* Returns its columns: a terminal gives two to a Chinese character, and none to an accent. */
static size_t append_character(sheet *self, const char *at, size_t size) {
    size_t count = tg_append_visible(self->out, at, size);
    if (size == 1 || count > 1) return count;
    locale_t before = uselocale(self->utf8);
    wchar_t code;
    int width = mbrtowc(&code, at, size, &(mbstate_t){0}) == size ? wcwidth(code) : -1;
    uselocale(before);
    return width < 0 ? count : (size_t)width;
}

static void append_text_row(sheet *self, text_row *row, const char *limit) {
    tg_buffer *out = self->out;
    size_t width = 0;
    tg_buffer_printf(out, "%*s", INDENT, "");
    const char *at = row->start;
    while (at < limit && *at != '\n' && width < WIDEST_TEXT) {
        size_t size = tg_utf8_size(at, limit);
        if (!size) size = 1;
        if ((size_t)(at - row->start) + size >= TG_COUNT(row->columns)) break;
        for (size_t i = 0; i < size; i++) row->columns[(size_t)(at - row->start) + i] = width;
        bool is_blank = *at == '\t' || (*at == '\r' && at + 1 < limit && at[1] == '\n');
        width += append_character(self, is_blank ? " " : at, size);
        at += size;
    }
    row->columns[at - row->start] = width;
    row->end = at;
    tg_buffer_append_text(out, "\n");
}

static size_t column_of(const text_row *row, const char *at) {
    return INDENT +
           row->columns[at < row->start ? 0 : (at < row->end ? at : row->end) - row->start];
}

/* One row has all the marks of a field, such as a list's items. */
static void append_carets(sheet *self, const text_row *row, size_t first) {
    const tg_field_mark *marks = self->reading.marks;
    for (size_t i = 0; i < first; i++) {
        if (!strcmp(marks[i].field, marks[first].field)) return;
    }
    size_t column = 0;
    for (size_t i = first; i < self->reading.count && marks[i].start < row->end; i++) {
        if (strcmp(marks[i].field, marks[first].field) != 0) continue;
        size_t start = column_of(row, marks[i].start), end = column_of(row, marks[i].end);
        for (; column < end; column++) tg_buffer_append_text(self->out, column < start ? " " : "^");
    }
    tg_buffer_append_text(self->out, " ");
    append_label(self, marks[first].field);
}

static void append_text(sheet *self) {
    const char *end = self->record->raw.data + self->record->raw.size;
    tg_reading *reading = &self->reading;
    text_row row = {.start = self->record->raw.data};
    do {
        append_text_row(self, &row, end);
        const char *next = row.end + (row.end < end && *row.end == '\n');
        for (size_t i = 0; i < reading->count && reading->marks[i].start < row.end; i++)
            append_carets(self, &row, i);
        if (reading->stop && (reading->stop < next || next == end))
            append_failure(self, column_of(&row, reading->stop));
        pass_marks_before(reading, row.start = next);
    } while (row.start < end);
}

/* ---- Binary ---- */

/* Each field begins a row, and so does the place of a failure. */
static void append_hex(sheet *self) {
    const char *first = self->record->raw.data, *end = first + self->record->raw.size;
    tg_reading *reading = &self->reading;
    for (const char *at = first; at < end; pass_marks_before(reading, at)) {
        if (reading->stop == at) append_failure(self, INDENT);
        const tg_field_mark *mark = reading->count ? reading->marks : NULL;
        const char *name = mark && mark->start == at ? mark->field : NULL;
        const char *limit = !mark ? end : mark->start > at ? mark->start : mark->end;
        if (reading->stop && reading->stop < limit) limit = reading->stop;
        int size = limit - at < BYTES_IN_ROW ? (int)(limit - at) : BYTES_IN_ROW;
        tg_buffer_printf(self->out, "%8" PRIu64 " ", self->record->offset + (uint64_t)(at - first));
        for (int i = 0; i < size; i++) tg_buffer_printf(self->out, " %02x", (unsigned char)*at++);
        if (name) tg_buffer_printf(self->out, "%*s", 3 * (BYTES_IN_ROW - size) + 2, "");
        append_label(self, name ? name : "");
    }
    if (reading->stop) append_failure(self, INDENT);
}

/* ---- Records ---- */

/* Such as those that are computed or carried. */
static void append_unmarked_fields(sheet *self) {
    for (size_t i = 0; i < self->fields.count; i++) {
        const tg_field *field = &self->fields.items[i];
        if (self->is_shown[i] || !tg_field_value(field, self->record)) continue;
        tg_buffer_printf(self->out, "%*s", INDENT, "");
        append_label(self, field->name);
    }
}

static void explain_record(explain_state *self, const tg_format *format, const tg_record *record,
                           field_list fields) {
    const tg_explanation *found = *tg_explanation_of(format, record);
    const char *file = self->state.partition->name;
    tg_buffer *out = self->state.out;
    tg_append_visible(out, file, strlen(file));
    tg_buffer_printf(out, format->binary ? ": byte %" PRIu64 ": %s\n" : ":%" PRIu64 ": %s\n",
                     format->binary ? record->offset : record->line,
                     format->record_types[record->kind].name);
    for (self->is_shown.count = 0; self->is_shown.count < fields.count;)
        ARRAY_PUSH(self->is_shown, false);
    for (size_t i = 0; !i || i < found->count; i++) {
        sheet page = {out, record, found->readings[i], fields, self->is_shown.items, self->utf8};
        (format->binary ? append_hex : append_text)(&page);
        append_unmarked_fields(&page);
    }
}

static void flatten(op *self, schema *table, size_t kind, void *plan) {
    (void)self;
    *(field_list *)plan = fields_flatten(&table->format->record_types[kind]);
}

static void explain_rows(op_state *state, batch *rows) {
    explain_state *self = (explain_state *)state;
    if (!self->utf8) self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const field_list *fields = op_plans(state, rows);
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *row = batch_take(rows, &left);
        explain_record(self, rows->schema->format, row, fields[row->kind]);
    }
}

static void free_state(op_state *state) {
    explain_state *self = (explain_state *)state;
    release(self->is_shown.items);
    if (self->utf8) freelocale(self->utf8);
}

op *explain_writer(const char *path) {
    return op_new(sizeof(op), (op){.plan = flatten,
                                   .merge = free_state,
                                   explain_rows,
                                   .finish = finish_output,
                                   sizeof(field_list),
                                   sizeof(explain_state),
                                   .order = FILES_ONE_BY_ONE,
                                   .out = output_open(path)});
}

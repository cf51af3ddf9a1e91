/* FORMAT cali: a stream again, through the grammar's writer. A node is written when a row first
 * needs it, with its index in the tree as its id. */
#include "printer.h"

#include <stdio.h>

/* cali-query leaves out the built-in nodes before this one. */
enum { FIRST_WRITTEN_ID = CALI_BUILT_IN_IDS - 1 };

typedef struct stream_printer {
    tg_writer *writer;
    tg_id_map written;
    ARRAY(const cali_node *) waiting;
    ARRAY(caliper_id_Node) refs;
    ARRAY(caliper_id_Attribute) attributes;
    ARRAY(tg_string) values;
} stream_printer;

static void begin(cali_printer *self) {
    stream_printer *state = self->state = allocate(1, sizeof *state);
    state->writer =
        must(tg_writer_new(&caliper_format, &(tg_options){.allocator = runtime_allocator()}));
}

static void write_record(cali_printer *self, const caliper_record *record) {
    tg_status status =
        tg_writer_write(((stream_printer *)self->state)->writer, &record->base, &self->text);
    if (status == TG_NO_MEMORY) out_of_memory();
    if (status)
        job_report_at(TG_ERROR, NULL, 0,
                      "a record is left out: once written, it would not read back the same");
    cali_end_line(self, "");
}

/* Appends to `cell`, and returns the size. A double has six digits, as Caliper writes it, if those
 * read back as the same. */
static size_t add_text(cali_printer *self, const any_value *value) {
    size_t start = self->cell.size;
    if (value->type == CALI_DOUBLE) {
        double real = value->as.real, read;
        char text[CALI_VALUE_ROOM], *end = text + snprintf(text, sizeof text, "%g", real);
        if (tg_parse_f64(text, end, &read) != end || read != real) end = tg_print_f64(text, real);
        tg_buffer_append(&self->cell, text, (size_t)(end - text));
    } else {
        cali_append_value(&self->cell, value);
    }
    return self->cell.size - start;
}

static bool is_wanting(const stream_printer *self, const cali_node *node) {
    return node && node->id >= FIRST_WRITTEN_ID && !tg_id_map_get(&self->written, node->id);
}

static void write_node(cali_printer *self, const cali_node *node) {
    caliper_record record = {.kind = caliper_kind_Node};
    caliper_Node *fields = &record.as.Node;
    fields->id.value = node->id;
    fields->attr.value = node->pair.attribute->node->id;
    self->cell.size = 0;
    fields->data.size = add_text(self, &node->pair.value);
    fields->data.data = self->cell.data;
    fields->has.data = true;
    if ((fields->has.parent = node->parent)) fields->parent.value = node->parent->id;
    write_record(self, &record);
}

/* Its attribute goes first, and then its parent. */
static void require_node(cali_printer *self, const cali_node *wanted) {
    stream_printer *state = self->state;
    if (is_wanting(state, wanted)) ARRAY_PUSH(state->waiting, wanted);
    while (state->waiting.count) {
        const cali_node *node = state->waiting.items[state->waiting.count - 1];
        const cali_node *before = node->pair.attribute->node;
        if (!is_wanting(state, before)) before = node->parent;
        if (is_wanting(state, before)) {
            ARRAY_PUSH(state->waiting, before);
            continue;
        }
        write_node(self, node);
        *id_map_put(&state->written, node->id) = 1;
        state->waiting.count--;
    }
}

static void write_snapshot(cali_printer *self, const cali_entries *row, caliper_kind kind) {
    stream_printer *state = self->state;
    ARRAY_EACH(const cali_entry, entry, *row) {
        require_node(self, entry->node ? entry->node : entry->pair.attribute->node);
    }
    state->refs.count = state->attributes.count = state->values.count = self->cell.size = 0;
    ARRAY_EACH(const cali_entry, entry, *row) {
        if (entry->node) {
            ARRAY_PUSH(state->refs, (caliper_id_Node){entry->node->id});
        } else {
            ARRAY_PUSH(state->attributes, (caliper_id_Attribute){entry->pair.attribute->node->id});
            ARRAY_PUSH(state->values, (tg_string){.size = add_text(self, &entry->pair.value)});
        }
    }
    const char *text = self->cell.size ? self->cell.data : "";
    for (size_t i = 0; i < state->values.count; text += state->values.items[i++].size)
        state->values.items[i].data = text;
    caliper_record record = {.kind = kind};
    record.as.Ctx = (caliper_Ctx){
        {state->refs.items, state->refs.count},
        {state->attributes.items, state->attributes.count},
        {state->values.items, state->values.count},
        {state->refs.count > 0, state->attributes.count > 0, state->values.count > 0}};
    write_record(self, &record);
}

static void print_row(cali_printer *self, const cali_entries *row) {
    write_snapshot(self, row, caliper_kind_Ctx);
}

static void finish(cali_printer *self) {
    write_snapshot(self, self->globals, caliper_kind_Globals);
}

const cali_style cali_stream_style = {begin, print_row, finish};

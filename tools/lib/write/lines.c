/* --to text and --to jsonl: a line for each record. They differ only in punctuation. */
#include "json.h"
#include "plan.h"
#include "runtime/base/text.h"
#include "tools/lib/run/output.h"
#include "values.h"
#include "writers.h"

typedef struct line_style {
    const char *opening, *before_name, *after_name, *ending;
    const value_style *values;
    value_printer *print_value;
} line_style;

static const line_style text_style = {"", "", "", "\n", &text_values, text_append_value};
static const line_style json_style = {"{",   "\"record\":\"", "\"",
                                      "}\n", &json_values,    json_append_value};

typedef struct line_writer {
    const line_style *style;
    output *out;
    bool names_files;
} line_writer;

typedef struct line_file {
    tg_buffer held, prefix;
} line_file;

static void plan_field(plan *self, const value_style *style, const tg_field *field, uint32_t base,
                       bool is_first) {
    const tg_type *type = field->type;
    size_t test_step = plan_if(self, field->has_offset ? base + field->has_offset : 0);
    if (!is_first) plan_text(self, style->separator);
    plan_text(self, style->before_key);
    tg_buffer key = new_buffer();
    json_append_escaped(&key, string_of(field->name));
    tg_buffer_append(&key, "", 1);
    plan_text(self, key.data);
    tg_buffer_free(&key);
    plan_text(self, style->after_key);
    /* Where the first member may be absent, the separators are not known ahead. */
    if (type->kind == TG_TYPE_STRUCT && type->count && !type->fields[0].has_offset) {
        plan_text(self, "{");
        for (size_t i = 0; i < type->count; i++) {
            plan_field(self, style, &type->fields[i], base + field->offset, i == 0);
        }
        plan_text(self, "}");
    } else {
        plan_value(self, type, base + field->offset);
    }
    plan_end_if(self, test_step);
}

static void *plan_lines(void *context, const row_types *chosen) {
    const line_style *style = ((line_writer *)context)->style;
    plan *plans = allocate(chosen->count, sizeof *plans);
    for (size_t kind = 0; kind < chosen->count; kind++) {
        const tg_record_type *type = &chosen->types[kind];
        plan *line = &plans[kind];
        *line = (plan){.print_other = style->print_value, .as_json = style->values->quotes_words};
        plan_text(line, style->opening);
        if (type->name) {
            plan_text(line, style->before_name);
            plan_text(line, type->name);
            plan_text(line, style->after_name);
        }
        for (size_t i = 0; i < type->field_count; i++) {
            plan_field(line, style->values, &type->fields[i], 0, !i && !type->name);
        }
        plan_text(line, style->ending);
        plan_finish(line);
    }
    return plans;
}

static void begin_file(row_source *file) {
    line_file *state = file->state = allocate(1, sizeof *state);
    state->held = state->prefix = new_buffer();
    if (!((line_writer *)file->context)->names_files) return;
    tg_append_visible(&state->prefix, file->name, strlen(file->name));
    tg_buffer_append_text(&state->prefix, ": ");
}

static void print_lines(row_source *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)worker;
    const tg_buffer *prefix = &((line_file *)file->state)->prefix;
    if (!prefix->size) {
        plans_print(file->rows->prepared, records, out);
        return;
    }
    for (uint64_t left = records->chosen; left;) {
        const tg_record *record = batch_take(records, &left);
        tg_buffer_append(out, prefix->data, prefix->size);
        plan_print((const plan *)file->rows->prepared + record->kind, record, out);
    }
}

static void put_lines(row_source *file, const char *data, size_t size) {
    line_file *state = file->state;
    output_write_ordered(((line_writer *)file->context)->out, &state->held, data, size);
}

static void end_file(row_source *file) {
    line_file *state = file->state;
    output_end_task(((line_writer *)file->context)->out, &state->held);
    tg_buffer_free(&state->prefix);
    release(state);
}

static sink line_sink(line_writer settings) {
    line_writer *self = allocate(1, sizeof *self);
    *self = settings;
    return (sink){FILES_IN_TURN, plan_lines, begin_file,   print_lines,
                  put_lines,     end_file,   plans_forget, .context = self};
}

sink text_sink(output *out, bool names_files) {
    return line_sink((line_writer){&text_style, out, names_files});
}

sink jsonl_sink(output *out) {
    return line_sink((line_writer){&json_style, .out = out});
}

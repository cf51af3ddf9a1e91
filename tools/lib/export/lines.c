/* --to text and --to jsonl: a line for each record. They differ only in punctuation. */
#include "json.h"
#include "output.h"
#include "plan.h"
#include "runtime/base/text.h"
#include "values.h"
#include "writers.h"

typedef struct line_style {
    const char *before_name, *after_name, *ending;
    const value_style *values;
    value_printer *print_value;
} line_style;

static const line_style text_style = {"", "", "\n", &text_values, text_append_value};
static const line_style json_style = {"{\"record\":\"", "\"", "}\n", &json_values,
                                      json_append_value};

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
    size_t condition = plan_if(self, field->has_offset ? base + field->has_offset : 0);
    if (!is_first) plan_text(self, style->separator);
    plan_text(self, style->before_key);
    plan_text(self, field->name);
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
    plan_end_if(self, condition);
}

static void *plan_lines(void *context, const selection *chosen) {
    const line_style *style = ((line_writer *)context)->style;
    plan *plans = allocate(chosen->format->record_type_count, sizeof *plans);
    for (size_t kind = 0; kind < chosen->format->record_type_count; kind++) {
        const tg_record_type *type = &chosen->types[kind];
        plan *line = &plans[kind];
        *line = (plan){.print_other = style->print_value, .as_json = style->values->quotes_words};
        plan_text(line, style->before_name);
        plan_text(line, type->name);
        plan_text(line, style->after_name);
        for (size_t i = 0; i < type->field_count; i++) {
            plan_field(line, style->values, &type->fields[i], 0, false);
        }
        plan_text(line, style->ending);
        plan_finish(line);
    }
    return plans;
}

static void begin_file(query_file *file) {
    line_file *state = file->state = allocate(1, sizeof *state);
    state->held = state->prefix = new_buffer();
    if (!((line_writer *)file->context)->names_files) return;
    tg_append_visible(&state->prefix, file->name, strlen(file->name));
    tg_buffer_append_text(&state->prefix, ": ");
}

static void print_lines(query_file *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)worker;
    const tg_buffer *prefix = &((line_file *)file->state)->prefix;
    if (!prefix->size) {
        plans_print(file->selection->prepared, records, out);
        return;
    }
    batch one = *records;
    for (uint64_t left = records->chosen; left;) {
        one.chosen = 1ULL << batch_take_index(&left);
        tg_buffer_append(out, prefix->data, prefix->size);
        plans_print(file->selection->prepared, &one, out);
    }
}

static void put_lines(query_file *file, const char *data, size_t size) {
    line_file *state = file->state;
    output_write_in_turn(((line_writer *)file->context)->out, &state->held, data, size);
}

static void end_file(query_file *file) {
    line_file *state = file->state;
    output_end_task(((line_writer *)file->context)->out, &state->held);
    tg_buffer_free(&state->prefix);
    release(state);
}

static void write_lines(query *source, const char *path, line_writer self) {
    static const sink lines = {FILES_IN_TURN, plan_lines, begin_file,
                               print_lines,   put_lines,  end_file};
    self.out = output_open(path);
    query_run(source, &lines, &self);
    output_finish(self.out);
}

void write_text(query *source, const char *path) {
    write_lines(source, path, (line_writer){&text_style, .names_files = source->paths.count > 1});
}

void write_jsonl(query *source, const char *path) {
    write_lines(source, path, (line_writer){.style = &json_style});
}

/* --to text and --to jsonl: a line for each row. They differ only in punctuation. */
#include "plan.h"
#include "runtime/base/text.h"
#include "values.h"
#include "write.h"

typedef struct line_style {
    const char *opening, *before_name, *after_name, *ending;
    const value_style *values;
    value_printer *print_value;
} line_style;

static const line_style text_style = {"", "", "", "\n", &text_values, text_append_value};
static const line_style json_style = {"{",   "\"record\":\"", "\"",
                                      "}\n", &json_values,    json_append_value};

typedef struct line_writer {
    op op;
    const line_style *style;
    bool names_files;
} line_writer;

typedef struct line_state {
    op_state state;
    tg_buffer prefix;
} line_state;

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

static void plan_line(op *self, schema *table, size_t kind, void *room) {
    const line_style *style = ((line_writer *)self)->style;
    const tg_record_type *type = &table->types.items[kind].shown;
    plan *line = room;
    *line = (plan){.print_other = style->print_value, .quotes_words = style->values->quotes_words};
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
    plan_finish(line, table);
}

static void make_prefix(op_state *state) {
    tg_buffer *prefix = &((line_state *)state)->prefix;
    *prefix = new_buffer();
    if (!((line_writer *)state->op)->names_files) return;
    tg_append_visible(prefix, state->partition->name, strlen(state->partition->name));
    tg_buffer_append_text(prefix, ": ");
    tg_buffer_reserve(prefix, TG_PADDING);
}

static void free_prefix(op_state *state) {
    tg_buffer_free(&((line_state *)state)->prefix);
}

static void print_lines(op_state *state, batch *rows) {
    plans_print(op_plans(state, rows), bytes_in(&((line_state *)state)->prefix), rows, state->out);
}

static op *new_writer(const char *path, const line_style *style, bool names_files) {
    line_writer *self = op_new(sizeof *self, (op){.plan = plan_line,
                                                  .begin = make_prefix,
                                                  free_prefix,
                                                  print_lines,
                                                  .finish = finish_output,
                                                  sizeof(plan),
                                                  sizeof(line_state),
                                                  .order = FILES_WITH_ORDERED_OUTPUT,
                                                  .out = output_open(path)});
    self->style = style;
    self->names_files = names_files;
    return &self->op;
}

op *text_writer(const char *path, bool names_files) {
    return new_writer(path, &text_style, names_files);
}

op *jsonl_writer(const char *path) {
    return new_writer(path, &json_style, false);
}

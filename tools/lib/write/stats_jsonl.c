/* `stats --to jsonl`: an operator before the usual writer. It nests the keys and the figures of
 * each row, and ends each table with a row that sums it up. */
#include "tools/lib/ops/group.h"
#include "write.h"

typedef struct summary_row {
    tg_record base;
    uint64_t files, records, bytes;
    double first_s, last_s, span_s;
    bool has_times;
} summary_row;

enum { SUMMARY_KIND = 1 };

/* Offsets within it stay those of the row. */
static tg_field struct_of(schema *table, const char *name, const tg_field *fields, size_t count) {
    tg_type *type = schema_allocate(table, 1, sizeof *type);
    *type = (tg_type){TG_TYPE_STRUCT, .fields = fields, .count = count};
    return (tg_field){name, .type = type};
}

static tg_field nest_measures(schema *table, const grouping *groups) {
    tg_field *members = schema_allocate(table, groups->measures.count, sizeof *members);
    for (size_t i = 0; i < groups->measures.count; i++) {
        members[i] = struct_of(table, groups->measures.items[i].name, figure_fields, FIGURE_FIELDS);
        members[i].offset = offset_of_figures(groups, i);
        members[i].has_offset = members[i].offset + offsetof(figures, is_present);
    }
    return struct_of(table, "fields", members, groups->measures.count);
}

/* An enum of the rows' kinds, which all have one name, takes no room in them. */
static tg_field format_field(schema *table) {
    const char **names = schema_allocate(table, SUMMARY_KIND + 1, sizeof *names);
    names[0] = names[SUMMARY_KIND] = table->format_name;
    table->kind_type =
        (tg_type){TG_TYPE_ENUM, sizeof(uint32_t), .names = names, .count = SUMMARY_KIND + 1};
    return (tg_field){"format", &table->kind_type, .offset = offsetof(tg_record, kind)};
}

static schema *nest(op *self, schema *table) {
    (void)self;
    const grouping *groups = table->details;
    field_list row = {0}, summary = {0};
    ARRAY_PUSH(row, groups->is_by_type
                        ? *table->keys.items
                        : struct_of(table, "by", table->keys.items, table->keys.count));
    ARRAY_PUSH(row, format_field(table));
    for (size_t i = 0; i < COUNT_FIELDS; i++) ARRAY_PUSH(row, count_fields[i]);
    if (groups->has_fields) ARRAY_PUSH(row, nest_measures(table, groups));
    table->types.items->shown = (tg_record_type){.fields = row.items, .field_count = row.count};

#define ADD(name, type, has)                                                                       \
    ARRAY_PUSH(summary, (tg_field){#name, &basic_types[type], offsetof(summary_row, name),         \
                                   .has_offset = (has)})
    ARRAY_PUSH(summary, row.items[1]);
    ADD(files, TYPE_U64, 0);
    ADD(records, TYPE_U64, 0);
    ADD(bytes, TYPE_U64, 0);
    ADD(first_s, TYPE_F64, offsetof(summary_row, has_times));
    ADD(last_s, TYPE_F64, offsetof(summary_row, has_times));
    ADD(span_s, TYPE_F64, offsetof(summary_row, has_times));
    schema_add_type(table, (tg_record_type){.fields = summary.items, .field_count = summary.count});
    return table;
}

static void pass_rows(op_state *state, batch *rows) {
    op_pass(state, rows);
}

static void pass_summary(op_state *state) {
    const schema *table = state->partition->table;
    const grouping *groups = table->details;
    const number_summary *times = &groups->times;
    const summary_row row = {{.kind = SUMMARY_KIND},
                             groups->files,
                             groups->records,
                             groups->bytes,
                             seconds_of(times->min, 1),
                             seconds_of(times->max, 1),
                             seconds_of(times->max - times->min, 1),
                             times->integers != 0};
    op_pass(state, &(batch){table, &(const tg_record *){&row.base}, 1, .chosen = 1});
}

op *stats_jsonl_writer(const char *path) {
    return ops_append(op_new(sizeof(op), (op){nest, .merge = pass_summary, pass_rows}),
                      jsonl_writer(path));
}

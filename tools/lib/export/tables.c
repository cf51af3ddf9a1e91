/* --to csv: one table, or a directory with a table for each record type. */
#include "csv.h"
#include "json.h"
#include "names.h"
#include "pieces.h"
#include "plan.h"
#include "tools/lib/context/job.h"
#include "values.h"
#include "writers.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WORTH_WRITING = 16 << 10 };

typedef ARRAY(char *) name_list;

typedef struct table {
    output *out; /* NULL until there is a row */
    tg_buffer rows;
} table;

typedef struct csv_writer {
    query *source;
    const char *directory; /* NULL for one table */
    name_list columns;     /* of the one table */
    output *out;
    table *tables; /* in a directory, for each kind */
    name_set file_names;
} csv_writer;

/* ---- Rows ---- */

static void append_cell(tg_buffer *out, const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_STRING) {
        csv_append_text(out, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_LIST) {
        tg_buffer json = new_buffer();
        json_append_value(&json, type, value);
        csv_append_text(out, (tg_string){json.data, json.size});
        tg_buffer_free(&json);
    } else {
        text_append_value(out, type, value);
    }
}

/* Adds those of the type's fields that the list lacks: all, or the ones within `outer`. */
static void add_columns(name_list *self, const tg_record_type *type, const char *outer) {
    field_list fields = fields_flatten(type);
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = fields.items[i].name;
        bool is_wanted = !outer || field_is_within(name, outer);
        for (size_t j = 0; j < self->count && is_wanted; j++)
            is_wanted = strcmp(self->items[j], name) != 0;
        if (is_wanted) ARRAY_PUSH(*self, copy_text(name, strlen(name)));
    }
    fields_free(&fields);
}

static void append_header(tg_buffer *out, const name_list *columns) {
    tg_buffer_append_text(out, "record");
    for (size_t i = 0; i < columns->count; i++) tg_buffer_printf(out, ",%s", columns->items[i]);
    tg_buffer_append_text(out, "\r\n");
}

static plan plan_row(const tg_record_type *type, const name_list *columns) {
    plan row = {.print_other = append_cell};
    plan_text(&row, type->name);
    for (size_t i = 0; i < columns->count; i++) {
        tg_string name = {columns->items[i], strlen(columns->items[i])};
        tg_field field;
        plan_text(&row, ",");
        if (!fields_find(type, name, &field) || field.type->kind == TG_TYPE_STRUCT) continue;
        size_t condition = plan_if(&row, field.has_offset);
        plan_value(&row, field.type, field.offset);
        plan_end_if(&row, condition);
    }
    plan_text(&row, "\r\n");
    plan_finish(&row);
    return row;
}

static void *plan_rows(void *context, const selection *chosen) {
    const csv_writer *self = context;
    plan *plans = allocate(chosen->format->record_type_count, sizeof *plans);
    for (size_t kind = 0; kind < chosen->format->record_type_count; kind++) {
        name_list own = {0};
        if (self->directory) add_columns(&own, &chosen->types[kind], NULL);
        plans[kind] = plan_row(&chosen->types[kind], self->directory ? &own : &self->columns);
    }
    return plans;
}

/* ---- One table ---- */

static void print_rows(query_file *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)worker;
    plans_print(file->selection->prepared, records, out);
}

static void put_rows(query_file *file, const char *data, size_t size) {
    output_write(((csv_writer *)file->context)->out, data, size);
}

static void write_table(csv_writer *self, const selection *chosen, const char *path) {
    static const sink one_table = {FILES_ONE_BY_ONE, plan_rows, .map = print_rows,
                                   .consume = put_rows};
    const filter_names *fields = &self->source->filters.fields;
    for (size_t i = 0; i < fields->count || i == 0; i++) {
        for (size_t kind = 0; kind < chosen->format->record_type_count; kind++) {
            if (!selection_may_choose(chosen, kind)) continue;
            add_columns(&self->columns, &chosen->types[kind],
                        fields->count ? fields->items[i].name : NULL);
        }
    }
    self->out = output_open(path);
    tg_buffer header = new_buffer();
    append_header(&header, &self->columns);
    output_drain(self->out, &header);
    tg_buffer_free(&header);
    query_run(self->source, &one_table, self);
    output_finish(self->out);
}

/* ---- A directory ---- */

static void print_tagged_rows(query_file *file, unsigned worker, const batch *records,
                              tg_buffer *out) {
    (void)worker;
    batch one = *records;
    for (uint64_t left = records->chosen; left;) {
        size_t index = batch_take_index(&left), start = piece_begin(out);
        one.chosen = 1ULL << index;
        plans_print(file->selection->prepared, &one, out);
        piece_end(out, start, batch_at(records, index)->kind);
    }
}

static void open_table(csv_writer *self, table *own, const tg_record_type *type) {
    char *path =
        format_text("%s/%s.csv", self->directory, name_set_claim(&self->file_names, type->name));
    *own = (table){output_open(path), new_buffer()};
    name_list columns = {0};
    add_columns(&columns, type, NULL);
    append_header(&own->rows, &columns);
}

static void sort_rows(query_file *file, const char *data, size_t size) {
    csv_writer *self = file->context;
    for (const char *end = data + size; data < end;) {
        size_t kind;
        tg_string row = piece_take(&data, &kind);
        table *own = &self->tables[kind];
        if (!own->out) open_table(self, own, &file->selection->types[kind]);
        tg_buffer_append(&own->rows, row.data, row.size);
        if (own->rows.size >= WORTH_WRITING) output_drain(own->out, &own->rows);
    }
}

static void remove_directory(void *name) {
    if (*(const char **)name) rmdir(*(const char **)name);
}

static void write_directory(csv_writer *self, const selection *chosen) {
    static const sink tables = {FILES_ONE_BY_ONE, plan_rows, .map = print_tagged_rows,
                                .consume = sort_rows};
    const char **made = allocate_resource(sizeof *made, remove_directory);
    if (mkdir(self->directory, 0777) == 0) *made = self->directory;
    if (!*made && errno != EEXIST) fail_to_write(self->directory);
    size_t count = chosen->format->record_type_count;
    self->tables = allocate(count, sizeof *self->tables);
    query_run(self->source, &tables, self);
    /* No table replaces an earlier one until all are written. */
    for (table *own = self->tables; own < self->tables + count; own++) {
        if (own->out) output_drain(own->out, &own->rows);
    }
    for (table *own = self->tables; own < self->tables + count; own++) {
        if (own->out) output_finish(own->out);
    }
    if (!job_has_failed()) *made = NULL;
}

/* ---- Which of the two ---- */

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcasecmp(text + strlen(text) - strlen(end), end);
}

static bool means_directory(const char *path, bool needs_several) {
    struct stat status;
    if (!path || !strcmp(path, "-")) return false;
    if (stat(path, &status) == 0) return S_ISDIR(status.st_mode);
    return ends_with(path, "/") || (needs_several && !ends_with(path, ".csv"));
}

void write_csv(query *source, const char *path) {
    const selection *chosen = query_one_format(source, "--to csv");
    if (!chosen) {
        query_run(source, &(sink){.map = NULL}, NULL); /* each input says why it is no trace */
        return;
    }
    size_t kinds = 0;
    for (size_t kind = 0; kind < chosen->format->record_type_count; kind++)
        kinds += selection_may_choose(chosen, kind);
    bool needs_several = kinds > 1 && !source->filters.fields.count;
    csv_writer self = {source, .directory = means_directory(path, needs_several) ? path : NULL};
    if (self.directory) {
        write_directory(&self, chosen);
    } else if (needs_several) {
        job_fail(
            "%zu record types do not fit one table; choose one with --record, name the columns with --fields, or give -o DIRECTORY",
            kinds);
    } else {
        write_table(&self, chosen, path);
    }
}

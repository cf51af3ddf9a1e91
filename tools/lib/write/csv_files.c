/* A format's records as CSV: one table, or a directory with a table for each record type. */
#include "csv.h"
#include "tools/lib/job/name_set.h"
#include "tools/lib/job/pieces.h"
#include "tools/lib/run/processes.h"
#include "writers.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Adds the type's fields: all, or the ones within `outer`. */
static void add_columns(csv_table *table, const tg_record_type *type, const char *outer) {
    csv_add_column(table, "record");
    field_list fields = fields_flatten(type);
    for (size_t i = 0; i < fields.count; i++) {
        if (!outer || field_is_within(fields.items[i].name, outer))
            csv_add_column(table, fields.items[i].name);
    }
    fields_free(&fields);
}

/* ---- One table ---- */

static void write_table(query *source, const selection *chosen, const char *path) {
    const filter_names *fields = &source->filters.fields;
    csv_table table = csv_table_new();
    csv_add_column(&table, "record");
    for (size_t i = 0; i < fields->count || i == 0; i++) {
        for (size_t kind = 0; kind < chosen->rows.count; kind++) {
            if (!selection_may_choose(chosen, kind)) continue;
            add_columns(&table, &chosen->rows.types[kind],
                        fields->count ? fields->items[i].name : NULL);
        }
    }
    output *out = output_open(path);
    sink rows = csv_sink(out, &(column_list){table.columns.items, .count = table.columns.count});
    query_run(source, &rows);
    output_join(out);
    output_finish(out);
}

/* ---- A directory ---- */

enum { WORTH_WRITING = 16 << 10 };

typedef struct table_file {
    csv_table table;
    plan row;
    output *out; /* NULL until there is a row */
    tg_buffer text;
} table_file;

typedef struct table_directory {
    const char *path;
    table_file *files; /* for each kind */
    name_set names;
    tg_buffer kinds; /* that have rows, in the order of the first */
} table_directory;

static void print_tagged_rows(row_source *file, unsigned worker, const batch *records,
                              tg_buffer *out) {
    (void)worker;
    const table_directory *self = file->context;
    for (uint64_t left = records->chosen; left;) {
        const tg_record *record = batch_take(records, &left);
        const table_file *own = &self->files[record->kind];
        size_t start = piece_begin(out);
        plan_print(&own->row, record, out);
        csv_end_row(&own->table, out, out->size - start, own->row.columns);
        piece_end(out, start, record->kind);
    }
}

static void open_table(table_directory *self, const row_types *rows, size_t kind) {
    table_file *own = &self->files[kind];
    const char *name = name_set_claim(&self->names, rows->types[kind].name);
    own->out = output_open(format_text("%s/%s.csv", self->path, name));
    if (is_first_process()) csv_append_header(&own->table, &own->text);
}

static void sort_rows(row_source *file, const char *data, size_t size) {
    table_directory *self = file->context;
    for (const char *end = data + size; data < end;) {
        size_t kind;
        tg_string row = piece_take(&data, &kind);
        table_file *own = &self->files[kind];
        if (!own->out) pack_word(&self->kinds, kind);
        if (!own->out) open_table(self, file->rows, kind);
        tg_buffer_append(&own->text, row.data, row.size);
        if (own->text.size >= WORTH_WRITING) output_drain(own->out, &own->text);
    }
}

/* Such a file would pass for a part of this output. */
static void warn_of_old_tables(table_directory *self, const row_types *rows) {
    size_t count = 0;
    const char *first = NULL;
    for (size_t kind = 0; kind < rows->count; kind++) {
        if (self->files[kind].out) continue;
        const char *path = format_text("%s/%s.csv", self->path,
                                       name_set_claim(&self->names, rows->types[kind].name));
        if (access(path, F_OK) == 0 && !count++) first = path;
    }
    if (!count) return;
    job_report_at(
        TG_WARNING, NULL, 0,
        "the directory still has %zu older table%s, for types with no record now; the first is %s",
        count, plural(count), first);
}

/* No table replaces an earlier one until all are written. */
static void finish_tables(table_directory *self, const row_types *rows) {
    processes_gather(&self->kinds);
    for (tg_string kinds = bytes_in(&self->kinds); kinds.size;) {
        size_t kind = unpack_word(&kinds);
        if (!self->files[kind].out) open_table(self, rows, kind);
    }
    for (table_file *own = self->files; own < self->files + rows->count; own++) {
        if (own->out) output_drain(own->out, &own->text);
        if (own->out) output_join(own->out);
    }
    if (is_first_process() && !job_has_failed()) warn_of_old_tables(self, rows);
    for (table_file *own = self->files; own < self->files + rows->count; own++) {
        if (own->out) output_finish(own->out);
    }
}

static void remove_directory(void *name) {
    if (*(const char **)name) rmdir(*(const char **)name);
}

static void write_directory(query *source, const row_types *rows, const char *path) {
    const char **made = allocate_resource(sizeof *made, remove_directory);
    if (is_first_process() && mkdir(path, 0777) == 0) *made = path;
    if (is_first_process() && !*made && errno != EEXIST) fail_to_write(path);
    table_directory self = {path, allocate(rows->count, sizeof(table_file)), .kinds = new_buffer()};
    table_file *end = self.files + rows->count;
    for (table_file *own = self.files; own < end; own++) {
        const tg_record_type *type = &rows->types[own - self.files];
        *own = (table_file){csv_table_new(), .text = new_buffer()};
        add_columns(&own->table, type, NULL);
        own->row = csv_plan_row(&own->table, type);
    }
    query_run(source, &(sink){FILES_ONE_BY_ONE, .map = print_tagged_rows, .consume = sort_rows,
                              .context = &self});
    finish_tables(&self, rows);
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
        query_run(source, &(sink){.map = NULL}); /* each input says why it is no trace */
        return;
    }
    size_t kinds = 0;
    for (size_t kind = 0; kind < chosen->format->record_type_count; kind++)
        kinds += selection_may_choose(chosen, kind);
    bool needs_several = kinds > 1 && !source->filters.fields.count;
    if (processes_sum(is_first_process() && means_directory(path, needs_several))) {
        write_directory(source, &chosen->rows, path);
    } else if (needs_several) {
        job_fail(
            "%zu record types do not fit one table; choose one with --record, name the columns with --fields, or give -o DIRECTORY",
            kinds);
    } else {
        write_table(source, chosen, path);
    }
}

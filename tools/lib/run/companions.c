#include "companions.h"

#include "file_names.h"
#include "formats.h"
#include "members.h"

#include <sys/stat.h>
#include <tracegram/internal/scalar.h>

typedef struct open_trace {
    tg_trace *trace;
    input_path *members; /* by name */
    size_t member_count;
} open_trace;

bool has_companions(const tg_format *format) {
    return format && format->engine->file_count > 1;
}

/* ---- In an archive ---- */

static int by_path(const void *a, const void *b) {
    return strcmp(((const input_path *)a)->name, ((const input_path *)b)->name);
}

static const input_path *find_member(const open_trace *self, const char *name) {
    return bsearch(&(input_path){.name = name}, self->members, self->member_count,
                   sizeof(input_path), by_path);
}

static bool has_member(void *self, const char *name) {
    return find_member(self, name);
}

static void read_member(void *self, const char *name, tg_reader *reader, const tg_mapper *mapper) {
    archive_member *wanted = find_member(self, name)->member;
    hold_members(&wanted, 1);
    tg_string bytes = held_bytes(wanted);
    if (!tg_reader_open_memory(reader, bytes.data, bytes.size, name)) tg_reader_map(reader, mapper);
}

static bool is_inherited(const tg_format *format, unsigned kind) {
    const struct tg_engine *engine = format->engine;
    for (unsigned i = 0; i < engine->file_count; i++) {
        if (engine->files[i].after == &engine->files[kind]) return true;
    }
    return false;
}

/* They are read again for each file that comes after them, so one pass fetches them all. */
static void hold_inherited(const input_path *first, const input_path *end) {
    ARRAY(archive_member *) wanted = {0};
    for (const input_path *each = first; each < end; each++) {
        if (is_inherited(each->format, each->file_kind)) ARRAY_PUSH(wanted, each->member);
    }
    hold_members(wanted.items, wanted.count);
    release(wanted.items);
}

/* ---- Anywhere ---- */

static void drop_trace(void *self) {
    tg_trace_delete(((open_trace *)self)->trace);
}

static void report_missing(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    job_report(diagnostic);
}

/* A pipe has no name by which to find the others. */
static void add_alone(path_list *files, const input_path *first, const tg_format *format) {
    for (unsigned i = 1; i < format->engine->file_count; i++) {
        if (format->engine->files[i].is_optional) continue;
        job_fail("%s: a trace of %s has several files; name this one, or pipe in a tar archive",
                 shown_name(first), format->name);
    }
    ARRAY_PUSH(*files, *first);
}

static input_path companion(const open_trace *self, const char *name) {
    if (self->members) return *find_member(self, name);
    struct stat status = {0};
    stat(name, &status);
    return (input_path){name, (uint64_t)status.st_size, .was_found = true};
}

void add_with_companions(path_list *files, const input_path *first, const tg_format *format,
                         const path_list *members, const read_settings *settings) {
    if (first->is_stream) {
        add_alone(files, first, format);
        return;
    }
    open_trace *self = allocate_resource(sizeof *self, drop_trace);
    if (members) {
        self->member_count = members->count;
        self->members = memcpy(allocate(members->count, sizeof(input_path)), members->items,
                               members->count * sizeof(input_path));
        qsort(self->members, members->count, sizeof(input_path), by_path);
    }
    tg_options options = {report_missing, .unknown = settings->unknown,
                          .allocator = runtime_allocator()};
    self->trace =
        must(tg_trace_new(format, first->name, &options,
                          members ? &(tg_file_system){has_member, read_member, self} : NULL));
    size_t before = files->count;
    for (size_t i = 0; i < tg_trace_file_count(self->trace); i++) {
        input_path added = i ? companion(self, tg_trace_file_path(self->trace, i)) : *first;
        added.trace = self->trace;
        added.trace_index = i;
        added.file_kind = tg_trace_file_kind(self->trace, i);
        added.run = first->run;
        added.content = HOLDS_TRACE;
        added.format = format;
        added.has_radix = added.is_divisible = false;
        ARRAY_PUSH(*files, added);
    }
    if (members) hold_inherited(files->items + before, ARRAY_END(*files));
}

/* ---- Named alone ---- */

static bool has_extension_of(const char *name, const tg_file_kind *kind) {
    name_parts own = cut_name(name), wanted = cut_name(kind->path);
    return extension_of(&own).size &&
           tg_order_strings(extension_of(&own), extension_of(&wanted)) == TG_EQUAL;
}

const char *companion_hint(const char *name, const tg_format *format) {
    for (size_t i = 0; i < (format ? 1 : built_in_format_count); i++) {
        const tg_format *each = format ? format : built_in_formats[i];
        const tg_file_kind *first = each->engine->files;
        for (unsigned kind = 1; kind < each->engine->file_count; kind++) {
            if (!has_extension_of(name, first + kind) || has_extension_of(name, first)) continue;
            return format_text(
                "if this is part of a trace of %s, name its %s file, %s, or the directory that has that",
                each->name, first->name, first->path);
        }
    }
    return NULL;
}

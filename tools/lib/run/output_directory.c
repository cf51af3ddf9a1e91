/* A directory as an output, with files that are opened as they are needed. */
#include "output.h"
#include "processes.h"
#include "tools/lib/job/name_set.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct member {
    const char *stem;
    tg_buffer header;
    output *out;
} member;

typedef struct output_directory {
    const char *path, *extension;
    bool is_removed; /* at the end, since it is new and the job has not finished */
    name_set names;
    ARRAY(member) members;
} output_directory;

bool means_directory(const char *path, bool if_new) {
    struct stat status;
    bool is_one =
        strcmp(path, "-") != 0 && (stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : if_new);
    return processes_sum(is_first_process() && is_one);
}

static void drop_directory(void *resource) {
    const output_directory *self = resource;
    if (self->is_removed) rmdir(self->path);
}

output *output_open_directory(const char *path, const char *extension) {
    output_directory *directory = allocate_resource(sizeof *directory, drop_directory);
    *directory = (output_directory){path, .extension = extension};
    directory->is_removed = is_first_process() && mkdir(path, 0777) == 0;
    if (is_first_process() && !directory->is_removed && errno != EEXIST) fail_to_write(path);
    output *self = allocate(1, sizeof *self);
    self->directory = directory;
    return self;
}

static output *find_member(const output_directory *self, const char *stem) {
    for (size_t i = 0; i < self->members.count; i++) {
        if (!strcmp(self->members.items[i].stem, stem)) return self->members.items[i].out;
    }
    return NULL;
}

/* On some file systems, names that differ only in their case are one. */
const char *output_unused_path(output *self, const char *stem) {
    output_directory *own = self->directory;
    if (find_member(own, stem)) return NULL;
    return format_text("%s/%s%s", own->path, name_set_claim(&own->names, stem), own->extension);
}

output *output_open_member(output *self, const char *stem, tg_string header) {
    output_directory *own = self->directory;
    const char *path = output_unused_path(self, stem);
    if (!path) return find_member(own, stem);
    member added = {copy_text(stem, strlen(stem)), new_buffer(), output_open(path)};
    tg_buffer_append(&added.header, header.data, header.size);
    ARRAY_PUSH(own->members, added);
    output_write_once(added.out, &added.header);
    return added.out;
}

/* All processes open each file that any has, and join them in one order. */
void join_directory(output *self) {
    const output_directory *own = self->directory;
    tg_buffer all = new_buffer();
    for (const member *each = own->members.items; each < ARRAY_END(own->members); each++) {
        pack_text(&all, each->stem);
        pack_bytes(&all, each->header.data, each->header.size);
    }
    processes_gather(&all);
    tg_id_map joined = new_id_map();
    for (tg_string in = bytes_in(&all); in.size;) {
        const char *stem = unpack_text(&in);
        output *file = output_open_member(self, stem, unpack_bytes(&in));
        if (!(*id_map_put(&joined, (uintptr_t)file))++) output_join(file);
    }
}

/* No file replaces an earlier one until all are written. */
void finish_directory(output *self) {
    output_directory *own = self->directory;
    for (size_t i = 0; i < own->members.count; i++) output_finish(own->members.items[i].out);
    own->is_removed &= job_has_failed();
}

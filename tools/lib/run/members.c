#include "members.h"

#include "content.h"
#include "file_names.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/job/packing.h"
#include "unpack.h"

#include <limits.h>
#include <tracegram/internal/scalar.h>
#include <unistd.h>

enum { MOST_MEMBERS = 1000000 };

struct archive_member {
    archive_file *owner;
    const char *name;
    size_t index;
    uint64_t size;
    const char *damage; /* of the archive, in this member or right after it */
    bool is_file;
    size_t reads; /* still to come; a hard link makes a second */
    size_t batch; /* from 1. The members of one fit in the spool together */
    bool is_spooled;
    uint64_t offset;
    bool is_held;
    tg_buffer held;
};

struct archive_file {
    const char *name;
    feed *stored; /* of a pipe, which `copy` then holds */
    spool copy;
    ARRAY(archive_member *) members; /* in the archive's order */

    unpacker *pass;
    feed *file; /* that it reads */
    size_t next, batch, reads;
    spool waiting;
};

/* ---- Passes ---- */

static void end_pass(archive_file *self) {
    release(self->pass);
    feed_close(self->file);
    self->pass = NULL;
    self->file = NULL;
}

/* A file is open only while it is read, since a command may name thousands. */
static void begin_pass(archive_file *self) {
    end_pass(self);
    if (!self->stored) self->file = feed_of_file(self->name, false);
    int fd =
        self->copy.fd ? *self->copy.fd : feed_descriptor(self->stored ? self->stored : self->file);
    if (fd < 0) job_fail("cannot open %s again", self->name);
    if (self->copy.fd) lseek(fd, 0, SEEK_SET);
    self->pass = unpacker_new(fd);
    self->next = 0;
}

/* Returns false if the spool would grow past its limit. */
static bool spool_all(spool *to, feed *from) {
    for (tg_string piece; (piece = feed_next(from)).size;) {
        if (to->size + piece.size > MOST_SPOOLED) return false;
        spool_append(to, piece.data, piece.size);
        job_advance(0);
    }
    return true;
}

static void copy_pipe(archive_file *self) {
    if (!spool_all(&self->copy, self->stored)) {
        job_fail("%s: an archive from a pipe is larger than the limit of %d GiB; name its file",
                 self->name, MOST_SPOOLED >> 30);
    }
    if (self->stored->failure) job_fail("%s: %s", self->name, self->stored->failure);
}

/* ---- Listing ---- */

/* The path that unpacking would give a member, below the archive's own: without empty parts, "."
 * and "..". */
static const char *member_path(const archive_file *self, const char *name) {
    char *path = format_text("%s/%s", self->name, name);
    char *root = path + strlen(self->name), *end = root;
    while (*(name += strspn(name, "/"))) {
        tg_string part = {name, strcspn(name, "/")};
        name += part.size;
        if (tg_string_is(part, "..")) {
            if (end > root) end = memrchr(root, '/', (size_t)(end - root));
        } else if (!tg_string_is(part, ".")) {
            *end = '/';
            end = mempcpy(end + 1, part.data, part.size);
        }
    }
    if (end == root) *end++ = '/';
    *end = '\0';
    return path;
}

/* A hidden directory counts if all the traces are in such, as in an archive of .cache/run. */
static void drop_hidden(path_list *paths, size_t archive_name_size) {
    bool has_visible_trace = false;
    for (size_t i = 0; i < paths->count; i++) {
        const input_path *each = &paths->items[i];
        has_visible_trace |= each->format && !strstr(each->name + archive_name_size, "/.");
    }
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        const char *name = paths->items[i].name;
        if (!strstr(has_visible_trace ? name + archive_name_size : strrchr(name, '/'), "/."))
            paths->items[kept++] = paths->items[i];
    }
    paths->count = kept;
}

typedef struct listing {
    archive_file *archive;
    const read_settings *settings;
    path_list paths;
    tg_id_map places; /* from a name to its index in `paths`, plus 1 */
} listing;

static uint64_t *place_of(listing *self, const char *name) {
    return id_map_put(&self->places, tg_id_map_name(&self->places, string_of(name)));
}

static uint64_t size_of_rest(feed *data) {
    uint64_t size = 0;
    for (tg_string piece; (piece = feed_next(data)).size; job_advance(0)) size += piece.size;
    return size;
}

static void list_entry(listing *self, const unpacked_entry *entry, archive_member *added) {
    if (entry->is_directory) return;
    uint64_t original =
        entry->same_as ? *place_of(self, member_path(self->archive, entry->same_as)) : 0;
    input_path path = {.was_found = true, .content = HOLDS_OTHER, .member = added};
    if (original && self->paths.items) {
        path = self->paths.items[original - 1];
    } else if (added->is_file) {
        feed *data = feed_of_entry(self->archive->pass, NULL);
        examine_feed(&path, data, self->settings);
        if (added->size == UINT64_MAX) added->size = size_of_rest(data);
        path.size = added->size;
        feed_close(data);
    }
    path.name = added->name;
    /* As on unpacking, a later member replaces one of its name. */
    uint64_t *place = place_of(self, path.name);
    if (*place) {
        job_report_at(TG_NOTE, path.name, 0, "replaces an earlier member of this name");
    } else {
        ARRAY_PUSH(self->paths, path);
        *place = self->paths.count;
    }
    self->paths.items[*place - 1] = path;
}

static int by_name(const void *left, const void *right) {
    const input_path *a = left, *b = right;
    int order = compare_folders(a->name, b->name);
    return order ? order : strverscmp(a->name, b->name);
}

static archive_file *open_archive(const input_path *path) {
    archive_file *self = allocate(1, sizeof *self);
    self->name = shown_name(path);
    self->stored = path->stream;
    if (self->stored && feed_descriptor(self->stored) < 0) copy_pipe(self);
    begin_pass(self);
    return self;
}

archive_file *list_members(const input_path *archive, const read_settings *settings,
                           path_list *paths) {
    archive_file *self = open_archive(archive);
    listing found = {self, settings, .places = new_id_map()};
    for (bool goes_on = true; goes_on; job_advance(0)) {
        unpacked_entry entry;
        const char *damage;
        goes_on = unpacker_next(self->pass, &entry, &damage);
        size_t count = self->members.count;
        if (damage && count)
            self->members.items[count - 1]->damage = damage;
        else if (damage)
            job_report_at(TG_ERROR, self->name, 0, "%s", damage);
        if (!goes_on) break;
        if (count == MOST_MEMBERS)
            job_fail("%s has more than the limit of %d members", self->name, MOST_MEMBERS);
        if (strlen(entry.name) >= PATH_MAX)
            job_fail("%s has a name that is longer than the limit of %d bytes", self->name,
                     PATH_MAX - 1);
        archive_member *added = allocate(1, sizeof *added);
        *added = (archive_member){self, member_path(self, entry.name), count, entry.size,
                                  .is_file = entry.is_file && !entry.same_as};
        ARRAY_PUSH(self->members, added);
        list_entry(&found, &entry, added);
    }
    end_pass(self);
    tg_id_map_free(&found.places);
    drop_hidden(&found.paths, strlen(self->name));
    ARRAY_SORT(found.paths, by_name);
    *paths = found.paths;
    return self;
}

void plan_members(archive_file *self, const input_path *chosen, size_t count) {
    size_t batch = 1;
    uint64_t room = MOST_SPOOLED;
    for (size_t i = 0; i < count; i++) {
        archive_member *each = chosen[i].member;
        if (each->is_held) continue;
        if (each->size > room) batch++, room = MOST_SPOOLED;
        room -= each->size < room ? each->size : room;
        each->batch = batch;
        each->reads++;
        each->owner->reads++;
    }
    for (size_t i = 0; i < self->members.count; i++) {
        const archive_member *each = self->members.items[i];
        if (each->damage && !each->reads && !each->is_held)
            job_report_at(TG_ERROR, each->name, 0, "%s", each->damage);
    }
}

/* ---- Reading ---- */

static void empty_spool(archive_file *self) {
    release(self->waiting.fd);
    self->waiting = (spool){0};
}

static bool is_worth_spooling(const archive_member *self) {
    return self->reads && self->batch == self->owner->batch && !self->is_spooled && self->is_file &&
           self->size <= MOST_SPOOLED;
}

static void spool_member(archive_member *self) {
    spool *waiting = &self->owner->waiting;
    feed *data = feed_of_entry(self->owner->pass, self->damage);
    self->offset = waiting->size;
    if (!spool_all(waiting, data)) job_fail("%s is larger than its archive says", self->name);
    self->size = waiting->size - self->offset;
    self->damage = data->failure;
    self->is_spooled = true;
    feed_close(data);
}

static void advance_to(archive_member *wanted) {
    archive_file *self = wanted->owner;
    if (!self->pass || self->next > wanted->index) begin_pass(self);
    while (self->next <= wanted->index) {
        unpacked_entry entry;
        const char *damage;
        if (!unpacker_next(self->pass, &entry, &damage))
            job_fail("%s has changed while it was read", self->name);
        archive_member *passed = self->members.items[self->next++];
        if (is_worth_spooling(passed)) spool_member(passed);
    }
}

static int by_index(const void *a, const void *b) {
    size_t x = (*(archive_member *const *)a)->index, y = (*(archive_member *const *)b)->index;
    return COMPARE(x, y);
}

void hold_members(archive_member **members, size_t count) {
    if (count) qsort(members, count, sizeof(archive_member *), by_index);
    archive_file *passed = NULL;
    for (size_t i = 0; i < count; i++) {
        archive_member *each = members[i];
        if (each->is_held || !each->is_file) continue;
        advance_to(each);
        feed *data = feed_of_entry((passed = each->owner)->pass, each->damage);
        each->held = new_buffer();
        for (tg_string piece; (piece = feed_next(data)).size; job_advance(0))
            tg_buffer_append(&each->held, piece.data, piece.size);
        each->size = each->held.size;
        each->damage = data->failure;
        each->is_held = true;
        feed_close(data);
    }
    if (passed) end_pass(passed);
}

tg_string held_bytes(const archive_member *self) {
    return bytes_in(&self->held);
}

typedef struct member_feed {
    feed feed;
    archive_member *member;
    feed *entry; /* NULL if it is in the spool */
    uint64_t done;
} member_feed;

static size_t read_member(feed *base, char *data, size_t room) {
    member_feed *self = (member_feed *)base;
    const archive_member *source = self->member;
    size_t size = source->size - self->done < room ? source->size - self->done : room;
    if (self->entry) {
        size = self->entry->read(self->entry, data, room);
    } else if (source->is_held) {
        if (size) memcpy(data, source->held.data + self->done, size);
        self->done += size;
    } else {
        spool_read(&source->owner->waiting, source->offset + self->done, data, size);
        self->done += size;
    }
    if (!size) base->failure = self->entry ? self->entry->failure : source->damage;
    return size;
}

static void close_member(feed *base) {
    member_feed *self = (member_feed *)base;
    archive_file *owner = self->member->owner;
    feed_close(self->entry);
    if (self->member->is_held || (owner->reads && --owner->reads)) return;
    end_pass(owner);
    empty_spool(owner);
    owner->batch = 0;
}

feed *feed_of_member(archive_member *self) {
    member_feed *made = feed_new(sizeof *made, read_member, close_member);
    made->member = self;
    self->reads -= self->reads > 0;
    if (!self->is_file) {
        made->feed.failure = "the archive holds only a link or a device of this name";
        return &made->feed;
    }
    if (self->is_held) return &made->feed;
    archive_file *owner = self->owner;
    if (owner->batch != self->batch) {
        empty_spool(owner);
        owner->batch = self->batch;
        for (size_t i = 0; i < owner->members.count; i++)
            owner->members.items[i]->is_spooled = false;
    }
    if (!self->is_spooled) advance_to(self);
    if (!self->is_spooled) made->entry = feed_of_entry(owner->pass, self->damage);
    return &made->feed;
}

#include "id_owners.h"

#include "processes.h"
#include "runtime/base/id_pages.h"

#include <tracegram/internal/rules.h>
#include <tracegram/internal/scan.h>

enum { PLACE_BITS = TG_ID_VALUE_BITS - 1 };

/* A place is a file's number from 1, and below that a line or an offset, so places are in input
 * order. An owner maps an id to its first definition, or with this bit to its first reference. */
#define UNDEFINED (1ULL << PLACE_BITS)

typedef enum use_kind { DEFINES, DEFINES_ONCE, REFERS, REFERS_ABOVE } use_kind;

/* As it travels. If the id is a name, `id` is its size and its text follows. */
typedef struct id_note {
    uint64_t id, place;
    uint32_t table;
    uint8_t kind;
    bool is_name;
} id_note;

/* What a process is told of an id. Either place may be 0. */
typedef struct verdict {
    uint64_t definition, undefined_at;
    bool was_defined; /* so far in the second pass */
} verdict;

typedef struct owned_table {
    tg_id_pages owned;
    size_t undefined; /* how many of those */
    bool has_names;
    tg_id_map *doubts;  /* by holder: from an id to the earliest use there that may break a rule */
    tg_id_map verdicts; /* from an id to an index, plus 1 */
} owned_table;

typedef struct served_format {
    id_owners *owners;
    const tg_format *format;
    uint32_t first_table;
} served_format;

struct id_owners {
    const path_list *files;
    unsigned line_bits;
    uint64_t file_place;
    tg_buffer first_places; /* of each process's partitions */
    ARRAY(served_format *) formats;
    ARRAY(owned_table) tables;

    tg_buffer *outboxes;
    size_t processes, unsent;
    ARRAY(verdict) verdicts;
    bool is_resolved;
};

/* ---- Notes ---- */

/* As PACK(), without its call: most lines of a trace can make one. */
TG_INLINE void pack_note(tg_buffer *out, id_note note, tg_string name) {
    if (note.is_name) note.id = name.size;
    *(id_note *)(void *)tg_buffer_room(out, sizeof note) = note;
    out->size += sizeof note;
    if (note.is_name) pack(out, name.data, name.size);
}

/* A name gets its id from the map that will hold it. */
TG_INLINE id_note unpack_note(id_owners *self, tg_string *in, bool is_verdict) {
    id_note note = *(const id_note *)unpack(in, sizeof note);
    owned_table *table = &self->tables.items[note.table];
    tg_id_map *names = is_verdict ? &table->verdicts : &table->owned.directory;
    if (note.is_name) note.id = tg_id_map_name(names, (tg_string){unpack(in, note.id), note.id});
    return note;
}

/* In notes. A round has a message for each process, which must be worth its latency. */
static size_t round_size(const id_owners *self) {
    return (1 << 15) + 256 * self->processes;
}

/* Neighbours stay together, and so share a page. */
static size_t owner_of(const id_owners *self, const tg_id_use *use, bool is_name) {
    const uint64_t seed = 0x2545f4914f6cdd1d;
    uint64_t hash = is_name ? 0 : use->id >> 4;
    for (size_t i = 0; is_name && i < use->name.size; i++)
        hash = tg_id_mix(hash + (unsigned char)use->name.data[i], seed);
    return (size_t)((tg_u128)tg_id_mix(hash, seed) * self->processes >> 64);
}

/* The process that has the place: the last to begin at or before it. */
static size_t holder_of(const id_owners *self, uint64_t place) {
    const uint64_t *first_places = (const void *)self->first_places.data;
    size_t rank = 0;
    for (size_t count = self->processes; count > 1; count -= count / 2) {
        if (first_places[rank + count / 2] <= place) rank += count / 2;
    }
    return rank;
}

/* Returns whether any process has more to come. */
static bool send_round(id_owners *self, state_merger *take, bool has_more) {
    processes_all_to_all(self->outboxes, take, self);
    self->unsent = 0;
    return processes_sum(has_more);
}

static void send_last_rounds(id_owners *self, state_merger *take) {
    while (send_round(self, take, false)) {
    }
}

/* ---- The first pass ---- */

/* A second definition is at fault wherever it stands, and so counts as before all places. */
static void doubt(id_owners *self, id_note note) {
    tg_id_map *doubts = &self->tables.items[note.table].doubts[holder_of(self, note.place)];
    uint64_t *earliest = id_map_put(doubts, note.id),
             place = note.kind == DEFINES_ONCE ? 1 : note.place;
    if (!*earliest || place < *earliest) *earliest = place;
}

/* They come in no order. */
static void take_notes(void *context, tg_string in) {
    id_owners *self = context;
    while (in.size) {
        id_note note = unpack_note(self, &in, false);
        owned_table *table = &self->tables.items[note.table];
        uint64_t known = tg_id_pages_get(&table->owned, note.id), value = note.place;
        if (note.kind >= REFERS) value |= UNDEFINED;
        bool is_first = note.kind != REFERS_ABOVE && (!known || value < known);
        table->has_names = note.is_name;
        if (is_first) {
            tg_id_pages_set(&table->owned, note.id, value);
            table->undefined += value / UNDEFINED - known / UNDEFINED;
        }
        bool is_defined = known && !(known & UNDEFINED);
        if (note.kind == DEFINES_ONCE && is_first) note.place = known;
        if ((note.kind == DEFINES_ONCE && is_defined) ||
            (note.kind == REFERS_ABOVE && (!is_defined || known >= note.place)))
            doubt(self, note);
    }
}

TG_INLINE void send_use(id_owners *self, id_note note, const tg_id_use *use) {
    pack_note(&self->outboxes[owner_of(self, use, note.is_name)], note, use->name);
    if (++self->unsent == round_size(self)) send_round(self, take_notes, true);
}

/* ---- Verdicts ---- */

static void take_verdicts(void *context, tg_string in) {
    id_owners *self = context;
    while (in.size) {
        id_note note = unpack_note(self, &in, true);
        const verdict *found = unpack(&in, sizeof *found);
        uint64_t *index = id_map_put(&self->tables.items[note.table].verdicts, note.id);
        if (*index) continue;
        ARRAY_PUSH(self->verdicts, *found);
        *index = self->verdicts.count;
    }
}

static void send_verdict(id_owners *self, uint32_t index, uint64_t id, size_t holder) {
    const owned_table *table = &self->tables.items[index];
    uint64_t known = tg_id_pages_get(&table->owned, id);
    verdict found = {known & UNDEFINED ? 0 : known, known & UNDEFINED ? known ^ UNDEFINED : 0,
                     false};
    char room[8];
    tg_buffer *out = &self->outboxes[holder];
    pack_note(out, (id_note){id, .table = index, .is_name = table->has_names},
              table->has_names ? tg_id_map_spell(&table->owned.directory, id, room)
                               : (tg_string){0});
    PACK(out, found);
    if (++self->unsent == round_size(self)) send_round(self, take_verdicts, true);
}

static void tell_of_undefined(id_owners *self, uint32_t index) {
    const owned_table *table = &self->tables.items[index];
    const tg_id_map *groups = &table->owned.directory;
    for (size_t slot = 0; table->undefined && slot <= groups->mask; slot++) {
        for (uint64_t i = 0; groups->entries[slot].value && i < 16; i++) {
            uint64_t id = groups->entries[slot].id << 4 | i,
                     known = tg_id_pages_get(&table->owned, id);
            if (known & UNDEFINED)
                send_verdict(self, index, id, holder_of(self, known ^ UNDEFINED));
        }
    }
}

static void tell_of_doubts(id_owners *self, uint32_t index, size_t holder) {
    const owned_table *table = &self->tables.items[index];
    tg_id_map *doubts = &table->doubts[holder];
    for (size_t slot = 0; doubts->count && slot <= doubts->mask; slot++) {
        tg_id_entry each = doubts->entries[slot];
        uint64_t known = each.value ? tg_id_pages_get(&table->owned, each.id) : 0;
        if (each.value && (!known || known >= each.value))
            send_verdict(self, index, each.id, holder);
    }
    tg_id_map_free(doubts);
}

bool id_owners_resolve(id_owners *self) {
    send_last_rounds(self, take_notes);
    for (uint32_t index = 0; index < self->tables.count; index++) {
        tell_of_undefined(self, index);
        for (size_t step = 0; step < self->processes; step++)
            tell_of_doubts(self, index, (process_rank() + step) % self->processes);
    }
    send_last_rounds(self, take_verdicts);
    self->is_resolved = true;
    return self->verdicts.count;
}

/* ---- The second pass ---- */

static bool is_broken(id_owners *self, id_note note, tg_string name, uint64_t *first) {
    tg_id_map *indices = &self->tables.items[note.table].verdicts;
    if (!indices->count) return false;
    uint64_t index = tg_id_map_get(indices, note.is_name ? tg_id_map_name(indices, name) : note.id);
    if (!index) return false;
    verdict *found = &self->verdicts.items[index - 1];
    bool was_defined = found->was_defined || (found->definition && found->definition < note.place);
    if (note.kind == REFERS_ABOVE) return !was_defined;
    if (note.kind == REFERS) {
        bool is_first = found->undefined_at == note.place;
        if (is_first) found->undefined_at = 0;
        return is_first;
    }
    found->was_defined = true;
    *first = found->definition;
    return was_defined;
}

/* ---- The validator's side ---- */

static bool judge(void *context, const tg_id_use *use, tg_diagnostic *first) {
    const served_format *served = context;
    id_owners *self = served->owners;
    const tg_id_site *site = use->site;
    bool is_binary = served->format->binary;
    uint64_t line = is_binary ? use->record->offset : use->record->line, place = 0;
    if (line >> self->line_bits)
        job_fail("among so many files, none may have 2^%u lines or bytes", self->line_bits);
    id_note note = {use->id, self->file_place | line, served->first_table + site->table,
                    use->defines ? (use->has_rule ? DEFINES_ONCE : DEFINES)
                                 : (site->above ? REFERS_ABOVE : REFERS),
                    site->kind == TG_TYPE_STRING};
    if (!self->is_resolved) send_use(self, note, use);
    if (!self->is_resolved || !is_broken(self, note, use->name, &place)) return false;
    if (!place) return true;
    const input_path *file = &self->files->items[(place >> self->line_bits) - 1];
    *first = (tg_diagnostic){.file = shown_name(file), .has_offset = is_binary};
    *(is_binary ? &first->offset : &first->line) = place & ((1ULL << self->line_bits) - 1);
    return true;
}

static uint64_t place_before(const id_owners *self, const input_path *file) {
    return (uint64_t)(file->index + 1) << self->line_bits;
}

bool id_owners_begin_pass(id_owners *self, const path_list *partitions) {
    if (!self->tables.count) return false;
    const input_path *first = partitions->items;
    self->first_places = new_buffer();
    pack_word(&self->first_places,
              partitions->count ? place_before(self, first) | first->part.line : UINT64_MAX);
    processes_gather(&self->first_places);
    uint64_t *places = (void *)self->first_places.data;
    for (size_t rank = self->processes - 1; rank; rank--) {
        if (places[rank - 1] > places[rank]) places[rank - 1] = places[rank];
    }
    return true;
}

id_owners *id_owners_new(const path_list *files) {
    if (process_count() == 1 || processes_are_split()) return NULL;
    id_owners *self = allocate(1, sizeof *self);
    *self = (id_owners){files, PLACE_BITS, .outboxes = allocate(process_count(), sizeof(tg_buffer)),
                        process_count()};
    for (size_t count = files->count; count; count /= 2) self->line_bits--;
    for (size_t rank = 0; rank < process_count(); rank++) self->outboxes[rank] = new_buffer();
    return self;
}

void id_owners_serve(id_owners *self, const tg_format *format, tg_validator *validator) {
    size_t index = 0;
    while (index < self->formats.count && self->formats.items[index]->format != format) index++;
    if (index == self->formats.count) {
        ARRAY_PUSH(self->formats, allocate(1, sizeof(served_format)));
        *self->formats.items[index] = (served_format){self, format, (uint32_t)self->tables.count};
        for (size_t i = 0; i < format->engine->id_table_count; i++) {
            owned_table added = {.verdicts = new_id_map()};
            added.doubts = allocate(self->processes, sizeof(tg_id_map));
            for (size_t rank = 0; rank < self->processes; rank++)
                added.doubts[rank] = added.verdicts;
            tg_id_pages_init(&added.owned, &added.verdicts.allocator);
            ARRAY_PUSH(self->tables, added);
        }
    }
    tg_validator_defer(validator, judge, self->formats.items[index]);
}

void id_owners_begin_file(id_owners *self, const input_path *file) {
    self->file_place = place_before(self, file);
}

void id_owners_delete(id_owners *self) {
    for (owned_table *each = self->tables.items; each < ARRAY_END(self->tables); each++) {
        tg_id_pages_free(&each->owned);
        tg_id_map_free(&each->verdicts);
        release(each->doubts);
    }
    for (size_t i = 0; i < self->formats.count; i++) release(self->formats.items[i]);
    void *blocks[] = {self->formats.items,     self->tables.items,   self->outboxes,
                      self->first_places.data, self->verdicts.items, self};
    for (size_t i = 0; i < TG_COUNT(blocks); i++) release(blocks[i]);
}

/* An entry remembers where its definition stands. So the same one wins in whatever order they are
 * added, and threads and processes need no order. */
#include "store.h"

/* Its key follows it, and then its value. */
typedef struct tg_id_definition {
    tg_id_place place;
    bool replaces; /* an earlier one */
    bool is_present;
} tg_id_definition;

/* The scope and then the ids. A string is the address of its kept text. */
typedef struct tg_id_key {
    size_t count;
    uint64_t words[2 + TG_MOST_KEYS];
} tg_id_key;

typedef struct tg_kept_bytes {
    size_t size;
    char data[];
} tg_kept_bytes;

/* Of two things with one hash, the later has that much more. */
#define TG_NEXT_HASH 0x9e3779b97f4a7c15

/* ---- What values point at ---- */

static tg_kept_bytes *kept_bytes_at(uint64_t address) {
    tg_kept_bytes *kept;
    memcpy(&kept, &address, sizeof address);
    return kept;
}

/* If they are not there, `*hash` is where they belong. */
static tg_kept_bytes *find_kept_bytes(const tg_definitions *self, tg_string bytes, uint64_t *hash) {
    for (*hash = tg_hash_text(bytes, self->texts.seed);; *hash += TG_NEXT_HASH) {
        tg_kept_bytes *kept = kept_bytes_at(tg_id_map_get(&self->texts, *hash));
        if (!kept || tg_same_string((tg_string){kept->data, kept->size}, bytes)) return kept;
    }
}

static tg_kept_bytes *keep_bytes(tg_definitions *self, tg_string bytes) {
    uint64_t hash;
    tg_kept_bytes *kept = find_kept_bytes(self, bytes, &hash);
    if (kept) return kept;
    kept = tg_allocate(&self->allocator, sizeof *kept + bytes.size);
    uint64_t *slot = kept ? tg_id_map_put(&self->texts, hash) : NULL;
    if (!slot) {
        tg_release(&self->allocator, kept);
        self->failed = true;
        return NULL;
    }
    kept->size = bytes.size;
    if (bytes.size) memcpy(kept->data, bytes.data, bytes.size);
    *slot = (uintptr_t)kept;
    return kept;
}

static const char *take_packed(tg_string *packed, size_t size) {
    *packed = (tg_string){packed->data + size, packed->size - size};
    return packed->data - size;
}

static uint64_t take_packed_word(tg_string *packed) {
    return tg_load64(take_packed(packed, sizeof(uint64_t)));
}

/* Makes the strings and lists in `value` point into the store. Their bytes come from `packed`, if
 * that is not NULL. A string is laid out as a list of bytes. */
static void keep_pointees(tg_definitions *self, const tg_type *type, char *value,
                          tg_string *packed) {
    for (size_t i = 0; type->kind == TG_TYPE_STRUCT && i < type->count; i++) {
        if (!type->fields[i].has_offset || value[type->fields[i].has_offset])
            keep_pointees(self, type->fields[i].type, value + type->fields[i].offset, packed);
    }
    if (type->kind != TG_TYPE_STRING && type->kind != TG_TYPE_LIST) return;
    tg_list list;
    memcpy(&list, value, sizeof list);
    const tg_type *element = type->element;
    tg_string bytes = {list.items, list.count * (element ? element->size : 1)};
    if (packed) bytes.data = take_packed(packed, bytes.size);
    char *copy = NULL;
    if (bytes.size && element && element->kind >= TG_TYPE_STRING) {
        bytes.data = copy = tg_duplicate(&self->allocator, bytes.data, bytes.size);
        self->failed |= !copy;
        for (size_t at = 0; !self->failed && at < bytes.size; at += element->size)
            keep_pointees(self, element, copy + at, packed);
    }
    const tg_kept_bytes *kept = self->failed ? NULL : keep_bytes(self, bytes);
    memcpy(value, &(tg_list){kept ? kept->data : NULL, kept ? list.count : 0}, sizeof list);
    tg_release(&self->allocator, copy);
}

static void pack_pointees(const tg_type *type, const char *value, tg_buffer *out) {
    for (size_t i = 0; type->kind == TG_TYPE_STRUCT && i < type->count; i++) {
        if (!type->fields[i].has_offset || value[type->fields[i].has_offset])
            pack_pointees(type->fields[i].type, value + type->fields[i].offset, out);
    }
    if (type->kind != TG_TYPE_STRING && type->kind != TG_TYPE_LIST) return;
    tg_list list;
    memcpy(&list, value, sizeof list);
    tg_buffer_append(out, list.items, list.count * (type->element ? type->element->size : 1));
    for (size_t i = 0; type->element && i < list.count; i++)
        pack_pointees(type->element, (const char *)list.items + i * type->element->size, out);
}

/* ---- Keys ---- */

static bool stands_before(tg_id_place a, tg_id_place b) {
    return a.origin.file != b.origin.file ? a.origin.file < b.origin.file : a.offset < b.offset;
}

/* How many blocks begin at the place or before it. */
static size_t blocks_up_to(const tg_id_column *self, tg_id_place place) {
    const tg_id_place *blocks = (const void *)self->blocks.data;
    size_t low = 0;
    for (size_t high = self->blocks.size / sizeof *blocks; low < high;) {
        size_t middle = (low + high) / 2;
        if (stands_before(place, blocks[middle])) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static void begin_id_block(tg_id_column *self, tg_id_place place) {
    size_t at = blocks_up_to(self, place) * sizeof place;
    if (at && !memcmp(self->blocks.data + at - sizeof place, &place, sizeof place)) return;
    self->store->failed |= !tg_buffer_reserve(&self->blocks, sizeof place);
    if (self->store->failed) return;
    memmove(self->blocks.data + at + sizeof place, self->blocks.data + at, self->blocks.size - at);
    memcpy(self->blocks.data + at, &place, sizeof place);
    self->blocks.size += sizeof place;
}

static tg_id_key scope_key(const tg_id_column *self, tg_id_place place) {
    if (self->ids->scope == TG_SCOPE_RUN) return (tg_id_key){1, {place.origin.run}};
    if (self->ids->scope == TG_SCOPE_FILE) return (tg_id_key){1, {place.origin.file}};
    const tg_id_place *blocks = (const void *)self->blocks.data;
    size_t count = blocks_up_to(self, place);
    bool is_inside = count && blocks[count - 1].origin.file == place.origin.file;
    return (tg_id_key){2, {place.origin.file, is_inside ? blocks[count - 1].offset + 1 : 0}};
}

static uint64_t widened_integer(const tg_type *type, const void *value) {
    return type->kind == TG_TYPE_SIGNED ? (uint64_t)tg_signed_value(type, value)
                                        : tg_unsigned_value(type, value);
}

/* ---- Entries ---- */

static size_t id_key_size(const tg_id_column *self) {
    return (self->model->key_count + (self->ids->scope == TG_SCOPE_BLOCK ? 2 : 1)) *
           sizeof(uint64_t);
}

static size_t id_entry_size(const tg_id_column *self) {
    return sizeof(tg_id_definition) + id_key_size(self) +
           (tg_value_size(self->field.type) + 7) / 8 * 8;
}

static char *id_entry_value(const tg_id_column *self, const tg_id_definition *entry) {
    return (char *)(entry + 1) + id_key_size(self);
}

/* If there is none, `*hash` is where it belongs. Ids that count upwards stay neighbours. */
static tg_id_definition *find_id_entry(const tg_id_column *self, const tg_id_key *key,
                                       uint64_t *hash) {
    *hash = 0;
    for (size_t i = 0; i < key->count; i++)
        *hash = (i ? tg_id_mix(*hash, self->index.seed) : 0) + key->words[i];
    for (uint64_t at; (at = tg_id_map_get(&self->index, *hash)); *hash += TG_NEXT_HASH) {
        tg_id_definition *entry = (void *)(self->entries.data + at - 1);
        if (!memcmp(entry + 1, key->words, key->count * sizeof(uint64_t))) return entry;
    }
    return NULL;
}

static bool wins_over(const tg_id_definition *self, const tg_id_definition *other) {
    if (self->replaces != other->replaces) return self->replaces;
    return self->replaces ? stands_before(other->place, self->place)
                          : stands_before(self->place, other->place);
}

/* A lookup counts as early only once its answer changes, so an id that nothing defines does not. */
static void note_lookup(tg_id_column *self, uint64_t hash) {
    uint64_t *count = tg_id_map_put(&self->lookups, hash);
    self->store->failed |= !count;
    if (count) *count += *count ? 1 : 2;
}

static void note_new_answer(tg_id_column *self, uint64_t hash) {
    tg_id_entry *counted = self->lookups.count ? tg_id_map_probe(&self->lookups, hash) : NULL;
    if (!counted || !counted->value) return;
    *self->store->early += counted->value - 1;
    counted->value = 1;
}

/* Uses the room behind the last entry to build the new one. */
static void put_id_entry(tg_id_column *self, tg_id_definition head, const tg_id_key *key,
                         const void *value, tg_string *packed) {
    tg_definitions *store = self->store;
    size_t size = id_entry_size(self);
    tg_id_definition *made = (void *)tg_buffer_reserve(&self->entries, size);
    store->failed |= !made;
    if (store->failed) return;
    uint64_t hash;
    tg_id_definition *known = find_id_entry(self, key, &hash);
    bool wins = !known || wins_over(&head, known);
    if (!wins && !packed) return;
    *(tg_id_definition *)memset(made, 0, size) = head;
    memcpy(made + 1, key->words, id_key_size(self));
    if (head.is_present) {
        memcpy(id_entry_value(self, made), value, tg_value_size(self->field.type));
        keep_pointees(store, self->field.type, id_entry_value(self, made), packed);
    }
    if (!wins) return;
    if (known ? known->is_present != made->is_present ||
                    memcmp(known + 1, made + 1, size - sizeof head) != 0
              : made->is_present)
        note_new_answer(self, hash);
    if (known) {
        memcpy(known, made, size);
        return;
    }
    uint64_t *slot = tg_id_map_put(&self->index, hash);
    store->failed |= !slot;
    if (!slot) return;
    *slot = self->entries.size + 1;
    self->entries.size += size;
}

/* A text that is not kept is no key yet. It has to be kept if it may be counted as one later. */
static uint64_t text_key(tg_definitions *self, tg_string text) {
    return (uintptr_t)(self->early ? keep_bytes(self, text)
                                   : find_kept_bytes(self, text, &(uint64_t){0}));
}

const void *tg_id_column_find(tg_id_column *self, const tg_path *const *keys,
                              const void *const *values, tg_id_place *place) {
    tg_id_key key = scope_key(self, *place);
    uint64_t hash;
    for (size_t i = 0; i < self->model->key_count; i++) {
        const tg_type *type = keys[i]->field.type;
        key.words[key.count++] = type->kind == TG_TYPE_STRING
                                     ? text_key(self->store, *(const tg_string *)values[i])
                                     : widened_integer(type, values[i]);
    }
    tg_id_definition *entry = find_id_entry(self, &key, &hash);
    if (self->store->early) note_lookup(self, hash);
    if (!entry) return NULL;
    *place = entry->place;
    return entry->is_present ? id_entry_value(self, entry) : NULL;
}

/* ---- Records ---- */

static void define_one_id(const tg_id_source *source, tg_id_place place, const tg_record *record,
                          const tg_type *id_type, const void *id) {
    tg_id_column *column = source->column;
    tg_id_key key = scope_key(column, place);
    for (size_t i = 0; i < source->definer->key_count; i++) {
        const tg_type *type = i ? source->keys[i].type : id_type;
        const void *part = i ? tg_field_value(&source->keys[i], record) : id;
        if (!part) return;
        key.words[key.count++] =
            type->kind == TG_TYPE_STRING
                ? (uintptr_t)keep_bytes(column->store, *(const tg_string *)part)
                : widened_integer(type, part);
    }
    const tg_type *own = source->value.type, *common = column->field.type;
    const void *value = tg_field_value(&source->value, record);
    uint64_t wide;
    if (value && own->kind <= TG_TYPE_HEX) {
        wide = widened_integer(own, value);
        bool fits = own->kind == common->kind || common->kind != TG_TYPE_SIGNED || wide >> 63 == 0;
        value = fits ? &wide : NULL;
    }
    const bool *overrides =
        source->overrides.type ? tg_field_value(&source->overrides, record) : NULL;
    bool replaces = !source->definer->first_counts || (overrides && *overrides);
    put_id_entry(column, (tg_id_definition){place, replaces, value != NULL}, &key, value, NULL);
}

static void take_definition(const tg_id_source *source, tg_id_place place,
                            const tg_record *record) {
    const tg_type *type = source->keys->type;
    const void *id = tg_field_value(source->keys, record);
    if (!id) return;
    tg_list ids = {id, 1};
    if (type->element) {
        memcpy(&ids, id, sizeof ids);
        type = type->element;
    }
    for (size_t i = 0; i < ids.count; i++)
        define_one_id(source, place, record, type, (const char *)ids.items + i * type->size);
}

tg_status tg_definitions_add(tg_definitions *self, const tg_format *format, tg_origin origin,
                             const tg_record *records, size_t count) {
    if (format->abi_version != TG_ABI_VERSION) return TG_MISUSE;
    for (size_t at = 0; at < self->sources.size; at += sizeof(tg_id_source)) {
        const tg_id_source *source = (const void *)(self->sources.data + at);
        for (size_t i = 0; source->format == format && i < count && !self->failed; i++) {
            const tg_record *record = tg_record_at(format, records, i);
            if (record->kind != source->kind) continue;
            if (source->definer) {
                take_definition(source, (tg_id_place){origin, record->offset}, record);
            } else {
                begin_id_block(source->column, (tg_id_place){origin, record->offset});
            }
        }
    }
    return self->failed ? TG_NO_MEMORY : TG_OK;
}

bool tg_definitions_want(const tg_definitions *self, const tg_format *format, uint32_t kind) {
    for (size_t at = 0; at < self->sources.size; at += sizeof(tg_id_source)) {
        const tg_id_source *source = (const void *)(self->sources.data + at);
        if (source->format == format && source->kind == kind) return true;
    }
    return false;
}

bool tg_definitions_need_order(const tg_definitions *self) {
    const tg_id_column *column = self->columns;
    while (column && column->ids->scope != TG_SCOPE_BLOCK) column = column->next;
    return column;
}

/* ---- Between processes ---- */

/* NULL unless that word of a key stands for a string. */
static const tg_type *text_in_key(const tg_id_column *self, size_t word) {
    size_t first = id_key_size(self) / sizeof(uint64_t) - self->model->key_count;
    const tg_type *type = word < first ? NULL : self->key_types[word - first];
    return type && type->kind == TG_TYPE_STRING ? type : NULL;
}

static void pack_id_column(const tg_id_column *self, tg_buffer *out) {
    size_t size = id_entry_size(self);
    uint64_t counts[] = {self->blocks.size / sizeof(tg_id_place), self->entries.size / size};
    tg_buffer_append(out, counts, sizeof counts);
    tg_buffer_append(out, self->blocks.data, self->blocks.size);
    for (size_t at = 0; at < self->entries.size; at += size) {
        const tg_id_definition *entry = (const void *)(self->entries.data + at);
        const uint64_t *words = (const uint64_t *)(entry + 1);
        tg_buffer_append(out, entry, size);
        for (size_t i = 0; i < id_key_size(self) / sizeof *words; i++) {
            const tg_kept_bytes *text = text_in_key(self, i) ? kept_bytes_at(words[i]) : NULL;
            if (text) tg_buffer_append(out, text, sizeof *text + text->size);
        }
        if (entry->is_present) pack_pointees(self->field.type, id_entry_value(self, entry), out);
    }
}

static void merge_id_column(tg_id_column *self, tg_string *packed) {
    uint64_t blocks = take_packed_word(packed), entries = take_packed_word(packed);
    tg_id_definition head;
    while (blocks--) {
        memcpy(&head.place, take_packed(packed, sizeof head.place), sizeof head.place);
        begin_id_block(self, head.place);
    }
    while (entries-- && !self->store->failed) {
        const char *entry = take_packed(packed, id_entry_size(self));
        tg_id_key key = {.count = id_key_size(self) / sizeof(uint64_t)};
        memcpy(&head, entry, sizeof head);
        memcpy(key.words, entry + sizeof head, id_key_size(self));
        for (size_t i = 0; i < key.count; i++) {
            if (!text_in_key(self, i)) continue;
            size_t size = take_packed_word(packed);
            key.words[i] =
                (uintptr_t)keep_bytes(self->store, (tg_string){take_packed(packed, size), size});
        }
        put_id_entry(self, head, &key, entry + sizeof head + id_key_size(self), packed);
    }
}

void tg_definitions_pack(const tg_definitions *self, tg_buffer *out) {
    for (const tg_id_column *each = self->columns; each; each = each->next)
        pack_id_column(each, out);
}

tg_status tg_definitions_merge(tg_definitions *self, tg_string packed) {
    for (tg_id_column *each = self->columns; each && !self->failed; each = each->next)
        merge_id_column(each, &packed);
    return self->failed ? TG_NO_MEMORY : TG_OK;
}

/* ---- The store ---- */

void tg_definitions_count_early(tg_definitions *self, uint64_t *count) {
    self->early = count;
}

tg_definitions *tg_definitions_new(const tg_options *options) {
    tg_allocator allocator = options ? options->allocator : (tg_allocator){0};
    tg_definitions *self = tg_allocate(&allocator, sizeof *self);
    if (!self) return NULL;
    self->allocator = self->sources.allocator = allocator;
    tg_id_map_init(&self->texts, &allocator);
    return self;
}

void tg_definitions_delete(tg_definitions *self) {
    if (!self) return;
    tg_allocator allocator = self->allocator;
    for (tg_path *path; (path = self->last_path); tg_release(&allocator, path))
        self->last_path = path->made_before;
    for (tg_id_column *column; (column = self->columns); tg_release(&allocator, column)) {
        self->columns = column->next;
        tg_buffer_free(&column->entries);
        tg_buffer_free(&column->blocks);
        tg_id_map_free(&column->index);
        tg_id_map_free(&column->lookups);
    }
    for (size_t i = 0; self->texts.entries && i <= self->texts.mask; i++)
        tg_release(&allocator, kept_bytes_at(self->texts.entries[i].value));
    tg_id_map_free(&self->texts);
    tg_buffer_free(&self->sources);
    tg_release(&allocator, self);
}

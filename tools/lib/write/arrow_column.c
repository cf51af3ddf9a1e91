#include "arrow_column.h"

#include "runtime/base/text.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/table/table.h"
#include "values.h"

#include <sys/mman.h>

/* It holds both i64 and u64. */
static const tg_type any_integer = {TG_TYPE_SIGNED, .size = sizeof(tg_wide)};

/* ---- Types ---- */

static arrow_layout layout_of(const tg_type *type) {
    if (type_is(type, TYPE_PATH) || type_is(type, TYPE_NULL)) return ARROW_TEXT;
    switch (type->kind) {
    case TG_TYPE_BOOL: return ARROW_BOOL;
    case TG_TYPE_ENUM: return ARROW_ENUM;
    case TG_TYPE_STRING: return ARROW_TEXT;
    case TG_TYPE_LIST: return type->meaning ? ARROW_BYTES : ARROW_LIST;
    case TG_TYPE_STRUCT: return ARROW_STRUCT;
    default: return ARROW_FIXED;
    }
}

static const char *format_of(const tg_type *type) {
    static const char *const others[] = {NULL, "b", "i", "u", "z", "+l", "+s"};
    static const char *const integers[][4] = {{"C", "S", "I", "L"}, {"c", "s", "i", "l"}};
    if (layout_of(type) != ARROW_FIXED) return others[layout_of(type)];
    if (type->size == sizeof(tg_wide)) return type == &any_integer ? "d:20,0" : "d:38,0";
    if (type->meaning == TG_MEANS_TIMESTAMP) return "tsn:UTC";
    if (type->meaning) return type->meaning == TG_MEANS_DATETIME ? "tsn:" : "tDn";
    return type->kind == TG_TYPE_FLOAT
               ? "g"
               : integers[type->kind == TG_TYPE_SIGNED][__builtin_ctzll(type->size)];
}

static bool arrow_types_agree(const tg_type *a, const tg_type *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->size != b->size || a->count != b->count || a->names != b->names ||
        strcmp(format_of(a), format_of(b)) != 0)
        return false;
    bool agree = !a->element || arrow_types_agree(a->element, b->element);
    for (size_t i = 0; agree && a->fields && i < a->count; i++) {
        const tg_field *x = &a->fields[i], *y = &b->fields[i];
        agree = !strcmp(x->name, y->name) && x->offset == y->offset &&
                x->has_offset == y->has_offset && arrow_types_agree(x->type, y->type);
    }
    return agree;
}

const tg_type *arrow_common_type(const tg_type *a, const tg_type *b) {
    if (type_is(a, TYPE_NULL)) return b;
    if (type_is(b, TYPE_NULL) || arrow_types_agree(a, b)) return a;
    if (!type_is_number(a) || !type_is_number(b) || a->meaning || b->meaning)
        return &basic_types[TYPE_STRING];
    if (a->kind == TG_TYPE_FLOAT || b->kind == TG_TYPE_FLOAT) return &basic_types[TYPE_F64];
    if (a->kind != TG_TYPE_SIGNED && b->kind != TG_TYPE_SIGNED) return &basic_types[TYPE_U64];
    if (type_is(a, TYPE_I128) || type_is(b, TYPE_I128)) return &basic_types[TYPE_I128];
    size_t bits_a = a->size * 8 + (a->kind != TG_TYPE_SIGNED),
           bits_b = b->size * 8 + (b->kind != TG_TYPE_SIGNED);
    return bits_a > 64 || bits_b > 64 ? &any_integer : &basic_types[TYPE_I64];
}

/* ---- Life ---- */

/* Room that is never used costs little, and less than moving the rest often. */
TG_INLINE char *room_in(tg_buffer *buffer, size_t size) {
    if (TG_UNLIKELY(buffer->capacity - buffer->size <= size))
        must(tg_buffer_reserve(buffer, size + 3 * buffer->size + 8));
    return buffer->data + buffer->size;
}

TG_INLINE char *grow(tg_buffer *buffer, size_t size) {
    char *room = room_in(buffer, size);
    buffer->size += size;
    return room;
}

static void put_bytes(tg_buffer *buffer, const tg_buffer *more) {
    if (more->size) memcpy(grow(buffer, more->size), more->data, more->size);
}

static bool has_offsets(const arrow_column *self) {
    return self->layout >= ARROW_TEXT && self->layout <= ARROW_LIST;
}

TG_INLINE void check_offset(const arrow_column *self, size_t offset) {
    if (offset > INT32_MAX)
        job_fail("a value of '%s' is larger than Arrow's limit of 2 GiB", self->name);
}

TG_INLINE void push_number(arrow_column *self, size_t number) {
    check_offset(self, number);
    memcpy(grow(&self->values, sizeof(int32_t)), &number, sizeof(int32_t));
}

static size_t end_offset(const arrow_column *self) {
    return self->layout == ARROW_LIST ? self->children->length : self->bytes.size;
}

void arrow_column_init(arrow_column *self, const char *name, const tg_type *type) {
    tg_buffer empty = {.allocator = job_get_host()->allocator};
    arrow_layout layout = layout_of(type);
    size_t width = layout <= ARROW_BOOL ? type->size : layout == ARROW_STRUCT ? 0 : sizeof(int32_t);
    *self = (arrow_column){
        layout, (uint32_t)width, .values = empty, empty, empty, .format = format_of(type), type};
    tg_buffer valid = empty;
    tg_append_utf8(&valid, string_of(name));
    tg_buffer_append(&valid, "", 1);
    self->name = valid.data;
    if (valid.failed) out_of_memory();
    if (layout == ARROW_LIST) arrow_column_add_member(self, "item", type->element);
    for (size_t i = 0; layout == ARROW_STRUCT && i < type->count; i++)
        arrow_column_add_member(self, type->fields[i].name, type->fields[i].type);
    if (has_offsets(self)) push_number(self, 0);
}

void arrow_column_free(arrow_column *self) {
    for (size_t i = 0; i < self->child_count; i++) arrow_column_free(&self->children[i]);
    if (self->variant) arrow_column_free(self->variant);
    tg_release(&self->values.allocator, self->variant);
    tg_release(&self->values.allocator, self->children);
    tg_release(&self->values.allocator, self->name);
    /* What lies in a slab has no capacity. */
    if (self->validity.capacity) tg_buffer_free(&self->validity);
    if (self->values.capacity) tg_buffer_free(&self->values);
    if (self->bytes.capacity) tg_buffer_free(&self->bytes);
}

static arrow_column *add_child(arrow_column *self) {
    size_t count = self->child_count;
    if (!(count & (count - 1)))
        self->children = must(tg_resize(&self->values.allocator, self->children,
                                        (count ? 2 * count : 1) * sizeof *self));
    self->children[self->child_count++] = (arrow_column){0};
    return &self->children[count];
}

void arrow_column_add_member(arrow_column *self, const char *name, const tg_type *type) {
    arrow_column_init(add_child(self), name, type);
}

static arrow_column *add_variant(arrow_column *self) {
    return self->variant = must(tg_allocate(&self->values.allocator, sizeof *self));
}

void arrow_column_clear(arrow_column *self) {
    for (size_t i = 0; i < self->child_count; i++) arrow_column_clear(&self->children[i]);
    if (self->variant) arrow_column_clear(self->variant);
    self->length = self->validity.size = self->bytes.size = 0;
    self->values.size = has_offsets(self) ? self->width : 0;
}

/* ---- Nulls ---- */

TG_INLINE uint64_t *null_words(arrow_column *self, size_t count) {
    tg_buffer *bits = &self->validity;
    while (bits->size < count * sizeof(uint64_t)) memset(grow(bits, 8), 0, 8);
    return (void *)bits->data;
}

static bool is_null(const arrow_column *self, size_t row) {
    return row >= self->length ||
           (row / 8 < self->validity.size && self->validity.data[row / 8] >> row % 8 & 1);
}

/* The bits stand for the rows from `row` on. */
TG_INLINE void mark_nulls(arrow_column *self, size_t row, uint64_t bits) {
    uint64_t *words = null_words(self, row / 64 + 2) + row / 64;
    words[0] |= bits << row % 64;
    words[1] |= bits >> 1 >> (63 - row % 64);
}

static void add_nulls(arrow_column *self, size_t count) {
    char *out = grow(&self->values, count * self->width);
    if (has_offsets(self)) {
        const int32_t end = (int32_t)end_offset(self);
        for (size_t i = 0; i < count; i++) memcpy(out + i * sizeof end, &end, sizeof end);
    } else {
        memset(out, 0, count * self->width);
    }
    for (size_t i = 0; i < count; i += 64)
        mark_nulls(self, self->length + i, first_rows(MIN(count - i, 64)));
    self->length += count;
}

TG_INLINE void pad(arrow_column *self, size_t length) {
    if (self->length != length) add_nulls(self, length - self->length);
}

/* ---- One value of any type ---- */

static size_t put_value(arrow_column *self, size_t row, const tg_type *type, const void *value);

static bool holds_as_it_is(const arrow_column *self, const tg_type *type) {
    return self->width == type->size &&
           (self->type->kind == TG_TYPE_FLOAT) == (type->kind == TG_TYPE_FLOAT);
}

static void put_number(arrow_column *self, const tg_type *type, const void *value) {
    char *out = grow(&self->values, self->width);
    if (holds_as_it_is(self, type)) {
        memcpy(out, value, self->width);
        return;
    }
    tg_wide number = wide_value(type, value);
    double real = (double)number;
    memcpy(out, self->type->kind == TG_TYPE_FLOAT ? (void *)&real : (void *)&number, self->width);
}

static size_t put_items(arrow_column *items, tg_list list) {
    const tg_type *type = items->type;
    size_t size = list.count * type->size;
    for (size_t i = 0; i < list.count; i++)
        size += put_value(items, items->length, type, (const char *)list.items + i * type->size);
    return size;
}

static size_t put_members(arrow_column *self, size_t row, const char *holder) {
    size_t size = 0;
    for (size_t i = 0; i < self->child_count; i++) {
        const tg_field *member = &self->type->fields[i];
        if (member->has_offset && !holder[member->has_offset]) continue;
        size += put_value(&self->children[i], row, member->type, holder + member->offset);
    }
    return size;
}

static size_t put_value(arrow_column *self, size_t row, const tg_type *type, const void *value) {
    size_t size = 0, before = self->bytes.size;
    pad(self, row);
    switch (self->layout) {
    case ARROW_ENUM: push_number(self, tg_unsigned_value(type, value)); break;
    case ARROW_TEXT: append_as_utf8(&self->bytes, type, value); break;
    case ARROW_BYTES:
        tg_buffer_append(&self->bytes, list_value(value).items, list_value(value).count);
        break;
    case ARROW_LIST: size = put_items(self->children, list_value(value)); break;
    case ARROW_STRUCT: size = put_members(self, row, value); break;
    default: put_number(self, type, value);
    }
    if (self->bytes.failed) out_of_memory();
    if (has_offsets(self)) push_number(self, end_offset(self));
    self->length++;
    return size + self->bytes.size - before;
}

/* ---- Many numbers or strings at once ---- */

/* One loop serves all widths: it reads the whole word that holds a value, and writes zeros after
 * it. */
TG_INLINE void copy_numbers(arrow_column *self, size_t size, const void *const *records,
                            size_t offset, uint64_t chosen, size_t count) {
    const size_t width = self->width, skipped = offset % 8;
    const uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    char *out = room_in(&self->values, count * width + sizeof mask);
    self->values.size += count * width;
    if (chosen & (chosen + 1)) memset(out, 0, count * width);
    while (chosen) {
        size_t i = batch_take_index(&chosen);
        uint64_t word =
            tg_load64((const char *)records[i] + offset - skipped) >> 8 * skipped & mask;
        memcpy(out + i * width, &word, sizeof word);
    }
}

enum { TEXT_SLACK = 32 };

/* Most texts are short. It never reads past one. */
TG_INLINE void copy_short_text(char *out, tg_string text) {
    const size_t size = text.size;
    if (size > 32) {
        memcpy(out, text.data, size);
    } else if (size >= 16) {
        memcpy(out, text.data, 16), memcpy(out + size - 16, text.data + size - 16, 16);
    } else if (size >= 8) {
        memcpy(out, text.data, 8), memcpy(out + size - 8, text.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, text.data, 4), memcpy(out + size - 4, text.data + size - 4, 4);
    } else if (size) {
        out[0] = text.data[0], out[size / 2] = text.data[size / 2];
        out[size - 1] = text.data[size - 1];
    }
}

/* It overwrites TEXT_SLACK bytes after the text. */
static bool is_all_ascii(char *text, size_t size) {
    uint64_t all = 0;
    memset(text + size, 0, TEXT_SLACK);
    for (const char *at = text; at < text + size; at += TEXT_SLACK)
        all |= (tg_load64(at) | tg_load64(at + 8)) | (tg_load64(at + 16) | tg_load64(at + 24));
    return !(all & 0x8080808080808080);
}

/* Adds nothing, and returns false, unless all can stay as they are. */
TG_OUTLINE bool copy_texts(arrow_column *self, bool is_json, const void *const *records,
                           size_t offset, uint64_t chosen, size_t count) {
    const size_t start = self->bytes.size;
    const bool has_nulls = chosen & (chosen + 1);
    uint32_t *ends = (void *)room_in(&self->values, count * sizeof *ends);
    if (has_nulls) memset(ends, 0, count * sizeof *ends);
    char *bytes = self->bytes.data;
    size_t end = start, capacity = self->bytes.capacity;
    while (chosen) {
        size_t i = batch_take_index(&chosen);
        const tg_string text =
            *(const tg_string *)(const void *)((const char *)records[i] + offset);
        if (is_json && *text.data == '"') return false;
        if (TG_UNLIKELY(end + text.size + TEXT_SLACK >= capacity)) {
            bytes = room_in(&self->bytes, end - start + text.size + TEXT_SLACK) - start;
            capacity = self->bytes.capacity;
        }
        copy_short_text(bytes + end, text);
        ends[i] = (uint32_t)(end += text.size);
    }
    if (end > INT32_MAX || !is_all_ascii(bytes + start, end - start)) return false;
    for (uint32_t i = 0, last = (uint32_t)start; has_nulls && i < count; i++)
        ends[i] = last = MAX(last, ends[i]);
    self->bytes.size = end;
    self->values.size += count * sizeof *ends;
    return true;
}

TG_OUTLINE size_t put_each(arrow_column *self, size_t row, const tg_type *type,
                           const void *const *records, size_t offset, uint64_t chosen) {
    size_t size = 0;
    while (chosen) {
        size_t i = batch_take_index(&chosen);
        const void *value = (const char *)records[i] + offset;
        /* JSON stays as it stands, but for a string, which loses its quotes. */
        bool stays = type_is_json(type) && *((const tg_string *)value)->data != '"';
        size += put_value(self, row + i, stays ? &basic_types[TYPE_STRING] : type, value);
    }
    return size;
}

size_t arrow_column_put(arrow_column *self, size_t row, const tg_type *type,
                        const void *const *records, size_t offset, uint64_t chosen) {
    if (TG_UNLIKELY(!(chosen & 1))) {
        if (!chosen) return 0;
        size_t skipped = (size_t)__builtin_ctzll(chosen);
        row += skipped, records += skipped, chosen >>= skipped;
    }
    const size_t count = 64 - (size_t)__builtin_clzll(chosen), before = self->bytes.size;
    pad(self, row);
    if (self->layout <= ARROW_ENUM && self->width <= 8 &&
        (self->type == type || holds_as_it_is(self, type))) {
        copy_numbers(self, type->size, records, offset, chosen, count);
    } else if (self->layout != ARROW_TEXT || type->kind != TG_TYPE_STRING ||
               !copy_texts(self, type_is_json(type), records, offset, chosen, count)) {
        return put_each(self, row, type, records, offset, chosen);
    }
    if (chosen & (chosen + 1)) mark_nulls(self, row, chosen ^ first_rows(count));
    self->length = row + count;
    return self->bytes.size - before;
}

/* ---- Variants. A value is converted only once, so the order of the types does not matter. ---- */

static bool can_hold(const arrow_column *self, const tg_type *type) {
    return (self->layout == ARROW_TEXT && layout_of(type) == ARROW_TEXT) ||
           arrow_types_agree(self->type, type);
}

arrow_column *arrow_column_variant(arrow_column *self, const tg_type *type) {
    if (self->type == type) return self;
    if (type_is(self->type, TYPE_NULL)) arrow_column_retype(self, type);
    if (can_hold(self, type)) return self;
    if (!self->variant) arrow_column_init(add_variant(self), self->name, type);
    return arrow_column_variant(self->variant, type);
}

static void drop_column(void *self) {
    arrow_column_free(self);
}

/* `other` has texts or single values of a fixed width. */
static void put_row_of(arrow_column *self, size_t row, const arrow_column *other) {
    const void *value = other->values.data + row * other->width;
    if (other->layout == ARROW_TEXT) {
        const int32_t *ends = value;
        put_value(self, row, &basic_types[TYPE_STRING],
                  &(tg_string){other->bytes.data + ends[0], (size_t)(ends[1] - ends[0])});
    } else {
        put_value(self, row, other->type, value);
    }
}

void arrow_column_retype(arrow_column *self, const tg_type *type) {
    if (!self->variant && can_hold(self, type)) {
        self->type = type;
        return;
    }
    arrow_column *whole = allocate_resource(sizeof *whole, drop_column);
    arrow_column_init(whole, self->name, type);
    size_t length = 0;
    for (const arrow_column *each = self; each; each = each->variant)
        length = MAX(length, each->length);
    for (size_t row = 0; row < length; row++) {
        const arrow_column *holder = self;
        while (holder && is_null(holder, row)) holder = holder->variant;
        if (holder) put_row_of(whole, row, holder);
    }
    arrow_column before = *self;
    *self = *whole;
    *whole = before;
    release(whole);
}

/* ---- Whole columns ---- */

void arrow_column_extend(arrow_column *self, size_t row, const arrow_column *more) {
    const size_t count = more->length;
    if (!count) return;
    pad(self, row);
    size_t base = has_offsets(self) ? end_offset(self) : 0;
    if (has_offsets(self)) {
        check_offset(self, base + end_offset(more));
        const int32_t *ends = (const int32_t *)(const void *)more->values.data + 1;
        int32_t *out = (void *)grow(&self->values, count * sizeof *out);
        for (size_t i = 0; i < count; i++) out[i] = ends[i] + (int32_t)base;
    } else {
        put_bytes(&self->values, &more->values);
    }
    put_bytes(&self->bytes, &more->bytes);
    for (size_t i = 0; i < more->validity.size; i += 8)
        mark_nulls(self, row + 8 * i, tg_load64(more->validity.data + i));
    self->length += count;
    for (size_t i = 0; i < more->child_count; i++)
        arrow_column_extend(&self->children[i], self->layout == ARROW_LIST ? base : row,
                            &more->children[i]);
}

static size_t room_for(const tg_buffer *buffer) {
    return buffer->size + -buffer->size % ARROW_ALIGNMENT;
}

size_t arrow_column_complete(arrow_column *self, size_t length) {
    pad(self, length);
    if (self->validity.size) null_words(self, (length + 63) / 64);
    size_t room = room_for(&self->values) + room_for(&self->validity) + room_for(&self->bytes);
    for (size_t i = 0; i < self->child_count; i++)
        room += arrow_column_complete(
            &self->children[i], self->layout == ARROW_STRUCT ? length : self->children->length);
    return room + (self->variant ? arrow_column_complete(self->variant, length) : 0);
}

/* One call costs less than a fault for each page. If it fails, the faults come as usual. */
static void map_pages(char *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
    size_t within_page = (uintptr_t)start % 4096;
    if (size > 4096) madvise(start - within_page, within_page + size, MADV_POPULATE_WRITE);
#else
    (void)start, (void)size;
#endif
}

/* New memory costs more than all else, so a column that stays the same is kept only once. */
static void copy_buffer(tg_buffer *self, const tg_buffer *model, const tg_buffer *before,
                        arrow_slab *slab) {
    *self = (tg_buffer){slab->free, model->size, .allocator = model->allocator};
    if (!model->size) return;
    if (before && before->size >= model->size && !memcmp(before->data, model->data, model->size)) {
        *self = *before;
        return;
    }
    map_pages(slab->free, model->size);
    memcpy(slab->free, model->data, model->size);
    slab->free += room_for(model);
}

void arrow_column_copy(arrow_column *self, const arrow_column *model, const arrow_column *before,
                       arrow_slab *slab) {
    const tg_allocator *allocator = &model->values.allocator;
    *self = (arrow_column){model->layout, model->width, model->length, .format = model->format,
                           model->type};
    /* The others change as they are finished. */
    bool may_share = before && before->layout == self->layout && self->layout != ARROW_BOOL &&
                     self->layout != ARROW_ENUM;
    copy_buffer(&self->values, &model->values, may_share ? &before->values : NULL, slab);
    copy_buffer(&self->bytes, &model->bytes, may_share ? &before->bytes : NULL, slab);
    copy_buffer(&self->validity, &model->validity, NULL, slab);
    self->name = must(tg_duplicate(allocator, model->name, strlen(model->name)));
    for (size_t i = 0; i < model->child_count; i++)
        arrow_column_copy(add_child(self), &model->children[i],
                          before && i < before->child_count ? &before->children[i] : NULL, slab);
    if (model->variant) arrow_column_copy(add_variant(self), model->variant, NULL, slab);
}

/* ---- Finishing ---- */

/* In place. */
static void pack_bools(tg_buffer *bools) {
    for (size_t i = 0; i < bools->size; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, bools->data + i, MIN(bools->size - i, 8));
        bools->data[i / 8] = (char)(eight * 0x0102040810204080 >> 56);
    }
}

/* The named values come first. One that has no name is its number, if it occurs. */
static void make_dictionary(arrow_column *self) {
    const tg_type *type = self->type;
    int32_t *values = (void *)self->values.data;
    size_t count = type->count;
    for (size_t row = 0; row < self->length; row++)
        count = (size_t)values[row] < count ? count : (size_t)values[row] + 1;
    int32_t *places = allocate(count, sizeof *places); /* from 1 */
    arrow_column_add_member(self, "", &basic_types[TYPE_STRING]);
    arrow_column *names = self->children;
    for (size_t i = 0; i < type->count; i++) {
        if (!type->names[i]) continue;
        put_value(names, names->length, &basic_types[TYPE_STRING],
                  &(tg_string){type->names[i], strlen(type->names[i])});
        places[i] = (int32_t)names->length;
    }
    for (size_t row = 0; row < self->length; row++) {
        if (is_null(self, row)) continue;
        int32_t *known = &places[values[row]];
        if (!*known) put_value(names, names->length, type, &(uint16_t){(uint16_t)values[row]});
        if (!*known) *known = (int32_t)names->length;
        values[row] = *known - 1;
    }
    release(places);
}

void arrow_column_finish(arrow_column *self) {
    if (self->layout == ARROW_ENUM) make_dictionary(self);
    for (size_t i = 0; i < self->child_count; i++) arrow_column_finish(&self->children[i]);
    uint64_t *words = (void *)self->validity.data;
    for (size_t i = 0; i < self->validity.size / sizeof *words; i++) {
        self->nulls += (size_t)__builtin_popcountll(words[i]);
        words[i] = ~words[i];
    }
    if (self->layout == ARROW_BOOL) pack_bools(&self->values);
    /* Not every consumer takes a null pointer for an empty buffer. */
    if (!self->values.data) room_in(&self->values, 0);
    if (!self->bytes.data && has_offsets(self)) room_in(&self->bytes, 0);
    self->type = NULL;
}

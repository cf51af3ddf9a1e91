#include "arrow_column.h"

#include "runtime/base/text.h"
#include "tools/lib/table/value.h"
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

enum { MAPPED_AT_ONCE = 64 << 10 };

/* One call costs far less than a fault for each page. If it fails, the faults come as usual. */
static void map_ahead(const tg_buffer *buffer) {
#ifdef MADV_POPULATE_WRITE
    char *start = buffer->data + buffer->size;
    size_t left = buffer->capacity - buffer->size, within_page = (uintptr_t)start % 4096;
    madvise(start - within_page, within_page + (left < MAPPED_AT_ONCE ? left : MAPPED_AT_ONCE),
            MADV_POPULATE_WRITE);
#else
    (void)buffer;
#endif
}

/* Room that is never used costs little, and less than moving the rest often. */
TG_INLINE char *grow(tg_buffer *buffer, size_t size) {
    if (TG_UNLIKELY(buffer->capacity - buffer->size <= size))
        must(tg_buffer_reserve(buffer, size + 3 * buffer->size + 8));
    char *room = buffer->data + buffer->size;
    buffer->size += size;
    if (TG_UNLIKELY(buffer->size % MAPPED_AT_ONCE < size)) map_ahead(buffer);
    return room;
}

static void put_bytes(tg_buffer *buffer, const tg_buffer *more) {
    if (more->size) memcpy(grow(buffer, more->size), more->data, more->size);
}

static bool has_offsets(const arrow_column *self) {
    return self->layout >= ARROW_TEXT && self->layout <= ARROW_LIST;
}

TG_INLINE void push_number(arrow_column *self, size_t number) {
    if (number > INT32_MAX)
        job_fail("a value of '%s' is larger than Arrow's limit of 2 GiB", self->name);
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
    tg_release(&self->values.allocator, self->children);
    tg_release(&self->values.allocator, self->name);
    tg_buffer_free(&self->present);
    tg_buffer_free(&self->values);
    tg_buffer_free(&self->bytes);
}

void arrow_column_add_member(arrow_column *self, const char *name, const tg_type *type) {
    size_t count = self->child_count;
    if (!(count & (count - 1)))
        self->children = must(tg_resize(&self->values.allocator, self->children,
                                        (count ? 2 * count : 1) * sizeof *self));
    self->children[self->child_count++] = (arrow_column){0};
    arrow_column_init(&self->children[count], name, type);
}

void arrow_column_clear(arrow_column *self) {
    for (size_t i = 0; i < self->child_count; i++) arrow_column_clear(&self->children[i]);
    self->length = self->nulls = self->present.size = self->bytes.size = 0;
    self->values.size = has_offsets(self) ? self->width : 0;
}

void arrow_column_reserve(arrow_column *self, double growth) {
    for (size_t i = 0; i < self->child_count; i++) arrow_column_reserve(&self->children[i], growth);
    must(tg_buffer_reserve(&self->values, (size_t)((double)self->values.size * (growth - 1))));
    must(tg_buffer_reserve(&self->bytes, (size_t)((double)self->bytes.size * (growth - 1))));
}

static size_t put_value(arrow_column *self, size_t row, const tg_type *type, const void *value);

static void drop_column(void *self) {
    arrow_column_free(self);
}

void arrow_column_retype(arrow_column *self, const tg_type *type) {
    if (layout_of(type) == ARROW_TEXT && self->layout == ARROW_TEXT) return;
    arrow_column *other = allocate_resource(sizeof *other, drop_column);
    arrow_column_init(other, self->name, type);
    for (size_t row = 0; row < self->length; row++) {
        if (!self->nulls || self->present.data[row])
            put_value(other, row, self->type, self->values.data + row * self->width);
    }
    arrow_column before = *self;
    *self = *other;
    *other = before;
    release(other);
}

/* ---- Filling ---- */

TG_INLINE void mark_rows(arrow_column *self, size_t count, bool is_present) {
    if (self->nulls || !is_present) {
        size_t unmarked = self->length - self->present.size;
        memset((char *)memset(grow(&self->present, unmarked + count), true, unmarked) + unmarked,
               is_present, count);
    }
    self->nulls += is_present ? 0 : count;
    self->length += count;
}

static void add_nulls(arrow_column *self, size_t count) {
    char *out = grow(&self->values, count * self->width);
    if (has_offsets(self)) {
        const int32_t end = (int32_t)end_offset(self);
        for (size_t i = 0; i < count; i++) memcpy(out + i * sizeof end, &end, sizeof end);
    } else {
        memset(out, 0, count * self->width);
    }
    mark_rows(self, count, false);
}

TG_INLINE void pad(arrow_column *self, size_t length) {
    if (self->length != length) add_nulls(self, length - self->length);
}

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

static size_t put_members(arrow_column *self, size_t row, const void *holder) {
    size_t size = 0;
    for (size_t i = 0; i < self->child_count; i++) {
        const tg_field *member = &self->type->fields[i];
        const void *value = tg_field_value(member, holder);
        if (value) size += put_value(&self->children[i], row, member->type, value);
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
    if (self->nulls) *grow(&self->present, 1) = true;
    self->length++;
    return size + self->bytes.size - before;
}

TG_INLINE void copy_values(char *out, const void *const *records, size_t count, size_t offset,
                           size_t width) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, (const char *)records[i] + offset, width);
}

/* Most texts are short. It never reads past one. */
TG_INLINE void copy_short_text(char *out, tg_string text) {
    const size_t size = text.size;
    if (size > 16) {
        memcpy(out, text.data, size);
    } else if (size >= 8) {
        memcpy(out, text.data, 8), memcpy(out + size - 8, text.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, text.data, 4), memcpy(out + size - 4, text.data + size - 4, 4);
    } else if (size) {
        out[0] = text.data[0], out[size / 2] = text.data[size / 2];
        out[size - 1] = text.data[size - 1];
    }
}

static bool is_all_ascii(const char *text, size_t size) {
    unsigned char all = 0;
    for (size_t i = 0; i < size; i++) all |= (unsigned char)text[i];
    return all < 0x80;
}

TG_INLINE const tg_string *text_in(const void *record, size_t offset) {
    return (const void *)((const char *)record + offset);
}

/* Adds nothing, and returns false, unless all can stay as they are. */
static bool copy_texts(arrow_column *self, const tg_field *field, const void *const *records,
                       size_t count) {
    const size_t offset = field->offset, before = self->bytes.size;
    const bool is_json = type_is_json(field->type);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += text_in(records[i], offset)->size;
        if (is_json && *text_in(records[i], offset)->data == '"') return false;
    }
    if (before + size > INT32_MAX) return false;
    char *out = grow(&self->bytes, size) - before;
    int32_t *ends = (void *)grow(&self->values, count * sizeof *ends);
    for (size_t i = 0, end = before; i < count; i++) {
        tg_string text = *text_in(records[i], offset);
        copy_short_text(out + end, text);
        ends[i] = (int32_t)(end += text.size);
    }
    if (is_all_ascii(out + before, size)) return true;
    self->bytes.size = before;
    self->values.size -= count * sizeof *ends;
    return false;
}

/* JSON stays as it stands, but for a string, which loses its quotes. */
static void put_texts(arrow_column *self, const tg_field *field, const void *const *records,
                      size_t count) {
    if (copy_texts(self, field, records, count)) return;
    for (size_t i = 0; i < count; i++) {
        const tg_string *text = text_in(records[i], field->offset);
        bool is_quoted = type_is_json(field->type) && *text->data == '"';
        append_as_utf8(&self->bytes, is_quoted ? field->type : &basic_types[TYPE_STRING], text);
        if (self->bytes.failed) out_of_memory();
        push_number(self, self->bytes.size);
    }
}

/* All of the records have the field. */
static size_t put_present(arrow_column *self, size_t row, const tg_field *field,
                          const void *const *records, size_t count) {
    const size_t before = self->bytes.size;
    pad(self, row);
    if (self->layout == ARROW_TEXT && field->type->kind == TG_TYPE_STRING) {
        put_texts(self, field, records, count);
    } else if (self->layout <= ARROW_BOOL && self->width <= 8 &&
               holds_as_it_is(self, field->type)) {
        char *out = grow(&self->values, count * self->width);
        switch (self->width) {
        case 1: copy_values(out, records, count, field->offset, 1); break;
        case 2: copy_values(out, records, count, field->offset, 2); break;
        case 4: copy_values(out, records, count, field->offset, 4); break;
        default: copy_values(out, records, count, field->offset, 8);
        }
    } else {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            size += put_value(self, row + i, field->type, tg_field_value(field, records[i]));
        return size;
    }
    mark_rows(self, count, true);
    return self->bytes.size - before;
}

size_t arrow_column_put(arrow_column *self, size_t row, const tg_field *field,
                        const void *const *records, size_t count) {
    const size_t flag = field->has_offset;
    size_t size = 0;
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = flag ? start : count; end < count && ((const bool *)records[end])[flag];) end++;
        if (end > start)
            size += put_present(self, row + start, field, records + start, end - start);
    }
    return size;
}

void arrow_column_extend(arrow_column *self, size_t row, arrow_column *more, size_t count) {
    if (!more->length) return;
    pad(self, row);
    pad(more, count);
    size_t base = has_offsets(self) ? end_offset(self) : 0;
    const int32_t *offsets = (const void *)more->values.data;
    for (size_t i = 1; has_offsets(self) && i <= count; i++)
        push_number(self, base + (size_t)offsets[i]);
    if (!has_offsets(self)) put_bytes(&self->values, &more->values);
    put_bytes(&self->bytes, &more->bytes);
    mark_rows(self, count, !more->nulls);
    if (more->nulls) {
        memcpy(self->present.data + row, more->present.data, count);
        self->nulls -= count - more->nulls;
    }
    bool is_list = self->layout == ARROW_LIST;
    for (size_t i = 0; i < self->child_count; i++)
        arrow_column_extend(&self->children[i], is_list ? base : row, &more->children[i],
                            is_list ? more->children->length : count);
}

/* ---- Finishing ---- */

static void pack_bits(tg_buffer *bits) {
    size_t size = (bits->size + 7) / 8;
    memset(must(tg_buffer_room(bits, 8)), 0, 8);
    for (size_t i = 0; i < size; i++)
        bits->data[i] = (char)(tg_load64(bits->data + 8 * i) * 0x0102040810204080 >> 56);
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
        if (self->nulls && !self->present.data[row]) continue;
        int32_t *known = &places[values[row]];
        if (!*known) put_value(names, names->length, type, &(uint16_t){(uint16_t)values[row]});
        if (!*known) *known = (int32_t)names->length;
        values[row] = *known - 1;
    }
    release(places);
}

void arrow_column_finish(arrow_column *self, size_t length) {
    pad(self, length);
    if (self->layout == ARROW_ENUM) make_dictionary(self);
    for (size_t i = 0; i < self->child_count; i++)
        arrow_column_finish(&self->children[i],
                            self->layout == ARROW_STRUCT ? length : self->children->length);
    if (self->nulls) pack_bits(&self->present);
    if (self->layout == ARROW_BOOL) pack_bits(&self->values);
    /* Not every consumer takes a null pointer for an empty buffer. */
    must(tg_buffer_room(&self->values, 0));
    if (has_offsets(self)) must(tg_buffer_room(&self->bytes, 0));
    self->type = NULL;
}

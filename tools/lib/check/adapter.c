#include "adapter.h"

#include "tools/lib/table/table.h"

typedef struct field_copy {
    tg_field from, to;
} field_copy;

typedef struct record_copy {
    uint32_t kind; /* in the base */
    ARRAY(field_copy) fields;
} record_copy;

struct adapter {
    const tg_format *format, *base;
    tg_buffer records;
    record_copy copies[]; /* by kind */
};

bool descends_from(const tg_format *format, const tg_format *base) {
    for (const char *const *name = format->ancestors; *name; name++) {
        if (!strcmp(*name, base->name)) return true;
    }
    return !strcmp(format->name, base->name);
}

/* An integer may change its width, but not within a list, whose items are not copied. */
static bool fits(const tg_type *from, const tg_type *to) {
    if (type_is_integer(to)) return type_is_integer(from);
    if (from->kind != to->kind || to->kind == TG_TYPE_ENUM || to->kind == TG_TYPE_STRUCT)
        return false;
    return to->kind != TG_TYPE_LIST ||
           (fits(from->element, to->element) && from->element->size == to->element->size);
}

static bool is_needed(const char *name, const char *const *needed) {
    while (*needed && !field_is_within(name, *needed)) needed++;
    return *needed;
}

/* Returns the name of a needed field that `from` lacks, or NULL. */
static const char *plan_copy(record_copy *self, const tg_record_type *from,
                             const tg_record_type *to, const char *const *needed) {
    field_list wanted = fields_flatten(to);
    const char *lacked = NULL;
    for (size_t i = 0; i < wanted.count && !lacked; i++) {
        field_copy copy = {.to = wanted.items[i]};
        bool exists = fields_find(from, string_of(copy.to.name), &copy.from);
        if (exists && fits(copy.from.type, copy.to.type) &&
            (copy.to.has_offset || !copy.from.has_offset)) {
            ARRAY_PUSH(self->fields, copy);
        } else if ((exists || !copy.to.has_offset) && is_needed(copy.to.name, needed)) {
            lacked = format_text("%s.%s", to->name, copy.to.name);
        }
    }
    fields_free(&wanted);
    return lacked;
}

adapter *adapter_new(const tg_format *format, const tg_format *base, const char *const *needed,
                     const char **lacked) {
    adapter *self = allocate(1, sizeof *self + format->record_type_count * sizeof(record_copy));
    *self = (adapter){format, base, new_buffer()};
    *lacked = NULL;
    for (size_t kind = 1; kind < format->record_type_count && !*lacked; kind++) {
        const tg_record_type *own = &format->record_types[kind];
        for (uint32_t other = 1; other < base->record_type_count; other++) {
            if (strcmp(own->name, base->record_types[other].name) != 0) continue;
            self->copies[kind].kind = other;
            *lacked = plan_copy(&self->copies[kind], own, &base->record_types[other], needed);
        }
    }
    if (*lacked) adapter_delete(self);
    return *lacked ? NULL : self;
}

void adapter_delete(adapter *self) {
    for (size_t kind = 0; kind < self->format->record_type_count; kind++)
        release(self->copies[kind].fields.items);
    tg_buffer_free(&self->records);
    release(self);
}

static void copy_field(const field_copy *self, const tg_record *from, char *to) {
    const void *value = tg_field_value(&self->from, from);
    if (!value) return;
    tg_wide number = type_is_integer(self->to.type) ? integer_value(self->from.type, value) : 0;
    memcpy(to + self->to.offset, type_is_integer(self->to.type) ? &number : value,
           self->to.type->size);
    if (self->to.has_offset) to[self->to.has_offset] = true;
}

size_t count_known(const adapter *self, const tg_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t kind = tg_record_at(self->format, records, i)->kind;
        if (kind && !self->copies[kind].kind) return i;
    }
    return count;
}

const tg_record *adapt(adapter *self, const tg_record *records, size_t count) {
    size_t size = self->base->record_size;
    char *adapted = memset(tg_buffer_reserve(&self->records, count * size), 0, count * size);
    for (size_t i = 0; i < count; i++) {
        const tg_record *from = tg_record_at(self->format, records, i);
        const record_copy *copy = &self->copies[from->kind];
        tg_record head = *from;
        head.kind = copy->kind;
        memcpy(adapted + i * size, &head, sizeof head);
        for (size_t j = 0; j < copy->fields.count; j++)
            copy_field(&copy->fields.items[j], from, adapted + i * size);
    }
    return (const tg_record *)(const void *)adapted;
}

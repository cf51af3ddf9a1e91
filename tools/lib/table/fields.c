/* Fields by dotted names. */
#include "table.h"

static tg_field member_of(const tg_field *outer, tg_field member) {
    member.offset += outer->offset;
    member.has_offset = member.has_offset ? outer->offset + member.has_offset : outer->has_offset;
    return member;
}

static void add_members(field_list *self, const tg_field *outer, const tg_field *members,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        tg_field field = member_of(outer, members[i]);
        char *name = format_text("%s%s%s", outer->name, *outer->name ? "." : "", field.name);
        field.name = name;
        if (field.type->kind == TG_TYPE_STRUCT && field.type->count) {
            add_members(self, &field, field.type->fields, field.type->count);
            release(name);
        } else {
            ARRAY_PUSH(*self, field);
        }
    }
}

field_list fields_flatten(const tg_record_type *type) {
    field_list fields = {0};
    add_members(&fields, &(tg_field){.name = ""}, type->fields, type->field_count);
    return fields;
}

void fields_free(field_list *self) {
    for (size_t i = 0; i < self->count; i++) release((char *)self->items[i].name);
    release(self->items);
    *self = (field_list){0};
}

bool fields_find(const tg_record_type *type, tg_string name, tg_field *found) {
    for (size_t i = 0; i < type->field_count; i++) { /* a cell's own name may have dots */
        if (!tg_string_is(name, type->fields[i].name)) continue;
        *found = type->fields[i];
        return true;
    }
    return tg_find_field(type, name, found);
}

bool field_is_within(const char *name, const char *outer) {
    size_t size = strlen(outer);
    return !strncmp(name, outer, size) && (!name[size] || name[size] == '.');
}

/* Holds the layouts that a file declares against the grammar's. A tag reads a record only if the
 * two agree; otherwise the objection waits until the tag occurs. */
#include <tracegram/internal/binary.h>

#include <inttypes.h>
#include <stdio.h>

enum { OBJECTION_SIZE = sizeof((tg_declared_tags *)0)->objections[0] };

static int shown_size(tg_string text) {
    return text.size < 30 ? (int)text.size : 30;
}

static bool declares_part(const tg_declaration *self, size_t index, const tg_layout_part *part) {
    return index < self->count && tg_string_is(self->fields[index], part->name) &&
           tg_string_is(self->types[index], part->type) && self->sizes[index] == part->size;
}

static void object_to_layout(const tg_declaration *self, size_t index, const char *record,
                             const tg_layout_part *wanted, char *objection) {
    if (index == self->count) {
        snprintf(objection, OBJECTION_SIZE, "the file declares %s without '%s'", record,
                 wanted->name);
        return;
    }
    tg_string field = self->fields[index], type = self->types[index];
    snprintf(objection, OBJECTION_SIZE,
             "the file declares %s with '%.*s:%.*s:%" PRId64 "', unlike the grammar", record,
             shown_size(field), field.data, shown_size(type), type.data, self->sizes[index]);
}

static bool match_layout(const tg_declaration *self, const tg_layout_part *layout, uint64_t *picked,
                         char *objection) {
    const tg_layout_part *part = layout + 1;
    size_t matched = 0;
    for (; part->name; part++) {
        if (part->needs & ~*picked || part->unless & *picked) continue;
        if (declares_part(self, matched, part)) {
            *picked |= part->pick;
            matched++;
        } else if (!part->pick) {
            break;
        }
    }
    if (!part->name && matched == self->count) return true;
    object_to_layout(self, matched, layout->name, part, objection);
    return false;
}

void tg_declare_layout(const tg_declaration *self, const tg_layout_part *const *layouts,
                       size_t kind_count, tg_declared_record *records, tg_declared_tags *tags) {
    if (self->tag >= TG_DECLARED_TAGS) return;
    char *objection = tags->objections[self->tag];
    size_t kind = 0;
    while (kind < kind_count && !(layouts[kind] && tg_string_is(self->name, layouts[kind]->name)))
        kind++;
    uint64_t picked = 0;
    const char *trouble = tags->kinds[self->tag] || *objection ? "with the tag of another record"
                          : kind == kind_count        ? "and the grammar has no such record"
                          : records[kind].is_declared ? "for the second time"
                                                      : NULL;
    if (trouble) {
        snprintf(objection, OBJECTION_SIZE, "the file declares %.*s %s", shown_size(self->name),
                 self->name.data, trouble);
        tags->kinds[self->tag] = 0;
    } else if (match_layout(self, layouts[kind], &picked, objection)) {
        records[kind] = (tg_declared_record){picked, (uint32_t)self->tag, true};
        tags->kinds[self->tag] = (uint16_t)kind;
    }
}

/* Holds the layouts that a file declares against the grammar's. A tag reads a record only if the
 * two agree; otherwise the objection waits until the tag occurs. */
#include <tracegram/internal/binary.h>

#include <inttypes.h>
#include <stdio.h>

enum { OBJECTION_SIZE = 120 };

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

const char *tg_objection_to(tg_string objections, uint64_t tag) {
    return objections.size && tag < TG_DECLARED_TAGS ? objections.data + tag * OBJECTION_SIZE : "";
}

static void keep_objection(tg_scan *scan, tg_string *objections, uint64_t tag, const char *text) {
    const size_t size = (size_t)TG_DECLARED_TAGS * OBJECTION_SIZE;
    if (!objections->size) {
        char *table = tg_scratch_take(scan, size);
        if (!table) return;
        *objections = (tg_string){memset(table, 0, size), size};
    }
    memcpy((char *)objections->data + tag * OBJECTION_SIZE, text, OBJECTION_SIZE);
}

void tg_declare_layout(tg_scan *scan, const tg_declaration *self,
                       const tg_layout_part *const *layouts, size_t kind_count,
                       tg_declared_record *records, uint16_t *kinds, tg_string *objections) {
    if (self->tag >= TG_DECLARED_TAGS) return;
    char objection[OBJECTION_SIZE] = "";
    size_t kind = 0;
    while (kind < kind_count && !(layouts[kind] && tg_string_is(self->name, layouts[kind]->name)))
        kind++;
    uint64_t picked = 0;
    bool is_taken = kinds[self->tag] || *tg_objection_to(*objections, self->tag);
    const char *trouble = is_taken                    ? "with the tag of another record"
                          : kind == kind_count        ? "and the grammar has no such record"
                          : records[kind].is_declared ? "for the second time"
                                                      : NULL;
    if (trouble) {
        snprintf(objection, OBJECTION_SIZE, "the file declares %.*s %s", shown_size(self->name),
                 self->name.data, trouble);
        kinds[self->tag] = 0;
    } else if (match_layout(self, layouts[kind], &picked, objection)) {
        records[kind] = (tg_declared_record){picked, (uint32_t)self->tag, true};
        kinds[self->tag] = (uint16_t)kind;
    }
    if (*objection) keep_objection(scan, objections, self->tag, objection);
}

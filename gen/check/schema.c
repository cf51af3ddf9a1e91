/* The structs of a Cap'n Proto schema, and the records that are views of its root. */
#include "check.h"

#include <stdlib.h>

enum { MOST_MEMBERS = 4096, LONGEST_PATH = 32 };

static unsigned ordinal_of(const grammar *self, const item *written) {
    const word *ordinal = written->modifiers;
    if (written->kind != ITEM_FIELD || written->optional || !ordinal || ordinal->next ||
        !tg_is_digit(ordinal->text[1]) || ordinal->text[0] != '@') {
        refuse(self->run, written->at,
               "write it as in: size:u64 @3, sizes:u64* @3 or size:u64 = 16 @3",
               "expected a member with its ordinal");
    }
    if (ordinal->number >= MOST_MEMBERS)
        refuse(self->run, ordinal->at, NULL, "a struct has at most %d members", MOST_MEMBERS);
    return (unsigned)ordinal->number;
}

static type *type_of_item(grammar *self, const item *written) {
    type *single = resolve_type(self, written->type);
    if (!written->repeat.how) return single;
    bool is_as_in_c = single->kind == TYPE_INTEGER || single->kind == TYPE_ENUM ||
                      (single->kind == TYPE_FLOAT && single->bits == 64);
    if (written->repeat.how == '*' && !written->repeat.by && is_as_in_c)
        return list_of(self, single);
    refuse(self->run, written->at, "as in sizes:u64*, or byte* for Data",
           "only a list of integers, f64 or enums is supported");
}

static uint64_t default_bits(const grammar *self, const type *held, const word *given) {
    if (!given) return 0;
    char *end;
    double real = strtod(given->text, &end);
    if (held->kind == TYPE_FLOAT && !*end && given->size) return tg_float_to_bits(real, held->bits);
    const type *named = held->kind == TYPE_BOOL ? find_type(self, "boolean") : held;
    EACH(word, value, named->values) {
        if (!strcmp(value->text, given->text)) return (uint64_t)value->number;
    }
    if (held->kind == TYPE_INTEGER && !given->quoted && !tg_is_letter(*given->text) &&
        given->number >= held->min && given->number <= held->max)
        return (uint64_t)given->number;
    refuse(self->run, given->at,
           "a number, a bool or an enum may have a default; put a float in quotes",
           "this is no default for '%s'", held->name);
}

static void add_member(grammar *self, type *schema, const item *written, bool in_union) {
    unsigned ordinal = ordinal_of(self, written);
    member **link = &schema->members;
    EACH(member, other, schema->members) {
        if (other->ordinal == ordinal || !strcmp(other->name, written->text)) {
            refuse_again(self->run, written->at, other->at,
                         "each member has its own name and ordinal",
                         "the member is declared twice");
        }
        if (other->ordinal < ordinal) link = &other->next;
    }
    member *added = NEW(self->run, member);
    *added = (member){*link,   written->text,       written->at, type_of_item(self, written),
                      ordinal, .in_union = in_union};
    added->default_bits = default_bits(self, added->type, written->source);
    *link = added;
}

static void lower_members(grammar *self, type *schema) {
    bool has_union = false;
    EACH(item, each, schema->declared->items) {
        if (each->kind != ITEM_UNION) {
            add_member(self, schema, each, false);
            continue;
        }
        if (has_union || !each->children || !each->children->next) {
            refuse(self->run, each->at, "as in a Cap'n Proto schema",
                   "a struct has at most one union, of two members or more");
        }
        has_union = true;
        EACH(item, child, each->children) add_member(self, schema, child, true);
    }
    unsigned expected = 0;
    EACH(member, each, schema->members) {
        if (each->ordinal != expected++) {
            refuse(self->run, each->at, "ordinals count up from 0 with no gap",
                   "the ordinal %u is missing", expected - 1);
        }
    }
    lay_out_struct(schema);
}

static const member *find_member(const grammar *self, const type *owner, const word *written,
                                 const char *name, size_t size) {
    tg_suggestion near = {0};
    EACH(const member, each, owner->members) {
        if (strlen(each->name) == size && !strncmp(each->name, name, size)) return each;
        tg_suggest(&near, name, size, each->name);
    }
    refuse(self->run, written->at,
           near_miss_hint(self->run, near, "a path begins at the root struct"),
           "'%s' has no member '%.*s'", owner->name, (int)size, name);
}

static schema_path *resolve_path(const grammar *self, const word *written) {
    schema_path *found = NULL;
    const type *owner = self->root;
    const char *name = written->text;
    for (int depth = 0; depth < LONGEST_PATH; depth++) {
        size_t size = strcspn(name, ".");
        schema_path *part = NEW(self->run, schema_path);
        *part = (schema_path){NULL, owner, find_member(self, owner, written, name, size)};
        list_append(&found, part);
        if (!name[size]) return found;
        owner = part->member->type;
        name += size + 1;
    }
    refuse(self->run, written->at, NULL, "a path has at most %d parts", LONGEST_PATH);
}

static bool stores_alike(const type *a, const type *b) {
    if (a->element && b->element) return stores_alike(a->element, b->element);
    if (a->kind != b->kind || a->kind > TYPE_STRING || a->bits != b->bits) return false;
    return a->is_signed == b->is_signed && (a->kind != TYPE_ENUM || a->values == b->values);
}

static void lower_view_field(grammar *self, record *owner, const item *written) {
    if (written->kind != ITEM_FIELD || !written->source || written->optional ||
        !strcmp(written->text, "_")) {
        refuse(self->run, written->at, "write it as in: size:u64 = create.size",
               "expected a field with its source");
    }
    field *added = declare_field(self, &owner->fields, written, type_of_item(self, written));
    added->source = resolve_path(self, written->source);
    const schema_path *chosen = owner->when;
    EACH(const schema_path, part, added->source) {
        bool is_chosen = chosen && chosen->member == part->member;
        if (part->member->in_union && !is_chosen) {
            refuse(self->run, written->source->at, "name it after 'when'",
                   "'%s' is in a union, and may not be there", part->member->name);
        }
        chosen = is_chosen ? chosen->next : NULL;
        if (part->next || stores_alike(added->type, part->member->type)) continue;
        refuse(
            self->run, written->type.name->at,
            "give the field its member's type, or an id of that type; name a struct's members one by one",
            "'%s' is a '%s', not a '%s'", part->member->name, part->member->type->name,
            added->type->name);
    }
}

/* The two must part at a union, so that a message is never both. */
static void check_distinct(const grammar *self, const record *earlier, const record *later) {
    const schema_path *a = earlier->when, *b = later->when;
    for (; a && b && a->member == b->member; a = a->next) b = b->next;
    if (a && b && a->member->in_union && b->member->in_union) return;
    refuse_again(self->run, later->declared->name->at, earlier->declared->name->at,
                 "after 'when', name different members of one union",
                 "the records '%s' and '%s' can match the same message", earlier->name,
                 later->name);
}

static bool is_covered(const grammar *self, const schema_path *when, const schema_path *fork,
                       const member *sibling) {
    EACH(record, each, self->records) {
        const schema_path *a = when, *b = each->when;
        for (; b && a != fork && a->member == b->member; a = a->next) b = b->next;
        if (a == fork && b && b->member == sibling) return true;
    }
    return false;
}

static void check_coverage(const grammar *self, const record *covering) {
    EACH(const schema_path, part, covering->when) {
        if (!part->member->in_union) continue;
        EACH(const member, sibling, part->owner->members) {
            if (!sibling->in_union || is_covered(self, covering->when, part, sibling)) continue;
            refuse(self->run, sibling->at,
                   arena_text(self->run, "add a record whose 'when' ends in %s", sibling->name),
                   "no record reads the member '%s'", sibling->name);
        }
    }
}

void lower_schema(grammar *self) {
    EACH(type, each, self->types) {
        if (each->kind == TYPE_SCHEMA) lower_members(self, each);
    }
    self->root = self->root_name ? find_type(self, self->root_name->text) : NULL;
    if (!self->root || self->root->kind != TYPE_SCHEMA || self->line) {
        refuse(self->run, self->root_name ? self->root_name->at : self->declarations->at,
               "as in: root Event;", "a binary format names its root struct, and has no 'line'");
    }
    EACH(record, each, self->records) {
        const declaration *written = each->declared;
        if (written->keyword || written->words || written->continues || written->example) {
            refuse(self->run, written->name->at, "write: record Name when member { ... }",
                   "a binary record has no text");
        }
        if (written->target) each->when = resolve_path(self, written->target);
        EACH(item, child, written->items) lower_view_field(self, each, child);
        for (const record *earlier = self->records; earlier != each; earlier = earlier->next)
            check_distinct(self, earlier, each);
    }
    EACH(record, each, self->records) check_coverage(self, each);
}

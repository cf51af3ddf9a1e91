/* The decoder and the writer of a Cap'n Proto stream. Both walk from the root to each field, and
 * open each struct on the way once. */
#include "emit.h"

/* A struct that has a C variable in the block being printed. */
typedef struct opened {
    struct opened *next;
    const struct opened *parent;
    const member *member;
    const char *variable;
} opened;

typedef struct walker {
    printer *out;
    bool writes;
    opened *opened; /* the root is the last */
    const opened *root;
    unsigned count;
} walker;

static const char *pointer_index(generation *run, const opened *parent, const schema_path *part) {
    return arena_text(run, "%s + %zu", parent->variable,
                      part->owner->data_words + part->member->offset);
}

static const opened *open_struct(walker *self, const opened *parent, const schema_path *part) {
    EACH(opened, each, self->opened) {
        if (each->parent == parent && each->member == part->member) return each;
    }
    generation *run = self->out->run;
    const member *held = part->member;
    opened *added = NEW(run, opened);
    *added = (opened){self->opened, parent, held,
                      arena_text(run, "in_%s_%u", held->name, ++self->count)};
    if (self->writes) {
        put_line(self->out, "size_t %s = tg_capnp_add_struct(out, %s, %zu, %zu);", added->variable,
                 pointer_index(run, parent, part), held->type->data_words,
                 held->type->pointer_count);
    } else {
        put_line(self->out, "tg_struct %s;", added->variable);
        put_line(self->out,
                 "if (!tg_capnp_struct(scan, message, &%s, %zu, &%s, \"%s\")) return false;",
                 parent->variable, held->offset, added->variable, held->name);
    }
    return self->opened = added;
}

/* Opens the structs that lead to `last`, a part of `whole`, and returns the one that holds it. */
static const opened *open_up_to(walker *self, const schema_path *whole, const schema_path *last) {
    const opened *within = self->root;
    for (; whole != last; whole = whole->next) within = open_struct(self, within, whole);
    return within;
}

static const schema_path *last_part(const schema_path *whole) {
    while (whole->next) whole = whole->next;
    return whole;
}

static void transfer_field(walker *self, const record *owner, const field *each) {
    printer *out = self->out;
    const schema_path *part = last_part(each->source);
    const opened *within = open_up_to(self, each->source, part);
    const type *held = each->type;
    const char *target =
        arena_text(out->run, "record->as.%s.%s%s", owner->member, each->c_name, unwrap(held));
    size_t offset = part->member->offset;
    const char *flip =
        part->member->default_bits
            ? arena_text(out->run, " ^ %s", c_integer(out->run, part->member->default_bits))
            : "";
    if (held->element && self->writes) {
        put_line(out, "tg_capnp_add_list(out, %s, %s.items, %s.count, %u);",
                 pointer_index(out->run, within, part), target, target, held->element->bits / 8);
    } else if (held->element) {
        put_line(out, "%s.items = tg_capnp_list(scan, message, %s, %zu, %u, &%s.count, \"%s\");",
                 target, within->variable, offset, held->element->bits / 8, target,
                 part->member->name);
        put_line(out, "if (!%s.items) return false;", target);
    } else if (held->kind == TYPE_STRING && self->writes) {
        put_line(out, "tg_capnp_add_text(out, %s, %s);", pointer_index(out->run, within, part),
                 target);
    } else if (held->kind == TYPE_STRING) {
        put_line(out, "if (!tg_capnp_text(scan, message, &%s, %zu, &%s, \"%s\")) return false;",
                 within->variable, offset, target, part->member->name);
    } else if (self->writes) {
        put_line(out, "tg_capnp_set_bits(out, %s, %zu, %u, %s%s);", within->variable, offset,
                 held->bits,
                 held->kind == TYPE_FLOAT
                     ? arena_text(out->run, "tg_float_to_bits(%s, %u)", target, held->bits)
                     : arena_text(out->run, "(uint64_t)%s", target),
                 flip);
    } else {
        const char *bits = arena_text(out->run, "tg_capnp_bits(&%s, %zu, %u)", within->variable,
                                      offset, held->bits);
        if (*flip) bits = arena_text(out->run, "(%s%s)", bits, flip);
        if (held->kind == TYPE_FLOAT)
            put_line(out, "%s = tg_float_from_bits(%s, %u);", target, bits, held->bits);
        if (held->kind == TYPE_BOOL) put_line(out, "%s = %s;", target, bits);
        if (held->kind == TYPE_INTEGER || held->kind == TYPE_ENUM) {
            put_line(out, "%s = (%sint%u_t)%s;", target, held->is_signed ? "" : "u", held->bits,
                     bits);
        }
    }
}

static const schema_path *part_at(const schema_path *whole, size_t depth) {
    for (; whole && depth; depth--) whole = whole->next;
    return whole;
}

static bool start_alike(const schema_path *a, const schema_path *b, size_t depth) {
    for (; depth && b && a->member == b->member; depth--, a = a->next) b = b->next;
    return !depth;
}

/* Decodes the records whose `when` has the same first `depth` parts as that of `first`. */
static void read_choices(walker *self, const record *first, size_t depth) {
    printer *out = self->out;
    const schema_path *part = part_at(first->when, depth);
    if (!part) {
        put_line(out, "record->kind = %s;", first->kind);
        EACH(field, each, first->fields) transfer_field(self, first, each);
        put_line(out, "return true;");
        return;
    }
    if (!part->member->in_union) {
        read_choices(self, first, depth + 1);
        return;
    }
    const char *tag =
        arena_text(out->run, "tg_capnp_bits(&%s, %zu, 16)",
                   open_up_to(self, first->when, part)->variable, part->owner->tag_offset);
    put_line(out, "switch (%s) {", tag);
    EACH(const member, choice, part->owner->members) {
        const record *found = choice->in_union ? first : NULL;
        while (found && !(start_alike(first->when, found->when, depth) &&
                          part_at(found->when, depth)->member == choice))
            found = found->next;
        if (!found) continue;
        opened *outside = self->opened;
        put_line(out, "case %u: {", choice->tag);
        read_choices(self, found, depth + 1);
        put_line(out, "}");
        self->opened = outside;
    }
    put_line(out, "default: return tg_capnp_unknown_member(scan, message, \"%s\", (unsigned)%s);",
             part->owner->name, tag);
    put_line(out, "}");
}

static size_t tag_word(const type *root) {
    EACH(const member, each, root->members) {
        if (each->in_union) return root->tag_offset / 64;
    }
    return root->data_words + root->pointer_count;
}

void emit_capnp_scanner(printer *out, const grammar *self) {
    opened root = {.variable = "root"};
    put_line(
        out,
        "TG_INLINE bool read_message(tg_scan *scan, const tg_message *message, tg_struct root, tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    read_choices(&(walker){out, false, &root, &root, 0}, self->records, 0);
    put_line(out, "}\n");
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out,
             "tg_root_shape shape = {.data_size = %zu, .pointer_count = %zu, .tag_word = %zu};",
             self->root->data_words, self->root->pointer_count, tag_word(self->root));
    put_line(
        out,
        "return tg_scan_messages(scan, records, capacity, sizeof(%s_record), read_message, \"%s\", shape);",
        self->prefix, self->root->name);
    put_line(out, "}\n");
}

void emit_capnp_writer(printer *out, const grammar *self) {
    open_writer(out, self);
    put_line(out, "size_t root = tg_capnp_add_struct(out, 0, %zu, %zu);", self->root->data_words,
             self->root->pointer_count);
    put_line(out, "switch (record->kind) {");
    EACH(record, each, self->records) {
        opened root = {.variable = "root"};
        walker state = {out, true, &root, &root, 0};
        put_line(out, "case %s: {", each->kind);
        EACH(const schema_path, part, each->when) {
            if (!part->member->in_union) continue;
            put_line(out, "tg_capnp_set_bits(out, %s, %zu, 16, %u);",
                     open_up_to(&state, each->when, part)->variable, part->owner->tag_offset,
                     part->member->tag);
        }
        EACH(field, mine, each->fields) transfer_field(&state, each, mine);
        put_line(out, "break;");
        put_line(out, "}");
    }
    put_line(out, "default: break;");
    put_line(out, "}");
    put_line(out, "}\n");
}

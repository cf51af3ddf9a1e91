/* The errors for names that no type has. A grammar that was written from habit has many, so all
 * are reported at once. */
#include "check.h"

#include <stdlib.h>

typedef struct unknown_names {
    const grammar *grammar;
    const word *first; /* that the checker has met */
    const char *reported[MOST_ERRORS];
    size_t count;
    bool has_listed_types;
} unknown_names;

static bool declares_type(const declaration *written) {
    return written->kind >= DECLARE_ID && written->kind <= DECLARE_STRUCT;
}

static const declaration *declaration_of(const grammar *self, const char *name) {
    EACH(declaration, each, self->declarations) {
        if (declares_type(each) && !strcmp(each->name->text, name)) return each;
    }
    return NULL;
}

static bool lies_within(place inner, place outer) {
    return inner.file == outer.file && inner.offset >= outer.offset && inner.offset < outer.end;
}

/* Whether the name is one of the stems, then any digits, and perhaps "_t". */
static bool is_sized(const char *name, const char *stems, generation *run, unsigned long *bits) {
    size_t size = strcspn(name, "0123456789_");
    char *end;
    *bits = strtoul(name + size, &end, 10);
    return strstr(stems, arena_text(run, " %.*s ", (int)size, name)) &&
           (!*end || !strcmp(end, "_t"));
}

static const char *integer_hint(const grammar *self, char sign, unsigned long bits) {
    generation *run = self->run;
    unsigned whole = 8;
    while (whole < bits && whole < 64) whole *= 2;
    if (!bits)
        return arena_text(run, has_lines(self) ? "write '%c64'" : "give its bits, as in '%c32'",
                          sign);
    if (bits == whole) return arena_text(run, "write '%c%u'", sign, whole);
    const char *advice;
    if (self->encoding == ENCODING_CAPNP) {
        advice = "give the type that the writer's schema has";
    } else if (!has_lines(self) && bits % 8) {
        advice = "read whole bytes, and take some of their bits in a computed field";
    } else if (!has_lines(self)) {
        advice = arena_text(run, "keep this one as byte[%lu]%s", bits / 8,
                            bits < 64 ? ", or compute it from its parts" : "");
    } else if (bits > 64) {
        advice = arena_text(run, "keep this one as a '%s'",
                            self->encoding == ENCODING_JSON ? "json" : "word");
    } else {
        long long min = sign == 'i' ? -(1LL << (bits - 1)) : 0;
        advice = arena_text(run, "for this range write: %c%u in %lld..%lld", sign, whole, min,
                            min + (long long)((1ULL << bits) - 1));
    }
    return arena_text(run, "an integer has 8, 16, 32 or 64 bits; %s", advice);
}

/* For a number's type as other languages name it, where the nearest spelling would mislead. */
static const char *number_hint(const grammar *self, const char *name) {
    unsigned long bits;
    if (is_sized(name, " u uint UInt unsigned ", self->run, &bits))
        return integer_hint(self, 'u', bits);
    if (is_sized(name, " i s int Int integer long ", self->run, &bits))
        return integer_hint(self, 'i', bits);
    if (!is_sized(name, " f float Float double real ", self->run, &bits)) return NULL;
    return has_lines(self) ? "write 'f64'" : "a float is 'f32' or 'f64'";
}

/* For a built-in type with its byte order, as in u32be. */
static const char *byte_order_hint(const grammar *self, const char *name) {
    size_t size = strlen(name);
    if (self->encoding != ENCODING_BINARY || size <= 2) return NULL;
    const char *stem = arena_copy(self->run, name, size - 2), *end = name + size - 2;
    const char *order = !strcmp(end, "be") ? "big" : !strcmp(end, "le") ? "little" : NULL;
    if (!order || !find_type(self, stem)) return NULL;
    return arena_text(self->run, "write '%s %s', or for all fields 'byte_order %s;'", stem, order,
                      order);
}

static const char *hint_for(unknown_names *self, const word *use) {
    const grammar *owner = self->grammar;
    const char *name = use->text;
    const declaration *declared = declaration_of(owner, name);
    if (declared) {
        return lies_within(use->at, declared->at) ? "a type cannot contain itself"
                                                  : "declare a type above the types that use it";
    }
    const char *hint = number_hint(owner, name), *listed = "";
    if (!hint) hint = byte_order_hint(owner, name);
    if (hint) return hint;
    tg_suggestion near = {0};
    EACH(type, each, owner->types) {
        if (each->declared) continue;
        tg_suggest(&near, name, strlen(name), each->name);
        listed = arena_text(owner->run, "%s%s%s", listed, *listed ? ", " : "", each->name);
    }
    EACH(declaration, each, owner->declarations) {
        if (declares_type(each)) tg_suggest(&near, name, strlen(name), each->name->text);
    }
    if (near.best || self->has_listed_types) return near_miss_hint(owner->run, near, NULL);
    self->has_listed_types = true;
    return arena_text(owner->run, "the built-in types are %s", listed);
}

static void report(unknown_names *self, const word *name) {
    for (size_t i = 0; i < self->count; i++) {
        if (!strcmp(self->reported[i], name->text)) return;
    }
    generation *run = self->grammar->run;
    self->reported[self->count++] = name->text;
    add_error(run, name->at, hint_for(self, name),
              arena_text(run, "unknown type '%s'", name->text));
    if (self->count == MOST_ERRORS) refuse_all(run);
}

static void look_at_items(unknown_names *self, const item *items);

static void look_at_use(unknown_names *self, type_use use) {
    look_at_items(self, use.items);
    if (!use.name || !*use.name->text) return;
    const char *name = use.name->text;
    if (use.name == self->first ||
        !(find_type(self->grammar, name) || declaration_of(self->grammar, name) ||
          !strcmp(name, "other_pairs")))
        report(self, use.name);
}

static void look_at_items(unknown_names *self, const item *items) {
    EACH(const item, each, items) {
        look_at_use(self, each->type);
        look_at_items(self, each->children);
    }
}

void refuse_unknown_types(const grammar *self, const word *name) {
    unknown_names names = {self, name, .count = 0};
    EACH(declaration, each, self->declarations) {
        look_at_use(&names, each->base);
        look_at_items(&names, each->items);
    }
    report(&names, name);
    refuse_all(self->run);
}

/* Declared types. A type is declared above its use in another, so none contains
 * itself; only the structs of a schema may come in any order. */
#include "check.h"

enum { MOST_ENUM_VALUES = 4096 };

/* A declared type hides a built-in one, so that a later release may add more of those. */
type *find_type(const grammar *self, const char *name) {
    type *found = NULL;
    EACH(type, each, self->types) {
        if (!strcmp(each->name, name)) found = each;
    }
    return found;
}

static void narrow(const grammar *self, type *narrowed, const word *range) {
    bool wraps = narrowed->notation == AS_EITHER || narrowed->notation == AS_WRAPPED ||
                 (narrowed->is_signed && narrowed->notation == AS_UNSIGNED);
    if (narrowed->kind != TYPE_INTEGER || narrowed->time || wraps || narrowed->may_be_decimal ||
        narrowed->spelled_by || self->encoding == ENCODING_CAPNP) {
        refuse(self->run, range->at, "check the value with a rule instead",
               "'%s' takes no range here", narrowed->name);
    }
    if (range->number > range->last || range->number < narrowed->min ||
        range->last > narrowed->max) {
        refuse(self->run, range->at, "write lowest..highest, or use a wider type",
               "the range does not fit '%s'", narrowed->name);
    }
    narrowed->min = range->number;
    narrowed->max = range->last;
}

type *resolve_type(grammar *self, type_use use) {
    type *found = find_type(self, use.name->text);
    if (!found) refuse_unknown_types(self, use.name);
    if (found->may_be_decimal && !self->radix) self->radix = "TG_RADIX_UNKNOWN";
    if (found->time && !use.spelling) found->time->is_used = true;
    if (!use.range && !use.decimals && !use.spelling) return found;
    type *refined = memcpy(NEW(self->run, type), found, sizeof *found);
    refined->next = refined->list = NULL;
    if (use.spelling && found->may_be_decimal && !strcmp(use.spelling->text, "hex")) {
        refined->may_be_decimal = false;
    } else if (use.spelling && !self->declared_by && !found->time) {
        refuse(self->run, use.spelling->at,
               "it spells a time, or names a type as a 'declared_by' header does",
               "'as' has no meaning here");
    }
    if (use.spelling) refined->spelling = use.spelling;
    if (use.spelling && found->time) {
        refined->time = time_format_of(self, found->time->meaning, use.spelling);
        refined->time->is_used = true;
    }
    if (use.range) narrow(self, refined, use.range);
    if (use.decimals) {
        if (found->kind != TYPE_FLOAT || use.decimals->number < 0 || use.decimals->number > 30) {
            refuse(self->run, use.decimals->at, "as in: f64 decimals 6",
                   "only a float has decimals, from 0 to 30");
        }
        refined->decimals = (unsigned)use.decimals->number;
    }
    return refined;
}

type *list_of(grammar *self, type *element) {
    if (element->list) return element->list;
    element->list = NEW(self->run, type);
    *element->list =
        (type){.name = arena_text(self->run, "list of %s", element->name),
               TYPE_LIST,
               AS_OWN,
               arena_text(self->run, "struct { const %s *items; size_t count; }", element->c_type),
               .element = element};
    return element->list;
}

type *pair_type(grammar *self, place at) {
    if (self->pair) return self->pair;
    if (find_type(self, "Pair"))
        refuse(self->run, at, "rename that type", "other_pairs needs the type name 'Pair'");
    field *parts = arena_take(self->run, 2 * sizeof *parts);
    type *string = NEW(self->run, type);
    *string = (type){.name = "string", TYPE_STRING, AS_STRING, "tg_string"};
    parts[0] = (field){&parts[1], "key", "key", at, .type = string};
    parts[1] =
        (field){NULL, "value", "value", at, .type = self->json.any ? self->json.any : string};
    return self->pair = add_type(self, (type){.name = "Pair",
                                              TYPE_STRUCT,
                                              AS_OWN,
                                              c_type_name(self, "type_", "Pair"),
                                              .fields = parts});
}

static bool are_written_alike(const word *a, const word *b) {
    return a->size == b->size && !memcmp(a->text, b->text, a->size);
}

static void check_enum_value(const grammar *self, const declaration *written, const word *value) {
    require_identifier(self->run, value->text, value->at);
    const word *spelling = spelling_of(value), *given = value->argument;
    if (!spelling->size)
        refuse(self->run, spelling->at, "make the field optional instead",
               "a value's text is empty");
    if (given && given->quoted == (written->base.name != NULL)) {
        refuse(self->run, given->at,
               "as in: enum Kind as u32 { read = 1 }, or enum Kind { read = \"R\" }",
               "an enum with 'as' has numbers, and any other has texts");
    }
    for (const word *earlier = written->words; earlier != value; earlier = earlier->next) {
        if (earlier->number != value->number && !are_written_alike(spelling_of(earlier), spelling))
            continue;
        refuse_again(self->run, spelling->at, earlier->at, "remove one",
                     "two values are written '%s'", given ? given->text : spelling->text);
    }
}

static type declare_enum(grammar *self, const declaration *written) {
    type value = {.notation = AS_NAMED, .bits = 16, .max = UINT16_MAX};
    if (written->base.name) {
        const type *stored = resolve_type(self, written->base);
        if (self->encoding != ENCODING_BINARY || stored->kind != TYPE_INTEGER || stored->id ||
            stored->spelled_by) {
            refuse(self->run, written->base.name->at, "as in: enum Kind as u32 { ... }",
                   "only a binary format's enum has 'as', and that is an integer type");
        }
        value = (type){.notation = stored->notation,
                       .bits = stored->bits,
                       .max = stored->max < UINT16_MAX ? stored->max : UINT16_MAX};
    }
    size_t count = 0;
    tg_wide next = 0;
    EACH(word, each, written->words) {
        each->number = each->argument && !each->argument->quoted ? each->argument->number : next;
        next = each->number + 1;
        if (++count > MOST_ENUM_VALUES)
            refuse(self->run, each->at, NULL, "an enum has at most %d values", MOST_ENUM_VALUES);
        if (each->number < 0 || each->number > value.max)
            refuse(self->run, each->at, "use an integer for larger ones",
                   "this enum's numbers are from 0 to %d", (int)value.max);
        check_enum_value(self, written, each);
        if (self->encoding != ENCODING_BINARY || value.notation != AS_NAMED) continue;
        unsigned bits = 8 * (unsigned)spelling_of(each)->size;
        if (count > 1 && bits != value.bits)
            refuse(self->run, each->at, "for numbers write: enum Kind as u32 { ... }",
                   "in a binary format, an enum's texts have one size");
        value.bits = bits;
    }
    if (!count)
        refuse(self->run, written->name->at, "list them in the braces", "the enum has no values");
    value.kind = TYPE_ENUM;
    value.c_type = c_type_name(self, "enum_", written->name->text);
    value.values = written->words;
    return value;
}

static type declare_token(const grammar *self, const declaration *written) {
    if (regex_matches_nothing(written->pattern)) {
        refuse(self->run, written->name->at, "use '+' for '*', and make the field optional",
               "the token matches the empty text");
    }
    EACH(word, exception, written->words) {
        if (exception->quoted && *exception->text) continue;
        refuse(self->run, exception->at, "put it in double quotes",
               "expected a text that is not the token");
    }
    return (type){.kind = TYPE_STRING, AS_TOKEN, "tg_string"};
}

static type base_of(grammar *self, const declaration *written) {
    if (written->base.items) return declare_spelled_type(self, written);
    return *resolve_type(self, written->base);
}

static type declare_alias(grammar *self, const declaration *written) {
    type value = base_of(self, written);
    const word *unit = written->target;
    if (!unit) return value;
    if (strncmp(unit->text, "@unit(", 6) != 0 || value.kind > TYPE_FLOAT || value.time)
        refuse(self->run, unit->at, "as in: type Stamp = i64 @unit(ns);",
               "a type takes only @unit, and only if it is a plain number");
    const char *name = arena_copy(self->run, unit->text + 6, strlen(unit->text) - 7);
    value.per_second = units_per_second(self, name, unit->at);
    return value;
}

static type declare_id(grammar *self, const declaration *written) {
    type value = base_of(self, written);
    if ((value.kind != TYPE_INTEGER && value.kind != TYPE_STRING) || value.time) {
        refuse(self->run, written->base.name->at, "for example: id Job = u64;",
               "an id is an integer or a string");
    }
    if (value.kind == TYPE_INTEGER) value.c_type = c_type_name(self, "id_", written->name->text);
    return value;
}

static void declare_type(grammar *self, const declaration *written) {
    const word *name = written->name;
    require_identifier(self->run, name->text, name->at);
    const type *earlier = find_type(self, name->text);
    if (earlier && earlier->declared) {
        refuse_again(self->run, name->at, earlier->declared->name->at, "rename one of them",
                     "the type '%s' is declared twice", name->text);
    }
    bool is_schema = self->encoding == ENCODING_CAPNP;
    if (written->kind == (is_schema ? DECLARE_TYPE : DECLARE_STRUCT) ||
        (written->kind == DECLARE_TOKEN && !has_lines(self))) {
        refuse(self->run, written->at,
               "'struct' is for capnp_packed, 'type' for the others, and 'token' for text",
               "this encoding has no such declaration");
    }
    type value = {.kind = TYPE_SCHEMA, AS_OWN, "void"};
    switch (written->kind) {
    case DECLARE_ID: value = declare_id(self, written); break;
    case DECLARE_ALIAS: value = declare_alias(self, written); break;
    case DECLARE_ENUM: value = declare_enum(self, written); break;
    case DECLARE_TOKEN: value = declare_token(self, written); break;
    case DECLARE_TYPE:
        value = (type){.kind = TYPE_STRUCT, AS_OWN, c_type_name(self, "type_", name->text)};
        break;
    default: break;
    }
    if (written->kind == DECLARE_ALIAS && value.kind == TYPE_SCHEMA) {
        refuse(self->run, written->at, "use the struct's own name", "a struct has no alias");
    }
    value.name = name->text;
    value.declared = written;
    if (written->kind == DECLARE_TYPE) lower_struct(self, &value);
    type *added = add_type(self, value);
    if (written->kind == DECLARE_TOKEN) added->token = added;
    if (written->kind == DECLARE_ID || written->kind == DECLARE_TOKEN) added->id = added;
}

void declare_types(grammar *self) {
    add_built_in_types(self);
    EACH(declaration, each, self->declarations) {
        if (each->kind >= DECLARE_ID && each->kind <= DECLARE_STRUCT) declare_type(self, each);
    }
}

tg_meaning meaning_of(const type *self) {
    const type *element = self->element;
    if (element && element->kind == TYPE_INTEGER && element->notation == AS_BYTE)
        return TG_MEANS_BYTES;
    if (self->notation == AS_JSON) return TG_MEANS_JSON;
    return self->time ? self->time->meaning : TG_MEANS_ITSELF;
}

tg_type_kind reflected_kind(const type *self) {
    static const tg_type_kind kinds[] = {
        [TYPE_FLOAT] = TG_TYPE_FLOAT,   [TYPE_BOOL] = TG_TYPE_BOOL,     [TYPE_ENUM] = TG_TYPE_ENUM,
        [TYPE_STRING] = TG_TYPE_STRING, [TYPE_STRUCT] = TG_TYPE_STRUCT, [TYPE_LIST] = TG_TYPE_LIST};
    if (self->kind != TYPE_INTEGER) return kinds[self->kind];
    if (self->notation >= AS_HEX && self->notation <= AS_POINTER) return TG_TYPE_HEX;
    return self->is_signed ? TG_TYPE_SIGNED : TG_TYPE_UNSIGNED;
}

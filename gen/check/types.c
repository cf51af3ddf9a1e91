/* Built-in and declared types. A type is declared above its use in another, so none contains
 * itself; only the structs of a schema may come in any order. */
#include "check.h"

enum { MOST_ENUM_VALUES = 4096 };

static type *add_type(grammar *self, type value) {
    type *added = memcpy(NEW(self->run, type), &value, sizeof value);
    added->next = added->list = NULL;
    list_append(&self->types, added);
    return added;
}

static void add_integer(grammar *self, const char *name, notation written, unsigned bits,
                        bool is_signed) {
    tg_wide size = (tg_wide)1 << bits, min = is_signed ? -size / 2 : 0;
    add_type(self, (type){.name = name,
                          TYPE_INTEGER,
                          written,
                          arena_text(self->run, "%sint%u_t", is_signed ? "" : "u", bits),
                          bits,
                          is_signed,
                          min,
                          min + size - 1});
}

static void add_built_in_types(grammar *self) {
    for (unsigned bits = 8; bits <= 64; bits *= 2) {
        add_integer(self, arena_text(self->run, "u%u", bits), AS_UNSIGNED, bits, false);
        add_integer(self, arena_text(self->run, "i%u", bits), AS_SIGNED, bits, true);
    }
    add_integer(self, "hex", AS_HEX, 64, false);
    add_integer(self, "pointer", AS_POINTER, 64, false);
    add_integer(self, "bits64", AS_EITHER, 64, false);
    add_integer(self, "wrap32", AS_WRAPPED, 64, false);
    add_integer(self, "twos64", AS_UNSIGNED, 64, true);
    add_type(self, (type){.name = "f64", TYPE_FLOAT, AS_OWN, "double", 64});
    add_type(self, (type){.name = "bool", TYPE_BOOL, AS_OWN, "bool", 1});

    word *truths = arena_take(self->run, 2 * sizeof *truths);
    truths[0] = (word){.next = &truths[1], .text = "false"};
    truths[1] = (word){.text = "true"};
    add_type(self, (type){.name = "boolean", TYPE_BOOL, AS_NAMED, "bool", 1, .values = truths});

    static const char *const strings[] = {"word", "rest", "text", "string", "quoted"};
    for (unsigned i = 0; i < TG_COUNT(strings); i++) {
        add_type(self, (type){.name = strings[i], TYPE_STRING, AS_WORD + i, "tg_string"});
    }
    if (self->encoding != ENCODING_CAPNP) return;
    add_type(self, (type){.name = "f32", TYPE_FLOAT, AS_OWN, "double", 32});
    add_type(self, (type){.name = "void", TYPE_VOID, AS_OWN, "void"});
}

/* A declared type hides a built-in one, so that a later release may add more of those. */
type *find_type(const grammar *self, const char *name) {
    type *found = NULL;
    EACH(type, each, self->types) {
        if (!strcmp(each->name, name)) found = each;
    }
    return found;
}

static _Noreturn void refuse_type_name(const grammar *self, const word *name) {
    tg_suggestion near = {0};
    const char *hint = "the types are";
    EACH(type, each, self->types) {
        tg_suggest(&near, name->text, strlen(name->text), each->name);
        hint = arena_text(self->run, "%s%s %s", hint, each == self->types ? "" : ",", each->name);
    }
    if (near.best) hint = arena_text(self->run, "did you mean '%s'? %s", near.best, hint);
    EACH(declaration, each, self->declarations) {
        if (each->kind >= DECLARE_ID && each->kind <= DECLARE_TOKEN &&
            !strcmp(each->name->text, name->text)) {
            hint = "declare a type above the types that use it";
        }
    }
    refuse(self->run, name->at, hint, "unknown type '%s'", name->text);
}

static void narrow(const grammar *self, type *narrowed, const word *range) {
    bool wraps = narrowed->notation == AS_EITHER || narrowed->notation == AS_WRAPPED ||
                 narrowed->is_signed != (narrowed->notation == AS_SIGNED);
    if (narrowed->kind != TYPE_INTEGER || wraps || self->encoding == ENCODING_CAPNP) {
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
    if (!found) refuse_type_name(self, use.name);
    if (!use.range && !use.decimals) return found;
    type *refined = memcpy(NEW(self->run, type), found, sizeof *found);
    refined->next = refined->list = NULL;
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
    parts[1] = (field){NULL, "value", "value", at, .type = string};
    return self->pair = add_type(self, (type){.name = "Pair",
                                              TYPE_STRUCT,
                                              AS_OWN,
                                              c_type_name(self, "type_", "Pair"),
                                              .fields = parts});
}

static type declare_enum(const grammar *self, const declaration *written) {
    size_t count = 0;
    EACH(word, value, written->words) {
        require_identifier(self->run, value->text, value->at);
        const word *spelling = spelling_of(value);
        if (!*spelling->text)
            refuse(self->run, spelling->at, "make the field optional instead",
                   "a value's text is empty");
        if (++count > MOST_ENUM_VALUES)
            refuse(self->run, value->at, NULL, "an enum has at most %d values", MOST_ENUM_VALUES);
        for (const word *earlier = written->words; earlier != value; earlier = earlier->next) {
            if (strcmp(spelling_of(earlier)->text, spelling->text) != 0) continue;
            refuse_again(self->run, spelling->at, earlier->at, "remove one",
                         "two values are written '%s'", spelling->text);
        }
    }
    if (!count)
        refuse(self->run, written->name->at, "list them in the braces", "the enum has no values");
    return (type){.kind = TYPE_ENUM,
                  AS_NAMED,
                  c_type_name(self, "enum_", written->name->text),
                  16,
                  .values = written->words};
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

static type declare_id(grammar *self, const declaration *written) {
    type value = *resolve_type(self, written->base);
    if (value.kind != TYPE_INTEGER && value.kind != TYPE_STRING) {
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
    bool binary = self->encoding == ENCODING_CAPNP;
    if (binary ? written->kind == DECLARE_TYPE || written->kind == DECLARE_TOKEN
               : written->kind == DECLARE_STRUCT) {
        refuse(self->run, written->at,
               "'struct' is for capnp_packed; 'type' and 'token' are for text",
               "this encoding has no such declaration");
    }
    type value = {.kind = TYPE_SCHEMA, AS_OWN, "void"};
    switch (written->kind) {
    case DECLARE_ID: value = declare_id(self, written); break;
    case DECLARE_ALIAS: value = *resolve_type(self, written->base); break;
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

tg_type_kind reflected_kind(const type *self) {
    static const tg_type_kind kinds[] = {
        [TYPE_FLOAT] = TG_TYPE_FLOAT,   [TYPE_BOOL] = TG_TYPE_BOOL,     [TYPE_ENUM] = TG_TYPE_ENUM,
        [TYPE_STRING] = TG_TYPE_STRING, [TYPE_STRUCT] = TG_TYPE_STRUCT, [TYPE_LIST] = TG_TYPE_LIST};
    if (self->kind != TYPE_INTEGER) return kinds[self->kind];
    if (self->notation == AS_HEX || self->notation == AS_POINTER) return TG_TYPE_HEX;
    return self->is_signed ? TG_TYPE_SIGNED : TG_TYPE_UNSIGNED;
}

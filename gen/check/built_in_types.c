/* The types that each encoding has without a declaration. */
#include "check.h"

type *add_type(grammar *self, type value) {
    type *added = memcpy(NEW(self->run, type), &value, sizeof value);
    added->next = added->list = NULL;
    list_append(&self->types, added);
    return added;
}

static type *add_integer(grammar *self, const char *name, notation written, unsigned bits,
                         bool is_signed) {
    tg_wide size = (tg_wide)1 << bits, min = is_signed ? -size / 2 : 0;
    return add_type(self, (type){.name = name,
                                 TYPE_INTEGER,
                                 written,
                                 arena_text(self->run, "%sint%u_t", is_signed ? "" : "u", bits),
                                 bits,
                                 is_signed,
                                 min,
                                 min + size - 1});
}

static void add_string(grammar *self, const char *name, notation written) {
    add_type(self, (type){.name = name, TYPE_STRING, written, "tg_string"});
}

static void add_text_types(grammar *self) {
    add_integer(self, "pointer", AS_POINTER, 64, false);
    add_integer(self, "bits64", AS_EITHER, 64, false);
    add_integer(self, "wrap32", AS_WRAPPED, 64, false);
    add_integer(self, "twos64", AS_UNSIGNED, 64, true);
    add_integer(self, "octal", AS_OCTAL, 64, false);
    add_integer(self, "hex0x", AS_PREFIXED, 64, false);
    if (self->encoding == ENCODING_LINES || self->encoding == ENCODING_PAIRS)
        add_integer(self, "hex_or_decimal", AS_HEX, 64, false)->may_be_decimal = true;
    static const char *const times[] = {"timestamp", "datetime", "time_of_day", "duration"};
    for (unsigned i = 0; i < TG_COUNT(times) && has_lines(self); i++)
        add_integer(self, times[i], AS_TIME, 64, true)->time =
            time_format_of(self, TG_MEANS_TIMESTAMP + i, NULL);
    add_type(self, (type){.name = "f64", TYPE_FLOAT, AS_OWN, "double", 64});
    add_type(self, (type){.name = "bool", TYPE_BOOL, AS_OWN, "bool", 1});

    word *truths = arena_take(self->run, 2 * sizeof *truths);
    truths[0] = (word){.next = &truths[1], .text = "false", .size = strlen("false")};
    truths[1] = (word){.text = "true", .size = strlen("true"), .number = 1};
    add_type(self, (type){.name = "boolean", TYPE_BOOL, AS_NAMED, "bool", 1, .values = truths});

    static const char *const strings[] = {"word", "rest", "text", "string", "quoted"};
    for (unsigned i = 0; i < TG_COUNT(strings); i++) add_string(self, strings[i], AS_WORD + i);
}

static void add_binary_types(grammar *self) {
    add_integer(self, "hex32", AS_HEX, 32, false);
    add_integer(self, "hex16", AS_HEX, 16, false);
    add_integer(self, "hex8", AS_HEX, 8, false);
    add_integer(self, "uleb128", AS_LEB, 64, false);
    add_integer(self, "sleb128", AS_LEB, 64, true);
    add_integer(self, "decimal", AS_DECIMAL, 64, true);
    add_type(self, (type){.name = "f64", TYPE_FLOAT, AS_OWN, "double", 64});
    add_type(self, (type){.name = "bool", TYPE_BOOL, AS_OWN, "bool", 8, .max = 1});
    add_string(self, "string", AS_TERMINATED);
    add_string(self, "char", AS_CHARS);
    add_string(self, "text", AS_TEXT);
}

void add_built_in_types(grammar *self) {
    for (unsigned bits = 8; bits <= 64; bits *= 2) {
        add_integer(self, arena_text(self->run, "u%u", bits), AS_UNSIGNED, bits, false);
        add_integer(self, arena_text(self->run, "i%u", bits), AS_SIGNED, bits, true);
    }
    add_integer(self, "hex", AS_HEX, 64, false);
    (self->encoding == ENCODING_BINARY ? add_binary_types : add_text_types)(self);
    if (!has_lines(self)) add_type(self, (type){.name = "f32", TYPE_FLOAT, AS_OWN, "double", 32});
    if (!has_lines(self)) add_integer(self, "byte", AS_BYTE, 8, false);
    if (self->encoding == ENCODING_JSON)
        self->json.any = add_type(self, (type){.name = "json", TYPE_STRING, AS_JSON, "tg_string"});
    if (self->encoding == ENCODING_CAPNP)
        add_type(self, (type){.name = "void", TYPE_VOID, AS_OWN, "void"});
}

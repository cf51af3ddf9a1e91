/* The settings `other_dialect`: what another version or kind of file begins a record with. */
#include "check.h"

#include <tracegram/internal/digits.h>

static other_dialect *add_dialect(grammar *self, const word *name) {
    other_dialect *added = NEW(self->run, other_dialect);
    added->name = name->text;
    list_append(&self->other_dialects, added);
    return added;
}

/* They are compared without a look at the input's end, so they must fit in its padding. */
static void read_bytes(const grammar *self, other_dialect *added, const word *written) {
    const char *at = written->text;
    bool has_value = false;
    for (; *(at += strspn(at, " ")) && added->size < TG_PADDING; at += 2) {
        bool is_value = tg_hex_digit(at[0]) < 16 && tg_hex_digit(at[1]) < 16;
        if (!is_value && strncmp(at, "??", 2) != 0) break;
        added->bytes[added->size++] =
            is_value ? (int)(tg_hex_digit(at[0]) * 16 + tg_hex_digit(at[1])) : ANY_BYTE;
        has_value |= is_value;
    }
    if (*at || !has_value || !written->quoted)
        refuse(self->run, written->at, "as in \"89 50 ?? 47\", where ?? is any byte",
               "expected 1 to %d bytes in hex", TG_PADDING);
}

void add_other_dialect(grammar *self, const declaration *setting) {
    const word *name = setting->words;
    bool has_sign = name && (has_lines(self) ? setting->pattern != NULL : name->next != NULL);
    if (!has_sign || !name->quoted || !name->size)
        refuse(self->run, setting->at,
               has_lines(self) ? "as in: other_dialect \"version 2\" /v2:/;"
                               : "as in: other_dialect \"version 2\" \"76 32 ?? 00\";",
               "expected the dialect's name, and %s", has_lines(self) ? "a pattern" : "its bytes");
    if (setting->pattern && regex_matches_nothing(setting->pattern))
        refuse(self->run, setting->at, "it would fit every line", "the pattern can be empty");
    if (setting->pattern) add_dialect(self, name)->pattern = setting->pattern;
    EACH(const word, bytes, name->next) read_bytes(self, add_dialect(self, name), bytes);
}

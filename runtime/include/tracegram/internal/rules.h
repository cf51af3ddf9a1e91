/* What generated rule checkers are made of. */
#ifndef TRACEGRAM_INTERNAL_RULES_H
#define TRACEGRAM_INTERNAL_RULES_H

#include <tracegram/internal/scalar.h>

enum { TG_NO_RULE = -1 };

/* A field that defines an id or refers to one. */
typedef struct tg_id_site {
    const char *field;
    tg_type_kind kind;
    unsigned table;
    int rule;   /* the rule that a second definition, or a missing one, breaks */
    bool above; /* the definition must come first */
} tg_id_site;

TG_API void tg_rule_define(tg_validator *self, const tg_id_site *site, const tg_record *record,
                           uint64_t id);
TG_API void tg_rule_refer(tg_validator *self, const tg_id_site *site, const tg_record *record,
                          uint64_t id);
/* The id that stands for a name until the table's scope ends. */
TG_API uint64_t tg_rule_name_id(tg_validator *self, unsigned table, tg_string name);
/* Reports what is still undefined in the table, and empties it. */
TG_API void tg_rule_end_scope(tg_validator *self, unsigned table);
/* For `nested`: the first puts the id on one of the file's stacks, and the second takes it off. */
TG_API void tg_rule_open(tg_validator *self, unsigned stack, uint64_t id);
TG_API void tg_rule_close(tg_validator *self, unsigned stack, int rule, const tg_record *record,
                          const char *field, uint64_t id);
/* `record` is NULL at the end of a file. `values` goes after the message, and shows the operands.
 */
TG_API TG_COLD TG_PRINTF(5, 6) void tg_rule_broken(tg_validator *self, int rule,
                                                   const tg_record *record, const char *field,
                                                   const char *values, ...);

/* Opens a span if `closer` is NULL. Otherwise closes one, and the rule is broken if none is open.
 */
TG_API void tg_rule_count_span(tg_validator *self, unsigned clause, int rule,
                               const tg_record *closer, const char *field, tg_string parent,
                               tg_string track, tg_string key);

/* ---- Checking on several threads, for rules that need no order ---- */

/* What a prefilter has met: a broken condition, or an id. `text_size` bytes follow it, padded to a
 * multiple of 8: the condition's operands, or the id if that is a name. */
typedef struct tg_rule_note {
    enum { TG_NOTE_BROKEN, TG_NOTE_DEFINITION, TG_NOTE_REFERENCE } kind;
    uint32_t text_size;
    tg_id_site site; /* of a condition, only the field and the rule */
    uint64_t id;
    tg_record record;
} tg_rule_note;

TG_INLINE const tg_rule_note *tg_next_note(const tg_rule_note *self) {
    return (const void *)((const char *)(self + 1) + (self->text_size + 7ULL) / 8 * 8);
}

/* Checks batches of one file in any order, on a validator that does nothing else. It appends notes,
 * and leaves out those that an earlier one makes needless. A failed allocation shows in `notes`. */
TG_API void tg_validator_prefilter(tg_validator *self, const tg_record *records, size_t count,
                                   tg_buffer *notes);
/* In place of tg_validator_check(). The notes come in input order, while their text is there. */
TG_API void tg_validator_take_note(tg_validator *self, const tg_rule_note *note);

/* ---- Checking files side by side, unless ids need order ---- */

/* Takes over the ids that span files from `next`, which has checked the next file alone. */
TG_API void tg_validator_merge(tg_validator *self, tg_validator *next);

/* ---- Checking on several processes ---- */

typedef struct tg_id_use {
    const tg_id_site *site;
    const tg_record *record;
    bool defines, has_rule; /* that is on */
    uint64_t id;
    tg_string name; /* in place of that, if the site is a string */
} tg_id_use;

/* Returns whether the use breaks its rule. For a definition it then makes `first` the place of the
 * first. */
typedef bool tg_id_judge(void *context, const tg_id_use *use, tg_diagnostic *first);
/* The validator then keeps none of the ids that span files, and reports what `judge` finds. */
TG_API void tg_validator_defer(tg_validator *self, tg_id_judge *judge, void *context);

TG_INLINE uint64_t tg_later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif

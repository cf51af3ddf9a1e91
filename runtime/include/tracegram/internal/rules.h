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
/* `record` is NULL at the end of a file. `values` goes after the message, and shows the operands.
 */
TG_API TG_COLD TG_PRINTF(5, 6) void tg_rule_broken(tg_validator *self, int rule,
                                                   const tg_record *record, const char *field,
                                                   const char *values, ...);

TG_INLINE uint64_t tg_later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif

/* Lowers the patterns of a line format or a plain binary one to steps.
 *
 * The separator goes between two neighbouring fields, and between a keyword and a field. A literal
 * takes its place. `spacing` tracks which of these came last.
 */
#ifndef TRACEGRAM_GEN_CHECK_PATTERNS_H
#define TRACEGRAM_GEN_CHECK_PATTERNS_H

#include "check.h"

typedef enum spacing { AFTER_LITERAL, AFTER_FIELD, AFTER_EITHER } spacing;

typedef struct lowering {
    grammar *grammar;
    field **fields;
    const char *separator;
    spacing spacing;
    bool repeated; /* fields here are lists */
    step **steps;
    bool in_struct;
    bool spells;           /* that struct stands for its one field */
    const file_kind *file; /* of a record */
} lowering;

step *add_step(grammar *owner, step **steps, step value);
/* Each use of a struct gets steps of its own, since what follows it differs. */
void add_copies(grammar *owner, step **steps, const step *originals);
void add_literal(grammar *owner, step **steps, const char *text, place at);
void add_separator(lowering *self, place at);
const formula *formula_here(const lowering *self, struct condition *written, formula_use use);
void resolve_count(const lowering *self, step *counted, struct condition *written);
/* The first branch if `test` holds, and otherwise the second. */
void lower_when(lowering *self, place at, const formula *test, const item *first,
                const item *second);
void lower_item(lowering *self, const item *written);
void lower_items(lowering *self, const item *items, const item *end);
/* computed.c */
void lower_computed(lowering *self, step value, const item *written);
/* binary_layouts.c */
void lower_declared_record(lowering *self, record *owner);
void find_declarer(grammar *self);
/* records.c */
step *add_key(lowering *self, step *pairs, const char *key, place at);
void lower_key(lowering *self, step *pairs, const char *key, const item *written);
void lower_pairs(lowering *self, const declaration *written);
void mark_optional(field *fields, const step *steps);

#endif

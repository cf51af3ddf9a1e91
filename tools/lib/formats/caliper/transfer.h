/* Nodes, entries and groups as bytes, for merging into another tree. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_TRANSFER_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_TRANSFER_H

#include "aggregation.h"
#include "tools/lib/job/packing.h"

/* In the order of their making. With `only_attributes`, those and the nodes that describe them. */
void cali_pack_nodes(const cali_tree *tree, bool only_attributes, tg_buffer *out);
/* cali_pack_entry() for a row, with ids for its addresses. */
void cali_pack_words(const uint64_t *words, size_t count, tg_buffer *out);
void cali_pack_groups(const cali_aggregation *from, tg_buffer *out);

/* Another tree's nodes on their way into this one, where they are newer than all that it has. */
typedef struct cali_intake {
    cali_tree *tree;
    const uint64_t *nodes; /* still to come */
    uint64_t first_age;
    const cali_node **by_id; /* theirs */
    group_key words;
} cali_intake;

/* The bytes must last. */
cali_intake cali_intake_new(cali_tree *tree, tg_string *in);
void cali_intake_free(cali_intake *self);
/* Adds the nodes whose ids are below `end`. They are not marked. */
void cali_take_nodes(cali_intake *self, size_t end);
/* Sets `words`, with the addresses of this tree. */
void cali_take_words(cali_intake *self, tg_string *in);
/* After all nodes. */
void cali_take_groups(cali_intake *self, cali_aggregation *into, tg_string *in);

#endif

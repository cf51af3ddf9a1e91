/* One file's ids, and what is wrong with its records. Both `expand` and `validate` read through it.
 *
 * A node whose attribute is defined further down, as in files of 2016, waits outside the tree until
 * then, and so do its descendants. So every node in the tree is complete.
 */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_STREAM_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_STREAM_H

#include "caliper.h"
#include "entries.h"

typedef enum cali_fault {
    CALI_UNDEFINED_ATTRIBUTE,
    CALI_VALUE_TYPE,
    /* The grammar's rules find these too. */
    CALI_DUPLICATE_NODE,
    CALI_UNDEFINED_NODE,
    CALI_LIST_LENGTH,
    /* A snapshot is lost because of a node that was reported already. */
    CALI_DAMAGED_NODE,
    CALI_FAULT_COUNT
} cali_fault;

/* A `Globals` has the fields of a `Ctx`, so `as.Ctx` serves for both. */
_Static_assert(sizeof(caliper_Globals) == sizeof(caliper_Ctx) &&
                   offsetof(caliper_Globals, attr) == offsetof(caliper_Ctx, attr) &&
                   offsetof(caliper_Globals, data) == offsetof(caliper_Ctx, data),
               "the two records must be alike");

/* Set the first two members, and leave the rest zero. */
typedef struct cali_stream {
    cali_tree *tree;
    const char *name;
    const char *rules[CALI_FAULT_COUNT]; /* to name in diagnostics; may be NULL */
    bool muted[CALI_FAULT_COUNT];
    tg_id_map ids;
    tg_id_map awaited; /* from an id to the last waiter for it */
    ARRAY(struct cali_waiter) waiters;
    size_t outside; /* how many nodes still wait */
    uint64_t blames;
} cali_stream;

/* Reports the nodes that still wait, and frees the stream. */
void cali_stream_end(cali_stream *self);

void cali_stream_define(cali_stream *self, const caliper_record *record);

/* The node that the file has defined with this id, or NULL. Once there is one, it stays. */
const cali_node *cali_stream_own_node(const cali_stream *self, uint64_t id);
/* The same, or else the built-in node, which the file may yet replace. */
const cali_node *cali_stream_node(const cali_stream *self, uint64_t id);

/* Returns false, having reported its faults, unless the `Ctx` or `Globals` is sound. */
bool cali_stream_check(cali_stream *self, const caliper_record *record);
/* Replaces the entries with those of such a record, which is sound. */
void cali_stream_entries(const cali_stream *self, const caliper_record *record, cali_entries *out);

#endif

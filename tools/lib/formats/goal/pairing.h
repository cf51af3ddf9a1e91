/* Pairs the sends of a schedule with its receives, by source, target and tag.
 *
 * A send and a receive that name the same three cancel out as they are read: some best pairing
 * always has them together. What is left, if there are wildcards, is a maximum flow. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_PAIRING_H
#define TRACEGRAM_LIB_FORMATS_GOAL_PAIRING_H

#include "schedule.h"

/* A source and a target. */
typedef struct message_route {
    uint32_t source, target;
    uint32_t any_tag_sends; /* a channel, counted from 1; or 0 */
} message_route;

/* The messages of a route with one tag. */
typedef struct message_channel {
    uint32_t route, tag;
    uint64_t line : 63;    /* of the last one that had no partner yet */
    uint64_t is_large : 1; /* if that is a send: it is above the eager limit */
} message_channel;

/* Empty when all zeros. */
typedef struct message_pairing {
    KEYED_ARRAY(message_route) routes;
    tg_id_map channel_of_key;
    ARRAY(message_channel) channels;
    ARRAY(int64_t) balances; /* by channel: sends less receives */
    bool has_wildcards;
} message_pairing;

/* Leaves it empty. */
void pairing_free(message_pairing *self);
void pairing_add(message_pairing *self, envelope added, uint64_t line, bool is_large);
/* Reports what finds no partner. A rule that is NULL is off. Returns whether a receive or a large
 * send is left, which explains a hang. */
bool pairing_report(message_pairing *self, const char *file, const tg_rule *of_receives,
                    const tg_rule *of_sends);

/* As " from any rank to rank 1 with tag 2". */
void append_envelope(tg_buffer *out, envelope own);

#endif

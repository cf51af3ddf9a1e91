#include "pairing.h"

#include "flow.h"

#include <inttypes.h>

typedef ARRAY(flow_arc) arc_list;

void pairing_free(message_pairing *self) {
    KEYED_FREE(self->routes);
    tg_id_map_free(&self->channel_of_key);
    release(self->channels.items);
    release(self->balances.items);
    *self = (message_pairing){0};
}

/* Returns its number, counted from 1. */
static uint32_t add_channel(message_pairing *self, uint32_t route, uint32_t tag) {
    if (self->channels.count == UINT32_MAX - 1) out_of_memory();
    ARRAY_PUSH(self->channels, (message_channel){route, tag, 0, false});
    ARRAY_PUSH(self->balances, 0);
    self->has_wildcards |=
        tag == PAIRS_WITH_ANY || self->routes.items[route].source == PAIRS_WITH_ANY;
    return (uint32_t)self->channels.count;
}

/* Such a send serves more than a receive with any tag needs, so the two must not cancel out. */
static uint32_t any_tag_sends_of(message_pairing *self, uint32_t route) {
    if (!self->routes.items[route].any_tag_sends)
        self->routes.items[route].any_tag_sends = add_channel(self, route, PAIRS_WITH_ANY);
    return self->routes.items[route].any_tag_sends - 1;
}

void pairing_add(message_pairing *self, envelope added, uint64_t line, bool is_large) {
    const message_route *ranks = KEYED_ITEM(self->routes, pair_key(added.source, added.target),
                                            (message_route){added.source, added.target, 0});
    uint32_t route = (uint32_t)(ranks - self->routes.items), channel;
    if (added.kind == OPERATION_SEND && added.tag == PAIRS_WITH_ANY) {
        channel = any_tag_sends_of(self, route);
    } else {
        uint64_t *known = id_map_put(&self->channel_of_key, pair_key(route, added.tag));
        if (!*known) *known = add_channel(self, route, added.tag);
        channel = (uint32_t)*known - 1;
    }
    int64_t *balance = &self->balances.items[channel];
    if (added.kind == OPERATION_SEND ? ++*balance > 0 : --*balance < 0)
        self->channels.items[channel] =
            (message_channel){route, added.tag, line & INT64_MAX, is_large};
}

/* ---- Wildcards ---- */

static void connect_to_receives(const message_pairing *self, arc_list *arcs, uint32_t from,
                                uint32_t route, uint32_t tag) {
    uint64_t to = tg_id_map_get(&self->channel_of_key, pair_key(route, tag));
    if (to) ARRAY_PUSH(*arcs, (flow_arc){from, (uint32_t)to - 1});
}

/* Sends with any tag reach the receives from any source through one node, which keeps the arcs
 * few: the channel that such sends would have on the route from any source. */
static void connect_sends(message_pairing *self, arc_list *arcs, uint32_t index) {
    message_channel channel = self->channels.items[index];
    uint32_t from_any = (uint32_t)tg_id_map_get(
        &self->routes.numbers, pair_key(PAIRS_WITH_ANY, self->routes.items[channel.route].target));
    if (channel.tag != PAIRS_WITH_ANY) {
        connect_to_receives(self, arcs, index, channel.route, PAIRS_WITH_ANY);
        if (!from_any) return;
        connect_to_receives(self, arcs, index, from_any - 1, channel.tag);
        connect_to_receives(self, arcs, index, from_any - 1, PAIRS_WITH_ANY);
    } else if (from_any) {
        ARRAY_PUSH(*arcs, (flow_arc){index, any_tag_sends_of(self, from_any - 1)});
    }
}

static void pair_wildcards(message_pairing *self) {
    arc_list arcs = {0};
    for (uint32_t i = 0; i < self->channels.count; i++) {
        if (self->balances.items[i] > 0) connect_sends(self, &arcs, i);
    }
    for (uint32_t i = 0; i < self->channels.count; i++) {
        uint32_t sends = self->routes.items[self->channels.items[i].route].any_tag_sends;
        if (sends && self->balances.items[i] < 0) ARRAY_PUSH(arcs, (flow_arc){sends - 1, i});
    }
    maximise_flow(self->balances.items, self->balances.count, arcs.items, arcs.count);
    release(arcs.items);
}

/* ---- Reporting ---- */

typedef struct leftover {
    message_channel channel;
    int64_t balance;
    const tg_rule *rule;
} leftover;

static int compare_lines(const void *left, const void *right) {
    const leftover *a = left, *b = right;
    return COMPARE(a->channel.line, b->channel.line);
}

static void append_number(tg_buffer *out, const char *before, const char *noun, uint32_t value) {
    if (value == PAIRS_WITH_ANY) {
        tg_buffer_printf(out, " %s any %s", before, noun);
    } else {
        tg_buffer_printf(out, " %s %s %" PRIu32, before, noun, value);
    }
}

void append_envelope(tg_buffer *out, envelope own) {
    append_number(out, "from", "rank", own.source);
    append_number(out, "to", "rank", own.target);
    append_number(out, "with", "tag", own.tag);
}

static void report_leftover(const message_pairing *self, const leftover *left, const char *file) {
    const tg_rule *rule = left->rule;
    if (!job_has_room(rule->severity)) {
        job_count((tg_counts){.errors = rule->severity == TG_ERROR,
                              .warnings = rule->severity == TG_WARNING});
        return;
    }
    const message_route *route = &self->routes.items[left->channel.route];
    int64_t others = (left->balance < 0 ? -left->balance : left->balance) - 1;
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, "%s", rule->message);
    append_envelope(&text, (envelope){route->source, route->target, .tag = left->channel.tag});
    if (others) tg_buffer_printf(&text, ", nor for %" PRId64 " more like it", others);
    if (left->balance > 0 && left->channel.is_large)
        tg_buffer_printf(&text, "; it is above the eager limit, so without one it never finishes");
    job_report(&(tg_diagnostic){rule->severity, file, left->channel.line, .message = text.data,
                                .rule = rule->name});
    tg_buffer_free(&text);
}

bool pairing_report(message_pairing *self, const char *file, const tg_rule *of_receives,
                    const tg_rule *of_sends) {
    if (self->has_wildcards && (of_receives || of_sends)) pair_wildcards(self);
    ARRAY(leftover) left = {0};
    bool hangs = false;
    for (size_t i = 0; i < self->channels.count; i++) {
        int64_t balance = self->balances.items[i];
        const tg_rule *rule = balance < 0 ? of_receives : of_sends;
        hangs |= balance < 0 || (balance && self->channels.items[i].is_large);
        if (balance && rule) ARRAY_PUSH(left, (leftover){self->channels.items[i], balance, rule});
    }
    ARRAY_SORT(left, compare_lines);
    for (size_t i = 0; i < left.count; i++) report_leftover(self, &left.items[i], file);
    release(left.items);
    return hangs;
}

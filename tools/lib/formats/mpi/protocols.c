/* LogGOPSim picks a send's protocol by its own size, but for a message that arrives before its
 * receive it goes by the receive's. If the two lie across the eager limit, the times are wrong.
 *
 * MPI lets no message be larger than its receive. So among messages that all have a partner, the
 * large receives that outnumber the large sends are just those pairs, whichever way they match. */
#include "translate.h"

#include <inttypes.h>

large_inbox *large_inbox_of(protocol_count *self, int32_t target, uint32_t tag) {
    uint64_t *known = id_map_put(&self->inbox_of_key, (uint64_t)target << 32 | tag);
    if (!*known) {
        ARRAY_PUSH(self->inboxes, (large_inbox){.target = target, .tag = tag});
        *known = self->inboxes.count;
    }
    return &self->inboxes.items[*known - 1];
}

void count_large_message(translator *self, const goal_message *message, uint64_t line) {
    large_inbox *inbox = large_inbox_of(&self->protocols, message->target, message->tag);
    add_to_tally(self, message->is_send ? &inbox->sends : &inbox->receives, line);
}

void report_mixed_protocols(const translator *self) {
    const protocol_count *own = &self->protocols;
    tally mixed = {0};
    ARRAY_EACH(const large_inbox, each, own->inboxes) {
        if (own->surplus[each->target]) continue;
        bool has_more_sends = each->sends.count > each->receives.count;
        tally more = has_more_sends ? each->sends : each->receives;
        more.count -= has_more_sends ? each->receives.count : each->sends.count;
        merge_tally(&mixed, more);
    }
    if (!mixed.count) return;
    job_report_at(TG_WARNING, self->run->ranks[mixed.rank].name, mixed.line,
                  "the send and the receive of %" PRIu64
                  " message%s are on different sides of the eager limit of %" PRIu64
                  " bytes, so LogGOPSim may mix the protocols",
                  mixed.count, plural(mixed.count), self->run->settings->eager_limit);
}

/* LogGOPSim picks a send's protocol by its own size, but for a message that arrives before its
 * receive it goes by the receive's. If the two lie across the eager limit, the times are wrong.
 *
 * MPI lets no message be larger than its receive. So among messages that all have a partner, the
 * large receives that outnumber the large sends are just those pairs, whichever way they match. */
#include "translate.h"

#include <inttypes.h>

large_inbox *large_inbox_of(translator *self, int32_t target, uint32_t tag) {
    return KEYED_ITEM(self->large_inboxes, pair_key((uint32_t)target, tag),
                      (large_inbox){.target = target, .tag = tag});
}

void report_mixed_protocols(const translator *self) {
    tally mixed = {0};
    ARRAY_EACH(const large_inbox, each, self->large_inboxes) {
        if (self->surplus[each->target]) continue;
        bool has_more_sends = each->sends.count > each->receives.count;
        tally more = has_more_sends ? each->sends : each->receives;
        more.count -= has_more_sends ? each->receives.count : each->sends.count;
        merge_tally(&mixed, more);
    }
    report_tally(self->walk.run, mixed, TG_WARNING, "the send and the receive of ", "message",
                 format_text(" are on different sides of the eager limit of %" PRIu64
                             " bytes, so LogGOPSim may mix the protocols",
                             self->settings->eager_limit));
}

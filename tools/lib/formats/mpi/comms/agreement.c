/* MPI has all members of a communicator call the same collectives in the same order. If the traces
 * do not, a handle was bound wrongly or the files are of different runs. */
#include "comms.h"

#include <inttypes.h>

typedef struct agreement {
    uint64_t own, first; /* sequences: of the rank at hand, and of the first member */
    bool has_first, is_broken;
} agreement;

/* Returns how many communicators this rank is the first to disagree on. */
static uint64_t compare_rank(const handle_log *log, agreement *of_comm) {
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (is_translatable(use->comm)) of_comm[use->comm->index].own = 0;
    }
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (!is_translatable(use->comm)) continue;
        agreement *each = &of_comm[use->comm->index];
        each->own = each->own * use->traffic.scale + use->traffic.sequence;
    }
    uint64_t broken = 0;
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (!is_translatable(use->comm)) continue;
        agreement *each = &of_comm[use->comm->index];
        if (!each->has_first) each->first = each->own;
        each->has_first = true;
        broken += !each->is_broken && each->own != each->first;
        each->is_broken |= each->own != each->first;
    }
    return broken;
}

void check_communicators(mpi_run *self) {
    agreement *of_comm = allocate(self->comms.count, sizeof *of_comm);
    uint64_t broken = 0;
    const char *first = NULL;
    for (uint32_t rank = 0; rank < self->size; rank++) {
        broken += compare_rank(&self->ranks[rank].handles, of_comm);
        if (broken && !first) first = self->ranks[rank].name;
    }
    release(of_comm);
    if (!broken) return;
    run_report(
        self, TG_WARNING, first, 0,
        "the members of %" PRIu64
        " communicator%s log different collectives, so waits may be wrong and a schedule may deadlock",
        broken, plural(broken));
}

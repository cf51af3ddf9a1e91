/* The trace does not say whether a cancel succeeded. A trial walk counts the messages that
 * were not cancelled, and a cancelled one stays only where one of those needs it. */
#include "walk.h"

typedef struct channel {
    mpi_message sample;
    int64_t surplus;
} channel;

typedef struct message_census {
    /* Sends less receives. An inbox is a target and a pairing; a channel is one source's part of
     * it. */
    tg_id_map pairings;
    KEYED_ARRAY(int64_t) inboxes;
    KEYED_ARRAY(channel) channels;
    ARRAY(mpi_message) cancelled;
} message_census;

typedef struct surplus {
    int64_t *of_inbox, *of_channel;
} surplus;

/* The pointers last until a new channel is named. */
static surplus surplus_of(message_census *self, const mpi_message *message) {
    size_t pairing = number_of_key(&self->pairings, message->pairing);
    int64_t *inbox = KEYED_ITEM(self->inboxes, pair_key(pairing, (uint32_t)message->target), 0);
    uint64_t key = pair_key((uint64_t)(inbox - self->inboxes.items), (uint32_t)message->source);
    return (surplus){inbox, &KEYED_ITEM(self->channels, key, (channel){*message, 0})->surplus};
}

/* An inbox counts the sends that no receive names, less the receives from any source. */
static void add_surplus(message_census *self, const mpi_message *message, int64_t change) {
    surplus left = surplus_of(self, message);
    int64_t before = *left.of_channel, after = *left.of_channel += change;
    if (message->source != ANY_SOURCE) change = MAX(after, 0) - MAX(before, 0);
    *left.of_inbox += change;
}

void census_add(message_census *self, const mpi_message *message) {
    add_surplus(self, message, message->is_send ? 1 : -1);
}

void census_cancel(message_census *self, const mpi_message *message) {
    add_surplus(self, message, message->is_send ? -1 : 1);
    ARRAY_PUSH(self->cancelled, *message);
}

static bool is_needed(message_census *self, const mpi_message *message) {
    surplus left = surplus_of(self, message);
    if (message->is_send) return *left.of_channel < 0 || *left.of_inbox < 0;
    return *left.of_inbox > 0 && (message->source == ANY_SOURCE || *left.of_channel > 0);
}

static int32_t owner_of(const mpi_message *message) {
    return message->is_send ? message->source : message->target;
}

/* MPI pairs in the order of posting, so the earliest are the ones that were too late to cancel. */
static int compare_messages(const void *left, const void *right) {
    const mpi_message *a = left, *b = right;
    if (owner_of(a) != owner_of(b)) return COMPARE(owner_of(a), owner_of(b));
    return COMPARE(a->number, b->number);
}

static void take_out_census(void *trial, tg_buffer *out) {
    message_census *self = ((walker *)trial)->census;
    PACK_ARRAY(out, self->cancelled);
    ARRAY_EACH(const channel, each, self->channels) {
        if (each->surplus) PACK(out, *each);
    }
    self->cancelled.count = 0;
    KEYED_CLEAR(self->inboxes);
    KEYED_CLEAR(self->channels);
}

static void merge_census(void *trial, tg_string in) {
    message_census *self = ((walker *)trial)->census;
    UNPACK_ARRAY(&in, self->cancelled);
    while (in.size) {
        const channel *each = unpack(&in, sizeof *each);
        add_surplus(self, &each->sample, each->surplus);
    }
}

/* Leaves nothing in the census but the messages whose cancel succeeded. */
static void keep_successful_cancels(void *trial) {
    message_census *self = ((walker *)trial)->census;
    ARRAY_SORT(self->cancelled, compare_messages);
    size_t kept = 0;
    ARRAY_EACH(const mpi_message, each, self->cancelled) {
        if (is_needed(self, each))
            census_add(self, each);
        else
            self->cancelled.items[kept++] = *each;
    }
    self->cancelled.count = kept;
    KEYED_CLEAR(self->inboxes);
    KEYED_CLEAR(self->channels);
}

bool has_cancels(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        if (run->ranks[rank].handles.has_cancels) return true;
    }
    return false;
}

void resolve_cancels(walker *trial, void (*walk_ranks)(void *trial, const path_list *partitions)) {
    mpi_run *run = trial->run;
    if (!has_cancels(run)) return;
    message_census census = {0};
    trial->census = &census;
    run_pass(&run->paths, NULL,
             &(pass){trial, PARTITION_FILES, .read_all = walk_ranks, .pack = take_out_census,
                     .merge = merge_census, .finish = keep_successful_cancels,
                     .feeds_later_passes = true});
    ARRAY_EACH(const mpi_message, message, census.cancelled) {
        ARRAY_PUSH(run->ranks[owner_of(message)].cancelled, message->number);
    }
    trial->census = NULL;
    tg_id_map_free(&census.pairings);
    KEYED_FREE(census.inboxes);
    KEYED_FREE(census.channels);
    release(census.cancelled.items);
}

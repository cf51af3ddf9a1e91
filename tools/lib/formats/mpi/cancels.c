/* The trace does not say whether a cancel succeeded. A trial translation counts the messages that
 * were not cancelled, and a cancelled one stays only where one of those needs it. */
#include "translate.h"

typedef struct channel {
    goal_message sample;
    int64_t surplus;
} channel;

typedef struct message_census {
    tg_id_map inbox_of_key, channel_of_key;
    /* Sends less receives. An inbox is a target and a tag; a channel is one source's part of it. */
    ARRAY(int64_t) inboxes;
    ARRAY(channel) channels;
    ARRAY(goal_message) cancelled;
} message_census;

typedef struct surplus {
    int64_t *of_inbox, *of_channel;
} surplus;

/* The pointers last until a new channel is named. */
static surplus surplus_of(message_census *self, const goal_message *message) {
    uint64_t *inbox =
        id_map_put(&self->inbox_of_key, (uint64_t)message->target << 32 | message->tag);
    if (!*inbox) {
        ARRAY_PUSH(self->inboxes, 0);
        *inbox = self->inboxes.count;
    }
    uint64_t *index = id_map_put(&self->channel_of_key, *inbox << 32 | (uint32_t)message->source);
    if (!*index) {
        ARRAY_PUSH(self->channels, (channel){*message, 0});
        *index = self->channels.count;
    }
    return (surplus){&self->inboxes.items[*inbox - 1], &self->channels.items[*index - 1].surplus};
}

/* An inbox counts the sends that no receive names, less the receives from any source. */
static void add_surplus(message_census *self, const goal_message *message, int64_t change) {
    surplus left = surplus_of(self, message);
    int64_t before = *left.of_channel, after = *left.of_channel += change;
    if (message->source != ANY_SOURCE) change = (after > 0 ? after : 0) - (before > 0 ? before : 0);
    *left.of_inbox += change;
}

void census_add(message_census *self, const goal_message *message) {
    add_surplus(self, message, message->is_send ? 1 : -1);
}

void census_cancel(message_census *self, const goal_message *message) {
    add_surplus(self, message, message->is_send ? -1 : 1);
    ARRAY_PUSH(self->cancelled, *message);
}

static bool is_needed(message_census *self, const goal_message *message) {
    surplus left = surplus_of(self, message);
    if (message->is_send) return *left.of_channel < 0 || *left.of_inbox < 0;
    return *left.of_inbox > 0 && (message->source == ANY_SOURCE || *left.of_channel > 0);
}

static int32_t owner_of(const goal_message *message) {
    return message->is_send ? message->source : message->target;
}

/* MPI pairs in the order of posting, so the earliest are the ones that were too late to cancel. */
static int compare_messages(const void *left, const void *right) {
    const goal_message *a = left, *b = right;
    if (owner_of(a) != owner_of(b)) return owner_of(a) < owner_of(b) ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void clear_channels(message_census *self) {
    tg_id_map_clear(&self->inbox_of_key);
    tg_id_map_clear(&self->channel_of_key);
    self->inboxes.count = self->channels.count = 0;
}

static void take_out_census(void *trial, tg_buffer *out) {
    message_census *self = ((translator *)trial)->census;
    PACK_ARRAY(out, self->cancelled);
    for (const channel *each = self->channels.items; each < ARRAY_END(self->channels); each++) {
        if (each->surplus) PACK(out, *each);
    }
    self->cancelled.count = 0;
    clear_channels(self);
}

static void merge_census(void *trial, tg_string in) {
    message_census *self = ((translator *)trial)->census;
    UNPACK_ARRAY(&in, self->cancelled);
    while (in.size) {
        const channel *each = unpack(&in, sizeof *each);
        add_surplus(self, &each->sample, each->surplus);
    }
}

/* Leaves nothing in the census but the messages whose cancel succeeded. */
static void keep_successful_cancels(void *trial) {
    message_census *self = ((translator *)trial)->census;
    goal_message *all = self->cancelled.items;
    size_t count = self->cancelled.count;
    if (count) qsort(all, count, sizeof *all, compare_messages);
    self->cancelled.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_needed(self, &all[i])) {
            census_add(self, &all[i]);
        } else {
            all[self->cancelled.count++] = all[i];
        }
    }
    clear_channels(self);
}

bool has_cancels(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        if (run->ranks[rank].handles.has_cancels) return true;
    }
    return false;
}

void resolve_cancels(mpi_run *run) {
    if (!has_cancels(run)) return;
    message_census census = {new_id_map(), .channel_of_key = new_id_map()};
    translator *trial = translator_new(run);
    trial->census = &census;
    translate_on_trial(trial, (pass){.pack = take_out_census,
                                     .merge = merge_census,
                                     .finish = keep_successful_cancels,
                                     .feeds_later_passes = true});
    for (size_t i = 0; i < census.cancelled.count; i++) {
        const goal_message *message = &census.cancelled.items[i];
        ARRAY_PUSH(run->ranks[owner_of(message)].cancelled, message->number);
    }
    tg_id_map_free(&census.inbox_of_key);
    tg_id_map_free(&census.channel_of_key);
    release(census.inboxes.items);
    release(census.channels.items);
    release(census.cancelled.items);
}

/* GOAL's `tag -1` would take the messages of collectives and of other communicators too. So a
 * receive with MPI_ANY_TAG gets an ordinary tag, and shares it with the messages that it can take.
 *
 * A trial translation finds those by counting. A wildcard takes none of a channel that has as many
 * receives as messages. Nor does it take the first ones, if their receives were posted before it.
 */
#include "translate.h"

/* What MPI pairs a message by. */
typedef struct message_key {
    uint32_t comm, target;
    int32_t source, tag;
} message_key;

typedef struct tag_channel {
    message_key key;
    uint64_t sends;       /* from ANY_SOURCE: those of all sources that no receive names */
    uint64_t early;       /* the receives before the first wildcard that fits the same messages */
    tally late;           /* the other receives */
    uint64_t shared_tags; /* with ANY_TAG: how many of the source's tags are shared */
} tag_channel;

typedef struct tag_census {
    tg_id_map inboxes, routes; /* they number the first two, and three, parts of a key */
    KEYED_ARRAY(tag_channel) channels;
    bool is_complete;
    bool has_cancels; /* and so the order does not tell which receive takes a message */
} tag_census;

/* The pointer lasts until a new channel is named. */
static tag_channel *channel_of(tag_census *self, message_key key) {
    size_t inbox = number_of_key(&self->inboxes, pair_key(key.comm, key.target));
    size_t route = number_of_key(&self->routes, pair_key(inbox, (uint32_t)key.source));
    return KEYED_ITEM(self->channels, pair_key(route, (uint32_t)key.tag),
                      (tag_channel){.key = key});
}

static message_key key_of(const mpi_message *message) {
    return (message_key){message->comm->index, (uint32_t)message->target, message->source,
                         message->tag};
}

static message_key from_any_source(message_key key) {
    key.source = ANY_SOURCE;
    return key;
}

static message_key with_any_tag(message_key key) {
    key.tag = ANY_TAG;
    return key;
}

/* The messages that are left for wildcards. */
static uint64_t surplus_of(const tag_channel *self) {
    uint64_t receives = self->early + self->late.count;
    return self->sends > receives ? self->sends - receives : 0;
}

static bool is_shared(tag_census *self, message_key key) {
    return surplus_of(channel_of(self, key)) && surplus_of(channel_of(self, from_any_source(key)));
}

/* ---- Counting ---- */

static bool is_early(tag_census *self, message_key key) {
    return !self->has_cancels && key.source != ANY_SOURCE && key.tag != ANY_TAG &&
           !channel_of(self, with_any_tag(key))->late.count &&
           !channel_of(self, from_any_source(key))->late.count &&
           !channel_of(self, from_any_source(with_any_tag(key)))->late.count;
}

static void count_message(translator *self, message_key key, bool is_send) {
    tag_census *census = self->whole->tag_census;
    if (is_send)
        channel_of(census, key)->sends++;
    else if (is_early(census, key))
        channel_of(census, key)->early++;
    else
        add_to_tally(&self->walk, &channel_of(census, key)->late, self->walk.call->line);
}

/* A cancelled send still counts, since a wildcard may have taken it first. */
void count_cancel(walker *self, const mpi_message *message) {
    tag_census *census = ((translator *)self)->whole->tag_census;
    if (census && !census->is_complete && message->meets_any_tag && !message->is_send)
        channel_of(census, key_of(message))->late.count--;
}

bool shares_tag(translator *self, const mpi_message *message) {
    message_key key = key_of(message);
    tag_census *census = self->whole->tag_census;
    if (!census) return true;
    if (!census->is_complete) {
        count_message(self, key, message->is_send);
        return true;
    }
    if (key.tag == ANY_TAG) return true;
    if (!is_shared(census, key)) return false;
    const tag_channel *channel = channel_of(census, key);
    uint64_t end = (uint64_t)(channel - census->channels.items) * 2 + message->is_send;
    return ++*id_map_put(&self->messages_of_channel, end) > channel->early;
}

static void take_out_channels(void *trial, tg_buffer *out) {
    tag_census *self = ((translator *)trial)->whole->tag_census;
    pack(out, self->channels.items, self->channels.count * sizeof(tag_channel));
    KEYED_CLEAR(self->channels);
}

static void merge_channels(void *trial, tg_string later) {
    while (later.size) {
        const tag_channel *part = unpack(&later, sizeof *part);
        tag_channel *sum = channel_of(((translator *)trial)->whole->tag_census, part->key);
        sum->sends += part->sends;
        sum->early += part->early;
        merge_tally(&sum->late, part->late);
    }
}

static void sum_over_sources(tag_census *self) {
    for (size_t i = 0; i < self->channels.count; i++) {
        tag_channel each = self->channels.items[i];
        if (each.key.source != ANY_SOURCE)
            channel_of(self, from_any_source(each.key))->sends += surplus_of(&each);
    }
}

/* ---- Reporting ---- */

/* A receive that names a shared tag can take the messages of the other shared ones too. */
static void report_sharing(mpi_run *run, tag_census *self) {
    for (size_t i = 0; i < self->channels.count; i++) {
        message_key key = self->channels.items[i].key;
        if (is_shared(self, key)) channel_of(self, with_any_tag(key))->shared_tags++;
    }
    tally wildcards = {0}, mistakable = {0};
    for (size_t i = 0; i < self->channels.count; i++) {
        tag_channel each = self->channels.items[i];
        if (each.key.tag == ANY_TAG)
            merge_tally(&wildcards, each.late);
        else if (is_shared(self, each.key) &&
                 channel_of(self, with_any_tag(each.key))->shared_tags > 1)
            merge_tally(&mistakable, each.late);
    }
    report_tally(run, wildcards, TG_WARNING, "", "receive",
                 " with MPI_ANY_TAG: the messages that such a receive can take share one tag");
    report_tally(run, mistakable, doubt_severity(run), "", "receive",
                 " may take a message of another tag, since MPI_ANY_TAG can take those of both");
}

void find_shared_tags(conversion *self) {
    mpi_run *run = self->run;
    bool takes_any_tag = false;
    for (size_t i = 0; i < run->comms.count; i++)
        takes_any_tag |= run->comms.items[i]->takes_any_tag != NULL;
    if (!takes_any_tag) return;

    tag_census *census = self->tag_census = allocate(1, sizeof *census);
    census->has_cancels = has_cancels(run);
    translate_on_trial(
        translator_new(self),
        (pass){.pack = take_out_channels, .merge = merge_channels, .feeds_later_passes = true});
    sum_over_sources(census);
    census->is_complete = true;
    report_sharing(run, census);
    job_end_on_errors();
}

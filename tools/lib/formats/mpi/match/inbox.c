/* A *channel* is the entries that fit one key. Its *shape* says which wildcards the key has. An
 * entry that is held is in a queue for each shape that the rank asks for, and in one of all
 * entries. */
#include "inbox.h"

enum { EXACT, WITH_ANY_TAG, WITH_ANY_SOURCE, WITH_BOTH, SHAPES, ALL = SHAPES };
enum { BUFFERED_ENTRIES = 1 << 15, LEAST_READ = 8, MOST_READ = 512, IDLE_CHANNELS = 4096 };
enum { RECENT_CHANNELS = 64 };

/* The entries of one source. */
typedef struct stream {
    const shuffle_block *block, *last_block;
    uint64_t read; /* of that block */
    entry *buffer, *next, *end;
    size_t room, held;
} stream;

/* Nodes are numbered from 1. */
typedef struct queue {
    uint32_t first, last;
} queue;

typedef struct channel {
    match_key key;
    queue held;
    uint32_t wider[SHAPES]; /* the channels with these wildcards added */
    int64_t surplus;        /* its entries, less the receives that must take one of them */
    int32_t first_rival;    /* the first source that has entries for its wildcards, plus 1 */
    bool has_rivals, was_guessed, has_surplus;
} channel;

typedef struct node {
    entry entry;
    uint32_t channel;
    struct {
        uint32_t previous, next;
        bool is_queued;
    } links[SHAPES + 1];
} node;

struct inbox {
    shuffle_blocks entries;
    uint32_t owner;
    ARRAY(stream) streams;
    tg_id_map stream_of_source;
    entry *buffers;
    size_t drained; /* streams */

    tg_id_map routes;
    KEYED_ARRAY(channel) channels;
    uint32_t recent[RECENT_CHANNELS]; /* by a hash of the key; any may be stale */
    ARRAY(node) nodes;
    uint32_t free_node;
    queue all;

    unsigned shapes; /* a bit for each that has queues */
    bool has_wildcards, is_counted;
    ARRAY(stream *) by_time; /* a heap */
};

/* ---- Streams ---- */

static void rewind_streams(inbox *self) {
    const shuffle_block *block = self->entries.first;
    ARRAY_EACH(stream, each, self->streams) {
        each->block = block;
        each->read = 0;
        each->next = each->end = each->buffer;
        block = each->last_block + 1;
    }
}

inbox *inbox_open(shuffle_blocks entries, uint32_t owner) {
    inbox *self = allocate(1, sizeof *self);
    *self = (inbox){entries, .owner = owner, .shapes = 1 << EXACT | 1 << ALL};
    for (const shuffle_block *block = entries.first; block < entries.end; block++) {
        if (number_of_key(&self->stream_of_source, block->from) == self->streams.count)
            ARRAY_PUSH(self->streams, (stream){0});
        stream *own = &self->streams.items[self->streams.count - 1];
        own->last_block = block;
        own->room = MAX(own->room, block->count);
    }
    size_t share = MIN(MOST_READ, LEAST_READ + BUFFERED_ENTRIES / (self->streams.count + 1)),
           total = 0;
    ARRAY_EACH(stream, each, self->streams) total += each->room = MIN(each->room, share);
    entry *room = self->buffers = allocate_raw(total * sizeof *room);
    ARRAY_EACH(stream, each, self->streams) {
        each->buffer = room;
        room += each->room;
    }
    rewind_streams(self);
    return self;
}

void inbox_close(inbox *self) {
    release(self->streams.items);
    tg_id_map_free(&self->stream_of_source);
    release(self->buffers);
    tg_id_map_free(&self->routes);
    KEYED_FREE(self->channels);
    release(self->nodes.items);
    release(self->by_time.items);
    release(self);
}

static stream *stream_of(const inbox *self, int32_t source) {
    uint64_t index = tg_id_map_get(&self->stream_of_source, (uint32_t)source) - 1;
    return index < self->streams.count ? &self->streams.items[index] : NULL;
}

/* Whether `next` is an entry. */
static inline bool has_next(stream *self) {
    if (TG_LIKELY(self->next < self->end)) return true;
    if (self->read == self->block->count) {
        if (self->block == self->last_block) return false;
        self->block++;
        self->read = 0;
    }
    size_t count = MIN(self->room, self->block->count - self->read);
    spool_read(self->block->spool, self->block->offset + self->read * sizeof(entry), self->buffer,
               count * sizeof(entry));
    self->read += count;
    self->next = self->buffer;
    self->end = self->buffer + count;
    return true;
}

/* ---- Channels and their queues ---- */

static unsigned shape_of(match_key key) {
    return (key.tag == ANY_TAG ? WITH_ANY_TAG : 0) |
           (key.source == ANY_SOURCE ? WITH_ANY_SOURCE : 0U);
}

static uint32_t find_channel(inbox *self, match_key key) {
    size_t route = number_of_key(&self->routes, pair_key(key.comm, (uint32_t)key.source));
    uint32_t index =
        (uint32_t)number_of_key(&self->channels.numbers, pair_key(route, (uint32_t)key.tag));
    if (index < self->channels.count) return index;
    ARRAY_PUSH(self->channels, (channel){key, .wider = {index}});
    for (unsigned shape = WITH_ANY_TAG; self->has_wildcards && shape < SHAPES; shape++) {
        uint32_t wider =
            find_channel(self, (match_key){shape & WITH_ANY_SOURCE ? ANY_SOURCE : key.source,
                                           shape & WITH_ANY_TAG ? ANY_TAG : key.tag, key.comm});
        self->channels.items[index].wider[shape] = wider;
    }
    return index;
}

static inline bool are_same_key(match_key a, match_key b) {
    return a.source == b.source && a.tag == b.tag && a.comm == b.comm;
}

static inline uint32_t channel_of(inbox *self, match_key key) {
    uint32_t *recent =
        &self->recent[((uint32_t)key.source + 11 * (uint32_t)key.tag) % RECENT_CHANNELS];
    if (*recent >= self->channels.count || !are_same_key(self->channels.items[*recent].key, key))
        *recent = find_channel(self, key);
    return *recent;
}

static inline channel *wider_channel(const inbox *self, uint32_t index, unsigned shape) {
    return &self->channels.items[self->channels.items[index].wider[shape]];
}

static node *node_at(const inbox *self, uint32_t number) {
    return &self->nodes.items[number - 1];
}

static queue *queue_of(inbox *self, const node *own, unsigned shape) {
    return shape == ALL ? &self->all : &wider_channel(self, own->channel, shape)->held;
}

static void enqueue(inbox *self, uint32_t number, unsigned shape) {
    node *own = node_at(self, number);
    queue *list = queue_of(self, own, shape);
    own->links[shape].previous = list->last;
    own->links[shape].is_queued = true;
    *(list->last ? &node_at(self, list->last)->links[shape].next : &list->first) = number;
    list->last = number;
}

static void dequeue(inbox *self, uint32_t number, unsigned shape) {
    node *own = node_at(self, number);
    if (!own->links[shape].is_queued) return;
    own->links[shape].is_queued = false;
    queue *list = queue_of(self, own, shape);
    uint32_t previous = own->links[shape].previous, next = own->links[shape].next;
    *(previous ? &node_at(self, previous)->links[shape].next : &list->first) = next;
    *(next ? &node_at(self, next)->links[shape].previous : &list->last) = previous;
}

static void hold_next(inbox *self, stream *from) {
    if (!self->free_node) {
        if (self->nodes.count == UINT32_MAX) out_of_memory();
        ARRAY_PUSH(self->nodes, (node){0});
        self->free_node = (uint32_t)self->nodes.count;
    }
    uint32_t number = self->free_node;
    self->free_node = node_at(self, number)->channel;
    *node_at(self, number) = (node){*from->next, .channel = channel_of(self, from->next->key)};
    /* A send with the number of MPI_ANY_TAG has the same channel in two shapes. */
    unsigned own_shape = shape_of(from->next->key);
    for (unsigned left = self->shapes; left; left &= left - 1) {
        unsigned shape = (unsigned)__builtin_ctz(left);
        if (!self->has_wildcards || shape == ALL || (shape & own_shape) == own_shape)
            enqueue(self, number, shape);
    }
    from->next++;
    from->held++;
}

static bool take_held(inbox *self, uint32_t number, entry *found) {
    for (unsigned left = self->shapes; left; left &= left - 1)
        dequeue(self, number, (unsigned)__builtin_ctz(left));
    node *own = node_at(self, number);
    *found = own->entry;
    own->channel = self->free_node;
    self->free_node = number;
    stream_of(self, found->key.source)->held--;
    /* A program may use each tag only once. */
    if (!self->all.first && !self->has_wildcards && self->channels.count > IDLE_CHANNELS)
        KEYED_CLEAR(self->channels);
    return true;
}

/* ---- Without wildcards ---- */

static bool take_named(inbox *self, match_key receive, entry *found) {
    stream *from = stream_of(self, receive.source);
    if (!from) return false;
    if (from->held) {
        uint32_t own = channel_of(self, receive), first = self->channels.items[own].held.first;
        if (first) return take_held(self, first, found);
    }
    for (; has_next(from); hold_next(self, from)) {
        if (from->next->key.tag != receive.tag || from->next->key.comm != receive.comm) continue;
        *found = *from->next++;
        return true;
    }
    return false;
}

/* ---- With wildcards. The sources are merged by time. ---- */

static bool is_earlier(const stream *a, const stream *b) {
    return a->next->start != b->next->start ? a->next->start < b->next->start : a < b;
}

static void sift_down(inbox *self, size_t at) {
    stream **heap = self->by_time.items;
    for (size_t child; (child = 2 * at + 1) < self->by_time.count; at = child) {
        child += child + 1 < self->by_time.count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], heap[at])) return;
        stream *kept = heap[at];
        heap[at] = heap[child];
        heap[child] = kept;
    }
}

static bool hold_earliest(inbox *self) {
    if (!self->by_time.count) return false;
    stream **heap = self->by_time.items;
    hold_next(self, *heap);
    if (!has_next(*heap)) *heap = heap[--self->by_time.count];
    sift_down(self, 0);
    return true;
}

static void add_surplus(inbox *self, match_key key, int change) {
    uint32_t own = channel_of(self, key);
    for (unsigned shape = EXACT; shape < SHAPES; shape++) {
        if ((shape & shape_of(key)) == shape_of(key))
            wider_channel(self, own, shape)->surplus += change;
    }
}

void inbox_expect(inbox *self, match_key receive) {
    self->has_wildcards = true;
    self->shapes |= 1U << shape_of(receive);
    add_surplus(self, receive, -1);
}

static void count_entries(inbox *self) {
    ARRAY_EACH(stream, each, self->streams) {
        while (has_next(each)) add_surplus(self, each->next++->key, 1);
    }
    for (uint32_t i = 0; i < self->channels.count; i++) {
        channel *own = &self->channels.items[i];
        own->has_surplus = own->surplus > 0 && wider_channel(self, i, WITH_ANY_TAG)->surplus > 0;
        if (shape_of(own->key) != EXACT || !own->has_surplus) continue;
        for (unsigned shape = WITH_ANY_SOURCE; shape < SHAPES; shape++) {
            channel *wider = wider_channel(self, i, shape);
            if (!wider->first_rival) wider->first_rival = own->key.source + 1;
            wider->has_rivals |= wider->first_rival != own->key.source + 1;
        }
    }
    rewind_streams(self);
    ARRAY_EACH(stream, each, self->streams) {
        if (has_next(each)) ARRAY_PUSH(self->by_time, each);
    }
    for (size_t i = self->by_time.count; i--;) sift_down(self, i);
    self->is_counted = true;
}

/* Takes the entry from the surplus of those of its channels that have not counted the receive. */
static bool claim(const inbox *self, uint32_t own, unsigned wanted) {
    for (unsigned shape = EXACT; shape < SHAPES; shape++) {
        if ((shape & wanted) != wanted && wider_channel(self, own, shape)->surplus <= 0)
            return false;
    }
    for (unsigned shape = EXACT; shape < SHAPES; shape++)
        wider_channel(self, own, shape)->surplus -= (shape & wanted) != wanted;
    return true;
}

/* A guess also puts in doubt what becomes of the entries that it might have taken. */
static bool is_in_doubt(const inbox *self, uint32_t own) {
    return self->channels.items[own].has_surplus &&
           (wider_channel(self, own, WITH_ANY_SOURCE)->was_guessed ||
            wider_channel(self, own, WITH_BOTH)->was_guessed);
}

bool inbox_take(inbox *self, match_key receive, entry *found, bool *is_guess) {
    if (!self->has_wildcards) return take_named(self, receive, found);
    if (!self->is_counted) count_entries(self);
    uint32_t wanted = channel_of(self, receive);
    unsigned shape = shape_of(receive);
    do {
        for (uint32_t first; (first = self->channels.items[wanted].held.first);
             dequeue(self, first, shape)) {
            uint32_t own = node_at(self, first)->channel;
            if (!claim(self, own, shape)) continue;
            channel *asked = &self->channels.items[wanted];
            asked->was_guessed = asked->has_rivals;
            *is_guess = asked->has_rivals || is_in_doubt(self, own);
            return take_held(self, first, found);
        }
    } while (hold_earliest(self));
    return false;
}

/* ---- What is left ---- */

static bool take_next(stream *from, entry *found) {
    if (!has_next(from)) return false;
    *found = *from->next++;
    return true;
}

/* The owner's come first, since it is a member of each collective that it pairs. */
static bool take_first(inbox *self, entry *found) {
    if (self->all.first) return take_held(self, self->all.first, found);
    stream *own = stream_of(self, (int32_t)self->owner);
    if (own && take_next(own, found)) return true;
    for (; self->drained < self->streams.count; self->drained++) {
        if (take_next(&self->streams.items[self->drained], found)) return true;
    }
    return false;
}

bool inbox_take_any(inbox *self, entry *found, bool *is_guess) {
    if (!take_first(self, found)) return false;
    if (self->has_wildcards) *is_guess = is_in_doubt(self, channel_of(self, found->key));
    return true;
}

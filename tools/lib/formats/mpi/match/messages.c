#include "matcher.h"

/* ---- Sends ---- */

static uint64_t post_send(walker *walk, mpi_message *message, const mpi_call *arguments) {
    const matcher *self = (matcher *)walk;
    if (!message->is_send) return 0;
    entry *posted =
        shuffle_add(self->whole->entries, self->worker, walk->rank, (uint32_t)message->target);
    begin_entry(self, posted, message->comm, message->tag, arguments->size);
    return 0;
}

const visitor posts_messages = {.message = post_send};

/* ---- Rows ---- */

static void begin_row(const matcher *self, message_row *row, const entry *sent, bool is_guess) {
    *row = self->blank_row;
    row->source = sent->key.source;
    row->tag = sent->key.tag;
    row->has_size = sent->size != UNKNOWN_SIZE;
    row->base.raw.size = row->size = row->has_size ? sent->size : 0;
    row->communicator = self->whole->comm_names[sent->key.comm];
    row->sent = sent->start;
    row->send_call = self->whole->call_names[sent->kind];
    row->guessed = is_guess;
    row->send_kind = sent->kind;
    row->send_line = sent->line;
}

static void add_completed(matcher *self, const entry *sent, bool is_guess) {
    const mpi_call *call = self->walk.call;
    size_t before = self->completed.count;
    ARRAY_RESIZE(self->completed, before + 1);
    message_row *row = &self->completed.items[before];
    begin_row(self, row, sent, is_guess);
    row->blocked = before ? row[-1].blocked : corrected_time(self, call->start);
    row->received = before ? row[-1].received : corrected_time(self, call->end);
    row->receive_call = self->whole->call_names[call->kind];
    row->receive_kind = call->kind;
    row->is_received = true;
    if (TG_LIKELY(row->received >= row->sent)) return;
    if (is_guess)
        note_finding(self, GUESSED_TOO_EARLY, self->walk.rank, call->line);
    else
        note_skew(self, row->sent - row->received, self->walk.rank, (uint32_t)row->source);
}

/* The call before has waited for the message that was sent last. */
static void hand_on_completed(walker *walk) {
    matcher *self = (matcher *)walk;
    if (!self->completed.count) return;
    message_row *last = self->completed.items;
    ARRAY_EACH(message_row, each, self->completed) {
        if (each->sent >= last->sent) last = each;
    }
    last->wait = wait_until(last->sent, last->blocked, last->received);
    ARRAY_EACH(const message_row, each, self->completed)
        self->handle(self->context, &each->base, self->worker);
    self->completed.count = 0;
}

/* ---- Receives ---- */

static match_key key_of(const mpi_message *receive) {
    return (match_key){receive->found_source, receive->tag, receive->comm->index};
}

static uint64_t expect_receive(walker *walk, mpi_message *message, const mpi_call *arguments) {
    (void)arguments;
    if (!message->is_send) inbox_expect(((matcher *)walk)->inbox, key_of(message));
    return 0;
}

/* MPI pairs receives in the order in which they are posted. */
static uint64_t take_send(walker *walk, mpi_message *message, const mpi_call *arguments) {
    matcher *self = (matcher *)walk;
    if (message->is_send) return 0;
    open_operation *taken = operation_of(self, arguments);
    taken->is_guess = false;
    if (!inbox_take(self->inbox, key_of(message), &taken->entry, &taken->is_guess)) {
        note_finding(self, UNSENT, walk->rank, walk->call->line);
        return 0;
    }
    if (arguments->flags & CALL_WRITES_REQUEST) return 1;
    add_completed(self, &taken->entry, taken->is_guess);
    return 0;
}

static void complete_receive(walker *walk, size_t slot) {
    matcher *self = (matcher *)walk;
    add_completed(self, &self->open.items[slot].entry, self->open.items[slot].is_guess);
}

static void abandon_receive(walker *walk, size_t slot) {
    matcher *self = (matcher *)walk;
    message_row row;
    begin_row(self, &row, &self->open.items[slot].entry, self->open.items[slot].is_guess);
    note_finding(self, UNFINISHED, walk->rank, walk->requests[slot].line);
    self->handle(self->context, &row.base, self->worker);
}

static bool has_wildcards(const handle_log *log) {
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (use->traffic.has_any_source || use->traffic.has_any_tag) return true;
    }
    return false;
}

void match_messages(matcher *self, uint32_t rank) {
    static const visitor expects = {.message = expect_receive};
    static const visitor takes = {hand_on_completed, take_send, .complete = complete_receive,
                                  abandon_receive};
    self->blank_row = (message_row){.dest = rank, .has_partner = true};
    if (has_wildcards(&self->walk.run->ranks[rank].handles)) matcher_walk(self, rank, &expects);
    matcher_walk(self, rank, &takes);
    hand_on_completed(&self->walk);
    bool is_guess = false;
    for (entry left; inbox_take_any(self->inbox, &left, &is_guess); is_guess = false) {
        message_row row;
        begin_row(self, &row, &left, is_guess);
        row.has_partner = false;
        note_finding(self, UNRECEIVED, (uint32_t)left.key.source, left.line);
        self->handle(self->context, &row.base, self->worker);
    }
}

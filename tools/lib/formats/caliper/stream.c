#include "stream.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_QUOTE = 80 };

/* A value of `ids` is an index, times STATE_COUNT, plus one of these. */
typedef enum id_state { UNDEFINED, IN_TREE, WAITING, DAMAGED, STATE_COUNT } id_state;

typedef struct binding {
    id_state state;
    size_t index; /* of the node or the waiter */
} binding;

/* A node's record, kept while it waits. */
typedef struct cali_waiter {
    caliper_record record;
    char *copy; /* the record's text and then its data; NULL once it waits no more */
    uint64_t age;
    uint64_t awaits;
    size_t next;    /* the waiter before it for the same id, plus 1 */
    uint64_t blame; /* which search for a cause came by, or 0 */
} cali_waiter;

/* ---- Ids ---- */

static binding own_binding(const cali_stream *self, uint64_t id) {
    uint64_t packed = tg_id_map_get(&self->ids, id);
    return (binding){(id_state)(packed % STATE_COUNT), packed / STATE_COUNT};
}

static binding binding_of(const cali_stream *self, uint64_t id) {
    binding own = own_binding(self, id);
    return own.state == UNDEFINED && id < CALI_BUILT_IN_IDS ? (binding){IN_TREE, id} : own;
}

static void bind(cali_stream *self, uint64_t id, binding to) {
    *id_map_put(&self->ids, id) = to.index * STATE_COUNT + to.state;
}

static const cali_node *node_of(const cali_stream *self, binding bound) {
    return bound.state == IN_TREE ? self->tree->nodes.items[bound.index] : NULL;
}

const cali_node *cali_stream_own_node(const cali_stream *self, uint64_t id) {
    return node_of(self, own_binding(self, id));
}

const cali_node *cali_stream_node(const cali_stream *self, uint64_t id) {
    return node_of(self, binding_of(self, id));
}

/* ---- Faults ---- */

/* The caret goes to `at` if that lies in the line. Returns false. */
static TG_COLD TG_PRINTF(5, 6) bool complain(const cali_stream *self, cali_fault fault,
                                             const tg_record *line, const char *at,
                                             const char *format, ...) {
    if (self->muted[fault]) return false;
    char message[512] = "";
    va_list values;
    va_start(values, format);
    if (job_has_room(TG_ERROR)) vsnprintf(message, sizeof message, format, values);
    va_end(values);
    size_t caret = (uintptr_t)at - (uintptr_t)line->raw.data;
    if (caret > line->raw.size) caret = 0;
    job_report(&(tg_diagnostic){.file = self->name,
                                .line = line->line,
                                .column = line->column + caret,
                                .has_offset = true,
                                .offset = line->offset + caret,
                                .message = message,
                                .rule = self->rules[fault],
                                .source = line->raw,
                                .caret = caret});
    return false;
}

static int quoted_size(tg_string text) {
    return text.size < LONGEST_QUOTE ? (int)text.size : LONGEST_QUOTE;
}

static bool complain_of_value(const cali_stream *self, const tg_record *line,
                              const cali_attribute *attribute, tg_string text) {
    tg_string name = attribute->name;
    if (!attribute->type) {
        return complain(self, CALI_VALUE_TYPE, line, text.data,
                        "the attribute '%.*s' has no type: no node above it has attr 9",
                        quoted_size(name), name.data);
    }
    return complain(self, CALI_VALUE_TYPE, line, text.data, "expected %s for '%.*s', found '%.*s'",
                    cali_types[cali_type_number(attribute->type)].description, quoted_size(name),
                    name.data, quoted_size(text), text.size ? text.data : "");
}

static bool complain_of_attribute(const cali_stream *self, const tg_record *line, uint64_t id) {
    return complain(self, CALI_UNDEFINED_ATTRIBUTE, line, NULL,
                    "expected an attribute in attr, but node %" PRIu64 " is %s", id,
                    binding_of(self, id).state == UNDEFINED ? "not defined" : "not one");
}

/* Reports why a node waits, at the line of the node that is the cause, and each cause once. */
static void blame(cali_stream *self, size_t index) {
    uint64_t search = ++self->blames;
    cali_waiter *waiter = &self->waiters.items[index];
    while (!waiter->blame) {
        waiter->blame = search;
        binding awaited = binding_of(self, waiter->awaits);
        if (awaited.state != WAITING) {
            complain_of_attribute(self, &waiter->record.base, waiter->awaits);
            return;
        }
        waiter = &self->waiters.items[awaited.index];
    }
    if (waiter->blame != search) return;
    complain(self, CALI_UNDEFINED_ATTRIBUTE, &waiter->record.base, NULL,
             "node %" PRIu64 " depends on itself through attr and parent",
             waiter->record.as.Node.id.value);
}

/* ---- Nodes ---- */

/* Merges the node into the tree, or finds it damaged, or says in `awaits` which id it needs. */
static binding place_node(cali_stream *self, const caliper_record *record, uint64_t age,
                          uint64_t *awaits) {
    const caliper_Node *fields = &record->as.Node;
    const cali_node *parent = NULL;
    if (fields->has.parent) {
        binding bound = binding_of(self, *awaits = fields->parent.value);
        if (!(parent = node_of(self, bound))) return (binding){.state = bound.state};
    }
    binding bound = binding_of(self, *awaits = fields->attr.value);
    const cali_node *attribute = node_of(self, bound);
    if (!attribute) return (binding){.state = bound.state == DAMAGED ? DAMAGED : WAITING};
    if (!attribute->defines) {
        if (!cali_stream_own_node(self, *awaits)) return (binding){.state = WAITING};
        complain_of_attribute(self, &record->base, *awaits);
        return (binding){.state = DAMAGED};
    }
    cali_pair pair = {attribute->defines, {.type = CALI_USR}};
    if (!(pair.attribute->flags & CALI_HIDDEN) &&
        !cali_parse_value(attribute->type, fields->data, &pair.value)) {
        complain_of_value(self, &record->base, pair.attribute, fields->data);
        return (binding){.state = DAMAGED};
    }
    return (binding){IN_TREE, cali_tree_merge(self->tree, parent, pair, age)->id};
}

static void await(cali_stream *self, size_t index) {
    cali_waiter *waiter = &self->waiters.items[index];
    uint64_t *last = id_map_put(&self->awaited, waiter->awaits);
    waiter->next = *last;
    *last = index + 1;
}

static size_t add_waiter(cali_stream *self, const caliper_record *record, uint64_t age,
                         uint64_t awaits) {
    tg_string raw = record->base.raw, data = record->as.Node.data;
    cali_waiter waiter = {*record, allocate(raw.size + data.size + 1, 1), age, .awaits = awaits};
    waiter.record.base.raw.data = memcpy(waiter.copy, raw.data, raw.size);
    char *data_copy = waiter.copy + raw.size + 1;
    if (data.size) waiter.record.as.Node.data.data = memcpy(data_copy, data.data, data.size);
    ARRAY_PUSH(self->waiters, waiter);
    self->outside++;
    await(self, self->waiters.count - 1);
    return self->waiters.count - 1;
}

/* Tries again with the nodes that wait for `id`, then with those that wait for them. */
static void wake_waiters(cali_stream *self, uint64_t id) {
    ARRAY(uint64_t) placed_ids = {0};
    ARRAY_PUSH(placed_ids, id);
    while (placed_ids.count) {
        size_t next = tg_id_map_get(&self->awaited, placed_ids.items[--placed_ids.count]);
        while (next) {
            size_t index = next - 1;
            cali_waiter *waiter = &self->waiters.items[index];
            next = waiter->next;
            binding placed = place_node(self, &waiter->record, waiter->age, &waiter->awaits);
            if (placed.state == WAITING) {
                waiter->blame = 0;
                await(self, index);
                continue;
            }
            bind(self, waiter->record.as.Node.id.value, placed);
            ARRAY_PUSH(placed_ids, waiter->record.as.Node.id.value);
            release(waiter->copy);
            waiter->copy = NULL;
            self->outside--;
        }
    }
    release(placed_ids.items);
}

/* The first definition stays. One that repeats it loses nothing, as when a stream is joined to
 * another of the same program. */
static void define_again(cali_stream *self, const caliper_record *record, binding first) {
    if (self->muted[CALI_DUPLICATE_NODE]) return;
    uint64_t awaits;
    binding second = place_node(self, record, self->tree->clock++, &awaits);
    if (first.state == IN_TREE && second.state == IN_TREE && first.index == second.index) return;
    complain(self, CALI_DUPLICATE_NODE, &record->base, NULL,
             "node %" PRIu64 " is defined twice; the first definition holds",
             record->as.Node.id.value);
}

void cali_stream_define(cali_stream *self, const caliper_record *record) {
    const caliper_Node *fields = &record->as.Node;
    uint64_t id = fields->id.value, age = self->tree->clock++, awaits;
    binding bound = own_binding(self, id);
    if (bound.state != UNDEFINED) {
        define_again(self, record, bound);
        return;
    }
    bound = place_node(self, record, age, &awaits);
    if (bound.state == UNDEFINED) {
        complain(self, CALI_UNDEFINED_NODE, &record->base, NULL,
                 awaits == id ? "node %" PRIu64 " is its own parent"
                              : "the parent, node %" PRIu64 ", is not defined above",
                 awaits);
        bound.state = DAMAGED;
    }
    if (bound.state == WAITING) bound.index = add_waiter(self, record, age, awaits);
    bind(self, id, bound);
    if (bound.state != WAITING && tg_id_map_get(&self->awaited, id)) wake_waiters(self, id);
}

void cali_stream_end(cali_stream *self) {
    for (size_t i = 0; i < self->waiters.count; i++) {
        if (self->waiters.items[i].copy) blame(self, i);
    }
    for (size_t i = 0; i < self->waiters.count; i++) release(self->waiters.items[i].copy);
    release(self->waiters.items);
    tg_id_map_free(&self->ids);
    tg_id_map_free(&self->awaited);
}

/* ---- Snapshots ---- */

static bool complain_of_node(cali_stream *self, const tg_record *line, uint64_t id) {
    binding bound = binding_of(self, id);
    if (bound.state == UNDEFINED) {
        return complain(self, CALI_UNDEFINED_NODE, line, NULL,
                        "node %" PRIu64 " is not defined above", id);
    }
    if (bound.state == WAITING) blame(self, bound.index);
    return complain(self, CALI_DAMAGED_NODE, line, NULL,
                    "the record needs node %" PRIu64 ", which an error above left undefined", id);
}

static bool check_pair(cali_stream *self, const tg_record *line, uint64_t id, tg_string text) {
    binding bound = binding_of(self, id);
    const cali_node *node = node_of(self, bound);
    if (!node && bound.state != UNDEFINED) return complain_of_node(self, line, id);
    if (!node || !node->defines) return complain_of_attribute(self, line, id);
    any_value value;
    return cali_read_value(node->type, text, line->raw, &value) ||
           complain_of_value(self, line, node->defines, text);
}

bool cali_stream_check(cali_stream *self, const caliper_record *record) {
    const caliper_Ctx *ctx = &record->as.Ctx;
    bool sound = true;
    bool refs_matter = self->outside || !self->muted[CALI_UNDEFINED_NODE];
    for (size_t i = 0; refs_matter && i < ctx->ref.count; i++) {
        uint64_t id = ctx->ref.items[i].value;
        if (!cali_stream_node(self, id)) sound = complain_of_node(self, &record->base, id);
    }
    if (ctx->attr.count != ctx->data.count) {
        return complain(self, CALI_LIST_LENGTH, &record->base, NULL,
                        "attr has %zu id%s, but data has %zu value%s", ctx->attr.count,
                        plural(ctx->attr.count), ctx->data.count, plural(ctx->data.count));
    }
    for (size_t i = 0; i < ctx->attr.count; i++)
        sound &= check_pair(self, &record->base, ctx->attr.items[i].value, ctx->data.items[i]);
    return sound;
}

void cali_stream_entries(const cali_stream *self, const caliper_record *record, cali_entries *out) {
    const caliper_Ctx *fields = &record->as.Ctx;
    out->count = 0;
    for (size_t i = 0; i < fields->ref.count; i++)
        ARRAY_PUSH(*out, cali_entry_of(cali_stream_node(self, fields->ref.items[i].value)));
    for (size_t i = 0; i < fields->attr.count; i++) {
        const cali_node *node = cali_stream_node(self, fields->attr.items[i].value);
        any_value value;
        cali_read_value(node->type, fields->data.items[i], record->base.raw, &value);
        cali_add_own(out, node->defines, value);
    }
}

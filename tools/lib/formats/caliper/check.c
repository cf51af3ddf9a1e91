/* Nearly all records are snapshots of nodes that were defined long before. Any thread can see that
 * such a one is sound, and only the others are checked in order. */
#include "check.h"

#include "operators.h"
#include "tools/lib/job/pieces.h"

#include <stdatomic.h>

/* What an id names. For an attribute, the number of its type is added. */
enum { UNKNOWN_ID, NODE_ID, ATTRIBUTE_ID };
enum { FEWEST_IDS = 1 << 12, MOST_IDS = 1 << 20, BYTES_FOR_AN_ID = 16 };

static const tg_rule rules[] = {
    [CALI_UNDEFINED_ATTRIBUTE] = {"undefined-attribute", TG_ERROR,
                                  "attr does not name an attribute"},
    [CALI_VALUE_TYPE] = {"value-type", TG_ERROR, "the value does not fit its attribute's type"},
};

typedef struct checked_file {
    cali_tree tree;
    cali_stream stream;
    tg_validator *rules;
    cali_strings values;
    size_t id_count;
    _Atomic uint8_t *ids; /* set in order, once; a worker is always further on in the file */
} checked_file;

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)run;
    checked_file *self = allocate(1, sizeof *self);
    cali_tree_init(&self->tree);
    self->stream = (cali_stream){&self->tree, .name = file->name};
    self->rules = settings->rules;
    self->id_count = MIN(FEWEST_IDS + file->path.size / BYTES_FOR_AN_ID, MOST_IDS);
    self->ids = allocate(self->id_count, sizeof *self->ids);
    for (size_t fault = 0; fault < CALI_FAULT_COUNT; fault++) {
        bool is_own = fault < TG_COUNT(rules);
        self->stream.muted[fault] = !is_own || settings->allowed[fault];
        if (is_own) self->stream.rules[fault] = rules[fault].name;
    }
    return self;
}

TG_INLINE unsigned meaning_of(const checked_file *self, uint64_t id) {
    return id < self->id_count ? atomic_load_explicit(&self->ids[id], memory_order_relaxed)
                               : UNKNOWN_ID;
}

TG_INLINE bool is_surely_sound(const checked_file *self, const caliper_record *record) {
    const caliper_Ctx ctx = record->as.Ctx;
    if (record->kind != caliper_kind_Ctx) return record->kind == caliper_kind_Unknown;
    if (ctx.attr.count != ctx.data.count) return false;
    for (size_t i = 0; i < ctx.ref.count; i++) {
        if (!meaning_of(self, ctx.ref.items[i].value)) return false;
    }
    for (size_t i = 0; i < ctx.attr.count; i++) {
        unsigned meaning = meaning_of(self, ctx.attr.items[i].value);
        any_value value;
        if (meaning < ATTRIBUTE_ID || !cali_read_value(cali_types[meaning - ATTRIBUTE_ID].type,
                                                       ctx.data.items[i], record->base.raw, &value))
            return false;
    }
    return true;
}

static void define(checked_file *self, const caliper_record *record) {
    cali_stream_define(&self->stream, record);
    uint64_t id = record->as.Node.id.value;
    const cali_node *node = cali_stream_own_node(&self->stream, id);
    if (!node || id >= self->id_count) return;
    size_t meaning = node->defines ? ATTRIBUTE_ID + cali_type_number(node->type) : NODE_ID;
    atomic_store_explicit(&self->ids[id], (uint8_t)meaning, memory_order_relaxed);
}

static void check(void *state, const tg_record *records, size_t count) {
    checked_file *self = state;
    for (const caliper_record *record = (const caliper_record *)records; count--; record++) {
        if (is_surely_sound(self, record)) continue;
        if (self->rules) tg_validator_check(self->rules, &record->base, 1);
        if (record->kind == caliper_kind_Node) {
            define(self, record);
        } else {
            cali_stream_check(&self->stream, record);
        }
    }
}

static void digest(void *state, const tg_record *records, size_t count, tg_buffer *out) {
    for (const caliper_record *record = (const caliper_record *)records; count--; record++) {
        if (!is_surely_sound(state, record)) cali_pack_record(out, record);
    }
}

static void absorb(void *state, tg_string digests) {
    checked_file *self = state;
    for (const char *at = digests.data; at < digests.data + digests.size;) {
        size_t tag;
        caliper_record record = cali_receive_record(piece_take(&at, &tag), &self->values);
        check(self, &record.base, 1);
    }
}

static void end_file(void *state, bool damaged) {
    checked_file *self = state;
    (void)damaged;
    cali_stream_end(&self->stream);
    cali_tree_free(&self->tree);
    release(self->values.items);
    release((void *)self->ids);
    release(self);
}

static void doubt(void *state) {
    ((checked_file *)state)->stream.muted[CALI_UNDEFINED_ATTRIBUTE] = true;
}

static const char *const fields[] = {"id", "attr", "data", "parent", "ref", NULL};

const checker caliper_checker = {&caliper_format,
                                 fields,
                                 rules,
                                 TG_COUNT(rules),
                                 .begin_file = begin_file,
                                 .check = check,
                                 .end_file = end_file,
                                 .doubt = doubt,
                                 .digest = digest,
                                 .absorb = absorb};

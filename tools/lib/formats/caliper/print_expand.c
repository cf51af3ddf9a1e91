/* Rows as `cali-query -e` prints them. Each path and each pair ends with a comma, and the row's
 * last comma becomes its newline.
 *
 * The usual row is nothing but copies: of the paths' cached text, of the attributes' "name=", and
 * of numbers that would be printed just as they stand in the input. The copies take whole blocks,
 * so they rely on the padding of the cache and of the line, and on SLACK in the output.
 *
 * The usual row of JSON Lines is made of such copies too. There a label may come only once, so each
 * cached text is followed by a word with a bit for each of its labels. A row in which two bits meet
 * is left to the typed rows, as is one with a string that is not UTF-8.
 */
#include "operators.h"
#include "tools/lib/write/json.h"
#include "tools/lib/write/write.h"

enum { BLOCK = 64, SLACK = 2 * BLOCK };

_Static_assert((int)BLOCK <= CALI_CACHE_PADDING, "a block may be read past a cached text");

static void append_name(tg_buffer *out, const cali_attribute *attribute) {
    tg_buffer_append(out, attribute->label->text.data, attribute->label->text.size);
    tg_buffer_append(out, "=", 1);
}

static void append_entry(cali_worker *self, const cali_entry *entry, tg_buffer *out) {
    self->pairs.count = 0;
    cali_append_printed_pairs(&self->pairs, entry);
    const cali_pair *pairs = self->pairs.items;
    for (size_t i = 0; i < self->pairs.count; i++) {
        if (!i || pairs[i].attribute != pairs[i - 1].attribute)
            append_name(out, pairs[i].attribute);
        cali_append_value(out, &pairs[i].value);
        bool continues = i + 1 < self->pairs.count && pairs[i + 1].attribute == pairs[i].attribute;
        tg_buffer_append(out, continues ? "/" : ",", 1);
    }
}

static bool append_row(cali_worker *self, const cali_entries *entries) {
    tg_buffer *out = self->out;
    size_t start = out->size;
    for (size_t i = 0; i < entries->count && out->size <= self->limit; i++) {
        append_entry(self, &entries->items[i], out);
    }
    if (out->size > start) out->data[out->size - 1] = '\n';
    if (out->failed) out_of_memory();
    if (out->size <= self->limit) return true;
    out->size = start;
    return false;
}

/* ---- The same in JSON ---- */

/* Bits are dealt as labels come, since few of a file's attributes are in its snapshots. */
static uint64_t bit_of(cali_worker *self, const cali_label *label) {
    uint64_t *bit = id_map_put(&self->label_bits, label->index);
    if (!*bit) *bit = 1ULL << self->label_bits.count % 64;
    return *bit;
}

/* Returns the label's bit. */
static uint64_t append_key(cali_worker *self, const cali_label *label, tg_buffer *out) {
    json_append_string(out, string_of(label->key));
    tg_buffer_append(out, ":", 1);
    return bit_of(self, label);
}

static bool append_json_value(const any_value *value, tg_buffer *out) {
    if (!cali_is_well_formed(value)) return false;
    any_value basic = cali_basic_value(value);
    json_append_value(out, basic.type, &basic.as);
    return true;
}

static bool append_members(cali_worker *self, const cali_node *node, uint64_t *labels,
                           tg_buffer *out) {
    self->pairs.count = 0;
    cali_append_printed_pairs(&self->pairs, &(cali_entry){.node = node});
    const cali_pair *pairs = self->pairs.items;
    for (size_t i = 0; i < self->pairs.count; i++) {
        bool begins = !i || pairs[i].attribute != pairs[i - 1].attribute;
        bool continues = i + 1 < self->pairs.count && pairs[i + 1].attribute == pairs[i].attribute;
        uint64_t bit = begins ? append_key(self, pairs[i].attribute->label, out) : 0;
        if (begins && continues) tg_buffer_append(out, "[", 1);
        if (*labels & bit || !append_json_value(&pairs[i].value, out)) return false;
        *labels |= bit;
        tg_buffer_append_text(out, begins || continues ? "," : "],");
    }
    return true;
}

/* ---- The first time that an id is seen, and whatever else is not a plain copy ---- */

static cali_slot_role role_of(const cali_node *node) {
    if (!node->defines) return CALI_SLOT_PATH;
    if (!node->defines->label) return CALI_SLOT_OTHER;
    if (node->type == CALI_INT || node->type == CALI_UINT) return CALI_SLOT_INTEGER;
    return node->type == CALI_DOUBLE ? CALI_SLOT_DOUBLE : CALI_SLOT_OTHER;
}

/* Appends what the slot stands for: a path, or "name=" if it is an attribute. Gives the slot that
 * text if the cache can keep it. JSON cannot do without that, and then it returns false. */
static bool append_slot(cali_worker *self, cali_slot *slot, bool as_json, tg_buffer *out) {
    const cali_node *node = slot->node;
    const cali_attribute *attribute = node->defines;
    const void *key = attribute ? (const void *)attribute : node->printed;
    size_t start = out->size;
    uint64_t labels = 0;
    tg_string kept = slot->text ? (tg_string){slot->text, slot->size + sizeof labels}
                                : cali_cache_get(&self->cache, key);
    if (kept.data) {
        tg_buffer_append(out, kept.data, kept.size);
    } else {
        if (!attribute && as_json) {
            if (!append_members(self, node, &labels, out)) return false;
        } else if (!attribute) {
            append_entry(self, &(cali_entry){.node = node}, out);
        } else if (as_json) {
            labels = append_key(self, attribute->label, out);
        } else {
            append_name(out, attribute);
        }
        tg_buffer_append(out, &labels, sizeof labels);
        kept.size = out->size - start;
        kept.data = cali_cache_put(&self->cache, key, out->data + start, kept.size);
    }
    if (out->failed) out_of_memory();
    out->size -= sizeof labels;
    slot->text = kept.data;
    slot->size = (uint32_t)(kept.size - sizeof labels);
    slot->role = kept.data ? role_of(node) : CALI_SLOT_OTHER;
    return kept.data || !as_json;
}

static bool append_ref(cali_worker *self, uint64_t id, bool as_json, tg_buffer *out) {
    cali_slot *slot = cali_cache_slot(&self->cache, id);
    if (!slot) return false;
    if (!slot->node->defines) return append_slot(self, slot, as_json, out);
    if (as_json) return false;
    cali_entry entry = cali_entry_of(slot->node);
    append_entry(self, &entry, out);
    return true;
}

static bool append_pair(cali_worker *self, uint64_t id, tg_string text, tg_string raw, bool as_json,
                        tg_buffer *out) {
    cali_slot *slot = cali_cache_slot(&self->cache, id);
    const cali_attribute *attribute = slot ? slot->node->defines : NULL;
    any_value value;
    if (!attribute || !cali_read_value(attribute->type, text, raw, &value)) return false;
    if (!attribute->label) return true;
    if (!append_slot(self, slot, as_json, out)) return false;
    if (!as_json) {
        cali_append_value(out, &value);
    } else if (!append_json_value(&value, out)) {
        return false;
    }
    tg_buffer_append(out, ",", 1);
    return true;
}

/* ---- Records ---- */

/* The end of `out`, in registers. Up to `end` there is room, with SLACK beyond it. */
typedef struct cursor {
    char *at, *end;
} cursor;

/* `at` is NULL if `out` is past its limit. */
static cursor open_cursor(const cali_worker *self) {
    tg_buffer *out = self->out;
    if (!tg_buffer_room(out, SLACK) || out->failed) out_of_memory();
    if (out->size > self->limit) return (cursor){0};
    return (cursor){out->data + out->size, out->data + MIN(out->capacity - SLACK, self->limit)};
}

/* These two take over at `at`, and return a cursor whose `at` is NULL to decline. */
TG_OUTLINE cursor put_ref_slowly(cali_worker *self, uint64_t id, bool as_json, const char *at) {
    self->out->size = (size_t)(at - self->out->data);
    return append_ref(self, id, as_json, self->out) ? open_cursor(self) : (cursor){0};
}

TG_OUTLINE cursor put_pair_slowly(cali_worker *self, const caliper_record *record, size_t i,
                                  bool as_json, const char *at) {
    const caliper_Ctx *ctx = &record->as.Ctx;
    self->out->size = (size_t)(at - self->out->data);
    bool done = append_pair(self, ctx->attr.items[i].value, ctx->data.items[i], record->base.raw,
                            as_json, self->out);
    return done ? open_cursor(self) : (cursor){0};
}

TG_INLINE bool can_copy(const cali_slot *slot, uint64_t id, cali_slot_role role, cursor to) {
    return TG_LIKELY(slot->id == id) && TG_LIKELY(slot->role == role) &&
           TG_LIKELY((ptrdiff_t)slot->size <= to.end - to.at);
}

TG_INLINE bool prints_as_it_stands(tg_string text, tg_string raw) {
    return cali_is_short_number(text, raw) && (TG_LIKELY(*text.data != '0') || text.size == 1);
}

/* Up to 9 digits and 6 decimals survive a double, so "%f" only adds zeros to them. Returns how many
 * digits stand before the point of such a number, or 0. */
TG_INLINE size_t whole_digits_of_plain_decimal(tg_string text, tg_string raw) {
    if (!cali_is_in_line(text, raw)) return 0;
    size_t whole = tg_decimal_run(text.data);
    if (whole > 9 || whole > text.size || (*text.data == '0' && whole > 1)) return 0;
    if (whole == text.size) return whole;
    size_t decimals = text.size - whole - 1;
    bool is_plain = text.data[whole] == '.' && decimals <= 6 &&
                    decimals <= tg_decimal_run(text.data + whole + 1);
    return is_plain ? whole : 0;
}

TG_INLINE char *copy_decimal(char *to, tg_string text, size_t whole, bool as_json) {
    memcpy(to, text.data, 16);
    memset(to + text.size, '0', 8);
    to[whole] = '.';
    size_t size = whole + 7;
    while (as_json && size > whole + 2 && to[size - 1] == '0') size--;
    to[size] = ',';
    return to + size + 1;
}

/* Returns false if the row has one of the slot's labels already. */
TG_INLINE bool add_labels(uint64_t *labels, const cali_slot *slot) {
    uint64_t own = slot->text ? tg_load64(slot->text + slot->size) : 0, before = *labels;
    *labels |= own;
    return TG_LIKELY(!(before & own));
}

TG_INLINE char *copy_blocks(char *to, const cali_slot *slot, size_t block) {
    const char *from = slot->text;
    size_t size = slot->size;
    memcpy(to, from, block);
    for (size_t done = block; done < size; done += block) memcpy(to + done, from + done, block);
    return to + size;
}

TG_INLINE cursor put_row(cali_worker *self, const caliper_record *record, bool as_json, cursor to) {
    uint64_t labels = 0;
    const caliper_Ctx *ctx = &record->as.Ctx;
    if (TG_UNLIKELY(ctx->attr.count != ctx->data.count)) return (cursor){0};
    for (size_t i = 0; i < ctx->ref.count; i++) {
        uint64_t id = ctx->ref.items[i].value;
        const cali_slot *slot = &self->cache.slots[cali_slot_index(id)];
        if (can_copy(slot, id, CALI_SLOT_PATH, to)) {
            to.at = copy_blocks(to.at, slot, BLOCK);
        } else if (!(to = put_ref_slowly(self, id, as_json, to.at)).at) {
            return to;
        }
        if (as_json && !add_labels(&labels, slot)) return (cursor){0};
    }
    for (size_t i = 0; i < ctx->attr.count; i++) {
        uint64_t id = ctx->attr.items[i].value;
        tg_string text = ctx->data.items[i];
        size_t whole;
        const cali_slot *slot = &self->cache.slots[cali_slot_index(id)];
        if (can_copy(slot, id, CALI_SLOT_INTEGER, to) &&
            prints_as_it_stands(text, record->base.raw)) {
            to.at = (char *)memcpy(copy_blocks(to.at, slot, BLOCK / 2), text.data, 16) + text.size;
            *to.at++ = ',';
        } else if (can_copy(slot, id, CALI_SLOT_DOUBLE, to) &&
                   (whole = whole_digits_of_plain_decimal(text, record->base.raw))) {
            to.at = copy_decimal(copy_blocks(to.at, slot, BLOCK / 2), text, whole, as_json);
        } else if (!(to = put_pair_slowly(self, record, i, as_json, to.at)).at) {
            return to;
        }
        if (as_json && !add_labels(&labels, slot)) return (cursor){0};
    }
    return to;
}

TG_INLINE const caliper_record *put_rows(cali_worker *self, const caliper_record *record,
                                         const caliper_record *end, bool as_json) {
    cursor to = open_cursor(self);
    size_t finished = self->out->size;
    for (; to.at && record < end && record->kind == caliper_kind_Ctx; record++) {
        if (as_json && to.at >= to.end) break; /* an empty row checks for no room itself */
        if (as_json) *to.at++ = '{';
        to = put_row(self, record, as_json, to);
        if (!to.at) break;
        if (as_json) {
            to.at = mempcpy(to.at - (to.at[-1] == ','), "}\n", 2);
        } else if (to.at > self->out->data + finished) {
            to.at[-1] = '\n';
        }
        finished = (size_t)(to.at - self->out->data);
    }
    self->out->size = finished;
    return record;
}

const caliper_record *cali_text_of_records(cali_worker *self, const caliper_record *record,
                                           const caliper_record *end) {
    return put_rows(self, record, end, false);
}

const caliper_record *cali_jsonl_of_records(cali_worker *self, const caliper_record *record,
                                            const caliper_record *end) {
    return put_rows(self, record, end, true);
}

/* ---- The operator ---- */

static void push(op_state *state, batch *rows) {
    (void)state;
    cali_worker *worker = cali_worker_of(rows);
    for (uint64_t left = rows->chosen; left; left &= rows->chosen) {
        const cali_row *row = cali_take_row(rows, &left);
        const caliper_record *record = row->has_lets ? NULL : row->record;
        if (record ? cali_text_of_records(worker, record, record + 1) == record
                   : !append_row(worker, &row->entries))
            cali_cut(rows, row);
    }
}

op *cali_expand_op(output *out) {
    return op_new(sizeof(op), (op){.push = push, .finish = finish_output, .out = out});
}

/* The aggregation for the usual snapshot, straight from its record: one whose keys and conditions
 * are all on paths, whose own values are numbers, and whose quick key is known.
 *
 * A slot's `text` is its word for the key, or NULL if it has none. */
#include "aggregation.h"

enum { MOST_ENTRIES = 32 };

/* Its role stays CALI_SLOT_OTHER if the id is unknown, or needs more than is done here. */
TG_OUTLINE TG_COLD const cali_slot *prepare_slot(cali_worker *self, uint64_t id) {
    static const cali_slot unknown = {0};
    cali_slot *slot = cali_cache_slot(&self->cache, id);
    if (!slot) return &unknown;
    if (slot->role) return slot;
    const cali_node *node = slot->node;
    const cali_attribute *attribute = cali_leaf_pair(node).attribute;
    const cali_name *name = attribute->meaning;
    if (!node->defines && !name->summaries[CALI_OWN_OR_LEAF]) {
        slot->role = CALI_SLOT_PATH;
        slot->text = (const char *)node->key;
    } else if (node->defines && cali_is_number(node->type) && !attribute->is_key &&
               !name->conditions) {
        slot->role = node->type == CALI_DOUBLE ? CALI_SLOT_DOUBLE : CALI_SLOT_INTEGER;
        slot->text = name->is_aggregated ? (const char *)attribute + CALI_PACKED_MARK : NULL;
    }
    return slot;
}

/* Any number but a few digits. Returns NULL to decline. */
TG_OUTLINE const cali_slot *read_slowly(cali_worker *self, uint64_t id, tg_string text,
                                        any_value *value) {
    const cali_slot *slot = prepare_slot(self, id);
    return slot->role >= CALI_SLOT_INTEGER && cali_parse_value(slot->node->type, text, value) &&
                   value->type
               ? slot
               : NULL;
}

TG_INLINE bool add_up(cali_worker *self, const group_table *groups, const caliper_record *record,
                      uint64_t filter, uint64_t required) {
    const caliper_Ctx *ctx = &record->as.Ctx;
    if (ctx->attr.count != ctx->data.count || ctx->ref.count + ctx->attr.count > MOST_ENTRIES)
        return false;
    uint64_t key[MOST_ENTRIES], *word = key, met = 0;
    const caliper_id_Node *ref = ctx->ref.items;
    for (size_t left = ctx->ref.count; left; left--, ref++) {
        const cali_slot *slot = &self->cache.slots[cali_slot_index(ref->value)];
        if (TG_UNLIKELY(slot->id != ref->value) || TG_UNLIKELY(slot->role != CALI_SLOT_PATH)) {
            slot = prepare_slot(self, ref->value);
            if (slot->role != CALI_SLOT_PATH) return false;
        }
        *word = (uintptr_t)slot->text;
        word += slot->text != NULL;
        met |= slot->node->met;
    }
    cali_pair operands[MOST_ENTRIES], *end = operands;
    const caliper_id_Attribute *attribute = ctx->attr.items;
    const tg_string *text = ctx->data.items, raw = record->base.raw;
    for (size_t left = ctx->attr.count; left; left--, attribute++, text++) {
        const cali_slot *slot = &self->cache.slots[cali_slot_index(attribute->value)];
        if (TG_LIKELY(slot->id == attribute->value) && TG_LIKELY(slot->role == CALI_SLOT_INTEGER) &&
            cali_is_short_number(*text, raw)) {
            if (!slot->text) continue;
            end->value.type = CALI_UINT;
            end->value.as.bits = tg_decimal_value(text->data, text->size);
        } else {
            if (!(slot = read_slowly(self, attribute->value, *text, &end->value))) return false;
            if (!slot->text) continue;
        }
        *word++ = (uintptr_t)slot->text;
        end++->attribute = slot->node->defines;
    }
    if ((met ^ required) & filter) return true;
    group *member = groups_get(groups, key, (size_t)(word - key));
    if (TG_UNLIKELY(!member)) return false;
    member->records++;
    for (const cali_pair *pair = operands; pair < end; pair++) cali_add_operand(member, pair, true);
    return true;
}

const caliper_record *cali_sums_of_records(cali_worker *self, const caliper_record *record,
                                           const caliper_record *end) {
    if (self->follows_node) return record;
    const group_table *groups = &((cali_collector *)self->last)->groups;
    const cali_view *view = ((cali_op *)self->last->op)->view;
    uint64_t filter = view->query->filter, required = view->required;
    while (record < end && record->kind == caliper_kind_Ctx &&
           add_up(self, groups, record, filter, required))
        record++;
    return record;
}

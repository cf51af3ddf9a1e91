/* cali_collect() for the usual snapshot, straight from its record: one whose keys and conditions
 * are all on paths, whose own values are numbers, and whose quick key is known.
 *
 * A slot's `text` is its word for the key, or NULL if it has none. */
#include "render.h"

enum { MOST_ENTRIES = 32 };

static TG_COLD const cali_slot *prepare_slot(cali_renderer *self, uint64_t id) {
    cali_slot *slot = cali_cache_slot(&self->cache, id);
    if (!slot) return NULL;
    const cali_node *node = slot->node;
    const cali_attribute *attribute = cali_leaf_pair(node).attribute;
    const cali_name *name = attribute->meaning;
    if (name->summaries[CALI_OWN_OR_LEAF] && !node->defines) return slot;
    if (!node->defines) {
        slot->role = CALI_SLOT_PATH;
        slot->text = (const char *)node->key;
    } else if (cali_is_number(node->type) && !attribute->is_key && !name->conditions) {
        slot->role = node->type == CALI_DOUBLE ? CALI_SLOT_DOUBLE : CALI_SLOT_INTEGER;
        slot->text = name->is_aggregated ? (const char *)attribute + CALI_PACKED_MARK : NULL;
    }
    return slot;
}

TG_INLINE const cali_slot *slot_of(cali_renderer *self, uint64_t id) {
    const cali_slot *slot = &self->cache.slots[cali_slot_index(id)];
    return TG_LIKELY(slot->id == id) && TG_LIKELY(slot->role) ? slot : prepare_slot(self, id);
}

TG_INLINE bool add_up(cali_renderer *self, const caliper_record *record) {
    const caliper_Ctx *ctx = &record->as.Ctx;
    if (ctx->attr.count != ctx->data.count || ctx->ref.count + ctx->attr.count > MOST_ENTRIES)
        return false;
    uint64_t key[MOST_ENTRIES], *word = key, met = 0;
    for (size_t i = 0; i < ctx->ref.count; i++) {
        const cali_slot *slot = slot_of(self, ctx->ref.items[i].value);
        if (TG_UNLIKELY(!slot || slot->role != CALI_SLOT_PATH)) return false;
        *word = (uintptr_t)slot->text;
        word += slot->text != NULL;
        met |= slot->node->met;
    }
    cali_pair operands[MOST_ENTRIES], *end = operands;
    for (size_t i = 0; i < ctx->attr.count; i++) {
        const cali_slot *slot = slot_of(self, ctx->attr.items[i].value);
        tg_string text = ctx->data.items[i];
        if (TG_UNLIKELY(!slot)) return false;
        if (TG_LIKELY(slot->role == CALI_SLOT_INTEGER) &&
            cali_is_short_number(text, record->base.raw)) {
            if (!slot->text) continue;
            end->value = cali_uint_value(tg_decimal_value(text.data, text.size));
        } else if (slot->role < CALI_SLOT_INTEGER ||
                   !cali_parse_value(slot->node->type, text, &end->value)) {
            return false;
        } else if (!slot->text || !end->value.type) {
            continue;
        }
        *word++ = (uintptr_t)slot->text;
        end++->attribute = slot->node->defines;
    }
    const cali_view *view = &self->pipeline->view;
    if ((met ^ view->required) & view->query->filter) return true;
    group *member = groups_get(&self->collector.groups, key, (size_t)(word - key));
    if (TG_UNLIKELY(!member)) return false;
    member->records++;
    for (const cali_pair *pair = operands; pair < end; pair++) cali_add_operand(member, pair, true);
    return true;
}

const caliper_record *cali_sums_of_records(cali_renderer *self, const caliper_record *record,
                                           const caliper_record *end) {
    if (self->collector.follows_node) return record;
    while (record < end && record->kind == caliper_kind_Ctx && add_up(self, record)) record++;
    return record;
}

/* What the processes of a team have counted, as one. Settled keys mean the same on all of them. */
#include "tally.h"
#include "tools/lib/run/processes.h"

static void pack_counts(void *context, tg_buffer *out) {
    const query *source = context;
    for (size_t i = 0; i < source->selections.count; i++) {
        format_stats *own = source->selections.items[i]->rows.prepared;
        if (!own) continue;
        group_table *table = &own->groups;
        uint64_t head[] = {i, own->files, own->left_out, table->groups.count};
        PACK(out, head);
        summary_pack(&own->times, out);
        for (group **each = table->groups.items; each < ARRAY_END(table->groups); each++) {
            pack_bytes(out, key_of(table, *each), (*each)->key_size * sizeof(uint64_t));
            group_pack(*each, table->width, out);
        }
        groups_free(table);
    }
}

static void take_counts(void *context, tg_string in) {
    query *source = context;
    while (in.size) {
        const tg_format *format = source->selections.items[unpack_word(&in)]->format;
        format_stats *own = query_prepare(source, format)->rows.prepared;
        own->files += unpack_word(&in);
        own->left_out += unpack_word(&in);
        size_t groups = unpack_word(&in);
        summary_merge_packed(&own->times, &in);
        while (groups--) {
            tg_string key = unpack_bytes(&in);
            group *found =
                groups_find(&own->groups, (const void *)key.data, key.size / sizeof(uint64_t));
            group_merge_packed(found, own->groups.width, &in);
        }
    }
}

void merge_counts(query *source) {
    processes_merge(pack_counts, take_counts, source);
}

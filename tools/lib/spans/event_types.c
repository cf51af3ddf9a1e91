#include "event_types.h"

#include <tracegram/internal/scan.h>

typedef struct binder {
    schema *table;
    size_t kind;
    generation *parser;
    event_types *all;
} binder;

/* Returns false if the record lacks the value. */
static bool bind_value(binder *self, const char *text, phrase_part *part) {
    if (is_own_field(self->table, self->kind, text, &part->item.field)) return true;
    const tg_path *path = find_path(self->table, self->kind, text);
    if (path && !type_is_json(path->field.type)) {
        self->table->rows_need_definitions |= path_has_definition(path);
        return (part->path = path);
    }
    item_list items = parse_fields(self->parser, "event", (text_list){&text, 1});
    part->item = bind_item(self->parser, items.items, self->table, self->kind);
    if (items.items->formula)
        check_condition(self->parser, items.items->formula, &(schema_list){&self->table, 1, 1});
    return part->item.field.type;
}

static tg_field id_behind(const phrase *self) {
    tg_field id = {0};
    ARRAY_EACH(const phrase_part, part, self->parts) {
        field_list ids = {0};
        if (part->literal) continue;
        if (!part->path || !path_find_ids(part->path, &ids) || ids.count != 1 ||
            (id.type && id.offset != ids.items->offset))
            return (tg_field){0};
        id = *ids.items;
    }
    return id;
}

/* Leaves the phrase as it was if the record lacks a value. */
static void bind_phrase(binder *self, const tg_event_part *parts, size_t count, phrase *bound) {
    phrase made = {.index = self->all->phrase_count++};
    for (size_t i = 0; i < count; i++) {
        phrase_part part = {.literal = parts[i].is_literal ? parts[i].text : NULL};
        if (!part.literal && !bind_value(self, parts[i].text, &part)) return;
        ARRAY_PUSH(made.parts, part);
    }
    if (count == 1 && !made.parts.items->item.formula) made.field = made.parts.items->item.field;
    made.is_empty = count == 1 && !*parts->text;
    made.id = id_behind(&made);
    *bound = made;
}

static void bind_name(binder *self, const char *name, phrase *bound) {
    bind_phrase(self, &(tg_event_part){.text = name}, 1, bound);
}

static event_type of_annotations(binder *self, const record_roles *roles) {
    event_type type = {.times = *roles};
    field_list fields = fields_flatten(&self->table->format->record_types[self->kind]);
    ARRAY_EACH(const tg_field, each, fields) {
        if (each->role_path)
            bind_name(self, format_text("%s.%s", each->name, each->role_path),
                      &type.of[each->path_role]);
        if (each->role == TG_ROLE_COUNTER && type_is_number(each->type)) {
            ARRAY_PUSH(type.counters, *each);
        } else if (each->role && !tg_role_is_time(each->role) && type_is_single(each->type) &&
                   !(each->role_path && each->role == each->path_role)) {
            bind_name(self, each->name, &type.of[each->role]);
        }
    }
    return type;
}

static void apply_declaration(binder *self, const tg_event *declared, event_type *type) {
    for (size_t i = 0, end; i < declared->part_count; i = end) {
        const tg_event_part *first = &declared->parts[i];
        tg_field time;
        for (end = i; end < declared->part_count && declared->parts[end].role == first->role;)
            end++;
        if (!tg_role_is_time(first->role)) {
            bind_phrase(self, first, end - i, &type->of[first->role]);
        } else if (is_own_field(self->table, self->kind, first->text, &time)) {
            type->times.of[first->role] = role_field_of(time);
        }
    }
    if (!declared->when) return;
    scope within = scope_of(self->table, self->kind);
    condition *when = parse_where(self->parser, "event", declared->when);
    type->when = schema_allocate(self->table, 1, sizeof *type->when);
    type->when->start = ACCEPT;
    predicate_require(type->when, type_condition(self->parser, when, &within), (uint32_t)self->kind,
                      &self->table->kind_type);
    predicate_finish(type->when);
    check_condition(self->parser, when, &(schema_list){&self->table, 1, 1});
}

static void note_roles(event_type *self) {
    for (unsigned role = TG_ROLE_TIME; role < TG_ROLE_COUNT; role++)
        self->roles |= (uint32_t)(self->of[role].parts.count || self->times.of[role].field.type)
                       << role;
}

static tg_field id_of_track(const phrase *key) {
    tg_field id = key->id.type ? key->id : key->field;
    return id.type && type_is_integer(id.type) ? id : (tg_field){0};
}

static event_type *events_of_kind(binder *self, const record_roles *roles) {
    const struct tg_engine *engine = self->table->format->engine;
    event_type plain = of_annotations(self, roles), *first = NULL, **end = &first;
    uint32_t count = 0;
    for (size_t i = 0; i < engine->event_count || !first; i++) {
        if (i < engine->event_count && engine->events[i].kind != self->kind) continue;
        *end = memcpy(schema_allocate(self->table, 1, sizeof plain), &plain, sizeof plain);
        if (i < engine->event_count) apply_declaration(self, &engine->events[i], *end);
        note_roles(*end);
        end = &(*end)->next;
        count++;
    }
    self->all->most_of_a_record = MAX(self->all->most_of_a_record, count);
    return first;
}

#define EACH_EVENT(each, self)                                                                     \
    for ((self)->kind = 0; (self)->kind < (self)->table->types.count; (self)->kind++)              \
        for (event_type *each = (self)->all->by_kind[(self)->kind]; each; each = each->next)

static bool all_tracks_have_parents(binder *self) {
    bool found = false;
    EACH_EVENT(each, self) {
        if (event_has(each, TG_ROLE_TRACK) && !event_has(each, TG_ROLE_TRACK_PARENT)) return false;
        found |= event_has(each, TG_ROLE_TRACK_PARENT);
    }
    return found;
}

event_types event_types_of(schema *records) {
    event_types all = {schema_allocate(records, records->types.count, sizeof(event_type *)),
                       .ends_name_tracks = true};
    binder self = {records, 0, query_parser_new(), &all};
    const record_roles *roles = roles_of_format(records->format);
    for (; self.kind < records->types.count; self.kind++)
        all.by_kind[self.kind] = events_of_kind(&self, &roles[self.kind]);
    all.has_nested_keys = all_tracks_have_parents(&self);
    EACH_EVENT(each, &self) {
        bool has_key = event_has(each, TG_ROLE_BEGIN) || event_has(each, TG_ROLE_END);
        all.ends_name_tracks &= !has_key || event_has(each, TG_ROLE_TRACK);
        all.has_clock |= event_has(each, TG_ROLE_CLOCK);
        all.names_parents |= event_has(each, TG_ROLE_PARENT_NAME);
        all.has_waits |= event_has(each, TG_ROLE_WAIT);
        all.has_whole_spans |= event_has(each, TG_ROLE_UNTIL) || event_has(each, TG_ROLE_DURATION);
        all.has_gaps |= event_has(each, TG_ROLE_GAP);
        if (!all.has_nested_keys) each->track_id = id_of_track(&each->of[TG_ROLE_TRACK]);
        each->index = all.count++;
    }
    return all;
}

bool events_have_times(const event_types *self, const schema *records, const unsigned *file_kind) {
    bool found = self->has_clock;
    for (size_t kind = 0; kind < records->types.count; kind++) {
        if (file_kind && records->format->record_types[kind].file_kind != *file_kind) continue;
        for (const event_type *each = self->by_kind[kind]; each; each = each->next)
            found |= event_has(each, TG_ROLE_TIME) ||
                     (event_has(each, TG_ROLE_UNTIL) && event_has(each, TG_ROLE_DURATION));
    }
    return found;
}

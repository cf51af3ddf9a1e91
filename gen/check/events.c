/* Annotations, and `event` declarations, which give them to values that are no plain fields. Only
 * the command follows ids, so a value stays text here, once its names are checked. */
#include "operands.h"

tg_role role_of_annotation(const grammar *self, const word *annotation) {
    const char *name = annotation->text + 1, *all = "there are";
    size_t size = strcspn(name, "(");
    tg_suggestion near = {0};
    for (unsigned role = TG_ROLE_TIME; role < TG_ROLE_COUNT; role++) {
        if (tg_string_is((tg_string){name, size}, role_names[role])) return (tg_role)role;
        tg_suggest(&near, name, size, role_names[role]);
        all = arena_text(self->run, "%s%s @%s", all, role > TG_ROLE_TIME ? "," : "",
                         role_names[role]);
    }
    refuse(self->run, annotation->at, near_miss_hint(self->run, near, all),
           "unknown annotation '%s'", annotation->text);
}

const char *const role_names[TG_ROLE_COUNT] = {
    NULL,  "time",    "until",      "duration",     "clock",  "track", "label",       "begin",
    "end", "counter", "track_name", "track_parent", "offset", "wait",  "parent_name", "gap"};

/* The field that a name with dots leads to, or one of `json` on its way. NULL if there is none. */
static const field *follow(const grammar *self, const record *owner, const char *name,
                           tg_suggestion *near) {
    const field *found = NULL;
    for (; *name && !(found && meaning_of(found->type) == TG_MEANS_JSON); name += *name == '.') {
        const char *part = arena_copy(self->run, name, strcspn(name, "."));
        name += strlen(part);
        if (found) {
            found = field_behind(self, found, part, near);
        } else if (!(found = find_field(owner->fields, part))) {
            found = find_field(self->common, part);
            if (found && !is_shared_in(owner->file, found)) found = NULL;
        }
        if (!found || found->hidden) return NULL;
    }
    return found;
}

static const field *field_named(const grammar *self, const record *owner, const char *name,
                                place at) {
    tg_suggestion near = {0};
    const field *found = follow(self, owner, name, &near);
    if (!found) {
        refuse(self->run, at, near_miss_hint(self->run, near, "name a field, or a definition's"),
               "%s has no field '%s'", owner->name, name);
    }
    return found;
}

static void check_value(const grammar *self, const record *owner, tg_role role, const char *name,
                        place at) {
    const field *found = field_named(self, owner, name, at);
    const type *shown = found->type;
    while (shown->shown_as) shown = shown->shown_as->type;
    if (shown->element || shown->fields)
        refuse(self->run, at, NULL, "'%s' is a list or a struct", name);
    if (tg_role_is_time(role) && (strchr(name, '.') || !(found->per_second || shown->time))) {
        refuse(self->run, at, "its type needs a unit, as in: type Ticks = u64 @unit(ns);",
               "@%s takes a time of the record itself", role_names[role]);
    }
}

static bool is_enum_value(const grammar *self, const char *name) {
    EACH(const type, each, self->types) {
        EACH(const word, value, each->values) {
            if (!strcmp(value->text, name)) return true;
        }
    }
    return false;
}

/* As a query has it. */
static const char *query_text(const grammar *self, const record *owner, const item *written) {
    grammar_file *alone = NEW(self->run, grammar_file);
    *alone = *written->at.file;
    alone->size = written->condition->end;
    alone->text = arena_copy(self->run, alone->text, alone->size);
    EACH(const expression, each, parse_condition(self->run, alone, written->size, false)->nodes) {
        if (each->kind != OP_NAME) continue;
        if (written->kind == ITEM_FIELD) {
            check_value(self, owner, TG_ROLE_NONE, each->text, each->at);
        } else if (!is_enum_value(self, each->text)) {
            field_named(self, owner, each->text, each->at);
        }
    }
    return alone->text + written->size;
}

static void add_part(const grammar *self, event *made, tg_role role, const item *written) {
    const record *owner = made->record;
    event_part *part = NEW(self->run, event_part);
    *part = (event_part){NULL, role, written->text, written->kind == ITEM_LITERAL};
    if (tg_role_is_time(role) && (part->is_literal || written->condition || written->next))
        refuse(self->run, written->at, NULL, "@%s takes one field", role_names[role]);
    if (written->condition) {
        part->text = query_text(self, owner, written);
    } else if (!part->is_literal) {
        check_value(self, owner, role, written->text, written->at);
    }
    list_append(&made->parts, part);
}

/* Those of the roles that are not `taken`. Returns all that are taken now. */
static unsigned add_marks(const grammar *self, event *made, const item *marks, unsigned taken) {
    unsigned own = 0;
    EACH(const item, each, marks) {
        if (each->kind == ITEM_WHEN) {
            made->when = query_text(self, made->record, each);
            continue;
        }
        tg_role role = role_of_annotation(self, each->source);
        if (strchr(each->source->text, '(') || own >> role & 1)
            refuse(self->run, each->source->at, "as in: @label task.name",
                   "write each annotation once, with its value after it");
        if (role == TG_ROLE_CLOCK || role == TG_ROLE_OFFSET || role == TG_ROLE_COUNTER)
            refuse(self->run, each->source->at, "write it after the field's type",
                   "an event has no @%s of its own", role_names[role]);
        own |= 1U << role;
        if (taken >> role & 1) continue;
        if (!each->children && role != TG_ROLE_BEGIN && role != TG_ROLE_END)
            refuse(self->run, each->at, "as in: @label task.name", "@%s needs a value",
                   role_names[role]);
        if (!each->children) add_part(self, made, role, &(item){.kind = ITEM_LITERAL, .text = ""});
        EACH(const item, part, each->children) add_part(self, made, role, part);
    }
    return own | taken;
}

const field *field_with_role(const grammar *self, const record *owner, tg_role role) {
    field *const groups[] = {owner->fields, self->common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (each->role == role && (!each->common || is_shared_in(owner->file, each)))
                return each;
        }
    }
    return NULL;
}

/* `marks` has the roles that `taken` says. */
static void check_wait(const grammar *self, const record *owner, const item *marks,
                       unsigned taken) {
    const field *wait = field_with_role(self, owner, TG_ROLE_WAIT);
    if ((!wait && !(taken >> TG_ROLE_WAIT & 1)) ||
        taken & (1U << TG_ROLE_UNTIL | 1U << TG_ROLE_DURATION) ||
        field_with_role(self, owner, TG_ROLE_UNTIL) ||
        field_with_role(self, owner, TG_ROLE_DURATION))
        return;
    refuse(self->run, wait ? wait->at : marks->at, "mark its end with @until, or with @duration",
           "the @wait of %s has no end", owner->name);
}

typedef struct event_source {
    grammar *grammar;
    const item *own, *shared; /* the marks of a declaration with names, and of the one without */
} event_source;

static void add_event(void *context, record *owner) {
    const event_source *source = context;
    grammar *self = source->grammar;
    event *made = NEW(self->run, event);
    made->record = owner;
    unsigned taken = add_marks(self, made, source->own, 0);
    if (field_with_role(self, owner, TG_ROLE_TIME))
        taken = add_marks(self, made, source->shared, taken);
    check_wait(self, owner, source->own ? source->own : source->shared, taken);
    owner->has_events = true;
    list_append(&self->events, made);
}

void lower_events(grammar *self) {
    const item *shared = NULL;
    EACH(const declaration, each, self->declarations) {
        if (each->kind != DECLARE_EVENT || each->words) continue;
        if (shared)
            refuse(self->run, each->at, "join them", "there is already an event with no names");
        if ((shared = each->items) && shared->kind == ITEM_WHEN)
            refuse(self->run, shared->at, "as in: event Task when size > 0 { ... }",
                   "a condition needs the names of records");
    }
    EACH(const declaration, each, self->declarations) {
        EACH(const word, name, each->kind == DECLARE_EVENT ? each->words : NULL) {
            if (!each_named_record(self, name, add_event,
                                   &(event_source){self, each->items, shared}))
                refuse_record_name(self, name);
        }
    }
    EACH(record, each, self->records) {
        if (shared && !each->has_events && field_with_role(self, each, TG_ROLE_TIME))
            add_event(&(event_source){self, NULL, shared}, each);
        if (!each->has_events) check_wait(self, each, NULL, 0);
    }
}

/* Lowers JSON: where the records are, and objects as pairs.
 *
 * An object is one STEP_PAIRS. The body of each key is a list's STEP_REPEAT, or else the values
 * that it may have, in the order in which they are tried. */
#include "patterns.h"

static bool is_plain_field(const item *written) {
    return written && written->kind == ITEM_FIELD && strcmp(written->text, "_") != 0;
}

static void check_value(const grammar *self, const item *written, const step *value) {
    if (written->repeat.count || written->repeat.by)
        refuse(self->run, written->at, "as in: ids:u64*", "an array has no count and no 'by'");
    if (value->type->time && value->type->time->is_number && is_verbatim(value->type))
        refuse(self->run, written->at, "remove it", "a time that is a number is not 'verbatim'");
}

static step *last_key(step *pairs) {
    step *key = pairs->body;
    while (key->next) key = key->next;
    return key;
}

static void lower_member(lowering *self, step *pairs, const char *name, const item *written) {
    item plain = *written;
    plain.repeat.count = NULL;
    plain.repeat.by = written->repeat.how ? &(word){.text = ","} : NULL;
    const field *others = pairs->field;
    lower_key(self, pairs, name, &plain);
    if (pairs->field != others) {
        pairs->field->optional = written->optional;
        return;
    }
    step *key = last_key(pairs);
    key->at_least_one = !written->optional;
    check_value(self->grammar, written, written->repeat.how ? key->body->body : key->body);
}

/* Branches of one name make one field of the type `json`. */
static void lower_alternatives(lowering *self, step *pairs, const char *name, const item *group) {
    grammar *owner = self->grammar;
    const item *first = group->children->children;
    bool is_one_field = true;
    EACH(const item, branch, group->children) {
        const item *only = branch->children;
        if (!is_plain_field(only) || only->next || only->optional || only->repeat.how ||
            group->repeat.how || !group->children->next ||
            resolve_type(owner, only->type)->kind > TYPE_STRING)
            refuse(owner->run, group->at, "as in: (id:u64 | id:string)?",
                   "expected branches that are each one number, string or bool");
        is_one_field &= !strcmp(only->text, first->text);
    }
    step *key = NULL;
    EACH(const item, branch, group->children) {
        item written = *branch->children;
        type *storage = is_one_field ? owner->json.any : resolve_type(owner, written.type);
        field *kept = declare_field(owner, self->fields, &written, storage);
        kept->optional = group->optional || !is_one_field;
        kept->taken = !is_one_field || !branch->next;
        if (!key) key = add_key(self, pairs, name ? name : first->text, group->at);
        key->field = kept;
        key->at_least_one = !group->optional;
        add_step(owner, &key->body,
                 (step){.kind = STEP_VALUE,
                        written.at,
                        .field = kept,
                        .type = resolve_type(owner, written.type)});
    }
}

static void lower_members(lowering *self, const item *items, place at) {
    step *pairs = add_step(self->grammar, self->steps, (step){.kind = STEP_PAIRS, at});
    for (const item *each = items; each; each = each->next) {
        const char *name = each->kind == ITEM_LITERAL && each->next ? each->text : NULL;
        if (name) each = each->next;
        if (each->kind == ITEM_GROUP) {
            lower_alternatives(self, pairs, name, each);
        } else if (is_plain_field(each)) {
            lower_member(self, pairs, name ? name : each->text, each);
        } else if (each->kind != ITEM_FIELDS || each->condition ||
                   self->fields != &self->grammar->common) {
            refuse(self->grammar->run, each->at,
                   "a string before a field gives its key, if that is not its name",
                   "expected a named field");
        }
    }
}

void lower_json_object(grammar *self, type *lowered) {
    const declaration *written = lowered->declared;
    if (written->keyword)
        refuse(self->run, written->keyword->at, "remove it", "an object has no 'by'");
    lower_members(&(lowering){self, &lowered->fields, "", .steps = &lowered->steps}, written->items,
                  written->at);
}

static const step *find_key(const step *pairs, const char *name) {
    const step *key = pairs->body;
    while (key && strcmp(key->text, name) != 0) key = key->next;
    return key;
}

static void lower_shared_members(grammar *self) {
    lower_members(&(lowering){self, &self->common, "", .steps = &self->header},
                  self->line ? self->line->items : NULL, self->declarations->at);
    bool is_trailing = false;
    EACH(const item, each, self->line ? self->line->items : NULL) {
        is_trailing |= each->kind == ITEM_FIELDS;
        EACH(field, shared, self->common)
            shared->trailing |= is_trailing && shared->at.offset >= each->at.offset;
    }
    EACH(const step, key, self->header->body) {
        if (!key->field->is_tag) continue;
        const type *held = key->field->type;
        if (self->json.tag || key->field->optional || held->notation != AS_STRING)
            refuse(self->run, key->at, "as in: line kind:string tag FIELDS;",
                   "the tag is one string that is always there");
        self->json.tag = key;
    }
}

static void check_json_header(const grammar *self, const record *header) {
    const step *key = header->steps->body;
    place at = header->declared->name->at;
    if (!self->json.records_key)
        refuse(self->run, at, "as in: records \"events\";",
               "a header stands beside the member that has the records");
    if (!key || key->next || header->steps->field || header->declared->repeats ||
        !strcmp(key->text, self->json.records_key))
        refuse(self->run, at, "as in: header Version { version:u32 }",
               "a header is one further member of the document");
    for (const record *earlier = self->records; earlier != header; earlier = earlier->next) {
        if (earlier->is_header && find_key(earlier->steps, key->text))
            refuse_again(self->run, key->at, earlier->steps->body->at, "remove one",
                         "the key '%s' is declared twice", key->text);
    }
}

static bool has_tag(const record *owner, const word *wanted) {
    const word *tag = owner->declared->keyword;
    if (!wanted) return !tag;
    while (tag && tag != wanted && strcmp(tag->text, wanted->text) != 0) tag = tag->next;
    return tag;
}

static void check_json_record(const grammar *self, const record *checked) {
    const declaration *written = checked->declared;
    if (written->keyword && !self->json.tag)
        refuse(self->run, written->keyword->at, "as in: line kind:string tag FIELDS;",
               "no member is the tag");
    for (const record *earlier = self->records; earlier != checked; earlier = earlier->next) {
        bool clashes = !written->keyword && has_tag(earlier, NULL);
        EACH(const word, tag, written->keyword) clashes |= has_tag(earlier, tag);
        if (clashes && !earlier->is_header)
            refuse_again(self->run, written->name->at, earlier->declared->name->at,
                         "a member with 'tag' picks the record; one that names none takes the rest",
                         "no tag tells '%s' from '%s'", checked->name, earlier->name);
    }
    EACH(const step, key, checked->steps->body) {
        const step *shared = find_key(self->header, key->text);
        if (shared)
            refuse_again(self->run, key->at, shared->at, "remove one",
                         "the key '%s' is declared twice", key->text);
    }
    if (checked->steps->field && self->header->field)
        refuse_again(self->run, checked->steps->field->at, self->header->field->at, "remove one",
                     "two fields take the other members");
}

static void choose_layouts(grammar *self) {
    json_plan *plan = &self->json;
    EACH(const word, each, plan->places) {
        bool is_open = !each->quoted && !strcmp(each->text, "open_array");
        tg_layout_kind layout = each->quoted                              ? TG_IN_MEMBER
                                : is_open || !strcmp(each->text, "array") ? TG_IN_ARRAY
                                : !strcmp(each->text, "lines")            ? TG_IN_LINES
                                                                          : 0;
        if (!layout || plan->layouts >> layout & 1)
            refuse(self->run, each->at, "as in: records \"events\" array lines;",
                   "expected a member's key, 'array' or 'open_array', and 'lines', each once");
        plan->layouts |= 1U << layout;
        plan->may_stay_open |= is_open;
        if (each->quoted) plan->records_key = each->text;
    }
    if (!plan->layouts) plan->layouts = 1U << TG_IN_LINES;
}

void lower_json(grammar *self) {
    choose_layouts(self);
    lower_shared_members(self);
    bool has_record = false;
    EACH(record, each, self->records) {
        const declaration *written = each->declared;
        if (written->target || written->words || written->continues)
            refuse(self->run, written->name->at, "as in: record Start \"start\" { job:u64 }",
                   "a record of JSON has only its tags and its members");
        if (written->keyword) each->keyword = written->keyword->text;
        lower_members(&(lowering){self, &each->fields, "", .steps = &each->steps}, written->items,
                      written->at);
        (each->is_header ? check_json_header : check_json_record)(self, each);
        check_own_names(self, each);
        has_record |= !each->is_header;
    }
    if (!has_record)
        refuse(self->run, self->declarations->at, "add one", "the grammar has only headers");
}

/* A field's name and what is said after its type. */
#include "check.h"

enum { MOST_FIELDS = 256 };

field *find_field(field *fields, const char *name) {
    EACH(field, each, fields) {
        if (!strcmp(each->name, name)) return each;
    }
    return NULL;
}

unsigned units_per_second(const grammar *self, const char *unit, place at) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    for (unsigned i = 0; i < TG_COUNT(units); i++) {
        if (!strcmp(unit, units[i])) return (unsigned)tg_power_of_ten(3 * i);
    }
    refuse(self->run, at, "as in @time(us); the units are s, ms, us and ns",
           "a time needs its unit");
}

/* In place of a unit, a time may name the value that has its units in a second. */
static bool find_rate(grammar *self, field *time, const char *name, place at) {
    if (strstr("  s ms us ns ", arena_text(self->run, " %s ", name))) return false;
    time->rate = find_context(self, name);
    if (time->rate && (time->rate->type->kind != TYPE_INTEGER || time->rate->type->is_signed ||
                       time->type->kind != TYPE_INTEGER || time->type->bits != 64 ||
                       !self->records || (time->common && has_lines(self)) ||
                       (self->encoding != ENCODING_BINARY && self->encoding != ENCODING_LINES)))
        refuse(self->run, at, "as in: time:u64 @time(ticks_per_second)",
               "an unsigned integer is the rate of a 64-bit integer of a record or a frame");
    return time->rate;
}

static void annotate(grammar *self, field *annotated, const word *annotation) {
    const char *const *names = role_names, *name = annotation->text + 1;
    size_t size = strcspn(name, "(");
    tg_role role = role_of_annotation(self, annotation);
    const type *shown = annotated->type;
    while (shown->shown_as) shown = shown->shown_as->type;
    bool is_time = tg_role_is_time(role), has_unit = is_time && !shown->time;
    type_kind kind = is_time && shown->time ? TYPE_INTEGER : shown->kind;
    if (is_time || role == TG_ROLE_COUNTER ? kind > TYPE_FLOAT
                                           : kind > TYPE_STRING || kind == TYPE_FLOAT) {
        refuse(self->run, annotation->at,
               "times and counters are numbers; the rest are integers, enums or strings",
               "@%s does not fit the type '%s'", names[role], annotated->type->name);
    }
    bool has_path = name[size] && !is_time && role != TG_ROLE_COUNTER;
    if (!has_unit && !has_path && name[size])
        refuse(self->run, annotation->at, "remove it", "@%s has no unit%s", names[role],
               is_time ? " for this type" : "");
    const char *unit =
        name[size] ? arena_copy(self->run, name + size + 1, strlen(name + size) - 2) : "";
    const char *own_role =
        annotated->role_name == annotated->path_role ? NULL : annotated->role_name;
    const char *earlier = has_path ? annotated->path_role : own_role;
    if (earlier && earlier != names[role])
        refuse(self->run, annotation->at, "remove one", "a field has one annotation");
    if (has_path) annotated->path_role = names[role], annotated->role_path = unit;
    if (!has_path || !own_role) annotated->role = role, annotated->role_name = names[role];
    if (has_unit && find_rate(self, annotated, unit, annotation->at)) return;
    if (is_time)
        annotated->per_second = units_per_second(self, has_unit ? unit : "ns", annotation->at);
}

static void set_absent_as(const grammar *self, field *modified, const word *number) {
    const type *held = modified->type;
    if (held->kind != TYPE_INTEGER || number->last != number->number ||
        number->number < held->min || number->number > held->max)
        refuse(self->run, number->at, "as in: stop:i64 absent -1",
               "this number does not fit the field");
    modified->absent_as = number;
    modified->optional = true;
}

static void apply_modifier(grammar *self, field *fields, field *modified, const word *modifier) {
    const type *single = single_type(modified);
    const char *text = modifier->text;
    bool is_binary = self->encoding == ENCODING_BINARY,
         has_steps = is_binary || self->encoding == ENCODING_LINES;
    if (!modifier->range && apply_definition_modifier(self, modified, modifier)) return;
    if (modifier->argument && strcmp(text, "per") != 0 && strcmp(text, "sets") != 0)
        refuse(self->run, modifier->argument->at, "remove it", "only 'sets' takes another name");
    if ((!strcmp(text, "shows_hex") || !strcmp(text, "shows_decimal")) && has_lines(self) &&
        single->kind == TYPE_INTEGER && !single->time) {
        modified->shows = modifier;
    } else if (!strcmp(text, "absent") && modifier->range && is_binary) {
        set_absent_as(self, modified, modifier->range);
    } else if (modifier->range) {
        refuse(self->run, modifier->range->at,
               "a range follows an integer's type, 'shows_hex' or 'shows_decimal'",
               "'%s' takes no range here", text);
    } else if (*text == '@') {
        annotate(self, modified, modifier);
    } else if (!strcmp(text, "hidden") && has_steps) {
        modified->hidden = true;
    } else if ((!strcmp(text, "sets") || !strcmp(text, "carried")) &&
               (has_steps || self->encoding == ENCODING_PAIRS)) {
        link_to_context(self, modified, modifier);
    } else if (!strcmp(text, "once") && modified->carried) {
        modified->once = true;
    } else if (modifier->argument && has_steps) {
        keep_per_id(self, fields, modified, modifier->argument);
    } else if (strcmp(text, "verbatim") == 0
                   ? is_verbatim(modified->type)
                   : !strcmp(text, "indented") && modified->type->element &&
                         self->encoding == ENCODING_LINES) {
        return; /* these have had their effect on its steps */
    } else if ((!strcmp(text, "big") || !strcmp(text, "little")) && is_binary) {
        modified->is_big = *text == 'b' ? "true" : "false";
    } else if (!strcmp(text, "tag") && is_binary && modified->common) {
        modified->is_tag = modified->hidden = true;
    } else if (!strcmp(text, "tag") && self->encoding == ENCODING_JSON && modified->common) {
        modified->is_tag = true;
    } else if (strcmp(text, "defines") != 0) {
        refuse(
            self->run, modifier->at,
            is_binary
                ? "a field is written name:type, and 'defines', 'describes', 'hidden', 'sets', 'carried', 'per', 'absent -1', 'big', 'little' or in a frame 'tag' may follow"
                : "a field is written name:type, and 'defines', 'describes', 'hidden', 'sets', 'carried', 'per', for a time 'verbatim' or for a list 'indented' may follow",
            "unexpected '%s'", text);
    } else if (!single->id) {
        refuse(self->run, modifier->at, "declare a type such as: id Job = u64;",
               "'%s' is not an id type", single->name);
    } else {
        modified->defines = true;
    }
}

static void refuse_clash(const grammar *self, field *fields, const item *written,
                         const char *c_name) {
    size_t count = 0;
    EACH(field, each, fields) {
        if (++count == MOST_FIELDS)
            refuse(self->run, written->at, "use a list", "there are more than %d fields",
                   MOST_FIELDS);
        if (strcmp(written->text, "_") == 0) continue;
        bool takes_member = (is_verbatim(each->type) &&
                             !strcmp(c_name, arena_text(self->run, "%s_ns", each->c_name))) ||
                            (has_modifier(written, "verbatim") &&
                             !strcmp(each->c_name, arena_text(self->run, "%s_ns", c_name)));
        if (strcmp(each->name, written->text) != 0 && strcmp(each->c_name, c_name) != 0 &&
            !takes_member)
            continue;
        refuse_again(self->run, written->at, each->at, "rename one of them",
                     "the field '%s' is declared twice", written->text);
    }
}

/* A binary reader converts each number, so a later branch may have a narrower one. */
static bool can_hold(const grammar *self, const type *first, const type *later) {
    if (!strcmp(first->c_type, later->c_type)) return meaning_of(first) == meaning_of(later);
    return self->encoding == ENCODING_BINARY && first->kind == TYPE_INTEGER &&
           later->kind == TYPE_INTEGER && !first->id && !later->id && first->min <= later->min &&
           later->max <= first->max;
}

field *declare_field(grammar *self, field **fields, const item *written, type *storage) {
    const char *name = written->text;
    bool anonymous = !strcmp(name, "_");
    if (!strcmp(name, "record") && self->records) { /* types are lowered before there are any */
        refuse(self->run, written->at, "rename it, as to 'record_id'",
               "'record' is the key of a record's name in JSON");
    }
    field *found = anonymous ? NULL : find_field(*fields, name);
    if (found && !found->taken) {
        if (!can_hold(self, found->type, storage)) {
            refuse_again(self->run, written->at, found->at, "give it one type, or two names",
                         "'%s' has another type in another branch", name);
        }
    } else {
        const char *c_name = c_member_name(self->run, name);
        /* The fields of `line` stand beside these members of the record. */
        if (fields == &self->common &&
            (!strcmp(name, "kind") || !strcmp(name, "base") || !strcmp(name, "as"))) {
            c_name = arena_text(self->run, "%s_", name);
        }
        refuse_clash(self, *fields, written, c_name);
        found = NEW(self->run, field);
        *found = (field){NULL,
                         name,
                         c_name,
                         written->at,
                         storage,
                         .hidden = anonymous,
                         .common = fields == &self->common};
        found->per_second = single_type(found)->per_second;
        list_append(fields, found);
    }
    found->taken = true;
    bool has_steps = self->encoding == ENCODING_BINARY || self->encoding == ENCODING_LINES;
    if (written->condition && !has_steps)
        refuse(self->run, written->at, "remove it", "only lines and plain binary compute a field");
    EACH(word, modifier, written->modifiers) {
        if (!has_steps || !is_computed_modifier(written, storage, modifier))
            apply_modifier(self, *fields, found, modifier);
    }
    if (found->hidden && (found->sets || found->absent_as)) make_variable(self, found);
    if (found->hidden &&
        (found->role || found->defines || found->describes || found->carried || found->kept_per ||
         ((found->sets || found->absent_as) && !found->variable) || is_verbatim(storage))) {
        refuse(self->run, written->at, "remove 'hidden'", "a hidden field has no meaning to give");
    }
    return found;
}

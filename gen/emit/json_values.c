/* Emits the reading of one member's value. */
#include "json.h"
#include "reader.h"

static const char *describe(generation *run, const type *held) {
    static const char *const forms[] = {"a value",  "a string",      "a whole number", "a number",
                                        "a number", "true or false", "an object"};
    json_form form = json_form_of(held);
    if (form != JSON_SPELLED) return forms[form];
    if (held->time) return held->time->what;
    const char *listed = "";
    EACH(word, each, held->values) {
        const char *joint = !*listed ? "" : each->next ? ", " : " or ";
        listed = arena_text(run, "%s%s\"%s\"", listed, joint, spelling_of(each)->text);
    }
    return *listed && strlen(listed) < 100 ? listed
                                           : arena_text(run, "a string with a %s", held->name);
}

/* The decoders of lines stop at a newline or at the closing quote. A token's needs the former. */
static void read_spelled(step_reader *self, const step *value, const char *target,
                         const char *name) {
    generation *run = self->run;
    const char *fail = self->fail, *after = declare_local(self, "const char *", "after", "NULL");
    const unsigned label = ++self->count;
    put_line(&self->body, "if (!(%s = tg_json_%sstring(scan, at, &text, %s))) goto wrong_%u;",
             after, value->type->token ? "copy_" : "", name, label);
    put_line(&self->body, "at = text.data;");
    field alone = {.name = value->field->name, .c_name = target, .type = value->type};
    step inner = {.kind = STEP_VALUE, .field = &alone, .type = value->type};
    self->fail = arena_text(run, "goto wrong_%u;", label);
    read_value(self, &(holder){"", "", .locals = NULL}, &inner, 0);
    self->fail = fail;
    put_line(&self->body, "if (at != text.data + text.size) {");
    put_line(&self->body, "wrong_%u:", label);
    put_line(&self->body, "tg_json_miss(scan, value, %s, %s);", name,
             c_string(run, describe(run, value->type)));
    put_line(&self->body, "%s", fail);
    put_line(&self->body, "}");
    put_line(&self->body, "at = %s;", after);
}

static void read_json_value(step_reader *self, const step *value, const char *target) {
    generation *run = self->run;
    const type *held = value->type;
    const char *name = c_string(run, value->field->name);
    switch (json_form_of(held)) {
    case JSON_ANY: attempt_read(self, "tg_json_any(scan, at, &%s)", target); break;
    case JSON_STRING: attempt_read(self, "tg_json_string(scan, at, &%s, %s)", target, name); break;
    case JSON_FLOAT: attempt_read(self, "tg_json_f64(scan, at, &%s, %s)", target, name); break;
    case JSON_BOOL: attempt_read(self, "tg_json_bool(scan, at, &%s, %s)", target, name); break;
    case JSON_SPELLED: read_spelled(self, value, target, name); break;
    case JSON_OBJECT:
        attempt_read(self, "read_object_%s(scan, at, &%s, %s)", object_name(held), target, name);
        break;
    default:
        attempt_read(self, "tg_json_number(scan, at, (tg_json_range){%s, %s, %u, %d}, &number, %s)",
                     c_integer(run, held->min), c_integer(run, held->max),
                     held->time ? held->time->decimals : 0, held->time != NULL, name);
        put_line(&self->body, "%s%s = (%sint%u_t)number;", target, unwrap(held),
                 held->is_signed ? "" : "u", held->bits);
    }
    if (!self->grammar->has_marks) return;
    put_line(&self->body,
             json_form_of(held) == JSON_OBJECT ? "tg_mark_members(scan, %s, value);"
                                               : "tg_mark(scan, %s, value, at);",
             name);
}

static void read_array(step_reader *self, holder *within, const step *repeat) {
    const field *list = repeat->body->field;
    const char *count = declare_local(self, "size_t", "count", "0"),
               *name = c_string(self->run, list->name);
    begin_list(self, within, list, count);
    put_line(&self->body, "for (;; %s++) {", count);
    attempt_read(self, "tg_json_next_item(scan, at, %s, %s)", count, name);
    put_line(&self->body, "if (*at == ']') break;");
    make_room(self, within, list, count);
    put_line(&self->body, "value = at;");
    read_json_value(self, repeat->body, place_of(self, within, list));
    put_line(&self->body, "}");
    if (repeat->at_least_one)
        put_line(&self->body, "if (!%s) return tg_json_miss(scan, at, %s, \"an item\");", count,
                 name);
    put_line(&self->body, "at++;");
    keep_list(self, within, list, count);
}

static void read_alternatives(step_reader *self, holder *within, const step *key) {
    generation *run = self->run;
    const char *wanted = "", *line = declare_local(self, "const uint64_t", "line", "scan->line");
    const unsigned done = ++self->count;
    EACH(const step, value, key->body) {
        const char *kept = member_of(self, within, value->field, "");
        json_form form = json_form_of(value->type);
        const unsigned label = ++self->count;
        self->fail = arena_text(run, "goto other_type_%u;", label);
        const char *trial = declare_local(self, value->type->c_type, "trial", "{0}");
        read_json_value(self, value, trial);
        if (value->field->type == value->type || value->field->type->notation != AS_JSON) {
            put_line(&self->body, "%s = %s;", kept, trial);
        } else {
            put_line(&self->body, "%s = tg_json_text(value, at, %d);", kept,
                     form == JSON_INTEGER || form == JSON_TIME);
        }
        mark_present(self, within, value->field);
        put_line(&self->body, "goto read_%u;", done);
        put_line(&self->body, "other_type_%u:", label);
        put_line(&self->body, "at = value, scan->line = %s;", line);
        const char *what = describe(run, value->type);
        if (!strstr(wanted, what))
            wanted = arena_text(run, "%s%s%s", wanted, *wanted ? " or " : "", what);
    }
    put_line(&self->body, "return tg_json_miss(scan, at, %s, %s);",
             c_string(run, key->body->field->name), c_string(run, wanted));
    put_line(&self->body, "read_%u:;", done);
}

void emit_json_member(printer *out, const grammar *self, const step *key) {
    generation *run = out->run;
    /* Labels belong to the whole function, so their numbers go on from the text so far. */
    step_reader state = {self,
                         run,
                         {run, .depth = out->depth},
                         {run, .depth = out->depth},
                         .count = (unsigned)out->size,
                         .fail = "return NULL;",
                         .inlines = false};
    holder within = {"self->", "", .locals = NULL};
    const step *first = key->body;
    bool may_be_null = !key->at_least_one && (first->next || key->field->type->notation != AS_JSON);
    put_line(&state.variables, "const char *value = at;");
    if (first->next && first->next->field != first->field) {
        EACH(const step, value, first) mark_absent(&state, &within, value->field);
    }
    if (may_be_null) {
        put_line(&state.body, "if (TG_UNLIKELY(TG_SAME(at, \"null\"))) {");
        mark_absent(&state, &within, key->field);
        put_line(&state.body, "at += 4;");
        put_line(&state.body, "} else {");
    }
    if (first->kind == STEP_REPEAT) {
        read_array(&state, &within, first);
    } else if (first->next) {
        read_alternatives(&state, &within, key);
    } else {
        read_json_value(&state, first, member_of(&state, &within, key->field, ""));
        mark_present(&state, &within, key->field);
    }
    if (may_be_null) put_line(&state.body, "}");
    finish_reader(out, &state);
}

/* Emits the reading of choices, lists and pairs, and the function around them. */
#include "reader.h"

/* Whether the steps cannot begin at the end of a line. */
static bool needs_text(const step *steps) {
    return steps && ((steps->kind == STEP_LITERAL && steps->text[strspn(steps->text, " ")]) ||
                     (steps->kind == STEP_BLANKS && !steps->or_end));
}

static void require_operands(step_reader *self, const formula *used) {
    if (!*used->guard) return;
    put_line(&self->body, "if (!(%s)) { tg_miss_value(scan, at, NULL, %s); %s }", used->guard,
             c_string(self->run, used->needs), self->fail);
}

static void require_check(step_reader *self, const formula *check) {
    require_operands(self, check);
    put_line(&self->body,
             "if (!%s) { tg_miss_value(scan, at, NULL, \"values that pass its check\"); %s }",
             check->code, self->fail);
}

static void read_choice(step_reader *self, holder *within, const step *choice) {
    /* A compiler takes minutes to find registers for the variables of hundreds of choices. */
    bool in_memory = self->remembers_tries;
    const char *mark =
        declare_local(self, in_memory ? "const char *volatile" : "const char *", "mark", "NULL");
    const char *outer = declare_local(self, in_memory ? "volatile int" : "int", "outer", "0");
    const char *outer_fail = self->fail;
    unsigned done = ++self->count;
    if (self->remembers_tries && !self->open_repeats)
        put_line(&self->body, "if (went_back && tg_was_tried(scan, %u, at)) %s", done, self->fail);
    put_line(&self->body, "%s = at, %s = retry;", mark, outer);
    EACH(const step, branch, choice->body) {
        unsigned next = branch->next ? new_retry(self) : 0;
        if (next) {
            fail_to(self, next);
            if (needs_text(branch->body) && !branch->when)
                put_line(&self->body, "if (*at == '\\n') %s", self->fail);
            if (is_number(branch->body) && branch->body->type->max < 0)
                put_line(&self->body, "if (tg_is_digit(*at)) %s", self->fail);
        } else {
            put_line(&self->body, "retry = %s;", outer);
            self->fail = outer_fail;
        }
        if (branch->when) {
            require_operands(self, branch->when);
            put_line(&self->body, "if (!%s) %s", branch->when->code, self->fail);
        }
        clear_others(self, within, within->fields, choice, branch);
        clear_others(self, within, within->common, choice, branch);
        read_steps(self, within, branch->body);
        if (!next) break;
        put_line(&self->body, "goto chosen_%u;", done);
        put_line(&self->body, "retry_%u:", next);
        put_line(&self->body, "at = %s;", mark);
        drop_marks_from(self, mark);
    }
    put_line(&self->body, "chosen_%u:;", done);
    self->fail = "goto backtrack;";
}

static void read_between(step_reader *self, holder *within, const step *between, bool open) {
    if (open && between && between->kind == STEP_LITERAL && !between->loose && !between->text[1]) {
        put_line(&self->body, "if (*at++ != %s) %s", c_char(self->run, *between->text), self->fail);
    } else {
        read_steps(self, within, between);
    }
}

/* An item that was read is final: a later failure does not come back into the list. */
static void read_repeat(step_reader *self, holder *within, const step *repeat) {
    const char *count = declare_local(self, "size_t", "count", "0"),
               *outer = declare_local(self, "int", "outer", "0");
    const char *mark = declare_local(self, "const char *", "mark", "NULL"),
               *saved = declare_local(self, "int", "patience", "0");
    const char *outer_fail = self->fail, *limit = count_code(self, within, repeat);
    if (repeat->count) require_operands(self, repeat->count);
    if (limit) limit = arena_text(self->run, "(size_t)%s", limit);
    unsigned end = limit ? 0 : new_retry(self);
    put_line(&self->body, "%s = at, %s = retry, %s = patience;", mark, outer, saved);
    each_list(self, within, repeat, count, begin_list);
    if (end) fail_to(self, end);
    const char *item_fail = self->fail;
    put_line(&self->body, "for (%s = 0;%s;) {", count,
             limit ? arena_text(self->run, " %s < %s", count, limit) : "");
    if (end && needs_text(repeat->body)) put_line(&self->body, "if (*at == '\\n') %s", self->fail);
    each_list(self, within, repeat, count, make_room);
    self->open_repeats += !repeat->count_field;
    read_steps(self, within, repeat->body);
    self->open_repeats--;
    put_line(&self->body, "%s++, %s = at, retry = %s, patience = %s;", count, mark,
             end ? arena_text(self->run, "%u", end) : outer, saved);
    self->fail = item_fail;
    if (limit && repeat->between) put_line(&self->body, "if (%s == %s) break;", count, limit);
    read_between(self, within, repeat->between, end);
    put_line(&self->body, "}");
    self->fail = outer_fail;
    if (end) {
        put_line(&self->body, "retry_%u:", end);
        put_line(&self->body, "at = %s;", mark);
        drop_marks_from(self, mark);
    }
    put_line(&self->body, "retry = %s;", outer);
    if (repeat->at_least_one) put_line(&self->body, "if (!%s) %s", count, self->fail);
    each_list(self, within, repeat, count, keep_list);
}

static void read_other_pair(step_reader *self, holder *within, const field *others,
                            const char *count) {
    if (others) make_room(self, within, others, count);
    const char *call = arena_text(
        self->run, "tg_read_other_pair(scan, at, %s)",
        others ? arena_text(self->run, "(tg_string *)&%s", place_of(self, within, others))
               : "NULL");
    attempt_read(self, "%s", with_mark(self->grammar, others, call));
    if (others) put_line(&self->body, "%s++;", count);
}

static void read_pairs(step_reader *self, holder *within, const step *pairs) {
    const char *count = declare_local(self, "size_t", "others", "0");
    unsigned seen = ++self->count, index = 0;
    EACH(const step, key, pairs->body) {
        put_line(&self->variables, "bool seen_%u_%u = false;", seen, index++);
        if (key->field->optional) mark_absent(self, within, key->field);
    }
    const char *separator = c_char(self->run, *pairs->text);
    if (pairs->field) begin_list(self, within, pairs->field, count);
    put_line(&self->body, "for (bool first = %s; tg_next_pair(&at, %s, first); first = false) {",
             pairs->at_least_one ? "true" : "false", separator);
    index = 0;
    EACH(const step, key, pairs->body) {
        put_line(&self->body, "if (%s) {", match_test(self->run, "at", key->text));
        if (index) put_line(&self->body, "key_%u_%u:", seen, index);
        put_line(&self->body,
                 "if (seen_%u_%u) return tg_miss_value(scan, at, NULL, \"each key only once\");",
                 seen, index);
        put_line(&self->body, "seen_%u_%u = true, at += %zu, retry = 0;", seen, index++,
                 strlen(key->text));
        self->fail = "return NULL;";
        read_steps(self, within, key->body);
        /* A writer mostly keeps to the grammar's order, so the next key is tried first. */
        if (key->next) {
            put_line(&self->body, "if (TG_LIKELY(*at == %s && %s)) { at++; goto key_%u_%u; }",
                     separator, match_test(self->run, "at + 1", key->next->text), seen, index);
        }
        put_line(&self->body, "continue;");
        put_line(&self->body, "}");
    }
    self->fail = "return NULL;";
    read_other_pair(self, within, pairs->field, count);
    put_line(&self->body, "}");
    put_line(&self->body, "retry = 0;");
    if (*pairs->text != ' ') put_line(&self->body, "tg_end_pairs(scan, at);");
    if (pairs->field) keep_list(self, within, pairs->field, count);
    index = 0;
    EACH(const step, key, pairs->body) {
        if (!key->field->optional) {
            put_line(&self->body, "if (!seen_%u_%u) return tg_miss_key(scan, at, %s);", seen, index,
                     c_string(self->run, key->text));
        }
        index++;
    }
}

/* The separator that the number after it can match in the same call, or 0. */
static char fusable_lead(const step *spacer) {
    const step *value = spacer->next;
    while (value && value->kind == STEP_VALUE && value->body) value = value->body;
    if (!is_number(value)) return 0;
    if (spacer->kind == STEP_BLANKS) return ' ';
    return (char)(spacer->kind == STEP_LITERAL && !spacer->loose && !spacer->text[1]
                      ? spacer->text[0]
                      : 0);
}

void read_steps(step_reader *self, holder *within, const step *steps) {
    EACH(const step, each, steps) {
        if (each == self->tail) {
            attempt_read(self, "read_trailer(scan, at, record)");
            return;
        }
        char lead = (char)(each->next == self->tail ? 0 : fusable_lead(each));
        if (lead) each = each->next;
        switch (each->kind) {
        case STEP_VALUE: read_value(self, within, each, lead); break;
        case STEP_ABSENT: mark_absent(self, within, each->field); break;
        case STEP_COMPUTED: read_computed(self, within, each); break;
        case STEP_CHOICE: read_choice(self, within, each); break;
        case STEP_REPEAT: read_repeat(self, within, each); break;
        case STEP_PAIRS: read_pairs(self, within, each); break;
        case STEP_INDENT: attempt_read(self, "tg_read_indent(scan, at)"); break;
        case STEP_END:
            if (each->when) require_check(self, each->when);
            attempt_read(self, "tg_read_end(scan, at)");
            if (each->owns_lines)
                put_line(&self->body, "if (tg_read_indent(scan, at)) return NULL;");
            break;
        default: read_literal(self, within, each);
        }
    }
}

void emit_step_reader(printer *out, const grammar *self, const record *owner, const char *name,
                      const step *steps) {
    generation *run = out->run;
    bool is_header = steps == self->header && !owner;
    step_reader state = {self,
                         run,
                         {run, .depth = 1},
                         {run, .depth = 1},
                         {run, .depth = 2},
                         .fail = "return NULL;",
                         .tail = owner ? owner->tail : NULL,
                         .inlines = !owner || self->number_count <= MOST_INLINED_NUMBERS,
                         .remembers_tries = owner && owner->remembers_tries};
    holder within = {"self->", "", owner ? owner->fields : NULL, self->common, .locals = NULL};
    declare_variables(&state.variables, steps);
    if (owner) emit_carrying(&state.body, owner->fields);
    read_steps(&state, &within, steps);
    if (owner && self->has_marks) put_line(&state.body, "if (scan->marker->is_trial) return at;");
    if (owner) emit_setting(&state.body, self, owner->fields);

    const char *qualifier = (owner ? state.inlines && self->encoding != ENCODING_TABLE
                                   : is_header && !self->recalls_header)
                                ? "TG_INLINE"
                                : "TG_OUTLINE";
    put_line(out, "%s const char *read_%s(tg_scan *scan, const char *at, %s_record *record) {",
             qualifier, name, self->prefix);
    if (owner && owner->fields)
        put_line(out, "%s *self = &record->as.%s;", owner->c_type, owner->member);
    if (self->context) put_line(out, "struct context *context = scan->context.values;");
    if (self->free_blanks) put_line(out, "const char *start = at;");
    if (state.body.size && strstr(state.body.text, "&number")) put_line(out, "uint64_t number;");
    if (state.body.size && strstr(state.body.text, "retry"))
        put_line(out, "int retry = 0, patience = TG_PATIENCE;");
    if (state.remembers_tries) put_line(out, "bool went_back = false;");
    finish_reader(out, &state);
    put_line(out, "return at;");
    if (state.retries.size) {
        put_line(out, "backtrack:");
        if (state.remembers_tries)
            put_line(out, "if (!went_back) tg_forget_tries(scan), went_back = true;");
        put_line(out, "switch (--patience > 0 ? retry : 0) {");
        put_text(out, state.retries.text);
        put_line(out, "default: return NULL;");
        put_line(out, "}");
    }
    put_line(out, "}\n");
}

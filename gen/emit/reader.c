/* The straight-line C that decodes one record.
 *
 * A choice, an open list and a `text` field each leave a label to come back to. `retry` holds the
 * number of the latest; a step that fails jumps there, directly where the emitter knows which it
 * is.
 */
#include "emit.h"

/* A grammar with more numbers than this shares its decoders, or it would take long to compile. */
enum { MOST_INLINED_NUMBERS = 24 };

/* Where a hidden field or a growing list is kept while its struct is read. */
typedef struct local {
    struct local *next;
    const field *field;
    const char *name;
    const char *index, *room; /* of a list, within its repeat */
} local;

typedef struct holder {
    const char *path;      /* such as "self->comm." */
    const char *name_path; /* such as "comm." */
    const field *fields, *common;
    local *locals;
} holder;

typedef struct step_reader {
    const grammar *grammar;
    session *run;
    printer variables, body, retries;
    unsigned count; /* of names made so far */
    const char *fail;
    const step *tail;
    bool inlines;
} step_reader;

static void read_steps(step_reader *self, holder *within, const step *steps);

/* ---- Places ---- */

static const char *declare(step_reader *self, const char *c_type, const char *name,
                           const char *start) {
    name = arena_text(self->run, "%s_%u", name, ++self->count);
    put_line(&self->variables, "%s%s%s = %s;", c_type, c_type[strlen(c_type) - 1] == '*' ? "" : " ",
             name, start);
    return name;
}

static local *local_of(step_reader *self, holder *within, const field *kept) {
    EACH(local, each, within->locals) {
        if (each->field == kept) return each;
    }
    const type *single = kept->type->element ? kept->type->element : kept->type;
    local *added = NEW(self->run, local);
    *added = (local){within->locals, kept, .room = NULL};
    if (kept->hidden) {
        added->name = declare(self, single->c_type, "hidden", "{0}");
    } else {
        added->name = declare(self, arena_text(self->run, "%s *", single->c_type), "items", "NULL");
        added->room = declare(self, "size_t", "room", "0");
    }
    return within->locals = added;
}

static const char *member_of(const step_reader *self, const holder *within, const field *kept,
                             const char *infix) {
    return arena_text(self->run, "%s%s%s", kept->common ? "record->" : within->path, infix,
                      kept->c_name);
}

/* Where one value of the field goes. */
static const char *place_of(step_reader *self, holder *within, const field *kept) {
    if (!kept->hidden && !kept->type->element) return member_of(self, within, kept, "");
    const local *found = local_of(self, within, kept);
    return kept->hidden ? found->name : arena_text(self->run, "%s[%s]", found->name, found->index);
}

static const char *name_of(const step_reader *self, const holder *within, const step *value) {
    if (!value || value->kind != STEP_VALUE || !strcmp(value->field->name, "_")) return "NULL";
    return arena_text(self->run, "\"%s%s\"", within->name_path, value->field->name);
}

static void mark_present(step_reader *self, const holder *within, const field *kept) {
    if (kept->optional && !kept->hidden)
        put_line(&self->body, "%s = true;", member_of(self, within, kept, "has."));
}

static void mark_absent(step_reader *self, holder *within, const field *kept) {
    const char *target =
        kept->hidden ? place_of(self, within, kept) : member_of(self, within, kept, "");
    put_line(&self->body, "TG_CLEAR(%s);", target);
    if (kept->optional && !kept->hidden)
        put_line(&self->body, "%s = false;", member_of(self, within, kept, "has."));
}

/* ---- Control ---- */

static TG_PRINTF(2, 3) void attempt(step_reader *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    put_line(&self->body, "if (!(at = %s)) %s", arena_vtext(self->run, format, values), self->fail);
    va_end(values);
}

static unsigned new_retry(step_reader *self) {
    unsigned number = ++self->count;
    put_line(&self->retries, "case %u: goto retry_%u;", number, number);
    return number;
}

static void fail_to(step_reader *self, unsigned retry) {
    put_line(&self->body, "retry = %u;", retry);
    self->fail = arena_text(self->run, "goto retry_%u;", retry);
}

/* Whether the steps cannot begin at the end of a line. */
static bool needs_text(const step *steps) {
    return steps && ((steps->kind == STEP_LITERAL && steps->text[strspn(steps->text, " ")]) ||
                     (steps->kind == STEP_BLANKS && !steps->or_end));
}

/* ---- Values ---- */

static bool is_number(const step *value) {
    return value && value->kind == STEP_VALUE && value->type->kind <= TYPE_BOOL &&
           value->type->notation != AS_NAMED;
}

/* `lead` is the separator that the decoder is to match too, or 0. */
static void read_number(step_reader *self, const type *number, const char *target, const char *name,
                        char lead) {
    static const char *const decoders[] = {"u64", "i64", "bits64", "hex", "pointer"};
    static const char *const syntaxes[] = {"UNSIGNED", "SIGNED", "EITHER", "HEX", "POINTER"};
    const char *how = self->inlines ? "inline" : "read";
    const char *from =
        lead ? arena_text(self->run, "at, %s", c_char(self->run, lead)) : "at - 1, at[-1]";
    if (number->kind != TYPE_INTEGER) {
        attempt(self, "tg_%s_%s(scan, %s, &%s, %s)", how,
                number->kind == TYPE_BOOL ? "bool" : "f64", from, target, name);
        return;
    }
    target = arena_text(self->run, "%s%s", target, unwrap(number));
    const char *decoder = decoders[number->notation];
    if (number->max - number->min == UINT64_MAX) {
        attempt(self, "tg_%s_%s(scan, %s, %s&%s, %s)", how, decoder, from,
                number->is_signed ? "(uint64_t *)" : "", target, name);
        return;
    }
    attempt(self, "tg_%s_%s(scan, %s, &number, %s)", how, decoder, from, name);
    attempt(self, "tg_check_range(scan, at, number, TG_NUMBER_%s, (uint64_t)%s, (uint64_t)%s, %s)",
            syntaxes[number->notation], c_integer(self->run, number->min),
            c_integer(self->run, number->max), name);
    put_line(&self->body, "%s = (%sint%u_t)number;", target, number->is_signed ? "" : "u",
             number->bits);
}

static void read_named(step_reader *self, const type *named, const char *target, const char *name) {
    const char *spellings = "", *listed = "";
    EACH(word, each, named->values) {
        const char *text = (each->argument ? each->argument : each)->text;
        spellings = arena_text(self->run, "%s%s, ", spellings, c_string(self->run, text));
        listed = arena_text(self->run, "%s%s'%s'", listed,
                            !*listed     ? ""
                            : each->next ? ", "
                                         : " or ",
                            text);
    }
    if (strlen(listed) > 100) listed = arena_text(self->run, "a %s", named->name);
    put_line(&self->variables, "static const char *const spellings_%u[] = {%sNULL};", ++self->count,
             spellings);
    attempt(self, "tg_read_enum(scan, at, spellings_%u, &number, %s, %s)", self->count, name,
            c_string(self->run, listed));
    put_line(&self->body, "%s = (%s)number;", target, named->c_type);
}

/* If the rest of the line then fails, the text runs on to the next place where it could end. */
static void read_text(step_reader *self, const step *value, const char *target, const char *name) {
    if (!*value->text) {
        attempt(self, "tg_read_text(scan, at, at, \"\", &%s, %s)", target, name);
        return;
    }
    const char *mark = declare(self, "const char *", "mark", "NULL"),
               *from = declare(self, "const char *", "from", "NULL");
    const char *outer = declare(self, "int", "outer", "0");
    unsigned again = new_retry(self);
    put_line(&self->body, "%s = %s = at, %s = retry;", mark, from, outer);
    put_line(&self->body, "retry_%u:", again);
    put_line(&self->body, "retry = %s;", outer);
    put_line(&self->body, "if (%s > %s) patience -= TG_TEXT_RETRY_COST;", from, mark);
    attempt(self, "tg_read_text(scan, %s, %s, %s, &%s, %s)", mark, from,
            c_string(self->run, value->text), target, name);
    put_line(&self->body, "%s = at + 1, retry = %u;", from, again);
    self->fail = "goto backtrack;";
}

static void read_string(step_reader *self, const step *value, const char *target,
                        const char *name) {
    const char *escape = self->grammar->escape, *quote = self->grammar->quote;
    const char *stops = value->text ? c_string(self->run, value->text) : "";
    switch (value->type->notation) {
    case AS_WORD: attempt(self, "tg_read_word(scan, at, %s, &%s, %s)", stops, target, name); break;
    case AS_REST: attempt(self, "tg_read_rest(scan, at, &%s, %s)", target, name); break;
    case AS_TEXT: read_text(self, value, target, name); break;
    case AS_TOKEN:
        attempt(self, "read_token_%s(scan, at, &%s, %s)", value->type->token->name, target, name);
        break;
    case AS_QUOTED:
        attempt(self, "tg_read_quoted(scan, at, %s, &%s, %s)",
                c_char(self->run, *(*quote ? quote : "\"")), target, name);
        break;
    default:
        if (*escape && *quote) {
            attempt(self, "tg_read_string_slowly(scan, at, %s, &%s, %s)", stops, target, name);
        } else {
            attempt(self, "tg_read_string(scan, at, %s, %s, &%s, %s)", stops,
                    c_char(self->run, *(*escape ? escape : quote)), target, name);
        }
    }
}

static void read_value(step_reader *self, holder *within, const step *value, char lead) {
    const char *target = place_of(self, within, value->field), *name = name_of(self, within, value);
    if (value->body) {
        holder inner = {arena_text(self->run, "%s.", target),
                        arena_text(self->run, "%s%s.", within->name_path, value->field->name),
                        value->type->fields, NULL, NULL};
        if (lead) read_value(self, &inner, value->body, lead);
        read_steps(self, &inner, lead ? value->body->next : value->body);
    } else if (is_number(value)) {
        read_number(self, value->type, target, name, lead);
    } else if (value->type->notation == AS_NAMED) {
        read_named(self, value->type, target, name);
    } else {
        read_string(self, value, target, name);
    }
    if (!value->field->type->element) mark_present(self, within, value->field);
}

static void read_literal(step_reader *self, const holder *within, const step *literal) {
    const char *name = name_of(self, within, literal->next);
    if (literal->kind == STEP_BLANKS) {
        put_line(&self->body, "if (%s!(at = tg_read_blanks(scan, at, %s))) %s",
                 literal->or_end ? "!tg_ends_line(at) && " : "", name, self->fail);
        return;
    }
    if (literal->opens_word) {
        put_line(&self->body, "if (at == start && tg_runs_on(scan, at, %zu)) %s",
                 strcspn(literal->text, " "), self->fail);
    }
    size_t size = strlen(literal->text);
    const char *text = c_string(self->run, literal->text);
    put_line(&self->body, "if (TG_LIKELY(%s%s)) at += %zu;",
             match_test(self->run, "at", literal->text),
             literal->loose ? arena_text(self->run, " && at[%zu] > ' '", size) : "", size);
    if (literal->loose) {
        put_line(&self->body, "else if (!(at = tg_read_loose(scan, at, %s, %s))) %s", text, name,
                 self->fail);
    } else {
        put_line(&self->body, "else { tg_miss_literal(scan, at, %s, %s); %s }", name, text,
                 self->fail);
    }
}

/* ---- Choices, lists and pairs ---- */

static void clear_others(step_reader *self, holder *within, const field *fields, const step *choice,
                         const step *branch) {
    EACH(const field, each, fields) {
        if (steps_mention(choice->body, each) && !steps_mention(branch->body, each))
            mark_absent(self, within, each);
    }
}

static void read_choice(step_reader *self, holder *within, const step *choice) {
    const char *mark = declare(self, "const char *", "mark", "NULL"),
               *outer = declare(self, "int", "outer", "0");
    const char *outer_fail = self->fail;
    unsigned done = ++self->count;
    put_line(&self->body, "%s = at, %s = retry;", mark, outer);
    EACH(const step, branch, choice->body) {
        unsigned next = branch->next ? new_retry(self) : 0;
        if (next) {
            fail_to(self, next);
            if (needs_text(branch->body)) put_line(&self->body, "if (*at == '\\n') %s", self->fail);
            if (is_number(branch->body) && branch->body->type->max < 0)
                put_line(&self->body, "if (tg_is_digit(*at)) %s", self->fail);
        } else {
            put_line(&self->body, "retry = %s;", outer);
            self->fail = outer_fail;
        }
        clear_others(self, within, within->fields, choice, branch);
        clear_others(self, within, within->common, choice, branch);
        read_steps(self, within, branch->body);
        if (!next) break;
        put_line(&self->body, "goto chosen_%u;", done);
        put_line(&self->body, "retry_%u:", next);
        put_line(&self->body, "at = %s;", mark);
    }
    put_line(&self->body, "chosen_%u:;", done);
    self->fail = "goto backtrack;";
}

static void begin_list(step_reader *self, holder *within, const field *list, const char *count) {
    local *items = local_of(self, within, list);
    items->index = count;
    put_line(&self->body, "if (!TG_LIST_BEGIN(%s, %s)) return NULL;", items->name, items->room);
}

static void make_room(step_reader *self, holder *within, const field *list, const char *count) {
    const local *items = local_of(self, within, list);
    put_line(&self->body, "if (!TG_LIST_ROOM(%s, %s, %s)) return NULL;", items->name, count,
             items->room);
}

static void keep_list(step_reader *self, holder *within, const field *list, const char *count) {
    const char *target = member_of(self, within, list, "");
    put_line(&self->body, "%s.items = %s, %s.count = %s;", target,
             local_of(self, within, list)->name, target, count);
    mark_present(self, within, list);
}

typedef void list_action(step_reader *self, holder *within, const field *list, const char *count);

static void each_list(step_reader *self, holder *within, const step *repeat, const char *count,
                      list_action *act) {
    const field *const groups[] = {within->fields, within->common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (!each->hidden && steps_mention(repeat->body, each)) act(self, within, each, count);
        }
    }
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
    const char *count = declare(self, "size_t", "count", "0"),
               *outer = declare(self, "int", "outer", "0");
    const char *mark = declare(self, "const char *", "mark", "NULL"),
               *saved = declare(self, "int", "patience", "0");
    const char *outer_fail = self->fail, *limit = NULL;
    if (repeat->fixed_count) limit = c_integer(self->run, repeat->fixed_count->number);
    if (repeat->count_field) {
        limit = arena_text(self->run, "(size_t)%s%s", place_of(self, within, repeat->count_field),
                           unwrap(repeat->count_field->type));
    }
    unsigned end = limit ? 0 : new_retry(self);
    put_line(&self->body, "%s = at, %s = retry, %s = patience;", mark, outer, saved);
    each_list(self, within, repeat, count, begin_list);
    if (end) fail_to(self, end);
    const char *item_fail = self->fail;
    put_line(&self->body, "for (%s = 0;%s;) {", count,
             limit ? arena_text(self->run, " %s < %s", count, limit) : "");
    if (end && needs_text(repeat->body)) put_line(&self->body, "if (*at == '\\n') %s", self->fail);
    each_list(self, within, repeat, count, make_room);
    read_steps(self, within, repeat->body);
    put_line(&self->body, "%s++, %s = at, retry = %s, patience = %s;", count, mark,
             end ? arena_text(self->run, "%u", end) : outer, saved);
    self->fail = item_fail;
    if (limit && repeat->between) put_line(&self->body, "if (%s == %s) break;", count, limit);
    read_between(self, within, repeat->between, end);
    put_line(&self->body, "}");
    self->fail = outer_fail;
    if (end) put_line(&self->body, "retry_%u:", end);
    if (end) put_line(&self->body, "at = %s;", mark);
    put_line(&self->body, "retry = %s;", outer);
    if (repeat->at_least_one) put_line(&self->body, "if (!%s) %s", count, self->fail);
    each_list(self, within, repeat, count, keep_list);
}

static void read_other_pair(step_reader *self, holder *within, const field *others,
                            const char *count) {
    if (others) make_room(self, within, others, count);
    attempt(self, "tg_read_other_pair(scan, at, %s)",
            others ? arena_text(self->run, "(tg_string *)&%s", place_of(self, within, others))
                   : "NULL");
    if (others) put_line(&self->body, "%s++;", count);
}

static void read_pairs(step_reader *self, holder *within, const step *pairs) {
    const char *count = declare(self, "size_t", "others", "0");
    unsigned seen = ++self->count, index = 0;
    EACH(const step, key, pairs->body) {
        put_line(&self->variables, "bool seen_%u_%u = false;", seen, index++);
        if (key->field->optional) mark_absent(self, within, key->field);
    }
    if (pairs->field) begin_list(self, within, pairs->field, count);
    put_line(&self->body, "for (bool first = %s; tg_next_pair(&at, %s, first); first = false) {",
             pairs->at_least_one ? "true" : "false", c_char(self->run, *pairs->text));
    index = 0;
    EACH(const step, key, pairs->body) {
        put_line(&self->body, "if (%s) {", match_test(self->run, "at", key->text));
        put_line(&self->body,
                 "if (seen_%u_%u) return tg_miss_value(scan, at, NULL, \"each key only once\");",
                 seen, index);
        put_line(&self->body, "seen_%u_%u = true, at += %zu, retry = 0;", seen, index++,
                 strlen(key->text));
        self->fail = "return NULL;";
        read_steps(self, within, key->body);
        put_line(&self->body, "continue;");
        put_line(&self->body, "}");
    }
    self->fail = "return NULL;";
    read_other_pair(self, within, pairs->field, count);
    put_line(&self->body, "}");
    put_line(&self->body, "retry = 0;");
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

static void read_steps(step_reader *self, holder *within, const step *steps) {
    EACH(const step, each, steps) {
        if (each == self->tail) {
            attempt(self, "read_trailer(scan, at, record)");
            return;
        }
        char lead = (char)(each->next == self->tail ? 0 : fusable_lead(each));
        if (lead) each = each->next;
        switch (each->kind) {
        case STEP_VALUE: read_value(self, within, each, lead); break;
        case STEP_ABSENT: mark_absent(self, within, each->field); break;
        case STEP_CHOICE: read_choice(self, within, each); break;
        case STEP_REPEAT: read_repeat(self, within, each); break;
        case STEP_PAIRS: read_pairs(self, within, each); break;
        case STEP_END: attempt(self, "tg_read_end(scan, at)"); break;
        default: read_literal(self, within, each);
        }
    }
}

/* The start of a header that is only literals and integers is compared with the last line's, and
 * decoded only if it differs. Returns the steps after it. */
static const step *read_header_start(step_reader *self, holder *within, const step *steps) {
    const step *end = steps;
    size_t numbers = 0;
    EACH(const step, each, steps) {
        bool kept = each->kind == STEP_VALUE && each->type->kind == TYPE_INTEGER &&
                    !each->field->hidden && !each->field->optional;
        if (each->loose || (!kept && each->kind > STEP_BLANKS) || (numbers += kept) > 4) break;
        if (each->kind == STEP_LITERAL && numbers >= 2) end = each->next;
    }
    if (end == steps) return steps;
    printer keep = {self->run, .depth = 2};
    step *copies = NULL;
    numbers = 0;
    put_line(&self->body, "if (tg_header_repeats(&scan->header, at)) {");
    put_line(&self->body, "at += scan->header.size;");
    for (; steps != end; steps = steps->next) {
        step *copy = memcpy(NEW(self->run, step), steps, sizeof *steps);
        copy->next = NULL;
        list_append(&copies, copy);
        if (steps->kind != STEP_VALUE) continue;
        const char *target = arena_text(self->run, "%s%s", place_of(self, within, steps->field),
                                        unwrap(steps->type));
        put_line(&self->body, "%s = (%sint%u_t)scan->header.numbers[%zu];", target,
                 steps->type->is_signed ? "" : "u", steps->type->bits, numbers);
        put_line(&keep, "scan->header.numbers[%zu] = (uint64_t)%s;", numbers++, target);
    }
    put_line(&self->body, "} else {");
    put_line(&self->body, "const char *line = at;");
    read_steps(self, within, copies);
    put_line(&self->body, "tg_keep_header(&scan->header, line, at);");
    put_text(&self->body, keep.text);
    put_line(&self->body, "}");
    return end;
}

void emit_step_reader(printer *out, const grammar *self, const record *owner, const step *steps) {
    session *run = out->run;
    bool is_header = steps == self->header && !owner;
    step_reader state = {self,
                         run,
                         {run, .depth = 1},
                         {run, .depth = 1},
                         {run, .depth = 2},
                         .fail = "return NULL;",
                         .tail = owner ? owner->tail : NULL,
                         .inlines = !owner || self->number_count <= MOST_INLINED_NUMBERS};
    holder within = {"self->", "", owner ? owner->fields : NULL, self->common, NULL};
    read_steps(&state, &within, is_header ? read_header_start(&state, &within, steps) : steps);

    const char *qualifier = (owner ? state.inlines : is_header) ? "TG_INLINE" : "TG_OUTLINE";
    put_line(out, "%s const char *read_%s%s(tg_scan *scan, const char *at, %s_record *record) {",
             qualifier,
             owner       ? "record_"
             : is_header ? "header"
                         : "trailer",
             owner ? owner->name : "", self->prefix);
    if (owner && owner->fields)
        put_line(out, "%s *self = &record->as.%s;", owner->c_type, owner->member);
    if (self->free_blanks) put_line(out, "const char *start = at;");
    if (state.body.size && strstr(state.body.text, "&number")) put_line(out, "uint64_t number;");
    if (state.body.size && strstr(state.body.text, "retry"))
        put_line(out, "int retry = 0, patience = TG_PATIENCE;");
    put_text(out, state.variables.size ? state.variables.text : "");
    put_text(out, state.body.size ? state.body.text : "");
    put_line(out, "return at;");
    if (state.retries.size) {
        put_line(out, "backtrack:");
        put_line(out, "switch (--patience > 0 ? retry : 0) {");
        put_text(out, state.retries.text);
        put_line(out, "default: return NULL;");
        put_line(out, "}");
    }
    put_line(out, "}\n");
}

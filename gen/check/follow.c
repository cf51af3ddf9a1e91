/* What may come after each value: that is where a string ends, and it shows the fields that can
 * never be reached. */
#include "check.h"

static follower merged(follower a, follower b) {
    a.several |= b.several || (a.literal && b.literal && strcmp(a.literal, b.literal) != 0);
    if (!a.literal) a.literal = b.literal;
    a.bytes = set_union(a.bytes, b.bytes);
    a.line_end |= b.line_end;
    a.value |= b.value;
    return a;
}

static follower literal_follower(const char *text) {
    follower found = {.literal = text};
    set_add(&found.bytes, *text);
    return found;
}

static follower first_of_step(const step *first, follower after) {
    follower found = {0};
    switch (first->kind) {
    case STEP_LITERAL:
        found = literal_follower(first->text);
        if (first->loose) set_add(&found.bytes, ' ');
        return found;
    case STEP_BLANKS: return merged(literal_follower(" "), (follower){.line_end = first->or_end});
    case STEP_VALUE: return first->body ? first_of(first->body, after) : (follower){.value = true};
    case STEP_CHOICE:
        EACH(const step, branch, first->body) found = merged(found, first_of(branch->body, after));
        return found;
    case STEP_REPEAT:
        found = first_of(first->body, after);
        return first->at_least_one || first->fixed_count ? found : merged(found, after);
    case STEP_PAIRS:
        return merged(after, first->at_least_one ? (follower){.value = true}
                                                 : literal_follower(first->text));
    case STEP_INDENT:
    case STEP_END: return (follower){.line_end = true};
    default: return after;
    }
}

follower first_of(const step *steps, follower after) {
    if (!steps) return after;
    bool opaque =
        steps->kind == STEP_LITERAL || steps->kind == STEP_BLANKS || steps->kind == STEP_INDENT;
    return first_of_step(steps, opaque ? after : first_of(steps->next, after));
}

static const char *stop_bytes(const grammar *self, const step *value, follower next) {
    char stops[3] = "";
    size_t count = 0;
    for (unsigned byte = 1; byte < 256; byte++) {
        if (!set_has(&next.bytes, byte) || (byte == ' ' && value->type->notation == AS_WORD))
            continue;
        if (count == 2) {
            refuse(self->run, value->at, "use a token, which says what the field consists of",
                   "more than two different characters could end '%s'", value->field->name);
        }
        stops[count++] = (char)byte;
    }
    return arena_copy(self->run, stops, count);
}

static _Noreturn void refuse_unreachable(const grammar *self, const step *before, const char *why) {
    const step *lost = before->next;
    while (lost && lost->kind != STEP_VALUE && lost->next && lost->next->kind != STEP_END)
        lost = lost->next;
    if (!lost || lost->kind == STEP_END) lost = before;
    refuse(self->run, lost->at, why,
           lost == before ? "what follows this can never be reached" : "this can never be reached");
}

static void bound_value(grammar *self, step *value, follower next) {
    notation written = value->type->notation;
    self->number_count += value->type->kind <= TYPE_BOOL;
    if (written == AS_REST && (next.literal || next.value)) {
        refuse_unreachable(self, value,
                           "a 'rest' field takes the whole line; use 'text' or 'word' instead");
    }
    bool self_ending =
        written == AS_QUOTED || written == AS_NAMED || written == AS_TOKEN || written == AS_TIME;
    const step *following = value->next;
    if (!self_ending && following && following->kind == STEP_VALUE &&
        following->type->kind <= TYPE_FLOAT) {
        refuse_unreachable(self, value,
                           "the field before it takes all the digits; put a literal between them");
    }
    if (written == AS_WORD || written == AS_STRING) value->text = stop_bytes(self, value, next);
    value->or_end = (written == AS_STRING || written == AS_TEXT) && next.line_end &&
                    self->encoding == ENCODING_LINES;
    if (written != AS_TEXT) return;
    if (next.value || next.several || (next.literal && next.line_end)) {
        const char *name = value->field->name;
        refuse(
            self->run, value->at,
            arena_text(
                self->run,
                "one literal must follow it, or else the end of the line; for either, write two branches: (%s:text \" <\" ... | %s:rest)",
                name, name),
            "it is not clear where the text '%s' ends", name);
    }
    value->text = next.literal ? next.literal : "";
}

static bool same_spacer(const step *a, const step *b) {
    if (!a || !b || a->kind != b->kind) return false;
    return a->kind == STEP_BLANKS || (a->kind == STEP_LITERAL && !strcmp(a->text, b->text));
}

/* A list without a count gives nothing back, so a like field after it is never reached. */
static void check_open_list(const grammar *self, const step *repeat) {
    const step *spacer = repeat->between ? repeat->between : repeat->body;
    const step *value = repeat->between ? repeat->body : repeat->body->next;
    if (is_counted(repeat) || !value || value->kind != STEP_VALUE || value->next) return;
    const step *next = repeat->next;
    if (!same_spacer(spacer, next) || !next->next || next->next->kind != STEP_VALUE) return;
    const type *item_type = value->type, *lost = next->next->type;
    bool takes_any = item_type->notation == AS_WORD || item_type->notation == AS_STRING;
    if (takes_any || item_type == lost ||
        (item_type->kind == TYPE_INTEGER && lost->kind == TYPE_INTEGER &&
         item_type->notation == lost->notation)) {
        refuse_unreachable(
            self, repeat,
            "the list before it takes this field too; give the list a count or another separator");
    }
}

static void bound_pairs(grammar *self, step *pairs) {
    follower after = merged(literal_follower(self->separator), (follower){.line_end = true});
    /* Where a value cannot be quoted, a bare assignment sign in one is a mistake. */
    follower after_string = after;
    if (!*self->quote) set_add(&after_string.bytes, *self->assign);
    EACH(step, key, pairs->body) {
        bool plain = key->body->kind == STEP_VALUE && key->body->type->notation == AS_STRING;
        find_boundaries(self, key->body, plain ? after_string : after);
    }
}

void find_boundaries(grammar *self, step *steps, follower after) {
    EACH(step, each, steps) {
        if (each->kind == STEP_PAIRS) bound_pairs(self, each);
        if (each->kind != STEP_VALUE && each->kind != STEP_CHOICE && each->kind != STEP_REPEAT)
            continue;
        follower next = first_of(each->next, after);
        if (each->kind == STEP_CHOICE) {
            EACH(step, branch, each->body) find_boundaries(self, branch->body, next);
        } else if (each->kind == STEP_REPEAT) {
            check_open_list(self, each);
            find_boundaries(self, each->body,
                            merged(next, first_of(each->between, first_of(each->body, next))));
        } else if (each->body) {
            find_boundaries(self, each->body, next);
        } else {
            bound_value(self, each, next);
        }
    }
}

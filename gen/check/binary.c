/* Puts a plain binary format together: its headers, the frame around each record, and what picks
 * the record. */
#include "patterns.h"

#include "gen/condition/condition.h"

/* ---- The frame ---- */

static void find_tag(grammar *self, file_kind *kind) {
    EACH(field, each, self->common) {
        if (!each->is_tag || !is_shared_in(kind, each)) continue;
        if (kind->tag || each->trailing || !steps_always_read(kind->frame, each) ||
            each->type->spelled_by ||
            (each->type->kind != TYPE_INTEGER && each->type->kind != TYPE_ENUM)) {
            refuse(self->run, each->at, "as in: frame kind:u32 tag FIELDS;",
                   "a frame has one tag before FIELDS, an integer or an enum");
        }
        kind->tag = each;
    }
}

/* Frames share the fields of one name, as branches do. */
static void lower_frame(grammar *self, file_kind *kind) {
    const item *items = kind->framing ? kind->framing->items : &(item){.kind = ITEM_FIELDS};
    const item *own = items;
    while (own && own->kind != ITEM_FIELDS) own = own->next;
    if (!own)
        refuse(self->run, kind->framing->at, "as in: frame kind:u32 tag FIELDS;",
               "'frame' needs FIELDS");
    EACH(field, each, self->common) each->taken = false;
    lowering state = {self, &self->common, "", .steps = &kind->frame};
    lower_items(&state, items, own);
    step *body = add_step(self, &kind->frame, (step){.kind = STEP_FIELDS, own->at});
    kind->own_fields = body;
    if (own->condition) resolve_count(&state, body, own->condition);
    if (body->count_field) {
        body->count_field->is_length = true;
        body->count_field->count_offset = body->count_offset;
        if (body->count_field->hidden && body->count_field->optional)
            make_variable(self, body->count_field);
    }
    lower_items(&state, own->next, NULL);
    if (body->next && !own->condition)
        refuse(self->run, body->next->at, "as in FIELDS[length]",
               "FIELDS needs its size if anything follows it");
    check_binary_steps(self, kind->frame, false);
    EACH(field, each, self->common) each->trailing |= steps_mention(body->next, each);
    find_tag(self, kind);
}

/* ---- Records ---- */

static void find_tag_number(const grammar *self, record *tagged, const word *written) {
    const type *held = tagged->file->tag->type;
    EACH(word, value, held->values) {
        tagged->tag = value->number;
        if (!strcmp(value->text, written->text)) return;
    }
    tagged->tag = written->number;
    tagged->takes_other_tags = !strcmp(written->text, "else");
    if (tagged->takes_other_tags || (!tg_is_letter(*written->text) && held->notation != AS_NAMED &&
                                     written->number >= held->min && written->number <= held->max))
        return;
    refuse(self->run, written->at, "write a number that fits, a value of the tag's enum, or 'else'",
           "'%s' is no value of the tag", written->text);
}

/* Of the records with one tag, all but the last have an `if`. */
static void assign_tag(const grammar *self, record *tagged) {
    const declaration *written = tagged->declared;
    bool needs_one = tagged->file->tag && !self->declared_by;
    if (!written->target == needs_one) {
        refuse(
            self->run, written->name->at,
            "with 'frame kind:u32 tag FIELDS;' write 'record Name when 5', unless the file declares its tags",
            needs_one ? "the record needs its tag" : "the record can have no tag");
    }
    if (needs_one) find_tag_number(self, tagged, written->target);
    for (const record *earlier = self->records; earlier != tagged && !self->declared_by;
         earlier = earlier->next) {
        if (!has_same_tag(earlier, tagged) || earlier->guard) continue;
        refuse_again(self->run, written->name->at, earlier->declared->name->at,
                     needs_one ? "give each its own tag" : "as in: frame kind:u32 tag FIELDS;",
                     "nothing tells the records '%s' and '%s' apart", earlier->name, tagged->name);
    }
}

static const formula *lower_byte_order(grammar *self, field *known) {
    const declaration *written = self->byte_order;
    bool names_big = written && !strcmp(written->words->text, "big");
    formula *order = NEW(self->run, formula);
    *order = (formula){names_big ? "true" : "false", "", .needs = ""};
    if (!written || !written->condition) return order;
    const formula *test = lower_formula(self, written->condition, FOR_TEST, known, NULL);
    order->code = arena_text(self->run, "%s(%s%s%s)", names_big ? "" : "!", test->guard,
                             *test->guard ? " && " : "", test->code);
    return order;
}

/* A value that decides the byte order does so for the rest of its own record too. */
static void follow_byte_order(grammar *self, step *steps) {
    const condition *test = self->byte_order ? self->byte_order->condition : NULL;
    field *known = NULL;
    EACH(step, each, test ? steps : NULL) {
        if (each->kind != STEP_VALUE || !each->field->sets) continue;
        field *copy = memcpy(NEW(self->run, field), each->field, sizeof *copy);
        copy->name = copy->linked->name;
        copy->next = known;
        known = copy;
        EACH(expression, node, test->nodes) {
            if (node->kind == OP_NAME && !strcmp(node->text, copy->name))
                each->is_big = lower_byte_order(self, known);
        }
    }
}

static void lower_binary_record(grammar *self, record *lowered) {
    const declaration *written = lowered->declared;
    if (written->keyword || written->words || written->continues) {
        refuse(self->run, written->name->at, "write: record Name when 5 { ... }",
               "a binary record has no keyword");
    }
    field *common = self->common;
    if (lowered->is_header) self->common = NULL;
    lowering state = {self, &lowered->fields, "", .steps = &lowered->steps, .file = lowered->file};
    if (written->guard) lowered->guard = formula_here(&state, written->guard, FOR_TEST);
    if (self->declared_by && !lowered->is_header) {
        lower_declared_record(&state, lowered);
    } else {
        lower_items(&state, written->items, NULL);
    }
    self->common = common;
    check_own_names(self, lowered);
    const file_kind *kind = lowered->file;
    lowered->runs_to_end = check_binary_steps(self, lowered->steps,
                                              !lowered->is_header && is_counted(kind->own_fields));
    follow_byte_order(self, lowered->steps);
    size_t frame_size =
        lowered->is_header ? 0 : least_size(kind->frame) + kind->own_fields->fixed_count;
    if (!frame_size && !least_size(lowered->steps))
        refuse(self->run, written->name->at, "give it a field of a fixed size",
               "the record can be empty");
    if (!lowered->is_header) assign_tag(self, lowered);
}

/* ---- Chunks ---- */

static void lower_mark(grammar *self, end_mark *mark) {
    condition *written = mark->bytes ? mark->setting->guard : NULL;
    if (!written) return;
    mark->check = lower_formula(self, written, FOR_TEST, NULL, NULL);
    place keyword = mark->setting->target->at;
    size_t start = keyword.end + strspn(keyword.file->text + keyword.end, " \t\r\n");
    mark->check_text = arena_copy(self->run, keyword.file->text + start, written->end - start);
}

/* A chunk's head is no record, so its fields are variables, as those of a spelled type are. */
static void lower_chunk(grammar *self, file_kind *kind) {
    const word *padding = kind->padding.bytes;
    if (padding && !kind->chunking && !kind->end.bytes)
        refuse(self->run, padding->at, "add 'chunk' or 'end'", "there is nothing to pad");
    lower_mark(self, &kind->padding);
    lower_mark(self, &kind->end);
    if (!kind->chunking) return;
    kind->chunk_size = lower_formula(self, kind->chunking->condition, FOR_COUNT, NULL, NULL);
    lowering state = {
        self,          &kind->chunk_fields, "", .steps = &kind->chunk_head, .in_struct = true,
        .spells = true};
    lower_items(&state, kind->chunking->items, NULL);
    EACH(const field, each, kind->chunk_fields) {
        if (each->carried != each->once || each->kept_per ||
            (each->point && !each->point->looks_up) || each->rate ||
            (!each->variable && !each->hidden))
            refuse(
                self->run, each->at, "it is not delivered",
                "a chunk's head has single values, which it may set, or clear with 'carried once'");
    }
    check_binary_steps(self, kind->chunk_head, false);
    follow_byte_order(self, kind->chunk_head);
}

/* ---- What may be decoded side by side ---- */

static bool has_name(const char *code, const char *name) {
    for (const char *at = code; (at = strstr(at, name)); at++) {
        if (!tg_is_word(at[strlen(name)])) return true;
    }
    return false;
}

static bool formula_reads(const grammar *self, const formula *used, const field *value) {
    const char *code = used ? arena_text(self->run, "%s %s", used->guard, used->code) : "";
    return has_name(code, arena_text(self->run, "context->%s", value->c_name)) ||
           has_name(code, arena_text(self->run, "context->has.%s", value->c_name));
}

static bool steps_read(const grammar *self, const step *steps, const field *value) {
    EACH(const step, each, steps) {
        if (formula_reads(self, each->count, value) || formula_reads(self, each->when, value) ||
            formula_reads(self, each->source, value) || steps_read(self, each->body, value))
            return true;
    }
    return false;
}

static bool is_used(const field *fields, const field *own) {
    EACH(const field, each, fields) {
        const point_use *use = each->point;
        if (use && (use->group == own || use->key == own || use->otherwise == own)) return true;
    }
    return own->is_in_formula || own->counted_repeats;
}

/* Whether the head sets or clears the value in any case, and does not look at the old one. */
static bool head_renews(const grammar *self, const file_kind *kind, const field *value) {
    bool renews = false;
    EACH(const field, each, kind->chunk_fields) {
        if (each->linked != value) continue;
        if (each->once && is_used(kind->chunk_fields, each)) return false;
        renews |= each->once || !each->optional;
    }
    return renews && !steps_read(self, kind->chunk_head, value) &&
           !formula_reads(self, self->is_big, value);
}

static bool leave_nothing(const grammar *self, const file_kind *kind, const field *fields) {
    EACH(const field, each, fields) {
        if (each->common && !is_shared_in(kind, each)) continue;
        if (each->kept_per || (each->point && !each->point->looks_up) ||
            ((each->sets || each->once) && !head_renews(self, kind, each->linked)))
            return false;
    }
    return true;
}

/* Then the heads alone give each chunk its context, and they lie at even distances. */
static bool chunks_stand_alone(const grammar *self, const file_kind *kind) {
    bool stand_alone = kind->chunking && leave_nothing(self, kind, self->common);
    EACH(const record, each, self->records) {
        if (each->file == kind && !each->is_header)
            stand_alone &= leave_nothing(self, kind, each->fields);
    }
    EACH(const field, each, kind->chunk_fields)
        stand_alone &= !each->linked || !formula_reads(self, kind->chunk_size, each->linked);
    return stand_alone;
}

/* Whether one of the fields sets a value from its old one. */
static bool accumulates(const grammar *self, const field *fields, const step *steps) {
    EACH(const field, each, fields) {
        if (each->sets && steps_read(self, steps, each->linked)) return true;
    }
    return false;
}

/* ---- Headers ---- */

static void check_headers(grammar *self) {
    const record *before = NULL;
    EACH(record, each, self->records) {
        if (each->is_header && ((before && !before->is_header) || each->file->index))
            refuse(self->run, each->declared->at, "the headers come in the order of the file",
                   "a header stands above the records");
        const record *next = each->next;
        if (each->declared->repeats && !(next && next->is_header && !next->declared->repeats &&
                                         next->steps->kind == STEP_LITERAL)) {
            refuse(self->run, each->declared->name->at,
                   "put a header after it that begins with a literal",
                   "it is not clear where the repeats of '%s' end", each->name);
        }
        self->header_count += each->is_header;
        before = each;
    }
    /* A header has no frame, and another kind of file has another. */
    EACH(field, each, self->common) {
        if (!each->hidden) each->optional |= self->header_count > 0 || self->files->next;
    }
}

void lower_binary(grammar *self) {
    self->is_big = lower_byte_order(self, NULL);
    EACH(file_kind, each, self->files) {
        lower_frame(self, each);
        lower_chunk(self, each);
        self->accumulates |= accumulates(self, self->common, each->frame);
    }
    EACH(record, each, self->records) {
        lower_binary_record(self, each);
        self->accumulates |= !each->is_header && accumulates(self, each->fields, each->steps);
    }
    EACH(file_kind, each, self->files) each->chunks_stand_alone = chunks_stand_alone(self, each);
    check_headers(self);
    if (self->header_count == self->record_count)
        refuse(self->run, self->declarations->at, "add one, such as: record Sample { time:u64 }",
               "the grammar has only headers");
    if (self->declared_by) find_declarer(self);
}

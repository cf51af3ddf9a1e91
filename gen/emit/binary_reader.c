/* Emits the reading of a plain binary format's steps: straight code that never goes back. */
#include "reader.h"

/* Returns the step after the run that it has checked. */
static const step *check_run(step_reader *self, const holder *within, const step *first,
                             const step *end) {
    if (!fixed_size(first)) return first->next;
    const char *extents = "";
    size_t total = 0;
    for (; first != end && fixed_size(first); first = first->next) {
        total += fixed_size(first);
        extents = arena_text(self->run, "%s, {%s, %zu}", extents, label_of(self, within, first),
                             fixed_size(first));
    }
    put_line(&self->body, "TG_NEED(%zu%s)", total, extents);
    return first;
}

static void read_binary_struct(step_reader *self, holder *within, const step *value) {
    holder inner = {"self->", arena_text(self->run, "%s%s.", within->name_path, value->field->name),
                    value->type->fields, .locals = NULL};
    put_line(&self->body, "{");
    if (value->type->result)
        inner.label = quoted_name_of(self, within, value);
    else
        put_line(&self->body, "%s *inner = &%s, *self = inner;", value->type->c_type,
                 place_of(self, within, value->field));
    if (value->field->is_big) put_line(&self->body, "const bool big = %s;", value->field->is_big);
    read_binary_steps(self, &inner, value->body, NULL);
    if (value->type->result) take_result(self, within, value);
    put_line(&self->body, "}");
}

static const char *branch_test(generation *run, const step *branch) {
    const step *first = branch->body;
    if (branch->when) return branch->when->code;
    if (!first || first->kind != STEP_LITERAL) return "at < end";
    return arena_text(run, "tg_may_begin(at, end, %s)", c_literal(run, first->text, first->size));
}

static void read_binary_choice(step_reader *self, holder *within, const step *choice) {
    if (choice->body->when) require_known(self, choice->body->when, label_of(self, within, choice));
    EACH(const step, branch, choice->body) {
        if (branch->next) {
            put_line(&self->body, "%sif (%s) {", branch == choice->body ? "" : "} else ",
                     branch_test(self->run, branch));
        } else {
            put_line(&self->body, "} else {");
        }
        clear_others(self, within, within->fields, choice, branch);
        clear_others(self, within, within->common, choice, branch);
        read_binary_steps(self, within, branch->body, NULL);
    }
    put_line(&self->body, "}");
}

static void read_array(step_reader *self, holder *within, const step *repeat) {
    const field *list = repeat->body->field;
    size_t size = stored_size(repeat->body->type);
    const char *count = read_binary_count(self, within, repeat, size);
    if (repeat->at_least_one)
        put_line(&self->body, "TG_NEED(%zu, {%s, %zu})", size, label_of(self, within, repeat),
                 size);
    if (!list->hidden) {
        const char *target = member_of(self, within, list, "");
        put_line(&self->body, "%s.items = tg_binary_array(scan, at, %s, %zu, %s), %s.count = %s;",
                 target, count, size, order_of(repeat->body), target, count);
        put_line(&self->body, "if (TG_UNLIKELY(!%s.items)) return NULL;", target);
        mark_present(self, within, list);
    }
    const char *start = open_mark(self, 0);
    put_line(&self->body, "at += %s * %zu;", count, size);
    close_mark(self, within, repeat->body, start);
}

static void read_binary_list(step_reader *self, holder *within, const step *repeat) {
    const step *first = repeat->body;
    const char *index = declare_local(self, "size_t", "index", "0"), *goes_on = "at < end";
    if (is_counted(repeat)) {
        goes_on = arena_text(self->run, "%s < %s", index,
                             read_binary_count(self, within, repeat, least_size(first)));
    } else if (repeat->next) {
        goes_on = arena_text(self->run, "tg_may_begin(at, end, %s)",
                             c_literal(self->run, first->text, first->size));
    }
    each_list(self, within, repeat, index, begin_list);
    put_line(&self->body, "for (%s = 0; %s%s; %s++) {", index,
             repeat->at_least_one ? arena_text(self->run, "!%s || ", index) : "", goes_on, index);
    put_line(&self->body, "TG_LIMIT_LISTS(%s)", label_of(self, within, repeat));
    each_list(self, within, repeat, index, make_room);
    read_binary_steps(self, within, first, NULL);
    put_line(&self->body, "}");
    each_list(self, within, repeat, index, keep_list);
}

static void drop_if_absent(step_reader *self, holder *within, const field *read) {
    put_line(&self->body, "if ((tg_wide)%s%s == %s) {", place_of(self, within, read),
             unwrap(read->type), c_integer(self->run, read->absent_as->number));
    mark_absent(self, within, read);
    put_line(&self->body, "}");
}

void read_binary_steps(step_reader *self, holder *within, const step *steps, const step *end) {
    for (const step *each = steps, *unchecked = steps; each != end; each = each->next) {
        if (each == unchecked) unchecked = check_run(self, within, each, end);
        if (each->kind == STEP_LITERAL) {
            read_binary_literal(self, each);
        } else if (each->kind == STEP_CHOICE) {
            read_binary_choice(self, within, each);
        } else if (each->kind == STEP_REPEAT) {
            (is_plain_array(each) ? read_array : read_binary_list)(self, within, each);
        } else if (each->kind == STEP_COMPUTED) {
            read_computed(self, within, each);
        } else {
            const char *start = open_mark(self, 0);
            (each->body ? read_binary_struct : read_binary_value)(self, within, each);
            close_mark(self, within, each, start);
            if (!each->field->type->element && !each->type->result && !each->width)
                mark_present(self, within, each->field);
            if (each->field->absent_as) drop_if_absent(self, within, each->field);
            if (each->is_big) put_line(&self->body, "big = %s;", each->is_big->code);
        }
    }
}

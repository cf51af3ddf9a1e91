/* The variables and labels of a reader that is being emitted. */
#include "reader.h"

const char *declare_local(step_reader *self, const char *c_type, const char *name,
                          const char *start) {
    name = arena_text(self->run, "%s_%u", name, ++self->count);
    put_line(&self->variables, "%s%s%s = %s;", c_type, c_type[strlen(c_type) - 1] == '*' ? "" : " ",
             name, start);
    return name;
}

local *local_of(step_reader *self, holder *within, const field *kept) {
    EACH(local, each, within->locals) {
        if (each->field == kept) return each;
    }
    const type *single = single_type(kept);
    local *added = NEW(self->run, local);
    *added = (local){within->locals, kept, .room = NULL};
    if (kept->hidden) {
        added->name = declare_local(self, single->c_type, "hidden", "{0}");
    } else {
        added->name =
            declare_local(self, arena_text(self->run, "%s *", single->c_type), "items", "NULL");
        added->room = declare_local(self, "size_t", "room", "0");
    }
    return within->locals = added;
}

const char *member_of(const step_reader *self, const holder *within, const field *kept,
                      const char *infix) {
    if (kept->variable) return own_value(self->run, kept, infix);
    return arena_text(self->run, "%s%s%s", kept->common ? "record->" : within->path, infix,
                      kept->c_name);
}

const char *place_of(step_reader *self, holder *within, const field *kept) {
    if (kept->variable || (!kept->hidden && !kept->type->element))
        return member_of(self, within, kept, "");
    const local *found = local_of(self, within, kept);
    return kept->hidden ? found->name : arena_text(self->run, "%s[%s]", found->name, found->index);
}

const char *quoted_name_of(const step_reader *self, const holder *within, const step *value) {
    if (!value || value->kind != STEP_VALUE || !strcmp(value->field->name, "_")) return "NULL";
    return within->label ? within->label
                         : arena_text(self->run, "\"%s%s\"", within->name_path, value->field->name);
}

bool is_flagged(const field *kept) {
    return kept->variable || (kept->optional && !kept->hidden);
}

void mark_present(step_reader *self, const holder *within, const field *kept) {
    if (is_flagged(kept))
        put_line(&self->body, "%s = true;", member_of(self, within, kept, "has."));
}

void mark_absent(step_reader *self, holder *within, const field *kept) {
    const char *target =
        kept->hidden ? place_of(self, within, kept) : member_of(self, within, kept, "");
    put_line(&self->body, "TG_CLEAR(%s);", target);
    if (is_flagged(kept))
        put_line(&self->body, "%s = false;", member_of(self, within, kept, "has."));
}

void attempt_read(step_reader *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    put_line(&self->body, "if (!(at = %s)) %s", arena_vtext(self->run, format, values), self->fail);
    va_end(values);
}

unsigned new_retry(step_reader *self) {
    unsigned number = ++self->count;
    put_line(&self->retries, "case %u: goto retry_%u;", number, number);
    return number;
}

void fail_to(step_reader *self, unsigned retry) {
    put_line(&self->body, "retry = %u;", retry);
    self->fail = arena_text(self->run, "goto retry_%u;", retry);
}

void clear_others(step_reader *self, holder *within, const field *fields, const step *choice,
                  const step *branch) {
    EACH(const field, each, fields) {
        if (steps_mention(choice->body, each) && !steps_mention(branch->body, each))
            mark_absent(self, within, each);
    }
}

void begin_list(step_reader *self, holder *within, const field *list, const char *count) {
    local *items = local_of(self, within, list);
    items->index = count;
    put_line(&self->body, "if (!TG_LIST_BEGIN(%s, %s)) return NULL;", items->name, items->room);
}

void make_room(step_reader *self, holder *within, const field *list, const char *count) {
    const local *items = local_of(self, within, list);
    put_line(&self->body, "if (!TG_LIST_ROOM(%s, %s, %s)) return NULL;", items->name, count,
             items->room);
}

void keep_list(step_reader *self, holder *within, const field *list, const char *count) {
    const char *target = member_of(self, within, list, "");
    put_line(&self->body, "%s.items = %s, %s.count = %s;", target,
             local_of(self, within, list)->name, target, count);
    mark_present(self, within, list);
}

void each_list(step_reader *self, holder *within, const step *repeat, const char *count,
               list_action *act) {
    const field *const groups[] = {within->fields, within->common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (!each->hidden && steps_mention(repeat->body, each)) act(self, within, each, count);
        }
    }
}

const char *count_code(step_reader *self, holder *within, const step *counted) {
    if (counted->fixed_count) return c_integer(self->run, counted->fixed_count);
    if (!counted->count_field) return counted->count ? counted->count->code : NULL;
    const char *value =
        arena_text(self->run, "(tg_wide)%s%s", place_of(self, within, counted->count_field),
                   unwrap(counted->count_field->type));
    return counted->count_offset ? arena_text(self->run, "(%s + %s)", value,
                                              c_integer(self->run, counted->count_offset))
                                 : value;
}

void finish_reader(printer *out, const step_reader *self) {
    put_text(out, self->variables.size ? self->variables.text : "");
    put_text(out, self->body.size ? self->body.text : "");
}

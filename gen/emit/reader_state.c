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
    return arena_text(self->run, "%s%s%s", kept->common ? "record->" : within->path, infix,
                      kept->c_name);
}

const char *place_of(step_reader *self, holder *within, const field *kept) {
    if (!kept->hidden && !kept->type->element) return member_of(self, within, kept, "");
    const local *found = local_of(self, within, kept);
    return kept->hidden ? found->name : arena_text(self->run, "%s[%s]", found->name, found->index);
}

const char *quoted_name_of(const step_reader *self, const holder *within, const step *value) {
    if (!value || value->kind != STEP_VALUE || !strcmp(value->field->name, "_")) return "NULL";
    return arena_text(self->run, "\"%s%s\"", within->name_path, value->field->name);
}

void mark_present(step_reader *self, const holder *within, const field *kept) {
    if (kept->optional && !kept->hidden)
        put_line(&self->body, "%s = true;", member_of(self, within, kept, "has."));
}

void mark_absent(step_reader *self, holder *within, const field *kept) {
    const char *target =
        kept->hidden ? place_of(self, within, kept) : member_of(self, within, kept, "");
    put_line(&self->body, "TG_CLEAR(%s);", target);
    if (kept->optional && !kept->hidden)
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

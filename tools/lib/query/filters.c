#include "filters.h"

/* An option's value is short, so its hint goes on the message's line. */
static void fail_on_one_line(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_diagnostic joined = *diagnostic;
    if (joined.hint) joined.message = format_text("%s; %s", joined.message, joined.hint);
    joined.hint = NULL;
    job_fail_with(&joined);
}

static const grammar_file *as_file(generation *run, const char *option, const char *text) {
    grammar_file *file = NEW(run, grammar_file);
    *file = (grammar_file){.name = option, text, strlen(text)};
    return file;
}

static void add_names(generation *run, filter_names *names, const char *option, const char *list) {
    const grammar_file *file = as_file(run, option, list);
    for (size_t at = 0;; at++) {
        at += strspn(list + at, " ");
        size_t size = strcspn(list + at, ", ");
        place name = {file, at, at + size};
        if (!size) refuse(run, name, NULL, "expected a name");
        ARRAY_PUSH(*names, (filter_name){copy_text(list + at, size), name, false});
        at = name.end + strspn(list + name.end, " ");
        if (!list[at]) return;
        if (list[at] != ',') refuse(run, (place){file, at, at}, NULL, "expected ','");
    }
}

void filters_parse(filters *self, const filter_options *given) {
    generation *run = self->run = allocate(1, sizeof *run);
    self->offers_origin = given->offers_origin;
    run->on_error = fail_on_one_line;
    run->allocator = runtime_allocator();
    for (size_t i = 0; i < given->records.count; i++)
        add_names(run, &self->records, "--record", given->records.items[i]);
    for (size_t i = 0; i < given->conditions.count; i++) {
        const grammar_file *text = as_file(run, "--where", given->conditions.items[i]);
        ARRAY_PUSH(self->conditions, parse_condition(run, text, 0, false));
    }
    for (size_t i = 0; i < given->fields.count; i++)
        add_names(run, &self->fields, "--fields", given->fields.items[i]);
}

bool filters_are_given(const filters *self) {
    return self->records.count || self->fields.count || self->conditions.count;
}

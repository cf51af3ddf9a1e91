#include "filters.h"

#include "tools/lib/context/job.h"

void refuse_filter(const char *option, const char *text, const filter_problem *problem) {
    const char *line = text;
    uint64_t number = 1;
    for (const char *end; (end = memchr(line, '\n', (size_t)(problem->at - line))); line = end + 1)
        number++;
    size_t caret = (size_t)(problem->at - line);
    job_fail_with(&(tg_diagnostic){.file = option,
                                   .line = number,
                                   .column = caret + 1,
                                   .message = problem->message,
                                   .source = {line, strcspn(line, "\n")},
                                   .caret = caret});
}

static void add_names(filter_names *self, const char *option, const char *list) {
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ", ");
        const char *end = at + size + strspn(at + size, " ");
        if (!size) refuse_filter(option, list, &(filter_problem){"expected a name", at});
        if (*end && *end != ',')
            refuse_filter(option, list, &(filter_problem){"expected ','", end});
        ARRAY_PUSH(*self, (filter_name){copy_text(at, size), list, at, false});
        at = end;
        if (!*at) return;
    }
}

static void add_condition(filters *self, const char *text) {
    where parsed;
    if (!where_parse(&parsed, text)) refuse_filter("--where", text, &parsed.problem);
    ARRAY_PUSH(self->conditions, parsed);
}

void filters_parse(filters *self, const filter_options *given) {
    for (size_t i = 0; i < given->records.count; i++)
        add_names(&self->records, "--record", given->records.items[i]);
    for (size_t i = 0; i < given->conditions.count; i++)
        add_condition(self, given->conditions.items[i]);
    for (size_t i = 0; i < given->fields.count; i++)
        add_names(&self->fields, "--fields", given->fields.items[i]);
}

bool filters_are_given(const filters *self) {
    return self->records.count || self->fields.count || self->conditions.count;
}

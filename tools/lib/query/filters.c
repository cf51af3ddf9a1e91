#include "filters.h"

#include "tools/lib/context/report.h"

void refuse_filter(const char *option, const char *text, const filter_problem *problem) {
    const char *line = text;
    uint64_t number = 1;
    for (const char *end; (end = memchr(line, '\n', (size_t)(problem->at - line))); line = end + 1)
        number++;
    size_t caret = (size_t)(problem->at - line);
    fail_with(&(tg_diagnostic){.file = option,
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

void filters_parse(filters *self, const arguments *given) {
    for (size_t i = 0; i < given->options.count; i++) {
        const char *name = given->options.items[i].spec->name,
                   *value = given->options.items[i].value;
        if (!strcmp(name, "record")) add_names(&self->records, "--record", value);
        if (!strcmp(name, "fields")) add_names(&self->fields, "--fields", value);
        if (!strcmp(name, "where")) add_condition(self, value);
    }
}

bool filters_are_given(const filters *self) {
    return self->records.count || self->fields.count || self->conditions.count;
}

static void free_names(filter_names *self) {
    for (size_t i = 0; i < self->count; i++) free(self->items[i].name);
    free(self->items);
}

void filters_free(filters *self) {
    free_names(&self->records);
    free_names(&self->fields);
    for (size_t i = 0; i < self->conditions.count; i++) where_free(&self->conditions.items[i]);
    free(self->conditions.items);
}

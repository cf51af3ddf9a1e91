/* A query from cali-query's flags. */
#include "calql.h"
#include "tools/lib/job/files.h"

enum { LONGEST_QUERY = 1 << 20 };

static void add_filter_item(calql_reader *reader, const char *item, const char *end) {
    cali_condition condition = {.negated = *item == '-'};
    const char *name = item + condition.negated, *sign = name + strcspn(name, ",<>=");
    if (sign == name) calql_refuse(reader, name, NULL, "expected an attribute's name");
    condition.name = copy_text(name, (size_t)(sign - name));
    if (sign < end) {
        /* cali-query takes these two, and then ignores the comparison. */
        if (*sign != '=') {
            calql_refuse(reader, sign, "use a query, as in -q 'WHERE count > 10'",
                         "--select compares only with '='");
        }
        if (sign + 1 == end) calql_refuse(reader, end, NULL, "expected a value");
        condition.comparison = CALI_EQUAL;
        condition.value = copy_text(sign + 1, (size_t)(end - sign - 1));
    }
    reader->query->filter |= calql_add_condition(reader, condition, item);
}

/* "a,-b,c=x,-d=y" */
static void add_filter(cali_query *self, const char *text) {
    calql_reader reader = {self, string_of(text), .name = "--select"};
    for (const char *item = text, *end; *item; item = end + (*end == ',')) {
        end = strchrnul(item, ',');
        add_filter_item(&reader, item, end);
    }
}

cali_words cali_split(const char *list) {
    cali_words words = {0};
    for (const char *item = list, *end; item && *item; item = end + (*end == ',')) {
        end = strchrnul(item, ',');
        ARRAY_PUSH(words, copy_text(item, (size_t)(end - item)));
    }
    return words;
}

/* These flags add to a query's aggregates, but set its GROUP BY aside unless they add to that too.
 */
static void add_aggregates(cali_query *self, const char *aggregates, const char *keys) {
    if (!*aggregates) self->aggregates.count = 0;
    cali_query_parse(self, string_of(*aggregates ? aggregates : "count"), "--aggregate", true);
    bool has_none = keys && !strcmp(keys, "none");
    if (keys ? self->groups_by_path : self->has_keys) {
        job_report_at(TG_WARNING, NULL, 0,
                      "--aggregate sets GROUP BY%s aside; put the aggregates in the query",
                      keys ? " path" : "");
    }
    self->has_keys = keys;
    if (!keys || has_none) self->keys.count = 0;
    if (keys) self->groups_by_path = false;
    cali_words names = cali_split(has_none ? NULL : keys);
    for (size_t i = 0; i < names.count; i++) calql_add_key(self, names.items[i]);
}

static void add_option(cali_query *self, const char *name, const char *value) {
    if (value) ARRAY_PUSH(self->options, (cali_option){name, value});
}

void cali_query_read(cali_query *self, const cali_flags *given) {
    self->ignores_where = given->filter;
    if (given->query) {
        cali_query_parse(self, string_of(given->query), "--query", false);
    } else if (given->query_file) {
        job_protect(given->query_file);
        tg_string text = read_small_file(given->query_file, LONGEST_QUERY, "a query");
        cali_query_parse(self, text, given->query_file, false);
    }
    if (given->filter) add_filter(self, given->filter);
    if (given->aggregates) add_aggregates(self, given->aggregates, given->keys);
    if (given->keys && !given->aggregates)
        job_report_at(TG_WARNING, NULL, 0, "--aggregate-key has no effect without --aggregate");

    cali_words names = cali_split(given->attributes);
    if (given->attributes) {
        self->has_selection = true;
        self->has_star = false;
    }
    for (size_t i = 0; i < names.count; i++) ARRAY_PUSH(self->selected, names.items[i]);
    names = cali_split(given->order);
    for (size_t i = 0; i < names.count; i++)
        ARRAY_PUSH(self->orders, (cali_order){names.items[i], false});

    if (!given->format) return;
    self->format = cali_function_named(cali_formats, given->format);
    add_option(self, "format", given->pattern);
    add_option(self, "title", given->title);
    add_option(self, "path-attributes", given->path_attributes);
}

const char *cali_query_option(const cali_query *self, const char *name) {
    for (size_t i = self->options.count; i--;) {
        if (!strcmp(self->options.items[i].name, name)) return self->options.items[i].value;
    }
    return NULL;
}

#include "query.h"

#include <stdio.h>

bool cali_query_refuse(cali_query *self, tg_string text, const char *at, const char *hint,
                       const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(self->message, sizeof self->message, format, values);
    va_end(values);
    const char *start = text.data, *end = text.data + text.size;
    uint64_t line = 1;
    for (const char *newline; (newline = memchr(start, '\n', (size_t)(end - start))); line++) {
        if (newline >= at) {
            end = newline - (newline > at && newline[-1] == '\r');
            break;
        }
        start = newline + 1;
    }
    size_t caret = (size_t)(at - start);
    self->error = (tg_diagnostic){.line = line,
                                  .column = caret + 1,
                                  .message = self->message,
                                  .hint = hint,
                                  .source = {start, (size_t)(end - start)},
                                  .caret = caret};
    return false;
}

bool cali_query_add_condition(cali_query *self, cali_condition condition, tg_string text,
                              const char *at) {
    if (self->conditions.count == CALI_MOST_CONDITIONS) {
        return cali_query_refuse(self, text, at, NULL, "there are more than %d conditions",
                                 CALI_MOST_CONDITIONS);
    }
    ARRAY_PUSH(self->conditions, condition);
    return true;
}

static bool add_filter_item(cali_query *self, tg_string text, const char *item, const char *end) {
    cali_condition condition = {.negated = *item == '-'};
    const char *name = item + condition.negated, *sign = name + strcspn(name, ",<>=");
    if (sign == name)
        return cali_query_refuse(self, text, name, NULL, "expected an attribute's name");
    condition.name = copy_text(name, (size_t)(sign - name));
    if (sign < end) {
        /* cali-query takes these two, and then ignores the comparison. */
        if (*sign != '=') {
            return cali_query_refuse(self, text, sign, "use a query, as in -q 'WHERE count > 10'",
                                     "--select compares only with '='");
        }
        if (sign + 1 == end) return cali_query_refuse(self, text, end, NULL, "expected a value");
        condition.comparison = CALI_EQUAL;
        condition.value = copy_text(sign + 1, (size_t)(end - sign - 1));
    }
    return cali_query_add_condition(self, condition, text, item);
}

bool cali_query_set_filter(cali_query *self, const char *text) {
    self->conditions.count = 0;
    for (const char *item = text, *end; *item; item = end + (*end == ',')) {
        end = strchrnul(item, ',');
        if (!add_filter_item(self, (tg_string){text, strlen(text)}, item, end)) {
            self->error.file = "--select";
            return false;
        }
    }
    return true;
}

void cali_query_add_selection(cali_query *self, const char *text) {
    self->has_selection = true;
    for (const char *item = text, *end; *item; item = end + (*end == ',')) {
        end = strchrnul(item, ',');
        const char *name = copy_text(item, (size_t)(end - item));
        ARRAY_PUSH(self->selected, name);
    }
}

/* What the clauses of CalQL add to a query, and what can be wrong with them. */
#include "calql.h"

#include "runtime/base/text.h"

void calql_refuse(const calql_reader *self, const char *at, const char *hint, const char *format,
                  ...) {
    tg_buffer message = new_buffer();
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&message, format, values);
    va_end(values);
    const char *start = self->text.data, *end = start + self->text.size;
    uint64_t line = 1;
    for (const char *newline; (newline = memchr(start, '\n', (size_t)(end - start))); line++) {
        if (newline >= at) {
            end = newline - (newline > at && newline[-1] == '\r');
            break;
        }
        start = newline + 1;
    }
    size_t caret = (size_t)(at - start);
    job_fail_with(&(tg_diagnostic){.file = self->name,
                                   .line = line,
                                   .column = caret + 1,
                                   .message = message.data,
                                   .hint = hint,
                                   .source = {start, (size_t)(end - start)},
                                   .caret = caret});
}

uint64_t calql_add_condition(calql_reader *self, cali_condition condition, const char *at) {
    if (self->query->conditions.count == CALI_MOST_CONDITIONS)
        calql_refuse(self, at, NULL, "there are more than %d conditions", CALI_MOST_CONDITIONS);
    ARRAY_PUSH(self->query->conditions, condition);
    return 1ULL << (self->query->conditions.count - 1);
}

bool cali_means_path(const char *name) {
    return !strcmp(name, "path") || !strcmp(name, "prop:nested");
}

void calql_select(cali_query *query, const char *name) {
    query->has_selection = true;
    query->selects_all = false;
    if (cali_means_path(name)) {
        query->path_place = query->selected.count + 1;
    } else {
        ARRAY_PUSH(query->selected, name);
    }
}

void calql_add_key(cali_query *query, const char *name) {
    query->has_keys = true;
    if (cali_means_path(name)) {
        query->groups_by_path = true;
    } else {
        ARRAY_PUSH(query->keys, name);
    }
}

/* ---- Calls ---- */

enum { MOST_CALLS = 256 };

static _Noreturn void refuse_name(const calql_reader *self, const char *at, const char *noun,
                                  const char *typed, const cali_words *names) {
    tg_suggestion near = {0};
    tg_buffer all = new_buffer();
    for (size_t i = 0; i < names->count; i++) {
        tg_suggest(&near, typed, strlen(typed), names->items[i]);
        tg_buffer_printf(&all, "%s%s", i ? ", " : "there are ", names->items[i]);
    }
    calql_refuse(self, at, near.best ? format_text("did you mean '%s'?", near.best) : all.data,
                 "unknown %s '%.80s'", noun, typed);
}

static double scale_of(const calql_reader *self, const calql_token *argument) {
    char *end;
    double scale = strtod(argument->word, &end);
    if (*end || !__builtin_isfinite(scale))
        calql_refuse(self, argument->start, NULL, "expected a number, found '%.80s'",
                     argument->word);
    return scale;
}

static cali_call take_call(calql_reader *self, const cali_function *table, const char *noun,
                           calql_token name) {
    cali_call call = {cali_function_named(table, name.word), .scale = 1};
    if (!call.function) {
        for (; table->name; table++) ARRAY_PUSH(call.arguments, table->name);
        refuse_name(self, name.start, noun, name.word, &call.arguments);
    }
    unsigned fewest = call.function->fewest, most = call.function->most;
    if (self->arguments.count < fewest || self->arguments.count > most) {
        calql_refuse(self, name.start, NULL, "%s takes %s%u argument%s, not %zu",
                     call.function->name, fewest < most ? format_text("%u to ", fewest) : "", most,
                     fewest < most ? "s" : plural(most), self->arguments.count);
    }
    if (self->query->lets.count + self->query->aggregates.count == MOST_CALLS)
        calql_refuse(self, name.start, NULL, "there are more than %d functions", MOST_CALLS);
    for (size_t i = 0; i < self->arguments.count; i++) {
        ARRAY_PUSH(call.arguments, self->arguments.items[i].word);
        if (i + 1 == call.function->scale_place)
            call.scale = scale_of(self, &self->arguments.items[i]);
    }
    return call;
}

const char *calql_add_aggregate(calql_reader *self, calql_token function) {
    cali_call call = take_call(self, cali_aggregates, "aggregate", function);
    const char *prefix = call.function->prefix, **names = call.arguments.items;
    switch (call.function->operation) {
    case CALI_COUNT:
    case CALI_SCALED_COUNT: call.result = prefix; break;
    case CALI_RATIO: call.result = format_text("%s%s/%s", prefix, names[0], names[1]); break;
    default: call.result = format_text("%s%s", prefix, names[0]);
    }
    ARRAY_EACH(const cali_call, other, self->query->aggregates) {
        if (strcmp(other->result, call.result) != 0 || other->scale == call.scale) continue;
        calql_refuse(self, function.start, "give one its own operand, as with LET b = first(a)",
                     "two different results would have the name '%.80s'", call.result);
    }
    ARRAY_PUSH(self->query->aggregates, call);
    return call.result;
}

void calql_add_let(calql_reader *self, calql_token name, calql_token function, uint64_t condition) {
    cali_call call = take_call(self, cali_operators, "operator", function);
    call.result = name.word;
    call.condition = condition;
    if (call.function->operation == CALI_TRUNCATE && call.scale == 0)
        calql_refuse(self, self->arguments.items[1].start, NULL, "expected a step that is not 0");
    for (size_t i = 0; i < self->query->lets.count; i++) {
        if (!strcmp(self->query->lets.items[i].result, name.word))
            calql_refuse(self, name.start, NULL, "'%.80s' is defined twice", name.word);
    }
    ARRAY_PUSH(self->query->lets, call);
}

/* An argument is `option=value`, a bare option, or the value of the option at its place. cali-query
 * unquotes a value once more. */
static cali_option take_option(const calql_reader *self, const cali_function *format,
                               size_t place) {
    const calql_token *argument = &self->arguments.items[place];
    const char *text = argument->word, *end = text + strlen(text);
    const char *sign = text + strspn(text, "abcdefghijklmnopqrstuvwxyz-_");
    char *name = copy_text(text, (size_t)(sign - text));
    cali_words names = {0};
    for (unsigned i = 0; i < format->most; i++) {
        ARRAY_PUSH(names, format->options[i]);
        if (strcmp(format->options[i], name) != 0) continue;
        if (!*sign) return (cali_option){name, "true"};
        if (*sign == '=') return (cali_option){name, calql_unquote(sign + 1, end)};
    }
    if (*sign == '=' || format->operation == CALI_JSON)
        refuse_name(self, argument->start, "option", *sign == '=' ? name : text, &names);
    return (cali_option){format->options[place], calql_unquote(text, end)};
}

void calql_set_format(calql_reader *self, calql_token function) {
    cali_query *query = self->query;
    query->format = take_call(self, cali_formats, "format", function).function;
    query->options.count = 0;
    for (size_t i = 0; i < self->arguments.count; i++) {
        cali_option option = take_option(self, query->format, i);
        const char *digits = option.value + (*option.value == '-');
        if (!strcmp(option.name, "column-width") &&
            (!*digits || digits[strspn(digits, "0123456789")])) {
            calql_refuse(self, self->arguments.items[i].start, NULL,
                         "expected a column width, found '%.80s'", option.value);
        }
        ARRAY_PUSH(query->options, option);
    }
}

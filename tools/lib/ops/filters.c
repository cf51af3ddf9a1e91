#include "filters.h"

#include "tools/lib/table/fields.h"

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

static size_t after_blanks(const char *list, size_t at) {
    return at + strspn(list + at, " ");
}

/* Its text is its name, but for what would need an escape in JSON. */
static void take_formula(generation *run, filter_name *item, size_t at) {
    const char *list = item->at.file->text;
    item->formula = parse_formula(run, item->at.file, at);
    size_t end = item->at.end = item->formula->end;
    while (end > at && (unsigned char)list[end - 1] <= ' ') end--;
    if (item->name) return;
    item->name = copy_text(list + at, end - at);
    for (char *byte = item->name; *byte; byte++) {
        if (*byte == '"') *byte = '\'';
        if (*byte == '\\' || (unsigned char)*byte < ' ') *byte = ' ';
    }
}

/* A field or a formula, which `name =` may come before. */
static void take_field(generation *run, filter_name *item) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";
    const char *list = item->at.file->text;
    size_t at = item->at.offset, size = strspn(list + at, letters),
           next = after_blanks(list, at + size);
    if (size && list[next] == '=' && list[next + 1] != '=' && !memchr(list + at, '.', size)) {
        item->name = copy_text(list + at, size);
        at = after_blanks(list, next + 1);
        size = strspn(list + at, letters);
        next = after_blanks(list, at + size);
    }
    if (!size || tg_is_digit(list[at]) || (list[next] && list[next] != ',')) {
        take_formula(run, item, at);
        return;
    }
    item->source = copy_text(list + at, size);
    if (!item->name) item->name = copy_text(list + at, size);
    item->at = (place){item->at.file, at, at + size};
}

static void require_own_name(generation *run, const filter_names *names, const filter_name *item) {
    if (!filter_is_plain(item) && !strcmp(item->name, "record"))
        refuse(run, item->at, NULL, "'record' is the name of a record's type");
    for (const filter_name *other = names->items; other < ARRAY_END(*names); other++) {
        if (filter_is_plain(item) && filter_is_plain(other)) continue;
        const filter_name *plain = filter_is_plain(item) ? item : other,
                          *made = plain == item ? other : item;
        if (field_is_within(plain->name, made->name))
            refuse(run, item->at, NULL, "two fields have the name '%.80s'", made->name);
    }
}

static void add_names(generation *run, filter_names *names, const char *option, text_list lists) {
    bool are_fields = strcmp(option, "--record") != 0;
    for (size_t i = 0; i < lists.count; i++) {
        const char *list = lists.items[i];
        const grammar_file *file = as_file(run, option, list);
        for (size_t at = 0; !at || list[at - 1]; at++) {
            at = after_blanks(list, at);
            size_t size = strcspn(list + at, ", ");
            filter_name item = {.at = {file, at, at + size}};
            if (!size) refuse(run, item.at, NULL, "expected a name");
            if (are_fields) take_field(run, &item);
            if (are_fields) require_own_name(run, names, &item);
            if (!are_fields) item.name = copy_text(list + at, size);
            ARRAY_PUSH(*names, item);
            at = after_blanks(list, item.at.end);
            if (list[at] && list[at] != ',')
                refuse(run, (place){file, at, at}, NULL, "expected ','");
        }
    }
}

void filters_parse(filters *self, const filter_options *given) {
    generation *run = self->run = allocate(1, sizeof *run);
    self->offers_record = given->offers_record;
    run->on_error = fail_on_one_line;
    run->allocator = runtime_allocator();
    add_names(run, &self->records, "--record", given->records);
    for (size_t i = 0; i < given->conditions.count; i++) {
        const grammar_file *text = as_file(run, "--where", given->conditions.items[i]);
        ARRAY_PUSH(self->conditions, parse_condition(run, text, 0, false));
    }
    add_names(run, &self->fields, "--fields", given->fields);
    add_names(run, &self->keys, "--by", given->keys);
}

bool filters_are_given(const filters *self) {
    return self->records.count || self->fields.count || self->conditions.count || self->keys.count;
}

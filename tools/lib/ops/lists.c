/* The lists and conditions of a query, as they are written. */
#include "names.h"

/* An option's value is short, so its hint goes on the message's line. */
static void fail_on_one_line(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_diagnostic joined = *diagnostic;
    if (joined.hint) joined.message = format_text("%s; %s", joined.message, joined.hint);
    joined.hint = NULL;
    job_fail_with(&joined);
}

static const grammar_file *as_file(generation *parser, const char *option, const char *text) {
    grammar_file *file = NEW(parser, grammar_file);
    *file = (grammar_file){.name = option, text, strlen(text)};
    return file;
}

static size_t after_blanks(const char *list, size_t at) {
    return at + strspn(list + at, " ");
}

/* Its text is its name, but for what would need an escape in JSON. */
static void take_formula(generation *parser, list_item *item, size_t at) {
    const char *list = item->at.file->text;
    item->formula = parse_formula(parser, item->at.file, at);
    size_t end = item->at.end = item->formula->end;
    while (end > at && (unsigned char)list[end - 1] <= ' ') end--;
    if (item->name) return;
    item->name = copy_text(list + at, end - at);
    for (char *byte = item->name; *byte; byte++) {
        if (*byte == '"') *byte = '\'';
        if (*byte == '\\' || (unsigned char)*byte < ' ') *byte = ' ';
    }
}

/* With its dots and indices. */
static size_t name_size(const char *text) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";
    size_t size = strspn(text, letters);
    while (size && text[size] == '[') {
        size_t digits = size + 1 + (text[size + 1] == '-'),
               end = digits + strspn(text + digits, "0123456789");
        if (end == digits || text[end] != ']') break;
        size = end + 1 + strspn(text + end + 1, letters);
    }
    return size;
}

/* A field or a formula, which `name =` may come before. */
static void take_field(generation *parser, list_item *item) {
    const char *list = item->at.file->text;
    size_t at = item->at.offset, size = name_size(list + at), next = after_blanks(list, at + size);
    if (size && list[next] == '=' && list[next + 1] != '=' && strcspn(list + at, ".[") >= size) {
        item->name = copy_text(list + at, size);
        at = after_blanks(list, next + 1);
        size = name_size(list + at);
        next = after_blanks(list, at + size);
    }
    if (!size || tg_is_digit(list[at]) || (list[next] && list[next] != ',')) {
        take_formula(parser, item, at);
        return;
    }
    item->source = copy_text(list + at, size);
    if (!item->name) item->name = copy_text(list + at, size);
    item->at = (place){item->at.file, at, at + size};
}

static void require_own_name(generation *parser, const item_list *names, const list_item *item) {
    if (!item_is_plain(item) && !strcmp(item->name, "record"))
        refuse(parser, item->at, NULL, "'record' is the name of a record's type");
    for (const list_item *other = names->items; other < ARRAY_END(*names); other++) {
        if (item_is_plain(item) && item_is_plain(other)) continue;
        const list_item *plain = item_is_plain(item) ? item : other,
                        *made = plain == item ? other : item;
        if (field_is_within(plain->name, made->name))
            refuse(parser, item->at, NULL, "two fields have the name '%.80s'", made->name);
    }
}

static item_list parse_items(generation *parser, const char *option, text_list lists,
                             bool are_fields) {
    item_list names = {0};
    for (size_t i = 0; i < lists.count; i++) {
        const char *list = lists.items[i];
        const grammar_file *file = as_file(parser, option, list);
        for (size_t at = 0; !at || list[at - 1]; at++) {
            at = after_blanks(list, at);
            size_t size = strcspn(list + at, ", ");
            list_item item = {.at = {file, at, at + size}};
            if (!size) refuse(parser, item.at, NULL, "expected a name");
            if (are_fields) {
                take_field(parser, &item);
                require_own_name(parser, &names, &item);
            } else {
                item.name = copy_text(list + at, size);
            }
            ARRAY_PUSH(names, item);
            at = after_blanks(list, item.at.end);
            if (list[at] && list[at] != ',')
                refuse(parser, (place){file, at, at}, NULL, "expected ','");
        }
    }
    return names;
}

item_list parse_patterns(generation *parser, const char *option, text_list lists) {
    return parse_items(parser, option, lists, false);
}

item_list parse_fields(generation *parser, const char *option, text_list lists) {
    return parse_items(parser, option, lists, true);
}

condition *parse_where(generation *parser, const char *option, const char *text) {
    return parse_condition(parser, as_file(parser, option, text), 0, false);
}

generation *query_parser_new(void) {
    generation *parser = allocate(1, sizeof *parser);
    parser->on_error = fail_on_one_line;
    parser->allocator = runtime_allocator();
    return parser;
}

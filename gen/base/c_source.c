#include "c_source.h"

#include "printer.h"

/* A comment, a string, a character, a word or else one byte. */
static size_t token_size(const char *at) {
    const char *end = at + 1;
    if (!strncmp(at, "/*", 2)) {
        end = strstr(at + 2, "*/") + 2;
    } else if (*at == '"' || *at == '\'') {
        while (*end && *end != *at && *end != '\n') end += 1 + (*end == '\\');
        end += *end == *at;
    } else {
        while (tg_is_word(*at) && tg_is_word(*end)) end++;
    }
    return (size_t)(end - at);
}

static bool is_name(const char *token) {
    return tg_is_word(*token) && !tg_is_digit(*token);
}

static void add_name(generation *run, c_name_list **list, const char *token) {
    c_name_list *added = NEW(run, c_name_list);
    *added = (c_name_list){*list, arena_copy(run, token, token_size(token))};
    *list = added;
}

static int nesting_of(char token) {
    return (token == '(' || token == '{' || token == '[') -
           (token == ')' || token == '}' || token == ']');
}

static bool is_attribute(const char *token) {
    return begins_with(token, "__attribute__") || begins_with(token, "TG_PRINTF");
}

static bool is_macro_call(const char *text) {
    return text[token_size(text)] == '(' && !is_attribute(text);
}

c_name_list *names_in_c(generation *run, const char *text) {
    c_name_list *names = NULL;
    for (const char *at = text; *at; at += token_size(at)) {
        bool is_member = at - text > 1 && (at[-1] == '.' || begins_with(at - 2, "->"));
        if (is_name(at) && !is_member) add_name(run, &names, at);
    }
    return names;
}

/* What follows a name shows that it is declared: outside all brackets, or in an enum's braces. */
static void find_names(generation *run, c_piece *self) {
    const char *text = self->text;
    if (begins_with(text, "#define ") || is_macro_call(text)) {
        const char *name = text + strcspn(text, " (") + 1;
        add_name(run, &self->defined, name);
    } else if (*text != '#') {
        bool is_enum = begins_with(text, "enum ") || begins_with(text, "typedef enum ");
        bool is_value = false;
        int depth = 0;
        for (const char *at = text; *at; at += token_size(at)) {
            depth += nesting_of(*at);
            if (depth > is_enum) continue;
            is_value = *at == '=' || (is_value && *at != ',' && *at != '}');
            if (is_value || !is_name(at) || is_attribute(at) || begins_with(at, "enum ")) continue;
            const char *after = at + token_size(at);
            if (strchr("([{}=,;", after[strspn(after, " \n")])) add_name(run, &self->defined, at);
        }
    }
    self->used = names_in_c(run, text);
}

static bool ends_piece(const char *text, char last, int depth) {
    if (*text == '#') return last != '\\';
    return !depth && (last == ';' || last == '}' || is_macro_call(text));
}

c_piece take_c_piece(generation *run, const char **at) {
    printer out = {.run = run};
    put_text(&out, "");
    for (int depth = 0; **at;) {
        const char *token = *at;
        *at += token_size(token);
        if (begins_with(token, "/*")) continue;
        depth += nesting_of(*token);
        if (*token != '\n') {
            put_bytes(&out, (tg_string){token, (size_t)(*at - token)});
            continue;
        }
        while (out.size && out.text[out.size - 1] == ' ') out.text[--out.size] = '\0';
        if (!out.size || out.text[out.size - 1] == '\n') continue;
        put_gap(&out);
        if (ends_piece(out.text, out.text[out.size - 2], depth)) break;
    }
    c_piece piece = {out.text, .defined = NULL};
    if (out.size) find_names(run, &piece);
    return piece;
}

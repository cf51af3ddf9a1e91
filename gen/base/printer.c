#include "printer.h"

#include <inttypes.h>
#include <stdio.h>

void put_bytes(printer *out, tg_string bytes) {
    if (out->size + bytes.size >= out->capacity) {
        out->capacity = 2 * (out->size + bytes.size) + 256;
        out->text =
            memcpy(arena_take(out->run, out->capacity), out->size ? out->text : "", out->size);
    }
    *(char *)mempcpy(out->text + out->size, bytes.data, bytes.size) = '\0';
    out->size += bytes.size;
}

void put_text(printer *out, const char *text) {
    put_bytes(out, (tg_string){text, strlen(text)});
}

void put_gap(printer *out) {
    put_text(out, "\n");
}

void put_line(printer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = arena_vtext(out->run, format, values);
    va_end(values);
    size_t size = strlen(text);
    out->depth -= *text == '}';
    bool is_label = size && (text[size - 1] == ':' || strstr(text, ":;") == text + size - 2 ||
                             !strncmp(text, "case ", 5) || !strncmp(text, "default:", 8));
    for (int i = is_label; i < out->depth; i++) put_text(out, "    ");
    put_text(out, text);
    put_gap(out);
    out->depth += size && text[size - 1] == '{';
}

const char *c_comment_text(generation *run, const char *text) {
    printer safe = {.run = run};
    put_text(&safe, "");
    for (const char *at = text; *at; at++) {
        /* No comment mark, re2c block, trigraph or joined line may come of it. */
        bool splits =
            at > text && ((at[-1] == '*' && *at == '/') || (at[-1] == '/' && *at == '*') ||
                          (at[-1] == '?' && *at == '?') || (at[-1] == '%' && *at == '{'));
        if (splits) put_text(&safe, " ");
        bool is_control = (unsigned char)*at < ' ' && *at != '\n';
        put_text(&safe, is_control ? " " : (char[]){*at, '\0'});
        if (*at == '\\' && (unsigned char)at[1] <= ' ') put_text(&safe, ".");
    }
    return safe.text;
}

void put_doc(printer *out, const char *doc) {
    const char *opening = "/*";
    for (doc = c_comment_text(out->run, doc); *doc; opening = " *") {
        int size = (int)strcspn(doc, "\n");
        bool is_last = !doc[size] || !doc[size + 1];
        put_text(out, arena_text(out->run, "%*s%s%s%.*s%s\n", 4 * out->depth, "", opening,
                                 size ? " " : "", size, doc, is_last ? " */" : ""));
        doc += size + (doc[size] != '\0');
    }
}

const char *c_bytes(generation *run, tg_string bytes) {
    const char *text = bytes.data;
    char *literal = arena_take(run, 4 * bytes.size + 3), *end = literal;
    *end++ = '"';
    for (const char *at = text; at < text + bytes.size; at++) {
        unsigned byte = (unsigned char)*at;
        /* re2c looks for its blocks in strings too, and "??" may begin a trigraph. */
        bool risky =
            at > text && ((at[-1] == '*' && byte == '!') || (at[-1] == '%' && byte == '{') ||
                          (at[-1] == '?' && byte == '?'));
        if (byte < ' ' || byte > '~' || risky) {
            end += snprintf(end, 5, "\\%03o", byte);
            continue;
        }
        if (byte == '"' || byte == '\\') *end++ = '\\';
        *end++ = *at;
    }
    *end = '"';
    return literal;
}

const char *c_string(generation *run, const char *text) {
    return c_bytes(run, (tg_string){text, strlen(text)});
}

const char *c_string_or_null(generation *run, const char *text) {
    return text ? c_string(run, text) : "NULL";
}

const char *c_char(generation *run, char byte) {
    bool plain = byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
    return plain ? arena_text(run, "'%c'", byte) : arena_text(run, "'\\%o'", (unsigned char)byte);
}

const char *c_integer(generation *run, tg_wide value) {
    if (value == INT64_MIN) return "INT64_MIN";
    if (value < 0) return arena_text(run, "(%" PRId64 "LL)", (int64_t)value);
    return arena_text(run, "%" PRIu64 "%s", (uint64_t)value, value > INT32_MAX ? "ULL" : "");
}

static void put_re2c_byte(printer *out, unsigned byte) {
    bool plain = tg_is_word((char)byte) || (byte && strchr(" :=,.;()<>#@&|+", (int)byte));
    put_text(out, arena_text(out->run, plain ? "%c" : "\\x%02x", byte));
}

static void put_re2c_set(printer *out, const byte_set *set) {
    put_text(out, "[");
    for (byte_range range = NO_RANGE; set_next_range(set, &range);) {
        put_re2c_byte(out, range.first);
        if (range.last > range.first + 1) put_text(out, "-");
        if (range.last > range.first) put_re2c_byte(out, range.last);
    }
    put_text(out, "]");
}

static void put_re2c(printer *out, const regex *node) {
    if (node->kind == REGEX_SET) {
        put_re2c_set(out, &node->set);
    } else if (node->kind == REGEX_TEXT) {
        put_text(out, "\"");
        for (const char *at = node->text; *at; at++) put_re2c_byte(out, (unsigned char)*at);
        put_text(out, "\"");
    } else {
        bool bare = node->kind == REGEX_THEN || (!node->right && node->left->kind <= REGEX_SET);
        put_text(out, bare ? "" : "(");
        put_re2c(out, node->left);
        put_text(out, node->kind == REGEX_THEN ? " " : node->kind == REGEX_OR ? " | " : "");
        if (node->right) put_re2c(out, node->right);
        put_text(out, bare ? "" : ")");
        put_text(out, node->kind == REGEX_STAR ? "*" : node->kind == REGEX_PLUS ? "+" : "");
    }
}

const char *re2c_regex(generation *run, const regex *pattern) {
    printer out = {.run = run};
    put_re2c(&out, pattern);
    return out.text;
}

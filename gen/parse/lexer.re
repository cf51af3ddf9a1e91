/* The tokens of a grammar file. A name with a colon right after it is a field's, so a field may be
 * called anything, a keyword too. */
#include "gen/parse/lexer.h"

#include "parser.h"

#include <tracegram/internal/digits.h>

enum { LONGEST_TOKEN = 1024 };

static place span(const grammar_lexer *self, const char *start, const char *end) {
    return (place){self->file, (size_t)(start - self->file->text), (size_t)(end - self->file->text)};
}

/* Decodes the byte or escape at `*at`, and moves past it. */
static char next_raw_byte(generation *run, const char **at, place where) {
    char byte = *(*at)++;
    if (byte != '\\') return byte;
    byte = *(*at)++;
    if (byte == 't') return '\t';
    if (byte == 'n') return '\n';
    if (byte == 'r') return '\r';
    if (byte == '0' && !tg_is_digit(**at)) return '\0';
    if (byte == 'x' && tg_hex_digit(**at) < 16 && tg_hex_digit((*at)[1]) < 16) {
        *at += 2;
        return (char)(tg_hex_digit((*at)[-2]) << 4 | tg_hex_digit((*at)[-1]));
    }
    if (!tg_is_word(byte)) return byte;
    refuse(run, where, "the escapes are \\t, \\n, \\r, \\0, \\xNN and a backslash before punctuation",
           "unknown escape");
}

/* Only a binary format may have what no line holds, and the encoding is not known yet. */
static char next_byte(generation *run, const char **at, place where) {
    char byte = next_raw_byte(run, at, where);
    grammar_file *file = (grammar_file *)where.file;
    if (strchr("\r\n", byte) && !file->raw_escape) file->raw_escape = where.offset;
    return byte;
}

static void unquote(generation *run, word *token, const char *at, const char *end) {
    char *text = arena_take(run, (size_t)(end - at) + 1);
    token->text = text;
    token->quoted = true;
    token->size = 0;
    while (at < end) text[token->size++] = next_byte(run, &at, token->at);
}

byte_set class_members(generation *run, const word *token) {
    const char *at = token->text + 1, *end = token->text + strlen(token->text) - 1;
    bool negated = *at == '^';
    byte_set set = {0};
    for (at += negated; at < end;) {
        unsigned first = (unsigned char)next_byte(run, &at, token->at), last = first;
        if (*at == '-' && at + 1 < end) {
            at++;
            last = (unsigned char)next_byte(run, &at, token->at);
        }
        if (last < first) refuse(run, token->at, "put the lower end first", "the range is empty");
        for (; first <= last; first++) set_add(&set, (char)first);
    }
    return negated ? set_outside(set) : set_outside(set_outside(set));
}

static void read_integer(generation *run, word *token, const char *digits) {
    bool negative = *digits == '-';
    unsigned base = digits[negative] == '0' && digits[negative + 1] == 'x' ? 16 : 10;
    for (digits += negative + (base == 16 ? 2 : 0); *digits; digits++) {
        token->number = token->number * base + tg_hex_digit(*digits);
        if (token->number > (negative ? 1ULL << 63 : UINT64_MAX)) {
            refuse(run, token->at, "numbers run from -2^63 to 2^64-1", "the number does not fit in 64 bits");
        }
    }
    token->last = token->number = negative ? -token->number : token->number;
}

static int keyword_or_name(const char *text) {
    static const struct {
        const char *text;
        int token;
    } keywords[] = {
        {"FIELDS", T_FIELDS},     {"KEYWORD", T_KEYWORD}, {"above", T_ABOVE},
        {"as", T_AS},             {"by", T_BY},           {"override", T_OVERRIDE},
        {"check", T_CHECK},       {"continues", T_CONTINUES}, {"decimals", T_DECIMALS},
        {"defined", T_DEFINED},   {"enum", T_ENUM},       {"example", T_EXAMPLE},
        {"except", T_EXCEPT},     {"extends", T_EXTENDS}, {"finally", T_FINALLY},
        {"for", T_FOR},           {"format", T_FORMAT},   {"group", T_GROUP},
        {"id", T_ID},             {"in", T_IN},           {"line", T_LINE},
        {"per", T_PER},           {"record", T_RECORD},   {"rule", T_RULE},
        {"struct", T_STRUCT},     {"token", T_TOKEN},     {"type", T_TYPE},
        {"union", T_UNION},       {"unique", T_UNIQUE},   {"when", T_WHEN},
        {"with", T_WITH},         {"else", T_ELSE},       {"frame", T_FRAME},
        {"header", T_HEADER},     {"byte_order", T_BYTE_ORDER}, {"if", T_IF},
        {"width", T_WIDTH},       {"event", T_EVENT},
    };
    for (size_t i = 0; i < TG_COUNT(keywords); i++) {
        if (!strcmp(keywords[i].text, text)) return keywords[i].token;
    }
    return T_NAME;
}

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "self->cursor";
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    inline = [^\x00\n\r];
    escaped = "\\" inline;
    name = [A-Za-z][A-Za-z0-9_]*;
    integer = "-"? ([0-9]+ | "0x" [0-9a-fA-F]+);
*/

static int scan_in_regex(grammar_lexer *self) {
    const char *start = self->cursor, *marker;
    /*!re2c
        "/"                                     { self->in_regex = false; return '/'; }
        [()|*+?.]                               { return *start; }
        "[" (inline \ [\\\]] | escaped)+ "]"    { return T_CLASS; }
        inline \ [\\[] | escaped | "\\x" [0-9a-fA-F]{2} { return T_BYTE; }
        *                                       { return GRAMMAR_UNDEF; }
    */
}

static int scan_token(grammar_lexer *self, const char **start) {
    const char *marker;
    for (;;) {
        *start = self->cursor;
        /*!re2c
            [ \t\r\n]+ | "//" inline* | "\xef\xbb\xbf" { continue; }
            (name | "_") ":"                    { return T_FIELD; }
            (name | "_") "?:"                   { return T_OPTIONAL_FIELD; }
            name ([.-] [A-Za-z0-9_]+)*          { return T_NAME; }
            "@" (name ("(" name ("." name)* ")")? | [0-9]+) { return T_ANNOTATION; }
            integer                             { return T_INTEGER; }
            ["] (inline \ [\\"] | escaped)* ["] { return T_STRING; }
            ".."                                { return T_DOTS; }
            "/"                                 { self->in_regex = true; return '/'; }
            [;,={}()[\]|*+?_]                   { return **start; }
            "\x00" { return *start == self->file->text + self->file->size ? GRAMMAR_EOF : GRAMMAR_UNDEF; }
            *                                   { return GRAMMAR_UNDEF; }
        */
    }
}

static _Noreturn void refuse_byte(const grammar_lexer *self, const char *at) {
    const char *hint = self->in_regex ? "a pattern ends with '/', and a class with ']', on the same line"
                       : *at == '"'   ? "a string ends with '\"' on the same line"
                       : *at == ':'   ? "write a field as name:type, with no blank before the colon"
                                      : "a string is in double quotes, and a comment begins with //";
    refuse(self->run, span(self, at, at), hint, "unexpected character");
}

int next_grammar_token(grammar_lexer *self, word **value) {
    const char *start = self->cursor;
    int token = self->in_regex ? scan_in_regex(self) : scan_token(self, &start);
    if (token == GRAMMAR_UNDEF) refuse_byte(self, start);
    if (token == GRAMMAR_EOF) self->cursor = start;
    const char *end = self->cursor;
    word *found = *value = NEW(self->run, word);
    found->at = span(self, start, end);
    if (end - start > LONGEST_TOKEN) {
        refuse(self->run, found->at, NULL, "a name or a string has at most %d bytes", LONGEST_TOKEN);
    }
    end -= token == T_FIELD ? 1 : token == T_OPTIONAL_FIELD ? 2 : 0;
    found->text = arena_copy(self->run, start, (size_t)(end - start));
    found->size = (size_t)(end - start);
    if (token == T_STRING) unquote(self->run, found, start + 1, end - 1);
    if (token == T_BYTE) unquote(self->run, found, start, end);
    if (token == T_INTEGER) read_integer(self->run, found, found->text);
    if (token == T_ANNOTATION && tg_is_digit(start[1])) read_integer(self->run, found, found->text + 1);
    return token == T_NAME ? keyword_or_name(found->text) : token;
}

const char *doc_comment_above(generation *run, place at) {
    const char *text = at.file->text, *start = text + at.offset, *doc = "";
    while (start > text && tg_is_blank(start[-1])) start--;
    while (start > text && start[-1] == '\n') {
        const char *end = --start;
        while (start > text && start[-1] != '\n') start--;
        const char *slashes = start + strspn(start, " \t\xef\xbb\xbf");
        if (strncmp(slashes, "///", 3) != 0) break;
        const char *words = slashes + 3 + (slashes[3] == ' ');
        doc = arena_text(run, "%.*s%s%s", (int)(end - words - (end[-1] == '\r')), words, *doc ? "\n" : "", doc);
    }
    return doc;
}

/* The tokens of --where. */
#include "where.h"

#include "where_parser.h"

#include <errno.h>

static int refuse(where *self, const char *at, const char *message) {
    note_problem(&self->problem, at, "%s", message);
    return TOKEN_WHERE_YYerror;
}

static int as(where_node *node, where_kind kind, int token) {
    node->kind = kind;
    return token;
}

static int as_comparison(where_node *node, unsigned outcomes) {
    node->outcomes = outcomes;
    return as(node, WHERE_COMPARE, TOKEN_COMPARE);
}

static int as_integer(where *self, where_node *node, int base) {
    errno = 0;
    node->integer = strtoull(self->token.data, NULL, base);
    if (errno) return refuse(self, self->token.data, "the number does not fit in 64 bits");
    return as(node, WHERE_INTEGER, TOKEN_LITERAL);
}

static int as_real(where *self, where_node *node) {
    node->real = strtod(self->token.data, NULL);
    if (!__builtin_isinf(node->real)) return as(node, WHERE_REAL, TOKEN_LITERAL);
    return refuse(self, self->token.data, "the number is too large");
}

/* Returns the end of the escape after the backslash at `at`, or NULL. */
static const char *read_escape(const char *at, char *byte) {
    const char *YYCURSOR = at + 1, *YYMARKER;
    /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:yyfill:enable = 0;
        re2c:yych:conversion = 1;

        digit = [0-9];
        hex = [0-9a-fA-F];

        ["'\\]     { *byte = at[1]; return YYCURSOR; }
        "n"        { *byte = '\n'; return YYCURSOR; }
        "r"        { *byte = '\r'; return YYCURSOR; }
        "t"        { *byte = '\t'; return YYCURSOR; }
        "x" hex{2} { *byte = (char)strtoul((char[]){at[2], at[3], 0}, NULL, 16); return YYCURSOR; }
        *          { return NULL; }
    */
}

static int as_string(where *self, where_node *node) {
    char *bytes = allocate(self->token.size, 1);
    node->string.data = bytes;
    for (const char *at = self->token.data + 1; at < self->cursor - 1; node->string.size++) {
        char *byte = &bytes[node->string.size];
        *byte = *at;
        const char *next = *at == '\\' ? read_escape(at, byte) : at + 1;
        if (!next) return refuse(self, at, "expected one of \\\\ \\\" \\' \\n \\r \\t \\xNN");
        at = next;
    }
    return as(node, WHERE_STRING, TOKEN_LITERAL);
}

static int open_bracket(where *self) {
    if (++self->depth <= WHERE_DEEPEST) return '(';
    note_problem(&self->problem, self->token.data, "the filter is nested more than %d deep",
                 WHERE_DEEPEST);
    return TOKEN_WHERE_YYerror;
}

static int scan(where *self, where_node *node) {
    const char *YYCURSOR = self->cursor, *YYMARKER, *start = YYCURSOR;
#define TAKE(token_kind)                                                                           \
    do {                                                                                           \
        self->token = node->token = (tg_string){start, (size_t)(YYCURSOR - start)};                \
        self->cursor = YYCURSOR;                                                                   \
        return token_kind;                                                                         \
    } while (0)
    /*!re2c
        word = [A-Za-z_] [A-Za-z0-9_]*;
        exponent = [eE] [+-]? digit+;
        real = (digit+ "." digit* | "." digit+) exponent? | digit+ exponent;
        bad_number = (digit+ | real) word;
        escape = "\\" [^\x00];
        string = ["] ([^"\\\x00] | escape)* ["] | ['] ([^'\\\x00] | escape)* ['];

        "\x00"           { YYCURSOR = start; TAKE(TOKEN_END); }
        "("              { TAKE(open_bracket(self)); }
        ")"              { self->depth--; TAKE(')'); }
        "or" | "||"      { TAKE(as(node, WHERE_OR, TOKEN_OR)); }
        "and" | "&&"     { TAKE(as(node, WHERE_AND, TOKEN_AND)); }
        "not" | "!"      { TAKE(as(node, WHERE_NOT, TOKEN_NOT)); }
        "=="             { TAKE(as_comparison(node, IS_EQUAL)); }
        "!="             { TAKE(as_comparison(node, IS_LESS | IS_GREATER | IS_UNORDERED)); }
        "<"              { TAKE(as_comparison(node, IS_LESS)); }
        "<="             { TAKE(as_comparison(node, IS_LESS | IS_EQUAL)); }
        ">"              { TAKE(as_comparison(node, IS_GREATER)); }
        ">="             { TAKE(as_comparison(node, IS_GREATER | IS_EQUAL)); }
        "~"              { TAKE(as(node, WHERE_MATCH, TOKEN_COMPARE)); }
        "+"              { TAKE(as(node, WHERE_ADD, '+')); }
        "-"              { TAKE(as(node, WHERE_SUBTRACT, '-')); }
        "*"              { TAKE(as(node, WHERE_MULTIPLY, '*')); }
        "/"              { TAKE(as(node, WHERE_DIVIDE, '/')); }
        "true"           { node->integer = 1; TAKE(as(node, WHERE_BOOL, TOKEN_LITERAL)); }
        "false"          { TAKE(as(node, WHERE_BOOL, TOKEN_LITERAL)); }
        word ("." word)* { TAKE(as(node, WHERE_NAME, TOKEN_NAME)); }
        digit+           { TAKE(as_integer(self, node, 10)); }
        '0x' hex+        { TAKE(as_integer(self, node, 16)); }
        real             { TAKE(as_real(self, node)); }
        string           { TAKE(as_string(self, node)); }

        bad_number { return refuse(self, start, "expected a number, such as 12, 1.5e3 or 0x1f"); }
        ["']       { return refuse(self, start, "the string has no closing quote"); }
        "="        { return refuse(self, start, "unknown operator '='; did you mean '=='?"); }
        "<>"       { return refuse(self, start, "unknown operator '<>'; did you mean '!='?"); }
        *          { return refuse(self, start, "this character has no meaning in a filter"); }
    */
#undef TAKE
}

int where_next_token(where_node **node, where *self) {
    self->cursor += strspn(self->cursor, " \t\r\n");
    if (*self->cursor && self->nodes.count >= WHERE_MOST_NODES) {
        note_problem(&self->problem, self->cursor,
                     "the filter has more than %d names, values and operators", WHERE_MOST_NODES);
        return TOKEN_WHERE_YYerror;
    }
    *node = allocate(1, sizeof **node);
    int token = scan(self, *node);
    if (token == '(' || token == ')' || token == TOKEN_END) {
        release(*node);
        *node = NULL;
    } else {
        ARRAY_PUSH(self->nodes, *node);
    }
    return token;
}

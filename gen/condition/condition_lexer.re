/* The tokens of a condition. */
#include "condition_lexer.h"

#include "condition_parser.h"

#include <tracegram/internal/digits.h>

#include <errno.h>
#include <stdlib.h>

static _Noreturn void refuse_at(const condition_lexer *self, const char *at, const char *hint,
                                const char *message) {
    size_t offset = (size_t)(at - self->file->text);
    refuse(self->run, (place){self->file, offset, offset}, hint, "%s", message);
}

static _Noreturn void refuse_unquoted(const condition_lexer *self, const char *at) {
    refuse_at(self, at, "write \"2025-03-05\" or \"05:06:07\", or for arithmetic put blanks around the signs",
              "a date or a time needs quotes");
}

static int as(condition_lexer *self, operation kind, int token) {
    self->token->kind = kind;
    return token;
}

static int as_comparison(condition_lexer *self, unsigned outcomes) {
    self->token->outcomes = outcomes;
    return as(self, OP_COMPARE, TOKEN_COMPARE);
}

static int as_constant(condition_lexer *self, tg_scalar value) {
    self->token->constant = value;
    return as(self, OP_CONSTANT, TOKEN_LITERAL);
}

static int as_integer(condition_lexer *self, const char *start, int base) {
    errno = 0;
    uint64_t value = strtoull(start, NULL, base);
    if (errno) refuse_at(self, start, NULL, "the number does not fit in 64 bits");
    return as_constant(self, tg_integer_scalar(value));
}

static int as_real(condition_lexer *self, const char *start) {
    double value = strtod(start, NULL);
    if (__builtin_isinf(value)) refuse_at(self, start, NULL, "the number is too large");
    return as_constant(self, tg_real_scalar(value));
}

static int as_duration(condition_lexer *self, const char *start) {
    char *unit;
    long double number = strtold(start, &unit);
    number *= self->cursor - unit == 2 ? (*unit == 'n' ? 1 : *unit == 'u' ? 1e3 : 1e6)
                                       : 1e9 * (*unit == 's' ? 1 : *unit == 'm' ? 60 : *unit == 'h' ? 3600 : 86400);
    if (!(number < 0x1p63)) refuse_at(self, start, NULL, "the time is too long");
    self->token->has_unit = true;
    int64_t whole = (int64_t)(number + 0.5L);
    bool is_whole = __builtin_fabsl(number - whole) < 1e-6;
    return as_constant(self, is_whole ? tg_integer_scalar(whole) : tg_real_scalar((double)number));
}

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "self->cursor";
    re2c:define:YYMARKER = marker;
    re2c:define:YYCTXMARKER = context;
    re2c:yyfill:enable = 0;
    re2c:yych:conversion = 1;

    digit = [0-9];
    hex = [0-9a-fA-F];
    word = [A-Za-z_] [A-Za-z0-9_]*;
    exponent = [eE] [+-]? digit+;
    real = (digit+ "." digit* | "." digit+) exponent? | digit+ exponent;
    year = ("19" | "20") digit{2};
    part = digit{1,2};
    date = year [-/.] part [-/.] part | part [-/.] part [-/.] year | year "-" ("0" digit | "1" [0-2]);
    index = "[" "-"? digit+ "]";
    unit = [num]? "s" | [mhd];
    joint = ("and" | "or") [^A-Za-z0-9_];
*/

/* Reads on from the opening quote. */
static int as_string(condition_lexer *self, const char *start) {
    const char *ends = self->parsed->in_grammar ? "\r\n" : "", *end = self->cursor;
    for (; !strchr(ends, *end) && *end != *start; end++) end += *end == '\\' && !strchr(ends, end[1]);
    if (*end != *start) refuse_at(self, start, NULL, "the string has no closing quote");
    char *bytes = arena_take(self->run, (size_t)(end - start));
    size_t size = 0;
    for (; self->cursor < end; size++) {
        const char *at = self->cursor, *marker;
        /*!re2c
            [^\\]              { bytes[size] = *at; continue; }
            "\\" [^A-Za-z0-9_] { bytes[size] = at[1]; continue; }
            "\\n"              { bytes[size] = '\n'; continue; }
            "\\r"              { bytes[size] = '\r'; continue; }
            "\\t"              { bytes[size] = '\t'; continue; }
            "\\x" hex{2}       { bytes[size] = (char)(tg_hex_digit(at[2]) << 4 | tg_hex_digit(at[3])); continue; }
            *                  { refuse_at(self, at, NULL, "expected one of \\n \\r \\t \\xNN, or a backslash before punctuation"); }
        */
    }
    self->cursor++;
    return as_constant(self, tg_string_scalar((tg_string){bytes, size}));
}

static int open_bracket(condition_lexer *self, const char *start) {
    unsigned deepest = self->parsed->in_grammar ? DEEPEST_RULE : DEEPEST_FILTER;
    self->in_arguments = self->after_name;
    if (++self->depth <= deepest) return '(';
    refuse_at(self, start, NULL,
              arena_text(self->run, "the %s is nested more than %u deep", self->noun, deepest));
}

/* An argument may name a group of records, and so hold a dash. */
static bool scan_argument(condition_lexer *self) {
    const char *start = self->cursor, *marker;
    /*!re2c
        word ([.-] [A-Za-z0-9_]+ | index)* { return true; }
        *                          { self->cursor = start; return false; }
    */
}

static int scan(condition_lexer *self) {
    const char *start = self->cursor, *marker, *context;
    if (self->in_arguments && scan_argument(self)) return as(self, OP_NAME, TOKEN_NAME);
    if (!*start || (self->parsed->in_grammar && strchr(";{}]", *start))) return TOKEN_END;
    if (*start == ')' && self->parsed->in_grammar && !self->depth) return TOKEN_END;
    if (*start == ',' && self->ends_at_comma && !self->depth) return TOKEN_END;
    /*!re2c
        "("              { return open_bracket(self, start); }
        ")"              { self->depth--; self->in_arguments = false; return ')'; }
        ","              { return ','; }
        "or" | "||"      { return as(self, OP_OR, TOKEN_OR); }
        "and" | "&&"     { return as(self, OP_AND, TOKEN_AND); }
        "not" | "!"      { return as(self, OP_NOT, TOKEN_NOT); }
        "=="             { return as_comparison(self, TG_EQUAL); }
        "!="             { return as_comparison(self, TG_LESS | TG_GREATER | TG_UNORDERED); }
        "<"              { return as_comparison(self, TG_LESS); }
        "<="             { return as_comparison(self, TG_LESS | TG_EQUAL); }
        ">"              { return as_comparison(self, TG_GREATER); }
        ">="             { return as_comparison(self, TG_GREATER | TG_EQUAL); }
        "~"              { return as(self, OP_MATCH, TOKEN_COMPARE); }
        [-+*/%&|^] | "<<" | ">>" { return as(self, OP_CALCULATE, *start); }
        word ("." word | index)* { return as(self, OP_NAME, TOKEN_NAME); }
        ["']             { return as_string(self, start); }

        digit+           { return as_integer(self, start, 10); }
        digit+ / joint   { return as_integer(self, start, 10); }
        '0x' hex+        { return as_integer(self, start, 16); }
        '0x' hex+ / "or" [^A-Za-z0-9_] { return as_integer(self, start, 16); }
        real             { return as_real(self, start); }
        real / joint     { return as_real(self, start); }
        (digit+ | real) unit { return as_duration(self, start); }

        date / [^0-9]    { refuse_unquoted(self, start); }
        digit+ ":" digit { refuse_unquoted(self, start); }
        (digit+ | real) word { refuse_at(self, start, NULL, "expected a number, such as 12, 1.5e3 or 0x1f"); }
        "["  { refuse_at(self, start, NULL, "expected an index right after a list, as in list[0] or list[-1]"); }
        "="  { refuse_at(self, start, "did you mean '=='?", "unknown operator '='"); }
        "<>" { refuse_at(self, start, "did you mean '!='?", "unknown operator '<>'"); }
        *    { refuse_at(self, start, NULL, arena_text(self->run, "this character has no meaning in a %s", self->noun)); }
    */
}

static void skip_blanks(condition_lexer *self) {
    for (;;) {
        self->cursor += strspn(self->cursor, " \t\r\n");
        if (!self->parsed->in_grammar || strncmp(self->cursor, "//", 2) != 0) return;
        self->cursor += strcspn(self->cursor, "\r\n");
    }
}

int next_condition_token(expression **node, condition_lexer *self) {
    skip_blanks(self);
    const char *start = self->cursor, *text = self->file->text;
    expression *before = self->token;
    self->token = *node = NEW(self->run, expression);
    *(before ? &before->next : &self->parsed->nodes) = *node;
    (*node)->kind = OP_CONSTANT; /* punctuation is neither a name nor a test */
    int token = scan(self);
    (*node)->at = (place){self->file, (size_t)(start - text), (size_t)(self->cursor - text)};
    (*node)->text = arena_copy(self->run, start, (size_t)(self->cursor - start));
    self->after_name = token == TOKEN_NAME;
    self->count += !self->in_arguments && token != TOKEN_END && token != '(' && token != ')';
    if (self->count <= MOST_NODES) return token;
    refuse(self->run, (*node)->at, NULL, "the %s has more than %d names, values and operators",
           self->noun, MOST_NODES);
}

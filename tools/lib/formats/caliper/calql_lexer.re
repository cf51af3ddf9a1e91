/* CalQL's tokens. As in cali-query, a word runs up to a blank or a sign, a backslash makes the next
 * byte plain, and any part of a word may stand in double quotes. */
#include "calql_parser.h"

char *calql_unquote(const char *start, const char *end) {
    char *word = copy_text(start, (size_t)(end - start)), *out = word;
    for (const char *at = start; at < end; at++) {
        if (*at == '"') continue;
        at += *at == '\\' && at + 1 < end;
        *out++ = *at;
    }
    *out = '\0';
    return word;
}

static int take_sign(calql_reader *self, int kind) {
    self->last.end = self->at;
    if (kind == '(' || kind == ')') self->in_arguments = kind == '(';
    return kind;
}

static int take_word(calql_reader *self, int kind) {
    self->last.end = self->at;
    self->last.word = calql_unquote(self->last.start, self->at);
    return kind;
}

static _Noreturn void refuse(calql_reader *self, const char *at, const char *hint, const char *message) {
    calql_refuse(self, at, hint, "%s", message);
}

/* Blanks after the last token are not where anything is missing. */
static int take_end(calql_reader *self, const char *last_end) {
    self->last.start = self->last.end = last_end;
    return CALQL_END;
}

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "self->at < end ? (unsigned char)*self->at : 0";
    re2c:define:YYSKIP = "self->at++;";
    re2c:define:YYBACKUP = "marker = self->at;";
    re2c:define:YYRESTORE = "self->at = marker;";
    re2c:yyfill:enable = 0;
    re2c:indent:string = "    ";

    blank = [ \t\n\v\f\r];
    escape = "\\" [^\x00];
    quoted = ["] ([^"\\\x00] | escape)* ["];
    word = ([^ \t\n\v\f\r,;=<>()"\\\x00] | escape | quoted)+;
*/

/* Between parentheses there are no keywords, and fewer signs. */
static bool scan_argument(calql_reader *self, const char *end) {
    const char *marker = NULL;
    /*!re2c
    (word | [=<>])+ { return true; }
    *               { self->at = self->last.start; return false; }
    */
}

int calql_next_token(calql_reader *self) {
    static const char negate[] = "a condition is [NOT] name [= value | < value | > value]";
    const char *end = self->text.data + self->text.size, *last_end = self->at, *marker = NULL;
    for (;;) {
        const char *start = self->at;
        self->last = (calql_token){.start = start};
        if (start == end) return take_end(self, last_end);
        if (self->in_arguments && scan_argument(self, end)) return take_word(self, CALQL_WORD);
        /*!re2c
        blank+      { continue; }
        "*"         { return take_word(self, '*'); }
        [,;=<>()]   { return take_sign(self, *start); }
        'aggregate' { return take_word(self, CALQL_AGGREGATE); }
        'as'        { return take_word(self, CALQL_AS); }
        'asc'       { return take_word(self, CALQL_ASC); }
        'by'        { return take_word(self, CALQL_BY); }
        'desc'      { return take_word(self, CALQL_DESC); }
        'format'    { return take_word(self, CALQL_FORMAT); }
        'group'     { return take_word(self, CALQL_GROUP); }
        'if'        { return take_word(self, CALQL_IF); }
        'let'       { return take_word(self, CALQL_LET); }
        'not'       { return take_word(self, CALQL_NOT); }
        'order'     { return take_word(self, CALQL_ORDER); }
        'select'    { return take_word(self, CALQL_SELECT); }
        'unit'      { return take_word(self, CALQL_UNIT); }
        'where'     { return take_word(self, CALQL_WHERE); }
        word        { return take_word(self, CALQL_WORD); }
        word? "!="  { refuse(self, self->at - 2, negate, "CalQL has no '!='"); }
        [<>=] "="   { refuse(self, start, negate, "CalQL has no '<=', '>=' or '=='"); }
        ["]         { refuse(self, start, NULL, "the quote is never closed"); }
        "\\"        { refuse(self, start, NULL, "expected a character after the backslash"); }
        *           { refuse(self, start, NULL, "expected text, found a zero byte"); }
        */
    }
}

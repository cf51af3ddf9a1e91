/* CalQL's tokens. As in cali-query, a word runs up to a blank or a sign, a backslash makes the next
 * byte plain, and any part of a word may stand in double quotes. */
#include "calql_parser.h"

static const char *unquote(const calql_token *token) {
    char *word = copy_text( token->start, (size_t)(token->end - token->start));
    char *out = word;
    for (const char *at = token->start; at < token->end; at++) {
        if (*at == '"') continue;
        at += *at == '\\';
        *out++ = *at;
    }
    *out = '\0';
    return word;
}

static int take_sign(calql_reader *self, int kind) {
    self->last.end = self->at;
    return kind;
}

static int take_word(calql_reader *self, int kind) {
    self->last.end = self->at;
    self->last.word = unquote(&self->last);
    return kind;
}

static int refuse(calql_reader *self, const char *at, const char *hint, const char *message) {
    cali_query_refuse(self->query, self->text, at, hint, "%s", message);
    return CALQL_CALQLerror;
}

/* Blanks after the last token are not where anything is missing. */
static int take_end(calql_reader *self, const char *last_end) {
    self->last.start = self->last.end = last_end;
    return CALQL_END;
}

int calql_next_token(calql_reader *self) {
    static const char negate[] = "a condition is [NOT] name [= value | < value | > value]";
    const char *end = self->text.data + self->text.size, *last_end = self->at, *marker = NULL;
    for (;;) {
        const char *start = self->at;
        self->last = (calql_token){.start = start};
        if (start == end) return take_end(self, last_end);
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

        blank+      { continue; }
        "*"         { return take_word(self, '*'); }
        [,;=<>()]   { return take_sign(self, *start); }
        'select'    { return take_word(self, CALQL_SELECT); }
        'where'     { return take_word(self, CALQL_WHERE); }
        'format'    { return take_word(self, CALQL_FORMAT); }
        'as'        { return take_word(self, CALQL_AS); }
        'unit'      { return take_word(self, CALQL_UNIT); }
        'not'       { return take_word(self, CALQL_NOT); }
        word        { return take_word(self, CALQL_WORD); }
        word? "!="  { return refuse(self, self->at - 2, negate, "CalQL has no '!='"); }
        [<>=] "="   { return refuse(self, start, negate, "CalQL has no '<=', '>=' or '=='"); }
        ["]         { return refuse(self, start, NULL, "the quote is never closed"); }
        "\\"        { return refuse(self, start, NULL, "expected a character after the backslash"); }
        *           { return refuse(self, start, NULL, "expected text, found a zero byte"); }
        */
    }
}

/* The syntax of --where. Conditions and values share it; predicate.c tells them apart. */
%require "3.6"
%define api.prefix {where_yy}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.value.type {where_node *}
%define parse.error custom
%define parse.lac full
%param {where *self}

%code requires {
#include "tools/lib/query/where.h"
}

%code {
#define where_yylex where_next_token
#define YYMALLOC allocate_raw
#define YYFREE release

/* Enough for any filter within the limits, so the stack never grows. */
#define YYINITDEPTH (WHERE_MOST_NODES + 2 * WHERE_DEEPEST + 8)
#define YYMAXDEPTH YYINITDEPTH

static void where_yyerror(where *self, const char *message) {
    note_problem(&self->problem, self->token.data, "%s", message);
}

static where_node *join(where_node *node, where_node *left, where_node *right) {
    node->left = left;
    node->right = right;
    return node;
}

static bool make_call(where *self, where_node *function) {
    if (name_equals(function->token, "has")) function->kind = WHERE_HAS;
    if (name_equals(function->token, "count")) function->kind = WHERE_COUNT;
    if (function->kind != WHERE_NAME) return true;
    note_problem(&self->problem, function->token.data,
                 "unknown function; there are has() and count()");
    return false;
}
}

%token END 0
%token NAME LITERAL

%left OR
%left AND
%precedence NOT
%left COMPARE
%left '+' '-'
%left '*' '/'
%precedence NEGATE

%%

filter: expression { self->root = $1; }

expression
    : expression OR expression      { $$ = join($2, $1, $3); }
    | expression AND expression     { $$ = join($2, $1, $3); }
    | NOT expression                { $$ = join($1, $2, NULL); }
    | expression COMPARE expression { $$ = join($2, $1, $3); }
    | expression '+' expression     { $$ = join($2, $1, $3); }
    | expression '-' expression     { $$ = join($2, $1, $3); }
    | expression '*' expression     { $$ = join($2, $1, $3); }
    | expression '/' expression     { $$ = join($2, $1, $3); }
    | '-' expression %prec NEGATE   { $$ = join($1, $2, NULL); $$->kind = WHERE_NEGATE; }
    | '(' expression ')'            { $$ = $2; }
    | function NAME ')'             { $$ = join($1, $2, NULL); }
    | NAME
    | LITERAL

function: NAME '(' { if (!make_call(self, $1)) YYABORT; $$ = $1; }

%%

static const char *expectation(const yypcontext_t *context) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool takes[YYNTOKENS] = {false};
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++) takes[symbols[i]] = true;
    if (takes[YYSYMBOL_LITERAL]) return "a field or a value";
    if (takes[YYSYMBOL_NAME]) return "a field";
    if (takes[YYSYMBOL_YYEOF]) return "an operator such as '==' or 'and'";
    return takes[YYSYMBOL_AND] ? "an operator or ')'" : "')'";
}

static int yyreport_syntax_error(const yypcontext_t *context, where *self) {
    tg_string found = self->token;
    if (found.size) {
        note_problem(&self->problem, found.data, "expected %s, found '%.*s'", expectation(context),
                     found.size < 40 ? (int)found.size : 40, found.data);
    } else {
        note_problem(&self->problem, found.data, "expected %s, found the end of the filter",
                     expectation(context));
    }
    return 0;
}

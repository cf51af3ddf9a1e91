/* The syntax of a condition. Tests and values share it; typing.c tells them apart. */
%require "3.6"
%define api.prefix {condition_}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.value.type {expression *}
%define parse.error custom
%define parse.lac full
%define parse.lac.es-capacity-initial {YYINITDEPTH}
%param {condition_lexer *self}
%expect 0

%code requires {
#include "gen/condition/condition_lexer.h"
}

%code {
#define condition_lex next_condition_token

/* Enough for any condition within the limits. An error leaves by longjmp(), so the stack must
 * never be on the heap. */
#define YYINITDEPTH (MOST_NODES + 2 * DEEPEST_RULE + 8)
#define YYMAXDEPTH YYINITDEPTH
#define YYSTACK_USE_ALLOCA 1

static void condition_error(condition_lexer *self, const char *message) {
    refuse(self->run, self->token->at, NULL, "%s", message);
}

static expression *join(expression *node, expression *left, expression *right) {
    node->left = left;
    node->right = right;
    return node;
}

static expression *call(condition_lexer *self, expression *name, expression *arguments) {
    static const struct {
        const char *name;
        operation kind;
        unsigned count; /* of arguments; 0 is any */
    } functions[] = {{"has", OP_HAS, 1},  {"count", OP_COUNT, 1}, {"last", OP_CALL, 1},
                     {"seen", OP_CALL, 0}, {"inside", OP_CALL, 2}};
    bool in_grammar = self->parsed->in_grammar;
    const char *hint = in_grammar ? "there are has(field), count(list), last(field), "
                                    "seen(Record, ...) and inside(Open, Close)"
                                  : "there are has(field) and count(list)";
    unsigned count = 0;
    while (arguments) { /* they come backwards */
        expression *rest = arguments->right;
        name->left = join(arguments, NULL, name->left);
        arguments = rest;
        count++;
    }
    for (size_t i = 0; i < TG_COUNT(functions); i++) {
        name->kind = functions[i].kind;
        if (strcmp(functions[i].name, name->text) != 0 || (name->kind == OP_CALL && !in_grammar)) continue;
        for (expression *each = name->left; each && name->kind == OP_CALL; each = each->right)
            each->kind = OP_ARGUMENT;
        if (!functions[i].count || functions[i].count == count) return name;
        refuse(self->run, name->at, hint, "'%s' is no function of these arguments", name->text);
    }
    refuse(self->run, name->at, hint, "unknown function");
}
}

%token END 0
%token NAME LITERAL

%left OR
%left AND
%precedence NOT
%left COMPARE
%left '|'
%left '^'
%left '&'
%left '<' '>' /* the shifts */
%left '+' '-'
%left '*' '/' '%'
%precedence NEGATE

%%

condition: expression { self->parsed->root = $1; }

expression
    : expression OR expression      { $$ = join($2, $1, $3); }
    | expression AND expression     { $$ = join($2, $1, $3); }
    | NOT expression                { $$ = join($1, $2, NULL); }
    | expression COMPARE expression { $$ = join($2, $1, $3); }
    | expression '+' expression     { $$ = join($2, $1, $3); }
    | expression '-' expression     { $$ = join($2, $1, $3); }
    | expression '*' expression     { $$ = join($2, $1, $3); }
    | expression '/' expression     { $$ = join($2, $1, $3); }
    | expression '%' expression     { $$ = join($2, $1, $3); }
    | expression '&' expression     { $$ = join($2, $1, $3); }
    | expression '|' expression     { $$ = join($2, $1, $3); }
    | expression '^' expression     { $$ = join($2, $1, $3); }
    | expression '<' expression     { $$ = join($2, $1, $3); }
    | expression '>' expression     { $$ = join($2, $1, $3); }
    | '-' expression %prec NEGATE   { $$ = join($1, $2, NULL); $$->kind = OP_NEGATE; }
    | '(' expression ')'            { $$ = $2; }
    | NAME '(' arguments ')'        { $$ = call(self, $1, $3); }
    | NAME
    | LITERAL

arguments: NAME | arguments ',' NAME { $$ = join($3, NULL, $1); }

%%

static const char *expectation(const yypcontext_t *context, const condition_lexer *self) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool takes[YYNTOKENS] = {false};
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++) takes[symbols[i]] = true;
    if (takes[YYSYMBOL_LITERAL]) return "a field or a value";
    if (takes[YYSYMBOL_NAME]) return "a field";
    if (takes[YYSYMBOL_YYEOF])
        return self->ends_at_comma        ? "an operator or ','"
               : self->parsed->in_grammar ? "an operator or the condition's end"
                                          : "an operator such as '==' or 'and'";
    return takes[YYSYMBOL_AND] ? "an operator or ')'" : "')'";
}

static int yyreport_syntax_error(const yypcontext_t *context, condition_lexer *self) {
    const expression *found = self->token;
    refuse(self->run, found->at, NULL, "expected %s, found %s",
           expectation(context, self),
           *found->text ? arena_text(self->run, "'%.40s'", found->text)
                        : arena_text(self->run, "the end of the %s", self->noun));
}

static condition *parse(condition_lexer *lexer) {
    condition_parse(lexer);
    lexer->parsed->end = (size_t)(lexer->cursor - lexer->file->text);
    return lexer->parsed;
}

condition *parse_condition(generation *run, const grammar_file *file, size_t offset,
                           bool in_grammar) {
    condition_lexer lexer = {run, file, NEW(run, condition), file->text + offset,
                             .noun = in_grammar ? "condition" : "filter"};
    lexer.parsed->in_grammar = in_grammar;
    return parse(&lexer);
}

condition *parse_formula(generation *run, const grammar_file *file, size_t offset) {
    return parse(&(condition_lexer){run, file, NEW(run, condition), file->text + offset, "formula",
                                    .ends_at_comma = true});
}

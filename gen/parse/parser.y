/* The syntax of a grammar file. Lists are built backwards, and turned round where they are used. */
%require "3.6"
%define api.prefix {grammar_}
%define api.pure full
%define api.value.type union
%define parse.error custom
%define parse.lac full
%define parse.lac.es-capacity-initial {400}
%param {grammar_lexer *lexer}
%locations
%define api.location.type {place}
%expect 0

%code requires {
#include "gen/condition/condition.h"
#include "gen/parse/lexer.h"
}

%code {
/* An error leaves by longjmp(), so the parser's stacks have one size and are never on the heap. */
#define YYINITDEPTH 400
#define YYMAXDEPTH 400
#define YYSTACK_USE_ALLOCA 1
#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = YYRHSLOC(parts, (count) ? 1 : 0), (whole).end = YYRHSLOC(parts, count).end)
#define MAKE(type, ...) ((type *)memcpy(NEW(lexer->run, type), &(type){__VA_ARGS__}, sizeof(type)))
#define PUSH(list, node) ((node)->next = (list), (node))

static int grammar_lex(GRAMMAR_STYPE *value, place *at, grammar_lexer *lexer) {
    int token = next_grammar_token(lexer, &value->T_NAME);
    *at = value->T_NAME->at;
    return token;
}

static void grammar_error(place *at, grammar_lexer *lexer, const char *message) {
    (void)message;
    refuse(lexer->run, *at, "name a part with 'type'", "the grammar is nested too deeply");
}

/* No token has been read ahead where this is called: nothing but a condition can follow. */
static condition *read_condition(grammar_lexer *lexer) {
    const grammar_file *file = lexer->file;
    condition *parsed = parse_condition(lexer->run, file, (size_t)(lexer->cursor - file->text), true);
    lexer->cursor = file->text + parsed->end;
    return parsed;
}

/* A count that is one word names a field, even if a condition would take that for an operator. */
static condition *read_count(grammar_lexer *lexer) {
    const char *start = lexer->cursor + strspn(lexer->cursor, " \t"), *end = start;
    while (tg_is_word(*end)) end++;
    if (!tg_is_letter(*start) || end[strspn(end, " \t")] != ']') return read_condition(lexer);
    place at = {lexer->file, (size_t)(start - lexer->file->text), (size_t)(end - lexer->file->text)};
    expression *name = MAKE(expression, NULL, OP_NAME, at, .text = arena_copy(lexer->run, start, at.end - at.offset));
    lexer->cursor = end;
    return MAKE(condition, name, name, true, at.end);
}
}

%token <word *> T_NAME "a name" T_FIELD "a field" T_OPTIONAL_FIELD "an optional field"
%token <word *> T_STRING "a string" T_INTEGER "an integer"
%token <word *> T_ANNOTATION "an annotation" T_DOTS "'..'"
%token <word *> T_CLASS "a class" T_BYTE "a character"
%token <word *> T_KEYWORD "'KEYWORD'" T_FIELDS "'FIELDS'"
%token <word *> T_ABOVE "'above'" T_AS "'as'" T_BY "'by'" T_CHECK "'check'" T_CONTINUES "'continues'"
%token <word *> T_DECIMALS "'decimals'" T_DEFINED "'defined'" T_ENUM "'enum'" T_EXAMPLE "'example'"
%token <word *> T_EXCEPT "'except'" T_EXTENDS "'extends'" T_FINALLY "'finally'" T_FOR "'for'"
%token <word *> T_FORMAT "'format'" T_GROUP "'group'" T_ID "'id'" T_IN "'in'" T_LINE "'line'"
%token <word *> T_OVERRIDE "'override'" T_PER "'per'" T_RECORD "'record'" T_RULE "'rule'"
%token <word *> T_STRUCT "'struct'" T_TOKEN "'token'" T_TYPE "'type'" T_UNION "'union'"
%token <word *> T_BYTE_ORDER "'byte_order'" T_ELSE "'else'" T_FRAME "'frame'" T_HEADER "'header'"
%token <word *> T_EVENT "'event'" T_IF "'if'" T_WIDTH "'width'" T_UNIQUE "'unique'" T_WHEN "'when'" T_WITH "'with'"

%type <declaration *> declarations declaration record
%type <word *> name names argument arguments strings range ranges base by shown_as example
%type <word *> enum_values modifiers source scope exceptions keyword when fixed_fields any_names
%type <item *> items item field field_name branches body choice otherwise event_guard marks mark_parts mark_part
%type <type_use> declared_type type plain_type ranged_type
%type <repetition> repetition
%type <const regex *> patterns pattern pattern_sequence pattern_part
%type <clause *> clauses clause
%type <condition *> condition guard count record_check record_guard
%type <bool> continues repeats above

%%

grammar: declarations { lexer->declarations = list_reversed($1); }

declarations
    : %empty { $$ = NULL; }
    | declarations declaration {
        $2->at = @2;
        $2->doc = doc_comment_above(lexer->run, @2);
        $$ = PUSH($1, $2);
    }

declaration
    : T_FORMAT name base ';'        { $$ = MAKE(declaration, .kind = DECLARE_FORMAT, .name = $2, .target = $3); }
    | T_NAME arguments ';'          { $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .words = list_reversed($2)); }
    | T_NAME arguments '{' T_CHECK condition ';' '}' {
        $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .words = list_reversed($2), .target = $4, .guard = $5);
    }
    | T_NAME '/' pattern '/' ';'    { $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .pattern = $3); }
    | T_NAME T_STRING patterns ';'  { $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .words = $2, .pattern = $3); }
    | T_NAME '[' count ']' body     { $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .condition = $3, .items = $5); }
    | T_LINE items ';'              { $$ = MAKE(declaration, .kind = DECLARE_LINE, .name = $1, .items = list_reversed($2)); }
    | T_FRAME items ';'             { $$ = MAKE(declaration, .kind = DECLARE_LINE, .name = $1, .items = list_reversed($2)); }
    | T_BYTE_ORDER T_NAME guard ';' { $$ = MAKE(declaration, .kind = DECLARE_SETTING, .name = $1, .words = $2, .condition = $3); }
    | T_ID name '=' declared_type ';' { $$ = MAKE(declaration, .kind = DECLARE_ID, .name = $2, .base = $4); }
    | T_TYPE name '=' declared_type ';' { $$ = MAKE(declaration, .kind = DECLARE_ALIAS, .name = $2, .base = $4); }
    | T_TYPE name '=' declared_type T_ANNOTATION ';' { $$ = MAKE(declaration, .kind = DECLARE_ALIAS, .name = $2, .base = $4, .target = $5); }
    | T_TYPE name by body shown_as  { $$ = MAKE(declaration, .kind = DECLARE_TYPE, .name = $2, .keyword = $3, .items = $4, .target = $5); }
    | T_ENUM name shown_as '{' enum_values '}' {
        $$ = MAKE(declaration, .kind = DECLARE_ENUM, .name = $2, .base.name = $3, .words = list_reversed($5));
    }
    | T_TOKEN name '=' '/' pattern '/' exceptions ';' { $$ = MAKE(declaration, .kind = DECLARE_TOKEN, .name = $2, .pattern = $5, .words = $7); }
    | T_STRUCT name body            { $$ = MAKE(declaration, .kind = DECLARE_STRUCT, .name = $2, .items = $3); }
    | T_GROUP name '=' names ';'    { $$ = MAKE(declaration, .kind = DECLARE_GROUP, .name = $2, .words = list_reversed($4)); }
    | T_RULE name T_NAME T_STRING '{' clauses '}' {
        $$ = MAKE(declaration, .kind = DECLARE_RULE, .name = $2, .target = $3, .keyword = $4, .clauses = list_reversed($6));
    }
    | T_EVENT any_names event_guard '{' marks '}' {
        $$ = MAKE(declaration, .kind = DECLARE_EVENT, .name = $1, .words = list_reversed($2), .items = list_reversed($5));
        if ($3) $$->items = PUSH($$->items, $3);
    }
    | record
    | T_OVERRIDE record { $$ = $2; $$->overrides = true; }

record
    : T_HEADER name repeats body example {
        $$ = MAKE(declaration, .kind = DECLARE_RECORD, .name = $2, .is_header = true, .repeats = $3, .items = $4, .example = $5);
    }
    | T_RECORD name keyword when fixed_fields continues record_guard body record_check example {
        $$ = MAKE(declaration, .kind = DECLARE_RECORD, .name = $2, .keyword = list_reversed($3), .target = $4,
                  .words = list_reversed($5), .continues = $6, .guard = $7, .items = $8,
                  .condition = $9, .example = $10);
    }

repeats: %empty { $$ = false; } | '*' { $$ = true; }
keyword: %empty { $$ = NULL; } | keyword T_STRING { $$ = PUSH($1, $2); }
when: %empty { $$ = NULL; } | T_WHEN name { $$ = $2; } | T_WHEN T_INTEGER { $$ = $2; }
continues: %empty { $$ = false; } | T_CONTINUES { $$ = true; }
record_guard: %empty { $$ = NULL; } | T_IF condition { $$ = $2; }
record_check: %empty { $$ = NULL; } | T_CHECK condition ';' { $$ = $2; }
example: %empty { $$ = NULL; } | T_EXAMPLE T_STRING { $$ = $2; }
base: %empty { $$ = NULL; } | T_EXTENDS argument { $$ = $2; }
by: %empty { $$ = NULL; } | T_BY T_STRING { $$ = $2; }
shown_as: %empty { $$ = NULL; } | T_AS name { $$ = $2; }

fixed_fields
    : %empty { $$ = NULL; }
    | fixed_fields T_WITH name '=' T_STRING { $3->argument = $5; $$ = PUSH($1, $3); }

enum_values
    : %empty { $$ = NULL; }
    | enum_values name { $$ = PUSH($1, $2); }
    | enum_values name '=' T_STRING { $2->argument = $4; $$ = PUSH($1, $2); }
    | enum_values name '=' T_INTEGER { $2->argument = $4; $$ = PUSH($1, $2); }

name: T_NAME | T_ABOVE | T_AS | T_BY | T_CHECK | T_CONTINUES | T_DECIMALS | T_DEFINED | T_ENUM
    | T_EXAMPLE | T_EXCEPT | T_EXTENDS | T_FINALLY | T_FOR | T_FORMAT | T_GROUP | T_ID | T_IN
    | T_LINE | T_OVERRIDE | T_PER | T_RECORD | T_RULE | T_STRUCT | T_TOKEN | T_TYPE | T_UNION
    | T_UNIQUE | T_WHEN | T_WITH | T_BYTE_ORDER | T_ELSE | T_FRAME | T_HEADER | T_IF | T_WIDTH | T_EVENT
names: name | names ',' name { $$ = PUSH($1, $3); }
argument: name | T_STRING
arguments: argument | T_INTEGER | arguments argument { $$ = PUSH($1, $2); }
strings: T_STRING | strings ',' T_STRING { $$ = PUSH($1, $3); }
range: T_INTEGER | T_INTEGER T_DOTS T_INTEGER { $1->last = $3->number; $$ = $1; }
ranges: range | ranges ',' range { $$ = PUSH($1, $3); }

exceptions
    : %empty { $$ = NULL; }
    | T_EXCEPT strings { $$ = list_reversed($2); }
    | T_EXCEPT ranges { $$ = list_reversed($2); }

/* ---- What a record is made of ---- */

body: '{' items '}' { $$ = list_reversed($2); }
items: %empty { $$ = NULL; } | items item { $2->at = @2; $$ = PUSH($1, $2); }

item
    : T_STRING                      { $$ = MAKE(item, .kind = ITEM_LITERAL, .text = $1->text, .size = $1->size); }
    | '_'                           { $$ = MAKE(item, .kind = ITEM_BLANKS); }
    | T_KEYWORD                     { $$ = MAKE(item, .kind = ITEM_KEYWORD); }
    | T_FIELDS                      { $$ = MAKE(item, .kind = ITEM_FIELDS); }
    | T_FIELDS '[' count ']'        { $$ = MAKE(item, .kind = ITEM_FIELDS, .condition = $3); }
    | T_UNION body                  { $$ = MAKE(item, .kind = ITEM_UNION, .children = $2); }
    | '(' branches ')' '?'          { $$ = MAKE(item, .kind = ITEM_GROUP, .children = list_reversed($2), .optional = true); }
    | '(' branches ')' repetition   { $$ = MAKE(item, .kind = ITEM_GROUP, .children = list_reversed($2), .repeat = $4); }
    | choice
    | field

choice: T_WHEN condition body otherwise {
    $$ = MAKE(item, .kind = ITEM_WHEN, .at = @$, .condition = $2);
    $$->children = MAKE(item, MAKE(item, .kind = ITEM_BRANCH, .children = $4), ITEM_BRANCH, .children = $3);
}
otherwise: %empty { $$ = NULL; } | T_ELSE body { $$ = $2; } | T_ELSE choice { $$ = $2; }

branches
    : items { $$ = MAKE(item, .kind = ITEM_BRANCH, .at = @1, .children = list_reversed($1)); }
    | branches '|' items { $$ = MAKE(item, $1, ITEM_BRANCH, @2, .children = list_reversed($3)); }

field
    : field_name type repetition source modifiers {
        $$ = $1;
        $$->type = $2;
        $$->repeat = $3;
        $$->source = $4;
        $$->modifiers = list_reversed($5);
    }
    | field_name type repetition '=' '(' condition ')' modifiers {
        $$ = $1;
        $$->type = $2;
        $$->repeat = $3;
        $$->condition = $6;
        $$->modifiers = list_reversed($8);
    }

field_name
    : T_FIELD { $$ = MAKE(item, .kind = ITEM_FIELD, .text = $1->text); }
    | T_OPTIONAL_FIELD { $$ = MAKE(item, .kind = ITEM_FIELD, .text = $1->text, .optional = true); }

declared_type: type | body { $$ = (type_use){MAKE(word, .at = @1, .text = ""), .items = $1}; }
type: plain_type | plain_type T_AS T_STRING { $$ = $1; $$.spelling = $3; }
plain_type: ranged_type | ranged_type T_DECIMALS T_INTEGER { $$ = $1; $$.decimals = $3; }
ranged_type: name { $$ = (type_use){.name = $1}; } | name T_IN range { $$ = (type_use){$1, .range = $3}; }

repetition
    : %empty { $$ = (repetition){0}; }
    | '*' by { $$ = (repetition){'*', NULL, $2}; }
    | '+' by { $$ = (repetition){'+', NULL, $2}; }
    | '[' count ']' by { $$ = (repetition){'[', $2, $4}; }
count: %empty { $$ = read_count(lexer); }

source: %empty { $$ = NULL; } | '=' argument { $$ = $2; } | '=' T_INTEGER { $$ = $2; }

modifiers
    : %empty { $$ = NULL; }
    | modifiers T_NAME T_IN range { $2->range = $4; $$ = PUSH($1, $2); }
    | modifiers T_NAME { $$ = PUSH($1, $2); }
    | modifiers T_NAME T_AS name { $2->argument = $4; $$ = PUSH($1, $2); }
    | modifiers T_PER name { $2->argument = $3; $$ = PUSH($1, $2); }
    | modifiers T_WIDTH name { $2->argument = $3; $$ = PUSH($1, $2); }
    | modifiers T_ELSE name { $2->argument = $3; $$ = PUSH($1, $2); }
    | modifiers T_NAME T_INTEGER { $2->range = $3; $$ = PUSH($1, $2); }
    | modifiers T_ANNOTATION { $$ = PUSH($1, $2); }

/* ---- Events. The `size` of a formula or a condition is the offset at which it begins. ---- */

any_names: %empty { $$ = NULL; } | T_NAME | any_names ',' T_NAME { $$ = PUSH($1, $3); }
event_guard
    : %empty { $$ = NULL; }
    | T_WHEN condition { $$ = MAKE(item, .kind = ITEM_WHEN, .at = @1, .size = @1.end, .condition = $2); }
marks
    : %empty { $$ = NULL; }
    | marks T_ANNOTATION { $$ = MAKE(item, $1, ITEM_GROUP, @2, .source = $2); }
    | marks T_ANNOTATION mark_parts { $$ = MAKE(item, $1, ITEM_GROUP, @2, .source = $2, .children = list_reversed($3)); }
mark_parts: mark_part | mark_parts mark_part { $$ = PUSH($1, $2); }
mark_part
    : T_STRING { $$ = MAKE(item, NULL, ITEM_LITERAL, @1, .text = $1->text); }
    | name { $$ = MAKE(item, NULL, ITEM_FIELD, @1, .text = $1->text); }
    | '(' condition ')' { $$ = MAKE(item, NULL, ITEM_FIELD, @$, .size = @1.end, .condition = $2); }

/* ---- Tokens ---- */

patterns: '/' pattern '/' { $$ = $2; } | patterns '/' pattern '/' { $$ = regex_or(lexer->run, $1, $3); }
pattern: pattern_sequence | pattern '|' pattern_sequence { $$ = regex_or(lexer->run, $1, $3); }
pattern_sequence: pattern_part | pattern_sequence pattern_part { $$ = regex_then(lexer->run, $1, $2); }

pattern_part
    : T_BYTE { $$ = regex_text(lexer->run, $1->text); }
    | T_CLASS { $$ = regex_set(lexer->run, class_members(lexer->run, $1)); }
    | '.' { $$ = regex_set(lexer->run, set_outside((byte_set){0})); }
    | '(' pattern ')' { $$ = $2; }
    | pattern_part '?' { $$ = regex_repeat(lexer->run, $1, '?'); }
    | pattern_part '*' { $$ = regex_repeat(lexer->run, $1, '*'); }
    | pattern_part '+' { $$ = regex_repeat(lexer->run, $1, '+'); }

/* ---- Rules ---- */

clauses
    : %empty { $$ = NULL; }
    | clauses clause ';' { $2->at = @2; $$ = PUSH($1, $2); }

clause
    : T_CHECK condition { $$ = MAKE(clause, .kind = CLAUSE_CHECK, .condition = $2); }
    | T_FOR names T_CHECK condition { $$ = MAKE(clause, .kind = CLAUSE_CHECK, .subjects = list_reversed($2), .condition = $4); }
    | T_FINALLY condition { $$ = MAKE(clause, .kind = CLAUSE_FINALLY, .condition = $2); }
    | T_UNIQUE names scope { $$ = MAKE(clause, .kind = CLAUSE_UNIQUE, .subjects = list_reversed($2), .scope = $3); }
    | T_DEFINED names above scope exceptions {
        $$ = MAKE(clause, .kind = CLAUSE_DEFINED, .subjects = list_reversed($2), .above = $3, .scope = $4, .exceptions = $5);
    }
    | T_NAME name ',' name guard {
        $2->next = $4;
        $$ = MAKE(clause, .kind = CLAUSE_NESTED, .scope = $1, .subjects = $2, .condition = $5);
    }
    | T_NAME name guard { $$ = MAKE(clause, .kind = CLAUSE_ROLE, .scope = $1, .subjects = $2, .condition = $3); }

guard: %empty { $$ = NULL; } | T_WHEN condition { $$ = $2; }
above: %empty { $$ = false; } | T_ABOVE { $$ = true; }
scope: %empty { $$ = NULL; } | T_PER name { $$ = $2; }

condition: %empty { $$ = read_condition(lexer); }

%%

/* What other notations would have had among a record's items. NULL if it is none of those. */
static const char *hint_for_habit(const yypcontext_t *context) {
    place at = *yypcontext_location(context);
    const char *found = at.file->text + at.offset;
    switch (yypcontext_token(context) == YYSYMBOL_T_NAME ? 'a' : *found) {
    case 'a': return "write a field as name:type, with no blank before the colon, and a literal in double quotes";
    case ',': return "there are no commas between fields; a comma of the text itself is \",\"";
    case '?':
        while (found > at.file->text && tg_is_blank(found[-1])) found--;
        if (found[-1] == '_' && !tg_is_word(found[-2])) return "write an optional blank as (_)?";
        if (found[-1] == '"') return "write an optional literal as (\"text\")?";
        return "the '?' of an optional field goes after its name, as in path?:word";
    default: return NULL;
    }
}

static int yyreport_syntax_error(const yypcontext_t *context, grammar_lexer *lexer) {
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);
    bool takes_name = false;
    for (int i = 0; i < count; i++) takes_name |= expected[i] == YYSYMBOL_T_NAME;
    const char *hint = "expected";
    for (int i = 0, listed = 0; i < count; i++) {
        /* Wherever any name will do, so will most keywords. */
        if (takes_name && count > 25 && expected[i] >= YYSYMBOL_T_ABOVE && expected[i] <= YYSYMBOL_T_WITH) continue;
        hint = arena_text(lexer->run, "%s%s %s", hint, listed++ ? "," : "", yysymbol_name(expected[i]));
    }
    if (strstr(hint, "a field") && hint_for_habit(context)) hint = hint_for_habit(context);
    const char *found = yysymbol_name(yypcontext_token(context));
    found += !strncmp(found, "a ", 2) ? 2 : !strncmp(found, "an ", 3) ? 3 : 0;
    refuse(lexer->run, *yypcontext_location(context), hint, "unexpected %s", found);
}

int parse_grammar_tokens(grammar_lexer *lexer) {
    return grammar_parse(lexer);
}

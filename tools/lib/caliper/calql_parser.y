/* The part of CalQL that `expand` takes: SELECT, WHERE and FORMAT expand, in any order. */
%require "3.6"
%define api.prefix {calql}
%define api.pure full
%define api.token.prefix {CALQL_}
%define api.value.type {calql_value}
%define parse.error custom
%define parse.lac full
%param {calql_reader *reader}
%expect 0

%code requires {
#include "tools/lib/caliper/calql.h"

typedef struct calql_value {
    calql_token token;
    cali_condition condition;
} calql_value;
}

%code {
#include <strings.h>

#define YYMALLOC allocate_raw
#define YYFREE release

static int calqllex(calql_value *value, calql_reader *reader) {
    int kind = calql_next_token(reader);
    *value = (calql_value){.token = reader->last};
    return kind;
}

#define REFUSE(at, ...) cali_query_refuse(reader->query, reader->text, (at), __VA_ARGS__)

/* Bison calls this only when its stack is full, which no rule here can bring about. */
static void calqlerror(calql_reader *reader, const char *message) {
    REFUSE(reader->last.start, NULL, "%s", message);
}

static const char only_flat[] = "expand prints each snapshot as it comes; use cali-query for this";

static void select_name(cali_query *query, const char *name, const char *label) {
    query->has_selection = true;
    if (label) ARRAY_PUSH(query->aliases, (cali_alias){name, label});
    /* These two stand for the nested attributes in other formats, and for nothing in this one. */
    if (strcmp(name, "path") != 0 && strcmp(name, "prop:nested") != 0) {
        ARRAY_PUSH(query->selected, name);
    }
}

static bool check_format(calql_reader *reader, const calql_token *name) {
    return !strcasecmp(name->word, "expand") ||
           REFUSE(name->start, "use FORMAT expand, or --to jsonl or --to csv",
                  "FORMAT %.80s is not supported", name->word);
}
}

%token END 0
%token SELECT WHERE FORMAT AS UNIT NOT WORD

%%

query: %empty | query clause;

clause
    : SELECT selections
    | WHERE conditions
    | FORMAT format
    | FORMAT format '(' ')'
    ;

format: name { if (!check_format(reader, &$1.token)) YYABORT; };

selections: selection | selections ',' selection;

selection
    : '*'             { reader->query->has_selection = false; }
    | name alias unit { select_name(reader->query, $1.token.word, $2.token.word); }
    | name '(' {
        REFUSE($1.token.start, only_flat, "aggregation, as with %.80s(), is not supported",
               $1.token.word);
        YYABORT;
    }
    ;

alias: %empty { $$.token.word = NULL; } | AS name { $$ = $2; };

/* A unit does not show in this format. */
unit: %empty | UNIT name;

conditions: condition | conditions ',' condition;

condition: signed_test {
    if (!cali_query_add_condition(reader->query, $1.condition, reader->text, $1.token.start)) YYABORT;
};

signed_test
    : plain_name comparison { $$.condition = $2.condition; $$.condition.name = $1.token.word; }
    | NOT name comparison {
        $$.condition = $3.condition;
        $$.condition.name = $2.token.word;
        $$.condition.negated = true;
    }
    ;

comparison
    : %empty    { $$.condition = (cali_condition){.comparison = CALI_EXISTS}; }
    | '=' value { $$.condition = (cali_condition){.comparison = CALI_EQUAL, .value = $2.token.word}; }
    | '<' value { $$.condition = (cali_condition){.comparison = CALI_LESS, .value = $2.token.word}; }
    | '>' value { $$.condition = (cali_condition){.comparison = CALI_GREATER, .value = $2.token.word}; }
    ;

/* A keyword is one only where no name could stand. */
plain_name: WORD | SELECT | WHERE | FORMAT | AS | UNIT;
name: plain_name | NOT;
value: name | '*';

%%

static const char *unsupported_clause(const char *word) {
    static const char *const clauses[][2] = {
        {"aggregate", "AGGREGATE"}, {"group", "GROUP BY"}, {"order", "ORDER BY"}, {"let", "LET"}};
    for (size_t i = 0; word && i < TG_COUNT(clauses); i++) {
        if (!strcasecmp(word, clauses[i][0])) return clauses[i][1];
    }
    return NULL;
}

static const char *describe_expected(const yypcontext_t *context) {
    yysymbol_kind_t kinds[YYNTOKENS];
    bool is_expected[YYNTOKENS] = {false};
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int i = 0; i < count; i++) is_expected[kinds[i]] = true;
    if (is_expected[YYSYMBOL_WORD]) return "a name or a value";
    if (is_expected[YYTRANSLATE(')')]) return "')'";
    if (is_expected[YYTRANSLATE(',')]) return "',', SELECT, WHERE or FORMAT";
    return "SELECT, WHERE or FORMAT";
}

static int yyreport_syntax_error(const yypcontext_t *context, calql_reader *reader) {
    const calql_token *found = &reader->last;
    const char *clause = unsupported_clause(found->word), *expected = describe_expected(context);
    int size = found->end - found->start < 80 ? (int)(found->end - found->start) : 80;
    if (clause) {
        REFUSE(found->start, only_flat, "%s is not supported", clause);
    } else if (size) {
        bool is_and = found->word && !strcasecmp(found->word, "and");
        REFUSE(found->start, is_and ? "join conditions with ','" : NULL, "expected %s, found '%.*s'",
               expected, size, found->start);
    } else {
        REFUSE(found->start, NULL, "expected %s, found the end of the query", expected);
    }
    return 0;
}

bool cali_query_parse(cali_query *self, tg_string text, const char *name) {
    calql_reader reader = {.query = self, .text = text, .at = text.data};
    if (text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3)) reader.at += 3;
    if (calqlparse(&reader) == 0) return true;
    self->error.file = name;
    return false;
}

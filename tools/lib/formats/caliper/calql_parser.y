/* CalQL. Its clauses come in any order, and any may come again. */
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
#include "calql.h"

typedef struct calql_value {
    calql_token token;
    cali_condition condition;
    uint64_t bits;
} calql_value;
}

%code {
#include <strings.h>

#define YYMALLOC allocate_raw
#define YYFREE release

static int calqllex(calql_value *value, calql_reader *reader) {
    int kind = reader->opening ? reader->opening : calql_next_token(reader);
    reader->opening = 0;
    *value = (calql_value){.token = reader->last};
    return kind;
}

/* Bison calls this only when its stack is full, which no rule here can bring about. */
static void calqlerror(calql_reader *reader, const char *message) {
    calql_refuse(reader, reader->last.start, NULL, "%s", message);
}
}

%token END 0
%token ONLY_AGGREGATES
%token AGGREGATE AS ASC BY DESC FORMAT GROUP IF LET NOT ORDER SELECT UNIT WHERE WORD

%%

text: query | ONLY_AGGREGATES aggregates;

query: %empty | query clause;

clause
    : LET lets
    | SELECT selections
    | AGGREGATE aggregates
    | WHERE filters
    | GROUP BY keys
    | ORDER BY orders
    | FORMAT call { calql_set_format(reader, $2.token); }
    ;

call: name { reader->arguments.count = 0; } | name parentheses;
parentheses: '(' { reader->arguments.count = 0; } arguments ')';
arguments: argument | arguments ',' argument;
argument: %empty | WORD { if (*$1.token.word) ARRAY_PUSH(reader->arguments, $1.token); };

lets: let | lets ',' let;
let: name '=' call guard { calql_add_let(reader, $1.token, $3.token, $4.bits); };
guard
    : %empty       { $$.bits = 0; }
    | IF condition { $$.bits = calql_add_condition(reader, $2.condition, $2.token.start); }
    ;

selections: selection | selections ',' selection;
selection
    : '*' {
        reader->query->has_selection = false;
        reader->query->selects_all = reader->query->has_star = true;
    }
    | column alias unit {
        ARRAY_PUSH(reader->query->aliases, (cali_alias){$1.token.word, $2.token.word, $3.token.word});
    }
    ;
column
    : name { calql_select(reader->query, $1.token.word); }
    | name parentheses {
        $$.token.word = calql_add_aggregate(reader, $1.token);
        if (!reader->query->selects_all) calql_select(reader->query, $$.token.word);
    }
    ;
alias: %empty { $$.token.word = NULL; } | AS name { $$ = $2; };
unit: %empty { $$.token.word = NULL; } | UNIT name { $$ = $2; };

aggregates: aggregate | aggregates ',' aggregate;
aggregate: call { calql_add_aggregate(reader, $1.token); };

keys: key | keys ',' key;
key: value { calql_add_key(reader->query, $1.token.word); };

orders: order | orders ',' order;
order: name direction { ARRAY_PUSH(reader->query->orders, (cali_order){$1.token.word, $2.bits}); };
direction: %empty { $$.bits = 0; } | ASC { $$.bits = 0; } | DESC { $$.bits = 1; };

filters: filter | filters ',' filter;
filter: condition {
    if (!reader->query->ignores_where)
        reader->query->filter |= calql_add_condition(reader, $1.condition, $1.token.start);
};

condition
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
plain_name
    : WORD | AGGREGATE | AS | ASC | BY | DESC | FORMAT | GROUP | IF | LET | ORDER | SELECT | UNIT | WHERE;
name: plain_name | NOT;
value: name | '*';

%%

static const char *describe_expected(const yypcontext_t *context) {
    yysymbol_kind_t kinds[YYNTOKENS];
    bool is_expected[YYNTOKENS] = {false};
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int i = 0; i < count; i++) is_expected[kinds[i]] = true;
    if (is_expected[YYTRANSLATE(')')]) return "',' or ')'";
    if (is_expected[YYSYMBOL_WORD]) return "a name or a value";
    if (is_expected[YYSYMBOL_BY]) return "BY";
    if (!is_expected[YYSYMBOL_YYEOF]) return "'='";
    if (!is_expected[YYSYMBOL_SELECT]) return "','";
    return is_expected[YYTRANSLATE(',')] ? "',' or a clause such as SELECT or WHERE"
                                         : "a clause such as SELECT or WHERE";
}

static int yyreport_syntax_error(const yypcontext_t *context, calql_reader *reader) {
    const calql_token *found = &reader->last;
    const char *expected = describe_expected(context);
    int size = found->end - found->start < 80 ? (int)(found->end - found->start) : 80;
    if (!size) calql_refuse(reader, found->start, NULL, "expected %s, found the end of the query", expected);
    bool is_and = found->word && !strcasecmp(found->word, "and");
    calql_refuse(reader, found->start, is_and ? "join conditions with ','" : NULL,
                 "expected %s, found '%.*s'", expected, size, found->start);
}

void cali_query_parse(cali_query *self, tg_string text, const char *name, bool is_list) {
    calql_reader reader = {self, text, name, is_list ? CALQL_ONLY_AGGREGATES : 0, .at = text.data};
    if (text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3)) reader.at += 3;
    calqlparse(&reader);
}

#include "where.h"

#include "where_parser.h"

#include <stdio.h>

bool where_parse(where *self, const char *text) {
    *self = (where){.text = text, .cursor = text};
    return where_yyparse(self) == 0;
}

void note_problem(filter_problem *self, const char *at, const char *format, ...) {
    if (self->at) return;
    self->at = at;
    va_list values;
    va_start(values, format);
    vsnprintf(self->message, sizeof self->message, format, values);
    va_end(values);
}

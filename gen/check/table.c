/* A table's one record. Its columns are lowered as the keys of pairs are, and a cell ends as a line
 * does. */
#include "patterns.h"

#include <strings.h>

bool is_whole_cell(const step *key) {
    const step *value = key->body;
    return value->kind == STEP_VALUE && !value->body && value->type->notation >= AS_REST &&
           value->type->notation <= AS_STRING;
}

static void check_column_name(const grammar *self, const step *keys, const step *key) {
    const char *name = key->text;
    if (strchr(name, *self->quote) || tg_is_blank(*name) || tg_is_blank(name[strlen(name) - 1]))
        refuse(self->run, key->at, "blanks and quotes round a cell are no part of it",
               "a column's name has no quote, and no blank at its ends");
    for (; keys != key; keys = keys->next) {
        if (strcasecmp(keys->text, name) != 0) continue;
        refuse_again(self->run, key->at, keys->at, "letter case does not count",
                     "the column '%s' is declared twice", name);
    }
}

void lower_table(grammar *self) {
    record *row = self->records;
    const declaration *written = row->next ? row->next->declared : row->declared;
    if (row->next || written->keyword || written->target || written->words || written->continues)
        refuse(self->run, written->name->at, "as in: record Job { \"JobID\" id:u64  name?:string }",
               "a table has one record, with no keyword");
    if (!*self->quote) self->quote = "\"";
    lower_pairs(&(lowering){self, &row->fields, self->separator, .steps = &row->steps}, written);
    step *keys = row->steps->body;
    if (!keys)
        refuse(self->run, written->name->at, "add a field",
               "the table has no column to know its header by");
    EACH(step, key, keys) {
        check_column_name(self, keys, key);
        add_step(self, &key->body, (step){.kind = STEP_END, key->at});
        settle_boundaries(self, key->body, (follower){.line_end = true});
    }
}
